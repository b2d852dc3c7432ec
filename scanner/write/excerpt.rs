//! Makes a trace of any range of a stream's bytes.

use std::ops::Range;

use super::encoder::{CHUNK, Clock};
use super::{EncodeError, Encoder};
use crate::analysis::Activity;
use crate::decode::{Decoder, Scanner};
use crate::token::{Arch, Capture, Header};

/// No token has more bytes, even one that starts in the middle of a byte.
const LONGEST_TOKEN: usize = 17;

/// A trace that decodes by itself: `header`, tokens that restate the registers and code objects, and `tokens[bytes]`.
///
/// `tokens` is any part of a stream that starts on a token, and `activity` is the stream's state there. `bytes` starts
/// where a token does. If a [`Capture`] starts in the middle of the byte at either end, the range is taken to mean that
/// token's start. [`Cutter`](super::Cutter) finds the range of a dispatch by itself.
///
/// # Errors
///
/// If the generation's spec lacks a token that is needed.
///
/// # Panics
///
/// If `bytes` does not lie in `tokens`.
pub fn excerpt(
    header: Header,
    mut activity: Activity,
    tokens: &[u8],
    bytes: Range<usize>,
) -> Result<Vec<u8>, EncodeError> {
    let arch = header.arch();
    let Range { mut start, mut end } = bytes;
    // A second header would read as the start of another trace.
    if header.first_token() == 0 && tokens[start..end].starts_with(&header.raw().to_le_bytes()) {
        start += size_of::<u64>();
    }

    let mut starts_mid_byte = false;
    let mut ends_mid_byte = false;
    scan(arch, &tokens[..tokens.len().min(end + LONGEST_TOKEN)], |captures| {
        let earlier = captures.partition_point(|capture| capture.bit_offset() < 8 * start as u64);
        activity.push(&captures[..earlier], |_, _| {});
        let has_one_in =
            |byte: usize| captures.binary_search_by_key(&(8 * byte as u64 + 4), Capture::bit_offset).is_ok();
        starts_mid_byte |= has_one_in(start);
        ends_mid_byte |= has_one_in(end);
    });
    // The token before ends in that byte. The other half reads as a cut-off token.
    end += usize::from(ends_mid_byte);

    let mut encoder = Encoder::new(arch);
    encoder.header(Some(header))?;
    encoder.resume_clock(clock_after(arch, &tokens[..start]))?;
    activity.restate_past_trigger().into_iter().try_for_each(|fact| encoder.state(fact))?;
    let blank = encoder.blank_nibble().filter(|_| starts_mid_byte);
    let mut trace = encoder.finish();
    let first_copied = trace.len();
    trace.extend_from_slice(&tokens[start..end]);
    if let Some((blank, byte)) = blank.zip(trace.get_mut(first_copied)) {
        *byte = (*byte & 0xF0) | blank;
    }
    Ok(trace)
}

fn scan(arch: Arch, tokens: &[u8], mut take: impl FnMut(&[Capture])) {
    let mut scanner = Scanner::new(arch);
    let mut captures = Vec::new();
    for piece in tokens.chunks(CHUNK) {
        scanner.feed(piece, &mut captures);
        take(&captures);
        captures.clear();
    }
    scanner.finish(&mut captures);
    take(&captures);
}

/// The clock at the end of `tokens`. It matters only where anchors tie it to absolute time.
fn clock_after(arch: Arch, tokens: &[u8]) -> Clock {
    if arch.layout().anchoring.is_none() {
        return Clock::default();
    }
    let mut decoder = Decoder::new(arch).only([]);
    tokens.chunks(CHUNK).for_each(|piece| decoder.feed(piece, &mut Vec::new()));
    let (base, reset_at) = decoder.anchors.as_ref().map_or((0, None), |anchors| anchors.base_and_reset());
    Clock { now: decoder.stamper.clock, base, reset_at }
}
