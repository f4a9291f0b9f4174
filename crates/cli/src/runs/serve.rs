//! `trimcheck serve`, and the same in the packages.

use std::ffi::OsString;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::{Value, json};
use trimcheck_harness::wire::{Heard, Served};
use trimcheck_harness::{Entry, Error, terminal_safe};
use trimcheck_provider::{Event, MockProvider, Replies, Setup, environment, script};

use super::Status;
use super::model::ModelArgs;
use super::output::{WithoutArgs, print};
use crate::files::{counted, violation_json};
use crate::levels::LevelArgs;

/// How soon an interrupt is noticed.
const TICK: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    #[command(flatten)]
    model: ModelArgs,
    /// The same seed gives the same replies
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    without: WithoutArgs,
    /// Play these replies over and over, in place of random ones: 'A(c1,c2) A!thinking A!rate-limit'
    #[arg(long, value_name = "NOTATION", conflicts_with_all = ["seed", "without"])]
    #[arg(value_parser = |text: &str| script::parse(text).map(Arc::<[Entry]>::from))]
    script: Option<Arc<[Entry]>>,
    #[command(flatten)]
    levels: LevelArgs,
    /// Print each verdict as one line of JSON
    #[arg(long)]
    json: bool,
    /// Run this with the base URLs and keys set, and stop when it ends
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// A provider that runs alone, and the tally of what it has seen.
pub struct Serving {
    provider: MockProvider,
    events: Receiver<Event>,
    requests: usize,
    refused: usize,
}

/// What is said of one event: for people, and for programs.
pub struct Notice {
    /// One line or more.
    pub text: String,
    /// An object.
    pub json: Value,
    /// Whether it is a request that was refused.
    pub is_refusal: bool,
}

impl Serving {
    pub(super) fn start(args: &Args) -> Result<Self, Error> {
        let setup = Setup {
            replies: match &args.script {
                Some(script) => Replies::Repeated(script.to_vec()),
                None => {
                    Replies::Random(args.seed, script::FEATURES.without(args.without.features()))
                }
            },
            model: args.model.model_options(),
            habits: None,
            levels: args.levels.levels().map_err(Error::Usage)?,
        };
        let calls =
            (args.script.iter().flat_map(|it| it.iter())).any(|it| !it.shape.calls.is_empty());
        if calls && setup.model.tools.is_empty() {
            return Err(Error::Usage(
                "the script has calls, and no --tool is named for them".into(),
            ));
        }
        let port = args.port;
        let (provider, events) = MockProvider::start(port, setup)
            .map_err(|error| Error::Usage(format!("cannot listen on 127.0.0.1:{port}: {error}")))?;
        Ok(Self {
            provider,
            events,
            requests: 0,
            refused: 0,
        })
    }

    /// Its `url`, and the `environment` that points an agent at it.
    pub fn about(&self) -> Value {
        let url = self.provider.url();
        json!({ "url": url, "environment": Value::from_iter(environment(&url)) })
    }

    /// The next event, if one comes in time.
    pub fn next_within(&mut self, wait: Duration) -> Option<Notice> {
        let notice = |text: String| Notice {
            json: json!({ "notice": text }),
            text,
            is_refusal: false,
        };
        Some(match self.events.recv_timeout(wait).ok()? {
            Event::Request(heard) => {
                let notice = verdict(&heard);
                self.requests += 1;
                self.refused += usize::from(notice.is_refusal);
                notice
            }
            Event::NotFound(path) => notice(format!("not served: {}", terminal_safe(&path))),
            Event::AlwaysForced => notice("a call is demanded, and no tool of the request is named with --tool or --answer-tool".into()),
            Event::Remembered => return self.next_within(wait),
        })
    }

