//! What the name of a bare stream's file says about it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Run;
use crate::bytes::unpacked_name;

/// In rocprofv3's `<prefix>_<agent>_shader_engine_<engine>_<dispatch>.att`. Programs that are built on its library leave
/// out the dispatch.
const ENGINE_MARK: &str = "_shader_engine_";

#[derive(Clone)]
pub(super) struct FileName {
    pub(super) engine: Option<u32>,
    pub(super) run: Run,
    /// What rocprofv3 starts all of one process's files with, if it wrote this one.
    pub(super) prefix: Option<String>,
    /// rocprofv3's agent and dispatch, as it spells them.
    pub(super) agent_and_dispatch: Option<(String, String)>,
    /// What stands before `_se<n>`.
    pub(super) stem: Option<String>,
}

impl FileName {
    pub(super) fn parse(path: &Path) -> Self {
        // A compressed engine goes with the plain ones of its run, unless it is a copy of one of them.
        let plain = unpacked_name(path).filter(|plain| !plain.exists());
        let name = plain.as_deref().unwrap_or(path).file_name().unwrap_or_default().to_string_lossy();
        let lower = name.to_ascii_lowercase();
        let run = |label: PathBuf| Run { label: label.into(), container: None };
        let of_engine = |engine, digits_start: usize, rest: usize| Self {
            engine: Some(engine),
            run: run(path.with_file_name(format!("{}*{}", &name[..digits_start], &name[rest..]))),
            prefix: None,
            agent_and_dispatch: None,
            stem: None,
        };
        if let Some((engine, digits)) = number_after(&lower, ENGINE_MARK, |_, after| after.starts_with(['_', '.'])) {
            let before = &name[..digits.start - ENGINE_MARK.len()];
            let agent = before.rsplit('_').next().unwrap_or(before);
            let dispatch = name[digits.end..].strip_prefix('_').and_then(|rest| rest.split('.').next());
            return Self {
                prefix: Some(without_last_word(before).into()),
                agent_and_dispatch: dispatch.map(|dispatch| (agent.into(), dispatch.into())),
                ..of_engine(engine, digits.start, digits.end)
            };
        }
        match short_engine(&lower) {
            Some((engine, digits, rest)) => {
                let stem = name[..digits.start - "se".len()].strip_suffix('_').map(String::from);
                Self { stem, ..of_engine(engine, digits.start, rest) }
            }
            None => Self { engine: None, run: run(path.into()), prefix: None, agent_and_dispatch: None, stem: None },
        }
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
