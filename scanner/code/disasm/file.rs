//! A file that holds code objects, in any of the wrappers that compilers put them in.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use elf::abi::SHT_NOBITS;

use super::bundle::{Bundles, is_bundle};
use super::error::Fallible;
use super::{CodeError, CodeJson};
use crate::bytes::Span;
use crate::code::elf::{Elf, Header};
use crate::code::{CodeObject, Image, Provenance};

/// The section in which a HIP program or library keeps its bundles.
const HOST_SECTION: &str = ".hip_fatbin";

/// The code in one file: an ELF code object, an offload bundle, a HIP program or library, a capture, or rocprofv3's
/// `code.json`. [`Opener::open_code`](crate::container::Opener::open_code) reads it.
///
/// ```no_run
/// # fn main() -> Result<(), sqtt::code::CodeError> {
/// for object in sqtt::container::Opener::new().open_code("kernel.hsaco").objects() {
///     for function in object.functions()? {
///         let listing = function.listing(object.target()?)?;
///         for (index, row) in listing.rows().iter().enumerate() {
///             println!("{:#x}  {row}  {:?}", row.address(), listing.source(index));
///         }
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct CodeFile {
    path: Arc<Path>,
    objects: Vec<Arc<CodeObject>>,
    is_bundle: bool,
    pub(super) json: Option<Arc<CodeJson>>,
    errors: Vec<CodeError>,
}

impl CodeFile {
    pub(crate) fn new(path: &Path, objects: Vec<Arc<CodeObject>>, errors: Vec<CodeError>) -> Self {
        Self { path: path.into(), objects, is_bundle: false, json: None, errors }
    }

    /// `None` if `bytes` are of none of the formats that hold only code.
    pub(crate) fn read(path: &Path, bytes: &Span) -> Option<Self> {
        let mut file = Self::new(path, Vec::new(), Vec::new());
        let head: [u8; 64] = bytes.padded(0).ok()?;
        let read = if is_bundle(&head) {
            file.read_bundles(bytes)
        } else if CodeJson::starts(&head) {
            CodeJson::read(path, bytes).map(|json| file.json = Some(json))
        } else if Header::starts(&head) {
            file.read_elf(bytes)
        } else {
            return None;
        };
        read.unwrap_or_else(|cause| file.fail(cause));
        Some(file)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its code objects, in file order. A `code.json` has none.
    pub fn objects(&self) -> &[Arc<CodeObject>] {
        &self.objects
    }

    /// As [`objects`](Self::objects), so that what has been read of each is freed when it is dropped.
    pub fn into_objects(self) -> Vec<Arc<CodeObject>> {
        self.objects
    }

    /// Whether its code objects come from bundles, which hold the same code for several targets.
    pub fn is_bundle(&self) -> bool {
        self.is_bundle
    }

    /// Why the file, or parts of it, could not be read.
    pub fn errors(&self) -> &[CodeError] {
        &self.errors
    }

    fn fail(&mut self, cause: impl Display) {
        self.errors.push(CodeError::new(Some(&self.path), cause));
    }

    fn add(&mut self, image: Span, part: Option<String>, target: Option<String>) {
        let provenance = Provenance { file: Some(self.path.clone()), part, target, ..Provenance::default() };
        self.objects.push(CodeObject::of(Image::Embedded(image), provenance));
    }

    fn read_elf(&mut self, bytes: &Span) -> Fallible<()> {
        if Header::read(bytes)?.may_be_for_gpu() {
            self.add(bytes.clone(), None, None);
            return Ok(());
        }
        let host = Elf::read_sections(bytes)?;
        let index = host.section_names(bytes)?.index_of(HOST_SECTION);
        let section = index.map(|index| &host.sections[index]).ok_or_else(|| {
            format!("this ELF file is not for an AMD GPU, and has no {HOST_SECTION} section with code for one")
        })?;
        if section.0.sh_type == SHT_NOBITS {
            return Err(format!("the contents of its {HOST_SECTION} section have been moved to another file").into());
        }
        self.read_bundles(&section.bytes_in(bytes))
    }

    fn read_bundles(&mut self, bytes: &Span) -> Fallible<()> {
        self.is_bundle = true;
        let bundles = Bundles::read(bytes);
        bundles.errors.into_iter().for_each(|cause| self.fail(cause));
        for entry in bundles.entries {
            self.add(entry.image, Some(entry.place), entry.target);
        }
        if self.objects.is_empty() && self.errors.is_empty() {
            return Err("its bundles hold no code for a GPU".into());
        }
        Ok(())
    }
}
