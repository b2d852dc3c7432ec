//! Times the `sqtt` binary, and prints each figure beside its target.
//!
//! `cargo bench -p sqtt-cli` runs every section, and words after `--` pick some. It needs 1.2 GiB of scratch space.

#[allow(dead_code, reason = "the library's benchmark uses the rest")]
#[path = "../../benches/support/workloads.rs"]
mod workloads;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempDir};
use workloads::{Reference, Workload};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const MIB: usize = 1 << 20;
const ROUNDS: usize = 5;
/// Time counts as linear if ten times the input costs at most this much more for each part of it.
const LINEAR: Target = Target::AtMost(1.25);

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |section: &str| words.is_empty() || words.iter().any(|word| word == section);
    let (workloads, reference) = workloads::prepare();
    let busy = || workloads.iter().filter(|workload| workload.mix == "busy");
    println!("{:62} {:>22} {:>7}  target", "", "", "figure");

    if wanted("tokens") {
        busy().for_each(|workload| tokens(workload, reference.as_ref()));
    }
    if wanted("summary") {
        workloads.iter().for_each(summary);
    }
    if wanted("large") {
        busy().filter(|workload| ["gfx9", "gfx12"].contains(&workload.arch.name())).for_each(large);
    }
    if wanted("files") {
        many_files(&workloads[0]);
    }
}

fn tokens(workload: &Workload, reference: Option<&Reference>) {
    let Some(reference) = reference.filter(|_| workload.real) else { return };
    let (folder, name) = (workload.path.parent().unwrap(), Path::new(workload.path.file_name().unwrap()));
    let mut theirs = Command::new(reference.built.join("sqtt-ref"));
    theirs.args(["tokens", workload.arch.name()]).arg(&workload.path);
    let mut ours = sqtt("tokens --format csv", name);
    ours.current_dir(folder);
    compare(
        &format!("{}: sqtt-ref tokens / tokens --format csv", label(workload)),
        [theirs, ours],
        Target::AtLeast(5.0),
    );
}

fn summary(workload: &Workload) {
    let file = repeated(workload, 100 * MIB);
    let commands = ["summary", "info"].map(|command| sqtt(command, file.path()));
    compare(&format!("{}, 100 MiB: summary / info", label(workload)), commands, Target::AtMost(2.0));
}

fn large(workload: &Workload) {
    let (large, small) = (repeated(workload, 1024 * MIB), repeated(workload, 100 * MIB));
    let (large, small, title) =
        (large.path(), small.path(), |what: &str| format!("{}, 1 GiB: {what}", label(workload)));

    if workload.arch.name() == "gfx9" {
        let mut cat = Command::new("cat");
        cat.arg(large);
        compare(&title("scan / cat"), [sqtt("scan", large), cat], Target::AtMost(1.5));
    }
    let threads = ["info --threads 1", "info --threads 2"].map(|command| sqtt(command, large));
    compare(&title("info on 1 thread / on 2"), threads, Target::AtLeast(1.6));

    let growth = large.metadata().unwrap().len() as f64 / small.metadata().unwrap().len() as f64;
    for command in ["scan", "info"] {
        let times = best_times([sqtt(command, large), sqtt(command, small)]);
        report_times(&title(&format!("{command} per byte / the same at 100 MiB")), times, growth, LINEAR);
    }
    for (command, limit) in [("scan", 64.0), ("info", 64.0), ("summary", 256.0)] {
        let title = title(&format!("{command} from a pipe, MiB resident"));
        match peak_mebibytes(command, large) {
            Some(peak) => report(&title, "", peak, Target::AtMost(limit)),
            None => println!("{title:62} not measured: that takes Linux's /proc"),
        }
    }
}

fn many_files(workload: &Workload) {
    let bytes = fs::read(&workload.path).unwrap();
    let folders = [10_000, 1_000].map(|count| {
        let folder = TempDir::new_in(SCRATCH).unwrap();
        (0..count).for_each(|index| fs::write(folder.path().join(format!("{index}.att")), &bytes[..4096]).unwrap());
        folder
    });
    for command in ["scan", "info", "summary"] {
        let times = best_times(folders.each_ref().map(|folder| sqtt(command, folder.path())));
        report_times(&format!("10,000 files of 4 KiB: {command} per file / the same at 1,000"), times, 10.0, LINEAR);
    }
}

fn label(workload: &Workload) -> String {
    format!("{} {}", workload.arch, workload.mix)
}

/// A file of at least `bytes`, with the workload's tokens again and again. It is deleted when dropped.
fn repeated(workload: &Workload, bytes: usize) -> NamedTempFile {
    let (mut file, tokens) = (NamedTempFile::new_in(SCRATCH).unwrap(), workload.tokens());
    io::copy(&mut File::open(&workload.path).unwrap(), &mut file).unwrap();
    (1..bytes.div_ceil(tokens.len())).for_each(|_| file.write_all(&tokens).unwrap());
    // Or the system would write it out while the clock runs.
    file.as_file().sync_all().unwrap();
    file
}

fn sqtt(words: &str, path: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sqtt"));
    command.args(words.split(' ')).arg(path).stdout(Stdio::null());
    command
}

/// Runs the commands in turn with their output thrown away, and keeps each one's best.
fn best_times(mut commands: [Command; 2]) -> [Duration; 2] {
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            let output = command.stdout(Stdio::null()).output().unwrap();
            *best = start.elapsed().min(*best);
            assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
    best
}

/// The most memory that `command` held while it read `file` through a pipe.
fn peak_mebibytes(command: &str, file: &Path) -> Option<f64> {
    let mut child = sqtt(command, Path::new("-")).stdin(Stdio::piped()).spawn().unwrap();
    let status = format!("/proc/{}/status", child.id());
    let peak_so_far = || {
        let status = fs::read_to_string(&status).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let mut pipe = child.stdin.take().unwrap();
    io::copy(&mut File::open(file).unwrap(), &mut pipe).unwrap();
    let at_end_of_input = peak_so_far();
    drop(pipe);
    // The line goes when the process does.
    let kibibytes = std::iter::from_fn(peak_so_far).last().or(at_end_of_input);
    assert!(child.wait().unwrap().success());
    Some(kibibytes? / 1024.0)
}

fn compare(title: &str, commands: [Command; 2], target: Target) {
    report_times(title, best_times(commands), 1.0, target);
}

/// The first command had `growth` times the input of the second.
fn report_times(title: &str, [first, second]: [Duration; 2], growth: f64, target: Target) {
    report(title, &format!("{first:.1?} / {second:.1?}"), first.div_duration_f64(second) / growth, target);
}

fn report(title: &str, times: &str, figure: f64, target: Target) {
    let (sign, bound, met) = match target {
        Target::AtLeast(bound) => ('≥', bound, figure >= bound),
        Target::AtMost(bound) => ('≤', bound, figure <= bound),
    };
    println!("{title:62} {times:>22} {figure:7.2}  {sign} {bound}{}", if met { "" } else { "  MISSED" });
}
