//! The commands that read requests from files.

mod args;
mod before;
mod check;
mod count;
mod draft;
mod edit;
mod lines;
mod output;
mod overwrite;
mod pipeline;
mod printout;
mod processed;
mod refusals;
mod spot;

use self::output::warn;
use self::printout::FileStatus;
pub use self::printout::{counted, violation_json};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check requests against the pairing rules and their provider's own
    #[command(after_help = "\
Examples:
  trimcheck check request.json
  trimcheck check --model claude-opus-5-5 --before full.json trimmed.json
  trimcheck check --pointer /payload/request --json log.jsonl
  trimcheck check --pointer '/runs/*/request' export.json")]
    Check(check::Args),
    /// Cut a request down to a budget, keeping every call with its results
    #[command(after_help = "\
Examples:
  trimcheck trim request.json --max-tokens 8000
  trimcheck trim request.json --max-tokens 8000 --shorten -o request.json
  trimcheck trim request.json --max-tokens 100000 --step 25000")]
    Trim(edit::TrimArgs),
    /// Find where to split a request for summarization, or put a summary in
    #[command(after_help = "\
Examples:
  trimcheck cutoff request.json --keep-messages 20
  trimcheck cutoff request.json --keep-tokens 4000 --summary \"$(cat summary.txt)\"")]
    Cutoff(edit::CutoffArgs),
    /// Make a broken history acceptable with the least loss
    #[command(after_help = "\
Examples:
  trimcheck repair session.json -o session.json
  trimcheck repair session.json --allow pending-call
  trimcheck repair session.json --end-on human,tool")]
    Repair(edit::RepairArgs),
    /// Count a request's tokens, offline
    #[command(after_help = "\
Examples:
  trimcheck count request.json
  trimcheck count --json --model claude-sonnet-4-5 requests.jsonl")]
    Count(count::Args),
}

pub fn run(command: Command) -> FileStatus {
    let status = match command {
        Command::Check(args) => check::run(&args),
        Command::Trim(args) => edit::trim(&args),
        Command::Cutoff(args) => edit::cutoff(&args),
        Command::Repair(args) => edit::repair(&args),
        Command::Count(args) => count::run(&args),
    };
    status.unwrap_or_else(|error| {
        warn(&format!("error: {error}"));
        FileStatus::Unreadable
    })
}
