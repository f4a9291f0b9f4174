//! `trimcheck trim`, `cutoff` and `repair`.

use std::path::{Path, PathBuf};

use clap::ArgGroup;
use serde::Serialize;
use trimcheck_formats::core::{self, Keep, Role, Strategy};
use trimcheck_formats::oracle::Violation;
use trimcheck_formats::rules::ENDS_ON_ASSISTANT;
use trimcheck_formats::{
    self as formats, Budget, Change, CutoffOptions, Document, EditError, Edited, History,
    RepairOptions, TrimOptions, role_named,
};

use super::args::{CountingArgs, IoArgs};
use super::lines::{Lines, Streamed, object};
use super::output::Destination;
use super::pipeline::Pipeline;
use super::printout::{FileStatus, Printout, violation_json};
use super::spot::Spot;
use crate::levels::LevelArgs;

#[derive(Clone, Copy, clap::ValueEnum)]
enum KeptEnd {
    First,
    Last,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("budget").required(true))]
pub struct TrimArgs {
    /// A message list, a request, or JSON Lines of those; - is standard input
    file: PathBuf,
    /// The budget for the whole request, with its system prompt and tool definitions
    #[arg(long, value_name = "N", group = "budget")]
    max_tokens: Option<u64>,
    /// The budget as a number of messages
    #[arg(long, value_name = "N", group = "budget")]
    max_messages: Option<u64>,
    /// Which end of the history is kept
    #[arg(long, default_value = "last")]
    strategy: KeptEnd,
    /// Let the system messages at the start be dropped
    #[arg(long)]
    no_keep_system: bool,
    /// Let the latest human message be dropped
    #[arg(long)]
    no_keep_task: bool,
    /// Start on one of these roles, after the system prompt: human, ai, tool, system, summary
    #[arg(long, value_name = "ROLE", value_delimiter = ',', value_parser = role_named)]
    start_on: Vec<Role>,
    /// First drop from the end until the last message has one of these roles
    #[arg(long, value_name = "ROLE", value_delimiter = ',', value_parser = role_named)]
    end_on: Vec<Role>,
    /// Keep this message, counted from 0, and whatever belongs with it
    #[arg(long, value_name = "INDEX", value_delimiter = ',')]
    pin: Vec<usize>,
    /// Also cut text: oversized results first, then the message at the cut
    #[arg(long, conflicts_with = "max_messages")]
    shorten: bool,
    /// Drop in batches of N tokens or messages, so that the prompt cache keeps working
    #[arg(long, value_name = "N")]
    step: Option<u64>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    io: IoArgs,
    #[command(flatten)]
    counting: CountingArgs,
}

pub fn trim(args: &TrimArgs) -> Result<FileStatus, String> {
    let cut = core::TrimOptions {
        strategy: match args.strategy {
            KeptEnd::First => Strategy::First,
            KeptEnd::Last => Strategy::Last,
        },
        keep_system: !args.no_keep_system,
        keep_task: !args.no_keep_task,
        start_on: args.start_on.clone(),
        end_on: args.end_on.clone(),
        pins: args.pin.clone(),
        step: args.step.unwrap_or(0),
    };
    let options = TrimOptions {
        cut,
        shorten: args.shorten,
        counting: args.counting.counting(),
        levels: args.levels.levels()?,
    };
    let (budget, hint) = match (args.max_tokens, args.max_messages) {
        (Some(tokens), _) if args.shorten => (Budget::Tokens(tokens), " tokens, even shortened"),
        (Some(tokens), _) => (
            Budget::Tokens(tokens),
            " tokens; --shorten cuts the text inside messages",
        ),
        (None, messages) => (Budget::Messages(messages.unwrap_or(u64::MAX)), " messages"),
    };
    rewrite(
        &args.file,
        &args.io,
        Hints {
            cannot_fit: hint,
            no_edge: ", or that the provider demands",
            ends_on_model: END_ON,
        },
        |history| formats::trim(history, budget, &options),
    )
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("keep").required(true))]
pub struct CutoffArgs {
    /// A message list, a request, or JSON Lines of those; - is standard input
    file: PathBuf,
    /// Keep about this many tokens of the tail verbatim
    #[arg(long, value_name = "N", group = "keep")]
    keep_tokens: Option<u64>,
    /// Keep about this many messages of the tail verbatim
    #[arg(long, value_name = "N", group = "keep")]
    keep_messages: Option<usize>,
    /// A hard limit on the whole request, with its summary
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Tokens of that limit to leave for the summary [default: a quarter, and at most 4096]
    #[arg(long, value_name = "N")]
    reserve: Option<u64>,
    /// Let the latest human message be summarized
    #[arg(long)]
    no_keep_task: bool,
    /// Keep this message, counted from 0, and whatever belongs with it
    #[arg(long, value_name = "INDEX", value_delimiter = ',')]
    pin: Vec<usize>,
    /// Write the request with this summary in place of what comes before the cutoff, in every history of the file
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    io: IoArgs,
    #[command(flatten)]
    counting: CountingArgs,
}

