// The directions in which a place sees a view segment: anticlockwise from xy to zw, over less than half a turn.

import package::spatial::exact::quick_turn;

const NO_CONE = vec4i();
// Half a turn or more: every half-plane holds some of it, and none to speak of holds it all.
const WIDE_CONE = vec4i(0, 0, 1, 0);

fn widened(cone: vec4i, way: vec2i, is_weak: bool) -> vec4i {
    if all(cone == WIDE_CONE) || all(way == vec2i()) {
        return select(cone, WIDE_CONE, is_weak);
    } else if all(cone == NO_CONE) {
        return way.xyxy;
    }
    let after_start = quick_turn(cone.xy, way);
    let before_end = quick_turn(way, cone.zw);
    if after_start > 0.0 {
        return select(cone, vec4i(cone.xy, way), before_end < 0.0);
    } else if before_end > 0.0 {
        return vec4i(way, cone.zw);
    }
    let is_an_end = (after_start == 0.0 && all(sign(way) == sign(cone.xy))) || (before_end == 0.0 && all(sign(way) == sign(cone.zw)));
    return select(WIDE_CONE, cone, is_an_end);
}
