//! One run in the picture: a heading, a legend, a row for each engine and a time axis.

use std::io;
use std::ops::Range;

use super::canvas::{Canvas, Style};
use super::{COLOURS, MARGIN, Palette};
use crate::analysis::Occupancy;
use crate::report::shortened;
use crate::report::timeline::engine::Totals;
use crate::report::timeline::marks::Mark;
use crate::report::timeline::{Aligned, Timeline};
use crate::report::words::{counted, grouped};

const LEFT: f64 = 124.0;
const COLUMNS: usize = 360;
const COLUMN_WIDTH: f64 = 2.0;
const PLOT_WIDTH: f64 = COLUMNS as f64 * COLUMN_WIDTH;
const LINE: f64 = 18.0;
const MAX_ROWS: usize = 64;
const THIN_ROW: f64 = 13.0;
/// A row at least this high has room for the two ends of its scale.
const ROOMY_ROW: f64 = 36.0;
const TITLE_CHARACTERS: usize = 96;
const NAME_CHARACTERS: usize = 110;
const LOSS_COLOUR: &str = "#d1242f";

/// The mean number of waves in each column, for each colour.
type Layers = [[f64; COLUMNS]; COLOURS.len()];

pub(super) struct Panel<'a> {
    pub(super) canvas: &'a mut Canvas,
    pub(super) aligned: &'a Aligned<'a>,
    pub(super) palette: &'a Palette,
    pub(super) timeline: &'a Timeline,
    /// The engines that have a wave to draw.
    pub(super) busy_engines: usize,
}

