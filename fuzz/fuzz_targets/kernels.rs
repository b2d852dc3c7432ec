//! Every kernel of this CPU, fed at random splits, against the scalar kernel fed at once.

#![no_main]

use sqtt::{Capture, ColumnDecoder, Columns, Decoder, End, Filter, Kernel, Kind, Scanner};
use sqtt_fuzz::Random;

/// Streams are up to 2 to this power bytes long, which is several of the largest tiles that a kernel works on.
const STREAM_BITS: usize = 17;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[arch, seed @ ..], body)) = input.split_first_chunk::<9>() else { return };
    let (arch, mut random) = (sqtt_fuzz::arch(arch), Random(u64::from_le_bytes(seed)));
    let stream = expand(body, &mut random);
    let all_kinds = random.below(2) == 0;
    let kinds: Vec<Kind> = arch.kinds().filter(|_| all_kinds || random.below(4) == 0).collect();

    let scan = |kernel, pieces: &[Box<[u8]>]| {
        let (mut scanner, mut captures) = (Scanner::with_kernel(arch, kernel), Vec::new());
        pieces.iter().for_each(|piece| scanner.feed(piece, &mut captures));
        (scanner.finish(&mut captures), captures)
    };
    let decode = |kernel, pieces: &[Box<[u8]>]| {
        let (decoder, mut tokens) = (Decoder::with_kernel(arch, kernel), Vec::new());
        let mut decoder = if all_kinds { decoder } else { decoder.only(kinds.iter().copied()) };
        pieces.iter().for_each(|piece| decoder.feed(piece, &mut tokens));
        (decoder.finish(&mut tokens), tokens)
    };

    let filter = Filter::new(arch, kinds.iter().copied());
    let decode_columns = |kernel, pieces: &[Box<[u8]>]| {
        let mut decoder = ColumnDecoder::with_kernel(arch, kernel);
        let mut columns = Columns::new();
        let mut tokens = Vec::new();
        for piece in pieces {
            decoder.feed(piece, &mut columns);
            tokens.extend(columns.select(&filter).map(|found| found.token()));
        }
        let end = decoder.finish(&mut columns);
        tokens.extend(columns.select(&filter).map(|found| found.token()));
        (end, tokens)
    };

    let (scalar, whole) = ("scalar".parse().unwrap(), [stream.as_slice().into()]);
    let (captures, tokens) = (scan(scalar, &whole), decode(scalar, &whole));
    for &kernel in Kernel::available() {
        let pieces = split(&stream, &mut random);
        assert!(scan(kernel, &pieces) == captures, "{kernel} scans {arch} differently");
        assert!(decode(kernel, &pieces) == tokens, "{kernel} decodes {arch} differently");
        assert!(decode_columns(kernel, &pieces) == tokens, "{kernel} gives other columns of {arch}");
        let filled = fill(Scanner::with_kernel(arch, kernel), &pieces, 16 * random.size(8));
        assert!(filled == captures, "{kernel} fills a slice with {arch} captures differently");
    }
});

/// `body`, then runs of its slices, of padding and of noise. The fuzzer's own inputs are far smaller than a tile.
fn expand(body: &[u8], random: &mut Random) -> Vec<u8> {
    let (mut stream, len) = (body.to_vec(), random.size(STREAM_BITS));
    while stream.len() < len {
        let run = random.size(STREAM_BITS - 2).min(len - stream.len());
        match random.below(8) {
            0 => stream.extend(std::iter::repeat_n(0, run)),
            2.. if !body.is_empty() => {
                let slice = body[random.below(body.len())..].iter().take(random.size(10));
                stream.extend(slice.cycle().take(run));
            }
            _ => stream.extend((0..run).map(|_| random.below(256) as u8)),
        }
    }
    stream
}

/// Each piece is an allocation of its own, so AddressSanitizer sees a read past either end.
fn split(mut stream: &[u8], random: &mut Random) -> Vec<Box<[u8]>> {
    let mut pieces = Vec::new();
    while !stream.is_empty() {
        let (piece, rest) = stream.split_at((random.size(STREAM_BITS) - 1).min(stream.len()));
        pieces.push(piece.into());
        stream = rest;
    }
    pieces
}

fn fill(mut scanner: Scanner, pieces: &[Box<[u8]>], room: usize) -> (End, Vec<Capture>) {
    let (mut slice, mut captures) = (vec![Capture::default(); room], Vec::new());
    for mut piece in pieces.iter().map(|piece| &**piece) {
        while !piece.is_empty() {
            let filled = scanner.fill(piece, &mut slice);
            captures.extend(&slice[..filled.written]);
            piece = &piece[filled.consumed..];
        }
    }
    (scanner.finish(&mut captures), captures)
}
