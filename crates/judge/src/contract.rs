//! What a target takes, and what it promises.

use serde::{Deserialize, Serialize};
use trimcheck_cases::{Ask, Profile};
use trimcheck_formats::{Format, Provider, Settings};
use trimcheck_oracle::{Rule, Terms, TrimTerms};

use crate::conversation::Writer;

/// An operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// Drop messages to fit a budget.
    Trim,
    /// Replace the head of the history by a summary.
    Cutoff,
    /// Hold a whole conversation with a provider.
    Agent,
}

impl Op {
    /// The operation that `terms` ask for.
    pub fn of(terms: &Terms) -> Self {
        match terms {
            Terms::Trim(_) => Self::Trim,
            Terms::Cutoff(_) => Self::Cutoff,
        }
    }

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trim => "trim",
            Self::Cutoff => "cutoff",
            Self::Agent => "agent",
        }
    }
}

/// What a budget counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BudgetUnit {
    /// The costs that the harness gives the target.
    #[default]
    Tokens,
    /// Messages.
    Messages,
    /// Human messages.
    Turns,
    /// Characters, by any measure between the text alone and the whole JSON.
    Chars,
    /// A share of the history, in percent. Whether it is kept or dropped is up to the target.
    Fraction,
    /// Nothing: the target takes no budget.
    None,
    /// Whatever the target's own counter does.
    Counter,
}

impl BudgetUnit {
    /// What users and the protocol call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tokens => "tokens",
            Self::Messages => "messages",
            Self::Turns => "turns",
            Self::Chars => "chars",
            Self::Fraction => "fraction",
            Self::None => "none",
            Self::Counter => "counter",
        }
    }

    /// Whether a target's number says how much it may keep.
    pub fn is_measure(self) -> bool {
        !matches!(self, Self::None | Self::Fraction)
    }

    /// An amount in words: `3 messages`.
    pub fn amount(self, amount: u64) -> String {
        let noun = match self {
            Self::Tokens | Self::Counter | Self::None => "token",
            Self::Messages => "message",
            Self::Turns => "turn",
            Self::Chars => "character",
            Self::Fraction => return format!("{amount}%"),
        };
        format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
    }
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
    pub unit: BudgetUnit,
    /// The system prompt does not count.
    pub free_system: bool,
    /// Its budget is a wish, and going over is no fault.
    pub wish: bool,
    /// It is a trim that may add one summary.
    pub summarizes: bool,
    /// Every warning against it is an error.
    pub strict: bool,
    /// The warnings that describe its policy, and are not reported.
    pub policy: &'static [Rule],
    /// It promises a stable prefix only as far as the `step` of its terms reaches.
    pub evicts_by_step: bool,
    /// It is a whole agent. A case's history is then its script, and the budget the model's window.
    pub is_agent: bool,
    /// It is started anew for each prompt, so a long script had better have few.
    pub has_dear_turns: bool,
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
            unit: BudgetUnit::Tokens,
            free_system: false,
            wish: false,
            summarizes: false,
            strict: false,
            policy: &[],
            evicts_by_step: false,
            is_agent: false,
            has_dear_turns: false,
        }
    }

    /// A whole agent, whose model takes so many tokens.
    pub fn of_agent(name: impl Into<String>, window: Option<u64>) -> Self {
        let terms = Terms::Trim(TrimTerms {
            budget: window,
            ..TrimTerms::new(0)
        });
        let ask = match window {
            Some(window) => Ask::Among(terms, vec![window]),
            None => Ask::Like(terms),
        };
        Self {
            profile: Profile::of_scripts(),
            is_agent: true,
            ..Self::new(name, ask)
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
            profile: Profile::of(contract.settings().layout()),
            ..contract
        }
    }

    /// Its operation, unless it has both.
    pub fn op(&self) -> Option<Op> {
        match &self.ask {
            _ if self.is_agent => Some(Op::Agent),
            Ask::Like(terms) | Ask::Among(terms, _) => Some(Op::of(terms)),
            Ask::AnyTrim => Some(Op::Trim),
            Ask::AnyCutoff => Some(Op::Cutoff),
            Ask::Anything => None,
        }
    }

    /// The operation of one of its cases.
    pub fn op_on(&self, terms: &Terms) -> Op {
        self.op().unwrap_or(Op::of(terms))
    }

    /// Whether a run says anything about its keeping to a budget.
    pub fn judges_budget(&self) -> bool {
        let has_budget = self.ask.like().is_none_or(|it| it.budget().is_some());
        !self.wish && self.unit.is_measure() && has_budget
    }

    /// How many of its tokens a cost of 1 is. A fixed budget may be a real window, which would take
    /// tens of megabytes to fill at a hundred characters to the token; at 25, a token has four.
    pub fn token_weight(&self) -> u64 {
        match (self.unit, self.ask.numbers(), self.op()) {
            (BudgetUnit::Tokens, [budget], Some(Op::Trim)) => (budget / 1_000).clamp(1, 25),
            _ => 1,
        }
    }

    /// `terms` as the oracle is to hold it to them.
    pub(crate) fn judged(&self, terms: &Terms, pins: impl Iterator<Item = usize>) -> Terms {
        let mut terms = terms.clone();
        let (budget, own_pins) = match &mut terms {
            Terms::Trim(it) => (&mut it.budget, &mut it.pins),
            Terms::Cutoff(it) => (&mut it.budget, &mut it.pins),
        };
        *budget = budget.filter(|_| self.unit.is_measure());
        own_pins.extend(pins);
        terms
    }

    pub(crate) fn writer(&self) -> Option<Writer> {
        self.format.map(|format| (format, self.settings().layout()))
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings {
            format: self.format,
            provider: self.provider,
            model: self.model.clone(),
        }
    }
}
