enable subgroups;

// The lane makes the whole struct non-uniform.
struct Inputs {
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

@compute @workgroup_size(64)
fn main(inputs: Inputs) {
    if subgroupBallot(true).x != 1u {
        _ = subgroupAdd(inputs.lane);
    }
}
