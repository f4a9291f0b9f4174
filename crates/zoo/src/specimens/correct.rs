//! Correct trimmers with different policies. Warnings are fair; an error is a false alarm.

use trimcheck_cases::{Entry, shapes, total_cost};
use trimcheck_harness::Answer::{self, Cutoff};
use trimcheck_oracle::rules::UNANSWERED_CALL;
use trimcheck_oracle::{Adjacency, Message, Role, check};

use super::parts::*;
use super::{Specimen, correct};

pub(super) const ALL: &[Specimen] = &[
    correct(
        "pair-safe-suffix",
        "Keeps the system prompt, the task and the longest tail that fits and splits no unit.",
        |history, budget| longest_tail(history, budget, |_| true),
    ),
    correct(
        "whole-turns",
        "Keeps the system prompt and whole turns, and declines if the latest does not fit.",
        |history, budget| {
            longest_tail(history, budget, |at| {
                at == 0 || history[at].role() == Role::Human
            })
        },
    ),
    correct(
        "adds-placeholders",
        "Answers abandoned calls with a placeholder, and then trims.",
        adds_placeholders,
    ),
    correct(
        "shortens-results",
        "Shortens large results before it drops anything.",
        shortens_results,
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

fn longest_tail(history: &[Entry], budget: u64, may_start: impl Fn(usize) -> bool) -> Answer {
    let safe = safe_places(history);
    let starts = history.len() - suffix(history, budget).len()..history.len();
    let starts = starts.filter(|&at| safe[at] && may_start(at));
    let mut tails = starts.map(|at| with_essentials(history, at));
    or_refuse(tails.find(|kept| total_cost(kept) <= budget))
}

fn shortens_results(history: &mut Lent, budget: u64) -> Answer {
    let mut shortened = history.clone();
    if total_cost(history) > budget {
        // An image cannot be shortened.
        let results = shortened
            .iter_mut()
            .filter(|it| it.role() == Role::Tool && !it.traits.image);
        results
            .filter(|it| it.shape.results.len() == 1 && !it.shape.user_content)
            .for_each(|it| it.cost = 1);
    }
    or_refuse(fitted(&shortened, budget))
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
