fn main() {
    #[cfg(target_arch = "wasm32")]
    octant::page_main();
}
