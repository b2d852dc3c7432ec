//! `[registers]`, `[register_fields]` and `[addresses]`: where a dispatch is described.

use super::{distinct_numbers, section};
use crate::front::entry::Entry;
use crate::model::Bits;
use crate::model::meaning::{Registers, Settings};
use crate::resolve::Scope;

const COMPUTE: &[&str] =
    &["initiator", "size_x", "size_y", "size_z", "entry_low", "entry_high", "resources1", "resources2", "event"];
/// These give way to a key of [`COMPUTE`] with the same index, since a spec need not know of them.
const PACKET: &[&str] = &["packet_low", "packet_high"];
const MARKERS: &[&str] = &["marker", "clock_marker"];

const REGISTER_BITS: u32 = 32;
/// A count this wide, times the largest granule, still fits 32 bits.
const MAX_COUNT_BITS: u32 = 15;
const COUNTS: &[&str] = &["vgprs", "sgprs", "lds"];

// These two sections are optional. A spec that leaves a key out, and has no parent to take it from, gets this value.
const FIELDS: &[(&str, Option<Bits>)] = &[
    ("size", Some(Bits { start: 0, end: 13 })),
    ("vgprs", Some(Bits { start: 0, end: 6 })),
    ("sgprs", Some(Bits { start: 7, end: 10 })),
    ("lds", Some(Bits { start: 15, end: 24 })),
    ("scratch", Some(Bits { start: 0, end: 1 })),
    ("enable", Some(Bits { start: 0, end: 1 })),
    ("wave32", Some(Bits { start: 15, end: 16 })),
    ("unused", None),
    ("user_sgprs", None),
    ("scalar_invalidate", None),
    ("vector_invalidate", None),
    ("restore", None),
];
/// Each key's default, its least value and its greatest.
const ADDRESSES: &[(&str, [u64; 3])] = &[("bits", [48, 1, 64]), ("entry_shift", [8, 0, 31]), ("pc_shift", [2, 0, 31])];

pub(super) fn read(scope: Scope<'_>) -> Registers {
    let table = section(scope, "registers", &[COMPUTE, PACKET, MARKERS].concat());
    let mut compute = distinct_numbers(scope, table, COMPUTE, u8::MAX.into(), "register");
    for (key, index) in distinct_numbers(scope, table, PACKET, u8::MAX.into(), "register") {
        let is_taken = compute.iter().any(|&(_, other)| other == index);
        compute.push((key, index.filter(|_| !is_taken)));
    }
    Registers {
        compute,
        markers: distinct_numbers(scope, table, MARKERS, u32::MAX.into(), "register"),
        fields: fields(scope),
        addresses: addresses(scope),
    }
}

fn fields(scope: Scope<'_>) -> Settings<Bits> {
    let keys: Vec<&str> = FIELDS.iter().map(|&(key, _)| key).collect();
    let table = section(scope, "register_fields", &keys);
    let read = |key, default| match table.and_then(|table| table.stated(key)) {
        None => default,
        Some(entry) if entry.is_off() => None,
        Some(entry) => field(entry),
    };
    FIELDS.iter().map(|&(key, default)| (key, read(key, default))).collect()
}

fn field(entry: Entry<'_>) -> Option<Bits> {
    let name = *entry.name();
    let bits = *entry.bits()?;
    if bits.end > REGISTER_BITS {
        let help = format!("a register has {REGISTER_BITS} bits");
        return entry.refuse(format!("`{name}` runs past the end of its register"), "", help);
    }
    if COUNTS.contains(&name) && bits.width() > MAX_COUNT_BITS {
        let help = format!("a count of granules has at most {MAX_COUNT_BITS} bits");
        return entry.refuse(format!("`{name}` is {} bits wide", bits.width()), "", help);
    }
    Some(bits)
}

fn addresses(scope: Scope<'_>) -> Settings<u64> {
    let keys: Vec<&str> = ADDRESSES.iter().map(|&(key, _)| key).collect();
    let table = section(scope, "addresses", &keys);
    let stated = |key, allowed| Some(*table?.get(key)?.integer(allowed)?);
    ADDRESSES.iter().map(|&(key, [default, least, most])| (key, stated(key, least..=most).or(Some(default)))).collect()
}
