enable subgroups; // The size is not uniform in this stage.

@fragment
fn shade() {
    if subgroupBallot(true).x != 1u {
        _ = subgroupAdd(1u);
    }
}
