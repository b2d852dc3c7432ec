//! A page of headings, prose, tables and drawings, written as plain text or as Markdown.

use crate::front::diagnostic::printable;

/// How a description of a generation is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns, for a terminal.
    Text,
    /// GitHub's Markdown, for a manual or a pull request.
    Markdown,
}

pub(super) struct Page {
    format: Format,
    blocks: Vec<String>,
}

impl Page {
    pub fn new(format: Format) -> Self {
        Self { format, blocks: Vec::new() }
    }

    pub fn heading(&mut self, level: usize, title: &str) {
        self.blocks.push(match (self.format, level) {
            (Format::Markdown, _) => format!("{} {title}", "#".repeat(level)),
            (Format::Text, ..=2) => format!("{title}\n{}", "=".repeat(title.len())),
            (Format::Text, _) => format!("{title}\n{}", "-".repeat(title.len())),
        });
    }

    pub fn paragraph(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.blocks.push(self.escape(text));
        }
    }

    pub fn drawing(&mut self, lines: &[String]) {
        let lines = lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n");
        self.blocks.push(if self.format == Format::Markdown { format!("```text\n{lines}\n```") } else { lines });
    }

    /// A table with no rows is left out.
    pub fn table<const N: usize>(&mut self, headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let mut lines = vec![headings.map(str::to_owned)];
        lines.extend(rows.into_iter().map(|row| row.map(|cell| self.escape(&cell))));
        if lines.len() == 1 {
            return;
        }
        let lines: Vec<String> = if self.format == Format::Markdown {
            lines.insert(1, headings.map(|_| "---".to_owned()));
            lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).collect()
        } else {
            let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
            let widths: [usize; N] = std::array::from_fn(width);
            let padded = |cells: &[String; N]| -> String {
                let gaps = cells.iter().zip(widths).map(|(cell, width)| " ".repeat(width + 2 - cell.chars().count()));
                cells.iter().zip(gaps).map(|(cell, gap)| format!("{cell}{gap}")).collect()
            };
            lines.iter().map(|cells| padded(cells).trim_end().to_owned()).collect()
        };
        self.blocks.push(lines.join("\n"));
    }

    fn escape(&self, text: &str) -> String {
        if self.format == Format::Markdown { markdown(text) } else { one_line(text) }
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}

fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// `text` as one line of Markdown in which only code spans are markup, so that it cannot become a link or a doctest.
pub(crate) fn markdown(text: &str) -> String {
    let line = one_line(text);
    // A bar ends a table's cell even within a span.
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``") && !line.contains('|');
    let mut out = String::new();
    let mut in_span = false;
    for (index, character) in line.char_indices() {
        let opens_block = index == 0 && "-+".contains(character);
        let opens_link = line[index..].starts_with("://");
        let opens_emphasis = character == '_' && !line[..index].ends_with(char::is_alphanumeric);
        if character == '`' && has_spans {
            in_span = !in_span;
        } else if !in_span && ("\\`*[]<>#|~&".contains(character) || opens_block || opens_link || opens_emphasis) {
            out.push('\\');
        }
        out.push(character);
    }
    out
}
