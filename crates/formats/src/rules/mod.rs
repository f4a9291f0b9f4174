//! The providers' rules, which come on top of the oracle's. [`ALL`] lists them.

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
use trimcheck_oracle::{self as oracle, Level, Levels, Quote, Rule, Violation};

use crate::history::{History, Match};
use crate::recipient::{Ruled, Stance};

/// The edit to the offending message that ends a violation.
#[derive(Clone)]
pub(crate) enum Cure<'t> {
    Drop,
    Remove(Json<'t>),
    /// Sets an object's key to some JSON.
    Set(Json<'t>, &'static str, &'static str),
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

/// A violation as a rule finds it, with the edit that would end it.
pub(crate) struct Breach<'t> {
    pub rule: Rule,
    pub level: Level,
    pub index: Option<usize>,
    pub sentence: Cow<'static, str>,
    quote: Option<&'static str>,
    pub cure: Option<Cure<'t>>,
}

impl Breach<'_> {
    pub fn adds_turn(&self) -> bool {
        matches!(self.cure, Some(Cure::Before(..) | Cure::UserAfter))
    }
}

/// The breach just added, unless the provider accepts what was found.
pub(crate) struct Added<'f, 't>(Option<&'f mut Breach<'t>>);

impl<'t> Added<'_, 't> {
    /// A fragment of the provider's own error, so that a search for that error leads here.
    pub fn quote(mut self, quote: &'static str) -> Self {
        if let Some(breach) = &mut self.0 {
            breach.quote = Some(quote).filter(|quote| !quote.is_empty());
        }
        self
    }

    pub fn cure(self, cure: impl Into<Option<Cure<'t>>>) {
        if let Some(breach) = self.0 {
            breach.cure = cure.into();
        }
    }
}

/// The breaches of one history, as the rules add them.
pub(crate) struct Review<'h, 't> {
    pub history: &'h History<'t>,
    pub list: Vec<Breach<'t>>,
    /// Set if only errors are wanted, under these levels.
    only_errors: Option<&'h Levels>,
}

impl<'h, 't> Review<'h, 't> {
    pub fn new(history: &'h History<'t>, only_errors: Option<&'h Levels>) -> Self {
        Self {
            history,
            list: Vec::new(),
            only_errors,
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
        let Some(level) = self.level(stance, rule) else {
            return Added(None);
        };
        self.list.push(Breach {
            rule,
            level,
            index: index.into(),
            sentence: sentence.into(),
            quote: None,
            cure: None,
        });
        Added(self.list.last_mut())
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

    /// The messages that break one of `rules`.
    pub fn indices(&self, rules: &[Rule]) -> HashSet<usize> {
        let breaks = |breach: &&Breach| rules.iter().any(|rule| rule.name == breach.rule.name);
        self.list
            .iter()
            .filter(breaks)
            .filter_map(|breach| breach.index)
            .collect()
    }

    /// In order of index.
    pub fn violations(mut self) -> Vec<Violation> {
        self.list.sort_by_key(|breach| breach.index);
        let violation = |breach: Breach| {
            let is_certain = breach.level == Level::Error;
            Violation {
                rule: breach.rule,
                level: breach.level,
                index: breach.index,
                input_index: None,
                message: breach.sentence.into_owned(),
                cure: registry::cure(breach.rule),
                quote: breach.quote.map(|words| Quote { words, is_certain }),
            }
        };
        self.list.into_iter().map(violation).collect()
    }
}

/// For the providers that want every result of a turn in the one message after it.
pub(crate) fn split_results(review: &mut Review, matches: &[Match], quote: &'static str) {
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
