//! Seeded made-up words, for every opcode in every form on every target.

use std::fmt::Write;
use std::{env, fs};

use fastrand::Rng;

use super::llvm::{Line, Llvm, TRIPLE};
use super::tally::Tally;
use super::words::Slot;
use crate::Target;

/// How many words of each opcode LLVM must read without complaint.
const WORDS: usize = 3;
/// The rounds in which words are made for the opcodes that still lack some. Each makes twice as many as the last.
const ROUNDS: usize = 9;

/// What LLVM makes of each word, each in a function of its own. `None` for one that crashes it.
fn read(llvm: &Llvm, target: Target, words: &[Vec<u8>]) -> Vec<Option<Line>> {
    let mut source = String::new();
    for (index, word) in words.iter().enumerate() {
        _ = write!(source, ".type w{index},@function\nw{index}:");
        for part in word.chunks(4) {
            _ = writeln!(source, ".long {}", u32::from_le_bytes(part.try_into().unwrap()));
        }
    }
    // The last word may be longer than we think.
    source.push_str(".type end,@function\nend: .zero 32\n");
    let folder = tempfile::tempdir().unwrap();
    let [text, object] = ["words.s", "words.o"].map(|name| folder.path().join(name));
    fs::write(&text, source).unwrap();
    llvm.make("llvm-mc", &[TRIPLE, &Llvm::cpu(target), "-filetype=obj"], &text, &object);
    match llvm.functions(target, &object) {
        Some(functions) => functions.into_iter().take(words.len()).map(|lines| lines.into_iter().next()).collect(),
        None if words.len() == 1 => {
            println!("{target}: LLVM crashes on {:02x?}", words[0]);
            vec![None]
        }
        None => words.chunks(words.len().div_ceil(4)).flat_map(|part| read(llvm, target, part)).collect(),
    }
}

/// Whether a hand-written spec has a row of this name, which it does only for opcodes that LLVM does not read.
fn is_stated_by_hand(name: &str) -> bool {
    let bare = name.trim_end_matches("_dpp").trim_end_matches("_e32").trim_end_matches("_e64");
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/specs")).unwrap();
    let specs = Vec::from_iter(entries.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok()));
    let mut rows = specs.iter().flat_map(|spec| spec.lines()).filter_map(|line| line.split_once(" = "));
    rows.any(|(opcode, stated)| opcode.parse::<u16>().is_ok() && stated.trim_matches('"') == bare)
}

/// Compares `wanted` words of each opcode that we know, and one of each that we do not.
fn passes(llvm: &Llvm, target: Target, wanted: usize, seed: u64) -> bool {
    let mut rng = Rng::with_seed(seed ^ u64::from(target.elf_flags()) << 32);
    let mut tally = Tally::new(target);
    let slots = Vec::from_iter(Slot::all(target.0.set));
    let mut compared = vec![0; slots.len()];
    for round in 0..ROUNDS {
        let mut owners = Vec::new();
        let mut words = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let count = match (slot.row(), round, compared[index]) {
                (None, 0, _) => 1,
                (Some(_), 0, _) => wanted,
                (Some(_), _, 0) => 1 << round,
                _ => 0,
            };
            for _ in 0..count {
                let (word, length) = slot.make_up(&mut rng);
                let size = target.decode(&word.0, 0).map_or(0, |ours| ours.size());
                owners.push(index);
                words.push(word.0[..size.max(length)].to_vec());
            }
        }
        if words.is_empty() {
            break;
        }
        for (line, owner) in read(llvm, target, &words).into_iter().zip(owners) {
            let Some(line) = line.filter(|line| !line.is_data() && !line.has_complaint) else { continue };
            // Zeros let us read more bytes than LLVM did.
            let ours = target.decode(&[&line.bytes[..], &[0; 24]].concat(), line.address).unwrap();
            tally.compare(&ours, &line);
            compared[owner] += 1;
        }
    }
    let missed = slots.iter().zip(compared).filter(|&(_, count)| count == 0).filter_map(|(slot, _)| slot.row());
    let missed = Vec::from_iter(missed.map(|row| row.name()).filter(|name| !is_stated_by_hand(name)));
    if !missed.is_empty() {
        println!("{target}: LLVM read no word of {missed:?}");
    }
    tally.set_aside_misreadings(llvm);
    tally.passes() && missed.is_empty()
}

/// `SQTT_WORDS` deepens this, and `SQTT_SEED` varies it.
#[test]
#[ignore = "slow, and needs LLVM 22; .ci/isa runs it"]
fn made_up_words_read_as_in_llvm() {
    let Some(llvm) = Llvm::find() else { return };
    let number = |name: &str| env::var(name).ok().map(|value| value.parse::<usize>().expect(name));
    let wanted = number("SQTT_WORDS").unwrap_or(WORDS);
    let seed = number("SQTT_SEED").unwrap_or(1) as u64;
    super::check_targets(|target| passes(&llvm, target, wanted, seed));
}
