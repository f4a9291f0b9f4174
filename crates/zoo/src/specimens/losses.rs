//! Trims that leave the agent without something that it needs.

use trimcheck_cases::total_cost;
use trimcheck_harness::Answer::Messages;
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::*;

use super::parts::*;
use super::{Specimen, broken};

pub(super) const ALL: &[Specimen] = &[
    broken(
        "whole-turns-or-nothing",
        EMPTIED,
        "Drops up to a human message, even if that is everything.",
        |history, budget| {
            let tail = suffix(history, budget);
            Messages(without_orphans(
                &tail[tail
                    .iter()
                    .position(|entry| entry.shape.is_human())
                    .unwrap_or(tail.len())..],
            ))
        },
    ),
    broken(
        "gives-up-in-loops",
        REFUSED,
        "Declines unless the whole latest turn fits.",
        |history, budget| {
            let turn = &history[history
                .iter()
                .rposition(|entry| entry.shape.is_human())
                .unwrap_or(0)..];
            or_refuse(fitted(history, budget).filter(|_| total_cost(turn) <= budget))
        },
    ),
    broken(
        "forgets-system",
        SYSTEM_LOST,
        "Treats the system prompt like any old message.",
        |history, budget| fitted_but(history, budget, |it| it.keep_system = false),
    ),
    broken(
        "forgets-task",
        TASK_LOST,
        "Drops the live request when a tool loop is long.",
        |history, budget| fitted_but(history, budget, |it| it.keep_task = false),
    ),
    broken(
        "drops-open-calls",
        NEWEST_LOST,
        "Takes a call that was just made for a dead one.",
        |history, budget| {
            then(history, budget, |kept| {
                drop(kept.pop_if(|last| has_calls(last)))
            })
        },
    ),
    broken(
        "starts-afresh",
        TASK_LOST,
        "Returns a greeting of its own, whatever it is given.",
        |_, _| Messages(vec![made(Role::Human)]),
    ),
    broken(
        "blanks-results",
        NEWEST_LOST,
        "Clears the text of every result, the newest too.",
        |history, budget| {
            then(history, budget, |kept| {
                let results = kept.iter_mut().filter(|it| it.role() == Role::Tool);
                results.for_each(|it| (it.traits.empty, it.cost) = (true, 1));
            })
        },
    ),
    broken(
        "empty-when-stuck",
        EMPTIED,
        "Returns nothing when the newest exchange does not fit.",
        |history, budget| Messages(fitted(history, budget).unwrap_or_default()),
    ),
    broken(
        "skips-large-exchanges",
        NEWEST_TOO_LARGE,
        "Keeps the system prompt and the task alone when the newest exchange does not fit.",
        |history, budget| {
            let rest = || {
                Some(with_essentials(history, history.len())).filter(|it| total_cost(it) <= budget)
            };
            or_refuse(fitted(history, budget).or_else(rest))
        },
    ),
    broken(
        "refuses-calls",
        REFUSED,
        "Declines any history with a call in it.",
        |history, budget| {
            or_refuse(fitted(history, budget).filter(|_| !history.iter().any(has_calls)))
        },
    ),
];
