//! Draws the bulk results as bars: a panel for each job, and a group for each workload.

use std::fmt::{self, Write};

use crate::bulk::Measured;
use crate::race::Job;

const COLOURS: [&str; 2] = ["#1f5fa8", "#6fb1e8"];
const PEER_COLOUR: &str = "#9a9a9a";
const PANEL: usize = 450;
const LABELS: usize = 110;
const LONGEST_BAR: f64 = 230.0;
const BAR: usize = 13;
const TOP: usize = 44;

pub fn draw(measured: &[Measured]) -> Result<String, fmt::Error> {
    let kernels: Vec<&str> = crate::vector_kernels().iter().map(|kernel| kernel.name()).collect();
    let group = BAR * (kernels.len() + 2);
    let (mut body, mut height) = (String::new(), TOP);
    for (panel, job) in Job::ALL.into_iter().enumerate() {
        let runs: Vec<_> = measured.iter().filter(|run| run.job == job).collect();
        let bars = |run: &Measured| {
            let peer = run.peer(kernels.first().unwrap_or(&"scalar"));
            let named = kernels.iter().copied().zip(COLOURS).chain([(peer, PEER_COLOUR)]);
            named.map(|(name, colour)| (name.to_owned(), colour, run.results.speed(name))).collect::<Vec<_>>()
        };
        let fastest = runs.iter().flat_map(|run| bars(run)).map(|(.., speed)| speed).fold(0.0, f64::max);
        let left = panel * PANEL + LABELS;
        writeln!(
            body,
            r#"<text x="{left}" y="26" font-size="15" font-weight="bold">{}: GB/s on one core</text>"#,
            job.name()
        )?;
        for (row, run) in runs.iter().enumerate() {
            let (top, arch, mix) = (TOP + row * group, run.workload.arch, run.workload.mix);
            writeln!(
                body,
                r#"<text x="{}" y="{}" text-anchor="end" font-size="12">{arch} {mix}</text>"#,
                left - 8,
                top + group / 2
            )?;
            for (index, (name, colour, speed)) in bars(run).into_iter().enumerate() {
                let (y, width) = (top + index * BAR, LONGEST_BAR * speed / fastest);
                writeln!(
                    body,
                    r#"<rect x="{left}" y="{y}" width="{width:.1}" height="{}" fill="{colour}"/>"#,
                    BAR - 1
                )?;
                writeln!(
                    body,
                    r#"<text x="{:.1}" y="{}">{speed:.2} {name}</text>"#,
                    left as f64 + width + 4.0,
                    y + BAR - 3
                )?;
            }
            height = height.max(top + group);
        }
    }
    let width = Job::ALL.len() * PANEL;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" \
         font-size=\"10\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    ))
}
