//! Refuses a shader whose constants would exhaust naga's memory.
//!
//! naga may copy a constant, value by value, wherever it is used. After `const c1 = array(c0, c0);` and
//! `const c2 = array(c1, c1);` each further line doubles that work. It does so while it parses, so the sizes of the
//! constants are estimated here from the text.

use std::array;
use std::collections::{HashMap, HashSet};

use super::Error;
use super::lexer::Kind;
use super::outline::Outline;
use super::source::Source;

/// The most values in a shader's constants, where a constant counts again at each use.
const MAX_COPIED_VALUES: usize = 2_000_000;
/// The size of a `mat4x4`, which is the largest value that is no array or struct.
const MATRIX_VALUES: usize = 1 + 4 + 16;

/// Refuses the shader at the use of a constant that passes the limit.
///
/// This recurses into brackets, so their depth must have been checked.
pub(super) fn check_constants(source: &Source) -> Result<(), Error> {
    let outline = &source.outline;
    let mut constants = Constants::at_module_scope(outline);
    let mut copied_values: usize = 0;
    for (at, token) in outline.tokens.iter().enumerate().skip(1) {
        match outline.text(at - 1) {
            "fn" => constants.local.clear(),
            "const" if outline.declaration(token.text) != Some(at) => constants.add_local(at),
            // The token is a name that is being declared, or a member.
            "const" | "." => {}
            _ => {
                let values = constants.size_of(token.text).map_or(0, Size::values);
                copied_values = copied_values.saturating_add(values);
            }
        }
        if copied_values > MAX_COPIED_VALUES {
            let cause = format!(
                "gpu-lanes takes no more than {MAX_COPIED_VALUES} values in constants, counted again at each use: \
                 put large tables in a buffer"
            );
            return Err(source.error_at(token.start, cause));
        }
    }
    Ok(())
}

/// The number of values in `a`, and the most that `a[i]`, `a[i][j]` and anything deeper can have.
///
/// A vector, an array or a struct is one value more than its parts.
#[derive(Clone, Copy)]
struct Size([usize; 4]);

impl Size {
    const SCALAR: Self = Self([1; 4]);

    fn of_parts(parts: &[Self]) -> Self {
        let values = parts.iter().map(|part| part.values()).fold(1, usize::saturating_add);
        let Self([first, second, third, _]) = Self::largest(parts.iter().copied());
        Self([values, first, second, third])
    }

    fn largest(sizes: impl IntoIterator<Item = Self>) -> Self {
        sizes.into_iter().fold(Self::SCALAR, |a, b| Self(array::from_fn(|depth| a.0[depth].max(b.0[depth]))))
    }

    fn values(self) -> usize {
        self.0[0]
    }

    /// The size after an index or a member's name.
    fn part(self) -> Self {
        let Self([_, first, second, deeper]) = self;
        Self([first, second, deeper, deeper])
    }

    fn at_most(self, values: usize) -> Self {
        Self(self.0.map(|count| count.min(values)))
    }
}

/// The sizes of the constants, by name. Positions are indices of the outline's tokens.
struct Constants<'a> {
    outline: &'a Outline<'a>,
    global: HashMap<&'a str, Size>,
    /// The constants that the current function has declared so far.
    local: HashMap<&'a str, Size>,
}

impl<'a> Constants<'a> {
    /// A constant may use one that is declared further down, so each is measured after those that it names.
    fn at_module_scope(outline: &'a Outline<'a>) -> Self {
        let mut constants = Self { outline, global: HashMap::new(), local: HashMap::new() };
        let is_constant = |&name: &usize| outline.text(name - 1) == "const";
        let mut pending: Vec<usize> = outline.siblings(0).skip(1).filter(is_constant).collect();
        // A constant is on top of `pending` twice: to add those that it names, and to be measured after them.
        let mut visited = HashSet::new();
        while let Some(name) = pending.pop() {
            if constants.global.contains_key(outline.text(name)) {
                continue;
            }
            let definition = constants.definition(name);
            if visited.insert(name) {
                pending.push(name);
                let tokens = definition.iter().flat_map(|&at| at..=outline.end_of(at));
                pending.extend(tokens.filter_map(|at| outline.declaration(outline.text(at))).filter(is_constant));
            } else {
                constants.global.insert(outline.text(name), constants.expression(&definition));
            }
        }
        constants
    }

    /// Blocks are not followed, so a name with several declarations gets the largest of their sizes.
    fn add_local(&mut self, name: usize) {
        let size = self.expression(&self.definition(name));
        let name = self.outline.text(name);
        self.local.insert(name, Size::largest(self.size_of(name).into_iter().chain([size])));
    }

    fn size_of(&self, name: &str) -> Option<Size> {
        self.local.get(name).or(self.global.get(name)).copied()
    }

    /// The type and the value that follow a constant's name. Brackets give only their opening token.
    fn definition(&self, name: usize) -> Vec<usize> {
        // Stopping at `const` keeps the time linear in a text that lacks its semicolons.
        self.outline.siblings(name + 1).take_while(|&at| !matches!(self.outline.text(at), ";" | "const")).collect()
    }

    /// No operator works on arrays or structs, so a result is about as large as the largest operand.
    fn expression(&self, tokens: &[usize]) -> Size {
        let is_operator = |&at: &usize| self.outline.tokens[at].kind == Kind::Symbol && self.outline.text(at) != ".";
        Size::largest(tokens.split(is_operator).map(|operand| self.operand(operand)))
    }

    /// A literal, a name, a call or parentheses, and then any indices and members.
    fn operand(&self, tokens: &[usize]) -> Size {
        let Some(&first) = tokens.first() else { return Size::SCALAR };
        let name = self.outline.text(first);
        let builds_array_or_struct = name == "array" || self.outline.declaration(name).is_some();
        let mut size = self.size_of(name).unwrap_or(Size::SCALAR);
        for &at in tokens {
            size = match self.outline.text(at) {
                "(" if at == first => Size::largest(self.arguments(at)),
                "(" if builds_array_or_struct => Size::of_parts(&self.arguments(at)),
                "(" => Size::of_parts(&self.arguments(at)).at_most(MATRIX_VALUES),
                "[" | "." => size.part(),
                _ => size,
            };
        }
        size
    }

    fn arguments(&self, open: usize) -> Vec<Size> {
        let tokens: Vec<usize> = self.outline.siblings(open + 1).collect();
        tokens.split(|&at| self.outline.text(at) == ",").map(|argument| self.expression(argument)).collect()
    }
}
