struct Inputs { @builtin(local_invocation_id) id: vec3<u32>, @builtin(subgroup_size) width: u32 }
alias Given = Inputs;
alias Arguments = Given;

// The name of a type that the helper would use.
alias vec4 = vec4f;

fn everyone() -> vec4u { return subgroupBallot(true,); }

fn both(
    first: vec4u,
    vote: bool, // subgroupBallot(vote) in a comment
) -> vec4u {
    return first & subgroupBallot /* ( */ (vote);
}

@compute @workgroup_size(32)
fn main(inputs: Arguments,) {
    let i = inputs.id.x;
    {
        let inputs = 0u;
        let never = false && everyone().x == inputs;
        out[i] = both(both(everyone(), true), votes(i),) | both(subgroupBallot(never), true);
    }
}
