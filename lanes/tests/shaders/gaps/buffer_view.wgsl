enable subgroups;
requires buffer_view;
@group(0) @binding(0) var<storage, read_write> bytes: buffer;
@compute @workgroup_size(64)
fn main() { *bufferView<u32>(&bytes, 0) = subgroupBallot(true).x; }
