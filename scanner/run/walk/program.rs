//! The instructions that the waves of one kernel have come to, as a graph that grows while they are walked.
//!
//! Instructions are numbered from 1 in the order in which they were first reached, so straight code has successive
//! numbers. Those that leave no record in a trace are passed over, and get none.

use std::collections::HashMap;

use super::{CodeSource, Site};
use crate::analysis::records::GpuAddress;
use crate::code::isa::{Class, Meaning, Role};
use crate::tables::RecordClass;
use crate::tables::meaning::RecordFamily;

/// In place of an instruction's number: there is no code.
pub(super) const NOWHERE: u32 = 0;
/// In place of a link that no wave has followed yet.
const UNLINKED: u32 = u32::MAX;
/// The most instructions in a row that leave no record. Only a caller's made-up answers have more.
const SILENT_LIMIT: usize = 1000;

pub(super) struct Program {
    family: RecordFamily,
    /// By number, less 1.
    pub(super) sites: Vec<Site>,
    /// By number.
    pub(super) nodes: Vec<Node>,
    /// By number: the class of a record that is placed there as it is, and leads on to the next number. This alone
    /// decides most records.
    pub(super) straight: Vec<Option<RecordClass>>,
    numbers: HashMap<GpuAddress, u32>,
}

/// What the walk needs of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Node {
    /// A bit for each class of record that it can give.
    classes: u16,
    pub(super) role: Option<Role>,
    /// It gives an immediate instead when it has nothing to do, as with no active lane.
    pub(super) can_be_idle: bool,
    pub(super) waits: bool,
    next: u32,
    target: u32,
}

impl Node {
    const NOTHING: Self =
        Self { classes: 0, role: None, can_be_idle: false, waits: false, next: NOWHERE, target: NOWHERE };

    fn new(meaning: &Meaning, family: RecordFamily) -> Self {
        use RecordClass::{Flat, Immediate, Jump, Message, Salu, Valu, Vmem};
        let role = meaning.role();
        let other = match (meaning.class(), family) {
            (Class::Branch, _) => Some(Jump),
            (Class::Vmem, _) => Some(Flat),
            (Class::Immediate, _) => Some(Message),
            (Class::Flat, RecordFamily::IssueSlots) => Some(Vmem),
            (Class::Message, _) => Some(Immediate),
            (Class::Unknown, _) => Some(Valu),
            _ => None,
        };
        let with_register = (role == Some(Role::RegisterWait)).then_some(Salu);
        let classes = [usual_class(meaning), other, with_register].into_iter().flatten();
        let goes_to_a_unit =
            matches!(meaning.class(), Class::Smem | Class::Vmem | Class::Flat | Class::Lds | Class::Valu);
        Self {
            classes: classes.fold(0, |bits, class| bits | (1 << class.number())),
            role,
            can_be_idle: goes_to_a_unit && family == RecordFamily::ReadyMarks && role != Some(Role::WideMove),
            waits: meaning.waits().next().is_some(),
            next: if role == Some(Role::End) { NOWHERE } else { UNLINKED },
            target: UNLINKED,
        }
    }

    #[inline]
    pub(super) fn gives(&self, class: RecordClass) -> bool {
        (self.classes >> class.number()) & 1 == 1
    }
}

/// The class of the records that an instruction mostly gives. A branch counts as not taken.
pub(crate) fn usual_class(meaning: &Meaning) -> Option<RecordClass> {
    Some(match meaning.class() {
        Class::Smem => RecordClass::Smem,
        // Hardware runs some arithmetic that its instruction set does not list.
        Class::Salu | Class::Unknown => RecordClass::Salu,
        Class::Vmem => RecordClass::Vmem,
        Class::Flat => RecordClass::Flat,
        Class::Lds => RecordClass::Lds,
        Class::Valu => RecordClass::Valu,
        Class::Branch => RecordClass::Next,
        Class::Immediate => RecordClass::Immediate,
        Class::Message => RecordClass::Message,
        Class::Bvh => RecordClass::Bvh,
        _ => return None,
    })
}

