//! Reading a stream: the one place that chooses the backend, skips the header, checks the opening and keeps the health.

mod batches;
mod outcome;
mod watched;

use std::io::{self, Read};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::{fmt, mem};

pub use batches::Batches;
pub use outcome::{Fault, Outcome};
use watched::Watched;

use crate::analysis::{Activity, Health, Step};
use crate::container::Stream;
use crate::decode::{ColumnDecoder, Decoder, End, Scanner};
use crate::kernel::{Columns, Filter, Kernel, TokenRef};
use crate::tables::Kind;
use crate::token::{Arch, Capture, Chip, Header, Record, Token};

type Progress = Arc<dyn Fn(u64) -> io::Result<()> + Send + Sync>;

/// What all the readings of one job share.
#[derive(Clone, Default)]
pub struct ReadOptions {
    backend: Option<Kernel>,
    progress: Option<Progress>,
}

impl ReadOptions {
    /// The best SIMD backend for this CPU, and no report of progress.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads with this SIMD backend.
    #[must_use]
    pub fn with_backend(self, backend: Kernel) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Tells `progress` the size of each piece that is read, from any thread. An error ends the stream as one of the
    /// file's would, which is the way to interrupt a job.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(u64) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// The SIMD backend.
    pub fn backend(&self) -> Kernel {
        self.backend.unwrap_or_else(Kernel::best)
    }
}

impl fmt::Debug for ReadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions").field("backend", &self.backend()).finish_non_exhaustive()
    }
}

/// One pass over a stream, with nothing left to forget.
///
/// An error of the file does not fail a reading. The stream ends there, all that came before is delivered, and the
/// [`Outcome`] says why it ended. With the `threads` feature the work is spread over the current rayon pool, and the
/// closures must not themselves wait for work on that pool.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use sqtt::{Reading, Step};
///
/// for stream in sqtt::container::Opener::new().open("samples/gfx12.att") {
///     let mut lives = Vec::new();
///     let outcome = Reading::new(&stream?).steps(|_time, step| {
///         if let Step::WaveEnded(wave, _) = step {
///             lives.extend(wave.lifetime());
///         }
///         std::io::Result::Ok(())
///     })?;
///     assert!(outcome.faults().is_empty() && !lives.is_empty());
/// }
/// # Ok(()) }
/// ```
#[must_use]
pub struct Reading<'a> {
    arch: Arch,
    header: Option<Header>,
    /// Finding the chip may read files, so it waits until it is needed.
    stream: Option<&'a Stream>,
    backend: Kernel,
    kinds: Option<Vec<Kind>>,
    source: Watched<'a>,
}

impl<'a> Reading<'a> {
    /// A reading of `stream`. One that comes through a pipe can be read only once.
    pub fn new(stream: &'a Stream) -> Self {
        match stream.reader() {
            Ok(tokens) => Self::of_stream(stream, tokens),
            Err(error) => {
                let mut reading = Self::of_stream(stream, io::empty());
                reading.source.fail(error);
                reading
            }
        }
    }

    /// A reading of `tokens`, which run from a stream's [first token](Header::first_token) on.
    pub fn of_tokens(arch: Arch, header: Option<Header>, tokens: impl Read + Send + 'a) -> Self {
        let source = Watched::new(Box::new(tokens), header);
        Self { arch, header, stream: None, backend: Kernel::best(), kinds: None, source }
    }

    /// A reading of `tokens`, which are those of `stream`.
    pub(crate) fn of_stream(stream: &'a Stream, tokens: impl Read + Send + 'a) -> Self {
        Self { stream: Some(stream), ..Self::of_tokens(stream.arch(), stream.header(), tokens) }
    }

    /// Reads with these options.
    pub fn with(mut self, options: &ReadOptions) -> Self {
        self.backend = options.backend();
        self.source.progress = options.progress.clone();
        self
    }

    /// Decodes only these kinds and those that bear on health, which costs less.
    pub fn only(self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        let kinds = kinds.into_iter().chain(Health::kinds(self.arch)).collect();
        Self { kinds: Some(kinds), ..self }
    }

    /// Goes on where a second trace follows the first in the same file. That suits a list of tokens, but no analysis:
    /// the clock, the registers and the waves all start afresh there.
    pub fn past_second_trace(mut self) -> Self {
        self.source.stops_at_second_trace = false;
        self
    }

