//! The analyses follow a spec's roles, whatever the shape of its tokens.

use sqtt::{Cutter, Decoder, Dispatch, Dispatches, Encoder, Health, Synth, Wave, Waves};

use crate::generations::roomy::ARCH;

fn read(trace: &[u8]) -> (Vec<Dispatch>, Vec<Wave>) {
    let (mut decoder, mut tokens, mut health) = (Decoder::new(ARCH), Vec::new(), Health::new());
    decoder.feed(trace, &mut tokens);
    decoder.finish(&mut tokens);
    health.push(&tokens);
    assert_eq!(health, Health::new());
    let (mut waves, mut found) = (Waves::new(ARCH), (Vec::new(), Vec::new()));
    Dispatches::new(ARCH).push(&tokens, &mut found.0);
    waves.push(&tokens, &mut found.1);
    waves.finish(&mut found.1);
    found
}

#[test]
fn fields_are_read_wherever_they_lie() -> Result<(), sqtt::EncodeError> {
    let (mut encoder, place) = (Encoder::with_header(ARCH)?, [("cluster", 127), ("simd", 7), ("wave", 100)]);
    // The second write starts in the middle of a byte.
    encoder.token("REG", &[("cs", 1), ("addr", 0x07), ("data", 640)])?;
    encoder.token("REG", &[("cs", 1), ("addr", 0x0C), ("data", 0xF000_0001)])?;
    encoder.token("REG_INIT", &[("kind", 2), ("data", 1)])?.token("WAVE", &place)?;
    encoder.wait(77).token("WAVE", &[&place[..], &[("ends", 1)]].concat())?;
    let (dispatches, waves) = read(&encoder.finish());
    assert_eq!((dispatches[0].size(), dispatches[0].entry()), ([640, 0, 0], 0xF0_0000_0100));
    let [wave] = waves[..] else { panic!("{waves:?}") };
    let location = wave.location();
    assert_eq!((location.unit(), location.simd(), location.slot()), (127, 7, 100));
    assert_eq!((wave.lifetime(), wave.dispatch()), (Some(77), Some(0)));
    Ok(())
}

#[test]
fn a_made_up_trace_can_be_cut() {
    let (trace, mut cut) = (Synth::new(ARCH).bytes(20_000).to_vec(), Vec::new());
    Cutter::new(ARCH, 2..=2).cut(&trace[..], &mut cut).unwrap();
    let of_dispatch = |trace: &[u8], index: u64| {
        let (dispatches, waves) = read(trace);
        let waves = waves.iter().filter(|wave| wave.dispatch() == Some(index));
        let lives: Vec<_> = waves.map(|wave| (wave.location(), wave.lifetime().unwrap())).collect();
        (dispatches[index as usize].code_offset().unwrap(), lives)
    };
    assert_eq!(of_dispatch(&cut, 0), of_dispatch(&trace, 2));
    assert!(of_dispatch(&cut, 0).1.len() > 10);
}
