//! Made-up traces.

use std::collections::BTreeSet;

use sqtt::{Arch, Health, Mix, Synth};

use crate::read::{Trace, place};

const MIXES: [Mix; 2] = [Mix::Busy, Mix::Control];

#[test]
fn every_generation_gets_a_healthy_trace_with_every_kind_of_token() {
    for (&arch, mix) in Arch::all().iter().flat_map(|arch| MIXES.map(|mix| (arch, mix))) {
        for (seed, bytes) in [(0, 0), (1, 20_000)] {
            let trace = Synth::new(arch).mix(mix).seed(seed).bytes(bytes).to_vec();
            let header = sqtt::Header::detect(&trace).ok().filter(|header| header.arch() == arch);
            let bare = &trace[header.map_or(0, |header| header.first_token())..];
            let (mut decoder, mut tokens, mut health) = (sqtt::Decoder::new(arch), Vec::new(), Health::new());
            decoder.feed(bare, &mut tokens);
            decoder.finish(&mut tokens);
            health.check_opening(arch, bare, 0);
            health.push(&tokens);
            assert_eq!(health, Health::new(), "{arch}");
            let found: BTreeSet<_> = tokens.iter().map(|token| token.kind()).collect();
            let missing: Vec<_> = arch.kinds().filter(|kind| !found.contains(kind) && *kind != "NOP").collect();
            assert_eq!(missing, ["UNKNOWN"], "{arch}, {mix:?}");
        }
    }
}

#[test]
fn the_trace_tells_a_whole_story() {
    for name in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        for mix in MIXES {
            let trace = Trace::new(Synth::new(name.parse().unwrap()).mix(mix).dispatches(5).to_vec());
            let (dispatches, waves, clock) = (trace.dispatches(), trace.waves(), trace.real_time());
            assert_eq!(dispatches.iter().filter(|dispatch| dispatch.code_object().is_some()).count(), 5, "{name}");
            assert!(waves.iter().all(|wave| wave.lifetime().is_some()), "{name}");
            assert_eq!(waves.iter().map(|wave| wave.dispatch().unwrap()).collect::<BTreeSet<_>>().len(), 5);
            assert_eq!(trace.event_names().iter().filter(|name| **name == "CACHE_FLUSH").count(), 5);

            let last = *clock.samples().last().unwrap();
            let cycles_per_tick =
                (last.cycle() - clock.samples()[0].cycle()) as f64 / clock.ticks_at(last.cycle()).unwrap();
            assert_eq!((clock.frequency(), cycles_per_tick.round()), (Some(100_000_000), 20.0));

            let traced: Vec<_> = waves.iter().filter(|wave| place(wave)[..2] == [0, 0]).collect();
            let instructions = trace.instructions();
            assert!(instructions.len() > 100, "{name}");
            for found in instructions {
                let runs_it = |wave: &&sqtt::Wave| {
                    [found.simd().unwrap_or(0), found.slot().unwrap()] == place(wave)[2..]
                        && (wave.start()..=wave.end()).contains(&Some(found.time()))
                };
                assert!(traced.iter().any(runs_it), "{name}: {found:?}");
            }
        }
    }
}

#[test]
fn the_size_and_the_mix_are_those_asked_for() {
    for name in ["gfx9", "gfx12"] {
        for (mix, captured_percent) in [(Mix::Busy, 0..3), (Mix::Control, 30..70)] {
            let trace = Trace::new(Synth::new(name.parse().unwrap()).mix(mix).bytes(200_000).to_vec());
            assert!((180_000..220_000).contains(&trace.bytes.len()), "{name}, {mix:?}: {}", trace.bytes.len());
            let mut captures = Vec::new();
            sqtt::Scanner::new(trace.arch()).feed(trace.bare(), &mut captures);
            let percent =
                100 * captures.iter().map(|capture| capture.bit_len() as usize / 8).sum::<usize>() / trace.bytes.len();
            assert!(captured_percent.contains(&percent), "{name}, {mix:?}: {percent}%");
        }
    }
}

#[test]
fn the_seed_alone_chooses_the_trace() {
    let trace = |seed| Synth::new(Arch::all()[0]).bytes(5000).seed(seed).to_vec();
    assert_eq!(trace(1), trace(1));
    assert_ne!(trace(1), trace(2));
}
