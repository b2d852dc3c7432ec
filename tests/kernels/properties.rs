//! Seeded streams, whole and at random splits, against the naive walk.

use std::collections::BTreeMap;

use fastrand::Rng;
use sqtt::{Capture, Census, ColumnDecoder, Columns, Decoder, Filter, Kernel, Scanner};

use crate::naive::{Naive, Row};
use crate::streams::{SHAPES, rounds, split, stream};
use crate::{assert_same, decode, decode_columns, rows, scan};

struct Case<'a> {
    naive: &'a Naive,
    kernel: Kernel,
    bytes: &'a [u8],
    tokens: &'a [Row],
    cut_off: Option<u64>,
    name: String,
}

/// Every generation, shape and backend, at each length.
fn for_each_case(seed: u64, lengths: impl Fn(&mut Rng) -> Vec<usize>, check: impl Fn(&Case, &mut Rng)) {
    let naives: Vec<_> = Naive::all().collect();
    for seed in (0..rounds()).map(|round| round << 8 | seed) {
        let rng = &mut Rng::with_seed(seed);
        for (naive, shape) in naives.iter().flat_map(|naive| SHAPES.map(|shape| (naive, shape))) {
            for len in lengths(rng) {
                let bytes = stream(naive, shape, len, rng);
                let (tokens, cut_off) = naive.decode(&bytes);
                for &kernel in Kernel::available() {
                    let name = format!("{} {shape:?}, {len} bytes, {kernel}, seed {seed}", naive.name);
                    check(&Case { naive, kernel, bytes: &bytes, tokens: &tokens, cut_off, name }, rng);
                }
            }
        }
    }
}

fn check_pieces(case: &Case, pieces: &[&[u8]]) {
    let (captures, cut_off) = scan(Scanner::with_kernel(case.naive.arch(), case.kernel), pieces.to_vec());
    assert_same(&captures, &case.naive.captures(case.tokens), &case.name);
    assert_eq!(cut_off, case.cut_off, "{}", case.name);
    let (tokens, cut_off) = decode(Decoder::with_kernel(case.naive.arch(), case.kernel), pieces.to_vec());
    assert_same(&tokens, case.tokens, &case.name);
    assert_eq!(cut_off, case.cut_off, "{}", case.name);
    let (tokens, cut_off) =
        decode_columns(ColumnDecoder::with_kernel(case.naive.arch(), case.kernel), None, pieces.to_vec());
    assert_same(&tokens, case.tokens, &format!("the columns of {}", case.name));
    assert_eq!(cut_off, case.cut_off, "{}", case.name);
}

/// Small enough for an emulated CPU.
#[test]
fn short_streams_agree_with_the_naive_walk() {
    let lengths = |rng: &mut Rng| vec![rng.usize(..20), rng.usize(120..400), rng.usize(1000..2200)];
    for_each_case(1, lengths, |case, _| check_pieces(case, &[case.bytes]));
}

#[test]
fn long_streams_agree_with_the_naive_walk() {
    for_each_case(2, |rng| vec![4096, rng.usize(30_000..70_000)], |case, _| check_pieces(case, &[case.bytes]));
}

#[test]
fn random_splits_change_nothing() {
    for_each_case(3, |_| vec![40_000], |case, rng| check_pieces(case, &split(case.bytes, rng)));
}

#[test]
fn one_byte_at_a_time_changes_nothing() {
    for_each_case(4, |_| vec![600], |case, _| check_pieces(case, &case.bytes.chunks(1).collect::<Vec<_>>()));
}

#[test]
fn a_full_slice_resumes_where_it_stopped() {
    for_each_case(
        5,
        |_| vec![6000],
        |case, rng| {
            let (mut scanner, mut captures) = (Scanner::with_kernel(case.naive.arch(), case.kernel), Vec::new());
            for mut piece in split(case.bytes, rng) {
                while !piece.is_empty() {
                    let longest = 2 << rng.u8(..9);
                    let mut slice = vec![Capture::default(); rng.usize(..longest)];
                    let filled = scanner.fill(piece, &mut slice);
                    assert!(filled.consumed == piece.len() || filled.written == slice.len(), "{}", case.name);
                    captures.extend_from_slice(&slice[..filled.written]);
                    piece = &piece[filled.consumed..];
                }
            }
            let (last, end) = scanner.finish_fill();
            captures.extend(last);
            assert_same(&rows(&captures), &case.naive.captures(case.tokens), &case.name);
            assert_eq!((end.cut_off(), end.bytes()), (case.cut_off, 6000), "{}", case.name);
        },
    );
}

