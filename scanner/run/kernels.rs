//! The table of GPU kernels: what makes two dispatches launch the same one, and what it is called.

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::analysis::{Dispatch, Launch, Wave};
use crate::code::{Code, KernelName};
use crate::container::Stream;
use crate::tables::ShaderStage;

/// A GPU program, or a stand-in for waves that have none. It prints as its [`label`](Self::label).
///
/// Two are equal if they have the same name or, with no name, the same place in the same code. So a kernel is itself
/// in every engine, and in another run.
#[derive(Clone, Debug)]
pub struct GpuKernel {
    identity: Identity,
    name: Option<KernelName>,
    label: Arc<str>,
}

/// The first of these that is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Identity {
    Named(Arc<str>),
    /// A code object's hash, and an address in it.
    Hashed(u64, u64),
    /// A code object's id, and an offset in it.
    Marked(u64, u64),
    Address(u64),
    Graphics(ShaderStage),
    Unknown,
    PastLimit,
}

impl GpuKernel {
    /// The kernel that `dispatch` launches, given the code that came with its stream.
    pub fn of(dispatch: &Dispatch, code: &Code) -> Self {
        let entry = dispatch.entry();
        let marked = dispatch.marked();
        if let Some(name) = code.kernel(entry, marked) {
            return Self {
                identity: Identity::Named(name.name().clone()),
                label: name.name().clone(),
                name: Some(name),
            };
        }
        let (identity, label) = match marked {
            Some((id, offset)) => (Identity::Marked(id, offset), format!("kernel at {offset:#x} in code object {id}")),
            None => (Identity::Address(entry), format!("kernel at {entry:#x}")),
        };
        let hashed = code.resolve(entry, marked).map(|place| Identity::Hashed(place.object().hash(), place.address()));
        Self::unnamed(hashed.unwrap_or(identity), label)
    }

    fn unnamed(identity: Identity, label: impl Into<Arc<str>>) -> Self {
        Self { identity, name: None, label: label.into() }
    }

    /// Its name, if its code object is at hand.
    pub fn name(&self) -> Option<&KernelName> {
        self.name.as_ref()
    }

    /// Its name, or else words that say what is known of it.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The stage, if it stands for graphics waves.
    pub fn stage(&self) -> Option<ShaderStage> {
        match self.identity {
            Identity::Graphics(stage) => Some(stage),
            _ => None,
        }
    }

    /// Whether it stands for the waves whose dispatch is not in their stream.
    pub fn is_unknown(&self) -> bool {
        self.identity == Identity::Unknown
    }

    /// Whether it stands for all kernels past [`KernelTable::LIMIT`].
    pub fn is_past_limit(&self) -> bool {
        self.identity == Identity::PastLimit
    }

    /// Whether its label or its symbol contains `text`, in any letter case.
    pub fn matches(&self, text: &str) -> bool {
        self.name
            .as_ref()
            .map_or_else(|| self.label.to_lowercase().contains(&text.to_lowercase()), |name| name.matches(text))
    }
}

impl PartialEq for GpuKernel {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for GpuKernel {}

impl Hash for GpuKernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl fmt::Display for GpuKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.label)
    }
}

/// A kernel's number in one [`KernelTable`]. They count up in the order in which the table met them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelId(pub(crate) u32);

impl KernelId {
    /// In every table, the stand-in for waves whose dispatch is not in their stream.
    pub const UNKNOWN: Self = Self(0);
    /// In every table, the stand-in for the kernels past [`KernelTable::LIMIT`].
    pub const PAST_LIMIT: Self = Self(1);

    /// The number, which is below [`KernelTable::len`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A dispatch's entry address, with the code object's id and the offset that markers gave for it.
type Entry = (u64, Option<(u64, u64)>);

/// Numbers the kernels of a stream, or of several.
#[derive(Clone)]
pub struct KernelTable {
    kernels: Vec<GpuKernel>,
    ids: HashMap<GpuKernel, KernelId>,
    code: Code,
    by_entry: HashMap<Entry, KernelId>,
    /// By the position of an open dispatch: its index, and its kernel. This spares each wave a hash.
    by_launch: Vec<Option<(u64, KernelId)>>,
    by_stage: Vec<(ShaderStage, KernelId)>,
}

impl Default for KernelTable {
    fn default() -> Self {
        Self::new()
    }
}

impl KernelTable {
    /// The most kernels that a table tells apart.
    pub const LIMIT: usize = 1 << 14;

