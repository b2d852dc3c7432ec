//! Builds the tokens of traced waves at given times, and walks them over code that is given as text.

use sqtt::hotspots::Hotspots;
use sqtt::{Decoder, Encoder, GpuAddress, Header, Token, Walk};

use crate::build::{Builder, PIPE};
use crate::walked::{Gathered, Wave};

/// Where the code starts. Every instruction takes 4 bytes.
pub const BASE: u64 = 0x7F00_0000_0000;
/// The cycle that a test's times count from, which is after the set-up.
pub const ZERO: u64 = 10_000;

/// A stream with one dispatch of the code at [`BASE`], whose first wave started in slot 0 at time 0.
pub fn started(name: &'static str) -> Builder {
    started_with(name, &[])
}

/// The same, with these fields set in the header.
pub fn started_with(name: &'static str, header: &[(&str, u64)]) -> Builder {
    let mut builder = Builder::new(name);
    if !header.is_empty() {
        let version = Header::detect(&builder.encoder.finish()).unwrap().version();
        builder.encoder = Encoder::new(name.parse().unwrap());
        builder.token("HEADER", &[&[("version", version)], header].concat());
    }
    builder.entry(PIPE, BASE).trigger(PIPE).time(0).launch(0);
    builder
}

impl Builder {
    /// Makes the next token come at `time`.
    pub fn time(&mut self, time: u64) -> &mut Self {
        let cycles = ZERO + time - self.now();
        self.wait(cycles)
    }

    pub fn launch(&mut self, slot: u64) -> &mut Self {
        self.start(PIPE, [0, 0, 0, slot])
    }

    pub fn leave(&mut self, slot: u64) -> &mut Self {
        self.end([0, 0, 0, slot])
    }

    /// On gfx9, gives `slot` a state.
    pub fn issue(&mut self, slot: u64, state: u64) -> &mut Self {
        self.token("ISSUE", &[(&format!("slot{slot}"), state)])
    }

    pub fn inst(&mut self, slot: u64, op: u64) -> &mut Self {
        self.token("INST", &[("wave", slot), ("op", op)])
    }

    /// All the tokens of an instruction that issues now.
    pub fn run(&mut self, slot: u64, op: u64) -> &mut Self {
        if self.is_gfx9() { self.issue(slot, 2).inst(slot, op) } else { self.inst(slot, op) }
    }

    pub fn immediate(&mut self, slot: u64) -> &mut Self {
        if self.is_gfx9() { self.issue(slot, 3) } else { self.token("IMM_ONE", &[("wave", slot)]) }
    }

    pub fn ready(&mut self, slot: u64) -> &mut Self {
        self.token("WAVE_READY", &[("waves", 1 << slot)])
    }

    /// Says that the wave goes on at the instruction with this index.
    pub fn goes_to(&mut self, slot: u64, index: u64) -> &mut Self {
        self.token(if self.is_gfx9() { "INST_PC" } else { "NEW_PC" }, &[("wave", slot), ("pc", BASE / 4 + index)])
    }

    /// The tokens of `s_endpgm`.
    pub fn end_program(&mut self, slot: u64) -> &mut Self {
        if self.is_gfx9() { self.run(slot, 15).leave(slot) } else { self.leave(slot) }
    }

    pub fn op_of(&self, class: &str) -> u64 {
        let ops = [
            ("SMEM", 0, 1),
            ("SALU", 1, 0),
            ("LDS", 6, 0x29),
            ("VMEM", 2, 0x2F),
            ("JUMP", 12, 3),
            ("NEXT", 13, 4),
            ("CALL", 7, 5),
        ];
        let (_, gfx9, later) = ops.into_iter().find(|(name, ..)| *name == class).unwrap();
        if self.is_gfx9() { gfx9 } else { later }
    }

    /// Runs instructions of these classes, 8 cycles apart.
    pub fn run_all(&mut self, slot: u64, classes: &str) -> &mut Self {
        for class in classes.split(' ') {
            match class {
                "IMMED" => self.wait(8).immediate(slot),
                "END" => self.wait(8).end_program(slot),
                class => {
                    let op = self.op_of(class);
                    self.wait(8).run(slot, op)
                }
            };
        }
        self
    }

    /// The stream's header and its tokens.
    pub fn decoded(&self) -> (Header, Vec<Token>) {
        let bytes = self.encoder.clone().finish();
        let header = Header::detect(&bytes).unwrap();
        (header, decode(header, &bytes))
    }

    pub fn walk(&self, code: &[&str]) -> (Vec<Wave>, Hotspots) {
        self.gather(code).finish()
    }

    pub fn gather(&self, code: &[&str]) -> Gathered {
        let (header, tokens) = self.decoded();
        Gathered::pushing(Walk::with_texts(header.arch(), Some(header), None, texts(code)), tokens.chunks(1000))
    }

    /// The records of the first wave, each as `start class stall duration index`, with `-` if it has no address.
    pub fn rows(&self, code: &[&str]) -> Vec<String> {
        let wave = self.walk(code).0.remove(0);
        let row = |(record, index): (&sqtt::InstructionRecord, &str)| {
            format!("{} {} {} {} {index}", record.start() - ZERO, record.class(), record.stall(), record.duration())
        };
        wave.records.iter().zip(path(&wave).split(' ')).map(row).collect()
    }
}

pub fn decode(header: Header, bytes: &[u8]) -> Vec<Token> {
    let mut decoder = Decoder::new(header.arch());
    let mut tokens = Vec::new();
    decoder.feed(&bytes[header.first_token()..], &mut tokens);
    decoder.finish(&mut tokens);
    tokens
}

pub fn texts(code: &[&str]) -> impl FnMut(GpuAddress) -> Option<(u32, String)> {
    |address| Some((4, code.get(usize::try_from(address.absolute().checked_sub(BASE)? / 4).ok()?)?.to_string()))
}

/// The index in the code of each of the wave's records, or `-`.
pub fn path(wave: &Wave) -> String {
    let index = |site: &Option<sqtt::Site>| {
        site.as_ref().map_or("-".into(), |site| ((site.gpu_address().absolute() - BASE) / 4).to_string())
    };
    Vec::from_iter(wave.sites.iter().map(index)).join(" ")
}
