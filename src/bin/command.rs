fn main() -> std::process::ExitCode {
    octant::command_main()
}
