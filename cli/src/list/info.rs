//! `sqtt info`.

use std::fmt;

use sqtt::container::Stream;
use sqtt::{Census, Fault, Outcome};

use super::rows::{Column, Format, Sheet};
use super::{Lister, Page, Stop, fields};
use crate::report::printable;
use crate::text::{counted, grouped, labelled, shares, times};

pub struct Info;

impl Lister for Info {
    const READ_AHEAD: u64 = 1 << 24;
    const NOTHING: &str = "";

    fn columns(format: Format) -> &'static [Column] {
        const ALL: &[Column; 15] = &[
            Column::text("arch"),
            Column::integer("bytes"),
            Column::integer("tokens"),
            Column::integer("captures"),
            Column::integer("last_time"),
            Column::integer("engine"),
            Column::integer("losses"),
            Column::integer("stalls"),
            Column::integer("stalled_cycles"),
            Column::integer("unknown_tokens"),
            Column::flag("cut_off"),
            Column::flag("damaged"),
            Column::text("chip"),
            Column::text("header"),
            Column::text("kinds"),
        ];
        match format {
            Format::Table => &[],
            Format::Csv => &ALL[..13],
            Format::Jsonl => ALL,
        }
    }

    fn list(&self, sheet: &Sheet, page: &mut Page) -> Result<Outcome, Stop> {
        let mut census = Census::new();
        let count = |columns: &_, part: &mut Census| part.push_columns(columns);
        let outcome = page.reading().past_second_trace().columns(count, |_, part| {
            census.append(part);
            Ok(())
        })?;
        let findings = Findings { stream: page.stream, census, outcome: &outcome };
        let mut text = Vec::new();
        match sheet.format() {
            Format::Table => text = findings.to_string().into(),
            Format::Csv | Format::Jsonl => findings.write_row(sheet, &mut text),
        }
        page.print(&mut text)?;
        Ok(outcome)
    }
}

struct Findings<'a> {
    stream: &'a Stream,
    census: Census,
    outcome: &'a Outcome,
}

impl Findings<'_> {
    fn write_row(&self, sheet: &Sheet, text: &mut Vec<u8>) {
        let Self { stream, census, outcome } = self;
        let health = outcome.health();
        let row = sheet.row(text).word(stream.arch().name()).number(outcome.bytes());
        let row = row.number(census.tokens()).number(census.captures()).number(census.last_time().unwrap_or(0));
        let row = row.number(stream.engine().map(u64::from)).number(health.losses());
        let row = row.number(health.stalls()).number(health.stalled_cycles()).number(health.unknown_tokens());
        let row = row.flag(outcome.end().cut_off().is_some()).flag(health.damage().is_some());
        let row = row.optional_word(stream.chip().map(|chip| chip.name()));
        if sheet.format() == Format::Csv {
            return row.end();
        }
        let row = row.cell(false, |text| match stream.header() {
            Some(header) => fields::write_json(text, header.fields()),
            None => text.extend_from_slice(b"null"),
        });
        let kinds = census.by_kind().into_iter().map(|(kind, count)| (kind.name(), count));
        row.cell(false, |text| fields::write_counts(text, kinds)).end();
    }

    /// What speaks for or against trusting the stream, a line each.
    fn remarks(&self) -> Vec<String> {
        let health = self.outcome.health();
        // Losses are told below, with their time.
        let faults = self.outcome.faults().into_iter().filter(|fault| !matches!(fault, Fault::DataLost { .. }));
        let mut remarks = Vec::from_iter(faults.map(|fault| printable(&fault.to_string())));
        if health.unknown_tokens() > 0 {
            remarks.push(counted(health.unknown_tokens(), "unknown token"));
        }
        if let Some(first) = self.outcome.reported_loss() {
            let times = times(health.losses());
            let cycle = grouped(first.time().unwrap_or(0));
            remarks.push(format!("lost data {times}, first at byte {}, cycle {cycle}", first.bit_offset() / 8));
        }
        if health.stalls() > 0 {
            let times = times(health.stalls());
            let cycles = counted(health.stalled_cycles(), "cycle");
            remarks.push(format!("tracing stalled the GPU {times}, for {cycles}"));
        }
        if remarks.is_empty() {
            remarks.push("good: no lost data, stalls or unknown tokens".into());
        }
        if let Some(bit_offset) = self.outcome.end().cut_off() {
            remarks.push(format!("the last token, at byte {}, is cut off, which is normal", bit_offset / 8));
        }
        remarks
    }

    fn header(&self) -> Vec<String> {
        let Some(header) = self.stream.header() else { return vec!["none".into()] };
        let mut fields = Vec::new();
        fields::write_plain(&mut fields, header.fields());
        textwrap::wrap(&String::from_utf8_lossy(&fields), 86).into_iter().map(Into::into).collect()
    }
}

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stream, census, outcome } = self;
        labelled(f, "arch", [stream.arch()])?;
        labelled(f, "chip", stream.chip().map(|chip| chip.name()))?;
        labelled(f, "engine", stream.engine())?;
        labelled(f, "bytes", [outcome.bytes()])?;
        labelled(f, "tokens", [census.tokens()])?;
        labelled(f, "captures", [census.captures()])?;
        labelled(f, "last_time", [census.last_time().unwrap_or(0)])?;
        labelled(f, "health", self.remarks())?;
        labelled(f, "header", self.header())?;
        labelled(f, "mix", shares(&census.by_kind()))
    }
}
