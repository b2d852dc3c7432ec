//! Reads one stream for a summary during a walk, so that a report that needs both reads it once.

use std::convert::Infallible;

use super::engine::{Engine, Totals};
use crate::analysis::Step;
use crate::container::Stream;
use crate::run::{Reading, Walk, Walked};

impl Engine {
    /// Runs `walk` for `visit`, and sums up its steps. Instructions are not counted, so there is no mix.
    pub(crate) fn of_walk(
        stream: &Stream,
        reading: Reading,
        walk: &mut Walk,
        mut visit: impl FnMut(Walked) + Send,
    ) -> Self {
        let mut totals = Totals::new(stream, &reading);
        let mut displaced = 0;
        let mut has_records = false;
        let Ok(outcome) = reading.walk_with(walk, |walked| {
            match walked {
                Walked::Step(time, step) => {
                    totals.take(time, step);
                    // A wave with no end leaves just before another starts, or else when the stream has ended.
                    if matches!(step, Step::WaveStarted(..)) {
                        displaced = totals.unended;
                    }
                }
                Walked::Piece(piece) => has_records |= !piece.records().is_empty(),
            }
            visit(walked);
            Ok::<_, Infallible>(())
        });
        let engine = totals.finish(stream, walk.activity(), outcome, displaced);
        Self { has_captures: walk.has_captures(), has_records, ..engine }
    }
}
