//! What there is to say about a kernel's code, as phrases.

use sqtt::hotspots::{Cause, KernelHotspots};
pub use sqtt::words::{HOW_TO_GIVE_CODE, address_share, doubts, missing_addresses, missing_lines, origin, percent};

/// Enough of a kernel's name to tell it by in a message.
pub fn short_label(kernel: &KernelHotspots) -> String {
    sqtt::shortened(kernel.label(), 60).into()
}

/// Why a run shows no kernel.
pub fn nothing(name: Option<&str>) -> String {
    match name {
        Some(name) => format!("no kernel with traced instructions has `{name}` in its name"),
        None => "no instructions were traced; `sqtt summary` tells why".into(),
    }
}

/// A cause, short enough for a column.
pub fn short_cause(cause: Cause) -> &'static str {
    match cause {
        Cause::VectorMemory => "vector memory",
        Cause::VectorMemoryQueue => "memory queue",
        Cause::LdsOrScalarMemory => "LDS or scalar",
        Cause::Barrier => "barrier",
        Cause::UnknownWait => "waiting",
        Cause::IssueSlot => "issue slot",
        Cause::OperandsOrFetch => "operand, fetch",
        cause => cause.name(),
    }
}
