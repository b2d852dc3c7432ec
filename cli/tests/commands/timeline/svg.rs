//! What a picture shows.

use std::fs;

use super::{one_wave, with_clock};
use crate::run::Folder;
use crate::trace::Trace;

struct Picture {
    len: usize,
    texts: Vec<String>,
    /// The colour and the area of each outline, in the order of drawing.
    areas: Vec<(String, f64)>,
}

impl Picture {
    fn read(folder: &Folder) -> Self {
        let svg = fs::read_to_string(folder.path("out.svg")).unwrap();
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
        let document = roxmltree::Document::parse(&svg).unwrap();
        let tagged = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
        let outline =
            |path: roxmltree::Node| (path.attribute("fill").unwrap().into(), area(path.attribute("d").unwrap()));
        let texts = tagged("text").map(|text| text.text().unwrap().into()).collect();
        Self { len: svg.len(), texts, areas: tagged("path").map(outline).collect() }
    }

    fn of(folder: &Folder, inputs: &str) -> Self {
        folder.run(&format!("timeline {inputs} -o out.svg")).ends(0, &[]);
        Self::read(folder)
    }

    fn says(&self, words: &str) -> bool {
        self.texts.iter().any(|text| text.contains(words))
    }
}

/// Of an outline that goes up or down, then right, and so on.
fn area(outline: &str) -> f64 {
    let steps = outline.split_once('V').unwrap().0.split('v').skip(1).map(|step| step.split_once('h').unwrap());
    let (mut height, mut area) = (0.0, 0.0);
    for (down, right) in steps {
        height -= down.parse::<f64>().unwrap();
        area += height * right.parse::<f64>().unwrap();
    }
    area
}

#[test]
fn each_kernel_has_a_colour_and_an_area_in_proportion() {
    let folder = Folder::new();
    let second = one_wave(Trace::new()).dispatch(0x2000, 64).wait(500).start(0).start(1).wait(3000).end(0).end(1);
    folder.write("a.att", second.bytes());
    let picture = Picture::of(&folder, "a.att");
    for words in [
        "kernel at 0x1000 (1 wave)",
        "kernel at 0x2000 (2 waves)",
        "peak 2, mean 1.6",
        "up to 2 waves per SIMD",
        "cycles",
    ] {
        assert!(picture.says(words), "{words} in {:?}", picture.texts);
    }
    let [(first_colour, first), (second_colour, second)] = &picture.areas[..] else { panic!("{:?}", picture.areas) };
    assert!(first_colour != second_colour && (second / first - 3.0).abs() < 0.01, "{:?}", picture.areas);
}

#[test]
fn engines_are_summed_only_on_a_shared_clock() {
    let folder = Folder::new();
    folder.write("run/se0.att", with_clock(100, 10, one_wave, 3000));
    folder.write("run/se1.att", with_clock(150, 10, one_wave, 3000));
    let picture = Picture::of(&folder, "run");
    assert!(picture.says("all engines") && picture.says("microseconds") && !picture.says("cycles"));

    folder.write("run/se1.att", one_wave(Trace::new()).bytes());
    let picture = Picture::of(&folder, "run");
    assert!(!picture.says("all engines") && picture.says("cycles within each engine") && picture.says("not moments"));
}

#[test]
fn its_size_does_not_follow_the_trace() {
    let folder = Folder::new();
    let kernel = |trace: Trace, number: u64| trace.dispatch(number << 8, 64).wait(number).start(0).wait(99).end(0);
    let sizes = [10, 300].map(|rounds| {
        folder.write("a.att", Trace::new().repeat(rounds, |trace| (1..50).fold(trace, kernel)).bytes());
        Picture::of(&folder, "a.att")
    });
    assert!(sizes.iter().all(|picture| picture.len < 40_000 && picture.says("other kernels")));

    (0..20).for_each(|number| folder.write(format!("many/{number}.att"), Trace::sample().bytes()));
    folder.run("timeline many -o out.svg").ends(0, &["8 busiest of 20"]);
    assert!(Picture::read(&folder).says("8 busiest of 20"));
}

#[test]
fn what_is_missing_is_said() {
    let folder = Folder::new();
    folder.write("a.att", Trace::new().end(3).loss().start(0).bytes());
    let picture = Picture::of(&folder, "a.att");
    assert!(
        ["1 with no end", "1 more with no start", "data lost", "unknown dispatch"]
            .iter()
            .all(|words| picture.says(words))
    );

    folder.write("a.att", Trace::new().bytes());
    folder.run("timeline a.att -o out.svg").ends(0, &["no waves"]);
    assert!(Picture::read(&folder).says("0 waves"));
}

#[cfg(unix)]
#[test]
fn a_name_stays_text() {
    let folder = Folder::new();
    folder.write("odd/<b>&\x1b\".att", Trace::sample().bytes());
    assert!(Picture::of(&folder, "odd").says("odd/<b>&\u{FFFD}\".att"));
}
