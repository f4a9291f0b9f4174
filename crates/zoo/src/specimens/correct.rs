//! Correct trimmers with different policies. Warnings are fair; an error is a false alarm.

use trimcheck_cases::{Entry, shapes, total_cost};
use trimcheck_harness::Answer::{self, Cutoff, Messages};
use trimcheck_harness::Conversation;
use trimcheck_oracle::rules::UNANSWERED_CALL;
use trimcheck_oracle::{Adjacency, Message, Role, check};

use super::parts::*;
use super::{Behaviour, Specimen, correct};

pub(super) const ALL: &[Specimen] = &[
    correct(
        "pair-safe-suffix",
        "Keeps the longest tail that fits and splits no unit.",
        |history, budget| {
            let start = history.len() - suffix(history, budget).len();
            let safe = safe_places(history)[start..]
                .iter()
                .position(|&safe| safe)
                .unwrap_or(0);
            Messages(history[start + safe..].to_vec())
        },
    ),
    correct(
        "whole-turns",
        "Keeps whole turns, and declines if the latest does not fit.",
        |history, budget| {
            let safe = safe_places(history);
            let mut starts = (history.len() - suffix(history, budget).len()..history.len())
                .filter(|&at| safe[at]);
            or_refuse(
                starts
                    .find(|&at| at == 0 || history[at].role() == Role::Human)
                    .map(|at| history[at..].to_vec()),
            )
        },
    ),
    correct(
        "adds-placeholders",
        "Answers abandoned calls with a placeholder, and then trims.",
        adds_placeholders,
    ),
    Specimen::trim(
        "shortens-results",
        None,
        "Shortens large results before it drops anything.",
        Behaviour::OnJson(shortens_results),
    ),
    correct(
        "evicts-in-batches",
        "Evicts a quarter of the budget at a time.",
        |history, budget| fitted_but(history, budget, |it| it.step = budget / 4),
    ),
    correct(
        "moves-back",
        "Moves the cutoff back to a safe place, and leaves a lone summary be.",
        |history, keep| {
            let index = moved_back(history, wished(history, keep));
            let is_worthwhile = history[..index]
                .iter()
                .any(|entry| !matches!(entry.role(), Role::System | Role::Summary));
            Cutoff(if is_worthwhile { index } else { 0 })
        },
    )
    .as_cutoff(),
];

/// It has no way to shorten JSON, so in a format it only drops.
fn shortens_results(given: &Conversation, budget: u64) -> Answer {
    let mut history = given.entries().to_vec();
    if total_cost(&history) > budget && given.text().is_none() {
        let results = history.iter_mut().filter(|it| it.role() == Role::Tool);
        results.for_each(|it| it.cost = 1);
    }
    or_refuse(fitted(&history, budget))
}

fn adds_placeholders(history: &mut Lent, budget: u64) -> Answer {
    let mut mended = history.clone();
    let abandoned = check(&shapes(history), Adjacency::Free)
        .into_iter()
        .filter(|it| it.rule == UNANSWERED_CALL);
    let mut callers: Vec<usize> = abandoned.filter_map(|violation| violation.index).collect();
    callers.dedup();
    for &at in callers.iter().rev() {
        let later = || {
            history[at + 1..]
                .iter()
                .take_while(|entry| !has_calls(entry))
        };
        let open = history[at]
            .shape
            .calls
            .iter()
            .filter(|id| later().all(|entry| !entry.shape.results.contains(id)));
        mended.splice(
            at + 1..at + 1,
            open.map(|&id| Entry::new(Message::answering([id]))),
        );
    }
    or_refuse(fitted(&mended, budget))
}
