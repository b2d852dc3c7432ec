//! Dispatches: what the registers and markers said when a trigger came.

mod loaded;
pub(crate) mod markers;

pub(crate) use loaded::Loaded;
use markers::{Markers, Message};

use crate::tables::meaning::{Register, Role};
use crate::tables::{Kind, Pipe};
use crate::token::{Arch, Fact, Header, Index, Position, Record, Resources};

/// The registers that describe a dispatch, each at its own number.
const SETTINGS: [Register; 7] = {
    use Register::{EntryHigh, EntryLow, Resources1, Resources2, SizeX, SizeY, SizeZ};
    [SizeX, SizeY, SizeZ, EntryLow, EntryHigh, Resources1, Resources2]
};

/// The value of each of [`SETTINGS`] that has been written.
type Settings = [Option<u32>; SETTINGS.len()];

/// One launch of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    index: u64,
    position: Position,
    pipe: Pipe,
    entry: u64,
    code: Option<(u64, u64)>,
    size: [u32; 3],
    vgprs: Option<u32>,
    sgprs: Option<u32>,
    lds_bytes: Option<u32>,
    scratch: Option<bool>,
}

impl Dispatch {
    /// Its position among the stream's dispatches, from 0, as in [`Wave::dispatch`](crate::Wave::dispatch).
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Where its trigger starts, in bits.
    pub fn bit_offset(&self) -> u64 {
        self.position.bit_offset()
    }

    /// Its trigger's time, unless it came from a scan.
    pub fn time(&self) -> Option<u64> {
        self.position.time()
    }

    /// The pipe that launched it.
    pub fn pipe(&self) -> Pipe {
        self.pipe
    }

    /// The address of the kernel's first instruction; 0 if the stream never gave one.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// The id of the code object that holds the entry, if markers announced one.
    pub fn code_object(&self) -> Option<u64> {
        self.code.map(|(id, _)| id)
    }

    /// The entry's distance from that code object's load address.
    pub fn code_offset(&self) -> Option<u64> {
        self.code.map(|(_, offset)| offset)
    }

    /// The size of a workgroup, not of the grid, in x, y and z.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// The vector registers allocated to each wave, accumulation registers included.
    pub fn vgprs(&self) -> Option<u32> {
        self.vgprs
    }

    /// The scalar registers allocated to each wave.
    pub fn sgprs(&self) -> Option<u32> {
        self.sgprs
    }

    /// The LDS allocated to each workgroup.
    pub fn lds_bytes(&self) -> Option<u32> {
        self.lds_bytes
    }

    /// Whether the waves get scratch memory.
    pub fn scratch(&self) -> Option<bool> {
        self.scratch
    }
}

/// Finds the dispatches of one stream, in the captures of a scan or, for times, in decoded tokens.
///
/// ```
/// # let (arch, bytes) = (sqtt::Arch::all()[0], [0_u8; 0]);
/// let (mut scanner, mut captures) = (sqtt::Scanner::new(arch), Vec::new());
/// scanner.feed(&bytes, &mut captures);
/// scanner.finish(&mut captures);
///
/// let mut found = Vec::new();
/// sqtt::Dispatches::new(arch).push(&captures, &mut found);
/// for dispatch in found {
///     println!("{:#x} in workgroups of {:?}", dispatch.entry(), dispatch.size());
/// }
/// ```
#[derive(Clone)]
pub struct Dispatches {
    index: &'static Index,
    header: Option<Header>,
    count: u64,
    by_pipe: [Settings; Pipe::COUNT],
    /// The latest write on any pipe.
    latest: Settings,
    markers: Markers,
    loaded: Loaded,
}

impl Dispatches {
    /// The most code objects that are followed at once.
    pub const CODE_OBJECT_LIMIT: usize = Loaded::LIMIT;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        let index = arch.meaning();
        Self {
            index,
            header: None,
            count: 0,
            by_pipe: Default::default(),
            latest: Settings::default(),
            markers: Markers::default(),
            loaded: Loaded::default(),
        }
    }

    /// Takes note of the stream's header, whose version can change the unit in which LDS is counted.
    #[must_use]
    pub fn with_header(mut self, header: Header) -> Self {
        self.header = Some(header);
        self
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, |role| {
            matches!(role, Role::ComputeWrite(_) | Role::RegisterWrite(_) | Role::Initiator { .. })
        })
    }

    /// Takes in the stream's next records, and appends the dispatches that they trigger.
    pub fn push<R: Record>(&mut self, records: &[R], dispatches: &mut Vec<Dispatch>) {
        let index = self.index;
        for record in records.iter().filter(|record| index.writes.passes(record.capture().head())) {
            index.facts(record, |fact| match fact {
                Fact::Setting { pipe, register, data } => {
                    self.by_pipe[pipe.index()][register as usize] = Some(data);
                    self.latest[register as usize] = Some(data);
                }
                Fact::Marker { pipe, word } => match self.markers.read(pipe, word) {
                    Some(Message::Load(object)) => _ = self.loaded.load(object),
                    Some(Message::Unload { id }) => _ = self.loaded.unload(id),
                    _ => {}
                },
                Fact::Trigger { pipe, initiator } => {
                    dispatches.push(self.trigger(Position::of(record), pipe, initiator))
                }
                _ => {}
            });
        }
    }

    /// How many loads came while [`CODE_OBJECT_LIMIT`](Self::CODE_OBJECT_LIMIT) objects were loaded. Dispatches of
    /// their kernels have an entry but no code object.
    pub fn unfollowed_loads(&self) -> u64 {
        self.loaded.refused
    }

    /// Facts that bring a new reader to this state.
    pub(crate) fn restate(&self) -> Vec<Fact> {
        let words = self.markers.restate(&self.loaded.oldest_first());
        let mut facts: Vec<Fact> = words.into_iter().map(|(pipe, word)| Fact::Marker { pipe, word }).collect();
        for register in SETTINGS {
            let written = |pipe: Pipe| Some((pipe, self.by_pipe[pipe.index()][register as usize]?));
            let mut writes: Vec<(Pipe, u32)> = Pipe::all().filter_map(written).collect();
            writes.sort_by_key(|&(_, data)| Some(data) == self.latest[register as usize]);
            facts.extend(writes.into_iter().map(|(pipe, data)| Fact::Setting { pipe, register, data }));
        }
        facts
    }

    fn trigger(&mut self, position: Position, pipe: Pipe, initiator: u32) -> Dispatch {
        let own = |register: Register| self.by_pipe[pipe.index()][register as usize];
        // Tools that cut traces restate these registers on one pipe only.
        let own_or_latest = |register: Register| own(register).or(self.latest[register as usize]);
        let entry = self.index.entry(own(Register::EntryLow).unwrap_or(0), own(Register::EntryHigh).unwrap_or(0));
        let extent = |register| self.index.workgroup_extent(own_or_latest(register).unwrap_or(0));
        let (first, second) = (own_or_latest(Register::Resources1), own_or_latest(Register::Resources2));
        let Resources { vgprs, sgprs, lds_bytes, scratch, .. } =
            self.index.resources(first, second, initiator, self.header, None);
        let dispatch = Dispatch {
            index: self.count,
            position,
            pipe,
            entry,
            code: self.loaded.holding(entry).map(|object| (object.id, entry - object.address)),
            size: [extent(Register::SizeX), extent(Register::SizeY), extent(Register::SizeZ)],
            vgprs,
            sgprs,
            lds_bytes,
            scratch,
        };
        self.count += 1;
        dispatch
    }
}
