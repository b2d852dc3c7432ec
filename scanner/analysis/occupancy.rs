//! The number of resident waves over time, in bounded memory.

use std::ops::Range;

/// Counts resident waves over time, in at most a fixed number of steps of equal length.
///
/// Tell it of starts and ends in stream order. A time that lies before an earlier one counts as that one. The peak and
/// the totals are exact; only the curve is coarse.
///
/// ```
/// let mut occupancy = sqtt::Occupancy::new(64);
/// occupancy.enter(100);
/// occupancy.enter(150);
/// occupancy.leave(200);
/// occupancy.leave(200);
/// assert_eq!((occupancy.peak(), occupancy.mean(), occupancy.span()), (2, 1.5, Some(100..200)));
/// ```
#[derive(Clone, Debug)]
pub struct Occupancy {
    most_steps: usize,
    /// A step is `1 << shift` cycles long.
    shift: u32,
    /// Wave-cycles in each step from `first` on. There are none while the curve is `exact`.
    steps: Vec<f64>,
    /// The whole curve, while that is smaller than steps would be: until when, from `first`, how many waves were there.
    exact: Vec<(u64, u32)>,
    first: Option<u64>,
    /// Cycles from `first` to the latest change.
    elapsed: u64,
    resident: u32,
    peak: u32,
    wave_cycles: u128,
    busy_cycles: u64,
}

impl Occupancy {
    /// Keeps at most `most_steps` steps, at 8 bytes each. A curve with few changes takes less, and is exact.
    pub fn new(most_steps: usize) -> Self {
        Self {
            most_steps: most_steps.max(2),
            shift: 0,
            steps: Vec::new(),
            exact: Vec::new(),
            first: None,
            elapsed: 0,
            resident: 0,
            peak: 0,
            wave_cycles: 0,
            busy_cycles: 0,
        }
    }

    /// A wave starts at `time`.
    #[inline]
    pub fn enter(&mut self, time: u64) {
        self.advance(time);
        self.resident = self.resident.saturating_add(1);
        self.peak = self.peak.max(self.resident);
    }

    /// A wave that has entered ends at `time`.
    #[inline]
    pub fn leave(&mut self, time: u64) {
        self.advance(time);
        self.resident = self.resident.saturating_sub(1);
    }

    /// The waves that have entered and not left.
    pub fn resident(&self) -> u32 {
        self.resident
    }

    /// The most waves that were resident at once.
    pub fn peak(&self) -> u32 {
        self.peak
    }

    /// The sum of the waves' lives.
    pub fn wave_cycles(&self) -> u128 {
        self.wave_cycles
    }

    /// The cycles in which any wave was resident.
    pub fn busy_cycles(&self) -> u64 {
        self.busy_cycles
    }

    /// The mean number of waves over the busy cycles, or 0 if there were none.
    pub fn mean(&self) -> f64 {
        self.wave_cycles as f64 / self.busy_cycles.max(1) as f64
    }

    /// From the first change to the latest.
    pub fn span(&self) -> Option<Range<u64>> {
        self.first.map(|first| first..first + self.elapsed)
    }

    /// Divides `axis` evenly among `columns`, and adds to each the mean number of waves during it.
    ///
    /// `place` puts a cycle on the axis, as [`CaptureClock::time`](crate::CaptureClock::time) does. Adding every engine
    /// of a run to the same columns gives the whole GPU's curve.
    pub fn add_to(&self, columns: &mut [f64], axis: Range<f64>, place: impl Fn(u64) -> f64) {
        let Some(span) = self.span().filter(|_| axis.end > axis.start) else { return };
        let count = columns.len() as f64;
        let column_of = |cycle| ((place(cycle) - axis.start) / (axis.end - axis.start) * count).clamp(0.0, count);
        let mut add = |cycles: Range<u64>, mean: f64| {
            let left = column_of(span.start + cycles.start);
            let right = column_of(span.start + cycles.end);
            for (column, value) in columns.iter_mut().enumerate().take(right.ceil() as usize).skip(left as usize) {
                *value += mean * (right.min(column as f64 + 1.0) - left.max(column as f64)).max(0.0);
            }
        };
        let mut start = 0;
        for &(until, resident) in &self.exact {
            add(start..until, resident.into());
            start = until;
        }
        for (index, &wave_cycles) in self.steps.iter().enumerate() {
            let start = (index as u64) << self.shift;
            let cycles = (self.elapsed - start).min(1 << self.shift);
            add(start..start + cycles, wave_cycles / cycles as f64);
        }
    }

