//! Small gfx11 streams, put together bit by bit so that they owe nothing to the specs.

pub struct Trace(Vec<u8>);

impl Trace {
    pub fn new() -> Self {
        Self(Vec::new()).token(64, 0x6890_0191)
    }

    /// A code object's load, and two dispatches from it that run two waves each.
    pub fn sample() -> Self {
        let load = [0x434F_5200, 0x204, 0x7_0000, 0x104, 0x8000, 0x004, 5 << 2];
        let trace = load.into_iter().fold(Self::new(), Self::marker).dispatch(0x7_1100, 64);
        let trace = trace.wait(100).start(0).wait(20).start(1).wait(4).valu(0).wait(3).inst(1, 0x21).wait(1).valu(0);
        let trace = trace.wait(300).inst(1, 0x00).wait(12).end(1).wait(60).end(0).register(0xFF, 7);
        trace.dispatch(0x7_2200, 32).wait(500).start(0).start(2).wait(40).valu(2).wait(10).end(0).end(2)
    }

    pub fn token(mut self, bits: u32, value: u64) -> Self {
        self.0.extend((0..bits).step_by(4).map(|bit| (value >> bit) as u8 & 0xF));
        self
    }

    pub fn register(self, index: u64, data: u64) -> Self {
        self.token(64, 0x8209 | index << 16 | data << 32)
    }

    pub fn marker(self, word: u64) -> Self {
        self.token(64, 0xC342_0209 | word << 32)
    }

    pub fn dispatch(self, entry: u64, size: u64) -> Self {
        let settings = [(7, size), (8, 1), (9, 1), (0xC, entry >> 8), (0xD, 0), (0x12, 2), (0x13, 4 << 15)];
        let trace = settings.into_iter().fold(self, |trace, (index, data)| trace.register(index, data));
        trace.token(64, 0x71 | 1 << 16 | 2 << 18 | 0x8045 << 20)
    }

    pub fn wait(self, cycles: u64) -> Self {
        self.token(48, 0x01 | cycles << 12)
    }

    pub fn start(self, slot: u64) -> Self {
        self.token(32, 0x0C | slot << 13 | 1 << 23 | 127 << 25)
    }

    pub fn end(self, slot: u64) -> Self {
        self.token(20, 0x15 | slot << 15)
    }

    pub fn valu(self, slot: u64) -> Self {
        self.token(12, 0x3 | slot << 7)
    }

    pub fn inst(self, slot: u64, op: u64) -> Self {
        self.token(20, 0x2 | slot << 8 | op << 13)
    }

    /// A reading of the real-time counter.
    pub fn real_time(self, ticks: u64) -> Self {
        self.token(48, 0x201 | ticks << 12)
    }

    pub fn loss(self) -> Self {
        self.token(48, 0x101)
    }

    pub fn stall(self, cycles: u64) -> Self {
        self.token(24, 0x51 | 1 << 20).wait(cycles).token(24, 0x51 | 1 << 21)
    }

    /// Repeats what `part` adds.
    pub fn repeat(self, times: usize, part: impl Fn(Self) -> Self) -> Self {
        Self([self.0, part(Self(Vec::new())).0.repeat(times)].concat())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.chunks(2).map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 4).collect()
    }
}
