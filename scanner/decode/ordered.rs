//! Spreads many streams over the cores, and keeps their results in order.

use std::mem;

use rayon::prelude::*;

/// The most jobs that are taken from the iterator ahead of their turn. Each may hold a file open.
const MOST_JOBS_AHEAD: usize = 48;

/// Runs `work` for each of `jobs` on the current rayon pool, and hands what it emits to `sink` in the jobs' order.
///
/// A job comes with its size in bytes, if that is known. Jobs that fit in `budget` together run side by side, and what
/// they emit is taken and kept until they are all done. A job larger than half the budget, or of unknown size, runs
/// alone and emits straight into `sink`; [`Decoder::read`](crate::Decoder::read) then spreads it over the pool. So no
/// job waits for another, and the results held at any time stem from at most `budget` bytes of input.
///
/// ```
/// let streams = [&b"first"[..], b"second", b"third"];
/// let jobs = streams.map(|stream| (stream, Some(stream.len() as u64)));
/// let mut lengths = Vec::new();
/// let sink = |len: &mut usize| Ok::<_, std::io::Error>(lengths.push(*len));
/// sqtt::for_each_in_order(jobs, 1 << 20, |stream, emit| emit(&mut stream.len()), sink)?;
/// assert_eq!(lengths, [5, 6, 5]);
/// # Ok::<_, std::io::Error>(())
/// ```
///
/// # Errors
///
/// The first error of `work` or `sink` in the jobs' order, once everything before it has been handed over.
pub fn for_each_in_order<J: Send, S: Default + Send, E: Send>(
    jobs: impl IntoIterator<Item = (J, Option<u64>)>,
    budget: u64,
    work: impl Fn(J, &mut (dyn FnMut(&mut S) -> Result<(), E> + Send)) -> Result<(), E> + Sync,
    mut sink: impl FnMut(&mut S) -> Result<(), E> + Send,
) -> Result<(), E> {
    let keep = |job| {
        let mut kept = Vec::new();
        let outcome = work(job, &mut |result| {
            kept.push(mem::take(result));
            Ok(())
        });
        (kept, outcome)
    };
    let small = |size: Option<u64>| size.filter(|&size| size <= budget / 2 && rayon::current_num_threads() > 1);
    let mut jobs = jobs.into_iter().peekable();
    while let Some((job, size)) = jobs.next() {
        let Some(mut room) = small(size).map(|size| budget - size) else {
            work(job, &mut sink)?;
            continue;
        };
        let mut batch = vec![job];
        let mut fits = |size| small(size).and_then(|size| room.checked_sub(size)).map(|left| room = left).is_some();
        batch.extend(std::iter::from_fn(|| jobs.next_if(|job| fits(job.1))).take(MOST_JOBS_AHEAD - 1).map(|job| job.0));
        for (mut kept, outcome) in batch.into_par_iter().map(keep).collect::<Vec<_>>() {
            kept.iter_mut().try_for_each(&mut sink)?;
            outcome?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::for_each_in_order;

    fn on_threads(threads: usize, test: impl FnOnce() + Send) {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(test);
    }

    #[test]
    fn order_is_kept_and_no_more_than_the_budget_is_held() {
        let sizes = (0..2000u64).map(|job| (job % 97 != 0).then_some(job * job % 601));
        let expected: Vec<_> =
            (0..).zip(sizes.clone()).flat_map(|(job, size)| vec![job; size.unwrap_or(2000) as usize]).collect();
        for threads in [1, 2, 5] {
            on_threads(threads, || {
                let held = AtomicU64::new(0);
                let mut seen = Vec::new();
                let jobs = (0u32..).zip(sizes.clone()).map(|(job, size)| ((job, size.unwrap_or(2000)), size));
                let sink = |job: &mut u32| {
                    assert!(held.fetch_sub(1, SeqCst) <= 1000);
                    seen.push(*job);
                    Ok::<_, ()>(())
                };
                let done = for_each_in_order(
                    jobs,
                    1000,
                    |(job, size), emit| {
                        (0..size).try_for_each(|_| {
                            held.fetch_add(1, SeqCst);
                            emit(&mut { job })
                        })
                    },
                    sink,
                );
                assert_eq!(done, Ok(()));
                assert!(seen == expected, "on {threads} threads");
            });
        }
    }

    #[test]
    fn the_first_error_comes_after_everything_before_it() {
        for threads in [1, 4] {
            on_threads(threads, || {
                let mut seen = Vec::new();
                let sink = |job: &mut u32| {
                    seen.push(*job);
                    Ok(())
                };
                let jobs = (0..300).map(|job| (job, Some(1)));
                let done = for_each_in_order(
                    jobs,
                    1000,
                    |job, emit| emit(&mut { job }).and(if job < 150 { Ok(()) } else { Err(job) }),
                    sink,
                );
                assert_eq!((done, seen), (Err(150), (0..=150).collect()));
            });
        }
    }
}
