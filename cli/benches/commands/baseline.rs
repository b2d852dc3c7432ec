//! Times each command that reads a trace beside an earlier binary's, in turns.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::SCRATCH;
use crate::measure::race;
use crate::options::{COMMANDS, Options, command, has_command};
use crate::traces::Trace;
use crate::workloads::Reference;

const ROUNDS: usize = 3;
const MOST_SLOWDOWN: f64 = 1.05;
/// A trace that gives many rows is this many times shorter: that for `tokens`, and one of short dispatches.
const SHORTER_FOR_ROWS: u64 = 16;

pub fn run(options: &Options, reference: Option<&Reference>) {
    let Some(baseline) = &options.baseline else {
        return println!("\nSKIPPED baseline: SQTT_BENCH_BASELINE names no earlier binary");
    };
    let outputs = TempDir::new_in(SCRATCH).unwrap();
    let names = COMMANDS.into_iter().filter(|name| options.wants(name, &COMMANDS) && has_command(baseline, name));
    let shorter = |trace: &Trace, mix| {
        Trace::new(options, reference, trace.generation, mix, options.mebibytes.div_ceil(SHORTER_FOR_ROWS))
    };
    for trace in Trace::all(options, reference, options.mebibytes).flat_map(|busy| [shorter(&busy, "control"), busy]) {
        println!("\n{}: beside {}, on two threads", trace.title(), baseline.display());
        println!("{:40}{:>10}{:>10}{:>8}", "command", "baseline", "this one", "ratio");
        for name in names.clone() {
            let path = if name == "tokens" { shorter(&trace, trace.mix).path } else { trace.path.clone() };
            for words in ways_to_run(name, baseline, &path) {
                let mut commands = [baseline, &options.binary].map(|binary| command(binary, &words, &path));
                for command in &mut commands {
                    command.args(["--threads", "2"]).current_dir(outputs.path());
                }
                println!("{words:40}{}", compare(commands).unwrap_or_else(|error| format!("  FAILED with {error}")));
            }
        }
    }
}

/// The arguments to time a command with, before the trace's path.
fn ways_to_run(name: &str, baseline: &Path, trace: &Path) -> Vec<String> {
    match name {
        "timeline" => vec!["timeline -o out.pftrace".to_owned(), "timeline -o out.svg".to_owned()],
        // The last dispatch, so that the whole trace is read.
        "cut" => vec![format!("cut --dispatch {} -o out.att", count_dispatches(baseline, trace).saturating_sub(1))],
        "tokens" => vec!["tokens --format csv".to_owned()],
        _ => vec![name.to_owned()],
    }
}

fn count_dispatches(binary: &Path, trace: &Path) -> usize {
    let output = command(binary, "dispatches --format csv", trace).stdout(Stdio::piped()).output().unwrap();
    String::from_utf8_lossy(&output.stdout).lines().skip(1).count()
}

/// A row's figures. The baseline's command comes first.
fn compare(mut commands: [Command; 2]) -> Result<String, String> {
    let ratio = |[before, after]: [Duration; 2]| after.div_duration_f64(before);
    let mut best = [Duration::MAX; 2];
    race(&mut commands, ROUNDS, &mut best)?;
    if ratio(best) > MOST_SLOWDOWN {
        // Noise only ever adds time, so more rounds tell it from a real loss.
        race(&mut commands, ROUNDS, &mut best)?;
    }
    let flag = if ratio(best) > MOST_SLOWDOWN { "  SLOWER" } else { "" };
    Ok(format!("{:>10.1?}{:>10.1?}{:>8.3}{flag}", best[0], best[1], ratio(best)))
}
