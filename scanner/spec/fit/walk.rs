//! Reads a trace as a guess says, and notes what cannot be true.
//!
//! This is apart from the decoder because a search reads the same few kilobytes under thousands of guesses, resuming
//! from saved states. It keeps no clock, so two readings that fall in step again have equal states.

use super::Sign;
use super::guess::{ABSURD_STEP, Guess, Shape};
use super::keys::Keys;
use super::score::Tally;
use crate::analysis::instruction::mentioned_slots;
use crate::analysis::plain::set_bits;
use crate::tables::InstructionClass;
use crate::tables::meaning::{LocationFields, Narrow, Role, Signal};
use crate::token::Index;

/// A wave can issue again before the op of its last issue has come, but not this often.
const MOST_OPEN_ISSUES: u8 = 4;
/// Two readings of an absolute clock are at most this far apart: a minute of cycles.
const LONGEST_GAP: u64 = 1 << 37;

/// One stream's tokens.
pub(super) struct Trace {
    pub(super) name: String,
    /// The tokens, and then [`PADDING`](Self::PADDING) zeros.
    pub(super) bytes: Vec<u8>,
    /// The byte of the stream that `bytes` starts at.
    pub(super) first_token: u64,
    /// The array, the unit and the SIMD that the header names.
    pub(super) traced_unit: [Option<u8>; 3],
    /// It was read to its end, so every wave should have ended.
    pub(super) is_whole: bool,
}

impl Trace {
    /// Room to read 128 bits from any nibble.
    pub(super) const PADDING: usize = 17;

    pub(super) fn bits(&self) -> usize {
        8 * (self.bytes.len() - Self::PADDING)
    }

    /// Its first `len` bytes, or all if it has fewer.
    pub(super) fn start(&self, len: usize) -> Self {
        let whole = self.bits() / 8;
        let bytes = [&self.bytes[..len.min(whole)], &[0; Self::PADDING]].concat();
        Self { name: self.name.clone(), bytes, is_whole: self.is_whole && len >= whole, ..*self }
    }

    /// The 128 bits from bit `at`.
    #[inline]
    pub(super) fn bits_at(&self, at: usize) -> u128 {
        let [window @ .., last] =
            *self.bytes[at / 8..].first_chunk::<{ Self::PADDING }>().expect("the bytes are padded");
        let window = u128::from_le_bytes(window);
        if at.is_multiple_of(8) { window } else { (window >> 4) | (u128::from(last) << 124) }
    }
}

/// How many bits each part of a location has, under any guess.
#[derive(Clone, Copy)]
pub(super) struct Widths(pub(super) [u32; 4]);

impl Widths {
    /// The bytes that a [`State`] takes.
    pub(super) fn state_bytes(self) -> usize {
        self.locations() / 8 + 2 * self.traced_slots()
    }

    fn locations(self) -> usize {
        1 << self.0.iter().sum::<u32>()
    }

    fn traced_slots(self) -> usize {
        1 << (self.0[2] + self.0[3])
    }

    fn location_number(self, parts: [u32; 4]) -> usize {
        parts.into_iter().zip(self.0).fold(0, |number, (part, width)| (number << width) | part as usize)
    }

    /// `None` for a slot that no wave token can name.
    fn slot_number(self, simd: u32, slot: u32) -> Option<usize> {
        (simd >> self.0[2] == 0 && slot >> self.0[3] == 0).then(|| ((simd << self.0[3]) | slot) as usize)
    }
}

/// Where a reading stands.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct State {
    /// The bit at which the next token starts.
    pub(super) at: usize,
    may_continue: bool,
    last_anchor: Option<u64>,
    last_real_time: Option<u64>,
    /// A bit for each location at which a wave runs.
    running: Vec<u64>,
    /// By slot of the traced unit: how many waves run there. Without a header, every unit counts as traced.
    traced: Vec<u8>,
    /// By slot of the traced unit: the issues whose op has not come.
    open_issues: Vec<u8>,
}

impl State {
    pub(super) fn new(widths: Widths) -> Self {
        Self {
            at: 0,
            may_continue: false,
            last_anchor: None,
            last_real_time: None,
            running: vec![0; widths.locations().div_ceil(64)],
            traced: vec![0; widths.traced_slots()],
            open_issues: vec![0; widths.traced_slots()],
        }
    }
}

