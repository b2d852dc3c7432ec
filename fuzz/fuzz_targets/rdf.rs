//! RDF `.rgp` files.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| sqtt_fuzz::read_container(b"AMD_RDF ", file));
