//! Files that try to use up time or memory.

use super::pack::{Chunk, Rgp, elf, pickle, rdf, sqtt_event};
use super::*;

#[track_caller]
fn assert_refused(file: &[u8], limit: &str) {
    assert_has(&open(file).last().unwrap().unwrap_err().to_string(), &["at byte ", "over the limit of", limit]);
}

#[test]
fn a_pickle_is_held_to_its_limits() {
    assert_refused(&pickle(&[vec![b'('; 1 << 16]]), "nesting");
    assert_refused(&pickle(&[b"Nr\xFF\xFF\xFF\xFF".into()]), "memo");
    assert_refused(&pickle(&[vec![b'N'; 1 << 22]]), "stack");
}

#[test]
fn deep_shared_and_cyclic_values_cost_nothing() {
    let deep = [b"N".to_vec(), vec![0x85; 200_000]].concat();
    let doubling = b"2\x86".repeat(1000);
    let cyclic = [b"}\x94".to_vec(), pack::text("props"), b"h\0s".to_vec()].concat();
    let file = pickle(&[deep, doubling, cyclic, sqtt_event(0, &stream(GFX12, 1))]);
    assert_eq!(lines(open(&file)), ["file#0 gfx12 se0 64x1"]);
}

#[test]
fn a_length_in_a_file_is_never_allocated() {
    let found = lines(open(&pickle(&[b"\x8E\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF".into()])));
    assert_has(&found.concat(), &["cut off"]);

    let chunk = Chunk::stream(0, 12, &stream(GFX12, 1)).compressed();
    assert_refused(&rdf(&[Chunk { decompressed_len: u64::MAX, ..chunk.clone() }]), "times the file's size");
    let huge_window = b"\x28\xB5\x2F\xFD\x00\xA0\x01\0\0".to_vec();
    assert_has(&lines(open(&rdf(&[Chunk { data: huge_window, ..chunk }]))).concat(), &["over the limit of 32 MiB"]);
}

#[test]
fn streams_that_share_bytes_count_them_each_time() {
    let file = Rgp::new().descriptor(0, 0, 6).data(0, &vec![0xF0; 1 << 20]);
    let file = (0..1100).fold(file, |file, _| file.chunk(2, 0, &pack::words(&[112, 1 << 20])));
    assert_refused(&file.0, "times the file's size");
}

#[test]
fn chunks_and_errors_are_counted() {
    let empty_chunks = |kind, count| [Rgp::new().0, pack::words(&[kind, 0, 16, 0]).repeat(count)].concat();
    assert_refused(&empty_chunks(7, (1 << 18) + 1), "chunks");
    assert_refused(&empty_chunks(2, 1000), "errors");
    assert_eq!(open(&empty_chunks(2, 1000)).count(), 101);
}

#[cfg(feature = "disasm")]
#[test]
fn a_capture_that_is_opened_for_its_code_gives_a_bounded_number_of_objects() {
    let program = pack::event("ProfileProgramEvent", &[("device", pack::text("AMD")), ("lib", pack::bytes(b"code"))]);
    for (programs, errors) in [(1 << 17, 0), ((1 << 17) + 1, 1)] {
        let code = Opener::new().read_code("file", &pickle(&[program.repeat(programs)])[..]);
        assert_eq!((code.objects().len(), code.errors().len()), (1 << 17, errors));
        code.errors().iter().for_each(|error| assert_has(&error.to_string(), &["limit of 131072 code objects"]));
    }
}

#[test]
fn a_symbol_that_would_demangle_to_terabytes_stays_mangled() {
    let digits = |number| char::from_digit(number, 36).unwrap().to_ascii_uppercase();
    let doublings: String = (0..35).map(|step| format!("S_IS{0}_S{0}_E", digits(step))).collect();
    let symbol = format!("_Z1f1AIiiE{doublings}");
    let file = Rgp::new().database(&[elf(&[(&symbol, 0, 4)])], true).loads(&[(0, 0)]).data(0, &stream(GFX12, 0));
    let stream = open(&file.0).next().unwrap().unwrap();
    assert_eq!(stream.kernel_names().get(0, None).as_deref(), Some(&*symbol));
}