/// A token that a reading has taken.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub(super) at: usize,
    pub(super) shape: Shape,
}

/// One trace being read under one guess.
pub(super) struct Walk<'a> {
    pub(super) state: &'a mut State,
    /// What it has found since it was made.
    pub(super) tally: Tally,
    /// The keys that it has come across since then.
    pub(super) keys: Keys,
    guess: &'a Guess,
    trace: &'a Trace,
    widths: Widths,
}

impl<'a> Walk<'a> {
    pub(super) fn new(guess: &'a Guess, trace: &'a Trace, widths: Widths, state: &'a mut State) -> Self {
        Self { state, tally: Tally::default(), keys: Keys::default(), guess, trace, widths }
    }

    /// Takes the tokens that start before bit `stop`.
    pub(super) fn run_to(&mut self, stop: usize) {
        while self.state.at < stop {
            self.step();
        }
    }

    /// Takes one token, or one step of a continuation, which gives `None`. So does a token that the stream ends inside.
    #[inline(always)]
    pub(super) fn step(&mut self) -> Option<Taken> {
        let layout = self.guess.arch.layout();
        let at = self.state.at;
        let bits = self.trace.bits_at(at);
        if self.state.may_continue && bits & 1 == 1 {
            self.state.at += layout.unit.max(8) as usize;
            return None;
        }
        let shape = &self.guess.shapes[usize::from(bits as u8)];
        self.keys.insert(bits as u8);
        self.state.at += shape.bits as usize;
        if self.state.at > self.trace.bits() {
            return None;
        }
        let stays_open = self.state.may_continue && shape.is_padding && layout.continues_past_padding;
        self.state.may_continue = shape.continues || stays_open;
        self.examine(shape, bits & (u128::MAX >> (u128::BITS - shape.bits)));
        Some(Taken { at, shape: *shape })
    }

    /// Counts the waves that still run at the end of the stream.
    pub(super) fn finish(&mut self) {
        let running: u32 = self.state.running.iter().map(|word| word.count_ones()).sum();
        if self.trace.is_whole {
            self.tally.signs[Sign::StartWithoutEnd as usize] += u64::from(running);
        }
    }

    #[inline(always)]
    fn examine(&mut self, shape: &Shape, token: u128) {
        let Some(model) = &shape.model else {
            self.tally.signs[Sign::UnknownKey as usize] += u64::from(shape.is_unknown);
            return;
        };
        if let Some(time) = &shape.long_time
            && time.only_if.is_none_or(|test| test.holds(token))
            && time.field.of(token) >= ABSURD_STEP
        {
            self.tally.signs[Sign::AbsurdTime as usize] += 1;
        }
        if shape.is_anchor
            && let Some(rule) = model.arch.layout().anchoring
        {
            let last = self.state.last_anchor.replace(rule.value.of(token));
            self.check_clock(last, rule.value.of(token), rule.value.of(u128::MAX));
        }
        for rule in shape.rules.iter().filter(|rule| rule.when.holds(token as u64)) {
            self.play(model.arch.meaning(), &rule.role, token);
        }
    }

    #[inline(always)]
    fn play(&mut self, index: &Index, role: &Role, token: u128) {
        let low = token as u64;
        match *role {
            Role::WaveStart { location, count, .. } => {
                let is_switch = count.mask != 0 && index.meaning.switch_counts.contains(&count.of(low));
                self.start_wave(parts_of(&location, low), is_switch);
            }
            Role::WaveEnd { location } => self.end_wave(parts_of(&location, low)),
            Role::Instruction { op, .. }
                if op.mask != 0 && index.class(op.of(low)) == Some(InstructionClass::OtherSimd) => {}
            Role::Instruction { simd, wave, .. } => {
                self.need_wave(simd.of(low), wave.of(low));
                self.close_issue(simd.of(low), wave.of(low));
            }
            Role::VectorAlu { simd, wave } | Role::Immediate { simd, wave } if wave.mask != 0 => {
                self.need_wave(simd.of(low), wave.of(low));
            }
            Role::Immediates { simd, waves } | Role::Ready { simd, waves } => {
                self.need_waves(simd.of(low), waves.of(low))
            }
            Role::Issue { simd, slots, issued, .. } => self.issue(simd.of(low), slots, low, issued),
            Role::RealTime { value } => {
                let last = self.state.last_real_time.replace(value.of(token));
                self.check_clock(last, value.of(token), value.of(u128::MAX));
            }
            Role::Signal(Signal::Damage) => self.tally.signs[Sign::Impossible as usize] += 1,
            _ => {}
        }
    }

