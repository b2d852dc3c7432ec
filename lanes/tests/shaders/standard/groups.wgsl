enable subgroups;
requires subgroup_id, pointer_composite_access, subgroup_uniformity;

override rows = 2u;
override cells = rows * 8u;
var<workgroup> counts: array<u32, cells>;

struct Place { @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroups: u32 }

@compute @workgroup_size(8, rows * 2)
fn pass1(place: Place) {
    counts[place.subgroup] = quadBroadcast(subgroupBallot(true).x, 1);
}

@compute @workgroup_size(4, 2, 8)
fn pass2(@builtin(subgroup_invocation_id) lane: u32) {
    counts[lane] = subgroupShuffleUp(lane, 1) + subgroupShuffleDown(subgroupBallot(true).x, 2);
}
