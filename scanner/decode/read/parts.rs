//! Scanning and decoding one part of a stream, apart from the others.

use std::ops::ControlFlow::Continue;

use crate::decode::anchors::{Anchors, delay};
use crate::decode::column_decoder::StreamClock;
use crate::decode::framer::Framer;
use crate::decode::{ColumnDecoder, Decoder, End, Scanner};
use crate::kernel::{Batch, Columns};
use crate::token::{Capture, Token};

/// A scanner or a decoder, as the threads use it.
pub(super) trait Parted: Clone + Send + Sync {
    /// What holds the records of a part.
    type Batch: Default;
    /// What a part needs from the parts before it, beyond its framing.
    type Carried: Send;

    /// The most bytes in a part. Its records should fit the cache of one core.
    const PART: usize;
    /// More threads than this only queue for the reader.
    const MOST_THREADS: usize;

    fn framer(&mut self) -> &mut Framer;

    /// Takes out what the next part needs.
    fn carried(&mut self) -> Self::Carried;

    /// Replaces `records` with those of a part, which the framer stands before. An empty part ends the stream.
    fn extract(&mut self, part: &[u8], records: &mut Self::Batch) -> Option<End>;

    /// Joins the part to those before it, in stream order. Returns what is left for [`complete`](Self::complete).
    fn join(&mut self, carried: &mut Self::Carried, records: &mut Self::Batch, end: Option<&mut End>) -> u64;

    /// Does what needs no particular order.
    fn complete(&self, records: &mut Self::Batch, left: u64);
}

impl Parted for Scanner {
    type Batch = Vec<Capture>;
    type Carried = ();

    const PART: usize = 1 << 17;
    const MOST_THREADS: usize = 8;

    fn framer(&mut self) -> &mut Framer {
        &mut self.framer
    }

    fn carried(&mut self) {}

    fn extract(&mut self, part: &[u8], captures: &mut Vec<Capture>) -> Option<End> {
        captures.clear();
        self.feed(part, captures);
        part.is_empty().then(|| self.finish(captures))
    }

    fn join(&mut self, (): &mut (), _: &mut Vec<Capture>, _: Option<&mut End>) -> u64 {
        0
    }

    fn complete(&self, _: &mut Vec<Capture>, _: u64) {}
}

/// A part is timed from 0, and then delayed by the clock at its start.
impl Parted for Decoder {
    type Batch = Vec<Token>;
    type Carried = (u64, Option<Anchors>);

    const PART: usize = 1 << 15;
    const MOST_THREADS: usize = 32;

    fn framer(&mut self) -> &mut Framer {
        &mut self.framer
    }

    fn carried(&mut self) -> Self::Carried {
        (std::mem::take(&mut self.stamper.clock), self.anchors.take())
    }

    fn extract(&mut self, part: &[u8], tokens: &mut Vec<Token>) -> Option<End> {
        let Self { framer, stamper, .. } = self;
        tokens.clear();
        stamper.clock = 0;
        stamper.found.clear();
        let sink = &mut |batch: Batch| {
            stamper.stamp(batch, tokens);
            Continue(())
        };
        framer.feed(part, sink);
        part.is_empty().then(|| framer.finish(sink))
    }

    fn join(&mut self, (clock, anchors): &mut Self::Carried, tokens: &mut Vec<Token>, end: Option<&mut End>) -> u64 {
        let mut shift = *clock;
        let mut left = *clock;
        if let Some(anchors) = anchors.as_mut().filter(|anchors| !(anchors.is_idle() && self.stamper.found.is_empty()))
        {
            anchors.begin(0);
            shift = anchors.settle(tokens, 0, &self.stamper.found, shift);
            left = 0;
            anchors.end(tokens, 0, end.is_none().then(|| self.framer.bit_offset()));
            self.stamper.drop_unwanted(tokens, 0);
        }
        *clock = self.stamper.clock.wrapping_add(shift);
        if let Some(end) = end {
            end.time = *clock;
        }
        left
    }

    fn complete(&self, tokens: &mut Vec<Token>, left: u64) {
        delay(tokens, left);
    }
}

impl Parted for ColumnDecoder {
    type Batch = Columns;
    type Carried = StreamClock;

    const PART: usize = 1 << 16;
    const MOST_THREADS: usize = 32;

    fn framer(&mut self) -> &mut Framer {
        &mut self.framer
    }

    fn carried(&mut self) -> StreamClock {
        std::mem::take(&mut self.stream)
    }

    fn extract(&mut self, part: &[u8], columns: &mut Columns) -> Option<End> {
        self.read_piece((!part.is_empty()).then_some(part), columns)
    }

    fn join(&mut self, stream: &mut StreamClock, columns: &mut Columns, end: Option<&mut End>) -> u64 {
        let left = stream.join(&mut self.piece, columns, end.is_none().then(|| self.framer.bit_offset()));
        if let Some(end) = end {
            end.time = stream.now;
        }
        left
    }

    fn complete(&self, columns: &mut Columns, left: u64) {
        delay(&mut columns.checkpoints, left);
    }
}
