//! Legacy `.rgp` files.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| sqtt_fuzz::read_container(b"B00P", file));
