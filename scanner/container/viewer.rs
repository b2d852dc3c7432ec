//! The listings that rocprofv3 writes for AMD's viewer: `ui_output_agent_<agent>_dispatch_<dispatch>/code.json`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::file_name::FileName;
use crate::code::{CodeError, CodeJson};

const FILE_NAMES: [&str; 3] = ["code.json", "code.json.gz", "code.json.zst"];

pub(super) type Found = Option<Result<Arc<CodeJson>, CodeError>>;

/// The listings that streams hold, so that the engines of a run read theirs once.
#[derive(Debug, Default)]
pub(super) struct Listings(Mutex<HashMap<PathBuf, Result<Weak<CodeJson>, CodeError>>>);

impl Listings {
    pub(super) fn of_trace(&self, trace: &Path, name: &FileName) -> Found {
        let (agent, dispatch) = name.agent_and_dispatch.as_ref()?;
        let folder = format!("ui_output_agent_{agent}_dispatch_{dispatch}");
        // By default the traces are one folder further down, in one that is named after the host.
        let folders = [trace.with_file_name(&folder), trace.with_file_name("..").join(&folder)];
        let mut paths = folders.iter().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name)));
        Some(self.open(paths.find(|path| path.is_file())?))
    }

    fn open(&self, path: PathBuf) -> Result<Arc<CodeJson>, CodeError> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(json) = held.get(&path).cloned().transpose()?.and_then(|json| json.upgrade()) {
            return Ok(json);
        }
        let json = CodeJson::open(&path);
        held.insert(path, json.as_ref().map(Arc::downgrade).map_err(Clone::clone));
        json
    }
}
