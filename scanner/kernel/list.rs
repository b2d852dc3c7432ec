//! A list on the stack that is appended to without a branch.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

/// A list's storage. It starts uninitialised, since clearing it would cost as much as scanning a small input.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Storage<T: Copy, const N: usize>(MaybeUninit<[T; N]>);

impl<T: Copy, const N: usize> Storage<T, N> {
    #[inline(always)]
    pub(super) fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub(super) fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// A list of at most `N` items. It borrows its storage, so that the compiler can keep its length in a register.
pub(super) struct List<'a, T: Copy, const N: usize> {
    len: usize,
    storage: &'a mut Storage<T, N>,
}

impl<'a, T: Copy, const N: usize> List<'a, T, N> {
    #[inline(always)]
    pub(super) fn new(storage: &'a mut Storage<T, N>) -> Self {
        Self { len: 0, storage }
    }

    /// Appends the first `count` of `items`. It writes them all, so there must be room for them all.
    #[inline(always)]
    pub(super) fn extend<const M: usize>(&mut self, items: [T; M], count: usize) {
        assert!(self.len <= const { N - M });
        // SAFETY: by the assertion, `M` slots from `len` on lie within the storage.
        unsafe { self.storage.as_mut_ptr().add(self.len).cast::<[T; M]>().write(items) };
        self.len += count.min(M);
    }

    /// Calls `extend` with what `expand` returns for each of `sources`, but checks for room only once.
    #[inline(always)]
    pub(super) fn extend_each<S: Copy, const K: usize, const M: usize>(
        &mut self,
        sources: &[S; K],
        mut expand: impl FnMut(S) -> ([T; M], usize),
    ) {
        assert!(self.len <= const { N - K * M });
        for &source in sources {
            let (items, count) = expand(source);
            // SAFETY: each of the `K` rounds adds `M` at most, so by the assertion `M` more slots lie within the
            // storage.
            unsafe { self.storage.as_mut_ptr().add(self.len).cast::<[T; M]>().write(items) };
            self.len += count.min(M);
        }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T: Copy, const N: usize> Deref for List<'_, T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: only the `extend` methods raise `len`, and by no more slots than they have just written.
        unsafe { std::slice::from_raw_parts(self.storage.0.as_ptr().cast(), self.len) }
    }
}

impl<T: Copy, const N: usize> DerefMut for List<'_, T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: only the `extend` methods raise `len`, and by no more slots than they have just written.
        unsafe { std::slice::from_raw_parts_mut(self.storage.as_mut_ptr(), self.len) }
    }
}
