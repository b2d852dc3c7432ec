//! Cuts dispatches out of a stream, as a small trace that decodes by itself.

use std::fmt;
use std::io::{self, Read, Write};
use std::ops::RangeInclusive;

use crate::encoder::{Clock, Cursor, Part};
use crate::{Arch, Decoder, Dispatches, EncodeError, Encoder, Header, Pipe, Token, WaveChange, WaveTracker};

/// The bytes that are gathered before a write.
const CHUNK: usize = 1 << 16;

/// Copies the tokens of some dispatches to a new trace, after tokens that restate the registers and code objects.
///
/// The copy starts at the first dispatch's trigger. It ends with the last of their waves or, if the last dispatch has
/// none, before the next trigger. The dispatches and their waves' places and lifetimes stay the same; the clock starts
/// afresh.
#[derive(Clone, Debug)]
pub struct Cutter {
    arch: Arch,
    header: Option<Header>,
    dispatches: RangeInclusive<u64>,
    pause_limit: usize,
}

/// What a [`Cutter`] wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// The new trace's size.
    pub bytes: u64,
    /// The waves of the chosen dispatches that it holds.
    pub waves: u64,
    /// Their waves that it lacks, for having started after a pause of over [`Cutter::PAUSE_LIMIT`].
    pub waves_left_out: u64,
}

/// Why there is no cut.
#[derive(Debug)]
#[non_exhaustive]
pub enum CutError {
    /// The stream could not be read.
    Read(io::Error),
    /// The new trace could not be written.
    Write(io::Error),
    /// The stream has too few dispatches.
    #[non_exhaustive]
    NoSuchDispatch {
        /// The last one that was asked for.
        wanted: u64,
        /// How many there are.
        found: u64,
    },
    /// The generation's spec lacks a token that the cut needs.
    Encode(EncodeError),
}

impl Cutter {
    /// While none of the chosen waves runs, this many bytes of tokens are held in case another starts.
    pub const PAUSE_LIMIT: usize = 32 << 20;

    /// A cutter of the dispatches with these [indexes](crate::Dispatch::index).
    ///
    /// # Panics
    ///
    /// If the range is empty.
    pub fn new(arch: Arch, dispatches: RangeInclusive<u64>) -> Self {
        assert!(!dispatches.is_empty(), "a cut holds at least one dispatch");
        Self { arch, header: None, dispatches, pause_limit: Self::PAUSE_LIMIT }
    }

    /// Starts the new trace with the stream's own header, and not with the plainest one that names the generation.
    #[must_use]
    pub fn with_header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Reads `tokens`, a stream from its first token on, as far as needed, and writes the new trace to `output`.
    ///
    /// # Errors
    ///
    /// See [`CutError`]. `output` may then hold the start of a trace.
    pub fn cut(&self, tokens: impl Read + Send, output: impl Write + Send) -> Result<Cut, CutError> {
        let mut job = Job::new(self, output);
        let read = Decoder::new(self.arch).read(tokens, |batch| {
            batch.iter().try_for_each(|token| job.take(token)).map_err(Stop::Failed)?;
            if job.is_done() { Err(Stop::Done) } else { Ok(()) }
        });
        match read {
            Err(Stop::Failed(error)) => Err(error),
            Ok(_) | Err(Stop::Done) => job.finish(),
        }
    }
}

enum Stop {
    Done,
    Failed(CutError),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(CutError::Read(error))
    }
}

/// Follows which dispatches have come and which of the chosen ones' waves run, and so where the cut can end.
struct Progress {
    chosen: RangeInclusive<u64>,
    dispatches: Dispatches,
    tracker: WaveTracker,
    triggers: u64,
    /// The pipes whose latest dispatch is a chosen one, so that they may still launch its waves.
    launching: Vec<Pipe>,
    running: u64,
    started: u64,
    last_has_waves: bool,
}

