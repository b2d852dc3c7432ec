//! `sqtt tokens`.

use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use anyhow::Result;
use clap::Args;
use sqtt::spec::Spec;
use sqtt::{Arch, Kind, Outcome, Token};

use super::rows::{Column, Format, Sheet};
use super::{ListArgs, Lister, Page, Stop, fields};
use crate::host::CellType;
use crate::report;

type Times = (Bound<u64>, Bound<u64>);

#[derive(Args)]
pub struct TokensArgs {
    #[command(flatten)]
    list: ListArgs,
    /// Print only tokens of these kinds, such as WAVE_START,WAVE_END
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Print only tokens from cycle START up to, but not at, cycle END; either may be left out
    #[arg(long = "time", value_name = "START..END", value_parser = times)]
    times: Option<Times>,
}

impl TokensArgs {
    pub fn run(&self) -> Result<()> {
        self.check_kinds()?;
        self.list.run(self)
    }

    /// Each kind must be some generation's. A stream of another generation just has no such tokens.
    fn check_kinds(&self) -> Result<()> {
        if self.kinds.is_empty() {
            return Ok(());
        }
        let own = self.list.input.spec().map(Spec::open).transpose()?.map(|spec| spec.arch());
        let archs = || Arch::all().iter().chain(&own);
        let Some(name) = self.kinds.iter().find(|name| archs().all(|arch| arch.kind(name.trim()).is_none())) else {
            return Ok(());
        };
        let known: BTreeSet<&str> = archs().flat_map(|arch| arch.kinds()).map(Kind::name).collect();
        let known = Vec::from_iter(known).join(", ");
        Err(report::usage(format!(
            "invalid value '{name}' for '--kind': no generation has this kind; the kinds are {known}"
        )))
    }
}

impl Lister for TokensArgs {
    const READ_AHEAD: u64 = 1 << 16;
    const NOTHING: &str = "no tokens";

    fn columns(format: Format) -> &'static [Column] {
        const ALL: &[Column; 5] = &[
            Column::right("bit_offset", 11),
            Column::right("time", 11),
            Column::left("kind", 17),
            Column::left("raw", 18).holding(CellType::Bits),
            Column::left("fields", 0),
        ];
        if format == Format::Csv { &ALL[..4] } else { ALL }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let arch = page.stream.arch();
        let kinds: Vec<Kind> = match self.kinds.as_slice() {
            [] => arch.kinds().collect(),
            names => names.iter().filter_map(|name| arch.kind(name.trim())).collect(),
        };
        let mut wanted = [false; 256];
        kinds.iter().for_each(|kind| wanted[kind.index()] = true);
        let times = self.times.unwrap_or((Bound::Unbounded, Bound::Unbounded));
        let is_wanted = |token: &Token, kind: Kind| wanted[kind.index()] && times.contains(&token.time());

        let write = |token: &Token, text: &mut Vec<u8>| {
            let kind = token.kind();
            if is_wanted(token, kind) {
                let row = sheet.row(text).number(token.bit_offset()).number(token.time());
                let row = row.kind(kind).hex(token.raw());
                match sheet.format() {
                    Format::Csv => row.end(),
                    Format::Table => row.cell(false, |text| fields::write_plain(text, token.fields())).end(),
                    Format::Jsonl => row.cell(false, |text| fields::write_json(text, token.fields())).end(),
                }
            }
        };
        let reading = page.reading().past_second_trace();
        let reading = if self.kinds.is_empty() { reading } else { reading.only(kinds) };
        let write_all = |tokens: &[Token], text: &mut Vec<u8>| match sheet.words() {
            Some(words) => words.rows(text, tokens, |token| {
                let kind = token.kind();
                is_wanted(token, kind).then(|| [token.bit_offset(), token.time(), words.kind(kind), token.raw()])
            }),
            None => tokens.iter().for_each(|token| write(token, text)),
        };
        reading.decode(write_all, |_, text| page.print(text))
    }
}

fn times(range: &str) -> Result<Times, String> {
    let (start, end) = range.split_once("..").ok_or("expected START..END, START.. or ..END, in cycles")?;
    let cycle = |text: &str| match text.trim() {
        "" => Ok(None),
        text => text.parse::<u64>().map(Some).map_err(|_| format!("{text:?} is not a whole number of cycles")),
    };
    match (cycle(start)?, cycle(end)?) {
        (Some(start), Some(end)) if start >= end => {
            Err("END is left out of the range, so it must be above START".into())
        }
        (start, end) => {
            Ok((start.map_or(Bound::Unbounded, Bound::Included), end.map_or(Bound::Unbounded, Bound::Excluded)))
        }
    }
}
