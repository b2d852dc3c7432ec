//! What one token states, in terms that no generation owns.

use super::Index;
use crate::tables::layout::Bits;
use crate::tables::meaning::{LocationFields, Register, Role, Signal, SwitchCounts};
use crate::tables::{Location, Pipe, ShaderStage};

/// One pipeline event can show up to three times, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Software wrote its id to a register.
    Written,
    /// It entered the pipe.
    TopOfPipe,
    /// It reached the pipe's end.
    BottomOfPipe,
}

/// Which way a context switch goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Switch {
    Save,
    Restore,
    Unstated,
}

impl Switch {
    fn of(count: u32, counts: &SwitchCounts) -> Self {
        let directions = [(counts.saves, Self::Save), (counts.restores, Self::Restore)];
        let stated = directions.into_iter().find(|(runs, _)| runs.iter().any(|run| run.contains(&count)));
        stated.map_or(Self::Unstated, |(_, switch)| switch)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Fact {
    /// A write to a register that describes the next dispatch.
    Setting {
        pipe: Pipe,
        register: Register,
        data: u32,
    },
    Trigger {
        pipe: Pipe,
        initiator: u32,
    },
    Marker {
        pipe: Pipe,
        word: u32,
    },
    /// A word on the register after the marker register.
    SecondMarker {
        pipe: Pipe,
        word: u32,
    },
    ClockMarker {
        word: u32,
    },
    Event {
        pipe: Pipe,
        id: u32,
        stage: Stage,
    },
    Launch {
        location: Location,
        pipe: Pipe,
    },
    /// The launch of a wave that belongs to no dispatch.
    Graphics {
        location: Location,
        stage: ShaderStage,
    },
    /// Where a wave of the traced unit goes on. The SIMD is 0 where only one is traced.
    #[cfg_attr(not(feature = "disasm"), allow(dead_code))]
    ProgramCounter {
        simd: u8,
        slot: u8,
        address: u64,
    },
    /// A wave start that saves or restores a context.
    Switch {
        location: Location,
        pipe: Pipe,
        #[cfg_attr(not(feature = "disasm"), allow(dead_code))]
        switch: Switch,
    },
    WaveEnd {
        location: Location,
    },
    ShaderData {
        location: Location,
        data: u64,
    },
    RealTime {
        ticks: u64,
        bits: u8,
    },
    Signal(Signal),
}

impl Fact {
    /// What `token` states in `role`. It is inlined so that each analysis keeps only the arms it reads.
    #[inline(always)]
    pub(crate) fn of(token: u128, role: &Role, index: &Index) -> Option<Self> {
        let low = token as u64;
        let location_in = |[array, unit, simd, slot]: &LocationFields| {
            Location::new([array.of(low) as u8, unit.of(low) as u8, simd.of(low) as u8, slot.of(low) as u8])
        };
        // The usual case takes a third of the instructions that a shift of all 128 bits does.
        let word_in = |field: Bits| match field.end.checked_sub(32) {
            Some(start @ ..=32) if start == field.start => (low >> start) as u32,
            _ => odd_word(field, token),
        };
        let trigger = |pipe, initiator: u32| index.launches(initiator).then_some(Self::Trigger { pipe, initiator });
        Some(match role {
            Role::ComputeWrite(write) => {
                let register = index.register(write.addr.of(low))?;
                let pipe = write.pipe.of(low);
                let data = word_in(write.data);
                match register {
                    Register::Initiator => trigger(pipe, data)?,
                    Register::Event => Self::Event { pipe, id: data, stage: Stage::Written },
                    register => Self::Setting { pipe, register, data },
                }
            }
            Role::RegisterWrite(write) => {
                let addr = Some(write.addr.of(low));
                let word = word_in(write.data);
                if addr == index.meaning.marker {
                    Self::Marker { pipe: write.pipe.of(low), word }
                } else if addr == index.meaning.second_marker() {
                    Self::SecondMarker { pipe: write.pipe.of(low), word }
                } else if addr == index.meaning.clock_marker {
                    Self::ClockMarker { word }
                } else {
                    return None;
                }
            }
            Role::Initiator { pipe, data } => trigger(pipe.of(low), word_in(*data))?,
            Role::Event { pipe, id, bop } => {
                let stage = if bop.of(low) == 0 { Stage::TopOfPipe } else { Stage::BottomOfPipe };
                Self::Event { pipe: pipe.of(low), id: id.of(low), stage }
            }
            Role::WaveStart { location, pipe, count, graphics, stage } => {
                let location = location_in(location);
                let pipe = pipe.of(low);
                if count.mask != 0 && index.meaning.switch_counts.contains(&count.of(low)) {
                    Self::Switch { location, pipe, switch: Switch::of(count.of(low), &index.meaning.switch) }
                } else if graphics.of(low) == 0 {
                    Self::Launch { location, pipe }
                } else {
                    match index.stage(stage.of(low)) {
                        ShaderStage::Compute => Self::Launch { location, pipe },
                        stage => Self::Graphics { location, stage },
                    }
                }
            }
            Role::ProgramCounter { simd, wave, pc } => Self::ProgramCounter {
                simd: simd.of(low) as u8,
                slot: wave.of(low) as u8,
                address: index.address_of_pc(pc.of(token)),
            },
            Role::WaveEnd { location } => Self::WaveEnd { location: location_in(location) },
            Role::ShaderData { location, data } => {
                Self::ShaderData { location: location_in(location), data: data.of(token) }
            }
            Role::RealTime { value } => Self::RealTime { ticks: value.of(token), bits: value.end - value.start },
            Role::Signal(signal) => Self::Signal(*signal),
            _ => return None,
        })
    }
}

#[cold]
fn odd_word(field: Bits, token: u128) -> u32 {
    field.of(token) as u32
}
