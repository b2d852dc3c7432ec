//! The traced unit of a made-up GPU, as it runs a real kernel's code.
//!
//! The timing is a rough sketch of a GPU: waves queue for a few units, memory answers after a while, and the traced waves
//! are one workgroup, which meets at its barriers.

use std::io;

use super::course::{CourseStep, SynthKernel, course};
use super::gpu::Gpu;
use super::reports::{Report, Reporter};
use crate::analysis::records::TURN;
use crate::code::isa::{Class, Counter, Role};
use crate::run::usual_class;
use crate::tables::meaning::{OpEffect, RecordFamily};
use crate::tables::{Location, Pipe, RecordClass};
use crate::token::Fact;

/// The waves on each SIMD.
const SLOTS: u8 = 4;
/// The cycles from a launch to the first instruction, and from a taken branch to its target.
const FIRST_FETCH: u64 = 400;
const FETCH: u64 = 12;

/// What instructions queue for. Each SIMD has its own.
#[derive(Clone, Copy)]
enum Unit {
    Scalar,
    Vector,
    Lds,
    Memory,
}

impl Unit {
    const COUNT: usize = 4;

    /// An instruction's unit, the turns for which it holds that, and the least cycles until its result comes.
    fn of(class: Class) -> (Self, u64, u64) {
        match class {
            Class::Valu => (Self::Vector, 1, 0),
            Class::Lds => (Self::Lds, 2, 48),
            Class::Vmem | Class::Flat | Class::Bvh => (Self::Memory, 6, 360),
            Class::Smem => (Self::Scalar, 1, 120),
            _ => (Self::Scalar, 1, 0),
        }
    }
}

struct Wave {
    location: Location,
    /// Its position in the course.
    step: usize,
    /// When it next acts. It has no such time while it waits at a barrier.
    wakes_at: Option<u64>,
    /// It has been reported as stalled, or has arrived at the barrier that it is at.
    has_begun: bool,
    /// By counter: when each outstanding operation finishes, oldest first.
    outstanding: [Vec<u64>; Counter::COUNT],
}

/// One dispatch of a kernel.
pub(super) struct Running<'a, 'b> {
    gpu: &'a mut Gpu<'b>,
    kernel: &'a SynthKernel,
    base: u64,
    course: Vec<(usize, bool)>,
    reporter: Reporter,
    has_issue_tokens: bool,
    /// The cycles between two turns of a SIMD to issue.
    turn: u64,
    waves: Vec<Wave>,
    /// By SIMD and unit: when it can take an instruction.
    free_at: Vec<[u64; Unit::COUNT]>,
}

impl<'a, 'b> Running<'a, 'b> {
    /// `base` is where the kernel's code object is loaded.
    pub(super) fn new(gpu: &'a mut Gpu<'b>, kernel: &'a SynthKernel, base: u64) -> Self {
        let has_issue_tokens = gpu.script.arch.meaning().meaning.records.family == Some(RecordFamily::IssueSlots);
        let turn = if has_issue_tokens { TURN } else { 1 };
        let free_at = vec![[0; Unit::COUNT]; usize::from(u8::MAX) + 1];
        let reporter = Reporter::new(gpu.script.arch);
        Self { gpu, kernel, base, course: course(kernel), reporter, has_issue_tokens, turn, waves: Vec::new(), free_at }
    }

    /// Fills the engine with waves and runs them to their ends, again and again until the trace is `until` bytes long.
    pub(super) fn dispatch(mut self, until: u64) -> io::Result<()> {
        let pipe = Pipe::default();
        self.gpu.set_up(self.base.wrapping_add(self.kernel.steps[0].address), [256, 1, 1], [6, 4], pipe);
        loop {
            let before = self.gpu.script.bytes();
            let untraced = self.launch(pipe);
            while let Some(index) = self.next_to_act() {
                self.act(index);
                self.gpu.sample_if_due();
                self.gpu.script.flush()?;
            }
            for location in untraced {
                self.gpu.wait_up_to(4);
                self.gpu.script.state(Fact::WaveEnd { location });
            }
            // A spec can lack every token that would make the trace grow.
            if self.gpu.script.bytes() >= until || self.gpu.script.bytes() == before {
                break;
            }
        }
        self.gpu.flush_pipe(pipe);
        Ok(())
    }

    /// Launches a wave in every slot, and gives the places of those that are not traced.
    fn launch(&mut self, pipe: Pipe) -> Vec<Location> {
        let mut untraced = Vec::new();
        for location in self.gpu.locations(SLOTS) {
            self.gpu.wait_up_to(2);
            self.gpu.script.state(Fact::Launch { location, pipe });
            if self.gpu.program.traces(location) {
                let wakes_at = Some(self.gpu.now + FIRST_FETCH);
                self.waves.push(Wave {
                    location,
                    step: 0,
                    wakes_at,
                    has_begun: false,
                    outstanding: Default::default(),
                });
            } else {
                untraced.push(location);
            }
        }
        untraced
    }

