//! Fields, read from the bytes of real traces whose meaning is known from outside the specs.

use std::collections::BTreeSet;
use std::fs;

use sqtt::generations::{gfx9, gfx11, gfx12, mi400};
use sqtt::{Header, RecentWaves, Token};

use crate::{decode, support};

fn listed(token: &Token) -> String {
    Vec::from_iter(token.fields().map(|field| field.to_string())).join(" ")
}

#[test]
fn the_start_of_a_gfx950_stream() {
    use gfx9::enums::MiscKind;
    use gfx9::tokens::{Misc, RegCs, Timestamp};

    let bytes = b"\xf0\x2f\x00\x60\x01\x00\xa9\xec\x74\xa2\x45\x02\x85\xfe\x07\x00\x00\x00";
    let [reset, sync, stamp, write] = decode(gfx9::ARCH, bytes)[..] else { panic!("four tokens") };
    assert_eq!(Misc::new(&reset).map(|misc| (misc.kind(), misc.tm())), Some((MiscKind::TimeReset, 255)));
    assert_eq!((reset.kind(), reset.time()), (gfx9::kinds::MISC, 1016));
    assert_eq!(listed(&sync), "sh=0 kind=surface_sync");
    assert_eq!(Timestamp::new(&stamp).unwrap().value(), 0x245_A274_ECA9);
    assert_eq!(format!("{:?}", RegCs::new(&write).unwrap()), "RegCs { pipe: 0, me_raw: 1, addr: 127, data: 7 }");
}

#[test]
fn the_start_of_a_gfx1100_stream() {
    use gfx11::tokens::{Header, Reg, Timestamp};

    let bytes =
        b"\x91\x01\x90\x68\0\0\0\0\x51\x26\0\x09\x02\0\xc2\0\0\x02\x40\x01\x10\x78\0\0\0\x09\x82\x1e\0\x01\0\0\0";
    let tokens = decode(gfx11::ARCH, bytes);
    assert_eq!(Vec::from_iter(tokens.iter().map(Token::time)), [0, 76, 76, 1997, 1997]);
    assert_eq!(Header::new(&tokens[0]).unwrap().version(), 3);
    assert_eq!(Timestamp::new(&tokens[3]).map(|stamp| (stamp.rt(), stamp.value())), Some((false, 1921)));
    let writes = tokens.iter().filter_map(Reg::new).map(|reg| (reg.cs(), reg.addr(), reg.data()));
    assert_eq!(Vec::from_iter(writes), [(false, 0xC200, 0x4002_0000), (true, 0x1E, 1)]);

    let by_name = |name| Vec::from_iter(tokens.iter().map(|token| gfx11::ARCH.field(name).unwrap().get(token)));
    assert_eq!(by_name("addr"), [None, None, Some(0xC200), None, Some(0x1E)]);
    assert_eq!(by_name("tm"), [None, Some(76), Some(0), Some(1921), Some(0)]);
    assert!(gfx11::ARCH.field("cluster_id").is_none());
}

#[test]
fn another_generations_token_has_no_view_and_no_field() {
    let token = decode(gfx11::ARCH, b"\x09\x02\0\xc2\0\0\x02\x40")[0];
    assert_eq!(token.kind(), gfx12::kinds::REG);
    assert_eq!(gfx12::tokens::Reg::new(&token), None);
    assert_eq!(gfx12::ARCH.field("addr").unwrap().get(&token), None);
}

#[test]
fn fields_past_bit_64_are_read_also_mid_byte() {
    let pc = 0x7E_DCBA_9876_5432;
    let token: u128 = 0b010_0001 | (9 << 11) | (pc << 16) | (1 << 71);
    for shift in [0, 4] {
        let token = decode(gfx12::ARCH, &(token << shift).to_le_bytes())[0];
        let view = gfx12::tokens::NewPc::new(&token).unwrap();
        assert_eq!((view.wave(), view.pc(), view.err()), (9, pc as u64, true));
        assert_eq!(gfx12::ARCH.field("pc").unwrap().get(&token), Some(pc as u64));
    }
}

