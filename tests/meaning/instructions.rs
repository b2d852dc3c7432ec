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
