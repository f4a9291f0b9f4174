//! One case as a readable JSON file; `docs/how-it-tests.md` describes the format.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use trimcheck_cases::{Case, Entry, Feature, Features, Trait, notation, parse_history, script};
use trimcheck_formats::Format;
use trimcheck_judge::{BudgetUnit, Contract, Conversation, Op};
use trimcheck_oracle::{Keep, Terms};

use super::expect::Expect;
use super::{SmallCases, TermsOptions, VERSION, VERSION_OF_HISTORIES};
use crate::Error;
use crate::report::Finding;
use crate::session::Source;

/// A generated history with more JSON than this is saved as its outline alone.
const MOST_JSON: usize = 256 << 10;

/// A history, an operation on it, and what is known of the answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedCase {
    version: u64,
    origin: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    note: String,
    pub(crate) op: Op,
    history: String,
    /// Of each message. Left out if all are 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    costs: Vec<u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    traits: BTreeMap<usize, Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) turns: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_steps: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep_messages: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep_tokens: Option<u64>,
    #[serde(default)]
    pub(crate) unit: BudgetUnit,
    #[serde(default, skip_serializing_if = "TermsOptions::is_default")]
    options: TermsOptions,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expect: Option<Expect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) finding: Option<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<String>,
    /// Exactly what the target was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Box<RawValue>>,
}

/// What went wrong when the case was saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Found {
    pub rule: String,
    /// `error` or `warning`. Version 1 does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    message: String,
    output: Option<String>,
    features: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub small: Option<SmallCases>,
    /// The request of a whole agent that showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<Box<RawValue>>,
}

impl SavedCase {
    /// The case of a finding. `origin` says where it came from.
    pub fn of(finding: &Finding, contract: &Contract, origin: String) -> Self {
        let Case { terms, turns, .. } = &finding.case;
        let is_outlined =
            finding.is_generated && finding.given.text().is_some_and(|it| it.len() > MOST_JSON);
        let history = match is_outlined {
            true => &finding.case.history,
            false => finding.given.entries(),
        };
        let traits_of = |entry: &Entry| -> Vec<String> {
            entry.traits.iter().map(|it| it.name.into()).collect()
        };
        let (keep_messages, keep_tokens) = match terms {
            Terms::Trim(_) => (None, None),
            Terms::Cutoff(terms) => match terms.keep {
                Keep::Messages(count) => (Some(count), None),
                Keep::Tokens(cost) => (None, Some(cost)),
            },
        };
        let raw = |json: &str| RawValue::from_string(json.into()).ok();
        let has_costs = history.iter().any(|entry| entry.cost != 1);
        Self {
            version: if contract.is_agent {
                VERSION
            } else {
                VERSION_OF_HISTORIES
            },
            origin,
            note: String::new(),
            op: contract.op_on(terms),
            history: notation(history),
            costs: history
                .iter()
                .map(|entry| entry.cost)
                .filter(|_| has_costs)
                .collect(),
            traits: history
                .iter()
                .map(traits_of)
                .enumerate()
                .filter(|(_, traits)| !traits.is_empty())
                .collect(),
            turns: *turns,
            last_steps: finding.case.last_steps,
            budget: terms.budget(),
            keep_messages,
            keep_tokens,
            unit: contract.unit,
            options: TermsOptions::of(terms),
            expect: None,
            finding: Some(Found {
                rule: finding.violation.rule.name.into(),
                level: Some(finding.violation.level.to_string()),
                small: finding.small.clone(),
                sent: (finding.witness.request.as_ref())
                    .filter(|it| it.body.len() <= MOST_JSON)
                    .and_then(|it| raw(&it.shown()?.to_string())),
                message: finding.violation.explained(),
                output: finding.output(),
                features: finding
                    .features
                    .iter()
                    .map(|feature| feature.name().into())
                    .collect(),
            }),
            format: contract.format.map(|format| format.name().into()),
            messages: finding
                .given
                .messages()
                .filter(|_| !is_outlined)
                .filter_map(raw)
                .collect(),
        }
    }

