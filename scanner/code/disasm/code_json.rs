//! rocprofv3's `code.json`, which lists the functions that a dispatch reached. Its figures are not read.
//!
//! Under `code` it has rows that start `[text, _, _, source, code object's id, address]`. One whose text starts with `;`
//! names the function that follows. A source is `path:line`, which ` -> path:line` follows for each inlined call.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use sqtt_isa::Target;

use super::error::Fallible;
use super::listing::{Basis, InUse};
use super::source::SourceFiles;
use super::{CodeError, Listing, Row, SourceLine};
use crate::bytes::Span;
use crate::code::KernelName;

const MAX_FILE: u64 = 64 << 20;
const MAX_ROWS: usize = 1 << 19;
const MAX_FILES: usize = 1 << 16;
/// The most lines that are kept of a chain of calls.
const MAX_CHAIN: usize = 64;
/// No instruction is longer, so rows that are further apart have a gap between them.
const LONGEST_INSTRUCTION: u64 = 20;
/// The size of a function's last row, which the file does not tell. That is nearly always an end or a branch.
const LAST_SIZE: u32 = 4;

#[derive(Debug)]
pub(crate) struct CodeJson {
    pub(super) path: Arc<Path>,
    /// By code object and address.
    functions: Vec<Function>,
    listings: InUse,
}

/// A run of rows with no gap. It has at least one.
#[derive(Debug)]
struct Function {
    id: u64,
    symbol: Arc<str>,
    rows: Vec<(u64, String)>,
    chains: Vec<Arc<[SourceLine]>>,
}

impl Function {
    fn start(&self) -> (u64, u64) {
        (self.id, self.rows[0].0)
    }
}

impl CodeJson {
    pub(super) fn starts(head: &[u8]) -> bool {
        without_mark(head).trim_ascii_start().starts_with(b"{")
    }

    pub(crate) fn open(path: &Path) -> Result<Arc<Self>, CodeError> {
        let bytes = Span::of_file(path).and_then(Span::unpacked).map_err(Into::into);
        bytes.and_then(|bytes| Self::read(path, &bytes)).map_err(|cause| CodeError::new(Some(path), cause))
    }

    pub(super) fn read(path: &Path, bytes: &Span) -> Fallible<Arc<Self>> {
        if bytes.len() > MAX_FILE {
            return Err(format!("it is over the limit of {} MiB for a listing", MAX_FILE >> 20).into());
        }
        let parsed = serde_json::from_slice(without_mark(&bytes.to_vec()?));
        let File(rows) = parsed.map_err(|cause| format!("it cannot be read as rocprofv3's code.json: {cause}"))?;
        let mut functions = rows.functions;
        functions.sort_by_key(Function::start);
        Ok(Arc::new(Self { path: path.into(), functions, listings: InUse::default() }))
    }

