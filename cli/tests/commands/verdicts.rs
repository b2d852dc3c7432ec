//! A summary says "complete" only of a run that is, and blames the hardware only for what it reported.

use crate::run::Folder;
use crate::trace::Trace;

/// The exit status, the verdicts' names and the table, for a run whose engines have these files.
fn judge(engines: &[Vec<u8>]) -> (i32, Vec<String>, String) {
    let folder = Folder::new();
    for (engine, bytes) in engines.iter().enumerate() {
        folder.write(format!("d/7_1_shader_engine_{engine}_1.att"), bytes);
    }
    let [summary] = folder.run("summary d --format jsonl").json().try_into().unwrap();
    let names = summary["verdicts"].as_array().unwrap().iter().map(|verdict| verdict["name"].as_str().unwrap().into());
    let table = folder.run("summary d");
    (table.status.unwrap(), names.collect(), table.out + &table.err)
}

#[track_caller]
fn assert_verdict(engines: &[Vec<u8>], status: i32, name: &str, words: &str) {
    let (found_status, names, text) = judge(engines);
    assert_eq!((found_status, names), (status, vec![name.to_owned()]), "{text}");
    assert!(text.contains(words), "{words:?} in {text}");
}

/// As the hardware writes it: a whole number of lines.
fn padded(trace: Trace) -> Vec<u8> {
    let mut bytes = trace.bytes();
    bytes.resize(bytes.len().next_multiple_of(32), 0);
    bytes
}

#[test]
fn waves_that_do_not_pair() {
    assert_verdict(&[Trace::sample().start(0).start(0).end(0).bytes()], 0, "unpaired", "1 wave has no end");
    assert_verdict(&[Trace::sample().end(5).end(6).bytes()], 0, "unpaired", "2 waves have no start");
}

#[test]
fn an_engine_that_is_empty_or_stops_early() {
    let whole = Trace::sample().bytes();
    assert_verdict(&[Vec::new(), whole.clone()], 1, "unreadable", "engine 0 could not be read");
    assert_verdict(&[whole.clone(), vec![0; 999]], 1, "unreadable", "engine 1 could not be read");
    assert_verdict(&[whole, Trace::new().dispatch(0x7_1100, 64).bytes()], 0, "stops_early", "engine 1 stops before");
}

#[test]
fn zeros_that_cost_no_wave() {
    let holed = [padded(Trace::sample()), vec![0; 4096], Trace::sample().bytes()[8..].to_vec()].concat();
    assert_verdict(&[holed], 0, "blank", "bytes 320 to 4416 are all zero");
}

#[test]
fn two_traces_in_one_file() {
    assert_verdict(&[padded(Trace::sample()).repeat(2)], 1, "unreadable", "a second trace starts at byte 320");
    let mut other_settings = padded(Trace::sample());
    other_settings[4] ^= 0x20;
    assert_verdict(&[[padded(Trace::sample()), other_settings].concat()], 1, "unreadable", "starts at byte 320");
}
