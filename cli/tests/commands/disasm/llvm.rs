//! Holds addresses, source lines and inlined calls to LLVM's tools.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sqtt::container::Opener;

use super::code_object::host_program;
use crate::run::{Folder, Ran};
use crate::support::{shared, skip};

/// LLVM's tools, run in a folder that holds `k.cl`.
struct Llvm {
    tools: PathBuf,
    folder: Folder,
}

impl Llvm {
    fn find() -> Option<Self> {
        let Some(prefix) = std::env::var_os("SQTT_LLVM") else {
            skip("SQTT_LLVM does not name a folder with LLVM 22");
            return None;
        };
        let folder = Folder::new();
        folder.write("k.cl", include_str!("kernels.cl"));
        Some(Self { tools: Path::new(&prefix).join("bin"), folder })
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(self.tools.join(words.next().unwrap()));
        command.args(words).current_dir(self.folder.path(""));
        command
    }

    fn run(&self, line: &str) -> String {
        Ran::of(&mut self.command(line)).ends(0, &[]).out
    }

    fn compile(&self, options: &str) {
        self.run(&format!("clang-22 -x cl --target=amdgcn-amd-amdhsa -nogpulib -O2 k.cl -o k.co {options}"));
    }

    fn listed(&self, file: &str, columns: &str) -> Vec<String> {
        self.folder.run(&format!("disasm {file} --format csv")).ok().cells(columns)
    }

    /// Checks each instruction's line and chain of calls in `k.co`, and gives the length of the longest chain.
    fn check_lines(&self) -> usize {
        self.folder.write("addresses", self.listed("k.co", "address").join("\n"));
        let mut symbolizer = self.command("llvm-symbolizer --obj=k.co --output-style=JSON --no-demangle");
        let answers = Ran::of(symbolizer.stdin(File::open(self.folder.path("addresses")).unwrap())).ok().json();
        let mut answers = answers.iter().zip(self.listed("k.co", "source"));
        let place = |frame: &Value| {
            (frame["Line"] != 0).then(|| format!("{}:{}", frame["FileName"].as_str().unwrap(), frame["Line"]))
        };

        let file = Opener::new().open_code(self.folder.path("k.co"));
        let object = &file.objects()[0];
        let mut longest = 0;
        for function in object.functions().unwrap() {
            let listing = function.listing(object.target().unwrap()).unwrap();
            let mut line_before = None;
            for (index, (answer, printed)) in answers.by_ref().take(listing.rows().len()).enumerate() {
                let expected = answer["Symbol"].as_array().unwrap();
                let line = place(&expected[0]).or(line_before);
                assert!(line.as_ref().is_none_or(|line| *line == printed), "{printed} for {answer}");
                line_before = Some(printed);

                let frames = listing.frames(index);
                let calls = frames.iter().skip(1).map(|frame| frame.line().map(ToString::to_string));
                assert!(calls.eq(expected[1..].iter().map(place)), "{frames:?} for {answer}");
                for (frame, inlined) in frames.iter().zip(&expected[..expected.len() - 1]) {
                    assert_eq!(inlined["FunctionName"], **frame.function().unwrap().symbol());
                }
                longest = longest.max(frames.len());
            }
        }
        assert!(answers.next().is_none());
        longest
    }
}

#[test]
fn lines_and_calls_equal_the_symbolizers() {
    let Some(llvm) = Llvm::find() else { return };
    let builds = [
        "-mcpu=gfx942 -gdwarf-4",
        "-mcpu=gfx1201 -gdwarf-5 -gembed-source -fdebug-compilation-dir=.",
        "-mcpu=gfx1030 -g -ffunction-sections -gz=zlib",
        "-mcpu=gfx950 -gline-tables-only -gz=zstd",
        "-mcpu=gfx1100 -g -c",
    ];
    for options in builds {
        llvm.compile(options);
        assert!(llvm.check_lines() >= 3, "{options}");
    }
}

#[test]
fn a_real_librarys_lines_and_calls_equal_the_symbolizers() {
    let (Some(llvm), Some(shared)) = (Llvm::find(), shared()) else { return };
    fs::copy(shared.join("code/gfx1030_rocrand.co"), llvm.folder.path("k.co")).unwrap();
    assert_eq!(llvm.check_lines(), 9);
}

#[test]
fn linking_changes_no_line_even_where_sections_share_addresses() {
    let Some(llvm) = Llvm::find() else { return };
    let [unlinked, linked] = ["-c", ""].map(|option| {
        llvm.compile(&format!("-mcpu=gfx942 -g -ffunction-sections {option}"));
        llvm.listed("k.co", "function size source")
    });
    assert!(linked.iter().all(|row| row.contains("k.cl:")));
    assert_eq!(unlinked, linked);
}

#[test]
fn a_file_that_is_cut_off_still_gives_its_kernels() {
    let Some(llvm) = Llvm::find() else { return };
    llvm.compile("-mcpu=gfx942 -g");
    let whole = fs::read(llvm.folder.path("k.co")).unwrap();
    let of_norm = |rows: Vec<String>| Vec::from_iter(rows.into_iter().filter(|row| row.starts_with("norm ")));
    let expected = of_norm(llvm.listed("k.co", "function address instruction"));
    llvm.folder.write("cut.co", &whole[..whole.len() - 100]);
    let ran = llvm.folder.run("disasm cut.co --format csv").ends(1, &["cut.co: the section table", "past the end"]);
    assert!(!expected.is_empty());
    assert_eq!(of_norm(ran.cells("function address instruction")), expected);
}

#[test]
fn the_table_shows_embedded_source() {
    let Some(llvm) = Llvm::find() else { return };
    llvm.compile("-mcpu=gfx1201 -g -gembed-source -fdebug-compilation-dir=/src");
    fs::remove_file(llvm.folder.path("k.cl")).unwrap();
    let table = llvm.folder.run("disasm k.co --name norm --inlined").ok().out;
    assert!(table.contains("  ; /src/k.cl:7  sum += square(in[i]);\n  ;   inlined at /src/k.cl:14  out["), "{table}");
}

#[test]
fn a_real_bundle_lists_as_objdump_does_alone_and_in_a_program() {
    let (Some(llvm), Some(shared)) = (Llvm::find(), shared()) else { return };
    let bundle = fs::read(shared.join("code/gfx1100_sglang.hipfb")).unwrap();
    let image_at = bundle.windows(4).position(|bytes| bytes == b"\x7FELF").unwrap();
    llvm.folder.write("k.co", &bundle[image_at..]);
    llvm.folder.write("k.hipfb", &bundle);
    llvm.folder.write("program", host_program(&[bundle.clone(), bundle]));

    let dump = llvm.run("llvm-objdump -d k.co");
    let instruction = |line: &str| {
        let (text, comment) = line.split_once("//")?;
        let address = u64::from_str_radix(comment.split_once(':')?.0.trim(), 16).ok()?;
        Some((format!("{address:#x}"), text.trim().to_owned()))
    };
    let mut expected: HashMap<String, String> = dump.lines().filter_map(instruction).collect();
    let listed = llvm.listed("k.hipfb", "address instruction");
    for (address, text) in listed.iter().map(|row| row.split_once(' ').unwrap()) {
        assert_eq!(expected.remove(address).as_deref(), Some(text), "{address}");
    }
    assert!(expected.values().all(|padding| ["s_code_end", "s_nop 0"].contains(&padding.as_str())), "{expected:?}");
    assert!(llvm.listed("program", "address instruction") == [&listed[..], &listed].concat());
}
