@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    out[id.x] = subgroupBallot(votes(id.x));
}
