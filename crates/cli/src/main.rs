//! The `trimcheck` command.

fn main() -> std::process::ExitCode {
    trimcheck::run(std::env::args_os()).into()
}
