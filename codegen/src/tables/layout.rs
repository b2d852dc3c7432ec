//! A checked generation as the library's `Layout`.

use super::meaning::meaning;
use super::{Constant, Tables};
use crate::front::source::Spanned;
use crate::model::{Anchoring, Enum, Field, Generation, Header, RecentWaves, Row, Test, UNKNOWN};
use crate::names;

impl Generation {
    /// The generation as plain data, which `sqtt` can load with no compiler. It is outside the compatibility promise.
    #[doc(hidden)]
    pub fn layout(&self) -> Constant {
        layout(self, &Tables::new(self))
    }
}

pub(crate) fn layout(generation: &Generation, tables: &Tables<'_>) -> Constant {
    let lowering = Lowering { generation, tables };
    let Generation { name, containers, .. } = generation;
    let spec = Constant::File { name: format!("{}.toml", names::module(name)), text: generation.text.clone() };
    let containers =
        [("sqtt_versions", numbers(&containers.sqtt_versions)), ("ip_levels", numbers(&containers.ip_levels))];
    let info = tables.info.iter().map(|&info| Constant::Hex(info.into()));
    let rows = tables.row_of_key.iter().map(|&row| tables.row_constant(row));
    let fields = [
        ("name", Constant::text(name)),
        ("spec", spec),
        ("unit", Constant::number(*generation.unit)),
        ("info", Constant::ByKey(info.collect()).named("INFO")),
        ("row_of_key", Constant::ByKey(rows.collect()).named("KEY_TO_ROW")),
        ("rows", lowering.rows().named("ROWS")),
        ("kinds", lowering.kinds().named("KINDS")),
        ("continues_past_padding", Constant::Bool(generation.continues_past_padding)),
        ("time_scale", Constant::Number(generation.time_scale)),
        ("anchoring", Constant::option(generation.anchoring.as_ref().map(|rule| lowering.anchoring(rule)))),
        ("recent_waves", Constant::option(generation.recent_waves.as_ref().map(|rule| lowering.recent_waves(rule)))),
        ("header", lowering.header(&generation.header)),
        ("containers", Constant::record("ContainerLayout", containers)),
        ("meaning", meaning(&generation.meaning, tables).named("MEANING")),
    ];
    Constant::record("Layout", fields)
}

/// An enum's ranges of values with their names, in order.
pub(crate) fn value_names(enumeration: &Enum) -> Constant {
    let variants = enumeration.variants.iter();
    let mut values: Vec<_> = variants.flat_map(|each| each.values.iter().map(|range| (range, &*each.name))).collect();
    values.sort_by_key(|(range, _)| *range.start());
    let pairs = values
        .into_iter()
        .map(|(values, name)| vec![Constant::inclusive(values, Constant::Number), Constant::text(name)]);
    Constant::slice(pairs.map(Constant::Tuple)).named(&names::value_names(&enumeration.name))
}

struct Lowering<'a> {
    generation: &'a Generation,
    tables: &'a Tables<'a>,
}

impl Lowering<'_> {
    fn kinds(&self) -> Constant {
        let kind =
            |name: &&str| Constant::call("KindLayout::new", [self.tables.kind_constant(name), Constant::text(name)]);
        Constant::slice(self.tables.kinds.iter().map(kind))
    }

    fn rows(&self) -> Constant {
        let unknown = [
            ("name", Constant::text(UNKNOWN)),
            ("origin", Constant::text("")),
            ("kind", self.tables.kind_constant(UNKNOWN)),
            ("bits", Constant::number(*self.generation.unit)),
            ("padding", Constant::Bool(false)),
            ("time", Constant::option(None)),
            ("fields", Constant::slice([])),
        ];
        let stated = self.generation.rows.iter().map(|row| self.row(row));
        Constant::slice(std::iter::once(Constant::record("Row", unknown)).chain(stated))
    }

    fn row(&self, row: &Row) -> Constant {
        let time = row.time.map(|field| {
            let table =
                row.rule.table.as_ref().map(|table| Constant::slice(table.iter().copied().map(Constant::Number)));
            let fields = [
                ("field", Constant::bits(*field)),
                ("table", Constant::option(table)),
                ("bias", Constant::Number(row.rule.bias)),
                ("only_if", Constant::option(row.rule.only_if.as_ref().map(test))),
            ];
            Constant::record("Delta", fields)
        });
        let fields = [
            ("name", Constant::text(&row.name)),
            ("origin", Constant::text(&row.origin)),
            ("kind", self.tables.kind_constant(&row.kind)),
            ("bits", Constant::number(*row.bits)),
            ("padding", Constant::Bool(row.padding)),
            ("time", Constant::option(time)),
            ("fields", self.fields(&row.fields)),
        ];
        Constant::record("Row", fields)
    }

    fn fields(&self, fields: &[Field]) -> Constant {
        let field = |field: &Field| {
            let name = Constant::text(&field.name);
            let bits = Constant::range(field.bits.start, field.bits.end);
            let is_its_enum = |each: &&Enum| field.enumeration.as_deref() == Some(&each.name.value);
            match self.generation.enums.iter().find(is_its_enum) {
                Some(enumeration) => Constant::call("FieldLayout::named", [name, bits, value_names(enumeration)]),
                None => Constant::call("FieldLayout::new", [name, bits]),
            }
        };
        Constant::slice(fields.iter().map(field))
    }

    fn header(&self, header: &Header) -> Constant {
        let fields = [
            ("software", Constant::Bool(header.software)),
            ("signature", Constant::bits(header.signature_bits)),
            ("signatures", Constant::slice(header.signatures.iter().copied().map(Constant::Hex))),
            ("version", Constant::bits(header.version_bits)),
            ("versions", numbers(&header.versions)),
            ("fields", self.fields(&header.fields)),
        ];
        Constant::record("HeaderLayout", fields)
    }

    fn anchoring(&self, rule: &Anchoring) -> Constant {
        let fields = [
            ("reset_kind", self.tables.kind_constant(&rule.reset)),
            ("reset_if", test(&rule.reset_if)),
            ("anchor_kind", self.tables.kind_constant(&rule.anchor)),
            ("value", Constant::bits(rule.value)),
        ];
        Constant::record("Anchoring", fields)
    }

    fn recent_waves(&self, rule: &RecentWaves) -> Constant {
        let touch_values = rule.touch_values.iter().map(|values| Constant::inclusive(values, Constant::Hex));
        let fields = [
            ("kind", self.tables.kind_constant(&rule.token)),
            ("field", Constant::text(&rule.field)),
            ("positions", Constant::slice(rule.positions.iter().copied().map(Constant::number))),
            ("touch_kind", self.tables.kind_constant(&rule.touch)),
            ("touch_wave", Constant::text(&rule.touch_wave)),
            ("touch_field", Constant::text(&rule.touch_field)),
            ("touch_values", Constant::slice(touch_values)),
        ];
        Constant::record("RecentWavesLayout", fields)
    }
}

fn test(test: &Test) -> Constant {
    Constant::record("Test", [("bits", Constant::bits(test.bits)), ("equals", Constant::Number(test.equals))])
}

fn numbers(values: &[Spanned<u64>]) -> Constant {
    Constant::slice(values.iter().map(|value| Constant::Number(**value)))
}
