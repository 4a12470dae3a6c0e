//! Opens a device, and chooses the limits that it runs under.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;

use super::faults::Faults;
use super::pending::Pending;
#[cfg(target_arch = "wasm32")]
use super::pipelines::Compilation;
use super::pipelines::Pipelines;
use super::pool::Pool;
use super::profiler::Profiler;
use octant_data::error::{Error, Result};

/// The sizes that decide how work is split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub binding_bytes: u64,
    pub workgroups_per_dimension: u32,
    pub texture_2d: u32,
    pub texture_3d: u32,
    /// The size limit of one texture. WebGPU states no such limit, but some drivers refuse a larger allocation.
    pub texture_bytes: u64,
    /// The most that one submission draws, in the unit of `DrawCost`. A modest GPU is given less.
    pub draw_cost: u64,
    /// Whether kernels may use subgroup operations.
    pub subgroups: bool,
}

impl Limits {
    /// The largest limits that are requested from an adapter. Above these sizes, 32-bit offsets and allocators give
    /// trouble.
    pub const LARGEST: Self = Self {
        binding_bytes: 1 << 30,
        workgroups_per_dimension: 65_535,
        texture_2d: 16_384,
        texture_3d: 4096,
        texture_bytes: 1 << 30,
        draw_cost: 1 << 29,
        subgroups: true,
    };
    /// The limits that every WebGPU device supports.
    #[cfg(not(target_arch = "wasm32"))]
    pub const DEFAULT: Self = Self {
        binding_bytes: 128 << 20,
        workgroups_per_dimension: 65_535,
        texture_2d: 8192,
        texture_3d: 2048,
        subgroups: false,
        ..Self::LARGEST
    };

    fn within(self, adapter: &wgpu::Adapter) -> Self {
        let subgroups = self.subgroups && adapter.features().contains(wgpu::Features::SUBGROUP);
        let adapter = adapter.limits();
        Self {
            subgroups,
            binding_bytes: self.binding_bytes.min(adapter.max_storage_buffer_binding_size).min(adapter.max_buffer_size),
            workgroups_per_dimension: self.workgroups_per_dimension.min(adapter.max_compute_workgroups_per_dimension),
            texture_2d: self.texture_2d.min(adapter.max_texture_dimension_2d),
            texture_3d: self.texture_3d.min(adapter.max_texture_dimension_3d),
            ..self
        }
    }

    /// The limits to request from wgpu. The device enforces them, so a test at small limits fails if any code exceeds
    /// them.
    fn required(self) -> wgpu::Limits {
        let default = wgpu::Limits::default();
        wgpu::Limits {
            max_storage_buffer_binding_size: self.binding_bytes,
            max_buffer_size: self.binding_bytes.max(default.max_buffer_size),
            max_compute_workgroups_per_dimension: self.workgroups_per_dimension,
            max_texture_dimension_2d: self.texture_2d,
            max_texture_dimension_3d: self.texture_3d,
            ..default
        }
    }
}

/// A cheap handle to one device.
#[derive(Clone)]
pub struct Gpu(Rc<Device>);

pub struct Device {
    pub adapter: wgpu::Adapter,
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: Limits,
    /// Whether the GPU is of laptop class. The page sets this, because it must stay responsive on such a GPU.
    pub is_modest: Rc<Cell<bool>>,
    /// Whether the adapter says that it is integrated or software.
    pub(super) shares_host_memory: bool,
    /// The seconds by which the last wait may have outlasted the GPU's work, where the browser polls on a timer.
    pub(super) wait_lateness: Cell<f64>,
    pub(super) faults: Faults,
    pub(super) pending: RefCell<Pending>,
    pub(super) pipelines: Pipelines,
    #[cfg(target_arch = "wasm32")]
    pub(super) compilations: RefCell<Vec<Compilation>>,
    pub(super) pool: Rc<RefCell<Pool>>,
    pub(super) slice_sizes: SliceSizes,
    pub(super) profiler: RefCell<Option<Profiler>>,
}

impl Deref for Gpu {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.0
    }
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        let descriptor = wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        wgpu::Instance::new(descriptor.with_env())
    }

    /// Opens the fastest adapter, or a software adapter if there is no other.
    pub async fn open(instance: &wgpu::Instance, limits: Limits) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await.map_err(|_| Error::other("no GPU was found"))?;
        let limits = limits.within(&adapter);
        let mut required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        required_features.set(wgpu::Features::SUBGROUP, limits.subgroups);
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits: limits.required(), ..Default::default() };
        let opened = adapter.request_device(&descriptor).await;
        let (raw, queue) = opened.map_err(|cause| Error::other(format!("the GPU could not be opened: {cause}")))?;
        let is_modest = Rc::new(Cell::new(false));
        let device_type = adapter.get_info().device_type;
        Ok(Self(Rc::new(Device {
            faults: Faults::watch(&raw),
            pending: RefCell::new(Pending::new(&raw)),
            pipelines: Pipelines::new(raw.clone(), limits.subgroups),
            #[cfg(target_arch = "wasm32")]
            compilations: RefCell::default(),
            pool: Rc::new(RefCell::new(Pool { is_modest: is_modest.clone(), ..Pool::default() })),
            slice_sizes: SliceSizes::default(),
            is_modest,
            shares_host_memory: matches!(device_type, wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::Cpu),
            wait_lateness: Cell::default(),
            profiler: RefCell::default(),
            adapter,
            raw,
            queue,
            limits,
        })))
    }

    pub fn name(&self) -> String {
        let name = self.adapter.get_info().name;
        if name.is_empty() { "this browser's GPU".to_owned() } else { name }
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }
}

/// For each kind of work, the amount that this device does in one slice, as measured so far.
pub type SliceSizes = RefCell<HashMap<&'static str, f64>>;
