//! What a wait waited for.

use std::ops::Range;

use crate::code::isa::{Counter, Meaning};

/// Follows the counters of one wave, to tell which instructions each wait took.
///
/// No token says when a memory instruction finishes. But each raises a counter until it does, and a wait for `n` lasts
/// until all but the newest `n` have finished. `T` is whatever the caller knows an instruction by.
///
/// ```
/// let target = sqtt::code::isa::Target::by_name("gfx942").unwrap();
/// let mut waits = sqtt::Waits::new();
/// let code = ["global_load_dword v1, v0, s[0:1]", "global_load_dword v2, v0, s[2:3]", "s_waitcnt vmcnt(1)"];
/// let taken = [0, 1, 2].map(|row| waits.follow(&target.meaning(code[row], 0), row).to_vec());
/// assert_eq!(taken, [vec![], vec![], vec![0]]);
/// ```
#[derive(Clone, Debug)]
pub struct Waits<T> {
    queues: [Queue<T>; Counter::COUNT],
    /// How many instructions have joined a queue.
    joined: u64,
    /// Whether an instruction has joined more than one, so that a wait can meet it twice.
    has_doubles: bool,
    taken: Vec<T>,
}

#[derive(Clone, Debug)]
struct Queue<T> {
    /// Oldest first. Those before `finished` have been taken.
    instructions: Vec<T>,
    /// The number of each among those that joined any queue.
    numbers: Vec<u64>,
    finished: usize,
    /// Some of them may finish out of turn, so only a wait for all is sure to take any.
    is_unordered: bool,
}

impl<T: Copy> Default for Waits<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy> Waits<T> {
    /// The most instructions that a counter remembers. No hardware lets that many be outstanding.
    pub const QUEUE_LIMIT: usize = 4096;

    /// The counters of a wave that has just started.
    pub fn new() -> Self {
        let queue = Queue { instructions: Vec::new(), numbers: Vec::new(), finished: 0, is_unordered: false };
        Self { queues: std::array::from_fn(|_| queue.clone()), joined: 0, has_doubles: false, taken: Vec::new() }
    }

    /// Forgets what is outstanding, as for another wave, or after records with no address.
    pub fn clear(&mut self) {
        for queue in &mut self.queues {
            queue.take(0);
        }
        self.has_doubles = false;
    }

    /// Takes in the wave's next instruction. If that is a wait, gives what it took, each once.
    pub fn follow(&mut self, meaning: &Meaning, instruction: T) -> &[T] {
        self.join(meaning.joins(), meaning.is_unordered(), instruction);
        self.wait(&Vec::from_iter(meaning.waits()))
    }

    #[inline]
    pub(crate) fn join(&mut self, counters: &[Counter], is_unordered: bool, instruction: T) {
        self.joined += 1;
        self.has_doubles |= counters.len() > 1;
        for &counter in counters {
            let queue = &mut self.queues[counter as usize];
            if queue.instructions.len() == queue.instructions.capacity() {
                queue.make_room();
            }
            queue.instructions.push(instruction);
            queue.numbers.push(self.joined);
            queue.is_unordered |= is_unordered;
        }
    }

    /// Waits until each of these counters is down to its count.
    #[inline]
    pub(crate) fn wait(&mut self, counts: &[(Counter, u32)]) -> &[T] {
        match *counts {
            [(counter, left)] if !self.has_doubles => {
                let queue = &mut self.queues[counter as usize];
                let taken = queue.take(left);
                &queue.instructions[taken]
            }
            _ => self.wait_on_several(counts),
        }
    }

    fn wait_on_several(&mut self, counts: &[(Counter, u32)]) -> &[T] {
        self.taken.clear();
        let mut numbered = Vec::new();
        for &(counter, left) in counts {
            let queue = &mut self.queues[counter as usize];
            let taken = queue.take(left);
            if self.has_doubles {
                numbered.extend(taken.map(|place| (queue.numbers[place], queue.instructions[place])));
            } else {
                self.taken.extend_from_slice(&queue.instructions[taken]);
            }
        }
        numbered.sort_unstable_by_key(|&(number, _)| number);
        numbered.dedup_by_key(|&mut (number, _)| number);
        self.taken.extend(numbered.into_iter().map(|(_, instruction)| instruction));
        &self.taken
    }
}

impl<T: Copy> Queue<T> {
    /// The place of the oldest outstanding instruction that is remembered.
    #[inline]
    fn oldest(&self) -> usize {
        self.finished.max(self.instructions.len().saturating_sub(Waits::<T>::QUEUE_LIMIT))
    }

    /// The places of those that finish before only `left` are outstanding.
    #[inline]
    fn take(&mut self, left: u32) -> Range<usize> {
        let oldest = self.oldest();
        self.is_unordered &= left > 0;
        if !self.is_unordered {
            self.finished = self.instructions.len().saturating_sub(left as usize).max(oldest);
        }
        oldest..self.finished.max(oldest)
    }

    /// Drops those that have been taken, and leaves room for as many as are left, so that this is seldom needed.
    #[cold]
    fn make_room(&mut self) {
        const LEAST_ROOM: usize = 64;
        let oldest = self.oldest();
        self.instructions.drain(..oldest);
        self.numbers.drain(..oldest);
        self.finished = 0;
        self.instructions.reserve(self.instructions.len().max(LEAST_ROOM));
    }
}
