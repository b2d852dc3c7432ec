//! What there is to say about a kernel's code, as phrases.

use super::{counted, grouped, percent};
use crate::code::Origin;
use crate::report::hotspots::{KernelHotspots, Totals};
use crate::tables::RecordClass;

pub const HOW_TO_GIVE_CODE: &str = "give the kernel's code object or program with --code";

pub fn address_share(placed: u64, records: u64) -> String {
    format!("{} of the records have an address ({} of {})", percent(placed, records), grouped(placed), grouped(records))
}

/// Where the code came from.
pub fn origin(kernel: &KernelHotspots) -> Option<String> {
    let path = kernel.code.path.as_ref().map(|path| path.display());
    Some(match (kernel.code.origin?, path) {
        (Origin::Listed, Some(path)) => format!("the listing in {path}"),
        (_, Some(path)) => path.to_string(),
        (_, None) => "the capture's own".into(),
    })
}

/// Signs that the code is not what ran.
pub fn doubts(kernel: &KernelHotspots) -> Vec<String> {
    let code = origin(kernel).map_or(String::new(), |origin| format!(" ({origin})"));
    let misfit = kernel.code.first_misfit.as_ref().map(|misfit| {
        let waves = format!("{} of {}", grouped(kernel.code.misfit_waves), counted(kernel.waves, "wave"));
        let share = address_share(kernel.placed.hits, kernel.totals.hits);
        let so = if kernel.code.rejected { "; it is not used, so " } else { "; " };
        format!("the code{code} does not fit {waves}: {misfit}{so}{share}")
    });
    let rival = kernel.code.has_rival.then(|| format!("other code that was given fits as well as the code used{code}"));
    misfit.into_iter().chain(rival).collect()
}

/// Why records have no address, if there is a reason beside traps and misfits.
pub fn missing_addresses(kernel: &KernelHotspots) -> Option<String> {
    let traps =
        kernel.classes.iter().find(|(class, _)| *class == RecordClass::Trap).map_or(0, |(_, totals)| totals.hits);
    let unexplained = (kernel.totals.hits - kernel.placed.hits).saturating_sub(traps + kernel.code.unfit_records);
    let share = address_share(kernel.placed.hits, kernel.totals.hits);
    let reason = match kernel.code.origin {
        _ if unexplained == 0 || kernel.code.rejected => return None,
        _ if kernel.kernel.stage().is_some() => "a trace does not say where graphics waves start".into(),
        _ if kernel.code.records_after_loss > 0 => "a wave's place is unknown after a loss of data".into(),
        None if kernel.kernel.is_unknown() => "the trace does not say where these waves started".into(),
        None => format!("no code was found; {HOW_TO_GIVE_CODE}"),
        Some(_) => "waves jumped to code that was not found".into(),
    };
    Some(format!("{share}: {reason}"))
}

/// What share of the cost belongs to no source line.
pub fn missing_lines(kernel: &KernelHotspots) -> Option<String> {
    let without = kernel.instructions.iter().filter(|instruction| instruction.site.source().is_none());
    let cost = without.clone().map(|instruction| instruction.totals).sum::<Totals>().cost();
    match without.count() {
        0 => None,
        all if all == kernel.instructions.len() => Some("its code has no source lines; build it with -g".into()),
        _ => Some(format!(
            "{} of its cycles are in instructions with no source line",
            percent(cost, kernel.totals.cost())
        )),
    }
}
