//! The constants that the kernels and the library read.

use std::ops::RangeInclusive;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::{Code, doc, number, option};
use crate::front::source::Spanned;
use crate::model::{Bits, Enum, Field, Generation, Row, Test};
use crate::names;
use crate::tables::Tables;

pub(super) fn emit(generation: &Generation, tables: &Tables<'_>, code: &mut Code) {
    let Generation { name, continues_past_padding, .. } = generation;
    let spec = format!("{}.toml", names::module(name));
    let (unit, time_scale) = (number(*generation.unit), number(generation.time_scale));
    let (anchoring, recent_waves) = (anchoring(generation, tables), recent_waves(generation, tables));
    let header = header(generation);
    let sqtt_versions = numbers(&generation.containers.sqtt_versions);
    let ip_levels = numbers(&generation.containers.ip_levels);

    let kinds = tables.kinds.iter().zip(0u32..).map(|(name, index)| {
        let index = number(index);
        quote!(Kind::new(#index, #name))
    });
    let row_names: Vec<Ident> = generation.rows.iter().zip(1..).map(|(row, index)| row_name(row, index)).collect();

    code.items(quote! {
        /// Names this generation to the kernels.
        struct Tables;

        impl private::Tables for Tables {
            const LAYOUT: &'static private::Layout = &private::Layout {
                name: #name,
                spec: include_str!(#spec),
                unit: #unit,
                info: &INFO,
                row_of_key: &ROW_OF_KEY,
                rows: ROWS,
                kinds: KINDS,
                continues_past_padding: #continues_past_padding,
                time_scale: #time_scale,
                anchoring: #anchoring,
                recent_waves: #recent_waves,
                header: #header,
                containers: private::ContainerLayout { sqtt_versions: #sqtt_versions, ip_levels: #ip_levels },
                meaning: MEANING,
            };
        }
    });
    code.lines(&key_tables(tables));
    code.items(quote! {
        /// What rows of one name share.
        const KINDS: &[Kind] = &[#(#kinds),*];
        /// The rows that hold a key.
        const ROWS: &[Row] = &[ROW_0_UNKNOWN, #(#row_names),*];
        /// What a key with no row gives.
        const ROW_0_UNKNOWN: Row = Row { kind: 0, bits: #unit, padding: false, time: None, fields: &[] };
    });
    generation.rows.iter().zip(&row_names).for_each(|(each, name)| code.items(row(each, name, tables)));
    generation.enums.iter().for_each(|each| code.items(value_names(each)));
}

/// The tables by key, as text: a formatter would not keep 16 keys to a line.
fn key_tables(tables: &Tables<'_>) -> String {
    let table = |doc: &str, name: &str, entries: &[u8], cell: fn(&u8) -> String| {
        let lines = entries.chunks(16).enumerate().map(|(high, entries)| {
            format!("    {}, // {high:x}x\n", entries.iter().map(cell).collect::<Vec<_>>().join(", "))
        });
        format!("/// By key: {doc}.\nconst {name}: [u8; {}] = [\n{}];\n", entries.len(), lines.collect::<String>())
    };
    let info = "the length in units, plus 0x40 if a scan reports the token and 0x80 if a continuation may follow";
    table(info, "INFO", &tables.info, |info| format!("{info:#04x}"))
        + &table("an index into `ROWS`", "ROW_OF_KEY", &tables.row_of_key, |row| format!("{row:2}"))
}

fn row_name(row: &Row, index: usize) -> Ident {
    format_ident!("ROW_{index}_{}", names::constant(&row.name))
}

fn row(row: &Row, name: &Ident, tables: &Tables<'_>) -> TokenStream {
    let pattern = row.pattern.map(|pattern| pattern.to_string()).unwrap_or_default();
    let doc = doc("", &format!("Pattern `{pattern}`, from `{}`.", row.origin));
    let (kind, bits, padding) = (number(tables.kind(&row.kind)), number(*row.bits), row.padding);
    let time = option(row.time.map(|field| {
        let (field, bias) = (*field, number(row.rule.bias));
        let table = option(row.rule.table.as_ref().map(|table| slice(table.iter().map(|&delta| number(delta)))));
        let only_if = option(row.rule.only_if.as_ref().map(Test::to_token_stream));
        quote!(private::Delta { field: #field, table: #table, bias: #bias, only_if: #only_if })
    }));
    let fields = slice(&row.fields);
    quote! {
        #doc
        const #name: Row = Row { kind: #kind, bits: #bits, padding: #padding, time: #time, fields: #fields };
    }
}

/// The constant that holds an enum's names.
pub(super) fn names_of(enumeration: &str) -> Ident {
    format_ident!("NAMES_OF_{}", names::constant(enumeration))
}

fn value_names(enumeration: &Enum) -> TokenStream {
    let constant = names_of(&enumeration.name);
    let doc = doc("", &format!("The values of `{}`, in order.", *enumeration.name));
    let variants = enumeration.variants.iter();
    let mut values: Vec<_> = variants.flat_map(|each| each.values.iter().map(|range| (range, &*each.name))).collect();
    values.sort_by_key(|(range, _)| *range.start());
    let values = slice(values.into_iter().map(|(values, name)| {
        let values = range(values);
        quote!((#values, #name))
    }));
    quote! {
        #doc
        const #constant: private::ValueNames = #values;
    }
}

fn header(generation: &Generation) -> TokenStream {
    let crate::model::Header { software, signature_bits, version_bits, .. } = generation.header;
    let signatures = slice(generation.header.signatures.iter().map(|&signature| number(signature)));
    let (versions, fields) = (numbers(&generation.header.versions), slice(&generation.header.fields));
    quote! {
        private::HeaderLayout {
            software: #software,
            signature: #signature_bits,
            signatures: #signatures,
            version: #version_bits,
            versions: #versions,
            fields: #fields,
        }
    }
}

fn anchoring(generation: &Generation, tables: &Tables<'_>) -> TokenStream {
    option(generation.anchoring.as_ref().map(|rule| {
        let (reset, anchor) = (number(tables.kind(&rule.reset)), number(tables.kind(&rule.anchor)));
        let (reset_if, value) = (&rule.reset_if, rule.value);
        quote!(private::Anchoring { reset_kind: #reset, reset_if: #reset_if, anchor_kind: #anchor, value: #value })
    }))
}

fn recent_waves(generation: &Generation, tables: &Tables<'_>) -> TokenStream {
    option(generation.recent_waves.as_ref().map(|rule| {
        let crate::model::RecentWaves { field, touch_wave, touch_field, .. } = rule;
        let (kind, touch_kind) = (number(tables.kind(&rule.token)), number(tables.kind(&rule.touch)));
        let positions = slice(rule.positions.iter().map(|&position| number(position)));
        let touch_values = slice(rule.touch_values.iter().map(range));
        quote! {
            private::RecentWavesLayout {
                kind: #kind,
                field: #field,
                positions: #positions,
                touch_kind: #touch_kind,
                touch_wave: #touch_wave,
                touch_field: #touch_field,
                touch_values: #touch_values,
            }
        }
    }))
}

fn slice(items: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let items = items.into_iter();
    quote!(&[#(#items),*])
}

fn numbers(values: &[Spanned<u64>]) -> TokenStream {
    slice(values.iter().map(|value| number(**value)))
}

pub(super) fn range(values: &RangeInclusive<u64>) -> TokenStream {
    let (first, last) = (number(*values.start()), number(*values.end()));
    quote!(#first..=#last)
}

impl ToTokens for Bits {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (start, end) = (number(self.start), number(self.end));
        tokens.extend(quote!(Bits::new(#start..#end)));
    }
}

impl ToTokens for Test {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (bits, equals) = (self.bits, number(self.equals));
        tokens.extend(quote!(private::Test { bits: #bits, equals: #equals }));
    }
}

impl ToTokens for Field {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (name, start, end) = (self.name.as_str(), number(self.bits.start), number(self.bits.end));
        tokens.extend(quote!(Field::new(#name, #start..#end)));
        if let Some(names) = self.enumeration.as_ref().map(|name| names_of(name)) {
            tokens.extend(quote!(.named(#names)));
        }
    }
}
