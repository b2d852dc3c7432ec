//! What the name of a bare stream's file says about it.

use std::ops::Range;
use std::path::Path;

use super::Run;

/// In rocprofv3's `<prefix>_<agent>_shader_engine_<engine>_<dispatch>.att`.
const ENGINE_MARK: &str = "_shader_engine_";

pub(super) struct FileName {
    pub(super) engine: Option<u32>,
    pub(super) run: Run,
    /// What rocprofv3 starts all of one process's files with, if it wrote this one.
    pub(super) prefix: Option<String>,
}

impl FileName {
    pub(super) fn parse(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let lower = name.to_ascii_lowercase();
        let marked = number_after(&lower, ENGINE_MARK, |_, after| after.starts_with('_'));
        let prefix =
            marked.as_ref().map(|(_, digits)| without_last_word(&name[..digits.start - ENGINE_MARK.len()]).into());
        let found = match marked {
            Some((engine, digits)) => Some((engine, digits.clone(), digits.end)),
            None => short_engine(&lower),
        };
        let Some((engine, digits, rest)) = found else {
            return Self { engine: None, run: Run(path.into()), prefix };
        };
        let pattern = format!("{}*{}", &name[..digits.start], &name[rest..]);
        Self { engine: Some(engine), run: Run(path.with_file_name(pattern).into()), prefix }
    }
}

/// The prefix in `<prefix>_<agent>` or `<prefix>_<gpu name>`.
pub(super) fn without_last_word(name: &str) -> &str {
    name.rsplit_once('_').map_or("", |(prefix, _)| prefix)
}

/// The number in `se<n>`, its place, and where the rest that the engines of a capture share begins.
fn short_engine(name: &str) -> Option<(u32, Range<usize>, usize)> {
    let stands_alone =
        |before: &str, after: &str| (before.is_empty() || before.ends_with('_')) && after.starts_with(['_', '.']);
    let (engine, digits) = number_after(name, "se", stands_alone)?;
    // A count of the files, as in `gemm_se1_5.att`, differs between the engines too.
    let rest = name[digits.end..].trim_start_matches(|c: char| c == '_' || c.is_ascii_digit());
    let shared = if rest.starts_with('.') { name.len() - rest.len() } else { digits.end };
    Some((engine, digits, shared))
}

/// The last number that follows `mark` and whose surroundings `fit`, with its place.
fn number_after(name: &str, mark: &str, fit: impl Fn(&str, &str) -> bool) -> Option<(u32, Range<usize>)> {
    name.rmatch_indices(mark).find_map(|(at, _)| {
        let start = at + mark.len();
        let end = start + name[start..].bytes().take_while(u8::is_ascii_digit).count();
        let number = name[start..end].parse().ok()?;
        fit(&name[..at], &name[end..]).then_some((number, start..end))
    })
}
