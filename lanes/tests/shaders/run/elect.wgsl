// A lane votes only if the right lanes are elected: 0 of all, and 1 of the odd ones.
@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>, @builtin(subgroup_invocation_id) lane: u32) {
    var is_right = subgroupElect() == (lane == 0u);
    @diagnostic(off, subgroup_uniformity)
    if (lane & 1u) == 1u {
        let elected = subgroupElect();
        is_right = is_right && elected == (lane == 1u);
    }
    out[id.x] = subgroupBallot(votes(id.x) && is_right);
}
