fn uncalled() -> vec4<u32> {
    return subgroupBallot(true);
}

fn common_vote(i: u32) -> vec4<u32> {
    return subgroupBallot(votes(i));
}

@compute @workgroup_size(32)
fn first(@builtin(local_invocation_id) id: vec3<u32>) {
    out[id.x] = common_vote(id.x);
}

@compute @workgroup_size(32)
fn no_ballot(@builtin(local_invocation_id) id: vec3<u32>) {
    out[id.x] = vec4(u32(votes(id.x)));
}

@compute @workgroup_size(32)
fn second(@builtin(local_invocation_id) id: vec3<u32>, @builtin(subgroup_size) width: u32) {
    out[id.x] = common_vote(id.x);
}
