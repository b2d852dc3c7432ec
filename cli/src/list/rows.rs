//! Writes rows as a table, CSV or JSON Lines. A trace has billions, so no cell goes through `fmt`.

use clap::ValueEnum;

use crate::report::{TO_TERMINAL, printable};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned text, for people
    Table,
    /// Comma-separated values under a heading line
    Csv,
    /// One JSON object per line
    Jsonl,
}

/// A column after `stream`. In a table, a cell that is wider than `width` pushes the rest of its row aside.
pub struct Column {
    name: &'static str,
    width: usize,
    right_aligned: bool,
}

impl Column {
    pub const fn right(name: &'static str, width: usize) -> Self {
        Self { name, width, right_aligned: true }
    }

    pub const fn left(name: &'static str, width: usize) -> Self {
        Self { name, width, right_aligned: false }
    }

    /// Columns that no table shows.
    pub const fn named<const N: usize>(names: [&'static str; N]) -> [Self; N] {
        let (mut columns, mut index) = ([const { Self::left("", 0) }; N], 0);
        while index < N {
            columns[index].name = names[index];
            index += 1;
        }
        columns
    }
}

/// The line that CSV starts with.
pub fn csv_heading(columns: &[Column]) -> String {
    let names: Vec<&str> = columns.iter().map(|column| column.name).collect();
    format!("stream,{}\n", names.join(","))
}

/// The shape of one stream's rows.
pub struct Sheet {
    format: Format,
    columns: &'static [Column],
    /// What every row starts with: the stream's name, quoted once.
    start: Vec<u8>,
}

impl Sheet {
    pub fn new(format: Format, columns: &'static [Column], stream: &str) -> Self {
        let mut start = Vec::new();
        if format == Format::Jsonl {
            start.extend_from_slice(b"{\"stream\":");
        }
        if format != Format::Table {
            push_quoted(&mut start, format, stream);
        }
        Self { format, columns, start }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Starts a row at the end of `text`. It takes one cell per column, and then [`Row::end`].
    #[inline(always)]
    pub fn row<'a>(&self, text: &'a mut Vec<u8>) -> Row<'a> {
        text.extend_from_slice(&self.start);
        Row { text, format: self.format, columns: self.columns }
    }

    /// Writes the columns' names as a row.
    pub fn heading(&self, text: &mut Vec<u8>) {
        self.columns.iter().fold(self.row(text), |row, column| row.word(column.name)).end();
    }
}

#[must_use]
pub struct Row<'a> {
    text: &'a mut Vec<u8>,
    format: Format,
    /// Those still to be filled.
    columns: &'static [Column],
}

impl Row<'_> {
    #[inline(always)]
    pub fn number(self, value: impl Into<Option<u64>>) -> Self {
        match value.into() {
            Some(value) => self.cell(false, |text| push_decimal(text, value)),
            None => self.empty(),
        }
    }

    /// In JSON this is a string, because many readers round numbers to 53 bits.
    #[inline(always)]
    pub fn hex(self, value: impl Into<Option<u64>>) -> Self {
        match value.into() {
            Some(value) => self.cell(true, |text| push_hex(text, value)),
            None => self.empty(),
        }
    }

    pub fn flag(self, value: impl Into<Option<bool>>) -> Self {
        match value.into() {
            Some(value) => self.cell(false, |text| text.extend_from_slice(if value { b"true" } else { b"false" })),
            None => self.empty(),
        }
    }

    /// An identifier, which no format needs to escape.
    #[inline(always)]
    pub fn word(self, word: &str) -> Self {
        self.cell(true, |text| text.extend_from_slice(word.as_bytes()))
    }

    /// Text from an input.
    pub fn text(self, value: Option<&str>) -> Self {
        let format = self.format;
        match value.filter(|value| !value.is_empty()) {
            Some(value) => self.cell(false, |text| push_quoted(text, format, value)),
            None => self.empty(),
        }
    }

    fn empty(self) -> Self {
        let nothing: &[u8] = match self.format {
            Format::Table => b"-",
            Format::Csv => b"",
            Format::Jsonl => b"null",
        };
        self.cell(false, |text| text.extend_from_slice(nothing))
    }

    /// A cell that `write` fills with text that is fit for the format. In JSON, `quoted` puts it in a string.
    #[inline(always)]
    pub fn cell(self, quoted: bool, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let (column, columns) = self.columns.split_first().expect("a row has one cell per column");
        let text = self.text;
        match self.format {
            Format::Table => text.extend_from_slice(b"  "),
            Format::Csv => text.push(b','),
            Format::Jsonl => {
                text.extend_from_slice(b",\"");
                text.extend_from_slice(column.name.as_bytes());
                push_start(text, b"\":\"", 2 + usize::from(quoted));
            }
        }
        let start = text.len();
        write(text);
        match self.format {
            Format::Table => pad(text, start, column),
            Format::Jsonl if quoted => text.push(b'"'),
            Format::Csv | Format::Jsonl => {}
        }
        Self { text, format: self.format, columns }
    }

    #[inline(always)]
    pub fn end(self) {
        debug_assert!(self.columns.is_empty(), "a row has one cell per column");
        match self.format {
            Format::Table => self.text.truncate(self.text.trim_ascii_end().len()),
            Format::Csv => {}
            Format::Jsonl => self.text.push(b'}'),
        }
        self.text.push(b'\n');
    }
}