    /// Lets time pass until a wave acts, and gives its position. Of several, the oldest goes first.
    fn next_to_act(&mut self) -> Option<usize> {
        let waking = self.waves.iter().enumerate().filter_map(|(index, wave)| Some((wave.wakes_at?, index)));
        let Some((time, index)) = waking.min() else {
            // All are at the barrier, if any is left.
            let release = self.gpu.now + 2 * self.turn;
            self.waves.iter_mut().for_each(|wave| wave.wakes_at = Some(release));
            return if self.waves.is_empty() { None } else { self.next_to_act() };
        };
        self.gpu.wait(time.max(self.gpu.now).next_multiple_of(self.turn) - self.gpu.now);
        Some(index)
    }

    fn act(&mut self, index: usize) {
        let kernel = self.kernel;
        let (row, is_taken) = self.course[self.waves[index].step];
        let step = &kernel.steps[row];
        let done_in = match (step.meaning.role(), step.meaning.class()) {
            (Some(Role::End), _) => return self.end(index),
            (Some(Role::Barrier | Role::BarrierWait), _) => self.barrier(index, step),
            (_, Class::Silent) => Some(self.gpu.script.random.below(4)),
            (_, Class::Immediate) => self.immediate(index, step),
            _ => self.issue(index, step, is_taken),
        };
        if let Some(cycles) = done_in {
            let wave = &mut self.waves[index];
            wave.step += 1;
            wave.has_begun = false;
            wave.wakes_at = Some(self.gpu.now + cycles);
        }
    }

    fn report(&mut self, index: usize, report: Report) {
        self.reporter.report(&mut self.gpu.script, &mut self.gpu.program, self.waves[index].location, report);
    }

    /// Puts the wave to sleep if `time` is yet to come, and returns whether it did.
    fn sleeps_until(&mut self, index: usize, time: u64) -> bool {
        let is_later = time > self.gpu.now;
        if is_later {
            self.waves[index].wakes_at = Some(time);
        }
        is_later
    }

    /// This and the next two give the cycles until the wave's next instruction, once this one is done.
    fn issue(&mut self, index: usize, step: &CourseStep, is_taken: bool) -> Option<u64> {
        let (unit, turns, least_latency) = Unit::of(step.meaning.class());
        let simd = usize::from(self.waves[index].location.simd());
        if self.sleeps_until(index, self.free_at[simd][unit as usize]) {
            if !std::mem::replace(&mut self.waves[index].has_begun, true) {
                self.report(index, Report::Stalled);
            }
            return None;
        }
        self.free_at[simd][unit as usize] = self.gpu.now + turns * self.turn;
        let finishes_at = self.gpu.now + least_latency + self.gpu.script.random.below(least_latency);
        self.join_counters(index, step, finishes_at);

        let class = if is_taken { RecordClass::Jump } else { usual_class(&step.meaning).unwrap_or(RecordClass::Salu) };
        let is_call = step.meaning.role() == Some(Role::Jump);
        self.report(index, Report::Issued(class, if is_call { OpEffect::SetsPc } else { OpEffect::Plain }));
        if is_call {
            let (next, _) = self.course[self.waves[index].step + 1];
            self.report(index, Report::GoesOnAt(self.base.wrapping_add(self.kernel.steps[next].address)));
        }
        Some(if is_taken || is_call { FETCH } else { self.turn.max(turns) })
    }

    fn immediate(&mut self, index: usize, step: &CourseStep) -> Option<u64> {
        let outstanding = &mut self.waves[index].outstanding;
        let finish_of = |(counter, left): (Counter, u32)| {
            let queue = &mut outstanding[counter as usize];
            queue.drain(..queue.len().saturating_sub(left as usize)).max()
        };
        let finished_at = step.meaning.waits().filter_map(finish_of).max();
        if self.sleeps_until(index, finished_at.unwrap_or(0)) {
            return None;
        }
        self.join_counters(index, step, self.gpu.now);
        self.report(index, Report::Immediate);
        Some(self.turn)
    }

    fn barrier(&mut self, index: usize, step: &CourseStep) -> Option<u64> {
        let arrival = match (self.has_issue_tokens, step.meaning.role()) {
            (true, _) => Some(Report::Issued(RecordClass::Message, OpEffect::Plain)),
            (false, Some(Role::Barrier)) => Some(Report::Issued(RecordClass::Immediate, OpEffect::Barrier)),
            (false, _) => None,
        };
        if !std::mem::replace(&mut self.waves[index].has_begun, true) {
            arrival.into_iter().for_each(|arrival| self.report(index, arrival));
            self.waves[index].wakes_at = None;
            return None;
        }
        if self.has_issue_tokens || arrival.is_none() {
            self.report(index, Report::Immediate);
        }
        Some(self.turn)
    }

    fn join_counters(&mut self, index: usize, step: &CourseStep, finishes_at: u64) {
        for &counter in step.meaning.joins() {
            self.waves[index].outstanding[counter as usize].push(finishes_at);
        }
    }

    /// A wave ends once its last stores are done.
    fn end(&mut self, index: usize) {
        let finished_at = self.waves[index].outstanding.iter_mut().flat_map(|queue| queue.drain(..)).max();
        if self.sleeps_until(index, finished_at.unwrap_or(0)) {
            return;
        }
        if self.has_issue_tokens {
            self.report(index, Report::Issued(RecordClass::Message, OpEffect::Plain));
        }
        let location = self.waves.remove(index).location;
        self.gpu.script.state(Fact::WaveEnd { location });
    }
}
