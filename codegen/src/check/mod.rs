//! The third pass: what must hold across the parts of a generation, and between generations.

mod claims;
mod names;
mod rivals;
mod shadows;

pub(crate) use rivals::check_rivals;

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::source::Spanned;
use crate::model::{Bits, Enum, Field, Generation, MAX_ROWS, Row, WORD_BITS, nowhere};

pub(crate) fn check(generation: &Generation, sink: &Sink) {
    for row in generation.rows.iter().take_while(|_| !sink.is_full()) {
        check_row(generation, row, sink);
        check_fields(generation, row, sink);
    }
    if generation.header.software {
        let fields = &generation.header.fields;
        fields.iter().for_each(|field| check_in_header(field, sink));
        check_overlaps(fields, sink);
        fields.iter().for_each(|field| check_enum_of(generation, field, sink));
    }
    claims::check_claims(generation, sink);
    shadows::check_shadows(generation, sink);
    generation.enums.iter().for_each(|enumeration| check_variants(enumeration, sink));
    names::check_names(generation, sink);
    if let Some(extra) = generation.rows.get(MAX_ROWS) {
        Diagnostic::error(format!("a generation has at most {MAX_ROWS} rows"))
            .label(extra.name.span, "one too many")
            .help("give rows that differ only in their last pattern bit one shorter prefix")
            .report(sink);
    }
}

fn check_row(generation: &Generation, row: &Row, sink: &Sink) {
    let name = row.name.as_str();
    let bits = *row.bits;
    let unit = generation.unit;
    if !bits.is_multiple_of(*unit) {
        let mut error = Diagnostic::error(format!("the length of `{name}` is no multiple of the unit, {} bits", *unit))
            .label(row.bits.span, format!("{bits} bits"));
        if unit.span != nowhere(generation.file) {
            error = error.label(unit.span, "the unit");
        }
        let rounded = bits.next_multiple_of(*unit);
        let inherited = row.age > 0 && unit.span.file != row.name.span.file;
        let advice = if inherited { "remove the row, or restate it with a length" } else { "use a length" };
        error.help(format!("{advice} such as {rounded}")).report(sink);
    }
    if let Some(pattern) = row.pattern.filter(|pattern| *pattern.prefix > bits) {
        Diagnostic::error(format!("the prefix of `{name}` is longer than the token"))
            .label(pattern.prefix.span, format!("{} bits identify it", *pattern.prefix))
            .label(row.bits.span, format!("but it has only {bits}"))
            .help("shorten the prefix, or lengthen the token")
            .report(sink);
    }
    if let Some(time) = row.time {
        check_within("the time field", time, row.bits, sink);
    }
    let anchors = generation.anchoring.as_ref().is_some_and(|rule| [&rule.reset, &rule.anchor].contains(&&*row.kind));
    if row.padding && (row.time.is_some() || row.continues || anchors) {
        Diagnostic::error(format!("`{name}` is padding, which has no part in the clock and no continuation"))
            .label(row.time.map_or(row.name.span, |time| time.span), "")
            .help("to make it an ordinary token, put `padding = false` at the top of the file")
            .report(sink);
    }
}

fn check_within(what: &str, bits: Spanned<Bits>, length: Spanned<u32>, sink: &Sink) {
    if bits.end > *length {
        Diagnostic::error(format!("{what} runs past the end of the token"))
            .label(bits.span, format!("its last bit is {}", bits.end - 1))
            .label(length.span, format!("the token's last bit is {}", *length - 1))
            .help("move it or lengthen the token; `false` drops one that comes through `like`")
            .report(sink);
    }
}

fn check_in_header(field: &Field, sink: &Sink) {
    if field.bits.end > WORD_BITS {
        Diagnostic::error(format!("field `{}` runs past the end of the header", *field.name))
            .label(field.bits.span, "")
            .help(format!("a header is {WORD_BITS} bits long"))
            .report(sink);
    }
}

fn check_fields(generation: &Generation, row: &Row, sink: &Sink) {
    for field in &row.fields {
        check_within(&format!("field `{}`", *field.name), field.bits, row.bits, sink);
        check_enum_of(generation, field, sink);
    }
    check_overlaps(&row.fields, sink);
}

/// The fields are sorted, so if any two overlap, two neighbours do.
fn check_overlaps(fields: &[Field], sink: &Sink) {
    for (a, b) in fields.iter().zip(fields.iter().skip(1)).filter(|(a, b)| a.bits.overlaps(*b.bits)) {
        Diagnostic::error(format!("fields `{}` and `{}` overlap", *a.name, *b.name))
            .label(b.bits.span, format!("`{}` starts at bit {}", *b.name, b.bits.start))
            .label(a.bits.span, format!("`{}` runs to bit {}", *a.name, a.bits.end - 1))
            .help("ranges are half-open: `\"4..7\"` is bits 4, 5 and 6, and the next field starts at 7")
            .report(sink);
    }
}

fn check_enum_of(generation: &Generation, field: &Field, sink: &Sink) {
    let known = || generation.enums.iter().map(|enumeration| enumeration.name.as_str());
    if let Some(name) = field.enumeration.as_ref().filter(|name| known().all(|known| known != name.as_str())) {
        Diagnostic::error(format!("there is no enum `{}`", **name))
            .label(name.span, "")
            .suggest(name, known())
            .report(sink);
    }
}

fn check_variants(enumeration: &Enum, sink: &Sink) {
    let mut ranges: Vec<_> = enumeration.variants.iter().flat_map(|variant| &variant.values).collect();
    ranges.sort_by_key(|range| *range.start());
    for (a, b) in ranges.iter().zip(ranges.iter().skip(1)).filter(|(a, b)| b.start() <= a.end()) {
        Diagnostic::error(format!("enum `{}` names the value {} twice", *enumeration.name, b.start()))
            .label(b.span, "")
            .label(a.span, "also here")
            .help("give each value one name; `false` drops an inherited one")
            .report(sink);
    }
}
