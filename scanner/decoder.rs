//! The decode: every token, with its time.

use crate::framer::Framer;
use crate::{Arch, Capture, End, Kernel, Kind, Token};

/// Gives every token but padding, with its time.
#[derive(Clone)]
pub struct Decoder {
    framer: Framer,
    wanted: Vec<bool>,
    clock: u64,
    base: u64,
    held: Vec<Capture>,
}

impl Decoder {
    /// A decoder on the best kernel for this CPU.
    pub fn new(arch: Arch) -> Self {
        Self::with_kernel(arch, Kernel::best())
    }

    /// A decoder on the given kernel.
    pub fn with_kernel(arch: Arch, _kernel: Kernel) -> Self {
        Self { framer: Framer::new(arch, 0), wanted: vec![true; 256], clock: 0, base: 0, held: Vec::new() }
    }

    /// Starts a stream whose first byte fed lies at `offset`, such as one after a software header.
    #[must_use]
    pub fn starting_at(self, offset: u64) -> Self {
        Self { framer: Framer::new(self.framer.arch, offset), ..self }
    }

    /// Gives only tokens of these kinds. The others still advance the clock, but cost less.
    #[must_use]
    pub fn only(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        let kinds: Vec<Kind> = kinds.into_iter().collect();
        self.wanted = self.framer.arch.kinds().map(|kind| kinds.contains(&kind)).collect();
        self
    }

    /// Appends the tokens whose time is settled by the end of `chunk`. A stream may be split at any byte.
    pub fn feed(&mut self, chunk: &[u8], tokens: &mut Vec<Token>) {
        self.framer.feed(chunk, false, |found| self.held.push(found));
        self.settle(false, tokens);
    }

    /// Ends the stream, and makes the decoder ready for another.
    pub fn finish(&mut self, tokens: &mut Vec<Token>) -> End {
        let end = self.framer.finish(|found| self.held.push(found));
        self.settle(true, tokens);
        (self.clock, self.base) = (0, 0);
        end
    }

    fn settle(&mut self, last: bool, tokens: &mut Vec<Token>) {
        let layout = self.framer.arch.layout();
        let is_reset = |token: &Capture| {
            layout
                .anchoring
                .is_some_and(|rule| token.kind().index() == rule.reset_kind.into() && rule.reset_if.holds(token.bits()))
        };
        let (mut done, mut claimed) = (0, None);
        for (index, &capture) in self.held.iter().enumerate() {
            let (row, bits) = (layout.row_of(capture.key()), capture.bits());
            let mut anchor = None;
            if let Some(rule) = layout.anchoring.filter(|_| claimed != Some(index) && is_reset(&capture)) {
                let answers = |ahead: &Capture| ahead.kind().index() == rule.anchor_kind.into() || is_reset(ahead);
                match self.held[index + 1..].iter().position(answers) {
                    None if !last => break,
                    None => {}
                    Some(distance) => {
                        let ahead = &self.held[index + 1 + distance];
                        claimed = Some(index + 1 + distance);
                        anchor = (!is_reset(ahead)).then(|| rule.value.of(ahead.bits()));
                    }
                }
            }
            if let Some(time) =
                row.time.filter(|time| claimed != Some(index) && time.only_if.is_none_or(|test| test.holds(bits)))
            {
                let field = time.field.of(bits);
                let delta = time.table.map_or(field, |table| table[field as usize]).wrapping_add(time.bias);
                self.clock = self.clock.wrapping_add(delta.wrapping_mul(layout.time_scale));
            }
            if let Some(value) = anchor {
                if self.base == 0 {
                    self.base = value.wrapping_sub(self.clock).wrapping_add(layout.time_scale);
                }
                if value as i64 > self.base as i64 {
                    self.clock = value.wrapping_sub(self.base) / layout.time_scale * layout.time_scale;
                }
            }
            if !row.padding && self.wanted[usize::from(row.kind)] {
                tokens.push(Token { capture, time: self.clock });
            }
            done = index + 1;
        }
        self.held.drain(..done);
    }
}
