//! Keeps naga within its stack, and its time within reason.
//!
//! naga recurses without a limit along chains: of operators, of accesses such as `a.b[i]`, of
//! `else if`, and of declarations that use each other. Its time grows with the square of a function's
//! length and of the number of declarations. So all of those are bounded here, and it gets a stack to match.
//! Its memory grows by about 250 bytes a token.

use std::mem::replace;
use std::thread;

use naga::{Handle, Module, Type, TypeInner};

use super::Error;
use super::constants::check_constants;
use super::lexer::{Kind, Token};
use super::outline::DECLARATION_KEYWORDS;
use super::source::Source;

/// The longest shader that [`to_msl`](super::to_msl) and [`to_wgsl`](super::to_wgsl) take: 4 MiB.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_TOKENS: usize = 1_000_000;
const MAX_DECLARATIONS: usize = 8192;
const MAX_TOKENS_IN_DECLARATION: usize = 200_000;
/// What `&&` and `||` count as, since naga turns each into a variable and a branch.
const SHORT_CIRCUIT_TOKENS: usize = 10;
/// For the sum of the squares of the declarations' lengths in tokens, to which naga's time is proportional.
const MAX_WORK: u64 = 50_000_000_000;
/// Just below naga's own limit, whose message names no place.
const MAX_BRACKETS: usize = 190;
const MAX_OPERATORS: usize = 4096;
const MAX_ACCESSES: usize = 4096;
const MAX_ELSE_BRANCHES: usize = 1024;
const MAX_TYPE_DEPTH: usize = 255;
/// naga's MSL writer goes through every name in the module again for each entry point.
const MAX_MSL_ENTRY_POINTS: usize = 1024;
/// WGSL's own limit, which the added parameter for the subgroup size must not break.
pub(super) const MAX_PARAMETERS: usize = 255;

// The stack that an unoptimised naga takes, with a margin. An optimised one takes a twentieth of it.
/// For the deepest brackets and types.
const BASE_STACK: usize = 32 << 20;
const STACK_PER_LINK: usize = 28 << 10;
const STACK_PER_ELSE: usize = 72 << 10;
const STACK_PER_DECLARATION: usize = 4 << 10;

/// Runs `job` on a shader that is within the limits, on a thread whose stack is deep enough for that shader.
pub(super) fn within_limits<T: Send>(
    file: &str,
    text: &str,
    job: impl FnOnce(&Source) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Error::new(file, format!("the shader is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let source = Source::new(file, text);
    let stack_bytes = check_text(&source)?;
    check_constants(&source)?;
    thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(stack_bytes)
            .spawn_scoped(scope, || job(&source))
            .map_err(|error| Error::new(file, format!("cannot start the compiler: {error}")))?
            .join()
            .unwrap_or_else(|_| Err(Error::new(file, "an internal error in gpu-lanes or naga stopped the translation")))
    })
}

/// Measures chains of one kind within one pair of brackets.
///
/// A chain goes on inside brackets: `(a + b + c) + d` is three operators long.
#[derive(Default)]
struct Chains {
    /// The links that the current chain has outside any inner bracket.
    links: usize,
    /// The longest chain inside any of the current chain's brackets.
    longest_inside: usize,
    /// The longest chain that has ended.
    longest_ended: usize,
}

impl Chains {
    fn longest(&self) -> usize {
        self.longest_ended.max(self.links + self.longest_inside)
    }

    fn end_chain(&mut self) {
        *self = Self { longest_ended: self.longest(), ..Self::default() };
    }

    fn add_bracket(&mut self, inside: &Self) {
        self.longest_inside = self.longest_inside.max(inside.longest());
    }
}

/// The counts within one pair of brackets, or at module scope.
#[derive(Default)]
struct Level {
    operators: Chains,
    accesses: Chains,
    /// The `else` branches that lead to these brackets.
    branches_outside: usize,
    /// The `else` branches so far in the current `if` statement.
    branches: usize,
}

impl Level {
    fn end_expression(&mut self) {
        self.operators.end_chain();
        self.accesses.end_chain();
    }

    fn all_branches(&self) -> usize {
        self.branches_outside + self.branches
    }
}

/// Everything that [`check_text`] limits, as it stands after some token.
#[derive(Default)]
struct Counts {
    level: Level,
    outer_levels: Vec<Level>,
    declarations: usize,
    tokens: usize,
    tokens_in_declaration: usize,
    /// The [`work`](Self::work) of the declarations before the current one.
    earlier_work: u64,
}

