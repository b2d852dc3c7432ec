//! Why some code could not be read.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A result whose error is only a cause. The caller adds the file and the place.
pub(super) type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Some code, or its source lines, could not be read. It prints as `FILE: place: cause`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeError {
    path: Option<Arc<Path>>,
    text: String,
}

impl CodeError {
    pub(crate) fn new(path: Option<&Path>, text: impl fmt::Display) -> Self {
        Self { path: path.map(Arc::from), text: text.to_string() }
    }

    /// The file. There is none for code that was found through a stream, in that stream's own container.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

impl fmt::Display for CodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        f.write_str(&self.text)
    }
}

impl std::error::Error for CodeError {}
