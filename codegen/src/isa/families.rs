//! Resolves a generation's encoding families into forms, and checks that every word has one reading.

use super::field::{Field, MAX_BYTES, Words};
use super::operand::{Operand, added_bytes, length};
use crate::front::diagnostic::{Diagnostic, Sink};
use crate::front::entry::Entry;
use crate::front::parse::Node;
use crate::front::source::Span;

/// What a row calls the form that a family has when no other applies.
pub(super) const PLAIN: &str = "text";
const FAMILY_KEYS: &[&str] =
    &["like", "pattern", "when", "bytes", "opcode", "second", "forms", "operands", "literals", "tries"];
const FORM_KEYS: &[&str] = &["like", "when", "adds", "always_adds", "operands", "literals", "tries", "text"];
/// An operand is replaced whole, so `like` merges tables down to `operands`.
const LIKE_DEPTH: usize = 2;
const MAX_OPCODE_BITS: u32 = 12;
/// The tables index forms with a byte.
const MAX_FORMS: usize = 255;

/// One way in which a family's instructions are laid out.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub family: String,
    pub name: String,
    pub span: Span,
    pub words: Words,
    /// The words of the family as a whole.
    family_words: Words,
    pub bytes: u64,
    /// Whether its words have this length even with an opcode that has no row for it.
    pub always_adds: bool,
    pub opcode: Field,
    /// The family of a second operation in the same word.
    pub second: Option<String>,
    /// Whether this is such a second operation, which is never looked for on its own.
    pub is_second: bool,
    pub operands: Vec<Operand>,
    /// Whether a source may be a literal.
    pub literals: bool,
    /// Bits that some of its opcodes need. Tests make up words from them.
    pub tries: Vec<u128>,
}

impl Form {
    pub fn title(&self) -> String {
        if self.name == PLAIN { self.family.clone() } else { format!("{}.{}", self.family, self.name) }
    }
}

/// The forms of all families, in the order in which they are tried: families that test more bits come first.
pub(super) fn resolve(spec: Entry<'_>) -> Vec<Form> {
    let Some(families) = spec.get("families") else { return Vec::new() };
    let read = |family: Entry<'_>| family_forms(spec, Entry { node: &flatten(families, family)?, sink: spec.sink });
    let mut forms: Vec<Form> = families.entries().filter_map(read).flatten().collect();
    let seconds: Vec<String> = forms.iter().filter_map(|form| form.second.clone()).collect();
    forms.iter_mut().for_each(|form| form.is_second = seconds.contains(&form.family));
    forms.sort_by_key(|form| (form.is_second, form.family_words.mask.count_zeros()));
    if forms.len() > MAX_FORMS {
        Diagnostic::error(format!("a generation has at most {MAX_FORMS} forms"))
            .label(families.node.key, "")
            .report(spec.sink);
    }
    check_rivals(&forms, spec.sink);
    forms
}

/// The entry of `section` that `reference` names.
fn find<'a>(section: Option<Entry<'a>>, reference: Entry<'_>, what: &str) -> Option<Entry<'a>> {
    let name = reference.text()?;
    let found = section.and_then(|section| section.get(&name));
    if found.is_none() {
        let known = section.into_iter().flat_map(Entry::entries).map(|entry| entry.name().value);
        Diagnostic::error(format!("unknown {what} `{}`", *name))
            .label(name.span, "")
            .suggest(&name, known)
            .report(reference.sink);
    }
    found
}

/// A family or a form, laid over what it is `like`.
fn flatten(section: Entry<'_>, entry: Entry<'_>) -> Option<Node> {
    let mut models = vec![entry];
    while let Some(like) = models.last()?.get("like") {
        if models.len() > section.node.entries().len() {
            return like.refuse("`like` forms a cycle".to_owned(), "", "one of these must be stated in full");
        }
        models.push(find(Some(section), like, "model")?);
    }
    let mut merged = models.pop()?.node.clone();
    models.iter().rev().for_each(|newer| merged.merge(newer.node, LIKE_DEPTH));
    Some(merged)
}

