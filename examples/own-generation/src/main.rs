//! Reads a trace of a GPU that `sqtt` has never heard of.

use std::error::Error;

use sqtt::{Arch, Decoder, Header};

mod generations {
    sqtt::include_generations!();
}

use generations::prototype::tokens::Thermal;

/// A header of version 47, a reading, a TIME token that the spec inherits, and another reading.
const TRACE: &[u8] = &[0x91, 0x17, 0, 0, 0, 0, 0, 0, 0x37, 0x00, 61, 0x58, 0x27, 0x01, 84];

fn readings(trace: &[u8]) -> Result<Vec<String>, Box<dyn Error>> {
    let header = Header::detect_among(&[generations::ALL, Arch::all()].concat(), trace)?;
    let (mut decoder, mut tokens) = (Decoder::new(header.arch()), Vec::new());
    decoder.feed(&trace[header.first_token()..], &mut tokens);
    decoder.finish(&mut tokens);

    let readings = tokens.iter().filter_map(|token| Some((token.time(), Thermal::new(token)?)));
    Ok(readings
        .map(|(time, reading)| format!("cycle {time}: {:?} {} C", reading.sensor(), reading.celsius()))
        .collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", readings(TRACE)?.join("\n"));
    Ok(())
}

#[test]
fn reads_its_own_token_among_inherited_ones() {
    assert_eq!(readings(TRACE).unwrap(), ["cycle 3: Edge 61 C", "cycle 14: Hotspot 84 C"]);
}
