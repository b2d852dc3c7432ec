//! The files that profilers write beside their traces: code objects, and rocprofv3's list of GPUs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::file_name::{FileName, without_last_word};
use super::kernel_txt::KernelTxt;
use crate::bytes::{Span, unpacked_name};
use crate::code::{Code, CodeAddress, CodeObject, Finder, Image, KernelName, only_chip};
use crate::token::{Arch, Chip};

/// The most bytes that are read of a text file beside a trace.
const MAX_TEXT: u64 = 4 << 20;

/// How many folders are remembered after their last stream has been dropped.
const RECENT_FOLDERS: usize = 4;

/// The folders in use. Each is listed once for all its traces, and forgotten after them, with its code objects.
#[derive(Debug, Default)]
pub(super) struct Folders {
    listed: Mutex<Listed>,
    #[cfg(feature = "disasm")]
    viewer: super::viewer::Listings,
}

#[derive(Debug, Default)]
struct Listed {
    by_path: HashMap<PathBuf, Weak<Folder>>,
    recent: VecDeque<Arc<Folder>>,
}

impl Folders {
    /// The code for the file `trace`. Nothing is read until it is asked for.
    pub(super) fn beside(self: &Arc<Self>, trace: &Arc<Path>, name: FileName) -> Code {
        Code::new(Arc::new(Beside {
            folders: self.clone(),
            trace: trace.clone(),
            name,
            folder: OnceLock::new(),
            #[cfg(feature = "disasm")]
            code_json: OnceLock::new(),
        }))
    }

    fn holding(&self, trace: &Path) -> Arc<Folder> {
        let path = trace.parent().filter(|path| !path.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = listed.by_path.get(path).and_then(Weak::upgrade) {
            return folder;
        }
        let folder = Arc::new(Folder::list(path));
        listed.recent.truncate(RECENT_FOLDERS - 1);
        listed.recent.push_front(folder.clone());
        listed.by_path.insert(path.into(), Arc::downgrade(&folder));
        folder
    }
}

#[derive(Debug, Default)]
struct Folder {
    /// What rocprofv3 wrote, by its prefix.
    processes: HashMap<String, Files>,
    /// The code objects whose names tell no process.
    unowned: Files,
    /// All of the above, for traces that have been renamed.
    all: Files,
    /// What rocprofv2 wrote, by the start of the name.
    kernel_txts: HashMap<String, KernelTxt>,
}

impl Folder {
    fn list(path: &Path) -> Self {
        let mut folder = Self::default();
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let plain = unpacked_name(&entry.path());
            let name = plain.as_deref().and_then(Path::file_name).map_or_else(|| entry.file_name(), Into::into);
            let is_copy = plain.is_some_and(|plain| plain.exists());
            if !is_copy {
                folder.note(&name.to_string_lossy(), entry.path());
            }
        }
        folder
    }

    fn note(&mut self, name: &str, path: PathBuf) {
        if name.starts_with("._") {
            return;
        }
        let lower = name.to_ascii_lowercase();
        // What stands before the part that the lower-case name ends in, without the `_` between them.
        let head = |lower_head: &str| {
            let head = &name[..lower_head.len()];
            head.strip_suffix('_').unwrap_or(head)
        };
        let numbered = |mark: &str| {
            let (before, id) = lower.strip_suffix(".out")?.rsplit_once(mark)?;
            Some((head(before), id.parse().ok()?))
        };
        if let Some((before, id)) = numbered("code_object_id_") {
            let object = CodeObject::new(Image::File(path));
            let gpu = before.rsplit('_').next().unwrap_or(before).to_ascii_lowercase();
            for files in [self.processes.entry(without_last_word(before).into()).or_default(), &mut self.all] {
                files.add(id, &object);
                files.named_gpus.push(gpu.clone());
            }
        } else if let Some((_, id)) = numbered("codeobj_") {
            let object = CodeObject::new(Image::File(path));
            self.unowned.add(id, &object);
            self.all.add(id, &object);
        } else if let Some(before) = lower.strip_suffix("agent_info.csv") {
            self.processes.entry(head(before).into()).or_default().agent_lists.push(path.clone());
            self.all.agent_lists.push(path);
        } else if let Some(before) = lower.strip_suffix("_kernel.txt") {
            self.kernel_txts.insert(name[..before.len()].into(), KernelTxt::new(path));
        }
    }
}

