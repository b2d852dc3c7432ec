enable subgroups;
requires swizzle_assignment;
@compute @workgroup_size(64)
fn main() { var vote: vec4u; vote.xy = subgroupBallot(true).xy; }
