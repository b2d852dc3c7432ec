//! Prints the operands that have a notation of their own. The specs give their fields, and the names of their values.

use super::{Printer, line::Line};
use crate::tables::{Field, Style, Styled, Wait, ones};

/// The width of the constant in a scalar instruction's first word.
const CONSTANT_BITS: u8 = 16;

impl Printer<'_, '_> {
    pub(super) fn styled(&mut self, styled: &Styled) {
        let value = styled.field.get(self.word);
        match styled.style {
            // With no parts of its own, it shows the counts that the instruction waits for.
            Style::Counts if styled.parts.is_empty() => {
                let counters = self.set.generation.counters(self.name).iter();
                self.counts(counters.filter_map(|Wait(counter, field)| Some((counter.name(), (*field)?))));
            }
            Style::Dependencies if value & !covered(styled) != 0 => _ = self.operand().hex(value),
            Style::Counts | Style::Dependencies => self.counts(styled.parts.iter().copied()),
            Style::Delay => self.delay(styled, value),
            Style::Hwreg => self.hwreg(styled, value),
            Style::Lanes => bracketed(self.modifier().text("dpp8:"), (0..8).map(|lane| (value >> (3 * lane)) % 8)),
            Style::Message => self.message(styled, value),
            Style::Swizzle if value == 0 => {}
            Style::Swizzle => swizzle(self.modifier().text("offset:"), value),
            Style::Version => self.version(styled, value),
        }
    }

    /// Shows each count that is not all ones, or else all of them.
    fn counts(&mut self, counts: impl Iterator<Item = (&'static str, Field)> + Clone) {
        let word = self.word;
        let is_idle = |field: Field| field.get(word) == ones(field.width());
        let shows_all = counts.clone().all(|(_, field)| is_idle(field));
        for (name, field) in counts.filter(|&(_, field)| shows_all || !is_idle(field)) {
            self.modifier().text(name).byte(b'(').decimal(field.get(word)).byte(b')');
        }
    }

    /// The field is the first dependency. The parts are the distance to a second instruction, and its dependency.
    fn delay(&mut self, styled: &Styled, first: u64) {
        const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
        let [(skip_label, skip), (second_label, second)] = styled.parts else { return };
        let skip = skip.get(self.word);
        let second = second.get(self.word);
        let parts = [
            ("instid0", first, self.name_of(styled.table, first)),
            (*skip_label, skip, SKIPS.get(skip as usize).copied()),
            (*second_label, second, self.name_of(styled.table, second)),
        ];
        let mut separator = " ";
        for (label, value, name) in parts.into_iter().filter(|&(_, value, _)| value != 0) {
            self.line.text(separator).text(label).byte(b'(');
            match name {
                Some(name) => self.line.text(name).byte(b')'),
                None => self.line.decimal(value).byte(b')'),
            };
            separator = " | ";
        }
        if first | skip | second == 0 {
            self.operand().byte(b'0');
        }
    }

    /// The field is a hardware register. The parts are the first bit of it, and one less than the number of bits.
    fn hwreg(&mut self, styled: &Styled, id: u64) {
        let [(_, offset), (_, size)] = styled.parts else { return };
        let offset = offset.get(self.word);
        let size = size.get(self.word) + 1;
        let name = self.name_of(styled.table, id);
        let line = self.operand().text("hwreg(");
        match name {
            Some(name) => line.text(name),
            None => line.decimal(id),
        };
        if (offset, size) != (0, 32) {
            line.text(", ").decimal(offset).text(", ").decimal(size);
        }
        line.byte(b')');
    }

    /// A message with no name is shown as its parts, if they are all there is to it.
    fn message(&mut self, styled: &Styled, value: u64) {
        let word = self.word;
        // Only the bits up to the last part say which message it is.
        let named_bits = ones(covered(styled).ilog2() as u8 + 1);
        if let Some(name) = self.name_of(styled.table, value & named_bits) {
            self.operand().text(name);
        } else if value & !covered(styled) == 0 {
            let part = |index: usize| styled.parts.get(index).map_or(0, |(_, field)| field.get(word));
            let line = self.operand().text("sendmsg(");
            line.decimal(part(0)).text(", ").decimal(part(1)).text(", ").decimal(part(2)).byte(b')');
        } else {
            self.operand().decimal(value);
        }
    }

    /// The field is a generation, and the parts are flags.
    fn version(&mut self, styled: &Styled, code: u64) {
        let whole = self.word.bits(0, CONSTANT_BITS);
        if whole & !(covered(styled) | styled.field.spread(u64::MAX)) != 0 {
            self.operand().hex(whole);
            return;
        }
        let word = self.word;
        let flags = styled.parts.iter().filter(|(_, field)| field.get(word) != 0);
        let name = self.name_of(styled.table, code);
        let line = self.operand();
        // Each `|` but the last is in parentheses.
        flags.clone().skip(1).for_each(|_| _ = line.byte(b'('));
        match name {
            Some(name) => line.text(name),
            None => line.decimal(code),
        };
        for (index, (flag, _)) in flags.enumerate() {
            line.text(if index == 0 { "|" } else { ")|" }).text(flag);
        }
    }
}

/// The bits that the operand's parts lie in.
fn covered(styled: &Styled) -> u64 {
    styled.parts.iter().fold(0, |bits, (_, field)| bits | field.spread(u64::MAX))
}

/// Writes a list such as `[0,1,0]`.
pub(super) fn bracketed(line: &mut Line, items: impl Iterator<Item = u64>) {
    let mut separator = b'[';
    for item in items {
        line.byte(separator).decimal(item);
        separator = b',';
    }
    line.byte(b']');
}

/// Names the way in which `ds_swizzle_b32` exchanges lanes.
fn swizzle(line: &mut Line, value: u64) {
    let bits = |first: u8, width: u8| (value >> first) & ones(width);
    let mut mode = |name: &str, arguments: &[u64]| {
        line.text("swizzle(").text(name);
        arguments.iter().for_each(|&argument| _ = line.byte(b',').decimal(argument));
        line.byte(b')');
    };
    // Below 0x8000, a lane reads from `(lane & and | or) ^ xor`.
    let [and, or, xor] = [0, 5, 10].map(|first| bits(first, 5));
    let only_flips = and == 31 && or == 0;
    let group = 32 - and;
    match value {
        0xe000.. => mode("FFT", &[bits(0, 5)]),
        0xc000.. => mode("ROTATE", &[bits(10, 1), bits(5, 5)]),
        0x8100.. => _ = line.decimal(value),
        0x8000.. => mode("QUAD_PERM", &[0, 2, 4, 6].map(|first| bits(first, 2))),
        _ if only_flips && xor.is_power_of_two() => mode("SWAP", &[xor]),
        _ if only_flips && xor > 0 && (xor + 1).is_power_of_two() => mode("REVERSE", &[xor + 1]),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => mode("BROADCAST", &[group, or]),
        _ => {
            line.text("swizzle(BITMASK_PERM,\"");
            for bit in (0..5).rev() {
                let result = |lane: u64| (((lane & and | or) ^ xor) >> bit) as usize % 2;
                // Each bit of the lane's number becomes 0, is preserved, is inverted, or becomes 1.
                line.byte(b"0pi1"[2 * result(0) + result(31)]);
            }
            line.text("\")");
        }
    }
}