    pub(super) fn stream(&self) -> Option<&'a Stream> {
        self.stream
    }

    /// The generation that it reads.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The stream's header.
    pub fn header(&self) -> Option<Header> {
        self.header
    }

    /// The chip that was traced, if it is known.
    pub fn chip(&self) -> Option<Chip> {
        self.stream?.chip()
    }

    /// The activity at the start of this stream.
    pub fn activity(&self) -> Activity {
        Activity::new(self.arch, self.header, self.chip())
    }

    /// Hands each batch of tokens to `map`, on several threads at once, and then to `sink`, in stream order.
    ///
    /// `map` leaves its result in a scratch value, as in [`Decoder::read_map`].
    ///
    /// # Errors
    ///
    /// The first error of `sink`.
    pub fn decode<S: Default, E: Send>(
        mut self,
        map: impl Fn(&[Token], &mut S) + Sync,
        sink: impl FnMut(&[Token], &mut S) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut health = Health::new();
        let end = self.decoder().read_map(&mut self.source, checking(map), joining(&mut health, sink));
        Ok(self.conclude(Halt::settle(end)?, health))
    }

    /// As [`decode`](Self::decode), with the tokens in [`Columns`], which cost less to count and to filter. They hold
    /// every token, whatever [`only`](Self::only) says.
    ///
    /// # Errors
    ///
    /// The first error of `sink`.
    pub fn columns<S: Default, E: Send>(
        self,
        map: impl Fn(&Columns, &mut S) + Sync,
        mut sink: impl FnMut(&Columns, &mut S) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        self.pick(|_| 0, map, |_, _| {}, |columns, _, scratch| sink(columns, scratch))
    }

    /// Reads columns. `follow` and `sink` also get whole tokens: those that have one of their key's `flags`, and those
    /// that bear on health.
    fn pick<S: Default, E: Send>(
        self,
        flags: impl Fn(u8) -> u32,
        map: impl Fn(&Columns, &mut S) + Sync,
        mut follow: impl FnMut(&[Token], &mut S) + Send,
        mut sink: impl FnMut(&Columns, &[Token], &mut S) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let filter = Filter::of_flags(|key| flags(key) | self.arch.meaning().health.flags(key));
        self.read_columns(
            |columns, (picked, of_batch, scratch): &mut (Vec<Token>, Health, S)| {
                picked.clear();
                picked.extend(columns.select(&filter).map(TokenRef::token));
                of_batch.push(picked);
                map(columns, scratch);
            },
            |(picked, _, scratch)| follow(picked, scratch),
            |columns, (picked, of_batch, scratch), health| {
                health.append(of_batch);
                sink(columns, picked, scratch)
            },
        )
    }

    /// Hands each batch to `map`, on any thread, and then to `follow` and to `sink`. Those two go in stream order, but
    /// two threads can be in them at once.
    ///
    /// `sink` must give the health every token that bears on it. Those are among the tokens that state facts, so a caller
    /// that picks these anyway spares a pass over the columns.
    pub(crate) fn read_columns<S: Default, E: Send>(
        mut self,
        map: impl Fn(&Columns, &mut S) + Sync,
        mut follow: impl FnMut(&mut S) + Send,
        mut sink: impl FnMut(&Columns, &mut S, &mut Health) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut health = Health::new();
        let decoder = ColumnDecoder::with_kernel(self.arch, self.backend).starting_at(self.source.first_token);
        let end = decoder.read_in_stages(
            &mut self.source,
            map,
            |_, scratch| follow(scratch),
            |columns, scratch| sink(columns, scratch, &mut health).map_err(Halt::Sink),
        );
        Ok(self.conclude(Halt::settle(end)?, health))
    }

    /// As [`decode`](Self::decode), for the rare tokens that a [`Scanner`] finds. It sees no losses or stalls.
    ///
    /// # Errors
    ///
    /// The first error of `sink`.
    pub fn scan<S: Default, E: Send>(
        mut self,
        map: impl Fn(&[Capture], &mut S) + Sync,
        sink: impl FnMut(&[Capture], &mut S) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut health = Health::new();
        let scanner = Scanner::with_kernel(self.arch, self.backend).starting_at(self.source.first_token);
        let end = scanner.read_map(&mut self.source, checking(map), joining(&mut health, sink));
        Ok(self.conclude(Halt::settle(end)?, health))
    }

    /// Visits the stream's [steps](Step) with their times, down to the waves that were still running at its end.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn steps<E: Send>(self, visit: impl FnMut(u64, Step) -> Result<(), E> + Send) -> Result<Outcome, E> {
        let mut activity = self.activity();
        self.follow(&mut activity, visit)
    }

    /// As [`steps`](Self::steps), for a caller that wants the state in which `activity` is left.
    pub(crate) fn follow<E: Send>(
        self,
        activity: &mut Activity,
        mut visit: impl FnMut(u64, Step) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let mut failure = None;
        let flags = flags_for(activity, self.arch);
        let sink = |_: &Columns, tokens: &[Token], (): &mut ()| {
            activity.push(tokens, until_failure(&mut visit, &mut failure));
            failure.take().map_or(Ok(()), Err)
        };
        let mut outcome = self.pick(flags, |_, ()| {}, |_, ()| {}, sink)?;
        activity.finish(outcome.last_time(), until_failure(&mut visit, &mut failure));
        outcome.unfollowed_loads = activity.unfollowed_loads();
        failure.map_or(Ok(outcome), Err)
    }

    /// Lets `gather` make rows of the steps, and hands each batch's rows to `visit`, which must take them out. One thread
    /// can gather while another visits.
    pub(super) fn gather<Rows: Default, E: Send>(
        self,
        mut activity: Activity,
        mut gather: impl FnMut(Step, &mut Rows) + Send,
        mut visit: impl FnMut(&mut Rows) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let flags = flags_for(&activity, self.arch);
        let follow = |tokens: &[Token], rows: &mut Rows| {
            activity.push(
                tokens,
                #[inline(always)]
                |_, step| gather(step, rows),
            );
        };
        let mut outcome = self.pick(flags, |_, _| {}, follow, |_, _, rows| visit(rows))?;
        let mut last_rows = Rows::default();
        activity.finish(outcome.last_time(), |_, step| gather(step, &mut last_rows));
        outcome.unfollowed_loads = activity.unfollowed_loads();
        visit(&mut last_rows).map(|()| outcome)
    }

    /// Hands the tokens to `sink` until it breaks off, with the number of the batch's tokens that it took. Gives the
    /// health of the stream up to there, and the error that ended it before.
    pub(crate) fn decode_until<E: Send>(
        mut self,
        mut sink: impl FnMut(&[Token]) -> Result<ControlFlow<usize>, E> + Send,
    ) -> Result<(Health, Option<io::Error>), E> {
        let mut health = Health::new();
        let read = self.decoder().read(&mut self.source, |tokens| {
            let flow = sink(tokens).map_err(|error| Halt::Sink(Some(error)))?;
            health.push(&tokens[..flow.break_value().unwrap_or(tokens.len())]);
            match flow {
                Continue(()) => Ok(()),
                Break(_) => Err(Halt::Sink(None)),
            }
        });
        self.source.check_opening(self.arch, &mut health);
        match Halt::settle(read) {
            Ok(_) => Ok((health, self.source.error)),
            Err(None) => Ok((health, None)),
            Err(Some(error)) => Err(error),
        }
    }

    /// Decodes as the caller asks for batches, on the caller's thread.
    pub fn batches(self) -> Batches<'a> {
        Batches::new(self)
    }

    fn decoder(&mut self) -> Decoder {
        let decoder = Decoder::with_kernel(self.arch, self.backend).starting_at(self.source.first_token);
        match mem::take(&mut self.kinds) {
            Some(kinds) => decoder.only(kinds),
            None => decoder,
        }
    }

    fn conclude(self, end: End, mut health: Health) -> Outcome {
        self.source.check_opening(self.arch, &mut health);
        let Watched { error, blank, second_trace, stops_at_second_trace, .. } = self.source;
        let second_trace = second_trace.filter(|_| !stops_at_second_trace);
        Outcome { health, end, error, blank, second_trace, unfollowed_loads: 0 }
    }
}

