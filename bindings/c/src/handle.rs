//! Handles, and what each keeps between calls.
//!
//! No lock is held while a callback runs, so a callback may call any function, even to destroy its own handle.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Status;
use crate::callbacks::{Callback, DataCallback, IsaCallback};
use crate::chunks::Chunks;
use crate::code::CodeObjects;

static OPEN: Mutex<BTreeMap<u64, Arc<Decoder>>> = Mutex::new(BTreeMap::new());
/// Numbers are never used again, so a stale handle cannot reach another client's decoder.
static NEXT: AtomicU64 = AtomicU64::new(1);

/// Names a decoder. 0 is never valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Handle(pub u64);

#[derive(Default)]
pub(crate) struct Decoder {
    sources: Mutex<Sources>,
    pub(crate) chunks: Chunks,
}

/// Where a parse gets its streams and its code. Each parse takes a copy as it starts.
#[derive(Clone, Default)]
pub(crate) struct Sources {
    pub(crate) data: Option<Callback<DataCallback>>,
    pub(crate) isa: Option<Callback<IsaCallback>>,
    pub(crate) objects: Arc<CodeObjects>,
}

impl Handle {
    pub(crate) fn create() -> Self {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        lock(&OPEN).insert(number, Arc::default());
        Self(number)
    }

    /// Calls that are under way keep the decoder until they return.
    pub(crate) fn destroy(self) -> Result<(), Status> {
        let decoder = lock(&OPEN).remove(&self.0);
        decoder.map(drop).ok_or(Status::INVALID_ARGUMENT)
    }

    pub(crate) fn decoder(self) -> Result<Arc<Decoder>, Status> {
        lock(&OPEN).get(&self.0).cloned().ok_or(Status::INVALID_ARGUMENT)
    }
}

impl Decoder {
    pub(crate) fn sources(&self) -> MutexGuard<'_, Sources> {
        lock(&self.sources)
    }
}

/// Each change under these locks is one insertion, removal or assignment, so a panic leaves nothing half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
