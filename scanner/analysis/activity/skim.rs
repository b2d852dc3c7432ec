//! Follows only dispatches and pipeline events, at close to the speed of the scan itself.
//!
//! Nearly all of a scan's captures are register writes, most of which do not matter, in an order that no branch
//! predictor learns. So a first pass with no branch marks those of a block that may matter, and a second visits them.

use std::hint::select_unpredictable;

use super::{Activity, Step};
use crate::analysis::event::Event;
use crate::tables::meaning::{Condition, Narrow, Register, Role, Rule, Signal, WriteFields};
use crate::token::{Arch, Capture, Index, Position, Stage};

/// The captures that one word has a mark for.
const BLOCK: usize = u64::BITS as usize;
const NEVER: Condition = Condition::unequal(0, 0);

/// Takes an [`Activity`] over the captures of a scan several times as fast as [`Activity::push`] does.
///
/// It follows the registers and the code objects, and visits dispatches and pipeline events. It leaves out the real-time
/// clock, the events of loads and unloads, and the markers that give grids and labels.
pub struct Skimmer {
    index: &'static Index,
    /// By key.
    probes: Box<[Probe; 256]>,
    /// By an index in the compute block, with one more for all larger ones.
    registers: [Option<Register>; 257],
}

/// How the tokens of one key write registers.
#[derive(Clone, Copy)]
struct Probe {
    addr: Narrow,
    is_compute: Condition,
    is_addressed: Condition,
    /// Tokens that are more than plain writes have none.
    fields: Option<WriteFields>,
}

impl Probe {
    const OTHER: Self = Self { addr: Narrow::ABSENT, is_compute: NEVER, is_addressed: NEVER, fields: None };

    fn of(rules: &[Rule]) -> Self {
        let mut probe = Self::OTHER;
        for rule in rules {
            // Both roles read the same fields of the row.
            let (condition, fields) = match rule.role {
                Role::ComputeWrite(fields) => (&mut probe.is_compute, fields),
                Role::RegisterWrite(fields) => (&mut probe.is_addressed, fields),
                Role::Signal(Signal::Opening) => continue,
                _ => return Self::OTHER,
            };
            let is_first_of_role = condition.negated && condition.mask == 0;
            let read_early = rule.when.mask | (u64::from(fields.addr.mask) << fields.addr.start);
            let is_one_word = fields.data.end <= 64 && fields.data.end - fields.data.start == 32;
            if !is_first_of_role || read_early >> Capture::HEAD_BITS != 0 || !is_one_word {
                return Self::OTHER;
            }
            *condition = rule.when;
            probe.addr = fields.addr;
            probe.fields = Some(fields);
        }
        probe
    }
}

impl Skimmer {
    /// A skimmer for streams of `arch`. It has no state, so threads can share it.
    pub fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        let probes = Box::new(std::array::from_fn(|key| Probe::of(index.rules(key as u8))));
        Self { index, probes, registers: std::array::from_fn(|addr| index.register(addr as u32)) }
    }

    /// Takes in the stream's next captures, and returns how many of them the spec does not know.
    #[inline]
    pub fn push(&self, activity: &mut Activity, captures: &[Capture], mut visit: impl FnMut(Step)) -> u64 {
        let mut unknown = 0;
        let mut registers = [None; BLOCK];
        for block in captures.chunks(BLOCK) {
            let mut marks = self.mark(block, &mut registers);
            while marks != 0 {
                let position = marks.trailing_zeros() as usize;
                marks &= marks - 1;
                unknown += u64::from(self.take(activity, &block[position], registers[position], &mut visit));
            }
        }
        unknown
    }

    /// Gives a bit for each capture that may matter, and notes the compute register that it writes.
    #[inline]
    fn mark(&self, block: &[Capture], registers: &mut [Option<Register>; BLOCK]) -> u64 {
        let marker = self.index.meaning.marker.map_or(u64::MAX, u64::from);
        let mut marks = 0;
        for (capture, register) in block.iter().zip(registers).rev() {
            let head = capture.head();
            let probe = &self.probes[usize::from(head as u8)];
            let addr = probe.addr.of(head);
            let compute_index = select_unpredictable(probe.is_compute.holds(head), addr, u32::MAX);
            *register = self.registers[(compute_index as usize).min(self.registers.len() - 1)];
            let may_matter = register.is_some() | (u64::from(addr) == marker) | probe.fields.is_none();
            marks = 2 * marks + u64::from(may_matter);
        }
        marks
    }

    /// Returns whether the token is unknown.
    #[inline(always)]
    fn take(
        &self,
        activity: &mut Activity,
        capture: &Capture,
        register: Option<Register>,
        visit: &mut impl FnMut(Step),
    ) -> bool {
        let probe = &self.probes[usize::from(capture.head() as u8)];
        let Some(fields) = &probe.fields else { return self.take_fully(activity, capture, visit) };
        let token = capture.unmasked() as u64;
        let pipe = fields.pipe.of(token);
        let data = (token >> fields.data.start) as u32;
        match register {
            Some(Register::Initiator) => return self.take_fully(activity, capture, visit),
            Some(Register::Event) => {
                if let Some(kind) = activity.pipeline_events.sight(self.index, pipe, data, Stage::Written) {
                    visit(Step::Event(&Event::new(Position::of(capture), kind).on(pipe)));
                }
            }
            Some(setting) => activity.registers.write(pipe, setting, data),
            None if probe.is_addressed.holds(token) => _ = activity.code_marker(pipe, data),
            None => {}
        }
        false
    }

    #[inline(never)]
    fn take_fully(&self, activity: &mut Activity, capture: &Capture, visit: &mut impl FnMut(Step)) -> bool {
        activity.take(capture, &mut |_, step| visit(step));
        self.index.roles(capture.head()).any(|role| matches!(role, Role::Signal(Signal::Unknown)))
    }
}
