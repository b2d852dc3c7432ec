//! Refuses DWARF that would cost far more than its size suggests.
//!
//! Any number of units and entries may refer to one table, or to tables that overlap, and the libraries that read them
//! parse a table again for each.

use std::sync::Arc;

use gimli::{AttributeValue, DebugAbbrev, DebugAbbrevOffset, Dwarf, Reader as _, Section as _, UnitHeader};

use super::dwarf::Reader;
use super::error::Fallible;

const MAX_UNITS: usize = 1 << 14;
/// The most bytes of abbreviations. Parsed, they take about 30 times as much.
const MAX_ABBREVIATIONS: usize = 4 << 20;
/// The most bytes in one line table's list of files.
const MAX_LINE_HEADER: u64 = 1 << 20;
/// The most that those lists and the units' own attributes may add up to.
const MAX_UNIT_HEADERS: u64 = 64 << 20;
/// How deep entries may nest if calls are to be followed, since `addr2line` recurses into them.
const MAX_NESTING: isize = 200;
/// The most address ranges of all entries. A function or an inlined call counts as one more.
const MAX_RANGES: usize = 1 << 21;

/// Makes the units safe to open, and parses their abbreviations once. Damage is left for their reader to find.
pub(super) fn units(dwarf: &mut Dwarf<Reader>) -> Fallible<()> {
    let mut headers = dwarf.units();
    let headers: Vec<_> = std::iter::from_fn(|| headers.next().ok()?).take(MAX_UNITS + 1).collect();
    if headers.len() > MAX_UNITS {
        return Err(format!(".debug_info is over the limit of {MAX_UNITS} units").into());
    }
    parse_abbreviations(dwarf, &headers)?;
    let mut room = MAX_UNIT_HEADERS;
    for header in &headers {
        let (attributes, line_header) = sizes(dwarf, header).unwrap_or_default();
        if line_header > MAX_LINE_HEADER {
            return Err(format!("a list of source files is over the limit of {} MiB", MAX_LINE_HEADER >> 20).into());
        }
        let over_limit = || format!("the units' headers are over the limit of {} MiB", MAX_UNIT_HEADERS >> 20);
        room = room.checked_sub(attributes + line_header).ok_or_else(over_limit)?;
    }
    Ok(())
}

/// Each table is taken to end where the next one starts.
fn parse_abbreviations(dwarf: &mut Dwarf<Reader>, headers: &[UnitHeader<Reader>]) -> Fallible<()> {
    let all = dwarf.debug_abbrev.reader().clone();
    if all.len() > MAX_ABBREVIATIONS {
        return Err(format!(".debug_abbrev is over the limit of {} MiB", MAX_ABBREVIATIONS >> 20).into());
    }
    let mut starts: Vec<usize> = headers.iter().map(|header| header.debug_abbrev_offset().0).collect();
    starts.sort_unstable();
    starts.dedup();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).map_or(all.len(), |&next| next.min(all.len()));
        let table = DebugAbbrev::from(all.range_to(..end)).abbreviations(DebugAbbrevOffset(start));
        // With an empty table in its place, a damaged one fails only its own units.
        dwarf.abbreviations_cache.set::<Reader>(DebugAbbrevOffset(start), Arc::new(table.unwrap_or_default()));
    }
    Ok(())
}

/// How many attributes the unit has itself, and the stated length of its line table's header.
fn sizes(dwarf: &Dwarf<Reader>, header: &UnitHeader<Reader>) -> Option<(u64, u64)> {
    let abbreviations = dwarf.abbreviations(header).ok()?;
    let abbreviation = header.entries_raw(&abbreviations, None).ok()?.read_abbreviation().ok()??;
    let line_header = || {
        let mut entries = header.entries(&abbreviations);
        let AttributeValue::DebugLineRef(offset) = entries.next_dfs().ok()??.attr_value(gimli::DW_AT_stmt_list)? else {
            return None;
        };
        let mut bytes = dwarf.debug_line.reader().clone();
        bytes.skip(offset.0).ok()?;
        let (_, format) = bytes.read_initial_length().ok()?;
        // Version 5 has the sizes of an address and of a segment selector here.
        if bytes.read_u16().ok()? >= 5 {
            bytes.skip(2).ok()?;
        }
        // A length past the end is damage, and nothing is parsed.
        bytes.read_length(format).ok().filter(|&len| len <= bytes.len())
    };
    Some((abbreviation.attributes().len() as u64, line_header().unwrap_or(0) as u64))
}

/// Whether the entries inside the units are safe to search for calls.
pub(super) fn entries(dwarf: &Dwarf<Reader>) -> gimli::Result<bool> {
    // Only attributes that take no bytes can outnumber the bytes.
    let mut attributes_left = 4 * dwarf.debug_info.reader().len();
    let mut ranges_left = MAX_RANGES;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let mut ranges = dwarf.die_ranges(&unit, entry)?;
            while ranges_left > 0 && ranges.next()?.is_some() {
                ranges_left -= 1;
            }
            if matches!(entry.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine) {
                ranges_left = ranges_left.saturating_sub(1);
            }
            attributes_left = attributes_left.saturating_sub(entry.attrs().len());
            if entry.depth() > MAX_NESTING || attributes_left == 0 || ranges_left == 0 {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
