//! Writes token streams from the same generated constants that read them.

mod clock;
mod draft;
mod error;
mod facts;
mod time;
mod vocabulary;

pub(crate) use clock::{Clock, Part};
pub(crate) use draft::{Draft, highest};
use error::Cause;
pub use error::EncodeError;
pub(crate) use time::FIRST_ANCHOR;
use vocabulary::{Vocabulary, row_number};

use crate::tables::Kind;
use crate::tables::layout::{CONTINUES, Layout, Row};
use crate::tables::meaning::{Role, Signal};
use crate::token::{Arch, Header};

/// The bytes that a long stream gathers before they are taken and written.
pub(crate) const CHUNK: usize = 1 << 16;

/// Writes the tokens of any generation, for tests and for trying a spec that no hardware has yet.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let arch: sqtt::Arch = "gfx12".parse()?;
/// let mut encoder = sqtt::Encoder::new(arch);
/// encoder.token("WAVE_START", &[("wgp", 3), ("wave", 5)])?;
/// encoder.wait(1000).token("WAVE_END", &[("wgp", 3), ("wave", 5)])?;
///
/// let mut decoder = sqtt::Decoder::new(arch);
/// let mut tokens = Vec::new();
/// decoder.feed(&encoder.finish(), &mut tokens);
/// decoder.finish(&mut tokens);
/// assert_eq!(tokens.last().map(|token| token.time()), Some(1000));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Encoder {
    arch: Arch,
    vocabulary: Vocabulary,
    /// Whole bytes that have not been taken.
    bytes: Vec<u8>,
    cursor: Cursor,
    /// By kind: whether a token of it has been written.
    written: [bool; 256],
}

/// Everything that writing changes, but for the bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    bit_offset: u64,
    /// The low nibble of a byte that is half written.
    nibble: u8,
    /// The last token, if it is shorter than a key, so that the next one completes its key.
    short: Option<u8>,
    /// Whether a set bit would now start a continuation.
    open: bool,
    clock: Clock,
    /// Cycles that are to pass before the next token.
    waiting: u64,
}

impl Encoder {
    /// An encoder of bare tokens.
    pub fn new(arch: Arch) -> Self {
        Self {
            arch,
            vocabulary: Vocabulary::new(arch),
            bytes: Vec::new(),
            cursor: Cursor::default(),
            written: [false; 256],
        }
    }

    /// An encoder that has written what a trace file starts with: a header, and the opening of the clock if the
    /// generation anchors it.
    ///
    /// # Errors
    ///
    /// If the spec has no header version, or no token for the header's bits.
    pub fn with_header(arch: Arch) -> Result<Self, EncodeError> {
        let mut encoder = Self::new(arch);
        encoder.header(None)?;
        encoder.open_clock(Some(FIRST_ANCHOR))?;
        Ok(encoder)
    }

    /// Lets `cycles` pass before the next token, which takes as many as its own time field can.
    ///
    /// A token comes later than asked if it cannot come sooner, and time moves in the generation's units.
    pub fn wait(&mut self, cycles: u64) -> &mut Self {
        self.cursor.waiting = self.cursor.waiting.saturating_add(cycles);
        self
    }

    /// Writes a token of the kind with this name. Fields that are not given are 0, or what the token's pattern needs.
    ///
    /// If it would be misread after the last one, a token that means nothing goes between them.
    ///
    /// # Errors
    ///
    /// If the generation has no such token, or cannot let the time before it pass.
    pub fn token(&mut self, kind: &str, fields: &[(&str, u64)]) -> Result<&mut Self, EncodeError> {
        let kind = self.arch.kind(kind).ok_or_else(|| self.error(Cause::NoKind(kind.to_owned())))?;
        let mut drafts = self.rows_of(kind).map(|row| self.draft(kind, row, fields));
        let preferred = drafts.next().unwrap_or(Err(Cause::KeyTaken(kind)));
        let draft = preferred.or_else(|cause| drafts.find_map(Result::ok).ok_or(cause));
        self.put(draft.map_err(|cause| self.error(cause))?)?;
        Ok(self)
    }

    /// Writes one step of the last token's continuation. The step's first bit is always 1, and `payload` gives the rest.
    ///
    /// # Errors
    ///
    /// If no continuation may follow here.
    pub fn continuation(&mut self, payload: u8) -> Result<&mut Self, EncodeError> {
        let step = (u128::from(payload) << 1) | 1;
        if !self.cursor.open || !self.completes_key(self.cursor.short, step) {
            return Err(self.error(Cause::NoContinuation));
        }
        let bits = self.layout().unit.max(8);
        self.append(step & ((1 << bits) - 1), bits);
        self.cursor.short = None;
        Ok(self)
    }

