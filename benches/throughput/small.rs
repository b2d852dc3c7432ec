//! Small inputs, beside the same workload in bulk.

use sqtt::{Decoder, Kernel};

use crate::race::{DECODE_FEED, Job, drain_decoder, race};
use crate::workloads::Workload;

const SMALL: usize = 4 << 10;
const TARGET: f64 = 0.5;

pub fn print_heading() {
    println!("\nSmall inputs: speed over that in bulk, fed 4 KiB at a time and as 4 KiB streams (target {TARGET})");
}

pub fn measure(job: Job, workload: &Workload) {
    let (arch, bytes) = (workload.arch, workload.tokens());
    let streams = short_streams(workload, &bytes);
    print!("{:<8}{:<8}{:<8}", job.name(), arch, workload.mix);
    for &kernel in crate::vector_kernels() {
        let contenders = [
            job.contender(arch, kernel, vec![&bytes], job.bulk_feed()).named("bulk"),
            job.contender(arch, kernel, vec![&bytes], SMALL).named("fed"),
            job.contender(arch, kernel, streams.clone(), SMALL).named("streams"),
        ];
        let results = race(bytes.len(), contenders);
        let covered = streams.iter().map(|stream| stream.len()).sum::<usize>() as f64 / bytes.len() as f64;
        let (fed, short) =
            (results.speed("fed") / results.speed("bulk"), covered * results.speed("streams") / results.speed("bulk"));
        print!("  {kernel} {fed:4.2} {short:4.2} {:<6}", crate::verdict(fed.min(short) >= TARGET));
    }
    println!();
}

/// The workload as streams of 4 KiB, each of which starts on a token.
fn short_streams<'a>(workload: &Workload, bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let (mut streams, mut next) = (Vec::new(), 0);
    drain_decoder(Decoder::with_kernel(workload.arch, Kernel::best()), bytes, DECODE_FEED, &mut Vec::new(), |tokens| {
        for start in
            tokens.iter().filter(|token| token.bit_offset() % 8 == 0).map(|token| token.bit_offset() as usize / 8)
        {
            if start >= next {
                streams.extend(bytes.get(start..start + SMALL));
                next = start + SMALL;
            }
        }
        0
    });
    streams
}
