//! `trimcheck count`.

use std::path::PathBuf;

use trimcheck_formats::count;

use super::args::{CountingArgs, IoArgs};
use super::lines::{Lines, object};
use super::printout::{FileStatus, Printout, counted};
use super::spot::Spot;

#[derive(clap::Args)]
pub struct Args {
    /// A message list, a request, or JSON Lines of those; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    io: IoArgs,
    #[command(flatten)]
    counting: CountingArgs,
}

pub fn run(args: &Args) -> Result<FileStatus, String> {
    let (settings, counting) = (args.io.settings(), args.counting.counting());
    let mut pipeline = args.io.for_report(&args.files)?;
    for path in &args.files {
        let file = path.display().to_string();
        pipeline.file(path, &args.io.pointer, |document| {
            let history = document.history(&settings)?;
            let (count, spot, format) = (count(&history, &counting), Spot::of(document), history.format());
            if args.io.json {
                let (file, format) = (file.clone(), format.name());
                let said = Lines::of(count.messages.len(), move |out| {
                    out.json(&spot.completing(object! {
                        file: &file, line: spot.line, tokens: count.tokens, messages: &count.messages, overhead: count.overhead,
                        estimate: count.is_estimate, at_least: count.is_lower_bound, tokenizer: count.tokenizer.name(), format: format,
                    }))
                });
                return Ok(Printout { said, ..Printout::default() });
            }
            let (messages, tokenizer) = (counted(history.len(), "message", "messages"), count.tokenizer);
            let how = if count.is_estimate { "an estimate from" } else { "counted with" };
            let bound = if count.is_lower_bound { "at least " } else { "" };
            Ok(Printout::saying(format_args!("{file}:{spot}: {bound}{} tokens in {messages} ({format}, {how} {tokenizer})", count.tokens)))
        })?;
    }
    pipeline.finish()
}
