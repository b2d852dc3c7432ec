override threads1: u32 = 24;
@id(7) override polls: bool = true;

@compute @workgroup_size(threads1)
fn pass2(@builtin(local_invocation_id) id: vec3<u32>) {
    out[id.x] = subgroupBallot(votes(id.x) && polls);
}
