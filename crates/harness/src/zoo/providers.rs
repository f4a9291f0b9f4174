//! Trimmers whose fault shows only in one format.

use trimcheck_cases::Entry;
use trimcheck_formats::Format;
use trimcheck_formats::rules::*;
use trimcheck_oracle::rules::{ORPHAN_RESULT, UNANSWERED_CALL};
use trimcheck_oracle::{Role, Rule};

use super::Specimen;
use super::parts::*;
use crate::targets::Answer::{self, Messages};

const fn broken(
    name: &'static str,
    (format, rule): (Format, Rule),
    about: &'static str,
    function: Behaviour,
) -> Specimen {
    super::broken(name, rule, about, function).in_format(format)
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
    broken(
        "strips-signatures",
        (Format::Anthropic, MISSING_SIGNATURE),
        "Saves room by removing the signatures of thinking blocks.",
        |history, budget| {
            then(history, budget, |kept| {
                rewrite(kept, r#""signature":"#, r#""note":"#)
            })
        },
    ),
    broken(
        "strips-reasoning",
        (Format::OpenAiChat, MISSING_REASONING_CONTENT),
        "Saves room by removing the reasoning that DeepSeek wants back.",
        |history, budget| {
            then(history, budget, |kept| {
                rewrite(kept, r#""reasoning_content":"#, r#""note":"#)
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
    broken(
        "clips-arguments",
        (Format::OpenAiChat, INVALID_ARGUMENTS),
        "Cuts the end off large arguments, which are then not JSON.",
        |history, budget| {
            then(history, budget, |kept| {
                kept.iter_mut()
                    .filter(|entry| entry.traits.large_arguments)
                    .for_each(|entry| rewrite(std::slice::from_mut(entry), r#"\"}""#, r#"...""#));
            })
        },
    ),
    broken(
        "summary-as-system",
        (Format::Anthropic, MISPLACED_SYSTEM),
        "Sends its summary in the system role.",
        |history, keep| {
            let tail = &history[moved_back(history, wished(history, keep))..];
            let summary = Entry {
                verbatim: Some(r#"{"role":"system","content":"So far."}"#.into()),
                ..made(Role::Summary)
            };
            Messages(
                (tail.len() < history.len())
                    .then_some(summary)
                    .into_iter()
                    .chain(tail.to_vec())
                    .collect(),
            )
        },
    )
    .as_cutoff(),
    broken(
        "summary-as-assistant",
        (Format::Anthropic, ENDS_ON_ASSISTANT),
        "Sends its summary as the model's words, with nothing after it.",
        |history, keep| {
            let summary = Entry {
                verbatim: Some(r#"{"role":"assistant","content":"So far."}"#.into()),
                ..made(Role::Summary)
            };
            Messages(if wished(history, keep) > 2 {
                vec![history[0].clone(), summary]
            } else {
                history.clone()
            })
        },
    )
    .as_cutoff(),
];

fn pair_safe_tail(history: &mut History, budget: u64) -> Answer {
    Messages(without_orphans(suffix(history, budget)))
}

fn rewrite(entries: &mut [Entry], from: &str, to: &str) {
    for json in entries
        .iter_mut()
        .filter_map(|entry| entry.verbatim.as_mut())
    {
        *json = json.replace(from, to).into();
    }
}
