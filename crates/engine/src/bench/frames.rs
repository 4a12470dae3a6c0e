//! Benchmarks of drawing one frame: an aerial survey seen from above, with every point in view and default settings.

use std::rc::Rc;

use glam::{DVec2, DVec3, UVec2, Vec3};
use serde_json::json;

use super::stopwatch::{Benchmark, Checked, Measurement, Stopwatch, require};
use crate::render::{
    Camera, Coverage, Detail, Display, Drawable, Item, Picture, Renderer, Theme, ViewOptions, Viewport,
};
use crate::resident::Resident;
use octant_data::error::Result;
use octant_data::random::{Random, scrambled};
use octant_data::settings::object;
use octant_data::{Array, Dataset, Points, Values};
use octant_gpu::Job;

const FRAME: UVec2 = UVec2::new(1920, 1080);
/// From `DISTANCE`, one unit on the ground covers one pixel, and the highest tree at the edge is still in view.
const GROUND: DVec2 = DVec2::new(1880.0, 1056.0);
const DISTANCE: f64 = 2016.0;
/// One pixel is checked in each square of this side.
const SAMPLE_EVERY: u32 = 120;
/// The largest error of a point's position in f32, in pixels.
const ROUNDING: f64 = 2e-3;

pub const TEN_MILLION: Benchmark = Benchmark {
    name: "frame-10m",
    work: "a 1920 x 1080 frame of 10 million points, all drawn",
    run: |watch| Box::pin(frame(watch, 10_000_000)),
};

pub const FIFTY_MILLION: Benchmark = Benchmark {
    name: "frame-50m",
    work: "a 1920 x 1080 frame of 50 million points, all drawn",
    run: |watch| Box::pin(frame(watch, 50_000_000)),
};

fn colour_at(position: DVec3) -> [u8; 3] {
    (160.0 + 90.0 * (position / DVec3::new(5.0, 7.0, 3.0)).map(f64::sin)).as_u8vec3().to_array()
}

/// Hills with houses and trees, scanned line by line.
fn survey(count: usize) -> Points {
    let mut random = Random::seeded(4);
    let lines = (count as f64 * GROUND.y / GROUND.x).sqrt().round();
    let point = |number: usize| {
        let along = number as f64 / count as f64 * lines;
        let noise = random.point();
        let at = GROUND * (DVec2::new(along.fract(), along.floor() / lines) - 0.5) + 0.3 * noise.truncate();
        let plot = ((at + GROUND) / 24.0).as_u64vec2();
        let within = ((at + GROUND) / 24.0).fract() - 0.5;
        let above = match scrambled(plot.x << 32 | plot.y) % 4 {
            0 if within.abs().max_element() < 0.3 => 12.0 - 14.0 * within.x.abs(),
            1 if noise.z > 0.3 => 18.0 * noise.z * (1.0 - 4.0 * within.length_squared()).max(0.0).sqrt(),
            _ => 0.05 * noise.z,
        };
        at.extend(20.0 * (at.x / 170.0).sin() * (at.y / 130.0).cos() + above)
    };
    let mut points = Points::new((0..count).map(point).collect());
    let colours: Vec<_> = points.position.iter().map(|position| colour_at(*position)).collect();
    for (channel, name) in ["red", "green", "blue"].into_iter().enumerate() {
        points.attributes.push(Array::new(name, 1, Values::U8(colours.iter().map(|rgb| rgb[channel]).collect())));
    }
    points
}

fn from_above(drawables: &[Drawable]) -> Picture<'_> {
    let target = Some(DVec3::ZERO);
    let distance = Some(DISTANCE);
    let camera =
        Camera { target, distance, azimuth: Some(0.0), elevation: Some(90.0), y_up: Some(false), orthographic: false };
    Picture { drawables, camera, options: ViewOptions { axes: false, legend: false }, theme: Theme::Light }
}

