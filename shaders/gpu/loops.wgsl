// Mesa's software GPU ends an invocation's loops after 65,535 turns in all. From then on each loop runs once.

import package::gpu::random::scrambled;

// Two words, of which the first becomes 1.
@group(3) @binding(0) var<storage, read_write> cut_short: array<u32>;

// Call last, so that the host can do the work again in smaller pieces.
fn report_cut_loops() {
    var proof = 1u;
    for (var turn = 0u; turn < arrayLength(&cut_short); turn++) {
        proof = scrambled(proof);
    }
    if proof == scrambled(1u) {
        cut_short[0] = 1u;
    }
}
