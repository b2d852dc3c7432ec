//! The options of every command that reads traces, and the streams that they lead to.

use std::io;
use std::iter;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use sqtt::code::KernelName;
use sqtt::container::{Opener, Stream};
use sqtt::{Arch, Chip, GpuKernel, Kernel, Reading, Runs};

use crate::code_files::CodeArgs;
use crate::{host, paths, progress, report};

const MOST_THREADS: i64 = 1024;

/// Any number of paths, and how to read them.
#[derive(Args)]
pub struct InputArgs {
    /// Capture files (.att, .rgp, .pkl), folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: ReadOptions,
}

impl InputArgs {
    pub fn open(&self) -> Result<Input> {
        self.options.open(&self.paths)
    }

    /// The file that `--spec` names.
    pub fn spec(&self) -> Option<&PathBuf> {
        self.options.spec.as_ref()
    }
}

/// How to read traces.
#[derive(Args)]
pub struct ReadOptions {
    #[arg(long, value_name = "NAME", help_heading = "Reading", help = arch_help())]
    arch: Option<Arch>,
    /// Read every stream as the generation that this spec describes, with no rebuild
    #[arg(long, value_name = "FILE.toml", help_heading = "Reading", conflicts_with = "arch")]
    spec: Option<PathBuf>,
    /// The chip that was traced, such as gfx950, where the capture does not say
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    chip: Option<String>,
    /// The real-time clock's frequency [default: the capture's, or else the chip's usual one]
    #[arg(long, value_name = "N", help_heading = "Reading", value_parser = clap::value_parser!(u64).range(1..))]
    clock_hz: Option<u64>,
    /// Use this one of the backends that `sqtt simd` lists [default: the first]
    #[arg(long, alias = "kernel", value_name = "NAME", help_heading = "Reading")]
    simd: Option<Kernel>,
    #[command(flatten)]
    threads: ThreadArgs,
}

fn arch_help() -> String {
    let names: Vec<&str> = Arch::all().iter().map(|arch| arch.name()).collect();
    format!("Read every stream as this generation, whatever its header says: {}", names.join(", "))
}

/// A chip of `arch`, whose spec may list chips of its own, or else a built-in one.
fn chip_named(name: &str, arch: Option<Arch>) -> Result<Chip> {
    let own = arch.and_then(|arch| arch.chip(name));
    own.map_or_else(|| name.parse(), Ok)
        .map_err(|unknown| report::usage(format!("invalid value for '--chip': {unknown}")))
}

impl ReadOptions {
    /// Starts the threads and the progress bar, and finds the files that `paths` stand for. Call it once in a run.
    pub fn open(&self, paths: &[PathBuf]) -> Result<Input> {
        let own = self.spec.as_deref().map(crate::spec::load_file).transpose()?;
        self.open_as(own.or(self.arch), paths)
    }

    /// As [`open`](Self::open), but `arch` takes the place of `--arch` and `--spec`.
    pub fn open_as(&self, arch: Option<Arch>, paths: &[PathBuf]) -> Result<Input> {
        let chip = self.chip.as_deref().map(|name| chip_named(name, arch)).transpose()?;
        self.threads.start()?;
        let files: Vec<_> = paths.iter().map(|path| paths::expand(path)).collect();
        progress::start(files.iter().flatten().flatten());
        let opener = Opener::new().force_arch(arch).force_chip(chip).force_clock_hz(self.clock_hz);
        let options = sqtt::ReadOptions::new().with_backend(self.simd.unwrap_or_else(Kernel::best));
        let host = host::current();
        let options = options.with_progress(move |bytes| {
            progress::advance(bytes);
            host.as_ref().map_or(Ok(()), |host| host.check())
        });
        Ok(Input { spec: self.spec.clone(), files, opener, options })
    }
}

#[derive(Args)]
pub struct ThreadArgs {
    /// Use this many threads [default: one per core]
    #[arg(long, value_name = "N", help_heading = "Reading", value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS))]
    threads: Option<u16>,
}

