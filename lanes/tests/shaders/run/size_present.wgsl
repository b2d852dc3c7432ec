@compute @workgroup_size(32)
fn main(@builtin(subgroup_size) width: u32, @builtin(local_invocation_id) id: vec3<u32>) {
    out[id.x] = subgroupBallot(votes(id.x) && width != 0u);
}
