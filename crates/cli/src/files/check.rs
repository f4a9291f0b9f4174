//! `trimcheck check`.

use std::io::Write;
use std::path::PathBuf;

use trimcheck_formats::oracle::{Level, Rule};
use trimcheck_formats::{CheckOptions, Document, History, Violations, check_compactly};

use super::args::{CountingArgs, IoArgs};
use super::before::{BeforeAndAfter, earlier_records};
use super::lines::{Lines, Streamed, object};
use super::output::warn;
use super::pipeline::records_or_failure;
use super::printout::{FileStatus, Printout, counted, violation_json};
use super::spot::Spot;
use crate::levels::LevelArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A message list, a request, or many of those; - is standard input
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
        levels: args.levels.levels()?,
    };
    let (settings, pointer) = (args.io.settings(), args.io.pointer.as_str());
    let inputs: Vec<PathBuf> = args.files.iter().chain(&args.before).cloned().collect();
    let mut pipeline = args.io.for_report(&inputs)?;
    for path in &args.files {
        let file = path.display().to_string();
        let printout = |document: &Document, history: &History, before: Option<&History>| {
            let violations = check_compactly(history, before, &options);
            let is_unsure =
                |(rule, level): (Rule, _)| level == Level::Warning && rule.level == Level::Error;
            let has_model = settings.model.is_some() || document.model().is_some();
            Printout {
                wants_model: !has_model && violations.kinds().any(is_unsure),
                ..printout(&file, Spot::of(document), history, violations, args.io.json)
            }
        };
        let Some(before_path) = &args.before else {
            pipeline.file(path, pointer, |it| {
                Ok(printout(it, &it.history(&settings)?, None))
            })?;
            continue;
        };
        let pairing = BeforeAndAfter {
            file: &file,
            before_file: &before_path.display().to_string(),
            pointer,
            settings: &settings,
        };
        let earlier = earlier_records(before_path, pointer)?;
        let records = records_or_failure(path, pointer);
        pipeline.paired_file(records, path, earlier, |record, earlier, outlet| {
            pairing.process(record, earlier, outlet, |it, after, before| {
                printout(it, after, Some(before))
            })
        })?;
    }
    if !args.io.json && pipeline.histories > 0 {
        let histories = counted(pipeline.histories, "history", "histories");
        let errors = counted(pipeline.errors, "error", "errors");
        let warnings = counted(pipeline.warnings, "warning", "warnings");
        let line = format!("{histories} checked: {errors}, {warnings}\n");
        let written = pipeline.output.write_all(line.as_bytes());
        pipeline.output.excuse(written)?;
        if pipeline.wants_model {
            let flushed = pipeline.output.flush();
            pipeline.output.excuse(flushed)?;
            warn("note: no model is named, and --model may settle whether a warning is an error");
        }
    }
    pipeline.finish()
}

fn printout(file: &str, spot: Spot, history: &History, found: Violations, json: bool) -> Printout {
    let errors = found.kinds().filter(|it| it.1 == Level::Error).count();
    let (count, file, format) = (found.len(), file.to_owned(), history.format().name());
    let said = Lines::of(count, move |out| {
        if !json {
            return (found.iter()).try_for_each(|it| out.line(format_args!("{file}:{spot}: {it}")));
        }
        let violations = Streamed(|| found.iter().map(|it| violation_json(&it)));
        out.json(&spot.completing(
            object! { file: &file, line: spot.line, format: format, violations: violations },
        ))
    });
    Printout {
        status: if errors > 0 {
            FileStatus::Violations
        } else {
            FileStatus::Done
        },
        said,
        errors,
        warnings: count - errors,
        ..Printout::default()
    }
}
