//! Gathers small fragments of a surface into clusters of about equal area, by median splits as in a k-d tree.

use glam::{DVec3, Vec3};

use super::host_pacer::HostPacer;
use octant_data::error::Result;

/// Normals that differ by 1 are as far apart as positions that differ by this many spacings of the clusters.
const NORMAL_WEIGHT: f64 = 1.5;

/// A piece of a triangle.
#[derive(Clone, Copy)]
pub struct Fragment {
    /// The components of the position, and then of the normal.
    features: [f64; 6],
    pub area: f64,
    pub triangle: u32,
    /// The barycentric weights of the position.
    pub weights: Vec3,
}

impl Fragment {
    pub fn new(position: DVec3, normal: DVec3, area: f64, triangle: u32, weights: Vec3) -> Self {
        Self { features: [position.x, position.y, position.z, normal.x, normal.y, normal.z], area, triangle, weights }
    }

    pub fn position(&self) -> DVec3 {
        DVec3::from_slice(&self.features[..3])
    }

    pub fn normal(&self) -> DVec3 {
        DVec3::from_slice(&self.features[3..])
    }
}

fn area_of(fragments: &[Fragment]) -> f64 {
    fragments.iter().map(|fragment| fragment.area).sum()
}

/// Splits the fragments along the component of position or normal in which they differ most, until each cluster has
/// about `cluster_area`. The most central fragment stands for each cluster.
pub async fn cluster(
    fragments: &mut [Fragment],
    cluster_area: f64,
    pacer: &mut HostPacer<'_>,
) -> Result<Vec<Fragment>> {
    let normal_scale = NORMAL_WEIGHT * cluster_area.sqrt();
    let count = (area_of(fragments) / cluster_area).round().max(1.0) as usize;
    let mut clusters = Vec::with_capacity(count.min(fragments.len()));
    let mut waiting = vec![(fragments, count)];
    while let Some((fragments, count)) = waiting.pop() {
        pacer.handled(fragments.len()).await?;
        if count == 1 || fragments.len() == 1 {
            clusters.push(merged(fragments, normal_scale));
            continue;
        }
        let widest = widest_feature(fragments, normal_scale);
        let middle = ((fragments.len() as u64 * (count / 2) as u64 / count as u64) as usize).max(1);
        fragments.select_nth_unstable_by(middle, |one, other| one.features[widest].total_cmp(&other.features[widest]));
        let (lower, upper) = fragments.split_at_mut(middle);
        let lower_area = area_of(lower);
        let lower_fraction = lower_area / (lower_area + area_of(upper));
        let lower_count = ((count as f64 * lower_fraction).round() as usize).clamp(1, count - 1);
        waiting.extend([(upper, count - lower_count), (lower, lower_count)]);
    }
    Ok(clusters)
}

fn widest_feature(fragments: &[Fragment], normal_scale: f64) -> usize {
    let mut low = [f64::INFINITY; 6];
    let mut high = [f64::NEG_INFINITY; 6];
    for fragment in fragments {
        for (feature, &value) in fragment.features.iter().enumerate() {
            // Unlike `min` and `max`, these comparisons need no handling of NaN, and compile to one instruction.
            low[feature] = if value < low[feature] { value } else { low[feature] };
            high[feature] = if value > high[feature] { value } else { high[feature] };
        }
    }
    let spread = |feature: usize| (high[feature] - low[feature]) * if feature < 3 { 1.0 } else { normal_scale };
    (1..6).fold(0, |widest, feature| if spread(feature) > spread(widest) { feature } else { widest })
}

/// The most central fragment, with the area of all and the mean normal of those that face as it does.
fn merged(fragments: &[Fragment], normal_scale: f64) -> Fragment {
    let area = area_of(fragments);
    let mean_position: DVec3 = fragments.iter().map(|own| own.position() * (own.area / area)).sum();
    let mean_normal: DVec3 = fragments.iter().map(|own| own.normal() * (own.area / area)).sum();
    let deviation = |own: &Fragment| {
        own.position().distance_squared(mean_position)
            + normal_scale.powi(2) * own.normal().distance_squared(mean_normal)
    };
    let deviations = fragments.iter().map(|own| (deviation(own), own));
    let central = deviations.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(&fragments[0], |(_, own)| own);
    let alike = fragments.iter().filter(|own| own.normal().dot(central.normal()) > 0.8);
    let normal = alike.map(|own| own.normal() * own.area).sum::<DVec3>().normalize_or(central.normal());
    Fragment::new(central.position(), normal, area, central.triangle, central.weights)
}
