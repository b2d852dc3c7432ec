//! `sqtt instructions`.

use anyhow::Result;
use clap::Args;
use sqtt::{Misfit, Outcome, Piece, Site, Walked};

use super::rows::{Column, Format, Sheet};
use super::{ListArgs, Lister, Page, Stop};
use crate::code_files::CodeArgs;
use crate::host::CellType;
use crate::hotspots::words::{HOW_TO_GIVE_CODE, address_share};
use crate::input::NameArgs;

/// A wave with fewer records than this is listed in one go. Longer ones take turns.
const PIECE_LEN: usize = 1 << 14;

#[derive(Args)]
pub struct InstructionsArgs {
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    code: CodeArgs,
    #[command(flatten)]
    kernels: NameArgs,
}

impl InstructionsArgs {
    pub fn run(self) -> Result<()> {
        let input = self.list.input.open()?.with_code(&self.code);
        self.list.run_on(&input, &Instructions(self.kernels))
    }
}

struct Instructions(NameArgs);

/// How many records have an address, and why others have none.
#[derive(Default)]
struct Counts {
    records: u64,
    placed: u64,
    traps: u64,
    after_loss: u64,
    misfit: Option<Misfit>,
}

impl Lister for Instructions {
    const READ_AHEAD: u64 = 1 << 18;
    const NOTHING: &str = "no instructions";

    fn columns(format: Format) -> &'static [Column] {
        const COLUMNS: &[Column] = &[
            Column::right("engine", 0),
            Column::right("simd", 0),
            Column::right("slot", 0),
            Column::right("wave_start", 11),
            Column::right("time", 11),
            Column::left("class", 0),
            Column::right("stall", 6),
            Column::right("duration", 0),
            Column::right("code_object", 0).holding(CellType::Bits),
            Column::right("address", 8).holding(CellType::Bits),
            Column::right("dispatch", 0),
            Column::left("instruction", 0),
        ];
        // The text would make a file of these rows twice as large, and `sqtt disasm` has it.
        if format == Format::Table { COLUMNS } else { &COLUMNS[..COLUMNS.len() - 1] }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let engine = page.stream.engine().map(u64::from);
        let reading = page.reading();
        let mut walk = reading.walker().piece_len(PIECE_LEN);
        let mut counts = Counts::default();
        let mut text = Vec::new();
        let outcome = reading.walk_with(&mut walk, |walked| match walked {
            Walked::Piece(piece) if self.keeps(&piece) => {
                counts.add(&piece);
                write_rows(sheet, engine, &piece, page, &mut text)
            }
            _ => Ok(()),
        })?;
        page.print(&mut text)?;
        walk.code_errors().iter().try_for_each(|error| page.warn(error))?;
        counts.warning().into_iter().try_for_each(|warning| page.warn(warning))?;
        Ok(outcome)
    }
}

impl Instructions {
    fn keeps(&self, piece: &Piece) -> bool {
        self.0.keeps_either(piece.kernel(), piece.name())
    }
}

fn write_rows(
    sheet: &Sheet,
    engine: Option<u64>,
    piece: &Piece,
    page: &mut Page,
    text: &mut Vec<u8>,
) -> Result<(), Stop> {
    let wave = piece.wave();
    let [simd, slot] = [wave.location().simd(), wave.location().slot()].map(u64::from);
    for record in piece.records() {
        let site = piece.site(record);
        let row = sheet.row(text).number(engine).number(simd).number(slot).number(wave.start());
        let row =
            row.number(record.start()).word(record.class().name()).number(record.stall()).number(record.duration());
        let row = row.number(site.and_then(Site::code_object)).hex(site.map(Site::address)).number(wave.dispatch());
        match sheet.format() {
            Format::Table => row.text(site.map(Site::text).as_deref()).end(),
            _ => row.end(),
        }
        page.print_when_full(text)?;
    }
    Ok(())
}

impl Counts {
    fn add(&mut self, piece: &Piece) {
        let records = piece.records();
        self.records += records.len() as u64;
        self.placed += records.iter().filter(|record| piece.site(record).is_some()).count() as u64;
        self.traps += records.iter().filter(|record| record.class() == sqtt::RecordClass::Trap).count() as u64;
        self.after_loss += piece.records_after_loss();
        self.misfit = self.misfit.take().or_else(|| piece.misfit().cloned());
    }

    fn warning(&self) -> Option<String> {
        let share = address_share(self.placed, self.records);
        match &self.misfit {
            Some(misfit) => Some(format!("the code does not fit the trace: {misfit}; {share}")),
            None if self.placed + self.traps == self.records => None,
            None if self.after_loss > 0 => Some(format!("{share}, since data was lost")),
            None => Some(format!("{share}; {HOW_TO_GIVE_CODE}")),
        }
    }
}
