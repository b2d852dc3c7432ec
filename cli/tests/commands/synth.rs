//! `sqtt synth`.

use std::fs;

use crate::run::Folder;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");
const OBJECT: &str = "matmul/matmul_gfx1201_code_object_id_1.out";

/// A folder that has the sample kernel's code object where the repository does.
fn folder_with_code() -> Folder {
    let folder = Folder::new();
    folder.write(format!("samples/{OBJECT}"), fs::read(format!("{SAMPLES}/{OBJECT}")).unwrap());
    folder
}

#[test]
fn the_shipped_samples_are_what_their_stated_commands_write() {
    let page = fs::read_to_string(format!("{SAMPLES}/README.md")).unwrap().replace("\\\n", "");
    let commands = Vec::from_iter(page.lines().filter_map(|line| line.trim().strip_prefix("sqtt synth ")));
    assert_eq!(commands.len(), 2);
    for options in commands {
        let name = options.rsplit("samples/").next().unwrap();
        let folder = folder_with_code();
        folder.run(&format!("synth {options}")).ok();
        let [made, shipped] = [folder.path("samples").join(name), format!("{SAMPLES}/{name}").into()].map(fs::read);
        assert!(made.unwrap() == shipped.unwrap(), "samples/{name} is out of date; run `sqtt synth {options}`");
    }
}

#[test]
fn code_that_cannot_be_run_is_refused() {
    let folder = folder_with_code();
    let with_code = |options: &str| folder.run(&format!("synth --code samples/{OBJECT} {options} -o s.att"));
    with_code("--arch gfx9").ends(1, &[OBJECT, "no kernel for gfx9"]);
    with_code("--name other").ends(1, &["`other`"]);
    folder.run("synth --code a.att -o s.att").ends(1, &["a.att"]);
    folder.run(&format!("synth --code samples/{OBJECT} -o samples/{OBJECT}")).ends(2, &[OBJECT]);
    assert_eq!(folder.names(), ["a.att", "samples"]);
}

#[test]
fn the_options_shape_a_trace_that_every_command_reads() {
    let folder = Folder::new();
    for arch in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        folder.run(&format!("synth --arch {arch} --seed 3 --size 20KiB --dispatches 7 --mix control -o s.att")).ok();
        assert!((18_000..23_000).contains(&fs::metadata(folder.path("s.att")).unwrap().len()), "{arch}");
        assert_eq!(folder.run("info s.att --format csv").ok().cells("arch"), [arch]);
        assert_eq!(folder.run("dispatches s.att --format csv").ok().csv().len(), 7);
    }
}

#[test]
fn wrong_options_write_nothing() {
    let folder = Folder::new();
    folder.run("synth --arch gfx8 -o s.att").ends(2, &["gfx8", "gfx12"]);
    folder.run("synth --arch gfx9 --size lots -o s.att").ends(2, &["--size"]);
    folder.run("synth --arch gfx9 -o missing/s.att").ends(1, &["missing/s.att"]);
    assert_eq!(folder.names(), ["a.att"]);
}
