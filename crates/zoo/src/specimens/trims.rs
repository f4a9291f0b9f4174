//! Trims that keep their pairs, and go wrong in another way.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use trimcheck_cases::{Entry, total_cost};
use trimcheck_harness::Answer::{self, Messages};
use trimcheck_harness::rules::{CACHE_CHURN, NONDETERMINISTIC};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Role, TrimTerms};

use super::parts::*;
use super::{Behaviour, Specimen, broken};

pub(super) const ALL: &[Specimen] = &[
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
    Specimen::trim(
        "spins-in-loops",
        Some(HANG),
        "Never gets past a call that directly follows a result.",
        Behaviour::Endless(spins),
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

fn spins(history: &[Entry], budget: u64, is_abandoned: &AtomicBool) -> Answer {
    let mut start = 0;
    while total_cost(&history[start..]) > budget && !is_abandoned.load(Ordering::Relaxed) {
        let follows_result = start > 0 && history[start - 1].role() == Role::Tool;
        start += usize::from(!(has_calls(&history[start]) && follows_result));
    }
    Messages(without_orphans(&history[start..]))
}
