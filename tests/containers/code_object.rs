//! Writes code objects with machine code in them, and the wrappers around them.

#![allow(dead_code, reason = "the library's tests and the command's each use a part")]

pub const GFX942: u32 = 0x4C;
pub const GFX950: u32 = 0x4F;
pub const GFX1201: u32 = 0x4E;

// Instructions of gfx9.
pub const NOP: u32 = 0xBF80_0000;
pub const END: u32 = 0xBF81_0000;
pub const BARRIER: u32 = 0xBF8A_0000;
/// To the instruction before it.
pub const BRANCH_BACK: u32 = 0xBF82_FFFE;

/// Where the code of [`code_object`] starts.
pub const TEXT: u64 = 0x1600;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn longs(longs: &[u64]) -> Vec<u8> {
    longs.iter().flat_map(|long| long.to_le_bytes()).collect()
}

pub struct Section {
    pub name: &'static str,
    pub kind: u32,
    pub flags: u64,
    pub address: u64,
    pub link: u32,
    pub bytes: Vec<u8>,
}

impl Section {
    pub fn plain(name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name, kind: 1, flags: 0, address: 0, link: 0, bytes: bytes.into() }
    }
}

/// The section table comes first, and the sections' bytes last to first, so that cutting the file cuts section 1.
pub fn elf(machine: u32, flags: u32, mut sections: Vec<Section>) -> Vec<u8> {
    sections.push(Section { kind: 3, ..Section::plain(".shstrtab", []) });
    let names: Vec<u8> = sections.iter().flat_map(|section| [&[0], section.name.as_bytes()].concat()).collect();
    sections.last_mut().unwrap().bytes = [names, vec![0]].concat();
    let count = sections.len() as u32 + 1;
    let mut file = b"\x7FELF\x02\x01\x01\x40\0\0\0\0\0\0\0\0".to_vec();
    file.extend([words(&[3 | machine << 16, 1]), longs(&[0, 0, 64])].concat());
    file.extend(words(&[flags, 64, 64 << 16, count | (count - 1) << 16]));
    file.extend([0; 64]);
    let mut name_at = 1;
    for (index, section) in sections.iter().enumerate() {
        let offset = 64 * (count as usize + 1) + sections[index + 1..].iter().map(|it| it.bytes.len()).sum::<usize>();
        file.extend(words(&[name_at, section.kind]));
        file.extend(longs(&[section.flags, section.address, offset as u64, section.bytes.len() as u64]));
        file.extend(longs(&[section.link.into(), 1, if section.kind == 2 { 24 } else { 0 }]));
        name_at += section.name.len() as u32 + 1;
    }
    file.extend(sections.iter().rev().flat_map(|section| &section.bytes));
    file
}

/// The code, symbols and names of functions that start 256 bytes apart, or a multiple of that, from [`TEXT`] on.
pub fn sections(functions: &[(&str, &[u32])]) -> Vec<Section> {
    let mut text = Vec::new();
    let mut symbols = vec![0; 24];
    let mut strings = vec![0];
    for (name, code) in functions {
        text.resize(text.len().next_multiple_of(256), 0);
        let global_function_in_section_1 = 0x12 | 1 << 16;
        symbols.extend(words(&[strings.len() as u32, global_function_in_section_1]));
        symbols.extend(longs(&[TEXT + text.len() as u64, 4 * code.len() as u64]));
        strings.extend(name.bytes().chain([0]));
        text.extend(words(code));
    }
    vec![
        Section { flags: 6, address: TEXT, ..Section::plain(".text", text) },
        Section { kind: 2, link: 3, ..Section::plain(".symtab", symbols) },
        Section { kind: 3, ..Section::plain(".strtab", strings) },
    ]
}

pub fn code_object(flags: u32, functions: &[(&str, &[u32])]) -> Vec<u8> {
    elf(224, flags, sections(functions))
}

/// An offload bundle with an empty entry for the host, and these for their targets.
pub fn bundle(images: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let for_gpus = images.iter().map(|(target, image)| (format!("hipv4-amdgcn-amd-amdhsa--{target}"), &image[..]));
    let entries: Vec<_> = [("host-x86_64-unknown-linux--".into(), &[][..])].into_iter().chain(for_gpus).collect();
    let mut offset = 32 + entries.iter().map(|(name, _)| 24 + name.len() as u64).sum::<u64>();
    let mut file = [b"__CLANG_OFFLOAD_BUNDLE__".to_vec(), longs(&[entries.len() as u64])].concat();
    for (name, image) in &entries {
        file.extend(longs(&[offset, image.len() as u64, name.len() as u64]));
        file.extend(name.bytes());
        offset += image.len() as u64;
    }
    file.extend(entries.iter().flat_map(|(_, image)| *image));
    file
}

/// `stream` is a bundle of `len` bytes, compressed by `method`.
pub fn compressed_bundle(version: u32, method: u32, len: usize, stream: &[u8]) -> Vec<u8> {
    let sizes = match version {
        1 => words(&[len as u32]),
        2 => words(&[24 + stream.len() as u32, len as u32]),
        _ => longs(&[32 + stream.len() as u64, len as u64]),
    };
    [&b"CCOB"[..], &words(&[version | method << 16]), &sizes, &[0; 8], stream].concat()
}

/// A program for x86-64 with these bundles in it.
pub fn host_program(bundles: &[Vec<u8>]) -> Vec<u8> {
    let mut all = Vec::new();
    for bundle in bundles {
        all.resize(all.len().next_multiple_of(4096), 0);
        all.extend(bundle);
    }
    elf(62, 0, vec![Section::plain(".hip_fatbin", all)])
}
