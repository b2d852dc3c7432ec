//! A walk that reads a description one bit at a time, and knows nothing of the generated tables.

use crate::description::{Description, Range, Row};

/// What both sides must agree on.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub offset: u64,
    pub kind: String,
    pub bits: u128,
    pub payload: Option<u64>,
    pub time: Option<u64>,
}

pub struct Walk {
    pub captures: Vec<Seen>,
    pub tokens: Vec<Seen>,
    pub cut_off: Option<u64>,
}

struct Framed<'a> {
    offset: u64,
    /// `None` for an unknown token.
    row: Option<&'a Row>,
    bits: u128,
}

fn part(bits: u128, (start, end): Range) -> u64 {
    ((bits >> start) % (1 << (end - start))) as u64
}

impl Framed<'_> {
    fn kind(&self) -> &str {
        self.row.map_or("UNKNOWN", |row| &row.kind)
    }

    fn payload(&self) -> Option<u64> {
        self.row.map(|row| part(self.bits, row.payload))
    }

    fn delta(&self) -> Option<u64> {
        let row = self.row.filter(|row| row.only_if_payload.is_none() || row.only_if_payload == self.payload())?;
        let field = part(self.bits, row.time?);
        Some(row.table.as_ref().map_or(field, |table| table[field as usize]).wrapping_add(row.bias))
    }

    fn seen(&self, time: Option<u64>) -> Seen {
        Seen { offset: self.offset, kind: self.kind().to_owned(), bits: self.bits, payload: self.payload(), time }
    }
}

impl Description {
    pub fn row_of(&self, key: u32) -> Option<&Row> {
        self.overrides.iter().chain(&self.rows).find(|row| key % (1 << row.prefix) == row.pattern)
    }

    pub fn walk(&self, stream: &[u8]) -> Walk {
        let (framed, cut_off) = self.frame(stream);
        let captures = framed.iter().filter(|token| token.row.is_none_or(|row| row.capture));
        let timed = framed.iter().zip(self.times(&framed));
        let tokens = timed.filter(|(token, _)| token.row.is_none_or(|row| !row.padding));
        Walk {
            captures: captures.map(|token| token.seen(None)).collect(),
            tokens: tokens.map(|(token, time)| token.seen(Some(time))).collect(),
            cut_off,
        }
    }

    fn frame(&self, stream: &[u8]) -> (Vec<Framed<'_>>, Option<u64>) {
        let bit = |at: u64| stream.get(at as usize / 8).map_or(0, |byte| u128::from(byte >> (at % 8)) & 1);
        let read = |at: u64, count: u32| (0..count).map(|n| bit(at + u64::from(n)) << n).sum::<u128>();
        let (mut framed, mut at, mut may_continue) = (Vec::new(), 0, false);
        let end = 8 * stream.len() as u64;
        while at < end {
            let row = self.row_of(read(at, 8) as u32);
            let continues = may_continue && bit(at) == 1;
            let length = if continues { self.unit.max(8) } else { row.map_or(self.unit, |row| row.bits) };
            if at + u64::from(length) > end {
                return (framed, Some(at));
            }
            if !continues {
                framed.push(Framed { offset: at, row, bits: read(at, length) });
                let stays_open = may_continue && self.continues_past_padding;
                may_continue = row.is_some_and(|row| row.continues || (row.padding && stays_open));
            }
            at += u64::from(length);
        }
        (framed, None)
    }

    fn times(&self, framed: &[Framed<'_>]) -> Vec<u64> {
        let rule = self.anchoring.as_ref();
        let is_reset = |token: &Framed<'_>| {
            rule.is_some_and(|rule| token.kind() == rule.reset && token.payload() == Some(rule.payload))
        };
        let is_anchor = |token: &Framed<'_>| rule.is_some_and(|rule| token.kind() == rule.anchor);
        let (mut clock, mut base, mut claimed) = (0u64, 0u64, None);
        let time = |(index, token): (usize, &Framed<'_>)| {
            if claimed == Some(index) {
                return clock;
            }
            clock = clock.wrapping_add(token.delta().unwrap_or(0).wrapping_mul(self.scale));
            if is_reset(token) {
                claimed =
                    (index + 1..framed.len()).find(|&ahead| is_reset(&framed[ahead]) || is_anchor(&framed[ahead]));
                if let Some(value) =
                    claimed.map(|ahead| &framed[ahead]).filter(|ahead| is_anchor(ahead)).and_then(Framed::payload)
                {
                    if base == 0 {
                        base = value.wrapping_sub(clock).wrapping_add(self.scale);
                    }
                    if value.cast_signed() > base.cast_signed() {
                        clock = value.wrapping_sub(base) / self.scale * self.scale;
                    }
                }
            }
            clock
        };
        framed.iter().enumerate().map(time).collect()
    }
}
