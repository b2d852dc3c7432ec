//! Recognising streams.

use sqtt::Header;
use sqtt::generations::{gfx9, gfx10, gfx11, gfx12, mi400};

const KNOWN: [sqtt::Arch; 5] = [gfx9::ARCH, gfx10::ARCH, gfx11::ARCH, gfx12::ARCH, mi400::ARCH];

fn detect(word: u64) -> Result<Header, String> {
    Header::detect_among(&KNOWN, &word.to_le_bytes()).map_err(|error| error.to_string())
}

#[test]
fn the_low_16_bits_name_the_generation() {
    for word in 0..=0xFFFF {
        let expected = match (word & 0x1FFF, word >> 13, word & 0x7F, (word >> 7) & 0x3F) {
            (0 | 0x11, 4..=6, _, _) => Some((gfx9::ARCH, 8)),
            (_, _, 0x11, 1 | 2) => Some((gfx10::ARCH, 0)),
            (_, _, 0x11, 3) => Some((gfx11::ARCH, 0)),
            (_, _, 0x11, 4) => Some((gfx12::ARCH, 0)),
            (_, _, 0x11, 5) => Some((mi400::ARCH, 0)),
            _ => None,
        };
        let found = Header::detect_among(&KNOWN, &u64::to_le_bytes(word)).ok();
        assert_eq!(found.map(|header| (header.arch(), header.first_token())), expected, "{word:#x}");
    }
}

#[test]
fn a_header_has_fields() {
    let software = detect(0x0C0F_8011).unwrap();
    let fields: Vec<String> = software.fields().map(|field| field.to_string()).collect();
    assert_eq!(
        fields.join(" "),
        "legacy_version=17 version=4 simd_mask=15 target_cu=0 target_sa=0 se=3 double_buffer=0"
    );
    let token = detect(0x6890_0191).unwrap();
    assert_eq!((token.version(), token.field("version"), token.field("se")), (3, Some(3), None));
}

#[test]
fn errors_name_the_cause() {
    let known =
        "the known versions are 4/5/6 (gfx9, in a software header), 1/2 (gfx10), 3 (gfx11), 4 (gfx12), 5 (mi400)";
    assert_eq!(detect(0x11 | (40 << 7)).unwrap_err(), format!("unknown header version 40; {known}"));
    assert_eq!(detect(0x11 | (7 << 13)).unwrap_err(), format!("unknown header version 7; {known}"));
    assert!(detect(0x464C_457F).unwrap_err().contains("0x00000000464c457f is not how a thread trace starts"));
    assert_eq!(Header::detect(&[]).unwrap_err().to_string(), "the stream is empty");
    assert!(Header::detect(&[0x91, 1, 0]).unwrap_err().to_string().contains("3 of a header's 8 bytes"));
}
