//! Fields, the glossary that describes them, and the enums that name their values.

use std::collections::HashMap;

use crate::front::entry::Entry;
use crate::front::parse::Value;
use crate::front::source::Spanned;
use crate::model::{Enum, Field, Variant};

/// `fields`, changed by the entries of `table`.
pub(super) fn read(table: Option<Entry<'_>>, mut fields: Vec<Field>) -> Vec<Field> {
    let Some(table) = table else { return fields };
    if table.is_off() {
        return Vec::new();
    }
    for entry in table.all() {
        let old = fields.iter().position(|field| *field.name == *entry.name()).map(|index| fields.remove(index));
        if !entry.is_off() {
            fields.extend(field(entry, old));
        } else if old.is_none() {
            let help = "`false` drops a field that comes through `like`";
            entry.refuse::<()>(format!("there is no field `{}` to drop", *entry.name()), "", help);
        }
    }
    fields.sort_by_key(|field| *field.bits);
    fields
}

/// `[header.fields]`, which has been merged with the parent's already.
pub(super) fn of_header(table: Option<Entry<'_>>) -> Vec<Field> {
    let entries = table.into_iter().flat_map(Entry::entries);
    let mut fields: Vec<Field> = entries.filter_map(|entry| field(entry, None)).collect();
    fields.sort_by_key(|field| *field.bits);
    fields
}

/// A field is its bits alone, or a table. What it leaves out, it keeps from `old`.
fn field(entry: Entry<'_>, old: Option<Field>) -> Option<Field> {
    let table = if entry.is_table() { entry.table(&["bits", "enum", "description"]) } else { None };
    let stated = match table {
        Some(table) if old.is_some() => table.stated("bits"),
        Some(table) => table.require("bits"),
        None => Some(entry),
    };
    let (bits, is_flag) = match stated {
        Some(bits) => (bits.bits()?, matches!(bits.node.value, Value::Integer(_))),
        None => old.as_ref().map(|old| (old.bits, old.is_flag))?,
    };
    let (mut description, mut enumeration) = old.map(|old| (old.description, old.enumeration)).unwrap_or_default();
    if let Some(text) = entry.get("description").and_then(Entry::text) {
        description = text.to_string();
    }
    if entry.stated("enum").is_some() {
        enumeration = entry.get("enum").and_then(Entry::text).map(Spanned::owned);
    }
    Some(Field { name: entry.name().owned(), bits, is_flag, description, enumeration })
}

/// `[glossary]`: descriptions for the fields that have none of their own.
pub(super) struct Glossary<'a>(HashMap<&'a str, &'a str>);

impl<'a> Glossary<'a> {
    pub fn read(settings: Entry<'a>) -> Self {
        let entries = settings.get("glossary").into_iter().flat_map(Entry::entries);
        Self(entries.filter_map(|entry| Some((*entry.name(), *entry.text()?))).collect())
    }

    pub fn describe(&self, fields: &mut [Field]) {
        for field in fields.iter_mut().filter(|field| field.description.is_empty()) {
            field.description = self.0.get(field.name.as_str()).copied().unwrap_or_default().to_owned();
        }
    }
}

/// `[enums.*]`, by name, and their variants by value.
pub(super) fn enums(settings: Entry<'_>) -> Vec<Enum> {
    let read = |table: Entry<'_>| {
        let variants = table.entries().map(|entry| Variant { name: entry.name().owned(), values: entry.ranges() });
        let mut variants: Vec<Variant> = variants.filter(|variant| !variant.values.is_empty()).collect();
        variants.sort_by_key(|variant| *variant.values[0].start());
        Enum { name: table.name().owned(), variants }
    };
    let mut enums: Vec<Enum> = settings.get("enums").into_iter().flat_map(Entry::entries).map(read).collect();
    enums.sort_by(|a, b| a.name.cmp(&b.name));
    enums
}