    /// The bits written so far.
    pub fn bit_offset(&self) -> u64 {
        self.cursor.bit_offset
    }

    /// The time that a decoder gives to the last token.
    pub fn time(&self) -> u64 {
        self.cursor.clock.now
    }

    /// Takes the whole bytes written since the last call, so that a long stream needs little memory.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// Ends the stream on a whole byte, and gives the bytes that have not been taken.
    pub fn finish(mut self) -> Vec<u8> {
        let bits_of = |token: u128| self.layout().row_of(token as u8).bits;
        let half_written = !self.cursor.bit_offset.is_multiple_of(8);
        // A decoder reads zeros past the end.
        if half_written || !self.completes_key(self.cursor.short, 0) {
            let ends_well = |token: &u128| {
                (bits_of(*token) % 8 != 0) == half_written
                    && self.may_follow(self.cursor, *token)
                    && self.completes_key((bits_of(*token) < 8).then_some(*token as u8), 0)
            };
            match self.vocabulary.spacers.iter().copied().find(ends_well) {
                Some(spacer) => self.write(spacer),
                None if half_written => self.append(self.cut_off_nibble().into(), 4),
                None => {}
            }
        }
        self.bytes
    }

    /// A token of 4 bits that means nothing, if the generation has one.
    pub(crate) fn blank_nibble(&self) -> Option<u8> {
        let mut spacers = self.vocabulary.spacers.iter().map(|&token| token as u8);
        spacers.find(|&key| self.layout().row_of(key).bits == 4).map(|key| key & 0xF)
    }

    /// A nibble that starts a longer token, and so reads as a cut-off one.
    fn cut_off_nibble(&self) -> u8 {
        let is_cut_off = |&nibble: &u8| {
            self.layout().row_of(nibble).bits > 4 && self.completes_key(self.cursor.short, nibble.into())
        };
        (0..16).find(is_cut_off).unwrap_or(0)
    }

