//! Runs a command over every stream, and prints what it finds in the order of the inputs.

mod analyses;
pub mod append;
mod checked;
mod fields;
mod info;
pub mod rows;
mod scan;
mod tokens;

use std::fmt::{Display, Write as _};
use std::io;
use std::mem;

use anyhow::Result;
use clap::Args;
use sqtt::container::Stream;

use crate::input::{Input, InputArgs};
use crate::report;
pub use analyses::{Dispatches, Events, Waves};
pub use info::Info;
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

/// A command that prints rows for each stream.
pub trait Lister: Sync {
    /// The bytes of small streams that one thread reads ahead of their turn. What they print waits in memory.
    const READ_AHEAD: u64;

    /// What a table says of a stream without rows.
    const NOTHING: &str;

    /// The columns after `stream`. A table without any is free text.
    fn columns(format: Format) -> &'static [Column];

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<(), Stop>;
}

/// Why a stream was not listed to its end.
pub enum Stop {
    /// The other streams are still done.
    Read(io::Error),
    /// Nothing more can be printed.
    Write(anyhow::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Read(error)
    }
}

impl ListArgs {
    pub fn run<L: Lister>(&self, lister: &L) -> Result<()> {
        let input = self.input.open()?;
        if self.format == Format::Csv {
            report::print(rows::csv_heading(L::columns(self.format)))?;
        }
        let work = |stream: Result<Stream>, emit: Emit| match stream {
            Ok(stream) => self.list(lister, &input, &stream, emit),
            Err(error) => emit(&mut Piece::Error(format!("{error:#}"))),
        };
        let mut titled = false;
        input.for_each_in_order(L::READ_AHEAD, work, |piece| piece.print(&mut titled))
    }

    fn list<L: Lister>(&self, lister: &L, input: &Input, stream: &Stream, emit: Emit) -> Result<()> {
        let name = stream_name(stream);
        let sheet = Sheet::new(self.format, L::columns(self.format), &name, stream.arch());
        let mut page = Page { input, stream, emit, name: &name, heading: None };
        if self.format == Format::Table {
            (page.emit)(&mut Piece::Title(report::printable(&name)))?;
            let heading = page.heading.insert(Vec::new());
            if !L::columns(self.format).is_empty() {
                sheet.heading(heading);
            }
        }
        let listed = lister.list(&sheet, &mut page);
        match listed {
            Ok(()) if page.heading.is_some() => (page.emit)(&mut Piece::Text(format!("  {}\n", L::NOTHING).into())),
            Ok(()) => Ok(()),
            Err(Stop::Read(error)) => (page.emit)(&mut Piece::Error(format!("{name}: {error}"))),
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

/// One stream, and where its rows and messages go.
pub struct Page<'a> {
    input: &'a Input,
    stream: &'a Stream,
    emit: Emit<'a>,
    name: &'a str,
    /// A table's heading, until its first row comes.
    heading: Option<Vec<u8>>,
}

impl Page<'_> {
    /// Prints whole rows, and leaves `text` empty for the next ones.
    pub fn print(&mut self, text: &mut Vec<u8>) -> Result<(), Stop> {
        if text.is_empty() {
            return Ok(());
        }
        if let Some(heading) = self.heading.take() {
            self.send(&mut Piece::Text(heading))?;
        }
        let mut piece = Piece::Text(mem::take(text));
        self.send(&mut piece)?;
        if let Piece::Text(buffer) = piece {
            *text = buffer;
            text.clear();
        }
        Ok(())
    }

    pub fn error(&mut self, message: impl Display) -> Result<(), Stop> {
        self.send(&mut Piece::Error(format!("{}: {message}", self.name)))
    }

    pub fn warning(&mut self, message: impl Display) -> Result<(), Stop> {
        self.send(&mut Piece::Warning(format!("{}: {message}", self.name)))
    }

    fn send(&mut self, piece: &mut Piece) -> Result<(), Stop> {
        (self.emit)(piece).map_err(Stop::Write)
    }
}

type Emit<'a> = &'a mut (dyn FnMut(&mut Piece) -> Result<()> + Send);

/// Messages travel with the rows, so that their order does not depend on the threads either.
#[derive(Default)]
enum Piece {
    #[default]
    Taken,
    Title(String),
    Text(Vec<u8>),
    Warning(String),
    Error(String),
}

impl Piece {
    /// `titled` tells whether a table came before, which a blank line then sets off.
    fn print(&self, titled: &mut bool) -> Result<()> {
        match self {
            Self::Taken => {}
            Self::Title(title) => {
                let gap = if mem::replace(titled, true) { "\n" } else { "" };
                report::print(format!("{gap}{title}\n"))?;
            }
            Self::Text(text) => report::print(text)?,
            Self::Warning(message) => report::warning(message),
            Self::Error(message) => report::error(message),
        }
        Ok(())
    }
}
