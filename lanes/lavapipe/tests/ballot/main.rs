//! Runs the transform's WGSL on lavapipe, Mesa's software Vulkan driver, at three subgroup sizes.
//!
//! lavapipe's votes are clean, so a plain run cannot show that the mask works. The checks here
//! therefore tamper with the vote and the size, and expect the untransformed shader to fail.

#[path = "../../../tests/support/cases.rs"]
mod cases;
mod gpu;
#[path = "../../../tests/support/skip.rs"]
mod skip;

use std::process::Command;

use cases::{CASES, Case};
use gpu::Gpu;
use gpu_lanes::ballot::{Options, to_wgsl};

#[test]
fn subgroups_of_4() {
    check_in_own_process(4);
}

#[test]
fn subgroups_of_8() {
    check_in_own_process(8);
}

#[test]
fn subgroups_of_16() {
    check_in_own_process(16);
}

/// The driver reads its width once, so each test starts itself again in a process of its own.
fn check_in_own_process(size: u32) {
    const MARK: &str = "GPU_LANES_TEST_CHILD";
    const NO_DRIVER: &str = "lavapipe (mesa-vulkan-drivers, libvulkan1) is not installed";
    if std::env::var_os(MARK).is_some() {
        return match Gpu::lavapipe() {
            Some(gpu) => check(&gpu, size),
            None => println!("{NO_DRIVER}"),
        };
    }
    let test = format!("subgroups_of_{size}");
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", &test, "--show-output"])
        .env(MARK, "1")
        .env("LP_NATIVE_VECTOR_WIDTH", (32 * size).to_string())
        // Mesa's disk cache would hand this process shaders that were compiled for another width.
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .output()
        .unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(report.contains("ok. 1 passed"), "{}\n{report}{errors}", output.status);
    if report.contains(NO_DRIVER) {
        skip::skip(&test, NO_DRIVER);
    }
}

fn check(gpu: &Gpu, size: u32) {
    assert_eq!(gpu.subgroup_size, size);
    // At 16 lanes Mesa 22.3 crashes on compiling the fragment shader, even untransformed.
    for case in CASES.iter().filter(|case| case.name != "fragment" || size < 16) {
        let before = case.untransformed();
        let after = to_wgsl(case.name, case.source, &Options::default()).unwrap().code;
        let name = case.name;

        assert!(is_right(gpu, case, &before), "{name}: wrong even untransformed");
        assert!(is_right(gpu, case, &after), "{name}: wrong with clean votes");

        let dirt = u128::MAX << size;
        assert!(!is_right(gpu, case, &with_bits_set(&before, dirt)), "{name}: the dirt did not show");
        assert!(is_right(gpu, case, &with_bits_set(&after, dirt)), "{name}: wrong with dirty votes");

        // A fragment shader has no built-in that counts to 128.
        if name != "fragment" {
            assert_eq!(right_sizes(gpu, case, &before), [128], "{name} untransformed");
            assert_eq!(right_sizes(gpu, case, &after), Vec::from_iter(1..=128), "{name}");
        }
    }
}

/// The function of this name in the shaders' prelude.
fn votes(i: usize) -> bool {
    (0xb5d3a96f_u32 >> (i % 32)) & 1 == 1
}

/// Whether `wgsl`, a form of the case's shader, stores the ballots that WGSL defines.
fn is_right(gpu: &Gpu, case: &Case, wgsl: &str) -> bool {
    let size = gpu.subgroup_size as usize;
    let ballot =
        |is_set: &dyn Fn(usize) -> bool| -> u128 { (0..size).filter(|&lane| is_set(lane)).map(|lane| 1 << lane).sum() };
    if case.name == "fragment" {
        // The driver decides which lanes are active, but a pixel's own always is.
        let out = gpu.draw(wgsl);
        let possible = ballot(&votes);
        return (0..64).all(|pixel| {
            let own = 1 << out[64 + pixel];
            out[pixel] & (own | !possible) == own & possible
        });
    }
    let invocations = match case.name {
        "partly_filled" => 21,
        "overrides" => 24,
        _ => 32,
    };
    let counts_for = |i: usize, other: usize| match case.name {
        "no_predicate" => true,
        "divergent" => votes(other) && other % 2 == i % 2,
        _ => votes(other) && other < invocations,
    };
    let mut expected = vec![0; 256];
    for (i, expected) in expected.iter_mut().enumerate().take(invocations) {
        *expected = ballot(&|lane| counts_for(i, i - i % size + lane));
    }
    gpu.compute(wgsl, case.entry_point) == expected
}

/// ORs `bits` into every raw ballot.
fn with_bits_set(wgsl: &str, bits: u128) -> String {
    let [x, y, z, w] = [0, 32, 64, 96].map(|shift| (bits >> shift) as u32);
    wgsl.replace("subgroupBallot", "tampered")
        + &format!(
            "fn tampered(vote: bool) -> vec4u {{
                return subgroupBallot(vote) | vec4u({x}u, {y}u, {z}u, {w}u);
            }}"
        )
}

/// The sizes from 1 to 128 at which a vote of all ones comes out as that many ones.
///
/// Invocation `n` of a group of 129 is given `n` in place of the built-in size.
fn right_sizes(gpu: &Gpu, case: &Case, wgsl: &str) -> Vec<usize> {
    let wgsl: String = with_bits_set(wgsl, u128::MAX)
        .replace("@builtin(subgroup_size)", "@builtin(local_invocation_index)")
        .lines()
        .map(|line| match line.starts_with("@compute") {
            true => "@compute @workgroup_size(129)\n".to_owned(),
            false => format!("{line}\n"),
        })
        .collect();
    let out = gpu.compute(&wgsl, case.entry_point);
    (1..=128).filter(|&size| out[size] == u128::MAX >> (128 - size)).collect()
}
