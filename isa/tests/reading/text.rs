//! A few instructions' lengths and text, for a machine with no LLVM.

use crate::decode;

#[track_caller]
fn reads(name: &str, words: &[u32], text: &str) {
    let instruction = decode(name, &[words, &[0; 4]].concat());
    assert_eq!((instruction.to_string().as_str(), instruction.size()), (text, 4 * words.len()));
    let mut written = "before ".to_owned();
    instruction.write_text(&mut written);
    assert_eq!(written, format!("before {text}"));
}

#[test]
fn instructions_that_grow() {
    reads("gfx1030", &[0xd409_0053, 0x4001_ffe0, 0x3f80_0000], "v_cmp_nge_f32_e64 s83, v224, -lit(0x3f800000)");
    reads("gfx1250", &[0x46f0_a0f1, 0, 0x3ff0_0000], "v_fmamk_f64 v[120:121], -0.5, 0x3ff00000, v[80:81]");
    reads(
        "gfx950",
        &[0xd3ac_0800, 0x1002_0300, 0xd3ad_0a00, 0x840a_1d08],
        "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:13], v[14:17], v[2:5], v0, v1 \
        op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:2 blgp:4",
    );
    reads(
        "gfx1100",
        &[0xf06c_4705, 0x6013_f8b2, 0x0000_30a6],
        "image_sample  v[248:250], [v178, v166], s[76:83], s[96:99] dmask:0x7 dim:SQ_RSRC_IMG_2D glc",
    );
}

#[test]
fn other_families() {
    reads("gfx1201", &[0xbf89_0432], "s_waitcnt vmcnt(1) expcnt(2) lgkmcnt(3)");
    reads("gfx900", &[0xc400_140f, 0x8cb4_4cbc], "exp mrt0 v188, v188, v76, v76 compr vm");
    reads("gfx1250", &[0xd071_0001, 0x7c00_0000, 0x7c7c_0400], "tensor_load_to_lds s[0:3], s[4:11]");
    reads(
        "gfx1250",
        &[0xcf15_2179, 0x002b_0361, 0x3422_d27d],
        "v_dual_sub_f32 v125, -v121, v43 :: v_dual_bitop2_b32 v52, v97, v210 bitop3:0x22",
    );
}

#[test]
fn what_gpus_run_and_llvm_refuses() {
    // The fields of a result and of a second datum are set, and not used.
    reads("gfx1100", &[0xd854_0000, 0x1020_3000], "ds_add_f32 v0, v48");
    // Two more words of addresses, where one register holds them all.
    reads("gfx1030", &[0xf000_0104, 0, 0, 0], "image_load v0, v0, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D");
    reads("gfx1100", &[0xd582_006a, 0x0000_0110], "v_readfirstlane_b32_e64 vcc_lo, v16");
    reads("gfx1201", &[0x7e00_3910], "v_mov_b16_e32 v0.l, v16.l");
    reads("gfx1201", &[0xd59c_0000, 0x0000_0110], "v_mov_b16_e64 v0.l, v16.l");
}