    #[inline(always)]
    fn check(&mut self, holds: bool, otherwise: Sign) {
        self.tally.confirmations += u64::from(holds);
        self.tally.signs[otherwise as usize] += u64::from(!holds);
    }

    /// An absolute clock, which wraps past `highest`, moves forward by a believable step.
    fn check_clock(&mut self, last: Option<u64>, now: u64, highest: u64) {
        if let Some(last) = last {
            self.check(now.wrapping_sub(last) & highest <= LONGEST_GAP.min(highest / 2), Sign::AbsurdTime);
        }
    }

    /// Marks a location as running a wave or not, and returns whether it ran one before.
    fn set_running(&mut self, parts: [u32; 4], is_running: bool) -> bool {
        let number = self.widths.location_number(parts);
        let word = &mut self.state.running[number / 64];
        let was_running = *word >> (number % 64) & 1 == 1;
        if was_running == is_running {
            return was_running;
        }
        *word ^= 1 << (number % 64);
        let mut named = self.trace.traced_unit.iter().zip(parts);
        let is_traced = named.all(|(named, part)| named.is_none_or(|named| u32::from(named) == part));
        let simd = if self.guess.names_simds { parts[2] } else { 0 };
        if let Some(slot) = self.widths.slot_number(simd, parts[3]).filter(|_| is_traced) {
            let waves = &mut self.state.traced[slot];
            *waves = if is_running { waves.wrapping_add(1) } else { waves.wrapping_sub(1) };
        }
        was_running
    }

    /// A context save or restore may come whether or not the slot has a wave.
    fn start_wave(&mut self, parts: [u32; 4], is_switch: bool) {
        let was_running = self.set_running(parts, true);
        self.tally.signs[Sign::StartInUsedSlot as usize] += u64::from(was_running && !is_switch);
    }

    fn end_wave(&mut self, parts: [u32; 4]) {
        let was_running = self.set_running(parts, false);
        self.check(was_running, Sign::EndWithoutStart);
    }

    #[inline(always)]
    fn slot(&self, simd: u32, slot: u32) -> Option<usize> {
        self.widths.slot_number(if self.guess.names_simds { simd } else { 0 }, slot)
    }

    #[inline(always)]
    fn has_wave(&self, simd: u32, slot: u32) -> bool {
        self.slot(simd, slot).is_some_and(|slot| self.state.traced[slot] > 0)
    }

    #[inline(always)]
    fn need_wave(&mut self, simd: u32, slot: u32) {
        self.check(self.has_wave(simd, slot), Sign::InstructionWithoutWave);
    }

    /// One check for a whole mask of slots. An empty mask says nothing either way.
    fn need_waves(&mut self, simd: u32, mask: u32) {
        if mask != 0 {
            self.check(
                set_bits(mask.into()).all(|slot| self.has_wave(simd, slot as u32)),
                Sign::InstructionWithoutWave,
            );
        }
    }

    /// `slots` has two bits for each slot, which are 0 if it did nothing.
    fn issue(&mut self, simd: u32, slots: Narrow, token: u64, issued: u32) {
        let states = slots.of(token);
        let mut active = 0;
        for slot in set_bits(mentioned_slots(states).into()).map(|bit| bit as u32 / 2) {
            active |= 1 << slot;
            let Some(number) = self.slot(simd, slot).filter(|_| states >> (2 * slot) & 3 == issued) else { continue };
            let open = &mut self.state.open_issues[number];
            if *open < MOST_OPEN_ISSUES {
                *open += 1;
            } else {
                *open = 1;
                self.tally.signs[Sign::UnpairedIssue as usize] += u64::from(MOST_OPEN_ISSUES);
            }
        }
        self.need_waves(simd, active);
    }

    #[inline(always)]
    fn close_issue(&mut self, simd: u32, slot: u32) {
        let Some(slot) = self.slot(simd, slot) else { return };
        let open = &mut self.state.open_issues[slot];
        let was_open = *open > 0;
        *open -= u8::from(was_open);
        self.check(was_open, Sign::UnpairedIssue);
    }
}

fn parts_of(location: &LocationFields, token: u64) -> [u32; 4] {
    location.map(|field| field.of(token))
}