    /// The listing that may have `address` of the code object `id`. Under id 0, addresses are the GPU's.
    pub(super) fn listing_near(&self, id: u64, address: u64, target: Target) -> Option<Arc<Listing>> {
        let index = self.functions.partition_point(|function| function.start() <= (id, address)).checked_sub(1)?;
        let function = Some(&self.functions[index]).filter(|function| function.id == id)?;
        self.listings.get(index, target).or_else(|| {
            let row = |(at, (address, text)): (usize, &(u64, String))| {
                let size = function.rows.get(at + 1).map_or(LAST_SIZE, |(next, _)| (next - address) as u32);
                Row::of_text(target, *address, size, text)
            };
            let rows = function.rows.iter().enumerate().map(row).collect();
            let name = KernelName::of_symbol(function.symbol.as_bytes());
            Some(self.listings.share(index, Listing::new(target, name, rows, Basis::Texts(function.chains.clone()))))
        })
    }
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Sorts rows into functions as they are parsed.
#[derive(Default)]
struct Rows {
    functions: Vec<Function>,
    /// The symbol of the rows to come, and whether the first of them is still to come.
    symbol: Arc<str>,
    is_named_anew: bool,
    files: SourceFiles,
    chains: HashMap<String, Arc<[SourceLine]>>,
}

impl Rows {
    fn add(&mut self, RawRow { text, source, id, address }: RawRow) {
        if let Some(symbol) = text.trim_start().strip_prefix(';') {
            self.symbol = symbol.trim().into();
            self.is_named_anew = true;
            return;
        }
        let mut chain = self.chain(source);
        let is_next = |(last, _): &(u64, String)| (1..=LONGEST_INSTRUCTION).contains(&address.saturating_sub(*last));
        let goes_on = |function: &&mut Function| function.id == id && function.rows.last().is_some_and(is_next);
        let is_named_anew = std::mem::take(&mut self.is_named_anew);
        let Some(function) = self.functions.last_mut().filter(goes_on).filter(|_| !is_named_anew) else {
            let symbol = self.symbol.clone();
            self.functions.push(Function { id, symbol, rows: vec![(address, text)], chains: vec![chain] });
            return;
        };
        // As in a line table, an instruction with no line belongs to the line before it.
        if let (true, Some(before)) = (chain.is_empty(), function.chains.last()) {
            chain = before.clone();
        }
        function.rows.push((address, text));
        function.chains.push(chain);
    }

    /// It is empty if the first line is not known, which is written `path:?` or `path:0`.
    fn chain(&mut self, source: String) -> Arc<[SourceLine]> {
        let line = |place: &str| {
            let (path, line) = place.trim().rsplit_once(':')?;
            let line = line.parse().ok().filter(|&line| line != 0)?;
            Some(SourceLine { file: self.files.add(path, None), line })
        };
        let parse = |source: &String| source.split(" -> ").take(MAX_CHAIN).map_while(line).collect();
        self.chains.entry(source).or_insert_with_key(parse).clone()
    }
}

/// Implements `Deserialize` through one method of a visitor.
macro_rules! visited {
    ($type:ty, $expected:literal, $($methods:tt)*) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Reader;
                impl<'de> Visitor<'de> for Reader {
                    type Value = $type;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str($expected)
                    }

                    $($methods)*
                }
                deserializer.deserialize_any(Reader)
            }
        }
    };
}

struct File(Rows);

visited! {
    File, "an object",
    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<File, A::Error> {
        let mut file = None;
        while let Some(key) = members.next_key::<String>()? {
            if key == "code" {
                // It is null where no wave was traced.
                file = Some(File(members.next_value::<Option<Rows>>()?.unwrap_or_default()));
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        file.ok_or_else(|| de::Error::missing_field("code"))
    }
}

visited! {
    Rows, "a list of rows",
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Rows, A::Error> {
        let mut rows = Rows::default();
        for _ in 0..=MAX_ROWS {
            let Some(row) = list.next_element()? else { return Ok(rows) };
            rows.add(row);
            if rows.files.len() > MAX_FILES {
                return Err(de::Error::custom(format_args!("over the limit of {MAX_FILES} source files")));
            }
        }
        Err(de::Error::custom(format_args!("over the limit of {MAX_ROWS} rows")))
    }
}

struct RawRow {
    text: String,
    source: String,
    id: u64,
    address: u64,
}

visited! {
    RawRow, "a row",
    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<RawRow, A::Error> {
        let too_short = || de::Error::custom("a row has fewer than 6 cells");
        let text = cells.next_element()?.ok_or_else(too_short)?;
        cells.next_element::<IgnoredAny>()?;
        cells.next_element::<IgnoredAny>()?;
        let source = cells.next_element::<Option<String>>()?.ok_or_else(too_short)?.unwrap_or_default();
        let id = cells.next_element()?.ok_or_else(too_short)?;
        let address = cells.next_element()?.ok_or_else(too_short)?;
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        Ok(RawRow { text, source, id, address })
    }
}
