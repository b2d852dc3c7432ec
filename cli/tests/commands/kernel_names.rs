//! Kernel names from the code objects beside a trace.

#[path = "../../../tests/containers/elf.rs"]
mod elf;

use crate::run::Folder;

fn names(first: &str, second: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("gfx1100_code_object_id_5.out", elf::elf(&[(first, 0x1100, 4), (second, 0x2200, 4)]));
    folder.run("dispatches a.att --format csv").ok().cells("kernel")
}

#[test]
fn markers_lead_to_the_code_object() {
    assert_eq!(names("_Z4gemmPfi", "plain"), ["gemm(float*, int)", "plain"]);
}

#[test]
fn a_symbol_that_would_take_days_to_parse_stays_mangled() {
    let symbol = format!("_Z1fIX{}", "nw".repeat(40));
    assert_eq!(names("_Z4gemmPfi", &symbol), ["gemm(float*, int)", &symbol]);
}
