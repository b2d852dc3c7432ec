//! Legacy `.rgp` files.

use super::pack::Rgp;
use super::*;

fn two_engines() -> Rgp {
    Rgp::new().descriptor(0, 0, 12).data(0, &stream(GFX12, 1)).descriptor(1, 3, 12).data(1, &stream(GFX12, 2))
}

#[test]
fn descriptors_are_matched_by_index_in_any_order() {
    let file = Rgp::new().data(1, &stream(GFX12, 1)).chunk(200, 0, b"odd").descriptor(0, 5, 12).descriptor(1, 7, 12);
    let file = file.data(0, &[]).data(0, &stream(GFX12, 2)).data(9, &stream(GFX12, 3)).asic("", 16, 100_000_000);
    assert_eq!(lines(open(&file.0)), ["file#0 gfx12 se7 64x1", "file#1 gfx12 se5 64x2", "file#2 gfx12 se- 64x3"]);
    assert!(open(&file.0).all(|stream| stream.unwrap().realtime_hz() == Some(100_000_000)));
}

#[test]
fn a_headerless_stream_takes_the_containers_generation_and_is_never_split() {
    let twice = stream(GFX9_RESET, 1).repeat(2);
    assert_eq!(lines(open(&Rgp::new().descriptor(0, 2, 6).data(0, &twice).0)), ["file#0 gfx9 se2 128x1"]);
    assert_eq!(lines(open(&Rgp::new().asic("", 5, 0).data(0, &twice).0)), ["file#0 gfx9 se- 128x1"]);
    // These are tokens, whatever they look like.
    assert_eq!(lines(open(&Rgp::new().descriptor(0, 2, 6).data(0, &stream(GFX9, 1)).0)), ["file#0 gfx9 se2 64x1"]);
}

#[test]
fn a_header_token_counts_for_more_than_the_descriptor() {
    let with = |first| lines(open(&Rgp::new().descriptor(0, 0, 11).data(0, &stream(first, 1)).0)).concat();
    assert_eq!(with(GFX12), "file#0 gfx12 se0 64x1");
    assert_has(&with(FUTURE), &["file#0: at byte 112: ", "version 40"]);
}

#[test]
fn joined_captures_are_split_at_whole_lines_only() {
    let mut decoy = stream(GFX11, 2);
    decoy[16..24].copy_from_slice(&GFX11.to_le_bytes());
    // The long parts end at and across the edges of the window that is searched.
    let long = |len: usize| [stream(GFX11, 0), vec![3; len - 64]].concat();
    let joined = [long(65536), decoy, long(200_000), stream(GFX11, 4)[..9].into()].concat();
    let file = Rgp::new().descriptor(0, 1, 11).data(0, &joined).descriptor(1, 2, 11).data(1, &stream(GFX11, 5));
    let sizes =
        ["0 gfx11 se1 65536x3", "1 gfx11 se1 64x2", "2 gfx11 se1 200000x3", "3 gfx11 se1 9x4", "4 gfx11 se2 64x5"];
    assert_eq!(lines(open(&file.0)), sizes.map(|line| format!("file#{line}")));
    assert_eq!(runs(open(&file.0)), [0, 1, 2, 3, 0].map(|run| format!("file, run {run}")));
}

#[test]
fn an_uncovered_gpu_is_named_with_the_covered_ones() {
    let file = Rgp::new().asic("POLARIS10\x1b", 3, 0).descriptor(0, 0, 5).data(0, &stream(GFX9_RESET, 1));
    assert_has(&lines(open(&file.0)).concat(), &["file#0: ", "POLARIS10\\u{1b}, SQTT version 5", "gfx9", "gfx12"]);
}

#[test]
fn a_file_without_streams_says_so() {
    assert_has(&lines(open(&Rgp::new().descriptor(0, 0, 12).data(0, &[]).0)).concat(), &["holds no thread trace"]);
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_streams_and_an_error() {
    let file = two_engines().0;
    let whole = lines(open(&file));
    // A cut between chunks leaves a smaller file that is whole.
    for len in (4..file.len()).filter(|len| ![56, 88, 176, 208].contains(len)) {
        let mut found = lines(open(&file[..len]));
        assert_has(&found.pop().unwrap(), &["file: at byte ", "ends"]);
        assert_eq!(found, whole[..usize::from(len > 176)], "{len}");
    }
}

#[test]
fn streams_on_both_sides_of_a_bad_chunk_are_given() {
    let file = two_engines().chunk(2, 0, &pack::words(&[300, 9999])).chunk(1, 0, b"").data(1, &stream(GFX12, 3));
    let mut file = file.chunk(7, 0, b"").0;
    let size_at = file.len() - 8;
    file[size_at] = 15;
    let expected = [
        "file#0 gfx12 se0 64x1",
        "file#1 gfx12 se3 64x2",
        "file: at byte 296: a stream of 9999 bytes at byte 300 runs past the end of the file",
        "file: at byte 320: 16 bytes are too few for an SQTT_DESC chunk",
        "file#2 gfx12 se3 64x3",
        "file: at byte 424: a chunk of type 7 has the impossible size 15",
    ];
    assert_eq!(lines(open(&file)), expected);
}
