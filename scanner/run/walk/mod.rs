//! The walk: follows each traced wave through its code, beside its records, and so gives each record an address.

mod follow;
mod piece;
mod program;
mod site;
mod source;
mod waits;
mod waves;

use std::convert::Infallible;
use std::fmt;

pub use piece::{Misfit, Piece};
pub(crate) use program::usual_class;
pub use site::Site;
pub use source::{CodeSource, StreamCode, Texts};
pub use waits::Waits;
use waves::Walker;

use super::{KernelTable, Outcome, Reading};
use crate::analysis::records::{Events, Findings, Found, GpuAddress, Preparer, Recorder};
use crate::analysis::{Activity, Instructions, Step};
use crate::code::{Code, CodeError};
use crate::container::Stream;
use crate::tables::Kind;
use crate::tables::meaning::Role;
use crate::token::{Arch, Chip, Header, Index, Token};

/// What a [`Walk`] finds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Walked<'a> {
    /// A step of the stream's [`Activity`], with its time.
    Step(u64, Step<'a>),
    /// The next records of one traced wave.
    Piece(Piece<'a>),
}

/// Turns the tokens of one stream into its steps, and into the records of its traced waves with their addresses.
///
/// Its memory follows the waves that run at once and the code that they reach. [`Reading::walk`] runs one on all
/// threads. A caller can also pull batches, and push them in:
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use sqtt::{Reading, Walk, Walked};
///
/// # let stream = sqtt::container::Opener::new().open("samples/matmul").next().unwrap()?;
/// let mut longest_stall = 0;
/// let mut visit = |walked: Walked| {
///     if let Walked::Piece(piece) = walked {
///         let placed = piece.records().iter().filter(|record| piece.site(record).is_some());
///         longest_stall = placed.map(|record| record.stall()).fold(longest_stall, u64::max);
///     }
/// };
/// let mut walk = Walk::of(&stream);
/// let mut batches = Reading::new(&stream).batches();
/// while let Some(tokens) = batches.next_batch() {
///     walk.push(tokens, &mut visit);
/// }
/// walk.finish(batches.finish().last_time(), &mut visit);
/// assert!(longest_stall > 0);
/// # Ok(()) }
/// ```
#[must_use]
pub struct Walk<S = StreamCode> {
    preparer: Preparer,
    events: Events,
    recorder: Recorder,
    findings: Findings,
    walker: Walker<S>,
}

impl Walk {
    /// The most instructions that one walk tells apart. Records at any further ones get no address, and a
    /// [code error](Self::code_errors) says so.
    pub const INSTRUCTION_LIMIT: usize = 1 << 18;

    /// A walk of `stream`, over the code that is found for it.
    pub fn of(stream: &Stream) -> Self {
        let source = StreamCode::new(stream.code().clone());
        Self::new(stream.arch(), stream.header(), stream.chip(), source, KernelTable::of(stream))
    }

    /// The kinds of token that a walk reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        let own = Index::kinds(arch, |role| matches!(role, Role::Ready { .. } | Role::ProgramCounter { .. }));
        own.chain(Activity::kinds(arch)).chain(Instructions::kinds(arch))
    }
}

impl<T: FnMut(GpuAddress) -> Option<(u32, String)>> Walk<Texts<T>> {
    /// A walk over code that `texts` supplies: the length in bytes and LLVM's text of the instruction at an address.
    ///
    /// It is asked when a wave comes to an address, and only once. Whatever it answers, the walk ends, and gives every
    /// record.
    pub fn with_texts(arch: Arch, header: Option<Header>, chip: Option<Chip>, texts: T) -> Self {
        Self::new(arch, header, chip, Texts::new(arch, chip, texts), KernelTable::new())
    }
}

impl<S: CodeSource> Walk<S> {
    fn new(arch: Arch, header: Option<Header>, chip: Option<Chip>, source: S, kernels: KernelTable) -> Self {
        Self {
            preparer: Preparer::new(arch),
            events: Events::default(),
            recorder: Recorder::new(arch, header, chip),
            findings: Findings::default(),
            walker: Walker::new(arch, header, source, kernels),
        }
    }

    /// Hands on a wave's records about this many at a time, instead of 160. Each takes 32 bytes meanwhile.
    pub fn piece_len(mut self, records: usize) -> Self {
        self.recorder.set_piece_len(records);
        self
    }