#[test]
fn chosen_kinds_keep_their_times() {
    for_each_case(
        6,
        |_| vec![9000],
        |case, rng| {
            let kinds: Vec<_> = case.naive.arch().kinds().filter(|_| rng.u8(..4) == 0).collect();
            let mut expected = case.tokens.to_vec();
            expected.retain(|row| kinds.iter().any(|kind| *kind == row.kind));
            let filter = Filter::new(case.naive.arch(), kinds.iter().copied());
            let decoder = ColumnDecoder::with_kernel(case.naive.arch(), case.kernel);
            assert_same(&decode_columns(decoder, Some(&filter), split(case.bytes, rng)).0, &expected, &case.name);
            let decoder = Decoder::with_kernel(case.naive.arch(), case.kernel).only(kinds);
            assert_same(&decode(decoder, split(case.bytes, rng)).0, &expected, &case.name);
        },
    );
}

/// Small enough for an emulated CPU.
#[test]
fn short_streams_are_counted_in_columns() {
    for_each_case(8, |rng| vec![rng.usize(200..700)], check_census);
}

#[test]
fn long_streams_are_counted_in_columns() {
    for_each_case(9, |_| vec![24_000], check_census);
}

fn check_census(case: &Case, rng: &mut Rng) {
    let mut decoder = ColumnDecoder::with_kernel(case.naive.arch(), case.kernel);
    let mut columns = Columns::new();
    let mut census = Census::new();
    let (early, late) = case.bytes.split_at(rng.usize(..case.bytes.len()));
    for piece in [early, late] {
        decoder.feed(piece, &mut columns);
        census.push_columns(&columns);
    }
    decoder.finish(&mut columns);
    census.push_columns(&columns);

    let mut expected = BTreeMap::new();
    case.tokens.iter().for_each(|row| *expected.entry(row.kind).or_insert(0) += 1);
    let counts: BTreeMap<_, _> = census.by_kind().into_iter().map(|(kind, count)| (kind.name(), count)).collect();
    assert_eq!(counts, expected, "{}", case.name);
    assert_eq!(census.captures(), case.naive.captures(case.tokens).len() as u64, "{}", case.name);
    assert_eq!(census.last_time(), case.tokens.last().and_then(|row| row.time), "{}", case.name);
}

#[test]
fn a_finished_decoder_starts_afresh_and_offsets_can_start_later() {
    for_each_case(
        7,
        |_| vec![1301],
        |case, rng| {
            // A record counts nibbles, so the low half of its place runs out at 2 GiB.
            let start = [8, (1 << 31) - 600][rng.usize(..2)];
            let mut decoder = Decoder::with_kernel(case.naive.arch(), case.kernel).starting_at(start);
            let mut tokens = Vec::new();
            decoder.feed(case.bytes, &mut tokens);
            assert_eq!(decoder.finish(&mut tokens).bytes(), start + 1301);
            let later: Vec<_> =
                case.tokens.iter().map(|row| Row { bit_offset: row.bit_offset + 8 * start, ..*row }).collect();
            assert_same(&rows(&tokens), &later, &case.name);
            assert_same(&decode(decoder, [case.bytes]).0, case.tokens, &case.name);

            let mut decoder = ColumnDecoder::with_kernel(case.naive.arch(), case.kernel).starting_at(start);
            assert_same(&decode_columns(decoder.clone(), None, [case.bytes]).0, &later, &case.name);
            decoder.feed(case.bytes, &mut Columns::new());
            assert_eq!(decoder.finish(&mut Columns::new()).bytes(), start + 1301);
            assert_same(&decode_columns(decoder, None, [case.bytes]).0, case.tokens, &case.name);
        },
    );
}

/// AMD's own test of the continuation: three bytes after WAVE_START_EXT, and then an EVENT.
#[test]
fn an_event_follows_a_continuation() {
    let bytes = [0x1C, 0, 0, 0, 0, 0x01, 0x03, 0x00, 0x61, 0, 0];
    let (captures, _) = scan(Scanner::new("mi400".parse().unwrap()), [&bytes[..]]);
    assert_eq!(captures, [Row { bit_offset: 64, kind: "EVENT", bits: 0x61, time: None }]);
}

#[test]
fn a_backend_that_the_cpu_lacks_is_an_error() {
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    assert!(foreign.parse::<Kernel>().unwrap_err().to_string().starts_with("this CPU cannot run the"));
    assert!("sse9".parse::<Kernel>().unwrap_err().to_string().starts_with("unknown SIMD backend \"sse9\""));
}

/// CI sets this, so that a run on an emulator cannot pass without the backend that it is there for.
#[test]
fn the_best_backend_is_the_expected_one() {
    assert_eq!(Kernel::available().last().unwrap().name(), "scalar");
    if let Ok(expected) = std::env::var("SQTT_TEST_KERNEL") {
        assert_eq!(Kernel::best().name(), expected);
    }
}
