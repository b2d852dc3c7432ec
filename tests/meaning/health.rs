//! The health of built streams.

use sqtt::Health;

use crate::build::{Builder, PIPE, builders};
use crate::read::Trace;

#[test]
fn losses_and_stalls_are_counted_however_the_stream_is_split() {
    for mut builder in builders() {
        let mut losses = Vec::new();
        for _ in 0..20 {
            builder.wait(400).status(4, "stall_begin").wait(100).loss();
            losses.push(Some(builder.now()));
            builder.wait(60).status(5, "stall_end").wait(40).status(5, "stall_end");
        }
        builder.status(4, "stall_begin");
        let trace = builder.finish();
        let whole = trace.health();
        assert_eq!((whole.losses(), whole.stalls(), whole.stalled_cycles(), whole.damage()), (20, 21, 3200, None));
        assert!(
            whole.first_losses().iter().map(sqtt::Position::time).eq(losses[..Health::LOSSES_KEPT].iter().copied())
        );

        let tokens = trace.tokens();
        for size in 1..12 {
            let (mut joined, mut part) = (Health::new(), Health::new());
            for batch in tokens.chunks(size) {
                part.push(batch);
                joined.append(&mut part);
            }
            assert_eq!(joined, whole, "{} in batches of {size}", trace.arch());
        }
    }
}

#[test]
fn a_header_with_nothing_after_it_is_healthy() {
    for builder in builders() {
        assert_eq!(Trace::new(builder.finish().bytes[..8].to_vec()).health(), Health::new());
    }
}

#[test]
fn a_timestamp_with_both_flags_is_no_loss() {
    let mut builder = Builder::new("gfx12");
    builder.token("TIMESTAMP", &[("pl", 1), ("rt", 1)]).token("REG", &[("rdp", 1)]);
    assert_eq!(builder.finish().health(), Health::new());
}

#[test]
fn an_unknown_token_is_damage() {
    for builder in builders().skip(1) {
        let mut trace = builder.finish();
        trace.bytes.extend([0x07, 0x00, 0x07, 0x00]);
        let health = trace.health();
        assert_eq!(health.unknown_tokens(), 2);
        let expected = format!("looks damaged at byte 8: {} has no such token", trace.arch());
        assert_eq!(health.damage().unwrap().to_string(), expected);
    }
}

#[test]
fn a_gfx9_timestamp_with_stray_bits_is_damage() {
    for (writes, seen_in_opening) in [(1, true), (100, false)] {
        let mut builder = Builder::new("gfx9");
        (0..writes).for_each(|_| _ = builder.register(PIPE, 1, 1));
        let offset = builder.encoder.bit_offset();
        builder.token("TIMESTAMP", &[("reserved", 0x800)]);
        let (trace, mut opening) = (builder.finish(), Health::new());
        assert_eq!(trace.health().damage().unwrap().bit_offset(), offset);
        opening.check_opening(trace.arch(), trace.bare(), 8);
        assert_eq!(opening.damage().is_some(), seen_in_opening);
    }
}

#[test]
fn a_gfx9_stream_opens_with_a_reset_or_as_amds_cuts_do() {
    let openings: [(&[u8], bool); 4] =
        [(&[0xF0, 0x2F], true), (&[0x85, 0x0E, 1, 0, 0, 0], true), (&[0, 0], false), (&[0x0A, 0x28], false)];
    for (bytes, sound) in openings {
        let mut health = Health::new();
        health.check_opening("gfx9".parse().unwrap(), bytes, 0);
        assert_eq!(health.damage().is_none(), sound, "{bytes:x?}");
    }
}
