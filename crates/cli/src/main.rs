//! The `trimcheck` command: arguments, printing, and all advice that names a flag.
//!
//! It must not know any rule, format or way of trimming. Those are in the libraries.

mod advice;
mod files;
mod levels;
mod runs;
mod values;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[derive(Parser)]
#[command(
    name = "trimcheck",
    version,
    about,
    max_term_width = 110,
    after_help = "\
Examples:
  trimcheck verify --zoo naive-suffix             see a bug being caught
  trimcheck verify --python memory.py:trim        test your own function
  trimcheck verify --preset langchain-trim        test a framework's trimmer
  trimcheck check request.json                    find why a provider answers 400"
)]
enum Command {
    #[command(flatten)]
    Runs(runs::Command),
    #[command(flatten)]
    Files(Box<files::Command>),
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  trimcheck completions bash > ~/.local/share/bash-completion/completions/trimcheck
  trimcheck completions fish > ~/.config/fish/completions/trimcheck.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Runs(command) => runs::run(command),
        Command::Files(command) => files::run(*command),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it is given none.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "trimcheck", &mut script);
            std::io::stdout()
                .write_all(&script)
                .map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
        }
    }
}
