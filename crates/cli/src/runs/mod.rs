//! The commands that call a target.

mod bench;
mod list;
pub mod model;
mod output;
mod replay;
mod resident;
mod serve;
mod target;
mod triage;
mod verify;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use trimcheck_harness::Error;
use trimcheck_harness::terminal_safe;

pub use self::resident::{Conclusion, run_resident, serve_resident};
pub use self::serve::{Notice, Serving};
use self::target::Venue;

/// The exit codes of `docs/guide.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is no new error.
    Passed = 0,
    /// There is one.
    Violations = 1,
    /// The usage is bad, an input cannot be read, or the target would not start.
    CouldNotRun = 2,
    /// Too little was tried.
    Inconclusive = 3,
    /// The user stopped it before any error was found.
    Interrupted = 130,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Hunt for histories on which a trimmer goes wrong, and shrink them
    #[command(after_help = "\
With no target, tests the built-in core, or with --format the trim command.

Examples:
  trimcheck verify --python memory.py:trim
  trimcheck verify --python app.memory:last_turns --unit turns --free-system
  trimcheck verify --node src/history.ts:compact --op cutoff --turns 20
  trimcheck verify --preset langchain-trim --save findings
  trimcheck verify --agent --tool get_weather --python app.py:chat
  trimcheck verify --agent --tool 'read={\"path\":\"notes.txt\"}' --window 32000 -- my-agent --print {prompt}
  trimcheck verify --seed 7 --cases 20000 --shard 1/4 --baseline known -- ./my-trimmer")]
    Verify(Box<verify::Args>),
    /// Run saved cases again
    #[command(after_help = "\
With no target, tests the built-in core.

Examples:
  trimcheck replay corpus
  trimcheck replay findings --python memory.py:trim")]
    Replay(Box<replay::Args>),
    /// Run a mock provider that refuses what the real one would, for your own tests
    #[command(after_help = "\
It exits with 1 if it refused a request, and with 2 if none arrived.

Examples:
  trimcheck serve --port 8400
  trimcheck serve --tool get_weather --without bad-day -- pytest")]
    Serve(Box<serve::Args>),
    /// Time a trimmer on growing histories, and find its order of growth
    #[command(after_help = "\
With no target, times the built-in core.

Examples:
  trimcheck bench --python memory.py:trim
  trimcheck bench --preset langchain-js-trim --shape tool-loop")]
    Bench(Box<bench::Args>),
    /// Turn a fuzzer's crash file into a shrunk case
    #[command(after_help = "\
Examples:
  trimcheck triage trim fuzz/artifacts/trim/crash-1a2b --save corpus")]
    Triage(triage::Args),
    /// List the presets, rules, features or the zoo's specimens
    #[command(after_help = "\
Examples:
  trimcheck list presets
  trimcheck list presets --source langchain-trim > my_trimmer.py")]
    List(list::Args),
}

pub fn run(command: Command) -> Status {
    let stop = Arc::new(AtomicBool::new(false));
    let on_signal = Arc::clone(&stop);
    let handler = ctrlc::set_handler(move || on_signal.store(true, Ordering::Relaxed));
    let status = handler
        .map_err(|error| Error::Usage(error.to_string()))
        .and_then(|()| match command {
            Command::Verify(args) => args.report.print(verify::run(&args, Venue::Apart, stop)?),
            Command::Replay(args) => args.report.print(replay::run(&args, Venue::Apart, stop)?),
            Command::Serve(args) => serve::run(&args, &stop),
            Command::Bench(args) => bench::run(&args, &stop),
            Command::Triage(args) => triage::run(&args),
            Command::List(args) => list::run(&args),
        });
    status.unwrap_or_else(|error| {
        for line in format!("error: {error}{}", crate::advice::on_error(&error)).lines() {
            // There is nowhere left to report a failure to.
            let _ = writeln!(std::io::stderr(), "{}", terminal_safe(line));
        }
        match error {
            Error::Interrupted => Status::Interrupted,
            Error::NoToolNamed(_) => Status::Inconclusive,
            _ => Status::CouldNotRun,
        }
    })
}
