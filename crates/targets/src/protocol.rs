//! The lines of the JSON-lines protocol; `docs/protocol.md` is their specification.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use trimcheck_cases::{Ask, Features, number};
use trimcheck_formats::Format;
use trimcheck_harness::wire::ExitCause;
use trimcheck_harness::{
    Answer, Breakdown, BudgetUnit, Contract, Conversation, Error, Hint, Op, Reply, TermsOptions,
    is_mistake,
};
use trimcheck_oracle::{Keep, Terms, rules};

use crate::program::Overrides;

pub(crate) const VERSION: u64 = 1;

/// The shares that a target is asked for, in percent.
const FRACTIONS: [u64; 7] = [50, 25, 75, 10, 90, 30, 70];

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
    protocol: u64,
    error: Option<String>,
    name: Option<String>,
    about: Option<String>,
    op: Option<Op>,
    format: Option<String>,
    unit: Option<BudgetUnit>,
    budget: Option<u64>,
    free_system: bool,
    wish: bool,
    summarizes: bool,
    options: TermsOptions,
    without: Vec<String>,
    /// From a shim: the words of the function's source, and then those of its file.
    words: Vec<Vec<String>>,
    /// From a shim: it names LangChain's classes, and nothing turns its messages into them.
    expects_objects: bool,
}

impl Greeting {
    /// The error says why the target cannot be used.
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        match serde_json::from_slice::<Self>(line) {
            Err(error) => Err(format!("its greeting cannot be read: {error}")),
            Ok(Self {
                error: Some(error), ..
            }) => Err(error),
            Ok(greeting) if greeting.protocol == VERSION => Ok(greeting),
            Ok(Self { protocol, .. }) => Err(format!(
                "it speaks protocol {protocol}, and trimcheck speaks {VERSION}"
            )),
        }
    }

    /// What its source says against the way it is being called.
    pub fn hints(&self, contract: &Contract, overrides: &Overrides) -> Vec<Hint> {
        let told = |words: &Vec<String>| {
            let formats = Format::ALL.into_iter().filter(|it| it.is_told_by(words));
            Some(formats.collect::<Vec<_>>()).filter(|formats| !formats.is_empty())
        };
        let is_unsaid = overrides.format.is_none() && self.format.is_none();
        let told = self.words.iter().find_map(told).unwrap_or_default();
        let is_other = is_unsaid && contract.format.is_some_and(|it| !told.contains(&it));
        let other = told
            .first()
            .filter(|_| is_other)
            .copied()
            .map(Hint::OtherFormat);
        other
            .into_iter()
            .chain(self.expects_objects.then_some(Hint::ExpectsObjects))
            .collect()
    }

    pub fn contract(&self, label: &str, overrides: &Overrides) -> Result<Contract, String> {
        let unit = overrides.unit.or(self.unit).unwrap_or_default();
        let op = overrides.op.or(self.op).unwrap_or(Op::Trim);
        let terms = match op {
            Op::Cutoff => Terms::Cutoff(self.options.cutoff(Keep::Messages(1), None)),
            Op::Agent => return Err("a whole agent is not spoken to in the protocol".into()),
            Op::Trim => Terms::Trim(self.options.trim((unit != BudgetUnit::None).then_some(0))),
        };
        if !terms.pins().is_empty() {
            return Err("a target cannot declare pins".into());
        }
        let ask = match (overrides.budget.or(self.budget), unit) {
            (Some(_), BudgetUnit::None | BudgetUnit::Fraction) => {
                return Err(format!(
                    "a fixed budget needs a unit that counts something, not `{}`",
                    unit.name()
                ));
            }
            (Some(0), _) => return Err("a fixed budget is at least 1".into()),
            (Some(budget), _) => Ask::Among(terms, vec![budget]),
            (None, BudgetUnit::Fraction) => Ask::Among(terms, FRACTIONS.into()),
            (None, BudgetUnit::None) if op == Op::Cutoff => Ask::Among(terms, vec![1]),
            (None, _) => Ask::Like(terms),
        };
        let declared = self
            .format
            .as_deref()
            .map(str::parse::<Format>)
            .transpose()
            .map_err(|it| it.to_string())?;
        let mut contract = Contract {
            about: self.about.clone(),
            provider: overrides.provider,
            model: overrides.model.clone(),
            unit,
            free_system: overrides.free_system || self.free_system,
            wish: overrides.wish || self.wish,
            summarizes: overrides.summarizes || self.summarizes,
            ..Contract::new(self.name.as_deref().unwrap_or(label), ask)
        }
        .in_format(overrides.format.or(declared).unwrap_or_default());
        for name in &self.without {
            contract.profile.features = contract.profile.features.without(Features::named(name)?);
        }
        Ok(contract)
    }
}

/// A request but for its id, which it gets when it is sent.
#[derive(PartialEq, Eq)]
pub(crate) struct Petition(String);

