//! Holds the compiled tables to the list of encodings that the reference walk is built from.

use std::collections::BTreeMap;
use std::fs;

use sqtt::__private::{CAPTURE, LENGTH, layout_of};

use crate::support;

#[test]
fn every_key_agrees_with_the_reference_encodings() {
    let Some(shared) = support::shared() else { return };
    let list = fs::read_to_string(shared.join("format/encodings.tsv")).unwrap();
    // The last row that matches a key wins.
    let mut rows: BTreeMap<(&str, u8), Vec<&str>> = BTreeMap::new();
    for cells in list.lines().skip(1).map(|line| Vec::from_iter(line.split('\t'))) {
        let (pattern, prefix) = (u8::from_str_radix(cells[2], 2).unwrap(), cells[3].parse::<u32>().unwrap());
        (pattern..=u8::MAX).step_by(1 << prefix).for_each(|key| _ = rows.insert((cells[0], key), cells.clone()));
    }
    assert_eq!(rows.len(), 5 * 256);

    for ((generation, key), cells) in rows {
        let layout = layout_of(generation.parse().unwrap());
        let (info, row) = (layout.info_of(key), layout.row_of(key));
        let number = |column: usize| cells[column].parse::<u32>().unwrap();
        let kind = ["_GFX10", "_GFX11", "_GFX12"].iter().fold(cells[1], |name, suffix| name.trim_end_matches(suffix));
        // The list gives gfx9's absolute clock as its time field, and leaves mi400's leftover rows unrounded.
        let anchor = layout.anchoring.filter(|rule| rule.anchor_kind == row.kind).map(|rule| rule.value);
        let time =
            anchor.or(row.time.map(|time| time.field)).map_or((0, 0), |bits| (bits.start.into(), bits.end.into()));
        assert_eq!(
            (layout.kinds[usize::from(row.kind)].name, u32::from(info & LENGTH), time, info & CAPTURE != 0),
            (kind, number(4) / layout.unit, (number(5), number(6)), number(7) == 1),
            "key {key:#04x} of {generation}"
        );
    }
}

#[test]
fn a_table_has_16_entries_where_the_low_nibble_decides() {
    assert_eq!(layout_of(sqtt::generations::gfx9::ARCH).info.len(), 16);
    assert_eq!(layout_of(sqtt::generations::gfx10::ARCH).info.len(), 256);
}
