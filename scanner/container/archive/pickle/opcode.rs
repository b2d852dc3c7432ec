//! Splits a pickle into operations. Python's `pickletools` documents them.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use super::Fault;
use crate::bytes::{Span, SpanReader};

/// Text up to this long is read, in case it is a wanted name. Longer text is stepped over.
const SHORT_TEXT: u64 = 32;
/// The longest line of an opcode from the text protocols.
const MAX_LINE: u64 = 4096;

/// An opcode and its argument, reduced to what matters for finding objects and their attributes.
pub(super) enum Operation {
    Integer(i64),
    /// If the text is short, [`Operations::text`] has it.
    Text(Range<u64>),
    Bytes(Range<u64>),
    /// Takes this many values, and gives one that is of no interest.
    Opaque(usize),
    /// The same, for the values since the last mark.
    OpaqueFromMark,
    Mark,
    Drop,
    DropToMark,
    Duplicate,
    /// Stores the top value in the memo: at an index, or else at the end.
    Put(Option<u64>),
    Get(u64),
    EmptyDict,
    SetItem,
    SetItems,
    /// Takes a module and a name.
    Class,
    /// Takes a class and this many sets of arguments.
    NewObject(usize),
    Build,
    Nothing,
    Stop,
}

pub(super) struct Operations {
    reader: BufReader<SpanReader>,
    position: u64,
    len: u64,
    /// Where the latest opcode lies.
    pub(super) start: u64,
    /// The latest text, or nothing if it was long.
    pub(super) text: Vec<u8>,
}

impl Operations {
    pub(super) fn new(file: &Span, start: u64, buffer_size: usize) -> Self {
        let reader = BufReader::with_capacity(buffer_size, file.after(start).reader());
        Self { reader, position: start, len: file.len(), start, text: Vec::new() }
    }

    pub(super) fn next(&mut self) -> Result<Operation, Fault> {
        use Operation::*;
        self.start = self.position;
        Ok(match self.unsigned(1)? as u8 {
            b'K' => Integer(self.unsigned(1)? as i64),
            b'M' => Integer(self.unsigned(2)? as i64),
            b'J' => self.signed(4)?,
            0x8A => self.counted(1, Self::signed)?,
            0x8B => self.counted(4, Self::signed)?,
            0x8C => self.counted(1, Self::text)?,
            b'X' => self.counted(4, Self::text)?,
            0x8D => self.counted(8, Self::text)?,
            b'C' | b'U' => Bytes(self.counted(1, Self::skip)?),
            b'B' | b'T' => Bytes(self.counted(4, Self::skip)?),
            0x8E | 0x96 => Bytes(self.counted(8, Self::skip)?),
            // None, the booleans, an empty list, tuple or set, and a buffer that travels outside the file.
            b'N' | 0x88 | 0x89 | b']' | b')' | 0x8F | 0x97 => Opaque(0),
            // A float, and codes from the extension registry.
            b'G' => self.skip(8).map(|_| Opaque(0))?,
            code @ 0x82..=0x84 => self.skip(1 << (code - 0x82)).map(|_| Opaque(0))?,
            // Numbers, strings, persistent ids and classes as lines of text.
            b'I' | b'L' | b'F' | b'S' | b'V' | b'P' => self.skip_line().map(|()| Opaque(0))?,
            b'c' => self.skip_line().and_then(|()| self.skip_line()).map(|()| Opaque(0))?,
            // Tuples of 1 to 3, a persistent id, and a call, which is never made.
            code @ 0x85..=0x87 => Opaque(usize::from(code - 0x84)),
            b'Q' => Opaque(1),
            b'R' => Opaque(2),
            // A tuple, list, dictionary, frozen set or old-style instance.
            b't' | b'l' | b'd' | 0x91 | b'o' => OpaqueFromMark,
            b'(' => Mark,
            // Adding to a list or set is as good as dropping.
            b'0' | b'a' => Drop,
            b'1' | b'e' | 0x90 => DropToMark,
            b'2' => Duplicate,
            0x94 => Put(None),
            b'q' => Put(Some(self.unsigned(1)?)),
            b'r' => Put(Some(self.unsigned(4)?)),
            b'h' => Get(self.unsigned(1)?),
            b'j' => Get(self.unsigned(4)?),
            b'}' => EmptyDict,
            b's' => SetItem,
            b'u' => SetItems,
            0x93 => Class,
            0x81 => NewObject(1),
            0x92 => NewObject(2),
            b'b' => Build,
            // The protocol's number, a frame's length, and a buffer being made read-only.
            0x80 => self.skip(1).map(|_| Nothing)?,
            0x95 => self.skip(8).map(|_| Nothing)?,
            0x98 => Nothing,
            b'.' => Stop,
            code => {
                return Err(Fault::damaged(
                    self.start,
                    format!("{code:#04x} is no opcode of pickle protocols 4 and 5"),
                ));
            }
        })
    }

    fn advance(&mut self, count: u64) -> Result<Range<u64>, Fault> {
        if count > self.len - self.position {
            let how = format!("the pickle is cut off: it goes on past the end of the file, at byte {}", self.len);
            return Err(Fault::damaged(self.start, how));
        }
        self.position += count;
        Ok(self.position - count..self.position)
    }

    fn unsigned(&mut self, count: u64) -> Result<u64, Fault> {
        let mut bytes = [0; 8];
        self.advance(count)?;
        self.reader.read_exact(&mut bytes[..count as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Reads a length of `width` bytes, and then that many.
    fn counted<T>(&mut self, width: u64, read: fn(&mut Self, u64) -> Result<T, Fault>) -> Result<T, Fault> {
        let count = self.unsigned(width)?;
        read(self, count)
    }

    fn signed(&mut self, count: u64) -> Result<Operation, Fault> {
        match count {
            0 => Ok(Operation::Integer(0)),
            1..=8 => {
                let unused = 64 - 8 * count;
                Ok(Operation::Integer((self.unsigned(count)? << unused) as i64 >> unused))
            }
            _ => self.skip(count).map(|_| Operation::Opaque(0)),
        }
    }

    fn text(&mut self, count: u64) -> Result<Operation, Fault> {
        self.text.clear();
        if count > SHORT_TEXT {
            return self.skip(count).map(Operation::Text);
        }
        let range = self.advance(count)?;
        self.text.resize(count as usize, 0);
        self.reader.read_exact(&mut self.text)?;
        Ok(Operation::Text(range))
    }

    fn skip(&mut self, count: u64) -> Result<Range<u64>, Fault> {
        let range = self.advance(count)?;
        self.reader.seek_relative(count as i64)?;
        Ok(range)
    }

    fn skip_line(&mut self) -> Result<(), Fault> {
        self.text.clear();
        self.position += self.reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.text)? as u64;
        if self.text.ends_with(b"\n") {
            Ok(())
        } else {
            Err(Fault::damaged(self.start, "a line of the pickle has no end"))
        }
    }
}
