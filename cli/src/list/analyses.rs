//! `sqtt dispatches`, `sqtt events` and `sqtt waves`, whose rows depend on everything before them in the stream.

use sqtt::{EventKind, Kind, Location, Pipe, Token};

use super::rows::{Column, Format, Row, Sheet};
use super::{Lister, Page, Stop};

const READ_AHEAD: u64 = 1 << 20;

const BIT_OFFSET: Column = Column::right("bit_offset", 11);
const TIME: Column = Column::right("time", 11);

pub struct Dispatches;

impl Lister for Dispatches {
    const READ_AHEAD: u64 = READ_AHEAD;
    const NOTHING: &str = "no dispatches";

    fn columns(_: Format) -> &'static [Column] {
        const {
            &[
                BIT_OFFSET,
                TIME,
                Column::right("entry", 14),
                Column::right("code_object", 0),
                Column::right("code_offset", 0),
                Column::right("size_x", 0),
                Column::right("size_y", 0),
                Column::right("size_z", 0),
                Column::right("dispatch", 0),
                Column::right("me", 0),
                Column::right("pipe", 0),
                Column::right("vgprs", 0),
                Column::right("sgprs", 0),
                Column::right("lds_bytes", 0),
                Column::left("scratch", 0),
                Column::left("kernel", 0),
            ]
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<(), Stop> {
        let stream = page.stream;
        let mut dispatches = sqtt::Dispatches::new(stream.arch());
        if let Some(header) = stream.header() {
            dispatches = dispatches.with_header(header);
        }
        let write = |dispatch: &sqtt::Dispatch, text: &mut Vec<u8>| {
            let kernel =
                stream.kernel_names().get(dispatch.entry(), dispatch.code_object().zip(dispatch.code_offset()));
            let row = sheet.row(text).number(dispatch.bit_offset()).number(dispatch.time());
            let row = row.hex(dispatch.entry()).number(dispatch.code_object()).hex(dispatch.code_offset());
            let row = dispatch.size().into_iter().fold(row, |row, extent| row.number(u64::from(extent)));
            let row = pipe(row.number(dispatch.index()), Some(dispatch.pipe()));
            let resources = [dispatch.vgprs(), dispatch.sgprs(), dispatch.lds_bytes()];
            let row = resources.into_iter().fold(row, |row, amount| row.number(amount.map(u64::from)));
            row.flag(dispatch.scratch()).text(kernel.as_deref()).end();
        };
        print_found(
            page,
            sqtt::Dispatches::kinds(stream.arch()),
            |tokens, found| dispatches.push(tokens, found),
            write,
        )?;
        match dispatches.unfollowed_loads() {
            0 => Ok(()),
            loads => page.warning(format_args!(
                "{loads} code objects past the limit of {} were not followed",
                sqtt::Dispatches::CODE_OBJECT_LIMIT
            )),
        }
    }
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
                Column::right("code_object", 0),
                Column::right("address", 14),
                Column::right("size", 9),
                Column::right("array", 0),
                Column::right("unit", 0),
                Column::right("simd", 0),
                Column::right("slot", 0),
                Column::left("value", 0),
            ]
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<(), Stop> {
        let arch = page.stream.arch();
        let mut events = sqtt::Events::new(arch);
        let write = |event: &sqtt::Event, text: &mut Vec<u8>| {
            let (code_object, address, size, value) = match event.kind() {
                EventKind::Load { id, address, size, .. } => (Some(id), Some(address), Some(size), None),
                EventKind::Unload { id, .. } => (Some(id), None, None, None),
                EventKind::ShaderData { value, .. } => (None, None, None, Some(value)),
                _ => (None, None, None, None),
            };
            let row = sheet.row(text).number(event.bit_offset()).number(event.time()).word(event.kind().name());
            let row = pipe(row, event.pipe()).number(code_object).hex(address).number(size);
            location(row, event.location()).hex(value).end();
        };
        print_found(page, sqtt::Events::kinds(arch), |tokens, found| events.push(tokens, found), write)
    }
}

pub struct Waves;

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
            ]
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<(), Stop> {
        let (arch, engine) = (page.stream.arch(), page.stream.engine().map(u64::from));
        let mut waves = sqtt::Waves::new(arch);
        let write = |wave: &sqtt::Wave, text: &mut Vec<u8>| {
            let row = location(sheet.row(text).number(engine), Some(wave.location()));
            row.number(wave.start()).number(wave.end()).number(wave.dispatch()).end();
        };
        let read = print_found(page, sqtt::Waves::kinds(arch), |tokens, found| waves.push(tokens, found), write);
        if matches!(read, Err(Stop::Write(_))) {
            return read;
        }
        // The waves that are held back are good even if the rest of the stream was unreadable.
        let mut rest = Vec::new();
        waves.finish(&mut rest);
        print_all(page, &rest, &mut Vec::new(), write).and(read)
    }
}

/// Decodes `kinds`, and prints what `find` makes of them as it comes.
fn print_found<T: Send>(
    page: &mut Page,
    kinds: impl Iterator<Item = Kind>,
    mut find: impl FnMut(&[Token], &mut Vec<T>) + Send,
    write: impl Fn(&T, &mut Vec<u8>) + Copy + Send,
) -> Result<(), Stop> {
    let (mut found, mut text) = (Vec::new(), Vec::new());
    let sink = move |page: &mut Page, tokens: &[Token], (): &mut ()| {
        found.clear();
        find(tokens, &mut found);
        print_all(page, &found, &mut text, write)
    };
    page.read(page.decoder_of(kinds), |_, ()| {}, sink).map(drop)
}

fn print_all<T>(
    page: &mut Page,
    found: &[T],
    text: &mut Vec<u8>,
    write: impl Fn(&T, &mut Vec<u8>),
) -> Result<(), Stop> {
    // Many waves can be released at once, and their rows are far larger than they are.
    found.chunks(4096).try_for_each(|some| {
        some.iter().for_each(|item| write(item, text));
        page.print(text)
    })
}

fn pipe(row: Row, pipe: Option<Pipe>) -> Row {
    [Pipe::me, Pipe::number].into_iter().fold(row, |row, part| row.number(pipe.map(part).map(u64::from)))
}

fn location(row: Row, location: Option<Location>) -> Row {
    let parts = [Location::array, Location::unit, Location::simd, Location::slot];
    parts.into_iter().fold(row, |row, part| row.number(location.map(part).map(u64::from)))
}