/// The forms that a family lists, and then its plain one.
fn family_forms(spec: Entry<'_>, family: Entry<'_>) -> Option<Vec<Form>> {
    family.table(FAMILY_KEYS)?;
    let words = Words::from_pattern(family.require("pattern")?)?.narrowed(family.get("when"))?;
    let opcode = family.get("opcode").map_or(Some(Field::empty(family.span())), Field::read)?;
    let second = family.get("second").and_then(|second| find(spec.get("families"), second, "family"));
    let plain = Form {
        family: family.node.name.clone(),
        name: PLAIN.to_owned(),
        span: family.node.key,
        family_words: words.clone(),
        words,
        bytes: length(family.require("bytes")?)?,
        always_adds: false,
        opcode,
        second: second.map(|second| second.node.name.clone()),
        is_second: false,
        operands: with_operands(Vec::new(), family),
        literals: family.stated("literals").map_or(Some(true), Entry::boolean)?,
        tries: with_tries(&[0], family),
    };
    check_opcode(&plain, spec.sink)?;
    let variant = |reference: Entry<'_>| {
        let node = flatten(spec.get("forms").unwrap_or(spec), find(spec.get("forms"), reference, "form")?)?;
        let form = Entry { node: &node, sink: spec.sink }.table(FORM_KEYS)?;
        Some(Form {
            name: node.name.clone(),
            span: reference.span(),
            words: plain.words.clone().narrowed(Some(form.require("when")?))?,
            bytes: plain.bytes + added_bytes(form)?,
            always_adds: form.get("always_adds").and_then(Entry::boolean).unwrap_or(false),
            operands: with_operands(plain.operands.clone(), form),
            literals: form.stated("literals").map_or(Some(plain.literals), Entry::boolean)?,
            tries: with_tries(&plain.tries, form),
            ..plain.clone()
        })
    };
    let mut forms: Vec<Form> = family.get("forms").into_iter().flat_map(Entry::items).filter_map(variant).collect();
    forms.push(plain);
    forms.iter().for_each(|form| check_length(form, spec.sink));
    Some(forms)
}

/// `operands`, changed by those that `owner` states or turns off.
fn with_operands(mut operands: Vec<Operand>, owner: Entry<'_>) -> Vec<Operand> {
    for stated in owner.get("operands").into_iter().flat_map(Entry::all) {
        operands.retain(|operand| operand.name != stated.node.name);
        operands.extend(Some(stated).filter(|stated| !stated.is_off()).and_then(Operand::read));
    }
    operands
}

/// Each of `words`, alone and with each of the `tries` of `owner`.
fn with_tries(words: &[u128], owner: Entry<'_>) -> Vec<u128> {
    let tries = owner.get("tries").into_iter().flat_map(Entry::items);
    let bits = tries.filter_map(|tests| Some(Words::any().narrowed(Some(tests))?.values[0]));
    bits.chain([0]).flat_map(|bits| words.iter().map(move |word| word | bits)).collect()
}

fn check_opcode(form: &Form, sink: &Sink) -> Option<()> {
    let is_tested = |place: u32| form.words.mask.checked_shr(place).is_some_and(|mask| mask & 1 == 1);
    let fault = if form.opcode.width() > MAX_OPCODE_BITS {
        format!("has more than {MAX_OPCODE_BITS} bits")
    } else if form.opcode.places().any(is_tested) {
        "overlaps its pattern".to_owned()
    } else {
        form.opcode.check_within(form.bytes, &format!("`{}`", form.family), sink);
        return Some(());
    };
    Diagnostic::error(format!("the opcode of `{}` {fault}", form.family))
        .label(form.opcode.span, "")
        .help("give the first bit and one past the last, counted from the first word's lowest")
        .report(sink);
    None
}

fn check_length(form: &Form, sink: &Sink) {
    let owner = format!("`{}`", form.title());
    for operand in &form.operands {
        operand.field.check_within(form.bytes + operand.adds(), &owner, sink);
    }
    if form.bytes + form.operands.iter().map(Operand::adds).max().unwrap_or(0) > MAX_BYTES {
        Diagnostic::error(format!("{owner} is longer than {MAX_BYTES} bytes")).label(form.span, "").report(sink);
    }
}

/// Where two families share a word, one must be a special case of the other. No form may hide a later one whole.
fn check_rivals(forms: &[Form], sink: &Sink) {
    let tried = Vec::from_iter(forms.iter().filter(|form| !form.is_second));
    for (index, later) in tried.iter().enumerate() {
        for earlier in &tried[..index] {
            let are_families = earlier.name == PLAIN && later.name == PLAIN;
            let title = if earlier.words.covers(&later.words) {
                format!("`{}` is hidden by `{}`", later.title(), earlier.title())
            } else if are_families && earlier.words.meets(&later.words) && !later.words.covers(&earlier.words) {
                format!("`{}` and `{}` overlap", later.title(), earlier.title())
            } else {
                continue;
            };
            Diagnostic::error(title)
                .label(later.span, "")
                .label(earlier.span, "this takes the same words")
                .help("tell them apart by `pattern` or `when`, and list a narrower form before a wider one")
                .report(sink);
        }
    }
}
