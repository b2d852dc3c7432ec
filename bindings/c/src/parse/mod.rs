//! A parse: every record of some streams, in the order of AMD's decoder.
//!
//! The library's walk gives the traced waves. [`OtherRecords`] reads the same tokens just ahead of it for the other
//! records, because those need fields of single tokens that no step of the walk carries.

mod details;
mod others;
mod waves;

use std::cell::RefCell;

use sqtt::{Arch, GpuAddress, Header, Outcome, Reading, Step, Walk, Walked};

use crate::callbacks::{Callback, DataCallback, TraceCallback};
use crate::code::Code;
use crate::records::RealTimeFrequency;
use crate::{Info, Status};
use others::OtherRecords;
use waves::WholeWave;

/// A reading of a whole stream, with its header.
pub(crate) fn reading(stream: &[u8]) -> Result<(Header, Reading<'_>), Status> {
    let header = Header::detect(stream).map_err(|_| Status::INVALID_SHADER_DATA)?;
    let reading = Reading::of_tokens(header.arch(), Some(header), &stream[header.first_token()..]);
    Ok((header, reading.past_second_trace()))
}

pub(crate) fn check_health(outcome: &Outcome) -> Result<(), Status> {
    if outcome.health().damage().is_some() { Err(Status::INVALID_SHADER_DATA) } else { Ok(()) }
}

/// The generation's major version, as in LLVM's names: all but the last two digits.
fn gfxip(arch: Arch) -> Option<usize> {
    let digits = arch.chips().next()?.name().strip_prefix("gfx")?;
    digits.get(..digits.len().checked_sub(2)?)?.parse().ok()
}

pub(crate) struct Parse {
    code: Code,
    client: Client,
}

/// The trace callback, and which of the records that come only once in a parse it has been sent.
struct Client {
    callback: Callback<TraceCallback>,
    knows_gfxip: bool,
    knows_frequency: bool,
    notices: Vec<Info>,
}

impl Parse {
    pub(crate) fn new(callback: Callback<TraceCallback>, code: Code) -> Self {
        Self { code, client: Client { callback, knows_gfxip: false, knows_frequency: false, notices: Vec::new() } }
    }

    pub(crate) fn one_stream(mut self, stream: &[u8]) -> Result<(), Status> {
        check_health(&self.read(stream)?)
    }

    /// A damaged stream fails the parse only after the streams behind it have been read.
    pub(crate) fn all_streams(mut self, mut source: Callback<DataCallback>) -> Result<(), Status> {
        let mut result = Ok(());
        while let Some(stream) = source.next_stream()? {
            result = result.and(check_health(&self.read(stream)?));
        }
        result
    }

    fn read(&mut self, stream: &[u8]) -> Result<Outcome, Status> {
        let Self { code, client } = self;
        let (header, reading) = reading(stream)?;
        let arch = header.arch();
        if !std::mem::replace(&mut client.knows_gfxip, true) {
            client.callback.send_gfxip(gfxip(arch).unwrap_or(0))?;
        }
        let chip = code.chip(arch);
        let others = RefCell::new(OtherRecords::new(header, chip));
        let texts = |address: GpuAddress| code.instruction(arch, others.borrow().pc(address));
        let mut walk = Walk::with_texts(arch, Some(header), chip, texts).whole_waves();

        let mut batches = reading.batches();
        while let Some(tokens) = batches.next_batch() {
            others.borrow_mut().read(tokens);
            let mut result = Ok(());
            walk.push(tokens, |walked| {
                result = result.and_then(|()| client.follow(walked, &mut others.borrow_mut()));
            });
            result?;
            others.borrow_mut().send_up_to_next_wave(client.callback)?;
        }

        let outcome = batches.finish();
        let mut last_waves = Vec::new();
        let mut result = Ok(());
        walk.finish(outcome.last_time(), |walked| match walked {
            Walked::Piece(piece) => last_waves.push(WholeWave::new(&piece, &others.borrow())),
            _ => result = result.and_then(|()| client.follow(walked, &mut others.borrow_mut())),
        });
        result?;
        client.finish(&mut others.borrow_mut(), last_waves, &outcome)?;
        Ok(outcome)
    }
}

impl Client {
    fn follow(&mut self, walked: Walked, others: &mut OtherRecords) -> Result<(), Status> {
        match walked {
            Walked::Step(_, Step::WaveStarted(..)) => others.send_past_next_wave(self.callback),
            Walked::Step(_, Step::WaveEnded(wave, _)) if wave.end().is_some() => {
                others.send_past_next_wave(self.callback)
            }
            Walked::Piece(piece) => self.send_wave(WholeWave::new(&piece, others)),
            _ => Ok(()),
        }
    }

    fn send_wave(&mut self, mut wave: WholeWave) -> Result<(), Status> {
        for notice in wave.notices() {
            if !self.notices.contains(&notice) {
                self.notices.push(notice);
                self.callback.send(&mut [notice])?;
            }
        }
        self.callback.send(&mut [wave.record()])
    }

    /// Sends what comes at the end of a stream.
    fn finish(
        &mut self,
        others: &mut OtherRecords,
        mut waves: Vec<WholeWave>,
        outcome: &Outcome,
    ) -> Result<(), Status> {
        others.send_the_rest(self.callback)?;
        waves.sort_by_key(WholeWave::simd_and_slot);
        waves.into_iter().try_for_each(|wave| self.send_wave(wave))?;
        if outcome.health().losses() > 0 {
            self.callback.send(&mut [Info::DATA_LOST])?;
        }
        if let Some(hz) = others.realtime_hz().filter(|_| !self.knows_frequency) {
            self.knows_frequency = true;
            self.callback.send(&mut [RealTimeFrequency(hz)])?;
        }
        others.send_counters(self.callback)
    }
}
