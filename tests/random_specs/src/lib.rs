//! Any spec that passes the check works: seeded random specs, compiled or loaded, held to a naive walk on every backend.

#![cfg(test)]

mod description;
mod naive;
mod roles;

mod generations {
    sqtt::include_generations!();
}

use std::collections::BTreeSet;

use description::{Description, Row};
use fastrand::Rng;
use naive::Seen;
use sqtt::{Arch, ColumnDecoder, Columns, Decoder, Kernel, Record, Scanner, Synth};

/// Streams per spec. Each is read whole and in pieces, by the scanner and the decoder, under every kernel.
const STREAMS: u64 = 24;

/// Each description with its compiled generation, and again with the one loaded from its file.
fn compiled_and_loaded() -> impl Iterator<Item = (Description, Arch)> {
    let compiled = Description::all().zip(generations::ALL.iter().copied());
    compiled.chain(Description::all().zip(generations::ALL.iter().map(|&arch| loaded(arch))))
}

/// The generation that the file of a compiled one gives at run time.
fn loaded(compiled: Arch) -> Arch {
    let is_random = compiled.name().starts_with("random");
    let folder =
        if is_random { concat!(env!("OUT_DIR"), "/specs") } else { concat!(env!("CARGO_MANIFEST_DIR"), "/awkward") };
    sqtt::spec::Spec::open(format!("{folder}/{compiled}.toml")).unwrap().arch()
}

/// The backends that differ for `arch`. A loaded generation has only scalar code.
fn backends(arch: Arch) -> &'static [Kernel] {
    if generations::ALL.contains(&arch) { Kernel::available() } else { &Kernel::available()[..1] }
}

#[test]
fn a_loaded_spec_has_the_constants_of_the_compiled_one_and_makes_up_the_same_trace() {
    for &arch in generations::ALL {
        let [compiled, loaded] = [arch, loaded(arch)];
        assert_ne!(compiled, loaded);
        let constants = |arch| format!("{:?}", sqtt::__private::layout_of(arch));
        assert_eq!(constants(loaded), constants(compiled));
        assert_eq!(Synth::new(loaded).bytes(4000).to_vec(), Synth::new(compiled).bytes(4000).to_vec(), "{arch}");
    }
}

/// Random bytes, or tokens in which a few rows dominate, so that kernels meet both sparse and dense stretches.
fn stream(spec: &Description, rng: &mut Rng) -> Vec<u8> {
    let length = if rng.bool() { rng.usize(..300) } else { rng.usize(..6000) };
    if rng.u8(..4) == 0 {
        return (0..length).map(|_| rng.u8(..)).collect();
    }
    let quiet: Vec<&Row> = spec.rows.iter().filter(|row| !row.capture && !row.continues).collect();
    let mut bits: Vec<bool> = Vec::new();
    while bits.len() < 8 * length {
        let pool = if rng.bool() { quiet.clone() } else { spec.rows.iter().collect() };
        let favourites: Vec<&Row> = (0..rng.usize(1..5)).filter_map(|_| rng.choice(&pool).copied()).collect();
        for _ in 0..rng.usize(1..200) {
            let favourite = rng.choice(&favourites).filter(|_| rng.u8(..40) > 0);
            let key = favourite.map_or(rng.u32(..256), |row| (row.pattern | (rng.u32(..) << row.prefix)) % 256);
            let row = spec.row_of(key);
            let token = (rng.u128(..) << 8) | u128::from(key);
            bits.extend((0..row.map_or(spec.unit, |row| row.bits)).map(|n| (token >> n) & 1 == 1));
            while row.is_some_and(|row| row.continues) && rng.u8(..3) > 0 {
                bits.extend((0..spec.unit.max(8)).map(|n| n == 0 || rng.bool()));
            }
        }
    }
    bits.chunks(8).take(length).map(|byte| byte.iter().rfold(0, |high, &bit| (high << 1) | u8::from(bit))).collect()
}

