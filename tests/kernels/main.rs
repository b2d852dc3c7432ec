//! Holds every backend that this CPU can run to a naive walk and to real traces.

mod allocations;
mod anchors;
mod naive;
#[cfg(unix)]
mod page_edges;
mod properties;
mod real_traces;
mod streams;
#[path = "../support/mod.rs"]
mod support;
#[cfg(feature = "threads")]
mod threads;
mod worked_example;

use naive::Row;
use sqtt::{ColumnDecoder, Columns, Decoder, Filter, Record, Scanner, Token, TokenRef};

fn rows<R: Record>(records: &[R]) -> Vec<Row> {
    let row = |record: &R| Row {
        bit_offset: record.bit_offset(),
        kind: record.kind().name(),
        bits: record.bits(),
        time: record.known_time(),
    };
    records.iter().map(row).collect()
}

fn scan<'a>(mut scanner: Scanner, pieces: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Row>, Option<u64>) {
    let mut captures = Vec::new();
    pieces.into_iter().for_each(|piece| scanner.feed(piece, &mut captures));
    let end = scanner.finish(&mut captures);
    (rows(&captures), end.cut_off())
}

fn decode<'a>(mut decoder: Decoder, pieces: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Row>, Option<u64>) {
    let mut tokens = Vec::new();
    pieces.into_iter().for_each(|piece| decoder.feed(piece, &mut tokens));
    let end = decoder.finish(&mut tokens);
    (rows(&tokens), end.cut_off())
}

/// The tokens of `columns` that pass `filter`, or all. It checks that every way of reading them agrees.
fn tokens_in(columns: &Columns, filter: Option<&Filter>) -> Vec<Token> {
    assert!(columns.iter().map(TokenRef::key).eq(columns.keys().iter().copied()));
    assert_eq!(columns.last().map(TokenRef::token), columns.iter().last().map(TokenRef::token));
    let whole = |found: TokenRef| {
        let token = found.token();
        assert_eq!((found.key(), found.time()), (token.key(), token.time()));
        token
    };
    match filter {
        Some(filter) => columns.select(filter).map(whole).collect(),
        None => columns.iter().map(whole).collect(),
    }
}

fn decode_columns<'a>(
    mut decoder: ColumnDecoder,
    filter: Option<&Filter>,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> (Vec<Row>, Option<u64>) {
    let mut columns = Columns::new();
    let mut tokens = Vec::new();
    for piece in pieces {
        decoder.feed(piece, &mut columns);
        tokens.extend(tokens_in(&columns, filter));
    }
    let end = decoder.finish(&mut columns);
    tokens.extend(tokens_in(&columns, filter));
    (rows(&tokens), end.cut_off())
}

/// Fails with the first row that differs, and not with two long lists.
#[track_caller]
fn assert_same(found: &[Row], expected: &[Row], case: &str) {
    let at = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    assert_eq!(found.get(at), expected.get(at), "row {at} of {case}");
}
