enable subgroups;

// A ballot of a uniform predicate is uniform, so subgroup operations may depend on it.
fn active_lanes() -> u32 {
    return countOneBits(subgroupBallot(true).x);
}

@compute @workgroup_size(64)
fn main(@builtin(subgroup_invocation_id) lane: u32) {
    for (var i = 0u; i < active_lanes(); i++) {
        _ = subgroupShuffle(lane, i);
    }
}
