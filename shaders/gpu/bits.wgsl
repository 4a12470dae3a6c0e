// Finding and spreading bits. On Vulkan, Chromium spells out `firstLeadingBit` and its kin in some twenty operations; ours take four.

// 32 if there is none.
fn lowest_bit(word: u32) -> u32 {
    return countOneBits(~word & (word - 1u));
}

// One more than the place of the highest bit, or 0. The bit below it is cleared, so that the float cannot round up.
fn bit_length(word: u32) -> u32 {
    return max(bitcast<u32>(f32(word & ~(word >> 1u))) >> 23u, 126u) - 126u;
}

// Puts two zeros after each of the lowest eleven bits.
fn spread_bits(numbers: vec3u) -> vec3u {
    var bits = numbers & vec3u(0x7ffu);
    bits = (bits | (bits << vec3u(16u))) & vec3u(0x070000ffu);
    bits = (bits | (bits << vec3u(8u))) & vec3u(0x0700f00fu);
    bits = (bits | (bits << vec3u(4u))) & vec3u(0x430c30c3u);
    return (bits | (bits << vec3u(2u))) & vec3u(0x49249249u);
}
