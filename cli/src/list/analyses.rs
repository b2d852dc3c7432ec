//! `sqtt dispatches`, `sqtt events` and `sqtt waves`, whose rows depend on everything before them in the stream.

use sqtt::{Dispatch, Event, EventKind, GpuKernel, Launch, Location, Outcome, Pipe};

use super::append::Snippet;
use super::rows::{Column, Format, Row, Sheet};
use super::{Lister, Page, Stop};
use crate::host::CellType;
use crate::input::NameArgs;

const READ_AHEAD: u64 = 1 << 20;

const BIT_OFFSET: Column = Column::right("bit_offset", 11);
const TIME: Column = Column::right("time", 11);
const KERNEL: Column = Column::left("kernel", 0);

pub struct Dispatches(pub NameArgs);

/// The columns of a dispatch: those that every format starts with, and then the `$more`.
macro_rules! dispatch_columns {
    ($($more:expr),*) => {
        const {
            &[
                BIT_OFFSET,
                TIME,
                Column::right("entry", 14).holding(CellType::Bits),
                Column::right("code_object", 0).holding(CellType::Bits),
                Column::right("code_offset", 0).holding(CellType::Bits),
                Column::right("size_x", 0),
                Column::right("size_y", 0),
                Column::right("size_z", 0),
                Column::right("dispatch", 0),
                Column::right("me", 0),
                Column::right("pipe", 0),
                Column::right("vgprs", 0),
                Column::right("sgprs", 0),
                Column::right("lds_bytes", 0),
                Column::left("scratch", 0).holding(CellType::Flag),
                $($more),*
            ]
        }
    };
}

impl Lister for Dispatches {
    const READ_AHEAD: u64 = READ_AHEAD;
    const NOTHING: &str = "no dispatches";

    fn columns(format: Format) -> &'static [Column] {
        const END: Column = Column::right("end", 11);
        const WAVES: Column = Column::right("waves", 7);
        const WAVE_SIZE: Column = Column::right("wave_size", 0);
        const CHIP: Column = Column::left("chip", 7);
        const ASSUMED: Column = Column::left("assumed", 15);
        const GRID_X: Column = Column::right("grid_x", 0);
        const GRID_Y: Column = Column::right("grid_y", 0);
        const GRID_Z: Column = Column::right("grid_z", 0);
        const LABEL: Column = Column::left("label", 12);
        const MANGLED_NAME: Column = Column::left("mangled_name", 0);
        match format {
            // A name has no fixed width, so in a table nothing can follow it.
            Format::Table => {
                dispatch_columns!(END, WAVES, WAVE_SIZE, CHIP, ASSUMED, GRID_X, GRID_Y, GRID_Z, LABEL, KERNEL)
            }
            _ => dispatch_columns!(
                KERNEL,
                END,
                WAVES,
                WAVE_SIZE,
                CHIP,
                ASSUMED,
                GRID_X,
                GRID_Y,
                GRID_Z,
                LABEL,
                MANGLED_NAME
            ),
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let chip = page.stream.chip().map(|chip| chip.name());
        let mut kernels = KernelCells::new(sheet, &self.0, |kernel| kernel.name().map(|name| &**name.name()));
        let mut symbols = KernelCells::new(sheet, &self.0, |kernel| kernel.name().map(|name| &**name.symbol()));
        let mut text = Vec::new();
        let outcome = page.reading().dispatches(|launch, kernel| {
            let Some(name) = kernels.of(kernel) else { return Ok(()) };
            let row = registers(sheet.row(&mut text), launch.dispatch());
            match sheet.format() {
                Format::Table => ending(row, launch, chip).prepared(name).end(),
                _ => ending(row.prepared(name), launch, chip).prepared(symbols.of(kernel).flatten()).end(),
            }
            page.print_when_full(&mut text)
        })?;
        page.print(&mut text).map(|()| outcome)
    }
}

fn registers<'a>(row: Row<'a>, dispatch: &Dispatch) -> Row<'a> {
    let row = row.number(dispatch.bit_offset()).number(dispatch.time());
    let row = row.hex(dispatch.entry()).number(dispatch.code_object()).hex(dispatch.code_offset());
    let row = dispatch.size().into_iter().fold(row, |row, extent| row.number(u64::from(extent)));
    let row = pipe(row.number(dispatch.index()), Some(dispatch.pipe()));
    let resources = [dispatch.vgprs(), dispatch.sgprs(), dispatch.lds_bytes()];
    resources.into_iter().fold(row, |row, amount| row.number(amount.map(u64::from))).flag(dispatch.scratch())
}

/// How the dispatch ended, the chip that its figures hold for, and what a graphics driver said of it.
fn ending<'a>(row: Row<'a>, launch: &Launch, chip: Option<&str>) -> Row<'a> {
    let dispatch = launch.dispatch();
    let assumed = match (dispatch.vgprs_are_assumed(), dispatch.lds_is_assumed()) {
        (true, true) => Some("vgprs+lds_bytes"),
        (true, false) => Some("vgprs"),
        (false, true) => Some("lds_bytes"),
        (false, false) => None,
    };
    let row = row.number(launch.end()).number(launch.waves()).number(dispatch.wave_size().map(u64::from));
    let row = row.optional_word(chip).optional_word(assumed);
    let grid = dispatch.grid().map_or([None; 3], |grid| grid.map(|count| Some(u64::from(count))));
    grid.into_iter().fold(row, Row::number).text(dispatch.label())
}

