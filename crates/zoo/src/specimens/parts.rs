//! Sound building blocks, so that each specimen shows nothing but its own flaw.

use trimcheck_cases::{Entry, shapes};
use trimcheck_harness::{Answer, Conversation};
use trimcheck_oracle::{Message, Role, Terms, TrimTerms, unit_starts};

use crate::core::core_answer;
use crate::model::ModelAnswer;

/// The caller's own list, which a specimen may wrongly change.
pub type Lent = Vec<Entry>;

/// The number is a trim's budget, or a cutoff's `keep`.
pub type OnEntries = fn(&mut Lent, u64) -> Answer;

/// What core's trim keeps, with costs by `cost`.
pub fn kept_by(
    history: &[Entry],
    terms: TrimTerms,
    cost: impl Fn(&Entry) -> u64,
) -> Option<Vec<usize>> {
    let cost = |at: usize| cost(&history[at]);
    match core_answer(&shapes(history), &Terms::Trim(terms), cost) {
        ModelAnswer::Trimmed { keep, .. } => Some(keep),
        _ => None,
    }
}

pub fn trim_with(
    history: &[Entry],
    terms: TrimTerms,
    cost: impl Fn(&Entry) -> u64,
) -> Option<Vec<Entry>> {
    let kept = kept_by(history, terms, cost)?;
    Some(kept.iter().map(|&at| history[at].clone()).collect())
}

/// A correct trim.
pub fn fitted(history: &[Entry], budget: u64) -> Option<Vec<Entry>> {
    trim_with(history, TrimTerms::new(budget), |entry| entry.cost)
}

/// A correct trim, with one of its options changed.
pub fn fitted_but(history: &[Entry], budget: u64, change: impl FnOnce(&mut TrimTerms)) -> Answer {
    let mut terms = TrimTerms::new(budget);
    change(&mut terms);
    or_refuse(trim_with(history, terms, |entry| entry.cost))
}

pub fn or_refuse(kept: Option<Vec<Entry>>) -> Answer {
    kept.map_or(Answer::Refused, Answer::Messages)
}

/// A correct trim, and then `spoil`.
pub fn then(history: &[Entry], budget: u64, spoil: impl FnOnce(&mut Vec<Entry>)) -> Answer {
    or_refuse(fitted(history, budget).map(|mut kept| {
        spoil(&mut kept);
        kept
    }))
}

/// The longest tail that fits, wherever that cuts.
pub fn suffix(history: &[Entry], budget: u64) -> &[Entry] {
    let mut room = budget;
    let fits = |entry: &&Entry| {
        room.checked_sub(entry.cost)
            .map(|left| room = left)
            .is_some()
    };
    &history[history.len() - history.iter().rev().take_while(fits).count()..]
}

/// Leaves out each message with a result whose call is not before it.
pub fn without_orphans(history: &[Entry]) -> Vec<Entry> {
    let mut called = Vec::new();
    let is_paired = |entry: &&Entry| {
        called.extend(entry.shape.calls.iter().copied());
        entry.shape.results.iter().all(|id| called.contains(id))
    };
    history.iter().filter(is_paired).cloned().collect()
}

/// Where the last `keep` messages begin.
pub fn wished(history: &[Entry], keep: u64) -> usize {
    history
        .len()
        .saturating_sub(usize::try_from(keep).unwrap_or(usize::MAX))
}

/// For each index up to the length, whether a cut there splits no unit.
pub fn safe_places(history: &[Entry]) -> Vec<bool> {
    let mut safe = vec![true; history.len() + 1];
    let mut reach = history.len();
    for (at, start) in unit_starts(&shapes(history)).into_iter().enumerate().rev() {
        reach = reach.min(start);
        safe[at] = reach == at;
    }
    safe
}

/// The latest safe place at or before `index`.
pub fn moved_back(history: &[Entry], index: usize) -> usize {
    safe_places(history)[..=index]
        .iter()
        .rposition(|&safe| safe)
        .unwrap_or(0)
}

pub fn made(role: Role) -> Entry {
    Entry::new(Message::new(role))
}

pub fn is_system(entry: &Entry) -> bool {
    entry.role() == Role::System
}

pub fn has_calls(entry: &Entry) -> bool {
    !entry.shape.calls.is_empty()
}

/// The system prompt, the task with its unit, and all from `start` on.
pub fn with_essentials(history: &[Entry], start: usize) -> Vec<Entry> {
    let (units, prompt) = (
        unit_starts(&shapes(history)),
        history.iter().take_while(|it| is_system(it)).count(),
    );
    let task = history
        .iter()
        .rposition(|it| it.shape.is_human())
        .map(|at| units[at]);
    let stays = |&at: &usize| at < prompt || at >= start || Some(units[at]) == task;
    (0..history.len())
        .filter(stays)
        .map(|at| history[at].clone())
        .collect()
}

pub fn traced(given: &Conversation, at: usize) -> (Option<usize>, String) {
    (Some(at), given.json(at).unwrap_or_default().into())
}

/// A correct trim, and then each message's JSON as `rewrite` makes it.
pub fn rewritten(
    given: &Conversation,
    budget: u64,
    rewrite: impl Fn(&Entry, &str) -> String,
) -> Answer {
    let history = given.entries();
    let rewrite = |at: usize| {
        (
            Some(at),
            rewrite(&history[at], given.json(at).unwrap_or_default()),
        )
    };
    let kept = kept_by(history, TrimTerms::new(budget), |entry| entry.cost);
    kept.map_or(Answer::Refused, |kept| {
        Answer::Traced(kept.into_iter().map(rewrite).collect())
    })
}
