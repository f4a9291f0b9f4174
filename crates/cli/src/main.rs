//! The `trimcheck` command: arguments and printing only.

mod files;
mod levels;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    #[command(flatten)]
    Files(files::Command),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Files(command) => files::run(command),
    }
}
