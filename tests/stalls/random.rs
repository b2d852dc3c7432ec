//! Random streams, against plain restatements of the rules, and against themselves when read in other ways.

use std::convert::Infallible;

use fastrand::Rng;
use sqtt::code::Listing;
use sqtt::code::isa::Target;
use sqtt::{Arch, GpuAddress, Header, Kernel, ReadOptions, Reading, Synth, SynthKernel, Token, Walk, Walked};

use crate::built::{decode, started};
use crate::walked::{Gathered, Wave};

/// A record as its start, its class's number, its stall and its duration.
type Row = [u64; 4];

fn rows(wave: &Wave) -> Vec<Row> {
    wave.records.iter().map(|it| [it.start(), it.class().number().into(), it.stall(), it.duration()]).collect()
}

fn field(token: &Token, name: &str) -> u64 {
    token.fields().find(|field| field.name() == name).unwrap().value()
}

#[derive(Default)]
struct PlainWave {
    rows: Vec<Row>,
    /// The positions of the rows that have no class yet.
    open: Vec<usize>,
    stalls: Vec<u64>,
}

fn end([start, _, _, duration]: Row) -> u64 {
    start + duration
}

fn trim(row: &mut Row, time: u64) {
    if time < end(*row) {
        row[3] = time.saturating_sub(row[0]).max(4);
        row[2] = row[2].min(row[3]);
    }
}

/// The records of the waves in slots 0 and 1 of each SIMD, each kept in one list that tokens edit.
fn plain_gfx9(tokens: &[Token]) -> Vec<Vec<Row>> {
    let mut waves: [PlainWave; 8] = Default::default();
    let mut phase = 3;
    for token in tokens {
        let time = token.time();
        if token.kind().name() == "ISSUE" {
            for slot in 0..2 {
                let wave = &mut waves[2 * field(token, "simd") as usize + slot];
                match field(token, &format!("slot{slot}")) {
                    1 => wave.stalls.push(time),
                    2 => {
                        wave.open.push(wave.rows.len());
                        wave.rows.push([time, 0, 0, 0]);
                    }
                    3 => {
                        let closed = wave.rows.last_mut().filter(|last| last[1] != 0);
                        let start = closed.map_or(time, |last| {
                            trim(last, time);
                            end(*last).min(time)
                        });
                        wave.rows.push([start, 9, time + 4 - start, time + 4 - start]);
                    }
                    _ => {}
                }
            }
        } else if token.kind().name() == "INST" {
            let simd = field(token, "simd");
            let wave = &mut waves[(2 * simd + field(token, "wave")) as usize];
            if wave.open.is_empty() {
                continue;
            }
            let at = wave.open.remove(0);
            let issue = wave.rows[at][0];
            phase += u64::from(wave.rows.len() > 1 && issue < end(wave.rows[wave.rows.len() - 2]));
            let free_from = at.checked_sub(1).map_or(0, |before| {
                trim(&mut wave.rows[before], issue);
                end(wave.rows[before])
            });
            let (class, lag) = match field(token, "op") {
                1 => (2, 5),
                2 => (3, 0),
                5 => (6, 2),
                6 => (5, 1),
                _ => {
                    wave.rows.remove(at);
                    wave.open.iter_mut().for_each(|open| *open -= 1);
                    continue;
                }
            };
            let late = ((phase + simd) % 4 + lag) / 4 * 4;
            let stalled_at = wave.stalls.extract_if(.., |stall| *stall < issue).last();
            let start = stalled_at.map_or(issue, |stall| stall.max(free_from));
            let end = issue + 4 + (time - issue).saturating_sub(late);
            wave.rows[at] = [start, class, issue.saturating_sub(start), end.saturating_sub(start).max(4)];
        }
    }
    waves.into_iter().map(|wave| wave.rows.into_iter().take_while(|row| row[1] != 0).collect()).collect()
}

