//! What a plain token says, in one word, and how to find some among many.

use std::ops::RangeInclusive;

use crate::analysis::traced::SLOTS;

/// What a [`Code`] reports in place of an instruction token's op.
pub(crate) mod op {
    /// The token is not plain, and must be read whole.
    pub(crate) const WHOLE: u16 = crate::token::OPS as u16;
    pub(crate) const VECTOR_ALU: u16 = WHOLE + 1;
    pub(crate) const IMMEDIATE: u16 = WHOLE + 2;
    pub(crate) const READY: u16 = WHOLE + 3;
    /// Added to the last two where a token names no slot or several. The code then has a bit for each slot.
    pub(crate) const EACH: u16 = 2;
    /// An issue token that reports no immediate.
    pub(crate) const ISSUE: u16 = READY + EACH + 1;
    /// A vector instruction that names its wave by the list of recent waves. The field that does so is added to this.
    pub(crate) const LISTED: u16 = ISSUE + 1;
    /// Every op is below this. It leaves 6 bits for that field.
    pub(crate) const COUNT: usize = LISTED as usize + (1 << 6);
}

/// What a token says: an op, above the number of a slot.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Code(pub(super) u32);

impl Code {
    /// The slot of a token that names an empty entry of the list of recent waves.
    pub(crate) const NO_SLOT: u16 = SLOTS as u16;
    /// [`find`](Self::find) looks at this many codes.
    pub(crate) const GROUP: usize = u64::BITS as usize;

    #[inline(always)]
    pub(crate) fn new(slot: u16, op: u16) -> Self {
        Self(u32::from(op) << u16::BITS | u32::from(slot))
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> u16 {
        self.0 as u16
    }

    #[inline(always)]
    pub(crate) fn op(self) -> u16 {
        (self.0 >> u16::BITS) as u16
    }

    /// The index of each code in `group` whose op is in one of the runs of `ops`.
    #[inline(always)]
    pub(crate) fn find(group: &[Self], ops: &[RangeInclusive<u16>]) -> impl Iterator<Item = usize> + use<> {
        /// Multiplied by this, the low bits of a word's bytes come together in its top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        #[inline(always)]
        fn flags(codes: &[Code; Code::GROUP], ops: &[RangeInclusive<u16>]) -> [u8; Code::GROUP] {
            let mut flags = [0; Code::GROUP];
            for run in ops {
                let span = run.end() - run.start();
                for (flag, code) in flags.iter_mut().zip(codes) {
                    *flag |= u8::from(code.op().wrapping_sub(*run.start()) <= span);
                }
            }
            flags
        }
        // Only loops of a fixed length become good vector code, so a short group is filled up with an op that is in no run.
        let flags = if let Some(codes) = group.first_chunk() {
            flags(codes, ops)
        } else {
            let mut codes = [Self(u32::MAX); Self::GROUP];
            codes[..group.len()].copy_from_slice(group);
            flags(&codes, ops)
        };
        let mut bytes = [0; 8];
        for (byte, eight) in bytes.iter_mut().zip(std::hint::black_box(&flags).as_chunks().0) {
            *byte = (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) as u8;
        }
        set_bits(u64::from_le_bytes(bytes))
    }
}

/// The position of each bit of `mask` that is set, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}
