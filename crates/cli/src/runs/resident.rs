//! `verify`, `replay` and `serve` in the caller's own process, with options for flags.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Parser;
use serde_json::{Map, Value};
use trimcheck_targets::{Language, Mailbox};

use super::model::REPEATED;
use super::output::{Finished, status};
use super::target::Venue;
use super::{Command, Serving, Status, replay, verify};
use crate::advice;
use crate::caller::{self, Caller};

/// These name another target, or shape what is printed.
const SHELL_ONLY: [&str; 6] = ["python", "node", "preset", "zoo", "interpreter", "json"];

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Conclusion {
    /// What the command would exit with.
    pub status: Status,
    /// The report for people, or why there is none.
    pub text: String,
    /// The report for programs.
    pub json: Option<String>,
}

/// Runs `verify` or `replay` on the function that answers `mailbox`.
///
/// `call` is a JSON object with the `command`, the function's `name`, the `paths` of a replay, the
/// `options`, and as `promises` the code of the protocol's own options.
pub fn run_resident(
    language: Language,
    call: &str,
    mailbox: Mailbox,
    stop: Arc<AtomicBool>,
) -> Conclusion {
    let finished = serde_json::from_str::<Value>(call)
        .map_err(|error| format!("the options cannot be read: {error}"))
        .and_then(|call| run(language, &call, mailbox, stop));
    match finished {
        Ok(Finished { report, written }) => Conclusion {
            status: (written.as_ref()).map_or(Status::CouldNotRun, |()| status(&report)),
            text: match written {
                Ok(()) => report.to_string(),
                Err(error) => format!("{report}error: {error}"),
            },
            json: Some(report.to_json()),
        },
        Err(text) => Conclusion {
            status: Status::CouldNotRun,
            text,
            json: None,
        },
    }
}

fn run(
    language: Language,
    call: &Value,
    mailbox: Mailbox,
    stop: Arc<AtomicBool>,
) -> Result<Finished, String> {
    let [command, name] = ["command", "name"].map(|key| call[key].as_str().unwrap_or_default());
    let target = format!("--{}={name}", caller::flag_of(language));
    let mut words = vec!["trimcheck".into(), command.into(), target];
    for path in call["paths"].as_array().into_iter().flatten().map(word) {
        words.push(if path.starts_with('-') {
            format!("./{path}")
        } else {
            path
        });
    }
    if let Some(options) = call["options"].as_object() {
        words.extend(flag_words(language, command, options)?);
    }
    let parsed = parse(language, words)?;
    let promises = call["promises"].as_str().map(String::from);
    let venue = Venue::Within(Caller::Package { language, promises }, mailbox);
    let finished = match parsed {
        crate::Command::Runs(Command::Verify(args)) => verify::run(&args, venue, stop),
        crate::Command::Runs(Command::Replay(args)) => replay::run(&args, venue, stop),
        _ => return Err(format!("{command} takes no function")),
    };
    finished.map_err(|it| format!("{it}{}", caller::respell(language, &advice::on_error(&it))))
}

/// Starts what `serve` does. `options` is a JSON object.
///
/// # Errors
///
/// If an option is wrong, or the port is taken.
pub fn serve_resident(language: Language, options: &str) -> Result<Serving, String> {
    let options = serde_json::from_str(options)
        .map_err(|error| format!("the options cannot be read: {error}"))?;
    let words = [
        vec!["trimcheck".into(), "serve".into()],
        flag_words(language, "serve", &options)?,
    ];
    match parse(language, words.concat())? {
        crate::Command::Runs(Command::Serve(args)) => {
            Serving::start(&args).map_err(|it| caller::respell(language, &it.to_string()))
        }
        _ => Err("these are no options of serve".into()),
    }
}

fn parse(language: Language, words: Vec<String>) -> Result<crate::Command, String> {
    crate::Command::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        caller::respell(language, cause).replacen("error: ", "", 1)
    })
}

fn flag_words(
    language: Language,
    command: &str,
    options: &Map<String, Value>,
) -> Result<Vec<String>, String> {
    let flags = caller::flags(command);
    let flags = flags.iter().filter_map(|it| it.get_long());
    let flags = flags.filter(|it| !SHELL_ONLY.contains(it));
    let known = Vec::from_iter(flags.map(|flag| (caller::keyword(language, flag, None), flag)));
    let mut words = Vec::new();
    for (name, value) in options {
        let Some((_, flag)) = known.iter().find(|(option, _)| option == name) else {
            let all = Vec::from_iter(known.iter().map(|it| it.0.as_str())).join(", ");
            let promises = if command == "serve" { "" } else { ", options" };
            return Err(format!(
                "{command} has no option {name:?}: choose from {all}{promises}"
            ));
        };
        if REPEATED.contains(flag) {
            words.extend(tools(value).iter().map(|tool| format!("--{flag}={tool}")));
            continue;
        }
        let between = match *flag {
            "messages" => "..",
            "shard" => "/",
            _ => ",",
        };
        words.extend(match value {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some(format!("--{flag}")),
            Value::Array(items) if items.is_empty() => None,
            Value::Array(items) => {
                let items = Vec::from_iter(items.iter().map(word));
                Some(format!("--{flag}={}", items.join(between)))
            }
            _ => Some(format!("--{flag}={}", word(value))),
        });
    }
    Ok(words)
}

/// A name, an object from names to arguments or null, or a list of those.
fn tools(value: &Value) -> Vec<String> {
    let tool = |(name, arguments): (&String, &Value)| match arguments {
        Value::Null => name.clone(),
        _ => format!("{name}={arguments}"),
    };
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(tools).collect(),
        Value::Object(members) => members.iter().map(tool).collect(),
        _ => vec![word(value)],
    }
}

fn word(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
