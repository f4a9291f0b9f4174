//! The lines of the JSON-lines protocol; `docs/protocol.md` is their specification.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use trimcheck_cases::{Ask, Feature, Features, number};
use trimcheck_formats::Format;
use trimcheck_harness::{
    Answer, Breakdown, BudgetUnit, Contract, Conversation, Op, Question, Reply, TermsOptions,
};
use trimcheck_oracle::{Keep, Terms, rules};

use crate::program::{Advice, Overrides};

pub(crate) const VERSION: u64 = 1;

pub(crate) fn hello(overrides: &Overrides) -> Vec<u8> {
    let hello = json!({
        "protocol": VERSION,
        "op": overrides.op.unwrap_or(Op::Trim),
        "format": overrides.format.unwrap_or_default().name(),
        "unit": overrides.unit.unwrap_or_default(),
    });
    format!("{hello}\n").into_bytes()
}

pub(crate) fn is_greeting(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct HasVersion {
        #[serde(rename = "protocol")]
        _protocol: serde::de::IgnoredAny,
    }
    line.starts_with(b"{") && serde_json::from_slice::<HasVersion>(line).is_ok()
}

/// What a target says of itself.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Greeting {
    pub protocol: u64,
    pub error: Option<String>,
    name: Option<String>,
    about: Option<String>,
    op: Option<Op>,
    format: Option<String>,
    unit: Option<BudgetUnit>,
    free_system: bool,
    wish: bool,
    summarizes: bool,
    options: TermsOptions,
    without: Vec<String>,
}

impl Greeting {
    pub fn contract(
        self,
        label: &str,
        overrides: &Overrides,
        advice: &Advice,
    ) -> Result<Contract, String> {
        let unit = overrides.unit.or(self.unit).unwrap_or_default();
        let terms = match overrides.op.or(self.op).unwrap_or(Op::Trim) {
            Op::Cutoff if unit == BudgetUnit::None => {
                return Err(format!(
                    "a cutoff is given `keep`{}",
                    advice.cutoff_without_number
                ));
            }
            Op::Cutoff => Terms::Cutoff(self.options.cutoff(Keep::Messages(1), None)),
            Op::Trim => Terms::Trim(self.options.trim((unit != BudgetUnit::None).then_some(0))),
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
            ..Contract::new(self.name.as_deref().unwrap_or(label), Ask::Like(terms))
        }
        .in_format(overrides.format.or(declared).unwrap_or_default());
        let without = self.without.iter().map(|name| name.parse::<Feature>());
        let without: Features = without.collect::<Result<_, _>>()?;
        contract.profile.features = contract.profile.features.without(without);
        Ok(contract)
    }
}

pub(crate) fn question(id: u64, question: &Question) -> Vec<u8> {
    let (op, key) = match question.terms {
        Terms::Trim(_) => ("trim", "budget"),
        Terms::Cutoff(_) => ("cutoff", "keep"),
    };
    let (number, costs) = (json!(number(question.terms)), json!(question.costs));
    let messages = question.given.text().unwrap_or("null");
    line(format_args!(
        r#""id":{id},"op":"{op}","{key}":{number},"costs":{costs},"messages":{messages}"#
    ))
}

pub(crate) fn count(id: u64, given: &Conversation, selection: &[usize]) -> Vec<u8> {
    let messages: Vec<&str> = selection.iter().filter_map(|&at| given.json(at)).collect();
    let messages = messages.join(",");
    line(format_args!(
        r#""id":{id},"op":"count","messages":[{messages}]"#
    ))
}

fn line(members: std::fmt::Arguments) -> Vec<u8> {
    format!("{{{members}}}\n").into_bytes()
}

#[derive(Deserialize)]
pub(crate) struct Response<'a> {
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
    pub fn parse(line: &'a [u8], id: u64) -> Result<Self, Breakdown> {
        let response: Self = serde_json::from_slice(line).map_err(|error| {
            let start: String = String::from_utf8_lossy(&line[..line.len().min(400)])
                .chars()
                .take(80)
                .collect();
            // The column would differ with the length of the id.
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            Breakdown::Malformed(format!("the answer {start:?} cannot be read: {cause}"))
        })?;
        if response.id != id {
            let why = "the answer does not have the id of the request";
            return Err(Breakdown::Malformed(why.into()));
        }
        Ok(response)
    }

    /// `waited` stands in for the time inside the function, if the target does not give that.
    pub fn reply(self, waited: Duration) -> Reply {
        let malformed = |why: &str| Answer::Failed(Breakdown::Malformed(why.into()));
        let answer = if let Some(error) = &self.error {
            Answer::Raised(headline(error).into())
        } else if self.refused.is_some_and(|refused| refused != false) {
            Answer::Refused
        } else if let Some(why) = self.malformed {
            malformed(&format!("the target's answer is no history: {why}"))
        } else if let Some(keep) = self.keep {
            Answer::Keep(keep)
        } else if let Some(messages) = self.messages {
            Answer::Json(messages.iter().map(|it| it.get().into()).collect())
        } else if let Some(index) = self.cutoff {
            Answer::Cutoff(index)
        } else {
            malformed("the answer has none of `keep`, `messages`, `cutoff`, `refused` and `error`")
        };
        let sentence = "the target returned a list, and also changed the one it was given";
        let mutated = self.mutated.then(|| rules::INPUT_MUTATED.broken(sentence));
        let traceback = self.error.filter(|error| error.trim().contains('\n'));
        Reply {
            answer,
            violations: mutated.into_iter().collect(),
            detail: traceback.unwrap_or_default(),
            elapsed: self.nanos.map_or(waited, Duration::from_nanos),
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
