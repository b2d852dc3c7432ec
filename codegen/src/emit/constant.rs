//! A [`Constant`] as Rust source.
//!
//! The tables are most of a module, and a formatter would spread them over many times the lines. Here a value takes one
//! line if it fits, and otherwise gives each of its parts a line.

use crate::tables::Constant;

const WIDTH: usize = 160;
const INDENT: &str = "    ";

/// `value`, for a place that is `depth` levels deep.
pub(super) fn source(value: &Constant, depth: usize) -> String {
    let unnamed = |items: &[Constant]| items.iter().map(|item| source(item, depth + 1)).collect();
    match value {
        Constant::Bool(flag) => flag.to_string(),
        Constant::Number(number) => number.to_string(),
        Constant::Hex(number) => format!("{number:#04x}"),
        Constant::Text(text) => format!("{text:?}"),
        Constant::File { name, .. } => format!("include_str!({name:?})"),
        Constant::Named(name, _) => name.clone(),
        Constant::ByKey(entries) => by_key(unnamed(entries)),
        Constant::Range(ends) => format!("{}..{}", source(&ends[0], depth), source(&ends[1], depth)),
        Constant::Inclusive(ends) => format!("{}..={}", source(&ends[0], depth), source(&ends[1], depth)),
        Constant::Slice(items) => enclose("&[", unnamed(items), "]", depth),
        Constant::Array(items) => enclose("[", unnamed(items), "]", depth),
        Constant::Tuple(items) => enclose("(", unnamed(items), ")", depth),
        Constant::Call(path, arguments) => match arguments.as_slice() {
            [] => path.clone(),
            [only] => format!("{path}({})", source(only, depth)),
            several => enclose(&format!("{path}("), unnamed(several), ")", depth),
        },
        Constant::Struct(path, fields) => {
            let fields = fields.iter().map(|(name, value)| format!("{name}: {}", source(value, depth + 1)));
            enclose(&format!("{path} {{ "), fields.collect(), " }", depth)
        }
    }
}

/// A table that keeps its shape whatever its entries are, with the first key of each line at its end.
fn by_key(entries: Vec<String>) -> String {
    let is_short = entries.iter().all(|entry| entry.len() <= "0xff".len());
    let per_line = if is_short { 16 } else { 4 };
    let line = |(number, entries): (usize, &[String])| {
        format!("{INDENT}{}, // {:#04x}\n", entries.join(", "), number * per_line)
    };
    format!("&[\n{}]", entries.chunks(per_line).enumerate().map(line).collect::<String>())
}

fn enclose(open: &str, parts: Vec<String>, close: &str, depth: usize) -> String {
    let line = format!("{open}{}{close}", parts.join(", "));
    let indent = INDENT.repeat(depth);
    if indent.len() + line.len() <= WIDTH && !line.contains('\n') {
        return line;
    }
    let lines: String = parts.iter().map(|part| format!("{indent}{INDENT}{part},\n")).collect();
    format!("{}\n{lines}{indent}{}", open.trim_end(), close.trim_start())
}
