//! Instructions in built streams.

use sqtt::InstructionClass;

use crate::build::Builder;

/// Each instruction as `simd/slot class`, with `-` for what is not known.
fn listing(builder: Builder) -> Vec<String> {
    let known = |number: Option<u8>| number.map_or("-".to_owned(), |number| number.to_string());
    let found = builder.finish().instructions();
    found.iter().map(|found| format!("{}/{} {}", known(found.simd()), known(found.slot()), found.class())).collect()
}

#[test]
fn gfx9_counts_an_issue_and_its_instruction_once() {
    let mut builder = Builder::new("gfx9");
    builder.token("ISSUE", &[("simd", 2), ("slot0", 1), ("slot1", 2), ("slot2", 3), ("slot3", 1), ("slot9", 3)]);
    for op in [28, 21, 10, 26] {
        builder.token("INST", &[("simd", 2), ("wave", 1), ("op", op)]);
    }
    assert_eq!(listing(builder), ["2/2 immediate", "2/9 immediate", "2/1 matrix", "2/1 other"]);
}

#[test]
fn ops_have_a_class_only_where_one_is_known() {
    for (name, classes) in [
        ("gfx10", ["-/4 lds", "-/4 scalar_memory", "-/4 other"]),
        ("gfx11", ["-/4 lds", "-/4 scalar_memory", "-/- other_simd"]),
        ("gfx12", ["-/4 lds", "-/4 scalar_memory", "-/- other_simd"]),
        ("mi400", ["-/4 lds", "-/4 scalar_memory", "-/- other_simd"]),
    ] {
        let mut builder = Builder::new(name);
        for op in [0x29, 0x02, 0x50] {
            builder.token("INST", &[("wave", 4), ("op", op)]);
        }
        builder
            .token("IMM_ONE", &[("wave", 17)])
            .token("IMMEDIATE", &[("waves", 0x8001)])
            .token("WAVE_READY", &[("waves", 1)]);
        assert_eq!(
            listing(builder),
            [classes, ["-/17 immediate", "-/0 immediate", "-/15 immediate"]].concat(),
            "{name}"
        );
    }
}

/// Every op that AMD's decoder lists is an instruction of a known class, or is known to be none.
#[test]
fn no_listed_op_is_of_an_unknown_class() {
    let all = "00-0F 12-15 29-42 44-4E 67-6A 6E-6F 75";
    let from_gfx11 = "1C-28 50-59 72-74 77";
    let from_gfx12 = "78 7A 87-8A 96-99 9B-9C BC-FF";
    for (name, lists) in [
        ("gfx10", [all, "10-11 1E-28 70-71", "", ""]),
        ("gfx11", [all, from_gfx11, "10-11 5A-65 70-71 76", ""]),
        ("gfx12", [all, from_gfx11, from_gfx12, "76 79 8C-8F 92-93"]),
        ("mi400", [all, from_gfx11, from_gfx12, "10-11 1A-1B 4F 9D-A3 A9-AB AD-B8 BB 100-1FF"]),
    ] {
        let mut builder = Builder::new(name);
        let mut count = 0;
        for range in lists.iter().flat_map(|list| list.split_whitespace()) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let [first, last] = [first, last].map(|op| u64::from_str_radix(op, 16).unwrap());
            (first..=last).for_each(|op| _ = builder.token("INST", &[("op", op)]));
            count += (last - first + 1) as usize;
        }
        let found = builder.finish().instructions();
        assert!(found.iter().all(|each| each.class() != InstructionClass::Other), "{name}");
        // Entering a trap, its other op and the return are no instructions, nor are mi400's replay and scale.
        assert_eq!(count - found.len(), if name == "mi400" { 5 } else { 3 }, "{name}");
    }
}

#[test]
fn mi400_takes_a_vector_instructions_wave_from_the_recent_ones() {
    let mut builder = Builder::new("mi400");
    builder.token("VALU_INST", &[("wavetm", 0)]);
    builder.token("INST", &[("wave", 3), ("op", 10)]).token("INST", &[("wave", 6), ("op", 14)]);
    builder
        .token("INST", &[("wave", 9), ("op", 1)])
        .token("VALU_INST", &[("wavetm", 4)])
        .token("VALU_INST", &[("wavetm", 4)]);
    assert_eq!(
        listing(builder),
        ["-/- vector_alu", "-/3 vector_alu", "-/6 vector_alu", "-/9 scalar_memory", "-/3 vector_alu", "-/6 vector_alu"]
    );
}

#[test]
fn the_list_of_classes_can_index_a_table() {
    assert!(InstructionClass::ALL.iter().enumerate().all(|(position, &class)| class as usize == position));
    assert_eq!(InstructionClass::ALL.last(), Some(&InstructionClass::Other));
}
