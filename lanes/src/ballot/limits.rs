//! Keeps naga within its stack, and its time within reason.
//!
//! naga recurses without a limit along chains: of operators, of `else if`, and of declarations that
//! use each other. Its time grows with the square of a function's length and of the number of
//! declarations. So all of those are bounded here, and it gets a stack to match.

use std::thread;

use naga::{Handle, Module, Type, TypeInner};

use super::Error;
use super::lexer::tokens;

/// The longest shader that [`to_msl`](super::to_msl) and [`to_wgsl`](super::to_wgsl) take: 4 MiB.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_DECLARATIONS: usize = 8192;
const MAX_TOKENS_IN_DECLARATION: usize = 200_000;
/// Just below naga's own limit, whose message names no place.
const MAX_BRACKETS: usize = 190;
const MAX_DEPTH: usize = 4096;
/// An `else` takes several times the stack that an operator does.
const ELSE_DEPTH: usize = 4;
const MAX_TYPE_DEPTH: usize = 255;
/// Enough for an unoptimised naga at the limits above. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// What is known of the syntax tree within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The links in the chain being read.
    links: usize,
    /// The depth of the deepest bracket in that chain.
    inner: usize,
    /// The depth of the deepest chain so far.
    deepest: usize,
    /// The `<` in that chain that may have opened a template list, whose commas end no chain.
    angles: usize,
}

/// Refuses a shader whose syntax tree may be too deep. It counts tokens, so it overestimates depth.
pub(super) fn check(file: &str, text: &str) -> Result<(), Error> {
    let mut outer = Vec::new();
    let mut level = Level::default();
    let (mut declarations, mut tokens_in_declaration) = (0, 0);
    let mut previous = "";
    for token in tokens(text) {
        match (previous, token.text) {
            ("}", "else") => {}
            ("}" | ";", _) => level = Level { deepest: level.deepest, ..Level::default() },
            (",", _) if level.angles == 0 => (level.links, level.inner) = (0, 0),
            ("<", "<") | (_, ">") => level.angles = level.angles.saturating_sub(1),
            (_, "<") => level.angles += 1,
            _ => {}
        }
        previous = token.text;
        match token.text {
            "(" | "[" | "{" => {
                // `a[i][j]` is a chain too.
                level.links += usize::from(token.text == "[");
                outer.push(std::mem::take(&mut level));
            }
            ")" | "]" | "}" => {
                let depth = level.deepest + 1;
                level = outer.pop().unwrap_or_default();
                level.inner = level.inner.max(depth);
            }
            "fn" | "struct" | "alias" | "const" | "override" | "var" if outer.is_empty() => {
                (declarations, tokens_in_declaration) = (declarations + 1, 0);
            }
            "else" => level.links += ELSE_DEPTH,
            _ => level.links += usize::from(!token.is_word()),
        }
        level.deepest = level.deepest.max(level.links + level.inner);
        tokens_in_declaration += 1;

        let cause = if outer.len() > MAX_BRACKETS {
            format!("more than {MAX_BRACKETS} brackets are open")
        } else if level.deepest > MAX_DEPTH {
            format!("a chain has more than {MAX_DEPTH} operators or {} `else` branches", MAX_DEPTH / ELSE_DEPTH)
        } else if tokens_in_declaration > MAX_TOKENS_IN_DECLARATION {
            format!("this declaration has more than {MAX_TOKENS_IN_DECLARATION} tokens")
        } else if declarations > MAX_DECLARATIONS {
            format!("there are more than {MAX_DECLARATIONS} module-scope declarations")
        } else {
            continue;
        };
        return Err(Error::at(file, text, token.start, cause));
    }
    Ok(())
}

/// Refuses deeply nested types, which the WGSL writer would spell out at every use.
pub(super) fn check_types(file: &str, module: &Module) -> Result<(), Error> {
    // A type comes after its parts.
    let mut depths = Vec::new();
    for (_, ty) in module.types.iter() {
        let around = |part: Handle<Type>| depths[part.index()] + 1;
        let depth = match &ty.inner {
            TypeInner::Array { base, .. } => around(*base),
            TypeInner::Struct { members, .. } => members.iter().map(|member| around(member.ty)).max().unwrap_or(0),
            _ => 0,
        };
        if depth > MAX_TYPE_DEPTH {
            return Err(Error::new(file, format!("arrays and structs nest more than {MAX_TYPE_DEPTH} deep")));
        }
        depths.push(depth);
    }
    Ok(())
}

/// Runs `job` on a thread with a stack for any shader that [`check`] lets through.
pub(super) fn with_deep_stack<T: Send>(file: &str, job: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, job)
            .map_err(|error| Error::new(file, format!("cannot start the compiler: {error}")))?
            .join()
            .unwrap_or_else(|_| Err(Error::new(file, "naga failed on this shader")))
    })
}
