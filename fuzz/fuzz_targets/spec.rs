//! The spec compiler, from the parser to the emitter.

#![no_main]

use sqtt::Arch;
use sqtt_codegen::Specs;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut specs = Specs::new();
    // Parsing the built-in specs takes most of a run, so only a spec that may have a parent gets them.
    for arch in Arch::all().iter().filter(|_| text.contains("extends")) {
        specs.builtin(arch.name(), arch.spec());
    }
    match specs.builtin("fuzzed", text).add_builtin("fuzzed").compile() {
        Ok(compiled) => assert!(!compiled.generations[0].to_rust().is_empty()),
        Err(report) => assert!(report.errors() > 0 && !report.to_string().is_empty()),
    }
});
