//! Trimmers that go wrong on some kind of content that real histories have.

use trimcheck_cases::Entry;
use trimcheck_formats::Format::{AiSdk, Anthropic, OpenAiChat, OpenAiResponses};
use trimcheck_formats::rules::{COMPACTION_LOST, TOO_MANY_CACHE_MARKERS};
use trimcheck_harness::rules::BROKEN_TEXT;
use trimcheck_harness::{Answer, Conversation};
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::*;

use super::Specimen;
use super::parts::*;
use super::providers::{broken, editing};

pub(super) const ALL: &[Specimen] = &[
    editing(
        "expects-strings",
        (OpenAiChat, CRASH),
        "Takes all content for a string, as in litellm#34482.",
        |given, budget| match given.messages().any(|it| it.contains(r#""content":["#)) {
            true => Answer::Raised("AttributeError: 'list' object has no attribute 'strip'".into()),
            false => or_refuse(fitted(given.entries(), budget)),
        },
    ),
    editing(
        "halves-emoji",
        (OpenAiChat, BROKEN_TEXT),
        "Cuts long results after 200 UTF-16 units, as in mastra#15573.",
        halves_emoji,
    ),
    broken(
        "drops-images",
        (OpenAiChat, TASK_LOST),
        "Saves room by dropping each human message that holds an image.",
        |history, budget| {
            then(history, budget, |kept| {
                kept.retain(|it| !it.traits.image || it.role() != Role::Human)
            })
        },
    ),
    broken(
        "keeps-commentary",
        (OpenAiChat, UNANSWERED_CALL),
        "Drops finished exchanges, but keeps a message with calls if it also has text.",
        |history, budget| {
            then(history, budget, |kept| {
                let task = kept
                    .iter()
                    .rposition(|it| it.role() == Role::Human)
                    .unwrap_or(0);
                let is_spent =
                    |it: &Entry| it.role() == Role::Tool || (has_calls(it) && !it.traits.call_text);
                let safe = moved_back(kept, task);
                kept.extract_if(..safe, |it| is_spent(it)).for_each(drop);
            })
        },
    ),
    editing(
        "prunes-one-tool",
        (AiSdk, UNANSWERED_CALL),
        "Drops the results of one tool, and keeps their calls.",
        |given, budget| {
            then(given.entries(), budget, |kept| {
                let is_search = |at: u32| {
                    given
                        .json(at as usize)
                        .is_some_and(|it| it.contains(r#""search""#))
                };
                kept.retain(|it| it.role() != Role::Tool || !is_search(it.marker));
            })
        },
    ),
    editing(
        "clips-ids",
        (Anthropic, DUPLICATE_CALL_ID),
        "Cuts ids to 8 characters, which in the provider's own are all prefix.",
        |given, budget| {
            rewritten(given, budget, |_, json| {
                let mut pieces = json.split("toolu_01");
                let head = pieces.next().unwrap_or_default();
                let rest = pieces
                    .flat_map(|it| ["toolu_01", it.trim_start_matches(char::is_alphanumeric)]);
                [head].into_iter().chain(rest).collect()
            })
        },
    ),
    broken(
        "drops-failures",
        (Anthropic, UNANSWERED_CALL),
        "Drops results that are errors, and keeps their calls.",
        |history, budget| then(history, budget, |kept| kept.retain(|it| !it.traits.failed)),
    ),
    broken(
        "drops-denials",
        (AiSdk, UNANSWERED_CALL),
        "Takes a denied call's result for an empty one, as it has no value.",
        |history, budget| then(history, budget, |kept| kept.retain(|it| !it.traits.denied)),
    ),
    broken(
        "adds-cache-markers",
        (Anthropic, TOO_MANY_CACHE_MARKERS),
        "Marks its first and last message for the cache, and leaves the old markers.",
        |history, budget| {
            then(history, budget, |kept| {
                let ends = [0, kept.len().saturating_sub(1)];
                let marked = kept
                    .iter_mut()
                    .enumerate()
                    .filter(|(at, _)| ends.contains(at));
                marked.for_each(|(_, entry)| entry.traits.cache_marker = true);
            })
        },
    ),
    broken(
        "drops-compaction",
        (OpenAiResponses, COMPACTION_LOST),
        "Treats the provider's compaction item like any old message.",
        |history, budget| or_refuse(fitted(history, budget)),
    ),
];

fn halves_emoji(given: &Conversation, budget: u64) -> Answer {
    rewritten(given, budget, |entry, json| {
        let text = json
            .split_once(r#""content":""#)
            .filter(|_| entry.role() == Role::Tool);
        match text.map(|(head, text)| (head, text.encode_utf16().collect::<Vec<_>>())) {
            Some((head, units)) if units.len() > 210 => {
                let escaped: String = units[..200]
                    .iter()
                    .map(|it| format!("\\u{it:04x}"))
                    .collect();
                format!(r#"{head}"content":"{escaped}"}}"#)
            }
            _ => json.into(),
        }
    })
}
