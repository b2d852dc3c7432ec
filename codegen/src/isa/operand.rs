//! The things that a family's instructions may show, as its spec states them.

use heck::ToUpperCamelCase;

use super::field::{Field, MAX_BYTES, TESTED_BITS};
use crate::front::diagnostic::Diagnostic;
use crate::front::entry::Entry;

const REGISTERS: [&str; 3] = ["vector", "scalar", "source"];
const NUMBERS: [&str; 6] = ["decimal", "signed", "hex", "signed_hex", "constant", "double"];
const OTHERS: [&str; 4] = ["flag", "list", "names", "style"];
/// Each style, and the numbers of parts that it can have.
const STYLES: [(&str, usize, usize); 8] = [
    ("counts", 0, 8),
    ("delay", 2, 2),
    ("dependencies", 1, 16),
    ("hwreg", 2, 2),
    ("lanes", 0, 0),
    ("message", 1, 3),
    ("swizzle", 0, 0),
    ("version", 0, 8),
];
/// The keys that each name a bit which changes how a register is shown.
pub(super) const SWITCHES: [&str; 5] = ["acc", "neg", "abs", "sext", "half"];
/// The most bits that a register's width may depend on.
const MAX_SELECTOR_BITS: u32 = 8;

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub name: String,
    pub field: Field,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Register(Register),
    /// `notation` is the name of the crate's variant, as `style` is.
    Number {
        notation: String,
        label: String,
        always: bool,
        adds: u64,
    },
    Flag {
        label: String,
    },
    List,
    Names {
        is_operand: bool,
    },
    Styled {
        style: String,
        parts: Vec<(String, Field)>,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Register {
    pub is_vector: bool,
    pub shift: u64,
    pub by: Vec<Field>,
    pub off: Option<String>,
    /// In the order of [`SWITCHES`].
    pub switches: [Option<u64>; 5],
}

impl Operand {
    pub fn read(entry: Entry<'_>) -> Option<Self> {
        let name = entry.node.name.clone();
        if !entry.is_table() {
            return Some(Self { field: Field::read(entry)?, kind: Kind::Flag { label: word(entry, &name)? }, name });
        }
        let kinds = [&REGISTERS[..], &NUMBERS, &OTHERS].concat();
        let Some((key, stated)) = kinds.iter().find_map(|&key| Some((key, entry.get(key)?))) else {
            let help = format!("give its bits under one of the keys {}", kinds.join(", "));
            return entry.refuse(format!("`{name}` does not say what kind of operand it is"), "", help);
        };
        let label = |otherwise: &str| entry.get("label").map_or_else(|| word(entry, otherwise), text);
        let keys = |others: &[&str]| entry.table(&[&[key], others].concat());
        let field = Field::read(if key == "style" { entry.require("bits")? } else { stated })?;
        let kind = match key {
            "flag" => keys(&["label"]).and(label(&name)).map(|label| Kind::Flag { label })?,
            "list" => keys(&[]).and(word(entry, &name)).map(|_| Kind::List)?,
            "names" => {
                keys(&["learn", "most", "operand"])?.require("learn")?.text()?;
                Kind::Names { is_operand: entry.get("operand").and_then(Entry::boolean).is_some() }
            }
            "style" => styled(keys(&["bits", "parts", "learn", "most", "shows"])?, stated)?,
            _ if REGISTERS.contains(&key) => {
                keys(&[&["shift", "by", "off"][..], &SWITCHES].concat());
                Kind::Register(Register::read(entry, key == "vector")?)
            }
            _ => {
                keys(&["label", "always", "adds"]);
                let label = label("")?;
                let always = entry.stated("always").map_or(Some(label.is_empty()), Entry::boolean)?;
                Kind::Number { notation: key.to_upper_camel_case(), label, always, adds: added_bytes(entry)? }
            }
        };
        Some(Self { name, field, kind })
    }

    /// The bytes that it adds to an instruction.
    pub fn adds(&self) -> u64 {
        if let Kind::Number { adds, .. } = self.kind { adds } else { 0 }
    }
}

impl Register {
    fn read(entry: Entry<'_>, is_vector: bool) -> Option<Self> {
        let integer = |key: &str, most: u64| Some(entry.get(key)?.integer(0..=most)?.value);
        let by: Vec<Field> =
            entry.get("by").into_iter().flat_map(Entry::items).map(Field::read).collect::<Option<_>>()?;
        if by.iter().map(Field::width).sum::<u32>() > MAX_SELECTOR_BITS {
            let help = format!("a width depends on at most {MAX_SELECTOR_BITS} bits");
            return entry.get("by")?.refuse("`by` has too many bits".to_owned(), "", help);
        }
        Some(Self {
            is_vector,
            shift: integer("shift", 4).unwrap_or(0),
            by,
            off: entry.get("off").and_then(text),
            switches: SWITCHES.map(|key| integer(key, u64::from(TESTED_BITS) - 1)),
        })
    }
}

fn styled(entry: Entry<'_>, stated: Entry<'_>) -> Option<Kind> {
    let style = stated.text()?;
    let Some(&(_, fewest, most)) = STYLES.iter().find(|(name, ..)| name == &*style) else {
        Diagnostic::error(format!("unknown style `{}`", *style))
            .label(style.span, "")
            .suggest(&style, STYLES.map(|(name, ..)| name))
            .report(entry.sink);
        return None;
    };
    entry.require("shows")?.text()?;
    let part = |part: Entry<'_>| Some((word(part, &part.node.name)?, Field::read(part)?));
    let parts: Vec<_> = entry.get("parts").into_iter().flat_map(Entry::entries).map(part).collect::<Option<_>>()?;
    parts.iter().for_each(|(_, field)| field.check_within(4, "the first word", entry.sink));
    if !(fewest..=most).contains(&parts.len()) {
        let help = format!("it takes from {fewest} to {most}");
        return stated.refuse(format!("the style `{}` cannot have {} parts", *style, parts.len()), "", help);
    }
    Some(Kind::Styled { style: style.to_upper_camel_case(), parts })
}

/// The `adds` of a form or a number: whole words.
pub(super) fn added_bytes(entry: Entry<'_>) -> Option<u64> {
    entry.get("adds").map_or(Some(0), length)
}

pub(super) fn length(entry: Entry<'_>) -> Option<u64> {
    let bytes = *entry.integer(4..=MAX_BYTES)?;
    if bytes % 4 != 0 {
        return entry.refuse(
            format!("`{}` cannot be {bytes}", entry.node.name),
            "",
            "instructions are whole words of 4 bytes",
        );
    }
    Some(bytes)
}

/// A string that will be printed as part of an instruction.
pub(super) fn text(entry: Entry<'_>) -> Option<String> {
    word(entry, &entry.text()?)
}

/// `text`, if it can be printed as part of an instruction.
pub(super) fn word(entry: Entry<'_>, text: &str) -> Option<String> {
    const MAX_LENGTH: usize = 100;
    if text.len() > MAX_LENGTH || !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        let help = format!("use at most {MAX_LENGTH} printable ASCII characters");
        return entry.refuse("this cannot be part of an instruction's text".to_owned(), "", help);
    }
    Some(text.to_owned())
}
