//! Turns the text of standard WGSL into the dialect that naga, and so wgpu, can parse.
//!
//! Text is only taken out or added at the end. With spaces in place of what was taken out, every offset in naga's
//! errors therefore holds for the author's text too.

use std::ops::Range;

use super::Error;
use super::edits::Edits;
use super::lexer::Token;
use super::source::Source;

/// The language extensions that naga rejects in a `requires` directive.
///
/// That directive turns nothing on, so it can go. A use of what naga lacks is reported where it is.
const UNKNOWN_REQUIREMENTS: [&str; 9] = [
    "buffer_view",
    "fragment_depth",
    "linear_indexing",
    "subgroup_id",
    "subgroup_uniformity",
    "swizzle_assignment",
    "texture_formats_tier1",
    "uniform_buffer_standard_layout",
    "unrestricted_pointer_parameters",
];

/// Declares `subgroupElect`. It turns the uniformity check off, since a caller's `@diagnostic` does not cover it.
const ELECT: &str = "\
// Added by gpu-lanes, as wgpu lacks this built-in: true in the lowest active lane.
@diagnostic(off, subgroup_uniformity)
fn subgroupElect() -> bool {
    return subgroupExclusiveAdd(1u) == 0u;
}
";

/// How a shader must change for naga to parse it.
#[derive(Default)]
pub(super) struct Dialect {
    /// The bytes of each token to take out.
    removals: Vec<Range<usize>>,
    needs_elect: bool,
    /// Whether the shader has `enable subgroups;`.
    pub enables_subgroups: bool,
    /// A sentence for each kind of change.
    pub notes: Vec<String>,
}

impl Dialect {
    pub fn of(source: &Source) -> Result<Self, Error> {
        let outline = &source.outline;
        let mut dialect = Self::default();
        for directive in &outline.directives {
            dialect.remove_extensions(source, &outline.tokens[directive.start..=directive.end])?;
        }
        // An `enable subgroups` that no semicolon follows is not in the outline. naga would call the name unknown.
        let after_directives = outline.directives.last().map_or(0, |last| last.end + 1);
        if outline.reads(after_directives, &["enable", "subgroups"]) {
            return Err(source.error_at(outline.tokens[after_directives].start, "this directive lacks its `;`"));
        }
        dialect.remove_statement_diagnostics(source);
        dialect.supply_elect(source)?;
        Ok(dialect)
    }

    /// The text for naga to parse.
    pub fn readable_text(&self, text: &str) -> String {
        let mut edits = Edits::default();
        self.edit(&mut edits, " ");
        edits.apply(text)
    }

    /// Makes the changes, with `filler` in place of each byte that is taken out.
    pub fn edit(&self, edits: &mut Edits, filler: &str) {
        for range in &self.removals {
            edits.replace(range.clone(), filler.repeat(range.len()));
        }
        if self.needs_elect {
            edits.append(ELECT);
        }
    }

    /// Takes the names that naga rejects out of a directive, and the directive too if no name is left.
    fn remove_extensions(&mut self, source: &Source, directive: &[Token]) -> Result<(), Error> {
        let keyword = directive[0].text;
        let rejected: &[&str] = match keyword {
            "enable" => &["subgroups"],
            "requires" => &UNKNOWN_REQUIREMENTS,
            _ => return Ok(()),
        };
        let mut unwanted = Vec::new();
        for (&name, &separator) in directive.iter().zip(&directive[1..]) {
            if !rejected.contains(&name.text) {
                continue;
            }
            // A list may end in a comma, so the comma before the name can always stay.
            match separator.text {
                "," => unwanted.extend([name, separator]),
                ";" => unwanted.push(name),
                _ => return Err(source.error_at(name.end(), format!("expected `,` or `;` after `{}`", name.text))),
            }
            self.enables_subgroups |= keyword == "enable";
            self.note(&format!("`{keyword} {};` is left out", name.text));
        }
        let list_length = directive.len() - 2;
        let is_emptied = list_length > 0 && unwanted.len() == list_length;
        self.remove(source.text, if is_emptied { directive } else { &unwanted });
        Ok(())
    }

    /// naga takes `@diagnostic` before a function, but not before its body or inside it.
    fn remove_statement_diagnostics(&mut self, source: &Source) {
        let outline = &source.outline;
        for function in &outline.functions {
            let mut at = outline.end_of(function.parameters);
            while at < outline.end_of(function.body) {
                if outline.reads(at, &["@", "diagnostic", "("]) {
                    let close = outline.end_of(at + 2);
                    self.remove(source.text, &outline.tokens[at..=close]);
                    self.note("`@diagnostic` on a statement is left out");
                    at = close;
                }
                at += 1;
            }
        }
    }

    fn supply_elect(&mut self, source: &Source) -> Result<(), Error> {
        if source.outline.first_call_of("subgroupElect").is_some() {
            source.check_not_hidden("subgroupExclusiveAdd")?;
            source.check_not_hidden("bool")?;
            self.needs_elect = true;
            self.note("`subgroupElect` is declared at the end");
        }
        Ok(())
    }

    fn remove(&mut self, text: &str, tokens: &[Token]) {
        for token in tokens {
            // The spaces after a token go with it, but not those after a directive, where another may be inserted.
            let spaces = match token.text {
                ";" => 0,
                _ => text[token.end()..].bytes().take_while(|&byte| byte == b' ').count(),
            };
            self.removals.push(token.start..token.end() + spaces);
        }
    }

    fn note(&mut self, change: &str) {
        let note = wgpu_note(change);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// Tells of a change that is made only in WGSL output for wgpu.
pub(super) fn wgpu_note(change: &str) -> String {
    format!("{change}, as wgpu needs; --enable-subgroups keeps the standard form")
}
