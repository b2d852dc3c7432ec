//! The first pass: TOML text to a tree in which every key and value knows its place.

use toml::de::{DeTable, DeValue};

use super::diagnostic::{Diagnostic, Sink};
use super::source::Span;

/// How deep tables and lists may nest.
const MAX_DEPTH: usize = 8;
/// The most entries in one table or list.
const MAX_ENTRIES: usize = 1024;
/// The longest key, in bytes.
const MAX_KEY: usize = 100;
/// The longest string, in bytes.
const MAX_TEXT: usize = 4096;

/// A key with its value. The items of a list repeat the list's key.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: String,
    pub key: Span,
    pub span: Span,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Bool(bool),
    Integer(i128),
    Text(String),
    List(Vec<Node>),
    /// In source order.
    Table(Vec<Node>),
    /// Something that no key takes, described for a message.
    Other(&'static str),
}

impl Node {
    /// A table's entries. Other values have none.
    pub fn entries(&self) -> &[Node] {
        match &self.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.name == key)
    }

    /// Lays `newer` over this node. Tables are merged key by key down to `depth`. Other values are replaced whole.
    ///
    /// A `false` is kept like any other value, so that it can also hide what a `like` would bring.
    pub fn merge(&mut self, newer: &Self, depth: usize) {
        let (Value::Table(entries), Value::Table(changes), 1..) = (&mut self.value, &newer.value, depth) else {
            return self.clone_from(newer);
        };
        self.name.clone_from(&newer.name);
        self.key = newer.key;
        self.span = newer.span;
        for change in changes {
            match entries.iter_mut().find(|entry| entry.name == change.name) {
                Some(entry) => entry.merge(change, depth - 1),
                None => entries.push(change.clone()),
            }
        }
    }
}

/// The file's root table, or `None` if the text is not TOML within the limits.
pub(crate) fn parse(file: usize, text: &str, sink: &Sink) -> Option<Node> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut last_line = None;
    for error in errors.iter().take(MAX_ENTRIES) {
        let span = Span::new(file, error.span().unwrap_or(0..0));
        let line_break = text.as_bytes()[..span.start.min(text.len())].iter().rposition(|&byte| byte == b'\n');
        let line = line_break.map_or(0, |offset| offset + 1);
        if error.message() == "duplicate key" {
            // The keys of a repeated table would each be reported too.
            stated_twice(text, line, span).report(sink);
            break;
        }
        // Further errors on one line only come from the parser's recovery from the first.
        if last_line.replace(line) != Some(line) {
            Diagnostic::error(format!("invalid TOML: {}", error.message()))
                .label(span, "")
                .help(syntax_help(&text[line..]))
                .report(sink);
        }
    }
    if !errors.is_empty() {
        return None;
    }
    let start = Span::new(file, 0..0);
    convert("", start, start, &DeValue::Table(table.into_inner()), 0).map_err(|error| error.report(sink)).ok()
}

/// A hint for a syntax error in the first line of `rest`. Text pasted from a manual brings characters that only look right.
fn syntax_help(rest: &str) -> String {
    if rest.lines().next().is_some_and(|line| line.contains('\r')) {
        return "a line here ends in a carriage return alone; save the file with LF or CRLF line ends".to_owned();
    }
    let mut line = rest.chars().take(MAX_KEY).take_while(|&character| !"#\n".contains(character));
    match line.find(|&character| !character.is_ascii() && !character.is_alphanumeric()) {
        Some(odd) => format!("this line has the character U+{:04X}; retype it in plain ASCII", u32::from(odd)),
        None => "a spec is a TOML file; names and bit ranges go in quotes, as in `time = \"8..11\"`".to_owned(),
    }
}

/// The parser does not say where the key was first stated, so this looks for the last line that starts the same way.
fn stated_twice(text: &str, line: usize, key: Span) -> Diagnostic {
    let before = &text[..line];
    let start = text.get(line..key.end).unwrap_or_default();
    let is_whole = |&at: &usize| {
        let starts_line = at == 0 || before[..at].ends_with('\n');
        starts_line && before[at + start.len()..].starts_with([' ', '=', ']'])
    };
    let name = start.rsplit(['[', '{', ',']).next().unwrap_or_default().trim();
    let error = Diagnostic::error(format!("invalid TOML: `{name}` is stated twice"))
        .label(key, "")
        .help("state each key once; a second row of one kind takes another name, and `kind = \"NAME\"`");
    match before.rmatch_indices(start).map(|(at, _)| at).find(is_whole) {
        Some(first) => {
            error.label(Span::new(key.file, first + key.start - line..first + start.len()), "first stated here")
        }
        None => error,
    }
}

fn convert(name: &str, key: Span, span: Span, value: &DeValue<'_>, depth: usize) -> Result<Node, Diagnostic> {
    let within = |amount: usize, limit: usize, what: &str| {
        let error = || {
            Diagnostic::error(format!("a spec has at most {limit} {what}"))
                .label(key, "over the limit")
                .help("shorten it, or split it up")
        };
        if amount <= limit { Ok(()) } else { Err(error()) }
    };
    within(depth, MAX_DEPTH, "levels of nesting")?;
    within(name.len(), MAX_KEY, "bytes in a key")?;
    let place = |bytes| Span::new(key.file, bytes);
    let value = match value {
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::String(text) => {
            within(text.len(), MAX_TEXT, "bytes in a string")?;
            Value::Text(text.to_string())
        }
        DeValue::Integer(digits) => i128::from_str_radix(digits.as_str(), digits.radix())
            .map_or(Value::Other("a number that is far too large"), Value::Integer),
        DeValue::Float(_) => Value::Other("a fraction"),
        DeValue::Datetime(_) => Value::Other("a date"),
        DeValue::Array(items) => {
            within(items.len(), MAX_ENTRIES, "items in a list")?;
            let items = items.iter().map(|item| convert(name, key, place(item.span()), item.get_ref(), depth + 1));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            within(table.len(), MAX_ENTRIES, "keys in a table")?;
            let entries = table.iter().map(|(key, value)| {
                convert(key.get_ref(), place(key.span()), place(value.span()), value.get_ref(), depth + 1)
            });
            let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(|entry| entry.key);
            Value::Table(entries)
        }
    };
    Ok(Node { name: name.to_owned(), key, span, value })
}
