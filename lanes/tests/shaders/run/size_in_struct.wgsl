struct Inputs {
    @builtin(local_invocation_id) id: vec3<u32>,
    @builtin(subgroup_size) width: u32,
}

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3<u32>, inputs: Inputs) {
    out[inputs.id.x + group.x] = subgroupBallot(votes(inputs.id.x));
}
