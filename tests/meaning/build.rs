//! Builds streams token by token. The names and numbers here come from AMD's decoder and not from the specs' roles, so a
//! wrong role fails a test.

use sqtt::{Arch, Encoder};

use crate::read::Trace;

/// A micro-engine and one of its pipes.
pub type Pipe = (u64, u64);
pub const PIPE: Pipe = (0, 0);

pub const ENABLE: u64 = 0x434F_5200;

pub struct Builder {
    pub name: &'static str,
    pub encoder: Encoder,
}

/// A builder for each generation that AMD has described.
pub fn builders() -> impl Iterator<Item = Builder> {
    ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"].into_iter().map(Builder::new)
}

impl Builder {
    pub fn new(name: &'static str) -> Self {
        Self { name, encoder: Encoder::with_header(name.parse::<Arch>().unwrap()).unwrap() }
    }

    pub fn is_gfx9(&self) -> bool {
        self.name == "gfx9"
    }

    pub fn finish(self) -> Trace {
        Trace::new(self.encoder.finish())
    }

    /// The time of the last token.
    pub fn now(&self) -> u64 {
        self.encoder.time()
    }

    pub fn wait(&mut self, cycles: u64) -> &mut Self {
        self.encoder.wait(cycles);
        self
    }

    pub fn token(&mut self, kind: &str, fields: &[(&str, u64)]) -> &mut Self {
        self.encoder.token(kind, fields).unwrap();
        self
    }

    pub fn register(&mut self, (me, pipe): Pipe, addr: u64, data: u64) -> &mut Self {
        if self.is_gfx9() {
            self.token("REG_CS_PRIV", &[("me_raw", 1 - me), ("pipe", pipe), ("addr", addr), ("data", data)])
        } else {
            self.token("REG", &[("cs", 1), ("me", me), ("pipe", pipe), ("addr", addr), ("data", data)])
        }
    }

    pub fn userdata(&mut self, (me, pipe): Pipe, addr: u64, word: u64) -> &mut Self {
        if self.is_gfx9() {
            self.token("REG", &[("write", 1), ("me_raw", 1 - me), ("pipe", pipe), ("addr", addr), ("data", word)])
        } else {
            self.token("REG", &[("me", me), ("pipe", pipe), ("addr", addr), ("data", word)])
        }
    }

    pub fn markers(&mut self, pipe: Pipe, words: &[u64]) -> &mut Self {
        words.iter().fold(self, |builder, &word| builder.userdata(pipe, 0xC342, word))
    }

    /// Announces a code object as ROCm does.
    pub fn load(&mut self, id: u64, address: u64, size: u64) -> &mut Self {
        let low = |value: u64| value & 0xFFFF_FFFF;
        self.markers(PIPE, &[0x204, low(address), 0x304, address >> 32, 0x104, low(size), 0x404, size >> 32]);
        match id >> 30 {
            0 => self.markers(PIPE, &[4, id << 2]),
            _ => self.markers(PIPE, &[0x504, low(id), 0x604, id >> 32, 4, 0]),
        }
    }

    pub fn unload(&mut self, id: u64) -> &mut Self {
        self.markers(PIPE, &[4, (id << 2) | 1])
    }

    pub fn entry(&mut self, pipe: Pipe, address: u64) -> &mut Self {
        self.register(pipe, 0x0C, (address >> 8) & 0xFFFF_FFFF).register(pipe, 0x0D, address >> 40)
    }

    pub fn size(&mut self, pipe: Pipe, [x, y, z]: [u64; 3]) -> &mut Self {
        self.register(pipe, 0x07, x).register(pipe, 0x08, y).register(pipe, 0x09, z)
    }

    pub fn initiator(&mut self, (me, pipe): Pipe, data: u64) -> &mut Self {
        if self.is_gfx9() {
            self.register((me, pipe), 0, data)
        } else {
            self.token("REG_INIT", &[("kind", 2), ("me", me), ("pipe", pipe), ("data", data)])
        }
    }

    pub fn trigger(&mut self, pipe: Pipe) -> &mut Self {
        self.initiator(pipe, 0x8045)
    }

    pub fn at(&mut self, kind: &str, [array, unit, simd, slot]: [u64; 4], more: &[(&str, u64)]) -> &mut Self {
        let (array_field, unit_field) = if self.is_gfx9() { ("sh", "cu") } else { ("sa", "wgp") };
        self.token(kind, &[&[(array_field, array), (unit_field, unit), ("simd", simd), ("wave", slot)], more].concat())
    }

    pub fn start_counting(&mut self, (me, pipe): Pipe, place: [u64; 4], count: u64) -> &mut Self {
        self.at("WAVE_START", place, &[("me", me), ("pipe", pipe), ("count", count)])
    }

    pub fn start(&mut self, pipe: Pipe, place: [u64; 4]) -> &mut Self {
        self.start_counting(pipe, place, if self.is_gfx9() { 64 } else { 127 })
    }

    pub fn end(&mut self, place: [u64; 4]) -> &mut Self {
        self.at("WAVE_END", place, &[])
    }

    pub fn loss(&mut self) -> &mut Self {
        match self.name {
            "gfx9" => self.token("MISC", &[("kind", 2)]),
            "gfx10" => self.token("MISC", &[("lost", 1)]),
            _ => self.token("TIMESTAMP", &[("pl", 1)]),
        }
    }

    /// A MISC token, by its kind on gfx9 and by its flag later.
    pub fn status(&mut self, kind: u64, flag: &str) -> &mut Self {
        if self.is_gfx9() { self.token("MISC", &[("kind", kind)]) } else { self.token("MISC", &[(flag, 1)]) }
    }

    pub fn sample(&mut self, ticks: u64) -> &mut Self {
        let low = ticks & 0xFFFF_FFFF;
        match self.name {
            "gfx9" => [5, low, ticks >> 32, low].into_iter().fold(self, |this, word| this.userdata(PIPE, 0xC343, word)),
            "gfx10" => self.token("TIMESTAMP", &[("kind", 2), ("value", ticks)]),
            _ => self.token("TIMESTAMP", &[("rt", 1), ("value", ticks)]),
        }
    }
}
