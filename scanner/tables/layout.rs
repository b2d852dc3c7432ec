//! The constants that `sqtt-codegen` emits for a generation.

use std::ops::{Range, RangeInclusive};

/// In an info byte: the token's length in units.
pub const LENGTH: u8 = 0x3F;
/// In an info byte: a scan reports the token.
pub const CAPTURE: u8 = 0x40;
/// In an info byte: a continuation may follow the token.
pub const CONTINUES: u8 = 0x80;

/// Names a generation at compile time, so that the kernels are specialised to it.
pub trait Tables: 'static {
    /// The generation's constants.
    const LAYOUT: &'static Layout;
}

/// One generation, flattened.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The spec file's stem.
    pub name: &'static str,
    /// The spec file's text.
    pub spec: &'static str,
    /// Tokens start on multiples of this many bits: 4, 8 or 16.
    pub unit: u32,
    /// [`LENGTH`], [`CAPTURE`] and [`CONTINUES`] by key: 256 entries, or 16 where the low nibble decides.
    pub info: &'static [u8],
    /// An index into `rows` by key, as long as `info`.
    pub row_of_key: &'static [u8],
    /// The rows that still claim a key, and one for UNKNOWN.
    pub rows: &'static [Row],
    /// The kinds, each at its own `index`.
    pub kinds: &'static [KindLayout],
    /// Whether a continuation may still follow after padding. Each step of one is 8 bits, or the unit if larger.
    pub continues_past_padding: bool,
    /// Cycles per unit of a time delta.
    pub time_scale: u64,
    /// The rule that ties the clock to absolute timestamps.
    pub anchoring: Option<Anchoring>,
    /// The rule that gives a wave to tokens that name none.
    pub recent_waves: Option<RecentWavesLayout>,
    /// How a stream is recognised.
    pub header: HeaderLayout,
    /// How container files name the generation.
    pub containers: ContainerLayout,
    /// What the tokens mean.
    pub meaning: super::meaning::Meaning,
}

impl Layout {
    /// The info byte of the token that starts with `key`.
    pub const fn info_of(&self, key: u8) -> u8 {
        self.info[key as usize & (self.info.len() - 1)]
    }

    /// The row of the token that starts with `key`.
    pub const fn row_of(&self, key: u8) -> &'static Row {
        &self.rows[self.row_of_key[key as usize & (self.row_of_key.len() - 1)] as usize]
    }
}

/// One encoding of a kind.
#[derive(Debug)]
pub struct Row {
    /// Its name in the spec.
    pub name: &'static str,
    /// The generation whose spec states it.
    pub origin: &'static str,
    /// An index into [`Layout::kinds`].
    pub kind: u8,
    /// The token's length.
    pub bits: u32,
    /// Padding adds no time, and a decoder leaves it out.
    pub padding: bool,
    /// What the token adds to the clock.
    pub time: Option<Delta>,
    /// The fields, in the order of their first bit.
    pub fields: &'static [FieldLayout],
}

/// What rows of one name share.
#[derive(Debug)]
pub struct KindLayout {
    /// The position in [`Layout::kinds`].
    pub index: u8,
    /// The name, such as `WAVE_START`.
    pub name: &'static str,
}

impl KindLayout {
    /// The kind at `index`.
    pub const fn new(index: u8, name: &'static str) -> Self {
        Self { index, name }
    }
}

/// A named range of a token's bits.
#[derive(Debug)]
pub struct FieldLayout {
    /// The name, such as `simd`.
    pub name: &'static str,
    /// Where it lies.
    pub bits: Bits,
    /// Names for its values.
    pub names: ValueNames,
}

impl FieldLayout {
    /// A field whose values have no names.
    pub const fn new(name: &'static str, bits: Range<u8>) -> Self {
        Self { name, bits: Bits::new(bits), names: &[] }
    }

