//! The meanings in words, for `show` and `diff`. Only those that apply are listed.

use super::Meaning;
use super::selector::Condition;
use super::values::{GRANULES, MARKERS};
use crate::model::{Bits, Row, in_words};

impl Meaning {
    /// Named values. A name comes once for each of its values.
    pub fn in_words(&self, rows: &[Row]) -> Vec<(String, String)> {
        let roles = self.rules.iter().filter_map(|rule| {
            let row = rows.iter().find(|row| row.keys.contains(&rule.key))?;
            Some((format!("role {}", rule.role.key), format!("{}{}", *row.name, rule.when.in_words(row))))
        });
        let registers = self.registers.compute.iter().copied().chain(present(&MARKERS, &self.registers.markers));
        let registers = registers.map(|(name, number)| (format!("register {name}"), format!("{number:#04x}")));
        let granules =
            present(&GRANULES, &self.resources.granules).map(|(name, size)| (name.to_owned(), size.to_string()));
        let exceptions = self.resources.lds_by_version.iter();
        let exceptions =
            exceptions.map(|(version, size)| ("lds_granule".to_owned(), format!("{size} in version {version}")));
        let switches = self.switch_counts.iter().map(|counts| ("switch counts".to_owned(), in_words([counts])));
        let events = self.events.iter().map(|(id, name)| (format!("event {name}"), id.to_string()));
        let classes = self.classes.iter().map(|(ops, class)| (format!("class {class}"), in_words([ops])));
        roles.chain(registers).chain(granules).chain(exceptions).chain(switches).chain(events).chain(classes).collect()
    }
}

fn present<'a>(names: &'a [&'static str], values: &'a [Option<u64>]) -> impl Iterator<Item = (&'static str, u64)> + 'a {
    names.iter().zip(values).filter_map(|(&name, &value)| Some((name, value?)))
}

impl Condition {
    /// As in ` if rt == 1 and pl == 0`, or nothing for a condition that always holds.
    fn in_words(self, row: &Row) -> String {
        let part = |word: u64, bits: Bits| word.checked_shr(bits.start).unwrap_or(0) & bits.max_value();
        let relation = if self.negated { "!=" } else { "==" };
        let tested = row.fields.iter().filter(|field| part(self.mask, *field.bits) != 0);
        let terms: Vec<String> =
            tested.map(|field| format!("{} {relation} {}", *field.name, part(self.value, *field.bits))).collect();
        if terms.is_empty() { String::new() } else { format!(" if {}", terms.join(" and ")) }
    }
}
