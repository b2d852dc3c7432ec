//! The way that made-up waves take through a kernel's code.
//!
//! Nothing is computed, so no branch has a true outcome. Each conditional branch takes the side that is further from the
//! kernel's end, except on every few visits. That runs the body of each `if` and repeats each loop, and it always ends.

use std::collections::VecDeque;

use crate::code::isa::{Class, Meaning, Role};
use crate::code::{Listing, Row};
use crate::token::{Arch, Chip};

/// A conditional branch takes the shorter way on one visit in this many.
const TRIPS: u32 = 8;
/// Nested loops multiply. After this many instructions a wave takes the shortest way to the end.
const LONGEST: u32 = 200_000;

/// A GPU kernel's code, ready for [`Synth::write_running`](super::Synth::write_running).
#[derive(Clone, Debug)]
pub struct SynthKernel {
    pub(super) steps: Vec<CourseStep>,
    /// The ELF address at which its code ends.
    pub(super) end: u64,
    arch: Option<Arch>,
}

#[derive(Clone, Debug)]
pub(super) struct CourseStep {
    pub(super) address: u64,
    pub(super) meaning: Meaning,
    /// The rows that it can lead to, of those from which the kernel's end can be reached.
    next: Option<usize>,
    target: Option<usize>,
    /// The fewest instructions from here to the end.
    distance: Option<u32>,
}

impl SynthKernel {
    /// The kernel in `listing`, or `None` if no way through known instructions leads from its start to an end of the
    /// program, as in a function that only others call.
    ///
    /// Calls are taken to return at once.
    pub fn new(listing: &Listing) -> Option<Self> {
        let rows = listing.rows();
        let step = |(index, row): (usize, &Row)| {
            let meaning = row.meaning();
            let is_branch = meaning.class() == Class::Branch;
            let stops = matches!(meaning.role(), Some(Role::End | Role::Goto | Role::Padding));
            let goes_on = !stops && meaning.class() != Class::Unknown && index + 1 < rows.len();
            CourseStep {
                address: row.address(),
                meaning,
                next: goes_on.then_some(index + 1),
                target: meaning.branch_target().filter(|_| is_branch).and_then(|target| listing.index_of(target)),
                distance: None,
            }
        };
        let mut steps = Vec::from_iter(rows.iter().enumerate().map(step));
        measure_distances(&mut steps);
        steps.first()?.distance?;
        let arch = Chip::from_elf_flags(listing.target().elf_flags()).map(|chip| chip.arch());
        Some(Self { steps, end: listing.addresses().end, arch })
    }

    /// The generation that its code was made for, if that is one chip's.
    pub fn arch(&self) -> Option<Arch> {
        self.arch
    }
}

/// Searches backwards from the ends of the program, and then drops the ways that lead to none.
fn measure_distances(steps: &mut [CourseStep]) {
    let mut before = vec![Vec::new(); steps.len()];
    let mut queue = VecDeque::new();
    for (index, step) in steps.iter().enumerate() {
        step.next.into_iter().chain(step.target).for_each(|later| before[later].push(index));
        queue.extend((step.meaning.role() == Some(Role::End)).then_some((index, 0)));
    }
    while let Some((index, distance)) = queue.pop_front() {
        if steps[index].distance.is_none() {
            steps[index].distance = Some(distance);
            queue.extend(before[index].iter().map(|&earlier| (earlier, distance + 1)));
        }
    }
    for index in 0..steps.len() {
        let leads_to_end = |later: &usize| steps[*later].distance.is_some();
        (steps[index].next, steps[index].target) =
            (steps[index].next.filter(leads_to_end), steps[index].target.filter(leads_to_end));
    }
}

/// The rows that every wave of `kernel` runs, each with whether it is a branch that is taken. The last ends the program.
pub(super) fn course(kernel: &SynthKernel) -> Vec<(usize, bool)> {
    let steps = &kernel.steps;
    let mut visits = vec![0_u32; steps.len()];
    let mut course = Vec::new();
    let mut row = Some(0);
    while let Some(here) = row {
        let is_taken = match (steps[here].next, steps[here].target) {
            (Some(next), Some(target)) => {
                visits[here] += 1;
                let hurries = visits[here].is_multiple_of(TRIPS) || course.len() >= LONGEST as usize;
                (steps[target].distance < steps[next].distance) == hurries
            }
            (_, target) => target.is_some(),
        };
        course.push((here, is_taken));
        row = if is_taken { steps[here].target } else { steps[here].next };
    }
    course
}
