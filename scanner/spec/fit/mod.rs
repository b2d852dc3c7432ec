//! Holds a spec against real traces, and searches for the changes that make it fit.
//!
//! A token that is read with a wrong length leaves the next one starting at the wrong bit. What is read then is noise
//! until the framing falls in step again by chance, and noise contradicts itself: it starts waves that never end, and
//! gives instructions to slots that have no wave. A right spec gives no contradictions on a whole trace.

mod baseline;
mod candidates;
mod first;
mod guess;
mod keys;
mod race;
mod report;
mod score;
mod search;
mod suggestion;
mod walk;

use std::io::{self, Read};

use baseline::Baseline;
use guess::{Change, Guess, Model};
use keys::Keys;
pub use report::{Contradiction, Contradictions, FitReport, ShownToken, Sign, Undecided};
pub use suggestion::Suggestion;
use walk::{Trace, Widths};

use crate::container::Stream;
use crate::token::Arch;

/// Holds a generation against traces.
///
/// ```
/// use sqtt::container::Opener;
/// use sqtt::spec::{Fit, Spec};
///
/// # let trace = std::io::Cursor::new(sqtt::Synth::new("gfx12".parse()?).bytes(4096).to_vec());
/// let arch = Spec::parse("mine", "extends = 'gfx12'\ntokens.INST = { like = 'INST', bits = 24 }")?.arch();
/// let mut fit = Fit::new(arch);
/// for stream in Opener::new().force_arch(arch).read("trace", trace) {
///     fit.add(&stream?)?;
/// }
/// let best = &fit.report().suggestions[0];
/// assert_eq!((best.stated, best.bits), (Some(("INST", 24)), 20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Fit {
    arch: Arch,
    traces: Vec<Trace>,
    bytes: u64,
    is_partial: bool,
}

impl Fit {
    /// The most bytes of all streams together that are looked at. They are kept in memory.
    pub const BYTE_LIMIT: u64 = 32 << 20;

    /// No traces yet.
    pub fn new(arch: Arch) -> Self {
        Self { arch, traces: Vec::new(), bytes: 0, is_partial: false }
    }

    /// Reads a stream, as far as [the limit](Self::BYTE_LIMIT) allows. Open it as this generation, with
    /// [`Opener::force_arch`](crate::container::Opener::force_arch).
    ///
    /// # Errors
    ///
    /// The stream could not be read. It is then left out.
    pub fn add(&mut self, stream: &Stream) -> io::Result<()> {
        let room = Self::BYTE_LIMIT - self.bytes;
        let mut bytes = Vec::new();
        stream.reader()?.take(room + 1).read_to_end(&mut bytes)?;
        let is_whole = bytes.len() as u64 <= room;
        bytes.truncate(room as usize);
        self.is_partial |= !is_whole;
        self.bytes += bytes.len() as u64;
        if !bytes.is_empty() {
            bytes.extend([0; Trace::PADDING]);
            let traced_unit = self.arch.meaning().traced_unit(stream.header());
            self.traces.push(Trace {
                name: stream.to_string(),
                bytes,
                first_token: stream.first_token(),
                traced_unit,
                is_whole,
            });
        }
        Ok(())
    }

    /// Counts the contradictions, and searches for what removes them.
    pub fn report(&self) -> FitReport {
        let stated = Guess::of(self.arch);
        let widths = self.widths();
        let baseline = Baseline::new(stated.clone(), &self.traces, widths);
        let contradictions = baseline.contradictions();
        let outcome = search::search(baseline);
        FitReport {
            streams: self.traces.len(),
            bytes: self.bytes,
            is_partial: self.is_partial,
            pairs_waves: stated.checks().admits(Sign::EndWithoutStart),
            contradictions,
            first: first::first_contradiction(&stated, &self.traces, widths),
            suggestions: self.suggestions(&outcome, contradictions),
            misplaced: outcome.changes.iter().filter_map(|change| self.misplaced(change)).collect(),
            left: outcome.mended.contradictions(),
            undecided: self.undecided(&outcome),
            unused: self.unused(outcome.mended.keys),
        }
    }

    /// The changes that alter a length or claim keys. The others only lent a row a meaning.
    fn suggestions(&self, outcome: &search::Outcome<'_>, mut before: Contradictions) -> Vec<Suggestion> {
        let alters = |change: &Change| self.row_of(change).is_none_or(|stated| stated.row.bits != change.shape.bits);
        let (suggested, lent): (Vec<Change>, Vec<Change>) = outcome.changes.iter().copied().partition(alters);
        let mut guess = lent.iter().fold(Guess::of(self.arch), |guess, change| guess.with(change));
        let mut suggestions = Vec::new();
        for (number, change) in (1..).zip(&suggested) {
            guess = guess.with(change);
            let after = match number == suggested.len() {
                true => outcome.mended.contradictions(),
                false => Baseline::new(guess.clone(), &self.traces, self.widths()).contradictions(),
            };
            suggestions.push(Suggestion::new(self.arch, change, [before, after]));
            before = after;
        }
        suggestions
    }

    /// The row and the generation that lent it fields, if that is all that `change` does.
    fn misplaced(&self, change: &Change) -> Option<(&'static str, Arch)> {
        let stated = self.row_of(change).filter(|stated| stated.row.bits == change.shape.bits)?;
        let lender = change.shape.model.filter(|model| model.arch != self.arch)?;
        Some((stated.row.name, lender.arch))
    }

    fn undecided(&self, outcome: &search::Outcome<'_>) -> Vec<Undecided> {
        let mut undecided: Vec<Undecided> = Vec::new();
        for tie in &outcome.ties {
            let Some(pattern) = tie.keys.pattern() else { continue };
            let present = outcome.mended.guess.shapes[usize::from(pattern.value)];
            let pattern = pattern.digits();
            if present.is_unknown || present.bits == tie.shape.bits {
                continue;
            }
            match undecided.iter_mut().find(|known| known.pattern == pattern) {
                Some(known) => known.lengths.push(tie.shape.bits),
                None => {
                    let row = self.row_of(tie).map(|stated| stated.row.name);
                    undecided.push(Undecided { pattern, row, lengths: vec![present.bits, tie.shape.bits] });
                }
            }
        }
        for each in &mut undecided {
            each.lengths.sort_unstable();
            each.lengths.dedup();
        }
        undecided
    }

    /// The names of the rows that have none of the keys in `used`. Of rows that share a name, the newest speaks for all.
    fn unused(&self, used: Keys) -> Vec<&'static str> {
        let mut rows: Vec<Model> = Model::all(self.arch).collect();
        rows.dedup_by_key(|model| model.row.name);
        rows.iter().filter(|model| !model.keys().meets(used)).map(|model| model.row.name).collect()
    }

    /// The spec's own row for the keys that `change` is about.
    fn row_of(&self, change: &Change) -> Option<Model> {
        change.keys.iter().find_map(|key| Model::of_key(self.arch, key))
    }

    /// Wide enough for this generation and for any that may lend it a row.
    fn widths(&self) -> Widths {
        let all = || Arch::all().iter().chain([&self.arch]).map(|arch| arch.meaning().location_widths());
        Widths(std::array::from_fn(|part| all().map(|widths| widths[part]).max().unwrap_or(0)))
    }
}

impl std::fmt::Debug for Fit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fit").field("arch", &self.arch).field("bytes", &self.bytes).finish_non_exhaustive()
    }
}
