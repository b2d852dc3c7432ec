//! Writers for each format, from its public description.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn longs(longs: &[u64]) -> Vec<u8> {
    longs.iter().flat_map(|long| long.to_le_bytes()).collect()
}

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

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

pub fn rdf(chunks: &[Chunk]) -> Vec<u8> {
    let (mut body, mut index) = (Vec::new(), Vec::new());
    for Chunk { name, header, data, compression, decompressed_len } in chunks {
        let (start, header_len) = (32 + body.len() as u64, header.len() as u64);
        index.extend(format!("{name:\0<16}").bytes());
        index.extend(words(&[u32::from(*compression), if *name == "SqttData" { 5 } else { 3 }]));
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

/// A code object with these functions, each a name, an address and a size. Its string table comes last.
pub fn elf(functions: &[(&str, u64, u64)]) -> Vec<u8> {
    let (mut symbols, mut strings) = (vec![0; 24], vec![0]);
    for &(name, address, size) in functions {
        let global_function_in_section_1 = 0x12 | 1 << 16;
        symbols
            .extend([words(&[strings.len() as u32, global_function_in_section_1]), longs(&[address, size])].concat());
        strings.extend(name.bytes().chain([0]));
    }
    let (symbols_at, symbols_len) = (4 * 64, symbols.len() as u64);
    let header = [&b"\x7FELF\x02\x01\x01\x40\0\0\0\0\0\0\0\0"[..], &words(&[3 | 224 << 16, 1]), &longs(&[0, 0, 64])];
    let header = [header.concat(), words(&[0, 64, 64 << 16, 3])].concat();
    let symtab = longs(&[2 << 32, 0, 0, symbols_at, symbols_len, 2, 8, 24]);
    let strtab = longs(&[3 << 32, 0, 0, symbols_at + symbols_len, strings.len() as u64, 0, 1, 0]);
    [header, vec![0; 64], symtab, strtab, symbols, strings].concat()
}
