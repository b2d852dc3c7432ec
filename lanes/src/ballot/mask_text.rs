//! Masks the ballots in WGSL text. It only inserts, so all that the author wrote stays.
//!
//! ```wgsl
//! fn poll(yes: bool, ballot_size: u32) -> u32 { return masked_ballot(subgroupBallot(yes), ballot_size).x; }
//!
//! @compute @workgroup_size(64)
//! fn main(@builtin(subgroup_size) ballot_size: u32) { _ = poll(true, ballot_size); }
//! ```
//!
//! Browsers check that subgroup operations run in uniform control flow, and naga does not. That is why this differs
//! from [`mask_ballots`](super::mask_ballots) in two ways:
//!
//! - Each ballot stays where it is, under the `@diagnostic` attributes that excuse it from the check.
//! - The size travels as an argument. A private variable counts as non-uniform, and so would every masked ballot.

use std::collections::{HashMap, HashSet};

use super::Error;
use super::edits::Edits;
use super::lexer::{Kind, tokenize};
use super::limits::MAX_PARAMETERS;
use super::outline::{Function, Outline};
use super::source::Source;

const HELPER_COMMENT: &str = "// Added by gpu-lanes: clears the bits of a vote from lane `size` up.\n";

/// The helper's declaration. It calls no built-in function, since a shader may hide any of those.
pub(super) fn helper(name: &str, vector: &str) -> String {
    format!(
        "\
fn {name}(vote: {vector}, size: u32) -> {vector} {{
    let words = {vector}(0u, 1u, 2u, 3u);
    let partial_word = {vector}(size >> 5u);
    let whole = {vector}(words < partial_word) * 0xffffffffu;
    let partial = {vector}(words == partial_word) * ((1u << (size & 31u)) - 1u);
    return vote & (whole | partial);
}}
"
    )
}

/// How far browsers can trust the size that the ballots are masked by.
#[derive(PartialEq)]
pub(super) enum Uniformity {
    /// A masked ballot counts as uniform wherever the ballot did.
    Kept,
    /// The size is an input of a fragment shader, or a member of a struct. Browsers may take either as non-uniform.
    InDoubt,
}

pub(super) fn mask_text(source: &Source, edits: &mut Edits) -> Result<Uniformity, Error> {
    let outline = &source.outline;
    let vector = if outline.declaration("vec4").is_some() { "vec4u" } else { "vec4<u32>" };
    let ballots = unmasked_ballots(outline, vector);
    if ballots.is_empty() {
        return Ok(Uniformity::Kept);
    }
    source.check_not_hidden("u32")?;
    source.check_not_hidden(vector)?;

    let words = outline.tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| token.text).collect();
    let mut editor = Editor {
        outline,
        edits,
        helper: unused_name("masked_ballot", &words),
        size: unused_name("ballot_size", &words),
        size_members: size_members(outline),
        uniformity: Uniformity::Kept,
    };
    let needs_size = functions_reaching(outline, &ballots);
    for function in outline.functions.iter().filter(|function| needs_size.contains(function.name.text)) {
        check_room_for_size(source, function)?;
        editor.receive_size(function);
        // Backwards, so that in `f(subgroupBallot(p))` the helper's call is closed before `f` gains its argument.
        for call in outline.calls(function).rev() {
            if ballots.contains(&call) {
                editor.wrap_ballot(call);
            } else if needs_size.contains(outline.text(call)) {
                editor.pass_size(call);
            }
        }
    }
    editor.edits.append(format!("{HELPER_COMMENT}{}", helper(&editor.helper, vector)));
    Ok(editor.uniformity)
}

/// The ballots that are not yet the first argument of a helper from an earlier run.
fn unmasked_ballots(outline: &Outline, vector: &str) -> HashSet<usize> {
    if outline.declaration("subgroupBallot").is_some() {
        return HashSet::new();
    }
    let model = helper("name", vector);
    let model = tokenize(&model);
    let after_name: Vec<_> = model[2..model.len() - 1].iter().map(|token| token.text).collect();
    let helpers = outline.functions.iter().filter(|function| outline.reads(function.parameters, &after_name));
    let helpers: HashSet<_> = helpers.map(|function| function.name.text).collect();
    let is_masked = |ballot: usize| {
        let after_ballot = outline.end_of(ballot + 1) + 1;
        helpers.contains(outline.text(ballot - 2))
            && outline.text(ballot - 1) == "("
            && outline.text(after_ballot) == ","
    };
    let calls = outline.functions.iter().flat_map(|function| outline.calls(function));
    calls.filter(|&call| outline.text(call) == "subgroupBallot" && !is_masked(call)).collect()
}

