//! Whether a stream can be trusted.

use std::fmt;

use crate::decode::Decoder;
use crate::tables::Kind;
use crate::tables::meaning::{Role, Signal};
use crate::token::{Arch, Index, Position, Record, Token};

/// Counts a stream's losses, stalls and unknown tokens, and notes the first sign that it is damaged.
///
/// A scan shows only unknown tokens; the rest takes a decode. [`check_opening`](Self::check_opening) serves both.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let arch = sqtt::Arch::all()[0];
/// # let stream = &[0_u8; 0][..];
/// use sqtt::{Decoder, Health};
///
/// let mut health = Health::new();
/// Decoder::new(arch).only(Health::kinds(arch)).read_map(
///     stream,
///     |tokens, part: &mut Health| part.push(tokens),
///     |_, part| std::io::Result::Ok(health.append(part)),
/// )?;
/// assert!(health.damage().is_none());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    losses: u64,
    first_losses: Vec<Position>,
    stalls: Stalls,
    unknown_tokens: u64,
    damage: Option<Damage>,
}

/// The stalls in one part of a stream, with what it takes to join the next part on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Stalls {
    begun: u64,
    cycles: u64,
    first_edge: Option<u64>,
    stalled_since: Option<u64>,
}

impl Stalls {
    fn edge(time: Option<u64>, begins: bool) -> Self {
        Self { begun: begins.into(), cycles: 0, first_edge: time, stalled_since: time.filter(|_| begins) }
    }

    fn append(&mut self, later: Self) {
        self.begun += later.begun;
        if let Some(edge) = later.first_edge {
            let bridge = self.stalled_since.map_or(0, |since| edge.saturating_sub(since));
            self.cycles = self.cycles.saturating_add(bridge).saturating_add(later.cycles);
            self.first_edge.get_or_insert(edge);
            self.stalled_since = later.stalled_since;
        }
    }
}

impl Health {
    /// How many losses [`first_losses`](Self::first_losses) keeps.
    pub const LOSSES_KEPT: usize = 16;

    /// How many bytes [`check_opening`](Self::check_opening) looks at.
    pub const OPENING_BYTES: usize = 256;

    /// The health of a stream of which nothing has been seen.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        Index::kinds(arch, Role::bears_on_health)
    }

    /// Looks for signs of damage in a stream's opening, where some generations show them in tokens that no scan reports.
    ///
    /// `tokens` are the bytes from the first token on, which lies at byte `offset`.
    pub fn check_opening(&mut self, arch: Arch, tokens: &[u8], offset: u64) {
        if !can_signal(arch, Signal::Opening) && !can_signal(arch, Signal::Damage) {
            return;
        }
        let mut decoder = Decoder::new(arch).starting_at(offset);
        let mut found = Vec::new();
        decoder.feed(&tokens[..tokens.len().min(Self::OPENING_BYTES)], &mut found);
        decoder.finish(&mut found);
        found.first().into_iter().for_each(|first| self.check_first(first));
        let mut opening = Self::new();
        opening.push(&found);
        opening.damage.into_iter().for_each(|damage| self.note(damage));
    }

    /// Checks that a stream may open with `token`.
    fn check_first(&mut self, token: &Token) {
        let opens = token.arch().meaning().roles(token.raw()).any(|role| matches!(role, Role::Signal(Signal::Opening)));
        if !opens && can_signal(token.arch(), Signal::Opening) {
            self.note(Damage::at(token, Sign::Opening));
        }
    }

    /// Takes in the stream's next records.
    pub fn push<R: Record>(&mut self, records: &[R]) {
        let Some(index) = records.first().map(|record| record.arch().meaning()) else { return };
        for record in records {
            if index.health.passes(record.capture().head() as u32) {
                self.examine(index, record);
            }
        }
    }

    #[cold]
    fn examine(&mut self, index: &Index, record: &impl Record) {
        for role in index.roles(record.capture().unmasked() as u64) {
            match role {
                Role::Signal(Signal::Loss) => {
                    self.losses += 1;
                    if self.first_losses.len() < Self::LOSSES_KEPT {
                        self.first_losses.push(Position::of(record));
                    }
                }
                Role::Signal(Signal::StallBegin) => self.stalls.append(Stalls::edge(record.known_time(), true)),
                Role::Signal(Signal::StallEnd) => self.stalls.append(Stalls::edge(record.known_time(), false)),
                Role::Signal(Signal::Damage) => self.note(Damage::at(record, Sign::Impossible)),
                Role::Signal(Signal::Unknown) => {
                    self.unknown_tokens += 1;
                    self.note(Damage::at(record, Sign::Unknown));
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, damage: Damage) {
        if self.damage.is_none_or(|known| damage.bit_offset < known.bit_offset) {
            self.damage = Some(damage);
        }
    }

    /// Takes in the health of the stream's next part, and leaves `later` as new.
    pub fn append(&mut self, later: &mut Self) {
        let later = std::mem::take(later);
        self.losses += later.losses;
        let room = Self::LOSSES_KEPT - self.first_losses.len();
        self.first_losses.extend(later.first_losses.iter().take(room));
        self.stalls.append(later.stalls);
        self.unknown_tokens += later.unknown_tokens;
        later.damage.into_iter().for_each(|damage| self.note(damage));
    }

    /// How often the hardware reported that it had dropped tokens.
    pub fn losses(&self) -> u64 {
        self.losses
    }

    /// Where it first did so.
    pub fn first_losses(&self) -> &[Position] {
        &self.first_losses
    }

    /// How often tracing held up the GPU.
    pub fn stalls(&self) -> u64 {
        self.stalls.begun
    }

    /// The cycles that those stalls lasted. One that never ends adds none.
    pub fn stalled_cycles(&self) -> u64 {
        self.stalls.cycles
    }

    /// How many tokens the generation's spec does not know.
    pub fn unknown_tokens(&self) -> u64 {
        self.unknown_tokens
    }

    /// The first sign that the bytes are not a token stream of this generation. Lost data is no such sign.
    pub fn damage(&self) -> Option<Damage> {
        self.damage
    }
}

fn can_signal(arch: Arch, wanted: Signal) -> bool {
    arch.meaning().meaning.rules.iter().any(|rule| matches!(rule.role, Role::Signal(signal) if signal == wanted))
}

/// A token that an intact stream would not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    bit_offset: u64,
    arch: Arch,
    kind: Kind,
    sign: Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    Opening,
    Impossible,
    Unknown,
}

impl Damage {
    fn at(record: &impl Record, sign: Sign) -> Self {
        Self { bit_offset: record.bit_offset(), arch: record.arch(), kind: record.kind(), sign }
    }

    /// Where the token starts, in bits.
    pub fn bit_offset(&self) -> u64 {
        self.bit_offset
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { arch, kind, .. } = self;
        write!(f, "looks damaged at byte {}: ", self.bit_offset / 8)?;
        match self.sign {
            Sign::Opening => write!(f, "a {arch} stream does not open with this {kind} token"),
            Sign::Impossible => write!(f, "the {kind} token has bits that {arch} hardware does not write"),
            Sign::Unknown => write!(f, "{arch} has no such token"),
        }
    }
}

impl std::error::Error for Damage {}
