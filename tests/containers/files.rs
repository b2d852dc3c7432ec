//! Folders, compressed files, and files that are something else.

use std::path::Path;

use sqtt::container::ErrorKind;

use super::pack::{Rgp, elf, gzip, pickle, sqtt_event, zstd};
use super::*;

/// The lines of a folder's streams, without the folder's own path.
fn in_folder(folder: &Path) -> Vec<String> {
    let own = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    lines(Opener::new().open(folder)).iter().map(|line| line.replace(&own, "").replace('\\', "/")).collect()
}

#[test]
fn a_folder_gives_its_traces_in_natural_order_and_nothing_else() {
    let trace = stream(GFX12, 7);
    let folder = folder_of(&[
        ("se10.att", &trace),
        ("se2.att.GZ", &gzip(&trace)),
        ("._se2.att", b"\0\x05\x16\x07\0\x02\0\0Mac OS X"),
        ("notes.txt.gz", &gzip(b"notes")),
        ("sub/a.pkl.zst", &zstd(&pickle(&[sqtt_event(1, &trace)]))),
    ]);
    assert_eq!(
        in_folder(folder.path()),
        ["se2.att.GZ gfx12 se2 64x7", "se10.att gfx12 se10 64x7", "sub/a.pkl.zst#0 gfx12 se1 64x7"]
    );
    let runs = runs(Opener::new().open(folder.path()));
    assert_eq!(runs[0], runs[1]);
    assert_has(&in_folder(folder_of(&[("a.txt", b"")]).path()).concat(), &["holds no trace"]);
}

#[test]
fn a_compressed_file_gives_what_the_plain_one_does() {
    let container = Rgp::new().descriptor(0, 3, 12).data(0, &stream(GFX12, 1)).0;
    for plain in [stream(GFX9, 7), container] {
        let (front, back) = plain.split_at(5);
        let skipped_frame = b"\x50\x2A\x4D\x18\x02\0\0\0ab";
        let in_two_members = [gzip(front), gzip(back)].concat();
        let in_three_frames = [skipped_frame.to_vec(), zstd(front), zstd(back)].concat();
        for packed in [gzip(&plain), zstd(&plain), in_two_members, in_three_frames] {
            assert_eq!(lines(open(&packed)), lines(open(&plain)));
            let folder = folder_of(&[("file", &packed)]);
            let stream = Opener::new().open(folder.path().join("file")).next().unwrap().unwrap();
            let expected = tokens(&open(&plain).next().unwrap().unwrap());
            assert!(tokens(&stream) == expected && tokens(&stream) == expected);
        }
    }
}

#[test]
fn a_compressed_file_that_is_cut_off_is_an_error_wherever_it_is_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    let plain: Vec<u8> = GFX12.to_le_bytes().into_iter().chain((0..300).map(|_| random.u8(..))).collect();
    for packed in [gzip(&plain), zstd(&plain)] {
        for len in 4..packed.len() {
            let read = |stream: Stream| stream.reader().unwrap().read_to_end(&mut Vec::new()).is_ok();
            assert!(!open(&packed[..len]).next().unwrap().is_ok_and(read), "{len} of {}", packed.len());
        }
    }
}

#[test]
fn another_format_is_named_with_the_next_step() {
    let tar = [b"traces/se0.att".to_vec(), vec![0; 243], b"ustar\0".to_vec(), vec![0; 800]].concat();
    let cases: [(&[u8], &[&str]); 10] = [
        (b"PK\x03\x04\x14\0\0\0\x08\0", &["zip", "unzip"]),
        (b"\xFD7zXZ\0\0\x04", &["xz -d"]),
        (&tar, &["tar xf"]),
        (&gzip(&tar), &["tar xf"]),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", &["Git LFS pointer", "git lfs pull"]),
        (b"\x80\x02]q\0(ctinygrad\n", &["protocol 2", "protocol=4"]),
        (b"\x80\x03]q\0(ctinygrad\n", &["protocol 3"]),
        (&[0; 100_000], &["only zeros"]),
        (&gzip(&zstd(&stream(GFX12, 0))), &["compressed twice"]),
        (&stream(FUTURE, 0), &["--arch"]),
    ];
    for (file, words) in cases {
        assert_has(&lines(open(file)).concat(), words);
    }
    let late_start = [vec![0; 100_000], vec![1]].concat();
    assert!(matches!(open(&late_start).next().unwrap().unwrap_err().kind(), ErrorKind::Header(_)));
}

#[test]
fn an_empty_file_is_an_engine_that_its_run_lacks() {
    let trace = stream(GFX9, 0);
    let folder = folder_of(&[
        ("7_1_shader_engine_0_1.att", b""),
        ("7_1_shader_engine_1_1.att", &trace),
        ("7_1_shader_engine_1_2.att", &trace),
    ]);
    let mut items = Opener::new().open(folder.path());
    let error = items.next().unwrap().unwrap_err();
    assert_eq!(error.engine(), Some(0));
    assert_eq!(Vec::from_iter(items.map(|stream| error.concerns(stream.unwrap().run()))), [true, false]);
}

#[test]
fn a_container_that_is_cut_anywhere_in_an_engine_lacks_it() {
    let first = Rgp::new().descriptor(0, 0, 12).data(0, &stream(GFX12, 1));
    let first_len = first.0.len();
    let whole = first.descriptor(1, 1, 12).data(1, &stream(GFX12, 2)).0;
    for len in first_len + 1..whole.len() {
        let mut items = open(&whole[..len]);
        let stream = items.next().unwrap().unwrap();
        assert!(items.next().unwrap().unwrap_err().concerns(stream.run()), "{len}");
    }
    let error = open(&whole[..first_len + 32]).last().unwrap().unwrap_err();
    assert_has(&error.to_string(), &["descriptor of shader engine 1 has no data"]);
}

#[test]
fn the_names_that_other_profilers_give_their_files_are_known() {
    let trace = stream(GFX9, 0);
    let image = elf(&[("scale", 0x1700, 4)]);
    let folder = folder_of(&[
        ("sdk/app_shader_engine_3.att", &trace),
        ("sdk/codeobj_5.out.gz", &gzip(&image)),
        ("v2/gemm_v1_se0.att", &trace),
        ("v2/gemm_v1_kernel.txt", b"\xEF\xBB\xBFname: _Z4gemmPf.kd\r\n0x7f00000000 0x4000 9 /far/away/a.out\r\n"),
        ("v2/a.out", &image),
    ]);
    let [sdk, v2] = &Vec::from_iter(Opener::new().open(folder.path()).map(Result::unwrap))[..] else { panic!() };
    assert_eq!(sdk.engine(), Some(3));
    assert_eq!(sdk.code().kernel(1, Some((5, 0x1700))).unwrap().to_string(), "scale");
    assert_eq!(v2.code().kernel(0x1000, None).unwrap().to_string(), "gemm(float*)");
    let place = v2.code().resolve(0x7F_0000_1700, None).unwrap();
    assert_eq!((place.id(), place.address(), place.kernel().unwrap().to_string()), (Some(9), 0x1700, "scale".into()));
}
