//! tinygrad's `profile.pkl`: a pickled list of events, some of which hold a stream or describe a kernel.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use super::pickle::{Attribute, Dict, Object, Pickle};
use super::{About, Entries, Entry, Fault, Gpu};
use crate::bytes::Span;
use crate::code::{Code, CodeAddress, CodeObject, Finder, Image, KernelName, MAX_NAME, Provenance};
use crate::token::{Arch, Chip};

const STREAM: &str = "ProfileSQTTEvent";
const PROGRAM: &str = "ProfileProgramEvent";
const DEVICE: &str = "ProfileDeviceEvent";
const TARGET: &str = "gfx_target_version";
/// The device of nearly every event. Among the names, it need not be read from the file again for each.
const FIRST_GPU: &str = "AMD";
const NAMES: &[&str] = &[
    STREAM, PROGRAM, DEVICE, TARGET, "props", "device", "blob", "se", "kern", "exec_tag", "tag", "name", "base", "lib",
    FIRST_GPU,
];
/// A device's name, such as `AMD:1`, is cut to this many bytes.
const DEVICE_NAME: usize = 32;
/// The most programs that are kept for later streams, with what has been read of their code.
const MAX_OPENED: usize = 1 << 12;

pub(super) fn entries(file: &Span) -> Result<Entries, Fault> {
    let (mut pickle, fault) = Pickle::load(file, NAMES);
    let events = std::mem::take(&mut pickle.objects);
    let mut profile = Profile::new(pickle, &events)?;
    let streams = events.into_iter().filter(|event| event.class == STREAM);
    Ok(Box::new(streams.filter_map(move |event| profile.stream(&event).transpose()).chain(fault.map(Err))))
}

/// The programs of AMD's GPUs. A profile has those of the CPU too.
#[cfg(feature = "disasm")]
pub(super) fn code_objects(file: &Span) -> Result<super::CodeObjects, Fault> {
    let (mut pickle, _fault) = Pickle::load(file, NAMES);
    let events = std::mem::take(&mut pickle.objects);
    let profile = Profile::new(pickle, &events)?;
    let mut objects = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for event in events.iter().filter(|event| event.class == PROGRAM) {
        if objects.len() > super::MAX_CODE_OBJECTS {
            break;
        }
        let device = profile.device(event.attributes)?;
        let is_amd = profile.targets.contains_key(&device) || device.starts_with(FIRST_GPU);
        // A program that was loaded again refers to the same bytes.
        let Attribute::Bytes(image) = profile.pickle.get(event.attributes, "lib")? else { continue };
        if is_amd && seen.insert(image.start()) {
            objects.extend(profile.object(event.attributes, &device)?);
        }
    }
    Ok(objects)
}

struct Profile {
    pickle: Pickle,
    /// By device and handle.
    programs: HashMap<(String, Handle), Dict>,
    /// Each device's `gfx_target_version`.
    targets: HashMap<String, u64>,
    /// The programs that streams have run, by device and handle, so that each is read once.
    opened: HashMap<(String, Handle), Code>,
}

/// What a stream knows its program by.
#[derive(PartialEq, Eq, Hash)]
enum Handle {
    Tag(u64),
    /// The start of its name, in profiles whose programs have no tags.
    Name(Vec<u8>),
}

impl Handle {
    const NAME_BYTES: usize = 256;

    fn of(attribute: &Attribute) -> std::io::Result<Self> {
        match attribute {
            Attribute::Integer(tag) => Ok(Self::Tag(*tag as u64)),
            name => text(name, Self::NAME_BYTES).map(Self::Name),
        }
    }
}

impl Profile {
    fn new(pickle: Pickle, events: &[Object]) -> Result<Self, Fault> {
        let mut profile = Self { pickle, programs: HashMap::new(), targets: HashMap::new(), opened: HashMap::new() };
        events.iter().try_for_each(|event| profile.note(event))?;
        Ok(profile)
    }

    fn note(&mut self, event: &Object) -> Result<(), Fault> {
        let attributes = event.attributes;
        if event.class == PROGRAM {
            let tag = self.pickle.get(attributes, "tag")?;
            let known_by = if let Attribute::Integer(_) = tag { tag } else { self.pickle.get(attributes, "name")? };
            self.programs.insert((self.device(attributes)?, Handle::of(&known_by)?), attributes);
        } else if event.class == DEVICE
            && let Attribute::Dict(props) = self.pickle.get(attributes, "props")?
            && let Some(target) = self.number(props, TARGET)?
        {
            self.targets.insert(self.device(attributes)?, target);
        }
        Ok(())
    }

