//! `sqtt timeline`: what both formats share.

pub mod perfetto;
mod svg;

use std::fs;

use crate::run::Folder;
use crate::trace::Trace;

/// A stream whose real-time counter runs at 100 MHz, reads `ticks` at cycle 0, and gains one in `cycles_per_tick`.
fn with_clock(ticks: u64, cycles_per_tick: u64, body: impl FnOnce(Trace) -> Trace, body_cycles: u64) -> Vec<u8> {
    let sample = |trace: Trace, ticks: u64| trace.token(48, 0x201 | ticks << 12);
    let trace = sample(Trace::new().marker(0x434F_5200).marker(6 | 100_000 << 12), ticks);
    sample(body(trace), ticks + body_cycles / cycles_per_tick).bytes()
}

/// One wave from cycle 1000 to 3000.
fn one_wave(trace: Trace) -> Trace {
    trace.dispatch(0x1000, 64).wait(1000).start(0).wait(2000).end(0)
}

#[test]
fn the_extension_picks_the_format_in_any_letter_case() {
    let folder = Folder::new();
    folder.run("timeline a.att -o a.SVG").ok();
    assert!(fs::read_to_string(folder.path("a.SVG")).unwrap().starts_with("<svg"));
    folder.run("timeline a.att -o a.json").ends(2, &["a.json", ".pftrace or .svg"]);
    assert_eq!(folder.names(), ["a.SVG", "a.att"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    folder.write("b.svg", Trace::sample().bytes());
    folder.run("timeline b.svg -o ./b.svg").ends(2, &["is an input"]);
    assert_eq!(fs::read(folder.path("b.svg")).unwrap(), Trace::sample().bytes());
}

#[test]
fn bad_inputs_are_reported_and_the_rest_is_drawn() {
    let folder = Folder::new();
    folder.write("empty.att", "");
    folder.write("out.svg", "earlier");
    folder.run("timeline empty.att -o out.svg").ends(1, &["empty.att", "no stream could be read"]);
    assert_eq!(fs::read_to_string(folder.path("out.svg")).unwrap(), "earlier");

    folder.write("odd.att", Trace::sample().token(8, 0x07).bytes());
    folder.run("timeline empty.att odd.att -o out.svg").ends(1, &["empty.att", "odd.att: looks damaged"]);
    assert!(fs::read_to_string(folder.path("out.svg")).unwrap().contains("4 waves"));
    assert_eq!(folder.names(), ["a.att", "empty.att", "odd.att", "out.svg"]);
}

#[test]
fn a_pipe_and_any_number_of_threads_give_the_same_bytes() {
    let folder = Folder::new();
    let trace = Trace::new().repeat(6000, |trace| one_wave(trace).register(0xFF, 7)).bytes();
    for output in ["out.svg", "out.pftrace"] {
        let written = |threads| {
            folder.run_piped(&format!("timeline - -o {output} --threads {threads}"), &trace).ok();
            fs::read(folder.path(output)).unwrap()
        };
        assert!(written(1) == written(3));
    }
}

#[cfg(unix)]
fn run_limited(folder: &Folder, limit: &str, line: &str) -> crate::run::Ran {
    let script = format!("ulimit {limit} && exec \"$0\" {line}");
    let mut shell = std::process::Command::new("sh");
    crate::run::Ran::of(shell.args(["-c", &script, env!("CARGO_BIN_EXE_sqtt")]).current_dir(folder.path("")))
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_nothing() {
    let folder = Folder::new();
    folder.write("a.att", Trace::new().repeat(100, one_wave).bytes());
    run_limited(&folder, "-f 1", "timeline a.att -o out.pftrace").ends(1, &["cannot write out.pftrace"]);
    assert_eq!(folder.names(), ["a.att"]);
}

#[cfg(unix)]
#[test]
fn there_may_be_more_streams_than_open_files() {
    let folder = Folder::new();
    (0..100).for_each(|engine| folder.write(format!("many/se{engine}.att"), Trace::sample().bytes()));
    run_limited(&folder, "-n 32", "timeline many -o out.svg").ok();
    assert!(fs::read_to_string(folder.path("out.svg")).unwrap().contains("400 waves"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_leaves_nothing() {
    use rustix::process::{Pid, Signal, kill_process};

    let folder = Folder::new();
    let mut child = folder.command("timeline - -o out.svg").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _open_pipe = child.stdin.take();
    while folder.names().len() == 1 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    // Not SIGINT, which stays ignored if the tests run in the background.
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(folder.names(), ["a.att"]);
}
