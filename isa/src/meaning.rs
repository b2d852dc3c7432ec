//! What an instruction does, as far as its name and first word tell. Decoded and listed instructions share this.

use std::{fmt, slice};

use crate::kinds::{Class, Counter, Role};
use crate::tables::{Generation, Queue, Wait, Word, ones, sign_extend};

/// What an instruction does, from [`Instruction::meaning`](crate::Instruction::meaning) or, given only its text, from
/// [`Target::meaning`](crate::Target::meaning).
#[derive(Clone, Copy)]
pub struct Meaning {
    class: Class,
    role: Option<Role>,
    branch_target: Option<u64>,
    queue: Option<&'static Queue>,
    counters: &'static [Wait],
    /// Its first word, or as much of it as its text gives.
    bits: Option<u32>,
}

impl Meaning {
    /// `shows` says whether the instruction's text contains a given string.
    pub(crate) fn new(
        generation: &'static Generation,
        name: &str,
        word: Option<Word>,
        address: u64,
        shows: impl Fn(&str) -> bool,
    ) -> Self {
        Self {
            class: fitting(generation.classes, name).next().copied().unwrap_or(Class::Unknown),
            role: fitting(generation.roles, name).next().copied(),
            branch_target: word.and_then(|word| generation.branch_target(name, &word, address)),
            queue: fitting(generation.queues, name).find(|queue| queue.with.is_none_or(&shows)),
            counters: generation.counters(name),
            bits: word.map(|word| word.bits(0, 32) as u32),
        }
    }

    /// How it shows in a thread trace.
    pub fn class(&self) -> Class {
        self.class
    }

    /// What sets it apart from the rest of its class, if anything.
    pub fn role(&self) -> Option<Role> {
        self.role
    }

    /// Where it goes, if it is a direct branch or call.
    pub fn branch_target(&self) -> Option<u64> {
        self.branch_target
    }

    /// The barrier that a [`Role::BarrierWait`] names. The workgroup's own is `0xffff`.
    pub fn barrier(&self) -> Option<u16> {
        self.bits.filter(|_| self.role == Some(Role::BarrierWait)).map(|bits| bits as u16)
    }

    /// The counters that it adds one to until it finishes. One that it adds two to is listed twice.
    pub fn joins(&self) -> &'static [Counter] {
        self.queue.map_or(&[], |queue| queue.joins)
    }

    /// Whether it may finish out of turn, so that only a wait for 0 is sure to include it.
    pub fn is_unordered(&self) -> bool {
        self.queue.is_some_and(|queue| queue.is_unordered)
    }

    /// What it waits for, which is nothing unless it is a wait instruction.
    pub fn waits(&self) -> Waits {
        Waits { counters: self.counters.iter(), bits: self.bits.unwrap_or(u32::MAX) }
    }
}

/// Two meanings are equal if they give the same answers.
impl PartialEq for Meaning {
    fn eq(&self, other: &Self) -> bool {
        let answers = |it: &Self| (it.class, it.role, it.branch_target, it.barrier(), it.joins(), it.is_unordered());
        answers(self) == answers(other) && self.waits().eq(other.waits())
    }
}

impl Eq for Meaning {}

impl fmt::Debug for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meaning")
            .field("class", &self.class)
            .field("role", &self.role)
            .field("branch_target", &self.branch_target)
            .field("barrier", &self.barrier())
            .field("joins", &self.joins())
            .field("is_unordered", &self.is_unordered())
            .field("waits", &self.waits())
            .finish()
    }
}

/// The counters that an instruction waits on, each with the number of operations that may stay outstanding.
///
/// A counter whose field is all ones is not waited on. Where a register is added to the count, as in
/// `s_waitcnt_vscnt s2, 0x1`, this is the constant alone.
#[derive(Clone)]
pub struct Waits {
    counters: slice::Iter<'static, Wait>,
    bits: u32,
}

impl Iterator for Waits {
    type Item = (Counter, u32);

    fn next(&mut self) -> Option<Self::Item> {
        self.counters.find_map(|Wait(counter, field)| {
            let Some(field) = field else { return Some((*counter, 0)) };
            let count = field.get(&Word::from_bits(self.bits.into()));
            (count != ones(field.width())).then_some((*counter, count as u32))
        })
    }
}

impl fmt::Debug for Waits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}

/// Whether `name` is the pattern or, if that ends in `*`, starts with the rest of it.
#[inline]
fn fits(pattern: &str, name: &str) -> bool {
    // Most patterns fail on the first letter, which spares a call to compare the rest.
    pattern.bytes().next() == name.bytes().next()
        && pattern.strip_suffix('*').map_or_else(|| pattern == name, |prefix| name.starts_with(prefix))
}

/// The rules whose patterns fit `name`, the best first.
fn fitting<T>(rules: &'static [(&str, T)], name: &str) -> impl Iterator<Item = &'static T> {
    rules.iter().filter(move |(pattern, _)| fits(pattern, name)).map(|(_, rule)| rule)
}

impl Generation {
    /// Where the instruction at `address` goes, if it is a direct branch.
    pub(crate) fn branch_target(&self, name: &str, word: &Word, address: u64) -> Option<u64> {
        self.branches.iter().any(|pattern| fits(pattern, name)).then(|| {
            let words = sign_extend(self.branch_offset.get(word), self.branch_offset.width());
            address.wrapping_add_signed(4 + 4 * words)
        })
    }

    pub(crate) fn counters(&self, name: &str) -> &'static [Wait] {
        fitting(self.waits, name).next().copied().unwrap_or_default()
    }
}
