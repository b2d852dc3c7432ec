//! Odd names, and files, pipes and terminals that misbehave.
#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};

use crate::run::{Folder, LISTINGS, Ran};
use crate::support::shared;
use crate::trace::Trace;

/// Its scan is far more than a pipe holds.
fn long_trace() -> Vec<u8> {
    Trace::new().repeat(1 << 19, |part| part.register(1, 2)).bytes()
}

/// Starts `command`, and returns once it has printed something.
fn under_way(command: &mut Command) -> Child {
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    child
}

fn finished(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = Folder::new();
    let awkward = "d/a,\"b\"\\\r\n\x1b[31mé.att";
    for name in [awkward.as_bytes(), b"d/z\xfe.att", b"d/z\xff.att"] {
        folder.write(OsStr::from_bytes(name), Trace::new().bytes());
    }
    let names = [awkward, r"d/z\xfe.att", r"d/z\xff.att"];
    assert_eq!(folder.run("tokens d --format csv").ok().cells("stream"), names);
    assert_eq!(
        Vec::from_iter(folder.run("tokens d --format jsonl").ok().json().iter().map(|row| &row["stream"])),
        names
    );

    folder.write("d/empty\n\x1b.att", "");
    let table = folder.run("info d").ends(1, &[r"d/empty\n\u{1b}.att"]);
    assert!(table.out.contains(r"\r\n\u{1b}[31mé.att") && !table.out.contains(['\x1b', '\r']));
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let folder = Folder::new();
    folder.write("d/real.att", Trace::new().bytes());
    let links = [("../a.att", "d/link.att"), (".", "d/loop"), ("gone", "d/dangling"), ("self", "d/self")];
    links.iter().for_each(|(target, link)| symlink(target, folder.path(link)).unwrap());
    let ran = folder.run("info d --format csv").ends(0, &["warning: d/loop: skipped a loop"]);
    assert_eq!(ran.cells("stream"), ["d/link.att", "d/real.att"]);

    symlink("self.att", folder.path("d/self.att")).unwrap();
    assert_eq!(folder.run("info d --format csv").ends(1, &["error: d/self.att: "]).out, ran.out);
}

#[test]
fn what_is_unreadable_in_a_folder_is_reported() {
    let folder = Folder::new();
    for (name, locked) in [("d/0.att", "d/0.att"), ("d/1/x.att", "d/1"), ("d/2.att", "")] {
        folder.write(name, Trace::new().bytes());
        let mode = if locked.is_empty() { 0o755 } else { 0 };
        fs::set_permissions(folder.path(locked), PermissionsExt::from_mode(mode)).unwrap();
    }
    let mut command = folder.command("info d --format csv");
    if folder.path("d").metadata().unwrap().uid() == 0 {
        // Root reads anything, and another user may not reach the binary where it is.
        assert!(Command::new("cp").arg(command.get_program()).arg(folder.path("sqtt")).status().unwrap().success());
        let arguments: Vec<_> = command.get_args().map(OsStr::to_owned).collect();
        command = Command::new(folder.path("sqtt"));
        command.current_dir(folder.path("")).args(arguments).uid(65534);
    }
    let ran = Ran::of(&mut command).ends(1, &["d/0.att: Permission denied", "d/1: Permission denied"]);
    assert_eq!(ran.cells("stream"), ["d/2.att"]);
    fs::set_permissions(folder.path("d/1"), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn files_that_shrink_or_vanish_are_reported() {
    let folder = Folder::new();
    folder.write("d/0.att", long_trace());
    (1..4).for_each(|index| folder.write(format!("d/{index}.att"), Trace::sample().bytes()));
    let child = under_way(&mut folder.command("scan d --threads 1 --format csv"));
    File::create(folder.path("d/0.att")).unwrap();
    fs::remove_file(folder.path("d/2.att")).unwrap();
    let ran = finished(child).ends(1, &["d/0.att: the file shrank", "d/2.att: No such file"]);
    assert!(ran.out.lines().last().unwrap().starts_with("d/3.att,"));
}

#[test]
fn few_files_are_open_at_once() {
    let Some(shared) = shared() else { return };
    let folder = Folder::new();
    let profile = fs::read(shared.join("traces/rgp/gfx1200_gemm0.rgp")).unwrap();
    for index in 0..70 {
        folder.write(format!("att/{index}.att"), Trace::sample().bytes());
        folder.write(format!("rgp/{index}.rgp"), &profile);
    }
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 64 && exec "$0" summary att rgp --threads 4"#, env!("CARGO_BIN_EXE_sqtt")]);
    assert_eq!(Ran::of(limited.current_dir(folder.path(""))).ok().out.matches("r_32_32_16_2").count(), 70);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("long.att", long_trace());
    for line in ["scan long.att", "tokens long.att --format jsonl --threads 3"] {
        let mut child = under_way(&mut folder.command(line));
        drop(child.stdout.take());
        finished(child).ok();
    }
}

#[test]
fn a_failed_write_is_an_error() {
    let folder = Folder::new();
    let listings = LISTINGS.map(|listing| format!("{listing} a.att"));
    for line in listings.iter().map(String::as_str).chain(["summary a.att", "kernels", "completions bash", "man"]) {
        let ran = Ran::of(folder.command(line).stdout(File::create("/dev/full").unwrap()));
        assert_eq!(ran.ends(1, &["cannot write to standard output: No space left"]).err.lines().count(), 1);
    }
}

#[test]
fn rows_come_before_the_input_ends() {
    let folder = Folder::new();
    let mut child = folder.command("scan - --format csv").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&Trace::sample().bytes().repeat(4)).unwrap();
    let first_row = BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    assert_eq!(first_row, "-,64,REG,0x434f5200c3420209");
    child.kill().unwrap();
    child.wait().unwrap();
}

/// What a terminal shows of a scan whose input comes in two halves with `pause` between them, and all it was sent.
fn scan_on_a_terminal(pause: Duration) -> (String, String) {
    let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&terminal).unwrap();
    let name = pty::ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();
    let side = || File::options().write(true).open(&name).unwrap();
    let folder = Folder::new();
    let mut command = folder.command("scan - --format csv");
    let mut child = command.env("TERM", "xterm").stdin(Stdio::piped()).stdout(side()).stderr(side()).spawn().unwrap();
    drop(command);
    let (mut stdin, half) = (child.stdin.take().unwrap(), Trace::new().repeat(20, |part| part.register(1, 2)).bytes());
    let (mut terminal, mut sent) = (File::from(terminal), vec![0]);
    stdin.write_all(&half).unwrap();
    terminal.read_exact(&mut sent).unwrap();
    std::thread::sleep(pause);
    stdin.write_all(&half).unwrap();
    drop(stdin);
    // A terminal ends with an error once nobody has it open.
    terminal.read_to_end(&mut sent).unwrap_err();
    assert!(child.wait().unwrap().success());
    let mut screen = vt100::Parser::new(100, 80, 0);
    screen.process(&sent);
    (screen.screen().contents().trim_end().to_owned(), String::from_utf8(sent).unwrap())
}

#[test]
fn the_progress_bar_leaves_no_mark_among_the_rows() {
    let (screen, sent) = scan_on_a_terminal(Duration::from_millis(1100));
    assert!(sent.contains("B/s"), "{sent:?}");
    let half = Trace::new().repeat(20, |part| part.register(1, 2)).bytes();
    assert_eq!(screen, Folder::new().run_piped("scan - --format csv", &half.repeat(2)).ok().out.trim_end());
}
