//! Opening capture files: real ones, and ones packed by the independent writers in `pack`.

mod bare;
mod chips;
mod code_object;
mod elf;
mod files;
#[path = "../support/folder.rs"]
mod folder;
mod hostile;
mod names;
mod pack;
mod pickle;
mod rdf;
mod real;
mod rgp;
#[path = "../support/mod.rs"]
mod support;

use std::io::{Cursor, Read};

use folder::folder_of;
use sqtt::container::{Opener, Stream, Streams};

/// First words of streams, and of one from a generation that does not exist.
const GFX9: u64 = 6 << 13;
const GFX11: u64 = 0x11 | 3 << 7;
const GFX12: u64 = 0x11 | 4 << 7;
const FUTURE: u64 = 0x11 | 40 << 7;
/// What a gfx9 stream starts with when it has no software header.
const GFX9_RESET: u64 = 0x2FF0;

/// A stream of 64 bytes: `first`, and then `fill`.
fn stream(first: u64, fill: u8) -> Vec<u8> {
    first.to_le_bytes().into_iter().chain([fill; 56]).collect()
}

fn open(file: &[u8]) -> Streams {
    open_with(&Opener::new(), file)
}

fn open_with(opener: &Opener, file: &[u8]) -> Streams {
    opener.read("file", Cursor::new(file.to_vec()))
}

fn tokens(stream: &Stream) -> Vec<u8> {
    let mut bytes = Vec::new();
    stream.reader().unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// Each item as a line: a stream's label, generation, engine, count of token bytes and last byte, or an error's text.
fn lines(streams: Streams) -> Vec<String> {
    let describe = |stream: Stream| {
        let (bytes, engine) = (tokens(&stream), stream.engine().map_or("-".into(), |engine| engine.to_string()));
        assert!(stream.byte_len().is_none_or(|len| len == stream.first_token() + bytes.len() as u64));
        format!("{stream} {} se{engine} {}x{}", stream.arch(), bytes.len(), bytes.last().unwrap_or(&0))
    };
    streams.map(|item| item.map_or_else(|error| error.to_string(), describe)).collect()
}

fn runs(streams: Streams) -> Vec<String> {
    streams.map(|stream| stream.unwrap().run().to_string()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
