// Every ballot is ORed into the result, so a single unmasked one shows.
var<private> all_votes: vec4<u32>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_id) id: vec3<u32>) {
    outer(votes(id.x));
    out[id.x] = all_votes;
}

fn outer(vote: bool) {
    var round = 0u;
    loop {
        switch round {
            case 0u: { keep(middle(vote)); }
            case 1u, 2u: { { keep(subgroupBallot(vote)); } }
            default: { keep(subgroupBallot(vote)); }
        }
        continuing {
            round += 1u;
            keep(subgroupBallot(vote));
            break if keep(subgroupBallot(vote)) && round == 4u;
        }
    }
}

fn middle(vote: bool) -> vec4<u32> {
    return inner(vote);
}

fn inner(vote: bool) -> vec4<u32> {
    return subgroupBallot(vote);
}

fn keep(ballot: vec4<u32>) -> bool {
    all_votes |= ballot;
    return true;
}
