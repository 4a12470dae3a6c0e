//! Runs a compute entry point over any number of invocations.

use super::entry::{Entry, Stage};
use super::recipe::Constants;
use super::rewrite::Rewrite;
use super::{Bind, Bindings, Gpu};
use octant_data::error::{Error, Result};

#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    gpu: &'a Gpu,
    entry: &'static Entry,
    constants: Constants,
    rewrite: Option<Rewrite>,
    bindings: Bindings,
}

impl Gpu {
    pub fn kernel(&self, entry: &'static Entry) -> Call<'_> {
        Call { gpu: self, entry, constants: Vec::new(), rewrite: None, bindings: Bindings::default() }
    }
}

impl Bind for Call<'_> {
    fn bindings(&mut self) -> &mut Bindings {
        &mut self.bindings
    }
}

impl Call<'_> {
    /// Sets an `override` constant, which specialises the kernel when it is compiled.
    pub fn constant(mut self, name: &'static str, value: u32) -> Self {
        // Safari 26 refuses a pipeline that sets a constant which its entry point does not use.
        if !self.entry.unused_overrides.contains(&name) {
            self.constants.push((name, value));
        }
        self
    }

    pub fn rewritten(self, rewrite: Rewrite) -> Self {
        Self { rewrite: Some(rewrite), ..self }
    }

    /// Queues at least `invocations` invocations. The kernel finds its index with `gpu/dispatch.wgsl` and skips the
    /// surplus.
    pub fn run(self, invocations: usize) -> Result<()> {
        let Self { gpu, entry, constants, rewrite, bindings } = self;
        let Stage::Compute { workgroup } = entry.stage else {
            return Err(Error::other(format!("{} is not a kernel", entry.label)));
        };
        if invocations == 0 {
            return Ok(());
        }
        let [x, y, z] = fold(invocations.div_ceil(workgroup as usize) as u32, gpu.limits.workgroups_per_dimension);
        let pipeline = gpu.pipelines.compute(entry, constants, rewrite);
        gpu.make_room(bindings.uniforms());
        let groups = bindings.groups(gpu, &pipeline.1).map_err(|error| error.at(entry.label))?;
        let mut profiler = gpu.profiler.borrow_mut();
        let timestamp_writes = profiler.as_mut().and_then(|profiler| profiler.stamp(entry.label));
        gpu.record_kernel(timestamp_writes, |pass| {
            pass.set_pipeline(&pipeline.0);
            (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            pass.dispatch_workgroups(x, y, z);
        });
        Ok(())
    }
}

/// Spreads `groups` over three dimensions of at most `limit` each, with little surplus.
pub(super) fn fold(groups: u32, limit: u32) -> [u32; 3] {
    let z = groups.div_ceil(limit).div_ceil(limit);
    let y = groups.div_ceil(z).div_ceil(limit);
    [groups.div_ceil(y * z), y, z]
}
