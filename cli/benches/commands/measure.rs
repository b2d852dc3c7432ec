//! The time and the memory of one run of a command.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The time that `command` took or, if it failed, the last line of its complaint.
pub fn time(command: &mut Command) -> Result<Duration, String> {
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output().map_err(|error| error.to_string())?;
    let elapsed = start.elapsed();
    if output.status.success() {
        return Ok(elapsed);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("{}: {}", output.status, complaint.lines().last().unwrap_or_default()))
}

/// Runs the commands in turn, and lowers each one's best time.
pub fn race(commands: &mut [Command], rounds: usize, best: &mut [Duration]) -> Result<(), String> {
    for _ in 0..rounds {
        for (command, best) in commands.iter_mut().zip(&mut *best) {
            *best = time(command)?.min(*best);
        }
    }
    Ok(())
}

/// The most MiB that a running process has had resident. It is `None` once the process ends, and without Linux's /proc.
pub fn peak_so_far(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / 1024.0)
}

/// Runs `command`, and returns the most MiB that it had resident, up to its last millisecond.
pub fn peak_mebibytes(mut command: Command) -> Option<f64> {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut peak = None;
    while let Some(so_far) = peak_so_far(child.id()) {
        peak = Some(so_far);
        std::thread::sleep(Duration::from_millis(1));
    }
    child.wait().unwrap();
    peak
}