pub struct Events;

impl Lister for Events {
    const READ_AHEAD: u64 = READ_AHEAD;
    const NOTHING: &str = "no events";

    fn columns(_: Format) -> &'static [Column] {
        const {
            &[
                BIT_OFFSET,
                TIME,
                Column::left("event", 18),
                Column::right("me", 0),
                Column::right("pipe", 0),
                Column::right("code_object", 0).holding(CellType::Bits),
                Column::right("address", 14).holding(CellType::Bits),
                Column::right("size", 9).holding(CellType::Bits),
                Column::right("array", 0),
                Column::right("unit", 0),
                Column::right("simd", 0),
                Column::right("slot", 0),
                Column::left("value", 0).holding(CellType::Bits),
            ]
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let mut text = Vec::new();
        let outcome = page.reading().events(|event| {
            write_event(sheet.row(&mut text), event);
            page.print_when_full(&mut text)
        })?;
        page.print(&mut text).map(|()| outcome)
    }
}

fn write_event(row: Row, event: &Event) {
    let (code_object, address, size, value) = match event.kind() {
        EventKind::Load { id, address, size, .. } => (Some(id), Some(address), Some(size), None),
        EventKind::Unload { id, .. } => (Some(id), None, None, None),
        EventKind::ShaderData { value, .. } => (None, None, None, Some(value)),
        _ => (None, None, None, None),
    };
    let row = row.number(event.bit_offset()).number(event.time()).word(event.kind().name());
    let row = pipe(row, event.pipe()).number(code_object).hex(address).number(size);
    location(row, event.location()).hex(value).end();
}

pub struct Waves(pub NameArgs);

impl Lister for Waves {
    const READ_AHEAD: u64 = READ_AHEAD;
    const NOTHING: &str = "no waves";

    fn columns(_: Format) -> &'static [Column] {
        const {
            &[
                Column::right("engine", 0),
                Column::right("array", 0),
                Column::right("unit", 0),
                Column::right("simd", 0),
                Column::right("slot", 0),
                Column::right("start", 11),
                Column::right("end", 11),
                Column::right("dispatch", 0),
                Column::right("life", 9),
                Column::left("stage", 8),
                KERNEL,
            ]
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let engine = page.stream.engine().map(u64::from);
        let mut kernels = KernelCells::new(sheet, &self.0, |kernel| (!kernel.is_unknown()).then(|| kernel.label()));
        let mut text = Vec::new();
        let outcome = page.reading().waves(|wave, kernel| {
            let Some(name) = kernels.of(kernel) else { return Ok(()) };
            let row = location(sheet.row(&mut text).number(engine), Some(wave.location()));
            let row = row.number(wave.start()).number(wave.end()).number(wave.dispatch()).number(wave.lifetime());
            row.optional_word(wave.stage().map(|stage| stage.name())).prepared(name).end();
            page.print_when_full(&mut text)
        })?;
        page.print(&mut text).map(|()| outcome)
    }
}

/// Remembers the cells of the latest few kernels, since matching and quoting a name cost more than the rest of a row.
struct KernelCells<'a> {
    sheet: &'a Sheet,
    chosen: &'a NameArgs,
    text_of: fn(&GpuKernel) -> Option<&str>,
    /// Each kernel with whether it is chosen, and its cell.
    recent: Vec<(GpuKernel, bool, Option<Snippet>)>,
}

impl<'a> KernelCells<'a> {
    const KEPT: usize = 16;

    fn new(sheet: &'a Sheet, chosen: &'a NameArgs, text_of: fn(&GpuKernel) -> Option<&str>) -> Self {
        Self { sheet, chosen, text_of, recent: Vec::new() }
    }

    /// The kernel's cell, which may be empty. There is none if `--name` leaves the kernel out.
    #[inline]
    fn of(&mut self, kernel: &GpuKernel) -> Option<Option<&Snippet>> {
        // Clones share their label, so its address tells a kernel without reading its name.
        let known = self.recent.iter().rposition(|(known, ..)| std::ptr::eq(known.label(), kernel.label()));
        let position = known.unwrap_or_else(|| self.prepare(kernel));
        let (_, is_chosen, cell) = &self.recent[position];
        is_chosen.then_some(cell.as_ref())
    }

    fn prepare(&mut self, kernel: &GpuKernel) -> usize {
        if self.recent.len() == Self::KEPT {
            self.recent.remove(0);
        }
        let cell = (self.text_of)(kernel).map(|text| self.sheet.name_cell(text));
        self.recent.push((kernel.clone(), self.chosen.keeps(kernel), cell));
        self.recent.len() - 1
    }
}

#[inline(always)]
fn pipe(row: Row, pipe: Option<Pipe>) -> Row {
    [Pipe::me, Pipe::number].into_iter().fold(row, |row, part| row.number(pipe.map(part).map(u64::from)))
}

#[inline(always)]
fn location(row: Row, location: Option<Location>) -> Row {
    let parts = [Location::array, Location::unit, Location::simd, Location::slot];
    parts.into_iter().fold(row, |row, part| row.number(location.map(part).map(u64::from)))
}
