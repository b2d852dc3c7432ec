//! Code from compilers: kernels of our own for every target, and the real code objects beside the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::llvm::{Llvm, skip};
use super::tally::Tally;
use crate::{Instruction, Target};

/// An ELF header's `e_machine`, and where it and `e_flags` are.
const AMDGPU: u64 = 224;
const MACHINE_AT: usize = 18;
const FLAGS_AT: usize = 48;

/// Walks each function from its start, beside LLVM's listing of it. Gives our reading of what LLVM refuses.
fn compare(llvm: &Llvm, target: Target, object: &Path, tally: &mut Tally) -> Vec<Instruction> {
    let mut refused = Vec::new();
    for lines in llvm.functions(target, object).expect("LLVM crashed") {
        let Some(first) = lines.first() else { continue };
        let code = Vec::from_iter(lines.iter().flat_map(|line| &line.bytes).copied());
        // After a word that it refuses, LLVM takes the rest of that instruction for the start of another.
        let mut is_out_of_step = false;
        for ours in target.instructions(&code, first.address) {
            match lines.binary_search_by_key(&ours.address(), |line| line.address).map(|index| &lines[index]) {
                Ok(line) if line.is_data() => {
                    is_out_of_step = true;
                    refused.push(ours);
                }
                Ok(line) => {
                    is_out_of_step = false;
                    tally.compare(&ours, line);
                }
                Err(_) => assert!(is_out_of_step, "{target}: LLVM starts no instruction at {ours:?}"),
            }
        }
    }
    refused
}

#[test]
#[ignore = "slow, and needs LLVM 22; .ci/isa runs it"]
fn our_kernels_read_as_in_llvm() {
    let Some(llvm) = Llvm::find() else { return };
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/kernels.cl");
    super::check_targets(|target| {
        let folder = tempfile::tempdir().unwrap();
        let object = folder.path().join("kernels.co");
        let cpu = Llvm::cpu(target);
        let mut tally = Tally::new(target);
        let options = ["--no-default-config", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-cl-std=CL2.0", "-O2", &cpu];
        llvm.make("clang", &options, &source, &object);
        let refused = compare(&llvm, target, &object, &mut tally);
        assert!(refused.is_empty(), "{target}: LLVM cannot read {refused:?}");
        tally.passes()
    });
}

#[test]
#[ignore = "slow, and needs LLVM 22; .ci/isa runs it"]
fn real_code_reads_as_in_llvm() {
    let Some(llvm) = Llvm::find() else { return };
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !shared.join("code").is_dir() {
        return skip("the real code objects in ../shared");
    }
    let mut objects: BTreeMap<&str, BTreeSet<Vec<u8>>> = BTreeMap::new();
    for path in ["code", "traces"].iter().flat_map(|folder| files_under(&shared.join(folder))) {
        for (target, object) in code_objects(&path) {
            objects.entry(target.name()).or_default().insert(object);
        }
    }
    for name in ["gfx950", "gfx1030", "gfx1100", "gfx1200"] {
        assert!(objects.contains_key(name), "no code for {name} was found");
    }
    super::check_targets(|target| {
        let Some(objects) = objects.get(target.name()) else { return true };
        let mut tally = Tally::new(target);
        let mut refused = Vec::new();
        for object in objects {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, object).unwrap();
            refused.extend(compare(&llvm, target, file.path(), &mut tally));
        }
        println!("{target}: {} code objects, in which LLVM refuses {} instructions", objects.len(), refused.len());
        // One kernel tries out opcodes that only later GPUs have.
        let is_elsewhere =
            |word: &[u8]| Target::all().any(|other| other.decode(word, 0).is_some_and(|it| !it.is_data()));
        refused.retain(|ours| ours.is_data() && !is_elsewhere(ours.bytes()));
        assert!(refused.is_empty(), "{target}: real code has {refused:?}");
        tally.passes()
    });
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The code objects in a file. Bundles and captures hold theirs whole, so no knowledge of those formats is needed.
fn code_objects(path: &Path) -> Vec<(Target, Vec<u8>)> {
    if path.extension().is_some_and(|extension| extension == "att") {
        return Vec::new();
    }
    let bytes = fs::read(path).unwrap();
    let named_target = path.file_name().and_then(|name| Target::by_name(name.to_str()?.split('_').next()?));
    let starts = (0..bytes.len()).filter(|&start| bytes[start..].starts_with(b"\x7fELF\x02"));
    starts.filter_map(|start| code_object(&bytes[start..], named_target)).collect()
}

/// The code object that `bytes` start with. One of tinygrad's gets the header that it lacks, for `named_target`.
fn code_object(bytes: &[u8], named_target: Option<Target>) -> Option<(Target, Vec<u8>)> {
    let number = |at: usize, length: usize| {
        Some(bytes.get(at..at + length)?.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
    };
    // The section table is the last thing in the file.
    let length = number(40, 8)? + 64 * number(60, 2)?;
    let mut object = bytes.get(..length as usize)?.to_vec();
    match number(MACHINE_AT, 2)? {
        AMDGPU => Some((Target::from_elf_flags(number(FLAGS_AT, 4)? as u32)?, object)),
        0 => {
            let target = named_target?;
            // Little-endian, version 1, for HSA, a shared object, and the size of a section's header.
            for (at, byte) in [(5, 1), (6, 1), (7, 64), (8, 3), (16, 3), (MACHINE_AT, AMDGPU as u8), (58, 64)] {
                object[at] = byte;
            }
            object[FLAGS_AT] = target.elf_flags() as u8;
            Some((target, object))
        }
        _ => None,
    }
}
