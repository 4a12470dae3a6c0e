// Counts the votes of rays on whether their points are inside a mesh. One invocation handles one point.
//
// One ray decides for a closed mesh. Gaps, doubled faces and flipped faces mislead single rays, so rays in several
// directions vote, and a ray that met coincident faces has little weight.

import package::gpu::dispatch::{Invocation, invocation_number};
import package::spatial::bvh::hit::{Passage, vote_for};

// The weight of a ray that gave a clear answer.
const FULL_VOTE = 64u;
// The lower weight of a ray with an even winding number, which means either overlapping parts or a flipped face seen
// from outside.
const EVEN_VOTE = 16u;
const COINCIDENT_VOTE = 4u;

struct VotingRound {
    // A point is decided once one side has this many full votes, and two more for each vote against.
    votes_needed: u32,
    // 1 if every edge is shared by triangles that agree, so that a winding number other than 0 is certain.
    is_closed: u32,
    // 1 if only the points in `pending` have cast rays.
    is_compacted: u32,
}

@group(0) @binding(0) var<uniform> this_round: VotingRound;
// The first ray of every voter, then the second ray of every voter, and so on.
@group(0) @binding(1) var<storage, read> passages: array<Passage>;
@group(0) @binding(2) var<storage, read> pending: array<u32>;
@group(0) @binding(3) var<storage, read_write> votes: array<u32>;
// For each voter, 1 if it is still undecided.
@group(0) @binding(4) var<storage, read_write> is_pending: array<u32>;

fn is_decided(tally: u32) -> bool {
    let sides = vec2u(tally & 0xffffu, tally >> 16u);
    return max(sides.x, sides.y) >= this_round.votes_needed * FULL_VOTE + 2u * min(sides.x, sides.y);
}

fn vote_of(passage: Passage) -> u32 {
    let is_inside = passage.winding != 0;
    if is_inside && this_round.is_closed != 0u {
        return vote_for(true, FULL_VOTE);
    }
    if passage.sheets < passage.crossings {
        // Where every face is two-sided the winding number is 0, and only the parity of the sheets is left.
        let is_odd = passage.crossings >= 2u * passage.sheets && passage.sheets % 2u == 1u;
        return vote_for(is_inside || is_odd, COINCIDENT_VOTE);
    }
    return vote_for(is_inside, select(FULL_VOTE, EVEN_VOTE, is_inside && passage.crossings % 2u == 0u));
}

@compute @workgroup_size(256)
fn count_votes(invocation: Invocation) {
    let voter = invocation_number(invocation, 256u);
    let voters = arrayLength(&is_pending);
    if voter >= voters {
        return;
    }
    var point = voter;
    if this_round.is_compacted != 0u {
        point = pending[voter];
    }
    var tally = votes[point];
    for (var ray = voter; ray < arrayLength(&passages) && !is_decided(tally); ray += voters) {
        tally += vote_of(passages[ray]);
    }
    votes[point] = tally;
    is_pending[voter] = u32(!is_decided(tally));
}
