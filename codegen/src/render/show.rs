//! One generation, flattened.

use super::page::{Format, Page};
use super::{diagram, diff, meaning, words};
use crate::model::{Field, Generation, Row, UNKNOWN, WORD_BITS};
use crate::specs::Compiled;
use crate::tables::Tables;

impl Generation {
    /// One line: its parent, its header versions and its size.
    pub fn summary(&self) -> String {
        let parent = self.parent().map(|parent| format!("extends {parent}, ")).unwrap_or_default();
        let versions: Vec<String> = self.header.versions.iter().map(|version| version.to_string()).collect();
        let header = match versions.is_empty() {
            true => "no header version (so only its name selects it)".to_owned(),
            false => format!("header version {}", versions.join("/")),
        };
        let own = self.rows.iter().filter(|row| row.age == 0).count();
        format!("{parent}{header}, {own} of {} rows its own", self.rows.len())
    }

    /// Its settings, its rows and where each came from, the map of keys, each token's bits, its enums and meanings.
    pub fn show(&self, format: Format) -> String {
        let mut page = Page::new(format);
        self.describe(&mut page);
        page.finish()
    }

    fn describe(&self, page: &mut Page) {
        page.heading(2, &self.name);
        page.paragraph(&self.description);
        let lineage = (!self.ancestors.is_empty()).then(|| ("extends".to_owned(), self.ancestors.join(", ")));
        page.table(["Setting", "Value"], lineage.into_iter().chain(words::settings(self)).map(<[_; 2]>::from));

        let rows = self.rows.iter().zip(1..).map(|(row, number): (_, u32)| {
            let title = words::title(row);
            let keys = words::keys(&row.keys);
            let origin = row.origin.clone();
            [number.to_string(), title, keys, row.bits.to_string(), origin, words::flags(row), words::time(row)]
        });
        page.table(["#", "Row", "Keys", "Bits", "From", "Flags", "Time"], rows);
        page.paragraph(&format!("The row of each key, by its two hexadecimal digits. A dot is {UNKNOWN}."));
        page.drawing(&diagram::of_keys(&Tables::new(self).row_of_key));

        let header = &self.header;
        if header.software && !header.fields.is_empty() {
            page.heading(3, "Software header");
            page.drawing(&diagram::of_fields(WORD_BITS, &header.fields));
            list_fields(page, &header.fields);
        }
        self.rows.iter().for_each(|row| describe_row(page, row));
        for enumeration in &self.enums {
            page.heading(3, &format!("Enum {}", *enumeration.name));
            let variants = enumeration.variants.iter().map(|each| [each.name.to_string(), each.values_in_words()]);
            page.table(["Name", "Values"], variants);
        }
        let meanings = meaning::meanings(self);
        if !meanings.is_empty() {
            page.heading(3, &format!("Meanings in {}", self.name));
            page.table(["Meaning", "Value"], meanings.into_iter().map(<[_; 2]>::from));
        }
        let ops = meaning::ops(self).into_iter().map(|(ops, words)| [meaning::op_numbers(&ops), words]);
        page.table(["Ops", "Meaning"], ops);
    }

    /// What differs from `parent`, and the rows that this generation states.
    fn describe_beside(&self, parent: &Self, page: &mut Page) {
        page.heading(2, &self.name);
        page.paragraph(&self.description);
        page.paragraph(&format!("It is the same as {}, but for what follows.", parent.name));
        for diff::Section { subject, changes, .. } in diff::sections(parent, self) {
            page.table([subject, &parent.name, &self.name], changes);
        }
        self.rows.iter().filter(|row| row.age == 0).for_each(|row| describe_row(page, row));
    }
}

impl Compiled {
    /// A manual's sections on these generations. One whose parent is among them shows only how it differs.
    pub fn reference(&self, format: Format) -> String {
        let mut page = Page::new(format);
        for generation in &self.generations {
            match self.generations.iter().find(|other| Some(other.name()) == generation.parent()) {
                Some(parent) => generation.describe_beside(parent, &mut page),
                None => generation.describe(&mut page),
            }
        }
        page.finish()
    }
}

fn describe_row(page: &mut Page, row: &Row) {
    page.heading(3, &format!("{}, from {}", words::title(row), row.origin));
    page.paragraph(&row.description);
    page.drawing(&diagram::of_row(row));
    list_fields(page, &row.fields);
}

fn list_fields(page: &mut Page, fields: &[Field]) {
    let rows = fields.iter().map(|field| [field.name.to_string(), words::field(field), field.description.clone()]);
    page.table(["Field", "Bits", "Meaning"], rows);
}
