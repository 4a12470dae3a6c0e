//! Records render passes from lists of draw calls, in time slices, because a draw counts towards the system's GPU
//! watchdog as a kernel does.

use glam::Vec4;

use super::drawing::{Backlog, Drawing, Piece};
use super::{Gpu, Job, Slicer, Target, Texture};
use octant_data::error::Result;

/// The least and the greatest cost of a slice, in the unit of `DrawCost`. Costs are estimates that depend on the view,
/// so a measured pace is not trusted beyond these bounds.
const MODEST_SLICE: [u64; 2] = [1 << 20, 1 << 24];

/// The textures of a pass. The depth, and a colour that is resolved, are discarded afterwards.
pub struct Canvas<'a> {
    pub colour: &'a Texture,
    pub depth: &'a Texture,
    pub background: Vec4,
}

/// What becomes of the canvas at the end of a pass.
enum Ending {
    /// Another pass follows.
    Continued,
    /// The colour is kept, or is averaged into this view.
    Last(Option<wgpu::TextureView>),
}

impl Gpu {
    /// Clears the canvas and runs the draw calls in order. `resolved` gives the view that a multisampled colour is
    /// averaged into. It is called after the last wait, since a browser shows a window's texture as soon as anything is
    /// awaited.
    pub async fn draw(
        &self,
        job: &Job,
        canvas: &Canvas<'_>,
        target: Target,
        drawings: &[Drawing],
        resolved: impl FnOnce() -> Result<Option<wgpu::TextureView>>,
    ) -> Result<()> {
        let [min, max] = self.draw_slice_bounds();
        let mut slicer = Slicer::new(self, "draw calls", max);
        let mut backlog = Backlog::new(drawings, canvas.colour.size().truncate());
        let mut budget = slicer.begin().clamp(min, max);
        let mut queued = 0;
        let mut is_first = true;
        loop {
            let (pieces, cost) = backlog.take(budget - queued);
            if backlog.is_empty() {
                return self.pass(canvas, target, &pieces, is_first, Ending::Last(resolved()?));
            }
            self.pass(canvas, target, &pieces, is_first, Ending::Continued)?;
            is_first = false;
            queued += cost;
            if queued >= budget {
                self.finish().await?;
                slicer.end(std::mem::take(&mut queued));
                job.silent().progress("Drawing", 0.0)?;
                budget = slicer.begin().clamp(min, max);
            }
        }
    }

    /// A strong GPU draws up to the device's limit at once. The command does not run the gauge, and so goes by the
    /// adapter's type.
    fn draw_slice_bounds(&self) -> [u64; 2] {
        let is_modest = self.is_modest.get() || self.shares_host_memory;
        if is_modest { MODEST_SLICE.map(|cost| cost.min(self.limits.draw_cost)) } else { [self.limits.draw_cost; 2] }
    }

    fn pass(&self, canvas: &Canvas, target: Target, pieces: &[Piece], clear: bool, ending: Ending) -> Result<()> {
        self.make_room(pieces.iter().flat_map(|piece| piece.drawing.bindings.uniforms()));
        let prepare = |piece: &Piece| {
            let drawing = piece.drawing;
            let pipeline = self.pipelines.render(drawing.stages, Target { mode: drawing.mode, ..target });
            Ok((drawing.bindings.groups(self, &pipeline.1)?, pipeline))
        };
        let prepared = pieces.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let resolve_target = match &ending {
            Ending::Continued => None,
            Ending::Last(resolved) => resolved.as_ref(),
        };
        let [r, g, b, a] = canvas.background.as_dvec4().to_array();
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &canvas.colour.view,
                depth_slice: None,
                resolve_target,
                ops: operations(clear.then_some(wgpu::Color { r, g, b, a }), resolve_target.is_none()),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &canvas.depth.view,
                depth_ops: Some(operations(clear.then_some(0.0), matches!(ending, Ending::Continued))),
                stencil_ops: None,
            }),
            ..Default::default()
        };
        self.record(|encoder| {
            let mut pass = encoder.begin_render_pass(&descriptor);
            let mut rows = 0..canvas.colour.size().y;
            for (piece, (groups, pipeline)) in pieces.iter().zip(&prepared) {
                if piece.rows != rows {
                    rows = piece.rows.clone();
                    pass.set_scissor_rect(0, rows.start, canvas.colour.size().x, rows.end - rows.start);
                }
                pass.set_pipeline(&pipeline.0);
                (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                pass.draw(piece.vertices.clone(), 0..1);
            }
        });
        Ok(())
    }
}

/// A tile-based GPU never writes a discarded attachment to memory.
fn operations<T>(clear_to: Option<T>, is_kept: bool) -> wgpu::Operations<T> {
    wgpu::Operations {
        load: clear_to.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
        store: if is_kept { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard },
    }
}
