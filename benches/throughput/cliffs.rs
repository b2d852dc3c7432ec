//! Inputs that could make a vector backend slow, beside the scalar backend.

use sqtt::{Arch, Decoder, Kernel, Token};

use crate::race::{Job, race_for};

const LEN: usize = 2 << 20;
const TARGET: f64 = 0.8;

pub fn print_heading() {
    println!("\nCliffs: the lowest speed over the scalar kernel's (target {TARGET}) on random bytes, all padding,");
    println!("all captures, all continuations and a run of each token");
}

pub fn measure(job: Job, arch: Arch) {
    let mut lowest: Vec<_> = crate::vector_kernels().iter().map(|_| (f64::INFINITY, String::new())).collect();
    for (name, bytes) in inputs(arch) {
        let ours = |&kernel| job.contender(arch, kernel, vec![&bytes], job.bulk_feed());
        let results = race_for(3, bytes.len(), Kernel::available().iter().map(ours));
        for (kernel, lowest) in crate::vector_kernels().iter().zip(&mut lowest) {
            let ratio = results.speed(kernel.name()) / results.speed("scalar");
            if ratio < lowest.0 {
                *lowest = (ratio, name.clone());
            }
        }
    }
    print!("{:<8}{arch:<8}", job.name());
    for (kernel, (ratio, name)) in crate::vector_kernels().iter().zip(lowest) {
        print!("  {kernel} {ratio:4.2} {:<6} {name:<28}", crate::verdict(ratio >= TARGET));
    }
    println!();
}

fn inputs(arch: Arch) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut random = vec![0; LEN];
    fastrand::Rng::with_seed(1).fill(&mut random);
    let (mut tokens, mut captures) = (Vec::new(), Vec::new());
    Decoder::new(arch).feed(&random[..LEN / 16], &mut tokens);
    sqtt::Scanner::new(arch).feed(&random[..LEN / 16], &mut captures);

    let all_captures = pack(captures.iter().cycle().map(|capture| (capture.bits(), capture.bit_len())));
    // The token after which most bytes of 0xFF disappear is one that can have a continuation.
    let opened = |token: &Token| [pack_one(token), vec![0xFF; 64]].concat();
    let survivors = |bytes: &Vec<u8>| {
        let mut tokens = Vec::new();
        Decoder::new(arch).feed(bytes, &mut tokens);
        tokens.len()
    };
    let examples: Vec<Token> =
        arch.kinds().filter_map(|kind| tokens.iter().find(|token| token.kind() == kind)).copied().collect();
    let mut continuations = examples.iter().map(opened).min_by_key(survivors).unwrap_or_default();
    continuations.resize(LEN, 0xFF);

    let fixed = [
        ("random bytes", random),
        ("all padding", vec![0; LEN]),
        ("all captures", all_captures),
        ("all continuations", continuations),
    ];
    let runs = examples
        .into_iter()
        .map(|token| (format!("a run of {}", token.kind()), pack(std::iter::repeat((token.bits(), token.bit_len())))));
    fixed.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)).chain(runs)
}

fn pack_one(token: &Token) -> Vec<u8> {
    token.bits().to_le_bytes()[..token.bit_len().div_ceil(8) as usize].to_vec()
}

/// [`LEN`] bytes of these tokens, each given as its bits and its length.
fn pack(tokens: impl Iterator<Item = (u128, u32)>) -> Vec<u8> {
    let nibbles: Vec<u8> =
        tokens.flat_map(|(bits, len)| (0..len / 4).map(move |i| (bits >> (4 * i)) as u8 & 15)).take(2 * LEN).collect();
    nibbles.chunks_exact(2).map(|pair| pair[0] | pair[1] << 4).collect()
}
