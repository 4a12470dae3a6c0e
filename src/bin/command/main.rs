#[cfg(target_os = "linux")]
mod allocator;

fn main() -> std::process::ExitCode {
    octant::command_main()
}
