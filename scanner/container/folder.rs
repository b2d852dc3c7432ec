//! The code objects that rocprofv3 writes beside its traces, as `<prefix>_<gpu name>_code_object_id_<id>.out`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::file_name::without_last_word;
use crate::code::KernelNames;
use crate::code::Lookup;
use crate::code::{CodeObject, Image};

const ID_MARK: &str = "code_object_id_";

/// The folders that have been listed. Each is listed once, however many traces it has.
#[derive(Debug, Default)]
pub(super) struct Folders(Mutex<HashMap<PathBuf, Arc<Folder>>>);

impl Folders {
    /// The names for the file `trace`. Nothing is read until one is asked for.
    pub(super) fn beside(self: &Arc<Self>, trace: &Arc<Path>, prefix: Option<String>) -> KernelNames {
        KernelNames::new(Beside { folders: self.clone(), trace: trace.clone(), prefix, by_id: OnceLock::new() })
    }

    fn holding(&self, trace: &Path) -> Arc<Folder> {
        let path = trace.parent().filter(|path| !path.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut listed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        listed.entry(path.into()).or_insert_with(|| Arc::new(list(path))).clone()
    }
}

/// A folder's code objects by prefix, and all of them under `None`, for traces that have been renamed.
type Folder = HashMap<Option<String>, Arc<ById>>;

/// An id that several files claim has no code object: any one of them might give a wrong name.
type ById = HashMap<u64, Option<Arc<CodeObject>>>;

fn list(path: &Path) -> Folder {
    let mut folder: HashMap<Option<String>, ById> = HashMap::new();
    for entry in path.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let Some((prefix, id)) = parse(&name) else { continue };
        let object = Arc::new(CodeObject::new(Image::File(entry.path())));
        for key in [Some(prefix.to_owned()), None] {
            let by_id = folder.entry(key).or_default();
            by_id.entry(id).and_modify(|claimed| *claimed = None).or_insert_with(|| Some(object.clone()));
        }
    }
    folder.into_iter().map(|(prefix, by_id)| (prefix, Arc::new(by_id))).collect()
}

fn parse(name: &str) -> Option<(&str, u64)> {
    let lower = name.to_ascii_lowercase();
    let (before, id) = lower.strip_suffix(".out")?.rsplit_once(ID_MARK)?;
    let before = &name[..before.len()];
    Some((without_last_word(before.strip_suffix('_').unwrap_or(before)), id.parse().ok()?))
}

struct Beside {
    folders: Arc<Folders>,
    trace: Arc<Path>,
    prefix: Option<String>,
    by_id: OnceLock<Option<Arc<ById>>>,
}

impl Lookup for Beside {
    fn name(&self, _: u64, code_object: Option<(u64, u64)>) -> Option<Arc<str>> {
        let (id, offset) = code_object?;
        let by_id = self.by_id.get_or_init(|| self.folders.holding(&self.trace).get(&self.prefix).cloned());
        by_id.as_ref()?.get(&id)?.as_ref()?.name_at(offset)
    }
}
