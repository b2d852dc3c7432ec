//! Output files are whole or absent, and never replace an input.
#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::run::{Folder, Ran};
use crate::trace::Trace;

#[test]
fn an_output_that_cannot_be_finished_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("out.svg", "old");
    let mut limited = shell(&folder, r#"ulimit -f 0 && exec "$0" timeline a.att -o out.svg"#);
    Ran::of(&mut limited).ends(1, &["cannot write out.svg", "File too large"]);
    assert_eq!(folder.names(), ["a.att", "out.svg"]);
    assert_eq!(fs::read(folder.path("out.svg")).unwrap(), b"old");
}

/// A command that has begun a long output, with its signals set by an option of `env`.
fn writing(folder: &Folder, signals: &str) -> Child {
    let script = format!(r#"ulimit -c 0 && exec env {signals} "$0" synth --arch gfx12 --size 4000000000 -o out.att"#);
    let mut child = shell(folder, &script).spawn().unwrap();
    while folder.names().len() == 1 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

/// In `script`, `$0` is the command.
fn shell(folder: &Folder, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_sqtt")]).current_dir(folder.path(""));
    shell
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let folder = Folder::new();
    let mut child = writing(&folder, "--ignore-signal=INT,HUP");
    // Had either of the first been caught, it would be the one that ends the command.
    for signal in [Signal::HUP, Signal::INT, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(folder.names(), ["a.att"]);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links_and_a_read_only_one_stays() {
    let folder = Folder::new();
    let path = folder.path("out.att");
    symlink("out.att", folder.path("link.att")).unwrap();
    folder.run("synth --arch gfx12 --size 100 -o link.att").ok();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    folder.run("synth --arch gfx12 --size 9000 -o link.att").ok();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let written = fs::read(&path).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    folder.run("synth --arch gfx11 --size 100 -o out.att").ends(1, &["cannot write out.att", "read-only"]);
    assert!(written.len() >= 9000 && fs::read(&path).unwrap() == written);
}

#[test]
fn what_the_shell_opened_is_added_to() {
    let folder = Folder::new();
    folder.run("synth --arch gfx12 --size 100 -o plain.att").ok();
    let expected = [&b"old"[..], &fs::read(folder.path("plain.att")).unwrap()].concat();
    for output in
        ["- >> log", "/dev/stdout >> log", "/dev/stdout | cat >> log", "/dev/fd/3 3>> log", "/dev/stderr 2>> log"]
    {
        folder.write("log", "old");
        Ran::of(&mut shell(&folder, &format!(r#""$0" synth --arch gfx12 --size 100 -o {output}"#))).ok();
        assert!(fs::read(folder.path("log")).unwrap() == expected, "{output}");
    }
    assert_eq!(folder.names(), ["a.att", "log", "plain.att"]);
    Ran::of(&mut shell(&folder, r#""$0" cut --dispatch 0 a.att -o - >> a.att"#)).ends(2, &["is an input"]);
}

#[test]
fn an_interrupt_leaves_no_output() {
    let folder = Folder::new();
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
        let mut child = writing(&folder, "--default-signal");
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
