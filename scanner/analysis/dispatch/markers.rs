//! The protocol in which ROCm tells a reader of code objects and real time, one register write per word.
//!
//! A reader starts out listening, since real captures lack the word that enables the protocol. Other software writes its
//! own markers to the same registers, so until that word comes, what cannot be ROCm's is dropped.

use crate::tables::Pipe;

/// The bytes `\0ROC`.
const ENABLE: u32 = 0x434F_5200;
/// The opcode of a header whose payload is one part of a code object's description.
const CODE_OBJECT: u32 = 4;
/// The opcode of a header that holds a value itself. Type 0 is the real-time frequency in kHz.
const SETTING: u32 = 6;
/// On the clock marker: three readings of the real-time counter follow.
pub(crate) const CLOCK: u32 = 5;

// The types of a code object's parts. The tail commits the others.
const TAIL: u32 = 0;
const SIZE: [u32; 2] = [1, 4];
const ADDRESS: [u32; 2] = [2, 3];
const ID: [u32; 2] = [5, 6];
const NO_PAYLOAD: u32 = 7;

// The tail's flags, under an id of 30 bits.
const UNLOAD: u32 = 1;
const FROM_START: u32 = 2;

/// A code object in GPU memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Load {
    pub(crate) id: u64,
    pub(crate) address: u64,
    pub(crate) size: u64,
}

pub(crate) enum Message {
    Load(Load),
    Unload { id: u64 },
}

/// Reads the words of one stream.
#[derive(Clone, Default)]
pub(crate) struct Markers {
    enabled: bool,
    kilohertz: u32,
    /// The type of the part that the next word holds.
    expected: Option<u32>,
    /// By pipe, then by type. A tail does not clear them.
    staged: [[u32; NO_PAYLOAD as usize]; Pipe::COUNT],
}

impl Markers {
    pub(crate) fn enabled(&self) -> bool {
        self.enabled
    }

    /// The real-time counter's ticks per second.
    pub(crate) fn frequency(&self) -> Option<u64> {
        (self.kilohertz != 0).then(|| u64::from(self.kilohertz) * 1000)
    }

    #[inline]
    pub(crate) fn read(&mut self, pipe: Pipe, word: u32) -> Option<Message> {
        if word == ENABLE && !self.enabled {
            (self.enabled, self.expected) = (true, None);
            return None;
        }
        if let Some(part) = self.expected.take() {
            return self.payload(pipe, part, word);
        }
        match (word & 0xFF, (word >> 8) & 0xF, word >> 12) {
            (CODE_OBJECT, part, 0) if part != NO_PAYLOAD => self.expected = Some(part),
            (SETTING, 0, kilohertz) if self.enabled => self.kilohertz = kilohertz,
            _ => {}
        }
        None
    }

    fn payload(&mut self, pipe: Pipe, part: u32, word: u32) -> Option<Message> {
        let staged = &mut self.staged[pipe.index()];
        if part != TAIL {
            *staged.get_mut(part as usize)? = word;
            return None;
        }
        let whole = |[low, high]: [u32; 2]| (u64::from(staged[high as usize]) << 32) | u64::from(staged[low as usize]);
        let id = if word >> 2 == 0 { whole(ID) } else { u64::from(word >> 2) };
        if word & UNLOAD != 0 {
            return Some(Message::Unload { id });
        }
        let load = Load { id, address: whole(ADDRESS), size: whole(SIZE) };
        (self.enabled || load.address != 0 && load.size != 0).then_some(Message::Load(load))
    }

    /// Words, each with its pipe, that bring a new reader to this state and announce `loaded`, oldest first.
    pub(crate) fn restate(&self, loaded: &[Load]) -> Vec<(Pipe, u32)> {
        let first = Pipe::default();
        let mut words = Vec::new();
        if self.enabled || !loaded.is_empty() {
            words.extend(opening(self.kilohertz).map(|word| (first, word)));
        }
        words.extend(loaded.iter().flat_map(|object| object.words()).map(|word| (first, word)));
        for (pipe, staged) in Pipe::all().zip(&self.staged) {
            let overwritten = pipe == first && !loaded.is_empty();
            let parts = (0..).zip(staged).skip(1).filter(|&(_, &payload)| overwritten || payload != 0);
            words.extend(parts.flat_map(|(part, &payload)| [(pipe, header(part)), (pipe, payload)]));
        }
        words.extend(self.expected.map(|part| (first, header(part))));
        words
    }
}

impl Load {
    /// The words that announce this object as loaded before the trace began.
    pub(crate) fn words(self) -> impl Iterator<Item = u32> {
        let halves = |([low, high], value): ([u32; 2], u64)| [(low, value as u32), (high, (value >> 32) as u32)];
        let parts = [(ID, self.id), (SIZE, self.size), (ADDRESS, self.address)].into_iter().flat_map(halves);
        parts.chain([(TAIL, FROM_START)]).flat_map(|(part, payload)| [header(part), payload])
    }
}

/// The words that enable the protocol and, unless it is 0, give the real-time counter's frequency.
pub(crate) fn opening(kilohertz: u32) -> impl Iterator<Item = u32> {
    [ENABLE].into_iter().chain((kilohertz != 0).then_some(SETTING | (kilohertz << 12)))
}

fn header(part: u32) -> u32 {
    CODE_OBJECT | (part << 8)
}