impl Counts {
    fn add(&mut self, token: Token, next: Token) {
        if self.outer_levels.is_empty() && DECLARATION_KEYWORDS.contains(&token.text) {
            self.declarations += 1;
            self.earlier_work = self.work();
            self.tokens_in_declaration = 0;
        }
        let weight = if matches!(token.text, "&&" | "||") { SHORT_CIRCUIT_TOKENS } else { 1 };
        self.tokens += weight;
        self.tokens_in_declaration += weight;
        match (token.kind, token.text) {
            (Kind::Open, _) => self.open_bracket(token),
            (Kind::Close, _) => self.close_bracket(token, next),
            (_, "else") => self.level.branches += 1,
            (_, ".") => self.level.accesses.links += 1,
            (_, ";" | "," | "=" | ":" | "@" | "->") => self.level.end_expression(),
            (Kind::Symbol, _) => {
                self.level.operators.links += 1;
                self.level.accesses.end_chain();
            }
            _ => {}
        }
    }

    fn open_bracket(&mut self, token: Token) {
        match token.text {
            "[" => self.level.accesses.links += 1,
            "{" => self.level.end_expression(),
            _ => {}
        }
        let inside = Level { branches_outside: self.level.all_branches(), ..Level::default() };
        self.outer_levels.push(replace(&mut self.level, inside));
    }

    fn close_bracket(&mut self, token: Token, next: Token) {
        let inside = replace(&mut self.level, self.outer_levels.pop().unwrap_or_default());
        if token.text != "}" {
            self.level.operators.add_bracket(&inside.operators);
            self.level.accesses.add_bracket(&inside.accesses);
        } else if next.text != "else" {
            self.level.branches = 0;
        }
    }

    /// What [`MAX_WORK`] limits.
    fn work(&self) -> u64 {
        self.earlier_work + (self.tokens_in_declaration as u64).pow(2)
    }

    fn stack_bytes(&self) -> usize {
        let links = self.level.operators.longest() + self.level.accesses.longest();
        BASE_STACK
            + links * STACK_PER_LINK
            + self.level.all_branches() * STACK_PER_ELSE
            + self.declarations * STACK_PER_DECLARATION
    }

    /// Which limit has been passed, as a message.
    fn excess(&self) -> Option<String> {
        let counts = [
            (self.outer_levels.len(), MAX_BRACKETS, "brackets open"),
            (self.level.operators.longest(), MAX_OPERATORS, "operators in one expression"),
            (self.level.accesses.longest(), MAX_ACCESSES, "members and indices in one chain"),
            (self.level.all_branches(), MAX_ELSE_BRANCHES, "`else` branches before one statement"),
            (self.tokens_in_declaration, MAX_TOKENS_IN_DECLARATION, "tokens in one declaration"),
            (self.declarations, MAX_DECLARATIONS, "module-scope declarations"),
            (self.tokens, MAX_TOKENS, "tokens in one file"),
        ];
        if let Some((_, limit, what)) = counts.into_iter().find(|(count, limit, _)| count > limit) {
            return Some(format!("gpu-lanes takes no more than {limit} {what}"));
        }
        (self.work() > MAX_WORK).then(|| {
            format!(
                "gpu-lanes takes declarations whose lengths in tokens, squared, add up to no more than {MAX_WORK}: \
                 split the longest functions"
            )
        })
    }
}

/// Refuses a shader that is too deep or too long for naga, at the token where it becomes so.
///
/// Returns the bytes of stack that naga needs for it.
fn check_text(source: &Source) -> Result<usize, Error> {
    let tokens = &source.outline.tokens;
    let mut counts = Counts::default();
    let mut stack_bytes = BASE_STACK;
    for (&token, &next) in tokens.iter().zip(&tokens[1..]) {
        counts.add(token, next);
        if let Some(cause) = counts.excess() {
            return Err(source.error_at(token.start, cause));
        }
        stack_bytes = stack_bytes.max(counts.stack_bytes());
    }
    Ok(stack_bytes)
}

pub(super) fn check_msl_entry_points(source: &Source) -> Result<(), Error> {
    let mut entry_points = source.outline.functions.iter().filter(|function| function.stage.is_some());
    let Some(first_too_many) = entry_points.nth(MAX_MSL_ENTRY_POINTS) else {
        return Ok(());
    };
    let cause = format!("gpu-lanes writes MSL for no more than {MAX_MSL_ENTRY_POINTS} entry points: split the file");
    Err(source.error_at(first_too_many.name.start, cause))
}

/// Refuses deeply nested types, which naga recurses through.
pub(super) fn check_types(file: &str, module: &Module) -> Result<(), Error> {
    // A type comes after its parts, so their depths are known by then.
    let mut depths = Vec::new();
    for (_, ty) in module.types.iter() {
        let depth_around = |part: Handle<Type>| depths[part.index()] + 1;
        let depth = match &ty.inner {
            TypeInner::Array { base, .. } => depth_around(*base),
            TypeInner::Struct { members, .. } => {
                members.iter().map(|member| depth_around(member.ty)).max().unwrap_or(0)
            }
            _ => 0,
        };
        if depth > MAX_TYPE_DEPTH {
            return Err(Error::new(file, format!("arrays and structs nest more than {MAX_TYPE_DEPTH} deep")));
        }
        depths.push(depth);
    }
    Ok(())
}
