//! Times `report` beside `hotspots` on the long traces, and weighs its page.

use std::time::Duration;

use tempfile::TempDir;

use crate::SCRATCH;
use crate::measure::{peak_mebibytes, race};
use crate::options::{Options, command};
use crate::traces::Trace;
use crate::workloads::Reference;

const ROUNDS: usize = 3;
/// The most time that the page may take, as a multiple of the time of `hotspots`, and its greatest size.
const MOST_RATIO: f64 = 1.5;
const MOST_MEBIBYTES: f64 = 10.0;

pub fn run(options: &Options, reference: Option<&Reference>) {
    let folder = TempDir::new_in(SCRATCH).unwrap();
    let page = folder.path().join("page.html");
    let judge =
        |value: f64, most: f64| format!("{value:.2} (≤ {most} {})", if value <= most { "met" } else { "MISSED" });
    for trace in Trace::all(options, reference, options.mebibytes) {
        let hotspots = command(&options.binary, "hotspots --threads 2", &trace.path);
        let report = || {
            let mut report = command(&options.binary, "report --threads 2", &trace.path);
            report.arg("--output").arg(&page);
            report
        };
        let peak = peak_mebibytes(report()).map_or("?".to_owned(), |peak| format!("{peak:.0}"));
        let mut best = [Duration::MAX; 2];
        race(&mut [hotspots, report()], ROUNDS, &mut best).unwrap();

        let [hotspots, report] = best;
        let mebibytes = page.metadata().unwrap().len() as f64 / f64::from(1 << 20);
        println!("\n{}: hotspots takes {hotspots:.2?} on 2 threads", trace.title());
        println!("report takes {report:.2?} and {peak} MiB of memory");
        println!("report / hotspots: {}", judge(report.div_duration_f64(hotspots), MOST_RATIO));
        println!("MiB of the page:   {}", judge(mebibytes, MOST_MEBIBYTES));
    }
}
