//! The timeline as a picture: a panel for each run, in colours that they share.

mod canvas;
mod panel;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Aligned, Engine, Timeline};
use crate::run::{KernelId, RunResults};
use canvas::{Canvas, Style};
use panel::Panel;

/// Colours that stay apart for readers with a colour deficiency. The last is for the kernels without one of their own.
const COLOURS: [&str; 9] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#882255", "#999933", "#332288", "#9aa0a6"];
const MARGIN: f64 = 16.0;

pub(super) fn write(timeline: &Timeline, mut output: impl Write) -> io::Result<()> {
    let runs = busiest(&timeline.engines.runs);
    let palette = Palette::of(runs.iter().flat_map(|run| &run.engines).map(|engine| &engine.result));
    let mut canvas = Canvas::default();
    for run in &runs {
        let aligned = Aligned::new(run);
        let busy_engines = aligned.engines.iter().filter(|engine| engine.totals.occupancy.span().is_some()).count();
        Panel { canvas: &mut canvas, timeline, aligned: &aligned, palette: &palette, busy_engines }.draw()?;
    }
    let footnote = match (runs.len(), timeline.captures()) {
        (_, 0) => Some("No streams.".into()),
        (drawn, all) => (drawn < all).then(|| format!("These are the {drawn} busiest of {all} captures.")),
    };
    if let Some(footnote) = footnote {
        canvas.y += 24.0;
        canvas.text(MARGIN, canvas.y, Style::Note, &footnote);
    }
    canvas.y += MARGIN;
    output.write_all(canvas.finish().as_bytes())?;
    output.flush()
}

/// The runs to draw, in their own order.
fn busiest(runs: &[RunResults<Engine>]) -> Vec<&RunResults<Engine>> {
    let wave_cycles = |run: &RunResults<Engine>| {
        run.engines.iter().map(|engine| engine.result.totals.occupancy.wave_cycles()).sum::<u128>()
    };
    let mut numbers: Vec<usize> = (0..runs.len()).collect();
    numbers.sort_by_cached_key(|&number| Reverse(wave_cycles(&runs[number])));
    numbers.truncate(Timeline::PICTURE_CAPTURES);
    numbers.sort_unstable();
    numbers.into_iter().map(|number| &runs[number]).collect()
}

/// The kernels that have a colour of their own, busiest first.
struct Palette(Vec<KernelId>);

impl Palette {
    fn of<'a>(engines: impl Iterator<Item = &'a Engine>) -> Self {
        let mut wave_cycles = BTreeMap::<KernelId, u128>::new();
        for (&kernel, share) in engines.flat_map(|engine| &engine.totals.kernels) {
            *wave_cycles.entry(kernel).or_default() += share.wave_cycles;
        }
        wave_cycles.remove(&KernelId::PAST_LIMIT);
        let mut kernels: Vec<KernelId> = wave_cycles.keys().copied().collect();
        kernels.sort_by_key(|kernel| Reverse(wave_cycles[kernel]));
        kernels.truncate(COLOURS.len() - 1);
        Self(kernels)
    }

    /// An index into [`COLOURS`].
    fn colour(&self, kernel: KernelId) -> usize {
        self.0.iter().position(|&own| own == kernel).unwrap_or(COLOURS.len() - 1)
    }

    /// The kernel of a colour, unless it is the shared one.
    fn kernel(&self, colour: usize) -> Option<KernelId> {
        self.0.get(colour).copied()
    }
}
