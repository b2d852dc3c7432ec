//! The constants that the kernels and the library read.

use super::Code;
use super::constant::source;
use crate::model::Generation;
use crate::tables::{self, Constant, Tables};

/// The named parts of a layout, each with its type and its documentation.
const PARTS: [(&str, &str, &str); 5] = [
    (
        "INFO",
        "&[u8]",
        "By key: the length in units, plus 0x40 if a scan reports it and 0x80 if a continuation may follow.",
    ),
    ("KEY_TO_ROW", "&[u8]", "By key: an index into `ROWS`."),
    ("KINDS", "&[KindLayout]", "What rows of one name share."),
    ("ROWS", "&[Row]", "The rows that hold a key."),
    ("MEANING", "Meaning", "What the tokens mean."),
];

pub(super) fn emit(generation: &Generation, tables: &Tables<'_>, code: &mut Code) {
    let layout = tables::layout(generation, tables);
    code.lines("/// Names this generation to the kernels.\nstruct Tables;\nimpl private::Tables for Tables {");
    code.lines(&format!("    const LAYOUT: &'static Layout = &{};\n}}", source(&layout, 1)));

    code.lines("\n// The position of each kind in `KINDS`.");
    tables.kinds.iter().for_each(|kind| declare(code, &tables.kind_constant(kind), "u8"));
    code.lines("\n// The position of each row in `ROWS`.");
    (0..=generation.rows.len()).for_each(|row| declare(code, &tables.row_constant(row as u8), "u8"));

    let Constant::Struct(_, fields) = &layout else { unreachable!("a layout is a struct") };
    for (name, type_name, doc) in PARTS {
        let is_wanted = |part: &&Constant| matches!(part, Constant::Named(known, _) if known == name);
        let part = fields.iter().map(|(_, part)| part).find(is_wanted).expect("a layout names each of its large parts");
        code.lines(&format!("/// {doc}"));
        declare(code, part, type_name);
    }
    for enumeration in &generation.enums {
        code.lines(&format!("/// The values of `{}`, in order.", *enumeration.name));
        declare(code, &tables::value_names(enumeration), "ValueNames");
    }
}

fn declare(code: &mut Code, named: &Constant, type_name: &str) {
    code.lines(&format!("const {}: {type_name} = {};", source(named, 0), source(named.value(), 0)));
}
