//! Builds the code that [`mask_ballots`](super::mask_ballots) adds to a module. In WGSL it would read:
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

use std::collections::HashSet;

use naga::{
    AddressSpace, BinaryOperator, Binding, Block, BuiltIn, Expression, Function, FunctionArgument, FunctionResult,
    GlobalVariable, Handle, Literal, MathFunction, MemoryDecorations, Module, Scalar, Span, Statement, Type, TypeInner,
    UniqueArena, VectorSize,
};

use super::walk::all_functions;

/// The lanes at which the mask's second, third and fourth words start.
pub(super) const WORD_STARTS: [u32; 3] = [32, 64, 96];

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
        let input = SizeInput::find(entry, types).unwrap_or_else(|| self.add_size_argument(entry));

        // naga wants arguments, literals and globals outside any `Emit`, so they come first.
        let mut add = |expression| entry.expressions.append(expression, Span::UNDEFINED);
        let argument = add(Expression::FunctionArgument(input.argument));
        let ones = add(literal(u32::MAX));
        let zero = add(literal(0));
        let starts = WORD_STARTS.map(|start| add(literal(start)));
        let pointer = add(Expression::GlobalVariable(self.variable));

        let size = match input.member {
            Some(index) => add(Expression::AccessIndex { base: argument, index }),
            None => argument,
        };
        // For each word, the number of lanes from its start upwards.
        let mut counts = vec![size];
        for start in starts {
            let at_least_start = add(math(MathFunction::Max, size, start, None));
            counts.push(add(Expression::Binary { op: BinaryOperator::Subtract, left: at_least_start, right: start }));
        }
        let word = |count| add(math(MathFunction::ExtractBits, ones, zero, Some(count)));
        let components = counts.into_iter().map(word).collect();
        let value = add(Expression::Compose { ty: self.ballot_type, components });

        let emit = Statement::Emit(entry.expressions.range_from(pointer.index() + 1));
        let prologue = Block::from_vec(vec![emit, Statement::Store { pointer, value }]);
        entry.body.splice(0..0, prologue);
    }

    fn add_size_argument(&self, entry: &mut Function) -> SizeInput {
        let argument = entry.arguments.len() as u32;
        entry.arguments.push(FunctionArgument {
            name: Some(self.names.unused("subgroup_size")),
            ty: self.u32_type,
            binding: Some(Binding::BuiltIn(BuiltIn::SubgroupSize)),
        });
        SizeInput { argument, member: None }
    }
}

/// Where an entry point receives the subgroup size.
#[derive(Clone, Copy)]
pub(super) struct SizeInput {
    /// The index of the argument.
    pub argument: u32,
    /// The index of the member, if that argument is a struct.
    pub member: Option<u32>,
}

impl SizeInput {
    pub fn find(entry: &Function, types: &UniqueArena<Type>) -> Option<Self> {
        let size = Some(Binding::BuiltIn(BuiltIn::SubgroupSize));
        (0..).zip(&entry.arguments).find_map(|(argument, input)| {
            if let TypeInner::Struct { members, .. } = &types[input.ty].inner {
                let member = members.iter().position(|member| member.binding == size)?;
                Some(Self { argument, member: Some(member as u32) })
            } else {
                (input.binding == size).then_some(Self { argument, member: None })
            }
        })
    }
}

pub(super) fn literal(value: u32) -> Expression {
    Expression::Literal(Literal::U32(value))
}

fn math(
    fun: MathFunction,
    arg: Handle<Expression>,
    arg1: Handle<Expression>,
    arg2: Option<Handle<Expression>>,
) -> Expression {
    Expression::Math { fun, arg, arg1: Some(arg1), arg2, arg3: None }
}

/// The names that a module uses, which added code must avoid.
///
/// On a clash, naga's writers rename whichever they meet later, perhaps the user's. They also trim and
/// merge underscores, so names are kept and compared without any.
struct Names(HashSet<String>);

impl Names {
    fn of(module: &Module) -> Self {
        let mut names: Vec<&String> = Vec::new();
        names.extend(module.types.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.constants.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.overrides.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.global_variables.iter().flat_map(|(_, item)| &item.name));
        names.extend(module.entry_points.iter().map(|entry| &entry.name));
        for function in all_functions(module) {
            names.extend(&function.name);
            names.extend(function.arguments.iter().flat_map(|item| &item.name));
            names.extend(function.local_variables.iter().flat_map(|(_, item)| &item.name));
            names.extend(function.named_expressions.values());
        }
        Self(names.iter().map(|name| name.replace('_', "")).collect())
    }

    /// `wish`, with a suffix if it is taken. That is a letter, because naga's writers change a name that ends in a digit.
    fn unused(&self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while self.0.contains(&name.replace('_', "")) {
            name.push_str("_x");
        }
        name
    }
}
