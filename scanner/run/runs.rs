//! Files to runs: reads the streams run by run, so that memory follows one run and not their number.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{fmt, iter};

use super::{Gathered, RunResults, Source};
use crate::container::{Cost, Error, Opener, Run, Stream, find_traces};

/// The most streams that are read before their results are sorted into runs.
const STREAMS_AT_ONCE: usize = 48;
/// With this many, the end of a run is reason enough to stop, and to free its results.
const ENOUGH_AT_ONCE: usize = 24;

/// The runs under some paths, in the order of their first files.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use sqtt::{Runs, container::Opener};
///
/// for run in Runs::open(&Opener::new(), ["samples"]).read(|stream| stream.byte_len()) {
///     let run = run?;
///     println!("{}: {} engines of {}", run.run, run.engines.len(), run.arch);
/// }
/// # Ok(()) }
/// ```
pub struct Runs(Box<dyn Iterator<Item = Item<Stream>> + Send>);

enum Item<T> {
    Stream(T),
    Error(Error),
    /// The streams since the last of these are all that their runs have. It says which engines errors cost them.
    End(Vec<Option<u32>>),
}

impl Runs {
    /// The runs in these files and folders. A file is opened when its run's turn comes.
    pub fn open(opener: &Opener, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut files = Vec::new();
        let mut errors = Vec::new();
        for found in paths.into_iter().flat_map(find_traces) {
            match found {
                Ok(file) => files.push(file),
                // Opening the file gives this error again, in its run's turn.
                Err(error) if error.run().is_some() => files.push(error.path().into()),
                Err(error) if error.is_link_loop() => {}
                Err(error) => errors.push(Item::Error(error)),
            }
        }
        let opener = opener.clone();
        let groups = grouped(files, |file: &PathBuf| Run::of_file(file)).into_iter();
        Self(Box::new(errors.into_iter().chain(groups.flat_map(move |files| Group::items(opener.open_all(files))))))
    }

    /// The runs of one file's streams, such as those that [`Opener::read`] finds in standard input.
    pub fn of_streams(streams: impl Iterator<Item = Result<Stream, Error>> + Send + 'static) -> Self {
        Self(Box::new(Group::items(streams)))
    }

    /// These runs, and then the `later` ones.
    #[must_use]
    pub fn chain(self, later: Self) -> Self {
        Self(Box::new(self.0.chain(later.0)))
    }

    /// Hands each stream to `read`, and gives the results of each run together.
    ///
    /// With the `threads` feature small streams are read side by side, on the current rayon pool. A file that gives no
    /// stream comes as an error, before the run that lacks it.
    pub fn read<T: Send, F: Fn(&Stream) -> T + Sync>(
        mut self,
        read: F,
    ) -> impl Iterator<Item = Result<RunResults<T>, Error>> {
        let mut gathered = Gathered::default();
        let mut ready = VecDeque::new();
        iter::from_fn(move || {
            while ready.is_empty() {
                let items = read_some(self.next_items(), &read);
                if items.is_empty() {
                    return None;
                }
                for item in items {
                    match item {
                        Item::Stream((source, result)) => gathered.add(source, result),
                        Item::Error(error) => ready.push_back(Err(error)),
                        Item::End(unread) => ready.extend(std::mem::take(&mut gathered).finish(unread).map(Ok)),
                    }
                }
            }
            ready.pop_front()
        })
    }

    /// The items to read side by side.
    fn next_items(&mut self) -> impl Iterator<Item = Item<Stream>> {
        let mut streams = 0;
        let mut has_enough = false;
        iter::from_fn(move || {
            let item = if has_enough { None } else { self.0.next() }?;
            streams += usize::from(!matches!(item, Item::End(_)));
            has_enough = streams >= if matches!(item, Item::End(_)) { ENOUGH_AT_ONCE } else { STREAMS_AT_ONCE };
            Some(item)
        })
    }
}

impl fmt::Debug for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runs").finish_non_exhaustive()
    }
}

/// Files whose names put them in one run, or one container.
#[derive(Default)]
struct Group {
    /// The engines whose files could not be opened.
    unread_files: Vec<Option<u32>>,
    /// A container's streams share one open file, and may be in any order. So they wait, and are sorted.
    contained: Vec<Stream>,
    /// What the container's errors cost.
    costs: Vec<Cost>,
}

impl Group {
    fn items(streams: impl Iterator<Item = Result<Stream, Error>> + Send) -> impl Iterator<Item = Item<Stream>> + Send {
        let mut group = Self::default();
        streams.map(Some).chain([None]).flat_map(move |opened| match opened {
            Some(opened) => Vec::from_iter(group.take(opened)),
            None => std::mem::take(&mut group).finish(),
        })
    }

    /// Gives the item, unless it must wait.
    fn take(&mut self, opened: Result<Stream, Error>) -> Option<Item<Stream>> {
        match opened {
            Ok(stream) if stream.index().is_some() => {
                self.contained.push(stream);
                None
            }
            Ok(stream) => Some(Item::Stream(stream)),
            Err(error) => {
                self.unread_files.extend(error.run().is_some_and(Run::is_of_files).then(|| error.engine()));
                self.costs.push(error.cost());
                Some(Item::Error(error))
            }
        }
    }

    fn finish(self) -> Vec<Item<Stream>> {
        let mut items = vec![Item::End(self.unread_files)];
        for streams in grouped(self.contained, |stream| stream.run().clone()) {
            let unread = self.costs.iter().filter(|cost| cost.concerns(streams[0].run())).map(Cost::engine).collect();
            items.extend(streams.into_iter().map(Item::Stream));
            items.push(Item::End(unread));
        }
        items
    }
}

/// `items` in groups of equal keys, in the order of each group's first item.
fn grouped<T, K: Eq + Hash>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

fn read_some<T: Send>(
    items: impl Iterator<Item = Item<Stream>>,
    read: &(impl Fn(&Stream) -> T + Sync),
) -> Vec<Item<(Source, T)>> {
    let read = |item| match item {
        Item::Stream(stream) => {
            let result = read(&stream);
            Item::Stream((Source::of(&stream), result))
        }
        Item::Error(error) => Item::Error(error),
        Item::End(unread) => Item::End(unread),
    };
    #[cfg(not(feature = "threads"))]
    return items.map(read).collect();

    #[cfg(feature = "threads")]
    {
        /// The bytes of small streams that one thread reads ahead of their turn.
        const READ_AHEAD: u64 = 1 << 24;
        let jobs = items.map(|item| {
            let size = if let Item::Stream(stream) = &item { stream.byte_len() } else { Some(0) };
            (item, size)
        });
        let mut done = Vec::new();
        let keep = |item: &mut Option<_>| {
            done.extend(item.take());
            Ok::<_, std::convert::Infallible>(())
        };
        let budget = READ_AHEAD * rayon::current_num_threads() as u64;
        let Ok(()) = crate::decode::for_each_in_order(jobs, budget, |item, emit| emit(&mut Some(read(item))), keep);
        done
    }
}
