//! Scan and decode in bulk, beside the fastest peer and against the targets.

use sqtt::Kernel;

use crate::peers::{Peers, plain_read};
use crate::race::{Job, Results, race};
use crate::workloads::{Reference, Workload};

/// This share of the speed of just reading the bytes meets any target.
const AS_FAST_AS_READING: f64 = 0.85;

pub struct Measured<'a> {
    pub job: Job,
    pub workload: &'a Workload,
    pub results: Results,
}

impl Measured<'_> {
    /// AMD's fastest scanner that needs no wider instruction set than `kernel`; or else the walk, or our scalar backend.
    pub fn peer(&self, kernel: &str) -> &str {
        let rivals: &[&str] = match kernel {
            "avx512" => &["AMD avx512", "AMD avx2"],
            "avx2" => &["AMD avx2"],
            _ => &[],
        };
        let amd = rivals.iter().filter_map(|name| self.results.get(name)).max_by(|a, b| a.speed.total_cmp(&b.speed));
        amd.or(self.results.get("walk")).map_or("scalar", |peer| &peer.name)
    }

    fn ratio(&self, kernel: &str) -> f64 {
        self.results.speed(kernel) / self.results.speed(self.peer(kernel))
    }
}

pub fn measure<'a>(job: Job, workload: &'a Workload, peers: Option<&Peers>) -> Measured<'a> {
    let (arch, bytes) = (workload.arch, workload.tokens());
    let ours = |&kernel| job.contender(arch, kernel, vec![&bytes], job.bulk_feed());
    let mut contenders: Vec<_> = Kernel::available().iter().map(ours).collect();
    if let Some(peers) = peers.filter(|_| workload.real) {
        contenders.extend(peers.walk(job.peer_name(), arch, &bytes, 8192));
        let sets = if job == Job::Scan { &["avx512", "avx2"][..] } else { &[] };
        contenders.extend(sets.iter().filter_map(|set| peers.amd(arch, set, &bytes)));
    }
    contenders.push(plain_read(&bytes));
    let measured = Measured { job, workload, results: race(bytes.len(), contenders) };

    print!("{:<8}{:<8}{:<8}", job.name(), arch, workload.mix);
    for finisher in &measured.results.0 {
        print!("  {} {:5.2}", finisher.name, finisher.speed);
        if finisher.name.parse::<Kernel>().is_ok() {
            let peer = measured.results.get("walk").unwrap_or(&measured.results.0[0]);
            assert_eq!(finisher.found, peer.found, "{} and {} disagree", finisher.name, peer.name);
            print!(" ({:4.1}x)", measured.ratio(&finisher.name));
        }
    }
    println!();
    measured
}

/// The table of `docs/performance.md`: a row for each workload and vector backend, and a column for each job.
pub fn table(measured: &[Measured]) -> String {
    let mut text = "| Workload | Backend | Scan | Decode | Columns |\n|---|---|--:|--:|--:|\n".to_owned();
    for first in measured.iter().filter(|run| run.job == measured[0].job) {
        for backend in crate::vector_kernels().iter().map(|backend| backend.name()) {
            let cells = Job::ALL.map(|job| {
                let run = measured.iter().find(|run| run.job == job && std::ptr::eq(run.workload, first.workload));
                run.map_or(String::new(), |run| {
                    format!("{:.1} ({:.1}×)", run.results.speed(backend), run.ratio(backend))
                })
            });
            let Workload { arch, mix, .. } = first.workload;
            text += &format!("| {arch} {mix} | `{backend}` | {} |\n", cells.join(" | "));
        }
    }
    text
}

/// Prints each target for a backend that ran, with the geometric mean of its ratios.
pub fn print_targets(reference: &Reference, measured: &[Measured]) {
    let table = std::fs::read_to_string(reference.source.join("targets.tsv")).expect("the reference has targets");
    println!(
        "\n{:<8}{:<8}{:<25}{:<9}{:>6}  {:<12}{:<12}",
        "job", "backend", "generations", "mix", "ratio", "first", "tuned"
    );
    for (line, form) in table.lines().skip(1).flat_map(|line| Job::ALL.map(|form| (line, form))) {
        let [job, kernel, generations, mix, first, tuned] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let covered = |run: &&Measured| {
            let named = generations.split(' ').any(|name| name == run.workload.arch.name());
            named
                && run.job == form
                && form.peer_name() == job
                && run.workload.mix == mix
                && run.results.get(kernel).is_some()
        };
        let runs: Vec<_> = measured.iter().filter(covered).collect();
        if runs.is_empty() {
            continue;
        }
        let mean = |of: &dyn Fn(&Measured) -> f64| {
            (runs.iter().map(|run| of(run).ln()).sum::<f64>() / runs.len() as f64).exp()
        };
        let ratio = mean(&|run| run.ratio(kernel));
        let reading = mean(&|run| run.results.speed(kernel) / run.results.speed("read")) >= AS_FAST_AS_READING;
        let judge = |target: &str| {
            let met = reading || target.parse().is_ok_and(|target: f64| ratio >= target);
            format!("{target:<4}{}", crate::verdict(met))
        };
        let job = form.name();
        println!("{job:<8}{kernel:<8}{generations:<25}{mix:<9}{ratio:>6.2}  {:<12}{:<12}", judge(first), judge(tuned));
    }
}