    /// How it has gone, in a line.
    pub fn conclusion(&self) -> (Status, String) {
        let Self {
            requests, refused, ..
        } = self;
        let all = counted(*requests, "request", "requests");
        match (requests, refused) {
            (0, _) => (
                Status::CouldNotRun,
                "no request arrived. Point the client's base URL at the provider".into(),
            ),
            (_, 0) => (Status::Passed, format!("ok: refused none of {all}")),
            _ => (
                Status::Violations,
                format!("FAILED: refused {refused} of {all}"),
            ),
        }
    }
}

fn verdict(heard: &Heard) -> Notice {
    let Heard {
        number,
        format,
        model,
        tokens,
        ..
    } = heard;
    let (kind, outcome) = match &heard.served {
        Served::Refusal | Served::Dismissal => ("refused", "refused".into()),
        Served::Overflow => ("overflow", "refused, as it is over the window".into()),
        Served::Bad(mishap, _) => (
            mishap.feature().name(),
            format!("ok; it got {}", mishap.description()),
        ),
        Served::Calls(calls) => (
            "calls",
            format!("ok; it got {}", counted(calls.len(), "call", "calls")),
        ),
        Served::Answer | Served::Encore => ("answer", "ok; it got an answer".into()),
        Served::Aside(_) => ("summary", "ok; it got a summary".into()),
    };
    let size = format!(
        "{}, {tokens} tokens",
        counted(heard.shapes.len(), "message", "messages")
    );
    let head = format!("request {number} to {format} {model}");
    let lines = [format!("{} ({size}): {outcome}", head.trim_end())].into_iter();
    let lines = lines.chain(heard.violations.iter().map(|it| format!("  {it}")));
    let is_refusal = matches!(kind, "refused" | "overflow");
    Notice {
        text: Vec::from_iter(lines.map(|line| terminal_safe(&line).into_owned())).join("\n"),
        json: json!({
            "request": number, "format": format.name(), "model": model, "messages": heard.shapes.len(), "tokens": tokens,
            "refused": is_refusal, "reply": kind,
            "violations": Vec::from_iter(heard.violations.iter().map(violation_json)), "body": heard.shown(),
        }),
        is_refusal,
    }
}

pub fn run(args: &Args, stop: &AtomicBool) -> Result<Status, Error> {
    let mut serving = Serving::start(args)?;
    let url = serving.provider.url();
    let say = |text: &str, json: &Value| match args.json {
        true => print(&format!("{}\n", terminal_safe(&json.to_string()))),
        false => print(&format!("{text}\n")),
    };
    let exports =
        format!("OPENAI_BASE_URL={url}/v1 ANTHROPIC_BASE_URL={url} GOOGLE_GEMINI_BASE_URL={url}");
    say(
        &format!("listening on {url}\n  {exports}"),
        &serving.about(),
    )?;
    let mut child = args
        .command
        .split_first()
        .map(|it| spawn(it, &url))
        .transpose()?;
    let mut ended = None;
    loop {
        // Looked at first, so that no event from before the end is left unread.
        let is_over = ended.is_some() || stop.load(Ordering::Relaxed);
        match serving.next_within(TICK) {
            Some(notice) => say(&notice.text, &notice.json)?,
            None if is_over => break,
            None => ended = child.as_mut().and_then(|it| it.try_wait().ok()?),
        }
    }
    if let (Some(child), None) = (&mut child, ended) {
        _ = child.kill().and_then(|()| child.wait());
    }
    let (status, text) = match (serving.conclusion(), ended) {
        ((Status::Passed, _), Some(ended)) if !ended.success() => (
            Status::Violations,
            format!("FAILED: nothing was refused, but the command ended with {ended}"),
        ),
        (conclusion, _) => conclusion,
    };
    say(
        &text,
        &json!({ "requests": serving.requests, "refused": serving.refused, "passed": status == Status::Passed }),
    )?;
    Ok(status)
}

fn spawn((program, arguments): (&OsString, &[OsString]), url: &str) -> Result<Child, Error> {
    let mut command = std::process::Command::new(program);
    let started = command.args(arguments).envs(environment(url)).spawn();
    started.map_err(|error| Error::Target(format!("cannot run {program:?}: {error}")))
}
