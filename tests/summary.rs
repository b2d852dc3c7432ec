//! Holds a summary, which is put together from batches, to figures worked out from whole lists.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};

use sqtt::container::Opener;
use sqtt::summary::{Engine, Summaries, Summary, Verdict};
use sqtt::{Arch, Decoder, Encoder, Header, Instructions, Kernel, Mix, Synth, Token, WaveChange, WaveTracker};

/// Gives at most so many bytes at a time, and ends with an error if `fails`.
struct Trickle<R> {
    inner: R,
    piece: usize,
    fails: bool,
}

impl<R: Read> Read for Trickle<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.piece);
        match self.inner.read(&mut buffer[..len])? {
            0 if self.fails => Err(io::Error::other("the disk is gone")),
            len => Ok(len),
        }
    }
}

fn summarize(bytes: &[u8], piece: usize, fails: bool) -> Summary {
    let stream = Opener::new().read("-", Cursor::new(bytes.to_vec())).next().unwrap().unwrap();
    let reader = Trickle { inner: stream.reader().unwrap(), piece, fails };
    let mut summaries = Summaries::new();
    summaries.add(&stream, Engine::read(&stream, reader, Kernel::best()));
    summaries.finish().next().unwrap()
}

fn decode(bytes: &[u8]) -> Vec<Token> {
    let header = Header::detect(bytes).unwrap();
    let (mut decoder, mut tokens) = (Decoder::new(header.arch()), Vec::new());
    decoder.feed(&bytes[header.first_token()..], &mut tokens);
    decoder.finish(&mut tokens);
    tokens
}

#[test]
fn the_traced_unit_agrees_with_a_list_of_its_instructions() {
    for name in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        let arch: Arch = name.parse().unwrap();
        let bytes = Synth::new(arch).seed(7).bytes(40_000).to_vec();
        let (mut instructions, mut waves) = (Instructions::new(arch), WaveTracker::new(arch));
        let (mut mix, mut times, mut gaps) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
        let (mut latest, mut occupied) = (BTreeMap::new(), BTreeSet::new());
        // A synthetic trace follows the first unit: all of its SIMDs on gfx9, and the first on the others.
        let (simds, cycles_per_time) = if name == "gfx9" { (4, 4) } else { (1, 1) };
        for token in decode(&bytes).chunks(1) {
            instructions.push(token, |found| {
                *mix.entry(found.class()).or_insert(0) += 1;
                if let Some(slot) = found.slot() {
                    times.insert(found.time());
                    let before = latest.insert((found.simd().unwrap_or(0), slot), found.time());
                    gaps.extend(before.map(|before| found.time() - before));
                }
            });
            waves.push(token, |change| {
                if let WaveChange::Ended(wave) = change
                    && let place = wave.location()
                    && (place.array(), place.unit()) == (0, 0)
                    && place.simd() < simds
                {
                    latest.remove(&(place.simd(), place.slot()));
                    occupied.extend(wave.start().unwrap()..wave.end().unwrap());
                }
            });
        }
        gaps.sort_by_key(|&gap| Reverse(gap));
        let issuing = cycles_per_time * times.len();

        let unit = summarize(&bytes, usize::MAX, false).traced_unit.unwrap();
        assert_eq!(BTreeMap::from_iter(unit.mix.clone()), mix, "{arch}");
        assert_eq!(Vec::from_iter(unit.gaps.iter().map(|gap| gap.cycles)), gaps[..5], "{arch}");
        assert_eq!(
            [unit.occupied_cycles, unit.idle_cycles],
            [occupied.len(), occupied.len() - issuing].map(|n| n as u64)
        );
        for piece in [3, 61] {
            assert_eq!(summarize(&bytes, piece, false).traced_unit.unwrap(), unit, "{arch} in pieces of {piece}");
        }
    }
}

