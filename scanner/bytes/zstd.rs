//! Reads Zstandard frames, and holds them to the length that their container states.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Input, Span};

/// The most history that a frame in a container may ask us to keep. Levels up to 20 stay within it.
const MAX_CHUNK_WINDOW: u64 = 32 << 20;
/// The same for a whole file. It is the `zstd` command's own limit.
const MAX_FILE_WINDOW: u64 = 128 << 20;
const CUT_OFF: &str = "it is cut off or corrupt at its end";

pub(crate) struct Decompressor {
    frames: BufReader<Input>,
    decoder: FrameDecoder,
    in_frame: bool,
    /// Where the frames start in the file.
    offset: u64,
    stated_len: Option<u64>,
    given: u64,
    /// The first error, which every later read repeats.
    failure: Option<String>,
}

impl Decompressor {
    /// Reads a chunk of a container.
    pub(crate) fn new(frames: &Span, stated_len: u64) -> Self {
        let unchecked = Self::with_window(Box::new(frames.reader()), MAX_CHUNK_WINDOW);
        Self { offset: frames.start(), stated_len: Some(stated_len), ..unchecked }
    }

    pub(super) fn of_file(frames: Input) -> Self {
        Self::with_window(frames, MAX_FILE_WINDOW)
    }

    fn with_window(frames: Input, max_window: u64) -> Self {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(max_window);
        let frames = BufReader::new(frames);
        Self { frames, decoder, in_frame: false, offset: 0, stated_len: None, given: 0, failure: None }
    }

    fn decode(&mut self, buffer: &mut [u8]) -> Result<usize, Box<dyn Error>> {
        loop {
            if !self.in_frame {
                if self.frames.fill_buf()?.is_empty() {
                    return match self.stated_len.filter(|&stated| stated != self.given) {
                        Some(stated) => Err(format!("it holds {} bytes, not the stated {stated}", self.given).into()),
                        None => Ok(0),
                    };
                }
                self.start_frame()?;
            } else if self.decoder.can_collect() > 0 {
                let got = self.decoder.read(buffer)?;
                self.given += got as u64;
                return match self.stated_len.filter(|&stated| stated < self.given) {
                    Some(stated) => Err(format!("it holds more than the stated {stated} bytes").into()),
                    None => Ok(got),
                };
            } else if !self.decoder.is_finished() {
                self.decoder.decode_blocks(&mut self.frames, BlockDecodingStrategy::UptoBlocks(1))?;
            } else {
                let stored = self.decoder.get_checksum_from_data();
                if stored.is_some() && stored != self.decoder.get_calculated_checksum() {
                    return Err("its checksum is wrong".into());
                }
                self.in_frame = false;
            }
        }
    }

    fn start_frame(&mut self) -> Result<(), Box<dyn Error>> {
        match self.decoder.reset(&mut self.frames) {
            Ok(()) => self.in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                let skipped = io::copy(&mut self.frames.by_ref().take(length.into()), &mut io::sink())?;
                if skipped < length.into() {
                    return Err(CUT_OFF.into());
                }
            }
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::BadMagicNumber(number))) => {
                return Err(format!("{number:#010x} is not how a frame starts").into());
            }
            Err(FrameDecoderError::ReadFrameHeaderError(_)) if self.frames.fill_buf()?.is_empty() => {
                return Err(CUT_OFF.into());
            }
            Err(FrameDecoderError::WindowSizeTooBig { requested, max }) => {
                let requested = requested.div_ceil(1 << 20);
                let max = max >> 20;
                return Err(format!("its window of {requested} MiB is over the limit of {max} MiB").into());
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl Read for Decompressor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_none() && !buffer.is_empty() {
            match self.decode(buffer) {
                Ok(got) => return Ok(got),
                Err(_)
                    if self.in_frame
                        && self.frames.fill_buf().is_ok_and(<[u8]>::is_empty)
                        && !self.decoder.is_finished() =>
                {
                    self.failure = Some(CUT_OFF.into());
                }
                Err(cause) => self.failure = Some(cause.to_string()),
            }
        }
        self.failure.as_ref().map_or(Ok(0), |cause| {
            let message = format!("the Zstandard data at byte {} cannot be read: {cause}", self.offset);
            Err(io::Error::new(io::ErrorKind::InvalidData, message))
        })
    }
}
