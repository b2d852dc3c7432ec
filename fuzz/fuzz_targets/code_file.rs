//! The files that code comes in: their wrappers, their functions and their source lines.

#![no_main]

use std::io::Cursor;

use sqtt::code::Listing;
use sqtt::code::isa::Target;
use sqtt::container::Opener;

/// More only makes the fuzzer slow.
const MOST_ROWS: usize = 64;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = Opener::new().read_code("fuzz", bytes);
    assert!(file.errors().iter().all(|error| error.to_string().starts_with("fuzz: ")));
    let may_be_listing =
        bytes.contains(&b'{') || bytes.starts_with(b"\x1F") || bytes.windows(2).any(|two| two == b"\x28\xB5");
    assert!(may_be_listing || !file.objects().is_empty() || !file.errors().is_empty());
    for object in file.objects().iter().take(4) {
        let target = object.target().unwrap_or(Target::all().next().unwrap());
        for function in object.functions().unwrap_or_default().iter().take(8) {
            let listing = function.listing(target).unwrap();
            let is_followed =
                |rows: &[sqtt::code::Row]| rows[0].address().wrapping_add(rows[0].size().into()) == rows[1].address();
            assert!(listing.rows().windows(2).all(is_followed));
            check_lines(&listing);
        }
    }

    let opener = Opener::new().force_arch(sqtt_fuzz::arch(0)).with_code([file]);
    let stream = opener.read("trace", Cursor::new([0xF0; 8])).next().unwrap().unwrap();
    for (offset, marked) in [(0x1600, None), (0x1700, Some((3, 0x1700)))] {
        for found in stream.code().listings(0x7F00_0000 + offset, marked).flatten() {
            assert_eq!(found.load_base().wrapping_add(found.address()), 0x7F00_0000 + offset);
            check_lines(found.listing());
        }
    }
});

fn check_lines(listing: &Listing) {
    listing.faults();
    for index in 0..listing.rows().len().min(MOST_ROWS) {
        let line = listing.source(index);
        assert_eq!(line, listing.frames(index).first().and_then(|frame| frame.line()));
        assert!(line.is_none_or(|line| line.line() > 0 && line.text().is_none_or(|text| !text.contains('\n'))));
    }
}
