// Whether any disc lies between two places.
import package::analysis::light::group::{DiscGroup, Shell};
import package::resident::disc::Disc;

// Of its radius: a disc that stands no higher over either end's plane is part of that end's surface.
const OWN_SURFACE = 0.25;

@group(1) @binding(0) var<storage, read> discs: array<Disc>;
@group(1) @binding(1) var<storage, read> groups: array<DiscGroup>;
@group(1) @binding(2) var<storage, read> shells: array<Shell>;

// A free viewpoint has no normal.
fn is_over(place: vec3f, normal: vec3f, centre: vec3f, radius: f32) -> bool {
    return dot(normal, centre - place) > OWN_SURFACE * radius * dot(normal, normal) - f32(all(normal == vec3f()));
}

fn sees(start: vec3f, start_normal: vec3f, end: vec3f, end_normal: vec3f) -> bool {
    let way = end - start;
    let inverse = 1.0 / select(way, vec3f(1.0e-20), abs(way) < vec3f(1.0e-20));
    var next = arrayLength(&shells);
    while next > 0u {
        // Lanes meet again at their next leaves, and test those together.
        var is_leaf = false;
        while (next > 0u) & !is_leaf {
            let shell = shells[next - 1u];
            let low = (shell.low - start) * inverse;
            let high = (shell.high - start) * inverse;
            let entry = min(low, high);
            let exit = max(low, high);
            let is_met = max(max(entry.x, entry.y), max(entry.z, 1.0e-3)) <= min(min(exit.x, exit.y), min(exit.z, 0.999));
            let is_entered = is_met & (shell.is_solid != 0u);
            is_leaf = is_entered & (shell.first_descendant == next - 1u);
            next = select(shell.first_descendant, next - 1u, is_entered);
        }
        let held = select(vec2u(), vec2u(groups[next].first, groups[next].end), is_leaf);
        for (var i = held.x; i < held.y; i++) {
            let centre = discs[i].position;
            let radius = discs[i].radius;
            let heights = vec2f(dot(discs[i].normal, centre - start), dot(discs[i].normal, way));
            // The offset of the crossing, times the second height.
            let offset = heights.x * way - heights.y * (centre - start);
            if dot(offset, offset) < radius * radius * heights.y * heights.y {
                let share = heights.x / heights.y;
                let is_uncut = max(dot(offset / heights.y, discs[i].cut), dot(offset / heights.y, discs[i].second_cut)) <= 1.0;
                if all(vec3(share > 0.0, share < 1.0, is_uncut)) & is_over(start, start_normal, centre, radius) & is_over(end, end_normal, centre, radius) {
                    return false;
                }
            }
        }
    }
    return true;
}
