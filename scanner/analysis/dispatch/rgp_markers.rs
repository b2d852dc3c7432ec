//! The markers that Mesa, AMD's drivers and tinygrad write for the Radeon GPU Profiler: grid sizes and labels.
//!
//! A marker is a few words, whose first has its kind in the low 4 bits. The words go in turn to the marker register and
//! the one after it, so a word on the wrong register shows that a marker was cut off, or that the words are another
//! protocol's. The layouts are those of Mesa's `ac_sqtt.h`.

use crate::tables::Pipe;
use crate::token::Fact;

// The kinds of marker.
const EVENT: u32 = 0x0;
const BUFFER_START: u32 = 0x1;
const BUFFER_END: u32 = 0x2;
const BARRIER_START: u32 = 0x3;
const BARRIER_END: u32 = 0x4;
const USER_EVENT: u32 = 0x5;
const LAYOUT_TRANSITION: u32 = 0x9;
const BIND_PIPELINE: u32 = 0xC;

/// In an event's first word: three more words give the grid.
const HAS_GRID: u32 = 1 << 31;
// What a user event does is in 8 bits from this one on. All but a pop have a length in bytes, and then text.
const USER_EVENT_AT: u32 = 12;
const POP: u32 = 1;
const PUSH: u32 = 2;

/// The most bytes that are kept of a label.
const LABEL_BYTES: usize = 63;
/// The most labels that are kept of those that are open at once.
const MAX_NESTING: usize = 64;

/// The start of a label's text. It is held in place, so that a dispatch can be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    bytes: [u8; LABEL_BYTES],
    len: u8,
}

impl Label {
    const EMPTY: Self = Self { bytes: [0; LABEL_BYTES], len: 0 };

    fn extend(&mut self, word: u32) {
        for (place, byte) in self.bytes[usize::from(self.len)..].iter_mut().zip(word.to_le_bytes()) {
            *place = byte;
            self.len += 1;
        }
    }

    /// The words of the marker that pushes it.
    fn pushed(&self) -> Vec<u32> {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| (word << 8) | u32::from(byte));
        let text = self.bytes[..usize::from(self.len)].chunks(4).map(word);
        [USER_EVENT | (PUSH << USER_EVENT_AT), self.len.into()].into_iter().chain(text).collect()
    }

    /// The text, up to its padding or to a byte that is not UTF-8.
    pub(crate) fn text(&self) -> Option<&str> {
        let bytes = self.bytes[..usize::from(self.len)].split(|&byte| byte == 0).next()?;
        Some(bytes.utf8_chunks().next()?.valid()).filter(|text| !text.is_empty())
    }
}

/// What the markers say of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Annotation {
    pub(crate) grid: Option<[u32; 3]>,
    pub(crate) label: Label,
}

impl Default for Annotation {
    fn default() -> Self {
        Self { grid: None, label: Label::EMPTY }
    }
}

/// Reads the words of one stream.
#[derive(Clone, Default)]
pub(crate) struct RgpMarkers {
    queues: [Queue; Pipe::COUNT],
    /// The pipe and the grid of the latest dispatch.
    taken: Option<(Pipe, [u32; 3])>,
}

impl RgpMarkers {
    /// `is_second` tells a word on the register after the marker register.
    pub(crate) fn read(&mut self, pipe: Pipe, word: u32, is_second: bool) {
        self.queues[pipe.index()].read(word, is_second);
    }

    /// What is known of the dispatch that `pipe` triggers. A grid serves only one.
    pub(crate) fn take(&mut self, pipe: Pipe) -> Annotation {
        let queue = &mut self.queues[pipe.index()];
        let innermost = queue.labels.last().filter(|_| queue.unkept_labels == 0);
        let grid = queue.grid.take();
        self.taken = grid.map(|grid| (pipe, grid));
        Annotation { grid, label: innermost.copied().unwrap_or(Label::EMPTY) }
    }

