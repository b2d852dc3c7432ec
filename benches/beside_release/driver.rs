//! Times scans and decodes of one file, and prints `job backend records nanoseconds` for each.
//!
//! `run.py` builds this against the release and against the checkout, so it uses only what the release had.

use std::hint::black_box;
use std::time::{Duration, Instant};

use sqtt::{Decoder, Header, Kernel, Scanner};

const SCAN_FEED: usize = 256 << 10;
const DECODE_FEED: usize = 16 << 10;
/// A job repeats for this long, and its best lap counts.
const TURN: Duration = Duration::from_millis(40);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args_os().nth(1).ok_or("usage: driver FILE.att")?)?;
    let header = Header::detect(&file)?;
    let bytes = &file[header.first_token()..];

    for &backend in Kernel::available() {
        let mut captures = Vec::new();
        time("scan", backend, || {
            let mut scanner = Scanner::with_kernel(header.arch(), backend);
            let feed = |piece| {
                captures.clear();
                scanner.feed(piece, &mut captures);
                black_box(&captures).len()
            };
            bytes.chunks(SCAN_FEED).map(feed).sum()
        });
        let mut tokens = Vec::new();
        time("decode", backend, || {
            let mut decoder = Decoder::with_kernel(header.arch(), backend);
            let feed = |piece| {
                tokens.clear();
                decoder.feed(piece, &mut tokens);
                black_box(&tokens).len()
            };
            bytes.chunks(DECODE_FEED).map(feed).sum()
        });
    }
    Ok(())
}

/// `run` does the job once, and returns how many records it found.
fn time(job: &str, backend: Kernel, mut run: impl FnMut() -> usize) {
    let mut best = Duration::MAX;
    let mut records = 0;
    let turn = Instant::now();
    while turn.elapsed() < TURN {
        let lap = Instant::now();
        records = run();
        best = best.min(lap.elapsed());
    }
    println!("{job} {backend} {records} {}", best.as_nanos());
}