    /// A table that knows no code. It suits joining other tables with [`add`](Self::add).
    pub fn new() -> Self {
        let unknown = GpuKernel::unnamed(Identity::Unknown, "unknown dispatch");
        let others =
            GpuKernel::unnamed(Identity::PastLimit, format!("other kernels, past the limit of {}", Self::LIMIT));
        Self {
            kernels: vec![unknown.clone(), others.clone()],
            ids: HashMap::from([(unknown, KernelId::UNKNOWN), (others, KernelId::PAST_LIMIT)]),
            code: Code::default(),
            by_entry: HashMap::new(),
            by_launch: Vec::new(),
            by_stage: Vec::new(),
        }
    }

    /// A table for the dispatches and waves of `stream`.
    pub fn of(stream: &Stream) -> Self {
        let mut table = Self::new();
        table.turn_to(stream);
        table
    }

    /// Goes on with another stream. The kernels so far keep their numbers.
    pub fn turn_to(&mut self, stream: &Stream) {
        self.leave_stream();
        self.code = stream.code().clone();
    }

    pub(super) fn code(&self) -> &Code {
        &self.code
    }

    /// Forgets the stream's code, which may keep a file open.
    pub(crate) fn leave_stream(&mut self) {
        self.code = Code::default();
        self.by_entry = HashMap::new();
        self.by_launch.clear();
    }

    /// The kernel of a dispatch.
    #[inline]
    pub fn of_launch(&mut self, launch: &Launch) -> KernelId {
        match self.by_launch.get(launch.position()) {
            Some(&Some((index, id))) if index == launch.dispatch().index() => id,
            _ => self.look_up(launch),
        }
    }

    /// The kernel of a wave, which came in a [`Step`](crate::Step) with `launch`.
    #[inline]
    pub fn of_wave(&mut self, wave: &Wave, launch: Option<&Launch>) -> KernelId {
        match (launch, wave.stage()) {
            (Some(launch), _) => self.of_launch(launch),
            (None, Some(stage)) => self.of_stage(stage),
            (None, None) => KernelId::UNKNOWN,
        }
    }

    /// The number of `kernel`, which may come from another table.
    pub fn add(&mut self, kernel: &GpuKernel) -> KernelId {
        if let Some(&id) = self.ids.get(kernel) {
            return id;
        }
        // The two stand-ins do not count.
        if self.kernels.len() - 2 == Self::LIMIT {
            return KernelId::PAST_LIMIT;
        }
        let id = KernelId(self.kernels.len() as u32);
        self.kernels.push(kernel.clone());
        self.ids.insert(kernel.clone(), id);
        id
    }

    /// The kernel with this number.
    ///
    /// # Panics
    ///
    /// If `id` is from a larger table.
    #[inline]
    pub fn get(&self, id: KernelId) -> &GpuKernel {
        &self.kernels[id.index()]
    }

    /// How many numbers are in use.
    #[expect(clippy::len_without_is_empty, reason = "a table always has its two stand-ins")]
    pub fn len(&self) -> usize {
        self.kernels.len()
    }

    /// Every kernel, by number.
    pub fn iter(&self) -> impl Iterator<Item = (KernelId, &GpuKernel)> {
        self.kernels.iter().enumerate().map(|(number, kernel)| (KernelId(number as u32), kernel))
    }

    /// The kernels after the first `known`, for a table that follows this one by number.
    #[inline]
    pub(crate) fn after(&self, known: usize) -> &[GpuKernel] {
        &self.kernels[known..]
    }

    fn look_up(&mut self, launch: &Launch) -> KernelId {
        let dispatch = launch.dispatch();
        let entry = (dispatch.entry(), dispatch.marked());
        let id = self.by_entry.get(&entry).copied().unwrap_or_else(|| {
            let id = self.add(&GpuKernel::of(dispatch, &self.code));
            if self.by_entry.len() == 2 * Self::LIMIT {
                self.by_entry.clear();
            }
            self.by_entry.insert(entry, id);
            id
        });
        self.by_launch.resize(self.by_launch.len().max(launch.position() + 1), None);
        self.by_launch[launch.position()] = Some((dispatch.index(), id));
        id
    }

    fn of_stage(&mut self, stage: ShaderStage) -> KernelId {
        if let Some(&(_, id)) = self.by_stage.iter().find(|(known, _)| *known == stage) {
            return id;
        }
        let id = self.add(&GpuKernel::unnamed(Identity::Graphics(stage), format!("graphics waves: {}", stage.name())));
        self.by_stage.push((stage, id));
        id
    }
}

impl fmt::Debug for KernelTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels.iter().map(GpuKernel::label)).finish()
    }
}
