//! The code that the transform adds. Each piece has a builder and, beside it, a recogniser.
//!
//! ```wgsl
//! var<private> ballot_mask: vec4<u32>;
//!
//! fn masked_ballot(predicate: bool) -> vec4<u32> {
//!     return subgroupBallot(predicate) & ballot_mask;
//! }
//!
//! // The prologue of an entry point. `extractBits` clamps its count, so no shift is out of range.
//! ballot_mask = vec4(
//!     extractBits(0xffffffffu, 0u, size),
//!     extractBits(0xffffffffu, 0u, max(size, 32u) - 32u),
//!     extractBits(0xffffffffu, 0u, max(size, 64u) - 64u),
//!     extractBits(0xffffffffu, 0u, max(size, 96u) - 96u),
//! );
//! ```
//!
//! The recognisers go by shape and not by name: a shader's own `masked_ballot` is not mistaken for
//! the helper, and the helper is still found after a trip through WGSL text.

use std::collections::HashSet;

use naga::{
    AddressSpace, BinaryOperator, Binding, Block, BuiltIn, Expression, Function, FunctionArgument, FunctionResult,
    GlobalVariable, Handle, Literal, MathFunction, MemoryDecorations, Module, Scalar, Span, Statement, Type, TypeInner,
    UniqueArena, VectorSize,
};

/// The first lane of each word of the mask but the first.
const WORD_STARTS: [u32; 3] = [32, 64, 96];

/// The mask variable of a module, and what is needed to write code that uses it.
pub(super) struct Mask {
    variable: Handle<GlobalVariable>,
    bool_type: Handle<Type>,
    u32_type: Handle<Type>,
    ballot_type: Handle<Type>,
    names: Names,
}

impl Mask {
    pub fn declare(module: &mut Module) -> Self {
        let names = Names::of(module);
        let mut declare = |inner| module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
        let bool_type = declare(TypeInner::Scalar(Scalar::BOOL));
        let u32_type = declare(TypeInner::Scalar(Scalar::U32));
        let ballot_type = declare(TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::U32 });
        let variable = GlobalVariable {
            name: Some(names.unused("ballot_mask")),
            space: AddressSpace::Private,
            binding: None,
            ty: ballot_type,
            init: None,
            memory_decorations: MemoryDecorations::empty(),
        };
        Self {
            variable: module.global_variables.append(variable, Span::UNDEFINED),
            bool_type,
            u32_type,
            ballot_type,
            names,
        }
    }

    pub fn helper(&self) -> Function {
        let mut helper = Function {
            name: Some(self.names.unused("masked_ballot")),
            arguments: vec![FunctionArgument {
                name: Some(self.names.unused("predicate")),
                ty: self.bool_type,
                binding: None,
            }],
            result: Some(FunctionResult { ty: self.ballot_type, binding: None }),
            ..Function::default()
        };
        let mut add = |expression| helper.expressions.append(expression, Span::UNDEFINED);
        let predicate = Some(add(Expression::FunctionArgument(0)));
        let pointer = add(Expression::GlobalVariable(self.variable));
        let result = add(Expression::SubgroupBallotResult);
        let mask = add(Expression::Load { pointer });
        let masked = add(Expression::Binary { op: BinaryOperator::And, left: result, right: mask });
        helper.body = Block::from_vec(vec![
            Statement::SubgroupBallot { result, predicate },
            Statement::Emit(naga::Range::new_from_bounds(mask, masked)),
            Statement::Return { value: Some(masked) },
        ]);
        helper
    }

    /// Makes `entry` set the mask before it does anything else.
    pub fn add_prologue(&self, entry: &mut Function, types: &UniqueArena<Type>) {
        let (argument, member) = find_size(entry, types).unwrap_or_else(|| {
            entry.arguments.push(FunctionArgument {
                name: Some(self.names.unused("subgroup_size")),
                ty: self.u32_type,
                binding: Some(Binding::BuiltIn(BuiltIn::SubgroupSize)),
            });
            (entry.arguments.len() as u32 - 1, None)
        });

        // Arguments, literals and globals come first, as they must lie outside the `Emit`.
        let mut add = |expression| entry.expressions.append(expression, Span::UNDEFINED);
        let base = add(Expression::FunctionArgument(argument));
        let [ones, zero] = [u32::MAX, 0].map(|value| add(literal(value)));
        let starts = WORD_STARTS.map(|start| add(literal(start)));
        let pointer = add(Expression::GlobalVariable(self.variable));

        let size = member.map_or(base, |index| add(Expression::AccessIndex { base, index }));
        let mut counts = vec![size];
        for start in starts {
            let left = add(math(MathFunction::Max, size, start, None));
            counts.push(add(subtract(left, start)));
        }
        let word = |count| add(math(MathFunction::ExtractBits, ones, zero, Some(count)));
        let components = counts.into_iter().map(word).collect();
        let value = add(Expression::Compose { ty: self.ballot_type, components });

        let emit = Statement::Emit(entry.expressions.range_from(pointer.index() + 1));
        let prologue = Block::from_vec(vec![emit, Statement::Store { pointer, value }]);
        entry.body.splice(0..0, prologue);
    }
}

