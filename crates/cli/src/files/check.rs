//! `trimcheck check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use trimcheck_formats::oracle::Level;
use trimcheck_formats::{CheckOptions, Document, Format, History, Record, Settings, check};

use super::args::{CountingArgs, IoArgs, levels};
use super::output::Destination;
use super::pipeline::{Pipeline, records};
use super::printout::{FileStatus, Printout, counted, violations_json};
use crate::levels::LevelArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A message list, a request, or JSON Lines of those; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also hold each whole request to this many tokens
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
    let mut pipeline = Pipeline::new(Destination::open_for_report(
        args.io.output.as_deref(),
        &inputs,
    )?);
    for path in &args.files {
        let file = path.display().to_string();
        let judge = |document: &Document, history: &History, before: Option<&History>| {
            let violations = check(history, before, &options);
            let errors = violations
                .iter()
                .filter(|violation| violation.level == Level::Error)
                .count();
            let status = if errors > 0 {
                FileStatus::Violations
            } else {
                FileStatus::Done
            };
            let mut printout = Printout {
                status,
                errors,
                warnings: violations.len() - errors,
                ..Printout::default()
            };
            let line = document.line();
            if args.io.json {
                printout.say(json!({"file": file, "line": line, "format": history.format().name(), "violations": violations_json(&violations)}));
            } else {
                violations
                    .iter()
                    .for_each(|violation| printout.say(format_args!("{file}:{line}: {violation}")));
            }
            printout
        };
        let Some(before_path) = &args.before else {
            pipeline.file(path, pointer, |document| {
                Ok(judge(document, &document.history(&settings)?, None))
            })?;
            continue;
        };
        pipeline.paired_file(
            path,
            pointer,
            earlier_records(before_path)?,
            |document, earlier, nth| {
                let before_file = before_path.display();
                let fail = |line: String| Ok(Printout::failure(FileStatus::Unreadable, line));
                let unreadable = |error| Ok(Printout::unreadable(&before_file, &error));
                let earlier = match earlier
                    .as_ref()
                    .map(|record| record.documents(pointer).nth(nth))
                {
                    Ok(Some(Ok(earlier))) => earlier,
                    Ok(Some(Err(error))) => return unreadable(error),
                    Ok(None) => return fail(format!("{before_file}: error: {TOO_FEW}")),
                    Err(cause) => return fail(format!("{before_file}: error: {cause}")),
                };
                // A trim can leave nothing but text, so the format is told from whichever shows it.
                let detected = document.history(&settings)?.format();
                let format = settings
                    .format
                    .or((detected != Format::default()).then_some(detected));
                match earlier.history(&Settings {
                    format,
                    ..settings.clone()
                }) {
                    Ok(before) => Ok(judge(
                        document,
                        &document.history(&Settings {
                            format: Some(before.format()),
                            ..settings.clone()
                        })?,
                        Some(&before),
                    )),
                    Err(error) => unreadable(error),
                }
            },
        )?;
    }
    if !args.io.json && pipeline.histories > 0 {
        let (errors, warnings) = (
            counted(pipeline.errors, "error", "errors"),
            counted(pipeline.warnings, "warning", "warnings"),
        );
        let written = pipeline.output.write(
            format!(
                "{} checked: {errors}, {warnings}\n",
                counted(pipeline.histories, "history", "histories")
            )
            .as_bytes(),
        );
        pipeline.output.excuse(written)?;
    }
    pipeline.finish()
}

const TOO_FEW: &str = "it has fewer histories than the file that is checked";

/// The records of `--before`, one for each that is checked. A single one stands for all.
fn earlier_records(path: &Path) -> Result<impl FnMut() -> Result<Arc<Record>, String>, String> {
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
