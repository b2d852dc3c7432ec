//! What no real capture here has: all of gfx10 and mi400, traps, context saves, and odd waits at barriers.

use sqtt::WaveState;
use sqtt::hotspots::Cause;

use crate::build::PIPE;
use crate::built::{path, started, started_with};

const LATER: [&str; 4] = ["gfx10", "gfx11", "gfx12", "mi400"];
const ADD: &str = "s_add_u32 s0, s0, 1";
const MOVE: &str = "v_mov_b32_e32 v0, v1";
const LOAD: &str = "global_load_b32 v0, v1, s[0:1]";
const END: &str = "s_endpgm";

#[test]
fn a_stall_runs_from_the_ready_mark_which_older_generations_report_late() {
    for (name, lead) in LATER.into_iter().zip([1, 1, 0, 0]) {
        let mut built = started(name);
        built.time(10).ready(0).time(15).inst(0, 0).time(30).immediate(0).time(50).leave(0);
        let first = format!("{} SALU {} {} 0", 10 - lead, 5 + lead, 6 + lead);
        assert_eq!(built.rows(&[ADD, "s_nop 0", END]), [&first, "16 IMMED 14 15 1", "31 MSG 0 19 2"], "{name}");

        let wave = built.walk(&[]).0.remove(0);
        let states = [
            (WaveState::Idle, 10 - lead),
            (WaveState::Stalled, 5 + lead),
            (WaveState::Executing, 1),
            (WaveState::Waiting, 15),
            (WaveState::Executing, 19),
        ];
        assert_eq!(WaveState::timeline(&wave.wave, &wave.records), states);
    }
}

#[test]
fn the_header_scales_the_cycles_of_an_op() {
    let cases = [
        ("gfx10", &[("dp_rate", 5)], 0x0D, 32),
        ("gfx10", &[("dp_rate", 0)], 0x0F, 16),
        ("gfx11", &[("dp_rate", 6)], 0x0A, 32),
        ("gfx12", &[("dp_rate", 6)], 0x92, 32),
        ("mi400", &[("trans2", 0)], 0x0B, 4),
        ("mi400", &[("trans2", 1)], 0x0B, 2),
    ];
    for (name, header, op, cycles) in cases {
        let mut built = started_with(name, header);
        built.time(10).inst(0, op);
        assert_eq!(built.rows(&[MOVE]), [format!("10 VALU 0 {cycles} 0")], "{name}");
    }
}

#[test]
fn a_barrier_lasts_until_the_next_token_of_its_wave() {
    for name in ["gfx10", "gfx11"] {
        let mut built = started(name);
        built.time(10).inst(0, 0).time(12).inst(0, 0x13).time(50).inst(0, 0x51).time(90).inst(0, 0).time(91).leave(0);
        let code = [ADD, "s_barrier", ADD, END];
        // Only from gfx11 on is op 0x51 the neighbouring SIMD's.
        let barrier = if name == "gfx10" { "11 MSG 1 39 1" } else { "11 MSG 1 79 1" };
        assert_eq!(built.rows(&code), ["10 SALU 0 1 0", barrier, "90 SALU 0 1 2", "91 MSG 0 0 3"], "{name}");
        assert!(built.walk(&[]).1.kernels[0].causes.get(Cause::Barrier) >= 39);
    }
}

#[test]
fn on_gfx10_the_idle_time_after_a_wait_is_that_waits() {
    for (name, cause) in [("gfx10", Cause::VectorMemory), ("gfx11", Cause::OperandsOrFetch)] {
        let mut built = started(name);
        built.time(10).inst(0, 0x23).time(13).immediate(0).time(500).inst(0, 0).time(510).leave(0);
        let kernel = built.walk(&[LOAD, "s_waitcnt vmcnt(0)", ADD, END]).1.kernels.remove(0);
        assert_eq!((kernel.instructions[2].totals.idle, kernel.causes.main()), (486, Some(cause)));
    }
}

#[test]
fn a_trap_is_one_record_with_no_address() {
    for name in LATER {
        let mut built = started(name);
        built.time(10).inst(0, 0).time(20).inst(0, 6).time(30).inst(0, 0x29).immediate(0).goes_to(0, 900);
        built.time(100).inst(0, 0x75).time(110).inst(0, 0).goes_to(0, 2).time(120).leave(0);
        let expected = ["10 SALU 0 1 0", "20 TRAP 0 81 -", "110 SALU 0 1 2", "111 MSG 0 9 3"];
        assert_eq!(built.rows(&[ADD, "s_trap 2", ADD, END]), expected, "{name}");
    }
}

