//! One stream's rows and messages, on their way to being printed in the order of the inputs.

use std::fmt::Display;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use sqtt::container::Stream;
use sqtt::{Fault, Outcome, Reading};

use super::stream_name;
use crate::input::Input;
use crate::report;

/// The most bytes of rows that wait for their turn. A stream that would pass it is postponed, and read again in its turn.
const MOST_HELD: usize = 32 << 20;

/// Rows are gathered until they are this long.
const WORTH_PRINTING: usize = 1 << 16;

/// Why a stream was not listed to its end.
pub enum Stop {
    /// Too much is waiting. This many bytes of the stream's rows are among it.
    Postponed { printed: usize },
    /// Nothing more can be printed.
    Write(anyhow::Error),
}

/// Prints a piece if it is its stream's turn. Otherwise it takes the piece, to print it later.
pub type Emit<'a> = &'a mut (dyn FnMut(&mut Piece) -> Result<()> + Send);

/// One stream, and where its rows and messages go.
pub struct Page<'a> {
    input: &'a Input,
    /// The bytes of all the command's rows that are waiting.
    held: &'a AtomicUsize,
    pub stream: &'a Stream,
    emit: Emit<'a>,
    /// A table's heading, until its first row comes.
    heading: Option<Vec<u8>>,
    /// The bytes of rows so far, and how many of the first were printed before the stream was postponed.
    length: usize,
    printed_before: usize,
}

impl<'a> Page<'a> {
    pub fn new(
        input: &'a Input,
        held: &'a AtomicUsize,
        stream: &'a Stream,
        emit: Emit<'a>,
        heading: Option<Vec<u8>>,
        printed_before: usize,
    ) -> Self {
        Self { input, held, stream, emit, heading, length: 0, printed_before }
    }

    pub fn reading(&self) -> Reading<'a> {
        self.input.reading(self.stream)
    }

    /// Prints whole rows, and leaves `text` empty for the next ones.
    pub fn print(&mut self, text: &mut Vec<u8>) -> Result<(), Stop> {
        if text.is_empty() {
            return Ok(());
        }
        if let Some(mut heading) = self.heading.take() {
            self.print(&mut heading)?;
        }
        let repeated = self.printed_before.saturating_sub(self.length).min(text.len());
        self.length += text.len();
        text.drain(..repeated);

        let held = self.held.fetch_add(text.capacity(), Relaxed) + text.capacity();
        let mut piece = Piece::Text(mem::take(text));
        (self.emit)(&mut piece).map_err(Stop::Write)?;
        match piece {
            Piece::Text(buffer) => {
                *text = buffer;
                text.clear();
                Ok(())
            }
            _ if held > MOST_HELD => Err(Stop::Postponed { printed: self.length }),
            _ => Ok(()),
        }
    }

    /// As [`print`](Self::print), if there are enough rows.
    #[inline]
    pub fn print_when_full(&mut self, text: &mut Vec<u8>) -> Result<(), Stop> {
        if text.len() < WORTH_PRINTING { Ok(()) } else { self.print(text) }
    }

    /// Warns of something about the stream, once its rows so far have been printed.
    pub fn warn(&mut self, message: impl Display) -> Result<(), Stop> {
        (self.emit)(&mut Piece::Warning(format!("{}: {message}", stream_name(self.stream)))).map_err(Stop::Write)
    }

    /// Ends the page with the stream's faults. A table without rows says `nothing`.
    pub fn finish(self, name: &str, nothing: &str, outcome: &Outcome) -> Result<()> {
        if self.heading.is_some() && outcome.error().is_none() {
            (self.emit)(&mut Piece::Note(format!("  {nothing}\n")))?;
        }
        outcome.faults().into_iter().try_for_each(|fault| (self.emit)(&mut Piece::Fault(name.into(), fault)))
    }
}

/// Messages travel with the rows, so that their order does not depend on the threads either.
#[derive(Default)]
pub enum Piece {
    #[default]
    Taken,
    Title(String),
    Text(Vec<u8>),
    Note(String),
    Fault(String, Fault),
    Warning(String),
    Error(String),
    /// A stream that must be listed again, and the bytes of its rows that came before this.
    Postponed(Box<Stream>, usize),
}

impl Piece {
    pub fn take_postponed(&mut self) -> Option<(Stream, usize)> {
        match mem::take(self) {
            Self::Postponed(stream, printed) => return Some((*stream, printed)),
            other => *self = other,
        }
        None
    }

    /// `titled` tells whether a table came before, which a blank line then sets off.
    pub fn print(&self, titled: &mut bool, held: &AtomicUsize) -> Result<()> {
        match self {
            Self::Taken | Self::Postponed(..) => {}
            Self::Title(title) => {
                let gap = if mem::replace(titled, true) { "\n" } else { "" };
                report::print(format!("{gap}{title}\n"))?;
            }
            Self::Text(text) => {
                held.fetch_sub(text.capacity(), Relaxed);
                report::print(text)?;
            }
            Self::Note(note) => report::print(note)?,
            Self::Fault(stream, fault) => report::fault(stream, fault),
            Self::Warning(message) => report::warning(message),
            Self::Error(message) => report::error(message),
        }
        Ok(())
    }
}
