//! What a target takes, and what it promises.

use serde::{Deserialize, Serialize};
use trimcheck_cases::{Ask, Features, Profile};
use trimcheck_formats::{Format, Provider};
use trimcheck_oracle::Terms;

/// An operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// Drop messages to fit a budget.
    Trim,
    /// Replace the head of the history by a summary.
    Cutoff,
}

impl Op {
    /// The operation that `terms` ask for.
    pub fn of(terms: &Terms) -> Self {
        match terms {
            Terms::Trim(_) => Self::Trim,
            Terms::Cutoff(_) => Self::Cutoff,
        }
    }

    /// What `--op` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trim => "trim",
            Self::Cutoff => "cutoff",
        }
    }
}

/// What a budget counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    /// The costs that the harness gives the target.
    #[default]
    Tokens,
    /// Messages.
    Messages,
    /// Human messages.
    Turns,
    /// Characters, by any measure between the text alone and the whole JSON.
    Chars,
    /// Nothing: the target takes no budget.
    None,
    /// Whatever the target's own counter does.
    Counter,
}

impl Unit {
    /// What `--unit` and the protocol call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tokens => "tokens",
            Self::Messages => "messages",
            Self::Turns => "turns",
            Self::Chars => "chars",
            Self::None => "none",
            Self::Counter => "counter",
        }
    }

    /// An amount in words: `3 messages`.
    pub fn amount(self, amount: u64) -> String {
        let noun = match self {
            Self::Tokens | Self::Counter | Self::None => "token",
            Self::Messages => "message",
            Self::Turns => "turn",
            Self::Chars => "character",
        };
        format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
    }
}

/// What the user says of a target. It wins over what the target says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Its operation.
    pub op: Option<Op>,
    /// The format of its messages.
    pub format: Option<Format>,
    /// The provider that its output is for.
    pub provider: Option<Provider>,
    /// The model that its output is for.
    pub model: Option<String>,
    /// What its budget counts.
    pub unit: Option<Unit>,
    /// The system prompt does not count.
    pub free_system: bool,
}

/// What a target takes, and what it promises.
#[derive(Clone, Debug)]
pub struct Contract {
    /// What reports call it.
    pub name: String,
    /// What its budget means, if it says.
    pub about: Option<String>,
    /// Its operation and options.
    pub ask: Ask,
    /// The histories it can be given.
    pub profile: Profile,
    /// The format in which it is given them, and whose provider's rules then apply.
    pub format: Option<Format>,
    /// The provider, if not the usual one of the format.
    pub provider: Option<Provider>,
    /// The model, for the rules that depend on it.
    pub model: Option<String>,
    /// What its budget counts.
    pub unit: Unit,
    /// The system prompt does not count.
    pub free_system: bool,
    /// Its budget is a wish, and going over is no fault.
    pub wish: bool,
    /// It is a trim that may add one summary.
    pub summarizes: bool,
    /// It is the built-in core, for which every warning of the oracle is an error.
    pub is_core: bool,
    /// It runs in another process, where calls are dear.
    pub is_external: bool,
}

impl Contract {
    /// A target that takes any ordinary history, and a budget in the harness's own costs.
    pub fn new(name: impl Into<String>, ask: Ask) -> Self {
        Self {
            name: name.into(),
            about: None,
            ask,
            profile: Profile::default(),
            format: None,
            provider: None,
            model: None,
            unit: Unit::Tokens,
            free_system: false,
            wish: false,
            summarizes: false,
            is_core: false,
            is_external: false,
        }
    }

    /// The same, given its histories in `format`, with the features that the format has.
    #[must_use]
    pub fn in_format(self, format: Format) -> Self {
        let contract = Self {
            format: Some(format),
            ..self
        };
        Self {
            profile: crate::judging::profile_for(&contract.reading()),
            ..contract
        }
    }

    /// Its operation, unless it has both.
    pub fn op(&self) -> Option<Op> {
        match &self.ask {
            Ask::Like(terms) => Some(Op::of(terms)),
            Ask::AnyTrim => Some(Op::Trim),
            Ask::AnyCutoff => Some(Op::Cutoff),
            Ask::Anything => None,
        }
    }

    /// Whether a run says anything about its keeping to a budget.
    pub fn judges_budget(&self) -> bool {
        !self.wish && !matches!(&self.ask, Ask::Like(terms) if terms.budget().is_none())
    }

    pub(crate) fn reading(&self) -> trimcheck_formats::Settings {
        trimcheck_formats::Settings {
            format: self.format,
            provider: self.provider,
            model: self.model.clone(),
        }
    }

    pub(crate) fn exclude(&mut self, features: Features) {
        self.profile.features = self.profile.features.without(features);
    }
}
