// Detects truncated loops. Mesa's software GPU ends an invocation's loops after 65,535 iterations in total, and from
// then on runs each loop only once.

import package::gpu::random::scrambled;

// Holds two words. The first is set to 1 if a loop was cut short.
@group(3) @binding(0) var<storage, read_write> cut_short: array<u32>;

// Whether the invocation's loops have been cut short. `turns` must be at least 2, and unknown to the compiler.
fn were_loops_cut(turns: u32) -> bool {
    var proof = 1u;
    for (var turn = 0u; turn < turns; turn++) {
        proof = scrambled(proof);
    }
    return proof == scrambled(1u);
}

// Call this at the end of a kernel, so that the host can repeat the work in smaller pieces.
fn report_cut_loops() {
    if were_loops_cut(arrayLength(&cut_short)) {
        cut_short[0] = 1u;
    }
}
