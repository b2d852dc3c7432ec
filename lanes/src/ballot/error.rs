use std::fmt;

/// Why a shader could not be translated.
///
/// It displays as a compiler's diagnostic, which names the file and, where there is one, the line.
/// Control characters from the shader or its name are escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// Wraps a whole diagnostic.
    pub(super) fn rendered(diagnostic: &str) -> Self {
        let mut text = String::new();
        for c in diagnostic.trim_end().chars() {
            if c.is_control() && c != '\n' {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
        Self(text)
    }

    /// An error of one line. `place` is the file's name, alone or with a line and a column.
    pub(super) fn new(place: &str, cause: impl fmt::Display) -> Self {
        Self::rendered(&format!("error: {place}: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
