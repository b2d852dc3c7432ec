//! A made-up shader engine that runs one dispatch after another.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io;

use super::Mix;
use super::program::Program;
use super::script::Script;
use crate::analysis::dispatch::markers::{self, Load};
use crate::tables::InstructionClass::{
    self, Branch, Immediate, Lds, Matrix, ScalarAlu, ScalarMemory, VectorAlu, VectorMemory,
};
use crate::tables::meaning::Role;
use crate::tables::{Location, Pipe};
use crate::token::{Fact, Stage};

/// The engine's arrays, units per array, SIMDs per unit and slots per SIMD, if the wave tokens have room for them.
const SHAPE: [u8; 4] = [2, 4, 4, 8];

// A 2 GHz shader clock beside a real-time counter of 100 MHz.
const KILOHERTZ: u32 = 100_000;
const CYCLES_PER_TICK: u64 = 20;
const FIRST_TICK: u64 = 1 << 33;
const CYCLES_PER_SAMPLE: u64 = 20_000;

pub(super) const CODE_OBJECTS: [Load; 2] = [
    Load { id: 1, address: 0x7F00_0010_0000, size: 0x9000 },
    Load { id: 2, address: 0x7F00_0020_0000, size: 0x1_E000 },
];

struct Kernel {
    entry: u64,
    size: [u32; 3],
    /// In granules.
    vgprs: u32,
    lds: u32,
    /// The slots per SIMD that its resources leave room for.
    slots: u8,
    /// Its instructions, each as often as it runs.
    classes: &'static [InstructionClass],
}

const KERNELS: [Kernel; 3] = [
    Kernel {
        entry: CODE_OBJECTS[0].address + 0x1700,
        size: [256, 1, 1],
        vgprs: 3,
        lds: 0,
        slots: 8,
        classes: &[VectorMemory, VectorMemory, VectorAlu, VectorAlu, VectorAlu, ScalarAlu, ScalarMemory, Immediate],
    },
    Kernel {
        entry: CODE_OBJECTS[1].address + 0x2000,
        size: [16, 16, 1],
        vgprs: 24,
        lds: 64,
        slots: 2,
        classes: &[Matrix, Matrix, Matrix, Lds, Lds, VectorAlu, VectorAlu, VectorMemory, ScalarAlu, Immediate],
    },
    Kernel {
        entry: CODE_OBJECTS[1].address + 0xA100,
        size: [64, 2, 1],
        vgprs: 8,
        lds: 8,
        slots: 4,
        classes: &[VectorAlu, VectorAlu, VectorAlu, VectorAlu, VectorAlu, Lds, ScalarAlu, Branch, Immediate],
    },
];

pub(super) struct Gpu<'a> {
    pub(super) script: Script<'a>,
    pub(super) program: Program,
    shape: [u8; 4],
    /// The usual life of a wave, in cycles.
    life: u64,
    pub(super) now: u64,
    next_sample: u64,
}

/// The waves of one dispatch.
#[derive(Default)]
struct Launches {
    free: VecDeque<Location>,
    /// By the time at which they end.
    running: BinaryHeap<Reverse<(u64, Location)>>,
    /// Those that give instruction tokens. The last one issues.
    traced: Vec<Location>,
    started: u64,
}

impl<'a> Gpu<'a> {
    /// An engine that has loaded `code`, and whose dispatches are to take `share` bytes each.
    pub(super) fn new(mut script: Script<'a>, code: &[Load], share: u64) -> Self {
        let mut shape = SHAPE;
        for rule in script.arch.meaning().meaning.rules {
            if let Role::WaveStart { location, .. } | Role::WaveEnd { location } = rule.role {
                shape = std::array::from_fn(|part| u32::from(shape[part]).min(location[part].mask + 1) as u8);
            }
        }
        for word in markers::opening(KILOHERTZ).chain(code.iter().copied().flat_map(Load::words)) {
            script.encoder.wait(8);
            script.state(Fact::Marker { pipe: Pipe::default(), word });
        }
        let program = Program::new(script.arch);
        Self { script, program, shape, life: (share / 8).clamp(200, 50_000), now: 0, next_sample: 0 }
    }

    /// Runs one dispatch, until the trace is about `until` bytes long.
    pub(super) fn dispatch(&mut self, number: u64, until: u64) -> io::Result<()> {
        let kernel = &KERNELS[(number % KERNELS.len() as u64) as usize];
        let pipe = Pipe::new(0, number as u32 % 2);
        self.set_up(kernel.entry, kernel.size, [kernel.vgprs, kernel.lds], pipe);
        let traces_instructions = self.script.mix == Mix::Busy || number.is_multiple_of(8);
        let mut waves = Launches { free: self.locations(kernel.slots), ..Launches::default() };
        // A spec can lack every token that would make the trace grow.
        let mut idle_rounds = 0;
        loop {
            let before = self.script.bytes();
            let still_to_come = 3 * waves.running.len() as u64 + self.life / 2 * u64::from(!waves.traced.is_empty());
            let launching = waves.started < 4 || before + still_to_come < until && idle_rounds < 1 << 20;
            let next_end = waves.running.peek().map(|&Reverse((end, _))| end);
            if next_end.is_some_and(|end| end <= self.now) {
                self.end_wave(&mut waves);
            } else if launching && !waves.free.is_empty() {
                self.launch(&mut waves, pipe, traces_instructions);
            } else if !waves.traced.is_empty() {
                self.issue(&mut waves.traced, kernel);
            } else if let Some(end) = next_end {
                self.wait(end - self.now);
            } else {
                break;
            }
            if self.script.bytes() == before || self.script.random.one_in(8) {
                self.script.token_without_role();
            }
            idle_rounds = if self.script.bytes() == before { idle_rounds + 1 } else { 0 };
            self.sample_if_due();
            self.script.flush()?;
        }
        self.flush_pipe(pipe);
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.sample();
        self.script.finish()
    }

