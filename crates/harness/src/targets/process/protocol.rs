//! The lines of the JSON-lines protocol; `docs/protocol.md` is their specification.

use std::io::Write;
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use trimcheck_cases::{Ask, Entry, Feature, Features};
use trimcheck_formats::Format;
use trimcheck_oracle::{Keep, Terms, TrimTerms, rules};

use crate::store::Options;
use crate::targets::{Answer, Contract, Op, Overrides, Reply, Request, Unit};

pub(super) const VERSION: u64 = 1;

pub(super) fn hello(overrides: &Overrides) -> Vec<u8> {
    let hello = serde_json::json!({
        "protocol": VERSION,
        "op": overrides.op.unwrap_or(Op::Trim),
        "format": overrides.format.unwrap_or(Format::OpenAiChat).name(),
        "unit": overrides.unit.unwrap_or_default(),
    });
    format!("{hello}\n").into_bytes()
}

pub(super) fn is_greeting(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Probe {
        #[serde(rename = "protocol")]
        _protocol: serde::de::IgnoredAny,
    }
    line.starts_with(b"{") && serde_json::from_slice::<Probe>(line).is_ok()
}

/// What a target says of itself.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Greeting {
    pub protocol: u64,
    pub error: Option<String>,
    name: Option<String>,
    about: Option<String>,
    op: Option<Op>,
    format: Option<String>,
    unit: Option<Unit>,
    free_system: bool,
    wish: bool,
    summarizes: bool,
    options: Options,
    without: Vec<String>,
}

impl Greeting {
    pub fn contract(self, label: &str, overrides: &Overrides) -> Result<Contract, String> {
        let unit = overrides.unit.or(self.unit).unwrap_or_default();
        let terms = match overrides.op.or(self.op).unwrap_or(Op::Trim) {
            Op::Cutoff if unit == Unit::None => {
                return Err("a cutoff is given `keep`; for a summarizer that takes no number, leave out `--op cutoff`".into());
            }
            Op::Cutoff => Terms::Cutoff(self.options.cutoff(Keep::Messages(1), None)),
            Op::Trim => Terms::Trim(self.options.trim((unit != Unit::None).then_some(0))),
        };
        if !terms.pins().is_empty() {
            return Err("a target cannot declare pins".into());
        }
        let declared = self
            .format
            .as_deref()
            .map(str::parse::<Format>)
            .transpose()
            .map_err(|it| it.to_string())?;
        let mut contract = Contract {
            about: self.about,
            provider: overrides.provider,
            model: overrides.model.clone(),
            unit,
            free_system: overrides.free_system || self.free_system,
            wish: self.wish,
            summarizes: self.summarizes,
            is_external: true,
            ..Contract::new(self.name.as_deref().unwrap_or(label), Ask::Like(terms))
        }
        .in_format(overrides.format.or(declared).unwrap_or(Format::OpenAiChat));
        contract.exclude(
            self.without
                .iter()
                .map(|name| name.parse::<Feature>())
                .collect::<Result<Features, _>>()?,
        );
        Ok(contract)
    }
}

/// Writing to a vector cannot fail.
pub(super) fn call(line: &mut Vec<u8>, id: u64, request: &Request) {
    let _ = match request.terms {
        Terms::Trim(TrimTerms {
            budget: Some(budget),
            ..
        }) => write!(line, r#"{{"id":{id},"op":"trim","budget":{budget}"#),
        Terms::Trim(_) => write!(line, r#"{{"id":{id},"op":"trim","budget":null"#),
        Terms::Cutoff(terms) => {
            let (Keep::Messages(keep) | Keep::Tokens(keep)) = terms.keep;
            write!(line, r#"{{"id":{id},"op":"cutoff","keep":{keep}"#)
        }
    };
    line.extend_from_slice(br#","costs":"#);
    let _ = serde_json::to_writer(&mut *line, request.costs);
    end_with_messages(line, request.history.iter());
}

pub(super) fn count(line: &mut Vec<u8>, id: u64, messages: &[&Entry]) {
    let _ = write!(line, r#"{{"id":{id},"op":"count""#);
    end_with_messages(line, messages.iter().copied());
}

fn end_with_messages<'a>(line: &mut Vec<u8>, messages: impl Iterator<Item = &'a Entry>) {
    line.extend_from_slice(br#","messages":["#);
    for (index, message) in messages.enumerate() {
        if index > 0 {
            line.push(b',');
        }
        line.extend_from_slice(message.verbatim.as_deref().unwrap_or("null").as_bytes());
    }
    line.extend_from_slice(b"]}\n");
}

#[derive(Deserialize)]
pub(super) struct Response<'a> {
    id: u64,
    keep: Option<Vec<usize>>,
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    cutoff: Option<usize>,
    refused: Option<serde_json::Value>,
    pub error: Option<String>,
    malformed: Option<String>,
    pub count: Option<u64>,
    #[serde(default)]
    mutated: bool,
    nanos: Option<u64>,
}

impl<'a> Response<'a> {
    /// An error means that the two sides are out of step.
    pub fn parse(line: &'a [u8], id: u64) -> Result<Self, String> {
        let response: Self = serde_json::from_slice(line).map_err(|error| {
            let start: String = String::from_utf8_lossy(&line[..line.len().min(400)])
                .chars()
                .take(80)
                .collect();
            // The column would differ with the length of the id.
            let cause = error.to_string();
            format!(
                "the answer {start:?} cannot be read: {}",
                cause.split(" at line ").next().unwrap_or_default()
            )
        })?;
        if response.id != id {
            return Err("the answer does not have the id of the request".into());
        }
        Ok(response)
    }

    pub fn reply(self) -> Reply {
        let malformed = |why: &str| Answer::Failed(rules::MALFORMED_OUTPUT.broken(why));
        let answer = match &self {
            Self {
                error: Some(error), ..
            } => Answer::Raised(headline(error).into()),
            Self {
                refused: Some(refused),
                ..
            } if *refused != false => Answer::Refused,
            Self {
                malformed: Some(why),
                ..
            } => malformed(&format!("the target's answer is no history: {why}")),
            Self {
                keep: Some(keep), ..
            } => Answer::Keep(keep.clone()),
            Self {
                messages: Some(messages),
                ..
            } => Answer::Json(messages.iter().map(|it| it.get().into()).collect()),
            Self {
                cutoff: Some(index),
                ..
            } => Answer::Cutoff(*index),
            _ => malformed(
                "the answer has none of `keep`, `messages`, `cutoff`, `refused` and `error`",
            ),
        };
        let mutated = || {
            rules::INPUT_MUTATED
                .broken("the target returned a list, and also changed the one it was given")
        };
        Reply {
            answer,
            violations: self.mutated.then(mutated).into_iter().collect(),
            detail: self
                .error
                .filter(|error| error.trim().contains('\n'))
                .unwrap_or_default(),
            elapsed: self.nanos.map(Duration::from_nanos),
        }
    }
}

/// The line that names the error: in Python's tracebacks the first unindented one after the last
/// frame, and in JavaScript's the first.
fn headline(traceback: &str) -> &str {
    let lines: Vec<&str> = traceback.trim().lines().collect();
    let last_frame = lines
        .iter()
        .rposition(|line| line.starts_with("  File \""))
        .unwrap_or(0);
    lines[last_frame..]
        .iter()
        .find(|line| !line.starts_with(' '))
        .copied()
        .unwrap_or("an error")
}
