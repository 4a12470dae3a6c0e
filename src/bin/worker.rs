fn main() {
    #[cfg(target_arch = "wasm32")]
    octant::worker_main();
}
