//! Random generations. The build script writes them as specs, and the naive walk reads them as they are.

use fastrand::Rng;

/// Change this to try other specs.
const SEED: u64 = 1;
const COUNT: u32 = 12;
/// The parent's row whose keys the child's row takes. Those before it each have a part to play.
pub const OVERRIDDEN: usize = 6;

/// Half-open bits.
pub type Range = (u32, u32);

pub struct Description {
    pub name: String,
    pub unit: u32,
    pub scale: u64,
    /// The parent's rows. No two match one key, and some keys match none.
    pub rows: Vec<Row>,
    /// The child's rows, which take keys from those.
    pub overrides: Vec<Row>,
    pub continues_past_padding: bool,
    pub anchoring: Option<Anchoring>,
}

#[derive(Clone, Default)]
pub struct Row {
    pub kind: String,
    pub pattern: u32,
    pub prefix: u32,
    pub bits: u32,
    pub capture: bool,
    pub padding: bool,
    pub continues: bool,
    /// The row's one field.
    pub payload: Range,
    pub time: Option<Range>,
    pub table: Option<Vec<u64>>,
    pub bias: u64,
    pub only_if_payload: Option<u64>,
}

/// A reset is a token of its kind with this payload. An anchor's payload is the clock.
pub struct Anchoring {
    pub reset: String,
    pub payload: u64,
    pub anchor: String,
}

impl Description {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..COUNT).map(Self::new)
    }

    /// The index settles the shape, so that each unit meets each feature, and chance settles the rest.
    fn new(index: u32) -> Self {
        let rng = &mut Rng::with_seed((SEED << 32) | u64::from(index));
        let (unit, variant) = ([4, 8, 16][index as usize % 3], index / 3);
        let (continues, anchored) = (variant % 2 == 0, index % 2 == 1);
        let shape =
            Shape { unit, longest: [128, 128, 48, 80][variant as usize], key_bits: if index % 4 == 2 { 4 } else { 8 } };

        let mut patterns = Vec::new();
        shape.split(rng, 0, 0, &mut patterns);
        rng.shuffle(&mut patterns);
        let unclaimed = rng.usize(..3).min(patterns.len() - 6);
        let mut rows: Vec<Row> = patterns[unclaimed..]
            .iter()
            .enumerate()
            .map(|(n, &pattern)| shape.row(rng, format!("T{n}"), pattern))
            .collect();

        // The first rows get the parts that every spec of this shape should have.
        rows[0] = Row { bits: shape.longest, capture: true, ..rows[0].clone() };
        rows[1].continues = continues;
        rows[5].continues = continues && rng.bool();
        if index % 5 != 4 {
            let bits = if rng.u8(..4) > 0 { rows[2].prefix.next_multiple_of(unit) } else { rows[2].bits };
            let Row { kind, pattern, prefix, .. } = rows[2].clone();
            rows[2] = Row {
                kind,
                pattern,
                prefix,
                bits,
                payload: (0, 1),
                padding: true,
                capture: rng.u8(..6) == 0,
                ..Row::default()
            };
        }
        let anchoring = anchored.then(|| {
            (rows[3].payload, rows[3].only_if_payload) =
                (range(rng, rows[3].prefix.min(rows[3].bits - 1), rows[3].bits, 1), None);
            Anchoring { reset: rows[3].kind.clone(), payload: rng.u64(..2), anchor: rows[4].kind.clone() }
        });

        // The override has no rules, which are the parent's.
        let overrides = Vec::from_iter(rows.get(OVERRIDDEN).map(|old| {
            let prefix = rng.u32(old.prefix..=shape.key_bits);
            let new = shape.row(rng, "LATER".to_owned(), (old.pattern, prefix));
            Row { table: None, bias: 0, only_if_payload: None, ..new }
        }));
        let (scale, continues_past_padding) = (1 << rng.u32(..4), rng.bool());
        Self { name: format!("random{index}"), unit, scale, rows, overrides, continues_past_padding, anchoring }
    }
}

struct Shape {
    unit: u32,
    longest: u32,
    key_bits: u32,
}

impl Shape {
    /// Cuts the keys under a pattern into patterns, at least eight in all.
    fn split(&self, rng: &mut Rng, pattern: u32, prefix: u32, patterns: &mut Vec<(u32, u32)>) {
        if prefix < 3 || (prefix < self.key_bits && rng.bool()) {
            (0..2).for_each(|bit| self.split(rng, pattern | (bit << prefix), prefix + 1, patterns));
        } else {
            patterns.push((pattern, prefix));
        }
    }

    fn row(&self, rng: &mut Rng, kind: String, (pattern, prefix): (u32, u32)) -> Row {
        let longest = if rng.bool() { self.longest } else { 24 };
        let bits = rng.u32(prefix..=longest).next_multiple_of(self.unit);
        let widths = [*rng.choice(&[2, 8, 64]).unwrap(), *rng.choice(&[1, 2, 64]).unwrap()];
        let [time, payload] = widths.map(|widest| range(rng, 0, bits, widest));
        let (time_bits, payload_bits) = (time.1 - time.0, payload.1 - payload.0);
        let timed = rng.u8(..5) > 0;
        let largest = *rng.choice(&[4, 300, u64::from(u32::MAX)]).unwrap();
        Row {
            capture: rng.u8(..4) == 0,
            time: timed.then_some(time),
            table: (timed && time_bits <= 8 && rng.u8(..3) == 0)
                .then(|| (0..1 << time_bits).map(|_| rng.u64(..=largest)).collect()),
            bias: if timed && rng.u8(..3) == 0 { rng.u64(..=largest) } else { 0 },
            only_if_payload: (timed && payload_bits <= 2 && rng.bool()).then(|| rng.u64(..1 << payload_bits)),
            kind,
            pattern,
            prefix,
            bits,
            payload,
            ..Row::default()
        }
    }
}

/// At most `widest` bits, anywhere from bit `from` of a token of `bits`.
fn range(rng: &mut Rng, from: u32, bits: u32, widest: u32) -> Range {
    let width = rng.u32(1..=widest.min(bits - from));
    let start = rng.u32(from..=bits - width);
    (start, start + width)
}
