//! rocprofv2's `<name>_kernel.txt`, which lies beside `<name>_se<n>.att`.
//!
//! Its first line ends in the traced kernel's symbol and `.kd`. Each later one is a code object: `base size id file`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::folder::read_text;
use crate::code::{CodeAddress, CodeObject, Image, KernelName, only_chip};
use crate::token::{Arch, Chip};

#[derive(Debug)]
pub(super) struct KernelTxt {
    path: PathBuf,
    contents: OnceLock<Contents>,
}

#[derive(Debug, Default)]
struct Contents {
    kernel: Option<KernelName>,
    /// In address order.
    loads: Vec<Load>,
}

#[derive(Debug)]
struct Load {
    addresses: Range<u64>,
    id: u64,
    object: Arc<CodeObject>,
}

impl KernelTxt {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, contents: OnceLock::new() }
    }

    pub(super) fn kernel(&self) -> Option<KernelName> {
        self.contents().kernel.clone()
    }

    pub(super) fn resolve(&self, address: u64) -> Option<CodeAddress> {
        let loads = &self.contents().loads;
        let load = loads[..loads.partition_point(|load| load.addresses.start <= address)].last()?;
        let place = CodeAddress::new(&load.object, address - load.addresses.start, Some(load.id));
        load.addresses.contains(&address).then_some(place)
    }

    pub(super) fn chip(&self, arch: Arch) -> Option<Chip> {
        only_chip(
            arch,
            self.contents()
                .loads
                .iter()
                .filter_map(|load| Some(arch.chip_of_elf_flags(load.object.elf_flags()?)?.name())),
        )
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let text = read_text(&self.path).unwrap_or_default();
            let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
            let last_word = lines.next().and_then(|first| first.rsplit([' ', '\t', ':', '\u{feff}']).next());
            let symbol = last_word.and_then(|word| word.strip_suffix(".kd"));
            let mut loads: Vec<Load> = lines.filter_map(|line| Load::parse(line, &self.path)).collect();
            loads.sort_by_key(|load| load.addresses.start);
            Contents { kernel: symbol.and_then(|symbol| KernelName::of_symbol(symbol.as_bytes())), loads }
        })
    }
}

impl Load {
    /// The file's path is one of the traced machine, so only a file of that name beside `txt` is used.
    fn parse(line: &str, txt: &Path) -> Option<Self> {
        let mut words = line.splitn(4, ' ');
        let mut hex = || u64::from_str_radix(words.next()?.trim_start_matches("0x"), 16).ok();
        let base = hex()?;
        let size = hex()?;
        let id = words.next()?.parse().ok()?;
        let path = txt.with_file_name(Path::new(words.next()?).file_name()?);
        let addresses = base..base.checked_add(size)?;
        path.is_file().then(|| Self { addresses, id, object: CodeObject::new(Image::File(path)) })
    }
}
