//! A line of text on the stack.

/// The digits of each number below 512, which covers registers. The last byte is how many there are.
const DIGITS: [[u8; 4]; 512] = {
    let mut table = [[0; 4]; 512];
    let mut number = 0;
    while number < table.len() {
        let digits = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        table[number] = match number {
            0..10 => [digits[2], 0, 0, 1],
            10..100 => [digits[1], digits[2], 0, 2],
            _ => [digits[0], digits[1], digits[2], 3],
        };
        number += 1;
    }
    table
};

/// ASCII text. What does not fit is counted, and not written.
pub(super) struct Line<'room> {
    bytes: &'room mut [u8],
    len: usize,
}

impl<'room> Line<'room> {
    pub fn new(room: &'room mut [u8]) -> Self {
        Self { bytes: room, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The text, if it fitted. `some_of` always writes four bytes, so that many must be left over.
    pub fn finish(self) -> Option<&'room str> {
        let room = str::from_utf8(self.bytes).ok().filter(|room| self.len + 4 <= room.len())?;
        Some(room[..self.len].trim_ascii_end())
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.some_of([byte; 4], 1)
    }

    /// Writes the first `count` of `bytes`, with no branch on that count.
    #[inline]
    pub fn some_of(&mut self, bytes: [u8; 4], count: usize) -> &mut Self {
        let start = self.len;
        if let Some(room) = self.bytes.get_mut(start..start + 4) {
            room.copy_from_slice(&bytes);
        }
        self.len = start + count;
        self
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        if let Some(room) = self.bytes.get_mut(self.len..self.len + text.len()) {
            room.copy_from_slice(text.as_bytes());
        }
        self.len += text.len();
        self
    }

    /// Puts brackets around what was written from `start` on.
    pub fn bracket(&mut self, start: usize) {
        self.byte(b'[');
        if let Some(inside) = self.bytes.get_mut(start..self.len) {
            inside.rotate_right(1);
        }
        self.byte(b']');
    }

    #[inline]
    pub fn decimal(&mut self, value: u64) -> &mut Self {
        match usize::try_from(value).ok().and_then(|value| DIGITS.get(value)) {
            Some(&digits) => self.some_of(digits, digits[3].into()),
            None => self.long_decimal(value),
        }
    }

    fn long_decimal(&mut self, value: u64) -> &mut Self {
        self.decimal(value / 10).byte(b'0' + (value % 10) as u8)
    }

    /// Writes the sign of `value`, if it has one, and gives its magnitude.
    pub fn sign(&mut self, value: i64) -> u64 {
        if value < 0 {
            self.byte(b'-');
        }
        value.unsigned_abs()
    }

    pub fn signed(&mut self, value: i64) -> &mut Self {
        let magnitude = self.sign(value);
        self.decimal(magnitude)
    }

    pub fn hex(&mut self, value: u64) -> &mut Self {
        self.padded_hex(value, (value | 1).ilog2() / 4 + 1)
    }

    pub fn padded_hex(&mut self, value: u64, digits: u32) -> &mut Self {
        self.text("0x");
        for digit in (0..digits).rev() {
            self.byte(b"0123456789abcdef"[(value >> (4 * digit)) as usize % 16]);
        }
        self
    }
}
