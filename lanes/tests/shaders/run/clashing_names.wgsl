// This looks like the transform's own output, but its mask hides nothing.
var<private> ballot_mask: vec4<u32>;

fn masked_ballot(predicate: bool) -> vec4<u32> {
    return subgroupBallot(predicate) & ballot_mask;
}

// The prologue calls the built-in of this name.
fn max(masked_ballot_x: u32) -> u32 {
    return masked_ballot_x;
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) subgroup_size: vec3<u32>) {
    ballot_mask = vec4(0xffffffffu);
    out[subgroup_size.x] = masked_ballot(votes(max(subgroup_size.x)));
}
