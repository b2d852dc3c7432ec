//! Runs each analysis over a whole trace, as a user would.

use sqtt::{
    Arch, Decoder, Dispatch, Dispatches, Event, Events, Header, Health, Instruction, Instructions, Kind, RealTime,
    Scanner, Token, Wave, Waves,
};

/// Batches are kept short, so that every state has to last from one to the next.
const BATCH: usize = 7;

pub struct Trace {
    pub header: Header,
    pub bytes: Vec<u8>,
}

impl Trace {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { header: Header::detect(&bytes).unwrap(), bytes }
    }

    pub fn arch(&self) -> Arch {
        self.header.arch()
    }

    pub fn bare(&self) -> &[u8] {
        &self.bytes[self.header.first_token()..]
    }

    pub fn tokens(&self) -> Vec<Token> {
        self.only(self.arch().kinds())
    }

    pub fn only(&self, kinds: impl IntoIterator<Item = Kind>) -> Vec<Token> {
        let mut decoder = Decoder::new(self.arch()).starting_at(self.header.first_token() as u64).only(kinds);
        let mut tokens = Vec::new();
        decoder.feed(self.bare(), &mut tokens);
        decoder.finish(&mut tokens);
        tokens
    }

    pub fn health(&self) -> Health {
        let mut health = Health::new();
        health.check_opening(self.arch(), self.bare(), self.header.first_token() as u64);
        health.push(&self.only(Health::kinds(self.arch())));
        health
    }

    pub fn dispatches(&self) -> Vec<Dispatch> {
        let (mut state, mut found) = (Dispatches::new(self.arch()).with_header(self.header), Vec::new());
        self.only(Dispatches::kinds(self.arch())).chunks(BATCH).for_each(|batch| state.push(batch, &mut found));
        found
    }

    pub fn untimed_dispatches(&self) -> Vec<Dispatch> {
        let mut scanner = Scanner::new(self.arch()).starting_at(self.header.first_token() as u64);
        let (mut captures, mut found) = (Vec::new(), Vec::new());
        scanner.feed(self.bare(), &mut captures);
        scanner.finish(&mut captures);
        Dispatches::new(self.arch()).with_header(self.header).push(&captures, &mut found);
        found
    }

    pub fn events(&self) -> Vec<Event> {
        let (mut state, mut found) = (Events::new(self.arch()), Vec::new());
        self.only(Events::kinds(self.arch())).chunks(BATCH).for_each(|batch| state.push(batch, &mut found));
        found
    }

    pub fn event_names(&self) -> Vec<&'static str> {
        self.events().iter().map(|event| event.kind().name()).collect()
    }

    pub fn waves(&self) -> Vec<Wave> {
        let (mut state, mut found) = (Waves::new(self.arch()), Vec::new());
        self.only(Waves::kinds(self.arch())).chunks(BATCH).for_each(|batch| state.push(batch, &mut found));
        state.finish(&mut found);
        found
    }

    pub fn real_time(&self) -> RealTime {
        let mut state = RealTime::new(self.arch());
        self.only(RealTime::kinds(self.arch())).chunks(BATCH).for_each(|batch| state.push(batch));
        state
    }

    pub fn instructions(&self) -> Vec<Instruction> {
        let (mut state, mut found) = (Instructions::new(self.arch()), Vec::new());
        for batch in self.only(Instructions::kinds(self.arch())).chunks(BATCH) {
            state.push(batch, |instruction| found.push(instruction));
        }
        found
    }
}

pub fn place(wave: &Wave) -> [u8; 4] {
    let location = wave.location();
    [location.array(), location.unit(), location.simd(), location.slot()]
}
