//! A walk that shares nothing with the library: its encodings are typed here, and it reads one bit at a time.

use std::ops::Range;

/// Kind, pattern with its first bit on the right, length and time field. The last that matches wins.
type Encoding = (&'static str, &'static str, u64, Range<u64>);

#[rustfmt::skip]
const GFX9: &[Encoding] = &[
    ("MISC", "0000", 16, 4..12), ("TIMESTAMP", "0001", 64, 4..5), ("REG", "0010", 64, 4..5),
    ("WAVE_START", "0011", 32, 4..5), ("WAVE_ALLOC", "0100", 16, 4..5), ("REG_CS", "0101", 48, 4..5),
    ("WAVE_END", "0110", 16, 4..5), ("EVENT", "0111", 16, 4..5), ("EVENT_CS", "1000", 16, 4..5),
    ("EVENT_GFX1", "1001", 16, 4..5), ("INST", "1010", 16, 4..5), ("INST_PC", "1011", 64, 4..5),
    ("SHADERDATA", "1100", 48, 4..5), ("ISSUE", "1101", 32, 4..5), ("PERF", "1110", 64, 4..5),
    ("REG_CS_PRIV", "1111", 48, 4..5),
];
#[rustfmt::skip]
const GFX10: &[Encoding] = &[
    ("UNKNOWN", "", 4, 0..0), ("INST", "010", 20, 4..7), ("VALU_INST", "011", 12, 3..6), ("IMM_ONE", "1101", 12, 4..7),
    ("IMMEDIATE", "00100", 24, 5..8), ("WAVE_READY", "10100", 24, 5..8), ("NEW_PC", "0100001", 64, 8..11),
    ("WAVE_START", "01100", 32, 5..7), ("WAVE_START_EXT", "11100", 48, 5..7), ("WAVE_ALLOC", "00101", 20, 5..8),
    ("WAVE_END", "10101", 20, 5..8), ("SHADER_DATA", "00110", 52, 5..8), ("SHADER_DATA_SHORT", "10110", 28, 5..8),
    ("UTIL_COUNTER", "0110001", 64, 7..9), ("TIME", "1000", 8, 4..8), ("NOP", "0000", 4, 0..0),
    ("MISC", "1010001", 24, 7..16), ("EVENT", "01100001", 24, 8..11), ("EVENT_SYNC", "11100001", 32, 8..11),
    ("REG", "1001", 64, 4..7), ("REG_INIT", "1110001", 64, 7..10), ("TIMESTAMP", "0000001", 64, 16..64),
    ("HEADER", "0010001", 64, 0..0), ("ALU_EXEC", "1110", 8, 4..6), ("VMEM_EXEC", "1111", 8, 4..6),
];
const GFX11: &[Encoding] = &[("UTIL_COUNTER", "0110001", 48, 7..9), ("TIMESTAMP", "0000001", 48, 12..48)];
#[rustfmt::skip]
const GFX12: &[Encoding] = &[
    ("INST", "010", 20, 3..6), ("SHADER_DATA", "0000110", 56, 7..10), ("SHADER_DATA_SHORT", "1000110", 32, 7..10),
    ("EXEC_POPCOUNT1", "1100110", 24, 7..10), ("EXEC_POPCOUNT3", "010110", 48, 6..9), ("NEW_PC", "0100001", 72, 8..11),
    ("WAVE_START_EXT", "11100", 40, 5..7), ("WAVE_ALLOC", "00101", 24, 5..8), ("TIMESTAMP", "0000001", 64, 12..64),
];
#[rustfmt::skip]
const MI400: &[Encoding] = &[
    ("UNKNOWN", "1111", 8, 0..0), ("INST", "0010", 24, 4..6), ("VALU_INST", "011", 8, 4..8), ("NOP", "0000", 8, 0..0),
    ("IMM_ONE", "1101", 16, 7..10), ("WAVE_END", "1000001", 24, 7..10), ("LDS_CONFIG", "00100110", 24, 8..10),
    ("MISC", "1010001", 24, 7..10), ("TIME", "1110", 8, 4..8), ("MEDIUM_TIME", "10100110", 16, 8..16),
];

pub const GENERATIONS: [&str; 5] = ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"];

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub bit_offset: u64,
    pub kind: &'static str,
    pub bits: u128,
    pub time: Option<u64>,
}

pub struct Naive {
    pub name: &'static str,
    by_key: Vec<Encoding>,
}

