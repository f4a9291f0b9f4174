//! How a history may start and end. These rules follow the provider, so they hold for frameworks too.

use trimcheck_oracle::Role;

use super::{Cure, ENDS_ON_ASSISTANT, Findings, NO_MESSAGES, STARTS_ON_ASSISTANT, STARTS_ON_CALL};
use crate::dialects::openai_responses::is_stateful;
use crate::format::Format;
use crate::history::{History, Kind};
use crate::target::Verdict;

pub(super) fn rules(findings: &mut Findings) {
    let history = findings.history;
    let target = history.target();
    let Some(last) = history.len().checked_sub(1) else {
        let (verdict, quote) = match history.format() {
            Format::Anthropic => (Verdict::Rejected, "at least one message is required"),
            Format::AiSdk => (Verdict::Rejected, "messages must not be empty"),
            _ if is_stateful(&history.request) => (Verdict::Accepted, ""),
            _ => (Verdict::Unsure, ""),
        };
        findings
            .add_if(verdict, NO_MESSAGES, None, "there are no messages")
            .quote(quote);
        return;
    };

    if let Some(first) =
        first_turn(history, 0..history.len()).filter(|&first| history.role(first) == Some(Role::Ai))
    {
        if target.is_sent_as(Format::Gemini) && history.makes_calls(first) {
            let finding =
                findings.add(STARTS_ON_CALL, first, "no user turn comes before this call");
            finding
                .quote("function call turn comes immediately after a user turn")
                .cure(Cure::UserBefore);
        } else if !history.holds(first, Kind::Compaction)
            && history.request.path(&["thread"]).is_none()
        {
            let finding = findings.add_if(
                target.on_leading_assistant(),
                STARTS_ON_ASSISTANT,
                first,
                "the first turn is the model's",
            );
            finding
                .quote(if target.is_sent_as(Format::Bedrock) {
                    "must start with a user message"
                } else {
                    ""
                })
                .cure(Cure::UserBefore);
        }
    }

    if ends_on_assistant(history, last) {
        let quote = match target.wire {
            Some(Format::Gemini) => "ending with a model turn are not supported",
            Some(Format::OpenAiChat) => "Expected last role User or Tool",
            _ => "does not support assistant message prefill",
        };
        let finding = findings.add_if(
            target.on_trailing_assistant(),
            ENDS_ON_ASSISTANT,
            last,
            "the last message is the model's",
        );
        finding.quote(quote).cure(Cure::UserAfter);
    }
}

/// The first of `indices` that can open a conversation: not a system message, and not mere results.
pub(crate) fn first_turn(
    history: &History,
    mut indices: impl Iterator<Item = usize>,
) -> Option<usize> {
    indices.find(|&index| {
        let message = &history.messages[index];
        message.user_content
            || message.pinned && message.role == Role::Tool
            || !matches!(message.role, Role::System | Role::Tool)
    })
}

/// Whether a history that stopped at `last` would ask the model to go on with its own text.
/// Open calls have a rule of their own, and a turn that the server paused is sent back as it is.
pub(crate) fn ends_on_assistant(history: &History, last: usize) -> bool {
    let is_paused = history.blocks(last).next_back().is_some_and(|part| {
        matches!(
            part.kind,
            Kind::ServerCall | Kind::ServerResult | Kind::Compaction
        )
    });
    history.role(last) == Some(Role::Ai)
        && !history.holds(last, Kind::Call)
        && !is_paused
        && !history.messages[last].json.flag("prefix")
}