#[derive(Debug, Default)]
struct Files {
    /// An id that several files claim has no code object: any one of them might give a wrong name.
    by_id: HashMap<u64, Option<Arc<CodeObject>>>,
    objects: Vec<Arc<CodeObject>>,
    /// The GPUs in the code objects' file names.
    named_gpus: Vec<String>,
    agent_lists: Vec<PathBuf>,
    /// The `e_flags` of the code objects.
    object_flags: OnceLock<Vec<u32>>,
    agent_gpus: OnceLock<Vec<String>>,
}

impl Files {
    fn add(&mut self, id: u64, object: &Arc<CodeObject>) {
        self.by_id.entry(id).and_modify(|claimed| *claimed = None).or_insert_with(|| Some(object.clone()));
        self.objects.push(object.clone());
    }

    /// The best evidence that names any chip of the generation decides.
    fn chip(&self, arch: Arch) -> Option<Chip> {
        let of_objects =
            self.object_flags.get_or_init(|| self.objects.iter().filter_map(|it| it.elf_flags()).collect());
        let mut names: Vec<&str> =
            of_objects.iter().filter_map(|&flags| arch.chip_of_elf_flags(flags)).map(Chip::name).collect();
        let is_silent = |names: &[&str]| names.iter().all(|name| arch.chip(name).is_none());
        if is_silent(&names) {
            names = self.named_gpus.iter().map(String::as_str).collect();
        }
        if is_silent(&names) {
            let read = || self.agent_lists.iter().flat_map(|path| gpu_words(path)).collect();
            names = self.agent_gpus.get_or_init(read).iter().map(String::as_str).collect();
        }
        only_chip(arch, names)
    }
}

/// The words of a list of agents that could name a chip. Only its `Name` column has such words, so it does not matter
/// how a spreadsheet has separated, quoted or ordered the cells.
fn gpu_words(path: &Path) -> Vec<String> {
    let text = read_text(path).unwrap_or_default().to_ascii_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let is_mixed = |word: &&str| word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric);
    let distinct: HashSet<&str> = words.filter(is_mixed).collect();
    distinct.into_iter().map(String::from).collect()
}

/// The start of a file of ASCII text. Without its zero bytes, that reads the same in UTF-16.
pub(super) fn read_text(path: &Path) -> Option<String> {
    let mut bytes = Span::of_file(path).ok()?.unpacked_start(MAX_TEXT).ok()?.to_vec().ok()?;
    bytes.retain(|&byte| byte != 0);
    Some(String::from_utf8_lossy(&bytes).into())
}

struct Beside {
    folders: Arc<Folders>,
    trace: Arc<Path>,
    name: FileName,
    folder: OnceLock<Arc<Folder>>,
    #[cfg(feature = "disasm")]
    code_json: OnceLock<super::viewer::Found>,
}

impl Beside {
    fn folder(&self) -> &Folder {
        self.folder.get_or_init(|| self.folders.holding(&self.trace))
    }

    /// The files that may belong to the trace, the likelier first.
    fn files(&self) -> impl Iterator<Item = &Files> {
        let folder = self.folder();
        let own = self.name.prefix.as_ref().and_then(|prefix| folder.processes.get(prefix));
        let is_from_rocprofv3 = self.name.agent_and_dispatch.is_some();
        own.into_iter().chain([if is_from_rocprofv3 { &folder.unowned } else { &folder.all }])
    }

    fn kernel_txt(&self) -> Option<&KernelTxt> {
        self.folder().kernel_txts.get(self.name.stem.as_ref()?)
    }
}

impl Finder for Beside {
    fn resolve(&self, address: u64, marked: Option<(u64, u64)>) -> Option<CodeAddress> {
        if let Some(listed) = self.kernel_txt().and_then(|txt| txt.resolve(address)) {
            return Some(listed);
        }
        let (id, offset) = marked?;
        let object = self.files().find_map(|files| files.by_id.get(&id))?.as_ref()?;
        Some(CodeAddress::new(object, offset, Some(id)))
    }

    fn kernel(&self, address: u64, marked: Option<(u64, u64)>) -> Option<KernelName> {
        self.resolve(address, marked).and_then(|place| place.kernel()).or_else(|| self.kernel_txt()?.kernel())
    }

    fn chip(&self, arch: Arch) -> Option<Chip> {
        self.kernel_txt().and_then(|txt| txt.chip(arch)).or_else(|| self.files().find_map(|files| files.chip(arch)))
    }

    #[cfg(feature = "disasm")]
    fn code_json(&self) -> super::viewer::Found {
        self.code_json.get_or_init(|| self.folders.viewer.of_trace(&self.trace, &self.name)).clone()
    }
}