/// What is left of a walk's limit on addresses.
pub(super) struct Room {
    pub(super) left: usize,
    /// A wave has come to an address for which there was none.
    pub(super) is_exceeded: bool,
}

/// A source of code, and the room that the programs of one walk have for it.
pub(super) struct Supply<'a, S> {
    pub(super) source: &'a mut S,
    pub(super) room: &'a mut Room,
}

impl Program {
    pub(super) fn new(family: RecordFamily) -> Self {
        Self { family, sites: Vec::new(), nodes: vec![Node::NOTHING], straight: vec![None], numbers: HashMap::new() }
    }

    pub(super) fn site(&self, number: u32) -> Option<&Site> {
        self.sites.get((number as usize).checked_sub(1)?)
    }

    /// Settles which instruction is at `entry`, and with it which code the program is.
    pub(super) fn begin_with(&mut self, entry: GpuAddress, site: Option<Site>, supply: &mut Supply<impl CodeSource>) {
        supply.room.left = supply.room.left.saturating_sub(1);
        let number = self.add(site, supply);
        self.numbers.insert(entry, number);
    }

    /// The first instruction with a record from `address` on, which a token gave.
    pub(super) fn enter(&mut self, address: GpuAddress, supply: &mut Supply<impl CodeSource>) -> u32 {
        self.reach(address, supply, |program, source| {
            let in_own_code = program.sites.first().and_then(|first| source.beside(first, address));
            in_own_code.or_else(|| source.candidates(address, 1).pop())
        })
    }

    /// The instruction that comes after the one at `number` has given a record of `class`.
    #[inline]
    pub(super) fn after(&mut self, number: u32, class: RecordClass, supply: &mut Supply<impl CodeSource>) -> u32 {
        let node = &self.nodes[number as usize];
        let is_taken = class == RecordClass::Jump;
        match if is_taken { node.target } else { node.next } {
            UNLINKED => self.link(number, is_taken, supply),
            linked => linked,
        }
    }

    #[cold]
    fn link(&mut self, number: u32, is_taken: bool, supply: &mut Supply<impl CodeSource>) -> u32 {
        let site = self.sites[number as usize - 1].clone();
        let address = if is_taken { site.branch_target() } else { site.after() };
        let linked =
            address.map_or(NOWHERE, |address| self.reach(address, supply, |_, source| source.beside(&site, address)));
        let node = &mut self.nodes[number as usize];
        if is_taken {
            node.target = linked;
        } else {
            node.next = linked;
            if linked == number + 1 && node.role.is_none() {
                self.straight[number as usize] = usual_class(site.meaning());
            }
        }
        linked
    }

    fn reach<S: CodeSource>(
        &mut self,
        address: GpuAddress,
        supply: &mut Supply<S>,
        find: impl FnOnce(&Self, &mut S) -> Option<Site>,
    ) -> u32 {
        if let Some(&number) = self.numbers.get(&address) {
            return number;
        }
        if supply.room.left == 0 {
            supply.room.is_exceeded = true;
            return NOWHERE;
        }
        supply.room.left -= 1;
        let number = self.add(find(self, supply.source), supply);
        self.numbers.insert(address, number);
        number
    }

    /// Gives a number to the first instruction from `site` on that leaves a record.
    fn add(&mut self, mut site: Option<Site>, supply: &mut Supply<impl CodeSource>) -> u32 {
        for _ in 0..=SILENT_LIMIT {
            let Some(here) = site else { break };
            if here.meaning().class() == Class::Silent {
                site = here.after().and_then(|address| supply.source.beside(&here, address));
                continue;
            }
            return *self.numbers.entry(here.gpu_address()).or_insert_with(|| {
                self.nodes.push(Node::new(here.meaning(), self.family));
                self.straight.push(None);
                self.sites.push(here);
                self.sites.len() as u32
            });
        }
        NOWHERE
    }
}
