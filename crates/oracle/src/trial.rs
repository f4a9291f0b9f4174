//! What a target was asked, and what it answered.

use crate::message::{Message, Role};
use crate::structure::Adjacency;

/// Which end of the history a trim keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// The newest units.
    #[default]
    Last,
    /// The oldest units.
    First,
}

/// What a trim promises. A guarantee that is switched off takes its rule with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TrimTerms {
    /// `None` if the budget is not known, and so not judged.
    pub budget: Option<u64>,
    /// Which end is kept.
    pub strategy: Strategy,
    /// The system prompt stays.
    pub keep_system: bool,
    /// The task stays, and the human message that opened the turn of the cut.
    pub keep_task: bool,
    /// If not empty, the roles that may come first after the system prompt.
    pub start_on: Vec<Role>,
    /// If not empty, the roles that may come last.
    pub end_on: Vec<Role>,
    /// Indices, all within the input, whose units stay.
    pub pins: Vec<usize>,
    /// If not 0, the excess over the budget is evicted in multiples of this.
    pub step: u64,
}

impl TrimTerms {
    /// The default promises, within `budget`.
    pub fn new(budget: u64) -> Self {
        Self {
            budget: Some(budget),
            strategy: Strategy::Last,
            keep_system: true,
            keep_task: true,
            start_on: Vec::new(),
            end_on: Vec::new(),
            pins: Vec::new(),
            step: 0,
        }
    }
}

/// How much of the tail a cutoff is wished to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keep {
    /// This many messages.
    Messages(u64),
    /// The longest tail within this cost.
    Tokens(u64),
}

/// What a cutoff for summarization promises.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CutoffTerms {
    /// The wish.
    pub keep: Keep,
    /// The hard limit, if any.
    pub budget: Option<u64>,
    /// The summary's room.
    pub reserve: u64,
    /// The task stays verbatim.
    pub keep_task: bool,
    /// Indices, all within the input, whose units stay.
    pub pins: Vec<usize>,
}

impl CutoffTerms {
    /// Keeps `keep` and the task, with no hard limit.
    pub fn new(keep: Keep) -> Self {
        Self {
            keep,
            budget: None,
            reserve: 0,
            keep_task: true,
            pins: Vec::new(),
        }
    }
}

/// An operation with its options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terms {
    /// Drop messages.
    Trim(TrimTerms),
    /// Replace the head by a summary.
    Cutoff(CutoffTerms),
}

impl Terms {
    /// The hard limit, if any.
    pub fn budget(&self) -> Option<u64> {
        match self {
            Self::Trim(terms) => terms.budget,
            Self::Cutoff(terms) => terms.budget,
        }
    }

    /// The pinned indices.
    pub fn pins(&self) -> &[usize] {
        match self {
            Self::Trim(terms) => &terms.pins,
            Self::Cutoff(terms) => &terms.pins,
        }
    }
}

/// One call of a target.
pub struct Trial<'a, Id> {
    /// The history it was given.
    pub input: &'a [Message<Id>],
    /// What it was asked to do.
    pub terms: &'a Terms,
    /// The cost of these messages of the input, together. It need not be a sum.
    pub weigh: &'a dyn Fn(&[usize]) -> u128,
    /// The provider's rule on messages inside an exchange.
    pub adjacency: Adjacency,
    /// The target takes the budget as a wish, so going over it breaks no rule.
    pub budget_is_wish: bool,
    /// The target is a trim that may add one summary. A cutoff always may.
    pub summarizes: bool,
    /// Where the terms give no budget, whether the target has room for these messages of the input.
    pub has_room: &'a dyn Fn(&[usize]) -> bool,
    /// What became of the text of the input's message at an index.
    pub fate: &'a dyn Fn(usize, Portion) -> TextFate,
}

impl<'a, Id> Trial<'a, Id> {
    /// A call of a target that only selects messages, and has room for all unless `terms` say not.
    pub fn new(
        input: &'a [Message<Id>],
        terms: &'a Terms,
        weigh: &'a dyn Fn(&[usize]) -> u128,
    ) -> Self {
        Self {
            input,
            terms,
            weigh,
            adjacency: Adjacency::Required,
            budget_is_wish: false,
            summarizes: false,
            has_room: &|_| true,
            fate: &|_, _| TextFate::Untold,
        }
    }
}

/// Some of a message's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    /// What its author says.
    Words,
    /// What its results say. That is gone if any one of them is.
    Results,
}

/// What became of a message's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFate {
    /// It had none.
    Empty,
    /// Some of it is in the output, in this message or another.
    Survives,
    /// None of it is, even if the message is there.
    Gone,
    /// It stays or goes with its message.
    Untold,
}

/// Where a message of the output came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is this message of the input.
    Same(usize),
    /// It is this message of the input, edited.
    Edited(usize),
    /// The target made it.
    New,
}

impl Origin {
    /// Its index in the input.
    pub fn source(self) -> Option<usize> {
        match self {
            Self::Same(index) | Self::Edited(index) => Some(index),
            Self::New => None,
        }
    }
}

/// The history that a target left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output<Id> {
    /// Its messages.
    pub messages: Vec<Message<Id>>,
    /// One for each message.
    pub origins: Vec<Origin>,
    /// For each message, whether its origin is only the likeliest. No accusation rests on those.
    pub guessed: Vec<bool>,
    /// What it costs.
    pub cost: u128,
    /// How much of that is a summary that the target was expected to add.
    pub summary_cost: u128,
}

impl<Id> Output<Id> {
    /// An output whose origins are all certain, with no cost for a summary.
    pub fn new(messages: Vec<Message<Id>>, origins: Vec<Origin>, cost: u128) -> Self {
        Self {
            guessed: vec![false; origins.len()],
            messages,
            origins,
            cost,
            summary_cost: 0,
        }
    }

    /// The index in the input of the message at `index`, unless that is a guess.
    pub(crate) fn certain_source(&self, index: usize) -> Option<usize> {
        self.origins[index]
            .source()
            .filter(|_| !self.guessed[index])
    }
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<Id> {
    /// With a history.
    Returned(Output<Id>),
    /// The target declined in its own agreed way.
    Refused,
    /// The target raised this error.
    Raised(String),
}
