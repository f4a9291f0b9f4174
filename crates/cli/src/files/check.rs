//! `trimcheck check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use trimcheck_formats::oracle::{Level, Violation};
use trimcheck_formats::{CheckOptions, Document, Format, History, Record, check};

use super::args::{CountingArgs, IoArgs, levels};
use super::pipeline::records;
use super::printout::{FileStatus, Printout, counted, violations_json};
use crate::levels::LevelArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A message list, a request, or JSON Lines of those; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also hold each whole request to this many tokens. What only the server holds is not counted
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The history before it was trimmed, for the rules that take a comparison
    #[arg(long, value_name = "FILE")]
    before: Option<PathBuf>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    io: IoArgs,
    #[command(flatten)]
    counting: CountingArgs,
}

pub fn run(args: &Args) -> Result<FileStatus, String> {
    let options = CheckOptions {
        max_tokens: args.max_tokens,
        counting: args.counting.counting(),
        levels: levels(&args.levels)?,
    };
    let (settings, pointer) = (args.io.settings(), args.io.pointer.as_str());
    let inputs: Vec<PathBuf> = args.files.iter().chain(&args.before).cloned().collect();
    let mut pipeline = args.io.for_report(&inputs)?;
    for path in &args.files {
        let printout = |document: &Document, history: &History, before: Option<&History>| {
            let violations = check(history, before, &options);
            printout(path, document.line(), history, &violations, args.io.json)
        };
        let Some(before_path) = &args.before else {
            pipeline.file(path, pointer, |it| {
                Ok(printout(it, &it.history(&settings)?, None))
            })?;
            continue;
        };
        let before_file = before_path.display();
        let compare = |document: &Document, earlier: &Earlier, nth| {
            let fail = |cause| {
                Printout::failure(
                    FileStatus::Unreadable,
                    format_args!("{before_file}: error: {cause}"),
                )
            };
            let earlier = match earlier.as_ref().map(|it| it.documents(pointer).nth(nth)) {
                Ok(Some(Ok(earlier))) => earlier,
                Ok(Some(Err(error))) => return Ok(Printout::unreadable(&before_file, &error)),
                Ok(None) => return Ok(fail(TOO_FEW)),
                Err(cause) => return Ok(fail(cause)),
            };
            // A trim can leave nothing but text, so the format is told from whichever shows it.
            let (detected, mut settings) =
                (document.history(&settings)?.format(), settings.clone());
            let is_shown = detected != Format::default();
            settings.format = settings.format.or(is_shown.then_some(detected));
            let before = match earlier.history(&settings) {
                Ok(before) => before,
                Err(error) => return Ok(Printout::unreadable(&before_file, &error)),
            };
            settings.format = Some(before.format());
            let after = document.history(&settings)?;
            Ok(printout(document, &after, Some(&before)))
        };
        pipeline.paired_file(path, pointer, earlier_records(before_path)?, compare)?;
    }
    if !args.io.json && pipeline.histories > 0 {
        let histories = counted(pipeline.histories, "history", "histories");
        let errors = counted(pipeline.errors, "error", "errors");
        let warnings = counted(pipeline.warnings, "warning", "warnings");
        let line = format!("{histories} checked: {errors}, {warnings}\n");
        let written = pipeline.output.write(line.as_bytes());
        pipeline.output.excuse(written)?;
    }
    pipeline.finish()
}

fn printout(
    path: &Path,
    line: u64,
    history: &History,
    found: &[Violation],
    json: bool,
) -> Printout {
    let (file, mut printout) = (path.display().to_string(), Printout::default());
    printout.errors = found.iter().filter(|it| it.level == Level::Error).count();
    printout.warnings = found.len() - printout.errors;
    if printout.errors > 0 {
        printout.status = FileStatus::Violations;
    }
    if json {
        let (format, found) = (history.format().name(), violations_json(found));
        printout.say(json!({"file": file, "line": line, "format": format, "violations": found}));
    } else {
        for violation in found {
            printout.say(format_args!("{file}:{line}: {violation}"));
        }
    }
    printout
}

type Earlier = Result<Arc<Record>, String>;

const TOO_FEW: &str = "it has fewer histories than the file that is checked";

/// The records of `--before`, one for each that is checked. A single one stands for all.
fn earlier_records(path: &Path) -> Result<impl FnMut() -> Earlier, String> {
    let opened = records(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut records = opened
        .map(|record| record.map(Arc::new).map_err(|error| error.to_string()))
        .peekable();
    let mut first = records.next();
    let only = first.clone().filter(|_| records.peek().is_none());
    Ok(move || {
        first
            .take()
            .or_else(|| records.next())
            .or_else(|| only.clone())
            .unwrap_or_else(|| Err(TOO_FEW.into()))
    })
}