impl Naive {
    pub fn new(name: &'static str) -> Self {
        let layers: &[&[Encoding]] = match GENERATIONS.iter().position(|known| *known == name).unwrap() {
            0 => &[GFX9],
            depth => &[GFX10, GFX11, GFX12, MI400][..depth],
        };
        let encoding = |key: u8| {
            let claims = |row: &&Encoding| format!("{key:08b}").ends_with(row.1);
            let mut row = layers.iter().copied().flatten().rfind(claims).unwrap().clone();
            if name == "mi400" {
                row.2 = (row.2 / 8).max(1) * 8;
            }
            row
        };
        Self { name, by_key: (0..=255).map(encoding).collect() }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        GENERATIONS.into_iter().map(Self::new)
    }

    pub fn arch(&self) -> sqtt::Arch {
        self.name.parse().unwrap()
    }

    /// The kind and the length of the token that starts with `key`.
    pub fn token(&self, key: u8) -> (&'static str, u64) {
        let (kind, _, bits, _) = self.by_key[usize::from(key)];
        (kind, bits)
    }

    pub fn is_rare(&self, kind: &str) -> bool {
        let rare = match self.name {
            "gfx9" => ["REG", "REG_CS", "REG_CS_PRIV", "EVENT", "EVENT_CS"],
            _ => ["UNKNOWN", "EVENT", "EVENT_SYNC", "REG", "REG_INIT"],
        };
        rare.contains(&kind)
    }

    pub fn has_continuation(&self) -> bool {
        matches!(self.name, "gfx12" | "mi400")
    }

    pub fn captures(&self, tokens: &[Row]) -> Vec<Row> {
        tokens.iter().filter(|row| self.is_rare(row.kind)).map(|row| Row { time: None, ..*row }).collect()
    }

    /// Every token but NOP, and where a cut-off last token starts.
    pub fn decode(&self, bytes: &[u8]) -> (Vec<Row>, Option<u64>) {
        let end = 8 * bytes.len() as u64;
        let read = |at: u64, len: u64| {
            (at..end.min(at + len))
                .rev()
                .fold(0, |bits, i| bits << 1 | u128::from(bytes[i as usize / 8] >> (i % 8) & 1))
        };
        let (mut tokens, mut at, mut extended) = (Vec::new(), 0, false);
        while at < end {
            let key = read(at, 8) as u8;
            let skipped = extended && key & 1 == 1;
            let (kind, len) = if skipped { ("", 8) } else { self.token(key) };
            if at + len > end {
                break;
            }
            if !skipped {
                extended = self.has_continuation() && kind == "WAVE_START_EXT"
                    || extended && kind == "NOP" && self.name == "gfx12";
                if kind != "NOP" {
                    tokens.push((key, Row { bit_offset: at, kind, bits: read(at, len), time: None }));
                }
            }
            at += len;
        }
        (self.timed(tokens), (at < end).then_some(at))
    }

    fn timed(&self, tokens: Vec<(u8, Row)>) -> Vec<Row> {
        let is_reset = |row: &Row| self.name == "gfx9" && row.bits & 0xE00F == 0x2000;
        let (mut clock, mut base, mut claimed) = (0u64, 0i64, None);
        let mut timed = Vec::new();
        for (index, (key, row)) in tokens.iter().enumerate() {
            if claimed != Some(index) {
                clock = clock.wrapping_add(self.delta(*key, row));
            }
            if claimed != Some(index) && is_reset(row) {
                let in_reach = |ahead: &usize| tokens[*ahead].1.bit_offset - row.bit_offset <= 8 << 20;
                let answers = |ahead: &usize| tokens[*ahead].1.kind == "TIMESTAMP" || is_reset(&tokens[*ahead].1);
                claimed = (index + 1..tokens.len()).take_while(in_reach).find(answers);
                if let Some(anchor) = claimed.map(|ahead| &tokens[ahead].1).filter(|ahead| !is_reset(ahead)) {
                    let value = (anchor.bits >> 16) as i64;
                    if base == 0 {
                        base = value - clock as i64 + 4;
                    }
                    if value > base {
                        clock = (value - base) as u64 & !3;
                    }
                }
            }
            timed.push(Row { time: Some(clock), ..*row });
        }
        timed
    }

    fn delta(&self, key: u8, row: &Row) -> u64 {
        let bits = |range: Range<u64>| (row.bits >> range.start) as u64 & ((1 << (range.end - range.start)) - 1);
        let field = bits(self.by_key[usize::from(key)].3.clone());
        match (self.name, row.kind) {
            ("gfx9", _) => 4 * field,
            ("mi400", "TIME") => field + 1,
            ("mi400", "VALU_INST") if field < 12 => field % 4 + 1,
            ("mi400", "VALU_INST") => field % 2 + 1,
            (_, "TIME") => field + 4,
            ("gfx10", "TIMESTAMP") => field * u64::from(bits(14..16) == 1),
            ("gfx11", "TIMESTAMP") => field * (1 - bits(9..10)),
            (_, "TIMESTAMP") => field * (1 - bits(7..8)),
            _ => field,
        }
    }
}
