//! The few shapes that the picture is made of.

use std::fmt::{self, Write};

pub(super) const WIDTH: f64 = 1000.0;

const STYLE: &str = "text{font:12px 'DejaVu Sans',Verdana,sans-serif;fill:#24292f}\
    .title{font-size:14px;font-weight:bold}.note,.middle,.left,.right{fill:#57606a}\
    .middle{text-anchor:middle}.left,.right{font-size:11px}.right{text-anchor:end}";

/// How a text is set, and which of its points is given.
#[derive(Clone, Copy)]
pub(super) enum Style {
    Title,
    Plain,
    Note,
    Middle,
    Left,
    Right,
}

#[derive(Default)]
pub(super) struct Canvas {
    shapes: String,
    /// How far down the picture has come.
    pub(super) y: f64,
}

impl Canvas {
    fn add(&mut self, shape: fmt::Arguments) {
        writeln!(self.shapes, "{shape}").expect("a string takes any text");
    }

    pub(super) fn text(&mut self, x: f64, y: f64, style: Style, text: &str) {
        let class = ["title", "plain", "note", "middle", "left", "right"][style as usize];
        self.add(format_args!(r#"<text x="{x:.1}" y="{y:.1}" class="{class}">{}</text>"#, escaped(text)));
    }

    /// A text that reads upwards, centred on the point.
    pub(super) fn upright(&mut self, x: f64, y: f64, text: &str) {
        let text = escaped(text);
        self.add(format_args!(r#"<text transform="translate({x} {y:.1}) rotate(-90)" class="middle">{text}</text>"#));
    }

    pub(super) fn rectangle(&mut self, x: f64, y: f64, width: f64, height: f64, colour: &str) {
        self.add(format_args!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width}" height="{height:.1}" fill="{colour}"/>"#));
    }

    /// Columns of equal width that stand side by side on the line `base`.
    pub(super) fn columns(&mut self, left: f64, base: f64, width: f64, heights: &[f64], colour: &str) {
        // Tenths of a pixel, so that neighbours that look alike are drawn as one.
        let tenths: Vec<i32> = heights.iter().map(|height| (height * 10.0).round() as i32).collect();
        if tenths.iter().all(|&height| height == 0) {
            return;
        }
        let mut outline = String::new();
        let mut level = 0;
        for run in tenths.chunk_by(|a, b| a == b) {
            outline += &format!("v{}h{}", f64::from(level - run[0]) / 10.0, run.len() as f64 * width);
            level = run[0];
        }
        self.add(format_args!(r#"<path fill="{colour}" d="M{left} {base:.1}{outline}V{base:.1}z"/>"#));
    }

    pub(super) fn finish(self) -> String {
        let height = self.y.ceil();
        let shapes = self.shapes;
        let size = format!(r#"width="{WIDTH}" height="{height}""#);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {WIDTH} {height}\">\n\
             <style>{STYLE}</style>\n<rect {size} fill=\"#fff\"/>\n{shapes}</svg>\n"
        )
    }
}

/// XML has no way to write most control characters, nor the last two code points of the first plane.
fn escaped(text: &str) -> String {
    let legal = text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}");
    html_escape::encode_text(&legal).into_owned()
}
