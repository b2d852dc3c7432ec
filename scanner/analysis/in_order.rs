//! Lists things in the order in which they began, each once it is complete.

use std::collections::VecDeque;

/// The most items that are held back behind one that is not complete.
pub(crate) const HOLD_LIMIT: usize = 200_000;

/// Items are numbered from 0 as they begin. One that holds back [`HOLD_LIMIT`] others is overtaken by them, and is listed
/// when it is complete.
#[derive(Clone)]
pub(crate) struct InOrder<T> {
    /// Successive items from the number `first`. Those that are not complete are `None`.
    held: VecDeque<Option<T>>,
    first: u64,
}

impl<T> Default for InOrder<T> {
    fn default() -> Self {
        Self { held: VecDeque::new(), first: 0 }
    }
}

impl<T> InOrder<T> {
    /// Keeps a place for the next item, and appends to `listed` those whose turn has come.
    #[inline]
    pub(crate) fn begin(&mut self, listed: &mut Vec<T>) {
        if self.held.len() > HOLD_LIMIT {
            self.held.pop_front();
            self.first += 1;
            self.release(listed);
        }
        self.held.push_back(None);
    }

    /// Takes in the item with this number, and appends to `listed` those whose turn has come.
    #[inline]
    pub(crate) fn complete(&mut self, number: u64, item: T, listed: &mut Vec<T>) {
        let Some(position) = number.checked_sub(self.first) else { return listed.push(item) };
        self.held[position as usize] = Some(item);
        if position == 0 {
            self.release(listed);
        }
    }

    #[inline]
    fn release(&mut self, listed: &mut Vec<T>) {
        while let Some(item) = self.held.front_mut().and_then(Option::take) {
            listed.push(item);
            self.held.pop_front();
            self.first += 1;
        }
    }
}
