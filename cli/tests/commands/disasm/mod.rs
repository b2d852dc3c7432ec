//! `sqtt disasm`.

#[path = "../../../../tests/containers/code_object.rs"]
mod code_object;
mod llvm;

use crate::run::{Folder, Ran, command};
use crate::support::shared;
use code_object::*;

fn folder() -> Folder {
    let folder = Folder::new();
    let image = |flags| code_object(flags, &[("_Z4spinPf", &[BARRIER, NOP, BRANCH_BACK, END]), ("a,\"b\"\n", &[!0])]);
    folder.write("k.co", image(GFX942));
    folder.write("both.hipfb", bundle(&[("gfx942", image(GFX942)), ("gfx950", image(GFX950))]));
    folder
}

#[test]
fn the_table_has_labels_at_branch_targets() {
    insta::assert_snapshot!(folder().run("disasm k.co").ok().out, @r#"
    k.co: gfx942

    spin(float*):
        0x1600  s_barrier
    L0:
        0x1604  s_nop 0
        0x1608  s_branch 65534  ; to L0
        0x160c  s_endpgm

    a,"b"\n:
        0x1700  .long 0xffffffff
    "#);
}

#[test]
fn csv_and_json_have_the_same_rows() {
    let folder = folder();
    let csv = folder.run("disasm both.hipfb --format csv").ok();
    assert!(csv.out.starts_with("target,function,address,size,instruction,source,"));
    assert_eq!(
        csv.cells("target function address size instruction object")[7],
        "gfx950 spin(float*) 0x1608 4 s_branch 65534 1"
    );
    let json = folder.run("disasm both.hipfb --format jsonl --threads 3").ok().json();
    assert_eq!(json.len(), 10);
    for (cells, object) in csv.csv().iter().zip(&json) {
        for (column, cell) in cells {
            let value = &object[column];
            assert_eq!(value.as_str().map_or_else(|| value.to_string().replace("null", ""), String::from), *cell);
        }
    }
}

#[test]
fn a_name_chooses_functions_and_a_target_chooses_from_a_bundle() {
    let folder = folder();
    for name in ["SPIN(float", "_Z4spin"] {
        let ran = folder.run(&format!("disasm both.hipfb --name {name} --target GFX950 --format csv")).ok();
        assert_eq!(ran.cells("target function"), ["gfx950 spin(float*)"; 4]);
    }
    folder.run("disasm k.co --name gemm").ends(0, &["no function's name contains \"gemm\""]);
    folder.run("disasm both.hipfb --target gfx1100").ends(1, &["no code for gfx1100, only for gfx942, gfx950"]);
    folder.run("disasm k.co --target gfx90a").ends(0, &["code for gfx942 is read as gfx90a's"]);
    folder.run("disasm k.co --target gfx99").ends(2, &["gfx99", "gfx900, "]);
}

#[test]
fn folders_and_pipes_are_read_and_a_bad_file_costs_no_other() {
    let folder = folder();
    let ran = folder.run("disasm a.att gone.co . --format csv").ends(1, &["a.att: this is a bare trace", "gone.co: "]);
    assert_eq!(ran.csv().len(), 15);
    assert_eq!(
        folder.run_piped("disasm - --format csv", &std::fs::read(folder.path("k.co")).unwrap()).ok().csv().len(),
        5
    );
}

#[test]
fn captures_give_their_code_even_with_a_blank_header() {
    let Some(shared) = shared() else { return };
    let listed = |file: &str| Ran::of(&mut command(&shared.join("traces"), &format!("disasm {file} --format csv")));
    let expected = std::fs::read_to_string(shared.join("traces/stalls-rdna/gfx1200_plus0.code.tsv")).unwrap();
    let expected: Vec<String> = expected.lines().skip(1).map(|line| line.replace('\t', " ")).collect();
    assert!(listed("stalls-rdna/gfx1200_plus0.pkl").ok().cells("address size instruction").starts_with(&expected));
    let profile = listed("pkl/gfx1200_sync0.pkl").ok();
    assert_eq!(profile.cells("target function")[0], "gfx1201 custom_lds_sync");
    let rgp = listed("rgp/gfx1200_sync0.rgp").ends(0, &["gfx1201 is assumed"]);
    assert_eq!(rgp.cells("target address instruction"), profile.cells("target address instruction"));
}
