//! One function's instructions.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use sqtt_isa::{Instruction, Meaning, Target};

use super::{CodeError, Frame, Function, SourceLine};
use crate::code::KernelName;
use crate::code::hash::Fnv;

/// One function's instructions in address order, with their source lines.
pub struct Listing {
    target: Target,
    name: Option<KernelName>,
    rows: Vec<Row>,
    basis: Basis,
    hash: OnceLock<u64>,
}

/// What a listing was made from.
pub(super) enum Basis {
    /// Machine code, and why some of it is missing.
    Decoded(Function, Option<CodeError>),
    /// Text. For each row there may be its line, and then those of the calls that it is inlined in.
    Texts(Vec<Arc<[SourceLine]>>),
}

impl Listing {
    pub(super) fn new(target: Target, name: Option<KernelName>, rows: Vec<Row>, basis: Basis) -> Self {
        Self { target, name, rows, basis, hash: OnceLock::new() }
    }

    /// A listing of instructions that are known only by their address, their size in bytes and their text in LLVM's
    /// syntax. They may come in any order. Of several at one address, the first is kept.
    pub fn from_texts(target: Target, rows: impl IntoIterator<Item = (u64, u32, impl AsRef<str>)>) -> Self {
        let row = |(address, size, text): (u64, u32, _)| Row::of_text(target, address, size, AsRef::as_ref(&text));
        let mut rows: Vec<Row> = rows.into_iter().map(row).collect();
        rows.sort_by_key(Row::address);
        rows.dedup_by_key(|row| row.address());
        Self::new(target, None, rows, Basis::Texts(Vec::new()))
    }

    /// The instruction set.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The function's name, if it has one.
    pub fn name(&self) -> Option<&KernelName> {
        self.name.as_ref()
    }

    /// The instructions.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The ELF addresses from its first instruction to the end of its last.
    pub fn addresses(&self) -> Range<u64> {
        let start = self.rows.first().map_or(0, Row::address);
        start..self.rows.last().map_or(0, |last| last.address().saturating_add(last.size().into()))
    }

    /// The index of the row that starts at the ELF address `address`.
    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.rows.binary_search_by_key(&address, Row::address).ok()
    }

    /// A hash of its addresses and its code, which is the same in another run. Machine code and its text hash differently.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| {
            let mut hash = Fnv::new();
            hash.add(&self.addresses().start.to_le_bytes());
            for row in &self.rows {
                hash.add(match &row.0 {
                    Form::Decoded(instruction) => instruction.bytes(),
                    Form::Text { text, .. } => text.as_bytes(),
                });
            }
            hash.finish()
        })
    }

    /// The source line of the row at `index`. An instruction that the compiler gave no line belongs to the line before it.
    ///
    /// The first call for a code object reads its line table.
    pub fn source(&self, index: usize) -> Option<&SourceLine> {
        match &self.basis {
            Basis::Decoded(function, _) => function.line_at(self.rows.get(index)?.address()),
            Basis::Texts(chains) => chains.get(index)?.first(),
        }
    }

    /// The function that the row at `index` comes from, and then each one that this was inlined into.
    pub fn frames(&self, index: usize) -> Vec<Frame> {
        match &self.basis {
            Basis::Decoded(function, _) => {
                self.rows.get(index).map_or_else(Vec::new, |row| function.frames_at(row.address()))
            }
            Basis::Texts(chains) => {
                let chain = chains.get(index).map_or(&[][..], |chain| chain);
                chain.iter().map(|line| Frame { function: None, line: Some(line.clone()) }).collect()
            }
        }
    }

    /// Why instructions or source lines are missing. This reads the line table.
    pub fn faults(&self) -> Vec<CodeError> {
        match &self.basis {
            Basis::Decoded(function, cut_off) => cut_off.iter().cloned().chain(function.line_fault()).collect(),
            Basis::Texts(_) => Vec::new(),
        }
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Listing");
        fields.field("name", &self.name).field("target", &self.target);
        fields.field("addresses", &self.addresses()).finish_non_exhaustive()
    }
}

/// One instruction, or a word of data. It prints as LLVM prints it, without comments.
#[derive(Clone, Debug)]
pub struct Row(Form);

#[derive(Clone, Debug)]
enum Form {
    Decoded(Instruction),
    Text { target: Target, address: u64, size: u32, text: Box<str> },
}

impl Row {
    pub(super) fn decoded(instruction: Instruction) -> Self {
        Self(Form::Decoded(instruction))
    }

    pub(super) fn of_text(target: Target, address: u64, size: u32, text: &str) -> Self {
        let without_comment = text.split(';').next().and_then(|rest| rest.split("//").next()).unwrap_or(text);
        Self(Form::Text { target, address, size, text: without_comment.trim().into() })
    }

    /// Its ELF address.
    pub fn address(&self) -> u64 {
        match &self.0 {
            Form::Decoded(instruction) => instruction.address(),
            Form::Text { address, .. } => *address,
        }
    }

    /// Its length in bytes.
    pub fn size(&self) -> u32 {
        match &self.0 {
            Form::Decoded(instruction) => instruction.size() as u32,
            Form::Text { size, .. } => *size,
        }
    }

    /// What it does. That takes some looking up, so keep the answer for an instruction that runs often.
    pub fn meaning(&self) -> Meaning {
        match &self.0 {
            Form::Decoded(instruction) => instruction.meaning(),
            Form::Text { target, address, text, .. } => target.meaning(text, *address),
        }
    }

    /// Where it goes, if it is a direct branch or call.
    pub fn branch_target(&self) -> Option<u64> {
        match &self.0 {
            Form::Decoded(instruction) => instruction.branch_target(),
            Form::Text { .. } => self.meaning().branch_target(),
        }
    }

    /// Whether it is no instruction that the target is known to have.
    pub fn is_data(&self) -> bool {
        match &self.0 {
            Form::Decoded(instruction) => instruction.is_data(),
            Form::Text { text, .. } => text.starts_with('.'),
        }
    }

    /// Appends its text, which is quicker than formatting it.
    pub fn write_text(&self, out: &mut String) {
        match &self.0 {
            Form::Decoded(instruction) => instruction.write_text(out),
            Form::Text { text, .. } => out.push_str(text),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Decoded(instruction) => instruction.fmt(f),
            Form::Text { text, .. } => f.pad(text),
        }
    }
}

/// The listings of one file's functions that somebody holds, by the function's index. Streams share them through this.
#[derive(Debug, Default)]
pub(super) struct InUse(Mutex<HashMap<(usize, Target), Weak<Listing>>>);

impl InUse {
    pub(super) fn get(&self, function: usize, target: Target) -> Option<Arc<Listing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&(function, target))?.upgrade()
    }

    /// Shares `listing`, or gives the one that another thread has made meanwhile.
    pub(super) fn share(&self, function: usize, listing: Listing) -> Arc<Listing> {
        let mut in_use = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = in_use.entry((function, listing.target)).or_default();
        shared.upgrade().unwrap_or_else(|| {
            let listing = Arc::new(listing);
            *shared = Arc::downgrade(&listing);
            listing
        })
    }
}
