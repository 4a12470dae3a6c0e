fn main() {
    #[cfg(target_arch = "wasm32")]
    octant::light_worker_main();
}
