//! What the rows hold, and that it depends on neither the format nor the threads.

use serde_json::{Value, json};

use crate::run::{Folder, LISTINGS};
use crate::trace::Trace;

#[test]
fn csv_starts_with_the_promised_columns() {
    let promised = [
        ("scan", "stream,bit_offset,kind,raw"),
        ("tokens", "stream,bit_offset,time,kind,raw"),
        ("info", "stream,arch,bytes,tokens,captures,last_time"),
        ("dispatches", "stream,bit_offset,time,entry,code_object,code_offset,size_x,size_y,size_z"),
        ("waves", "stream,engine,array,unit,simd,slot,start,end,dispatch"),
    ];
    for (listing, columns) in promised {
        assert!(Folder::new().run(&format!("{listing} a.att --format csv")).ok().out.starts_with(columns), "{listing}");
    }
}

#[test]
fn json_lines_hold_what_csv_holds() {
    let folder = Folder::new();
    for listing in LISTINGS {
        let csv = folder.run(&format!("{listing} a.att --format csv")).ok().csv();
        let json = folder.run(&format!("{listing} a.att --format JSONL")).ok().json();
        assert!(!csv.is_empty() && csv.len() == json.len(), "{listing}");
        for (row, object) in csv.iter().zip(json) {
            for (column, cell) in row {
                let value = match object.get(column).unwrap() {
                    Value::Null => String::new(),
                    Value::String(text) => text.clone(),
                    value => value.to_string(),
                };
                assert_eq!(*cell, value, "{listing} {column}");
            }
        }
    }
}

#[test]
fn json_gives_fields_by_name_and_raw_values_as_text() {
    let stream = Trace::new().register(0x1E, 0xFFFF_FFFF).bytes();
    let token = &Folder::new().run_piped("tokens - --format jsonl --kind reg", &stream).ok().json()[0];
    assert_eq!([&token["stream"], &token["raw"]], ["-", "0xffffffff001e8209"]);
    assert_eq!([&token["fields"]["addr"], &token["fields"]["data"]], [&json!(0x1E), &json!(u32::MAX)]);
}

#[test]
fn waves_leave_what_is_unknown_empty() {
    let folder = Folder::new();
    folder
        .write("se3.att", Trace::new().wait(5).end(7).start(1).wait(5).dispatch(0, 1).start(2).wait(5).end(1).bytes());
    let waves = folder.run("waves se3.att --format csv").ok().cells("engine slot start end dispatch");
    assert_eq!(waves, ["3 7  5 ", "3 1 5 15 ", "3 2 10  0"]);
}

#[test]
fn filters_keep_the_matching_rows_with_their_times() {
    let folder = Folder::new();
    let tokens = |filter: &str| folder.run(&format!("tokens a.att --format csv {filter}")).ok().cells("kind time");
    let ends = ["WAVE_END 440", "WAVE_END 500", "WAVE_END 1050", "WAVE_END 1050"];
    assert_eq!(tokens("--kind wave_end"), ends);
    assert_eq!(tokens("--kind WAVE_END --time 500..1050"), ends[1..2]);
    assert_eq!(tokens("--kind WAVE_END --time 500.."), ends[1..]);
    assert_eq!(
        tokens("--kind INST,WAVE_START --kind ISSUE --time ..128"),
        ["WAVE_START 100", "WAVE_START 120", "INST 127"]
    );
}

#[test]
fn forcing_the_generation_reads_a_stream_without_a_header() {
    let bare = [0xF0, 0x2F, 0x85, 0xFE, 0x07, 0, 0, 0, 0x01, 0, 0xA9, 0xEC, 0x74, 0xA2, 0x45, 0x02];
    let with_header = [&0xF8011_u64.to_le_bytes()[..], &bare].concat();
    let scan =
        |stream| Folder::new().run_piped("scan - --arch GFX9 --format csv", stream).ok().cells("bit_offset kind");
    assert_eq!([scan(&bare), scan(&with_header)], [["16 REG_CS"], ["80 REG_CS"]]);
}

#[test]
fn output_and_messages_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    for index in 0..150 {
        let repeats = if index == 70 { 12_000 } else { index % 7 };
        let trace =
            Trace::sample().repeat(repeats, |part| part.start(3).register(0xFF, 7).wait(9).end(3).register(1, 2));
        let bytes = match index % 40 {
            9 => Vec::new(),
            19 => trace.loss().bytes(),
            _ => trace.bytes(),
        };
        folder.write(format!("{index}.att"), bytes);
    }
    for listing in LISTINGS {
        let [one, many] = [1, 5].map(|threads| folder.run(&format!("{listing} . --threads {threads}")));
        assert!(one == many && one.status == Some(1), "{listing}");
    }
}

#[test]
fn folders_are_read_at_any_depth_in_natural_order() {
    let folder = Folder::new();
    let names = ["d/2/x.att", "d/10/.y.Att", "d/se2.ATT", "d/se03.att", "d/se10.att", "d/se99999999999999999999.rgp"];
    names.iter().rev().for_each(|name| folder.write(name, Trace::new().bytes()));
    folder.write("d/notes.txt", "not a trace");
    folder.write("d/folder.att/notes.json", "{}");
    let streams = folder.run("info d a.att --format csv").ok().cells("stream");
    assert_eq!(Vec::from_iter(streams.iter().map(|name| name.replace('\\', "/"))), [&names[..], &["a.att"]].concat());
}

#[test]
fn completions_and_manual_pages_know_the_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&format!("completions {shell}")).ok().out.contains("threads"), "{shell}");
    }
    assert!(folder.run("man").ok().out.contains(".TH sqtt 1"));
    folder.run("man -o pages").ok();
    assert!(std::fs::read_to_string(folder.path("pages/sqtt-tokens.1")).unwrap().contains(r"\-\-kind"));
}

#[test]
fn a_csv_cell_that_a_spreadsheet_would_run_gets_an_apostrophe() {
    let folder = Folder::new();
    for name in ["=1+1.att", "+a.att", "-a.att", "@a.att"] {
        folder.write(name, Trace::sample().bytes());
        assert_eq!(folder.run(&format!("info --format csv -- {name}")).ok().cells("stream"), [format!("'{name}")]);
        assert_eq!(folder.run(&format!("info --format jsonl -- {name}")).ok().json()[0]["stream"], name);
    }
    assert_eq!(folder.run_piped("info - --format csv", &Trace::sample().bytes()).ok().cells("stream"), ["-"]);
}
