@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// Pixels have no fixed lanes, so each also stores its own. The target is 8 by 8.
@fragment
fn shade(@builtin(position) at: vec4<f32>, @builtin(subgroup_invocation_id) lane: u32) {
    let pixel = u32(at.y) * 8u + u32(at.x);
    out[pixel] = subgroupBallot(votes(lane));
    out[pixel + 64u].x = lane;
}
