//! Recognises a module that is masked already, so that a second run changes nothing.
//!
//! It goes by shape and not by name. A shader's own `masked_ballot` is thus not mistaken for the helper, and the helper
//! is still found after naga's writer has renamed it.

use std::sync::LazyLock;

use naga::{
    AddressSpace, BinaryOperator, Block, Expression, Function, GlobalVariable, Handle, MathFunction, Module, Statement,
};

use super::mask::{SizeInput, WORD_STARTS, literal};
use super::mask_text;
use super::transform::Survey;
use super::walk::all_functions;

/// Whether every ballot goes straight to the helper that [`to_wgsl`](super::to_wgsl) adds.
pub(super) fn is_masked_text(module: &Module, survey: &Survey) -> bool {
    survey.receivers.len() == survey.ballots
        && survey.receivers.iter().all(|&receiver| is_text_helper(&module.functions[receiver]))
}

fn is_text_helper(function: &Function) -> bool {
    static MODEL: LazyLock<Module> = LazyLock::new(|| {
        naga::front::wgsl::parse_str(&mask_text::helper("model", "vec4<u32>")).expect("the helper is valid WGSL")
    });
    let model = all_functions(&MODEL).next().expect("the helper is a function");
    let are_alike = |((_, ours), (_, theirs)): ((_, &Expression), (_, &Expression))| match (ours, theirs) {
        // A type's handle differs from one module to the next.
        (Expression::Compose { components: ours, .. }, Expression::Compose { components: theirs, .. }) => {
            ours == theirs
        }
        _ => ours == theirs,
    };
    function.expressions.len() == model.expressions.len()
        && model.expressions.iter().zip(function.expressions.iter()).all(are_alike)
        && returned_at_once(function) == returned_at_once(model)
}

/// The value that a function returns, if that is the first thing it does.
fn returned_at_once(function: &Function) -> Option<Handle<Expression>> {
    match without_emits(&function.body).next()? {
        Statement::Return { value } => *value,
        _ => None,
    }
}

/// Whether the module is as [`mask_ballots`](super::mask_ballots) leaves one.
///
/// Then its only ballot is in the helper, each entry point that reaches it sets the mask first, and nothing else
/// touches the mask.
pub(super) fn is_masked_module(module: &Module, survey: &Survey) -> bool {
    let Some(mask) = all_functions(module).find_map(mask_read_by_helper) else {
        return false;
    };
    if survey.ballots != 1 || module.global_variables[mask].space != AddressSpace::Private {
        return false;
    }
    let mut prologues = 0;
    for (entry, ballot) in module.entry_points.iter().zip(&survey.entry_points) {
        if ballot.is_some() {
            if mask_set_by_prologue(&entry.function, module) != Some(mask) {
                return false;
            }
            prologues += 1;
        }
    }
    let uses = all_functions(module)
        .flat_map(|function| function.expressions.iter())
        .filter(|(_, expression)| **expression == Expression::GlobalVariable(mask));
    // The one other use is the helper's.
    uses.count() == prologues + 1
}

/// The variable `mask`, if `function` is `return subgroupBallot(…) & mask;`.
fn mask_read_by_helper(function: &Function) -> Option<Handle<GlobalVariable>> {
    let mut statements = without_emits(&function.body);
    if let Statement::SubgroupBallot { result, .. } = *statements.next()?
        && let Statement::Return { value } = *statements.next()?
        && let Expression::Binary { op: BinaryOperator::And, left, right } = function.expressions[value?]
        && left == result
        && let Expression::Load { pointer } = function.expressions[right]
        && let Expression::GlobalVariable(mask) = function.expressions[pointer]
    {
        Some(mask)
    } else {
        None
    }
}

/// The variable `mask`, if `entry` starts by setting it to as many ones as the subgroup has lanes.
fn mask_set_by_prologue(entry: &Function, module: &Module) -> Option<Handle<GlobalVariable>> {
    let prologue = Prologue { entry, size: SizeInput::find(entry, &module.types)? };
    let word_starts = [0].into_iter().chain(WORD_STARTS);
    if let Statement::Store { pointer, value } = *without_emits(&entry.body).next()?
        && let Expression::GlobalVariable(mask) = entry.expressions[pointer]
        && let Expression::Compose { components, .. } = &entry.expressions[value]
        && components.iter().zip(word_starts).all(|(&word, start)| prologue.is_word(word, start))
    {
        Some(mask)
    } else {
        None
    }
}

/// Matches the expressions of an entry point against those of a prologue.
struct Prologue<'a> {
    entry: &'a Function,
    size: SizeInput,
}

impl Prologue<'_> {
    /// Matches `extractBits(0xffffffffu, 0u, count)`, for the word whose first lane is `start`.
    fn is_word(&self, handle: Handle<Expression>, start: u32) -> bool {
        match self.entry.expressions[handle] {
            Expression::Math { fun: MathFunction::ExtractBits, arg, arg1: Some(offset), arg2: Some(count), .. } => {
                self.is_literal(arg, u32::MAX) && self.is_literal(offset, 0) && self.is_count(count, start)
            }
            _ => false,
        }
    }

    /// Matches `max(size, start) - start`, or `size` alone for the first word.
    fn is_count(&self, handle: Handle<Expression>, start: u32) -> bool {
        let expressions = &self.entry.expressions;
        if let Expression::Binary { op: BinaryOperator::Subtract, left, right } = expressions[handle]
            && let Expression::Math { fun: MathFunction::Max, arg, arg1: Some(least), .. } = expressions[left]
        {
            self.is_size(arg) && self.is_literal(least, start) && self.is_literal(right, start)
        } else {
            start == 0 && self.is_size(handle)
        }
    }

    fn is_size(&self, handle: Handle<Expression>) -> bool {
        let is_argument = |handle| self.entry.expressions[handle] == Expression::FunctionArgument(self.size.argument);
        match self.entry.expressions[handle] {
            Expression::AccessIndex { base, index } => is_argument(base) && self.size.member == Some(index),
            _ => is_argument(handle) && self.size.member.is_none(),
        }
    }

    fn is_literal(&self, handle: Handle<Expression>, value: u32) -> bool {
        self.entry.expressions[handle] == literal(value)
    }
}

/// An `Emit` only says when expressions are evaluated, and a trip through text regroups them.
fn without_emits(block: &Block) -> impl Iterator<Item = &Statement> {
    block.iter().filter(|statement| !matches!(statement, Statement::Emit(_)))
}
