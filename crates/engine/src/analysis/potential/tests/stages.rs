//! Tests each stage of the fast multipole method against f64.

use std::ops::Range;

use glam::{DVec3, DVec4, UVec2, Vec4};

use super::fixtures::{cluster, mixed_charges};
use crate::analysis::potential::bodies::{BodyFrame, PotentialProblem};
use crate::analysis::potential::expansion::{Index, indices, vectors};
use crate::analysis::potential::fmm::{Fmm, FmmParams, StageTimer};
use crate::analysis::potential::reference;
use crate::analysis::potential::tree::BodyCluster;
use octant_gpu::testing::on_both;
use octant_gpu::{Buffer, Gpu, Job, NONE};

fn factorial(number: usize) -> f64 {
    (1..=number).product::<usize>() as f64
}

/// The Taylor monomial s^k / k!, for the offset s and the multi-index k.
fn power(offset: DVec3, index: Index) -> f64 {
    (0..3).map(|axis| offset[axis].powi(index[axis] as i32) / factorial(index[axis])).product()
}

/// A derivative of the softened kernel. It uses the closed form for a function of r², so that it is independent of the
/// shaders' recurrence.
fn derivative(offset: DVec3, softening: f64, index: Index) -> f64 {
    let square = offset.length_squared() + softening * softening;
    let degree = index.iter().sum::<usize>();
    let term = |halves: Index| {
        let taken = degree - halves.iter().sum::<usize>();
        let radial = (0..taken).map(|step| -(2.0 * step as f64 + 1.0) / square).product::<f64>() / square.sqrt();
        let part = |axis: usize| {
            let k = index[axis];
            let j = halves[axis];
            factorial(k) / factorial(j) / factorial(k - 2 * j) / 2f64.powi(j as i32)
                * offset[axis].powi((k - 2 * j) as i32)
        };
        radial * (0..3).map(part).product::<f64>()
    };
    indices(degree as u32 / 2)
        .into_iter()
        .filter(|halves| (0..3).all(|axis| 2 * halves[axis] <= index[axis]))
        .map(term)
        .sum()
}

/// The buffers that the FMM's stages leave on the GPU, read back as f64.
struct Stages {
    indices: Vec<Index>,
    softening: f64,
    zoom: f64,
    clusters: Vec<BodyCluster>,
    bodies: Vec<DVec4>,
    parents: Vec<u32>,
    lists: Vec<(Vec<u32>, Vec<UVec2>)>,
    moments: Vec<Vec<f64>>,
    own_locals: Vec<Vec<f64>>,
    locals: Vec<Vec<f64>>,
    near_sums: Vec<DVec4>,
    /// The field at each body, in the tree's sorted order.
    field: Vec<DVec4>,
}

impl Stages {
    async fn run(gpu: &Gpu, order: u32) -> Self {
        let positions = cluster(90, order);
        let charges = mixed_charges(90);
        let job = &Job::default();
        let sources =
            BodyFrame::of(&positions, &charges, DVec3::ZERO).unwrap().upload(gpu, &positions, &charges).unwrap();
        let problem = PotentialProblem { sources: &sources, targets: None, softening: 0.002 };
        let design = FmmParams { order, angle: 0.8, leaf_size: 6 };
        let fmm = Fmm::new(gpu, job, &problem, design, &mut StageTimer::default()).await.unwrap();
        let wide = async |buffer: &Buffer<Vec4>| {
            gpu.read(buffer).await.unwrap().iter().map(Vec4::as_dvec4).collect::<Vec<_>>()
        };
        let terms = async |buffer| {
            wide(buffer)
                .await
                .chunks(vectors(order))
                .map(|row| row.iter().flat_map(DVec4::to_array).collect())
                .collect::<Vec<Vec<f64>>>()
        };
        fmm.p2m().and_then(|()| fmm.m2m()).unwrap();
        for (nodes, offsets) in fmm.lists.batches(gpu).await.unwrap() {
            let batch = fmm.lists.fill(gpu, job, &fmm.shared, nodes, offsets).await.unwrap();
            fmm.m2l(&batch).await.unwrap();
            fmm.p2p(&batch).await.unwrap();
        }
        let own_locals = terms(&fmm.locals).await;
        let mut lists = Vec::new();
        let tree = &fmm.tree;
        fmm.l2l().unwrap();
        for node in 0..tree.nodes() {
            lists.push(fmm.lists.of_node(gpu, &fmm.shared, node).await.unwrap());
        }
        let field = wide(&fmm.l2p().unwrap()).await;
        Self {
            indices: indices(order),
            softening: problem.softening * tree.zoom,
            zoom: tree.zoom,
            clusters: gpu.read(&tree.sources.clusters).await.unwrap(),
            bodies: wide(&tree.sources.bodies).await,
            parents: gpu.read(&tree.parents).await.unwrap(),
            lists,
            moments: terms(&fmm.moments).await,
            own_locals,
            locals: terms(&fmm.locals).await,
            near_sums: wide(&fmm.near_sums).await,
            field: gpu.read(&tree.targets.rows).await.unwrap().iter().map(|row| field[*row as usize]).collect(),
        }
    }

    fn centre(&self, node: usize) -> DVec3 {
        self.clusters[node].centre.as_dvec3()
    }

    fn held(&self, node: usize) -> Range<usize> {
        self.clusters[node].first as usize..self.clusters[node].end as usize
    }

    fn nodes(&self, are_leaves: bool) -> impl Iterator<Item = usize> {
        (0..self.clusters.len()).filter(move |node| self.clusters[*node].is_leaf(*node) == are_leaves)
    }

