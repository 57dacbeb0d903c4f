fn main() -> std::process::ExitCode {
    release_sentinel::main()
}
