enable subgroups;
requires unrestricted_pointer_parameters;
var<workgroup> vote: vec4u;
fn poll(result: ptr<workgroup, vec4u>) { *result = subgroupBallot(true); }
@compute @workgroup_size(64)
fn main() { poll(&vote); }
