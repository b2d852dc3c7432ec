//! Times every backend that this CPU can run. `docs/performance.md` has the method.
//!
//! Words after `--` narrow it: sections (`bulk`, `small`, `cliffs`, `analyses`), jobs (`scan`, `decode`, `columns`),
//! generations and mixes.

mod analyses;
mod bulk;
mod chart;
mod cliffs;
mod peers;
mod race;
mod small;
#[path = "../support/workloads.rs"]
mod workloads;

use sqtt::{Arch, Kernel};

use race::Job;

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

fn vector_kernels() -> &'static [Kernel] {
    Kernel::available().split_last().map_or(&[], |(_scalar, vector)| vector)
}

/// Those of `all` that the command line names or, if it names none, all.
fn chosen<T: Copy>(all: &[T], name: impl Fn(T) -> &'static str) -> Vec<T> {
    let named: Vec<T> = all.iter().copied().filter(|&item| std::env::args().any(|word| word == name(item))).collect();
    if named.is_empty() { all.to_vec() } else { named }
}

fn main() {
    let sections = chosen(&["bulk", "small", "cliffs", "analyses"], |name| name);
    let (jobs, archs) = (chosen(&Job::ALL, Job::name), chosen(Arch::all(), Arch::name));
    let mixes = chosen(&["busy", "control"], |name| name);
    let (mut workloads, reference) = workloads::prepare();
    workloads.retain(|workload| archs.contains(&workload.arch) && mixes.contains(&workload.mix));
    let cases = || jobs.iter().flat_map(|&job| workloads.iter().map(move |workload| (job, workload)));

    if sections.contains(&"bulk") {
        println!("In bulk on one core: GB/s, and the ratio to the fastest peer");
        let peers = reference.as_ref().map(peers::Peers::load);
        let measured: Vec<_> = cases().map(|(job, workload)| bulk::measure(job, workload, peers.as_ref())).collect();
        if let Some(reference) = &reference {
            bulk::print_targets(reference, &measured);
        }
        let scratch = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
        let chart = chart::draw(&measured).expect("a string takes any text");
        for (name, text) in [("throughput.svg", chart), ("throughput.md", bulk::table(&measured))] {
            std::fs::write(scratch.join(name), text).expect("the folder is writable");
        }
        println!("\nThe chart and its table are in {}", scratch.display());
    }
    if sections.contains(&"small") {
        small::print_heading();
        cases().for_each(|(job, workload)| small::measure(job, workload));
    }
    if sections.contains(&"cliffs") {
        cliffs::print_heading();
        jobs.iter().for_each(|&job| archs.iter().for_each(|&arch| cliffs::measure(job, arch)));
    }
    if sections.contains(&"analyses") {
        analyses::print_heading();
        workloads.iter().for_each(analyses::measure);
    }
}
