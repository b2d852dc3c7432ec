//! Things that happen at one moment: flushes, loads, stalls, losses, context switches and values from shaders.

use std::collections::BTreeMap;

use super::{Activity, Step};
use crate::tables::meaning::{Role, Signal};
use crate::tables::{Kind, Location, Pipe};
use crate::token::{Arch, Index, Position, Record, Stage};

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// An event went down a pipe: a flush, or a timestamp at its bottom.
    #[non_exhaustive]
    Pipeline {
        /// The hardware's number for it.
        id: u32,
        /// Its name in the spec, such as `CS_PARTIAL_FLUSH`.
        name: &'static str,
        /// How far it had got.
        stage: Stage,
    },
    /// Software announced a code object.
    #[non_exhaustive]
    Load {
        /// The id, as in [`Dispatch::code_object`](crate::Dispatch::code_object).
        id: u64,
        /// Where it was loaded.
        address: u64,
        /// Its size in bytes.
        size: u64,
    },
    /// Software withdrew a code object.
    #[non_exhaustive]
    Unload {
        /// The id that it was loaded with.
        id: u64,
    },
    /// The hardware dropped tokens.
    Loss,
    /// Tracing began to hold up the GPU.
    StallBegin,
    /// It stopped doing so.
    StallEnd,
    /// Power throttling began to hold up the GPU.
    ThrottleBegin,
    /// It stopped doing so.
    ThrottleEnd,
    /// The hardware began to save a queue's context.
    ContextSave,
    /// One wave was saved or restored.
    WaveSwitch,
    /// A shader ran `s_ttracedata` or `s_ttracedata_imm`.
    #[non_exhaustive]
    ShaderData {
        /// What it wrote.
        value: u64,
    },
}

impl EventKind {
    pub(super) fn signalled(signal: Signal) -> Option<Self> {
        match signal {
            Signal::Loss => Some(Self::Loss),
            Signal::StallBegin => Some(Self::StallBegin),
            Signal::StallEnd => Some(Self::StallEnd),
            Signal::ThrottleBegin => Some(Self::ThrottleBegin),
            Signal::ThrottleEnd => Some(Self::ThrottleEnd),
            Signal::ContextSave => Some(Self::ContextSave),
            _ => None,
        }
    }

    /// A name in capitals, such as `CODE_OBJECT_LOAD`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pipeline { name, .. } => name,
            Self::Load { .. } => "CODE_OBJECT_LOAD",
            Self::Unload { .. } => "CODE_OBJECT_UNLOAD",
            Self::Loss => "LOSS",
            Self::StallBegin => "STALL_BEGIN",
            Self::StallEnd => "STALL_END",
            Self::ThrottleBegin => "THROTTLE_BEGIN",
            Self::ThrottleEnd => "THROTTLE_END",
            Self::ContextSave => "CONTEXT_SAVE",
            Self::WaveSwitch => "WAVE_SWITCH",
            Self::ShaderData { .. } => "SHADER_DATA",
        }
    }
}

/// Something that happened at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    position: Position,
    kind: EventKind,
    pipe: Option<Pipe>,
    location: Option<Location>,
}

impl Event {
    #[inline]
    pub(super) fn new(position: Position, kind: EventKind) -> Self {
        Self { position, kind, pipe: None, location: None }
    }

    #[inline]
    pub(super) fn on(self, pipe: Pipe) -> Self {
        Self { pipe: Some(pipe), ..self }
    }

    pub(super) fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    /// What happened.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// Where the token that told of it starts, in bits.
    pub fn bit_offset(&self) -> u64 {
        self.position.bit_offset()
    }

    /// That token's time, unless it came from a scan.
    pub fn time(&self) -> Option<u64> {
        self.position.time()
    }

    /// The pipe, for a pipeline event, a load, an unload or a wave's switch.
    pub fn pipe(&self) -> Option<Pipe> {
        self.pipe
    }

    /// The wave's location, for a wave's switch or shader data.
    pub fn location(&self) -> Option<Location> {
        self.location
    }
}

/// Finds the events of one stream, each once. A scan's captures show only pipeline events, loads and unloads.
#[derive(Clone)]
pub struct Events(Activity);

/// Reports each pipeline event once, though it can show at three stages.
#[derive(Clone, Default)]
pub(super) struct PipelineEvents {
    under_way: BTreeMap<(Pipe, u32), UnderWay>,
    /// Report it at each stage instead.
    pub(super) at_every_stage: bool,
}

impl PipelineEvents {
    /// The event, if the spec reports this id and it has not shown at an earlier stage.
    #[inline]
    pub(super) fn sight(&mut self, index: &Index, pipe: Pipe, id: u32, stage: Stage) -> Option<EventKind> {
        let &(_, name) = index.meaning.events.iter().find(|(known, _)| *known == id)?;
        let is_reported = self.at_every_stage || self.under_way.entry((pipe, id)).or_default().is_new(stage);
        is_reported.then_some(EventKind::Pipeline { id, name, stage })
    }

    pub(super) fn forget(&mut self) {
        self.under_way.clear();
    }
}

/// The pipeline events of one pipe and id that have been reported, by the last stage at which they showed.
#[derive(Clone, Default)]
struct UnderWay {
    written: u64,
    at_top: u64,
}

impl UnderWay {
    /// Whether a sighting at `stage` is of a new event, and not of one that has moved on from an earlier stage.
    fn is_new(&mut self, stage: Stage) -> bool {
        let moves_on = |count: &mut u64| count.checked_sub(1).map(|rest| *count = rest).is_some();
        match stage {
            Stage::Written => {
                self.written += 1;
                true
            }
            Stage::TopOfPipe => {
                self.at_top += 1;
                !moves_on(&mut self.written)
            }
            Stage::BottomOfPipe => !(moves_on(&mut self.at_top) || moves_on(&mut self.written)),
        }
    }
}

impl Events {
    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self(Activity::new(arch, None, None).without_waves())
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, |role| match role {
            Role::ComputeWrite(_) | Role::RegisterWrite(_) | Role::Event { .. } => true,
            Role::WaveStart { .. } | Role::ShaderData { .. } => true,
            Role::Signal(signal) => EventKind::signalled(*signal).is_some(),
            _ => false,
        })
    }

    /// Takes in the stream's next records, and appends their events.
    pub fn push<R: Record>(&mut self, records: &[R], events: &mut Vec<Event>) {
        self.0.push(records, |_, step| {
            if let Step::Event(event) = step {
                events.push(*event);
            }
        });
    }
}
