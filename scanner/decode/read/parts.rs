//! Scanning and decoding one part of a stream, apart from the others.

use std::ops::ControlFlow::Continue;

use crate::decode::anchors::{Anchors, delay};
use crate::decode::framer::Framer;
use crate::decode::{Decoder, End, Scanner};
use crate::token::{Capture, Record, Token};

/// A scanner or a decoder, as the threads use it.
pub(super) trait Parted: Clone + Send + Sync {
    type Record: Record;
    /// What a part needs from the parts before it, beyond its framing.
    type Carried: Send;

    /// The most bytes in a part. Its records should fit the cache of one core.
    const PART: usize;
    /// More threads than this only queue for the reader.
    const MOST_THREADS: usize;

    fn framer(&mut self) -> &mut Framer;

    /// Takes out what the next part needs.
    fn carried(&mut self) -> Self::Carried;

    /// Appends the records of a part, which the framer stands before. An empty part ends the stream.
    fn extract(&mut self, part: &[u8], records: &mut Vec<Self::Record>) -> Option<End>;

    /// Joins the part to those before it, in stream order. Returns what is left for [`complete`](Self::complete).
    fn join(&mut self, carried: &mut Self::Carried, records: &mut Vec<Self::Record>, last: bool) -> u64;

    /// Does what needs no particular order.
    fn complete(&self, records: &mut Vec<Self::Record>, left: u64);
}

impl Parted for Scanner {
    type Record = Capture;
    type Carried = ();

    const PART: usize = 1 << 17;
    const MOST_THREADS: usize = 8;

    fn framer(&mut self) -> &mut Framer {
        &mut self.framer
    }

    fn carried(&mut self) {}

    fn extract(&mut self, part: &[u8], captures: &mut Vec<Capture>) -> Option<End> {
        self.feed(part, captures);
        part.is_empty().then(|| self.finish(captures))
    }

    fn join(&mut self, (): &mut (), _: &mut Vec<Capture>, _: bool) -> u64 {
        0
    }

    fn complete(&self, _: &mut Vec<Capture>, _: u64) {}
}

/// A part is timed from 0, and then delayed by the clock at its start.
impl Parted for Decoder {
    type Record = Token;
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
        stamper.clock = 0;
        stamper.found.clear();
        let sink = &mut |batch: crate::kernel::Batch| {
            stamper.stamp(batch, tokens);
            Continue(())
        };
        framer.feed(part, sink);
        part.is_empty().then(|| framer.finish(sink))
    }

    fn join(&mut self, (clock, anchors): &mut Self::Carried, tokens: &mut Vec<Token>, last: bool) -> u64 {
        let (mut shift, mut left) = (*clock, *clock);
        if let Some(anchors) = anchors.as_mut().filter(|anchors| !(anchors.is_idle() && self.stamper.found.is_empty()))
        {
            anchors.begin(0);
            (shift, left) = (anchors.settle(tokens, 0, &self.stamper.found, shift), 0);
            anchors.end(tokens, 0, (!last).then(|| self.framer.bit_offset()));
            self.stamper.drop_unwanted(tokens, 0);
        }
        *clock = self.stamper.clock.wrapping_add(shift);
        left
    }

    fn complete(&self, tokens: &mut Vec<Token>, left: u64) {
        delay(tokens, left);
    }
}