#[test]
fn a_saved_wave_goes_on_after_it_is_restored() {
    for name in LATER {
        let mut built = started(name);
        built.time(10).inst(0, 0).time(12).status(0, "save_context").time(14).inst(0, 0x29);
        built.time(20).start_counting(PIPE, [0; 4], 66).time(500).start_counting(PIPE, [0; 4], 68);
        built.start_counting(PIPE, [0, 0, 0, 1], 68).time(600).inst(0, 0x75).inst(1, 0x75).goes_to(1, 1);
        built.time(610).inst(0, 0).inst(1, 0).time(620).leave(0).leave(1);
        let code = [ADD, ADD, END];
        assert_eq!(
            built.rows(&code),
            ["10 SALU 0 1 0", "20 TRAP 0 581 -", "610 SALU 0 1 1", "611 MSG 0 9 2"],
            "{name}"
        );
        // The second wave was saved before the trace began.
        assert_eq!(path(&built.walk(&code).0[1]), "1 2");
    }
}

#[test]
fn an_instruction_that_does_nothing_gives_an_immediate() {
    for name in LATER {
        let mut built = started(name);
        built.run_all(0, "IMMED IMMED SALU END");
        assert_eq!(path(&built.walk(&[MOVE, "s_delay_alu 0", LOAD, ADD, END]).0[0]), "0 2 3 4", "{name}");
    }
}

#[test]
fn the_code_decides_whether_a_wait_at_a_barrier_has_a_token() {
    let code = [ADD, "s_barrier_wait -1", "s_nop 0", "s_nop 0", "s_nop 0", ADD, LOAD, END];
    for name in ["gfx12", "mi400"] {
        for (immediates, stall) in [("IMMED IMMED IMMED", 0), ("IMMED IMMED IMMED IMMED", 7)] {
            let mut built = started_with(name, &[("exclude_barrier_wait", 1)]);
            built.run_all(0, "SALU").run_all(0, immediates).run_all(0, "SALU VMEM END");
            let wave = built.walk(&code).0.remove(0);
            assert_eq!((path(&wave), wave.records[1].stall()), ("0 1 2 3 4 5 6 7".into(), stall), "{name}");
        }
    }
}

#[test]
fn on_mi400_a_vector_token_names_its_wave_by_recent_use() {
    let mut built = started("mi400");
    built.launch(1).time(10).token("VALU_INST", &[("wavetm", 0)]).time(20).inst(0, 0x0C).time(30).inst(1, 0x0C);
    // The second most recent wave, a cycle later; and then the same one, which is now the most recent, two cycles later.
    built.token("VALU_INST", &[("wavetm", 4)]).token("VALU_INST", &[("wavetm", 1)]);
    let expected = ["20 VALU 0 1 0", "31 VALU 0 2 1", "33 VALU 0 1 2"];
    assert_eq!(built.rows(&[MOVE, "v_mov_b64_e32 v[0:1], 0", MOVE]), expected);
}

#[test]
fn on_mi400_a_scale_prefix_joins_the_next_instruction() {
    let mut built = started("mi400");
    built.time(10).inst(0, 0xB7).time(11).inst(0, 0xB2);
    assert_eq!(built.rows(&["v_wmma_scale_f32_16x16x128_f8f6f4"]), ["10 VALU 0 9 0"]);
}

#[test]
fn on_mi400_a_replayed_load_stalls_from_its_first_try() {
    let mut built = started("mi400");
    built.time(10).inst(0, 0).time(20).inst(0, 0x21).time(25).immediate(0).time(30).inst(0, 0x4F);
    built.time(40).ready(0).time(50).inst(0, 0x21).time(55).immediate(0).time(60).ready(0).time(62).inst(0, 0);
    let expected = ["10 SALU 0 1 0", "19 VMEM 31 32 1", "51 IMMED 4 5 2", "60 SALU 2 3 3"];
    assert_eq!(built.rows(&[ADD, LOAD, "s_wait_xcnt 0x0", ADD]), expected);
}
