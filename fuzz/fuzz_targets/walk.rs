//! Records, the walk and hot spots, on any bytes over any code.

#![no_main]

use sqtt::hotspots::{Hotspots, Profile, Totals};
use sqtt::{Decoder, GpuAddress, Header, InstructionRecord, Site, Token, Walk, Walked, WaveState};

/// One of each kind of instruction that the walk tells apart, on any generation.
const TEXTS: [&str; 24] = [
    "s_add_u32 s0, s0, 1",
    "v_add_f32 v0, v0, v0",
    "s_load_dword s0, s[0:1], 0x0",
    "global_load_dword v0, v1, s[0:1]",
    "buffer_store_dword v0, off, s[0:3], 0",
    "flat_load_dword v0, v[0:1]",
    "ds_read_b32 v0, v1",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
    "s_wait_loadcnt_dscnt 0x100",
    "s_waitcnt_vscnt s0, 0x0",
    "s_nop 0",
    "s_delay_alu 0",
    "s_barrier",
    "s_barrier_wait -1",
    "s_barrier_wait 0",
    "s_sendmsg_rtn_b32 s0",
    "s_cbranch_scc1 2",
    "s_cbranch_scc1 -4",
    "s_branch -9",
    "s_swappc_b64 s[0:1], s[2:3]",
    "v_mfma_scale_f32_16x16x128_f8f6f4",
    "v_mov_b64 v[0:1], 0",
    ".long 0",
    "s_endpgm",
];

/// A wave's number, some of its records, and their addresses.
type Seen = (u64, Vec<InstructionRecord>, Vec<Option<u64>>);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([arch, batch, piece_len, code @ ..], stream)) = input.split_first_chunk::<35>() else { return };
    let arch = sqtt_fuzz::arch(*arch);
    let header = Header::detect_among(&[arch], stream).ok();
    let mut tokens = Vec::new();
    let mut decoder = Decoder::new(arch);
    decoder.feed(&stream[header.map_or(0, |header| header.first_token())..], &mut tokens);
    decoder.finish(&mut tokens);

    // The code repeats in every 4 KiB, and has nothing in the last quarter.
    let texts = |address: GpuAddress| {
        let word = address.absolute() as usize / 4 % 1024;
        (word < 768).then(|| (4, TEXTS[usize::from(code[word % code.len()]) % TEXTS.len()].to_owned()))
    };
    let read = |batches: &mut dyn Iterator<Item = &[Token]>| {
        let mut walk = Walk::with_texts(arch, header, None, texts).piece_len(usize::from(*piece_len));
        let mut profile = Profile::new();
        let mut seen: Vec<Seen> = Vec::new();
        let mut visit = |walked: Walked| {
            if let Walked::Piece(piece) = walked {
                profile.add(&piece);
                WaveState::timeline(piece.wave(), piece.records());
                let addresses = piece.records().iter().map(|record| piece.site(record).map(Site::address));
                seen.push((piece.wave().number(), piece.records().to_vec(), addresses.collect()));
            }
        };
        batches.for_each(|batch| walk.push(batch, &mut visit));
        walk.finish(tokens.last().map_or(0, Token::time), &mut visit);
        (seen, Hotspots::of([profile]))
    };
    let (seen, hotspots) = read(&mut std::iter::once(&tokens[..]));
    assert!(read(&mut tokens.chunks(usize::from(*batch) + 1)).0 == seen);

    let records: usize = seen.iter().map(|(_, records, _)| records.len()).sum();
    assert_eq!(hotspots.kernels.iter().map(|kernel| kernel.totals.hits).sum::<u64>(), records as u64);
    for kernel in &hotspots.kernels {
        assert_eq!(kernel.lines().iter().map(|line| line.totals).sum::<Totals>(), kernel.placed);
        let charged = kernel.charged_to_loads();
        assert_eq!(charged.instructions.iter().map(|instruction| instruction.totals).sum::<Totals>(), kernel.placed);
        assert!(kernel.loops.iter().all(|found| found.iterations <= found.totals.hits));
    }
});