    /// Writes the case into `folder`, which is made if need be. Its name comes from its rule, its
    /// features, its input and the small cases that it saw fail, so it replaces no other case.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn write(&self, folder: &Path) -> Result<PathBuf, Error> {
        let identity = Self {
            origin: String::new(),
            finding: self.finding.clone().map(|found| Found {
                message: String::new(),
                output: None,
                sent: None,
                ..found
            }),
            ..self.clone()
        };
        let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = format!("{:08x}", identity.to_json().bytes().fold(0x811c_9dc5, fnv));
        let found = self
            .finding
            .iter()
            .flat_map(|found| std::iter::once(&found.rule).chain(found.features.iter().take(3)));
        let words: Vec<&str> = [self.op.name()]
            .into_iter()
            .chain(found.map(String::as_str))
            .chain([&*hash])
            .collect();
        let path = folder.join(format!("{}.json", words.join("-")));
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        // The same case may be there with a note that somebody added.
        match std::fs::File::create_new(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            file => file
                .and_then(|mut file| writeln!(file, "{}", self.to_json()))
                .map_err(Error::io(&path))?,
        }
        Ok(path)
    }

    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    pub(crate) fn format(&self) -> Option<Format> {
        self.format.as_ref()?.parse().ok()
    }

    /// Those of the history before its format reshaped it.
    pub(crate) fn features(&self) -> Option<Features> {
        self.finding
            .as_ref()?
            .features
            .iter()
            .map(|name| name.parse::<Feature>().ok())
            .collect()
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let format = self
            .format
            .as_deref()
            .map(str::parse::<Format>)
            .transpose()
            .map_err(|error| error.to_string())?;
        if self
            .expect
            .as_ref()
            .is_some_and(|expect| *expect == Expect::default() || self.turns)
        {
            return Err(
                "`expect` needs `output`, `keep`, `cutoff` or `needs`, and a case of one call"
                    .into(),
            );
        }
        self.case(format).map(drop)
    }

    /// For a target that takes the format it was saved in, the case has its exact messages.
    pub(crate) fn case(&self, format: Option<Format>) -> Result<(Source, Case), String> {
        let mut history =
            parse_history(&self.history).map_err(|error| format!("in `history`, {error}"))?;
        let len = history.len();
        for (key, count) in [
            ("costs", self.costs.len()),
            ("messages", self.messages.len()),
        ] {
            if count != 0 && count != len {
                return Err(format!(
                    "`{key}` has {count} elements, and `history` has {len} messages"
                ));
            }
        }
        let mut source = Source::Generated;
        if let Some(format) =
            format.filter(|_| format == self.format() && !self.messages.is_empty())
        {
            let json: Vec<&str> = self.messages.iter().map(|message| message.get()).collect();
            let recording = Conversation::parse(format, &json)
                .map_err(|error| format!("in `messages`, {}", error.cause))?;
            history = recording.entries().to_vec();
            source = Source::Recorded(recording.into());
        } else {
            history
                .iter_mut()
                .zip(&self.costs)
                .for_each(|(entry, &cost)| entry.cost = cost);
        }
        for (&at, traits) in &self.traits {
            let entry = history
                .get_mut(at)
                .ok_or_else(|| format!("`traits` names message {at} of {len}"))?;
            for name in traits {
                let known = Trait::named(name).map_err(|why| format!("in `traits`, {why}"))?;
                *(known.flag)(&mut entry.traits) = true;
            }
        }
        let terms = match (self.op, self.keep_messages, self.keep_tokens) {
            (Op::Trim, None, None) if self.budget.is_some() || self.unit == BudgetUnit::None => {
                Terms::Trim(self.options.trim(self.budget))
            }
            (Op::Agent, None, None) if !self.turns => {
                match Features::of(&history).without(script::FEATURES) {
                    Features::PLAIN => Terms::Trim(self.options.trim(self.budget)),
                    others => return Err(format!("`history` is no script, as it has {others}")),
                }
            }
            (Op::Agent, ..) => {
                return Err("a script takes no `keep_messages`, `keep_tokens` or `turns`".into());
            }
            (Op::Trim, ..) => {
                return Err(
                    "a trim takes `budget`, and no `keep_messages` or `keep_tokens`".into(),
                );
            }
            (Op::Cutoff, Some(count), None) => {
                Terms::Cutoff(self.options.cutoff(Keep::Messages(count), self.budget))
            }
            (Op::Cutoff, None, Some(cost)) => {
                Terms::Cutoff(self.options.cutoff(Keep::Tokens(cost), self.budget))
            }
            (Op::Cutoff, ..) => {
                return Err("a cutoff takes one of `keep_messages` and `keep_tokens`".into());
            }
        };
        if self
            .last_steps
            .is_some_and(|steps| steps == 0 || !self.turns)
        {
            return Err("`last_steps` is at least 1, and needs `turns`".into());
        }
        let turns = self.turns;
        match terms.pins().iter().find(|&&pin| pin >= len || turns) {
            Some(pin) => Err(format!(
                "`pins` names message {pin}, which is not there in every call"
            )),
            None => Ok((
                source,
                Case {
                    history,
                    terms,
                    turns,
                    last_steps: self.last_steps,
                },
            )),
        }
    }
}
