enable subgroups;
@compute @workgroup_size(64)
fn main() { _ = subgroupBallot(true).x == bitcast<u32>(-1); }
