//! Pins what the build compiled into the library. Each file in `specs/` gets its snapshots with no edit here.

use std::fmt::Write;
use std::path::Path;

use sqtt::__private::{Bits, CAPTURE, CONTINUES, FieldLayout, LENGTH, Layout, Row, Test, layout_of};
use sqtt::Arch;

fn layout_of_spec(path: &Path) -> &'static Layout {
    layout_of(path.file_stem().unwrap().to_str().unwrap().parse::<Arch>().unwrap())
}

fn range(bits: Bits) -> String {
    format!("{}..{}", bits.start, bits.end)
}

fn test(test: Test) -> String {
    format!("{} == {}", range(test.bits), test.equals)
}

fn kind(layout: &Layout, index: u8) -> &'static str {
    layout.kinds[usize::from(index)].name
}

fn time(row: &Row) -> String {
    let Some(time) = row.time else { return String::new() };
    let table = time.table.map(|table| format!(" through {table:?}")).unwrap_or_default();
    let bias = if time.bias == 0 { String::new() } else { format!(" + {}", time.bias) };
    let only_if = time.only_if.map(|only_if| format!(" if {}", test(only_if))).unwrap_or_default();
    format!("{}{table}{bias}{only_if}", range(time.field))
}

/// One line per key, with no indices, so that a diff shows just the keys that changed.
fn tables(layout: &Layout) -> Result<String, std::fmt::Error> {
    let (mut out, header) = (String::new(), &layout.header);
    writeln!(out, "unit: {} bits\ntime scale: {}", layout.unit, layout.time_scale)?;
    writeln!(out, "continues past padding: {}", layout.continues_past_padding)?;
    writeln!(out, "software header: {}", header.software)?;
    writeln!(out, "header signature: {:?} in {}", header.signatures, range(header.signature))?;
    writeln!(out, "header version: {:?} in {}", header.versions, range(header.version))?;
    writeln!(out, "SQTT versions: {:?}", layout.containers.sqtt_versions)?;
    writeln!(out, "IP levels: {:?}", layout.containers.ip_levels)?;
    if let Some(rule) = layout.anchoring {
        writeln!(out, "reset: {} if {}", kind(layout, rule.reset_kind), test(rule.reset_if))?;
        writeln!(out, "anchor: {} {}", kind(layout, rule.anchor_kind), range(rule.value))?;
    }
    if let Some(rule) = &layout.recent_waves {
        writeln!(out, "recent waves: {}.{} selects {:?}", kind(layout, rule.kind), rule.field, rule.positions)?;
        let (touch, wave) = (kind(layout, rule.touch_kind), rule.touch_wave);
        writeln!(out, "touched by: {touch}.{wave} if {} in {:?}", rule.touch_field, rule.touch_values)?;
    }
    writeln!(out, "\nkey            info  kind               length    flags      time")?;
    for (key, &info) in layout.info.iter().enumerate() {
        let row = layout.row_of(key as u8);
        let flags = [(info & CAPTURE != 0, "captured"), (info & CONTINUES != 0, "continues"), (row.padding, "padding")];
        let flags: Vec<&str> = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        let (kind, bits) = (kind(layout, row.kind), u32::from(info & LENGTH) * layout.unit);
        let line =
            format!("{key:#04x} {key:08b}  {info:#04x}  {kind:18} {bits:3} bits  {:10} {}", flags.join("+"), time(row));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(out)
}

/// One line per field, and one per named range of its values.
fn fields(layout: &Layout) -> Result<String, std::fmt::Error> {
    let mut out = String::new();
    let mut list = |owner: &str, fields: &[FieldLayout]| {
        fields.iter().try_for_each(|field| {
            writeln!(out, "{:40} {}", format!("{owner}.{}", field.name), range(field.bits))?;
            field.names.iter().try_for_each(|(values, name)| writeln!(out, "    {values:?} {name}"))
        })
    };
    list("header", layout.header.fields)?;
    for (index, row) in layout.rows.iter().enumerate() {
        let first_key = layout.row_of_key.iter().position(|&row| usize::from(row) == index).unwrap_or_default();
        list(&format!("{first_key:#04x} {}", kind(layout, row.kind)), row.fields)?;
    }
    Ok(out)
}

#[test]
fn tables_by_key() {
    insta::glob!("../../specs", "*.toml", |path| insta::assert_snapshot!(tables(layout_of_spec(path)).unwrap()));
}

#[test]
fn field_layouts() {
    insta::glob!("../../specs", "*.toml", |path| insta::assert_snapshot!(fields(layout_of_spec(path)).unwrap()));
}

#[test]
fn a_whole_module() {
    let module = include_str!(concat!(env!("OUT_DIR"), "/gfx9.rs"));
    insta::assert_snapshot!(module.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn the_shipped_specs_give_no_warning() {
    assert_eq!(crate::shipped().warnings.to_string(), "");
}