/// The same for four waves of a later generation, whose ready marks are `lead` cycles late.
fn plain_later(tokens: &[Token], lead: u64) -> Vec<Vec<Row>> {
    let timed =
        tokens.iter().map(|token| (token.time() - lead * u64::from(token.kind().name() == "WAVE_READY"), token));
    let mut timed = Vec::from_iter(timed);
    timed.sort_by_key(|&(time, _)| time);
    let of_slot = |slot: u64| {
        let (mut rows, mut mark, mut is_ready) = (Vec::<Row>::new(), 0, false);
        for &(time, token) in &timed {
            let kind = token.kind().name();
            let is_own = match kind {
                "WAVE_READY" | "IMMEDIATE" => field(token, "waves") >> slot & 1 == 1,
                "INST" | "VALU_INST" | "IMM_ONE" | "WAVE_START" => field(token, "wave") == slot,
                _ => false,
            };
            if !is_own {
                continue;
            }
            if kind.starts_with("IMM") {
                let stall = rows.last().map_or(0, |last| time.saturating_sub(end(*last)));
                rows.push([time - stall, 9, stall, stall + 1]);
            } else if kind.ends_with("INST") {
                let stall = if is_ready { time.saturating_sub(mark) } else { 0 };
                let (class, cycles) = if kind == "INST" { (5, 3) } else { (6, 1) };
                rows.push([time - stall, class, stall, stall + cycles]);
            }
            mark = mark.max(time + u64::from(kind.starts_with("IMM")));
            is_ready = kind == "WAVE_READY";
        }
        rows
    };
    (0..4).map(of_slot).collect()
}

/// The records of `tokens` with no code, pushed in batches of random lengths.
fn in_random_batches(header: Header, mut tokens: &[Token], rng: &mut Rng) -> Vec<Vec<Row>> {
    let most = 1 << rng.u32(1..10);
    let batches = std::iter::from_fn(|| tokens.split_off(..rng.usize(1..most).min(tokens.len().max(1))));
    let walk = Walk::with_texts(header.arch(), Some(header), None, |_| None).piece_len(7);
    Gathered::pushing(walk, batches).finish().0.iter().map(rows).collect()
}

#[test]
fn gfx9_records_are_those_of_the_plain_rules() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let mut built = started("gfx9");
        (1..8).for_each(|wave| _ = built.start((0, 0), [0, 0, wave / 2, wave % 2]));
        for _ in 0..600 {
            built.wait(4 * rng.u64(1..3).pow(2));
            for simd in 0..4 {
                let [first, second] = [(); 2].map(|()| rng.choice([0, 0, 1, 2, 2, 2, 3]).unwrap());
                built.token("ISSUE", &[("simd", simd), ("slot0", first), ("slot1", second)]);
                for _ in 0..rng.u32(0..4) {
                    let op = rng.choice([1, 1, 2, 5, 5, 5, 6, 10]).unwrap();
                    built.token("INST", &[("simd", rng.u64(0..4)), ("wave", rng.u64(0..2)), ("op", op)]);
                }
            }
        }
        let (header, tokens) = built.decoded();
        assert!(in_random_batches(header, &tokens, rng) == plain_gfx9(&tokens), "seed {seed}");
    }
}

#[test]
fn later_records_are_those_of_the_plain_rules() {
    for (seed, (name, lead)) in (0..12).zip([("gfx10", 1), ("gfx11", 1), ("gfx12", 0)].into_iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let mut built = started(name);
        built.launch(1).launch(2).launch(3).wait(5);
        for _ in 0..4000 {
            let (slot, slots) = (rng.u64(0..4), rng.u64(1..16));
            built.wait(rng.choice([0, 0, 0, 1, 1, 9]).unwrap());
            match rng.u32(0..6) {
                0 => built.token("WAVE_READY", &[("waves", slots)]),
                1 => built.token("IMMEDIATE", &[("waves", slots)]),
                2 => built.immediate(slot),
                3 => built.inst(slot, 0x2C),
                4 => built.token("VALU_INST", &[("wave", slot)]),
                _ => built.token("WAVE_END", &[("wgp", 1), ("wave", slot)]),
            };
        }
        let (header, tokens) = built.decoded();
        assert!(in_random_batches(header, &tokens, rng) == plain_later(&tokens, lead), "{name}, seed {seed}");
    }
}

#[test]
fn a_ready_mark_passes_a_crowded_cycle_in_any_batches() {
    let mut built = started("gfx11");
    built.launch(1).launch(2).launch(3).wait(5);
    built.token("VALU_INST", &[("wave", 0)]);
    (0..700).for_each(|_| _ = built.token("VALU_INST", &[("wave", 1)]));
    built.token("WAVE_READY", &[("waves", 1)]).wait(9).token("VALU_INST", &[("wave", 0)]);
    let (header, tokens) = built.decoded();
    let expected = plain_later(&tokens, 1);
    assert_eq!(expected[0][0][2], 1, "the first instruction stalls from the mark on");
    let whole = Gathered::pushing(Walk::with_texts(header.arch(), Some(header), None, |_| None), [&tokens[..]]);
    assert!(Vec::from_iter(whole.finish().0.iter().map(rows)) == expected);
    assert!((0..8).all(|seed| in_random_batches(header, &tokens, &mut Rng::with_seed(seed)) == expected));
}

