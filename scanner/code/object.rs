//! A code object: one ELF image for a GPU.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::demangle::demangle;
use super::elf::{Elf, Function, Header};
use super::hash::Fnv;
use super::{KernelName, MAX_NAME};
use crate::bytes::{Decompressor, Span, Spool, unpacked_name};
use crate::token::Chip;

/// One ELF image for a GPU. Each part of it is read when it is first needed.
#[derive(Debug)]
pub struct CodeObject {
    image: Image,
    /// The image, if it had to be decompressed.
    unpacked: OnceLock<Result<Span, String>>,
    pub(super) provenance: Provenance,
    /// Boxed, since a file may hold very many code objects that are never read.
    elf: OnceLock<Result<Box<Elf>, String>>,
    hash: OnceLock<u64>,
    #[cfg(feature = "disasm")]
    pub(super) disassembly: OnceLock<Box<super::disasm::Disassembly>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Image {
    /// A part of a larger file.
    Embedded(Span),
    /// Zstandard frames that claim to hold `len` bytes. The code objects of one file are decompressed into one `spool`.
    Compressed { frames: Span, len: u64, spool: Arc<Mutex<Spool>> },
    /// A file that is open only while it is read, since a process may have thousands.
    File(PathBuf),
}

/// What the file around a code object says about it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    /// The file that it is embedded in, unless that is the container of the streams that run it.
    pub(crate) file: Option<Arc<Path>>,
    /// Which part of that file it is, in words.
    pub(crate) part: Option<String>,
    /// The graphics API's pipeline that it holds the shaders of.
    pub(crate) pipeline: Option<Arc<str>>,
    /// The symbol of its one kernel, which serves if the image has none.
    pub(crate) symbol: Option<Span>,
    /// Its target, which serves if the image names none.
    pub(crate) target: Option<String>,
    pub(crate) is_target_assumed: bool,
}

impl CodeObject {
    pub(crate) fn new(image: Image) -> Arc<Self> {
        Self::of(image, Provenance::default())
    }

    pub(crate) fn of(image: Image, provenance: Provenance) -> Arc<Self> {
        Arc::new(Self {
            image,
            unpacked: OnceLock::new(),
            provenance,
            elf: OnceLock::new(),
            hash: OnceLock::new(),
            #[cfg(feature = "disasm")]
            disassembly: OnceLock::new(),
        })
    }

    /// The same image, as a part of the capture `file`, which is likely to be from `usual_chip`.
    pub(crate) fn found_in(&self, file: &Arc<Path>, usual_chip: Option<Chip>) -> Arc<Self> {
        let mut provenance = Provenance { file: Some(file.clone()), part: self.part(), ..self.provenance.clone() };
        if provenance.target.is_none() {
            provenance.target = usual_chip.map(|chip| chip.name().into());
            provenance.is_target_assumed = usual_chip.is_some();
        }
        Self::of(self.image.clone(), provenance)
    }

    /// The file that holds it, unless that is the container of the streams that run it.
    pub(super) fn path(&self) -> Option<&Path> {
        match &self.image {
            Image::Embedded(_) | Image::Compressed { .. } => self.provenance.file.as_deref(),
            Image::File(path) => Some(path),
        }
    }

    /// Which part of its file it is, unless it is all of it.
    pub(super) fn part(&self) -> Option<String> {
        self.provenance.part.clone().or_else(|| match &self.image {
            Image::Embedded(stored) | Image::Compressed { frames: stored, .. } if stored.start() > 0 => {
                Some(format!("the code object at byte {}", stored.start()))
            }
            _ => None,
        })
    }

