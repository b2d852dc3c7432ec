//! Loading a spec. The random specs' tests hold a loaded generation's tokens to a naive walk.

use std::io::Cursor;

use sqtt::__private::layout_of;
use sqtt::container::Opener;
use sqtt::spec::Spec;
use sqtt::{Arch, Synth};

#[test]
fn a_built_in_spec_loads_as_the_constants_that_it_compiles_to() {
    for &compiled in Arch::all() {
        let loaded = Spec::parse(compiled.name(), compiled.spec()).unwrap();
        assert_eq!(loaded.warnings(), None);
        assert_eq!(format!("{:?}", layout_of(loaded.arch())), format!("{:?}", layout_of(compiled)));
    }
}

#[test]
fn only_a_changed_spec_is_another_generation() {
    let load = |text| Spec::parse("again", text).unwrap().arch();
    assert_eq!(load("extends = 'gfx10'"), load("extends = 'gfx10'"));
    assert_ne!(load("extends = 'gfx10'"), load("extends = 'gfx11'"));
}

#[test]
fn errors_and_warnings_are_those_of_a_build_but_a_header_version_may_be_shared() {
    let error = Spec::parse("typo", "extends = 'gfx12'\nunti = 8").unwrap_err().to_string();
    assert!(error.contains("typo.toml:2:1") && error.contains("did you mean `unit`?"), "{error}");
    let doubtful = Spec::parse("doubtful", "extends = 'gfx12'\nremove = 'WAVE_END'").unwrap();
    assert!(doubtful.warnings().unwrap().contains("no longer plays the role `wave_end`"));
    assert_eq!(Spec::parse("twin", "extends = 'gfx12'\nheader.version = 4").unwrap().warnings(), None);
}

#[test]
fn a_forced_spec_reads_its_parents_headers_but_takes_no_tokens_for_one() {
    for &parent in Arch::all() {
        let child = Spec::parse("child", &format!("extends = '{parent}'")).unwrap().arch();
        let header_of = |bytes: &[u8], arch| {
            let mut streams = Opener::new().force_arch(arch).read("trace", Cursor::new(bytes.to_vec()));
            streams.next().unwrap().unwrap().header().map(|header| (header.raw(), header.first_token()))
        };
        let trace = Synth::new(parent).bytes(1000).to_vec();
        assert_eq!(header_of(&trace, child), Some(header_of(&trace, parent).unwrap()), "{parent}");
        assert_eq!(header_of(&[0x00, 0x20, 1, 1, 1, 1, 1, 1], child), None, "{parent}");
    }
}