/// Widens the cell that starts at `start`.
fn pad(text: &mut Vec<u8>, start: usize, column: &Column) {
    let len = text.len() - start;
    let room = column.width.max(column.name.len()).saturating_sub(len);
    text.resize(start + len + room, b' ');
    if column.right_aligned {
        text.copy_within(start..start + len, start + room);
        text[start..start + room].fill(b' ');
    }
}

fn push_quoted(text: &mut Vec<u8>, format: Format, value: &str) {
    match format {
        Format::Table => text.extend_from_slice(printable(value).as_bytes()),
        Format::Csv if *TO_TERMINAL => push_csv(text, &printable(value)),
        Format::Csv => push_csv(text, value),
        Format::Jsonl => serde_json::to_writer(text, value).expect("a vector takes any write"),
    }
}

fn push_csv(text: &mut Vec<u8>, value: &str) {
    let start = text.len();
    text.resize(start + 2 * value.len() + 2, 0);
    let mut writer = csv_core::Writer::new();
    let (_, _, field) = writer.field(value.as_bytes(), &mut text[start..]);
    let (_, closing_quote) = writer.finish(&mut text[start + field..]);
    text.truncate(start + field + closing_quote);
}

/// Appends the first `len` of `bytes`. Copying them all and dropping the rest takes neither a call nor a branch.
#[inline(always)]
fn push_start<const N: usize>(text: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = text.len() + len;
    text.extend_from_slice(bytes);
    text.truncate(end);
}

#[inline(always)]
pub fn push_decimal(text: &mut Vec<u8>, value: u64) {
    text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// As `{:#x}`.
#[inline(always)]
pub fn push_hex(text: &mut Vec<u8>, value: u64) {
    let unused = (value | 1).leading_zeros() / 4;
    let aligned = value << (4 * unused);
    text.extend_from_slice(b"0x");
    push_start(text, &hex_digits((aligned >> 32) as u32), 8.min(16 - unused as usize));
    push_start(text, &hex_digits(aligned as u32), 8usize.saturating_sub(unused as usize));
}

/// Spreads the nibbles over the bytes of one word, and turns them into digits all at once.
#[inline(always)]
fn hex_digits(value: u32) -> [u8; 8] {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let halves = (u64::from(value) << 16 | u64::from(value)) & 0x0000_FFFF_0000_FFFF;
    let bytes = (halves << 8 | halves) & 0x00FF_00FF_00FF_00FF;
    let nibbles = (bytes << 4 | bytes) & (0x0F * EACH);
    let letters = (nibbles + 6 * EACH) >> 4 & EACH;
    (nibbles + u64::from(b'0') * EACH + u64::from(b'a' - b'0' - 10) * letters).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_print_as_fmt_prints_them() {
        let edges = (0..64).map(|bit| 1 << bit).chain((0..20).map(|power| 10u64.pow(power)));
        for value in edges.flat_map(|edge| [edge - 1, edge, edge + 1, !edge, 0xFEDC_BA98_7654_3210 % edge]) {
            let mut text = Vec::new();
            push_decimal(&mut text, value);
            push_hex(&mut text, value);
            assert_eq!(String::from_utf8(text).unwrap(), format!("{value}{value:#x}"));
        }
    }
}
