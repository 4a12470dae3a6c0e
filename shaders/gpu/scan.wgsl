// One workgroup handles a block of 1,024 values, four to an invocation.

import package::gpu::dispatch::{Invocation, group_number};

const WORKGROUP = 256u;

@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> block_sums: array<u32>;

var<workgroup> lane_sums: array<u32, WORKGROUP>;

fn value_or_zero(index: u32) -> u32 {
    if index < arrayLength(&values) {
        return values[index];
    }
    return 0u;
}

// The running sums of the four values from `first`.
fn scan_four(first: u32) -> vec4u {
    let a = value_or_zero(first);
    let b = a + value_or_zero(first + 1u);
    let c = b + value_or_zero(first + 2u);
    return vec4u(a, b, c, c + value_or_zero(first + 3u));
}

// The sum of `own` over this lane and all before it.
fn scan_lanes(lane: u32, own: u32) -> u32 {
    var sum = own;
    for (var reach = 1u; reach < WORKGROUP; reach *= 2u) {
        lane_sums[lane] = sum;
        workgroupBarrier();
        if lane >= reach {
            sum += lane_sums[lane - reach];
        }
        workgroupBarrier();
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP)
fn sum_blocks(invocation: Invocation) {
    let block = group_number(invocation);
    let sum = scan_lanes(invocation.lane, scan_four(4u * (block * WORKGROUP + invocation.lane)).w);
    if invocation.lane == WORKGROUP - 1u && block < arrayLength(&block_sums) {
        block_sums[block] = sum;
    }
}

// `block_sums` has been scanned by now.
@compute @workgroup_size(WORKGROUP)
fn scan_blocks(invocation: Invocation) {
    let block = group_number(invocation);
    let first = 4u * (block * WORKGROUP + invocation.lane);
    let own = scan_four(first);
    var before = scan_lanes(invocation.lane, own.w) - own.w;
    if block > 0u && block < arrayLength(&block_sums) {
        before += block_sums[block - 1u];
    }
    for (var i = 0u; i < 4u; i++) {
        if first + i < arrayLength(&values) {
            values[first + i] = before + own[i];
        }
    }
}
