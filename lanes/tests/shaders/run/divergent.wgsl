@diagnostic(off, subgroup_uniformity)
@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    if (id.x & 1u) == 0u {
        out[id.x] = subgroupBallot(votes(id.x));
    } else {
        out[id.x] = subgroupBallot(votes(id.x));
    }
}
