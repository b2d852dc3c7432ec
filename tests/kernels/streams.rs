//! Seeded streams of the shapes that take different paths through the backends.

use fastrand::Rng;

use crate::naive::Naive;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    RandomBytes,
    /// Whole tokens of every kind. From gfx10 on, their long deltas wrap the clock.
    AnyTokens,
    /// Hardly any captures or continuations, so that most blocks take the quick path.
    Busy,
    /// Long runs of one token, of padding or of continuation, in which a wrong framing may never meet the right one.
    Runs,
    /// Phases of short tokens and of long ones, with no long delta: the clock passes 2^32 within vector code.
    ShortGaps,
}

pub const SHAPES: [Shape; 5] = [Shape::RandomBytes, Shape::AnyTokens, Shape::Busy, Shape::Runs, Shape::ShortGaps];

pub fn stream(naive: &Naive, shape: Shape, len: usize, rng: &mut Rng) -> Vec<u8> {
    let mut nibbles = Vec::new();
    while nibbles.len() < 2 * len {
        let key = rng.u8(..);
        let (kind, bits) = naive.token(key);
        let mut token: Vec<u8> = [key & 15, key >> 4]
            .into_iter()
            .chain(std::iter::repeat_with(|| rng.u8(..16)))
            .take(bits as usize / 4)
            .collect();
        let special = naive.is_rare(kind) || kind == "WAVE_START_EXT";
        match shape {
            Shape::RandomBytes => nibbles.push(key & 15),
            // An UNKNOWN nibble's key depends on what follows it, and would throw the later tokens out of step.
            Shape::Busy if special && (bits == 4 || rng.u16(..400) > 0) => {}
            Shape::AnyTokens | Shape::Busy => nibbles.extend(token),
            Shape::ShortGaps if kind == "TIMESTAMP" => {
                token[9] &= 7;
                token[10..].fill(0);
                nibbles.extend(token.repeat(rng.usize(1..8)));
            }
            Shape::ShortGaps => {
                let long_phase = nibbles.len() >> 13 & 1 == 1;
                if kind != "UNKNOWN" && kind != "WAVE_START_EXT" && ((bits > 24) == long_phase || rng.u8(..8) == 0) {
                    nibbles.extend(token);
                }
            }
            Shape::Runs => {
                if rng.bool() {
                    token.fill(key & 15);
                }
                if kind == "WAVE_START_EXT" && naive.has_continuation() {
                    nibbles.append(&mut token);
                    token = vec![rng.u8(..16) | 1, rng.u8(..16)];
                }
                let longest = 8 << rng.u8(..11);
                nibbles.extend(token.repeat(rng.usize(1..longest) / token.len() + 1));
            }
        }
    }
    nibbles.chunks_exact(2).take(len).map(|pair| pair[0] | pair[1] << 4).collect()
}

/// Splits `bytes` into pieces of every scale, empty ones included.
pub fn split<'a>(mut bytes: &'a [u8], rng: &mut Rng) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    while !bytes.is_empty() {
        let longest = 2 << rng.u8(..15);
        pieces.push(bytes.split_off(..rng.usize(..longest).min(bytes.len())).unwrap());
    }
    pieces
}

/// How many times to repeat a property. `SQTT_TEST_ROUNDS` asks for more.
pub fn rounds() -> u64 {
    std::env::var("SQTT_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}
