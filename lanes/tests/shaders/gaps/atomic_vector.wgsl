enable subgroups;
enable atomic_vec2u_min_max;
@group(0) @binding(0) var<storage, read_write> most: atomic<vec2u>;
@compute @workgroup_size(64)
fn main() { atomicStoreMax(&most, subgroupBallot(true).xy); }
