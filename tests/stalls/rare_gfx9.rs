//! What no real gfx9 capture here has: replays, traps, context saves and waves that are cut short.

use crate::build::PIPE;
use crate::built::{path, started};

const ADD: &str = "s_add_u32 s0, s0, 1";
const LOAD: &str = "global_load_dword v0, v1, s[0:1]";
const END: &str = "s_endpgm";

#[test]
fn a_replay_is_no_instruction_and_lengthens_its_load_once() {
    let mut built = started("gfx9");
    built.time(8).run(0, 14).time(12).run(0, 1).time(40).run(0, 24).time(60).run(0, 24).time(80).end_program(0);
    assert_eq!(built.rows(&[LOAD, ADD, END]), ["8 FLAT 32 36 0", "12 SALU 0 4 1", "16 MSG 0 68 2"]);
}

#[test]
fn a_replay_between_open_issues_leaves_the_later_one_its_token() {
    let mut built = started("gfx9");
    built.time(8).run(0, 14).time(20).issue(0, 2).time(24).issue(0, 2).inst(0, 24).inst(0, 1).time(28).end_program(0);
    assert_eq!(built.rows(&[LOAD, ADD, END]), ["8 FLAT 0 4 0", "24 SALU 0 4 1", "28 MSG 0 4 2"]);
}

#[test]
fn a_trap_is_one_record_with_no_address() {
    let mut built = started("gfx9");
    built.time(8).run(0, 1).time(20).run(0, 29).time(40).run(0, 6).immediate(0).goes_to(0, 900);
    built.time(100).run(0, 7).goes_to(0, 2).time(120).run(0, 14).time(124).end_program(0);
    assert_eq!(
        built.rows(&[ADD, "s_trap 2", LOAD, END]),
        ["8 SALU 0 4 0", "20 TRAP 0 84 -", "120 FLAT 0 4 2", "124 MSG 0 4 3"]
    );
}

#[test]
fn a_saved_wave_goes_on_after_it_is_restored() {
    let mut built = started("gfx9");
    built.time(8).run(0, 1).time(12).status(6, "").time(16).run(0, 7);
    built.time(20).start_counting(PIPE, [0; 4], 66).time(40).run(0, 7).leave(0);
    built.time(500).start_counting(PIPE, [0; 4], 68).time(520).run(0, 6).time(600).run(0, 7).goes_to(0, 1);
    built.time(620).run(0, 14).time(624).end_program(0);
    let code = [ADD, LOAD, END];
    assert_eq!(built.rows(&code), ["8 SALU 0 4 0", "20 TRAP 0 584 -", "620 FLAT 0 4 1", "624 MSG 0 4 2"]);
    let waves = built.walk(&code).0;
    assert_eq!((waves.len(), waves[0].wave.context_switches()), (1, 1));
}

#[test]
fn a_wave_that_is_cut_short_stops_at_its_first_open_issue() {
    let mut built = started("gfx9");
    built.time(8).run(0, 1).time(12).immediate(0).time(16).issue(0, 2).time(20).immediate(0);
    assert_eq!(built.rows(&[ADD, "s_nop 0", ADD, "s_nop 0", END]), ["8 SALU 0 4 0", "12 IMMED 4 4 1"]);
}

#[test]
fn a_wave_with_no_start_has_addresses_once_a_token_gives_one() {
    let mut built = started("gfx9");
    built.run_all(3, "IMMED SALU SALU CALL").goes_to(3, 1).run_all(3, "END");
    let wave = built.walk(&[ADD, END]).0.remove(1);
    assert_eq!((wave.wave.start(), wave.wave.location().slot(), path(&wave)), (None, 3, "- - 1".into()));
}

#[test]
fn a_barrier_is_one_record_in_a_workgroup_of_any_size() {
    let mut built = started("gfx9");
    built.time(4).issue(0, 1).time(8).run(0, 15).time(100).immediate(0).time(120).immediate(0).time(200).end_program(0);
    assert_eq!(
        built.rows(&["s_barrier", "s_barrier", END]),
        ["8 IMMED 96 96 0", "104 IMMED 20 20 1", "124 MSG 0 80 2"]
    );
}

#[test]
fn issues_that_get_no_instruction_token_do_not_pile_up() {
    let mut built = started("gfx9");
    for _ in 0..10_000 {
        built.wait(4).issue(0, 2);
    }
    built.inst(0, 1);
    let wave = built.walk(&[ADD, END]).0.remove(0);
    assert_eq!((wave.records[0].start(), path(&wave)), (built.now() - 4 * 63, "-".into()));
}
