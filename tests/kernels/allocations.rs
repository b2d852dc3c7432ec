//! A scan allocates nothing but its output.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sqtt::{Capture, Kernel, Scanner};

use crate::naive::Naive;
use crate::streams::{Shape, split, stream};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps `alloc`'s contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps `dealloc`'s contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_scan_allocates_nothing_but_its_output() {
    let rng = &mut fastrand::Rng::with_seed(8);
    for naive in Naive::all() {
        let (arch, bytes) = (naive.arch(), stream(&naive, Shape::AnyTokens, 10_000, rng));
        let (pieces, mut captures) = (split(&bytes, rng), Vec::with_capacity(20_000));
        let before = ALLOCATIONS.get();
        assert!(before > 0, "the counter counts");
        for &kernel in Kernel::available() {
            let mut scanner = Scanner::with_kernel(arch, kernel);
            pieces.iter().for_each(|piece| scanner.feed(piece, &mut captures));
            scanner.finish(&mut captures);
            assert_eq!(scanner.fill(&bytes, &mut [Capture::default(); 64]).written, 64);
            captures.clear();
        }
        assert_eq!(ALLOCATIONS.get(), before, "{arch}");
    }
}
