//! Chips: their names, their units and how many waves fit on them.

use sqtt::{Chip, Dispatches, LimitedBy};

use crate::build::{Builder, PIPE};
use crate::read::Trace;

fn chip(name: &str) -> Chip {
    name.parse().unwrap()
}

#[test]
fn a_chip_is_found_by_its_name_and_by_its_code_objects_flags() {
    assert_eq!(chip("GFX90A:sramecc+:xnack-").name(), "gfx90a");
    assert_eq!(Chip::from_elf_flags(0x54F), Some(chip("gfx950")));
    assert_eq!(Chip::from_elf_flags(0x0100_0054), None, "a generic target");
    assert_eq!(chip("gfx1201").arch().chip("gfx1100"), None);
    assert!("gfx9".parse::<Chip>().unwrap_err().to_string().contains("gfx942"));
}

/// The figures are those of LLVM 22's `llc`, for kernels with these many registers.
#[test]
fn registers_limit_the_waves_as_the_compiler_says() {
    const VGPRS: [u32; 6] = [7, 49, 73, 97, 129, 200];
    for (names, wave_size, expected) in [
        ("gfx900 gfx908", 64, [10, 4, 3, 2, 1, 1]),
        ("gfx90a gfx942 gfx950", 64, [8, 8, 6, 4, 3, 2]),
        ("gfx1010 gfx1013", 32, [20, 18, 12, 9, 7, 5]),
        ("gfx1030 gfx1036 gfx1102 gfx1103 gfx1150 gfx1152 gfx1153 gfx1250 gfx1251", 32, [16, 16, 12, 9, 7, 4]),
        ("gfx1100 gfx1101 gfx1151 gfx1200 gfx1201", 32, [16, 16, 16, 12, 10, 7]),
    ] {
        for name in names.split(' ') {
            let waves = VGPRS.map(|vgprs| chip(name).occupancy(vgprs, 0, wave_size, wave_size).unwrap().waves_per_simd);
            assert_eq!(waves, expected.map(f64::from), "{name}");
        }
    }
}

#[test]
fn only_whole_workgroups_count_and_the_limit_is_named() {
    let limit = |name, vgprs, lds, threads, wave_size| {
        let limit = chip(name).occupancy(vgprs, lds, threads, wave_size).unwrap();
        (limit.waves_per_simd, limit.limited_by)
    };
    assert_eq!(limit("gfx942", 8, 20_000, 256, 64), (3.0, LimitedBy::Lds));
    assert_eq!(limit("gfx950", 8, 20_000, 256, 64), (8.0, LimitedBy::WaveSlots));
    assert_eq!(limit("gfx942", 8, 65_536, 64, 64), (0.25, LimitedBy::Lds));
    assert_eq!(limit("gfx1030", 97, 0, 256, 32), (8.0, LimitedBy::Vgprs));
    assert_eq!(limit("gfx1100", 97, 0, 64, 64), (7.0, LimitedBy::Vgprs));
    assert_eq!(chip("gfx942").occupancy(8, 0, 0, 64), None);
}

#[test]
fn a_unit_is_assumed_only_where_the_stream_leaves_the_chips_in_doubt() {
    for (version, lds_field, name, expected) in [
        (4, 29, None, ((40, true), (14_848, true))),
        (4, 0, None, ((40, true), (0, false))),
        (4, 129, None, ((40, false), (165_120, false))),
        (5, 29, None, ((40, false), (14_848, false))),
        (6, 29, None, ((40, false), (37_120, false))),
        (4, 29, Some("gfx950"), ((40, false), (37_120, false))),
        (4, 29, Some("gfx906"), ((20, false), (14_848, false))),
    ] {
        let mut builder = Builder::new("gfx9");
        builder.register(PIPE, 0x12, 4).register(PIPE, 0x13, lds_field << 15).trigger(PIPE);
        let mut bytes = builder.finish().bytes;
        bytes[1] = version << 5;
        let header = sqtt::Header::detect(&bytes).unwrap();
        let dispatches = Dispatches::new(header.arch()).with_header(header);
        let mut found = Vec::new();
        name.map(chip)
            .into_iter()
            .fold(dispatches, Dispatches::with_chip)
            .push(&Trace::new(bytes).tokens(), &mut found);
        let vgprs = (found[0].vgprs().unwrap(), found[0].vgprs_are_assumed());
        let lds = (found[0].lds_bytes().unwrap(), found[0].lds_is_assumed());
        assert_eq!((vgprs, lds), expected, "version {version}, {lds_field} granules, {name:?}");
    }
}
