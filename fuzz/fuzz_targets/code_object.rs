//! ELF code objects and the demangling of their symbols.

#![no_main]

use std::io::Cursor;

use sqtt::container::Opener;

libfuzzer_sys::fuzz_target!(|image: &[u8]| {
    let opener = Opener::new().force_arch(sqtt_fuzz::arch(0));
    let stream = opener.read("fuzz", Cursor::new(rgp_around(image))).next().unwrap().unwrap();
    for entry in (0..0x4000).step_by(0x100) {
        assert!(stream.kernel_names().get(entry, None).is_none_or(|name| !name.is_empty()));
    }
});

/// A legacy `.rgp` with a stream, a load at address 0, and `image`.
fn rgp_around(image: &[u8]) -> Vec<u8> {
    let len = image.len() as u32;
    let words: [&[u32]; 4] = [
        &[0x5030_3042, 1, 6, 0, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        &[2, 0, 28, 0, 80, 4, 0],
        &[10, 0, 72, 0, 84, 0, 40, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        &[9, 0, 36 + len, 0, 156, 0, 36 + len, 1, len],
    ];
    words.concat().into_iter().flat_map(u32::to_le_bytes).chain(image.iter().copied()).collect()
}
