//! tinygrad's profiles.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| sqtt_fuzz::read_container(b"\x80\x04", file));
