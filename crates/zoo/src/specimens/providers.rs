//! Trimmers whose fault shows only in one format.

use trimcheck_formats::Format;
use trimcheck_formats::rules::*;
use trimcheck_harness::Answer::{self, Messages, Traced};
use trimcheck_harness::Conversation;
use trimcheck_oracle::Rule;
use trimcheck_oracle::rules::{ORPHAN_RESULT, UNANSWERED_CALL};

use super::parts::*;
use super::{Behaviour, Specimen};

pub(super) const fn broken(
    name: &'static str,
    (format, rule): (Format, Rule),
    about: &'static str,
    function: OnEntries,
) -> Specimen {
    super::broken(name, rule, about, function).in_format(format)
}

pub(super) const fn editing(
    name: &'static str,
    (format, rule): (Format, Rule),
    about: &'static str,
    function: fn(&Conversation, u64) -> Answer,
) -> Specimen {
    Specimen::trim(name, Some(rule), about, Behaviour::OnJson(function)).in_format(format)
}

pub(super) const ALL: &[Specimen] = &[
    broken(
        "starts-on-call",
        (Format::Gemini, STARTS_ON_CALL),
        "Keeps a pair-safe tail, which may start with a call.",
        pair_safe_tail,
    ),
    broken(
        "starts-on-assistant",
        (Format::Bedrock, STARTS_ON_ASSISTANT),
        "Keeps a pair-safe tail, which may start with the model.",
        pair_safe_tail,
    ),
    broken(
        "parts-reasoning",
        (Format::OpenAiResponses, REASONING_LOST),
        "Cuts between a reasoning item and what it led to.",
        pair_safe_tail,
    ),
    broken(
        "keeps-stale-thinking",
        (Format::Anthropic, STALE_THINKING),
        "Cuts the head and leaves later signed thinking in place.",
        |history, budget| or_refuse(fitted(history, budget)),
    ),
    editing(
        "strips-signatures",
        (Format::Anthropic, MISSING_SIGNATURE),
        "Saves room by removing the signatures of thinking blocks.",
        |given, budget| {
            rewritten(given, budget, |_, json| {
                json.replace(r#""signature":"#, r#""note":"#)
            })
        },
    ),
    editing(
        "strips-reasoning",
        (Format::OpenAiChat, MISSING_REASONING_CONTENT),
        "Saves room by removing the reasoning that DeepSeek wants back.",
        |given, budget| {
            rewritten(given, budget, |_, json| {
                json.replace(r#""reasoning_content":"#, r#""note":"#)
            })
        },
    )
    .for_model("deepseek-reasoner"),
    broken(
        "leaves-approvals",
        (Format::AiSdk, ORPHAN_RESULT),
        "Drops results whose calls are gone, but not the answers to their approvals.",
        |history, budget| {
            let tail = suffix(history, budget);
            let paired = without_orphans(tail);
            Messages(
                tail.iter()
                    .filter(|entry| entry.traits.approval || paired.contains(entry))
                    .cloned()
                    .collect(),
            )
        },
    ),
    broken(
        "overlooks-invalid-calls",
        (Format::LangChain, UNANSWERED_CALL),
        "Takes the result of an invalid call for an orphan.",
        |history, budget| {
            then(history, budget, |kept| {
                let mut overlooked = None;
                kept.retain(|entry| {
                    if has_calls(entry) {
                        overlooked = entry
                            .shape
                            .calls
                            .last()
                            .copied()
                            .filter(|_| entry.traits.invalid_call);
                    }
                    overlooked.is_none_or(|id| !entry.shape.results.contains(&id))
                });
            })
        },
    ),
    editing(
        "clips-arguments",
        (Format::OpenAiChat, INVALID_ARGUMENTS),
        "Cuts the end off large arguments, which are then not JSON.",
        |given, budget| {
            rewritten(given, budget, |entry, json| {
                match entry.traits.large_arguments {
                    true => json.replace(r#"\"}""#, r#"..""#),
                    false => json.into(),
                }
            })
        },
    ),
    editing(
        "summary-as-system",
        (Format::Anthropic, MISPLACED_SYSTEM),
        "Sends its summary in the system role.",
        |given, keep| {
            let index = moved_back(given.entries(), wished(given.entries(), keep));
            let summary = (None, r#"{"role":"system","content":"So far."}"#.into());
            let tail = (index..given.entries().len()).map(|at| traced(given, at));
            Traced(
                (index > 0)
                    .then_some(summary)
                    .into_iter()
                    .chain(tail)
                    .collect(),
            )
        },
    )
    .as_cutoff(),
    editing(
        "summary-as-assistant",
        (Format::Anthropic, ENDS_ON_ASSISTANT),
        "Sends its summary as the model's words, with nothing after it.",
        |given, keep| {
            let summary = (None, r#"{"role":"assistant","content":"So far."}"#.into());
            match wished(given.entries(), keep) {
                0..=2 => Messages(given.entries().to_vec()),
                _ => Traced(vec![traced(given, 0), summary]),
            }
        },
    )
    .as_cutoff(),
];

fn pair_safe_tail(history: &mut Lent, budget: u64) -> Answer {
    Messages(without_orphans(suffix(history, budget)))
}