    /// Ends the trace without a token of each kind that it lacks, since those would read as instructions.
    #[cfg(feature = "disasm")]
    pub(super) fn finish_plainly(mut self) -> io::Result<()> {
        self.sample();
        self.script.close()
    }

    pub(super) fn wait(&mut self, cycles: u64) {
        self.now += cycles;
        self.script.encoder.wait(cycles);
    }

    pub(super) fn wait_up_to(&mut self, cycles: u64) {
        let cycles = 1 + self.script.random.below(cycles);
        self.wait(cycles);
    }

    /// The places that a kernel with `slots` waves per SIMD can use, in the order that spreads waves most evenly.
    pub(super) fn locations(&self, slots: u8) -> VecDeque<Location> {
        let [arrays, units, simds, most] = self.shape;
        let units = || (0..units).flat_map(|unit| (0..arrays).map(move |array| (array, unit)));
        let of_slot = |slot| {
            units().flat_map(move |(array, unit)| (0..simds).map(move |simd| Location::new([array, unit, simd, slot])))
        };
        (0..slots.min(most)).flat_map(of_slot).collect()
    }

    /// Triggers a dispatch that takes this many granules of vector registers and of LDS.
    pub(super) fn set_up(&mut self, entry: u64, size: [u32; 3], [vgprs, lds]: [u32; 2], pipe: Pipe) {
        self.wait_up_to(self.life / 2);
        self.sample();
        let other_writes = if self.script.mix == Mix::Control { 40 } else { 8 };
        for _ in 0..other_writes {
            self.wait_up_to(3);
            let addr = self.script.random.word() as u8;
            let data = self.script.random.word() as u32;
            match self.script.encoder.unread_write(pipe, addr, data) {
                Some(draft) => self.script.put(draft),
                None => self.script.token_without_role(),
            }
        }
        let index = self.script.arch.meaning();
        for (register, data) in index.settings(entry, size, vgprs, lds) {
            self.wait_up_to(3);
            self.script.state(Fact::Setting { pipe, register, data });
        }
        self.wait_up_to(40);
        self.script.state(Fact::Trigger { pipe, initiator: index.initiator() });
    }

    fn launch(&mut self, waves: &mut Launches, pipe: Pipe, traces_instructions: bool) {
        let Some(location) = waves.free.pop_front() else { return };
        self.wait_up_to(4);
        self.script.state(Fact::Launch { location, pipe });
        waves.running.push(Reverse((self.now + self.life * 3 / 4 + self.script.random.below(self.life / 2), location)));
        if traces_instructions && self.program.traces(location) {
            waves.traced.push(location);
        }
        if self.script.mix == Mix::Busy && waves.started < 2 {
            self.script.state(Fact::ShaderData { location, data: waves.started + 1 });
        }
        waves.started += 1;
    }

    fn end_wave(&mut self, waves: &mut Launches) {
        let Some(Reverse((_, location))) = waves.running.pop() else { return };
        self.script.state(Fact::WaveEnd { location });
        waves.traced.retain(|&traced| traced != location);
        waves.free.push_back(location);
    }

    fn issue(&mut self, traced: &mut [Location], kernel: &Kernel) {
        let random = &mut self.script.random;
        let last = traced.len() - 1;
        if random.one_in(4) {
            traced.swap(random.below(traced.len() as u64) as usize, last);
        }
        let class = random.pick(kernel.classes).unwrap_or(VectorAlu);
        // Now and then every wave waits for memory.
        let longest = if class == Immediate && random.one_in(16) { self.life.min(1200) / 4 } else { 3 };
        self.program.run(&mut self.script, traced[last], class);
        self.wait_up_to(longest);
    }

    pub(super) fn flush_pipe(&mut self, pipe: Pipe) {
        let Some(&(id, _)) = self.script.arch.meaning().meaning.events.first() else { return };
        for stage in [Stage::Written, Stage::TopOfPipe, Stage::BottomOfPipe] {
            self.wait_up_to(8);
            self.script.state(Fact::Event { pipe, id, stage });
        }
    }

    pub(super) fn sample_if_due(&mut self) {
        if self.now >= self.next_sample {
            self.sample();
        }
    }

    fn sample(&mut self) {
        self.next_sample = self.now + CYCLES_PER_SAMPLE;
        let ticks = FIRST_TICK + self.script.encoder.next_time() / CYCLES_PER_TICK;
        if !self.script.state(Fact::RealTime { ticks, bits: u64::BITS as u8 }) {
            for word in [markers::CLOCK, ticks as u32, (ticks >> 32) as u32, ticks as u32] {
                self.script.state(Fact::ClockMarker { word });
            }
        }
    }
}
