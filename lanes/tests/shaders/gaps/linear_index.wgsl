enable subgroups;
requires linear_indexing;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_index) i: u32) { _ = subgroupBallot(i > 0u); }
