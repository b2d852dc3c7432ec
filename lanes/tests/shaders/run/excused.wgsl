// As sorting libraries do it: a wrapper that is excused from the browsers' uniformity check.
@diagnostic(off, subgroup_uniformity)
fn unchecked_ballot(vote: bool) -> vec4<u32> { return subgroupBallot(vote); }

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    if id.x < 200u {
        out[id.x] = unchecked_ballot(votes(id.x));
    }
}
