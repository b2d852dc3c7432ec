//! A number and a label for each kernel, shared by all streams.

use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis::Dispatch;
use crate::code::KernelNames;

/// The most entry points that are told apart in one stream, and the most labels in all.
const MAX_KERNELS: usize = 1 << 14;

/// An index into [`Labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct KernelId(pub(super) usize);

impl KernelId {
    /// For a wave whose dispatch is not in the stream.
    pub(super) const UNKNOWN: Self = Self(0);
    /// For the kernels past a limit.
    pub(super) const OTHER: Self = Self(1);
}

pub(super) struct Labels {
    labels: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, KernelId>,
}

impl Default for Labels {
    fn default() -> Self {
        Self { labels: vec!["unknown dispatch".into(), "other kernels".into()], ids: HashMap::new() }
    }
}

impl Labels {
    pub(super) fn get(&self, kernel: KernelId) -> &str {
        &self.labels[kernel.0]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (KernelId, &str)> {
        self.labels.iter().enumerate().map(|(index, label)| (KernelId(index), &**label))
    }

    fn intern(&mut self, label: Arc<str>) -> KernelId {
        if self.ids.len() == MAX_KERNELS {
            return self.ids.get(&label).copied().unwrap_or(KernelId::OTHER);
        }
        *self.ids.entry(label.clone()).or_insert_with(|| {
            self.labels.push(label);
            KernelId(self.labels.len() - 1)
        })
    }
}

/// An entry address, and the code object and offset that markers gave for it.
type Entry = (u64, Option<(u64, u64)>);

/// The kernels of one stream.
#[derive(Default)]
pub(super) struct Entries(HashMap<Entry, KernelId>);

impl Entries {
    pub(super) fn learn(&mut self, dispatch: &Dispatch, names: &KernelNames, labels: &mut Labels) -> KernelId {
        if self.0.len() == MAX_KERNELS {
            return self.get(dispatch);
        }
        let (address, code) = entry_of(dispatch);
        let unnamed = || match code {
            Some((id, offset)) => format!("kernel at {offset:#x} in code object {id}").into(),
            None => format!("kernel at {address:#x}").into(),
        };
        *self
            .0
            .entry((address, code))
            .or_insert_with(|| labels.intern(names.get(address, code).unwrap_or_else(unnamed)))
    }

    pub(super) fn get(&self, dispatch: &Dispatch) -> KernelId {
        self.0.get(&entry_of(dispatch)).copied().unwrap_or(KernelId::OTHER)
    }
}

fn entry_of(dispatch: &Dispatch) -> Entry {
    (dispatch.entry(), dispatch.code_object().zip(dispatch.code_offset()))
}
