//! The way of waves through their code, on every generation: branches, calls, losses, dispatches and the wrong code.

use sqtt::hotspots::Cause;
use sqtt::{RecordClass, Walk};

use crate::build::{Builder, PIPE};
use crate::built::{BASE, path, started};
use crate::walked::Gathered;

const ADD: &str = "s_add_u32 s0, s0, 1";
const LOAD: &str = "buffer_load_dword v0, off, s[0:3], 0";
const CALL: &str = "s_swappc_b64 s[30:31], s[4:5]";
const RETURN: &str = "s_setpc_b64 s[30:31]";
const END: &str = "s_endpgm";

fn all_started() -> impl Iterator<Item = Builder> {
    ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"].into_iter().map(started)
}

fn wait_for_loads(built: &Builder, left: u32) -> String {
    match built.name {
        "gfx12" | "mi400" => format!("s_wait_loadcnt {left:#x}"),
        _ => format!("s_waitcnt vmcnt({left})"),
    }
}

#[test]
fn nested_loops_are_followed_and_counted() {
    // The last branch goes back from a block that was put after the end, and makes no loop.
    let code =
        [ADD, ADD, ADD, "s_cbranch_scc1 65534", "s_cbranch_vccz -4", "s_cbranch_execz 1", END, ADD, "s_branch 65533"];
    for mut built in all_started() {
        built.run_all(0, "SALU SALU SALU JUMP SALU JUMP SALU NEXT JUMP SALU SALU NEXT NEXT JUMP SALU JUMP END");
        let (waves, hotspots) = built.walk(&code);
        assert_eq!(path(&waves[0]), "0 1 2 3 2 3 2 3 4 1 2 3 4 5 7 8 6", "{}", built.name);
        let kernel = &hotspots.kernels[0];
        let loops = kernel
            .loops
            .iter()
            .map(|it| (it.head, it.parent, it.entries, it.iterations, it.instructions, it.totals.hits));
        assert_eq!(Vec::from_iter(loops), [(1, None, 1, 2, 4, 12), (2, Some(0), 2, 4, 2, 8)]);
        let hits_of = |wanted| kernel.classes.iter().find(|(class, _)| *class == wanted).unwrap().1.hits;
        assert_eq!([RecordClass::Jump, RecordClass::Next].map(hits_of), [5, 3]);
    }
}

#[test]
fn a_call_goes_where_its_token_says_however_late_that_comes() {
    let code = [CALL, ADD, END, LOAD, RETURN];
    for mut built in all_started() {
        built.run_all(0, "CALL VMEM CALL").goes_to(0, 3).run_all(0, "SALU");
        if built.is_gfx9() {
            built.goes_to(0, 1).run_all(0, "END");
        } else {
            built.run_all(0, "END").goes_to(0, 1);
        }
        assert_eq!(path(&built.walk(&code).0[0]), "0 3 4 1 2", "{}", built.name);
    }
}

#[test]
fn a_call_of_unknown_code_has_no_addresses_until_it_returns() {
    for mut built in all_started() {
        built.run_all(0, "CALL").goes_to(0, 5000).run_all(0, "VMEM CALL").goes_to(0, 1).run_all(0, "SALU END");
        let (waves, hotspots) = built.walk(&[CALL, ADD, END]);
        assert_eq!((path(&waves[0]), &waves[0].misfit), ("0 - - 1 2".into(), &None), "{}", built.name);
        // The time of the records with no address does not become the next one's idle time.
        assert!(hotspots.kernels[0].instructions[1].totals.idle < 8);
        assert_eq!((hotspots.kernels[0].placed.hits, hotspots.kernels[0].totals.hits), (3, 5));
    }
}

#[test]
fn a_loss_ends_the_addresses_until_a_token_gives_one() {
    for mut built in all_started() {
        built.run_all(0, "SALU").loss().run_all(0, "SALU CALL").goes_to(0, 3).run_all(0, "SALU END");
        built.wait(8).launch(1).run_all(1, "SALU SALU CALL").goes_to(1, 4).run_all(1, "END");
        let (waves, hotspots) = built.walk(&[ADD, ADD, CALL, ADD, END]);
        assert_eq!(Vec::from_iter(waves.iter().map(path)), ["0 - - 3 4", "0 1 2 4"], "{}", built.name);
        let code = &hotspots.kernels[0].code;
        assert_eq!((code.records_after_loss, code.misfit_waves), (2, 0));
    }
}

#[test]
fn each_wave_starts_at_the_entry_of_its_own_dispatch() {
    let mut code = [END; 66];
    [code[0], code[64]] = [ADD, LOAD];
    for mut built in all_started() {
        let other_pipe = (0, 1);
        built.entry(other_pipe, BASE + 256).trigger(other_pipe).start(other_pipe, [0, 0, 0, 1]).launch(2);
        // A wave of another unit has the same slot, and is not traced.
        built.start(other_pipe, [0, 1, 0, 0]).end([0, 1, 0, 0]);
        built.run_all(1, "VMEM END").run_all(0, "SALU END").run_all(2, "SALU END");
        built.entry(PIPE, BASE + 256).trigger(PIPE).launch(0).run_all(0, "VMEM END");
        let (waves, hotspots) = built.walk(&code);
        assert_eq!(Vec::from_iter(waves.iter().map(path)), ["0 1", "64 65", "0 1", "64 65"], "{}", built.name);
        assert_eq!(Vec::from_iter(waves.iter().map(|wave| wave.wave.dispatch())), [0, 1, 0, 2].map(Some));
        assert_eq!(Vec::from_iter(hotspots.kernels.iter().map(|kernel| kernel.waves)), [2, 2]);
    }
}

