//! Broken trims.

use std::cell::Cell;

use trimcheck_cases::{Entry, total_cost};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Message, Role, Rule, TrimTerms};

use super::Specimen;
use super::parts::*;
use crate::rules::{CACHE_CHURN, NONDETERMINISTIC};
use crate::targets::Answer::{self, Messages};

const fn broken(
    name: &'static str,
    rule: Rule,
    about: &'static str,
    f: fn(&mut Vec<Entry>, u64) -> Answer,
) -> Specimen {
    Specimen::trim(name, Some(rule), about, f)
}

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
        "one-too-many",
        OVER_BUDGET,
        "Allows one more than the budget.",
        |history, budget| or_refuse(fitted(history, budget.saturating_add(1))),
    ),
    broken(
        "ignores-arguments",
        OVER_BUDGET,
        "Does not count the arguments of calls.",
        |history, budget| {
            let cost = |entry: &Entry| {
                if entry.traits.large_arguments {
                    1
                } else {
                    entry.cost
                }
            };
            or_refuse(trim_with(history, TrimTerms::new(budget), cost))
        },
    ),
    broken(
        "counts-ascii-only",
        OVER_BUDGET,
        "Counts only the ASCII characters of a text.",
        |history, budget| {
            let uncounted = |entry: &Entry| {
                entry.text().chars().filter(|it| !it.is_ascii()).count() / Entry::CHARS_PER_COST
            };
            let cost = |entry: &Entry| {
                if entry.traits.non_ascii {
                    entry.cost - uncounted(entry) as u64
                } else {
                    entry.cost
                }
            };
            or_refuse(trim_with(history, TrimTerms::new(budget), cost))
        },
    ),
    broken(
        "counts-one-system",
        OVER_BUDGET,
        "Counts only the first message of the system prompt.",
        |history, budget| {
            let later_prompt = history.iter().take_while(|entry| is_system(entry)).skip(1);
            or_refuse(fitted(
                history,
                later_prompt.fold(budget, |room, entry| room.saturating_add(entry.cost)),
            ))
        },
    ),
    broken(
        "never-refuses",
        OVERRAN,
        "Returns the essentials when even they do not fit.",
        |history, budget| or_refuse((budget..).find_map(|budget| fitted(history, budget))),
    ),
    broken(
        "hoists-system",
        REORDERED,
        "Moves every system message to the front.",
        |history, budget| {
            then(history, budget, |kept| {
                kept.sort_by_key(|entry| !is_system(entry))
            })
        },
    ),
    broken(
        "system-twice",
        DUPLICATED,
        "Puts the system prompt before a tail that may already have it.",
        |history, budget| {
            let prompt = &history[..usize::from(is_system(&history[0]))];
            let room = budget.checked_sub(total_cost(prompt));
            or_refuse(room.map(|room| [prompt, &without_orphans(suffix(history, room))].concat()))
        },
    ),
    broken(
        "dedupes-by-id",
        MISPAIRED,
        "Keeps the first call and the last result of each id.",
        dedupes_by_id,
    ),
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
        |history, budget| {
            or_refuse(trim_with(
                history,
                TrimTerms {
                    keep_system: false,
                    ..TrimTerms::new(budget)
                },
                |entry| entry.cost,
            ))
        },
    ),
    broken(
        "forgets-task",
        TASK_LOST,
        "Drops the live request when a tool loop is long.",
        |history, budget| {
            or_refuse(trim_with(
                history,
                TrimTerms {
                    keep_task: false,
                    ..TrimTerms::new(budget)
                },
                |entry| entry.cost,
            ))
        },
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
        "clips-results",
        ALTERED,
        "Shortens huge results silently, even when they fit.",
        |history, budget| {
            let clip = |entry: &mut Entry| entry.cost = entry.cost.min(8);
            then(history, budget, |kept| {
                kept.iter_mut()
                    .filter(|entry| entry.role() == Role::Tool)
                    .for_each(clip)
            })
        },
    ),
    broken(
        "adds-notice",
        INVENTED,
        "Adds a message that says that it cut.",
        |history, budget| {
            if total_cost(history) <= budget {
                return Messages(history.clone());
            }
            then(history, budget.saturating_sub(1), |kept| {
                kept.insert(0, made(Role::System))
            })
        },
    ),
    broken(
        "strict-budget",
        NEEDLESS_CHANGE,
        "Cuts a history that fills the budget exactly.",
        |history, budget| or_refuse(fitted(history, budget.saturating_sub(1))),
    ),
    broken(
        "halves",
        WASTEFUL,
        "Goes down to half the budget whenever it cuts.",
        |history, budget| {
            let halved = (total_cost(history) > budget)
                .then(|| fitted(history, budget / 2))
                .flatten();
            or_refuse(halved.or_else(|| fitted(history, budget)))
        },
    ),
    broken(
        "slices-bytes",
        CRASH,
        "Logs the first 7 bytes of each text, in the middle of a character or not.",
        |history, budget| {
            for text in history
                .iter()
                .map(Entry::text)
                .filter(|text| !text.is_empty())
            {
                std::hint::black_box(&text[..7]);
            }
            or_refuse(fitted(history, budget))
        },
    ),
    broken(
        "spins-in-loops",
        HANG,
        "Never gets past a call that directly follows a result.",
        spins,
    ),
    broken(
        "pops-its-input",
        INPUT_MUTATED,
        "Returns a new list, and takes the system prompt out of the caller's.",
        |history, budget| {
            let kept = fitted(history, budget);
            history.retain(|entry| !is_system(entry));
            or_refuse(kept)
        },
    ),
    broken(
        "remembers-last-call",
        NONDETERMINISTIC,
        "Leaves a margin that depends on how often it has been called.",
        |history, budget| {
            thread_local!(static CALLS: Cell<u64> = const { Cell::new(0) });
            let margin = CALLS.replace(CALLS.get() + 1) % 2;
            or_refuse(
                fitted(history, budget.saturating_sub(margin)).or_else(|| fitted(history, budget)),
            )
        },
    ),
    broken(
        "sliding-window",
        CACHE_CHURN,
        "Evicts just enough on every append, so no prefix is ever cached.",
        |history, budget| or_refuse(fitted(history, budget)),
    )
    .over_turns(),
];

fn last_call_closes(history: &mut Vec<Entry>, budget: u64) -> Answer {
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

fn hasty_placeholders(history: &mut Vec<Entry>, budget: u64) -> Answer {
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

fn merges_rounds(history: &mut Vec<Entry>, budget: u64) -> Answer {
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

fn dedupes_by_id(history: &mut Vec<Entry>, budget: u64) -> Answer {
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

/// A function in this process cannot be timed out, so it counts its rounds and reports on itself.
fn spins(history: &mut Vec<Entry>, budget: u64) -> Answer {
    let mut start = 0;
    for _ in 0..=2 * history.len() {
        let rest = &history[start..];
        if total_cost(rest) <= budget {
            return Messages(without_orphans(rest));
        }
        let follows_result = start > 0 && history[start - 1].role() == Role::Tool;
        start += usize::from(!(has_calls(&rest[0]) && follows_result));
    }
    Answer::Failed(
        HANG.broken("the target made no headway in twice as many rounds as there are messages"),
    )
}
