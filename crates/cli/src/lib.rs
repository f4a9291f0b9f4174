//! The `trimcheck` command: arguments, printing, and all advice that names a flag.
//!
//! It must not know any rule, format or way of trimming. Those are in the libraries.
//! The Python and npm packages run it through [`run`], and test their callers' functions through
//! [`run_resident`].

mod advice;
mod caller;
mod files;
mod fix;
mod levels;
mod runs;
mod values;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};

pub use caller::keyword;
pub use files::violation_json;
pub use levels::known_levels;
pub use runs::{Conclusion, Notice, Serving, Status, run_resident, serve_resident};

#[derive(Parser)]
#[command(
    name = "trimcheck",
    bin_name = "trimcheck",
    version,
    about,
    max_term_width = 110,
    after_help = "\
Examples:
  trimcheck verify --zoo naive-suffix             see a bug being caught
  trimcheck verify --python memory.py:trim        test your own function
  trimcheck verify --preset langchain-trim        test a framework's trimmer
  trimcheck verify --agent --python app.py:chat   test a whole agent through its base URL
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

/// Runs the command with these arguments, the first being its own name, and gives its exit code.
/// It takes over the process's interrupt signals.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let code = match Command::try_parse_from(arguments) {
        Ok(Command::Runs(command)) => runs::run(command) as u8,
        Ok(Command::Files(command)) => files::run(*command).exit_code(),
        Ok(Command::Completions { shell }) => {
            // The generator panics on a closed pipe, so it is given none.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "trimcheck", &mut script);
            std::io::stdout().write_all(&script).map_or(2, |()| 0)
        }
        Err(error) => {
            _ = error.print();
            if error.use_stderr() { 2 } else { 0 }
        }
    };
    // Inside an interpreter, nothing else would.
    _ = std::io::stdout().flush();
    code
}
