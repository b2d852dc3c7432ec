//! Ways to visit the parts of a naga module.

use std::mem::take;

use naga::{Block, Function, Module, Span, Statement};

/// The module's functions, entry points included.
pub(super) fn all_functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entries)
}

/// Visits each function, entry points included. It is out of the module meanwhile, so that the rest can be read.
pub(super) fn for_each_function_mut(module: &mut Module, mut visit: impl FnMut(&mut Function, &Module)) {
    let handles: Vec<_> = module.functions.iter().map(|(handle, _)| handle).collect();
    for handle in handles {
        let mut function = take(&mut module.functions[handle]);
        visit(&mut function, module);
        module.functions[handle] = function;
    }
    for index in 0..module.entry_points.len() {
        let mut function = take(&mut module.entry_points[index].function);
        visit(&mut function, module);
        module.entry_points[index].function = function;
    }
}

/// Visits `body` and the blocks within it. It does not recurse, so it is safe on a caller's small stack.
pub(super) fn for_each_block(body: &mut Block, mut visit: impl FnMut(&mut Block)) {
    let mut blocks = vec![body];
    while let Some(block) = blocks.pop() {
        visit(block);
        for statement in block.iter_mut() {
            match statement {
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                Statement::Switch { cases, .. } => blocks.extend(cases.iter_mut().map(|case| &mut case.body)),
                _ => {}
            }
        }
    }
}

/// Visits the statements of `body` at any depth.
pub(super) fn for_each_statement(body: &mut Block, mut visit: impl FnMut(&mut Statement, Span)) {
    for_each_block(body, |block| {
        for (statement, span) in block.span_iter_mut() {
            visit(statement, span.map_or(Span::UNDEFINED, |span| *span));
        }
    });
}
