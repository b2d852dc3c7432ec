//! Whether a capture is whole, and what to do if it is not.

use super::Engine;
use crate::analysis::Damage;
use crate::token::Position;

/// One finding about a capture as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Some streams could not be read to their end.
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
        }
    }

    /// The engines that it concerns. There are none if it concerns the whole capture.
    pub fn engines(&self) -> &[Option<u32>] {
        match self {
            Self::Unreadable { engines }
            | Self::Damaged { engines, .. }
            | Self::DataLost { engines, .. }
            | Self::Unfinished { engines, .. }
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
            Self::Complete => "See it over time with `sqtt timeline`, or wave by wave with `sqtt waves`.",
        }
    }

    /// All that apply, the gravest first.
    pub(super) fn of(all: &[Engine], has_instructions: bool) -> Vec<Self> {
        // The engines in which `count` is not 0, and its sum.
        let total = |count: fn(&Engine) -> u64| {
            let engines: Vec<_> = all.iter().filter(|engine| count(engine) > 0).map(|engine| engine.number).collect();
            (!engines.is_empty()).then(|| (engines, all.iter().map(count).fold(0, u64::saturating_add)))
        };
        let damaged = total(|engine| engine.health.damage().is_some().into());
        let damaged = damaged.zip(all.iter().find_map(|engine| engine.health.damage()));
        let lost = total(|engine| engine.health.losses());
        let lost = lost.zip(all.iter().find_map(|engine| engine.health.first_losses().first().copied()));
        let stalled = total(|engine| engine.health.stalls());
        let cycles = total(|engine| engine.health.stalled_cycles()).map_or(0, |(_, cycles)| cycles);

        let has_waves = all.iter().any(Engine::has_waves);
        let has_content = has_waves || has_instructions || all.iter().any(|engine| engine.has_captures);
        let is_padding = !has_content && lost.is_none() && stalled.is_none();
        let dispatches = all.iter().map(|engine| engine.kernels.iter().map(|kernel| kernel.dispatches).sum()).max();
        let found = [
            total(|engine| engine.error.is_some().into()).map(|(engines, _)| Self::Unreadable { engines }),
            damaged.map(|((engines, _), first)| Self::Damaged { engines, first }),
            is_padding.then_some(Self::OnlyPadding),
            lost.map(|((engines, losses), first)| Self::DataLost { engines, losses, first }),
            (!has_waves && !is_padding).then(|| Self::NoWaves { dispatches: dispatches.unwrap_or(0) }),
            total(|engine| engine.unfinished).map(|(engines, waves)| Self::Unfinished { engines, waves }),
            stalled.map(|(engines, stalls)| Self::Stalled { engines, stalls, cycles }),
            (has_waves && !has_instructions).then_some(Self::NoInstructions),
        ];
        let mut found: Vec<Self> = found.into_iter().flatten().collect();
        if all.iter().all(|engine| engine.health.damage().is_some()) {
            // Arbitrary bytes show every other trouble too.
            found.retain(|verdict| matches!(verdict, Self::Unreadable { .. } | Self::Damaged { .. }));
        }
        if found.is_empty() { vec![Self::Complete] } else { found }
    }
}
