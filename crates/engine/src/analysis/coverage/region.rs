//! The part of the map that is scored: a drawn outline, chosen rooms, or the intersection of both.

use std::rc::Rc;

use glam::{DVec2, DVec3, IVec4};

use super::params::{Params, PlanPoint};
use super::rooms::Rooms;
use super::site::Site;
use octant_data::error::{Result, refuse};
use octant_data::{Bounds, Unit, round_number_below};
use octant_gpu::Gpu;

#[derive(Default)]
pub struct ScoredRegion {
    /// The region's closed rings, in z-up coordinates. An outline that the user drew comes first.
    pub rings: Vec<Vec<DVec2>>,
    pub borders: Vec<IVec4>,
    pub drawn_borders: usize,
    pub rooms: Option<Rc<Rooms>>,
}

pub fn default_door(site: &Site) -> f64 {
    match site.obstacles.shape().unit().map(Unit::metres) {
        Some(metres) if (8.0..400.0).contains(&(site.size() * metres)) => 1.6 / metres,
        _ => 4.0 * round_number_below(site.size() / 100.0 * 1.4),
    }
}

/// The bounds within which rooms are found, in the obstacles' coordinates. They are the plan's own, so that the rooms
/// stay as they are while a sensor moves outside the plan.
pub fn room_bounds(site: &Site) -> Bounds {
    let of_plan = site.obstacles.bounds.filter(|_| !site.is_raster()).map(|bounds| site.lattice.around(bounds));
    let extent = of_plan.filter(|extent| extent.size().truncate().min_element() > 0.0).unwrap_or(site.extent);
    Bounds::around(extent.corners().map(|corner| site.lattice.world(corner))).unwrap_or(extent)
}

pub async fn rooms(gpu: &Gpu, site: &Site, params: &Params) -> Result<Rc<Rooms>> {
    let bounds = room_bounds(site);
    let door = params.door.unwrap_or(default_door(site));
    let key = (
        bounds,
        door,
        params.layers.clone(),
        params.removed.clone(),
        params.walls.clone(),
        params.threshold,
        params.opacity,
    );
    site.obstacles.intermediates.keyed(key, async { Rooms::find(gpu, &site.barriers(), bounds, door).await }).await
}

impl ScoredRegion {
    pub async fn new(gpu: &Gpu, site: &Site, params: &Params) -> Result<Self> {
        let mut region = Self::default();
        if params.outline.len() > 2 {
            region.rings.push(params.outline.iter().chain(params.outline.first()).map(PlanPoint::at).collect());
            region.drawn_borders = params.outline.len();
        }
        let is_plan = !site.obstacles.is_3d() && !site.obstacles.is_terrain();
        if is_plan && (params.indoors || !params.rooms.is_empty()) {
            let rooms = rooms(gpu, site, params).await?;
            let points: Vec<DVec2> = params.rooms.iter().map(PlanPoint::at).collect();
            // The cache entry keeps the rooms alive, so no other rooms can reuse the address in the key.
            let key = (Rc::as_ptr(&rooms), points.clone());
            let outlines =
                site.obstacles.intermediates.keyed(key, async { Ok((rooms.clone(), rooms.outlines(&points))) }).await?;
            if outlines.1.is_empty() {
                refuse!("indoors: the walls enclose nothing; allow a wider door, or draw the region");
            }
            region.rings.extend(outlines.1.iter().cloned());
            region.rooms = Some(rooms);
        }
        let snap = |corner: DVec2| site.lattice.snap(params.up_rotation() * corner.extend(0.0)).truncate();
        region.borders = region
            .rings
            .iter()
            .flat_map(|ring| ring.windows(2))
            .map(|edge| (snap(edge[0]), snap(edge[1])).into())
            .collect();
        Ok(region)
    }

    pub fn borders(&self) -> (&[IVec4], usize) {
        (&self.borders, self.drawn_borders)
    }

    /// The bounds of the region within the map, on the lattice.
    pub fn extent(&self, site: &Site) -> Bounds {
        let corners = self.borders.iter().map(|border| DVec3::new(border.x.into(), border.y.into(), 0.0));
        let within = |corner: DVec3, z: f64| corner.with_z(z).clamp(site.extent.min, site.extent.max);
        Bounds::around(corners)
            .map_or(site.extent, |own| Bounds { min: within(own.min, f64::MIN), max: within(own.max, f64::MAX) })
    }
}
