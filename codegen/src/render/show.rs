//! One generation, flattened.

use super::page::{Format, Page};
use super::{diagram, meaning, words};
use crate::model::{Field, Generation, Row, UNKNOWN, WORD_BITS};
use crate::specs::Compiled;
use crate::tables::Tables;

impl Generation {
    /// One line: its parent, its header versions and its size.
    pub fn summary(&self) -> String {
        let parent = self.ancestors.first().map(|parent| format!("extends {parent}, ")).unwrap_or_default();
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
        self.describe(&mut page, |_| true);
        page.finish()
    }

    /// Rows and enums are drawn out only if their spec file passes `in_detail`.
    fn describe(&self, page: &mut Page, in_detail: impl Fn(usize) -> bool) {
        page.heading(2, &self.name);
        page.paragraph(&self.description);
        let lineage = (!self.ancestors.is_empty()).then(|| ("extends".to_owned(), self.ancestors.join(", ")));
        page.table(["Setting", "Value"], lineage.into_iter().chain(words::settings(self)).map(<[_; 2]>::from));

        let rows = self.rows.iter().zip(1..).map(|(row, number): (_, u32)| {
            let (title, keys, origin) = (words::title(row), words::keys(&row.keys), row.origin.clone());
            [number.to_string(), title, keys, row.bits.to_string(), origin, words::flags(row), words::time(row)]
        });
        page.table(["#", "Row", "Keys", "Bits", "From", "Flags", "Time"], rows);
        page.paragraph(&format!("The row of each key, by its two hexadecimal digits. A dot is {UNKNOWN}."));
        page.drawing(&diagram::of_keys(&Tables::new(self).row_of_key));

        let header = &self.header;
        if header.software && header.fields.iter().any(|field| in_detail(field.name.span.file)) {
            page.heading(3, "Software header");
            page.drawing(&diagram::of_fields(WORD_BITS, &header.fields));
            list_fields(page, &header.fields);
        }
        self.rows.iter().filter(|row| in_detail(row.name.span.file)).for_each(|row| describe_row(page, row));
        for enumeration in self.enums.iter().filter(|enumeration| in_detail(enumeration.name.span.file)) {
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
}

impl Compiled {
    /// A manual's sections on these generations. Each draws only the tokens and enums that its own spec states.
    pub fn reference(&self, format: Format) -> String {
        let mut page = Page::new(format);
        self.generations.iter().for_each(|each| each.describe(&mut page, |file| file == each.file));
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
