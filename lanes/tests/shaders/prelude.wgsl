// The start of every shader in `run/`. Invocation i stores a ballot of `votes` in out[i].
enable subgroups;

@group(0) @binding(0) var<storage, read_write> out: array<vec4u, 256>;

fn votes(i: u32) -> bool {
    return ((0xb5d3a96fu >> (i & 31u)) & 1u) == 1u;
}
