//! Puts waves in the order of their first tokens.

use std::collections::VecDeque;

use super::{Wave, WaveChange, WaveTracker};
use crate::{Arch, Kind, Token};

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
    tracker: WaveTracker,
    queue: Queue,
}

#[derive(Clone, Default)]
struct Queue {
    /// The waves from number `first` on. One that is still running is `None`.
    held: VecDeque<Option<Wave>>,
    first: u64,
}

impl Waves {
    /// The most waves that are held back behind one that has not ended.
    pub const HOLD_LIMIT: usize = 500_000;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { tracker: WaveTracker::new(arch), queue: Queue::default() }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        WaveTracker::kinds(arch)
    }

    /// Takes in the stream's next tokens, and appends the waves whose turn has come.
    pub fn push(&mut self, tokens: &[Token], waves: &mut Vec<Wave>) {
        self.tracker.push(tokens, |change| self.queue.apply(change, waves));
        self.queue.release(waves);
    }

    /// Ends the stream, and appends the rest.
    pub fn finish(mut self, waves: &mut Vec<Wave>) {
        self.tracker.finish(|change| self.queue.apply(change, waves));
        self.queue.release(waves);
    }
}

impl Queue {
    #[inline]
    fn apply(&mut self, change: WaveChange, waves: &mut Vec<Wave>) {
        match change {
            WaveChange::Started(_) => self.append(None, waves),
            WaveChange::Ended(wave) if !wave.has_start => self.append(Some(wave), waves),
            WaveChange::Ended(wave) => match wave.index.checked_sub(self.first) {
                Some(position) => self.held[position as usize] = Some(wave),
                None => self.list_overtaken(wave, waves),
            },
        }
    }

    #[inline]
    fn append(&mut self, wave: Option<Wave>, waves: &mut Vec<Wave>) {
        if self.held.len() > Waves::HOLD_LIMIT {
            self.make_room(waves);
        }
        self.held.push_back(wave);
    }

    #[cold]
    fn make_room(&mut self, waves: &mut Vec<Wave>) {
        waves.extend(self.held.pop_front().flatten());
        self.first += 1;
    }

    /// Releases the others first, so that the order does not depend on where batches end.
    #[cold]
    fn list_overtaken(&mut self, wave: Wave, waves: &mut Vec<Wave>) {
        self.release(waves);
        waves.push(wave);
    }

    fn release(&mut self, waves: &mut Vec<Wave>) {
        while let Some(&Some(wave)) = self.held.front() {
            waves.push(wave);
            self.held.pop_front();
            self.first += 1;
        }
    }
}