impl ThreadArgs {
    /// Call it once in a run. Under a host, the threads are already there.
    pub fn start(&self) -> Result<()> {
        if host::current().is_some() {
            return Ok(());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.use_current_thread().build_global().context("cannot start the threads")
    }
}

/// The choice among GPU kernels.
#[derive(Args, Clone, Default)]
pub struct NameArgs {
    /// Keep only the kernels whose name or symbol contains this text, in any letter case
    #[arg(long, value_name = "TEXT")]
    pub name: Option<String>,
}

impl NameArgs {
    pub fn keeps(&self, kernel: &GpuKernel) -> bool {
        self.name.as_ref().is_none_or(|text| kernel.matches(text))
    }

    /// As [`keeps`](Self::keeps), for a kernel that may have got its `name` from the code that fits it.
    pub fn keeps_either(&self, kernel: &GpuKernel, name: Option<&KernelName>) -> bool {
        self.keeps(kernel) || self.name.as_ref().zip(name).is_some_and(|(text, name)| name.matches(text))
    }
}

/// The files to read, in order.
pub struct Input {
    spec: Option<PathBuf>,
    /// For each path on the command line: its files, and a message for each part that cannot be listed.
    files: Vec<Vec<Result<PathBuf, String>>>,
    opener: Opener,
    options: sqtt::ReadOptions,
}

impl Input {
    /// Looks for the streams' kernels in the files of `--code` too.
    pub fn with_code(self, code: &CodeArgs) -> Self {
        Self { opener: code.add_to(self.opener), ..self }
    }

    /// What an output file must not replace.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.iter().flatten().flatten().chain(&self.spec).cloned().collect()
    }

    /// The SIMD backend, and the progress bar.
    pub fn options(&self) -> &sqtt::ReadOptions {
        &self.options
    }

    /// A reading of one of [`streams`](Self::streams).
    pub fn reading<'a>(&self, stream: &'a Stream) -> Reading<'a> {
        Reading::new(stream).with(&self.options)
    }

    /// The same streams, run by run.
    pub fn runs(&self) -> Runs {
        self.runs_of(0..self.files.len())
    }

    /// The runs under the paths at these positions. Folders that could not be listed are reported.
    pub fn runs_of(&self, positions: Range<usize>) -> Runs {
        let found = self.files[positions].iter().flatten();
        let files = Vec::from_iter(found.filter_map(|file| file.as_ref().map_err(report::error).ok()));
        let groups = files.chunk_by(|a, b| !paths::is_stdin(a) && !paths::is_stdin(b));
        let runs = groups.map(|group| match group {
            [path] if paths::is_stdin(path) => Runs::of_streams(self.opener.read(path, io::stdin())),
            files => Runs::open(&self.opener, files),
        });
        runs.reduce(Runs::chain).unwrap_or_else(|| Runs::of_streams(iter::empty()))
    }

    /// Every stream, opened as it is asked for. An error names its file and is for `report::error`; the rest go on.
    pub fn streams(&self) -> impl Iterator<Item = Result<Stream>> + Send {
        self.files.iter().flatten().flat_map(|file| -> Box<dyn Iterator<Item = Result<Stream>> + Send> {
            let streams = match file {
                Ok(path) if paths::is_stdin(path) => self.opener.read(path, io::stdin()),
                Ok(path) => self.opener.open(path),
                Err(message) => return Box::new(iter::once(Err(anyhow::Error::msg(message.clone())))),
            };
            Box::new(streams.map(|stream| Ok(stream?)))
        })
    }

    /// Runs `work` on the streams, small ones side by side, and hands what it emits to `sink` in their order.
    ///
    /// Each thread takes up to `read_ahead` bytes of streams before their turn, and what those emit waits in memory.
    pub fn for_each_in_order<S: Default + Send>(
        &self,
        read_ahead: u64,
        work: impl Fn(Result<Stream>, &mut (dyn FnMut(&mut S) -> Result<()> + Send)) -> Result<()> + Sync,
        sink: impl FnMut(&mut S) -> Result<()> + Send,
    ) -> Result<()> {
        let jobs = self.streams().map(|stream| {
            let size = stream.as_ref().map_or(Some(0), Stream::byte_len);
            (stream, size)
        });
        sqtt::for_each_in_order(jobs, read_ahead * rayon::current_num_threads() as u64, work, sink)
    }
}
