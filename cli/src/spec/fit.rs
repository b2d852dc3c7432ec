//! `sqtt spec fit`: prints what real traces say of a spec.

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use sqtt::spec::{Contradiction, Fit, FitReport, Suggestion, Undecided};

use crate::input::ReadOptions;
use crate::list::rows::Format;
use crate::report::{self, printable};
use crate::text::{counted, grouped};

#[derive(Args)]
#[command(mut_arg("spec", |spec| spec.hide(true).conflicts_with("file")))]
#[command(mut_arg("arch", |arch| arch.hide(true).conflicts_with("file")))]
pub struct Command {
    /// The spec
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Traces from the hardware that it describes, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results; CSV and JSON Lines have a row for each suggested change
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    options: ReadOptions,
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let arch = super::load_file(&self.file)?;
        let mut fit = Fit::new(arch);
        for stream in self.options.open_as(Some(arch), &self.paths)?.streams() {
            match stream {
                Ok(stream) => fit.add(&stream).unwrap_or_else(|cause| report::error(format!("{stream}: {cause}"))),
                Err(error) => report::error(error),
            }
        }
        let found = fit.report();
        if self.format == Format::Table {
            return report::print(Text(&found).to_string());
        }
        caveats(&found).iter().for_each(report::warning);
        let rows = found.suggestions.iter().map(if self.format == Format::Csv { csv_row } else { json_row });
        let heading = if self.format == Format::Csv { CSV_HEADING } else { "" };
        report::print(heading.to_owned() + &rows.collect::<String>())
    }
}

const CSV_HEADING: &str = "pattern,prefix,token,bits,suggested_bits,contradictions_before,contradictions_after\n";

/// A row's name is an identifier, so no cell needs quotes.
fn csv_row(suggestion: &Suggestion) -> String {
    let Suggestion { pattern, prefix, stated, bits, before, after, .. } = suggestion;
    let stated = stated.map_or(",".to_owned(), |(row, bits)| format!("{row},{bits}"));
    format!("{pattern},{prefix},{stated},{bits},{},{}\n", before.total(), after.total())
}

fn json_row(suggestion: &Suggestion) -> String {
    let row = json!({
        "pattern": suggestion.pattern,
        "prefix": suggestion.prefix,
        "token": suggestion.stated.map(|(row, _)| row),
        "bits": suggestion.stated.map(|(_, bits)| bits),
        "suggested_bits": suggestion.bits,
        "contradictions_before": suggestion.before.total(),
        "contradictions_after": suggestion.after.total(),
        "toml": suggestion.toml,
    });
    format!("{row}\n")
}

/// What a reader of the suggestions alone would get wrong.
fn caveats(found: &FitReport) -> Vec<String> {
    let mut caveats = Vec::new();
    if found.bytes == 0 {
        caveats.push("there are no tokens to hold the spec against".to_owned());
    }
    if found.is_partial {
        caveats.push(format!("only the first {} MiB of the traces were looked at", Fit::BYTE_LIMIT >> 20));
    }
    if !found.pairs_waves {
        caveats.push("the spec lacks the role `wave_start` or `wave_end`, so a wrong length can go unseen".to_owned());
    }
    for (row, arch) in &found.misplaced {
        caveats.push(format!("{row} has the right length, but fits only with the fields that it has in {arch}"));
    }
    let left = found.left.total();
    if left > 0 {
        caveats.push(format!(
            "no length removes the last {}: a field may be misplaced, or the traces may have lost tokens or be cut short",
            counted(left, "contradiction")
        ));
    }
    if !found.suggestions.is_empty() && 4 * left > found.contradictions.total() {
        caveats.push("with so many contradictions left, the suggestions may only hide some other mistake".to_owned());
    }
    for suggestion in &found.suggestions {
        let undecided = found.undecided.iter().find(|each| each.pattern == suggestion.pattern);
        caveats
            .extend(undecided.map(|each| format!("the traces cannot decide the suggested length: {}", lengths(each))));
    }
    caveats
}

