//! Lines up the instructions of two builds of a kernel.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::side::Instruction;

/// Positions before and after. At least one is there.
pub(super) type Pair = (Option<usize>, Option<usize>);

/// What two instructions must share to be paired. What one likeness leaves over is tried with the next.
const LIKENESSES: [fn(&Instruction) -> String; 3] = [shape, |instruction| instruction.opcode().into(), family];

/// Every instruction of both sides, once, in order.
pub(super) fn instructions(before: &[&Instruction], after: &[&Instruction]) -> Vec<Pair> {
    let mut aligner = Aligner { before, after, pairs: Vec::new() };
    aligner.align(0..before.len(), 0..after.len(), &LIKENESSES);
    aligner.pairs
}

/// The positions of the items that a diff finds unchanged, in order.
pub(super) fn common<T: Default + Eq + Hash>(
    before: impl Iterator<Item = T>,
    after: impl Iterator<Item = T>,
) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(before);
    input.update_after(after);
    // This form of Myers's algorithm gives up on the shortest answer before it would take quadratic time.
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept_before = (0..input.before.len()).filter(|&position| !diff.is_removed(position as u32));
    let kept_after = (0..input.after.len()).filter(|&position| !diff.is_added(position as u32));
    kept_before.zip(kept_after).collect()
}

struct Aligner<'a> {
    before: &'a [&'a Instruction],
    after: &'a [&'a Instruction],
    pairs: Vec<Pair>,
}

impl Aligner<'_> {
    fn align(&mut self, before: Range<usize>, after: Range<usize>, likenesses: &[fn(&Instruction) -> String]) {
        let Some((likeness, looser)) = likenesses.split_first().filter(|_| !before.is_empty() && !after.is_empty())
        else {
            self.pairs.extend(before.map(|position| (Some(position), None)));
            self.pairs.extend(after.map(|position| (None, Some(position))));
            return;
        };
        let keys_before = self.before[before.clone()].iter().map(|instruction| likeness(instruction));
        let keys_after = self.after[after.clone()].iter().map(|instruction| likeness(instruction));
        let mut next = (before.start, after.start);
        for (offset_before, offset_after) in common(keys_before, keys_after) {
            let found = (before.start + offset_before, after.start + offset_after);
            self.align(next.0..found.0, next.1..found.1, looser);
            self.pairs.push((Some(found.0), Some(found.1)));
            next = (found.0 + 1, found.1 + 1);
        }
        self.align(next.0..before.end, next.1..after.end, looser);
    }
}

/// Its text without what any rebuild may change: the numbers of its registers, and how far it branches.
fn shape(instruction: &Instruction) -> String {
    let mut shape = instruction.opcode().to_owned();
    if instruction.is_branch {
        return shape;
    }
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || "_[:]".contains(character);
    for word in instruction.text.split(|character| !is_in_word(character)).filter(|word| !word.is_empty()).skip(1) {
        let file = word.trim_end_matches(|character: char| character.is_ascii_digit() || "[:]".contains(character));
        shape.push(' ');
        shape.push_str(if matches!(file, "v" | "s" | "a" | "ttmp") { file } else { word });
    }
    shape
}

/// The first two words of its name, which leave out its width and its type: `global_load` or `v_add`. Waits are one family.
fn family(instruction: &Instruction) -> String {
    if instruction.is_wait {
        return "wait".into();
    }
    instruction.opcode().split_inclusive('_').take(2).collect::<String>().trim_end_matches('_').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aligned(before: &[&str], after: &[&str]) -> Vec<Pair> {
        let instruction = |text: &&str| Instruction {
            address: 0,
            text: text.to_string(),
            is_branch: text.contains("branch"),
            is_wait: text.contains("wait"),
            source: None,
            totals: Default::default(),
            causes: Default::default(),
        };
        let [before, after] = [before, after].map(|texts| Vec::from_iter(texts.iter().map(instruction)));
        instructions(&Vec::from_iter(&before), &Vec::from_iter(&after))
    }

    #[test]
    fn registers_and_branch_distances_do_not_hide_a_match_and_constants_decide_among_equals() {
        let before = ["v_add_u32_e32 v1, 8, v2", "ds_read_b64 v[2:3], v1 offset:16", "s_cbranch_scc1 65530"];
        let after = [
            "v_add_u32_e32 v1, 4, v2",
            "v_add_u32_e64 v7, 8, v9",
            "ds_read_b64 v[10:11], v7 offset:16",
            "ds_read_b64 v[2:3], v1 offset:24",
            "s_cbranch_scc1 65525",
        ];
        let expected = [(None, Some(0)), (Some(0), Some(1)), (Some(1), Some(2)), (None, Some(3)), (Some(2), Some(4))];
        assert_eq!(aligned(&before, &after), expected);
    }

    #[test]
    fn a_wider_load_and_a_changed_wait_pair_with_what_they_replace() {
        let before = ["global_load_dword v1, v0, off", "s_nop 0", "s_waitcnt vmcnt(1)"];
        let after = ["global_load_dwordx4 v[4:7], v0, off", "s_wait_loadcnt 0x0", "s_endpgm"];
        assert_eq!(
            aligned(&before, &after),
            [(Some(0), Some(0)), (Some(1), None), (Some(2), Some(1)), (None, Some(2))]
        );
    }
}
