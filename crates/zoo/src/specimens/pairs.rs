//! Trims that part a call from its result, or muddle them.

use trimcheck_cases::{Entry, total_cost};
use trimcheck_harness::Answer::{self, Messages};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Message, Role};

use super::parts::*;
use super::{Specimen, broken};

pub(super) const ALL: &[Specimen] = &[
    broken(
        "naive-suffix",
        ORPHAN_RESULT,
        "Keeps the last messages that fit, as in langchain#33245.",
        |history, budget| Messages(suffix(history, budget).to_vec()),
    ),
    broken(
        "drops-one-orphan",
        ORPHAN_RESULT,
        "Drops a result that leads the tail, but only one.",
        |history, budget| {
            let tail = suffix(history, budget);
            Messages(
                tail[usize::from(tail.first().is_some_and(|first| first.role() == Role::Tool))..]
                    .to_vec(),
            )
        },
    ),
    broken(
        "history-wide-ids",
        ORPHAN_RESULT,
        "Keeps a result if any kept message, even a later one, calls its id.",
        |history, budget| {
            let tail = suffix(history, budget);
            let is_called = |id| tail.iter().any(|entry| entry.shape.calls.contains(id));
            Messages(
                tail.iter()
                    .filter(|entry| entry.shape.results.iter().all(is_called))
                    .cloned()
                    .collect(),
            )
        },
    ),
    broken(
        "long-fast-path",
        ORPHAN_RESULT,
        "Skips the search for orphans above 100 messages.",
        |history, budget| {
            let tail = suffix(history, budget);
            Messages(if history.len() > 100 {
                tail.to_vec()
            } else {
                without_orphans(tail)
            })
        },
    ),
    broken(
        "last-call-closes",
        ORPHAN_RESULT,
        "Takes an exchange to end at the result of its last call.",
        last_call_closes,
    ),
    broken(
        "exact-fit-shortcut",
        ORPHAN_RESULT,
        "Returns early, unchecked, when a large result fills the budget exactly.",
        |history, budget| {
            let tail = suffix(history, budget);
            let is_exact =
                total_cost(tail) == budget && tail.first().is_some_and(|first| first.cost > 1);
            Messages(if is_exact {
                tail.to_vec()
            } else {
                without_orphans(tail)
            })
        },
    ),
    broken(
        "head-and-tail",
        ORPHAN_RESULT,
        "Keeps the first message and as many of the last as fit.",
        |history, budget| {
            let room = budget.checked_sub(history[0].cost);
            or_refuse(room.map(|room| [&history[..1], suffix(&history[1..], room)].concat()))
        },
    ),
    broken(
        "drops-huge-results",
        UNANSWERED_CALL,
        "Drops a result that is over the budget by itself, and keeps its call.",
        |history, budget| {
            let rest: Vec<Entry> = history
                .iter()
                .filter(|it| it.role() != Role::Tool || it.cost <= budget)
                .cloned()
                .collect();
            Messages(without_orphans(suffix(&rest, budget)))
        },
    ),
    broken(
        "drops-empty-messages",
        UNANSWERED_CALL,
        "Filters out messages with no text, results among them.",
        |history, budget| {
            then(history, budget, |kept| {
                kept.retain(|entry| !entry.traits.empty || has_calls(entry))
            })
        },
    ),
    broken(
        "naive-prefix",
        PENDING_CALL,
        "Keeps the first messages that fit.",
        |history, budget| {
            let count = (0..=history.len())
                .take_while(|&count| total_cost(&history[..count]) <= budget)
                .count()
                - 1;
            Answer::Keep((0..count).collect())
        },
    ),
    broken(
        "hasty-placeholders",
        DUPLICATE_RESULT,
        "Adds a placeholder for a call whose result does not come at once.",
        hasty_placeholders,
    ),
    broken(
        "merges-rounds",
        DUPLICATE_CALL_ID,
        "Merges two rounds into one message of calls, whatever their ids.",
        merges_rounds,
    ),
    broken(
        "splits-parallel-calls",
        RESULT_NOT_ADJACENT,
        "Rebuilds a message of two calls as two messages.",
        |history, budget| {
            then(history, budget, |kept| {
                if let Some(at) = kept.iter().position(|entry| entry.shape.calls.len() > 1) {
                    let second = Entry {
                        cost: 0,
                        ..Entry::new(Message::calling(kept[at].shape.calls.pop()))
                    };
                    kept.insert(at + 1, second);
                }
            })
        },
    ),
    broken(
        "dedupes-by-id",
        MISPAIRED,
        "Keeps the first call and the last result of each id.",
        dedupes_by_id,
    ),
];

fn last_call_closes(history: &mut Lent, budget: u64) -> Answer {
    let start = history.len() - suffix(history, budget).len();
    let last_call = history[..start]
        .iter()
        .rfind(|entry| has_calls(entry))
        .and_then(|entry| entry.shape.calls.last());
    let exchange = history[start..]
        .iter()
        .take_while(|entry| entry.role() != Role::Ai);
    let closed = exchange
        .map(|entry| last_call.is_some_and(|id| entry.shape.results.contains(id)))
        .position(|closes| closes);
    Messages(history[closed.map_or(start, |offset| start + offset + 1)..].to_vec())
}

fn hasty_placeholders(history: &mut Lent, budget: u64) -> Answer {
    then(history, budget, |kept| {
        let is_hanging = |at: usize| {
            has_calls(&kept[at])
                && kept
                    .get(at + 1)
                    .is_some_and(|next| next.role() != Role::Tool)
        };
        if let Some(at) = (0..kept.len()).find(|&at| is_hanging(at)) {
            kept.insert(
                at + 1,
                Entry {
                    cost: 0,
                    ..Entry::new(Message::answering([kept[at].shape.calls[0]]))
                },
            );
        }
    })
}

fn merges_rounds(history: &mut Lent, budget: u64) -> Answer {
    then(history, budget, |kept| {
        let two_rounds = |at: &usize| {
            has_calls(&kept[*at]) && kept[at + 1].role() == Role::Tool && has_calls(&kept[at + 2])
        };
        if let Some(at) = (0..kept.len().saturating_sub(2)).find(two_rounds) {
            let second = kept.remove(at + 2);
            kept[at].shape.calls.extend(second.shape.calls);
        }
    })
}

fn dedupes_by_id(history: &mut Lent, budget: u64) -> Answer {
    then(history, budget, |kept| {
        let all = kept.clone();
        let is_repeat = |at: usize| {
            let Message { calls, results, .. } = &all[at].shape;
            all[..at]
                .iter()
                .any(|earlier| !calls.is_empty() && earlier.shape.calls == *calls)
                || all[at + 1..]
                    .iter()
                    .any(|later| !results.is_empty() && later.shape.results == *results)
        };
        *kept = (0..all.len())
            .filter(|&at| !is_repeat(at))
            .map(|at| all[at].clone())
            .collect();
    })
}
