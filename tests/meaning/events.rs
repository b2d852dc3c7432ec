//! Events in built streams.

use sqtt::EventKind;

use crate::build::{Builder, PIPE, builders};

#[test]
fn each_kind_of_event_is_listed_with_its_time() {
    for mut builder in builders() {
        let mut expected = Vec::new();
        let mut then = |name: &'static str, write: &dyn Fn(&mut Builder)| {
            write(builder.wait(1000));
            expected.push((name, Some(builder.now())));
        };
        then("CODE_OBJECT_LOAD", &|builder| _ = builder.load(3, 0x5000, 0x200));
        then("CS_PARTIAL_FLUSH", &|builder| match builder.name {
            "gfx9" => _ = builder.register(PIPE, 0x7F, 7),
            _ => _ = builder.token("EVENT", &[("id", 7)]),
        });
        then("STALL_BEGIN", &|builder| _ = builder.status(4, "stall_begin"));
        then("STALL_END", &|builder| _ = builder.status(5, "stall_end"));
        then("LOSS", &|builder| _ = builder.loss());
        then("CONTEXT_SAVE", &|builder| _ = builder.status(6, "save_context"));
        then("WAVE_SWITCH", &|builder| _ = builder.start(PIPE, [0; 4]).start_counting(PIPE, [0; 4], 66));
        then("SHADER_DATA", &|builder| {
            let kind = if builder.is_gfx9() { "SHADERDATA" } else { "SHADER_DATA" };
            builder.at(kind, [1, 5, 2, 9], &[("data", 0xDEAD_BEEF)]);
        });
        then("CODE_OBJECT_UNLOAD", &|builder| _ = builder.unload(8).unload(3));

        let events = builder.finish().events();
        assert_eq!(events.iter().map(|event| (event.kind().name(), event.time())).collect::<Vec<_>>(), expected);
        assert!(matches!(events[0].kind(), EventKind::Load { id: 3, address: 0x5000, size: 0x200, .. }));
        assert!(matches!(events[7].kind(), EventKind::ShaderData { value: 0xDEAD_BEEF, .. }));
        let wave = events[7].location().unwrap();
        assert_eq!([wave.array(), wave.unit(), wave.simd(), wave.slot()], [1, 5, 2, 9]);
    }
}

#[test]
fn a_pipeline_event_counts_once_in_whichever_forms_it_shows() {
    // `w` is the register write, `t` and `b` the tokens at the top and bottom of the pipe, and `!` a loss.
    let cases = [("w", 1), ("t", 1), ("b", 1), ("wtb", 1), ("tb", 1), ("wb", 1), ("ww", 2), ("tt", 2), ("wwttbb", 2)];
    for (forms, expected) in cases.into_iter().chain([("wtwtb", 2), ("tbb", 2), ("w!t", 2)]) {
        for mut builder in ["gfx11", "gfx12", "mi400"].map(Builder::new) {
            for form in forms.chars() {
                match form {
                    'w' => builder.register(PIPE, 0xFF, 0x14),
                    '!' => builder.loss(),
                    _ => builder.token("EVENT", &[("id", 0x14), ("bop", (form == 'b').into())]),
                };
            }
            let names = builder.finish().event_names();
            assert_eq!(names.iter().filter(|name| **name == "CACHE_FLUSH").count(), expected, "{forms}");
        }
    }
}

#[test]
fn events_of_other_pipes_and_ids_do_not_merge() {
    let mut builder = Builder::new("gfx11");
    builder.register(PIPE, 0xFF, 0x14).token("EVENT", &[("id", 0x14), ("pipe", 1)]).token("EVENT", &[("id", 0x28)]);
    builder.token("EVENT", &[("id", 0x35)]);
    assert_eq!(builder.finish().event_names(), ["CACHE_FLUSH", "CACHE_FLUSH", "BOTTOM_OF_PIPE_TS"]);
}

#[test]
fn only_rdna3_has_short_data_tokens_that_are_no_data() {
    for (name, expected) in [("gfx10", 2), ("gfx11", 1)] {
        let mut builder = Builder::new(name);
        builder.token("SHADER_DATA_SHORT", &[("exec", 1)]).token("SHADER_DATA_SHORT", &[("data", 5)]);
        assert_eq!(builder.finish().events().len(), expected);
    }
}

#[test]
fn one_token_can_hold_several_events() {
    for mut builder in builders().skip(1) {
        builder.token("MISC", &[("gc_rinse", 1), ("stall_end", 1), ("didt_begin", 1), ("didt_end", 1)]);
        assert_eq!(builder.finish().event_names(), ["STALL_END", "THROTTLE_BEGIN", "THROTTLE_END"]);
    }
}
