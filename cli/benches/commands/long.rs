//! Times commands on the long traces, as multiples of the time of the reference's plain decode.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::SCRATCH;
use crate::measure::{peak_mebibytes, race};
use crate::options::{COMMANDS, Options, command};
use crate::traces::{SAMPLE_KERNEL, Trace};
use crate::workloads::Reference;

const ROUNDS: usize = 11;
/// Two threads should be this many times as fast as one.
pub const LEAST_SPEED_UP: f64 = 1.7;

/// A row of `commands.tsv`: the most time that a command may take on two threads, as a multiple of the walk's.
struct Target {
    command: String,
    /// What every change must keep to.
    first: f64,
    /// The goal.
    tuned: f64,
}

/// A command's best times on two threads and on one, and the most MiB that it held.
struct Figures {
    two: Duration,
    one: Duration,
    peak: String,
}

pub fn run(options: &Options, reference: Option<&Reference>) {
    let Some(reference) = reference else {
        return println!("\nSKIPPED long: the reference programs are not beside the checkout");
    };
    let mut targets = targets(reference);
    targets.retain(|target| options.wants(&target.command, &COMMANDS));
    // The table of `docs/performance.md`.
    let mut table = "| Trace | Command | Seconds | Over the walk's time | Speed-up | MiB |\n".to_owned();
    table += "|---|---|--:|--:|--:|--:|\n";
    // Other made-up traces follow no code, so they leave out the walk and the sums by instruction.
    let walks_code = |target: &Target| target.command == "hotspots";
    let with_code = targets.iter().filter(|target| walks_code(target));
    let with_code = with_code.filter_map(|_| Trace::of_sample_kernel(options, options.mebibytes));
    for trace in Trace::all(options, Some(reference), options.mebibytes).chain(with_code) {
        let walk = (0..ROUNDS).map(|_| time_walk(reference, &trace)).min().unwrap();
        println!("\n{}: walk_decode takes {walk:.2?}", trace.title());
        println!(
            "{:10}{:>11}{:>10}{:>10}{:>10}{:>8}  {:14}{:14}speed-up",
            "command", "2 threads", "1 thread", "speed-up", "peak MiB", "/ walk", "first", "tuned"
        );
        let runs_sample = trace.mix == SAMPLE_KERNEL;
        let label =
            if runs_sample { format!("{}, {SAMPLE_KERNEL}", trace.generation) } else { trace.generation.into() };
        for target in targets.iter().filter(|target| !runs_sample || walks_code(target)) {
            let name = &target.command;
            let Figures { two, one, peak } = match measure(options, &trace, name) {
                Ok(figures) => figures,
                Err(error) => {
                    println!("{name:10}  FAILED with {error}");
                    continue;
                }
            };
            let speed_up = one.div_duration_f64(two);
            let ratio = two.div_duration_f64(walk);
            let verdict = |met: bool| if met { "met" } else { "MISSED" };
            let [first, tuned] =
                [target.first, target.tuned].map(|most| format!("≤ {most} {}", verdict(ratio <= most)));
            print!("{name:10}{two:>11.2?}{one:>10.2?}{speed_up:>10.2}{peak:>10}{ratio:>8.2}  {first:14}{tuned:14}");
            println!("≥ {LEAST_SPEED_UP} {}", verdict(speed_up >= LEAST_SPEED_UP));
            let seconds = two.as_secs_f64();
            table += &format!("| {label} | `{name}` | {seconds:.2} | {ratio:.2} | {speed_up:.2} | {peak} |\n");
        }
    }
    fs::write(Path::new(SCRATCH).join("commands.md"), table).unwrap();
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

fn measure(options: &Options, trace: &Trace, name: &str) -> Result<Figures, String> {
    let on = |threads: u8| command(&options.binary, &format!("{name} --threads {threads}"), &trace.path);
    // Watching the memory takes CPU time, so it gets a run of its own.
    let peak = peak_mebibytes(on(2)).map_or("?".to_owned(), |peak| format!("{peak:.0}"));
    let mut best = [Duration::MAX; 2];
    race(&mut [on(2), on(1)], ROUNDS, &mut best)?;
    Ok(Figures { two: best[0], one: best[1], peak })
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
