//! No two generations may have one module name or one header, and none should share a container's number.

use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::source::Spanned;
use crate::model::{Generation, Header};
use crate::names;

/// Checks `generation` against one that came before it.
pub(crate) fn check_rivals(generation: &Generation, earlier: &Generation, sink: &Sink) {
    let taken = |what: &str, new: &Spanned<u64>, old: &Spanned<u64>| {
        Diagnostic::error(format!("{what} {} is already taken by `{}`", **new, earlier.name))
            .label(new.span, "")
            .label(old.span, format!("`{}` claims it here", earlier.name))
    };
    for new in &generation.header.versions {
        let clashes =
            |old: &&Spanned<u64>| can_match_both((&generation.header, new.value), (&earlier.header, old.value));
        if let Some(old) = earlier.header.versions.iter().find(clashes) {
            let help = format!("choose another, or name the file `{}.toml` to replace that generation", earlier.name);
            taken("header version", new, old).help(help).report(sink);
        }
    }
    let new = &generation.containers;
    let old = &earlier.containers;
    for (what, new, old) in
        [("SQTT version", &new.sqtt_versions, &old.sqtt_versions), ("IP level", &new.ip_levels, &old.ip_levels)]
    {
        for new in new {
            if let Some(old) = old.iter().find(|old| old.value == new.value) {
                let help = "a stream with no header, in a container with this number, is read as only one of the two";
                taken(what, new, old).help(help).into_warning().report(sink);
            }
        }
    }
    let module = names::module(&generation.name);
    if module == names::module(&earlier.name) {
        Diagnostic::error(format!("the generations `{}` and `{}` have names too alike", generation.name, earlier.name))
            .help(format!("both become the module `{module}`; rename one file"))
            .report(sink);
    }
}

/// Whether some word is a header of both, each with the given version. They may keep it in different bits.
fn can_match_both(a: (&Header, u64), b: (&Header, u64)) -> bool {
    let mask = |header: &Header| {
        (header.signature_bits.max_value() << header.signature_bits.start)
            | (header.version_bits.max_value() << header.version_bits.start)
    };
    let words = |(header, version): (&Header, u64)| -> Vec<u64> {
        let version = version << header.version_bits.start;
        header.signatures.iter().map(|signature| (signature << header.signature_bits.start) | version).collect()
    };
    let common = mask(a.0) & mask(b.0);
    let others = words(b);
    words(a).iter().any(|word| others.iter().any(|other| (word ^ other) & common == 0))
}
