//! Reads an instruction that is known only by its text.

use crate::meaning::Meaning;
use crate::tables::{Generation, Wait, Word, ones};

pub(crate) fn meaning(generation: &'static Generation, text: &str, address: u64) -> Meaning {
    let before = |text: &'_ str, mark: &str| text.find(mark).unwrap_or(text.len());
    let without_comment = text[..before(text, "//").min(before(text, ";"))].trim();
    let (name, operands) = without_comment.split_once(char::is_whitespace).unwrap_or((without_comment, ""));
    // A branch's offset, a wait's counts and a barrier's number are the last operand, and the word's low bits.
    let last_number = operands.rsplit(',').next().and_then(number);
    let bits = last_number.or_else(|| spelt_out(generation.counters(name), operands));
    Meaning::new(generation, name, bits.map(Word::from_bits), address, |part| operands.contains(part))
}

/// The bits of counts that are written as in `vmcnt(0) lgkmcnt(1)`. One that is not written is all ones.
fn spelt_out(counters: &[Wait], operands: &str) -> Option<u64> {
    let written = |name: &str| number(operands.split_once(name)?.1.strip_prefix('(')?.split_once(')')?.0);
    let counts = counters.iter().filter_map(|Wait(counter, field)| {
        let field = field.as_ref()?;
        Some(field.spread(written(counter.name()).unwrap_or(u64::MAX).min(ones(field.width()))))
    });
    counts.reduce(|bits, more| bits | more)
}

fn number(text: &str) -> Option<u64> {
    match text.trim().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok().map(i64::cast_unsigned),
    }
}