/// A loop in a loop, with a load, a wait, a barrier, a call and an `if`, in the words of `target`.
fn kernel_for(target: &str) -> Vec<&'static str> {
    let (wait, barrier) = match target {
        "gfx1200" | "gfx1250" => ("s_wait_loadcnt 0x0", ["s_barrier_signal -1", "s_barrier_wait -1"]),
        _ => ("s_waitcnt vmcnt(0)", ["s_nop 0", "s_barrier"]),
    };
    let inner = ["global_load_dword v0", "v_add_f32 v1", "v_mul_f32 v1", wait, "ds_write_b32 v1", "s_cbranch_scc1 -6"];
    let rest = ["s_cbranch_execz 1", "s_swappc_b64 s[0:1], s[2:3]", "s_cbranch_scc0 -12", "s_endpgm"];
    [&["s_load_dword s0", "s_mov_b32 s1, 0"][..], &inner, &barrier, &rest].concat()
}

#[test]
fn made_up_waves_fit_their_code_under_every_backend_and_any_threads() {
    for (name, target) in
        [("gfx9", "gfx942"), ("gfx10", "gfx1030"), ("gfx11", "gfx1100"), ("gfx12", "gfx1200"), ("mi400", "gfx1250")]
    {
        let arch: Arch = name.parse().unwrap();
        let code = kernel_for(target);
        let listing = Listing::from_texts(
            Target::by_name(target).unwrap(),
            (0x100..).step_by(4).zip(&code).map(|(address, text)| (address, 4, text)),
        );
        let mut trace = Vec::new();
        Synth::new(arch)
            .bytes(330_000)
            .dispatches(3)
            .write_running(&[SynthKernel::new(&listing).unwrap()], &mut trace)
            .unwrap();
        let header = Header::detect(&trace).unwrap();
        let texts = |address: GpuAddress| Some((4, code.get((address.marked()?.1 - 0x100) as usize / 4)?.to_string()));

        let read = |backend: Kernel, threads: usize| {
            let mut gathered = Gathered::default();
            let mut order = Vec::new();
            let reading = Reading::of_tokens(arch, Some(header), &trace[header.first_token()..]);
            let walk = &mut Walk::with_texts(arch, Some(header), None, texts);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let Ok(outcome) = pool.install(|| {
                reading.with(&ReadOptions::new().with_backend(backend)).walk_with(walk, |walked| {
                    if let Walked::Piece(piece) = walked {
                        order.push((piece.wave().number(), piece.records().len()));
                    }
                    gathered.take(walked);
                    Ok::<(), Infallible>(())
                })
            });
            assert_eq!(outcome.faults(), []);
            let (waves, mut hotspots) = gathered.finish();
            (hotspots.kernels.remove(0), (Vec::from_iter(waves.iter().map(rows)), order))
        };
        let (kernel, expected) = read(Kernel::best(), 1);
        assert_eq!(kernel.placed, kernel.totals, "{name}: {:?}", kernel.code);
        assert_eq!(
            Vec::from_iter(kernel.loops.iter().map(|it| (it.depth, it.trips()))),
            [(0, 8.0), (1, 8.0)],
            "{name}"
        );
        for &backend in Kernel::available() {
            assert!(read(backend, 3).1 == expected, "{name} on {backend}");
        }
    }
}

/// Made-up tokens that follow no code, with some bytes changed, over code that is as random.
#[test]
fn damaged_streams_give_the_same_in_any_batches() {
    let code = kernel_for("gfx1200");
    let texts = |address: GpuAddress| Some((4, code[(address.absolute() / 4) as usize % (code.len() - 1)].to_owned()));
    for (seed, &arch) in (0..20).zip(Arch::all().iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let mut trace = Synth::new(arch).seed(seed).bytes(20_000).to_vec();
        for _ in 0..200 {
            let at = rng.usize(600..trace.len());
            trace[at] = rng.u8(..);
        }
        let header = Header::detect(&trace).unwrap();
        let tokens = decode(header, &trace);
        let [whole, in_bits] = [tokens.len(), rng.usize(1..9)].map(|batch| {
            let (waves, hotspots) =
                Gathered::pushing(Walk::with_texts(arch, Some(header), None, texts), tokens.chunks(batch)).finish();
            let totals = Vec::from_iter(hotspots.kernels.iter().map(|kernel| (kernel.totals, kernel.causes)));
            (Vec::from_iter(waves.iter().map(|wave| (rows(wave), wave.addresses()))), totals)
        });
        assert!(whole == in_bits && !whole.1.is_empty(), "{arch}, seed {seed}");
    }
}
