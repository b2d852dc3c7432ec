//! Tells beforehand whether `cpp_demangle` will soon be done with a symbol.
//!
//! Its parser cannot be stopped, and it backtracks: when something inside certain constructs fails, it parses all of the
//! construct again in another way. Nested, such constructs keep it busy for days on 100 bytes. So we first skim the
//! symbol once, along the grammar of the Itanium C++ ABI, and count each step as often as the parser might take it.
//! Rare parts of the grammar are left out, and a symbol that has one stays mangled.

use super::MAX_DEPTH;

/// Real symbols take a few thousand at most.
const MAX_STEPS: u64 = 1 << 16;

const BUILTIN_TYPES: &[u8] = b"vwbcahstijlmxynofdegz";
/// The operators that take one expression, and those that take two.
const UNARY: &str = "ps ng ad de co nt pp mm sz az nx sp te dl da";
const BINARY: &str =
    "pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS eq ne lt gt le ge aa oo cm pm ix ss ds";

/// How many steps the parser may take over a symbol, less its `_Z`. `None` if the symbol is not safe to hand to it.
pub(super) fn steps(encoding: &[u8]) -> Option<u64> {
    let mut skim = Skim { rest: encoding, depth: 0, repeats: 1, steps: 0 };
    skim.encoding()?;
    // A suffix such as `.kd` has no nesting.
    matches!(skim.rest, [] | [b'.', ..]).then_some(skim.steps)
}

/// Each method named after a part of the grammar passes over one such part, or gives `None`.
struct Skim<'a> {
    rest: &'a [u8],
    depth: u32,
    /// How often the parser might come to this place.
    repeats: u64,
    steps: u64,
}

type Part<'a> = fn(&mut Skim<'a>) -> Option<()>;

impl<'a> Skim<'a> {
    /// Passes over `part`, which the parser may try `tries` times.
    fn nested(&mut self, tries: u64, part: Part<'a>) -> Option<()> {
        self.depth += 1;
        self.repeats *= tries;
        self.steps += self.repeats;
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return None;
        }
        part(self)?;
        self.repeats /= tries;
        self.depth -= 1;
        Some(())
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Eats one of the words in `list`.
    fn eat_any(&mut self, list: &str) -> bool {
        list.split(' ').any(|word| self.eat(word))
    }

    fn eat_while(&mut self, fits: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (eaten, rest) = self.rest.split_at(self.rest.iter().take_while(|&byte| fits(byte)).count());
        self.rest = rest;
        eaten
    }

    /// Any number of `part`, and the `E` that ends them.
    fn list(&mut self, part: Part<'a>) -> Option<()> {
        while !self.eat("E") {
            self.nested(1, part)?;
        }
        Some(())
    }

    fn encoding(&mut self) -> Option<()> {
        self.nested(1, Self::name)?;
        while !matches!(self.rest, [] | [b'E' | b'.' | b'Q', ..]) {
            self.nested(1, Self::any_type)?;
        }
        if self.eat("Q") { self.nested(1, Self::expression) } else { Some(()) }
    }

    fn name(&mut self) -> Option<()> {
        if self.eat("N") {
            self.eat_while(|byte| b"rVKRO".contains(byte));
            self.list(Self::nested_name_part)
        } else if self.eat("Z") {
            self.nested(1, Self::encoding)?;
            self.expect("E")?;
            self.nested(1, Self::name)?;
            self.discriminator()
        } else if self.eat("St") {
            self.unqualified_name()?;
            self.arguments(2)
        } else if self.rest.starts_with(b"S") {
            self.back_reference()?;
            self.arguments(2)
        } else {
            self.unqualified_name()?;
            self.arguments(1)
        }
    }

    fn nested_name_part(&mut self) -> Option<()> {
        match self.rest {
            [b'S' | b'T', ..] => self.back_reference(),
            [b'I', ..] => self.arguments(1),
            [b'D', b't' | b'T', ..] => self.any_type(),
            _ => self.unqualified_name().map(|()| _ = self.eat("M")),
        }
    }

    fn unqualified_name(&mut self) -> Option<()> {
        if self.eat("Ul") {
            self.nested(2, |skim| skim.list(Self::any_type))?;
            self.number_and_underscore()?;
        } else if self.eat("Ut") {
            self.number_and_underscore()?;
        } else if self.eat("cv") {
            self.nested(4, Self::any_type)?;
        } else if self.eat("L") {
            self.identifier()?;
            self.discriminator()?;
        } else if self.rest.first()?.is_ascii_digit() {
            self.identifier()?;
        } else if !self.eat_any("C1 C2 C3 C4 D0 D1 D2 D4 cl pt nw na") && !self.eat_any(UNARY) && !self.eat_any(BINARY)
        {
            return None;
        }
        while self.eat("B") {
            self.identifier()?;
        }
        Some(())
    }

