//! Masks the ballots of a naga module.

use std::fmt;

use naga::{Expression, Function, Handle, Literal, Module, ShaderStage, Span, Statement};

use super::mask::Mask;
use super::recognize::{is_masked_module, is_masked_text};
use super::walk::for_each_statement;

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
/// Returns whether the module changed. It does not if it has no ballot, if this function or
/// [`to_wgsl`](super::to_wgsl) has masked it already, or on an error. After a change, function handles
/// have moved up by one and an earlier `ModuleInfo` is stale, so validate the module again.
///
/// A module with no entry point is also left as it is, **unmasked**, since nothing in it could set
/// the mask. Call this once the module is linked with its entry points.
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
    if survey.ballots == 0 || module.entry_points.is_empty() {
        return Ok(false);
    }
    if is_masked_module(module, &survey) || is_masked_text(module, &survey) {
        return Ok(false);
    }

    // A callee must precede its callers, so the arena is rebuilt with the helper first.
    let mask = Mask::declare(module);
    let mut functions = module.functions.take();
    let helper = module.functions.append(mask.helper(), Span::UNDEFINED);
    let mut new_handles = Vec::with_capacity(functions.len());
    for (_, mut function, span) in functions.drain() {
        reroute(&mut function, helper, &new_handles);
        new_handles.push(module.functions.append(function, span));
    }
    if let Some(comments) = &mut module.doc_comments {
        let old = comments.functions.drain(..);
        comments.functions = old.map(|(key, text)| (new_handles[key.index()], text)).collect();
    }
    for (entry, ballot) in module.entry_points.iter_mut().zip(survey.entry_points) {
        reroute(&mut entry.function, helper, &new_handles);
        if ballot.is_some() {
            mask.add_prologue(&mut entry.function, &module.types);
        }
    }
    Ok(true)
}

/// Where a module's ballots are.
#[derive(Default)]
pub(super) struct Survey {
    /// How many there are.
    pub ballots: usize,
    /// For each ballot whose result is the first argument of a call, the function that is called.
    pub receivers: Vec<Handle<Function>>,
    /// For each entry point, a ballot that it reaches.
    pub entry_points: Vec<Option<Span>>,
    /// The same for each other function.
    functions: Vec<Option<Span>>,
}

impl Survey {
    /// This changes nothing. It takes `&mut` only because [`for_each_statement`] does.
    fn of(module: &mut Module) -> Self {
        let mut survey = Self::default();
        // A callee comes before its callers, so one sweep is enough.
        for (_, function) in module.functions.iter_mut() {
            let ballot = survey.add(function);
            survey.functions.push(ballot);
        }
        for entry in &mut module.entry_points {
            let ballot = survey.add(&mut entry.function);
            survey.entry_points.push(ballot);
        }
        survey
    }

    /// Counts the ballots of `function`, and returns one that it reaches.
    fn add(&mut self, function: &mut Function) -> Option<Span> {
        let mut reached = None;
        let mut last_result = None;
        for_each_statement(&mut function.body, |statement, span| match statement {
            Statement::SubgroupBallot { result, .. } => {
                self.ballots += 1;
                reached = reached.or(Some(span));
                // A result that a `let` names may have other uses than a call.
                last_result = Some(*result).filter(|result| !function.named_expressions.contains_key(result));
            }
            Statement::Call { function: callee, arguments, .. } => {
                reached = reached.or(self.functions[callee.index()]);
                if last_result.take().is_some_and(|result| arguments.first() == Some(&result)) {
                    self.receivers.push(*callee);
                }
            }
            _ => {}
        });
        reached
    }
}

/// Turns ballots into calls of `helper`, and gives other calls their callee's new handle.
///
/// `new_handles` is indexed by the old ones.
fn reroute(function: &mut Function, helper: Handle<Function>, new_handles: &[Handle<Function>]) {
    let expressions = &mut function.expressions;
    for (_, expression) in expressions.iter_mut() {
        match expression {
            Expression::CallResult(callee) => *callee = new_handles[callee.index()],
            Expression::SubgroupBallotResult => *expression = Expression::CallResult(helper),
            _ => {}
        }
    }
    for_each_statement(&mut function.body, |statement, span| match statement {
        Statement::Call { function, .. } => *function = new_handles[function.index()],
        &mut Statement::SubgroupBallot { result, predicate } => {
            // naga takes a ballot with no predicate as one of `true`.
            let literal_true = || expressions.append(Expression::Literal(Literal::Bool(true)), span);
            *statement = Statement::Call {
                function: helper,
                arguments: vec![predicate.unwrap_or_else(literal_true)],
                result: Some(result),
            };
        }
        _ => {}
    });
}
