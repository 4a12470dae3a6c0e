//! Derives the walls of a drawing or an image from the settings.

use std::collections::HashSet;

use glam::{I64Vec2, IVec2, IVec4, UVec2};

use super::hatches;
use super::layers::WallLayers;
use super::params::{DrawnWall, Params};
use super::segment::Wall;
use octant_data::error::Result;
use octant_data::{Field, Plan};

/// The active walls with their indices: first the drawing's segments, and then the walls that the user drew.
pub fn standing(plan: &Plan, params: &Params) -> Result<Vec<(usize, Wall)>> {
    Ok(standing_on(plan, &WallLayers::new(plan, params.layers.as_deref())?, params))
}

/// Like `standing`, for wall layers that are already chosen.
pub fn standing_on(plan: &Plan, layers: &WallLayers, params: &Params) -> Vec<(usize, Wall)> {
    let has_length = |(_, [start, end]): &(usize, Wall)| start != end;
    let segments = plan.segments.iter().copied().enumerate().filter(|(number, _)| layers.is_wall(*number));
    // Hatches are trimmed first, so that erasing a wall's outline does not uncover the edge of its fill.
    let mut walls = hatches::without_repeats(plan, segments.filter(has_length).collect());
    let removed: HashSet<usize> = params.removed.iter().map(|&number| number as usize).collect();
    walls.retain(|(number, _)| !removed.contains(number));
    walls.extend((plan.segments.len()..).zip(params.walls.iter().map(DrawnWall::ends)).filter(has_length));
    walls
}

fn gcd(mut one: i64, mut other: i64) -> i64 {
    while other != 0 {
        (one, other) = (other, one % other);
    }
    one.abs()
}

/// Merges collinear walls that touch, so that a wall drawn twice casts one shadow.
pub fn merged(walls: impl Iterator<Item = [IVec2; 2]>) -> Vec<IVec4> {
    let on_its_line = |ends: [IVec2; 2]| {
        let [start, end] = ends.map(|end| end.to_array());
        let [start, end] = [start.min(end), start.max(end)];
        let direction = (IVec2::from(end) - IVec2::from(start)).as_i64vec2();
        let direction: I64Vec2 = direction / gcd(direction.x, direction.y);
        ([direction.x, direction.y, direction.perp_dot(IVec2::from(start).as_i64vec2())], start, end)
    };
    let mut walls: Vec<_> = walls.filter(|[start, end]| start != end).map(on_its_line).collect();
    walls.sort_unstable();
    walls.dedup_by(|(line, start, end), (last_line, _, last_end)| {
        let joins = line == last_line && start <= last_end;
        if joins {
            *last_end = *end.max(last_end);
        }
        joins
    });
    walls.iter().map(|(_, start, end)| IVec4::new(start[0], start[1], end[0], end[1])).collect()
}

pub fn default_threshold(params: &Params) -> f64 {
    if params.opacity { 0.05 } else { 0.5 }
}

/// The cost of passing each pixel, in 255ths of a wall.
pub fn opacities(image: &Field, params: &Params) -> Vec<u8> {
    let threshold = params.threshold.unwrap_or(default_threshold(params));
    let occupancy = image.point_arrays.iter().find(|array| array.name == "occupancy");
    let occupancy = occupancy.filter(|_| threshold == default_threshold(params));
    let opacity = |pixel| {
        let darkness = image.point_arrays[0].get(pixel, 0);
        match occupancy.map_or(if darkness >= 255.0 * threshold { 2 } else { 0 }, |states| states.get(pixel, 0) as u8) {
            0 => 0,
            2 if params.opacity => darkness as u8,
            _ => u8::MAX,
        }
    };
    let mut opacities: Vec<u8> = (0..image.grid.point_count()).map(opacity).collect();
    let size = image.grid.dims.truncate().as_ivec2();
    for wall in &params.walls {
        let [start, end] = wall.ends().map(|end| image.grid.to_index(end.extend(0.0)).truncate());
        let steps = (2.0 * start.distance(end)).ceil().clamp(1.0, 1e6);
        let pixels = (0..=steps as u32).map(|step| start.lerp(end, f64::from(step) / steps).round().as_ivec2());
        for pixel in pixels.filter(|pixel| pixel.cmpge(IVec2::ZERO).all() && pixel.cmplt(size).all()) {
            opacities[(pixel.y * size.x + pixel.x) as usize] = u8::MAX;
        }
    }
    opacities
}

/// Pairs each pixel's opacity with its chessboard distance to the nearest wall pixel, as `image.wgsl` reads them. The
/// distances come from a two-pass transform (Rosenfeld and Pfaltz, 1966).
pub fn with_clearances(opacities: &[u8], size: UVec2) -> Vec<[u8; 2]> {
    let mut pixels: Vec<[u8; 2]> =
        opacities.iter().map(|&opacity| [opacity, if opacity > 0 { 0 } else { u8::MAX }]).collect();
    let width = size.x as usize;
    for _ in 0..2 {
        for pixel in 0..pixels.len() {
            let column = pixel % width;
            let mut nearest = u8::MAX;
            if column > 0 {
                nearest = pixels[pixel - 1][1];
            }
            if let Some(above) = pixel.checked_sub(width) {
                let row = &pixels[above - column.min(1)..=above + usize::from(column + 1 < width)];
                nearest = row.iter().map(|other| other[1]).fold(nearest, u8::min);
            }
            pixels[pixel][1] = pixels[pixel][1].min(nearest.saturating_add(1));
        }
        pixels.reverse();
    }
    pixels.resize(pixels.len().next_multiple_of(2), [0; 2]);
    pixels
}