    /// The term numbers of `n + k`, for each k whose sum is within the order.
    fn above(&self, n: Index) -> impl Iterator<Item = (usize, Index, usize)> {
        let number =
            move |k: &Index| self.indices.iter().position(|both| *both == [0, 1, 2].map(|axis| n[axis] + k[axis]));
        self.indices.iter().enumerate().filter_map(move |(own, k)| Some((own, *k, number(k)?)))
    }

    fn assert_moments(&self, are_leaves: bool) {
        for node in self.nodes(are_leaves) {
            for (term, k) in self.indices.iter().enumerate() {
                let bodies = &self.bodies[self.held(node)];
                let reach = DVec3::splat(self.clusters[node].radius.into());
                let wanted =
                    bodies.iter().map(|body| body.w * power(self.centre(node) - body.truncate(), *k)).sum::<f64>();
                assert!(
                    (self.moments[node][term] - wanted).abs()
                        <= 1e-5 * power(reach, *k) * bodies.iter().map(|body| body.w.abs()).sum::<f64>()
                );
            }
        }
    }
}

fn assert_sum(found: f64, parts: impl Iterator<Item = f64>, slack: f64) {
    let (sum, size) = parts.fold((0.0, 0.0), |(sum, size), part| (sum + part, size + part.abs()));
    assert!((found - sum).abs() <= slack * size + 1e-36, "{found} is not {sum}, of {size}");
}

fn at_some_orders(test: impl Fn(Stages)) {
    on_both(async |gpu| {
        for order in [1, 4, 7] {
            test(Stages::run(&gpu, order).await);
        }
    });
}

#[test]
fn the_lists_hold_each_pair_once() {
    at_some_orders(|stages| {
        assert!(stages.lists.iter().map(|(far, _)| far.len()).sum::<usize>() > 100);
        for leaf in stages.nodes(true) {
            let chain = std::iter::successors(Some(leaf), |node| {
                Some(stages.parents[*node]).filter(|parent| *parent != NONE).map(|parent| parent as usize)
            });
            let far = chain.flat_map(|node| &stages.lists[node].0).flat_map(|node| stages.held(*node as usize));
            let mut met: Vec<usize> =
                far.chain(stages.lists[leaf].1.iter().flat_map(|run| run.x as usize..run.y as usize)).collect();
            met.sort_unstable();
            assert_eq!(met, (0..stages.bodies.len()).collect::<Vec<_>>());
        }
    });
}

#[test]
fn p2m_gives_each_leaf_its_moments() {
    at_some_orders(|stages| stages.assert_moments(true));
}

#[test]
fn m2m_gives_each_parent_those_of_its_bodies() {
    at_some_orders(|stages| stages.assert_moments(false));
}

#[test]
fn m2l_sums_the_far_list() {
    at_some_orders(|stages| {
        for (node, (far, _)) in stages.lists.iter().enumerate().step_by(3) {
            for (term, n) in stages.indices.iter().enumerate() {
                let of = |other: &u32| {
                    let offset = stages.centre(node) - stages.centre(*other as usize);
                    let moments = &stages.moments[*other as usize];
                    let stages = &stages;
                    stages.above(*n).map(move |(own, _, both)| {
                        moments[own] * derivative(offset, stages.softening, stages.indices[both])
                    })
                };
                assert_sum(stages.own_locals[node][term], far.iter().flat_map(of), 3e-4);
            }
        }
    });
}

#[test]
fn l2l_passes_each_parent_s_locals_on() {
    at_some_orders(|stages| {
        for (node, parent) in stages.parents.iter().enumerate().filter(|(_, parent)| **parent != NONE) {
            let offset = stages.centre(node) - stages.centre(*parent as usize);
            let above = &stages.locals[*parent as usize];
            for (term, n) in stages.indices.iter().enumerate() {
                let passed = stages.above(*n).map(|(_, k, both)| above[both] * power(offset, k));
                assert_sum(stages.locals[node][term], passed.chain([stages.own_locals[node][term]]), 3e-6);
            }
        }
    });
}

#[test]
fn l2p_evaluates_the_locals() {
    at_some_orders(|stages| {
        for (leaf, body) in stages.nodes(true).flat_map(|leaf| stages.held(leaf).map(move |body| (leaf, body))) {
            let offset = stages.bodies[body].truncate() - stages.centre(leaf);
            for (part, n) in [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0; 3]].into_iter().enumerate() {
                let far = stages.above(n).map(|(_, k, both)| stages.locals[leaf][both] * power(offset, k));
                let unit = 4096.0 * stages.zoom.powi(if part < 3 { 2 } else { 1 });
                assert_sum(stages.field[body][part] / unit, far.chain([stages.near_sums[body][part]]), 3e-6);
            }
        }
    });
}

#[test]
fn p2p_sums_the_near_list() {
    at_some_orders(|stages| {
        for (leaf, body) in stages.nodes(true).flat_map(|leaf| stages.held(leaf).map(move |body| (leaf, body))) {
            let near = stages.lists[leaf]
                .1
                .iter()
                .flat_map(|run| run.x as usize..run.y as usize)
                .filter(|other| *other != body);
            let terms = near.map(|other| {
                reference::sum(&stages.bodies[other..=other], stages.bodies[body].truncate(), None, stages.softening)
            });
            (0..4)
                .for_each(|part| assert_sum(stages.near_sums[body][part], terms.clone().map(|term| term[part]), 3e-6));
        }
    });
}
