//! Output files are whole or absent, and never replace an input.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::run::{Folder, Ran};
use crate::trace::Trace;

#[test]
fn an_output_that_cannot_be_finished_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("out.svg", "old");
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 0 && exec "$0" timeline a.att -o out.svg"#, env!("CARGO_BIN_EXE_sqtt")]);
    Ran::of(limited.current_dir(folder.path(""))).ends(1, &["cannot write out.svg", "File too large"]);
    assert_eq!(folder.names(), ["a.att", "out.svg"]);
    assert_eq!(fs::read(folder.path("out.svg")).unwrap(), b"old");
}

#[test]
fn an_interrupt_leaves_no_output() {
    let folder = Folder::new();
    for signal in [Signal::INT, Signal::TERM] {
        let mut child = folder.command("synth --arch gfx12 --size 4000000000 -o out.att").spawn().unwrap();
        while folder.names().len() == 1 {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(2));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(folder.names(), ["a.att"]);
    }
}

#[test]
fn an_input_is_not_overwritten_under_another_name() {
    let folder = Folder::new();
    symlink("a.att", folder.path("soft.att")).unwrap();
    fs::hard_link(folder.path("a.att"), folder.path("hard.att")).unwrap();
    for line in ["a.att -o ./a.att", "a.att -o soft.att", "a.att -o hard.att", "- -o a.att"] {
        let mut command = folder.command(&format!("cut --dispatch 0 {line}"));
        Ran::of(command.stdin(File::open(folder.path("a.att")).unwrap())).ends(2, &["is an input"]);
    }
    assert_eq!(fs::read(folder.path("a.att")).unwrap(), Trace::sample().bytes());
}
