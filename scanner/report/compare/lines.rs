//! Finds which source line of one build is which of the other, although an edit moves the lines below it.

use std::collections::{BTreeMap, HashMap};

use super::align::common;
use super::side::Instruction;
use crate::code::SourceLine;

/// The instructions that were hit on one line.
pub(super) struct Line<'a> {
    pub(super) source: &'a SourceLine,
    pub(super) instructions: Vec<&'a Instruction>,
}

/// The lines of one file that were hit, by number.
type File<'a> = BTreeMap<u32, Line<'a>>;

/// Every line of both sides, once.
pub(super) fn paired<'a>(
    before: impl Iterator<Item = &'a Instruction>,
    after: impl Iterator<Item = &'a Instruction>,
) -> Vec<(Option<Line<'a>>, Option<Line<'a>>)> {
    let before = by_file(before);
    let mut after = by_file(after);
    let partners = partners(&Vec::from_iter(before.keys().copied()), &Vec::from_iter(after.keys().copied()));
    let mut pairs = Vec::new();
    for (path, old) in before {
        let mut new = partners.get(path).and_then(|path| after.remove(path)).unwrap_or_default();
        let anchors = anchors(&old, &new);
        for (number, line) in old {
            let partner = moved(number, &anchors).find_map(|number| new.remove(&number));
            pairs.push((Some(line), partner));
        }
        pairs.extend(new.into_values().map(|line| (None, Some(line))));
    }
    pairs.extend(after.into_values().flat_map(File::into_values).map(|line| (None, Some(line))));
    pairs
}

fn by_file<'a>(instructions: impl Iterator<Item = &'a Instruction>) -> BTreeMap<&'a str, File<'a>> {
    let mut files: BTreeMap<&str, File> = BTreeMap::new();
    for instruction in instructions {
        if let Some(source) = &instruction.source {
            let line = files.entry(source.file().path()).or_default().entry(source.line());
            line.or_insert(Line { source, instructions: Vec::new() }).instructions.push(instruction);
        }
    }
    files
}

/// The path after of each file before: the same or else, since builds can be in different folders, the one with its name.
fn partners<'a>(before: &[&'a str], after: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let name = |path: &'a str| path.rsplit(['/', '\\']).next().unwrap_or(path);
    let mut by_name: HashMap<&str, [Vec<&str>; 2]> = HashMap::new();
    let mut partners = HashMap::new();
    for (side, (own, other)) in [(before, after), (after, before)].into_iter().enumerate() {
        for &path in own {
            if other.binary_search(&path).is_ok() {
                partners.insert(path, path);
            } else {
                by_name.entry(name(path)).or_default()[side].push(path);
            }
        }
    }
    for [before, after] in by_name.values() {
        if let ([before], [after]) = (&before[..], &after[..]) {
            partners.insert(before, after);
        }
    }
    partners
}

/// Numbers, before and after, of lines that are surely the same. Both rise.
fn anchors(old: &File, new: &File) -> Vec<(u32, u32)> {
    let [old_text, new_text] = [old, new].map(|file| file.values().next()?.source.file().text());
    if let Some((old, new)) = old_text.zip(new_text) {
        let same = common(old.lines().map(str::trim), new.lines().map(str::trim));
        return same.into_iter().map(|(old, new)| (old as u32 + 1, new as u32 + 1)).collect();
    }
    if old.keys().eq(new.keys()) {
        return Vec::new();
    }
    // Without the text, a line is known by its opcodes, if no other line has the same.
    let [old, new] = [old, new].map(distinct_lines);
    let same = common(old.iter().map(|(_, opcodes)| &opcodes[..]), new.iter().map(|(_, opcodes)| &opcodes[..]));
    same.into_iter().map(|(before, after)| (old[before].0, new[after].0)).collect()
}

fn distinct_lines<'a>(file: &File<'a>) -> Vec<(u32, Vec<&'a str>)> {
    let opcodes = |line: &Line<'a>| {
        let mut opcodes = Vec::from_iter(line.instructions.iter().map(|instruction| instruction.opcode()));
        opcodes.sort_unstable();
        opcodes
    };
    let mut counts: HashMap<Vec<&str>, usize> = HashMap::new();
    file.values().for_each(|line| *counts.entry(opcodes(line)).or_default() += 1);
    file.iter().map(|(&number, line)| (number, opcodes(line))).filter(|(_, opcodes)| counts[opcodes] == 1).collect()
}

/// The numbers that a line may have after: it moved as the anchor above it did, or as the one below, and stayed between.
fn moved(number: u32, anchors: &[(u32, u32)]) -> impl Iterator<Item = u32> {
    let next = anchors.partition_point(|&(before, _)| before <= number);
    let above = next.checked_sub(1).map_or((0, 0), |position| anchors[position]);
    let below = anchors.get(next).copied();
    let from_above = (number - above.0).checked_add(above.1).filter(|&after| below.is_none_or(|below| after < below.1));
    let from_below = below.filter(|_| number != above.0).and_then(|below| below.1.checked_sub(below.0 - number));
    from_above.into_iter().chain(from_below.filter(|&after| after > above.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_moves_with_its_neighbours_and_never_past_them() {
        // Two lines were put in between 10 and 20, and three taken out between 20 and 25.
        let anchors = [(10, 10), (20, 22), (25, 24)];
        let moved = |number| Vec::from_iter(moved(number, &anchors));
        assert_eq!([moved(10), moved(15), moved(20), moved(30)], [vec![10], vec![15, 17], vec![22], vec![29]]);
        assert_eq!([moved(21), moved(22), moved(24)], [vec![23], vec![], vec![23]]);
    }

    #[test]
    fn files_pair_by_path_and_then_by_a_name_that_only_one_has() {
        let partners = partners(&["/a/k.hip", "/a/x/u.h", "/a/y/u.h", "/s.h"], &["/b/u.h", "/s.h", "C:\\b\\k.hip"]);
        assert_eq!(partners, HashMap::from([("/a/k.hip", "C:\\b\\k.hip"), ("/s.h", "/s.h")]));
    }
}
