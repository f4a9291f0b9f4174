//! Broken cutoffs for summarization.

use trimcheck_cases::{Entry, shapes, total_cost};
use trimcheck_harness::Answer::{Cutoff, Messages};
use trimcheck_harness::rules::{
    COMPACTION_LOOP, LOOP_NOT_SHRUNK, SUMMARIES_PILE_UP, UNBOUNDED_GROWTH,
};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role, Rule, check};

use super::Specimen;
use super::parts::*;

const fn broken(name: &'static str, rule: Rule, about: &'static str, f: OnEntries) -> Specimen {
    super::broken(name, rule, about, f).as_cutoff()
}

pub(super) const ALL: &[Specimen] = &[
    broken(
        "walks-back-over-results",
        ORPHAN_RESULT,
        "Moves back to the call only if the cut falls on a result, as in langchain#34282.",
        |history, keep| {
            let index = wished(history, keep);
            Cutoff(if history[index].role() == Role::Tool {
                moved_back(history, index)
            } else {
                index
            })
        },
    ),
    broken(
        "naive-cutoff",
        ORPHAN_RESULT,
        "Keeps exactly the last messages.",
        |history, keep| Cutoff(wished(history, keep)),
    ),
    broken(
        "fixed-look-back",
        ORPHAN_RESULT,
        "Looks for the call of a run of results no more than 5 messages back.",
        |history, keep| {
            let index = wished(history, keep);
            let run = history[..=index]
                .iter()
                .rev()
                .take_while(|entry| entry.role() == Role::Tool)
                .count();
            Cutoff(if run > 5 {
                index
            } else {
                moved_back(history, index)
            })
        },
    ),
    broken(
        "skips-reused-ids",
        KEPT_TOO_FEW,
        "Skips forward when the id at the cut was used before.",
        |history, keep| {
            let index = wished(history, keep);
            let calls = |id| {
                history
                    .iter()
                    .filter(|entry| entry.shape.calls.contains(id))
                    .count()
            };
            let is_ambiguous = history[index].shape.results.iter().any(|id| calls(id) > 1);
            Cutoff(if is_ambiguous {
                moved_forward(history, index)
            } else {
                moved_back(history, index)
            })
        },
    ),
    broken(
        "moves-forward",
        KEPT_TOO_FEW,
        "Moves forward out of an exchange, not back.",
        |history, keep| Cutoff(moved_forward(history, wished(history, keep))),
    ),
    broken(
        "dead-call-blocks",
        NO_PROGRESS,
        "Never summarizes past a call without a result, however old.",
        |history, keep| {
            let violations = check(&shapes(history), Adjacency::Free);
            let open = violations
                .iter()
                .find(|violation| violation.rule == UNANSWERED_CALL)
                .and_then(|it| it.index);
            Cutoff(if open.is_some() {
                0
            } else {
                moved_back(history, wished(history, keep))
            })
        },
    ),
    broken(
        "runs-off-the-end",
        MALFORMED_OUTPUT,
        "Skips one result for each call, whether they have come or not.",
        |history, keep| {
            let index = wished(history, keep);
            let calls = history[index].shape.calls.len();
            Cutoff(if calls > 0 && index + calls >= history.len() {
                index + calls + 1
            } else {
                moved_back(history, index)
            })
        },
    ),
    broken(
        "summarizes-open-calls",
        ORPHAN_RESULT,
        "Summarizes a call that is still running; its result then arrives.",
        |history, keep| {
            let is_running = history.last().is_some_and(has_calls);
            Cutoff(if is_running {
                history.len()
            } else {
                moved_back(history, wished(history, keep))
            })
        },
    )
    .over_turns(),
    broken(
        "summarizes-its-summary",
        COMPACTION_LOOP,
        "Summarizes again when only its own summary is before the cut.",
        |history, keep| Cutoff(moved_back(history, wished(history, keep))),
    )
    .over_turns(),
    broken(
        "keeps-old-summaries",
        SUMMARIES_PILE_UP,
        "Takes its earlier summaries for part of the system prompt.",
        |history, keep| {
            let head = history
                .iter()
                .take_while(|entry| matches!(entry.role(), Role::System | Role::Summary))
                .count();
            let index = moved_back(history, wished(history, keep)).max(head);
            let summary = (index > head).then(|| made(Role::Summary));
            Messages([&history[..head], summary.as_slice(), &history[index..]].concat())
        },
    )
    .over_turns(),
    broken(
        "summarizes-everything",
        NEWEST_LOST,
        "Leaves nothing but the system prompt and a summary.",
        |history, _| Cutoff(history.len()),
    ),
    broken(
        "whole-turns-only",
        LOOP_NOT_SHRUNK,
        "Cuts only where a turn begins, and so never inside a tool loop.",
        |history, keep| {
            let (safe, first) = (
                safe_places(history),
                history.iter().position(|it| it.role() == Role::Human),
            );
            let opens =
                |&at: &usize| safe[at] && history[at].role() == Role::Human && Some(at) != first;
            Cutoff((0..=wished(history, keep)).rfind(opens).unwrap_or(0))
        },
    )
    .when_grown(),
    broken(
        "keeps-every-question",
        UNBOUNDED_GROWTH,
        "Summarizes all but the human messages, which stay for ever.",
        |history, keep| {
            let (head, tail) = history.split_at(moved_back(history, wished(history, keep)));
            let mut kept = head.to_vec();
            kept.retain(|it| matches!(it.role(), Role::System | Role::Human));
            let summary = (kept.len() < head.len()).then(|| made(Role::Summary));
            Messages([&kept, summary.as_slice(), tail].concat())
        },
    )
    .over_turns()
    .when_grown(),
    broken(
        "waits-for-a-full-window",
        ORPHAN_RESULT,
        "Keeps exactly the last messages, once the history has 200,000 tokens.",
        |history, keep| {
            Cutoff(if total_cost(history) > 8_000 {
                wished(history, keep)
            } else {
                0
            })
        },
    )
    .when_grown(),
];

fn moved_forward(history: &[Entry], index: usize) -> usize {
    index
        + safe_places(history)[index..]
            .iter()
            .position(|&safe| safe)
            .unwrap_or(0)
}
