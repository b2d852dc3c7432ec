//! Instruction tokens that vector code cannot read take another way, which must give the same.

use std::convert::Infallible;
use std::io::Cursor;

use sqtt::container::Opener;
use sqtt::spec::Spec;
use sqtt::{Arch, InstructionRecord, Reading, Runs, Synth, Walked};

/// Each traced wave's records, in the order in which their pieces come.
fn records(arch: Arch, trace: &[u8]) -> Vec<(u64, InstructionRecord)> {
    let stream = Opener::new().force_arch(arch).read("trace", Cursor::new(trace.to_vec())).next().unwrap().unwrap();
    let mut records = Vec::new();
    let Ok(_) = Reading::new(&stream).walk(|walked| {
        if let Walked::Piece(piece) = walked {
            records.extend(piece.records().iter().map(|&record| (piece.wave().number(), record)));
        }
        Ok::<(), Infallible>(())
    });
    records
}

/// The summary's counts of instructions and its longest gaps.
fn issue(arch: Arch, trace: &[u8]) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".att").unwrap();
    std::fs::write(&file, trace).unwrap();
    let runs = Runs::open(&Opener::new().force_arch(arch), [file.path()]);
    let summary = sqtt::summary::read(runs, &Default::default()).next().unwrap().unwrap();
    format!("{:?}", summary.traced_unit.unwrap())
}

#[test]
fn a_condition_that_every_token_meets_changes_no_record_and_no_count() {
    let changes = [
        ("gfx9", "roles.instruction = 'INST if wave != 15'"),
        ("gfx9", "roles.issue = 'ISSUE if spare == 0'\ntokens.ISSUE = { like = 'ISSUE', fields.spare = 7 }"),
        ("gfx11", "roles.immediates = 'IMMEDIATE if waves != 0'"),
        ("gfx12", "roles.vector_alu = 'VALU_INST if wave != 31'"),
        ("mi400", "roles.instruction = 'INST if wave != 31'"),
        ("mi400", "roles.immediate = 'IMM_ONE if wave != 31'"),
    ];
    for (parent, change) in changes {
        let plain: Arch = parent.parse().unwrap();
        let changed = Spec::parse("changed", &format!("extends = '{parent}'\n{change}")).unwrap().arch();
        let trace = Synth::new(plain).bytes(100_000).to_vec();
        let expected = records(plain, &trace);
        assert!(expected.len() > 10_000 && records(changed, &trace) == expected, "{parent} with {change}");
        assert_eq!(issue(changed, &trace), issue(plain, &trace), "{parent} with {change}");
    }
}