async fn frame(watch: &Stopwatch<'_>, count: usize) -> Result<Measurement> {
    let gpu = watch.gpu;
    let job = &Job::default();
    let viewport = Viewport::image(FRAME.as_dvec2());
    let dataset = Rc::new(Dataset::Points(survey(count)));
    let item = Item::alone(Resident::holding(gpu, dataset.clone()).await?, Display::default());
    let bare = Item { display: Display { width: Some(0.25), ..Display::default() }, ..item.clone() };
    let drawables = [Drawable::prepare(gpu, job, item).await?, Drawable::prepare(gpu, job, bare).await?];
    let picture = from_above(&drawables[..1]);
    let bare = from_above(&drawables[1..]);
    let renderer = Renderer::new(gpu, Box::new(|_, _| Coverage { size: UVec2::ZERO, pixels: Vec::new() }));
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let window = gpu.attachment(FRAME, format, 1);
    let work = async |()| {
        renderer.frame(job, &picture, viewport, Detail::Full, format, || Ok(window.view.texture().clone())).await
    };

    let check = async |_| {
        let viewpoint = picture.viewpoint(viewport);
        let squares = FRAME / SAMPLE_EVERY;
        // The camera looks down, so the highest point in each sampled pixel is the nearest. Points that rounding could
        // move out of the pixel are skipped.
        let mut highest = vec![f64::NEG_INFINITY; squares.element_product() as usize];
        for &position in dataset.points().iter().flat_map(|points| &points.position) {
            let seen = viewpoint.project(position).unwrap_or(DVec2::NEG_ONE);
            require(seen.min_element() >= 0.0 && seen.cmplt(viewport.size).all(), "a point is out of view")?;
            let square = seen.as_uvec2() / SAMPLE_EVERY;
            let pixel = seen.as_uvec2() % SAMPLE_EVERY;
            if pixel == UVec2::splat(SAMPLE_EVERY / 2) && (seen.fract() - 0.5).abs().max_element() < 0.5 - ROUNDING {
                let kept = &mut highest[(square.y * squares.x + square.x) as usize];
                *kept = kept.max(position.z);
            }
        }
        let drawn = gpu.read_texture(&window).await?;
        for (square, &highest) in (0..).zip(&highest).filter(|(_, highest)| highest.is_finite()) {
            let pixel = UVec2::new(square % squares.x, square / squares.x) * SAMPLE_EVERY + SAMPLE_EVERY / 2;
            let centre = pixel.as_dvec2() + 0.5;
            let mut shown = DVec3::NAN;
            // With points one pixel wide, the nearest point must be the visible point. Discs reach further, and their
            // depth increases away from their centres.
            for (picture, reach, recession) in [(&bare, 0.5, 0.0), (&picture, 8.0, 0.5)] {
                shown = picture.pick(gpu, viewport, centre).await?.map_or(DVec3::NAN, |picked| picked.position);
                let is_there = viewpoint.project(shown).is_some_and(|seen| seen.abs_diff_eq(centre, reach + ROUNDING));
                require(is_there && shown.z > highest - recession - ROUNDING, format!("pixel {pixel} shows {shown}"))?;
            }
            let first = 4 * (pixel.y * FRAME.x + pixel.x) as usize;
            let lit = Vec3::from([0, 1, 2].map(|channel| f32::from(drawn[first + channel])));
            let own = Vec3::from(colour_at(shown).map(f32::from));
            let is_shade = lit.max_element() > 0.0 && lit.abs_diff_eq(lit.project_onto(own), 2.0);
            require(is_shade, format!("pixel {pixel} is {lit}, which is no shade of {own}"))?;
        }
        let covered = drawn.chunks(4).filter(|rgba| rgba[..3] != [255; 3]).count();
        require(covered as f64 > 0.98 * GROUND.element_product(), format!("only {covered} pixels are covered"))?;
        let checked = highest.iter().filter(|highest| highest.is_finite()).count();
        Ok(Checked {
            result: object(json!({ "points_in_view": count, "pixels_covered": covered })),
            verify: object(json!({ "pixels_checked": checked })),
        })
    };
    watch.measure(|| Ok(()), work, check).await
}
