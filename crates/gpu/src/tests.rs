//! Tests of the device, its buffers and its parallel primitives.

use super::testing::{TINY, on, on_both, open};
use super::*;
use octant_data::error::ErrorKind;

fn scattered(len: usize) -> Vec<u32> {
    (0..len as u32).map(|i| i.wrapping_mul(2_654_435_761) >> 20).collect()
}

#[test]
fn scan_crosses_every_block_boundary() {
    on_both(async |gpu| {
        for len in [0, 1, 3, 1023, 1024, 1025, 8192, 1 << 20, (1 << 20) + 1025] {
            if len > gpu.capacity::<u32>() {
                continue;
            }
            let mut values = scattered(len);
            let buffer = gpu.upload(&values).unwrap();
            gpu.scan(&buffer).unwrap();
            (1..len).for_each(|i| values[i] = values[i].wrapping_add(values[i - 1]));
            assert!(gpu.read(&buffer).await.unwrap() == values, "{len} values");
            assert_eq!(gpu.last(&buffer).await.unwrap(), values.last().copied().unwrap_or(0));
        }
    });
}

#[test]
fn compaction_lists_the_flagged_in_order() {
    on_both(async |gpu| {
        for (len, one_in) in [(0, 1), (1, 1), (5000, 1), (8192, 3), (5000, 1 << 20)] {
            let flags: Vec<u32> = scattered(len).iter().map(|value| ((value + 1) % one_in == 0).into()).collect();
            let wanted: Vec<u32> = (0..len as u32).filter(|&i| flags[i as usize] == 1).collect();
            let numbers = gpu.compact(gpu.upload(&flags).unwrap()).await.unwrap();
            assert!(gpu.read(&numbers).await.unwrap() == wanted, "one in {one_in} of {len}");
        }
    });
}

#[test]
fn sorting_is_stable_across_tiles_and_for_every_width() {
    let sorts = async |gpu: Gpu| {
        let about_a_tile = [(0, 32), (1, 64), (3071, 32), (3072, 3), (3073, 64), (8192, 41), (6000, 0)];
        // The last case has more segments than a workgroup has lanes.
        let segments = [(12_288, 17), (12_289, 33), (40_000, 64), (3_200_000, 9)];
        for (len, bits) in about_a_tile.into_iter().chain(segments).filter(|(len, _)| *len <= gpu.capacity::<u32>()) {
            let mask = u64::MAX.checked_shr(64 - bits).unwrap_or(0);
            let key = |i: u64| if i % 7 == 3 { mask } else { (i % 2500).wrapping_mul(0x9e37_79b9_7f4a_7c15) & mask };
            let mut wanted: Vec<u32> = (0..len as u32).collect();
            let values = gpu.upload(&wanted).unwrap();
            let half =
                |order: &[u32], shift| order.iter().map(|&i| (key(i.into()) >> shift) as u32).collect::<Vec<_>>();
            let [low, high] = [0, 32].map(|shift| gpu.upload(&half(&wanted, shift)).unwrap());
            let ([low, high], values) = match bits {
                ..=32 => gpu.sort(low, values, bits).map(|(low, values)| ([low, high], values)).unwrap(),
                _ => gpu.sort_wide([low, high], values, bits).unwrap(),
            };
            wanted.sort_by_key(|&i| key(i.into()));
            assert!(gpu.read(&values).await.unwrap() == wanted, "{len} keys of {bits} bits");
            assert!(gpu.read(&low).await.unwrap() == half(&wanted, 0));
            assert!(gpu.read(&high).await.unwrap() == half(&wanted, 32));
        }
    };
    on_both(sorts);
    on(Limits::LARGEST, sorts);
}

#[test]
fn extremes_skip_missing_values_and_other_components() {
    on_both(async |gpu| {
        let len = gpu.capacity::<f32>().min(100_000);
        let mut values = vec![1e9_f32; len];
        values.iter_mut().skip(1).step_by(2).for_each(|value| *value = 5.0);
        (values[1], values[3], values[len / 2 + 1], values[len - 1]) = (MISSING, 0.5, -7.0, 9.0);
        let pick = Strided { stride: 2, offset: 1 };
        let found = gpu.extremes(&gpu.upload(&values).unwrap(), pick).await.unwrap();
        assert_eq!(found, Some(Extremes { min: -7.0, max: 9.0, min_positive: 0.5 }));
        for nothing in [&[MISSING; 4][..], &[]] {
            assert_eq!(gpu.extremes(&gpu.upload(nothing).unwrap(), pick).await.unwrap(), None);
        }
    });
}

