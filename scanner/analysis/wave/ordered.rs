//! Puts waves in the order of their first tokens.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use super::Wave;
use super::pairing::{Pairing, Store};
use crate::tables::Kind;
use crate::token::{Arch, Token};

/// Lists the waves of one stream in the order of their first tokens.
///
/// A wave is listed once it has ended, so one that runs on holds back those after it. When
/// [`HOLD_LIMIT`](Self::HOLD_LIMIT) later waves have appeared, they go ahead, and it is listed when it ends.
///
/// ```
/// # fn main() -> std::io::Result<()> {
/// # let (arch, stream) = (sqtt::Arch::all()[0], &[0_u8; 0][..]);
/// use sqtt::{Decoder, Waves};
///
/// let (mut waves, mut found) = (Waves::new(arch), Vec::new());
/// Decoder::new(arch).only(Waves::kinds(arch)).read(stream, |tokens| {
///     waves.push(tokens, &mut found);
///     std::io::Result::Ok(())
/// })?;
/// waves.finish(&mut found);
/// println!("{:?}", found.iter().filter_map(|wave| wave.lifetime()).max());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Waves {
    pairing: Pairing,
    queue: Queue,
}

/// The waves that have not been listed. A ticket is a wave's index, plus 1.
#[derive(Clone, Default)]
struct Queue {
    /// Successive waves, from the one with the index `first`. Those before the position `front` have left the queue.
    waves: Vec<Wave>,
    first: u64,
    front: usize,
    overtaken: BTreeMap<u64, Wave>,
}

impl Waves {
    /// The most waves that are held back behind one that has not ended.
    pub const HOLD_LIMIT: usize = 200_000;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { pairing: Pairing::new(arch), queue: Queue::default() }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Pairing::kinds(arch)
    }

    /// Takes in the stream's next tokens, and appends the waves whose turn has come.
    pub fn push(&mut self, tokens: &[Token], waves: &mut Vec<Wave>) {
        self.pairing.push(tokens, &mut Listing { queue: &mut self.queue, listed: waves });
        self.queue.release(waves);
    }

    /// Ends the stream, and appends the rest.
    pub fn finish(self, waves: &mut Vec<Wave>) {
        let Queue { waves: queued, front, overtaken, .. } = self.queue;
        let rest = overtaken.values().chain(&queued[front..]);
        waves.extend(rest.map(|wave| wave.ending(wave.end())));
    }
}

impl Queue {
    /// Lists the waves up to the first that is running.
    fn release(&mut self, listed: &mut Vec<Wave>) {
        let held = &self.waves[self.front..];
        let ready = held.iter().position(|wave| wave.running).unwrap_or(held.len());
        listed.extend_from_slice(&held[..ready]);
        self.front += ready;
        // Moving the rest down only once a fifth has left keeps both the moves and the spare room in proportion.
        if 5 * self.front >= self.waves.len() {
            self.waves.drain(..self.front);
            self.first += std::mem::take(&mut self.front) as u64;
        }
    }
}

/// Each rare step releases what it can first, so that the order does not depend on where batches end.
struct Listing<'a> {
    queue: &'a mut Queue,
    listed: &'a mut Vec<Wave>,
}

impl Listing<'_> {
    #[inline(always)]
    fn append(&mut self, wave: Wave) {
        if self.queue.waves.len() - self.queue.front > Waves::HOLD_LIMIT {
            self.make_room();
        }
        self.queue.waves.push(wave);
    }

    #[cold]
    fn make_room(&mut self) {
        let queue = &mut *self.queue;
        if let Some(&oldest) = queue.waves.get(queue.front).filter(|wave| wave.running) {
            queue.overtaken.insert(oldest.index, oldest);
            queue.front += 1;
        }
        queue.release(self.listed);
    }

    #[cold]
    fn close_overtaken(&mut self, index: u64, end: Option<u64>) {
        self.queue.release(self.listed);
        self.listed.extend(self.queue.overtaken.remove(&index).map(|wave| wave.ending(end)));
    }
}

impl Store for Listing<'_> {
    #[inline(always)]
    fn open(&mut self, wave: Wave) -> NonZeroU64 {
        self.append(wave);
        NonZeroU64::MIN.saturating_add(wave.index)
    }

    #[inline(always)]
    fn close(&mut self, ticket: NonZeroU64, end: Option<u64>) {
        let (index, queue) = (ticket.get() - 1, &mut *self.queue);
        if index < queue.first + queue.front as u64 {
            return self.close_overtaken(index, end);
        }
        let wave = &mut queue.waves[(index - queue.first) as usize];
        *wave = wave.ending(end);
    }

    #[inline(always)]
    fn add_ended(&mut self, wave: Wave) {
        self.append(wave);
    }
}
