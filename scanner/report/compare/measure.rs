//! One figure before and after, and whether its change can be believed.

use crate::report::words::figure;

/// One figure of a kernel, before and after.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measure {
    /// Its name for programs, such as `wave_life`.
    pub name: &'static str,
    /// Its name for people.
    pub label: &'static str,
    /// The figures that it stands with.
    pub group: Group,
    /// Its value before, if that is known.
    pub before: Option<f64>,
    /// Its value after, if that is known.
    pub after: Option<f64>,
    /// The change that the differences among waves or dispatches could make alone, in the same unit.
    ///
    /// There is none for an exact figure such as the registers, nor where there is only one wave to go by.
    pub spread: Option<f64>,
    /// What to make of the change.
    pub finding: Finding,
}

/// What to make of a figure's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// There is none.
    Same,
    /// It is no greater than the [spread](Measure::spread).
    WithinSpread,
    /// The figure rose by more than that.
    Higher,
    /// The figure fell by more than that.
    Lower,
    /// One side lacks the figure, or it is a sum over other numbers of waves or dispatches.
    NotComparable,
}

/// Figures that belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// How long dispatches and waves took.
    Time,
    /// Registers, LDS and occupancy.
    Resources,
    /// The sums over all traced waves, as AMD's tools give them.
    Totals,
    /// The same for one traced wave, on average.
    PerWave,
    /// The cycles of one traced wave, by cause.
    Causes,
}

impl Finding {
    /// The name in lower case, such as `within_spread`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::WithinSpread => "within_spread",
            Self::Higher => "higher",
            Self::Lower => "lower",
            Self::NotComparable => "not_comparable",
        }
    }

    /// Whether there is a change that the spread does not account for.
    pub fn is_real(self) -> bool {
        matches!(self, Self::Higher | Self::Lower)
    }
}

impl Group {
    /// A heading for it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Resources => "resources",
            Self::Totals => "all traced waves",
            Self::PerWave => "one traced wave",
            Self::Causes => "cycles of one traced wave",
        }
    }
}

impl Measure {
    /// An exact figure.
    pub(super) fn new(
        group: Group,
        name: &'static str,
        label: &'static str,
        [before, after]: [Option<f64>; 2],
    ) -> Self {
        let finding = match before.zip(after) {
            None => Finding::NotComparable,
            Some((before, after)) if after > before => Finding::Higher,
            Some((before, after)) if after < before => Finding::Lower,
            Some(_) => Finding::Same,
        };
        Self { name, label, group, before, after, spread: None, finding }
    }

    /// The same, for a figure with these standard deviations before and after.
    pub(super) fn varying_by(self, [before, after]: [Option<f64>; 2]) -> Self {
        // A side with one value is taken to vary as the other does.
        let spread = before.or(after).zip(after.or(before)).map(|(before, after)| before.hypot(after));
        let is_within = spread.zip(self.change()).is_some_and(|(spread, change)| change.abs() <= spread);
        let finding = if self.finding.is_real() && is_within { Finding::WithinSpread } else { self.finding };
        Self { spread, finding, ..self }
    }

    pub(super) fn comparable_if(self, is_comparable: bool) -> Self {
        if is_comparable { self } else { Self { finding: Finding::NotComparable, spread: None, ..self } }
    }

    /// After less before, if the two can be compared.
    pub fn change(&self) -> Option<f64> {
        Some(self.after? - self.before?).filter(|_| self.finding != Finding::NotComparable)
    }

    /// The change as a percentage of the value before, unless that is 0.
    pub fn percent(&self) -> Option<f64> {
        Some(100.0 * self.change()? / self.before.filter(|&before| before > 0.0)?)
    }

    /// The cells of a table for people: the value before, the value after, the change, and a remark on it.
    pub fn cells(&self) -> [String; 4] {
        let [before, after] = [self.before, self.after].map(|value| value.map_or("-".into(), figure));
        let change = match self.change() {
            None | Some(0.0) => String::new(),
            // Shares of a wave's time add up, and can start from next to nothing.
            Some(change) if self.group == Group::Causes => signed(change),
            Some(change) => self.percent().map_or_else(|| signed(change), |percent| format!("{percent:+.1}%")),
        };
        let remark = if self.finding == Finding::WithinSpread { "within the spread" } else { "" };
        [before, after, change, remark.into()]
    }
}

pub(super) fn signed(change: f64) -> String {
    format!("{}{}", if change < 0.0 { '-' } else { '+' }, figure(change.abs()))
}
