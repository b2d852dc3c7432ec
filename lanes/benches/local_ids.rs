//! Times the fill against `memset` of the same buffer, and prints each ratio beside its target.
//!
//! `cargo bench -p gpu-lanes --no-default-features --features local-ids`
//!
//! It fails if the best kernel misses a target.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use gpu_lanes::local_ids::{Kernel, Request, TilingRule};

const ROUNDS: usize = 1500;
const CALLS_PER_ROUND: u32 = 1000;
/// No case may take longer than this many `memset`s, however slow Intel's code is on it.
const CEILING: f64 = 3.0;

/// SIMD width, register size, group, tiling, and the ratio of Intel's AVX2 code to `memset`.
type Case = (u32, u32, [u32; 3], Option<TilingRule>, f64);

const CASES: [Case; 6] = [
    (16, 32, [8, 8, 1], None, 4.6),
    (16, 32, [16, 16, 1], None, 2.9),
    (32, 32, [16, 16, 1], None, 3.1),
    (32, 64, [32, 32, 1], None, 2.0),
    (32, 32, [1, 1, 256], None, 14.0),
    (16, 32, [16, 16, 1], Some(TilingRule::Current), 35.0),
];

/// Aligned like a driver's heap, so that the figures do not depend on the allocator.
#[repr(align(4096))]
struct Heap([u8; 8192]);

/// The nanoseconds that one call takes, averaged over a round.
#[inline(never)]
fn time(buffer: &mut [u8], call: impl Fn(&mut [u8])) -> f64 {
    let start = Instant::now();
    for _ in 0..CALLS_PER_ROUND {
        call(black_box(&mut *buffer));
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS_PER_ROUND)
}

/// The best times of `memset`, `fill`, `layout` with `fill`, and each kernel, in that order.
///
/// Their rounds alternate, so that a change of clock speed falls on all alike.
fn measure(request: Request, buffer: &mut [u8]) -> Vec<f64> {
    let layout = request.layout().unwrap();
    let mut best = vec![f64::INFINITY; 3 + Kernel::available().count()];
    for _ in 0..ROUNDS {
        let mut round = vec![
            time(buffer, |buffer| buffer.fill(0)),
            time(buffer, |buffer| black_box(&layout).fill(buffer).unwrap()),
            time(buffer, |buffer| {
                black_box(&request).layout().unwrap().fill(buffer).unwrap();
            }),
        ];
        for kernel in Kernel::available() {
            round.push(time(buffer, |buffer| {
                black_box(&layout).fill_with(kernel, buffer).unwrap();
            }));
        }
        for (best, time) in best.iter_mut().zip(round) {
            *best = best.min(time);
        }
    }
    best
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    println!("Times over memset's. `fill` uses {}; `+layout` also checks the request.\n", Kernel::best());
    print!("simd, grf, group       bytes  memset ns  fill ns  target     fill  +layout");
    Kernel::available().for_each(|kernel| print!("{kernel:>9}"));
    println!();

    let mut heap = Heap([0; 8192]);
    let mut status = ExitCode::SUCCESS;
    for (simd, grf, size @ [x, y, z], rule, intel) in CASES {
        let request = Request::new(simd, size).grf_bytes(grf).images_only(rule);
        let bytes = request.layout().unwrap().buffer_bytes();
        let times = measure(request, &mut heap.0[..bytes]);
        let (memset, fill, target) = (times[0], times[1], intel.min(CEILING));

        let name = format!("{simd}, {grf}, {x}x{y}x{z} {}", rule.map_or("", |_| "tiled"));
        print!("{name:<22}{bytes:>6}{memset:>11.1}{fill:>9.1}{target:>8.1}");
        times[1..].iter().for_each(|time| print!("{:>9.2}", time / memset));
        if fill / memset <= target {
            println!("  met");
        } else {
            println!("  MISSED");
            status = ExitCode::FAILURE;
        }
    }
    status
}
