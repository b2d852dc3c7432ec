//! Classes, branches and counters, which LLVM's text cannot vouch for.

use sqtt_isa::Class::{Branch, Bvh, Flat, Immediate, Lds, Message, Salu, Silent, Smem, Valu, Vmem};
use sqtt_isa::{Counter, Meaning, Role};

use crate::{ADDRESS, decode, target};

fn meaning(name: &str, text: &str) -> Meaning {
    target(name).meaning(text, ADDRESS)
}

#[test]
fn classes_are_those_of_the_target_s_traces() {
    let on_gfx942_and_gfx1100 = [
        ("s_buffer_load_dword", [Smem, Smem]),
        ("s_setpc_b64", [Salu, Salu]),
        ("buffer_load_dword", [Vmem, Vmem]),
        ("global_load_dword", [Flat, Vmem]),
        ("flat_store_dword", [Flat, Flat]),
        ("ds_swizzle_b32", [Lds, Lds]),
        ("v_nop", [Valu, Valu]),
        ("s_cbranch_execz", [Branch, Branch]),
        ("s_waitcnt", [Immediate, Immediate]),
        ("s_barrier", [Message, Immediate]),
        ("s_endpgm", [Message, Immediate]),
        ("exp", [Silent, Silent]),
    ];
    for (text, classes) in on_gfx942_and_gfx1100 {
        assert_eq!(["gfx942", "gfx1100"].map(|name| meaning(name, text).class()), classes, "{text}");
    }
    let on_gfx1100_and_gfx1201 = [
        ("s_delay_alu", [Silent, Silent]),
        ("s_wait_alu", [Silent, Silent]),
        ("s_waitcnt_depctr", [Immediate, Immediate]),
        ("image_bvh_intersect_ray", [Bvh, Bvh]),
        ("ds_bvh_stack_rtn_b32", [Lds, Bvh]),
    ];
    for (text, classes) in on_gfx1100_and_gfx1201 {
        assert_eq!(["gfx1100", "gfx1201"].map(|name| meaning(name, text).class()), classes, "{text}");
    }
}

#[test]
fn roles() {
    for (name, text, role) in [
        ("gfx942", "s_barrier", Some(Role::Barrier)),
        ("gfx1201", "s_barrier_signal -1", None),
        ("gfx1201", "s_barrier_wait 0xffff", Some(Role::BarrierWait)),
        ("gfx1250", "s_swap_pc_i64 s[30:31], s[0:1]", Some(Role::Jump)),
        ("gfx1100", "s_waitcnt_expcnt s1, 0x0", Some(Role::RegisterWait)),
        ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", Some(Role::ScaledMatrix)),
        ("gfx942", "v_mov_b64_e32 v[0:1], 0", None),
        ("gfx1250", "v_mov_b64_e32 v[0:1], 0", Some(Role::WideMove)),
    ] {
        assert_eq!(meaning(name, text).role(), role, "{text}");
    }
    assert_eq!(meaning("gfx1201", "s_barrier_wait -1").barrier(), Some(0xffff));
    assert_eq!(decode("gfx1201", &[0xbf94_0000]).meaning().barrier(), Some(0));
}

#[test]
fn a_branch_s_offset_is_signed() {
    assert_eq!(decode("gfx942", &[0xbf82_0002]).branch_target(), Some(ADDRESS + 12));
    assert_eq!(decode("gfx1201", &[0xbfa5_fffd]).branch_target(), Some(ADDRESS - 8));
    assert_eq!(meaning("gfx1201", "s_call_b64 s[30:31], 65535").branch_target(), Some(ADDRESS));
    assert_eq!(decode("gfx942", &[0xbe80_1d1e]).branch_target(), None);
}

#[test]
fn waits() {
    use Counter::{Ds, Exp, Km, Lgkm, Load, Store, Vm, Vs};
    let waits = |name, word| Vec::from_iter(decode(name, &[word]).meaning().waits());
    assert_eq!(waits("gfx942", 0xbf8c_4371), [(Vm, 17), (Lgkm, 3)]);
    assert_eq!(waits("gfx942", 0xbf8c_cf7f), []);
    assert_eq!(waits("gfx1030", 0xbf8c_cf7f), [(Lgkm, 15)]);
    assert_eq!(waits("gfx1100", 0xbf89_0432), [(Vm, 1), (Exp, 2), (Lgkm, 3)]);
    assert_eq!(waits("gfx1100", 0xbc7c_0002), [(Vs, 2)]);
    assert_eq!(waits("gfx1201", 0xbfc7_0000), [(Km, 0)]);
    assert_eq!(waits("gfx1201", 0xbfc8_0102), [(Load, 1), (Ds, 2)]);
    assert_eq!(waits("gfx1250", 0xbfc9_0300), [(Store, 3), (Ds, 0)]);
}

#[test]
fn counters_that_an_instruction_joins() {
    use Counter::{Async, Ds, Km, Lgkm, Load, Store, Vm, Vs};
    let cases: [(_, _, &[Counter], _); 11] = [
        ("gfx942", "global_store_dword v0, v1, s[0:1]", &[Vm], false),
        ("gfx942", "s_load_dword s0, s[0:1], 0x0", &[Lgkm], true),
        ("gfx942", "flat_load_dword v0, v[0:1]", &[Vm, Lgkm], true),
        ("gfx1100", "global_store_b32 v0, v1, s[0:1]", &[Vs], false),
        ("gfx1100", "global_atomic_add_u32 v0, v1, s[0:1]", &[Vs], false),
        ("gfx1100", "global_atomic_add_u32 v2, v0, v1, s[0:1] glc", &[Vm], false),
        ("gfx1201", "global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_RETURN", &[Load], false),
        ("gfx1201", "flat_store_b32 v[0:1], v2", &[Store, Ds], true),
        ("gfx1201", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_REALTIME)", &[Km, Km], false),
        ("gfx1250", "global_load_async_to_lds_b32 v0, v1, s[0:1]", &[Async], false),
        ("gfx1250", "global_prefetch_b8 v0, s[0:1]", &[], false),
    ];
    for (name, text, counters, is_unordered) in cases {
        let meaning = meaning(name, text);
        assert_eq!((meaning.joins(), meaning.is_unordered()), (counters, is_unordered), "{text}");
    }
}
