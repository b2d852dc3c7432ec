//! Times commands on the long traces, as multiples of the time of the reference's plain decode.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::measure::{peak_mebibytes, race};
use crate::options::{COMMANDS, Options, command, has_command};
use crate::traces::Trace;
use crate::workloads::Reference;

const ROUNDS: usize = 3;

/// A row of `commands.tsv`: the most time that a command may take on two threads, as a multiple of the walk's.
struct Target {
    command: String,
    /// What every change must keep to.
    first: f64,
    /// The goal.
    tuned: f64,
}

pub fn run(options: &Options, reference: Option<&Reference>) {
    let Some(reference) = reference else {
        return println!("\nSKIPPED long: the reference programs are not beside the checkout");
    };
    let mut targets = targets(reference);
    targets.retain(|target| options.wants(&target.command, &COMMANDS));
    for trace in Trace::all(options, Some(reference), options.mebibytes) {
        let walk = (0..ROUNDS).map(|_| time_walk(reference, &trace)).min().unwrap();
        println!("\n{}: walk_decode takes {walk:.2?}", trace.title());
        println!(
            "{:10}{:>11}{:>10}{:>10}{:>10}{:>8}  {:14}tuned",
            "command", "2 threads", "1 thread", "speed-up", "peak MiB", "/ walk", "first"
        );
        for target in &targets {
            let row = measure(options, &trace, target, walk);
            println!("{:10}{}", target.command, row.unwrap_or_else(|error| format!("  FAILED with {error}")));
        }
    }
}

fn targets(reference: &Reference) -> Vec<Target> {
    let table = fs::read_to_string(reference.source.join("commands.tsv")).unwrap();
    let target = |line: &str| {
        let [command, first, tuned] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("commands.tsv: {line:?} does not have three columns")
        };
        Target { command: command.to_owned(), first: first.parse().unwrap(), tuned: tuned.parse().unwrap() }
    };
    table.lines().skip(1).map(target).collect()
}

/// A command's row, after its name.
fn measure(options: &Options, trace: &Trace, target: &Target, walk: Duration) -> Result<String, String> {
    if !has_command(&options.binary, &target.command) {
        return Ok("  not in this binary".to_owned());
    }
    let on = |threads: u8| command(&options.binary, &format!("{} --threads {threads}", target.command), &trace.path);
    // Watching the memory takes CPU time, so it gets a run of its own.
    let peak = peak_mebibytes(on(2)).map_or("?".to_owned(), |peak| format!("{peak:.0}"));
    let mut best = [Duration::MAX; 2];
    race(&mut [on(2), on(1)], ROUNDS, &mut best)?;

    let [two, one] = best;
    let speed_up = one.div_duration_f64(two);
    let ratio = two.div_duration_f64(walk);
    let judge = |most: f64| format!("≤ {most} {}", if ratio <= most { "met" } else { "MISSED" });
    let verdicts = format!("{:14}{}", judge(target.first), judge(target.tuned));
    Ok(format!("{two:>11.2?}{one:>10.2?}{speed_up:>10.2}{peak:>10}{ratio:>8.2}  {verdicts}"))
}

fn time_walk(reference: &Reference, trace: &Trace) -> Duration {
    let mut opening = [0; 64];
    File::open(&trace.path).unwrap().read_exact(&mut opening).unwrap();
    let first_token = sqtt::Header::detect(&opening).unwrap().first_token();

    let mut walk = Command::new("python3");
    walk.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/support/time_walk.py"));
    walk.arg(reference.built.join("libsqttref.so")).arg(trace.generation).arg(&trace.path).arg(first_token.to_string());
    let output = walk.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{walk:?} failed");
    Duration::from_secs_f64(String::from_utf8_lossy(&output.stdout).trim().parse().unwrap())
}