    #[inline]
    fn advance(&mut self, time: u64) {
        let until = time.saturating_sub(*self.first.get_or_insert(time));
        if until <= self.elapsed {
            return;
        }
        let cycles = until - self.elapsed;
        self.wave_cycles += u128::from(cycles) * u128::from(self.resident);
        self.busy_cycles += if self.resident > 0 { cycles } else { 0 };
        let in_last_step = (until - 1) >> self.shift < self.steps.len() as u64;
        match self.steps.last_mut() {
            Some(last) if in_last_step => *last += cycles as f64 * f64::from(self.resident),
            _ => self.extend(until),
        }
        self.elapsed = until;
    }

    /// Carries the curve on to `until`, which lies past the last step.
    fn extend(&mut self, until: u64) {
        if self.steps.is_empty() && self.exact.len() < self.most_steps / 2 {
            return self.exact.push((until, self.resident));
        }
        while (until - 1) >> self.shift >= self.most_steps as u64 {
            self.steps = self.steps.chunks(2).map(|pair| pair.iter().sum()).collect();
            self.shift += 1;
        }
        self.steps.resize(((until - 1) >> self.shift) as usize + 1, 0.0);
        let mut start = 0;
        for (end, resident) in std::mem::take(&mut self.exact) {
            self.add_to_steps(start..end, resident);
            start = end;
        }
        self.add_to_steps(self.elapsed..until, self.resident);
    }

    fn add_to_steps(&mut self, cycles: Range<u64>, resident: u32) {
        for index in cycles.start >> self.shift..=(cycles.end - 1) >> self.shift {
            let start = index << self.shift;
            let overlap = cycles.end.min(start.saturating_add(1 << self.shift)) - start.max(cycles.start);
            self.steps[index as usize] += overlap as f64 * f64::from(resident);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_agrees_with_a_count_of_every_cycle() {
        let waves: Vec<Range<u64>> =
            (0..400_u64).map(|n| 1000 + n * n % 3001..1096 + n * n % 3001 + n * 7 % 900).collect();
        let mut changes: Vec<(u64, bool)> =
            waves.iter().flat_map(|wave| [(wave.start, true), (wave.end, false)]).collect();
        changes.sort_unstable();
        let mut occupancy = Occupancy::new(100);
        for (time, starts) in changes {
            if starts { occupancy.enter(time) } else { occupancy.leave(time) }
        }
        let resident = |cycle| waves.iter().filter(|wave| wave.contains(&cycle)).count() as u32;
        let counts: Vec<u32> = (1000..1000 + 4096).map(resident).collect();
        assert_eq!(occupancy.peak(), *counts.iter().max().unwrap());
        assert_eq!(occupancy.wave_cycles(), counts.iter().map(|&count| u128::from(count)).sum());
        assert_eq!(occupancy.busy_cycles(), counts.iter().filter(|&&count| count > 0).count() as u64);

        let mut columns = [0.0; 16];
        occupancy.add_to(&mut columns, 0.0..8192.0, |cycle| 2.0 * (cycle - 1000) as f64);
        for (column, counts) in columns.iter().zip(counts.chunks(256)) {
            assert!((column - f64::from(counts.iter().sum::<u32>()) / 256.0).abs() < 1e-9);
        }
    }

    #[test]
    fn any_times_fit_in_the_steps() {
        let mut occupancy = Occupancy::new(0);
        occupancy.enter(5);
        occupancy.enter(0);
        occupancy.leave(9);
        occupancy.enter(9);
        occupancy.leave(u64::MAX);
        occupancy.leave(7);
        occupancy.leave(7);
        assert_eq!((occupancy.span(), occupancy.mean(), occupancy.steps.len()), (Some(5..u64::MAX), 2.0, 2));
        let mut columns = [0.0; 2];
        occupancy.add_to(&mut columns, 0.0..u64::MAX as f64, |cycle| cycle as f64);
        assert!(columns.iter().all(|column| (column - 2.0).abs() < 1e-9));
    }
}
