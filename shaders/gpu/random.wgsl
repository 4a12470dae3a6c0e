// Numbers that look random, and are the same on every device.

// Each step can be undone, so no two numbers give the same.
fn scrambled(number: u32) -> u32 {
    let mixed = (number ^ (number >> 15u)) * 0x9e3779b1u;
    let again = (mixed ^ (mixed >> 13u)) * 0x6c8e9cf5u;
    return again ^ (again >> 16u);
}

// From 0 up to 1.
fn random_share(number: u32) -> f32 {
    return f32(scrambled(number + 1u) >> 8u) / 16777216.0;
}

// The same for equal positions, of which 0 and -0 are two.
fn hash_of(position: vec3f) -> u32 {
    let bits = select(bitcast<vec3u>(position), vec3u(), position == vec3f());
    return scrambled(bits.x + scrambled(bits.y + scrambled(bits.z + 1u)));
}