impl Panel<'_> {
    pub(super) fn draw(&mut self) -> io::Result<()> {
        self.heading();
        let Some(axis) = self.axis() else { return Ok(()) };
        self.legend();
        let engines = &self.aligned.engines[..self.aligned.engines.len().min(MAX_ROWS)];
        let rows = (0..engines.len()).map(|index| self.layers(index, &axis)).collect::<io::Result<Vec<_>>>()?;
        let top = self.canvas.y + 12.0;
        self.canvas.y = top;
        // A sum over engines would be false if they were not aligned.
        if self.aligned.clock.is_aligned() && self.busy_engines > 1 && rows.len() == self.aligned.engines.len() {
            self.sum_row(&rows, &axis);
        }

        let peak = self.totals().map(|totals| totals.occupancy.peak()).max().unwrap_or(1);
        let height = (240.0 / self.busy_engines as f64).floor().clamp(THIN_ROW, 120.0);
        for (index, layers) in rows.iter().enumerate() {
            self.engine_row(index, layers, peak, height, &axis);
        }
        let scale = if height < ROOMY_ROW { format!(", 0 to {peak} in each engine's row") } else { String::new() };
        self.canvas.upright(MARGIN + 8.0, (top + self.canvas.y) / 2.0, &format!("resident waves{scale}"));
        self.time_axis(&axis);
        Ok(())
    }

    /// Unaligned clocks start at unrelated moments. Drawn as they are, they would show a stagger that never happened.
    fn counts_from_first_wave(&self) -> bool {
        !self.aligned.clock.is_aligned() && self.busy_engines > 1
    }

    fn time(&self, index: usize, cycle: u64) -> f64 {
        match self.aligned.engines[index].totals.occupancy.span() {
            Some(span) if self.counts_from_first_wave() => cycle as f64 - span.start as f64,
            _ => self.aligned.clock.time(index, cycle),
        }
    }

    /// From the first start of a wave to the last end, and a few whole columns on either side.
    fn axis(&self) -> Option<Range<f64>> {
        const SPARE: f64 = 4.0;
        let spans = self.totals().enumerate().filter_map(|(index, totals)| {
            totals.occupancy.span().map(|span| self.time(index, span.start)..self.time(index, span.end))
        });
        let span = spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end))?;
        // Even an instant needs a length that survives being added to its time.
        let length = (span.end - span.start).max(span.end * 1e-12).max(1e-3);
        let column = length / (COLUMNS as f64 - 2.0 * SPARE);
        Some(span.start - SPARE * column..span.start + length + SPARE * column)
    }

    fn sum_row(&mut self, rows: &[Layers], axis: &Range<f64>) {
        let sum = |colour: usize, column: usize| rows.iter().map(|row| row[colour][column]).sum();
        let all: Layers = std::array::from_fn(|colour| std::array::from_fn(|column| sum(colour, column)));
        let highest = (0..COLUMNS).map(|column| all.iter().map(|layer| layer[column]).sum()).fold(1.0, f64::max);
        self.row("all engines", &all, highest.round(), 90.0, axis);
        self.canvas.y += 10.0;
    }

    fn engine_row(&mut self, index: usize, layers: &Layers, peak: u32, height: f64, axis: &Range<f64>) {
        let engine = self.aligned.engines[index];
        let top = self.canvas.y;
        let occupancy = &engine.totals.occupancy;
        let (height, remark) = match occupancy.peak() {
            0 => (THIN_ROW, "no waves".into()),
            own => (height, format!("peak {own}, mean {:.1}", occupancy.mean())),
        };
        self.row(&engine.name(), layers, peak.into(), height, axis);
        self.canvas.text(LEFT + PLOT_WIDTH + 8.0, top + height / 2.0 + 4.0, Style::Left, &remark);
        for cycle in engine.first_losses.iter().copied() {
            let x = x_of(self.time(index, cycle), axis).clamp(LEFT, LEFT + PLOT_WIDTH);
            self.canvas.rectangle(x - 1.0, top, 2.0, height, LOSS_COLOUR);
        }
    }

    fn totals(&self) -> impl Iterator<Item = &Totals> {
        self.aligned.engines.iter().map(|engine| &engine.totals)
    }

    fn line(&mut self, x: f64, style: Style, text: &str) {
        self.canvas.y += LINE;
        self.canvas.text(x, self.canvas.y, style, text);
    }

    fn heading(&mut self) {
        let engines = &self.aligned.engines;
        let title = self.aligned.run.run.to_string();
        let excess = title.chars().count().saturating_sub(TITLE_CHARACTERS);
        let title = if excess > 0 { format!("…{}", title.chars().skip(excess).collect::<String>()) } else { title };
        self.canvas.y += 16.0;
        self.line(MARGIN, Style::Title, &title);

        let mut facts = vec![self.aligned.run.arch.to_string(), counted(engines.len() as u64, "shader engine")];
        if engines.len() > MAX_ROWS {
            facts.push(format!("the first {MAX_ROWS} are drawn"));
        }
        facts.push(counted(self.totals().map(Totals::started_waves).sum(), "wave"));
        if let Some(most @ 1..) = self.totals().map(|totals| totals.most_per_simd).max() {
            let units = counted(self.totals().map(|totals| totals.units() as u64).sum(), "unit");
            facts.extend([format!("{units} used"), format!("up to {} per SIMD", counted(most.into(), "wave"))]);
        }
        let caveats = [
            (self.totals().map(|totals| totals.unended_waves).sum(), "with no end"),
            (self.totals().map(|totals| totals.unstarted_waves).sum(), "more with no start, not drawn"),
            (engines.iter().map(|engine| engine.losses).sum::<u64>(), "× data lost (red marks)"),
        ];
        let caveats = caveats.into_iter().filter(|&(count, _)| count > 0);
        facts.extend(caveats.map(|(count, what)| format!("{} {what}", grouped(count))));
        self.line(MARGIN, Style::Note, &facts.join("  ·  "));
    }

    fn legend(&mut self) {
        let mut waves = [0; COLOURS.len()];
        for (&kernel, share) in self.totals().flat_map(|totals| &totals.kernels) {
            waves[self.palette.colour(kernel)] += share.waves;
        }
        for (colour, &waves) in waves.iter().enumerate().filter(|&(_, &waves)| waves > 0) {
            let name = self.palette.kernel(colour).map_or("other kernels", |id| self.timeline.kernels.get(id).label());
            let text = format!("{} ({})", shortened(name, NAME_CHARACTERS), counted(waves, "wave"));
            self.line(MARGIN + 18.0, Style::Plain, &text);
            self.canvas.rectangle(MARGIN, self.canvas.y - 10.0, 12.0, 12.0, COLOURS[colour]);
        }
    }

    fn layers(&self, index: usize, axis: &Range<f64>) -> io::Result<Layers> {
        let palette = self.palette;
        let mut curves = COLOURS.map(|_| Occupancy::new(16 * COLUMNS));
        self.timeline.marks.read(self.aligned.engines[index].marks.clone(), |mark| {
            match mark {
                Mark::Started { wave, .. } => curves[palette.colour(wave.kernel)].enter(wave.time),
                Mark::Ended { wave, has_start: true, .. } => curves[palette.colour(wave.kernel)].leave(wave.time),
                _ => {}
            }
            Ok(())
        })?;
        Ok(curves.map(|curve| {
            let mut columns = [0.0; COLUMNS];
            curve.add_to(&mut columns, axis.clone(), |cycle| self.time(index, cycle));
            columns
        }))
    }

    /// Stacks `layers` in a row in which `full` waves reach the top.
    fn row(&mut self, name: &str, layers: &Layers, full: f64, height: f64, axis: &Range<f64>) {
        let top = self.canvas.y;
        let base = top + height;
        let is_roomy = height >= ROOMY_ROW;
        self.canvas.rectangle(LEFT, top, PLOT_WIDTH, height, "#f3f5f7");
        for tick in ticks(axis).0 {
            self.canvas.rectangle(x_of(tick, axis) - 0.5, top, 1.0, height, "#dde1e6");
        }
        // The tallest outline goes first, and each lower one covers its foot.
        for (colour, layer) in layers.iter().enumerate().rev() {
            let stacked =
                |column: usize| layers[..=colour].iter().map(|layer| layer[column]).sum::<f64>() / full * height;
            // A short kernel in a long trace must not vanish.
            let height_of = |column| if layer[column] > 1e-9 { stacked(column).clamp(1.0, height) } else { 0.0 };
            let heights: Vec<f64> = (0..COLUMNS).map(height_of).collect();
            self.canvas.columns(LEFT, base, COLUMN_WIDTH, &heights, COLOURS[colour]);
        }
        self.canvas.text(LEFT - if is_roomy { 26.0 } else { 6.0 }, top + height / 2.0 + 4.0, Style::Right, name);
        if is_roomy {
            self.canvas.text(LEFT - 5.0, top + 9.0, Style::Right, &full.to_string());
            self.canvas.text(LEFT - 5.0, base, Style::Right, "0");
        }
        self.canvas.y = base + if is_roomy { 6.0 } else { 2.0 };
    }

    fn time_axis(&mut self, axis: &Range<f64>) {
        let (ticks, decimals) = ticks(axis);
        self.canvas.y += 12.0;
        for tick in ticks {
            self.canvas.text(x_of(tick, axis), self.canvas.y, Style::Middle, &format!("{tick:.decimals$}"));
        }
        let middle = LEFT + PLOT_WIDTH / 2.0;
        self.line(middle, Style::Middle, &format!("time in {}", self.aligned.clock));
        if self.counts_from_first_wave() {
            self.line(middle, Style::Middle, "Each row starts at its own first wave: compare lengths, not moments.");
        }
    }
}

fn x_of(time: f64, axis: &Range<f64>) -> f64 {
    LEFT + (time - axis.start) / (axis.end - axis.start) * PLOT_WIDTH
}

/// Round times along the axis, and the decimals that tell them apart.
fn ticks(axis: &Range<f64>) -> (Vec<f64>, usize) {
    const MOST: u8 = 10;
    let least_step = (axis.end - axis.start) / f64::from(MOST);
    let exponent = least_step.log10().floor();
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10_f64.powf(exponent));
    let step = steps.into_iter().find(|&step| step >= least_step).unwrap_or(least_step);
    let ticks = (0..=MOST).map(|count| ((axis.start / step).ceil() + f64::from(count)) * step);
    (ticks.filter(|tick| axis.contains(tick)).collect(), (-step.log10() - 1e-9).ceil() as usize)
}
