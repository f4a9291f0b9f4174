//! The flags that the file commands share.

use std::path::PathBuf;

use trimcheck_formats::{Counting, Format, Provider, Settings, Tokenizer};

use super::output::Destination;
use super::pipeline::Pipeline;
use crate::values::{one_of, pointer};

#[derive(clap::Args)]
#[command(next_help_heading = "Input and output")]
pub struct IoArgs {
    /// The format [default: recognized from the content]
    #[arg(long, value_parser = one_of(Format::ALL, |it| it.name()))]
    format: Option<Format>,
    /// Whose rules apply [default: from the format and the model]
    #[arg(long, value_parser = one_of(Provider::ALL, |it| it.name()))]
    provider: Option<Provider>,
    /// The model, for the rules that depend on it [default: the request's own]
    #[arg(long)]
    model: Option<String>,
    /// Where in each document the request is; * stands for every element or member
    #[arg(long, value_name = "/JSON/PATH", default_value = "", hide_default_value = true, value_parser = pointer)]
    pub pointer: String,
    /// Write to this file, all at once, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Report as JSON, a line for each history
    #[arg(long)]
    pub json: bool,
}

impl IoArgs {
    /// For a command that writes a report on `inputs`, and not the requests themselves.
    pub fn for_report(&self, inputs: &[PathBuf]) -> Result<Pipeline, String> {
        Destination::open_for_report(self.output.as_deref(), inputs).map(Pipeline::new)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            format: self.format,
            provider: self.provider,
            model: self.model.clone(),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Counting")]
pub struct CountingArgs {
    /// How text is counted [default: o200k_base, or cl100k_base for gpt-4 and gpt-3.5]
    #[arg(long, value_parser = one_of(Tokenizer::ALL.to_vec(), |it| it.name()))]
    tokenizer: Option<Tokenizer>,
    /// A flat cost for each image and attachment but text files [default: the provider's formula]
    #[arg(long, value_name = "N")]
    media_tokens: Option<u64>,
}

impl CountingArgs {
    pub fn counting(&self) -> Counting {
        Counting {
            tokenizer: self.tokenizer,
            media_tokens: self.media_tokens,
            cache: None,
        }
    }
}