impl fmt::Debug for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading").field("arch", &self.arch).field("backend", &self.backend).finish_non_exhaustive()
    }
}

/// By key: the bits of which a token needs one to tell `activity` anything.
fn flags_for(activity: &Activity, arch: Arch) -> impl Fn(u8) -> u32 + use<> {
    let read_keys = arch.keys_of(activity.own_kinds(arch));
    let with_facts = &arch.meaning().with_facts;
    move |key| if read_keys[usize::from(key)] { with_facts.flags(key) } else { 0 }
}

/// Hands steps to `visit` until it fails, and keeps its error.
fn until_failure<E>(
    visit: &mut impl FnMut(u64, Step) -> Result<(), E>,
    failure: &mut Option<E>,
) -> impl FnMut(u64, Step) {
    #[inline(always)]
    move |time, step| {
        if failure.is_none()
            && let Err(error) = visit(time, step)
        {
            *failure = Some(error);
        }
    }
}

/// Adds the check of a batch's health to `map`.
fn checking<R: Record, S>(map: impl Fn(&[R], &mut S) + Sync) -> impl Fn(&[R], &mut (Health, S)) + Sync {
    move |batch, (health, scratch)| {
        health.push(batch);
        map(batch, scratch);
    }
}

/// Adds the joining of a batch's health to `sink`.
fn joining<R, S, E>(
    health: &mut Health,
    mut sink: impl FnMut(&[R], &mut S) -> Result<(), E> + Send,
) -> impl FnMut(&[R], &mut (Health, S)) -> Result<(), Halt<E>> + Send {
    move |batch, (of_batch, scratch)| {
        health.append(of_batch);
        sink(batch, scratch).map_err(Halt::Sink)
    }
}

/// A sink's error, in the form that [`Decoder::read_map`] asks for.
enum Halt<E> {
    Sink(E),
}

impl<E> Halt<E> {
    fn settle(read: Result<End, Self>) -> Result<End, E> {
        read.map_err(|Self::Sink(error)| error)
    }
}

impl<E> From<io::Error> for Halt<E> {
    fn from(_: io::Error) -> Self {
        unreachable!("a watched reader keeps its errors")
    }
}
