//! gfx9's time resets, and how far they look ahead.

use sqtt::{ColumnDecoder, Decoder, Token};

const RESET: [u8; 2] = [0xF0, 0x2F];
/// A 64-bit PERF token that adds no time.
const FILLER: [u8; 8] = [0x0E, 0, 0, 0, 0, 0, 0, 0];

fn timestamp(value: u64) -> [u8; 8] {
    (value << 16 | 1).to_le_bytes()
}

fn decoder() -> Decoder {
    Decoder::new("gfx9".parse().unwrap())
}

/// The time of a second reset, whose TIMESTAMP starts `distance` bytes after it, and the most tokens held back.
fn second_reset(distance: usize) -> (u64, usize) {
    let mut bytes = [&RESET[..], &timestamp(5000), &RESET].concat();
    bytes.extend(FILLER.repeat((distance - 2) / 8));
    bytes.resize(10 + distance, 0);
    bytes.extend(timestamp(9000));
    let (mut decoder, mut tokens, mut largest) = (decoder(), Vec::<Token>::new(), 0);
    for piece in bytes.chunks(5000) {
        let before = tokens.len();
        decoder.feed(piece, &mut tokens);
        largest = largest.max(tokens.len() - before);
    }
    decoder.finish(&mut tokens);
    let from_columns = crate::decode_columns(ColumnDecoder::new(tokens[0].arch()), None, bytes.chunks(5000)).0;
    crate::assert_same(&from_columns, &crate::rows(&tokens), "the columns");
    assert!(tokens.is_sorted_by_key(Token::bit_offset));
    assert!(tokens[2..].iter().all(|token| token.time() == tokens[2].time()));
    (tokens[2].time(), largest)
}

#[test]
fn a_reset_looks_ahead_one_mebibyte_and_no_further() {
    assert_eq!(second_reset(1 << 20).0, 1016 + 4000);
    assert_eq!(second_reset((1 << 20) + 2).0, 1016 + 1020);
}

#[test]
fn an_unanswered_reset_holds_back_a_bounded_number_of_tokens() {
    let (_, largest) = second_reset(3 << 20);
    assert!((1 << 17..(1 << 17) + 1000).contains(&largest), "{largest}");
}

/// The opening of a real gfx950 buffer, with the times that rocprofv3's rule gives.
#[test]
fn an_anchor_takes_effect_at_the_reset() {
    let mut bytes = [&RESET[..], &[0x00, 0x60, 0x00, 0x00], &timestamp(0x245_A274_ECA9)].concat();
    bytes.extend([0x10, 0x00, 0x10, 0x00, 0xF0, 0x2F, 0x85, 0xFE, 0x07, 0x00, 0x00, 0x00]);
    bytes.extend(timestamp(0x245_A274_F358));
    let times: Vec<_> = crate::decode(decoder(), [&bytes[..]]).0.iter().map(|row| row.time.unwrap()).collect();
    assert_eq!(times, [1016, 1016, 1016, 1016, 1020, 1024, 2724, 2724, 2724]);
}
