//! The decode into columns.

use std::ops::ControlFlow::Continue;
use std::{fmt, mem};

use crate::decode::End;
use crate::decode::anchors::{Anchors, delay};
use crate::decode::framer::Framer;
use crate::kernel::{Anchored, Batch, Columns, Kernel, Routines};
use crate::token::Arch;

/// Gives the tokens and times that a [`Decoder`](crate::Decoder) does, as [`Columns`].
///
/// It is the faster of the two for an analysis that counts tokens, or wants only some of them.
///
/// ```
/// let arch: sqtt::Arch = "gfx11".parse()?;
/// let timestamps = sqtt::Filter::new(arch, arch.kind("TIMESTAMP"));
/// let mut decoder = sqtt::ColumnDecoder::new(arch);
/// let mut columns = sqtt::Columns::new();
/// decoder.feed(&[0x51, 0x26, 0x00, 0x01, 0x10, 0x78, 0x00, 0x00, 0x00], &mut columns);
///
/// assert_eq!(columns.keys(), [0x51, 0x01]);
/// let times: Vec<u64> = columns.select(&timestamps).map(|token| token.time()).collect();
/// assert_eq!(times, [1997]);
/// # Ok::<(), sqtt::UnknownArch>(())
/// ```
#[derive(Clone)]
pub struct ColumnDecoder {
    pub(super) framer: Framer,
    backend: Kernel,
    routines: &'static Routines,
    wraps: bool,
    pub(super) piece: PieceClock,
    pub(super) stream: StreamClock,
}

/// What the latest piece did to the clock. Its tokens are timed from 0, so pieces can be read in any order.
#[derive(Clone, Default)]
pub(super) struct PieceClock {
    /// The sum of its deltas.
    elapsed: u64,
    /// Its resets and anchors.
    found: Vec<Anchored>,
}

/// Puts the pieces of a stream on one clock, in stream order.
#[derive(Clone, Default)]
pub(super) struct StreamClock {
    /// The time at the end of the pieces so far.
    pub(super) now: u64,
    anchors: Option<Anchors>,
    /// The tokens from a reset that waits for its anchor.
    held: Columns,
}

impl StreamClock {
    fn new(arch: Arch) -> Self {
        Self { anchors: Anchors::of(arch.layout()), ..Self::default() }
    }

    /// Joins the next piece on, and returns the cycles by which its checkpoints must still be delayed.
    ///
    /// `next` is the bit offset that the stream has reached, unless it has ended.
    pub(super) fn join(&mut self, piece: &mut PieceClock, columns: &mut Columns, next: Option<u64>) -> u64 {
        let start = self.now;
        let Some(anchors) = self.anchors.as_mut().filter(|anchors| !anchors.is_idle() || !piece.found.is_empty())
        else {
            self.now = start.wrapping_add(piece.elapsed);
            return start;
        };
        let held = self.held.checkpoints.len();
        if held > 0 {
            self.held.append(columns);
            self.held.split_off(0, columns);
            piece.found.iter_mut().for_each(|found| found.index += held);
        }
        anchors.begin(0);
        let shift = anchors.settle(&mut columns.checkpoints, held, &piece.found, start);
        self.now = shift.wrapping_add(piece.elapsed);
        if let Some(reset) = anchors.still_waiting(next) {
            columns.split_off(reset, &mut self.held);
        }
        0
    }
}

impl ColumnDecoder {
    /// A decoder on the best SIMD backend for this CPU.
    pub fn new(arch: Arch) -> Self {
        Self::with_kernel(arch, Kernel::best())
    }

    /// A decoder on the given SIMD backend.
    pub fn with_kernel(arch: Arch, backend: Kernel) -> Self {
        let routines = arch.entry_points().for_kernel(backend);
        Self {
            framer: Framer::new(arch, &routines.tokens, 0),
            backend,
            routines,
            wraps: arch.layout().wraps(),
            piece: PieceClock::default(),
            stream: StreamClock::new(arch),
        }
    }

    /// Starts a stream whose first byte fed lies at `offset`, such as one after a software header.
    ///
    /// # Panics
    ///
    /// If `offset` is 2<sup>54</sup> or more.
    #[must_use]
    pub fn starting_at(mut self, offset: u64) -> Self {
        self.framer.restart(offset);
        self.stream = StreamClock::new(self.framer.arch());
        self
    }

    /// Replaces what `columns` held with the tokens whose time is settled by the end of `chunk`. A stream may be split
    /// at any byte, and pieces of 16 to 64 KiB keep the columns in the cache.
    ///
    /// # Panics
    ///
    /// It may, if `chunk` is longer than 1 GiB.
    pub fn feed(&mut self, chunk: &[u8], columns: &mut Columns) {
        self.read_piece(Some(chunk), columns);
        let cycles = self.stream.join(&mut self.piece, columns, Some(self.framer.bit_offset()));
        delay(&mut columns.checkpoints, cycles);
    }

    /// Replaces what `columns` held with the stream's last tokens, and makes the decoder ready for another stream.
    pub fn finish(&mut self, columns: &mut Columns) -> End {
        let mut end = self.read_piece(None, columns).expect("the stream has ended");
        let mut stream = mem::replace(&mut self.stream, StreamClock::new(self.framer.arch()));
        let cycles = stream.join(&mut self.piece, columns, None);
        delay(&mut columns.checkpoints, cycles);
        end.time = stream.now;
        end
    }

    /// Fills `columns` with the tokens that end in `chunk`, timed from 0. `None` ends the stream.
    pub(super) fn read_piece(&mut self, chunk: Option<&[u8]>, columns: &mut Columns) -> Option<End> {
        let Self { framer, piece, routines, .. } = self;
        let (place, unfinished) = framer.unfinished();
        columns.begin(self.backend, self.wraps, place, [unfinished, chunk.unwrap_or_default()]);
        piece.elapsed = 0;
        piece.found.clear();
        let sink = &mut |batch: Batch| {
            columns.push(routines, batch, &mut piece.elapsed, &mut piece.found);
            Continue(())
        };
        let Some(chunk) = chunk else { return Some(framer.finish(sink)) };
        framer.feed(chunk, sink);
        None
    }
}

impl fmt::Debug for ColumnDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ColumnDecoder").field("arch", &self.framer.arch()).finish_non_exhaustive()
    }
}
