//! Frames a stream that arrives in pieces: tiles where they fit, and the walk across the seams.

use std::ops::ControlFlow::{self, Break, Continue};

use crate::kernel::{Cursor, Framing, Sink, Span, Tile, WINDOW};
use crate::token::Arch;
use crate::token::record::Place;

/// The most bytes at the end of a piece that are copied to be walked.
const TAIL: usize = 47;
/// The bytes to walk after a tile whose lanes did not converge: at first, and after failing again and again.
const BACK_OFF: [usize; 2] = [1 << 11, 1 << 19];

/// How a stream ended.
#[derive(Clone, Copy, Debug, Eq)]
pub struct End {
    bytes: u64,
    cut_off: Option<u64>,
    /// A decoder's clock after the last token.
    pub(crate) time: u64,
}

/// A scan has no clock, and still ends as the decode of the same bytes does.
impl PartialEq for End {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.cut_off == other.cut_off
    }
}

impl End {
    /// The stream's length: the bytes fed, plus the offset that they started at.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The bit offset of a last token that the stream ends inside. It is left out, and is normal in real traces.
    pub fn cut_off(&self) -> Option<u64> {
        self.cut_off
    }
}

#[derive(Clone)]
pub(crate) struct Framer {
    arch: Arch,
    framing: &'static Framing,
    /// Where the framer stands in the stream: at the first held byte, or at the next byte to come if none is held.
    place: Place,
    /// Where the next token starts, counted from `place`.
    cursor: Cursor,
    /// The start of a token that the last piece ended inside, and room to read a window anywhere in a tail.
    held: [u8; TAIL + WINDOW],
    held_len: usize,
    /// The bytes to walk before the next tile.
    to_walk: usize,
    /// What `to_walk` becomes when a tile fails.
    back_off: usize,
}

impl Framer {
    pub(crate) fn new(arch: Arch, framing: &'static Framing, offset: u64) -> Self {
        let place = Place::new(arch, offset);
        let cursor = Cursor::default();
        Self { arch, framing, place, cursor, held: [0; _], held_len: 0, to_walk: 0, back_off: BACK_OFF[0] }
    }

    pub(crate) fn arch(&self) -> Arch {
        self.arch
    }

    /// Every token that starts before this bit has been delivered.
    pub(crate) fn bit_offset(&self) -> u64 {
        self.place.plus(self.cursor.at).bit_offset()
    }

    /// The bytes that it holds of a token that has not ended, and where they start. The next bytes fed follow them.
    pub(crate) fn unfinished(&self) -> (Place, &[u8]) {
        (self.place, &self.held[..self.held_len])
    }

    /// Forgets the stream so far.
    pub(crate) fn restart(&mut self, offset: u64) {
        *self = Self::new(self.arch, self.framing, offset);
    }

    /// Delivers the tokens that end in `chunk`. Returns the bytes taken: all, unless `sink` broke.
    pub(crate) fn feed(&mut self, chunk: &[u8], sink: Sink) -> usize {
        if self.held_len > 0 {
            let held = self.held_len;
            let more = chunk.len().min(WINDOW);
            self.held[held..][..more].copy_from_slice(&chunk[..more]);
            let Continue(cursor) = self.walk_held(2 * held, held + more, sink) else { return 0 };
            if cursor.at < 2 * held {
                self.held_len += more;
                return more;
            }
            (self.cursor, self.held_len) = (cursor, 0);
            self.advance(held);
        }
        let mut rest = chunk;
        if let Break(at) = self.frame(&mut rest, sink) {
            self.cursor = self.cursor.resumed_at(at, self.arch.layout(), rest);
            rest = &rest[self.advance(at / 2)..];
        }
        chunk.len() - rest.len()
    }

    /// Ends the stream. It delivers one token at most: a nibble whose key was still incomplete.
    pub(crate) fn finish(&mut self, sink: Sink) -> End {
        let len = self.held_len;
        let place = self.place;
        self.held[len] = 0;
        let walked = (self.framing.walk)(Span { bytes: &self.held, place }, self.cursor, 2 * len, 2 * len, sink);
        self.restart(0);
        let cut_off = walked.continue_value().filter(|cursor| cursor.at < 2 * len);
        let cut_off = cut_off.map(|cursor| place.plus(cursor.at).bit_offset());
        End { bytes: place.bit_offset() / 8 + len as u64, cut_off, time: 0 }
    }

