//! `sqtt scan`.

use sqtt::{Capture, Outcome};

use super::rows::{Column, Format, Sheet};
use super::{Lister, Page, Stop};
use crate::host::CellType;

pub struct Scan;

impl Lister for Scan {
    const READ_AHEAD: u64 = 1 << 19;
    const NOTHING: &str = "no rare tokens";

    fn columns(_: Format) -> &'static [Column] {
        const { &[Column::right("bit_offset", 11), Column::left("kind", 12), Column::left("raw", 0).holding(CellType::Bits)] }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let write = |captures: &[Capture], text: &mut Vec<u8>| {
            for capture in captures {
                sheet.row(text).number(capture.bit_offset()).kind(capture.kind()).hex(capture.raw()).end();
            }
        };
        page.reading().past_second_trace().scan(write, |_, text| page.print(text))
    }
}
