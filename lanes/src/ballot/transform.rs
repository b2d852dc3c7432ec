use std::fmt;

use naga::{Block, Expression, Function, Handle, Literal, Module, ShaderStage, Span, Statement};

use super::mask::{Mask, mask_of_helper, mask_of_prologue};

/// Why [`mask_ballots`] refused a module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TransformError {
    /// A vertex entry point reaches a ballot, but that stage cannot receive the subgroup size.
    #[non_exhaustive]
    VertexStage {
        /// The name of the entry point.
        entry_point: String,
        /// A ballot that it reaches.
        ballot: Span,
    },
}

impl fmt::Display for TransformError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::VertexStage { entry_point, .. } = self;
        write!(
            f,
            "the vertex entry point `{entry_point}` reaches a subgroupBallot, \
             but a vertex shader has no subgroup size"
        )
    }
}

impl std::error::Error for TransformError {}

/// Routes every `subgroupBallot` through one helper that masks it by the subgroup size.
///
/// Each entry point that reaches a ballot sets the mask first, and gains a `subgroup_size`
/// parameter unless it has one. Other entry points stay as they are.
///
/// Returns whether the module changed. It does not if it has no ballot, if it is this function's
/// own output, or on an error. After a change, function handles have moved up by one and an earlier
/// `ModuleInfo` is stale, so validate the module again.
///
/// # Panics
///
/// It may panic if `module` would not pass naga's validation.
pub fn mask_ballots(module: &mut Module) -> Result<bool, TransformError> {
    let survey = Survey::of(module);
    for (entry, &ballot) in module.entry_points.iter().zip(&survey.entry_points) {
        if let (ShaderStage::Vertex, Some(ballot)) = (entry.stage, ballot) {
            return Err(TransformError::VertexStage { entry_point: entry.name.clone(), ballot });
        }
    }
    if survey.ballots == 0 || is_masked(module, &survey) {
        return Ok(false);
    }

    // A callee must precede its callers, so the arena is rebuilt with the helper first.
    let mask = Mask::declare(module);
    let mut functions = module.functions.take();
    let helper = module.functions.append(mask.helper(), Span::UNDEFINED);
    let mut moved = Vec::with_capacity(functions.len());
    for (_, mut function, span) in functions.drain() {
        reroute(&mut function, helper, &moved);
        moved.push(module.functions.append(function, span));
    }
    if let Some(comments) = &mut module.doc_comments {
        let old = comments.functions.drain(..);
        comments.functions = old.map(|(key, text)| (moved[key.index()], text)).collect();
    }
    for (entry, ballot) in module.entry_points.iter_mut().zip(survey.entry_points) {
        reroute(&mut entry.function, helper, &moved);
        if ballot.is_some() {
            mask.add_prologue(&mut entry.function, &module.types);
        }
    }
    Ok(true)
}

/// Where a module's ballots are.
struct Survey {
    ballots: usize,
    /// For each entry point, a ballot that it reaches.
    entry_points: Vec<Option<Span>>,
}

impl Survey {
    /// Changes nothing; `&mut` lets it share the walk with [`reroute`].
    fn of(module: &mut Module) -> Self {
        let mut ballots = 0;
        let mut reach = |function: &mut Function, callees: &[Option<Span>]| {
            let mut reached = None;
            for_each_statement(&mut function.body, |statement, span| match statement {
                Statement::SubgroupBallot { .. } => {
                    ballots += 1;
                    reached = reached.or(Some(span));
                }
                Statement::Call { function, .. } => reached = reached.or(callees[function.index()]),
                _ => {}
            });
            reached
        };
        // Callees come first, so one sweep is enough.
        let mut functions = Vec::new();
        for (_, function) in module.functions.iter_mut() {
            functions.push(reach(function, &functions));
        }
        let entries = module.entry_points.iter_mut();
        let entry_points = entries.map(|entry| reach(&mut entry.function, &functions)).collect();
        Self { ballots, entry_points }
    }
}

/// Whether the only ballot is in a helper whose mask every prologue sets and nothing else touches.
fn is_masked(module: &Module, survey: &Survey) -> bool {
    let (1, Some(mask)) = (survey.ballots, all_functions(module).find_map(mask_of_helper)) else {
        return false;
    };
    let mut prologues = 0;
    for (entry, ballot) in module.entry_points.iter().zip(&survey.entry_points) {
        if ballot.is_some() {
            if mask_of_prologue(&entry.function, &module.types) != Some(mask) {
                return false;
            }
            prologues += 1;
        }
    }
    let uses = all_functions(module)
        .flat_map(|function| function.expressions.iter())
        .filter(|(_, expression)| **expression == Expression::GlobalVariable(mask));
    uses.count() == prologues + 1 && module.global_variables[mask].space == naga::AddressSpace::Private
}

/// Turns ballots into calls of `helper`, and points other calls at where their callee has `moved`.
fn reroute(function: &mut Function, helper: Handle<Function>, moved: &[Handle<Function>]) {
    let expressions = &mut function.expressions;
    for (_, expression) in expressions.iter_mut() {
        match expression {
            Expression::CallResult(callee) => *callee = moved[callee.index()],
            Expression::SubgroupBallotResult => *expression = Expression::CallResult(helper),
            _ => {}
        }
    }
    for_each_statement(&mut function.body, |statement, span| match statement {
        Statement::Call { function, .. } => *function = moved[function.index()],
        &mut Statement::SubgroupBallot { result, predicate } => {
            let always = || expressions.append(Expression::Literal(Literal::Bool(true)), span);
            *statement = Statement::Call {
                function: helper,
                arguments: vec![predicate.unwrap_or_else(always)],
                result: Some(result),
            };
        }
        _ => {}
    });
}

/// Visits the statements of `body` at any depth, without recursion.
fn for_each_statement(body: &mut Block, mut visit: impl FnMut(&mut Statement, Span)) {
    let mut blocks = vec![body];
    while let Some(block) = blocks.pop() {
        for (statement, span) in block.span_iter_mut() {
            visit(statement, span.map_or(Span::UNDEFINED, |span| *span));
            match statement {
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                Statement::Switch { cases, .. } => {
                    blocks.extend(cases.iter_mut().map(|case| &mut case.body));
                }
                _ => {}
            }
        }
    }
}

/// The module's functions, entry points included.
pub(super) fn all_functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entries)
}
