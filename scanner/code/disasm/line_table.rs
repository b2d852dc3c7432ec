//! Which source line each address belongs to.
//!
//! `addr2line` keeps only the last row at an address, and forgets the embedded source, so the table is read here.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use gimli::{Dwarf, FileEntry, IncompleteLineProgram, LineProgramHeader, Reader as _, UnitRef};

use super::dwarf::{Reader, debug_address};
use super::error::Fallible;
use super::source::{Embedded, SourceFiles};
use super::{SourceFile, SourceLine};
use crate::code::elf::Elf;

/// The most changes of line in a code object.
const MAX_CHANGES: usize = 1 << 22;
/// The most bytes in its paths and embedded source.
const MAX_TEXT: usize = 64 << 20;
/// What a listed file or folder counts for among those, beside its path.
const LISTED_FILE: usize = 256;

#[derive(Default)]
pub(super) struct LineTable {
    /// The addresses at which the line changes. Each sequence's are together, and in order.
    changes: Vec<(u64, SourceLine)>,
    /// In address order.
    sequences: Vec<Sequence>,
    pub(super) files: SourceFiles,
    /// How many rows the table has, with those that change no line.
    pub(super) row_count: usize,
}

/// A stretch of code with no gaps.
struct Sequence {
    addresses: Range<u64>,
    changes: Range<usize>,
}

impl LineTable {
    /// Gives the lines that can be read, and the first reason why others cannot.
    pub(super) fn read(dwarf: &Dwarf<Reader>, elf: &Elf) -> (Self, Option<String>) {
        let mut builder = Builder { table: Self::default(), programs: HashSet::new(), text_room: MAX_TEXT };
        let mut fault = None;
        if let Err(cause) = builder.read_units(dwarf, &mut fault) {
            fault.get_or_insert(format!(".debug_info cannot be read: {cause}"));
        }
        let mut table = builder.table;
        // A linker leaves the lines of a function that it dropped at address 0, where they may cover other code.
        let has_code_at_0 = |index: usize| {
            elf.sections[index].is_code() && debug_address(elf, index, elf.sections[index].0.sh_addr) == 0
        };
        if !(0..elf.sections.len()).any(has_code_at_0) {
            table.sequences.retain(|sequence| sequence.addresses.start != 0);
        }
        table.sequences.sort_by_key(|sequence| sequence.addresses.start);
        (table, fault)
    }

    pub(super) fn at(&self, address: u64) -> Option<&SourceLine> {
        let started = self.sequences.partition_point(|sequence| sequence.addresses.start <= address);
        let sequence = self.sequences[..started].last().filter(|sequence| sequence.addresses.contains(&address))?;
        let changes = &self.changes[sequence.changes.clone()];
        Some(&changes[..changes.partition_point(|&(from, _)| from <= address)].last()?.1)
    }
}

struct Builder {
    table: LineTable,
    /// The offsets of the line programs that have been read. Units may share one.
    programs: HashSet<usize>,
    text_room: usize,
}

impl Builder {
    /// Fails where the next unit cannot be found. Damage inside a unit costs only that unit's remaining lines.
    fn read_units(&mut self, dwarf: &Dwarf<Reader>, fault: &mut Option<String>) -> Fallible<()> {
        let mut headers = dwarf.units();
        let mut number = 0;
        while let Some(header) = headers.next()?.filter(|_| self.text_room > 0) {
            let unit = dwarf.unit(header).map_err(Into::into);
            if let Err(cause) = unit.and_then(|unit| self.read_unit(unit.unit_ref(dwarf))) {
                fault.get_or_insert(format!("the DWARF of unit {number} cannot be read: {cause}"));
            }
            number += 1;
        }
        Ok(())
    }

    fn read_unit(&mut self, unit: UnitRef<'_, Reader>) -> Fallible<()> {
        self.charge([&unit.name, &unit.comp_dir].into_iter().flatten().map(|text| text.len()).sum())?;
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        self.charge(
            LISTED_FILE * (program.header().file_names().len() + program.header().include_directories().len()),
        )?;
        if !self.programs.insert(program.header().offset().0) {
            return Ok(());
        }
        // DWARF counts files from 1 until version 5, and from 0 since.
        let header = program.header();
        let indices = 0..=header.file_names().len() as u64;
        let file = |index| header.file(index).map(|entry| self.file(unit, header, entry)).transpose();
        let files: Vec<Option<Arc<SourceFile>>> = indices.map(file).collect::<Fallible<_>>()?;
        self.read_rows(program, &files)
    }

