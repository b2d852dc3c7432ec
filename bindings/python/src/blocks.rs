//! Memory for whole batches.
//!
//! Getting fresh pages takes about as long as reading the trace, and would fall in the one step that cannot run in
//! parallel. So a thread of its own prepares blocks, with huge pages where the system has them, and a block that
//! Python has let go of is used again.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{io, iter, thread};

use arrow_buffer::Buffer;
use memmap2::MmapMut;

/// The most blocks that wait to be used again.
const MOST_RETURNED: usize = 4;
/// No system has smaller pages.
const PAGE: usize = 4096;

/// Dropping it ends the thread.
pub struct Blocks {
    ready: Receiver<io::Result<MmapMut>>,
    returned: SyncSender<MmapMut>,
}

impl Blocks {
    /// Starts preparing blocks of `len` bytes.
    pub fn start(len: usize) -> io::Result<Self> {
        let (returned, reusable) = sync_channel(MOST_RETURNED);
        let (prepared, ready) = sync_channel(1);
        let mut blocks = iter::repeat_with(move || reusable.try_recv().or_else(|_| fresh(len)));
        thread::Builder::new().name("sqtt-memory".into()).spawn(move || blocks.try_for_each(|it| prepared.send(it)))?;
        Ok(Self { ready, returned })
    }

    /// A block with any content.
    pub fn take(&self) -> io::Result<MmapMut> {
        self.ready.recv().map_err(io::Error::other)?
    }

    /// Gives `block` to Arrow, until all the arrays in it have been dropped.
    pub fn lend(&self, block: MmapMut) -> Buffer {
        bytes::Bytes::from_owner(Lent { block: Some(block), home: self.returned.clone() }).into()
    }
}

fn fresh(len: usize) -> io::Result<MmapMut> {
    let mut block = MmapMut::map_anon(len)?;
    // Only a hint, which a system without huge pages refuses.
    #[cfg(target_os = "linux")]
    let _ = block.advise(memmap2::Advice::HugePage);
    block.iter_mut().step_by(PAGE).for_each(|byte| *byte = 1);
    Ok(block)
}

struct Lent {
    block: Option<MmapMut>,
    home: SyncSender<MmapMut>,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.block.as_deref().unwrap_or_default()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        // A block that is not wanted back is unmapped.
        let _ = self.block.take().map(|block| self.home.try_send(block));
    }
}
