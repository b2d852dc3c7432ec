//! `sqtt synth`.

use std::fs;

use crate::run::Folder;

#[test]
fn the_shipped_sample_is_what_its_stated_command_writes() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");
    let page = fs::read_to_string(format!("{samples}/README.md")).unwrap();
    let command = page.lines().find_map(|line| line.trim().strip_prefix("sqtt ")).unwrap();
    let name = command.rsplit("samples/").next().unwrap();
    let folder = Folder::new();
    fs::create_dir(folder.path("samples")).unwrap();
    folder.run(command).ok();
    let [made, shipped] = [folder.path("samples").join(name), format!("{samples}/{name}").into()].map(fs::read);
    assert!(made.unwrap() == shipped.unwrap(), "samples/{name} is out of date; run `sqtt {command}`");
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