pub fn cutoff(args: &CutoffArgs) -> Result<FileStatus, String> {
    let cut = core::CutoffOptions {
        keep: args.keep_tokens.map_or(
            Keep::Messages(args.keep_messages.unwrap_or(0)),
            Keep::Tokens,
        ),
        budget: args.max_tokens,
        reserve: args.reserve.unwrap_or(0),
        keep_task: !args.no_keep_task,
        pins: args.pin.clone(),
    };
    let options = CutoffOptions {
        cut,
        reserves_by_default: args.reserve.is_none(),
        counting: args.counting.counting(),
        levels: args.levels.levels()?,
    };
    let hints = Hints {
        cannot_fit: " tokens; `trimcheck trim --shorten` cuts the text inside messages",
        no_edge: ", or that the provider demands",
        ends_on_model: "",
    };
    let settings = args.io.settings();
    if let Some(summary) = &args.summary {
        let hints = Hints {
            cannot_fit: " tokens; the summary may be too long, or else `trimcheck trim --shorten` cuts the text inside messages",
            ..hints
        };
        return rewrite(&args.file, &args.io, hints, |history| {
            formats::summarize(history, summary, &options)
        });
    }
    let mut pipeline = args.io.for_report(std::slice::from_ref(&args.file))?;
    pipeline.file(&args.file, &args.io.pointer, |document| {
        let found = match formats::cutoff(&document.history(&settings)?, &options) {
            Ok(found) => found,
            Err(error) => return Ok(refusal(&args.file, document, error, hints)),
        };
        let spot = Spot::of(document);
        let said = Lines::of(found.keep.len() + found.summarize.len() + found.debris.len(), move |out| {
            let [debris, flawed] = [&found.debris, &found.flawed].map(|it| Streamed(|| it.iter().map(|&(index, _)| index)));
            out.json(&spot.completing(object! {
                cutoff: found.index, summarize: &found.summarize, keep: &found.keep, debris: debris, line: spot.line, flawed: flawed,
            }))
        });
        Ok(Printout { said, ..Printout::default() })
    })?;
    pipeline.finish()
}

#[derive(clap::Args)]
pub struct RepairArgs {
    /// A message list, a request, or JSON Lines of those; - is standard input
    file: PathBuf,
    /// Also drop from the end until the last message has one of these roles: human, ai, tool
    #[arg(long, value_name = "ROLE", value_delimiter = ',', value_parser = role_named)]
    end_on: Vec<Role>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    io: IoArgs,
}

pub fn repair(args: &RepairArgs) -> Result<FileStatus, String> {
    let options = RepairOptions {
        end_on: args.end_on.clone(),
        levels: args.levels.levels()?,
    };
    let hints = Hints {
        cannot_fit: "",
        no_edge: " and keeps all that the user wrote",
        ends_on_model: END_ON,
    };
    rewrite(&args.file, &args.io, hints, |history| {
        formats::repair(history, &options)
    })
}

