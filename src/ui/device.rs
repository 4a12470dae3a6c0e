//! Opens the browser's GPU, and remembers whether the gauge found it modest.

use gloo_timers::future::TimeoutFuture;

use super::browser::{load_preference, property, save_preference};
use octant_data::error::Result;
use octant_gpu::{Gpu, Limits};

/// The pause before each further request for an adapter.
const RETRY_MS: [u32; 3] = [200, 500, 1000];

/// Opens a device. Just after Chromium has started, it may answer that there is no adapter.
pub async fn open_device() -> Result<Gpu> {
    let open = async || Gpu::open(&Gpu::instance(), Limits::LARGEST).await;
    for pause in RETRY_MS {
        match open().await {
            Ok(gpu) => return Ok(gpu),
            Err(_) => TimeoutFuture::new(pause).await,
        }
    }
    open().await
}

/// Opens a page's GPU. Each model of GPU is gauged only once in a browser, so that automatic settings do not vary
/// between visits.
pub async fn open_gpu() -> Result<Gpu> {
    let gpu = open_device().await?;
    match load_preference(&gauge_key(&gpu)) {
        Some(is_modest) => gpu.is_modest.set(is_modest),
        None => gauge(&gpu).await?,
    }
    Ok(gpu)
}

/// Measures whether the GPU is modest, and stores the answer.
pub async fn gauge(gpu: &Gpu) -> Result<()> {
    gpu.is_modest.set(gpu.seems_modest().await?);
    save_preference(&gauge_key(gpu), gpu.is_modest.get());
    Ok(())
}

/// Browsers leave an adapter's description empty, and wgpu does not pass on its vendor and architecture.
fn gauge_key(gpu: &Gpu) -> String {
    let info = gpu.raw.as_webgpu().map(|device| property(device, "adapterInfo")).unwrap_or_default();
    let field = |name| property(&info, name).as_string().unwrap_or_default();
    // Firefox leaves these two empty as well, so only the suffix parts its software GPU from its hardware.
    let suffix = if gpu.is_software() { ".software" } else { "" };
    format!("octant.modest.{}.{}{suffix}", field("vendor"), field("architecture"))
}
