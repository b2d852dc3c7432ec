enable subgroups;
requires fragment_depth;
@fragment fn shade() -> @builtin(frag_depth, less) f32 { return 0.0; }
@compute @workgroup_size(64)
fn main() { _ = subgroupBallot(true); }
