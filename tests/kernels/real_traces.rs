//! Real traces, against the hashes of what an independent reader prints for them.

use std::io::Write;

use sha2::{Digest, Sha256};
use sqtt::{ColumnDecoder, Decoder, Header, Kernel, Record, Scanner};

fn hash(records: &[impl Record]) -> String {
    let mut text = Vec::new();
    for record in records {
        let time = record.known_time().map(|time| format!("{time},")).unwrap_or_default();
        writeln!(text, "{},{time}{},{:#x}", record.bit_offset(), record.kind(), record.raw()).unwrap();
    }
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn every_real_stream_gives_its_hashes_under_every_kernel() {
    let Some(traces) = crate::support::shared().map(|shared| shared.join("traces")) else { return };
    let table = std::fs::read_to_string(traces.join("expected.tsv")).unwrap();
    for line in table.lines().skip(1) {
        let [file, generation, .., scan_hash, tokens_hash] = line.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let bytes = std::fs::read(traces.join(file)).unwrap();
        let header = Header::detect(&bytes).unwrap();
        assert_eq!(header.arch().name(), generation, "{file}");
        let (start, mut first) = (header.first_token(), None);
        for &kernel in Kernel::available() {
            let (mut captures, mut tokens) = (Vec::new(), Vec::new());
            let mut scanner = Scanner::with_kernel(header.arch(), kernel).starting_at(start as u64);
            scanner.feed(&bytes[start..], &mut captures);
            scanner.finish(&mut captures);
            assert_eq!(hash(&captures), scan_hash, "{file} under {kernel}");

            let mut decoder = Decoder::with_kernel(header.arch(), kernel).starting_at(start as u64);
            decoder.feed(&bytes[start..], &mut tokens);
            decoder.finish(&mut tokens);

            let mut from_columns = Vec::new();
            let decoder = ColumnDecoder::with_kernel(header.arch(), kernel).starting_at(start as u64);
            let read = decoder.read(&bytes[start..], |columns| {
                from_columns.extend(columns.iter().map(|found| found.token()));
                std::io::Result::Ok(())
            });
            assert!(read.is_ok() && from_columns == tokens, "the columns of {file} under {kernel}");

            // Printing takes most of the time, so the other kernels are compared with the first.
            match &first {
                None => assert_eq!(hash(first.insert(tokens)), tokens_hash, "{file} under {kernel}"),
                Some(first) => assert!(tokens == *first, "{file} under {kernel}"),
            }
        }
    }
    assert_eq!(table.lines().skip(1).count(), 342);
}
