//! `sqtt cut`.

use std::fs;

use crate::run::Folder;
use crate::support::shared;

const DISPATCH: &str = "entry code_object code_offset size_x size_y size_z";

/// A folder with `s.att`, which has four dispatches.
fn folder_with(arch: &str) -> Folder {
    let folder = Folder::new();
    folder.write("s.att", sqtt::Synth::new(arch.parse().unwrap()).bytes(8000).to_vec());
    folder
}

fn dispatches(folder: &Folder, path: &str) -> Vec<String> {
    folder.run(&format!("dispatches {path} --format csv")).ok().cells(DISPATCH)
}

#[test]
fn a_file_and_a_pipe_give_the_same_cut() {
    for arch in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        let folder = folder_with(arch);
        folder.run("cut s.att --dispatch 1..2 -o file.att --threads 1").ok();
        folder.run_piped("cut - --dispatch 1..2 -o pipe.att", &fs::read(folder.path("s.att")).unwrap()).ok();
        assert_eq!(dispatches(&folder, "file.att"), dispatches(&folder, "s.att")[1..=2]);
        assert_eq!(fs::read(folder.path("file.att")).unwrap(), fs::read(folder.path("pipe.att")).unwrap());
    }
}

#[test]
fn a_stream_with_no_header_gives_a_cut_that_names_its_generation() {
    let folder = folder_with("gfx9");
    folder.write("bare.att", &fs::read(folder.path("s.att")).unwrap()[8..]);
    folder.run("cut bare.att --arch gfx9 --dispatch 3 -o c.att").ok();
    assert_eq!(dispatches(&folder, "c.att"), dispatches(&folder, "s.att")[3..]);
}

#[test]
fn one_of_several_streams_must_be_chosen() {
    let folder = folder_with("gfx12");
    folder.run("cut . --dispatch 0 -o c").ends(2, &["2 streams", "--stream"]);
    folder.run("cut . --dispatch 0 --stream 2 -o c").ends(1, &["no stream 2"]);
    assert_eq!(folder.names(), ["a.att", "s.att"]);
    folder.run("cut . --dispatch 2 --stream 1 -o c").ok();
    assert_eq!(dispatches(&folder, "c"), dispatches(&folder, "s.att")[2..3]);
}

#[test]
fn a_stream_of_a_container_is_chosen_by_its_number() {
    let Some(shared) = shared() else { return };
    let folder = Folder::new();
    folder.write("run.rgp", fs::read(shared.join("traces/rgp/gfx1200_sync0.rgp")).unwrap());
    let all = dispatches(&folder, "run.rgp");
    assert_ne!(all[0], all[1]);
    for stream in 0..2 {
        folder.run(&format!("cut run.rgp --dispatch 0 --stream {stream} -o c.att")).ok();
        assert_eq!(dispatches(&folder, "c.att"), all[stream..=stream]);
    }
}

#[test]
fn a_cut_that_fails_leaves_every_file_as_it_was() {
    let folder = folder_with("gfx11");
    folder.write("c.att", "kept");
    folder.write("junk.att", [&0xF8011_u64.to_le_bytes()[..], &[0xFF; 64]].concat());
    let original = fs::read(folder.path("s.att")).unwrap();
    let missing = folder.run("cut s.att --dispatch 2..4 -o c.att").ends(1, &["s.att: no dispatch 4", "last is 3"]);
    assert!(!missing.err.contains("cannot write"));
    folder.run("cut junk.att --dispatch 0 -o c.att").ends(1, &["junk.att: looks damaged at byte 8"]);
    folder.run("cut absent.att --dispatch 0 -o c.att").ends(1, &["absent.att"]);
    folder.run("cut s.att --dispatch 0 -o ./s.att").ends(2, &["is an input"]);
    folder.run("cut s.att --dispatch 2..1 -o c.att").ends(2, &["after the last"]);
    folder.run("cut s.att --dispatch first -o c.att").ends(2, &["2..5"]);
    assert_eq!(folder.names(), ["a.att", "c.att", "junk.att", "s.att"]);
    assert_eq!([b"kept".to_vec(), original], ["c.att", "s.att"].map(|name| fs::read(folder.path(name)).unwrap()));
}
