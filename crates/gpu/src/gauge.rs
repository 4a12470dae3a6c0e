//! Estimates the device's speed with a short arithmetic benchmark. Automatic settings use the estimate to choose how
//! much work to ask for.

use super::shaders::gpu::gauge::SPIN;
use super::{Bind, Gpu};
use octant_data::error::Result;

const MULTIPLICATIONS_PER_INVOCATION: f64 = 4096.0;
/// Multiplications per second below which a GPU counts as modest: about a fifteenth of an H100's rate.
const MODEST_RATE: f64 = 2e12;
const LONG_ENOUGH_SECONDS: f64 = 0.02;

/// Times ever larger dispatches, until one is fast enough for a strong GPU, or takes clearly longer than a wait for
/// nothing.
async fn is_slow(time: impl AsyncFn(usize) -> Result<f64>) -> Result<bool> {
    let latency = time(1).await?.min(time(1).await?);
    for invocations in (12..=26).step_by(2).map(|bits| 1 << bits) {
        let seconds = time(invocations).await?;
        if invocations as f64 * MULTIPLICATIONS_PER_INVOCATION > MODEST_RATE * seconds {
            return Ok(false);
        } else if seconds > LONG_ENOUGH_SECONDS + latency && invocations > 1 << 16 {
            break;
        }
    }
    Ok(true)
}

impl Gpu {
    /// Whether the GPU is software, or too slow to count as strong.
    pub async fn seems_modest(&self) -> Result<bool> {
        let sink = self.buffer::<f32>(1)?;
        let spin = async |invocations: usize| self.kernel(&SPIN).bind("sink", &sink).run(invocations);
        spin(1).await?;
        Ok(self.is_software() || is_slow(async |invocations| Ok(self.time(spin(invocations)).await?.1)).await?)
    }

    /// Chooses among three values: for a software GPU, for a modest GPU, and for any other GPU.
    pub fn sized<T>(&self, [software, modest, strong]: [T; 3]) -> T {
        match (self.is_software(), self.is_modest.get()) {
            (true, _) => software,
            (_, true) => modest,
            _ => strong,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_waits_do_not_make_a_strong_gpu_modest() {
        // A wait ends at the first tick of the browser's timer after the work.
        for tick in [0.0005, 0.005, 0.12] {
            for (rate, is_modest) in [(5e10, true), (1e12, true), (4e12, false), (3e13, false)] {
                let time = async |invocations: usize| {
                    let seconds = invocations as f64 * MULTIPLICATIONS_PER_INVOCATION / rate;
                    assert!(seconds < 1.0, "a dispatch of {seconds} s comes near a watchdog");
                    Ok((seconds / tick).ceil() * tick)
                };
                assert_eq!(pollster::block_on(is_slow(time)).unwrap(), is_modest, "{rate} with ticks of {tick} s");
            }
        }
    }
}
