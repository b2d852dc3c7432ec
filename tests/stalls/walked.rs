//! Gathers what a walk gives, wave by wave.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;

use sqtt::container::{Opener, Stream};
use sqtt::hotspots::{Hotspots, Profile};
use sqtt::{CodeSource, InstructionRecord, Reading, Site, Token, TracedWave, Walk, Walked};

pub struct Wave {
    pub wave: TracedWave,
    pub records: Vec<InstructionRecord>,
    pub sites: Vec<Option<Site>>,
    pub misfit: Option<String>,
}

impl Wave {
    pub fn addresses(&self) -> Vec<Option<u64>> {
        self.sites.iter().map(|site| site.as_ref().map(Site::address)).collect()
    }
}

#[derive(Default)]
pub struct Gathered {
    waves: BTreeMap<u64, Wave>,
    profile: Profile,
    pub longest_piece: usize,
}

impl Gathered {
    pub fn of(stream: &Stream) -> Self {
        let mut gathered = Self::default();
        let Ok(_) = Reading::new(stream).walk(|walked| {
            gathered.take(walked);
            Ok::<(), Infallible>(())
        });
        gathered
    }

    pub fn pushing<'a>(mut walk: Walk<impl CodeSource>, batches: impl IntoIterator<Item = &'a [Token]>) -> Self {
        let mut gathered = Self::default();
        let mut last_time = 0;
        for batch in batches {
            walk.push(batch, |walked| gathered.take(walked));
            last_time = batch.last().map_or(last_time, Token::time);
        }
        walk.finish(last_time, |walked| gathered.take(walked));
        gathered
    }

    pub fn take(&mut self, walked: Walked) {
        let Walked::Piece(piece) = walked else { return };
        self.profile.add(&piece);
        self.longest_piece = self.longest_piece.max(piece.records().len());
        assert_eq!(piece.is_first(), !self.waves.contains_key(&piece.wave().number()));
        let blank = || Wave { wave: *piece.wave(), records: Vec::new(), sites: Vec::new(), misfit: None };
        let wave = self.waves.entry(piece.wave().number()).or_insert_with(blank);
        wave.wave = *piece.wave();
        wave.records.extend(piece.records());
        wave.sites.extend(piece.records().iter().map(|record| piece.site(record).cloned()));
        wave.misfit = piece.misfit().map(ToString::to_string);
    }

    /// The waves in the order of their starts, and their hot spots.
    pub fn finish(self) -> (Vec<Wave>, Hotspots) {
        (self.waves.into_values().collect(), Hotspots::of([self.profile]))
    }
}

pub fn streams(path: &Path) -> Vec<Stream> {
    Opener::new().open(path).map(Result::unwrap).collect()
}
