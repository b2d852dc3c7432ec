//! The files that code comes in, whole and damaged.

use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use sqtt::code::isa::Target;

use super::code_object::*;
use super::*;

/// A line for each function, and for each error.
fn contents(file: &[u8]) -> Vec<String> {
    let file = read(file);
    let mut lines = Vec::from_iter(file.errors().iter().map(ToString::to_string));
    for object in file.objects() {
        lines.extend(object.fault().map(|fault| fault.to_string()));
        let listed = object.target().and_then(|target| {
            for function in object.functions()? {
                let listing = function.listing(target)?;
                let name = listing.name().map_or("-".into(), ToString::to_string);
                lines.push(format!("{target} {name}: {}", texts(&listing)));
                lines.extend(listing.faults().iter().map(ToString::to_string));
            }
            Ok(())
        });
        lines.extend(listed.err().map(|error| error.to_string()));
    }
    lines
}

fn two_targets(name: &str) -> Vec<u8> {
    let image = |flags| code_object(flags, &[(name, &[END])]);
    bundle(&[("gfx942:xnack-", image(GFX942)), ("gfx950", image(GFX950))])
}

fn packed(version: u32, method: u32, bundle: &[u8]) -> Vec<u8> {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(bundle).unwrap();
    let stream = if method == 0 { zlib.finish().unwrap() } else { compress_to_vec(bundle, CompressionLevel::Fastest) };
    compressed_bundle(version, method, bundle.len(), &stream)
}

#[track_caller]
fn assert_says(file: &[u8], words: &[&str]) {
    let text = contents(file).join("\n");
    assert!(words.iter().all(|word| text.contains(word)), "expected {words:?} in {text:?}");
}

#[test]
fn functions_are_listed_without_the_padding_between_them() {
    let file = code_object(GFX942, &[("_Z1fv", &[NOP, END]), ("g", &[BARRIER])]);
    assert_eq!(contents(&file), ["gfx942 f(): s_nop 0; s_endpgm", "gfx942 g: s_barrier"]);
}

#[test]
fn each_instruction_belongs_to_one_function() {
    // Each symbol is an offset and a size.
    let listed = |symbols: &[(u64, u64)]| {
        let mut sections = sections(&[("f", &[NOP, NOP + 1, NOP + 2])]);
        let symbol = |&(offset, size)| [1 | 0x12 << 32 | 1 << 48, TEXT + offset, size].map(u64::to_le_bytes).concat();
        sections[1].bytes = symbols.iter().flat_map(symbol).collect();
        contents(&elf(224, GFX942, sections)).join(" | ").replace("gfx942 ", "").replace("s_nop ", "")
    };
    assert_eq!(listed(&[(0, 12), (0, 12), (0, 0)]), "f: 0; 1; 2");
    assert_eq!(listed(&[(0, 12), (4, 4)]), "f: 0 | f: 1; 2");
    assert_eq!(listed(&[(8, 0), (0, 0)]), "f: 0; 1 | f: 2");
    assert_eq!(listed(&[]), "-: 0; 1; 2");
}

#[test]
fn every_wrapper_gives_the_same_code() {
    let plain = two_targets("k");
    let mut bundles = vec![plain.clone()];
    bundles.extend((1..=3).flat_map(|version| [0, 1].map(|method| packed(version, method, &plain))));
    let expected = ["gfx942 k: s_endpgm", "gfx950 k: s_endpgm"];
    for bundle in &bundles {
        assert_eq!(contents(bundle), expected);
    }
    assert_eq!(contents(&host_program(&bundles)), expected.repeat(bundles.len()));
    assert_eq!(contents(&compress_to_vec(&plain[..], CompressionLevel::Fastest)), expected);
}

#[test]
fn a_blank_header_needs_a_target_and_no_magic_number() {
    let mut file = code_object(0, &[("k", &[END])]);
    file[..40].fill(0);
    assert_says(&file, &["names no target", "--target"]);
    let function = &read(&file).objects()[0].functions().unwrap()[0];
    assert_eq!(texts(&function.listing(Target::by_name("gfx90a").unwrap()).unwrap()), "s_endpgm");
}

#[test]
fn what_is_no_code_is_named() {
    assert_says(b"", &["file: ", "empty"]);
    assert_says(b"int main() {}\n", &["file: this is no code object"]);
    assert_says(&(6_u64 << 13).to_le_bytes(), &["bare trace"]);
    assert_says(b"PK\x03\x04\0\0\0\0", &["unzip"]);
    assert_says(&elf(62, 0, Vec::new()), &["not for an AMD GPU", ".hip_fatbin"]);
    assert_says(&bundle(&[]), &["no code for a GPU"]);
    assert_says(&bundle(&[("gfx942", b"BC\xC0\xDE".to_vec())]), &["gfx942 in the bundle at byte 0", "bitcode"]);
    assert_says(&code_object(0x2A, &[]), &["number 0x2a", "gfx900, ", "gfx1250"]);
    assert_says(&bundle(&[("gfx803", code_object(0x2A, &[]))]), &["target, gfx803 "]);
}

#[test]
fn damage_costs_only_what_it_touches() {
    let file = code_object(GFX942, &[("f", &[END]), ("g", &[NOP, END])]);
    assert_says(&file[..file.len() - 4], &["f: s_endpgm", "g: s_nop 0\n", "at 0x1700 has 8 bytes", "cut off after 4"]);

    let mut broken_lines = sections(&[("f", &[END])]);
    broken_lines.extend([".debug_info", ".debug_line"].map(|name| Section::plain(name, [0xAB; 40])));
    assert_says(&elf(224, GFX942, broken_lines), &["f: s_endpgm", "source lines are missing"]);

    let mut corrupt = packed(3, 1, &two_targets("lost"));
    corrupt[32..].fill(0xFF);
    let program = host_program(&[two_targets("first"), corrupt, b"junk".to_vec(), two_targets("last")]);
    assert_says(&program, &["gfx950 first", "Zstandard", "gfx942 last"]);
    let plain = two_targets("k");
    assert_says(&plain[..plain.len() - 1], &["gfx942 k", "runs past the end"]);
}

#[test]
fn a_file_that_is_cut_anywhere_gives_an_error() {
    let plain = two_targets("k");
    for file in [code_object(GFX942, &[("k", &[END])]), packed(2, 0, &plain), packed(3, 1, &plain), plain] {
        for len in 0..file.len() {
            assert!(contents(&file[..len]).iter().any(|line| line.starts_with("file: ")), "{len} of {}", file.len());
        }
    }
}

#[test]
fn a_size_in_a_file_is_never_allocated() {
    assert_says(&compressed_bundle(3, 1, usize::MAX, b""), &["over the limit of 1 GiB"]);
    assert_says(&[&b"__CLANG_OFFLOAD_BUNDLE__"[..], &[0xFF; 8]].concat(), &["over the limit of 131072"]);
    let mut vast_lines = sections(&[("f", &[END])]);
    let compression = [1_u64, 1 << 40, 1].map(u64::to_le_bytes).concat();
    vast_lines.push(Section { flags: 0x800, ..Section::plain(".debug_line", compression) });
    assert_says(&elf(224, GFX942, vast_lines), &["f: s_endpgm", ".debug_line", "over the limit"]);
}
