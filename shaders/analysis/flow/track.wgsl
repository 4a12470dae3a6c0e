// A track is one way of one line: a line traced both ways has two, the backward one first.

// What one track added in one slice: its vertices from number `first` on.
struct Run {
    track: u32,
    first: u32,
    count: u32,
}

const FORWARD = 0u;
const BACKWARD = 1u;
const BOTH = 2u;

fn line_of(track: u32, direction: u32) -> u32 {
    return select(track, track / 2u, direction == BOTH);
}

fn runs_backward(track: u32, direction: u32) -> bool {
    return direction == BACKWARD || (direction == BOTH && track % 2u == 0u);
}