impl Progress {
    /// Takes in a token. Returns whether it starts or ends a chosen wave.
    fn take(&mut self, token: &Token) -> bool {
        let (token, mut triggered) = (std::slice::from_ref(token), Vec::new());
        self.dispatches.push(token, &mut triggered);
        for dispatch in triggered {
            self.triggers += 1;
            self.launching.retain(|&pipe| pipe != dispatch.pipe());
            self.launching.extend(self.chosen.contains(&dispatch.index()).then_some(dispatch.pipe()));
        }
        let mut concerned = false;
        self.tracker.push(token, |change| {
            let (WaveChange::Started(wave) | WaveChange::Ended(wave)) = change;
            let Some(dispatch) = wave.dispatch().filter(|dispatch| self.chosen.contains(dispatch)) else { return };
            concerned = true;
            self.last_has_waves |= dispatch == *self.chosen.end();
            match change {
                WaveChange::Started(_) => (self.running, self.started) = (self.running + 1, self.started + 1),
                WaveChange::Ended(_) => self.running -= 1,
            }
        });
        concerned
    }

    fn has_begun(&self) -> bool {
        self.triggers > *self.chosen.start()
    }

    fn has_all(&self) -> bool {
        self.triggers > *self.chosen.end()
    }

    /// Whether the last chosen dispatch is the latest, and has had no wave.
    fn awaits_trigger(&self) -> bool {
        self.has_all() && self.triggers - 1 == *self.chosen.end() && !self.last_has_waves
    }
}

/// A point at which the cut may end.
#[derive(Clone, Copy)]
struct Ending {
    cursor: Cursor,
    /// Whether a reset before it is still waiting for its anchor.
    unanswered: bool,
    /// That anchor, without which the last tokens would get other times.
    anchor: Option<u128>,
}

struct Job<'a, W> {
    cutter: &'a Cutter,
    output: W,
    encoder: Encoder,
    progress: Progress,
    /// The original stream's clock.
    clock: Clock,
    /// Whether a reset before the cut is still waiting for its anchor.
    reset_before: bool,
    /// Where the cut ends unless another chosen wave starts. `None` while it is sure to go on.
    ending: Option<Ending>,
    /// Whether the pause since `ending` has passed the limit.
    given_up: bool,
    cut: Cut,
}

impl<'a, W: Write> Job<'a, W> {
    fn new(cutter: &'a Cutter, output: W) -> Self {
        let progress = Progress {
            chosen: cutter.dispatches.clone(),
            dispatches: Dispatches::new(cutter.arch),
            tracker: WaveTracker::new(cutter.arch),
            triggers: 0,
            launching: Vec::new(),
            running: 0,
            started: 0,
            last_has_waves: false,
        };
        let (encoder, clock, cut) = (Encoder::new(cutter.arch), Clock::default(), Cut::default());
        Self { cutter, output, encoder, progress, clock, reset_before: false, ending: None, given_up: false, cut }
    }

    fn take(&mut self, token: &Token) -> Result<(), CutError> {
        let (arch, bits) = (self.cutter.arch, token.bits() | u128::from(token.key()));
        let (had_begun, awaited_trigger) = (self.progress.has_begun(), self.progress.awaits_trigger());
        let concerned = arch.meaning().notable.passes(bits as u32) && self.progress.take(token);
        let before = self.clock;
        let part = self.clock.step(arch.layout(), bits);
        if !self.progress.has_begun() {
            return Ok(());
        }
        if !had_begun {
            self.begin(before, token)?;
        }
        if awaited_trigger && !self.progress.awaits_trigger() && !concerned && self.progress.running == 0 {
            self.may_end_here(before);
        }
        self.copy(bits, part, token.time())?;
        if concerned && !self.given_up {
            self.ending = None;
            self.cut.waves = self.progress.started;
            if self.progress.running == 0 && self.progress.has_all() && !self.progress.awaits_trigger() {
                self.may_end_here(self.clock);
            }
        }
        match self.ending {
            None if self.encoder.untaken() >= CHUNK => {
                self.output.write_all(&self.encoder.take()).map_err(CutError::Write)?
            }
            None => {}
            Some(_) => self.given_up |= self.encoder.untaken() >= self.cutter.pause_limit + CHUNK,
        }
        Ok(())
    }

