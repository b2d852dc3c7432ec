//! Times contenders in turn on warm bytes, and keeps each one's best.

use std::time::{Duration, Instant};

use sqtt::{Arch, ColumnDecoder, Columns, Decoder, Kernel, Scanner};

/// The bytes fed at a time, in bulk.
pub const SCAN_FEED: usize = 256 << 10;
pub const DECODE_FEED: usize = 16 << 10;

const ROUNDS: usize = 11;
/// In each round a contender repeats for this long, so that a fast one also runs with its own data in the cache.
const TURN: Duration = Duration::from_millis(12);

pub struct Contender<'a> {
    name: String,
    /// Does the job once, and returns how many records it found.
    run: Box<dyn FnMut() -> usize + 'a>,
}

impl<'a> Contender<'a> {
    pub fn new(name: impl Into<String>, run: impl FnMut() -> usize + 'a) -> Self {
        Self { name: name.into(), run: Box::new(run) }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

pub struct Finisher {
    pub name: String,
    /// In GB/s.
    pub speed: f64,
    pub found: usize,
}

pub struct Results(pub Vec<Finisher>);

impl Results {
    pub fn get(&self, name: &str) -> Option<&Finisher> {
        self.0.iter().find(|finisher| finisher.name == name)
    }

    pub fn speed(&self, name: &str) -> f64 {
        self.get(name).map_or(f64::NAN, |finisher| finisher.speed)
    }
}

/// Each contender's job covers `bytes` bytes.
pub fn race<'a>(bytes: usize, contenders: impl IntoIterator<Item = Contender<'a>>) -> Results {
    race_for(ROUNDS, bytes, contenders)
}

pub fn race_for<'a>(rounds: usize, bytes: usize, contenders: impl IntoIterator<Item = Contender<'a>>) -> Results {
    let start = |Contender { name, run }| (run, Finisher { name, speed: 0.0, found: 0 });
    let mut field: Vec<_> = contenders.into_iter().map(start).collect();
    for _ in 0..rounds {
        for (run, finisher) in &mut field {
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                let lap = Instant::now();
                finisher.found = run();
                finisher.speed = finisher.speed.max(bytes as f64 / lap.elapsed().as_nanos() as f64);
            }
        }
    }
    Results(field.into_iter().map(|(_, finisher)| finisher).collect())
}

/// Defines a function that runs `$reader` over one stream, `feed` bytes at a time into one reused vector.
macro_rules! drain {
    ($name:ident, $reader:ty, $record:ty) => {
        pub fn $name(
            mut reader: $reader,
            bytes: &[u8],
            feed: usize,
            records: &mut Vec<$record>,
            mut take: impl FnMut(&[$record]) -> usize,
        ) -> usize {
            let mut found = 0;
            for piece in bytes.chunks(feed) {
                reader.feed(piece, records);
                found += take(std::hint::black_box(records));
                records.clear();
            }
            reader.finish(records);
            found += take(records);
            records.clear();
            found
        }
    };
}

drain!(drain_scanner, Scanner, sqtt::Capture);
drain!(drain_decoder, Decoder, sqtt::Token);

/// Returns how many tokens the stream has.
fn drain_columns(mut decoder: ColumnDecoder, bytes: &[u8], feed: usize, columns: &mut Columns) -> usize {
    let mut found = 0;
    for piece in bytes.chunks(feed) {
        decoder.feed(piece, columns);
        found += std::hint::black_box(&*columns).len();
    }
    decoder.finish(columns);
    found + columns.len()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Scan,
    Decode,
    /// A decode into columns, which has the same peer and targets.
    Columns,
}

impl Job {
    pub const ALL: [Self; 3] = [Self::Scan, Self::Decode, Self::Columns];

    pub fn name(self) -> &'static str {
        if self == Self::Columns { "columns" } else { self.peer_name() }
    }

    /// What the walk and the table of targets call it.
    pub fn peer_name(self) -> &'static str {
        if self == Self::Scan { "scan" } else { "decode" }
    }

    pub fn bulk_feed(self) -> usize {
        if self == Self::Scan { SCAN_FEED } else { DECODE_FEED }
    }

    /// One of our backends on each of `streams`, fed `feed` bytes at a time.
    pub fn contender<'a>(self, arch: Arch, kernel: Kernel, streams: Vec<&'a [u8]>, feed: usize) -> Contender<'a> {
        let (mut captures, mut tokens) = (Vec::new(), Vec::new());
        let mut columns = Columns::new();
        let mut run = move |bytes: &[u8]| match self {
            Self::Scan => drain_scanner(Scanner::with_kernel(arch, kernel), bytes, feed, &mut captures, <[_]>::len),
            Self::Decode => drain_decoder(Decoder::with_kernel(arch, kernel), bytes, feed, &mut tokens, <[_]>::len),
            Self::Columns => drain_columns(ColumnDecoder::with_kernel(arch, kernel), bytes, feed, &mut columns),
        };
        Contender::new(kernel.name(), move || streams.iter().map(|bytes| run(bytes)).sum())
    }
}
