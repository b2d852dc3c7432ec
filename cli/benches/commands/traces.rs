//! The long traces. Each is made once, and kept in the target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::SCRATCH;
use crate::options::{GENERATIONS, Options};
use crate::workloads::Reference;

/// The real trace that is repeated: its generation, its folder among the traces, and its name.
const REAL_GENERATION: &str = "gfx9";
const REAL_FOLDER: &str = "../traces/rocprofv3/hipkittens";
const REAL_NAME: &str = "382_26423_shader_engine_0_1.att";

/// In place of a mix: waves run the sample kernel, whose code object lies beside the trace.
pub const SAMPLE_KERNEL: &str = "matmul";
const SAMPLE_GENERATION: &str = "gfx12";
const SAMPLE_OBJECT: &str = "matmul_gfx1201_code_object_id_1.out";
const SAMPLE_NAME: &str = "matmul_0_shader_engine_0_1.att";

pub struct Trace {
    pub generation: &'static str,
    /// `busy`, `control` or [`SAMPLE_KERNEL`].
    pub mix: &'static str,
    pub path: PathBuf,
    /// It is a real dispatch many times over, with its code objects beside it. Otherwise `synth` wrote it.
    real: bool,
}

impl Trace {
    /// A trace of about `mebibytes` for each generation that is wanted.
    pub fn all(options: &Options, reference: Option<&Reference>, mebibytes: u64) -> impl Iterator<Item = Self> {
        let wanted = GENERATIONS.into_iter().filter(|generation| options.wants(generation, &GENERATIONS));
        wanted.map(move |generation| Self::new(options, reference, generation, "busy", mebibytes))
    }

    /// A trace of the sample kernel, if its generation is wanted.
    pub fn of_sample_kernel(options: &Options, mebibytes: u64) -> Option<Self> {
        let is_wanted = options.wants(SAMPLE_GENERATION, &GENERATIONS);
        is_wanted.then(|| Self::new(options, None, SAMPLE_GENERATION, SAMPLE_KERNEL, mebibytes))
    }

    pub fn new(
        options: &Options,
        reference: Option<&Reference>,
        generation: &'static str,
        mix: &'static str,
        mebibytes: u64,
    ) -> Self {
        let reference = reference.filter(|_| generation == REAL_GENERATION && mix == "busy");
        let (origin, name) = match (reference, mix) {
            (Some(_), _) => ("real", REAL_NAME),
            (None, SAMPLE_KERNEL) => ("synth", SAMPLE_NAME),
            (None, _) => ("synth", "synth.att"),
        };
        let folder = Path::new(SCRATCH).join(format!("long-{generation}-{mix}-{origin}-{mebibytes}"));
        if !folder.is_dir() {
            // Under another name until it is whole, so that an interrupted run leaves no short trace behind.
            let unfinished = TempDir::new_in(SCRATCH).unwrap();
            let path = unfinished.path().join(name);
            match reference {
                Some(reference) => repeat_real(reference, mebibytes, &path),
                None => synthesise(&options.binary, generation, mix, mebibytes, &path),
            }
            // Or the system would write it out while the clock runs.
            File::open(path).unwrap().sync_all().unwrap();
            fs::rename(unfinished.keep(), &folder).unwrap();
        }
        Self { generation, mix, path: folder.join(name), real: reference.is_some() }
    }

    pub fn title(&self) -> String {
        let mebibytes = self.path.metadata().unwrap().len() as f64 / f64::from(1 << 20);
        let origin = if self.real { "a real dispatch repeated" } else { "from synth" };
        format!("{} {}, {mebibytes:.0} MiB, {origin}", self.generation, self.mix)
    }
}

fn repeat_real(reference: &Reference, mebibytes: u64, path: &Path) {
    let folder = reference.source.join(REAL_FOLDER);
    let original = folder.join(REAL_NAME);
    let count = ((mebibytes << 20) / original.metadata().unwrap().len()).max(1);
    let mut repeat = Command::new(reference.source.join("repeat-trace"));
    assert!(repeat.arg(original).arg(count.to_string()).arg(path).status().unwrap().success());

    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "out") {
            fs::copy(entry.path(), path.with_file_name(entry.file_name())).unwrap();
        }
    }
}

fn synthesise(binary: &Path, generation: &str, mix: &str, mebibytes: u64, path: &Path) {
    let mut synth = Command::new(binary);
    synth.args(["synth", "--arch", generation, "--size", &format!("{mebibytes}MiB"), "--output"]).arg(path);
    if mix == SAMPLE_KERNEL {
        let object = path.with_file_name(SAMPLE_OBJECT);
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/matmul").join(SAMPLE_OBJECT), &object).unwrap();
        synth.arg("--code").arg(object);
    } else {
        synth.args(["--mix", mix]);
    }
    crate::measure::time(&mut synth).unwrap();
}
