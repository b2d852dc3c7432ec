//! The closed set of irregular rules that a spec selects from.

use super::Scope;
use crate::front::entry::Entry;
use crate::front::source::Spanned;
use crate::model::{Anchoring, Bits, RecentWaves, Row, Test};

/// The kind that is padding in a spec that names none.
const DEFAULT_PADDING: &str = "NOP";
/// The widest field that can index a table.
const MAX_INDEX_BITS: u32 = 8;
/// The longest list of recent waves.
const MAX_RECENT_WAVES: u64 = 16;

pub(super) fn unit(entry: Entry<'_>) -> Option<Spanned<u32>> {
    match *entry.integer(0..=u64::MAX)? {
        unit @ (4 | 8 | 16) => Some(entry.span().with(unit as u32)),
        other => entry.refuse(format!("`unit` cannot be {other}"), "", "tokens start on multiples of 4, 8 or 16 bits"),
    }
}

pub(super) fn time_scale(entry: Entry<'_>) -> Option<u64> {
    match *entry.integer(1..=1 << 16)? {
        scale if scale.is_power_of_two() => Some(scale),
        other => entry.refuse(format!("`time_scale` cannot be {other}"), "", "it must be a power of two"),
    }
}

/// The kinds that `entry` names, alone or in a list.
fn kinds<'a>(scope: Scope<'a>, entry: Option<Entry<'a>>) -> Vec<&'a str> {
    entry.into_iter().flat_map(Entry::items).filter_map(|item| scope.kind(item.text()?)).collect()
}

pub(super) fn padding(scope: Scope<'_>, rows: &mut [Row]) {
    let is_stated = scope.settings.stated("padding").is_some();
    let kinds = if is_stated { kinds(scope, scope.settings.get("padding")) } else { vec![DEFAULT_PADDING] };
    rows.iter_mut().for_each(|row| row.padding = kinds.contains(&row.kind.as_str()));
}

/// Marks the rows that a continuation may follow, and tells whether it may do so past padding.
pub(super) fn continuation(scope: Scope<'_>, rows: &mut [Row]) -> bool {
    let table = scope.settings.get("continuation").and_then(|entry| entry.table(&["after", "past_padding"]));
    let Some(table) = table else { return false };
    let kinds = kinds(scope, table.require("after").filter(|after| !after.is_off()));
    rows.iter_mut().for_each(|row| row.continues = kinds.contains(&row.kind.as_str()));
    table.get("past_padding").and_then(Entry::boolean).unwrap_or(false) && !kinds.is_empty()
}

/// `[time.KIND]`.
pub(super) fn time(scope: Scope<'_>, rows: &mut [Row]) {
    for entry in scope.settings.get("time").into_iter().flat_map(Entry::entries) {
        let Some(rule) = entry.table(&["bias", "table", "only_if"]) else { continue };
        let bias = rule.get("bias").and_then(|bias| bias.integer(0..=u32::MAX.into())).map_or(0, |bias| *bias);
        let Some(kind) = scope.kind(rule.name()) else { continue };
        let mut timed =
            rows.iter_mut().filter(|row| *row.kind == kind).filter_map(|row| Some((*row.time?, row))).peekable();
        if timed.peek().is_none() && scope.is_own(rule.name().span) {
            let help = "give one of its rows a `time`, or drop the rule";
            rule.refuse::<()>(format!("`{kind}` has no time field for a rule to apply to"), "", help);
        }
        for (time, row) in timed {
            row.rule.bias = bias;
            row.rule.table = rule.get("table").and_then(|table| lookup(scope, table, row, time, u32::MAX.into()));
            row.rule.only_if = rule.get("only_if").and_then(|condition| selector(scope, condition, row, time));
        }
    }
}

/// A list of numbers up to `max`, with one for each value of `index`.
fn lookup(scope: Scope<'_>, table: Entry<'_>, row: &Row, index: Bits, max: u64) -> Option<Vec<u64>> {
    let values: Vec<u64> = table.integers(0..=max).iter().map(|value| value.value).collect();
    let stated = table.items().count();
    if index.width() > MAX_INDEX_BITS {
        let why = format!("bits {index} are more than the {MAX_INDEX_BITS} that can index a table");
        return scope.misfit(table.span(), row, why);
    }
    if stated != 1 << index.width() {
        let why = format!("it has {stated} entries, and bits {index} have {} values", 1 << index.width());
        return scope.misfit(table.span(), row, why);
    }
    (values.len() == stated).then_some(values)
}

fn selector<'a>(scope: Scope<'a>, condition: Entry<'a>, row: &Row, time: Bits) -> Option<Test> {
    let test = scope.test(condition, |name| scope.field(row, name))?;
    if row.field(&test.field).is_none() && test.bits.overlaps(time) {
        return scope.misfit(
            condition.span(),
            row,
            format!("it reads bits {}, where this row has its time", test.bits),
        );
    }
    Some(test)
}

/// The kind that the key `key` of `table` names.
fn kind_at<'a>(scope: Scope<'a>, table: Entry<'a>, key: &str) -> Option<&'a str> {
    scope.kind(table.require(key)?.text()?)
}

pub(super) fn anchoring(scope: Scope<'_>) -> Option<Anchoring> {
    let table = scope.settings.get("anchoring")?.table(&["reset", "reset_if", "anchor", "anchor_field"])?;
    let reset = kind_at(scope, table, "reset");
    let anchor = kind_at(scope, table, "anchor");
    let condition = table.require("reset_if");
    let field = table.require("anchor_field").and_then(Entry::text);
    let reset = reset?;
    let anchor = anchor?;
    if reset == anchor {
        let title = format!("`{reset}` is both the reset and the anchor");
        return table.get("anchor")?.refuse(title, "", "they must be different kinds");
    }
    let reset_if = condition.and_then(|condition| scope.test(condition, |name| scope.field_of_kind(reset, name)));
    let value = scope.field_of_kind(anchor, field?)?;
    Some(Anchoring { reset: reset.to_owned(), reset_if: reset_if?, anchor: anchor.to_owned(), value })
}

/// Unlike a time rule, this reads only rows that state the fields it names.
pub(super) fn recent_waves(scope: Scope<'_>) -> Option<RecentWaves> {
    let table = scope.settings.get("recent_waves")?.table(&["token", "field", "positions", "touch"])?;
    let touch = table.require("touch")?.table(&["token", "wave_field", "field", "values"])?;
    let token = kind_at(scope, table, "token");
    let touched_by = kind_at(scope, touch, "token");
    let token = token?;
    let touched_by = touched_by?;
    let field = table.require("field")?.text()?;
    let (row, bits) = scope.stated_field(token, field)?;
    let positions = lookup(scope, table.require("positions")?, row, bits, MAX_RECENT_WAVES - 1)?;
    let touch_wave = touch.require("wave_field")?.text()?;
    let touch_field = touch.require("field")?.text()?;
    scope.stated_field(touched_by, touch_wave)?;
    scope.stated_field(touched_by, touch_field)?;
    Some(RecentWaves {
        token: token.to_owned(),
        field: field.to_string(),
        positions: positions.iter().map(|&position| position as u8).collect(),
        touch: touched_by.to_owned(),
        touch_wave: touch_wave.to_string(),
        touch_field: touch_field.to_string(),
        touch_values: touch.require("values")?.ranges().into_iter().map(|range| range.value).collect(),
    })
}