    /// A field with names for its values.
    pub const fn named(name: &'static str, bits: Range<u8>, names: ValueNames) -> Self {
        Self { name, bits: Bits::new(bits), names }
    }
}

/// Ranges of values with their names, in ascending order.
pub type ValueNames = &'static [(RangeInclusive<u64>, &'static str)];

/// The name of `value`.
pub fn name_of(names: ValueNames, value: u64) -> Option<&'static str> {
    let (values, name) = names.get(names.partition_point(|(values, _)| *values.end() < value))?;
    values.contains(&value).then_some(name)
}

/// A half-open range of 1 to 64 bits among a token's 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The first bit.
    pub start: u8,
    /// One past the last bit.
    pub end: u8,
}

impl Bits {
    /// The bits of `range`.
    #[inline]
    pub const fn new(range: Range<u8>) -> Self {
        Self { start: range.start, end: range.end }
    }

    /// The value of these bits of `token`.
    #[inline]
    pub const fn of(self, token: u128) -> u64 {
        (token >> self.start) as u64 & u64::MAX >> (64 - (self.end - self.start))
    }
}

/// Holds when some bits have one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    /// The bits to read.
    pub bits: Bits,
    /// The value they must have.
    pub equals: u64,
}

impl Test {
    /// Whether `token` passes.
    #[inline]
    pub const fn holds(self, token: u128) -> bool {
        self.bits.of(token) == self.equals
    }
}

/// A time rule. The clock advances by `time_scale * (table[field] + bias)`, wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Delta {
    /// The time field.
    pub field: Bits,
    /// Replaces the field's value. It has an entry for each value, and 256 at most.
    pub table: Option<&'static [u64]>,
    /// Added to the value.
    pub bias: u64,
    /// A token that fails this adds nothing.
    pub only_if: Option<Test>,
}

/// After a reset token, the clock takes its value from the next anchor token.
#[derive(Clone, Copy, Debug)]
pub struct Anchoring {
    /// The kind of a reset, as an index into [`Layout::kinds`].
    pub reset_kind: u8,
    /// What tells a reset from other tokens of its kind.
    pub reset_if: Test,
    /// The kind of an anchor. One that no reset claims adds its row's time, like any token.
    pub anchor_kind: u8,
    /// The absolute clock in an anchor.
    pub value: Bits,
}

/// How the first 8 bytes of a stream, read as a little-endian word, name its generation.
#[derive(Clone, Copy, Debug)]
pub struct HeaderLayout {
    /// Whether software put the word there. If not, it is the first token.
    pub software: bool,
    /// The bits that mark the word as a header.
    pub signature: Bits,
    /// The values they may have.
    pub signatures: &'static [u64],
    /// The bits that hold the version.
    pub version: Bits,
    /// The versions that mean this generation.
    pub versions: &'static [u64],
    /// All the word's fields.
    pub fields: &'static [FieldLayout],
}

/// The numbers by which container files name a generation.
#[derive(Clone, Copy, Debug)]
pub struct ContainerLayout {
    /// The SQTT versions of an `.rgp` file's descriptors.
    pub sqtt_versions: &'static [u32],
    /// The graphics IP levels of its ASIC information.
    pub ip_levels: &'static [u32],
}

/// Tokens of one kind name their wave by its position in a list of the waves last used.
#[derive(Clone, Copy, Debug)]
pub struct RecentWavesLayout {
    /// That kind, as an index into [`Layout::kinds`].
    pub kind: u8,
    /// The name of the field that selects the position.
    pub field: &'static str,
    /// The position for each value of that field.
    pub positions: &'static [u8],
    /// The kind that brings waves into the list.
    pub touch_kind: u8,
    /// The name of its field that holds the wave.
    pub touch_wave: &'static str,
    /// The name of its field that decides whether it does so.
    pub touch_field: &'static str,
    /// The values of that field for which it does.
    pub touch_values: &'static [RangeInclusive<u64>],
}