impl Petition {
    pub fn question(
        contract: &Contract,
        given: &Conversation,
        costs: &[u64],
        terms: &Terms,
    ) -> Self {
        let (op, key) = match terms {
            Terms::Trim(_) => ("trim", "budget"),
            Terms::Cutoff(_) => ("cutoff", "keep"),
        };
        let number = match (contract.unit, number(terms)) {
            (BudgetUnit::None, _) => json!(null),
            (BudgetUnit::Fraction, Some(percent)) => json!(percent as f64 / 100.0),
            (_, number) => json!(number),
        };
        let costs = serde_json::to_string(costs).unwrap_or_default();
        let weight = match contract.token_weight() {
            1 => String::new(),
            weight => format!(r#","weight":{weight}"#),
        };
        let messages = given.text().unwrap_or("null");
        Self(format!(
            r#""op":"{op}","{key}":{number},"costs":{costs}{weight},"messages":{messages}"#
        ))
    }

    pub fn count(messages: &Conversation) -> Self {
        let messages = messages.text().unwrap_or("null");
        Self(format!(r#""op":"count","messages":{messages}"#))
    }

    pub fn prompts(prompts: &[String]) -> Self {
        Self(format!(r#""op":"agent","prompts":{}"#, json!(prompts)))
    }

    pub fn line(&self, id: u64) -> String {
        [r#"{"id":"#, &id.to_string(), ",", &self.0, "}\n"].concat()
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }
}

#[derive(Deserialize)]
pub(crate) struct Response<'a> {
    id: u64,
    keep: Option<Vec<Option<usize>>>,
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    #[serde(default)]
    sources: Vec<Option<usize>>,
    cutoff: Option<usize>,
    refused: Option<serde_json::Value>,
    pub error: Option<String>,
    malformed: Option<String>,
    unusable: Option<String>,
    pub count: Option<u64>,
    #[serde(default)]
    silent: bool,
    #[serde(default)]
    mutated: bool,
    nanos: Option<u64>,
    /// How many of its prompts an agent took, one by one.
    pub taken: Option<usize>,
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

    /// How an agent's function ended, if it did not return.
    pub fn cause(&self) -> Option<(ExitCause, String)> {
        let failure = |error: &String| {
            (
                ExitCause::Failed(format!("raised {}", headline(error))),
                error.clone(),
            )
        };
        let is_refusal = self.refused.as_ref().is_some_and(|it| it != false);
        (self.error.as_ref().map(failure))
            .or(is_refusal.then(|| (ExitCause::Declined, String::new())))
    }

    /// `waited` stands in for the time inside the function, if the target does not give that.
    pub fn reply(self, waited: Duration) -> Result<Reply, Error> {
        let malformed = |why: &str| Answer::Failed(Breakdown::Malformed(why.into()));
        let refusal = self.refused.as_ref().filter(|&refused| refused != false);
        let mistake = refusal
            .and_then(|it| it.as_str())
            .filter(|it| is_mistake(it));
        let answer = if let Some(why) = self.unusable {
            return Err(Error::Target(why));
        } else if let Some(error) = self.error.as_deref().or(mistake) {
            match self.refused == Some(false.into()) {
                true => Answer::Failed(Breakdown::Died(format!("raised {}", headline(error)))),
                false => Answer::Raised(headline(error).into()),
            }
        } else if refusal.is_some() {
            Answer::Refused
        } else if let Some(why) = self.malformed {
            malformed(&format!("the target's answer is no history: {why}"))
        } else if let Some(keep) = self.keep {
            let at = keep.iter().position(Option::is_none);
            match (
                keep.len(),
                keep.into_iter().flatten().collect::<Vec<_>>(),
                at,
            ) {
                (_, keep, None) => Answer::Keep(keep),
                (len, keep, Some(at)) if len == keep.len() + 1 => {
                    Answer::Summarized { keep, at, cost: 1 }
                }
                _ => malformed("`keep` has more than one null"),
            }
        } else if let Some(messages) = self.messages {
            let sources = self.sources.into_iter().chain(std::iter::repeat(None));
            Answer::Traced(
                sources
                    .zip(messages.iter().map(|it| it.get().into()))
                    .collect(),
            )
        } else if let Some(index) = self.cutoff {
            Answer::Cutoff(index)
        } else {
            malformed("the answer has none of `keep`, `messages`, `cutoff`, `refused` and `error`")
        };
        let sentence = "the target returned a list, and also changed the one it was given";
        let mutated = self.mutated.then(|| rules::INPUT_MUTATED.broken(sentence));
        let traceback = self.error.filter(|error| error.trim().contains('\n'));
        Ok(Reply {
            answer,
            is_silent: self.silent,
            violations: mutated.into_iter().collect(),
            detail: traceback.unwrap_or_default(),
            elapsed: self.nanos.map_or(waited, Duration::from_nanos),
        })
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