    fn identifier(&mut self) -> Option<()> {
        let digits = Some(self.eat_while(u8::is_ascii_digit)).filter(|digits| !digits.starts_with(b"0"))?;
        let (text, rest) = self.rest.split_at_checked(str::from_utf8(digits).ok()?.parse().ok()?)?;
        self.rest = rest;
        // The parser would take any other byte for the start of the next part.
        text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(byte)).then_some(())
    }

    fn number_and_underscore(&mut self) -> Option<()> {
        self.eat_while(u8::is_ascii_digit);
        self.expect("_")
    }

    fn discriminator(&mut self) -> Option<()> {
        match self.rest {
            [b'_', b'0'..=b'9', rest @ ..] => self.rest = rest,
            [b'_', b'_', rest @ ..] => {
                self.rest = rest;
                self.number_and_underscore()?;
            }
            _ => {}
        }
        Some(())
    }

    /// A substitution or a template parameter.
    fn back_reference(&mut self) -> Option<()> {
        if self.eat_any("St Sa Sb Ss Si So Sd") {
            return Some(());
        }
        if self.eat("T") {
            return self.number_and_underscore();
        }
        self.expect("S")?;
        self.eat_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        self.expect("_")
    }

    /// Template arguments, if there are any.
    fn arguments(&mut self, tries: u64) -> Option<()> {
        if self.eat("I") { self.nested(tries, |skim| skim.list(Self::argument)) } else { Some(()) }
    }

    fn argument(&mut self) -> Option<()> {
        if self.eat("X") {
            self.expression()?;
            self.expect("E")
        } else if self.eat("Q") {
            self.expression()
        } else if self.eat("J") {
            self.list(Self::argument)
        } else if self.eat("L") {
            self.nested(3, Self::literal)
        } else {
            self.eat("Tp");
            self.eat("Tn");
            self.any_type()
        }
    }

    fn literal(&mut self) -> Option<()> {
        if self.eat("_Z") {
            self.encoding()?;
            return self.expect("E");
        }
        // After the type the parser skips to the next `E`, so the type must be one that it cannot end too early.
        match self.rest {
            [b'S', b't', ..] => self.expect("St").and_then(|()| self.identifier())?,
            [b'P' | b'K' | b'R' | b'O' | b'V' | b'r' | b'A' | b'M' | b'U' | b'Z', ..] | [b'D', b'p' | b'v', ..] => {
                self.eat_while(|byte| b"PK".contains(byte));
                self.eat_while(|byte| BUILTIN_TYPES.contains(byte)).first()?;
            }
            _ => self.any_type()?,
        }
        self.eat_while(|byte| byte.is_ascii_digit() || byte.is_ascii_lowercase());
        self.expect("E")
    }

    fn any_type(&mut self) -> Option<()> {
        if BUILTIN_TYPES.contains(self.rest.first()?) {
            self.rest = &self.rest[1..];
        } else if self.eat_any("P R O r V K Dp") {
            self.nested(1, Self::any_type)?;
        } else if self.eat("u") {
            self.identifier()?;
        } else if self.eat_any("DF DB DU") {
            self.eat_while(u8::is_ascii_digit).first()?;
            self.eat_any("_ b x").then_some(())?;
        } else if self.eat_any("Dt DT") {
            self.nested(1, Self::expression)?;
            self.expect("E")?;
        } else if self.eat_any("A Dv") {
            if self.eat_while(u8::is_ascii_digit).is_empty() && !self.rest.starts_with(b"_") {
                self.nested(2, Self::expression)?;
            }
            self.expect("_")?;
            self.nested(1, Self::any_type)?;
        } else if self.eat_any("F DoF") {
            self.nested(2, |skim| skim.list(Self::any_type))?;
        } else if self.eat("M") {
            self.nested(1, Self::any_type)?;
            self.nested(1, Self::any_type)?;
        } else if self.eat("U") {
            self.identifier()?;
            self.nested(1, Self::any_type)?;
        } else if self.rest.starts_with(b"T") {
            self.back_reference()?;
            self.arguments(2)?;
        } else if matches!(self.rest, [b'N' | b'Z' | b'S' | b'0'..=b'9', ..]) {
            self.name()?;
        } else {
            self.eat_any("Dh Dn Di Ds Du Da Dc Dd De Df").then_some(())?;
        }
        Some(())
    }

    fn expression(&mut self) -> Option<()> {
        let operands = if self.eat_any("pp_ mm_ sZ") || self.eat_any(UNARY) {
            1
        } else if self.eat_any(BINARY) {
            2
        } else if self.eat("qu") {
            3
        } else if self.eat_any("cv sc rc cc dc") {
            self.nested(1, Self::any_type)?;
            if self.eat("_") {
                return self.list(Self::expression);
            }
            1
        } else {
            return self.other_expression();
        };
        (0..operands).try_for_each(|_| self.nested(1, Self::expression))
    }

    fn other_expression(&mut self) -> Option<()> {
        if self.eat("L") {
            self.nested(3, Self::literal)
        } else if self.rest.starts_with(b"T") {
            self.back_reference()
        } else if self.eat_any("fp fL0p fL1p") {
            self.eat_while(|byte| b"rVK".contains(byte));
            if self.eat("T") { Some(()) } else { self.number_and_underscore() }
        } else if self.eat_any("st at") {
            self.nested(1, Self::any_type)
        } else if self.eat("tl") {
            self.nested(1, Self::any_type)?;
            self.list(Self::expression)
        } else if self.eat_any("cl il") {
            self.list(Self::expression)
        } else if self.eat_any("dt pt") {
            self.nested(1, Self::expression)?;
            self.unresolved_name()
        } else if self.eat("sr") {
            let has_levels = self.eat("N") || self.rest.first()?.is_ascii_digit();
            if self.rest.starts_with(b"S") {
                self.back_reference()?;
            } else if matches!(self.rest, [b'T', ..] | [b'D', b't' | b'T', ..]) {
                self.nested(1, Self::any_type)?;
            }
            if has_levels {
                self.list(Self::unresolved_name)?;
            }
            self.unresolved_name()
        } else {
            self.unresolved_name()
        }
    }

    fn unresolved_name(&mut self) -> Option<()> {
        self.identifier()?;
        self.arguments(2)
    }
}
