//! Whether a run is whole, and what to do if it is not.

use std::ops::Range;

use super::Engine;
use crate::analysis::Damage;
use crate::token::Position;

/// One finding about a run as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Some streams could not be opened, or read to their end.
    #[non_exhaustive]
    Unreadable {
        /// Their engines.
        engines: Vec<Option<u32>>,
    },
    /// Some streams do not look like tokens of their generation.
    #[non_exhaustive]
    Damaged {
        /// Their engines.
        engines: Vec<Option<u32>>,
        /// The first sign of it in the first of them.
        first: Damage,
    },
    /// The streams hold nothing but headers, padding and the passing of time.
    OnlyPadding,
    /// The hardware dropped tokens.
    #[non_exhaustive]
    DataLost {
        /// The engines that did.
        engines: Vec<Option<u32>>,
        /// How often, in all.
        losses: u64,
        /// The first loss in the first of them.
        first: Position,
    },
    /// No wave started or ended.
    #[non_exhaustive]
    NoWaves {
        /// The most dispatches that any engine saw.
        dispatches: u64,
    },
    /// Waves were still running when their stream ended.
    #[non_exhaustive]
    Unfinished {
        /// Their engines.
        engines: Vec<Option<u32>>,
        /// How many there were.
        waves: u64,
    },
    /// Tracing held up the GPU.
    #[non_exhaustive]
    Stalled {
        /// The engines in which it did.
        engines: Vec<Option<u32>>,
        /// How often, in all.
        stalls: u64,
        /// For how long, in all.
        cycles: u64,
    },
    /// There are waves, but no engine has an instruction token.
    NoInstructions,
    /// None of the other verdicts applies.
    Complete,
    /// A stretch of some streams is all zeros, with tokens after it.
    #[non_exhaustive]
    Blank {
        /// Their engines.
        engines: Vec<Option<u32>>,
        /// The first such stretch in the first of them, in bytes.
        first: Range<u64>,
    },
    /// Waves lost their slot to another before they ended, or ended without a start. So tokens are missing.
    #[non_exhaustive]
    Unpaired {
        /// Their engines.
        engines: Vec<Option<u32>>,
        /// How many have no end, leaving out the [unfinished](Self::Unfinished) ones.
        without_end: u64,
        /// How many have no start.
        without_start: u64,
    },
    /// Some streams have fewer dispatches than others, although every engine sees each dispatch.
    #[non_exhaustive]
    StopsEarly {
        /// Their engines.
        engines: Vec<Option<u32>>,
        /// The most dispatches that any engine saw.
        dispatches: u64,
    },
}

