//! The providers' rules, which come on top of the oracle's. [`ALL`] lists them.

mod advice;
mod calls;
pub(crate) mod claude;
pub(crate) mod comparison;
mod order;
mod registry;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
pub(crate) use order::{ends_on_assistant, first_turn};
pub use registry::*;
use trimcheck_oracle::{self as oracle, Level, Levels, Rule, Violation, rules as pairing};

use crate::history::{Answer, History};
use crate::target::Verdict;
use trimcheck_json::Json;

/// Every rule that a request can break: the oracle's for one history, and the providers'.
pub fn checked() -> impl Iterator<Item = Rule> {
    use pairing::{
        DUPLICATE_CALL_ID, DUPLICATE_RESULT, ORPHAN_RESULT, OVER_BUDGET, PENDING_CALL,
        RESULT_NOT_ADJACENT, UNANSWERED_CALL,
    };
    let of_oracle = [
        ORPHAN_RESULT,
        UNANSWERED_CALL,
        PENDING_CALL,
        DUPLICATE_RESULT,
        DUPLICATE_CALL_ID,
        RESULT_NOT_ADJACENT,
        OVER_BUDGET,
    ];
    of_oracle.into_iter().chain(ALL.iter().copied())
}

/// The edit to the offending message that ends a violation.
#[derive(Clone, Copy)]
pub(crate) enum Cure<'t> {
    Drop,
    Remove(Json<'t>),
    /// Sets an object's key to some JSON.
    Set(Json<'t>, &'static str, &'static str),
    /// Replaces a value with a string of its JSON.
    Stringify(Json<'t>),
    /// Replaces a string of JSON with the value.
    Parse(Json<'t>),
    /// Gives the call at this place in the parts a new id.
    Rename(usize),
    UserBefore,
    UserAfter,
}

/// A violation as a rule finds it, before it is worded for the user.
pub(crate) struct Finding<'t> {
    pub rule: Rule,
    pub level: Level,
    pub index: Option<usize>,
    pub sentence: Cow<'static, str>,
    quote: Option<&'static str>,
    pub cure: Option<Cure<'t>>,
}

/// The finding just added, unless the provider accepts what was found.
pub(crate) struct Added<'f, 't>(Option<&'f mut Finding<'t>>);

impl<'t> Added<'_, 't> {
    /// A fragment of the provider's own error, so that a search for that error leads here.
    pub fn quote(mut self, quote: &'static str) -> Self {
        if let Some(finding) = &mut self.0 {
            finding.quote = Some(quote).filter(|quote| !quote.is_empty());
        }
        self
    }

    pub fn cure(self, cure: impl Into<Option<Cure<'t>>>) {
        if let Some(finding) = self.0 {
            finding.cure = cure.into();
        }
    }
}

pub(crate) struct Findings<'h, 't> {
    pub history: &'h History<'t>,
    pub list: Vec<Finding<'t>>,
    /// Set if only errors are wanted, under these levels.
    only_errors: Option<&'h Levels>,
}

impl<'h, 't> Findings<'h, 't> {
    pub fn new(history: &'h History<'t>) -> Self {
        Self {
            history,
            list: Vec::new(),
            only_errors: None,
        }
    }

    /// All that one history shows by itself.
    pub fn of(history: &'h History<'t>) -> Self {
        Self::new(history).with_all_rules()
    }

    /// What is an error once the user's levels are applied.
    pub fn errors(history: &'h History<'t>, levels: &'h Levels) -> Self {
        Self {
            only_errors: Some(levels),
            ..Self::new(history)
        }
        .with_all_rules()
    }

    fn with_all_rules(self) -> Self {
        let (history, mut findings) = (self.history, self);
        for Violation {
            rule,
            index,
            message,
            ..
        } in oracle::check(&history.oracle_messages(), history.adjacency())
        {
            findings
                .add(rule, index, message)
                .quote(advice::pairing_quote(&history.request, rule).unwrap_or_default());
        }
        findings.add_provider_rules();
        findings
    }

    fn add_provider_rules(&mut self) {
        (self.history.format().dialect().rules)(self);
        calls::rules(self);
        order::rules(self);
    }

    pub fn add(
        &mut self,
        rule: Rule,
        index: impl Into<Option<usize>>,
        sentence: impl Into<Cow<'static, str>>,
    ) -> Added<'_, 't> {
        self.add_if(Verdict::Rejected, rule, index, sentence)
    }

    pub fn add_if(
        &mut self,
        verdict: Verdict,
        rule: Rule,
        index: impl Into<Option<usize>>,
        sentence: impl Into<Cow<'static, str>>,
    ) -> Added<'_, 't> {
        let Some(level) = self.level(verdict, rule) else {
            return Added(None);
        };
        self.list.push(Finding {
            rule,
            level,
            index: index.into(),
            sentence: sentence.into(),
            quote: None,
            cure: None,
        });
        Added(self.list.last_mut())
    }

    /// The level that a finding would get, if it is wanted at all. A costly rule asks first.
    pub fn level(&self, verdict: Verdict, rule: Rule) -> Option<Level> {
        let level = match verdict {
            Verdict::Accepted => return None,
            Verdict::Unsure => Level::Warning,
            Verdict::Rejected => rule.level,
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
        let breaks = |finding: &&Finding| rules.iter().any(|rule| rule.name == finding.rule.name);
        self.list
            .iter()
            .filter(breaks)
            .filter_map(|finding| finding.index)
            .collect()
    }

    /// In order of index, each with its fix and the provider's words.
    pub fn violations(mut self) -> Vec<Violation> {
        self.list.sort_by_key(|finding| finding.index);
        let word = |Finding {
                        rule,
                        level,
                        index,
                        sentence,
                        quote,
                        ..
                    }| {
            let mut message = sentence.into_owned();
            message.extend(advice::fix(rule).into_iter().flat_map(|fix| ["; ", fix]));
            let lead = if level == Level::Error {
                " (the API says \""
            } else {
                " (the API may say \""
            };
            message.extend(quote.into_iter().flat_map(|quote| [lead, quote, "\")"]));
            Violation {
                rule,
                level,
                index,
                message,
            }
        };
        self.list.into_iter().map(word).collect()
    }
}

impl History<'_> {
    /// What it breaks of its provider's rules, leaving the pairing rules to the oracle.
    pub fn provider_violations(&self) -> Vec<Violation> {
        let mut findings = Findings::new(self);
        findings.add_provider_rules();
        findings.violations()
    }

    /// What only a comparison with the history `before` shows. `origins` gives, for each message,
    /// its index there, or `None` for a new one.
    pub fn violations_since(&self, before: &History, origins: &[Option<usize>]) -> Vec<Violation> {
        let mut findings = Findings::new(self);
        comparison::rules(&mut findings, before, origins);
        findings.violations()
    }
}

/// For the providers that want every result of a turn in the one message after it.
pub(crate) fn split_results(findings: &mut Findings, answers: &[Answer], quote: &'static str) {
    let history = findings.history;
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
    for answer in answers {
        let (index, Some(call)) = (answer.result.index, answer.call) else {
            continue;
        };
        if answered.insert(call.at)
            && latest_reply
                .insert(turns[call.index], index)
                .is_some_and(|earlier| (run_starts[index]..index).contains(&earlier))
        {
            findings
                .add(
                    SPLIT_RESULTS,
                    index,
                    "results for the same turn are also in an earlier message",
                )
                .quote(quote);
        }
    }
}
