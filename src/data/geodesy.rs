//! Longitude and latitude on WGS 84.

use glam::DVec2;

const RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
const ECCENTRICITY_SQUARED: f64 = FLATTENING * (2.0 - FLATTENING);

/// In a degree east, and in one north.
pub fn metres_per_degree(latitude: f64) -> DVec2 {
    let (sine, cosine) = latitude.clamp(-90.0, 90.0).to_radians().sin_cos();
    let squeeze = 1.0 - ECCENTRICITY_SQUARED * sine * sine;
    let prime_vertical_radius = RADIUS / squeeze.sqrt();
    let meridian_radius = prime_vertical_radius * (1.0 - ECCENTRICITY_SQUARED) / squeeze;
    DVec2::new(prime_vertical_radius * cosine, meridian_radius) * 1f64.to_radians()
}

/// A zone of UTM on WGS 84, or on a datum that is within two metres of it.
#[derive(Clone, Copy)]
pub struct Utm {
    zone: u32,
    is_south: bool,
}

impl Utm {
    pub fn of(epsg: u32) -> Option<Self> {
        let (zone, is_south) = match epsg {
            // WGS 84, NAD83 and ETRS89.
            32601..=32660 | 26901..=26923 | 25828..=25838 => (epsg % 100, false),
            // WGS 84, GDA94 and GDA2020.
            32701..=32760 | 28348..=28358 | 7846..=7859 => (epsg % 100, true),
            // NAD83(2011).
            6330..=6348 => (epsg - 6329, false),
            _ => return None,
        };
        Some(Self { zone, is_south })
    }

    /// By Krüger's series to the third order, which is within a millimetre across the zone.
    pub fn project(self, degrees: DVec2) -> DVec2 {
        let (n, eccentricity) = (FLATTENING / (2.0 - FLATTENING), ECCENTRICITY_SQUARED.sqrt());
        let (east, sine) =
            ((degrees.x + 183.0 - 6.0 * f64::from(self.zone)).to_radians(), degrees.y.to_radians().sin());
        let conformal = (sine.atanh() - eccentricity * (eccentricity * sine).atanh()).sinh();
        let sphere = DVec2::new((east.sin() / conformal.hypot(1.0)).atanh(), conformal.atan2(east.cos()));
        let series =
            [n / 2.0 - n * n * (2.0 / 3.0 - n * 5.0 / 16.0), n * n * (13.0 / 48.0 - n * 0.6), n.powi(3) * 61.0 / 240.0];
        let term = |(weight, order): (f64, f64)| {
            let DVec2 { x, y } = sphere * order;
            weight * DVec2::new(y.cos() * x.sinh(), y.sin() * x.cosh())
        };
        let flat = sphere + series.into_iter().zip([2.0, 4.0, 6.0]).map(term).sum::<DVec2>();
        0.9996 * RADIUS / (1.0 + n) * (1.0 + n * n / 4.0) * flat
            + DVec2::new(5e5, if self.is_south { 1e7 } else { 0.0 })
    }

    /// The inverse of `project`. Within a zone, each round takes the error to a twentieth or less.
    pub fn unproject(self, metres: DVec2) -> DVec2 {
        let on_equator = DVec2::new(6.0 * f64::from(self.zone) - 183.0, 0.0);
        let nearer = |degrees: DVec2| degrees + (metres - self.project(degrees)) / metres_per_degree(degrees.y);
        (0..12).fold(on_equator, |degrees, _| nearer(degrees))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are PROJ's.
    #[test]
    fn longitude_and_latitude_become_utm_and_back() {
        for (epsg, degrees, wanted) in
            [(32612, [-113.02, 43.4], [336423.239, 4807217.318]), (32756, [151.2, -33.86], [333491.230, 6251909.206])]
        {
            assert!(Utm::of(epsg).unwrap().project(degrees.into()).distance(wanted.into()) < 0.002);
            assert!(Utm::of(epsg).unwrap().unproject(wanted.into()).distance(degrees.into()) < 2e-8);
        }
        assert!(Utm::of(27700).is_none());
    }
}
