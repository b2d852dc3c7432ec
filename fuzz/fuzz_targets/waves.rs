//! Dispatches, waves and the timeline, on any bytes.

#![no_main]

use std::io::{self, Cursor};

use sqtt::container::Opener;
use sqtt::timeline::Timeline;
use sqtt::{Decoder, Dispatch, Dispatches, Scanner, Token, Wave, Waves};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [arch, batch, stream @ ..] = input else { return };
    let arch = sqtt_fuzz::arch(*arch);
    let (mut decoder, mut tokens) = (Decoder::new(arch), Vec::new());
    decoder.feed(stream, &mut tokens);
    decoder.finish(&mut tokens);

    let interpret = |batches: &mut dyn Iterator<Item = &[Token]>| {
        let (mut dispatches, mut waves) = (Dispatches::new(arch), Waves::new(arch));
        let mut found: (Vec<Dispatch>, Vec<Wave>) = Default::default();
        for batch in batches {
            dispatches.push(batch, &mut found.0);
            waves.push(batch, &mut found.1);
        }
        waves.finish(&mut found.1);
        found
    };
    let (dispatches, waves) = interpret(&mut std::iter::once(&tokens[..]));
    assert!(waves.iter().map(Wave::index).eq(0..waves.len() as u64));
    assert!(waves.iter().all(|wave| wave.start().is_some() || wave.end().is_some()));
    assert!(waves.iter().filter_map(Wave::dispatch).all(|index| index < dispatches.len() as u64));

    // Neither the batches nor the kinds that they do not ask for make a difference.
    let kinds: Vec<_> = Dispatches::kinds(arch).chain(Waves::kinds(arch)).collect();
    tokens.retain(|token| kinds.contains(&token.kind()));
    let in_batches = interpret(&mut tokens.chunks(usize::from(*batch) + 1));
    assert!(in_batches.0 == dispatches && in_batches.1 == waves);

    // A scan finds the same dispatches.
    let (mut scanner, mut captures, mut untimed) = (Scanner::new(arch), Vec::new(), Vec::new());
    scanner.feed(stream, &mut captures);
    scanner.finish(&mut captures);
    Dispatches::new(arch).push(&captures, &mut untimed);
    let gist = |dispatch: &Dispatch| (dispatch.bit_offset(), dispatch.entry(), dispatch.code_object(), dispatch.size());
    assert!(untimed.iter().map(gist).eq(dispatches.iter().map(gist)));

    let open = || Opener::new().force_arch(arch).read("fuzz", Cursor::new(stream.to_vec()));
    if let Some(Ok(stream)) = open().next() {
        let mut timeline = Timeline::new();
        let outcome = timeline.read(&stream).unwrap();
        let runs = sqtt::Runs::of_streams(open());
        let summary = sqtt::summary::read(runs, &sqtt::ReadOptions::new()).next().unwrap().unwrap();
        assert_eq!(summary.kernels.iter().map(|kernel| kernel.waves).sum::<u64>(), timeline.waves());
        assert_eq!(summary.bytes, outcome.bytes());
        timeline.write_perfetto(io::sink()).unwrap();
        let mut svg = Vec::new();
        timeline.write_svg(&mut svg).unwrap();
        assert!(!String::from_utf8(svg).unwrap().contains("NaN"));
    }
});