#[test]
fn folded_dispatches_cover_all_groups_within_the_limit() {
    for (groups, limit) in [(1, 7), (7, 7), (8, 7), (49, 7), (50, 7), (343, 7), (65_536, 65_535), (1 << 26, 65_535)] {
        let sides = kernel::fold(groups, limit);
        assert!(
            sides.iter().all(|&side| side <= limit) && sides.iter().product::<u32>() >= groups,
            "{groups}: {sides:?}"
        );
    }
}

#[test]
fn a_reused_buffer_is_written_after_the_commands_that_read_it() {
    on(Limits::DEFAULT, async |gpu| {
        let first = gpu.upload(&[1_u32; 3000]).unwrap();
        gpu.scan(&first).unwrap();
        drop(first);
        let second = gpu.upload(&[2_u32; 3000]).unwrap();
        assert_eq!(gpu.read(&second).await.unwrap(), [2; 3000]);
    });
}

#[test]
fn an_oversized_buffer_is_an_out_of_memory_error() {
    let error = open(TINY).buffer::<u32>(1 << 20).err().unwrap();
    assert_eq!(error.kind, ErrorKind::OutOfMemory);
}

#[test]
fn a_validation_error_is_reported_once_and_the_device_works_on() {
    on(Limits::DEFAULT, async |gpu| {
        let buffer = gpu.upload(&[1_u32; 4]).unwrap();
        gpu.queue.write_buffer(&buffer.memory.raw, 1 << 20, &[0; 4]);
        assert!(gpu.finish().await.unwrap_err().message.contains("refused a command"));
        assert_eq!(gpu.read(&buffer).await.unwrap(), [1; 4]);
    });
}

#[test]
fn a_missing_binding_is_named() {
    let error = open(TINY).kernel(&shaders::gpu::scan::SCAN_BLOCKS).run(1).unwrap_err();
    assert!(error.message.contains("`values` is unbound"), "{error}");
}

#[test]
fn a_lost_device_is_an_error() {
    let gpu = open(Limits::DEFAULT);
    let buffer = gpu.upload(&[1_u32; 4]).unwrap();
    gpu.raw.destroy();
    assert_eq!(pollster::block_on(gpu.read(&buffer)).unwrap_err().kind, ErrorKind::DeviceLost);
}

#[test]
fn a_cancelled_job_stops_at_its_next_report() {
    let job = Job::default();
    assert!(job.progress("Working", 0.5).is_ok());
    job.clone().cancel();
    assert_eq!(job.progress("Working", 0.6).unwrap_err().kind, ErrorKind::Cancelled);
}

#[test]
fn a_profile_names_each_kernel() {
    on(Limits::DEFAULT, async |gpu| {
        let values = gpu.upload(&scattered(50_000)).unwrap();
        let profile = gpu.profile(async { gpu.scan(&values) }).await.unwrap();
        let labels: Vec<_> = profile.iter().map(|(label, _)| *label).collect();
        let stamped = gpu.raw.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        assert_eq!(labels, if stamped { &["gpu/scan:sum_blocks", "gpu/scan:scan_blocks"][..] } else { &[] });
    });
}

#[test]
fn a_bound_buffer_is_not_handed_out_again() {
    on(Limits::DEFAULT, async |gpu| {
        let buffer = gpu.upload(&[1u32; 64]).unwrap();
        let memory = buffer.memory.raw.clone();
        let bindings = Bindings::default().bind("values", &buffer);
        drop(buffer);
        let other = gpu.buffer::<u32>(64).unwrap();
        assert_ne!(other.memory.raw, memory);
        drop(bindings);
        assert_eq!(gpu.buffer::<u32>(64).unwrap().memory.raw, memory);
    });
}

#[test]
fn late_waits_do_not_shrink_slices() {
    const TICK: f64 = 0.11;
    const PER_SECOND: f64 = 1e6;
    let gpu = open(Limits::DEFAULT);
    gpu.wait_lateness.set(TICK);
    let mut slicer = Slicer::new(&gpu, "a test", 1000);
    for _ in 0..40 {
        let amount = slicer.begin();
        slicer.adapt(amount, (amount as f64 / PER_SECOND / TICK).ceil() * TICK);
    }
    let seconds = slicer.begin() as f64 / PER_SECOND;
    assert!((0.04..0.2).contains(&seconds), "{seconds}");
}

#[test]
fn a_modest_gpu_keeps_few_spare_buffers() {
    on(Limits::DEFAULT, async |gpu| {
        let spare_after_use = || {
            drop([(); 5].map(|()| gpu.buffer::<u32>(12 << 20).unwrap()));
            gpu.pool.borrow().spare.len()
        };
        assert_eq!(spare_after_use(), 5);
        gpu.is_modest.set(true);
        assert_eq!(spare_after_use(), 2);
    });
}
