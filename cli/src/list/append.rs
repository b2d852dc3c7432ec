//! Appends numbers and names to a row.
//!
//! A copy of varying length is a call, with branches that mispredict. So each of these copies a fixed number of bytes,
//! and drops those that were too many.

/// One in each byte.
const EACH: u64 = 0x0101_0101_0101_0101;
const ZEROS: u64 = b'0' as u64 * EACH;

/// Text that is appended over and over.
#[derive(Clone, Default)]
pub struct Snippet {
    head: [u8; 32],
    head_len: usize,
    tail: Vec<u8>,
}

impl Snippet {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let text = text.as_ref();
        let mut snippet = Self::default();
        snippet.head_len = text.len().min(snippet.head.len());
        snippet.head[..snippet.head_len].copy_from_slice(&text[..snippet.head_len]);
        snippet.tail.extend_from_slice(&text[snippet.head_len..]);
        snippet
    }

    #[inline(always)]
    pub fn push_to(&self, text: &mut Vec<u8>) {
        push_start(text, &self.head, self.head_len);
        if !self.tail.is_empty() {
            text.extend_from_slice(&self.tail);
        }
    }
}

#[inline(always)]
fn push_start<const N: usize>(text: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = text.len() + len;
    text.extend_from_slice(bytes);
    text.truncate(end);
}

#[inline(always)]
pub fn push_spaces(text: &mut Vec<u8>, count: usize) {
    match count {
        0 => {}
        1..=16 => push_start(text, &[b' '; 16], count),
        _ => text.resize(text.len() + count, b' '),
    }
}

#[inline(always)]
pub fn push_decimal(text: &mut Vec<u8>, value: u64) {
    push_spaced_decimal(text, value, |_| 0);
}

/// Appends `value` after some spaces, whose number `spaces` gives from that of the digits.
#[inline(always)]
pub fn push_spaced_decimal(text: &mut Vec<u8>, value: u64, spaces: impl FnOnce(usize) -> usize) {
    const NINE_DIGITS: u64 = 100_000_000;
    #[inline(always)]
    fn push_short(text: &mut Vec<u8>, value: u64, spaces: impl FnOnce(usize) -> usize) {
        let digits = if value < 100 { (value / 10) << 48 | (value % 10) << 56 } else { decimal_digits(value) };
        let unused = (digits | 1 << 56).trailing_zeros() / 8;
        let len = 8 - unused as usize;
        push_spaces(text, spaces(len));
        push_start(text, &((digits + ZEROS) >> (8 * unused)).to_le_bytes(), len);
    }
    #[inline(always)]
    fn push_eight(text: &mut Vec<u8>, value: u64) {
        text.extend_from_slice(&(decimal_digits(value % NINE_DIGITS) + ZEROS).to_le_bytes());
    }
    #[inline(never)]
    fn push_long(text: &mut Vec<u8>, value: u64, spaces: impl FnOnce(usize) -> usize) {
        let high = value / NINE_DIGITS;
        if high < NINE_DIGITS {
            push_short(text, high, |len| spaces(len + 8));
        } else {
            push_short(text, high / NINE_DIGITS, |len| spaces(len + 16));
            push_eight(text, high);
        }
        push_eight(text, value);
    }
    if value < NINE_DIGITS { push_short(text, value, spaces) } else { push_long(text, value, spaces) }
}

/// The eight digits of `value`, the first in the low byte. Each step divides all the word's lanes at once.
#[inline(always)]
fn decimal_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((twos - 10 * tens) << 8)
}

/// As `{:#x}`.
#[inline(always)]
pub fn push_hex(text: &mut Vec<u8>, value: u64) {
    let unused = (value | 1).leading_zeros() / 4;
    let aligned = value << (4 * unused);
    let len = 16 - unused as usize;
    text.extend_from_slice(b"0x");
    push_start(text, &hex_digits(aligned >> 32), len.min(8));
    if len > 8 {
        push_start(text, &hex_digits(aligned & 0xFFFF_FFFF), len - 8);
    }
}

/// Spreads eight nibbles over the bytes of one word, and turns them into digits all at once.
#[inline(always)]
fn hex_digits(value: u64) -> [u8; 8] {
    let halves = (value << 16 | value) & 0x0000_FFFF_0000_FFFF;
    let bytes = (halves << 8 | halves) & 0x00FF_00FF_00FF_00FF;
    let nibbles = (bytes << 4 | bytes) & (0x0F * EACH);
    let letters = ((nibbles + 6 * EACH) >> 4) & EACH;
    (nibbles + ZEROS + u64::from(b'a' - b'0' - 10) * letters).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_fmt_prints_them() {
        let edges = (0..64).map(|bit| 1 << bit).chain((0..20).map(|power| 10u64.pow(power)));
        let edges = edges.flat_map(|edge| [edge - 1, edge, edge + 1, !edge, 0xFEDC_BA98_7654_3210 % edge]);
        for value in edges.chain((0..10_000).map(|lane| lane * 10_001)) {
            let mut text = Vec::new();
            push_decimal(&mut text, value);
            push_hex(&mut text, value);
            push_spaced_decimal(&mut text, value, |digits| 21 - digits);
            assert_eq!(String::from_utf8(text).unwrap(), format!("{value}{value:#x}{value:21}"));
        }
    }
}
