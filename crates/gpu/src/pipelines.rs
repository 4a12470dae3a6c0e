//! A cache of compute and render pipelines, each compiled on first use.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::entry::{Entry, Slot, SlotKind, Stage};
use super::recipe::{Constants, DrawMode, Recipe, Target};
use super::rewrite::Rewrite;

pub struct BindingLayout {
    pub slots: Vec<&'static Slot>,
    pub groups: Vec<wgpu::BindGroupLayout>,
    raw: wgpu::PipelineLayout,
}

/// A pipeline that the browser is compiling.
#[cfg(target_arch = "wasm32")]
#[derive(Clone)]
pub struct Compilation {
    pub label: String,
    pub recipe: Recipe,
    /// The result of `Promise.allSettled`. It never rejects, so a wrong recipe raises no error.
    pub settled: js_sys::Promise,
}

type Cache<K, P> = RefCell<HashMap<K, Rc<(P, BindingLayout)>>>;

pub struct Pipelines {
    device: wgpu::Device,
    /// Whether the shaders' forms with subgroup operations are compiled.
    has_subgroups: bool,
    modules: RefCell<HashMap<(&'static str, Option<u32>), wgpu::ShaderModule>>,
    compute: Cache<(&'static str, Constants, Option<u32>), wgpu::ComputePipeline>,
    render: Cache<([&'static str; 2], Target), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(device: wgpu::Device, has_subgroups: bool) -> Self {
        Self { device, has_subgroups, modules: RefCell::default(), compute: Cache::default(), render: Cache::default() }
    }

    pub fn compute(
        &self,
        entry: &'static Entry,
        constants: Constants,
        rewrite: Option<Rewrite>,
    ) -> Rc<(wgpu::ComputePipeline, BindingLayout)> {
        let key = (entry.label, constants, rewrite.map(|rewrite| rewrite.variant));
        let create = |(_, constants, _): &(_, Constants, _)| Rc::new(self.create_compute(entry, constants, rewrite));
        self.compute.borrow_mut().entry(key).or_insert_with_key(create).clone()
    }

    pub fn render(&self, stages: [&'static Entry; 2], target: Target) -> Rc<(wgpu::RenderPipeline, BindingLayout)> {
        let key = (stages.map(|stage| stage.label), target);
        self.render.borrow_mut().entry(key).or_insert_with(|| Rc::new(self.create_render(stages, target))).clone()
    }

    /// Whether the pipeline is in the cache.
    #[cfg(target_arch = "wasm32")]
    pub fn has(&self, recipe: &Recipe) -> bool {
        match recipe {
            Recipe::Compute { entry, constants, rewrite } => {
                let key = (entry.label, constants.clone(), rewrite.map(|rewrite| rewrite.variant));
                self.compute.borrow().contains_key(&key)
            }
            Recipe::Render { stages, target } => {
                self.render.borrow().contains_key(&(stages.map(|stage| stage.label), *target))
            }
        }
    }

    pub fn create_compute(
        &self,
        entry: &'static Entry,
        constants: &Constants,
        rewrite: Option<Rewrite>,
    ) -> (wgpu::ComputePipeline, BindingLayout) {
        let label = Recipe::Compute { entry, constants: constants.clone(), rewrite }.to_string();
        log::debug!("compiling {label}");
        let layout = self.layout(&[entry]);
        let constants: Vec<_> = constants.iter().map(|&(name, value)| (name, f64::from(value))).collect();
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&label),
            layout: Some(&layout.raw),
            module: &self.module(entry, rewrite),
            entry_point: Some(entry.name),
            compilation_options: wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() },
            cache: None,
        });
        (pipeline, layout)
    }

    pub fn create_render(&self, stages: [&'static Entry; 2], target: Target) -> (wgpu::RenderPipeline, BindingLayout) {
        let [vertex, fragment] = stages;
        let label = Recipe::Render { stages, target }.to_string();
        log::debug!("compiling {label}");
        let layout = self.layout(&stages);
        let overlay = target.mode == DrawMode::Overlay;
        let topology = if target.mode == DrawMode::Dots {
            wgpu::PrimitiveTopology::PointList
        } else {
            wgpu::PrimitiveTopology::TriangleList
        };
        let is_blended = overlay || target.mode == DrawMode::Translucent;
        let blend = is_blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let compare = if overlay { wgpu::CompareFunction::Always } else { wgpu::CompareFunction::GreaterEqual };
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&label),
            layout: Some(&layout.raw),
            vertex: wgpu::VertexState {
                module: &self.module(vertex, None),
                entry_point: Some(vertex.name),
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &self.module(fragment, None),
                entry_point: Some(fragment.name),
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { blend, ..target.format.into() })],
            }),
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: Target::DEPTH,
                depth_write_enabled: Some(!is_blended),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: target.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        });
        (pipeline, layout)
    }

    fn module(&self, entry: &'static Entry, rewrite: Option<Rewrite>) -> wgpu::ShaderModule {
        let text = entry.source.with_subgroups.filter(|_| self.has_subgroups).unwrap_or(entry.source.plain);
        let create = || {
            let source = wgpu::ShaderSource::Wgsl(rewrite.map_or(text.into(), |rewrite| rewrite.apply(text).into()));
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(entry.label), source })
        };
        self.modules.borrow_mut().entry((text, rewrite.map(|rewrite| rewrite.variant))).or_insert_with(create).clone()
    }

    /// Builds the binding layout. The layout is explicit because an inferred layout would require filterable float
    /// textures.
    fn layout(&self, stages: &[&'static Entry]) -> BindingLayout {
        let mut slots: Vec<&Slot> = stages.iter().flat_map(|entry| entry.slots).collect();
        slots.sort_by_key(|slot| (slot.group, slot.binding));
        slots.dedup_by_key(|slot| (slot.group, slot.binding));
        let group = |index| {
            let entries = slots.iter().filter(|slot| slot.group == index).map(|slot| layout_entry(slot, stages));
            let entries: Vec<_> = entries.collect();
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let groups: Vec<_> = (0..slots.last().map_or(0, |slot| slot.group + 1)).map(group).collect();
        let bind_group_layouts: Vec<_> = groups.iter().map(Some).collect();
        let descriptor =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &bind_group_layouts, ..Default::default() };
        BindingLayout { raw: self.device.create_pipeline_layout(&descriptor), slots, groups }
    }
}

fn layout_entry(slot: &Slot, stages: &[&Entry]) -> wgpu::BindGroupLayoutEntry {
    let users = stages.iter().filter(|entry| entry.slots.iter().any(|used| used.name == slot.name));
    let visibility = users.map(|entry| match entry.stage {
        Stage::Compute { .. } => wgpu::ShaderStages::COMPUTE,
        Stage::Vertex => wgpu::ShaderStages::VERTEX,
        Stage::Fragment => wgpu::ShaderStages::FRAGMENT,
    });
    let buffer = |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let ty = match slot.kind {
        SlotKind::Uniform { .. } => buffer(wgpu::BufferBindingType::Uniform),
        SlotKind::Storage { writable, .. } => buffer(wgpu::BufferBindingType::Storage { read_only: !writable }),
        SlotKind::Target(format) => wgpu::BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format,
            view_dimension: wgpu::TextureViewDimension::D3,
        },
        SlotKind::Texture(view_dimension) => wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension,
            multisampled: false,
        },
    };
    wgpu::BindGroupLayoutEntry {
        binding: slot.binding,
        visibility: visibility.fold(wgpu::ShaderStages::NONE, |all, one| all | one),
        ty,
        count: None,
    }
}
