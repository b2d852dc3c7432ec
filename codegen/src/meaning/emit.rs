//! The constant `MEANING`.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::selector::Condition;
use super::values::{GRANULES, MARKERS, NO_CLASS};
use super::{Meaning, Operand, Rule};
use crate::emit::{number, option};
use crate::model::Bits;
use crate::names;
use crate::tables::Tables;

pub(crate) fn emit(meaning: &Meaning, tables: &Tables<'_>) -> TokenStream {
    let row_of = |rule: &Rule| tables.row_of_key[usize::from(rule.key) % tables.row_of_key.len()];
    let mut rules: Vec<&Rule> = meaning.rules.iter().collect();
    rules.sort_by_key(|rule| row_of(rule));
    let rules = rules.into_iter().map(|rule| {
        let (row, when, role) = (number(row_of(rule)), rule.when, role(rule));
        quote!(Rule { row: #row, when: #when, role: #role })
    });
    let registers = meaning.registers.compute.iter().map(|&(key, index)| {
        let (register, index) = (variant(key), hexadecimal(index));
        quote!((Register::#register, #index))
    });
    let markers = optional_fields(&MARKERS, &meaning.registers.markers, hexadecimal);
    let granules = optional_fields(&GRANULES, &meaning.resources.granules, number);
    let exceptions = meaning.resources.lds_by_version.iter().map(|&(version, granule)| {
        let (version, granule) = (number(version), number(granule));
        quote!((#version, #granule))
    });
    let events = meaning.events.iter().map(|(id, name)| {
        let id = hexadecimal(*id);
        quote!((#id, #name))
    });
    let (first, end) = meaning.switch_counts.as_ref().map_or((0, 0), |counts| (*counts.start(), counts.end() + 1));
    let (first, end) = (number(first), number(end));
    let classes = meaning.classes.iter().map(|(ops, key)| {
        let (first, last, name) = (hexadecimal(*ops.start()), hexadecimal(*ops.end()), variant(key));
        let class = option((*key != NO_CLASS).then(|| quote!(InstructionClass::#name)));
        quote!((#first..=#last, #class))
    });
    quote! {
        /// What the tokens mean.
        const MEANING: private::meaning::Meaning = {
            use private::meaning::*;
            Meaning {
                rules: &[Rule { row: 0, when: Condition::ALWAYS, role: Role::Signal(Signal::Unknown) }, #(#rules),*],
                registers: &[#(#registers),*],
                #markers
                resources: Resources { #granules lds_granule_by_version: &[#(#exceptions),*] },
                events: &[#(#events),*],
                switch_counts: #first..#end,
                classes: &[#(#classes),*],
            }
        };
    }
}

fn role(rule: &Rule) -> TokenStream {
    let name = variant(rule.role.key);
    let fields = rule.operands.iter().map(|(name, operand)| {
        let name = format_ident!("{name}");
        quote!(#name: #operand)
    });
    match rule.operands.as_slice() {
        [] => quote!(Role::Signal(Signal::#name)),
        [_, ("addr", _), ..] => quote!(Role::#name(WriteFields { #(#fields),* })),
        _ => quote!(Role::#name { #(#fields),* }),
    }
}

fn variant(key: &str) -> Ident {
    names::ident(&names::type_name(key))
}

fn hexadecimal(value: u64) -> Literal {
    format!("{value:#04x}").parse().expect("a hexadecimal literal")
}

fn optional_fields(names: &[&str], values: &[Option<u64>], literal: fn(u64) -> Literal) -> TokenStream {
    let names = names.iter().map(|name| format_ident!("{name}"));
    let values = values.iter().map(|value| option(value.map(|value| literal(value).into_token_stream())));
    quote!(#(#names: #values,)*)
}

fn narrow(bits: Option<Bits>) -> TokenStream {
    bits.map_or(quote!(Narrow::ABSENT), |bits| {
        let (start, end) = (number(bits.start), number(bits.end));
        quote!(Narrow::at(#start..#end))
    })
}

impl ToTokens for Operand {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Narrow(bits) => narrow(*bits),
            Self::Wide(bits) => quote!(private::#bits),
            Self::Pipe { me, me_inverted, pipe } => {
                let (me, pipe) = (narrow(*me), narrow(*pipe));
                quote!(PipeFields { me: #me, me_inverted: #me_inverted, pipe: #pipe })
            }
            Self::Location(parts) => {
                let parts = parts.iter().copied().map(narrow);
                quote!([#(#parts),*])
            }
            Self::Number(value) => number(*value).into_token_stream(),
        });
    }
}

impl ToTokens for Condition {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (mask, value) = (hexadecimal(self.mask), hexadecimal(self.value));
        tokens.extend(match self {
            Self { mask: 0, .. } => quote!(Condition::ALWAYS),
            Self { negated: false, .. } => quote!(Condition::equal(#mask, #value)),
            Self { negated: true, .. } => quote!(Condition::unequal(#mask, #value)),
        });
    }
}
