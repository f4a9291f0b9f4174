//! The providers' rules, which come on top of the oracle's. [`ALL`] lists them.

pub(crate) mod breaches;
pub(crate) mod calls;
pub(crate) mod comparison;
pub(crate) mod order;
pub(crate) mod parts;
mod registry;
pub(crate) mod turns;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
pub use registry::*;
use trimcheck_json::Json;
use trimcheck_oracle::{self as oracle, Level, Levels, Rule};

pub(crate) use self::breaches::Breach;
use self::breaches::{Added, Breaches, Violations};
use crate::history::{History, Match};
use crate::number_set::NumberSet;
use crate::recipient::{Ruled, Stance};

/// The edit to the offending message that ends a violation.
#[derive(Clone)]
pub(crate) enum Cure<'t> {
    Drop,
    Remove(Json<'t>),
    /// Sets an object's key to some JSON.
    Set(Json<'t>, &'static str, &'static str),
    /// Sets a key of the message itself.
    SetOwn(&'static str, &'static str),
    /// Sets an object's key to a value of the history.
    Copy(Json<'t>, &'static str, Json<'t>),
    /// Replaces a value with some JSON, and says what that does.
    Replace(Json<'t>, String, &'static str),
    /// Replaces a value with a string of its JSON.
    Stringify(Json<'t>),
    /// Replaces a string of JSON with the value.
    Parse(Json<'t>),
    /// Moves a block to a user message of its own, and may leave this JSON in its place.
    Displace(Json<'t>, Option<&'static str>),
    /// Gives the call at this place in the parts a new id.
    Rename(usize),
    /// Adds a message of this role and text before it.
    Before(oracle::Role, &'static str),
    UserAfter,
    /// Puts this message before it, and says what that holds.
    Restore(String, &'static str),
}

impl<'t> Cure<'t> {
    /// For a history that the model starts.
    pub const OPEN: Self = Self::Before(oracle::Role::Human, "(Earlier messages are not shown.)");
    pub const USER_BETWEEN: Self = Self::Before(oracle::Role::Human, GO_ON);
    pub const MODEL_BETWEEN: Self = Self::Before(oracle::Role::Ai, "Understood.");

    /// Whether both are the same edit, which names nothing of its message.
    fn repeats(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Drop, Self::Drop) => true,
            (Self::SetOwn(key, json), Self::SetOwn(same, like)) => (key, json) == (same, like),
            (Self::Before(role, text), Self::Before(same, like)) => (role, text) == (same, like),
            _ => false,
        }
    }

    pub fn in_object(value: Json<'t>) -> Self {
        Self::Replace(
            value,
            format!(r#"{{"output":{}}}"#, value.raw()),
            "put it in an object",
        )
    }

    pub fn with_text(string: Json<'t>, text: &str, done: &'static str) -> Self {
        Self::Replace(string, trimcheck_json::quoted(text), done)
    }
}

/// What a user message says that is there only because a provider demands one.
pub(crate) const GO_ON: &str = "Continue.";

/// The breaches of one history, as the rules add them.
pub(crate) struct Review<'h, 't> {
    pub history: &'h History<'t>,
    list: Breaches<'t>,
    /// Set if only errors are wanted, under these levels.
    only_errors: Option<&'h Levels>,
}

impl<'h, 't> Review<'h, 't> {
    pub fn new(history: &'h History<'t>, only_errors: Option<&'h Levels>) -> Self {
        Self {
            history,
            list: Breaches::new(false),
            only_errors,
        }
    }

    /// Keeps the cure of each breach that is added from now on.
    pub fn with_cures(self) -> Self {
        Self {
            list: Breaches::new(true),
            ..self
        }
    }

    pub fn add(
        &mut self,
        rule: Rule,
        index: impl Into<Option<usize>>,
        sentence: impl Into<Cow<'static, str>>,
    ) -> Added<'_, 't> {
        self.add_if(Stance::Rejected, rule, index, sentence)
    }

    pub fn add_if(
        &mut self,
        stance: Stance,
        rule: Rule,
        index: impl Into<Option<usize>>,
        sentence: impl Into<Cow<'static, str>>,
    ) -> Added<'_, 't> {
        match self.level(stance, rule) {
            Some(level) => self.list.add(rule, level, index.into(), sentence.into()),
            None => Added::NOTHING,
        }
    }

    /// Adds a breach with the stance and the words that the recipient has on a demand.
    pub fn add_ruled(
        &mut self,
        (stance, words): Ruled,
        rule: Rule,
        index: impl Into<Option<usize>>,
        sentence: impl Into<Cow<'static, str>>,
    ) -> Added<'_, 't> {
        self.add_if(stance, rule, index, sentence).quote(words)
    }

    /// The level that a breach would get, if it is wanted at all. A costly rule asks first.
    pub fn level(&self, stance: Stance, rule: Rule) -> Option<Level> {
        let level = match stance {
            Stance::Accepted => return None,
            Stance::Unsure => Level::Warning,
            Stance::Rejected => rule.level,
        };
        let Some(levels) = self.only_errors else {
            return Some(level);
        };
        let is_in = |names: &[String]| names.iter().any(|name| name == rule.name);
        (is_in(&levels.deny) || (level == Level::Error && !is_in(&levels.allow)))
            .then_some(Level::Error)
    }

    /// In the order in which they were found.
    pub fn breaches(&self) -> impl Iterator<Item = Breach<'_, 't>> {
        self.list.iter()
    }

    /// The messages that break one of `rules`.
    pub fn indices(&self, rules: &[Rule]) -> NumberSet {
        let breaks = |breach: &Breach| rules.iter().any(|rule| rule.name == breach.rule.name);
        self.breaches()
            .filter(breaks)
            .filter_map(|it| it.index)
            .collect()
    }

    pub fn violations(self) -> Violations {
        self.list.into_violations()
    }
}

/// For the providers that want every result of a turn in the one message after it.
pub(crate) fn split_results(
    review: &mut Review,
    matches: impl Iterator<Item = Match>,
    quote: &'static str,
) {
    let history = review.history;
    let turns = history.turn_starts();
    // For each message, where the run of result messages that it ends began.
    let mut run_starts = vec![0; history.len()];
    for index in 1..history.len() {
        let follows_results = history.role(index - 1) == Some(oracle::Role::Tool);
        run_starts[index] = if follows_results {
            run_starts[index - 1]
        } else {
            index
        };
    }
    let mut latest_reply = HashMap::default();
    let mut answered = HashSet::default();
    for matched in matches {
        let (index, Some(call)) = (matched.result.index, matched.call) else {
            continue;
        };
        if answered.insert(call.at)
            && latest_reply
                .insert(turns[call.index], index)
                .is_some_and(|earlier| (run_starts[index]..index).contains(&earlier))
        {
            let sentence = "results for the same turn are also in an earlier message";
            review.add(SPLIT_RESULTS, index, sentence).quote(quote);
        }
    }
}