#[test]
fn enums_keep_every_value() {
    use gfx12::enums::InstOp;

    assert_eq!([0x13, 0x1E, 0x07].map(InstOp::new), [InstOp::Barrier, InstOp::FlatWrite(0x1E), InstOp::Unknown(7)]);
    assert_eq!([0x13, 0x1E, 0x07].map(|op| InstOp::new(op).name()), [Some("barrier"), Some("flat_write"), None]);
    assert!((0..300).all(|op| InstOp::new(op).value() == op));
}

#[test]
fn mi400_finds_a_valu_wave_in_the_list_of_recent_waves() {
    let inst = |wave: u32, op: u32| (0b0010 | (wave << 7) | (op << 12)).to_le_bytes()[..3].to_vec();
    let valu = |index: u8| vec![0b011 | (index << 4)];
    let steps = [
        (valu(0), None),
        (inst(1, 10), None),
        (inst(2, 14), None),
        (inst(9, 15), None), // not a vector instruction
        (inst(3, 0x10C), None),
        (valu(3), Some(3)),  // 3 2 1
        (valu(8), Some(1)),  // 1 3 2
        (valu(7), Some(3)),  // 3 1 2
        (inst(2, 11), None), // 2 3 1
        (inst(4, 10), None),
        (inst(5, 10), None),
        (inst(6, 10), None), // 6 5 4 2 3, and 1 is dropped
        (valu(15), Some(3)), // 3 6 5 4 2
        (valu(12), Some(4)),
    ];
    let (bytes, expected): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    let mut recent = RecentWaves::new(mi400::ARCH).unwrap();
    assert_eq!(Vec::from_iter(decode(mi400::ARCH, &bytes.concat()).iter().map(|token| recent.follow(token))), expected);
    assert!(RecentWaves::new(gfx12::ARCH).is_none());
}

/// The tokens of one real capture of a matrix product.
fn real(chip: &str) -> Option<Vec<Token>> {
    let bytes = fs::read(support::shared()?.join(format!("traces/tinygrad/{chip}/gemm0_k0_se0_0.att"))).unwrap();
    let header = Header::detect(&bytes).unwrap();
    Some(decode(header.arch(), &bytes[header.first_token()..]))
}

fn field(token: &Token, name: &str) -> Option<u64> {
    token.fields().find(|field| field.name() == name).map(|field| field.value())
}

#[test]
fn real_dispatches_have_their_known_registers() {
    // The initiator, and what was written to RSRC1 and RSRC2, the compute registers 0x12 and 0x13.
    let known = [
        ("gfx950", 0x825, 0x00AF_0042, 0x81C4),
        ("gfx1100", 0x8045, 0xC0BF_0081, 0x819C),
        ("gfx1200", 0x8045, 0x400F_0041, 0x8184),
    ];
    for (chip, initiator, rsrc1, rsrc2) in known {
        let Some(tokens) = real(chip) else { return };
        let writes: BTreeSet<_> =
            tokens.iter().filter_map(|token| Some((field(token, "addr"), field(token, "data")?))).collect();
        let trigger = if chip == "gfx950" { Some(0) } else { None };
        for write in [(trigger, initiator), (Some(0x12), rsrc1), (Some(0x13), rsrc2)] {
            assert!(writes.contains(&write), "{chip} has no write {write:x?}");
        }
    }
}

#[test]
fn real_waves_end_where_they_started() {
    for chip in ["gfx950", "gfx1100", "gfx1200"] {
        let Some(tokens) = real(chip) else { return };
        let place = |token| ["sh", "sa", "cu", "wgp", "simd", "wave"].map(|name| field(token, name));
        let (mut running, mut ended) = (BTreeSet::new(), 0);
        for token in &tokens {
            if token.kind() == "WAVE_START" {
                assert!(running.insert(place(token)), "{chip}: {}", listed(token));
                // The kernel's workgroup is 16 lanes, and wave32 launches add 95.
                assert_eq!(field(token, "count"), Some(if chip == "gfx950" { 16 } else { 95 + 16 }));
            } else if token.kind() == "WAVE_END" {
                assert!(running.remove(&place(token)), "{chip}: {}", listed(token));
                ended += 1;
            }
        }
        assert!(running.is_empty() && ended > 1, "{chip}: {ended} waves ended, and {} did not", running.len());
    }
}
