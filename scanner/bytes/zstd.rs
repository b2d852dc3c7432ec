//! Reads a chunk of Zstandard frames, and holds it to the length that its container states.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::bytes::{Span, SpanReader};

/// The most history that a frame may ask us to keep. Levels up to 20 stay within it.
const MAX_WINDOW: u64 = 32 << 20;

pub(crate) struct Decompressor {
    frames: BufReader<SpanReader>,
    decoder: FrameDecoder,
    in_frame: bool,
    /// Where the frames start in the file.
    offset: u64,
    stated_len: u64,
    given: u64,
    /// The first error, which every later read repeats.
    failure: Option<String>,
}

impl Decompressor {
    pub(crate) fn new(frames: &Span, stated_len: u64) -> Self {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(MAX_WINDOW);
        let (offset, frames) = (frames.start(), BufReader::new(frames.reader()));
        Self { frames, decoder, in_frame: false, offset, stated_len, given: 0, failure: None }
    }

    fn decode(&mut self, buffer: &mut [u8]) -> Result<usize, Box<dyn Error>> {
        let stated = self.stated_len;
        loop {
            if !self.in_frame {
                if self.frames.fill_buf()?.is_empty() {
                    let short = || format!("it holds {} bytes, not the stated {stated}", self.given).into();
                    return if self.given == stated { Ok(0) } else { Err(short()) };
                }
                self.start_frame()?;
            } else if self.decoder.can_collect() > 0 {
                let got = self.decoder.read(buffer)?;
                self.given += got as u64;
                let long = || format!("it holds more than the stated {stated} bytes").into();
                return if self.given <= stated { Ok(got) } else { Err(long()) };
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
                self.frames.seek_relative(length.into())?;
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
                Err(cause) => self.failure = Some(cause.to_string()),
            }
        }
        self.failure.as_ref().map_or(Ok(0), |cause| {
            let message = format!("the Zstandard data at byte {} cannot be read: {cause}", self.offset);
            Err(io::Error::new(io::ErrorKind::InvalidData, message))
        })
    }
}
