//! The data in the page of `sqtt report`. `.ci/page` drives the page itself in a browser.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::run::Folder;
use crate::support::shared;
use crate::trace::Trace;

fn data(html: &str) -> Value {
    let (_, rest) = html.split_once(r#"<script id="data" type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn the_marks_of_a_short_trace_are_its_records() {
    let folder = Folder::new();
    for file in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/matmul")).unwrap().map(Result::unwrap)
    {
        folder.write(Path::new("sample").join(file.file_name()), fs::read(file.path()).unwrap());
    }
    let data = data(&folder.run("report sample -o -").ok().out);
    let traced = &data["runs"][0]["kernels"][0]["traced"];
    let mut marks = Vec::new();
    for wave in list(&traced["sample"]) {
        let mut row = 0;
        let mut end = wave["start"].as_i64().unwrap();
        for mark in list(&wave["marks"]).chunks(4) {
            let [step, gap, stall, duration] = [0, 1, 2, 3].map(|at| mark[at].as_i64().unwrap());
            row += step;
            let address = traced["rows"][row as usize][0].as_str().unwrap();
            marks.push(format!("{} {} {} {stall} {duration} 0x{address}", wave["simd"], wave["slot"], end + gap));
            end += gap + duration;
        }
    }
    let mut records =
        folder.run("instructions sample --format csv").ok().cells("simd slot time stall duration address");
    marks.sort();
    records.sort();
    assert!(!marks.is_empty() && marks == records);
}

#[test]
fn a_long_trace_keeps_its_slowest_and_its_first_waves() {
    let wave = |trace: Trace, life| trace.start(0).valu(0).wait(life).end(0).wait(10);
    let usual = |trace: Trace| trace.repeat(10_000, |trace| wave(trace, 100));
    let trace = usual(wave(usual(Trace::new().dispatch(0x1000, 64)), 7777));
    let folder = Folder::new();
    let data = data(&folder.run_piped("report - -o -", &trace.bytes()).ok().out);
    let traced = &data["runs"][0]["kernels"][0]["traced"];
    let sample = list(&traced["sample"]);
    assert_eq!((&traced["waves"], &sample[0]["life"], sample.len()), (&20_001.into(), &7777.into(), 256));
    assert!(sample[1..].iter().zip(0..).all(|(wave, number)| wave["start"] == 110 * number));
}

#[test]
fn the_verdicts_are_the_summarys() {
    let folder = Folder::new();
    let begun = || Trace::new().dispatch(0x1000, 64).start(0).wait(9);
    let traces = [
        Trace::new().wait(9),
        Trace::new().register(7, 1),
        Trace::new().dispatch(0x1000, 64),
        begun().end(0),
        begun().valu(0).end(0),
        begun().valu(0),
        begun().valu(0).loss().start(0).wait(9).end(0).start(1),
    ];
    for trace in traces {
        folder.write("a.att", trace.bytes());
        let summary = folder.run("summary a.att").out;
        let data = data(&folder.run("report a.att -o -").ends(0, &[]).out);
        let verdicts =
            Vec::from_iter(list(&data["runs"][0]["verdicts"]).iter().map(|verdict| verdict["text"].as_str().unwrap()));
        assert_eq!(verdicts, Vec::from_iter(summary.lines().filter_map(|line| line.strip_prefix("  verdict    "))));
    }
}

#[cfg(unix)]
#[test]
fn source_comes_only_from_under_the_root() {
    let Some(shared) = shared() else { return };
    let capture = shared.join("traces/pair/wide-loads");
    let [trace, listing] = ["3467310_9803_shader_engine_0_6.att", "ui_output_agent_9803_dispatch_6/code.json"];
    let folder = Folder::new();
    let outside = folder.path("outside.h");
    let named = [
        ("/build/src/k.hip:2", Some("inner\r\nfile")),
        ("C:\\build\\k.hip:1", Some("outer")),
        (&format!("{}:1", outside.display()), None),
        ("src/../../outside.h:1", None),
        ("link.h:1", None),
        ("/build/short.h:9", None),
    ];
    let mut json: Value = serde_json::from_slice(&fs::read(capture.join(listing)).unwrap()).unwrap();
    named.iter().enumerate().for_each(|(row, (source, _))| json["code"][row + 1][3] = (*source).into());
    folder.write(listing, json.to_string());
    folder.write(trace, fs::read(capture.join(trace)).unwrap());
    for (name, text) in [
        ("outside.h", "private"),
        ("root/src/k.hip", "\u{feff}inner\r\nfile"),
        ("root/k.hip", "outer"),
        ("root/short.h", "x"),
    ] {
        folder.write(name, text);
    }
    std::os::unix::fs::symlink(&outside, folder.path("root/link.h")).unwrap();

    let texts = |html: &str| {
        Vec::from_iter(list(&data(html)["files"]).iter().map(|file| file["text"].as_str().map(String::from)))
    };
    let page = folder.run(&format!("report {trace} --source-root root -o -")).ends(0, &["short.h has no line 9"]).out;
    assert_eq!(texts(&page), named.map(|(_, text)| text.map(String::from)));
    assert_eq!(texts(&folder.run(&format!("report {trace} -o -")).ok().out), [const { None }; 6]);
    folder
        .run(&format!("report {trace} --source-root ui_output_agent_9803_dispatch_6 -o -"))
        .ends(0, &["none of the 6 files"]);
}

#[test]
fn a_page_is_written_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.run("report absent.att -o page.html").ends(1, &["absent.att"]);
    folder.run("report a.att --against absent.att -o page.html").ends(1, &["absent.att"]);
    folder.run("report a.att --source-root a.att -o page.html").ends(1, &["a.att as the source root"]);
    folder.run("report absent.att --against a.att -o a.att").ends(2, &["is an input"]);
    assert_eq!(folder.names(), ["a.att"]);
    folder.run("report a.att absent.att -o page.html").ends(1, &["absent.att"]);
    assert_eq!(list(&data(&fs::read_to_string(folder.path("page.html")).unwrap())["runs"][0]["kernels"]).len(), 2);
}