    /// Writes what goes before the first trigger. `before` is the clock ahead of that token.
    fn begin(&mut self, before: Clock, trigger: &Token) -> Result<(), CutError> {
        self.encoder.header(self.cutter.header)?;
        self.reset_before = before.reset_at.is_some();
        let previous_time = trigger.time().wrapping_sub(self.clock.now.wrapping_sub(before.now));
        self.encoder.open_clock((before.base != 0).then(|| before.base.wrapping_add(previous_time)))?;
        for fact in self.progress.dispatches.restate() {
            self.encoder.state(fact)?;
        }
        Ok(())
    }

    fn copy(&mut self, token: u128, part: Part, time: u64) -> Result<(), EncodeError> {
        let answers = matches!(part, Part::Answer | Part::Cancel);
        if let Some(ending) = self.ending.as_mut().filter(|ending| answers && ending.unanswered) {
            (ending.unanswered, ending.anchor) = (false, (part == Part::Answer).then_some(token));
        }
        if answers && std::mem::take(&mut self.reset_before) {
            // Its reset is not in the cut. If it is the stream's first anchor, the cut's clock is opened only now.
            if part == Part::Answer && !self.encoder.clock_is_open() {
                self.encoder.open_clock(Some(self.clock.base.wrapping_add(time)))?;
            }
            return Ok(());
        }
        if self.given_up { Ok(()) } else { self.encoder.copy(token) }
    }

    fn may_end_here(&mut self, clock: Clock) {
        let unanswered = clock.reset_at.is_some() && !self.reset_before;
        self.ending = Some(Ending { cursor: self.encoder.cursor(), unanswered, anchor: None });
    }

    fn is_done(&self) -> bool {
        self.ending.is_some_and(|ending| !ending.unanswered) && self.progress.launching.is_empty()
    }

    fn finish(mut self) -> Result<Cut, CutError> {
        if !self.progress.has_all() {
            return Err(CutError::NoSuchDispatch {
                wanted: *self.progress.chosen.end(),
                found: self.progress.triggers,
            });
        }
        if let Some(ending) = self.ending {
            self.encoder.rewind(ending.cursor);
            ending.anchor.map_or(Ok(()), |anchor| self.encoder.copy(anchor))?;
        }
        let taken = self.encoder.bit_offset() / 8 - self.encoder.untaken() as u64;
        let rest = self.encoder.finish();
        self.output.write_all(&rest).and_then(|()| self.output.flush()).map_err(CutError::Write)?;
        let waves_left_out = self.progress.started - self.cut.waves;
        Ok(Cut { bytes: taken + rest.len() as u64, waves_left_out, ..self.cut })
    }
}

impl From<EncodeError> for CutError {
    fn from(error: EncodeError) -> Self {
        Self::Encode(error)
    }
}

impl fmt::Display for CutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(error) | Self::Write(error) => error.fmt(f),
            Self::Encode(error) => error.fmt(f),
            Self::NoSuchDispatch { wanted, found: 0 } => write!(f, "no dispatch {wanted}: the stream has none"),
            Self::NoSuchDispatch { wanted, found } => {
                write!(f, "no dispatch {wanted}: they count from 0, and the stream's last is {}", found - 1)
            }
        }
    }
}

impl std::error::Error for CutError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_after_too_long_a_pause_are_counted_as_left_out() -> Result<(), CutError> {
        let arch = "gfx12".parse().unwrap();
        let mut encoder = Encoder::with_header(arch)?;
        encoder.token("REG_INIT", &[("kind", 2), ("data", 1)])?.token("WAVE_START", &[])?.token("WAVE_END", &[])?;
        let whole = encoder.bit_offset().div_ceil(8);
        for _ in 0..CHUNK / 4 {
            encoder.token("REG", &[])?;
        }
        encoder.token("WAVE_START", &[])?.token("WAVE_END", &[])?;
        let stream = encoder.finish();
        let cut = |pause_limit| Cutter { pause_limit, ..Cutter::new(arch, 0..=0) }.cut(&stream[..], io::sink());
        assert_eq!(cut(CHUNK / 2)?, Cut { bytes: whole, waves: 1, waves_left_out: 1 });
        assert_eq!(cut(CHUNK * 2)?, Cut { bytes: stream.len() as u64, waves: 2, waves_left_out: 0 });
        Ok(())
    }
}
