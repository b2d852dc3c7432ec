//! Cuts a stream that arrives in pieces into tokens.

use crate::layout::CONTINUES;
use crate::record::Place;
use crate::{Arch, Capture};

/// How a stream ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    bytes: u64,
    cut_off: Option<u64>,
}

impl End {
    /// The stream's length: the bytes fed, plus the offset that they started at.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The bit offset of a last token that the stream ends inside. It is left out, and is normal in real traces.
    pub fn cut_off(&self) -> Option<u64> {
        self.cut_off
    }
}

#[derive(Clone)]
pub(crate) struct Framer {
    pub(crate) arch: Arch,
    place: Place,
    held: Vec<u8>,
    at: usize,
    open: bool,
}

impl Framer {
    pub(crate) fn new(arch: Arch, offset: u64) -> Self {
        let _ = arch.entry_points();
        Self { arch, place: Place::new(arch, offset), held: Vec::new(), at: 0, open: false }
    }

    pub(crate) fn feed(&mut self, chunk: &[u8], last: bool, mut visit: impl FnMut(Capture)) {
        let layout = self.arch.layout();
        self.held.extend_from_slice(chunk);
        let end = 2 * self.held.len();
        while self.at + usize::from(!last) < end {
            let mut bytes = [0; 17];
            let rest = &self.held[self.at / 2..];
            bytes[..rest.len().min(17)].copy_from_slice(&rest[..rest.len().min(17)]);
            if self.at % 2 == 1 {
                bytes[0] = bytes[0] & 0xF0 | bytes[16] & 0x0F;
            }
            let capture = Capture { window: std::array::from_fn(|i| bytes[i]), place: self.place.plus(self.at) };
            let skipped = self.open && capture.key() & 1 == 1;
            let row = layout.row_of(capture.key());
            let next = self.at + if skipped { layout.unit.max(8) } else { row.bits } as usize / 4;
            if next > end {
                break;
            }
            self.at = next;
            if !skipped {
                let survives = self.open && row.padding && layout.continues_past_padding;
                self.open = survives || layout.info_of(capture.key()) & CONTINUES != 0;
                visit(capture);
            }
        }
        self.held.drain(..self.at / 2);
        self.place = self.place.plus(self.at & !1);
        self.at %= 2;
    }

    pub(crate) fn finish(&mut self, visit: impl FnMut(Capture)) -> End {
        self.feed(&[], true, visit);
        let end = End {
            bytes: self.place.bit_offset() / 8 + self.held.len() as u64,
            cut_off: (!self.held.is_empty()).then(|| self.place.plus(self.at).bit_offset()),
        };
        *self = Self::new(self.arch, 0);
        end
    }
}