impl Verdict {
    /// The name in lower case, such as `data_lost`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "unreadable",
            Self::Damaged { .. } => "damaged",
            Self::OnlyPadding => "only_padding",
            Self::DataLost { .. } => "data_lost",
            Self::NoWaves { .. } => "no_waves",
            Self::Unfinished { .. } => "unfinished",
            Self::Stalled { .. } => "stalled",
            Self::NoInstructions => "no_instructions",
            Self::Complete => "complete",
            Self::Blank { .. } => "blank",
            Self::Unpaired { .. } => "unpaired",
            Self::StopsEarly { .. } => "stops_early",
        }
    }

    /// The engines that it concerns. There are none if it concerns the whole run.
    pub fn engines(&self) -> &[Option<u32>] {
        match self {
            Self::Unreadable { engines }
            | Self::Damaged { engines, .. }
            | Self::DataLost { engines, .. }
            | Self::Unfinished { engines, .. }
            | Self::Blank { engines, .. }
            | Self::Unpaired { engines, .. }
            | Self::StopsEarly { engines, .. }
            | Self::Stalled { engines, .. } => engines,
            Self::OnlyPadding | Self::NoWaves { .. } | Self::NoInstructions | Self::Complete => &[],
        }
    }

    /// What a user can do about it.
    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "Copy the files again, or wait until the capture has ended.",
            Self::Damaged { .. } => "Do not trust the figures. Check that the file is a trace of this generation.",
            Self::OnlyPadding => "Check that the program dispatches a kernel while tracing is on, on the traced GPU.",
            Self::DataLost { .. } => "Counts are too low. Capture again with fewer engines, SIMDs or kinds of token.",
            Self::NoWaves { dispatches: 0 } => "Check the capture's kernel filter and its range of dispatches.",
            Self::NoWaves { .. } => "A small grid uses few engines: trace all of them, or launch more workgroups.",
            Self::Unfinished { .. } => "Capture again with a larger buffer, or trace a shorter dispatch.",
            Self::Stalled { .. } => "Times are too long. Capture again with fewer SIMDs or kinds of token.",
            Self::NoInstructions => "For instructions, turn their tracing on and target a unit that runs waves.",
            Self::Blank { .. } => {
                "Counts are too low, and later times too early. Copy the files again, or capture again."
            }
            Self::Unpaired { .. } => "Counts are too low. Either tracing began while waves ran, or data is missing.",
            Self::StopsEarly { .. } => "Counts are too low. Copy the files again, or capture with a larger buffer.",
            Self::Complete => "See it over time with `sqtt timeline`, or wave by wave with `sqtt waves`.",
        }
    }

    /// All that apply, the gravest first. The run also has the `unread` engines, whose streams could not be opened.
    pub(super) fn of(all: &[Engine], unread: &[Option<u32>], has_instructions: bool) -> Vec<Self> {
        let mut found = Vec::from_iter([unreadable(all, unread), damaged(all)].into_iter().flatten());
        if all.iter().all(|engine| engine.health().damage().is_some()) {
            // Arbitrary bytes show every other trouble too.
            return found;
        }
        let lost = data_lost(all);
        let stalled = stalled(all);
        let has_waves = all.iter().any(Engine::has_waves);
        let has_content = has_waves || has_instructions || all.iter().any(|engine| engine.has_captures);
        let is_padding = !has_content && lost.is_none() && stalled.is_none();
        let dispatches = all.iter().map(|engine| engine.dispatches).max().unwrap_or(0);
        let stops_early = |engine: &Engine| engine.dispatches < dispatches && engine.error().is_none();
        let unfinished = total(all, |engine| engine.unpaired.unfinished);
        let others = [
            is_padding.then_some(Self::OnlyPadding),
            blank(all),
            lost,
            engines_that(all, stops_early).map(|engines| Self::StopsEarly { engines, dispatches }),
            unpaired(all),
            (!has_waves && !is_padding).then_some(Self::NoWaves { dispatches }),
            engines_that(all, |engine| engine.unpaired.unfinished > 0)
                .map(|engines| Self::Unfinished { engines, waves: unfinished }),
            stalled,
            (has_waves && !has_instructions).then_some(Self::NoInstructions),
        ];
        found.extend(others.into_iter().flatten());
        if found.is_empty() { vec![Self::Complete] } else { found }
    }
}

/// The numbers of the engines that pass `test`, if any do.
fn engines_that(all: &[Engine], test: impl Fn(&Engine) -> bool) -> Option<Vec<Option<u32>>> {
    let engines: Vec<_> = all.iter().filter(|engine| test(engine)).map(|engine| engine.number).collect();
    (!engines.is_empty()).then_some(engines)
}

fn total(all: &[Engine], count: impl Fn(&Engine) -> u64) -> u64 {
    all.iter().map(count).fold(0, u64::saturating_add)
}

fn unreadable(all: &[Engine], unread: &[Option<u32>]) -> Option<Verdict> {
    let mut engines = engines_that(all, |engine| engine.error().is_some()).unwrap_or_default();
    engines.extend(unread);
    engines.sort_unstable();
    engines.dedup();
    (!engines.is_empty()).then_some(Verdict::Unreadable { engines })
}

fn damaged(all: &[Engine]) -> Option<Verdict> {
    let first = all.iter().find_map(|engine| engine.health().damage())?;
    Some(Verdict::Damaged { engines: engines_that(all, |engine| engine.health().damage().is_some())?, first })
}

fn blank(all: &[Engine]) -> Option<Verdict> {
    let first = all.iter().find_map(|engine| engine.outcome.blank())?;
    Some(Verdict::Blank { engines: engines_that(all, |engine| engine.outcome.blank().is_some())?, first })
}

fn data_lost(all: &[Engine]) -> Option<Verdict> {
    let first = all.iter().find_map(|engine| engine.outcome.reported_loss())?;
    let reported = |engine: &Engine| engine.outcome.reported_loss().map_or(0, |_| engine.health().losses());
    Some(Verdict::DataLost {
        engines: engines_that(all, |engine| reported(engine) > 0)?,
        losses: total(all, reported),
        first,
    })
}

fn unpaired(all: &[Engine]) -> Option<Verdict> {
    Some(Verdict::Unpaired {
        engines: engines_that(all, |engine| engine.unpaired.displaced > 0 || engine.unpaired.unstarted > 0)?,
        without_end: total(all, |engine| engine.unpaired.displaced),
        without_start: total(all, |engine| engine.unpaired.unstarted),
    })
}

fn stalled(all: &[Engine]) -> Option<Verdict> {
    Some(Verdict::Stalled {
        engines: engines_that(all, |engine| engine.health().stalls() > 0)?,
        stalls: total(all, |engine| engine.health().stalls()),
        cycles: total(all, |engine| engine.health().stalled_cycles()),
    })
}