    /// Makes [`restate`](Self::restate) give the present state instead.
    pub(crate) fn pass_trigger(&mut self) {
        self.taken = None;
    }

    /// Writes that bring a new reader to the state just before the latest trigger, where a cut starts.
    pub(crate) fn restate(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        for (pipe, queue) in Pipe::all().zip(&self.queues) {
            let taken = self.taken.filter(|&(of, _)| of == pipe).map(|(_, grid)| grid);
            let event = taken.or(queue.grid).map(|[x, y, z]| vec![EVENT | HAS_GRID, 0, 0, x, y, z]);
            for marker in queue.labels.iter().map(Label::pushed).chain(event) {
                let write = |(index, word)| match index % 2 {
                    0 => Fact::Marker { pipe, word },
                    _ => Fact::SecondMarker { pipe, word },
                };
                facts.extend(marker.into_iter().enumerate().map(write));
            }
        }
        facts
    }
}

#[derive(Clone, Default)]
struct Queue {
    marker: Option<Marker>,
    grid: Option<[u32; 3]>,
    /// Those that have been pushed and not popped, outermost first, and how many more there are inside those.
    labels: Vec<Label>,
    unkept_labels: u64,
}

/// A marker whose words are still coming.
#[derive(Clone)]
struct Marker {
    first: u32,
    /// How many words it has, and how many have come.
    len: u32,
    seen: u32,
    grid: [u32; 3],
    label: Label,
    label_bytes: u32,
}

impl Queue {
    fn read(&mut self, word: u32, is_second: bool) {
        match self.marker.as_mut().filter(|marker| is_second == (marker.seen % 2 == 1)) {
            Some(marker) => marker.add(word),
            None => self.marker = (!is_second).then(|| Marker::start(word)),
        }
        if let Some(whole) = self.marker.take_if(|marker| marker.seen == marker.len) {
            self.apply(whole);
        }
    }

    fn apply(&mut self, marker: Marker) {
        match (marker.kind(), marker.user_event()) {
            (EVENT, _) => self.grid = (marker.first & HAS_GRID != 0).then_some(marker.grid),
            (USER_EVENT, PUSH) if self.labels.len() == MAX_NESTING => self.unkept_labels += 1,
            (USER_EVENT, PUSH) => {
                let mut label = marker.label;
                label.len = marker.label_bytes.min(label.len.into()) as u8;
                label.bytes[usize::from(label.len)..].fill(0);
                self.labels.push(label);
            }
            (USER_EVENT, POP) if self.unkept_labels > 0 => self.unkept_labels -= 1,
            (USER_EVENT, POP) => drop(self.labels.pop()),
            _ => {}
        }
    }
}

impl Marker {
    fn start(first: u32) -> Self {
        let mut marker = Self { first, len: 1, seen: 1, grid: [0; 3], label: Label::EMPTY, label_bytes: 0 };
        let extra_words = (first >> 4) & 0x7;
        marker.len = match marker.kind() {
            USER_EVENT if marker.user_event() == POP => 1,
            USER_EVENT => 2,
            EVENT if first & HAS_GRID != 0 => 6 + extra_words,
            BUFFER_START => 4 + extra_words,
            EVENT | BUFFER_END | BIND_PIPELINE => 3 + extra_words,
            BARRIER_START | BARRIER_END | LAYOUT_TRANSITION => 2 + extra_words,
            _ => 1 + extra_words,
        };
        marker
    }

    fn add(&mut self, word: u32) {
        match (self.kind(), self.seen) {
            (EVENT, 3..6) => self.grid[self.seen as usize - 3] = word,
            (USER_EVENT, 1) => {
                self.label_bytes = word;
                self.len += word.div_ceil(4);
            }
            (USER_EVENT, _) => self.label.extend(word),
            _ => {}
        }
        self.seen += 1;
    }

    fn kind(&self) -> u32 {
        self.first & 0xF
    }

    fn user_event(&self) -> u32 {
        (self.first >> USER_EVENT_AT) & 0xFF
    }
}