/// As `WAVE_END fits with 20 or 24 bits`.
fn lengths(undecided: &Undecided) -> String {
    let subject = undecided.row.map_or(format!("pattern {}", undecided.pattern), str::to_owned);
    match undecided.lengths.as_slice() {
        all @ [first, .., last] if all.len() > 5 => {
            format!("{subject} fits with {} lengths from {first} to {last} bits", all.len())
        }
        [others @ .., last] => {
            let others: Vec<String> = others.iter().map(u32::to_string).collect();
            format!("{subject} fits with {} or {last} bits", others.join(", "))
        }
        [] => subject,
    }
}

struct Text<'a>(&'a FitReport);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = self.0;
        let traces = format!("{} of {}", counted(found.streams as u64, "stream"), counted(found.bytes, "byte"));
        match found.contradictions.total() {
            0 => writeln!(f, "No contradictions in {traces}.")?,
            total => writeln!(f, "{} in {traces}:", counted(total, "contradiction"))?,
        }
        for (sign, count) in found.contradictions.by_sign() {
            writeln!(f, "  {:>9}  {sign}", grouped(count))?;
        }
        found.first.iter().try_for_each(|first| write_first(f, first))?;
        for (number, suggestion) in (1..).zip(&found.suggestions) {
            write_suggestion(f, number, suggestion)?;
        }
        for caveat in caveats(found) {
            writeln!(f, "\n{}", textwrap::fill(&format!("Note: {caveat}."), WIDTH))?;
        }
        let is_suggested = |each: &&Undecided| found.suggestions.iter().any(|made| made.pattern == each.pattern);
        let undecided: Vec<String> = found.undecided.iter().filter(|each| !is_suggested(each)).map(lengths).collect();
        if !undecided.is_empty() {
            writeln!(f, "\nThe traces cannot decide these lengths:\n  {}", undecided.join("\n  "))?;
        }
        if !found.unused.is_empty() && found.bytes > 0 {
            let rows = format!("The traces never use these rows, so they are untested: {}.", found.unused.join(", "));
            writeln!(f, "\n{}", textwrap::fill(&rows, WIDTH))?;
        }
        Ok(())
    }
}

const WIDTH: usize = 100;

fn write_first(f: &mut fmt::Formatter<'_>, first: &Contradiction) -> fmt::Result {
    writeln!(f, "\nThe first is {}, at bit {} of {}:\n", first.sign, first.bit_offset, printable(&first.stream))?;
    writeln!(f, "   bit_offset  row                length  bits, the first on the right")?;
    for token in &first.tokens {
        let mark = if token.bit_offset == first.bit_offset { '>' } else { ' ' };
        let row = token.row.unwrap_or("no row");
        let bits = binary(token.bits, token.length);
        writeln!(f, "{mark} {:>11}  {row:17}  {:>6}  {bits}", token.bit_offset, token.length)?;
    }
    if first.tokens.iter().any(|token| token.bit_offset == first.bit_offset) {
        writeln!(f, "\n  From bit {} on: {}", first.bit_offset, binary(first.following.into(), u64::BITS))?;
    }
    Ok(())
}

/// In groups of four digits.
fn binary(bits: u128, length: u32) -> String {
    let nibbles: Vec<String> =
        (0..length / 4).rev().map(|nibble| format!("{:04b}", bits >> (4 * nibble) & 0xF)).collect();
    nibbles.join(" ")
}

fn write_suggestion(f: &mut fmt::Formatter<'_>, number: u32, suggestion: &Suggestion) -> fmt::Result {
    let Suggestion { pattern, bits, .. } = suggestion;
    let change = match (suggestion.stated, suggestion.resembles) {
        (Some((row, stated)), None) => format!("{row} has {bits} bits, not {stated}"),
        (Some((row, stated)), Some((arch, _))) => {
            format!("{row} has {bits} bits, not {stated}, and its fields in {arch}")
        }
        (None, Some((arch, row))) => format!("pattern {pattern} is a token of {bits} bits, like {row} of {arch}"),
        (None, None) => format!("pattern {pattern} is a token of {bits} bits"),
    };
    let [before, after] = [suggestion.before, suggestion.after].map(|found| grouped(found.total()));
    write!(f, "\n# Change {number}: {change}. Contradictions: {before} before, {after} after.\n{}", suggestion.toml)
}
