//! Dispatches in built streams.

use sqtt::Dispatch;

use crate::build::{Builder, ENABLE, PIPE, Pipe, builders};
use crate::read::Trace;

fn code(dispatch: &Dispatch) -> Option<(u64, u64)> {
    dispatch.code_object().zip(dispatch.code_offset())
}

fn codes(builder: Builder) -> Vec<Option<(u64, u64)>> {
    builder.finish().dispatches().iter().map(code).collect()
}

#[test]
fn pipes_that_set_up_at_once_keep_their_own_registers() {
    for mut builder in builders() {
        let (a, b, idle) = ((0, 1), (1, 1), (1, 3));
        builder.entry(a, 0x7F12_3456_7800).entry(b, 0x1000).size(a, [64, 2, 1]).size(b, [0x7_0100, 1, 3]);
        builder.initiator(a, 0x4000).wait(400).trigger(a);
        let first = builder.now();
        builder.wait(100_000).trigger(b).trigger(idle);
        let trace = builder.finish();
        let found = trace.dispatches();
        let row = |found: &Dispatch| (found.index(), found.pipe().to_string(), found.entry(), found.size());
        let expected = [
            (0, "0.1".to_owned(), 0x7F12_3456_7800, [64, 2, 1]),
            (1, "1.1".to_owned(), 0x1000, [256, 1, 3]),
            // Sizes fall back on the latest write to any pipe, and entries do not.
            (2, "1.3".to_owned(), 0, [256, 1, 3]),
        ];
        assert_eq!(found.iter().map(row).collect::<Vec<_>>(), expected, "{}", trace.arch());
        assert_eq!(trace.untimed_dispatches().iter().map(row).collect::<Vec<_>>(), expected);
        assert_eq!((found[0].time(), found[1].time()), (Some(first), Some(first + 100_000)));
        assert_eq!((found[0].vgprs(), found[0].lds_bytes(), found[0].scratch()), (None, None, None));
    }
}

#[test]
fn resources_are_counted_in_each_generations_granules() {
    let expected = [
        ([40, 40], 48, 1536),
        ([40, 20], 128, 1536),
        ([40, 20], 128, 1536),
        ([40, 20], 128, 1536),
        ([80, 80], 128, 6144),
    ];
    for (mut builder, (vgprs, sgprs, lds)) in builders().zip(expected) {
        builder.register(PIPE, 0x12, 4 | (2 << 7)).register(PIPE, 0x13, (3 << 15) | 1);
        builder.initiator(PIPE, 0x8001).initiator(PIPE, 1);
        let found = builder.finish().dispatches();
        assert_eq!([found[0].vgprs(), found[1].vgprs()], vgprs.map(Some));
        assert_eq!((found[0].sgprs(), found[0].lds_bytes(), found[0].scratch()), (Some(sgprs), Some(lds), Some(true)));
    }
}

#[test]
fn an_mi350_header_changes_the_lds_granule() {
    let mut builder = Builder::new("gfx9");
    builder.register(PIPE, 0x13, 3 << 15).trigger(PIPE);
    let mut bytes = builder.finish().bytes;
    bytes[1] = 6 << 5;
    assert_eq!(Trace::new(bytes).dispatches()[0].lds_bytes(), Some(3840));
}

#[test]
fn the_latest_loaded_object_that_holds_the_entry_wins() {
    for mut builder in builders() {
        builder.markers(PIPE, &[ENABLE, 524_801]).load(1, 0x10_0000, 0x8000).load(1 << 40, 0x10_4000, 0x1000);
        for entry in [0x0F_FF00, 0x10_0000, 0x10_4100, 0x10_5000, 0x10_8000] {
            builder.entry(PIPE, entry).trigger(PIPE);
        }
        // A second load of an id, and an unload of an unknown one, are ignored.
        builder.load(1, 0x20_0000, 0x8000).unload(9).entry(PIPE, 0x10_4100);
        builder.markers(PIPE, &[4, 1]).trigger(PIPE).unload(1).trigger(PIPE);
        let expected = [None, Some((1, 0)), Some((1 << 40, 0x100)), Some((1, 0x5000)), None, Some((1, 0x4100)), None];
        assert_eq!(codes(builder), expected);
    }
}

#[test]
fn markers_stage_values_by_pipe() {
    for mut builder in builders() {
        let other = (1, 2);
        builder.markers(PIPE, &[0x204, 0x1000]).markers(other, &[0x204, 0x9000]);
        builder.markers(PIPE, &[0x104, 0x100]).markers(other, &[0x104, 0x100]);
        builder.markers(PIPE, &[4, 1 << 2]).markers(other, &[4, 2 << 2]);
        builder.entry(PIPE, 0x1000).trigger(PIPE).entry(PIPE, 0x9000).trigger(PIPE);
        assert_eq!(codes(builder), [Some((1, 0)), Some((2, 0))]);
    }
}

