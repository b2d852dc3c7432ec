//! What a wait waited for.

use std::collections::VecDeque;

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
    numbered: Vec<(u64, T)>,
    taken: Vec<T>,
}

#[derive(Clone, Debug)]
struct Queue<T> {
    /// Each with its number among those that joined any queue, oldest first.
    outstanding: VecDeque<(u64, T)>,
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
        let queues = std::array::from_fn(|_| Queue { outstanding: VecDeque::new(), is_unordered: false });
        Self { queues, joined: 0, has_doubles: false, numbered: Vec::new(), taken: Vec::new() }
    }

    /// Forgets what is outstanding, as for another wave, or after records with no address.
    pub fn clear(&mut self) {
        for queue in &mut self.queues {
            queue.outstanding.clear();
            queue.is_unordered = false;
        }
        self.has_doubles = false;
    }

    /// Takes in the wave's next instruction. If that is a wait, gives what it took, each once.
    #[inline]
    pub fn follow(&mut self, meaning: &Meaning, instruction: T) -> &[T] {
        let counters = meaning.joins();
        if counters.is_empty() {
            return self.wait(meaning);
        }
        self.joined += 1;
        self.has_doubles |= counters.len() > 1;
        for &counter in counters {
            let queue = &mut self.queues[counter as usize];
            if queue.outstanding.len() == Self::QUEUE_LIMIT {
                queue.outstanding.pop_front();
            }
            queue.outstanding.push_back((self.joined, instruction));
            queue.is_unordered |= meaning.is_unordered();
        }
        &[]
    }

    fn wait(&mut self, meaning: &Meaning) -> &[T] {
        self.numbered.clear();
        for (counter, left) in meaning.waits() {
            let queue = &mut self.queues[counter as usize];
            queue.is_unordered &= left > 0;
            if !queue.is_unordered {
                let finished = queue.outstanding.len().saturating_sub(left as usize);
                self.numbered.extend(queue.outstanding.drain(..finished));
            }
        }
        if self.has_doubles {
            self.numbered.sort_unstable_by_key(|&(number, _)| number);
            self.numbered.dedup_by_key(|&mut (number, _)| number);
        }
        self.taken.clear();
        self.taken.extend(self.numbered.iter().map(|&(_, instruction)| instruction));
        &self.taken
    }
}
