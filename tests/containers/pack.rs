//! Writers for each format, from its public description.

use std::io::Read;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub use super::elf::{elf, longs, words};

/// A legacy `.rgp`, a chunk at a time.
pub struct Rgp(pub Vec<u8>);

impl Rgp {
    pub fn new() -> Self {
        Self(words(&[0x5030_3042, 1, 6, 0, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0]))
    }

    pub fn chunk(mut self, kind: u8, index: u8, body: &[u8]) -> Self {
        self.0.extend(words(&[u32::from(kind) | u32::from(index) << 8, 0, 16 + body.len() as u32, 0]));
        self.0.extend(body);
        self
    }

    pub fn asic(self, name: &str, ip_level: u8, hz: u64) -> Self {
        let mut chunk = [0; 768];
        chunk[96] = ip_level;
        chunk[152..][..name.len()].copy_from_slice(name.as_bytes());
        chunk[424..432].copy_from_slice(&hz.to_le_bytes());
        self.chunk(0, 0, &chunk[16..])
    }

    pub fn descriptor(self, index: u8, engine: u32, sqtt_version: u32) -> Self {
        self.chunk(1, index, &words(&[engine, sqtt_version, 1, 0]))
    }

    pub fn data(self, index: u8, stream: &[u8]) -> Self {
        let place = words(&[self.0.len() as u32 + 24, stream.len() as u32]);
        self.chunk(2, index, &[&place, stream].concat())
    }

    /// Sizes are rounded up to a multiple of 4. Without `pad` the bytes are not, as tinygrad writes them.
    pub fn database(mut self, images: &[Vec<u8>], pad: bool) -> Self {
        let rounded = |image: &Vec<u8>| image.len().next_multiple_of(4);
        let size = 32 + images.iter().map(|image| 4 + rounded(image) as u32).sum::<u32>();
        self.0.extend(words(&[9, 0, size, 0, self.0.len() as u32, 0, size, images.len() as u32]));
        for image in images {
            self.0.extend(words(&[rounded(image) as u32]));
            self.0.extend(image);
            self.0.extend(vec![0; if pad { rounded(image) - image.len() } else { 0 }]);
        }
        self
    }

    /// Each load is a base and a hash.
    pub fn loads(self, loads: &[(u64, u64)]) -> Self {
        let mut body = words(&[self.0.len() as u32, 0, 40, loads.len() as u32]);
        body.extend(loads.iter().flat_map(|&(base, hash)| longs(&[0, base, hash, hash, 0])));
        self.chunk(10, 0, &body)
    }

    /// Each pipeline is a hash and a name.
    pub fn pipelines(self, pipelines: &[(u64, &str)]) -> Self {
        let mut body = words(&[self.0.len() as u32, 0, 88, pipelines.len() as u32]);
        for &(hash, name) in pipelines {
            body.extend(longs(&[!hash, hash, hash]));
            body.extend(format!("{name:\0<64}").bytes());
        }
        self.chunk(11, 0, &body)
    }
}

/// A chunk of an RDF file.
#[derive(Clone)]
pub struct Chunk {
    pub name: &'static str,
    pub header: Vec<u8>,
    pub data: Vec<u8>,
    pub compression: u8,
    pub decompressed_len: u64,
}

impl Chunk {
    pub fn stream(engine: u32, sqtt_version: u32, stream: &[u8]) -> Self {
        let header = words(&[0x744C, engine, sqtt_version, 1, 0, 0, 1 << 25, 0, 1, 0]);
        Self::new("SqttData", header, stream.into())
    }

    pub fn new(name: &'static str, header: Vec<u8>, data: Vec<u8>) -> Self {
        Self { name, header, data, compression: 0, decompressed_len: 0 }
    }

    pub fn compressed(self) -> Self {
        Self { data: zstd(&self.data), compression: 1, decompressed_len: self.data.len() as u64, ..self }
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

pub fn rdf(chunks: &[Chunk]) -> Vec<u8> {
    let (mut body, mut index) = (Vec::new(), Vec::new());
    for Chunk { name, header, data, compression, decompressed_len } in chunks {
        let (start, header_len) = (32 + body.len() as u64, header.len() as u64);
        index.extend(format!("{name:\0<16}").bytes());
        let version = match *name {
            "SqttData" => 5,
            "COCorrelation" => 4,
            _ => 3,
        };
        index.extend(words(&[u32::from(*compression), version]));
        index.extend(longs(&[start, header_len, start + header_len, data.len() as u64, *decompressed_len]));
        body.extend(header.iter().chain(data));
    }
    [b"AMD_RDF ".to_vec(), longs(&[3, 32 + body.len() as u64, index.len() as u64]), body, index].concat()
}

/// A pickled list whose items the given opcodes make.
pub fn pickle(items: &[Vec<u8>]) -> Vec<u8> {
    [b"\x80\x04](", &items.concat()[..], b"e."].concat()
}

pub fn text(text: &str) -> Vec<u8> {
    [b"X", &words(&[text.len() as u32])[..], text.as_bytes()].concat()
}

pub fn bytes(bytes: &[u8]) -> Vec<u8> {
    [b"B", &words(&[bytes.len() as u32])[..], bytes].concat()
}

pub fn integer(value: u64) -> Vec<u8> {
    [b"\x8A\x08", &value.to_le_bytes()[..]].concat()
}

pub fn dict(items: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let items: Vec<u8> = items.iter().flat_map(|(key, value)| [text(key), value.clone()].concat()).collect();
    [b"}(", &items[..], b"u"].concat()
}

pub fn event(class: &str, attributes: &[(&str, Vec<u8>)]) -> Vec<u8> {
    [text("tinygrad.device"), text(class), b"\x93)\x81".to_vec(), dict(attributes), b"b".to_vec()].concat()
}

pub fn sqtt_event(engine: u64, stream: &[u8]) -> Vec<u8> {
    event("ProfileSQTTEvent", &[("device", text("AMD")), ("se", integer(engine)), ("blob", bytes(stream))])
}