    /// Goes to where `other` stands. What this one has learnt of the input's convergence stays.
    #[cfg(feature = "threads")]
    pub(crate) fn go_to(&mut self, other: &Self) {
        *self = Self { to_walk: self.to_walk, back_off: self.back_off, ..other.clone() };
    }

    /// Moves over `chunk` as `feed` does, but delivers nothing, and mostly reads only its end.
    #[cfg(feature = "threads")]
    pub(crate) fn skip(&mut self, chunk: &[u8]) {
        let mut rest = chunk;
        // The last bytes of `chunk`, from where a unit starts.
        let from = (chunk.len().saturating_sub(512) + self.held_len).saturating_sub(2) / 2 * 2;
        if from >= 2 * WINDOW {
            let ending = &chunk[from - self.held_len..];
            if let Some(cursor) = crate::kernel::agree(self.arch.layout(), ending) {
                (self.place, self.held_len, self.cursor) = (self.place.plus(2 * from), 0, cursor);
                (self.to_walk, self.back_off) = (0, BACK_OFF[0]);
                rest = &ending[self.advance(cursor.at / 2)..];
            }
        }
        self.feed(rest, &mut |_| Continue(()));
    }

    /// Frames `rest`, and leaves in it what is not yet done if `sink` breaks.
    fn frame(&mut self, rest: &mut &[u8], sink: Sink) -> ControlFlow<usize> {
        loop {
            if !self.framing.can_enter(self.cursor) {
                *rest = &rest[self.advance(self.cursor.at / 2)..];
            }
            if rest.len() <= TAIL {
                break;
            }
            let span = Span { bytes: rest, place: self.place };
            let mut end = (rest.len() + 1 - WINDOW).min(Span::LIMIT);
            if self.to_walk > 0 {
                end = end.min(self.to_walk);
                self.to_walk -= end;
            } else if let Some(tile) = self.framing.tile(span, self.cursor, sink) {
                let tile = tile?;
                (end, self.cursor) = (tile.end, tile.cursor);
                self.note_convergence(&tile);
            }
            if self.cursor.at < 2 * end {
                self.cursor = (self.framing.walk)(span, self.cursor, 2 * end, usize::MAX, sink)?;
            }
            // Moving on by `end`, and not to the cursor, keeps the tiles of a round-sized piece whole.
            *rest = &rest[self.advance(end)..];
        }
        let len = rest.len();
        if len == 0 {
            return Continue(());
        }
        self.held[..len].copy_from_slice(rest);
        self.cursor = self.walk_held(2 * len, len, sink)?;
        let done = self.advance(self.cursor.at / 2);
        self.held.copy_within(done..done + WINDOW, 0);
        (self.held_len, *rest) = (len - done, &[]);
        Continue(())
    }

    /// Walks the first `len` held bytes up to nibble `stop`, but not from their last nibble, whose key is incomplete.
    fn walk_held(&self, stop: usize, len: usize, sink: Sink) -> ControlFlow<usize, Cursor> {
        let stop = stop.min((2 * len).saturating_sub(1));
        (self.framing.walk)(Span { bytes: &self.held, place: self.place }, self.cursor, stop, 2 * len, sink)
    }

    /// Moves `place` on by `bytes`, which the cursor has passed, and returns them.
    fn advance(&mut self, bytes: usize) -> usize {
        self.place = self.place.plus(2 * bytes);
        self.cursor.at -= 2 * bytes;
        bytes
    }

    /// Input on which lanes never agree goes at the walk's speed, less only an occasional try.
    fn note_convergence(&mut self, tile: &Tile) {
        let [least, most] = BACK_OFF;
        if tile.converged {
            self.back_off = least.max(self.back_off.saturating_sub(tile.end));
        } else {
            (self.to_walk, self.back_off) = (self.back_off, most.min(4 * self.back_off));
        }
    }
}
