//! Runs a scanner or a decoder over a whole reader.

#[cfg(feature = "threads")]
mod parts;
#[cfg(feature = "threads")]
mod threads;
#[cfg(feature = "threads")]
mod turns;

use std::io::{self, ErrorKind, Read};

use crate::decode::{ColumnDecoder, Decoder, End, Scanner};
use crate::kernel::Columns;
use crate::token::{Capture, Token};

/// The most bytes asked of the reader at once. They should still be in the cache when they are framed.
const READ: usize = 1 << 17;
/// A stream is spread over threads once it has proved this long.
#[cfg(feature = "threads")]
const WORTH_THREADS: usize = 1 << 18;

/// A buffer of `len` bytes in `storage` that starts in the middle of a page.
///
/// Large allocations start 16 bytes into a page, and tokens 0 or 8 bytes into a file. On AMD CPUs the system's copy is up
/// to three times as slow when its target lies just a few bytes further into a page than its source.
fn mid_page_buffer(storage: &mut Vec<u8>, len: usize) -> &mut [u8] {
    const PAGE: usize = 4096;
    *storage = vec![0; len + PAGE];
    let start = (PAGE / 2).wrapping_sub(storage.as_ptr().addr()) % PAGE;
    &mut storage[start..start + len]
}

/// One `read`, so that what a slow pipe has sent is not kept waiting. It gives nothing at the end.
pub(crate) fn read_some<'a>(stream: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    loop {
        match stream.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result.map(|len| &buffer[..len]),
        }
    }
}

/// A batch is kept in a `$storage`, of which the closures see a `$batch`, and `$piece` is the bytes that make one.
macro_rules! read_methods {
    ($reader:ty, $storage:ty, $batch:ty, $piece:expr) => {
        impl $reader {
            /// Reads `stream` to its end, and hands what it holds to `sink` in batches, in stream order.
            ///
            /// With the `threads` feature the work is spread over the current rayon pool. Only the sizes of the batches
            /// depend on the number of threads. `sink` must not itself wait for work on that pool.
            ///
            /// # Errors
            ///
            /// The first error of `sink`, or of `stream` once everything before it has been handed over.
            pub fn read<E: From<io::Error> + Send>(
                self,
                stream: impl Read + Send,
                mut sink: impl FnMut(&$batch) -> Result<(), E> + Send,
            ) -> Result<End, E> {
                self.read_map(stream, |_, (): &mut ()| {}, |batch, ()| sink(batch))
            }

            /// As [`read`](Self::read), but each batch first goes to `map`, on several threads at once.
            ///
            /// `map` leaves its result in a scratch value, which `sink` then gets with the batch. A thread keeps its
            /// scratch value from one batch to the next, so a buffer in it is allocated once; clear it in either closure.
            ///
            /// Neither closure may wait for work on the pool, as a parallel iterator does: the waiting thread could pick
            /// up a later part of this stream, whose turn then never comes, and deadlock. Use another pool for that.
            ///
            /// # Errors
            ///
            /// As for [`read`](Self::read).
            pub fn read_map<S: Default, E: From<io::Error> + Send>(
                self,
                stream: impl Read + Send,
                map: impl Fn(&$batch, &mut S) + Sync,
                sink: impl FnMut(&$batch, &mut S) -> Result<(), E> + Send,
            ) -> Result<End, E> {
                self.read_in_stages(stream, map, |_, _| {}, sink)
            }

            /// As [`read_map`](Self::read_map), with `follow` between `map` and `sink`. It too goes in stream order, but
            /// one thread can be in it while another has an earlier batch in `sink`.
            pub(crate) fn read_in_stages<S: Default, E: From<io::Error> + Send>(
                mut self,
                mut stream: impl Read + Send,
                map: impl Fn(&$batch, &mut S) + Sync,
                mut follow: impl FnMut(&$batch, &mut S) + Send,
                mut sink: impl FnMut(&$batch, &mut S) -> Result<(), E> + Send,
            ) -> Result<End, E> {
                let mut batch = <$storage>::new();
                let mut scratch = S::default();
                let mut storage = Vec::new();
                let buffer = mid_page_buffer(&mut storage, READ);
                #[cfg(feature = "threads")]
                let mut total = 0;
                let ending = loop {
                    let chunk = match read_some(&mut stream, buffer) {
                        Ok(chunk) if !chunk.is_empty() => chunk,
                        ending => break ending.map(drop),
                    };
                    for piece in chunk.chunks($piece) {
                        self.feed(piece, &mut batch);
                        map(&batch, &mut scratch);
                        follow(&batch, &mut scratch);
                        sink(&batch, &mut scratch)?;
                        batch.clear();
                    }
                    #[cfg(feature = "threads")]
                    {
                        total = WORTH_THREADS.min(total + chunk.len());
                        if total == WORTH_THREADS && rayon::current_num_threads() > 1 {
                            return threads::read(
                                self,
                                stream,
                                |batch, scratch| map(batch, scratch),
                                |batch, scratch| follow(batch, scratch),
                                |batch, scratch| sink(batch, scratch),
                            );
                        }
                    }
                };
                let end = self.finish(&mut batch);
                map(&batch, &mut scratch);
                follow(&batch, &mut scratch);
                sink(&batch, &mut scratch)?;
                Ok(ending.map(|()| end)?)
            }
        }
    };
}

read_methods!(Scanner, Vec<Capture>, [Capture], READ);
read_methods!(Decoder, Vec<Token>, [Token], 1 << 14);
read_methods!(ColumnDecoder, Columns, Columns, 1 << 15);
