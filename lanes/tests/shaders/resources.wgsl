enable f16, subgroups;
diagnostic(off, subgroup_uniformity);

struct Particles {
    count: atomic<u32>,
    speeds: array<f16>,
}

override tile = 8u;

@group(1) @binding(0) var<storage, read_write> particles: Particles;
@group(0) @binding(7) var<storage> weights: array<f32>;
@group(0) @binding(2) var<uniform> gain: f32;
@group(2) @binding(1) var picture: texture_2d<f32>;
@group(2) @binding(0) var smoothing: sampler;
@group(2) @binding(2) var canvas: texture_storage_2d<rgba8unorm, write>;
@group(3) @binding(0) var<uniform> unused: f32;
var<workgroup> scratch: array<u32, tile>;

@compute @workgroup_size(tile, 2)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    scratch[id.x] = subgroupBallot(id.x < arrayLength(&weights)).x;
    atomicAdd(&particles.count, countOneBits(scratch[0]));
    particles.speeds[id.x] = f16(gain);
    textureStore(canvas, id.xy, vec4(weights[id.x]));
}

@fragment
fn show(@location(0) uv: vec2<f32>) -> @location(0) vec4<f32> {
    return textureSample(picture, smoothing, uv) * gain;
}
