//! Pins what the build compiled into the library. Each file in `specs/` gets its snapshots with no edit here.
//!
//! A generation with a parent is pinned as its differences from it. The parent is pinned too, so every entry is.

use std::fmt::Write;
use std::path::Path;

use sqtt::__private::{Bits, CAPTURE, CONTINUES, FieldLayout, LENGTH, Layout, Row, Test, layout_of};
use sqtt::Arch;

/// What is pinned of one generation.
#[derive(Default)]
struct Facts {
    named: Vec<(String, String)>,
    /// Tables with a title, and an entry for each of the 256 keys.
    by_key: Vec<(&'static str, Vec<String>)>,
}

impl Facts {
    fn add(&mut self, name: impl ToString, value: impl ToString) {
        self.named.push((name.to_string(), value.to_string()));
    }

    fn add_table(&mut self, title: &'static str, entry: impl Fn(u8) -> String) {
        self.by_key.push((title, (0..=u8::MAX).map(entry).collect()));
    }

    fn value(&self, wanted: &str) -> Option<&str> {
        self.named.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    /// What differs from `parent`. Against no facts, that is everything.
    fn beside(&self, parent: &Self) -> Result<String, std::fmt::Error> {
        let mut out = String::new();
        for (name, value) in &self.named {
            match parent.value(name) {
                None => writeln!(out, "{name}: {value}")?,
                Some(old) if old != value => writeln!(out, "{name}: {value} (was {old})")?,
                Some(_) => {}
            }
        }
        for (name, old) in parent.named.iter().filter(|(name, _)| self.value(name).is_none()) {
            writeln!(out, "{name}: none (was {old})")?;
        }
        for (number, (title, entries)) in self.by_key.iter().enumerate() {
            let old = parent.by_key.get(number).map(|(_, entries)| entries);
            let changed: Vec<Option<&str>> =
                (0..256).map(|key| old.is_none_or(|old| old[key] != entries[key]).then_some(&*entries[key])).collect();
            if changed.iter().any(Option::is_some) {
                writeln!(out, "\n{title}")?;
                write_by_pattern(&mut out, &changed, "")?;
            }
        }
        Ok(out)
    }
}

/// Writes the entries of the keys that end in the binary digits `known`, a line for each pattern that has just one.
fn write_by_pattern(out: &mut String, entries: &[Option<&str>], known: &str) -> std::fmt::Result {
    if entries.iter().all(|entry| *entry == entries[0]) {
        return entries[0].map_or(Ok(()), |entry| writeln!(out, "  {known:x>8}  {}", entry.trim_end()));
    }
    for bit in 0..2 {
        let half: Vec<_> = entries.iter().copied().skip(bit).step_by(2).collect();
        write_by_pattern(out, &half, &format!("{bit}{known}"))?;
    }
    Ok(())
}

/// The snapshot of the spec at `path`.
fn pinned(path: &Path, facts: fn(&'static Layout) -> Facts) -> String {
    let facts_of = |name: &str| facts(layout_of(name.parse::<Arch>().unwrap()));
    let name = path.file_stem().unwrap().to_str().unwrap();
    let generations = crate::shipped().generations;
    match generations.iter().find(|each| each.name() == name).unwrap().parent() {
        Some(parent) => format!("As {parent}, but for:\n\n{}", facts_of(name).beside(&facts_of(parent)).unwrap()),
        None => facts_of(name).beside(&Facts::default()).unwrap(),
    }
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

fn tables(layout: &'static Layout) -> Facts {
    let mut facts = Facts::default();
    let header = &layout.header;
    facts.add("unit", format!("{} bits", layout.unit));
    facts.add("entries by key", layout.info.len());
    facts.add("time scale", layout.time_scale);
    facts.add("continues past padding", layout.continues_past_padding);
    facts.add("software header", header.software);
    facts.add("header signature", format!("{:?} in {}", header.signatures, range(header.signature)));
    facts.add("header version", format!("{:?} in {}", header.versions, range(header.version)));
    facts.add("SQTT versions", format!("{:?}", layout.containers.sqtt_versions));
    facts.add("IP levels", format!("{:?}", layout.containers.ip_levels));
    if let Some(rule) = layout.anchoring {
        facts.add("reset", format!("{} if {}", kind(layout, rule.reset_kind), test(rule.reset_if)));
        facts.add("anchor", format!("{} {}", kind(layout, rule.anchor_kind), range(rule.value)));
    }
    if let Some(rule) = &layout.recent_waves {
        let touch = format!("{}.{}", kind(layout, rule.touch_kind), rule.touch_wave);
        facts.add("recent waves", format!("{}.{} selects {:?}", kind(layout, rule.kind), rule.field, rule.positions));
        facts.add("touched by", format!("{touch} if {} in {:?}", rule.touch_field, rule.touch_values));
    }
    facts.add_table("kind, length, flags and time", |key| {
        let info = layout.info_of(key);
        let row = layout.row_of(key);
        let flags = [(info & CAPTURE != 0, "captured"), (info & CONTINUES != 0, "continues"), (row.padding, "padding")];
        let flags: Vec<&str> = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        let bits = u32::from(info & LENGTH) * layout.unit;
        format!("{:18} {bits:3} bits  {:10} {}", kind(layout, row.kind), flags.join("+"), time(row))
    });
    facts
}

/// Each field, and each named range of its values.
fn fields(layout: &'static Layout) -> Facts {
    let mut facts = Facts::default();
    let mut list = |owner: &str, fields: &[FieldLayout]| {
        for field in fields {
            facts.add(format!("{owner}.{}", field.name), range(field.bits));
            field.names.iter().for_each(|(values, name)| facts.add(format!("{owner}.{} {values:?}", field.name), name));
        }
    };
    list("header", layout.header.fields);
    for (index, row) in layout.rows.iter().enumerate() {
        let has_newer_namesake = layout.rows[..index].iter().any(|other| other.name == row.name);
        let origin = if has_newer_namesake { format!(" of {}", row.origin) } else { String::new() };
        list(&format!("{}{origin}", row.name), row.fields);
    }
    facts
}

/// What the backends index, and what makes them slower: more terms, a longer period, or keys on a slow path.
#[cfg(target_arch = "x86_64")]
fn backends(layout: &'static Layout) -> Facts {
    let tables = sqtt::__private::BackendTables::new(layout);
    let mut facts = Facts::default();
    for table in &tables.steps {
        facts.add(format!("{}, 16-entry terms", table.name), table.terms);
        facts.add(format!("{}, period", table.name), table.period);
    }
    facts.add_table("steps, in the order above", |key| {
        let steps: Vec<String> =
            tables.steps.iter().map(|table| format!("{:02x}", table.entries[usize::from(key)])).collect();
        steps.join(" ")
    });
    facts.add_table("slow paths", |key| {
        let slow = tables.slow_paths.iter().filter(|(_, keys)| keys[usize::from(key)]);
        let names: Vec<&str> = slow.map(|&(name, _)| name).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(", ") }
    });
    facts
}

#[test]
fn tables_by_key() {
    insta::glob!("../../specs", "*.toml", |path| insta::assert_snapshot!(pinned(path, tables)));
}

#[test]
fn field_layouts() {
    insta::glob!("../../specs", "*.toml", |path| insta::assert_snapshot!(pinned(path, fields)));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn backend_tables() {
    insta::glob!("../../specs", "*.toml", |path| insta::assert_snapshot!(pinned(path, backends)));
}

#[test]
fn a_change_to_any_one_key_shows() {
    let layout = layout_of(sqtt::generations::gfx12::ARCH);
    for key in 0..256 {
        let mut changed = tables(layout);
        changed.by_key[0].1[key] = "other".to_owned();
        let shown = changed.beside(&tables(layout)).unwrap();
        assert_eq!(shown.lines().last(), Some(&*format!("  {key:08b}  other")));
    }
}

/// One module has tables of 16 entries, and the other of 256.
#[test]
fn modules() {
    insta::glob!("modules/*.toml", |path| {
        let compiled = sqtt_codegen::Specs::new().add_file(path).compile().unwrap();
        insta::assert_snapshot!(compiled.generations[0].to_rust().replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    });
}

#[test]
fn a_module_gives_its_own_scanner_and_decoder() {
    use sqtt::generations::gfx11::{decoder, kinds, scanner};

    let stream = [0x51, 0x26, 0x00, 0x09, 0x02, 0x00, 0xC2, 0x00, 0x00, 0x02, 0x40];
    let mut captures = Vec::new();
    scanner().feed(&stream, &mut captures);
    assert_eq!(Vec::from_iter(captures.iter().map(sqtt::Capture::kind)), [kinds::REG]);
    let mut tokens = Vec::new();
    decoder().feed(&stream, &mut tokens);
    assert_eq!(Vec::from_iter(tokens.iter().map(sqtt::Token::kind)), [kinds::MISC, kinds::REG]);
}

#[test]
fn the_shipped_specs_give_no_warning() {
    assert_eq!(crate::shipped().warnings.to_string(), "");
}
