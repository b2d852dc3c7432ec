//! Puts waves in the order of their first tokens.

use super::Wave;
use crate::analysis::in_order::{HOLD_LIMIT, InOrder};
use crate::analysis::{Activity, Launch, Step};
use crate::tables::Kind;
use crate::token::{Arch, Token};

/// Lists the waves of one stream in the order of their first tokens.
///
/// A wave is listed once it has ended, so one that runs on holds back those after it. When
/// [`HOLD_LIMIT`](Self::HOLD_LIMIT) later waves have appeared, they go ahead, and it is listed when it ends.
///
/// ```
/// # fn main() -> std::io::Result<()> {
/// # let arch = sqtt::Arch::all()[0];
/// # let stream = &[0_u8; 0][..];
/// use sqtt::{Decoder, Waves};
///
/// let mut waves = Waves::new(arch);
/// let mut found = Vec::new();
/// Decoder::new(arch).only(Waves::kinds(arch)).read(stream, |tokens| {
///     waves.push(tokens, &mut found);
///     std::io::Result::Ok(())
/// })?;
/// waves.finish(&mut found);
/// println!("{:?}", found.iter().filter_map(|wave| wave.lifetime()).max());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Waves {
    activity: Activity,
    order: WaveOrder<Wave>,
}

impl Waves {
    /// The most waves that are held back behind one that has not ended.
    pub const HOLD_LIMIT: usize = HOLD_LIMIT;

    /// The state at the start of a stream.
    pub fn new(arch: Arch) -> Self {
        Self { activity: Activity::new(arch, None, None), order: WaveOrder::default() }
    }

    /// The kinds of token that it reads.
    pub fn kinds(arch: Arch) -> impl Iterator<Item = Kind> {
        super::kinds(arch)
    }

    /// Takes in the stream's next tokens, and appends the waves whose turn has come.
    pub fn push(&mut self, tokens: &[Token], waves: &mut Vec<Wave>) {
        self.activity.push(
            tokens,
            #[inline(always)]
            |_, step| self.order.take(step, |wave, _| wave, waves),
        );
    }

    /// Ends the stream, and appends the rest.
    pub fn finish(mut self, waves: &mut Vec<Wave>) {
        self.activity.finish(0, |_, step| self.order.take(step, |wave, _| wave, waves));
    }
}

/// Turns steps into a row for each wave, in the order of the waves' first tokens.
#[derive(Clone)]
pub(crate) struct WaveOrder<Row>(InOrder<Row>);

impl<Row> Default for WaveOrder<Row> {
    fn default() -> Self {
        Self(InOrder::default())
    }
}

impl<Row> WaveOrder<Row> {
    #[inline(always)]
    pub(crate) fn take(&mut self, step: Step, row: impl FnOnce(Wave, Option<&Launch>) -> Row, listed: &mut Vec<Row>) {
        match step {
            Step::WaveStarted(..) => self.0.begin(listed),
            Step::WaveEnded(wave, launch) => {
                if wave.start().is_none() {
                    self.0.begin(listed);
                }
                self.0.complete(wave.index(), row(wave, launch), listed);
            }
            _ => {}
        }
    }
}
