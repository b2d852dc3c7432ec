//! The benchmarks' inputs, and the reference programs that they are timed beside.

use std::path::{Path, PathBuf};
use std::process::Command;

use sqtt::{Arch, Header, Mix, Synth};

/// A valid `.att` file of about 8 MiB.
pub struct Workload {
    pub arch: Arch,
    /// `busy`, a long kernel with instruction tracing on, or `control`, many short dispatches.
    pub mix: &'static str,
    pub path: PathBuf,
    /// It was made from real traces, and the reference programs know its generation.
    pub real: bool,
}

impl Workload {
    /// The file without its software header.
    pub fn tokens(&self) -> Vec<u8> {
        let mut bytes = std::fs::read(&self.path).expect("the workload was just made");
        bytes.split_off(Header::detect(&bytes).expect("a workload has a header").first_token())
    }
}

/// The reference programs, built from the folder of real traces beside the checkout.
pub struct Reference {
    /// Holds `targets.tsv`.
    pub source: PathBuf,
    /// Holds `sqtt-ref` and `libsqttref.so`.
    pub built: PathBuf,
}

/// A busy and a control workload for each generation. Without the reference it says so, and they are synthetic.
pub fn prepare() -> (Vec<Workload>, Option<Reference>) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let reference = Reference::find();
    match &reference {
        Some(reference) => reference.run_once("make-workloads"),
        None => println!("No reference programs or real traces beside the checkout: the workloads are synthetic.\n"),
    }
    let mut workloads = Vec::new();
    for (&arch, mix) in Arch::all().iter().flat_map(|arch| [(arch, "busy"), (arch, "control")]) {
        let name = format!("{arch}-{mix}.att");
        let real = reference.as_ref().map(|reference| reference.built.join(&name)).filter(|path| path.is_file());
        let synthetic = || {
            let synth = Synth::new(arch).mix(if mix == "busy" { Mix::Busy } else { Mix::Control }).bytes(8 << 20);
            std::fs::write(scratch.join(&name), synth.to_vec()).expect("the scratch folder is writable");
            scratch.join(&name)
        };
        workloads.push(Workload { arch, mix, real: real.is_some(), path: real.unwrap_or_else(synthetic) });
    }
    (workloads, reference)
}

impl Reference {
    /// Builds the programs on first use, if their source is there.
    pub fn find() -> Option<Self> {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let checkout = package.ancestors().find(|folder| folder.join("specs").is_dir()).unwrap_or(package);
        let source = checkout.join("../shared/reference");
        if !source.is_dir() {
            return None;
        }
        let reference = Self { source, built: Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference") };
        reference.run_once("build");
        Some(reference)
    }

    fn run_once(&self, script: &str) {
        let done = self.built.join(format!("{script}.done"));
        if !done.exists() {
            let status = Command::new(self.source.join(script)).arg(&self.built).status();
            assert!(status.is_ok_and(|status| status.success()), "{script} failed; it needs g++ and python3");
            std::fs::write(done, "").expect("the scratch folder is writable");
        }
    }
}
