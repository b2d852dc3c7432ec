//! The encoder, against bytes from real traces and against the decoder.

use sqtt::{Arch, Decoder, Encoder, Token};

fn encoder(name: &str) -> Encoder {
    Encoder::new(name.parse().unwrap())
}

fn decode(arch: Arch, bytes: &[u8]) -> Vec<Token> {
    let (mut decoder, mut tokens) = (Decoder::new(arch), Vec::new());
    decoder.feed(bytes, &mut tokens);
    assert_eq!(decoder.finish(&mut tokens).cut_off(), None);
    tokens
}

#[test]
fn it_writes_the_bytes_that_hardware_does() -> Result<(), sqtt::EncodeError> {
    let mut rdna3 = encoder("gfx11");
    rdna3.wait(76).token("MISC", &[])?.token("REG", &[("me", 1), ("addr", 0xC200), ("data", 0x4002_0000)])?;
    rdna3.wait(1921).token("TIMESTAMP", &[])?;
    assert_eq!(rdna3.finish(), [0x51, 0x26, 0, 0x09, 0x02, 0, 0xC2, 0, 0, 0x02, 0x40, 0x01, 0x10, 0x78, 0, 0, 0]);

    let mut cdna = encoder("gfx9");
    cdna.wait(1020).token("MISC", &[("kind", 1)])?.token("TIMESTAMP", &[("value", 0x245_A274_ECA9)])?;
    cdna.token("REG_CS", &[("me_raw", 1), ("addr", 0x7F), ("data", 7)])?;
    assert_eq!(cdna.time(), 1016);
    assert_eq!(cdna.finish(), [0xF0, 0x2F, 1, 0, 0xA9, 0xEC, 0x74, 0xA2, 0x45, 0x02, 0x85, 0xFE, 7, 0, 0, 0]);
    Ok(())
}

#[test]
fn any_token_comes_back_with_its_fields_and_its_time() {
    let mut random = fastrand::Rng::with_seed(2);
    for &arch in Arch::all() {
        let (mut encoder, mut written) = (Encoder::new(arch), Vec::new());
        // A reset changes the times of tokens already written.
        let kinds: Vec<_> =
            arch.kinds().filter(|kind| !["UNKNOWN", "NOP", "TIMESTAMP"].contains(&kind.name())).collect();
        for _ in 0..3000 {
            let (kind, bits) = (kinds[random.usize(..kinds.len())], random.u32(..14));
            let field = (["data", "wave", "pc", "id"][random.usize(..4)], random.u64(..16));
            let (before, cycles) = (encoder.time(), 4 * random.u64(..1 << bits));
            encoder.wait(cycles);
            let field = encoder.token(kind.name(), &[field]).is_ok().then_some(field);
            if field.is_none() {
                encoder.token(kind.name(), &[]).unwrap();
            }
            // Only a token with a bias or a table of deltas can be late.
            let slack = if ["TIME", "VALU_INST"].contains(&kind.name()) { 4 } else { 0 };
            assert!((cycles..=cycles + slack).contains(&(encoder.time() - before)), "{arch} {kind} after {cycles}");
            written.push((encoder.bit_offset(), kind, encoder.time(), field));
            if random.bool() {
                let _ = encoder.continuation(random.u8(..));
            }
        }
        let mut tokens = decode(arch, &encoder.finish()).into_iter();
        for (end, kind, time, field) in written {
            let token = tokens.find(|token| token.bit_offset() + u64::from(token.bit_len()) == end).unwrap();
            assert_eq!((token.kind(), token.time()), (kind, time), "{arch}");
            assert!(field.is_none_or(|(name, value)| arch.field(name).unwrap().get(&token) == Some(value)));
        }
    }
}

#[test]
fn a_long_wait_takes_few_tokens() {
    for name in ["gfx9", "gfx10", "gfx11", "gfx12", "mi400"] {
        let arch = name.parse().unwrap();
        let mut encoder = Encoder::with_header(arch).unwrap();
        let expected = encoder.time() + (1 << 38);
        encoder.wait(1 << 38).token("WAVE_END", &[]).unwrap();
        let trace = crate::read::Trace::new(encoder.finish());
        assert!(trace.bytes.len() < 64, "{name}");
        assert_eq!(trace.tokens().last().unwrap().time(), expected, "{name}");
    }
}

#[test]
fn a_token_is_not_mistaken_for_a_continuation() -> Result<(), sqtt::EncodeError> {
    for name in ["gfx12", "mi400"] {
        let mut encoder = encoder(name);
        encoder.token("WAVE_START_EXT", &[])?.continuation(0x7F)?.token("REG", &[("data", 5)])?;
        let tokens = decode(name.parse().unwrap(), &encoder.finish());
        assert_eq!((tokens.last().unwrap().kind().name(), tokens.last().unwrap().time()), ("REG", 0));
    }
    Ok(())
}

#[test]
fn what_cannot_be_written_is_refused_with_the_cause() {
    let refusal = |kind, fields: &[(&str, u64)]| encoder("gfx11").token(kind, fields).err().unwrap().to_string();
    assert_eq!(refusal("PERF", &[]), r#"gfx11 has no token "PERF""#);
    assert_eq!(refusal("REG", &[("cu", 0)]), r#"gfx11's REG has no field "cu""#);
    assert_eq!(refusal("REG", &[("pipe", 4)]), r#"0x4 does not fit "pipe" of gfx11's REG"#);
    assert_eq!(
        refusal("WAVE_START", &[("is_ext", 1)]),
        "with these fields, gfx11's WAVE_START would be read as another token"
    );
    assert!(encoder("gfx11").continuation(0).is_err());
    let endless = encoder("gfx9").wait(u64::MAX).token("INST", &[]).err().unwrap();
    assert!(endless.to_string().starts_with("gfx9 has no token that lets"));
}
