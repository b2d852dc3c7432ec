//! The worked example on the backends' page is true.

use sqtt::{Decoder, Scanner};

use crate::naive::Naive;
use crate::{decode, scan};

const PAGE: &str = include_str!("../../scanner/kernel/README.md");

fn example_bytes() -> Vec<u8> {
    let line = PAGE.lines().skip_while(|line| *line != "```text").nth(1).unwrap();
    line.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

/// The cells of the line that starts with `title`.
fn cells(title: &str) -> Vec<&'static str> {
    PAGE.lines().find_map(|line| line.strip_prefix(title)).unwrap().split_whitespace().collect()
}

/// Runs each lane of four units from its entry count. Returns the cells of the page, and each lane's last count.
fn pass(lengths: &[u64], entries: &[u64]) -> (Vec<String>, Vec<u64>) {
    let mut cells = Vec::new();
    let mut exits = Vec::new();
    for (lane, &entry) in lengths.chunks(4).zip(entries) {
        let mut count = entry;
        for length in lane {
            let star = if count == 0 { "*" } else { "" };
            count = if count == 0 { length - 1 } else { count - 1 };
            cells.push(format!("{star}{count}"));
        }
        exits.push(count);
    }
    (cells, exits)
}

#[test]
fn the_second_pass_finds_the_starts_that_the_library_does() {
    let naive = Naive::new("gfx9");
    let bytes = example_bytes();
    let units = bytes.as_chunks::<2>().0;
    let written: Vec<_> = units.iter().map(|&unit| format!("{:04X}", u16::from_le_bytes(unit))).collect();
    assert_eq!(cells("unit  "), written);
    let lengths: Vec<_> = units.iter().map(|unit| naive.token(unit[0]).1 / 16).collect();
    assert_eq!(cells("length  "), lengths.iter().map(u64::to_string).collect::<Vec<_>>());

    let (first, exits) = pass(&lengths, &[0; 4]);
    assert_eq!(cells("pass 1  "), first);
    let (second, later_exits) = pass(&lengths, &[0, exits[0], exits[1], exits[2]]);
    assert_eq!(cells("pass 2  "), second);
    assert_eq!(later_exits, exits);

    let starred: Vec<_> =
        (0..).zip(&second).filter(|(_, cell)| cell.contains('*')).map(|(unit, _)| 16 * unit).collect();
    let (tokens, _) = decode(Decoder::new(naive.arch()), [&bytes[..]]);
    assert_eq!(tokens.iter().map(|token| token.bit_offset).collect::<Vec<_>>(), starred);
}

#[test]
fn the_table_has_the_tokens_that_the_library_finds() {
    let arch = Naive::new("gfx9").arch();
    let bytes = example_bytes();
    let (captures, _) = scan(Scanner::new(arch), [&bytes[..]]);
    let mut expected = Vec::new();
    let mut before = 0;
    for token in decode(Decoder::new(arch), [&bytes[..]]).0 {
        let time = token.time.unwrap();
        let scanned = if captures.iter().any(|capture| capture.bit_offset == token.bit_offset) { "yes" } else { "no" };
        expected.push(format!(
            "| {} | `{}` | {} | {time} | {scanned} |",
            token.bit_offset / 8,
            token.kind,
            time - before
        ));
        before = time;
    }
    let table = PAGE.lines().skip_while(|line| !line.starts_with("| Byte |")).skip(2);
    assert_eq!(table.take_while(|line| !line.is_empty()).collect::<Vec<_>>(), expected);
}