#[test]
fn another_writers_words_load_nothing() {
    for mut builder in builders() {
        // A grid of 4 looks like the header of a tail. The enabling word ends the wait for a payload.
        builder.markers(PIPE, &[0x104, 0x1000, 4, 0x8C]).trigger(PIPE).markers(PIPE, &[0x204, ENABLE]);
        builder.load(7, 0, 0x100).trigger(PIPE);
        assert_eq!(codes(builder), [None, Some((7, 0))]);
    }
}

#[test]
fn lookups_agree_with_a_search_of_every_object() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut builder, mut loaded, mut expected) = (Builder::new("gfx12"), Vec::<(u64, u64, u64)>::new(), Vec::new());
    builder.markers(PIPE, &[ENABLE]).load(999, u64::MAX - 5, u64::MAX);
    for _ in 0..3000 {
        let (id, address) = (random.u64(1..60), random.u64(..1 << 12) << 8);
        match random.u8(..3) {
            0 => {
                let bits = random.u32(..20);
                let size = random.u64(..1 << bits);
                builder.load(id, address, size);
                if loaded.iter().all(|object| object.0 != id) {
                    loaded.push((id, address, size));
                }
            }
            1 => {
                builder.unload(id);
                loaded.retain(|object| object.0 != id);
            }
            _ => {
                builder.entry(PIPE, address).trigger(PIPE);
                let holder = loaded.iter().rfind(|&&(_, base, size)| (base..base + size).contains(&address));
                expected.push(holder.map(|&(id, base, _)| (id, address - base)));
            }
        }
    }
    assert!(expected.iter().flatten().count() > 100);
    assert_eq!(codes(builder), expected);
}

#[test]
fn loads_past_the_limit_are_counted() {
    let mut builder = Builder::new("gfx12");
    builder.load(1, 0x1000, 0x100);
    let start = builder.finish();
    // The header and the tail of a load with the values still staged.
    let word = |data: u64| (9 + (0xC342 << 16) + (data << 32)).to_le_bytes();
    let limit = sqtt::Dispatches::CODE_OBJECT_LIMIT as u64;
    let loads = (2..limit + 3).flat_map(|id| [word(4), word(id << 2)]).flatten();
    let trace = Trace::new(start.bytes.into_iter().chain(loads).collect());
    let mut state = sqtt::Dispatches::new(trace.arch());
    state.push(&trace.tokens(), &mut Vec::new());
    assert_eq!(state.unfollowed_loads(), 2);
}

/// Writes one of RGP's markers, to the two registers in turn.
pub fn rgp_marker(builder: &mut Builder, pipe: Pipe, words: &[u64]) {
    for (word, register) in words.iter().zip([0xC342, 0xC343].into_iter().cycle()) {
        builder.userdata(pipe, register, *word);
    }
}

pub fn push_label(builder: &mut Builder, pipe: Pipe, text: &str) {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = [5 | 2 << 12, text.len() as u64].into_iter().chain(text.as_bytes().chunks(4).map(word));
    rgp_marker(builder, pipe, &Vec::from_iter(words));
}

#[test]
fn rgps_markers_give_each_pipe_its_grids_and_labels() {
    const POP: &[u64] = &[5 | 1 << 12];
    let grid = |x| [6 << 7 | 1 << 31, 0, 9, x, 5, 1];
    for mut builder in builders() {
        let other = (1, 2);
        push_label(&mut builder, PIPE, "frame");
        push_label(&mut builder, PIPE, &"é".repeat(40));
        // The payloads of these look like a pop and like an event with a grid.
        rgp_marker(&mut builder, PIPE, &[0x8C, 1 << 31, POP[0]]);
        rgp_marker(&mut builder, PIPE, &[1, 0, POP[0], 0]);
        rgp_marker(&mut builder, PIPE, &grid(7));
        rgp_marker(&mut builder, other, &grid(8));
        builder.trigger(PIPE).trigger(other);
        rgp_marker(&mut builder, PIPE, POP);
        builder.trigger(PIPE);
        // A marker that lost its end gives way to the next one.
        rgp_marker(&mut builder, PIPE, &grid(1)[..3]);
        rgp_marker(&mut builder, PIPE, POP);
        rgp_marker(&mut builder, PIPE, POP);
        rgp_marker(&mut builder, PIPE, &grid(2));
        builder.trigger(PIPE);
        // A draw comes between a grid and the next dispatch.
        rgp_marker(&mut builder, PIPE, &grid(3));
        rgp_marker(&mut builder, PIPE, &[0, 0, 10]);
        builder.trigger(PIPE);

        let found = builder.finish().dispatches();
        let long = "é".repeat(31);
        let expected = [
            (Some([7, 5, 1]), Some(&*long)),
            (Some([8, 5, 1]), None),
            (None, Some("frame")),
            (Some([2, 5, 1]), None),
            (None, None),
        ];
        assert_eq!(Vec::from_iter(found.iter().map(|found| (found.grid(), found.label()))), expected);
    }
}
