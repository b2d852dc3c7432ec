//! Reads one stream for a summary.

use std::fmt;
use std::io::{self, Read};

use super::kernels::{self, Kernels};
use super::part::{Part, Tables};
use super::unit::{Target, Unit};
use crate::analysis::{Dispatches, Health, Instructions, RealTime, WaveChange, WaveTracker};
use crate::container::Stream;
use crate::decode::Decoder;
use crate::kernel::Kernel;
use crate::tables::layout::CAPTURE;
use crate::token::Token;

/// What one shader engine's stream adds to a summary.
pub struct Engine {
    pub(super) number: Option<u32>,
    pub(super) bytes: u64,
    pub(super) health: Health,
    pub(super) error: Option<io::Error>,
    pub(super) real_time: RealTime,
    pub(super) kernels: Vec<kernels::Kernel>,
    pub(super) unit: Unit,
    /// Whether it has a register write or an event.
    pub(super) has_captures: bool,
    /// The waves that were running when it ended.
    pub(super) unfinished: u64,
}

impl Engine {
    /// Reads `tokens`, which are those of [`stream.reader()`](Stream::reader), to their end or their first error.
    ///
    /// With the `threads` feature the work is spread over the current rayon pool.
    pub fn read(stream: &Stream, mut tokens: impl Read + Send, kernel: Kernel) -> Self {
        let (arch, header) = (stream.arch(), stream.header());
        let target = Target::new(arch, header);
        let mut engine = Self {
            number: stream.engine(),
            bytes: 0,
            health: Health::new(),
            error: None,
            real_time: RealTime::new(arch),
            kernels: Vec::new(),
            unit: Unit::new(arch, target, stream.engine()),
            has_captures: false,
            unfinished: 0,
        };
        let mut opening = Vec::new();
        let opened = tokens.by_ref().take(Health::OPENING_BYTES as u64).read_to_end(&mut opening);
        engine.health.check_opening(arch, &opening, stream.first_token());

        let (tables, mut instructions) = (Tables::new(arch, target), Instructions::new(arch));
        // Where a token names its wave by those before it, instructions can be read only in stream order.
        let in_order = arch.layout().recent_waves.is_some();
        let map = |batch: &[Token], part: &mut Part| {
            part.pick(&tables, batch);
            if !in_order {
                part.read::<false>(&tables, batch, &mut Instructions::new(arch));
            }
        };
        let mut dispatches = header.into_iter().fold(Dispatches::new(arch), Dispatches::with_header);
        let (mut waves, mut kernels, mut found, mut last_time) =
            (WaveTracker::new(arch), Kernels::new(arch), Vec::new(), 0);
        let sink = |batch: &[Token], part: &mut Part| {
            if in_order {
                part.read::<true>(&tables, batch, &mut instructions);
            }
            let notable = &part.notable;
            last_time = batch.last().map_or(last_time, Token::time);
            engine.has_captures = engine.has_captures || notable.iter().any(is_capture);
            engine.health.append(&mut part.health);
            engine.unit.append(&mut part.issue);
            engine.real_time.push(notable);
            found.clear();
            dispatches.push(notable, &mut found);
            kernels.dispatch(&found);
            waves.push(notable, |change| kernels.change(change, &mut engine.unit));
            io::Result::Ok(())
        };
        let decoder = Decoder::with_kernel(arch, kernel).starting_at(stream.first_token());
        // A limit that is never reached counts the bytes, even if an error comes.
        let mut rest = opening.as_slice().chain(tokens).take(u64::MAX);
        engine.error = opened.and_then(|_| decoder.read_map(&mut rest, map, sink)).err();
        engine.bytes = stream.first_token() + (u64::MAX - rest.limit());
        waves.finish(|(WaveChange::Started(wave) | WaveChange::Ended(wave))| {
            engine.unfinished += 1;
            kernels.leave(wave, last_time, None, &mut engine.unit);
        });
        Self { kernels: kernels.finish(stream.kernel_names()), ..engine }
    }

    /// The stream's losses, stalls and signs of damage.
    pub fn health(&self) -> &Health {
        &self.health
    }

    /// Why the stream could not be read to its end. What came before still counts.
    pub fn error(&self) -> Option<&io::Error> {
        self.error.as_ref()
    }

    pub(super) fn has_waves(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.waves > 0)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("number", &self.number).field("health", &self.health).finish_non_exhaustive()
    }
}

fn is_capture(token: &Token) -> bool {
    token.arch().layout().info_of(token.key()) & CAPTURE != 0
}