/// The mask variable, if `function` has the shape of [`Mask::helper`].
pub(super) fn mask_of_helper(function: &Function) -> Option<Handle<GlobalVariable>> {
    let mut statements = without_emits(&function.body);
    if let Statement::SubgroupBallot { result, .. } = *statements.next()?
        && let Statement::Return { value } = *statements.next()?
        && let Expression::Binary { op, left, right } = function.expressions[value?]
        && (op, left) == (BinaryOperator::And, result)
        && let Expression::Load { pointer } = function.expressions[right]
        && let Expression::GlobalVariable(mask) = function.expressions[pointer]
    {
        Some(mask)
    } else {
        None
    }
}

/// The mask variable, if `entry` starts with what [`Mask::add_prologue`] adds.
pub(super) fn mask_of_prologue(entry: &Function, types: &UniqueArena<Type>) -> Option<Handle<GlobalVariable>> {
    let get = |handle| &entry.expressions[handle];
    let place = find_size(entry, types)?;
    let is_size = |handle| match *get(handle) {
        Expression::FunctionArgument(argument) => place == (argument, None),
        Expression::AccessIndex { base, index } => {
            *get(base) == Expression::FunctionArgument(place.0) && place.1 == Some(index)
        }
        _ => false,
    };
    let is_count = |handle, start| match *get(handle) {
        Expression::Binary { op: BinaryOperator::Subtract, left, right } => {
            matches!(*get(left), Expression::Math { fun: MathFunction::Max, arg, arg1: Some(least), .. }
                if is_size(arg) && *get(least) == literal(start) && *get(right) == literal(start))
        }
        _ => start == 0 && is_size(handle),
    };
    let is_word = |(&handle, start)| match *get(handle) {
        Expression::Math { fun: MathFunction::ExtractBits, arg, arg1: Some(offset), arg2: Some(count), .. } => {
            *get(arg) == literal(u32::MAX) && *get(offset) == literal(0) && is_count(count, start)
        }
        _ => false,
    };
    if let Statement::Store { pointer, value } = *without_emits(&entry.body).next()?
        && let Expression::GlobalVariable(mask) = *get(pointer)
        && let Expression::Compose { components, .. } = get(value)
        && components.iter().zip([0].into_iter().chain(WORD_STARTS)).all(is_word)
    {
        Some(mask)
    } else {
        None
    }
}

/// The argument that holds the subgroup size and, if that is a struct, the member.
fn find_size(entry: &Function, types: &UniqueArena<Type>) -> Option<(u32, Option<u32>)> {
    let size = Some(Binding::BuiltIn(BuiltIn::SubgroupSize));
    (0..).zip(&entry.arguments).find_map(|(index, argument)| {
        if let TypeInner::Struct { members, .. } = &types[argument.ty].inner {
            let member = members.iter().position(|member| member.binding == size)?;
            Some((index, Some(member as u32)))
        } else {
            (argument.binding == size).then_some((index, None))
        }
    })
}

fn without_emits(block: &Block) -> impl Iterator<Item = &Statement> {
    block.iter().filter(|statement| !matches!(statement, Statement::Emit(_)))
}

fn literal(value: u32) -> Expression {
    Expression::Literal(Literal::U32(value))
}

fn subtract(left: Handle<Expression>, right: Handle<Expression>) -> Expression {
    let op = BinaryOperator::Subtract;
    Expression::Binary { op, left, right }
}

fn math(
    fun: MathFunction,
    arg: Handle<Expression>,
    arg1: Handle<Expression>,
    arg2: Option<Handle<Expression>>,
) -> Expression {
    Expression::Math { fun, arg, arg1: Some(arg1), arg2, arg3: None }
}

/// The names in a module, less their underscores, which naga's writers trim and merge.
///
/// On a clash those writers add a suffix to whichever name they meet later, perhaps the user's.
struct Names(HashSet<String>);

impl Names {
    fn of(module: &Module) -> Self {
        let mut names: Vec<&String> = Vec::new();
        names.extend(module.types.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.constants.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.overrides.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.global_variables.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.entry_points.iter().map(|entry| &entry.name));
        for function in super::transform::all_functions(module) {
            names.extend(&function.name);
            names.extend(function.arguments.iter().flat_map(|item| &item.name));
            names.extend(function.local_variables.iter().flat_map(|(_, item)| &item.name));
            names.extend(function.named_expressions.values());
        }
        Self(names.iter().map(|name| name.replace('_', "")).collect())
    }

    /// The suffix is no number, because the writers change names that end in one.
    fn unused(&self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while self.0.contains(&name.replace('_', "")) {
            name.push_str("_x");
        }
        name
    }
}
