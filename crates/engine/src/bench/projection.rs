//! The benchmark of reprojecting points into another coordinate system, which is done in f64 on all cores, or on
//! one in a browser.
//! `scripts/peers/projection.py` gives PROJ the same points.

use glam::DVec3;
use serde_json::json;

use super::stopwatch::{Benchmark, Checked, Measurement, Stopwatch, require};
use octant_data::error::Result;
use octant_data::settings::object;
use octant_data::{Conversion, Crs, Frame};

const POINTS_PER_SIDE: usize = 1000;
const UTM_33_NORTH: u32 = 32633;
/// The mean easting and northing that PROJ gives for these points.
const MEAN_BY_PROJ: DVec3 = DVec3::new(535_610.471_69, 5_539_266.191_51, 0.0);

pub const TO_UTM: Benchmark = Benchmark {
    name: "projection",
    work: "a million longitudes and latitudes to UTM",
    run: |watch| Box::pin(to_utm(watch)),
};

async fn to_utm(watch: &Stopwatch<'_>) -> Result<Measurement> {
    let place = |index: usize| {
        let column = (index % POINTS_PER_SIDE) as f64;
        let row = (index / POINTS_PER_SIDE) as f64;
        DVec3::new(13.0 + 0.005 * column, 45.0 + 0.01 * row, 0.0)
    };
    let places: Vec<DVec3> = (0..POINTS_PER_SIDE.pow(2)).map(place).collect();
    let to_degrees = Conversion::to_degrees(&Frame::of_crs(Some(Crs::from_epsg(UTM_33_NORTH))));

    let project = async |()| {
        let converter = to_degrees.clone().inverse().prepare()?;
        let mut projected = places.clone();
        let threads = converter.convert_all(&mut projected);
        Ok((projected, threads))
    };
    let check = async |(projected, threads): (Vec<DVec3>, usize)| {
        let mean = projected.iter().sum::<DVec3>() / projected.len() as f64;
        require(mean.distance(MEAN_BY_PROJ) < 1e-4, format!("the mean position is {mean}"))?;
        let back = to_degrees.prepare()?;
        let returns = |(place, projected): (&DVec3, &DVec3)| back.convert(*projected).distance(*place) < 1e-9;
        require(places.iter().zip(&projected).all(returns), "a point does not come back to its place")?;
        Ok(Checked { result: object(json!({ "mean": [mean.x, mean.y], "threads": threads })), ..Checked::default() })
    };
    watch.measure(|| Ok(()), project, check).await
}
