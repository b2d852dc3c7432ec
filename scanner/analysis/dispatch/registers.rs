//! The compute registers of each pipe, and the dispatch that they describe at a trigger.

use super::{Annotation, Dispatch, Setup};
use crate::tables::Pipe;
use crate::tables::meaning::Register;
use crate::token::{Chip, Fact, Header, Index, Position, Resources};

/// The registers that describe a dispatch, each at its own number.
const SETTINGS: [Register; 9] = {
    use Register::{EntryHigh, EntryLow, PacketHigh, PacketLow, Resources1, Resources2, SizeX, SizeY, SizeZ};
    [SizeX, SizeY, SizeZ, EntryLow, EntryHigh, Resources1, Resources2, PacketLow, PacketHigh]
};

/// The value of each of [`SETTINGS`] that has been written.
type Settings = [Option<u32>; SETTINGS.len()];

/// All that decides a dispatch's resources: the two registers, the initiator, the header and the chip.
type ResourceKey = (Option<u32>, Option<u32>, u32, Option<Header>, Option<Chip>);
const REMEMBERED_RESOURCES: usize = 16;

#[derive(Clone)]
pub(crate) struct Registers {
    index: &'static Index,
    pub(super) header: Option<Header>,
    pub(super) chip: Option<Chip>,
    triggers: u64,
    by_pipe: [Settings; Pipe::COUNT],
    /// The latest write on any pipe.
    latest: Settings,
    /// Streams launch the same few kernels over and over, and finding the units goes through every chip.
    recent_resources: Vec<(ResourceKey, Resources)>,
}

impl Registers {
    pub(crate) fn new(index: &'static Index, header: Option<Header>, chip: Option<Chip>) -> Self {
        Self {
            index,
            header,
            chip,
            triggers: 0,
            by_pipe: Default::default(),
            latest: Settings::default(),
            recent_resources: Vec::new(),
        }
    }

    pub(crate) fn triggers(&self) -> u64 {
        self.triggers
    }

    #[inline]
    pub(crate) fn write(&mut self, pipe: Pipe, register: Register, data: u32) {
        self.by_pipe[pipe.index()][register as usize] = Some(data);
        self.latest[register as usize] = Some(data);
    }

    /// The address at which the pipe's next waves start.
    pub(crate) fn entry(&self, pipe: Pipe) -> u64 {
        let half = |register| self.own(pipe, register).unwrap_or(0);
        self.index.entry(half(Register::EntryLow), half(Register::EntryHigh))
    }

    /// The next dispatch. `code` is the code object that holds its entry, and the offset there.
    pub(crate) fn trigger(
        &mut self,
        position: Position,
        pipe: Pipe,
        initiator: u32,
        code: Option<(u64, u64)>,
        annotation: Annotation,
    ) -> Dispatch {
        // Tools that cut traces restate these registers on one pipe only.
        let own_or_latest = |register: Register| self.own(pipe, register).or(self.latest[register as usize]);
        let extent = |register| self.index.workgroup_extent(own_or_latest(register).unwrap_or(0));
        let first = own_or_latest(Register::Resources1);
        let second = own_or_latest(Register::Resources2);
        let packet_word = |register| u64::from(self.own(pipe, register).unwrap_or(0));
        let packet_address = (packet_word(Register::PacketHigh) << u32::BITS) | packet_word(Register::PacketLow);
        let fields = &self.index.meaning.register_fields;
        let setup = Setup {
            user_sgprs: second
                .filter(|_| fields.user_sgprs.mask != 0)
                .map(|word| fields.user_sgprs.of(word.into()) as u8),
            invalidates_scalar_cache: fields.scalar_invalidate.of(initiator.into()) != 0,
            invalidates_vector_cache: fields.vector_invalidate.of(initiator.into()) != 0,
            is_restore: fields.restore.of(initiator.into()) != 0,
        };
        let dispatch = Dispatch {
            index: self.triggers,
            position,
            pipe,
            entry: self.entry(pipe),
            code,
            annotation,
            size: [Register::SizeX, Register::SizeY, Register::SizeZ].map(extent),
            resources: self.resources(first, second, initiator),
            packet_address,
            setup,
        };
        self.triggers += 1;
        dispatch
    }

    fn resources(&mut self, first: Option<u32>, second: Option<u32>, initiator: u32) -> Resources {
        let key = (first, second, initiator, self.header, self.chip);
        if let Some(&(_, resources)) = self.recent_resources.iter().find(|(known, _)| *known == key) {
            return resources;
        }
        if self.recent_resources.len() == REMEMBERED_RESOURCES {
            self.recent_resources.clear();
        }
        let resources = self.index.resources(first, second, initiator, self.header, self.chip);
        self.recent_resources.push((key, resources));
        resources
    }

    /// Writes that bring a new reader to this state.
    pub(crate) fn restate(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        for register in SETTINGS {
            let written = |pipe: Pipe| Some((pipe, self.own(pipe, register)?));
            let mut writes: Vec<(Pipe, u32)> = Pipe::all().filter_map(written).collect();
            // The latest write goes last, so that it is the latest again.
            writes.sort_by_key(|&(_, data)| Some(data) == self.latest[register as usize]);
            facts.extend(writes.into_iter().map(|(pipe, data)| Fact::Setting { pipe, register, data }));
        }
        facts
    }

    fn own(&self, pipe: Pipe, register: Register) -> Option<u32> {
        self.by_pipe[pipe.index()][register as usize]
    }
}
