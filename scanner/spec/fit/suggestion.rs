//! A change, as its author would write it.

use std::fmt::Write;

use super::Contradictions;
use super::guess::{Change, Model};
use super::keys::Pattern;
use crate::tables::layout::{Bits, CAPTURE, FieldLayout, Row};
use crate::token::Arch;

/// One change to a spec: another length for a row, or a row for keys that have none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suggestion {
    /// The row's pattern, in as many binary digits as its prefix has.
    pub pattern: String,
    /// How many of a token's low bits identify the row.
    pub prefix: u32,
    /// The row's name and the length that the spec gives it. Unclaimed keys have neither.
    pub stated: Option<(&'static str, u32)>,
    /// The length that fits.
    pub bits: u32,
    /// A built-in generation and its row, if the length fits only or best with that row's fields.
    pub resembles: Option<(Arch, &'static str)>,
    /// The contradictions with the suggestions before this one made.
    pub before: Contradictions,
    /// Those that are left with this one made too.
    pub after: Contradictions,
    /// The change as TOML. If the spec states the row itself, these are lines for its table.
    pub toml: String,
}

impl Suggestion {
    pub(super) fn new(arch: Arch, change: &Change, [before, after]: [Contradictions; 2]) -> Self {
        let pattern = change.keys.pattern().expect("a change has keys");
        let bits = change.shape.bits;
        let stated = change.keys.iter().find_map(|key| Model::of_key(arch, key));
        let resembled = change.shape.model.filter(|model| model.arch != arch);
        Self {
            pattern: pattern.digits(),
            prefix: pattern.prefix,
            stated: stated.map(|stated| (stated.row.name, stated.row.bits)),
            bits,
            resembles: resembled.map(|model| (model.arch, model.row.name)),
            before,
            after,
            toml: match stated {
                Some(stated) => resized(stated, resembled, pattern, bits),
                None => added(arch, resembled, pattern, bits),
            },
        }
    }
}

fn resized(stated: Model, resembled: Option<Model>, pattern: Pattern, bits: u32) -> String {
    let row = stated.row;
    let name = row.name;
    let is_own = row.origin == stated.arch.name();
    let has_namesake = Model::all(stated.arch).any(|other| other.row.name == name && !std::ptr::eq(other.row, row));
    let mut toml = match (is_own, has_namesake) {
        (true, _) => format!("# In [tokens.{name}]:\n"),
        (false, false) => format!("[tokens.{name}]\nlike = \"{name}\"\n{}", encoding(pattern)),
        // `like` would mean the newest row of this name, which may be the other.
        (false, true) => {
            return format!(
                "[tokens.{name}_{}]\nkind = \"{}\"\n{}",
                pattern.digits(),
                kind(stated),
                body(resembled.unwrap_or(stated), pattern, bits)
            );
        }
    };
    let _ = writeln!(toml, "bits = {bits}");
    if let Some(model) = resembled {
        return toml + &moved_fields(row, model.row, is_own);
    }
    if let Some(time) = row.time.map(|time| time.field).filter(|time| u32::from(time.end) > bits) {
        let _ = writeln!(toml, "time = {}", clipped(time, bits).unwrap_or("false".to_owned()));
    }
    for field in row.fields.iter().filter(|field| u32::from(field.bits.end) > bits) {
        toml += &clipped(field.bits, bits)
            .map_or_else(|| dropped(field, is_own), |range| format!("fields.{} = {range}\n", field.name));
    }
    toml
}

/// The lines that give `row` the time and the fields of `model`.
fn moved_fields(row: &Row, model: &Row, is_own: bool) -> String {
    let mut toml = String::new();
    let time_of = |row: &Row| row.time.map(|time| time.field);
    if time_of(row) != time_of(model) {
        let _ = writeln!(toml, "time = {}", time_of(model).map_or("false".to_owned(), quoted));
    }
    for field in model.fields {
        if !row.fields.iter().any(|old| old.name == field.name && old.bits == field.bits) {
            let _ = writeln!(toml, "fields.{} = {}", field.name, quoted(field.bits));
        }
    }
    let is_gone = |old: &&FieldLayout| model.fields.iter().all(|field| field.name != old.name);
    toml + &row.fields.iter().filter(is_gone).map(|old| dropped(old, is_own)).collect::<String>()
}

/// `false` drops only a field that comes through `like`.
fn dropped(field: &FieldLayout, is_own: bool) -> String {
    if is_own { format!("# Drop the field `{}`.\n", field.name) } else { format!("fields.{} = false\n", field.name) }
}

fn added(arch: Arch, resembled: Option<Model>, pattern: Pattern, bits: u32) -> String {
    let is_free = |name: &str| Model::all(arch).all(|model| model.row.name != name);
    match resembled {
        Some(model) if is_free(model.row.name) => {
            format!("[tokens.{}]\n{}", model.row.name, body(model, pattern, bits))
        }
        Some(model) => format!(
            "[tokens.{}_{}]\nkind = \"{}\"\n{}",
            model.row.name,
            pattern.digits(),
            kind(model),
            body(model, pattern, bits)
        ),
        None => format!("[tokens.NEW_{}]\n{}bits = {bits}\n", pattern.digits(), encoding(pattern)),
    }
}

/// A whole row with the time and the fields of `model`, as far as they fit.
fn body(model: Model, pattern: Pattern, bits: u32) -> String {
    let mut toml = format!("{}bits = {bits}\n", encoding(pattern));
    if let Some(range) = model.row.time.and_then(|time| clipped(time.field, bits)) {
        let _ = writeln!(toml, "time = {range}");
    }
    if model.arch.layout().info_of(model.key) & CAPTURE != 0 {
        toml.push_str("capture = true\n");
    }
    for field in model.row.fields {
        if let Some(range) = clipped(field.bits, bits) {
            let _ = writeln!(toml, "fields.{} = {range}", field.name);
        }
    }
    toml
}

fn kind(model: Model) -> &'static str {
    model.arch.layout().kinds[usize::from(model.row.kind)].name
}

fn encoding(pattern: Pattern) -> String {
    format!("pattern = 0b{}\nprefix = {}\n", pattern.digits(), pattern.prefix)
}

/// The part of a range that lies within a token of `bits`, in quotes.
fn clipped(range: Bits, bits: u32) -> Option<String> {
    let end = u32::from(range.end).min(bits) as u8;
    (range.start < end).then(|| quoted(Bits { end, ..range }))
}

fn quoted(range: Bits) -> String {
    format!("\"{}..{}\"", range.start, range.end)
}
