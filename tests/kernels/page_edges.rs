//! No backend reads outside its input.

use sqtt::{ColumnDecoder, Decoder, Kernel, Scanner};

use crate::naive::Naive;
use crate::streams::{Shape, stream};
use crate::{assert_same, decode, decode_columns, scan};

/// A multiple of every page size.
const FENCE: usize = 1 << 16;

/// Memory with an inaccessible page on each side.
fn fenced() -> &'static mut [u8] {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the slice is the middle of a fresh mapping that is never unmapped, and the assertions check the calls.
    unsafe {
        let mapping = libc::mmap(std::ptr::null_mut(), 3 * FENCE, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(mapping, libc::MAP_FAILED);
        assert_eq!(libc::mprotect(mapping.add(FENCE), FENCE, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(mapping.add(FENCE).cast(), FENCE)
    }
}

fn check(lengths: impl Iterator<Item = usize> + Clone) {
    let (memory, rng) = (fenced(), &mut fastrand::Rng::with_seed(9));
    for naive in Naive::all() {
        for len in lengths.clone() {
            let bytes = stream(&naive, Shape::AnyTokens, len, rng);
            let (tokens, _) = naive.decode(&bytes);
            for start in [0, FENCE - len] {
                let input = &mut memory[start..][..len];
                input.copy_from_slice(&bytes);
                for &kernel in Kernel::available() {
                    let case = format!("{} {kernel}, {len} bytes at {start}", naive.name);
                    let (captures, _) = scan(Scanner::with_kernel(naive.arch(), kernel), [&*input]);
                    assert_same(&captures, &naive.captures(&tokens), &case);
                    assert_same(&decode(Decoder::with_kernel(naive.arch(), kernel), [&*input]).0, &tokens, &case);
                    let decoder = ColumnDecoder::with_kernel(naive.arch(), kernel);
                    assert_same(&decode_columns(decoder, None, [&*input]).0, &tokens, &case);
                }
            }
        }
    }
}

/// Small enough for an emulated CPU.
#[test]
fn short_inputs_may_touch_an_unmapped_page() {
    check([1, 17, 48, 128, 1024].into_iter());
}

#[test]
fn inputs_of_any_length_may_touch_an_unmapped_page() {
    let round = [256, 512, 2048, 4096].into_iter().flat_map(|len| [len - 1, len, len + 15, len + 16]);
    check((0..170).chain(round).chain([7 << 12]));
}
