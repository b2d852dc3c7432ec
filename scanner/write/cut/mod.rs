//! Cuts dispatches out of a stream, as a small trace that decodes by itself.

mod job;
mod progress;

use std::fmt;
use std::io::{self, Read, Write};
use std::ops::RangeInclusive;

use crate::analysis::{Damage, Health};
use crate::kernel::Kernel;
use crate::run::{ReadOptions, Reading};
use crate::token::{Arch, Header};
use crate::write::EncodeError;
use job::Job;

/// Copies the tokens of some dispatches to a new trace, after tokens that restate the registers and code objects.
///
/// The copy starts at the first dispatch's trigger. It ends with the last of their waves or, if the last dispatch has
/// none, before the next trigger. The dispatches and their waves' places and lifetimes stay the same; the clock starts
/// afresh.
#[derive(Clone, Debug)]
pub struct Cutter {
    arch: Arch,
    kernel: Kernel,
    header: Option<Header>,
    dispatches: RangeInclusive<u64>,
    pause_limit: usize,
}

/// What a [`Cutter`] wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cut {
    /// The new trace's size.
    pub bytes: u64,
    /// The waves of the chosen dispatches that it holds.
    pub waves: u64,
    /// Their waves that it lacks, for having started after a pause of over [`Cutter::PAUSE_LIMIT`].
    pub waves_left_out: u64,
    /// The health of the original stream, as far as it was read.
    pub health: Health,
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
    /// The stream has too few dispatches, and looks damaged.
    Damaged(Damage),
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
        Self { arch, kernel: Kernel::best(), header: None, dispatches, pause_limit: Self::PAUSE_LIMIT }
    }

    /// Starts the new trace with the stream's own header, and not with the plainest one that names the generation.
    #[must_use]
    pub fn with_header(self, header: Header) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Decodes on the given SIMD backend, and not on the best one for this CPU.
    #[must_use]
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Reads `tokens`, a stream from its first token on, as far as needed, and writes the new trace to `output`.
    ///
    /// # Errors
    ///
    /// See [`CutError`]. `output` may then hold the start of a trace.
    pub fn cut(&self, tokens: impl Read + Send, output: impl Write + Send) -> Result<Cut, CutError> {
        let options = ReadOptions::new().with_backend(self.kernel);
        let reading = Reading::of_tokens(self.arch, self.header, tokens).with(&options);
        let mut job = Job::new(self, reading.activity(), output);
        match reading.decode_until(|tokens| job.push(tokens))? {
            (_, Some(error)) => Err(CutError::Read(error)),
            (health, None) => job.finish(health),
        }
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
            Self::Damaged(damage) => damage.fmt(f),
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
    use crate::write::encoder::{CHUNK, Encoder};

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
        assert_eq!(cut(CHUNK / 2)?, Cut { bytes: whole, waves: 1, waves_left_out: 1, ..Cut::default() });
        assert_eq!(cut(CHUNK * 2)?, Cut { bytes: stream.len() as u64, waves: 2, ..Cut::default() });
        Ok(())
    }
}
