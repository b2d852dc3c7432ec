//! `[header]` and `[containers]`: how a stream is recognised.

use super::Scope;
use super::fields::{self, Glossary};
use crate::front::entry::Entry;
use crate::model::{Bits, Containers, Header, Row, WORD_BITS};

const KEYS: &[&str] = &["version", "version_bits", "signature", "signature_bits", "software", "fields"];

// The header that hardware writes, for a spec with no parent to take it from.
const SIGNATURE: u64 = 0x11;
const SIGNATURE_BITS: Bits = Bits { start: 0, end: 7 };
const VERSION_BITS: Bits = Bits { start: 7, end: 13 };

pub(super) fn header(scope: Scope<'_>, glossary: &Glossary<'_>) -> Header {
    let table = scope.settings.get("header").and_then(|entry| entry.table(KEYS));
    let get = |key| table?.get(key);
    let signature_bits = get("signature_bits").and_then(word_bits).unwrap_or(SIGNATURE_BITS);
    let version_bits = get("version_bits").and_then(word_bits).unwrap_or(VERSION_BITS);
    if let Some(entry) = get("version_bits").or(get("signature_bits")).filter(|_| version_bits.overlaps(signature_bits))
    {
        let help = format!("the version is bits {version_bits}, and the signature bits {signature_bits}");
        entry.refuse::<()>("the header's version and signature overlap".to_owned(), "", help);
    }
    let signatures = get("signature").map_or(vec![SIGNATURE], |entry| {
        entry.integers(0..=signature_bits.max_value()).iter().map(|signature| signature.value).collect()
    });
    let versions = get("version").filter(|entry| scope.is_own(entry.span()));
    let mut header = Header {
        software: get("software").and_then(Entry::boolean).unwrap_or(false),
        versions: versions.map(|entry| entry.integers(0..=version_bits.max_value())).unwrap_or_default(),
        fields: Vec::new(),
        stated_at: get("fields").map(|fields| fields.name().span),
        signature_bits,
        signatures,
        version_bits,
    };
    if header.software {
        header.fields = fields::of_header(get("fields"));
        glossary.describe(&mut header.fields);
    } else if let Some(stated) = get("fields").filter(|entry| scope.is_own(entry.name().span)) {
        let help = "this header is a token: state the fields in its row, or set `software = true`";
        stated.refuse::<()>("only a software header has fields of its own".to_owned(), "", help);
    } else if let Some(row) = header_row(scope, &header) {
        header.fields = row.fields.iter().filter(|field| field.bits.end <= WORD_BITS).cloned().collect();
        header.stated_at = Some(row.name.span);
    }
    header
}

fn word_bits(entry: Entry<'_>) -> Option<Bits> {
    let bits = *entry.bits()?;
    if bits.end > WORD_BITS {
        let title = format!("`{}` runs past the end of the header", *entry.name());
        return entry.refuse(title, "", format!("a header is {WORD_BITS} bits long"));
    }
    Some(bits)
}

/// The row of the token that the header's word starts with.
fn header_row<'a>(scope: Scope<'a>, header: &Header) -> Option<&'a Row> {
    let signature = header.signatures.first().map_or(0, |signature| signature << header.signature_bits.start);
    let version = header.versions.first().map_or(0, |version| version.value << header.version_bits.start);
    scope.rows().find(|row| row.keys.contains(&((signature | version) as u8)))
}

/// Like the header's version, these numbers are not inherited.
pub(super) fn containers(scope: Scope<'_>) -> Containers {
    let table = scope.own.get("containers").and_then(|entry| entry.table(&["sqtt_version", "ip_level"]));
    let numbers = |key| Some(table?.get(key)?.integers(0..=u32::MAX.into()));
    Containers {
        sqtt_versions: numbers("sqtt_version").unwrap_or_default(),
        ip_levels: numbers("ip_level").unwrap_or_default(),
    }
}