    fn layout(&self) -> &'static Layout {
        self.arch.layout()
    }

    fn error(&self, cause: Cause) -> EncodeError {
        EncodeError { arch: self.arch, cause }
    }

    fn kind_of_row(&self, row: u8) -> Kind {
        let layout = self.layout();
        Kind::new(&layout.kinds[usize::from(layout.rows[usize::from(row)].kind)])
    }

    /// The rows of `kind`, newest first, but those with no fields, such as leftovers, last.
    pub(crate) fn rows_of(&self, kind: Kind) -> impl Iterator<Item = u8> + use<> {
        let rows = (0..=u8::MAX).zip(self.layout().rows).filter(move |(_, row)| usize::from(row.kind) == kind.index());
        let described = rows.clone().filter(|(_, row)| !row.fields.is_empty());
        let bare = rows;
        described.chain(bare.filter(|(_, row)| row.fields.is_empty())).map(|(number, _)| number)
    }

    fn draft(&self, kind: Kind, row: u8, fields: &[(&str, u64)]) -> Result<Draft, Cause> {
        let mut draft = Draft::new(row);
        for &(name, value) in fields {
            let field = self.layout().rows[usize::from(row)].fields.iter().find(|field| field.name == name);
            let bits = field.ok_or_else(|| Cause::NoField(kind, name.to_owned()))?.bits;
            if value > highest(bits) {
                return Err(Cause::TooWide(kind, name.to_owned(), value));
            }
            draft = draft.with(bits, value);
        }
        self.complete(draft, 0).map(|_| draft).ok_or(Cause::KeyTaken(kind))
    }

    /// The token that `draft` becomes when it adds up to `units` of time, with the units it adds.
    pub(crate) fn complete(&self, draft: Draft, units: u64) -> Option<(u128, u64)> {
        draft.complete(self.layout(), &self.vocabulary.keys[usize::from(draft.row)], units)
    }

    /// Writes `header`, or else the plainest one that names the generation.
    pub(crate) fn header(&mut self, header: Option<Header>) -> Result<(), EncodeError> {
        let layout = &self.layout().header;
        let plainest = || {
            let (signature, version) = layout.signatures.iter().max().zip(layout.versions.iter().min())?;
            Some((signature << layout.signature.start) | (version << layout.version.start))
        };
        let word = header.map(|header| header.raw()).or_else(plainest).ok_or_else(|| self.error(Cause::NoHeader))?;
        if layout.software {
            self.append(word.into(), u64::BITS);
            return Ok(());
        }
        // The word is whatever tokens its bits make, usually one.
        let mut tokens = Vec::new();
        let mut used = 0;
        while used < u32::from(layout.signature.end.max(layout.version.end)) {
            let rest = u128::from(word >> used);
            if self.arch.meaning().roles(rest as u64).any(|role| matches!(role, Role::Signal(Signal::Unknown))) {
                return Err(self.error(Cause::NoHeader));
            }
            let bits = self.layout().row_of(rest as u8).bits;
            tokens.push(rest);
            used += bits;
        }
        tokens.into_iter().try_for_each(|token| self.copy(token))
    }

    /// Writes a finished token, which brings its own time.
    #[inline]
    pub(crate) fn copy(&mut self, token: u128) -> Result<(), EncodeError> {
        self.make_way(token)?;
        self.write(token);
        Ok(())
    }

    /// Writes a spacer if `token` would be misread without one. Returns whether it did.
    #[inline]
    fn make_way(&mut self, token: u128) -> Result<bool, EncodeError> {
        if self.may_follow(self.cursor, token) {
            return Ok(false);
        }
        let separates = |&spacer: &u128| {
            self.may_follow(self.cursor, spacer) && self.may_follow(self.framed(self.cursor, spacer), token)
        };
        let spacer = self.vocabulary.spacers.iter().copied().find(separates);
        let kind = self.kind_of_row(row_number(self.layout(), token as u8));
        self.write(spacer.ok_or_else(|| self.error(Cause::CannotFollow(kind)))?);
        Ok(true)
    }

    #[inline]
    fn may_follow(&self, cursor: Cursor, token: u128) -> bool {
        !(cursor.open && token & 1 == 1) && self.completes_key(cursor.short, token)
    }

    /// Whether a token shorter than a key stays itself when `next` supplies the rest of its key.
    #[inline]
    fn completes_key(&self, short: Option<u8>, next: u128) -> bool {
        let row = |key| row_number(self.layout(), key);
        short.is_none_or(|short| row((short & 0xF) | ((next as u8) << 4)) == row(short))
    }

    /// `cursor`, with what `token` changes about how the next one is framed.
    #[inline]
    fn framed(&self, cursor: Cursor, token: u128) -> Cursor {
        let layout = self.layout();
        let key = token as u8;
        let row = layout.row_of(key);
        let stays_open = cursor.open && row.padding && layout.continues_past_padding;
        Cursor {
            open: stays_open || layout.info_of(key) & CONTINUES != 0,
            short: (row.bits < 8).then_some(key),
            ..cursor
        }
    }

    #[inline]
    fn write(&mut self, token: u128) {
        let layout = self.layout();
        let before = self.time();
        let Row { kind, bits, .. } = *layout.row_of(token as u8);
        self.written[usize::from(kind)] = true;
        self.cursor = self.framed(self.cursor, token);
        self.cursor.clock.step(layout, token);
        self.cursor.waiting = self.cursor.waiting.saturating_sub(self.time().wrapping_sub(before));
        self.append(token & (u128::MAX >> (128 - bits)), bits);
    }

    #[inline]
    fn append(&mut self, mut value: u128, bits: u32) {
        let mut left = bits as usize;
        if !self.cursor.bit_offset.is_multiple_of(8) {
            self.bytes.push(self.cursor.nibble | ((value as u8) << 4));
            (value, left) = (value >> 4, left - 4);
        }
        let end = self.bytes.len() + left / 8;
        let bytes = value.to_le_bytes();
        self.bytes.extend_from_slice(&bytes);
        self.bytes.truncate(end);
        self.cursor.nibble = bytes[left / 8 % bytes.len()] & 0xF;
        self.cursor.bit_offset += u64::from(bits);
    }

    pub(crate) fn has_written(&self, kind: Kind) -> bool {
        self.written[kind.index()]
    }

    pub(crate) fn may_continue(&self) -> bool {
        self.cursor.open
    }

    /// The bytes that [`take`](Self::take) would give.
    pub(crate) fn untaken(&self) -> usize {
        self.bytes.len()
    }

    /// The present state, for [`rewind`](Self::rewind).
    pub(crate) fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// Undoes what was written since `cursor`, none of which may have been taken.
    pub(crate) fn rewind(&mut self, cursor: Cursor) {
        let undone = self.cursor.bit_offset / 8 - cursor.bit_offset / 8;
        self.bytes.truncate(self.bytes.len() - undone as usize);
        self.cursor = cursor;
    }
}
