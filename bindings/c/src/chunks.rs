//! A stream that comes as numbered chunks: the quick scan, and cutting a trace out of one chunk.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use sqtt::{Activity, Capture, Decoder, Header, Health, Scanner, Skimmer, Step};

use crate::callbacks::{Callback, TraceCallback};
use crate::handle::lock;
use crate::{Status, convert};

/// The number of chunks whose starting state is kept.
const KEPT: u64 = 1024;
/// A chunk gives up on the one before it when no chunk at all has been finished for this long.
const TIMEOUT: Duration = Duration::from_secs(1);
/// The bytes that are scanned at a time. Their captures then stay in the cache.
const PIECE: usize = 256 << 10;

/// What a chunk hands on to the next.
#[derive(Clone)]
struct State {
    header: Header,
    activity: Activity,
    skimmer: Arc<Skimmer>,
}

impl State {
    /// The state at the start of a stream.
    fn of_stream(data: &[u8]) -> Result<Self, Status> {
        let header = Header::detect(data).map_err(|_| Status::INVALID_SHADER_DATA)?;
        let activity = Activity::new(header.arch(), Some(header), None).with_every_stage();
        Ok(Self { header, activity, skimmer: Arc::new(Skimmer::new(header.arch())) })
    }
}

/// The state at the start of a chunk. There is none while no chunk has had a header that is known.
type Start = Option<Arc<State>>;

#[derive(Default)]
pub(crate) struct Chunks {
    progress: Mutex<Progress>,
    finished: Condvar,
}

#[derive(Default)]
struct Progress {
    /// By a chunk's number modulo [`KEPT`]: its whole number and its start.
    starts: HashMap<u64, (u64, Start)>,
    /// The latest header, by which a chunk can be scanned before its turn.
    header: Option<Header>,
}

impl Progress {
    /// `None` if the chunk before has not been scanned, or its state is no longer kept.
    fn start_of(&self, chunk: u64) -> Option<Start> {
        if chunk == 0 {
            return Some(None);
        }
        let (number, start) = self.starts.get(&(chunk % KEPT))?;
        (*number == chunk).then(|| start.clone())
    }
}

impl Chunks {
    /// Sends the dispatches and the pipeline events of one chunk.
    pub(crate) fn scan(&self, chunk: u64, data: &[u8], client: Callback<TraceCallback>) -> Result<(), Status> {
        let progress = lock(&self.progress);
        let ready = progress.start_of(chunk);
        let likely_header = progress.header;
        drop(progress);

        // The scan itself needs nothing but the generation, so it runs beside that of the chunk before.
        let early = likely_header.filter(|_| ready.is_none()).map(|header| {
            let mut found = Vec::new();
            scan_in_pieces(header, data, 0, |captures| found.extend_from_slice(captures));
            (header, found)
        });
        let start = ready.map_or_else(|| self.wait_for(chunk), Ok)?;
        let opens_stream = start.is_none();
        let mut state = match start {
            Some(state) => State::clone(&state),
            None => State::of_stream(data).inspect_err(|_| self.hand_on(chunk, None))?,
        };
        let header = state.header;
        let mut is_damaged = false;
        let mut first_token = 0;
        if opens_stream {
            lock(&self.progress).header = Some(header);
            first_token = header.first_token();
            is_damaged = opens_badly(header, &data[first_token..]);
        }

        let events = convert::Events::new(header.arch());
        let mut result = Ok(());
        // After a callback has failed, the state is still followed, so that later chunks are right.
        let mut take = |captures: &[Capture]| {
            let unknown_tokens = state.skimmer.push(&mut state.activity, captures, |step| match step {
                _ if result.is_err() => {}
                Step::Dispatched(launch) => result = client.send(&mut [convert::dispatch(launch.dispatch())]),
                Step::Event(event) => result = client.send(events.in_pipe(event).as_mut_slice()),
                _ => {}
            });
            is_damaged |= unknown_tokens > 0;
        };
        match early {
            Some((scanned_as, found)) if scanned_as.arch() == header.arch() && !opens_stream => take(&found),
            _ => scan_in_pieces(header, data, first_token, take),
        }
        self.hand_on(chunk, Some(Arc::new(state)));
        result?;
        if is_damaged { Err(Status::INVALID_SHADER_DATA) } else { Ok(()) }
    }

    /// A trace that holds `bytes` of one chunk, and decodes by itself. The chunk before must have been scanned.
    pub(crate) fn cut(&self, chunk: u64, data: &[u8], bytes: Range<usize>) -> Result<Vec<u8>, Status> {
        let start = lock(&self.progress).start_of(chunk).ok_or(Status::INVALID_ARGUMENT)?;
        let (State { header, activity, .. }, first_token) = match start {
            Some(state) => (State::clone(&state), 0),
            None => {
                let state = State::of_stream(data)?;
                let first_token = state.header.first_token();
                (state, first_token)
            }
        };
        let among_tokens = bytes.start.saturating_sub(first_token)..bytes.end - first_token;
        sqtt::excerpt(header, activity, &data[first_token..], among_tokens).map_err(|_| Status::NOT_IMPLEMENTED)
    }

    fn wait_for(&self, chunk: u64) -> Result<Start, Status> {
        let mut progress = lock(&self.progress);
        let mut timed_out = false;
        loop {
            match progress.start_of(chunk) {
                Some(start) => return Ok(start),
                None if timed_out => return Err(Status::OUT_OF_RESOURCES),
                None => {}
            }
            let (guard, wait) = self.finished.wait_timeout(progress, TIMEOUT).unwrap_or_else(PoisonError::into_inner);
            progress = guard;
            timed_out = wait.timed_out();
        }
    }

    fn hand_on(&self, chunk: u64, state: Start) {
        let next = chunk.wrapping_add(1);
        lock(&self.progress).starts.insert(next % KEPT, (next, state));
        self.finished.notify_all();
    }
}

fn scan_in_pieces(header: Header, data: &[u8], first_token: usize, mut take: impl FnMut(&[Capture])) {
    let mut scanner = Scanner::new(header.arch()).starting_at(first_token as u64);
    let mut captures = Vec::new();
    for piece in data[first_token..].chunks(PIECE) {
        scanner.feed(piece, &mut captures);
        take(&captures);
        captures.clear();
    }
    scanner.finish(&mut captures);
    take(&captures);
}

/// Whether the opening has tokens that no hardware writes, which a scan does not report.
///
/// Any token may come first, since a client can start a stream at any of its buffers.
fn opens_badly(header: Header, tokens: &[u8]) -> bool {
    let mut opening = Vec::new();
    Decoder::new(header.arch()).feed(&tokens[..tokens.len().min(Health::OPENING_BYTES)], &mut opening);
    let mut health = Health::new();
    health.push(&opening);
    health.damage().is_some()
}
