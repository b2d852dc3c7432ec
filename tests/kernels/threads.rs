//! One stream on several threads gives what it gives on one.

use std::io::{self, Read};

use fastrand::Rng;
use sqtt::{ColumnDecoder, Columns, Decoder, Scanner};

use crate::naive::Naive;
use crate::streams::{SHAPES, rounds, split, stream};
use crate::{assert_same, rows, tokens_in};

/// More than is read before the threads start.
const LEN: usize = 400_000;

/// Gives one piece at most for each read, as a pipe does.
fn piecewise<'a>(pieces: Vec<&'a [u8]>) -> impl Read + Send + 'a {
    struct Pieces<'a>(Vec<&'a [u8]>);
    impl Read for Pieces<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            match self.0.last_mut() {
                Some([]) => self.0.pop().map_or(Ok(0), |_| Err(io::ErrorKind::Interrupted.into())),
                Some(piece) => piece.read(buffer),
                None => Ok(0),
            }
        }
    }
    Pieces(pieces.into_iter().rev().collect())
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn collect<R: Copy>(into: &mut Vec<R>) -> impl FnMut(&[R]) -> io::Result<()> {
    |batch| {
        into.extend_from_slice(batch);
        Ok(())
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let rng = &mut Rng::with_seed(10);
    for (naive, round) in (0..rounds()).flat_map(|round| Naive::all().map(move |naive| (naive, round))) {
        let bytes: Vec<u8> = (0..16).flat_map(|part| stream(&naive, SHAPES[part % 4], LEN / 16, rng)).collect();
        let (expected, cut_off) = naive.decode(&bytes);
        for threads in [1, 2, rng.usize(3..9)] {
            let case = format!("{} on {threads} threads, round {round}", naive.name);
            let (arch, pieces) = (naive.arch(), if threads == 2 { vec![&bytes[..]] } else { split(&bytes, rng) });
            let (mut captures, mut tokens, mut chosen) = (Vec::new(), Vec::new(), Vec::new());
            let mut from_columns = Vec::new();
            let take_columns = |columns: &Columns| {
                from_columns.extend(tokens_in(columns, None));
                Ok(())
            };
            let ends = on_threads(threads, || {
                [
                    Scanner::new(arch).read(piecewise(pieces.clone()), collect(&mut captures)),
                    Decoder::new(arch).read(piecewise(pieces.clone()), collect(&mut tokens)),
                    ColumnDecoder::new(arch).read(piecewise(pieces.clone()), take_columns),
                    Decoder::new(arch).only(arch.kind("REG")).read(piecewise(pieces), collect(&mut chosen)),
                ]
            });
            assert_same(&rows(&captures), &naive.captures(&expected), &case);
            assert_same(&rows(&tokens), &expected, &case);
            assert_same(&rows(&from_columns), &expected, &case);
            let registers: Vec<_> = expected.iter().filter(|row| row.kind == "REG").cloned().collect();
            assert_same(&rows(&chosen), &registers, &case);
            for end in ends.map(Result::unwrap) {
                assert_eq!((end.bytes(), end.cut_off()), (LEN as u64, cut_off), "{case}");
            }
        }
    }
}

/// Every nibble starts a 12-bit VALU_INST with a delta of 6, so the three framings never meet.
#[test]
fn framings_that_never_converge_stay_exact() {
    let (bytes, mut count) = (vec![0x33; 3 * LEN / 2], 0);
    let check = |batch: &[sqtt::Token]| {
        for token in batch {
            assert_eq!((token.bit_offset(), token.time()), (12 * count, 6 * (count + 1)));
            count += 1;
        }
        io::Result::Ok(())
    };
    on_threads(3, || Decoder::new("gfx11".parse().unwrap()).read(&bytes[..], check)).unwrap();
    assert_eq!(count, LEN as u64);
}

#[test]
fn a_failed_read_comes_after_all_that_was_read() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let bytes = [0x09, 0, 0, 0, 0, 0, 0, 0].repeat(LEN / 8);
    for threads in [1, 3] {
        let mut captures = Vec::new();
        let scanner = Scanner::new("gfx12".parse().unwrap());
        let result = on_threads(threads, || scanner.read(bytes.chain(Broken), collect(&mut captures)));
        assert_eq!((result.unwrap_err().to_string().as_str(), captures.len()), ("unplugged", LEN / 8));
    }
}

#[test]
fn an_error_or_a_panic_in_the_sink_ends_an_endless_stream() {
    let read = |fail: fn() -> io::Result<()>| {
        let mut batches = 0;
        let sink = |_: &[_]| {
            batches += 1;
            if batches == 6 { fail() } else { Ok(()) }
        };
        let result = on_threads(4, || Scanner::new("gfx9".parse().unwrap()).read(io::repeat(0), sink));
        (result.unwrap_err().to_string(), batches)
    };
    assert_eq!(read(|| Err(io::Error::other("enough"))), ("enough".to_owned(), 6));
    assert!(std::panic::catch_unwind(|| read(|| panic!("a bug in the sink"))).is_err());
}
