//! Reads a stream for a command, and tells the user if it cannot be trusted.

use std::io::{self, Read};

use sqtt::container::Stream;
use sqtt::{Capture, Decoder, End, Health, Kind, Record, Scanner, Token};

use super::{Page, Stop};
use crate::text::times;

/// A scanner or a decoder.
pub trait Source {
    type Record: Record;

    fn read_map<S: Default>(
        self,
        stream: impl Read + Send,
        map: impl Fn(&[Self::Record], &mut S) + Sync,
        sink: impl FnMut(&[Self::Record], &mut S) -> Result<(), Stop> + Send,
    ) -> Result<End, Stop>;
}

macro_rules! source {
    ($source:ident, $record:ident) => {
        impl Source for $source {
            type Record = $record;

            fn read_map<S: Default>(
                self,
                stream: impl Read + Send,
                map: impl Fn(&[$record], &mut S) + Sync,
                sink: impl FnMut(&[$record], &mut S) -> Result<(), Stop> + Send,
            ) -> Result<End, Stop> {
                $source::read_map(self, stream, map, sink)
            }
        }
    };
}

source!(Scanner, Capture);
source!(Decoder, Token);

impl Page<'_> {
    /// A decoder that gives these kinds, and those that [`read`](Self::read) needs.
    pub fn decoder_of(&self, kinds: impl IntoIterator<Item = Kind>) -> Decoder {
        self.input.decoder(self.stream).only(kinds.into_iter().chain(Health::kinds(self.stream.arch())))
    }

    /// Reads the stream as `Decoder::read_map` does. Then it reports damage as an error, and lost data as a warning.
    pub fn read<R: Source, S: Default>(
        &mut self,
        source: R,
        map: impl Fn(&[R::Record], &mut S) + Sync,
        mut sink: impl FnMut(&mut Self, &[R::Record], &mut S) -> Result<(), Stop> + Send,
    ) -> Result<(End, Health), Stop> {
        let mut reader = Opening { rest: self.input.reader(self.stream)?, bytes: Vec::new() };
        let mut health = Health::new();
        let end = source.read_map(
            &mut reader,
            |batch, (part, scratch): &mut (Health, S)| {
                part.push(batch);
                map(batch, scratch);
            },
            |batch, (part, scratch)| {
                health.append(part);
                sink(self, batch, scratch)
            },
        )?;
        reader.check(self.stream, &mut health);
        if let Some(damage) = health.damage() {
            self.error(damage)?;
        } else if let Some(first) = health.first_losses().first() {
            let times = times(health.losses());
            self.warning(format_args!("the hardware lost data {times}, first at byte {}", first.bit_offset() / 8))?;
        }
        Ok((end, health))
    }

    /// Prints a row for each record that `write` takes, on all threads.
    pub fn print_records<R: Source>(
        &mut self,
        source: R,
        write: impl Fn(&R::Record, &mut Vec<u8>) + Sync,
    ) -> Result<(), Stop> {
        let map = |batch: &[R::Record], text: &mut Vec<u8>| batch.iter().for_each(|record| write(record, text));
        self.read(source, map, |page, _, text| page.print(text)).map(drop)
    }
}

/// Keeps a copy of the first bytes that pass.
struct Opening<R> {
    rest: R,
    bytes: Vec<u8>,
}

impl<R> Opening<R> {
    fn check(&self, stream: &Stream, health: &mut Health) {
        health.check_opening(stream.arch(), &self.bytes, stream.first_token());
    }
}

impl<R: Read> Read for Opening<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.rest.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..len.min(Health::OPENING_BYTES - self.bytes.len())]);
        Ok(len)
    }
}
