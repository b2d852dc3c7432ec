//! The decode: every token, with its time.

use std::fmt;
use std::ops::ControlFlow::{self, Continue};

use crate::decode::End;
use crate::decode::anchors::Anchors;
use crate::decode::framer::Framer;
use crate::kernel::{Anchored, Batch, Kernel, Routines, Stamping};
use crate::tables::Kind;
use crate::token::{Arch, Token};

/// Gives every token but padding, with its time.
///
/// It takes bare tokens, so leave out a software header ([`Header::first_token`](crate::Header::first_token)). It is
/// fastest when fed about 16 KiB at a time into one reused vector, so that the tokens stay in the cache.
///
/// ```
/// let mut decoder = sqtt::Decoder::new("gfx11".parse()?);
/// let mut tokens = Vec::new();
/// decoder.feed(&[0x51, 0x26, 0x00, 0x01, 0x10, 0x78, 0x00, 0x00, 0x00], &mut tokens);
/// decoder.finish(&mut tokens);
///
/// let timed: Vec<_> = tokens.iter().map(|token| (token.kind().name(), token.time())).collect();
/// assert_eq!(timed, [("MISC", 76), ("TIMESTAMP", 1997)]);
/// # Ok::<(), sqtt::UnknownArch>(())
/// ```
#[derive(Clone)]
pub struct Decoder {
    pub(crate) framer: Framer,
    pub(crate) stamper: Stamper,
    pub(crate) anchors: Option<Anchors>,
}

/// Turns token starts into tokens, timed by plain deltas.
#[derive(Clone)]
pub(crate) struct Stamper {
    routines: &'static Routines,
    /// All ones for each key to keep.
    wanted: Option<[u8; 256]>,
    /// Whether `wanted` leaves out resets or anchors.
    drops_anchors: bool,
    kept_few: bool,
    pub(crate) clock: u64,
    /// The resets and anchors that are not yet settled.
    pub(crate) found: Vec<Anchored>,
}

impl Stamper {
    pub(crate) fn stamp(&mut self, batch: Batch, tokens: &mut Vec<Token>) {
        let clock = &mut self.clock;
        let wanted = self.wanted.as_ref();
        let anchors = &mut self.found;
        let before = tokens.len();
        self.routines.stamp(batch, &mut Stamping { clock, wanted, kept_few: self.kept_few, tokens, anchors });
        self.kept_few = tokens.len() - before <= batch.len() / 8;
    }

    /// Drops from `tokens[first..]` the resets and anchors that were kept only for their times.
    pub(crate) fn drop_unwanted(&self, tokens: &mut Vec<Token>, first: usize) {
        if let Some(wanted) = self.wanted.as_ref().filter(|_| self.drops_anchors) {
            let mut kept = first;
            for index in first..tokens.len() {
                tokens[kept] = tokens[index];
                kept += usize::from(wanted[usize::from(tokens[index].key())] & 1);
            }
            tokens.truncate(kept);
        }
    }

    /// As `stamp`, and settles the times while the tokens are in the cache.
    fn stamp_settled(
        &mut self,
        batch: Batch,
        tokens: &mut Vec<Token>,
        anchors: &mut Option<Anchors>,
    ) -> ControlFlow<usize> {
        let first = tokens.len();
        self.stamp(batch, tokens);
        if let Some(anchors) = anchors {
            self.clock = self.clock.wrapping_add(anchors.settle(tokens, first, &self.found, 0));
            self.found.clear();
        }
        Continue(())
    }
}

impl Decoder {
    /// How far a time reset looks for its timestamp, in bytes from the start of one to the start of the other.
    ///
    /// Past this it counts as unanswered. The tokens in between are held back, so this also bounds a decoder's memory.
    pub const LOOK_AHEAD: u64 = 1 << 20;

    /// A decoder on the best kernel for this CPU.
    pub fn new(arch: Arch) -> Self {
        Self::with_kernel(arch, Kernel::best())
    }

    /// A decoder on the given kernel.
    pub fn with_kernel(arch: Arch, kernel: Kernel) -> Self {
        let routines = arch.entry_points().for_kernel(kernel);
        Self {
            framer: Framer::new(arch, &routines.tokens, 0),
            stamper: Stamper {
                routines,
                wanted: None,
                drops_anchors: false,
                kept_few: false,
                clock: 0,
                found: Vec::new(),
            },
            anchors: Anchors::of(arch.layout()),
        }
    }

    /// Starts a stream whose first byte fed lies at `offset`, such as one after a software header.
    ///
    /// # Panics
    ///
    /// If `offset` is 2<sup>54</sup> or more.
    #[must_use]
    pub fn starting_at(mut self, offset: u64) -> Self {
        self.framer.restart(offset);
        self.restart_clock();
        self
    }

    /// Gives only tokens of these kinds. The others still advance the clock, but cost less.
    #[must_use]
    pub fn only(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        let arch = self.framer.arch();
        let layout = arch.layout();
        let wanted = arch.keys_of(kinds);
        let anchor_kinds = layout.anchoring.map(|rule| [rule.reset_kind, rule.anchor_kind]);
        let can_anchor = |key: u8| anchor_kinds.is_some_and(|kinds| kinds.contains(&layout.row_of(key).kind));
        self.stamper.drops_anchors = (0..=u8::MAX).any(|key| can_anchor(key) && !wanted[usize::from(key)]);
        self.stamper.wanted = Some(wanted.map(|wanted| if wanted { 0xFF } else { 0 }));
        self
    }

    /// Appends the tokens whose time is settled by the end of `chunk`. A stream may be split at any byte.
    pub fn feed(&mut self, chunk: &[u8], tokens: &mut Vec<Token>) {
        let first = self.begin(tokens);
        self.framer.feed(chunk, &mut |batch| self.stamper.stamp_settled(batch, tokens, &mut self.anchors));
        self.end(tokens, first, Some(self.framer.bit_offset()));
    }

    /// Ends the stream, and makes the decoder ready for another.
    pub fn finish(&mut self, tokens: &mut Vec<Token>) -> End {
        let first = self.begin(tokens);
        let mut end = self.framer.finish(&mut |batch| self.stamper.stamp_settled(batch, tokens, &mut self.anchors));
        self.end(tokens, first, None);
        end.time = self.stamper.clock;
        self.restart_clock();
        end
    }

    fn begin(&mut self, tokens: &[Token]) -> usize {
        if let Some(anchors) = &mut self.anchors {
            anchors.begin(tokens.len());
        }
        tokens.len()
    }

    fn end(&mut self, tokens: &mut Vec<Token>, first: usize, next: Option<u64>) {
        if let Some(anchors) = &mut self.anchors {
            anchors.end(tokens, first, next);
            self.stamper.drop_unwanted(tokens, first);
        }
    }

    fn restart_clock(&mut self) {
        (self.stamper.clock, self.anchors) = (0, Anchors::of(self.framer.arch().layout()));
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("arch", &self.framer.arch()).finish_non_exhaustive()
    }
}
