//! The crate as its users see it. The words are from LLVM's assembler and from real code.

mod bad_input;
mod meanings;
mod specs;
mod text;

use sqtt_isa::{Instruction, Target};

const ADDRESS: u64 = 0x1000;

fn target(name: &str) -> Target {
    Target::by_name(name).unwrap()
}

/// The instruction that `words` start with.
fn decode(name: &str, words: &[u32]) -> Instruction {
    let code = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    target(name).decode(&code, ADDRESS).unwrap()
}

#[test]
fn targets_are_found_by_name_and_by_flags() {
    for each in Target::all() {
        assert_eq!(Target::by_name(&each.name().to_uppercase()), Some(each));
        assert_eq!(Target::from_elf_flags(0x0100_0500 | each.elf_flags()), Some(each));
    }
    assert_eq!(Target::by_name("gfx90a:sramecc+:xnack-"), Target::from_elf_flags(0x3f));
    assert_eq!(Target::by_name("gfx803"), None);
    assert_eq!(Target::from_elf_flags(0), None);
}
