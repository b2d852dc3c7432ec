//! Finds the loops that waves went round, from the branches that they took.
//!
//! A branch to a lower address is not enough, since compilers put rare blocks after the rest and jump back from them. A
//! loop's head is an instruction that a depth-first search comes back to while it is still searching from there. Its body
//! is what leads back to the head without leaving that search.

use super::join::place_of;
use super::{HotInstruction, Totals};
use crate::code::isa::Role;

/// A loop that waves went round.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The position, among the kernel's [`instructions`](super::KernelHotspots::instructions), of the one that each trip
    /// starts with.
    pub head: usize,
    /// The loop that it is directly in.
    pub parent: Option<usize>,
    /// How many loops it is in.
    pub depth: usize,
    /// How often a wave came to it from outside.
    pub entries: u64,
    /// How often a wave began a trip.
    pub iterations: u64,
    /// How many of its instructions were hit, with those of the loops in it.
    pub instructions: usize,
    /// The sums over those. Functions that it calls are not counted.
    pub totals: Totals,
}

impl Loop {
    /// The mean number of trips for each entry.
    pub fn trips(&self) -> f64 {
        self.iterations as f64 / self.entries.max(1) as f64
    }
}

/// The instructions that can follow one, each with how often it did.
type Successors = [Option<(usize, u64)>; 2];

/// The loops among `instructions`, which are sorted by their place. Each instruction is told its innermost.
pub(super) fn find(instructions: &mut [HotInstruction]) -> Vec<Loop> {
    let successors = successors(instructions);
    let search = Search::new(&successors);
    let (head_of, repeats) = nest(&successors, &search);

    // In the order of the search, a loop's head comes before all that is in it.
    let mut loops: Vec<Loop> = Vec::new();
    for &position in &search.order {
        let mut in_loop = head_of[position].and_then(|head| instructions[head].in_loop);
        let totals = instructions[position].totals;
        if repeats[position] > 0 {
            loops.push(Loop {
                head: position,
                parent: in_loop,
                depth: in_loop.map_or(0, |parent| loops[parent].depth + 1),
                entries: totals.hits.saturating_sub(repeats[position]),
                iterations: totals.hits,
                instructions: 0,
                totals: Totals::default(),
            });
            in_loop = Some(loops.len() - 1);
        }
        instructions[position].in_loop = in_loop;
        if let Some(innermost) = in_loop {
            loops[innermost].instructions += 1;
            loops[innermost].totals += totals;
        }
    }
    for inner in (0..loops.len()).rev() {
        if let Loop { parent: Some(parent), instructions, totals, .. } = loops[inner] {
            loops[parent].instructions += instructions;
            loops[parent].totals += totals;
        }
    }
    loops
}

/// Within a function, where waves went from each instruction. A call counts as going on to the next.
fn successors(instructions: &[HotInstruction]) -> Vec<Successors> {
    let places = Vec::from_iter(instructions.iter().map(|instruction| place_of(&instruction.site)));
    let of = |(position, instruction): (usize, &HotInstruction)| {
        let (object, function, _) = places[position];
        let in_function =
            |other: &usize| places.get(*other).is_some_and(|place| (place.0, place.1) == (object, function));
        let meaning = instruction.site.meaning();
        let goes_on = if meaning.role() == Some(Role::End) { 0 } else { instruction.totals.hits - instruction.taken };
        // The target itself may be an instruction that leaves no record.
        let target =
            meaning.branch_target().map(|target| places.partition_point(|place| *place < (object, function, target)));
        [(Some(position + 1), goes_on), (target, instruction.taken)]
            .map(|(other, times)| Some((other.filter(in_function)?, times)).filter(|_| times > 0))
    };
    instructions.iter().enumerate().map(of).collect()
}

/// A depth-first search, from each instruction that no earlier one leads to.
struct Search {
    /// The instructions in the order in which it came to them.
    order: Vec<usize>,
    /// By instruction: the stretch of `order` that was searched from it, itself first.
    spans: Vec<std::ops::Range<usize>>,
}

impl Search {
    fn new(successors: &[Successors]) -> Self {
        let mut search = Self { order: Vec::new(), spans: vec![0..0; successors.len()] };
        let mut is_seen = vec![false; successors.len()];
        // An instruction, and whether the search is coming back from it.
        let mut stack = Vec::from_iter((0..successors.len()).rev().map(|root| (root, false)));
        while let Some((position, is_done)) = stack.pop() {
            if is_done {
                search.spans[position].end = search.order.len();
            } else if !std::mem::replace(&mut is_seen[position], true) {
                search.spans[position].start = search.order.len();
                search.order.push(position);
                stack.push((position, true));
                stack.extend(successors[position].iter().rev().flatten().map(|&(next, _)| (next, false)));
            }
        }
        search
    }

    fn came_from(&self, position: usize, start: usize) -> bool {
        self.spans[start].contains(&self.spans[position].start)
    }
}

/// By instruction: the head of the innermost loop around it, not counting one that it heads itself; and how often waves
/// came back to it as a head.
fn nest(successors: &[Successors], search: &Search) -> (Vec<Option<usize>>, Vec<u64>) {
    let count = successors.len();
    let mut predecessors = vec![Vec::new(); count];
    for (position, nexts) in successors.iter().enumerate() {
        nexts.iter().flatten().for_each(|&(next, times)| predecessors[next].push((position, times)));
    }
    let mut head_of = vec![None; count];
    let mut repeats = vec![0; count];
    // Inner loops are found first. From then on, a loop's head stands for all that is in it.
    let mut stand_ins = Vec::from_iter(0..count);
    for &head in search.order.iter().rev() {
        let inside =
            |position: usize| predecessors[position].iter().filter(move |(from, _)| search.came_from(*from, head));
        repeats[head] = inside(head).map(|(_, times)| times).sum();
        let mut reached = Vec::from_iter(inside(head).map(|&(from, _)| from));
        while let Some(position) = reached.pop() {
            let member = stand_in(&mut stand_ins, position);
            if member != head {
                stand_ins[member] = head;
                head_of[member] = Some(head);
                reached.extend(inside(member).map(|&(from, _)| from));
            }
        }
    }
    (head_of, repeats)
}

/// What stands for `position` in the end. This also shortens the way there for the next time.
fn stand_in(stand_ins: &mut [usize], mut position: usize) -> usize {
    while stand_ins[position] != position {
        stand_ins[position] = stand_ins[stand_ins[position]];
        position = stand_ins[position];
    }
    position
}