    fn stream(&mut self, event: &Object) -> Result<Option<Entry>, Fault> {
        let attributes = event.attributes;
        let Attribute::Bytes(stored) = self.pickle.get(attributes, "blob")? else {
            return Err(Fault::damaged(event.offset, format!("a {STREAM} has no bytes as its blob")));
        };
        if stored.len() == 0 {
            return Ok(None);
        }
        let device = self.device(attributes)?;
        let target = self.targets.get(&device).map(target_name).unwrap_or_default();
        let about = About {
            engine: self.number(attributes, "se")?.and_then(|engine| engine.try_into().ok()),
            run: self.number(attributes, "exec_tag")?,
            code: self.code(attributes, &device, &target)?,
            gpu: Gpu { name: target, ..Gpu::default() },
            device,
            ..About::default()
        };
        Ok(Some(Entry { stored, decompressed_len: None, about }))
    }

    /// `kern` is a program's tag or, in older profiles, the name itself.
    fn code(&mut self, stream: Dict, device: &str, target: &str) -> Result<Code, Fault> {
        let kern = self.pickle.get(stream, "kern")?;
        let key = (device.to_owned(), Handle::of(&kern)?);
        if let Some(code) = self.opened.get(&key) {
            return Ok(code.clone());
        }
        let Some(&program) = self.programs.get(&key) else { return Ok(Program::code(kern, 0, None, target)) };
        let base = self.number(program, "base")?.unwrap_or(0);
        let code = Program::code(self.pickle.get(program, "name")?, base, self.object(program, device)?, target);
        if self.opened.len() == MAX_OPENED {
            self.opened.clear();
        }
        self.opened.insert(key, code.clone());
        Ok(code)
    }

    fn object(&self, program: Dict, device: &str) -> Result<Option<Arc<CodeObject>>, Fault> {
        let Attribute::Bytes(image) = self.pickle.get(program, "lib")? else { return Ok(None) };
        let symbol = match self.pickle.get(program, "name")? {
            Attribute::Text(text) => Some(text),
            Attribute::Name(name) => Some(Span::copy_of(name.as_bytes())?),
            _ => None,
        };
        let target = self.targets.get(device).map(target_name);
        Ok(Some(CodeObject::of(Image::Embedded(image), Provenance { symbol, target, ..Provenance::default() })))
    }

    fn number(&self, dict: Dict, key: &str) -> Result<Option<u64>, Fault> {
        Ok(if let Attribute::Integer(value) = self.pickle.get(dict, key)? { value.try_into().ok() } else { None })
    }

    fn device(&self, event: Dict) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(&text(&self.pickle.get(event, "device")?, DEVICE_NAME)?).into())
    }
}

/// At most `limit` bytes of a text, and nothing for another type.
fn text(attribute: &Attribute, limit: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match attribute {
        Attribute::Name(name) => bytes.extend(name.bytes()),
        Attribute::Text(span) => drop(span.reader().take(limit as u64).read_to_end(&mut bytes)?),
        _ => {}
    }
    Ok(bytes)
}

/// The compiler's name for a target version, which has two decimal digits each for the minor number and the stepping.
fn target_name(version: &u64) -> String {
    format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100)
}

/// The one kernel that a stream traces. The event's name is used, as kernels that tinygrad assembles have no symbols.
struct Program {
    symbol: Attribute,
    base: u64,
    object: Option<Arc<CodeObject>>,
    /// The device's chip.
    target: String,
    name: OnceLock<Option<KernelName>>,
}

impl Program {
    fn code(symbol: Attribute, base: u64, object: Option<Arc<CodeObject>>, target: &str) -> Code {
        Code::new(Arc::new(Self { symbol, base, object, target: target.into(), name: OnceLock::new() }))
    }
}

impl Finder for Program {
    fn resolve(&self, address: u64, _: Option<(u64, u64)>) -> Option<CodeAddress> {
        let object = self.object.as_ref()?;
        let address = address.checked_sub(self.base)?;
        object.code_around(address).map(|_| CodeAddress::new(object, address, None))
    }

    fn kernel(&self, address: u64, _: Option<(u64, u64)>) -> Option<KernelName> {
        let read = || KernelName::of_symbol(&text(&self.symbol, MAX_NAME).ok()?);
        self.name.get_or_init(read).clone().filter(|_| address >= self.base)
    }

    fn chip(&self, arch: Arch) -> Option<Chip> {
        arch.chip(&self.target).or_else(|| arch.chip_of_elf_flags(self.object.as_ref()?.elf_flags()?))
    }
}
