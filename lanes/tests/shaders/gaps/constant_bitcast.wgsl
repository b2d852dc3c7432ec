enable subgroups;
const LARGEST = bitcast<f32>(0x7f7fffffu);
@compute @workgroup_size(64)
fn main() { _ = subgroupBallot(LARGEST > 0.0); }
