//! Turns the records of traced waves into marks, and keeps each instruction's text once.

use std::collections::HashMap;
use std::io;

use super::marks::{InstructionMark, InstructionName, Mark, Marks};
use crate::analysis::records::InstructionRecord;
use crate::code::CodeError;
use crate::run::{Piece, Site, Walk};

/// The instructions of all streams, by number.
#[derive(Default)]
pub(super) struct Instructions {
    pub(super) names: Vec<InstructionName>,
    numbers: HashMap<InstructionName, u32>,
    /// How many records have been marked.
    pub(super) records: u64,
    pub(super) code_errors: Vec<CodeError>,
}

impl Instructions {
    pub(super) fn add_code_errors(&mut self, errors: &[CodeError]) {
        for error in errors {
            if !self.code_errors.contains(error) {
                self.code_errors.push(error.clone());
            }
        }
    }

    /// A record with no address is named after its class. So is any new one past the limit.
    fn number(&mut self, record: &InstructionRecord, site: Option<&Site>) -> u32 {
        let name = match site.filter(|_| self.names.len() < Walk::INSTRUCTION_LIMIT) {
            Some(site) => InstructionName {
                text: site.text(),
                address: Some(site.address()),
                source: site.source().map(|line| (line.file().path().into(), line.line())),
            },
            None => InstructionName { text: record.class().name().into(), address: None, source: None },
        };
        *self.numbers.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }
}

/// Marks the records of one stream.
#[derive(Default)]
pub(super) struct Marker {
    /// By a program and a site of the stream's walk, and by the class for a record that has no site.
    numbers: HashMap<(usize, u32, u8), u32>,
}

impl Marker {
    pub(super) fn add(&mut self, piece: &Piece, all: &mut Instructions, marks: &mut Marks) -> io::Result<()> {
        all.records += piece.records().len() as u64;
        piece.records().iter().try_for_each(|record| {
            let number = self.numbers.entry((piece.program, record.site, record.class().number()));
            marks.add(Mark::Instruction(InstructionMark {
                location: piece.wave().location(),
                name: *number.or_insert_with(|| all.number(record, piece.site(record))),
                start: record.start(),
                end: record.end(),
                stall: record.stall(),
            }))
        })
    }
}
