const LAST_OF_QUAD = 3;
const SECOND: i32 = 1;

// A lane votes only if each exchange of lane numbers gives the right one.
@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>, @builtin(subgroup_invocation_id) lane: u32) {
    let neighbour = i32(lane) ^ 1;
    var wrong = subgroupBroadcast(lane, 0);
    wrong |= subgroupBroadcast(lane, SECOND + 1,) ^ 2u;
    wrong |= subgroupShuffle(lane, LAST_OF_QUAD) ^ 3u;
    wrong |= subgroupShuffle(lane, neighbour) ^ lane ^ 1u;
    wrong |= subgroupShuffle(array<u32, 2>(lane, 9u)[0], array<i32, 2>(1, 2)[lane & 1u]) ^ (1u + (lane & 1u));
    wrong |= subgroupShuffleXor(lane, 2) ^ lane ^ 2u;
    wrong |= subgroupShuffle(lane, subgroupBroadcast(neighbour, 0)) ^ 1u;
    out[id.x] = subgroupBallot(votes(id.x) && wrong == 0u);
}
