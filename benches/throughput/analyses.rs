//! What is built on a scan or a decode, beside the bare scan or decode.

use sqtt::{Decoder, Dispatches, Kernel, Scanner, Waves};

use crate::race::{Contender, DECODE_FEED, Job, SCAN_FEED, drain_decoder, drain_scanner, race};
use crate::workloads::Workload;

pub fn print_heading() {
    println!("\nOn the best kernel: waves and a decode of wave tokens only over a full decode (target 1),");
    println!("and untimed dispatches over a scan (target 0.5)");
}

pub fn measure(workload: &Workload) {
    let (arch, bytes) = (workload.arch, &workload.tokens());
    let wave_decoder = move || Decoder::new(arch).only(Waves::kinds(arch));

    let mut tokens = Vec::new();
    let only = move || drain_decoder(wave_decoder(), bytes, DECODE_FEED, &mut tokens, <[_]>::len);
    let (mut tokens, mut rows) = (Vec::new(), Vec::new());
    let waves = move || {
        let mut waves = Waves::new(arch);
        drain_decoder(wave_decoder(), bytes, DECODE_FEED, &mut tokens, |tokens| {
            rows.clear();
            waves.push(tokens, &mut rows);
            rows.len()
        })
    };
    let (mut captures, mut rows) = (Vec::new(), Vec::new());
    let dispatches = move || {
        let mut dispatches = Dispatches::new(arch);
        drain_scanner(Scanner::new(arch), bytes, SCAN_FEED, &mut captures, |captures| {
            rows.clear();
            dispatches.push(captures, &mut rows);
            rows.len()
        })
    };
    let bare = [Job::Scan, Job::Decode]
        .map(|job| job.contender(arch, Kernel::best(), vec![bytes], job.bulk_feed()).named(job.name()));
    let built =
        [Contender::new("waves", waves), Contender::new("only", only), Contender::new("dispatches", dispatches)];
    let results = race(bytes.len(), bare.into_iter().chain(built));

    print!("{arch:<8}{:<8}", workload.mix);
    for (name, base, target) in [("waves", "decode", 1.0), ("only", "decode", 1.0), ("dispatches", "scan", 0.5)] {
        let ratio = results.speed(name) / results.speed(base);
        print!("  {name} {ratio:4.2} {:<6}", crate::verdict(ratio >= target));
    }
    println!();
}
