enable subgroups;
diagnostic(off, derivative_uniformity);

fn on_body() -> u32 @diagnostic(off, subgroup_uniformity) { return subgroupBallot(true).x; }

@compute @workgroup_size(64)
fn main(@builtin(subgroup_invocation_id) lane: u32) {
    if lane < 1u { _ = on_body(); }
    if lane < 2u @diagnostic(off, subgroup_uniformity) { _ = subgroupBallot(true); }
    @diagnostic(off, subgroup_uniformity) for (var i = 0u; i < lane; i++) { _ = subgroupBallot(true); }
    @diagnostic(off, subgroup_uniformity) switch lane { default { _ = subgroupBallot(subgroupElect()); } }
}
