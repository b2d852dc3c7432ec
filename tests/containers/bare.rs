//! `.att` files and pipes.

use std::fs::{self, File};

use sqtt::Arch;

use super::*;

#[test]
fn a_software_header_is_skipped_and_a_header_token_is_not() {
    assert_eq!(lines(open(&stream(GFX9, 7))), ["file gfx9 se- 56x7"]);
    assert_eq!(lines(open(&stream(GFX12, 7))), ["file gfx12 se- 64x7"]);
    assert_eq!(lines(open(&GFX9.to_le_bytes())), ["file gfx9 se- 0x0"]);
}

#[test]
fn a_forced_generation_needs_no_header() {
    let gfx9 = Opener::new().force_arch("gfx9".parse::<Arch>().unwrap());
    assert_eq!(lines(open_with(&gfx9, &stream(GFX9_RESET, 7))), ["file gfx9 se- 64x7"]);
    assert_eq!(lines(open_with(&gfx9, &stream(GFX9, 7))), ["file gfx9 se- 56x7"]);
    assert_eq!(lines(open_with(&gfx9, &stream(GFX12, 7))), ["file gfx9 se- 64x7"]);
}

#[test]
fn only_the_listed_generations_are_detected() {
    let opener = Opener::new().detect_among(&["gfx11".parse().unwrap()]);
    assert_eq!(lines(open_with(&opener, &stream(GFX11, 7))), ["file gfx11 se- 64x7"]);
    assert!(open_with(&opener, &stream(GFX12, 7)).all(|item| item.is_err()));
}

#[test]
fn what_is_no_trace_is_named() {
    assert_eq!(lines(open(b"")), ["file: the file is empty"]);
    assert_eq!(lines(open(&pack::elf(&[]))), ["file: this is an ELF code object, not a trace"]);
    assert_has(&lines(open(b"\x11\x02\0")).concat(), &["file: ", "too short"]);
    assert_has(&lines(open(&stream(FUTURE, 0))).concat(), &["file: ", "version 40", "gfx12"]);
    assert_has(&lines(Opener::new().open("no/such.att")).concat(), &["no/such.att: "]);
}

#[test]
fn a_pipe_may_bring_a_byte_at_a_time() {
    struct Drip(Cursor<Vec<u8>>, bool);
    impl Read for Drip {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.1 = !self.1;
            if self.1 { Err(std::io::ErrorKind::Interrupted.into()) } else { self.0.by_ref().take(1).read(buffer) }
        }
    }
    let drip = |file| lines(Opener::new().read("-", Drip(Cursor::new(file), false)));
    assert_eq!(drip(stream(GFX9, 7)), ["- gfx9 se- 56x7"]);
    assert_eq!(drip(pack::pickle(&[pack::sqtt_event(2, &stream(GFX9, 7))])), ["-#0 gfx9 se2 56x7"]);
}

#[test]
fn a_pipe_is_read_once_unless_it_is_copied() {
    let once = open(&stream(GFX9, 7)).next().unwrap().unwrap();
    assert_eq!((once.byte_len(), tokens(&once).len()), (None, 56));
    assert!(once.reader().is_err());

    // The longer one goes through a temporary file.
    for len in [56, 17 << 20] {
        let file = [GFX9.to_le_bytes().to_vec(), vec![7; len]].concat();
        let copied = open(&file).next().unwrap().unwrap().rereadable().unwrap();
        assert!(tokens(&copied) == file[8..] && tokens(&copied) == file[8..]);
    }
}

#[test]
fn a_file_that_shrinks_is_an_error_and_one_that_vanishes_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.att");
    fs::write(&path, stream(GFX12, 7)).unwrap();
    let (opened, file) = (Opener::new().open(&path).next().unwrap().unwrap(), File::options().write(true).open(&path));
    fs::remove_file(&path).unwrap();
    assert_eq!(tokens(&opened), stream(GFX12, 7));

    file.unwrap().set_len(20).unwrap();
    let error = opened.reader().unwrap().read_to_end(&mut Vec::new()).unwrap_err();
    assert_has(&error.to_string(), &["shrank", "byte 20"]);
}

#[test]
fn a_name_gives_the_engine_and_the_run() {
    let cases = [
        ("out/382_26423_shader_engine_10_1.att", Some(10), "out/382_26423_shader_engine_*_1.att"),
        ("se3_shader_engine_1_9_shader_engine_2_5.att", Some(2), "se3_shader_engine_1_9_shader_engine_*_5.att"),
        ("A_1_SHADER_ENGINE_4_2.ATT", Some(4), "A_1_SHADER_ENGINE_*_2.ATT"),
        ("se0.att", Some(0), "se*.att"),
        ("se1_gemm_se12_5.att", Some(12), "se1_gemm_se*.att"),
        ("gemm_se2_fast.att", Some(2), "gemm_se*_fast.att"),
        ("é_se1_base2.att", Some(1), "é_se*_base2.att"),
        ("case1.att", None, "case1.att"),
        ("se1x.att", None, "se1x.att"),
        ("se1_/trace.att", None, "se1_/trace.att"),
        ("se99999999999.att", None, "se99999999999.att"),
    ];
    for (name, engine, run) in cases {
        let stream = Opener::new().read(name, Cursor::new(stream(GFX12, 0))).next().unwrap().unwrap();
        assert_eq!((stream.engine(), stream.run().to_string().as_str()), (engine, run), "{name}");
    }
}
