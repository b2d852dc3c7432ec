//! tinygrad's `profile.pkl`: a pickled list of events, some of which hold a stream or describe a kernel.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use super::pickle::{Attribute, Dict, Object, Pickle};
use super::{About, Entries, Entry, Fault, Gpu};
use crate::bytes::Span;
use crate::code::KernelNames;
use crate::code::Lookup;
use crate::code::{MAX_NAME, demangle};

const STREAM: &str = "ProfileSQTTEvent";
const PROGRAM: &str = "ProfileProgramEvent";
const DEVICE: &str = "ProfileDeviceEvent";
const TARGET: &str = "gfx_target_version";
const NAMES: &[&str] =
    &[STREAM, PROGRAM, DEVICE, TARGET, "props", "device", "blob", "se", "kern", "exec_tag", "tag", "name", "base"];
/// A device's name, such as `AMD:1`, is cut to this many bytes.
const DEVICE_NAME: usize = 32;

pub(super) fn entries(file: &Span) -> Result<Entries, Fault> {
    let (mut pickle, fault) = Pickle::load(file, NAMES);
    let events = std::mem::take(&mut pickle.objects);
    let mut profile = Profile { pickle, programs: HashMap::new(), targets: HashMap::new() };
    events.iter().try_for_each(|event| profile.note(event))?;
    let streams = events.into_iter().filter(|event| event.class == STREAM);
    Ok(Box::new(streams.filter_map(move |event| profile.stream(&event).transpose()).chain(fault.map(Err))))
}

struct Profile {
    pickle: Pickle,
    /// By device and tag.
    programs: HashMap<(String, u64), Dict>,
    /// Each device's `gfx_target_version`.
    targets: HashMap<String, u64>,
}

impl Profile {
    fn note(&mut self, event: &Object) -> Result<(), Fault> {
        let attributes = event.attributes;
        if event.class == PROGRAM
            && let Some(tag) = self.number(attributes, "tag")?
        {
            self.programs.insert((self.device(attributes)?, tag), attributes);
        } else if event.class == DEVICE
            && let Attribute::Dict(props) = self.pickle.get(attributes, "props")?
            && let Some(target) = self.number(props, TARGET)?
        {
            self.targets.insert(self.device(attributes)?, target);
        }
        Ok(())
    }

    fn stream(&self, event: &Object) -> Result<Option<Entry>, Fault> {
        let attributes = event.attributes;
        let Attribute::Bytes(stored) = self.pickle.get(attributes, "blob")? else {
            return Err(Fault::damaged(event.offset, format!("a {STREAM} has no bytes as its blob")));
        };
        if stored.len() == 0 {
            return Ok(None);
        }
        let device = self.device(attributes)?;
        let about = About {
            engine: self.number(attributes, "se")?.and_then(|engine| engine.try_into().ok()),
            run: self.number(attributes, "exec_tag")?,
            gpu: Gpu { name: self.targets.get(&device).map(target_name).unwrap_or_default(), ..Gpu::default() },
            names: self.kernel(attributes, &device)?.map(KernelNames::new).unwrap_or_default(),
            device,
            ..About::default()
        };
        Ok(Some(Entry { stored, decompressed_len: None, about }))
    }

    /// `kern` is a program's tag or, in older profiles, the name itself.
    fn kernel(&self, stream: Dict, device: &str) -> Result<Option<Kernel>, Fault> {
        let (symbol, base) = match self.pickle.get(stream, "kern")? {
            Attribute::Integer(tag) => {
                let Some(&program) = self.programs.get(&(device.to_owned(), tag as u64)) else { return Ok(None) };
                (self.pickle.get(program, "name")?, self.number(program, "base")?)
            }
            name => (name, None),
        };
        Ok(Some(Kernel { symbol, base: base.unwrap_or(0), name: OnceLock::new() }))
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
struct Kernel {
    symbol: Attribute,
    base: u64,
    name: OnceLock<Option<Arc<str>>>,
}

impl Lookup for Kernel {
    fn name(&self, entry: u64, _: Option<(u64, u64)>) -> Option<Arc<str>> {
        let read = || Some(demangle(&text(&self.symbol, MAX_NAME).ok().filter(|symbol| !symbol.is_empty())?));
        self.name.get_or_init(read).clone().filter(|_| entry >= self.base)
    }
}