const END_ON: &str = "; `--end-on human,tool` drops the model's last message";

/// How a command ends the sentence of each refusal, and of a fault that it leaves.
#[derive(Clone, Copy)]
struct Hints {
    cannot_fit: &'static str,
    no_edge: &'static str,
    ends_on_model: &'static str,
}

impl Hints {
    fn on_fault(self, fault: &Violation) -> &'static str {
        if fault.rule == ENDS_ON_ASSISTANT {
            self.ends_on_model
        } else {
            ""
        }
    }
}

fn refusal(path: &Path, document: &Document, error: EditError, hints: Hints) -> Printout {
    let (status, hint) = match error {
        EditError::Cut(core::Error::CannotFit { .. }) => (FileStatus::CannotFit, hints.cannot_fit),
        EditError::Cut(core::Error::NoSuchEdge) => (FileStatus::CannotFit, hints.no_edge),
        EditError::SummaryTooLong { .. } => (
            FileStatus::CannotFit,
            "; pass that as --reserve to both steps, and summarize again",
        ),
        _ => (FileStatus::Unreadable, ""),
    };
    let cause = format_args!("{error}{hint}");
    Printout::refusal(status, path.display(), Spot::of(document), cause)
}

/// Writes each document back as `edit` leaves it, and says on standard error what changed.
fn rewrite(
    path: &Path,
    io: &IoArgs,
    hints: Hints,
    edit: impl Fn(&History) -> Result<Edited, EditError> + Sync,
) -> Result<FileStatus, String> {
    let (file, settings) = (path.display().to_string(), io.settings());
    let mut pipeline = Pipeline::new(Destination::open(io.output.as_deref(), &[path.into()])?);
    pipeline.file(path, &io.pointer, |document| {
        let edited = match edit(&document.history(&settings)?) {
            Ok(edited) => edited,
            Err(error) => return Ok(refusal(path, document, error, hints)),
        };
        let status = if edited.faults.is_empty() {
            FileStatus::Done
        } else {
            FileStatus::Violations
        };
        let (patch, file, spot) = (
            Some(document.patch(&edited)),
            file.clone(),
            Spot::of(document),
        );
        let noted = if io.json {
            notes_in_json(file, spot, edited)
        } else {
            notes(file, spot, edited, hints)
        };
        Ok(Printout {
            status,
            patch,
            noted,
            ..Printout::default()
        })
    })?;
    pipeline.finish()
}

fn notes(file: String, spot: Spot, edited: Edited, hints: Hints) -> Lines {
    let Edited {
        changes, faults, ..
    } = edited;
    Lines::of(changes.len() + faults.len(), move |out| {
        for change in &changes {
            out.line(format_args!("{file}:{spot}: {change}"))?;
        }
        faults.iter().try_for_each(|fault| {
            let hint = hints.on_fault(&fault);
            out.line(format_args!(
                "{file}:{spot}: the output still has {fault}{hint}"
            ))
        })
    })
}

fn change_json(it: &Change) -> impl Serialize {
    let (first, last) = (it.indices.start, it.indices.end - 1);
    object! { action: it.action.name(), first: first, last: last, reason: &it.reason }
}

fn notes_in_json(file: String, spot: Spot, edited: Edited) -> Lines {
    let Edited {
        changes,
        origins,
        faults,
        ..
    } = edited;
    let items = changes.len() + origins.len() + faults.len();
    Lines::of(items, move |out| {
        let changes = Streamed(|| changes.iter().map(change_json));
        let violations = Streamed(|| faults.iter().map(|it| violation_json(&it)));
        out.json(&spot.completing(object! {
            file: &file, line: spot.line, changes: changes, origins: &origins, violations: violations,
        }))
    })
}
