//! Turns device faults into errors. Otherwise wgpu would panic, and a browser would only log them.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;

use octant_data::error::{Error, ErrorKind, Result};

/// Collects the device's errors. Error scopes stay open for the device's life, and are replaced by new scopes at each
/// check.
pub struct Faults {
    scopes: RefCell<Vec<wgpu::ErrorScopeGuard>>,
    lost: Shared<oneshot::Receiver<Error>>,
}

const FILTERS: [wgpu::ErrorFilter; 3] =
    [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];

impl Faults {
    pub fn watch(device: &wgpu::Device) -> Self {
        let (sender, lost) = oneshot::channel();
        let sender = Arc::new(Mutex::new(Some(sender)));
        device.set_device_lost_callback(move |_, cause| {
            let cause = if cause.is_empty() { cause } else { format!(" ({})", cause.trim_end_matches('.')) };
            if let Some(sender) = sender.lock().ok().and_then(|mut sender| sender.take()) {
                sender.send(Error::new(ErrorKind::DeviceLost, format!("the GPU was lost{cause}"))).ok();
            }
        });
        Self { scopes: RefCell::new(open_scopes(device)), lost: lost.shared() }
    }

    /// Resolves when the device is lost.
    pub fn lost(&self) -> impl Future<Output = Error> + use<> {
        self.lost.clone().map(|error| error.unwrap_or_else(|_| Error::new(ErrorKind::DeviceLost, "the GPU was closed")))
    }

    pub fn require_alive(&self) -> Result<()> {
        self.lost().now_or_never().map_or(Ok(()), Err)
    }

    /// Returns the root cause among the errors since the last check. Running out of memory takes precedence over the
    /// validation errors that follow from it.
    pub async fn check(&self, device: &wgpu::Device) -> Result<()> {
        let popped: Vec<_> = self.scopes.take().into_iter().rev().map(wgpu::ErrorScopeGuard::pop).collect();
        self.scopes.replace(open_scopes(device));
        let first = futures::future::join_all(popped).await.into_iter().flatten().next();
        match (self.lost().now_or_never(), first) {
            (Some(lost), _) => Err(lost),
            (None, Some(wgpu::Error::OutOfMemory { .. })) => Err(out_of_memory()),
            (None, Some(fault)) => {
                Err(Error::other(format!("the GPU refused a command, which is a bug in Octant: {fault}")))
            }
            (None, None) => Ok(()),
        }
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        // Scopes must close innermost first.
        self.scopes.take().into_iter().rev().for_each(drop);
    }
}

fn open_scopes(device: &wgpu::Device) -> Vec<wgpu::ErrorScopeGuard> {
    FILTERS.map(|filter| device.push_error_scope(filter)).into()
}

pub fn out_of_memory() -> Error {
    Error::new(ErrorKind::OutOfMemory, "the GPU ran out of memory; ask for less, or remove a layer")
}
