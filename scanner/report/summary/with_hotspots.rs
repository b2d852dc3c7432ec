//! A summary together with the hot spots of the kernels whose code is at hand.

use super::{Engine, Summary, join};
use crate::container::{Error, Stream};
use crate::report::hotspots::{Hotspots, Profile};
use crate::run::{ReadOptions, Reading, Runs};

/// Why an engine adds no profile.
enum NotWalked {
    NoCode,
    /// Its length is not known, so it may be a pipe or very long.
    CannotReread,
}

/// As [`read`](super::read), but a stream that has instructions and their code is read again, for its hot spots.
///
/// That takes several times as long. A run has no hot spots if none of its streams has code, or if one that has is a
/// pipe or a compressed file.
pub fn read_with_hotspots(
    runs: Runs,
    options: &ReadOptions,
) -> impl Iterator<Item = Result<(Summary, Option<Hotspots>), Error>> + Send + use<> {
    let options = options.clone();
    let read = move |stream: &Stream| {
        let engine = Engine::of(stream, Reading::new(stream).with(&options));
        // Progress has been reported for these bytes already.
        let profile = profile(stream, &engine, &ReadOptions::new().with_backend(options.backend()));
        (engine, profile)
    };
    runs.read(read).map(|run| {
        let mut profiles = Vec::new();
        let mut is_whole = true;
        let engines = run?.map(|(engine, profile)| {
            is_whole &= !matches!(profile, Err(NotWalked::CannotReread));
            profiles.extend(profile.ok());
            engine
        });
        let hotspots = (is_whole && !profiles.is_empty()).then(|| Hotspots::of(profiles));
        Ok((join::summarize(engines), hotspots))
    })
}

fn profile(stream: &Stream, engine: &Engine, options: &ReadOptions) -> Result<Profile, NotWalked> {
    let traced = engine.kernels.iter().filter(|kernel| kernel.instructions.is_some());
    let mut listings = traced
        .filter_map(|kernel| kernel.first)
        .flat_map(|first| stream.code().listings(first.entry(), first.marked()));
    listings.find_map(Result::ok).ok_or(NotWalked::NoCode)?;
    stream.byte_len().ok_or(NotWalked::CannotReread)?;
    Ok(Profile::read(Reading::new(stream).with(options)).0)
}