fn pieces<'a>(mut stream: &'a [u8], longest: usize, rng: &mut Rng) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    while !stream.is_empty() {
        let length = if longest == usize::MAX { longest } else { rng.usize(..=longest) };
        pieces.extend(stream.split_off(..length.min(stream.len())));
    }
    pieces
}

#[track_caller]
fn assert_same(found: &[impl Record], expected: &[Seen], arch: Arch, context: &str) {
    let payload = arch.field("payload").unwrap();
    for (index, (token, expected)) in found.iter().zip(expected).enumerate() {
        let (offset, kind, bits) = (token.bit_offset(), token.kind().to_string(), token.bits());
        let seen = Seen { offset, kind, bits, payload: payload.get(token), time: token.known_time() };
        assert_eq!(&seen, expected, "token {index} of {context}");
    }
    assert_eq!(found.len(), expected.len(), "the count of {context}");
}

#[test]
fn every_kernel_agrees_with_a_naive_walk() {
    for (spec, arch) in compiled_and_loaded() {
        assert_eq!(spec.name, arch.name());
        let (mut captures_seen, mut tokens_seen) = (0, 0);
        for seed in 0..STREAMS {
            let rng = &mut Rng::with_seed(seed);
            let stream = stream(&spec, rng);
            let expected = spec.walk(&stream);
            (captures_seen, tokens_seen) =
                (captures_seen + expected.captures.len(), tokens_seen + expected.tokens.len());
            for (&kernel, longest) in backends(arch).iter().flat_map(|kernel| [usize::MAX, 700, 9].map(|n| (kernel, n)))
            {
                let context = format!("{arch}, stream {seed}, on {kernel}, in pieces of up to {longest} bytes");
                let (mut scanner, mut captures) = (Scanner::with_kernel(arch, kernel), Vec::new());
                let (mut decoder, mut tokens) = (Decoder::with_kernel(arch, kernel), Vec::new());
                let mut column_decoder = ColumnDecoder::with_kernel(arch, kernel);
                let mut columns = Columns::new();
                let mut from_columns = Vec::new();
                for piece in pieces(&stream, longest, rng) {
                    column_decoder.feed(piece, &mut columns);
                    from_columns.extend(columns.iter().map(|found| found.token()));
                    scanner.feed(piece, &mut captures);
                    decoder.feed(piece, &mut tokens);
                }
                let ends = [scanner.finish(&mut captures), decoder.finish(&mut tokens)];
                column_decoder.finish(&mut columns);
                from_columns.extend(columns.iter().map(|found| found.token()));
                assert_same(&from_columns, &expected.tokens, arch, &format!("the columns of {context}"));
                assert_same(&captures, &expected.captures, arch, &format!("the scan of {context}"));
                assert_same(&tokens, &expected.tokens, arch, &format!("the decode of {context}"));
                assert_eq!(ends.map(|end| end.cut_off()), [expected.cut_off; 2], "the end of {context}");
            }
            for &kernel in backends(arch) {
                let kinds: Vec<_> = arch.kinds().filter(|_| rng.u8(..3) == 0).collect();
                let (mut decoder, mut tokens) = (Decoder::with_kernel(arch, kernel).only(kinds.clone()), Vec::new());
                decoder.feed(&stream, &mut tokens);
                decoder.finish(&mut tokens);
                let mut wanted = expected.tokens.clone();
                wanted.retain(|token| kinds.iter().any(|kind| kind.name() == token.kind));
                assert_same(&tokens, &wanted, arch, &format!("{kinds:?} of {arch}, stream {seed}, on {kernel}"));
            }
        }
        assert!(captures_seen > 100 && tokens_seen > 1000, "{arch}: {captures_seen} captures, {tokens_seen} tokens");
    }
}

