//! What is drawn of a stream. It waits in a temporary file until the clock of the whole run is known.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

use super::stored::Stored;
use crate::analysis::{Event, EventKind, Launch};
use crate::run::KernelId;
use crate::tables::Location;

/// Marks stay in memory up to this many bytes.
const IN_MEMORY: usize = 16 << 20;
const BUFFER: usize = 1 << 16;

// The first byte of each kind of mark in the file.
const STARTED: u8 = 0;
const ENDED: u8 = 1;
const DISPATCH: u8 = 2;
const EVENT: u8 = 3;
const INSTRUCTION: u8 = 4;

/// Times are cycles, and never fall from one wave's mark to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Started {
        wave: WaveMark,
        dispatch: Option<u64>,
    },
    /// A wave with no end leaves when its slot is taken, or else at the stream's last token.
    Ended {
        wave: WaveMark,
        has_start: bool,
        has_end: bool,
    },
    Dispatch(DispatchMark),
    Event(EventMark),
    /// These come in order for each slot, but only some time after the marks of that moment.
    Instruction(InstructionMark),
}

/// One record of a traced wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct InstructionMark {
    pub(super) location: Location,
    /// The position of its [`InstructionName`] among the timeline's.
    pub(super) name: u32,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) stall: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct InstructionName {
    pub(super) text: String,
    pub(super) address: Option<u64>,
    /// A path and a line.
    pub(super) source: Option<(String, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WaveMark {
    pub(super) time: u64,
    pub(super) location: Location,
    pub(super) kernel: KernelId,
}

/// A dispatch, from its trigger to the end of its last wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct DispatchMark {
    pub(super) kernel: KernelId,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) index: u64,
    pub(super) waves: u64,
    pub(super) entry: u64,
    pub(super) size: [u32; 3],
    /// VGPRs, SGPRs and bytes of LDS.
    pub(super) resources: [Option<u32>; 3],
    /// Whether the resources rest on a guess at the chip.
    pub(super) is_assumed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct EventMark {
    pub(super) time: u64,
    pub(super) name: &'static str,
    pub(super) code_object: Option<u64>,
    pub(super) value: Option<u64>,
    pub(super) location: Option<Location>,
}

impl DispatchMark {
    pub(super) fn of(launch: &Launch, kernel: KernelId) -> Self {
        let dispatch = launch.dispatch();
        Self {
            kernel,
            start: launch.span().start,
            end: launch.span().end,
            index: dispatch.index(),
            waves: launch.waves(),
            entry: dispatch.entry(),
            size: dispatch.size(),
            resources: [dispatch.vgprs(), dispatch.sgprs(), dispatch.lds_bytes()],
            is_assumed: dispatch.vgprs_are_assumed() || dispatch.lds_is_assumed(),
        }
    }
}

impl EventMark {
    pub(super) fn of(event: &Event, time: u64) -> Self {
        let (code_object, value) = match event.kind() {
            EventKind::Load { id, .. } | EventKind::Unload { id } => (Some(id), None),
            EventKind::ShaderData { value } => (None, Some(value)),
            _ => (None, None),
        };
        Self { time, name: event.kind().name(), code_object, value, location: event.location() }
    }
}

/// The marks of all streams, one stream after another.
pub(super) struct Marks {
    file: Mutex<SpooledTempFile>,
    written: u64,
    buffer: Vec<u8>,
    /// In the file, an event's name is its position here.
    event_names: Vec<&'static str>,
}

impl Marks {
    pub(super) fn new() -> Self {
        Self {
            file: Mutex::new(SpooledTempFile::new(IN_MEMORY)),
            written: 0,
            buffer: Vec::new(),
            event_names: Vec::new(),
        }
    }

    /// Writes out what has been added, and gives the position of the next mark.
    pub(super) fn flush(&mut self) -> io::Result<u64> {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let written = file.seek(SeekFrom::Start(self.written)).and_then(|_| file.write_all(&self.buffer));
        written.map_err(|error| io::Error::new(error.kind(), format!("cannot write a temporary file: {error}")))?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(self.written)
    }

    #[inline]
    pub(super) fn add(&mut self, mark: Mark) -> io::Result<()> {
        let out = &mut self.buffer;
        match mark {
            Mark::Started { wave, dispatch } => (STARTED, (wave, dispatch)).put(out),
            Mark::Ended { wave, has_start, has_end } => (ENDED, (wave, [has_start, has_end])).put(out),
            Mark::Dispatch(DispatchMark { kernel, start, end, index, waves, entry, size, resources, is_assumed }) => {
                (DISPATCH, (kernel, [start, end, index, waves, entry])).put(out);
                (size, (resources, is_assumed)).put(out);
            }
            Mark::Event(EventMark { time, name, code_object, value, location }) => {
                let number = self.event_names.iter().position(|known| *known == name).unwrap_or_else(|| {
                    self.event_names.push(name);
                    self.event_names.len() - 1
                });
                (EVENT, (time, number as u8)).put(out);
                ([code_object, value], location).put(out);
            }
            Mark::Instruction(InstructionMark { location, name, start, end, stall }) => {
                (INSTRUCTION, ((location, name), [start, end, stall])).put(out);
            }
        }
        if self.buffer.len() < BUFFER { Ok(()) } else { self.flush().map(drop) }
    }

    /// Visits the marks between two positions.
    pub(super) fn read(&self, range: Range<u64>, mut visit: impl FnMut(Mark) -> io::Result<()>) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(range.start))?;
        let mut input = BufReader::with_capacity(BUFFER, &mut *file).take(range.end - range.start);
        while input.limit() > 0 {
            visit(self.next(&mut input)?)?;
        }
        Ok(())
    }

    #[inline]
    fn next(&self, input: &mut impl Read) -> io::Result<Mark> {
        Ok(match u8::get(input)? {
            STARTED => Mark::Started { wave: Stored::get(input)?, dispatch: Stored::get(input)? },
            ENDED => {
                Mark::Ended { wave: Stored::get(input)?, has_start: Stored::get(input)?, has_end: Stored::get(input)? }
            }
            DISPATCH => {
                let (kernel, [start, end, index, waves, entry]) = Stored::get(input)?;
                let (size, (resources, is_assumed)) = Stored::get(input)?;
                Mark::Dispatch(DispatchMark { kernel, start, end, index, waves, entry, size, resources, is_assumed })
            }
            INSTRUCTION => {
                let ((location, name), [start, end, stall]) = Stored::get(input)?;
                Mark::Instruction(InstructionMark { location, name, start, end, stall })
            }
            EVENT => {
                let (time, number): (u64, u8) = Stored::get(input)?;
                let ([code_object, value], location) = Stored::get(input)?;
                Mark::Event(EventMark {
                    time,
                    name: self.event_names[usize::from(number)],
                    code_object,
                    value,
                    location,
                })
            }
            _ => return Err(io::Error::other("the timeline's temporary file is damaged")),
        })
    }
}
