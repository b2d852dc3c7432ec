//! Runs a scanner or a decoder over a whole reader.

use std::io::{self, Read};

use crate::{Capture, Decoder, End, Scanner, Token};

macro_rules! read_methods {
    ($reader:ty, $record:ty) => {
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
                mut sink: impl FnMut(&[$record]) -> Result<(), E> + Send,
            ) -> Result<End, E> {
                self.read_map(stream, |_, (): &mut ()| {}, |batch, ()| sink(batch))
            }

            /// As [`read`](Self::read), but each batch first goes to `map`, on several threads at once.
            ///
            /// `map` leaves its result in a scratch value, which `sink` then gets with the batch. A thread keeps its
            /// scratch value from one batch to the next, so a buffer in it is allocated once; clear it in either closure.
            pub fn read_map<S: Default, E: From<io::Error> + Send>(
                mut self,
                mut stream: impl Read + Send,
                map: impl Fn(&[$record], &mut S) + Sync,
                mut sink: impl FnMut(&[$record], &mut S) -> Result<(), E> + Send,
            ) -> Result<End, E> {
                let (mut chunk, mut batch, mut scratch) = (vec![0; 1 << 14], Vec::new(), S::default());
                loop {
                    let len = stream.read(&mut chunk)?;
                    batch.clear();
                    self.feed(&chunk[..len], &mut batch);
                    let end = (len == 0).then(|| self.finish(&mut batch));
                    map(&batch, &mut scratch);
                    sink(&batch, &mut scratch)?;
                    if let Some(end) = end {
                        return Ok(end);
                    }
                }
            }
        }
    };
}

read_methods!(Scanner, Capture);
read_methods!(Decoder, Token);
