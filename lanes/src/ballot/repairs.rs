//! Changes to a parsed module that let naga's validator pass standard WGSL. None changes what the shader does.

use std::mem::take;

use naga::front::Typifier;
use naga::proc::ResolveContext;
use naga::{
    Arena, Binding, Block, BuiltIn, EntryPoint, Expression, Function, GatherMode, Handle, Module, Range, Scalar, Span,
    Statement, TypeInner,
};

use super::walk::{for_each_block, for_each_function_mut};

/// What [`repair`] found.
#[derive(Default)]
pub(super) struct Repairs {
    /// The name in each call whose lane index was signed.
    pub signed_lane_calls: Vec<Span>,
    /// Whether a function with a result ends in a loop that only `return` leaves.
    pub has_endless_loop: bool,
    /// The entry points, by index, whose work groups were flattened.
    pub flattened_groups: Vec<usize>,
}

pub(super) fn repair(module: &mut Module) -> Repairs {
    let mut repairs = Repairs::default();
    for_each_function_mut(module, |function, module| {
        repairs.signed_lane_calls.extend(convert_signed_lanes(function, module));
        repairs.has_endless_loop |= return_after_endless_loops(function);
    });
    repairs.flattened_groups = flatten_groups(module);
    repairs
}

/// Converts signed lane indices to `u32`, the only type that naga takes. It reads a bare `0` as signed too.
fn convert_signed_lanes(function: &mut Function, module: &Module) -> Vec<Span> {
    let context = ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
    let mut typifier = Typifier::new();
    let mut is_signed = |index: Handle<Expression>, expressions: &Arena<Expression>| {
        // An expression that has no type is left for the validator to report.
        typifier.grow(index, expressions, &context).is_ok()
            && *typifier.get(index, &module.types) == TypeInner::Scalar(Scalar::I32)
    };
    let expressions = &mut function.expressions;
    let mut calls = Vec::new();
    for_each_block(&mut function.body, |block| {
        for (mut statement, span) in take(block).span_into_iter() {
            if let Some(index) = lane_index(&mut statement)
                && is_signed(*index, expressions)
            {
                let unsigned = Expression::As { expr: *index, target: Scalar::U32 };
                *index = expressions.append(unsigned, expressions.get_span(*index));
                block.push(Statement::Emit(Range::new_from_bounds(*index, *index)), span);
                calls.push(span);
            }
            block.push(statement, span);
        }
    });
    calls
}

fn lane_index(statement: &mut Statement) -> Option<&mut Handle<Expression>> {
    use GatherMode::{Broadcast, QuadBroadcast, Shuffle, ShuffleDown, ShuffleUp, ShuffleXor};
    let Statement::SubgroupGather { mode, .. } = statement else {
        return None;
    };
    match mode {
        Broadcast(index) | QuadBroadcast(index) | Shuffle(index) => Some(index),
        ShuffleDown(distance) | ShuffleUp(distance) | ShuffleXor(distance) => Some(distance),
        _ => None,
    }
}

/// naga puts a bare `return` after a function's last loop, even if nothing can reach it, and then rejects it for
/// having no value. This gives it one, and returns whether there was any.
fn return_after_endless_loops(function: &mut Function) -> bool {
    let Some(result) = &function.result else {
        return false;
    };
    let mut found = false;
    for_each_block(&mut function.body, |block| {
        if let [earlier @ .., Statement::Return { value }] = &mut block[..]
            && value.is_none()
            && earlier.iter().any(is_endless_loop)
        {
            *value = Some(function.expressions.append(Expression::ZeroValue(result.ty), Span::UNDEFINED));
            found = true;
        }
    });
    found
}

fn is_endless_loop(statement: &Statement) -> bool {
    matches!(statement, Statement::Loop { body, break_if: None, .. } if !breaks(body))
}

/// Whether a loop's body has a `break` that leaves the loop, and not just an inner loop or `switch`.
fn breaks(body: &Block) -> bool {
    body.iter().any(|statement| match statement {
        Statement::Break => true,
        Statement::Block(inner) => breaks(inner),
        Statement::If { accept, reject, .. } => breaks(accept) || breaks(reject),
        _ => false,
    })
}

/// naga rejects `subgroup_id` and `subgroup_invocation_id` in a work group of more than one dimension.
///
/// So such an entry point is given a size of 1 until [`restore_groups`]. Its real size moves to an empty entry point at
/// the end of the list, where naga still checks it and resolves its overrides.
fn flatten_groups(module: &mut Module) -> Vec<usize> {
    let mut flattened = Vec::new();
    for index in 0..module.entry_points.len() {
        let entry = &module.entry_points[index];
        if !(may_have_several_dimensions(entry) && takes_subgroup_position(&entry.function, module)) {
            continue;
        }
        let entry = &mut module.entry_points[index];
        let name = format!("{}'s work group", entry.name);
        let size_holder = EntryPoint { name, function: Function::default(), ..entry.clone() };
        entry.workgroup_size = [1; 3];
        entry.workgroup_size_overrides = None;
        module.entry_points.push(size_holder);
        flattened.push(index);
    }
    flattened
}

/// Undoes [`flatten_groups`]. The module can then be written, but no longer validated.
pub(super) fn restore_groups(module: &mut Module, repairs: &Repairs) {
    let first_holder = module.entry_points.len() - repairs.flattened_groups.len();
    let size_holders = module.entry_points.split_off(first_holder);
    for (&index, size_holder) in repairs.flattened_groups.iter().zip(size_holders) {
        module.entry_points[index].workgroup_size = size_holder.workgroup_size;
    }
}

fn may_have_several_dimensions(entry: &EntryPoint) -> bool {
    let [_, height, depth] = entry.workgroup_size;
    let [_, height_override, depth_override] = entry.workgroup_size_overrides.unwrap_or_default();
    height > 1 || depth > 1 || height_override.is_some() || depth_override.is_some()
}

fn takes_subgroup_position(function: &Function, module: &Module) -> bool {
    let is_position = |binding: &Option<Binding>| {
        matches!(binding, Some(Binding::BuiltIn(BuiltIn::SubgroupId | BuiltIn::SubgroupInvocationId)))
    };
    function.arguments.iter().any(|argument| match &module.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => members.iter().any(|member| is_position(&member.binding)),
        _ => is_position(&argument.binding),
    })
}
