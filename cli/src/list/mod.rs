//! Runs a command over every stream, and prints what it finds in the order of the inputs.

mod analyses;
pub mod append;
mod column;
mod fields;
mod info;
mod instructions;
mod page;
pub mod rows;
mod scan;
mod tokens;

use std::fmt::Write as _;
use std::sync::atomic::AtomicUsize;

use anyhow::Result;
use clap::Args;
use sqtt::Outcome;
use sqtt::container::Stream;

use crate::input::{Input, InputArgs, NameArgs};
use crate::report;
pub use analyses::{Dispatches, Events, Waves};
pub use info::Info;
pub use instructions::InstructionsArgs;
use page::{Emit, Page, Piece, Stop};
use rows::{Column, Format, Sheet};
pub use scan::Scan;
pub use tokens::TokensArgs;

/// The arguments of a command that prints rows.
#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    input: InputArgs,
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
}

/// The same, where each row belongs to a kernel.
#[derive(Args)]
pub struct KernelListArgs {
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    kernels: NameArgs,
}

impl KernelListArgs {
    pub fn run<L: Lister>(self, lister: impl FnOnce(NameArgs) -> L) -> Result<()> {
        self.list.run(&lister(self.kernels))
    }
}

/// A command that prints rows for each stream.
pub trait Lister: Sync {
    /// The bytes of small streams that one thread reads ahead of their turn. What they print waits in memory.
    const READ_AHEAD: u64;

    /// What a table says of a stream without rows.
    const NOTHING: &str;

    /// The columns after `stream`. A table without any is free text.
    fn columns(format: Format) -> &'static [Column];

    /// Prints the rows of the page's stream, and tells how its reading went.
    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop>;
}

impl ListArgs {
    pub fn run<L: Lister>(&self, lister: &L) -> Result<()> {
        self.run_on(&self.input.open()?, lister)
    }

    fn run_on<L: Lister>(&self, input: &Input, lister: &L) -> Result<()> {
        if self.format == Format::Csv {
            rows::print_heading(rows::STREAM, L::columns(self.format))?;
        }
        let job = Job { lister, format: self.format, input, held: AtomicUsize::new(0) };
        let work = |stream: Result<Stream>, emit: Emit| match stream {
            Ok(stream) => job.list(stream, None, emit),
            Err(error) => emit(&mut Piece::Error(format!("{error:#}"))),
        };
        let mut titled = false;
        input.for_each_in_order(L::READ_AHEAD, work, |piece| match piece.take_postponed() {
            Some((stream, printed)) => {
                job.list(stream, Some(printed), &mut |piece| piece.print(&mut titled, &job.held))
            }
            None => piece.print(&mut titled, &job.held),
        })
    }
}

/// What all streams of one command share.
struct Job<'a, L> {
    lister: &'a L,
    format: Format,
    input: &'a Input,
    held: AtomicUsize,
}

impl<L: Lister> Job<'_, L> {
    /// Lists a stream. If it was postponed, its title and the first bytes of its rows have been `printed`.
    fn list(&self, stream: Stream, printed: Option<usize>, emit: Emit) -> Result<()> {
        let name = stream_name(&stream);
        let columns = L::columns(self.format);
        let sheet = Sheet::new(self.format, columns, &name, stream.arch());
        let mut heading = None;
        if self.format == Format::Table {
            if printed.is_none() {
                emit(&mut Piece::Title(report::printable(&name)))?;
            }
            let heading = heading.insert(Vec::new());
            if !columns.is_empty() {
                sheet.heading(heading);
            }
        }
        let mut page = Page::new(self.input, &self.held, &stream, &mut *emit, heading, printed.unwrap_or(0));
        match self.lister.list(&sheet, &mut page) {
            Ok(outcome) => page.finish(&name, L::NOTHING, &outcome),
            Err(Stop::Postponed { printed }) => emit(&mut Piece::Postponed(Box::new(stream), printed)),
            Err(Stop::Write(error)) => Err(error),
        }
    }
}

/// The stream's path, with `#N` in a container. Bytes that are not UTF-8 become `\xNN`, so that names stay distinct.
pub fn stream_name(stream: &Stream) -> String {
    let mut name = String::new();
    for chunk in stream.path().as_os_str().as_encoded_bytes().utf8_chunks() {
        name += chunk.valid();
        name.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    if let Some(index) = stream.index() {
        write!(name, "#{index}").expect("a string takes any write");
    }
    name
}
