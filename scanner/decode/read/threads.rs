//! Spreads one stream over the threads of a pool.
//!
//! Each thread takes the next part and carries it through every stage, so its bytes and records stay in one core's
//! cache. Four stages go in stream order: reading, joining the clock, following, and the sink. Each has turns of its own,
//! so they overlap, and only the longest bounds the speed. A thread waits only for one that holds an earlier part, and so
//! is running: this cannot deadlock, however busy the pool, as long as the caller's closures do not wait for the pool
//! themselves.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};

use super::parts::Parted;
use super::turns::Turns;
use super::{mid_page_buffer, read_some};
use crate::decode::End;
use crate::decode::framer::Framer;

struct Stages<R, C, F, K, E> {
    tickets: AtomicU64,
    /// The stream, until it ends, and a framer that stands where it does.
    reading: Turns<(Option<R>, Framer)>,
    joining: Turns<C>,
    following: Turns<F>,
    /// The sink, and the outcome once there is one.
    sinking: Turns<(K, Option<Result<End, E>>)>,
}

impl<R, C, F, K, E> Stages<R, C, F, K, E> {
    fn cancel(&self) {
        self.reading.cancel();
        self.joining.cancel();
        self.following.cancel();
        self.sinking.cancel();
    }
}

/// Keeps the other threads from waiting for the turn of one that panicked.
struct CancelOnPanic<'a, R, C, F, K, E>(&'a Stages<R, C, F, K, E>);

impl<R, C, F, K, E> Drop for CancelOnPanic<'_, R, C, F, K, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.cancel();
        }
    }
}

/// Reads the rest of `stream`, from where `reader` stands.
pub(super) fn read<P: Parted, S: Default, E: From<io::Error> + Send>(
    mut reader: P,
    stream: impl Read + Send,
    map: impl Fn(&P::Batch, &mut S) + Sync,
    follow: impl FnMut(&P::Batch, &mut S) + Send,
    sink: impl FnMut(&P::Batch, &mut S) -> Result<(), E> + Send,
) -> Result<End, E> {
    let stages = Stages {
        tickets: AtomicU64::new(0),
        reading: Turns::new((Some(stream), reader.framer().clone())),
        joining: Turns::new(reader.carried()),
        following: Turns::new(follow),
        sinking: Turns::new((sink, None)),
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(P::MOST_THREADS) {
            scope.spawn(|_| _ = work(reader.clone(), &stages, &map));
        }
        work(reader.clone(), &stages, &map);
    });
    stages.sinking.into_inner().1.expect("the threads stop only at an outcome")
}

/// Takes parts until there are no more.
fn work<P: Parted, S: Default, E: From<io::Error>>(
    mut reader: P,
    stages: &Stages<
        impl Read,
        P::Carried,
        impl FnMut(&P::Batch, &mut S),
        impl FnMut(&P::Batch, &mut S) -> Result<(), E>,
        E,
    >,
    map: impl Fn(&P::Batch, &mut S),
) -> Option<()> {
    let _guard = CancelOnPanic(stages);
    let mut records = P::Batch::default();
    let mut scratch = S::default();
    let mut storage = Vec::new();
    let buffer = mid_page_buffer(&mut storage, P::PART);
    loop {
        let ticket = stages.tickets.fetch_add(1, Ordering::Relaxed);
        let read = stages.reading.take(ticket, |(stream, framer)| {
            let read = read_some(stream.as_mut()?, buffer);
            reader.framer().go_to(framer);
            match read {
                Ok(part) if !part.is_empty() => framer.skip(part),
                _ => *stream = None,
            }
            Some(read)
        })??;

        let mut end = reader.extract(read.as_deref().unwrap_or_default(), &mut records);
        let left = stages.joining.take(ticket, |carried| reader.join(carried, &mut records, end.as_mut()))?;
        reader.complete(&mut records, left);
        map(&records, &mut scratch);

        stages.following.take(ticket, |follow| follow(&records, &mut scratch))?;
        stages.sinking.take(ticket, |(sink, outcome)| {
            let sunk = sink(&records, &mut scratch).and_then(|()| Ok(read.map(|_| end)?));
            *outcome = sunk.transpose();
            if outcome.is_some() {
                stages.cancel();
            }
        })?;
    }
}
