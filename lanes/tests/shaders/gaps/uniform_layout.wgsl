enable subgroups;
requires uniform_buffer_standard_layout;
@group(0) @binding(0) var<uniform> limits: array<u32, 4>;
@compute @workgroup_size(64)
fn main() { _ = subgroupBallot(limits[1] > 0u); }
