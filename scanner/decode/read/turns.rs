//! State that threads take in turn, in the order of their tickets.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// About the time that one part of a stream takes. Going to sleep and being woken takes as long.
const SPIN: Duration = Duration::from_micros(100);
/// In place of the next ticket: nobody gets another turn.
const CANCELLED: u64 = u64::MAX;

pub(super) struct Turns<T> {
    next: AtomicU64,
    state: Mutex<T>,
    /// How many sleep. They have a lock of their own, so that cancelling never waits for a turn to end.
    sleep: (Mutex<usize>, Condvar),
}

impl<T> Turns<T> {
    pub(super) fn new(state: T) -> Self {
        Self { next: AtomicU64::new(0), state: Mutex::new(state), sleep: Default::default() }
    }

    /// Runs `work` once every lower ticket has had its turn, unless the turns are cancelled first.
    pub(super) fn take<R>(&self, ticket: u64, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.wait_for(ticket)?;
        let result = in_turn(work, &mut *self.state.lock().ok()?);
        self.pass_to(ticket + 1);
        Some(result)
    }

    /// Gives `None` if the turns are cancelled. It is never inlined, for the same reason as [`in_turn`].
    #[inline(never)]
    fn wait_for(&self, ticket: u64) -> Option<()> {
        let early = || self.next.load(Ordering::Acquire) < ticket;
        let since = Instant::now();
        while early() && since.elapsed() < SPIN {
            std::thread::yield_now();
        }
        if early() {
            let mut sleepers = self.sleep.0.lock().ok()?;
            *sleepers += 1;
            *self.sleep.1.wait_while(sleepers, |_| early()).ok()? -= 1;
        }
        (self.next.load(Ordering::Acquire) != CANCELLED).then_some(())
    }

    pub(super) fn cancel(&self) {
        self.pass_to(CANCELLED);
    }

    pub(super) fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn pass_to(&self, ticket: u64) {
        self.next.fetch_max(ticket, Ordering::AcqRel);
        // A sleeper holds this lock from its last look at `next` until it sleeps. Waking nobody costs a system call.
        if !self.sleep.0.lock().is_ok_and(|sleepers| *sleepers == 0) {
            self.sleep.1.notify_all();
        }
    }
}

/// Keeps a frame on the stack during a turn, by which `benches/in_order.py` tells the work that runs in order.
#[inline(never)]
fn in_turn<T, R>(work: impl FnOnce(&mut T) -> R, state: &mut T) -> R {
    // Without `black_box`, this could become a jump, and leave no frame.
    std::hint::black_box(work(state))
}