#[test]
fn threads_give_what_one_thread_gives() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (spec, arch) in compiled_and_loaded() {
        // Long enough to be cut into parts.
        let rng = &mut Rng::with_seed(0);
        let stream: Vec<u8> = (0..8).flat_map(|_| stream(&spec, rng)).collect();
        let stream: Vec<u8> = stream.into_iter().cycle().take(700_000).collect();

        let (mut decoder, mut tokens) = (Decoder::new(arch), Vec::new());
        decoder.feed(&stream, &mut tokens);
        let end = decoder.finish(&mut tokens);
        let (mut scanner, mut captures) = (Scanner::new(arch), Vec::new());
        scanner.feed(&stream, &mut captures);
        scanner.finish(&mut captures);

        let (mut threads_tokens, mut threads_captures) = (Vec::new(), Vec::new());
        let ends = pool.install(|| {
            let decoded = Decoder::new(arch).read(&stream[..], append_to(&mut threads_tokens));
            [decoded, Scanner::new(arch).read(&stream[..], append_to(&mut threads_captures))].map(Result::unwrap)
        });
        assert!(threads_tokens == tokens && threads_captures == captures && ends == [end; 2], "{arch}");
    }
}

fn append_to<R: Record>(all: &mut Vec<R>) -> impl FnMut(&[R]) -> std::io::Result<()> {
    |batch| {
        all.extend_from_slice(batch);
        Ok(())
    }
}

#[test]
fn synth_writes_every_kind_of_every_spec() {
    for (spec, &arch) in Description::all().zip(generations::ALL) {
        let walk = spec.walk(&Synth::new(arch).bytes(8000).to_vec());
        let written: BTreeSet<&str> = walk.tokens.iter().map(|token| token.kind.as_str()).collect();
        let rows = (0..256).filter_map(|key| spec.row_of(key)).filter(|row| !row.padding);
        assert_eq!(written, rows.map(|row| row.kind.as_str()).collect(), "{arch}");
    }
}

#[test]
fn the_specs_cover_every_shape() {
    let specs: Vec<Description> = Description::all().collect();
    for unit in [4, 8, 16] {
        let of_unit = || specs.iter().filter(|spec| spec.unit == unit);
        let has = |wanted: fn(&Row) -> bool| of_unit().flat_map(|spec| &spec.rows).any(wanted);
        assert!(has(|row| row.bits == 128) && has(|row| row.continues) && has(|row| row.padding));
        assert!(has(|row| row.table.is_some()) && has(|row| row.bias > 0) && has(|row| row.only_if_payload.is_some()));
        assert!(has(|row| row.time.is_some_and(|(_, end)| end > 64)));
        assert!(of_unit().any(|spec| spec.rows.iter().all(|row| !row.continues)));
        assert!(of_unit().any(|spec| spec.anchoring.is_some()));
        assert!(of_unit().any(|spec| spec.rows.iter().all(|row| row.prefix <= 4)));
    }
}

#[test]
fn names_that_rust_has_other_uses_for_work() {
    use generations::match_2::{ARCH, enums, kinds, tokens};

    let mut found = Vec::new();
    Decoder::new(ARCH).feed(&[0x21, 0x01, 0xFA, 0xFA], &mut found);
    let option = tokens::Option::new(&found[0]).unwrap();
    assert_eq!((ARCH.name(), option.r#type(), option.r#gen()), ("Match-2", enums::Result::Some(2), true));
    assert_eq!((found[1].kind(), tokens::Fn::new(&found[1]).unwrap().r#match()), (kinds::FN, 31));
}

#[test]
fn a_full_slice_resumes_inside_a_continuation_at_captured_padding() {
    // WAVE_START_EXT, four NOPs, a continuation byte that could pass for a REG, and two more NOPs.
    let stream = [0x1C, 0, 0, 0, 0, 0x00, 0x00, 0x09, 0x00];
    let (mut scanner, mut rest, mut offsets) = (Scanner::new(generations::watched::ARCH), &stream[..], Vec::new());
    while !rest.is_empty() {
        let mut slot = [sqtt::Capture::default()];
        let filled = scanner.fill(rest, &mut slot);
        offsets.extend(slot[..filled.written].iter().map(|capture| capture.bit_offset()));
        rest = &rest[filled.consumed..];
    }
    offsets.extend(scanner.finish_fill().0.map(|capture| capture.bit_offset()));
    assert_eq!(offsets, [40, 44, 48, 52, 64, 68]);
}