/// Random tokens name several slots at once, and recent waves from long before, which a made-up trace does not.
#[test]
fn random_instructions_agree_with_a_list_of_them() {
    let mut random = fastrand::Rng::with_seed(2);
    for (&arch, rarity) in Arch::all().iter().flat_map(|arch| [(arch, 1), (arch, 200)]) {
        let mut noise = Encoder::with_header(arch).unwrap().finish();
        noise.extend(std::iter::repeat_with(|| random.u8(..)).take(30_000));
        let mut encoder = Encoder::with_header(arch).unwrap();
        for token in decode(&noise) {
            // With few INST tokens, a batch seldom learns the list of recent waves by itself.
            let is_kept = match token.kind().name() {
                "INST" => random.usize(..rarity) == 0,
                name => ["VALU_INST", "IMM_ONE", "IMMEDIATE", "ISSUE"].contains(&name),
            };
            let fields: Vec<_> = token.fields().map(|field| (field.name(), field.value())).collect();
            // Some keys have an encoding that the encoder does not write.
            _ = is_kept && encoder.wait(random.u64(..8)).token(token.kind().name(), &fields).is_ok();
        }
        let bytes = encoder.finish();

        let mut mix = BTreeMap::new();
        let mut latest = BTreeMap::new();
        let mut gaps = Vec::new();
        Instructions::new(arch).push(&decode(&bytes), |found| {
            *mix.entry(found.class()).or_insert(0) += 1;
            if let Some(slot) = found.slot() {
                let before = latest.insert((found.simd(), slot), found.time());
                gaps.extend(before.map(|before| found.time() - before));
            }
        });
        gaps.sort_by_key(|&gap| Reverse(gap));
        for piece in [usize::MAX, 300] {
            let unit = summarize(&bytes, piece, false).traced_unit.unwrap();
            let case = format!("{arch}, one INST in {rarity}, in pieces of {piece}");
            assert_eq!(unit.mix.iter().map(|(_, count)| count).sum::<u64>(), mix.values().sum::<u64>(), "{case}");
            // Where a barrier is two tokens, the list gives it as a message, and its gap runs on to the next one.
            if !unit.barriers_are_inferred {
                assert_eq!(BTreeMap::from_iter(unit.mix), mix, "{case}");
                assert_eq!(Vec::from_iter(unit.gaps.iter().map(|gap| gap.cycles)), gaps[..5], "{case}");
            }
        }
    }
}

#[test]
fn no_figure_depends_on_where_batches_end() {
    let mut random = fastrand::Rng::with_seed(1);
    for &arch in Arch::all() {
        let mut bytes = Synth::new(arch).mix(Mix::Control).bytes(20_000).to_vec();
        let waves = summarize(&bytes, 17, false).kernels.iter().map(|kernel| kernel.waves).sum::<u64>();
        assert_eq!(waves, decode(&bytes).iter().filter(|token| token.kind() == "WAVE_END").count() as u64, "{arch}");

        bytes.extend(std::iter::repeat_with(|| random.u8(..)).take(280_000));
        let [whole, in_pieces] = [usize::MAX, 501].map(|piece| format!("{:#?}", summarize(&bytes, piece, false)));
        assert!(whole == in_pieces, "{arch}");
    }
}

#[test]
fn a_failed_read_keeps_what_came_before() {
    let bytes = Synth::new(Arch::all()[0]).bytes(5_000).to_vec();
    let [whole, failed] = [false, true].map(|fails| summarize(&bytes, 100, fails));
    assert!(matches!(failed.verdicts[..], [Verdict::Unreadable { .. }]), "{:?}", failed.verdicts);
    assert_eq!((failed.kernels[0].waves, failed.bytes), (whole.kernels[0].waves, whole.bytes));
}

#[test]
fn the_median_of_very_many_lives_is_close() {
    let mut encoder = Encoder::with_header("gfx12".parse().unwrap()).unwrap();
    for life in 1..=70_001 {
        encoder.token("WAVE_START", &[("count", 127)]).unwrap().wait(life).token("WAVE_END", &[]).unwrap();
    }
    let life = summarize(&encoder.finish(), usize::MAX, false).kernels[0].life.unwrap();
    assert_eq!((life.shortest, life.longest), (1, 70_001));
    assert!((35_001 - 16..35_001).contains(&life.median), "{life:?}");
}