/// The names of the functions that reach one of `ballots`, through any depth of calls.
fn functions_reaching<'a>(outline: &Outline<'a>, ballots: &HashSet<usize>) -> HashSet<&'a str> {
    let mut callers: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending = Vec::new();
    for function in &outline.functions {
        for call in outline.calls(function) {
            if ballots.contains(&call) {
                pending.push(function.name.text);
            } else {
                callers.entry(outline.text(call)).or_default().push(function.name.text);
            }
        }
    }
    let mut reaching = HashSet::new();
    while let Some(name) = pending.pop() {
        reaching.insert(name);
        pending.extend(callers.remove(name).unwrap_or_default());
    }
    reaching
}

fn check_room_for_size(source: &Source, function: &Function) -> Result<(), Error> {
    if source.outline.parameter_colons(function).count() < MAX_PARAMETERS {
        return Ok(());
    }
    let cause = format!(
        "gpu-lanes must pass the subgroup size to this function, which has all {MAX_PARAMETERS} parameters \
         that WGSL allows: put some in a struct"
    );
    Err(source.error_at(function.name.start, cause))
}

fn unused_name(wish: &str, words: &HashSet<&str>) -> String {
    let mut name = wish.to_owned();
    let mut number = 1;
    while words.contains(name.as_str()) {
        number += 1;
        name = format!("{wish}_{number}");
    }
    name
}

/// The name that has `@builtin(subgroup_size)`, in the parameters or members that start at the bracket `open`.
fn size_name<'a>(outline: &Outline<'a>, open: usize) -> Option<&'a str> {
    let is_attribute = |&at: &usize| outline.reads(at, &["@", "builtin", "(", "subgroup_size"]);
    let attribute = outline.siblings(open + 1).find(is_attribute)?;
    Some(outline.text(outline.find(attribute, ":")? - 1))
}

/// The member that holds the subgroup size, by the name of each struct that has one and of each alias for it.
fn size_members<'a>(outline: &Outline<'a>) -> HashMap<&'a str, &'a str> {
    let mut aliases: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending = Vec::new();
    for at in outline.siblings(0) {
        let name = outline.text(at + 1);
        match outline.text(at) {
            "alias" => aliases.entry(outline.text(at + 3)).or_default().push(name),
            "struct" => pending.extend(size_name(outline, at + 2).map(|member| (name, member))),
            _ => {}
        }
    }
    let mut members = HashMap::new();
    while let Some((name, member)) = pending.pop() {
        members.insert(name, member);
        pending.extend(aliases.remove(name).unwrap_or_default().into_iter().map(|alias| (alias, member)));
    }
    members
}

struct Editor<'a> {
    outline: &'a Outline<'a>,
    edits: &'a mut Edits,
    /// The name of the helper.
    helper: String,
    /// The name of the subgroup size in every function that needs it.
    size: String,
    size_members: HashMap<&'a str, &'a str>,
    uniformity: Uniformity,
}

impl Editor<'_> {
    fn receive_size(&mut self, function: &Function) {
        let size = self.size.clone();
        let Some(stage) = function.stage else {
            return self.append_to_list(function.parameters, &format!("{size}: u32"));
        };
        let parameter = size_name(self.outline, function.parameters).map(str::to_owned);
        let member = self.size_in_struct(function);
        if stage == "fragment" || member.is_some() {
            self.uniformity = Uniformity::InDoubt;
        }
        // A built-in may appear only once. The author's name for it is copied, since an inner scope may hide it.
        match parameter.or(member) {
            Some(own) => self.edits.insert(self.outline.tokens[function.body].end(), format!(" let {size} = {own};")),
            None => self.append_to_list(function.parameters, &format!("@builtin(subgroup_size) {size}: u32")),
        }
    }

    /// An expression such as `inputs.size`, if a parameter is a struct with the subgroup size in it.
    fn size_in_struct(&self, function: &Function) -> Option<String> {
        let outline = self.outline;
        outline.parameter_colons(function).find_map(|colon| {
            let member = self.size_members.get(outline.text(colon + 1))?;
            Some(format!("{}.{member}", outline.text(colon - 1)))
        })
    }

    fn wrap_ballot(&mut self, call: usize) {
        let tokens = &self.outline.tokens;
        let close = self.outline.end_of(call + 1);
        self.edits.insert(tokens[call].start, format!("{}(", self.helper));
        // naga takes a ballot with no predicate as one of `true`. Browsers want it written.
        if close == call + 2 {
            self.edits.insert(tokens[close].start, "true");
        }
        self.edits.insert(tokens[close].end(), format!(", {})", self.size));
    }

    fn pass_size(&mut self, call: usize) {
        self.append_to_list(call + 1, &self.size.clone());
    }

    /// Adds a last item to the parameters or arguments that start at the bracket `open`.
    fn append_to_list(&mut self, open: usize, item: &str) {
        let last = self.outline.tokens[self.outline.end_of(open) - 1];
        let separator = match last.text {
            "(" => "",
            "," => " ",
            _ => ", ",
        };
        self.edits.insert(last.end(), format!("{separator}{item}"));
    }
}
