//! The public face of a generation: constants for its kinds, a typed view per token, and its enums.

use std::ops::RangeInclusive;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::constant::source;
use super::{Code, doc, number};
use crate::model::{Bits, Enum, Field, Generation, Row, Variant};
use crate::names::{self, ident};
use crate::tables::Tables;

pub(super) fn emit(generation: &Generation, tables: &Tables<'_>, code: &mut Code) {
    let kinds = tables.kinds.iter().map(|&kind| {
        let row = generation.rows.iter().find(|row| *row.kind == kind);
        let doc = doc(row.map_or("What a key with no row gives.", |row| &row.description), &format!("`{kind}`."));
        let constant = ident(&names::constant(kind));
        let index = ident(&names::kind_index(kind));
        quote!(#doc pub const #constant: ::sqtt::Kind = ::sqtt::Kind::new(&super::KINDS[super::#index as usize]);)
    });
    let index_of = |row: &Row| ident(&source(&tables.row_constant(tables.row_of(row.keys[0])), 0));
    let views = generation.viewed_rows().map(|row| view(row, index_of(row)));
    let enums = generation.enums.iter().map(enumeration);
    // Types have capitals, so no view can take these names.
    let imports = quote!(
        #[allow(unused_imports)]
        use super::{
            enums,
            private::{bits, view},
        };
    );
    code.module("The kinds of token.", "kinds", kinds);
    code.module("A typed view of each token that has fields.", "tokens", std::iter::once(imports).chain(views));
    code.module("Names for the values of fields.", "enums", enums);
}

// A spec may call a token `OPTION` or `SOME`, so the code in these modules takes nothing from the prelude.

fn view(row: &Row, index: Ident) -> TokenStream {
    let name = ident(&names::type_name(&row.name));
    let doc = doc(&row.description, &format!("`{}`.", *row.name));
    let has_tm = row.fields.iter().any(|field| names::method(&field.name) == "tm");
    let time = row.time.filter(|_| !has_tm).map(|bits| Field {
        name: bits.span.with("tm".to_owned()),
        description: "The time field, as it is written.".to_owned(),
        bits,
        is_flag: false,
        enumeration: None,
    });
    let accessors = time.iter().chain(&row.fields).map(accessor);
    quote! {
        #doc
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct #name(u128);
        view!(#name, #index);

        impl #name {
            #(#accessors)*
        }
    }
}

fn accessor(field: &Field) -> TokenStream {
    let name = ident(&names::method(&field.name));
    let Bits { start, end } = *field.bits;
    let place = if end - start == 1 { format!("Bit {start}.") } else { format!("Bits `{start}..{end}`.") };
    let doc = doc(&format!("{} {place}", field.description), "");
    let start = number(start);
    let end = number(end);
    let value = quote!(bits(self.0, #start..#end));
    let (result, body) = match (&field.enumeration, field.bits.width().next_power_of_two().max(8)) {
        (Some(enumeration), _) => {
            let enumeration = ident(&names::type_name(enumeration));
            (quote!(enums::#enumeration), quote!(enums::#enumeration::new(#value)))
        }
        (None, _) if field.is_flag => (quote!(bool), quote!(#value != 0)),
        (None, 64) => (quote!(u64), value),
        (None, width) => {
            let integer = format_ident!("u{width}");
            (quote!(#integer), quote!(#value as #integer))
        }
    };
    quote! {
        #doc
        #[inline]
        pub const fn #name(self) -> #result {
            #body
        }
    }
}

fn enumeration(enumeration: &Enum) -> TokenStream {
    let name = ident(&names::type_name(&enumeration.name));
    let value_names = ident(&names::value_names(&enumeration.name));
    let doc = doc("", &format!("The values of `{}`.", *enumeration.name));
    let arms: Vec<Arms> = enumeration.variants.iter().map(Arms::of).collect();
    let declarations = arms.iter().map(|arms| &arms.declaration);
    let from_value = arms.iter().map(|arms| &arms.from_value);
    let to_value = arms.iter().map(|arms| &arms.to_value);
    quote! {
        #doc
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name {
            #(#declarations,)*
            /// A value that the spec does not name.
            Unknown(u64),
        }

        impl #name {
            /// The variant for a field's value.
            #[inline]
            pub const fn new(value: u64) -> Self {
                match value {
                    #(#from_value,)*
                    _ => Self::Unknown(value),
                }
            }

            /// The field's value.
            #[inline]
            pub const fn value(self) -> u64 {
                match self {
                    #(#to_value,)*
                    Self::Unknown(value) => value,
                }
            }

            /// The value's name in the spec.
            pub fn name(self) -> ::core::option::Option<&'static str> {
                super::private::name_of(super::#value_names, self.value())
            }
        }
    }
}

fn range(values: &RangeInclusive<u64>) -> TokenStream {
    let [first, last] = [*values.start(), *values.end()].map(number);
    quote!(#first..=#last)
}

/// A variant's part in its enum. One that names several values keeps the value.
struct Arms {
    declaration: TokenStream,
    from_value: TokenStream,
    to_value: TokenStream,
}

impl Arms {
    fn of(variant: &Variant) -> Self {
        let name = ident(&names::type_name(&variant.name));
        let doc = doc("", &format!("{}.", variant.values_in_words()));
        match &variant.values[..] {
            [only] if only.start() == only.end() => {
                let value = number(*only.start());
                Self {
                    declaration: quote!(#doc #name),
                    from_value: quote!(#value => Self::#name),
                    to_value: quote!(Self::#name => #value),
                }
            }
            several => {
                let values = several.iter().map(|values| range(values));
                Self {
                    declaration: quote!(#doc #name(u64)),
                    from_value: quote!(#(#values)|* => Self::#name(value)),
                    to_value: quote!(Self::#name(value) => value),
                }
            }
        }
    }
}