#[test]
fn instructions_past_the_limit_are_no_misfit() {
    let mut built = started("gfx12");
    (0..Walk::INSTRUCTION_LIMIT + 10).for_each(|_| _ = built.wait(1).immediate(0));
    let (header, tokens) = built.decoded();
    let mut walk = Walk::with_texts(header.arch(), Some(header), None, |_| Some((4, "s_nop 0".to_owned())));
    let mut gathered = Gathered::default();
    walk.push(&tokens, |walked| gathered.take(walked));
    walk.finish(0, |walked| gathered.take(walked));
    assert!(walk.code_errors()[0].to_string().contains("limit of 262144 instructions"));
    let kernel = gathered.finish().1.kernels.remove(0);
    assert_eq!((kernel.totals.hits - kernel.placed.hits, kernel.code.misfit_waves), (10, 0));
}

#[test]
fn a_misfit_is_never_skipped_over() {
    for mut built in all_started() {
        built.run_all(0, "SALU SALU SALU VMEM CALL").goes_to(0, 5).run_all(0, "END");
        let (waves, hotspots) = built.walk(&[ADD, ADD, ADD, ADD, LOAD, END]);
        assert_eq!(path(&waves[0]), "0 1 2 - - 5", "{}", built.name);
        assert!(waves[0].misfit.as_ref().unwrap().contains("ran VMEM where the code has `s_add_u32"));
        let code = &hotspots.kernels[0].code;
        assert_eq!((code.misfit_waves, code.unfit_records, code.rejected), (1, 2, false));
    }
}

#[test]
fn the_wrong_code_gives_no_figures_but_those_by_class() {
    for mut built in all_started() {
        built.run_all(0, "SALU VMEM IMMED SALU END");
        let right = built.walk(&[ADD, LOAD, &wait_for_loads(&built, 0), ADD, END]).1.kernels.remove(0);
        let wrong = built.walk(&[ADD, ADD, LOAD, END]).1.kernels.remove(0);
        let without = built.walk(&[]).1.kernels.remove(0);
        assert!(wrong.code.rejected && wrong.instructions.is_empty() && wrong.placed.hits == 0, "{}", built.name);
        assert_eq!((&wrong.classes, wrong.causes), (&without.classes, without.causes));
        assert!(!without.code.rejected && without.causes.get(Cause::UnknownWait) > 0);
        assert_eq!(right.causes.get(Cause::UnknownWait), 0);
    }
}

#[test]
fn a_wait_names_its_loads_and_can_be_charged_to_them() {
    for mut built in all_started() {
        built.run_all(0, "VMEM VMEM VMEM").wait(400).run_all(0, "IMMED").wait(100).run_all(0, "IMMED END");
        let code = [LOAD, LOAD, LOAD, &wait_for_loads(&built, 1), &wait_for_loads(&built, 0), END];
        let kernel = built.walk(&code).1.kernels.remove(0);
        let taken =
            |wait: usize| Vec::from_iter(kernel.instructions[wait].waited_for.iter().map(|waited| waited.instruction));
        assert_eq!([taken(3), taken(4)], [vec![0, 1], vec![2]], "{}", built.name);
        assert_eq!(kernel.causes.main(), Some(Cause::VectorMemory));
        assert_eq!(kernel.causes.total(), kernel.totals.cost());

        let stalls = |kernel: &sqtt::hotspots::KernelHotspots| {
            Vec::from_iter(kernel.instructions.iter().map(|it| it.totals.stall))
        };
        let [first, second] = [stalls(&kernel)[3], stalls(&kernel)[4]];
        assert_eq!(stalls(&kernel.charged_to_loads()), [first / 2, first.div_ceil(2), second, 0, 0, 0]);
    }
}

#[test]
fn a_stall_of_any_length_is_kept_whole() {
    for mut built in all_started() {
        built.run_all(0, "SALU").wait(5 << 32).run_all(0, "IMMED END");
        let stall = built.walk(&[ADD, "s_sleep 1", END]).1.kernels[0].totals.stall;
        assert!(stall.abs_diff(5 << 32) < 16, "{}: {stall}", built.name);
    }
}

#[test]
fn a_long_wave_comes_in_short_pieces() {
    for mut built in all_started() {
        for _ in 0..6000 {
            built.run_all(0, "SALU JUMP");
        }
        built.run_all(0, "SALU NEXT END");
        let gathered = built.gather(&[ADD, "s_cbranch_scc1 -2", END]);
        // The first piece is the longest, since the code is chosen by it.
        assert!(gathered.longest_piece < 5000, "{}", built.name);
        let kernel = gathered.finish().1.kernels.remove(0);
        assert_eq!((kernel.placed.hits, kernel.loops[0].trips()), (12_003, 6001.0));
    }
}

#[test]
fn any_answers_about_the_code_leave_every_record() {
    let answers = [(4, "v_nop"), (0, "s_add_u32"), (4, "s_delay_alu 0"), (4, ""), (u32::MAX, ADD), (4, "s_branch -1")];
    for mut built in all_started() {
        built.run_all(0, "SALU JUMP VMEM IMMED END");
        let (header, tokens) = built.decoded();
        for (size, text) in answers {
            let walk = Walk::with_texts(header.arch(), Some(header), None, |_| Some((size, text.to_owned())));
            let (waves, _) = Gathered::pushing(walk, [&tokens[..]]).finish();
            assert_eq!(waves[0].records.len(), 5, "{}: {text}", built.name);
        }
    }
}
