//! A line of text on the stack.

/// More than any instruction's text.
const CAPACITY: usize = 512;

/// ASCII text. Writing wraps around at the end, which spares each byte a check of its place.
pub(super) struct Line {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Line {
    pub fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(self.bytes[..self.len.min(CAPACITY)].trim_ascii_end()).unwrap_or_default()
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.bytes[self.len % CAPACITY] = byte;
        self.len += 1;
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
        match value {
            0..10 => self.byte(b'0' + value as u8),
            10..100 => self.byte(b'0' + (value / 10) as u8).byte(b'0' + (value % 10) as u8),
            _ => self.long_decimal(value),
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
