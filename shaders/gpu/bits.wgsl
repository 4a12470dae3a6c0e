// Finding bits. On Vulkan, Chromium spells out `firstLeadingBit` and its kin in some twenty operations; these take four.

// 32 if there is none.
fn lowest_bit(word: u32) -> u32 {
    return countOneBits(~word & (word - 1u));
}

// One more than the place of the highest bit, or 0. The bit below it is cleared, so that the float cannot round up.
fn bit_length(word: u32) -> u32 {
    return max(bitcast<u32>(f32(word & ~(word >> 1u))) >> 23u, 126u) - 126u;
}
