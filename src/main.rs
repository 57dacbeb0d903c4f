fn main() -> std::process::ExitCode {
    release_sentinel::cli::main()
}