    /// Gives each wave as one piece. Memory then grows with the length of the waves.
    pub fn whole_waves(self) -> Self {
        self.piece_len(usize::MAX)
    }

    /// Visits only pieces, which spares keeping the steps.
    pub(crate) fn without_steps(mut self) -> Self {
        self.findings.omits_steps = true;
        self
    }

    /// Takes in the stream's next tokens.
    pub fn push(&mut self, tokens: &[Token], mut visit: impl FnMut(Walked)) {
        /// The events of this many tokens stay in the cache.
        const BATCH: usize = 1 << 14;
        for batch in tokens.chunks(BATCH) {
            self.preparer.prepare(batch, &mut self.events);
            self.recorder.push(&mut self.events, &mut self.findings);
            let Ok(()) = self.walker.visit(&mut self.findings, never_failing(&mut visit));
        }
    }

    /// Ends the stream, whose last token came at `last_time`, and visits what is left of its waves, oldest first.
    pub fn finish(&mut self, last_time: u64, mut visit: impl FnMut(Walked)) {
        let Ok(()) = self.try_finish(last_time, never_failing(&mut visit));
    }

    fn try_finish<E>(&mut self, last_time: u64, visit: impl FnMut(Walked) -> Result<(), E>) -> Result<(), E> {
        self.recorder.finish(last_time, &mut self.findings);
        self.walker.visit(&mut self.findings, visit)
    }

    pub(crate) fn activity(&self) -> &Activity {
        self.recorder.activity()
    }

    /// Whether there has been a register write or an event.
    #[cfg(feature = "report")]
    pub(crate) fn has_captures(&self) -> bool {
        self.recorder.has_captures()
    }

    /// The kernels of the traced waves so far.
    pub fn kernels(&self) -> &KernelTable {
        &self.walker.kernels
    }

    /// Why code that should have been there could not be read.
    pub fn code_errors(&self) -> &[CodeError] {
        self.walker.errors()
    }
}

impl<S> fmt::Debug for Walk<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Walk").finish_non_exhaustive()
    }
}

impl Reading<'_> {
    /// Visits the stream's steps, and the records of its traced waves with their addresses, in one pass.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn walk<E: Send>(self, visit: impl FnMut(Walked) -> Result<(), E> + Send) -> Result<Outcome, E> {
        let mut walk = self.walker();
        self.walk_with(&mut walk, visit)
    }

    /// The walk at the start of this stream. Bare tokens have no code.
    pub fn walker(&self) -> Walk {
        let without_code =
            || Walk::new(self.arch(), self.header(), None, StreamCode::new(Code::default()), KernelTable::new());
        self.stream().map_or_else(without_code, Walk::of)
    }

    /// As [`walk`](Self::walk), for a caller that sets up the walk itself, or wants to look at it afterwards.
    ///
    /// # Errors
    ///
    /// The first error of `visit`.
    pub fn walk_with<S: CodeSource + Send, E: Send>(
        self,
        walk: &mut Walk<S>,
        mut visit: impl FnMut(Walked) -> Result<(), E> + Send,
    ) -> Result<Outcome, E> {
        let Walk { preparer, recorder, walker, findings: Findings { omits_steps, .. }, .. } = walk;
        let mut outcome = self.read_columns(
            |columns, (events, _): &mut (Events, Findings)| preparer.prepare(columns, events),
            |(events, findings)| {
                findings.omits_steps = *omits_steps;
                recorder.push(events, findings);
            },
            |_, (events, findings), health| {
                health.push(events.whole_tokens());
                walker.visit(findings, &mut visit)
            },
        )?;
        walk.try_finish(outcome.last_time(), visit)?;
        outcome.unfollowed_loads = walk.activity().unfollowed_loads();
        Ok(outcome)
    }
}

impl<S: CodeSource> Walker<S> {
    /// Takes a recorder's findings out, and through the code to the caller.
    fn visit<E>(&mut self, findings: &mut Findings, mut visit: impl FnMut(Walked) -> Result<(), E>) -> Result<(), E> {
        findings.take_each(|found| match found {
            Found::Step(time, step) => visit(Walked::Step(time, step)),
            Found::Records(stretch) => self.walk(stretch).map_or(Ok(()), |piece| visit(Walked::Piece(piece))),
        })
    }
}

fn never_failing(visit: &mut impl FnMut(Walked)) -> impl FnMut(Walked) -> Result<(), Infallible> {
    |walked| {
        visit(walked);
        Ok(())
    }
}
