enable subgroups;
diagnostic(off, subgroup_uniformity);

@group(0) @binding(0) var<storage, read_write> flags: array<atomic<u32>>;

// It ends in a loop that only `return` leaves.
fn wait(tile: u32) -> u32 {
    loop {
        let ready = subgroupBallot(atomicLoad(&flags[tile]) != 0u).x;
        switch ready {
            case 0u: { break; }
            default: { return ready; }
        }
    }
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) index: u32) {
    var ptr = 0u;
    while ptr < index && index > 3u { ptr += wait(ptr); }
}
