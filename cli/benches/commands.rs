//! Times the `sqtt` binary, and prints each figure beside its target.
//!
//! `cargo bench -p sqtt-cli` runs every section. It needs 4.5 GiB of scratch space, and keeps 3.2 GiB of long traces.
//!
//! | Words after `--` | Pick |
//! |---|---|
//! | `long`, `baseline`, `printing`, `large`, `files`, `disasm`, `page` | sections |
//! | `gfx9`, `gfx12`, `mi400`, and commands such as `info` | rows of `long` and `baseline` |
//! | `quick` | those two sections, on traces of 128 MiB |
//!
//! | Variable | Names |
//! |---|---|
//! | `SQTT_BENCH_BINARY` | the binary to time. With it, `cargo test -p sqtt-cli --bench commands` spares a release build |
//! | `SQTT_BENCH_BASELINE` | an earlier binary, for the section `baseline` |
//! | `SQTT_LLVM` | the folder of LLVM 22, for the section `disasm` |
//! | `SQTT_BENCH_MIB` | another size for the long traces |

#[path = "commands/baseline.rs"]
mod baseline;
#[path = "commands/disasm.rs"]
mod disasm;
#[path = "commands/long.rs"]
mod long;
#[path = "commands/measure.rs"]
mod measure;
#[path = "commands/options.rs"]
mod options;
#[path = "commands/page.rs"]
mod page;
#[path = "commands/traces.rs"]
mod traces;
#[allow(dead_code, reason = "the library's benchmark uses the rest")]
#[path = "../../benches/support/workloads.rs"]
mod workloads;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use options::Options;
use tempfile::{NamedTempFile, TempDir};
use workloads::{Reference, Workload};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const MIB: usize = 1 << 20;
const ROUNDS: usize = 5;
/// Time counts as linear if ten times the input costs at most this much more for each part of it.
const LINEAR: Target = Target::AtMost(1.25);

static OPTIONS: LazyLock<Options> = LazyLock::new(Options::read);

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn main() {
    let wanted = |section: &str| OPTIONS.wants_section(section);
    if wanted("long") {
        long::run(&OPTIONS, Reference::find().as_ref());
    }
    if wanted("baseline") {
        baseline::run(&OPTIONS, Reference::find().as_ref());
    }
    if wanted("page") {
        page::run(&OPTIONS, Reference::find().as_ref());
    }
    if wanted("disasm") {
        disasm::run();
    }
    if !["printing", "large", "files"].into_iter().any(wanted) {
        return;
    }

    let (workloads, reference) = workloads::prepare();
    let busy = || workloads.iter().filter(|workload| workload.mix == "busy");
    println!("\n{:62} {:>22} {:>7}  target", "", "", "figure");

    if wanted("printing") {
        busy().for_each(|workload| tokens(workload, reference.as_ref()));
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
    compare(&title("info on 1 thread / on 2"), threads, Target::AtLeast(long::LEAST_SPEED_UP));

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
    options::command(&OPTIONS.binary, words, path)
}

/// Runs the commands in turn with their output thrown away, and keeps each one's best.
fn best_times(mut commands: [Command; 2]) -> [Duration; 2] {
    let mut best = [Duration::MAX; 2];
    measure::race(&mut commands, ROUNDS, &mut best).unwrap_or_else(|error| panic!("{commands:?}: {error}"));
    best
}

/// The most memory that `command` held while it read `file` through a pipe.
fn peak_mebibytes(command: &str, file: &Path) -> Option<f64> {
    let mut child = sqtt(command, Path::new("-")).stdin(Stdio::piped()).spawn().unwrap();
    let process = child.id();
    let peak_so_far = || measure::peak_so_far(process);
    let mut pipe = child.stdin.take().unwrap();
    io::copy(&mut File::open(file).unwrap(), &mut pipe).unwrap();
    let at_end_of_input = peak_so_far();
    drop(pipe);
    let peak = std::iter::from_fn(peak_so_far).last().or(at_end_of_input);
    assert!(child.wait().unwrap().success());
    peak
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
