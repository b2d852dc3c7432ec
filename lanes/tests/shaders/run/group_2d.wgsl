// A row is a whole number of subgroups, so that invocation i is lane i % size however a driver cuts up the group.
@compute @workgroup_size(16, 2)
fn main(@builtin(local_invocation_id) id: vec3<u32>, @builtin(subgroup_invocation_id) lane: u32) {
    let i = id.y * 16u + id.x;
    out[i] = subgroupBallot(votes(i) && (lane & 3u) == (i & 3u));
}