    fn read_rows(&mut self, program: IncompleteLineProgram<Reader>, files: &[Option<Arc<SourceFile>>]) -> Fallible<()> {
        let LineTable { changes, sequences, row_count, .. } = &mut self.table;
        let mut rows = program.rows();
        let mut start = None;
        let mut first_change = changes.len();
        while let Some((_, row)) = rows.next_row()? {
            *row_count += 1;
            let sequence_start = *start.get_or_insert(row.address());
            if row.end_sequence() {
                if first_change < changes.len() {
                    sequences.push(Sequence {
                        addresses: sequence_start..row.address(),
                        changes: first_change..changes.len(),
                    });
                }
                start = None;
                first_change = changes.len();
                continue;
            }
            // Line 0 stands for no line, and leaves the one before in force.
            let Some(line) = row.line().and_then(|line| u32::try_from(line.get()).ok()) else { continue };
            let file = files.get(row.file_index() as usize).and_then(Option::as_ref);
            let file = file.ok_or_else(|| format!("a line is in file {}, which is not listed", row.file_index()))?;
            let is_same = |(_, last): &(u64, SourceLine)| last.line == line && Arc::ptr_eq(&last.file, file);
            if changes[first_change..].last().is_some_and(is_same) {
                continue;
            }
            if changes.len() == MAX_CHANGES {
                return Err(format!("it is over the limit of {MAX_CHANGES} changes of line").into());
            }
            changes.push((row.address(), SourceLine { file: file.clone(), line }));
        }
        if start.is_some() { Err("its line table is cut off".into()) } else { Ok(()) }
    }

    fn file(
        &mut self,
        unit: UnitRef<'_, Reader>,
        header: &LineProgramHeader<Reader>,
        entry: &FileEntry<Reader>,
    ) -> Fallible<Arc<SourceFile>> {
        // Folder 0 is the one that the compiler ran in, and the others may be relative to it.
        let folder = entry.directory(header).filter(|_| entry.directory_index() != 0);
        let folder = folder.map(|folder| unit.attr_string(folder)).transpose()?;
        let name = unit.attr_string(entry.path_name())?;
        let mut path = String::new();
        for part in [unit.comp_dir.as_ref(), folder.as_ref(), Some(&name)].into_iter().flatten() {
            self.charge(part.len())?;
            push_path(&mut path, &part.to_string_lossy()?);
        }
        if let Some(known) = self.table.files.get(&path) {
            return Ok(known);
        }
        // Where only some files are embedded, the others' text is empty.
        let source = entry.source().map(|source| unit.attr_string(source)).transpose()?.filter(|text| !text.is_empty());
        self.charge(source.as_ref().map_or(0, |text| text.len()))?;
        Ok(self.table.files.add(&path, source.map(|text| Embedded::new(&text))))
    }

    fn charge(&mut self, bytes: usize) -> Fallible<()> {
        self.text_room = self.text_room.saturating_sub(bytes);
        if self.text_room == 0 {
            return Err(format!("its paths and embedded source are over the limit of {} MiB", MAX_TEXT >> 20).into());
        }
        Ok(())
    }
}

/// Joins paths by the rules of the machine that they are from, as `addr2line` does.
fn push_path(path: &mut String, part: &str) {
    let has_root = |path: &str, separator: char| {
        path.starts_with(separator)
            || path.get(1..).and_then(|rest| rest.strip_prefix(':')).is_some_and(|rest| rest.starts_with(separator))
    };
    if has_root(part, '/') || has_root(part, '\\') {
        path.clear();
    }
    let separator = if has_root(path, '\\') { '\\' } else { '/' };
    if !path.is_empty() && !path.ends_with(separator) {
        path.push(separator);
    }
    path.push_str(part);
}
