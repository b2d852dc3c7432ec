//! A reading that the caller pulls batches from.

use std::fmt;

use super::{Outcome, Reading};
use crate::analysis::Health;
use crate::decode::{Decoder, End, read_some};
use crate::token::Token;

/// The bytes of one batch. Its tokens then stay in the cache.
const PIECE: usize = 1 << 14;

/// The tokens of a stream, a batch at a time, from [`Reading::batches`].
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let stream = sqtt::container::Opener::new().open("samples/gfx12.att").next().unwrap()?;
/// let mut batches = sqtt::Reading::new(&stream).batches();
/// let mut last_time = 0;
/// while let Some(tokens) = batches.next_batch() {
///     last_time = tokens[tokens.len() - 1].time();
/// }
/// assert_eq!(batches.finish().last_time(), last_time);
/// # Ok(()) }
/// ```
pub struct Batches<'a> {
    reading: Reading<'a>,
    decoder: Decoder,
    buffer: Vec<u8>,
    tokens: Vec<Token>,
    health: Health,
    end: Option<End>,
}

impl<'a> Batches<'a> {
    pub(super) fn new(mut reading: Reading<'a>) -> Self {
        let decoder = reading.decoder();
        Self { reading, decoder, buffer: vec![0; PIECE], tokens: Vec::new(), health: Health::new(), end: None }
    }

    /// The next tokens, of which there is at least one, or `None` at the stream's end.
    pub fn next_batch(&mut self) -> Option<&[Token]> {
        self.tokens.clear();
        while self.tokens.is_empty() && self.end.is_none() {
            match read_some(&mut self.reading.source, &mut self.buffer).unwrap_or_default() {
                [] => self.end = Some(self.decoder.finish(&mut self.tokens)),
                piece => self.decoder.feed(piece, &mut self.tokens),
            }
        }
        self.health.push(&self.tokens);
        (!self.tokens.is_empty()).then_some(&self.tokens)
    }

    /// Ends the reading where it stands.
    pub fn finish(mut self) -> Outcome {
        let end = self.end.unwrap_or_else(|| self.decoder.finish(&mut self.tokens));
        self.reading.conclude(end, self.health)
    }
}

impl fmt::Debug for Batches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("reading", &self.reading).finish_non_exhaustive()
    }
}