    /// A hash of its machine code, which is the same in another run and on another machine.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| self.read_hash().unwrap_or(0))
    }

    /// The name of the function that covers the ELF address `address`.
    pub fn kernel_at(&self, address: u64) -> Option<KernelName> {
        let elf = self.elf().ok()?;
        self.name_of(elf.function_at(address)?, demangle)
    }

    /// `demangle` is called only the first time.
    pub(super) fn name_of(
        &self,
        function: &Function,
        demangle: impl FnOnce(&[u8]) -> Option<String>,
    ) -> Option<KernelName> {
        function.name.get_or_init(|| self.read_name(function, demangle)).clone()
    }

    fn read_name(&self, function: &Function, demangle: impl FnOnce(&[u8]) -> Option<String>) -> Option<KernelName> {
        let of_capture = || {
            let symbol = self.provenance.symbol.as_ref()?.first(MAX_NAME as u64);
            KernelName::of_symbol(&symbol.to_vec().ok()?)
        };
        let plain = KernelName::demangled_by(self.elf().ok()?.symbol_of(function), demangle).or_else(of_capture)?;
        // A driver calls every shader of a stage the same.
        let stage = plain.symbol().strip_prefix("_amdgpu_").and_then(|rest| rest.strip_suffix("_main"));
        match (stage, &self.provenance.pipeline) {
            (Some(stage), Some(pipeline)) => {
                Some(KernelName::new(format!("{pipeline} [{stage}]").into(), plain.symbol().clone()))
            }
            _ => Some(plain),
        }
    }

    /// Whether the function at `address` is `name`, or has no name.
    pub(super) fn may_have(&self, address: u64, name: &KernelName) -> bool {
        let symbol = self.elf().ok().and_then(|elf| Some(elf.symbol_of(elf.function_at(address)?)));
        symbol.is_none_or(|symbol| symbol.is_empty() || symbol == name.symbol().as_bytes())
    }

    /// The addresses of the function that covers `address` or, if there are no symbols, of the section.
    pub(crate) fn code_around(&self, address: u64) -> Option<Range<u64>> {
        Some(self.elf().ok()?.function_at(address)?.addresses())
    }

    /// Its header's `e_flags`, which name the chip.
    pub(crate) fn elf_flags(&self) -> Option<u32> {
        Some(self.header().ok()?.flags)
    }

    pub(super) fn header(&self) -> Result<Header, String> {
        if let Some(Ok(elf)) = self.elf.get() {
            return Ok(elf.header);
        }
        // Every code object of a folder is asked for its chip, so no more than the header is decompressed.
        let start = match &self.image {
            Image::File(path) => Span::of_file(path).and_then(|file| file.unpacked_start(Header::LEN)),
            Image::Embedded(_) | Image::Compressed { .. } => self.bytes(),
        };
        Header::read(&start.map_err(|error| error.to_string())?)
    }

    pub(super) fn elf(&self) -> Result<&Elf, &str> {
        let read = || Elf::read(&self.bytes().map_err(|error| error.to_string())?).map(Box::new);
        self.elf.get_or_init(read).as_deref().map_err(String::as_str)
    }

    pub(super) fn bytes(&self) -> io::Result<Span> {
        match &self.image {
            Image::Embedded(stored) => Ok(stored.clone()),
            Image::Compressed { frames, len, spool } => self.unpack(|| {
                let mut input = Decompressor::new(frames, *len);
                let image = spool.lock().unwrap_or_else(PoisonError::into_inner).keep(&mut input, *len)?;
                // The length and the checksum are checked at the end.
                io::copy(&mut input, &mut io::sink())?;
                Ok(image)
            }),
            Image::File(path) if unpacked_name(path).is_none() => Span::of_file(path),
            Image::File(path) => self.unpack(|| Span::of_file(path)?.unpacked()),
        }
    }

    fn unpack(&self, unpack: impl FnOnce() -> io::Result<Span>) -> io::Result<Span> {
        self.unpacked.get_or_init(|| unpack().map_err(|error| error.to_string())).clone().map_err(io::Error::other)
    }

    /// Debug information holds the paths of one build, so only executable sections count, where there are any.
    fn read_hash(&self) -> io::Result<u64> {
        let image = self.bytes()?;
        let sections = self.elf().map_or(&[][..], |elf| &elf.sections);
        let code = sections.iter().filter(|section| section.is_code());
        let mut parts: Vec<Span> = code.map(|section| section.bytes_in(&image)).collect();
        // Only a damaged table has sections that overlap.
        if parts.is_empty() || parts.iter().map(Span::len).sum::<u64>() > image.len() {
            parts = vec![image];
        }
        let mut hash = Fnv::new();
        let mut buffer = vec![0; 64 << 10];
        for mut reader in parts.iter().map(Span::reader) {
            while let got @ 1.. = reader.read(&mut buffer)? {
                hash.add(&buffer[..got]);
            }
        }
        Ok(hash.finish())
    }
}
