//! The rules about content that Anthropic's and Bedrock's formats share.

use trimcheck_oracle::Role;

use super::{
    BLANK_TEXT, Cure, EMPTY_MESSAGE, ENDS_IN_THINKING, Findings, MISPLACED_BLOCK, MISPLACED_SYSTEM,
    MISSING_SIGNATURE, TEXT_BEFORE_RESULT, UNSUPPORTED_SYSTEM_ROLE,
};
use crate::format::Format;
use crate::history::{History, Kind, Part};
use crate::target::Verdict;

/// Joins the messages that are valid only beside their neighbours: a system message between a user
/// turn and the model's, and a message that ends in thinking.
pub(crate) fn join_neighbours(history: &mut History) {
    let prompt_end = history
        .messages
        .iter()
        .take_while(|message| message.role == Role::System)
        .count();
    let mut calling = false;
    for index in prompt_end + 1..history.len() {
        let previous = history.messages[index - 1].role;
        calling = previous == Role::Ai && (calling || history.makes_calls(index - 1));
        history.messages[index].joins |= match history.messages[index].role {
            Role::System => !calling,
            Role::Ai => {
                previous == Role::System
                    || (previous == Role::Ai
                        && last_kind(history, index - 1) == Some(Kind::Thinking))
            }
            _ => false,
        };
    }
}

fn last_kind(history: &History, index: usize) -> Option<Kind> {
    history
        .blocks(index)
        .map(|part| part.kind)
        .rfind(|&kind| kind != Kind::Marker)
}

pub(crate) fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    let claude_rules_hold = history.format() == Format::Anthropic || history.target().is_claude();
    for index in 0..history.len() {
        text_rules(findings, index);
        if !claude_rules_hold {
            continue;
        }
        if history.role(index) == Some(Role::System) {
            system_rules(findings, index);
        }
        let mut from_other_content = history
            .blocks(index)
            .skip_while(|part| matches!(part.kind, Kind::Result | Kind::Marker));
        if from_other_content.any(|part| part.is_linked(Kind::Result)) {
            findings
                .add(
                    TEXT_BEFORE_RESULT,
                    index,
                    "other content comes before a result",
                )
                .quote("without `tool_result` blocks immediately after");
        }
        if history.target().is_claude() {
            thinking_rules(findings, index);
        }
    }
}

fn text_rules<'t>(findings: &mut Findings<'_, 't>, index: usize) {
    let history = findings.history;
    let (message, bedrock) = (
        &history.messages[index],
        history.format() == Format::Bedrock,
    );
    let is_model = message.role == Role::Ai;
    let is_blank = |part: &Part| {
        part.kind == Kind::Text
            && part.body().is_none_or(|body| {
                !matches!(body.first_byte(), Some(b'!'..=b'[' | b']'..=b'~'))
                    && body.text().trim().is_empty()
            })
    };
    // A user's turn is filled in rather than dropped, so that the turns around it stay as they are.
    let filled = Cure::Set(
        message.json,
        "content",
        if bedrock {
            r#"[{"text":"(empty)"}]"#
        } else {
            r#""(empty)""#
        },
    );
    let whole_cure = if message.role == Role::Human {
        filled
    } else {
        Cure::Drop
    };

    if message.content().is_none_or(|content| content.is_empty()) {
        let (verdict, quote) = match (bedrock, is_model) {
            (true, _) => (Verdict::Rejected, "content field in the Message object"),
            (false, true) if index + 1 == history.len() => (Verdict::Accepted, ""),
            (false, _) => (
                Verdict::rejected_if(message.role == Role::Human || message.content().is_none()),
                "all messages must have non-empty content",
            ),
        };
        return findings
            .add_if(verdict, EMPTY_MESSAGE, index, "the message has no content")
            .quote(quote)
            .cure(whole_cure);
    }
    if !history.blocks(index).any(is_blank) {
        return;
    }
    let only_blank = history
        .blocks(index)
        .all(|part| is_blank(part) || part.kind == Kind::Marker);
    let has_text = history
        .blocks(index)
        .any(|part| part.kind == Kind::Text && !is_blank(part));
    for part in history.blocks(index).filter(|part| is_blank(part)) {
        let (verdict, sentence, quote) = if part.text().is_empty() {
            (
                Verdict::Rejected,
                "a text block is empty",
                "text content blocks must be non-empty",
            )
        } else if has_text {
            continue;
        } else {
            (
                Verdict::rejected_if(only_blank && history.target().is_claude()),
                "the message's text is only whitespace",
                "must contain non-whitespace text",
            )
        };
        let finding = findings
            .add_if(verdict, BLANK_TEXT, index, sentence)
            .quote(if bedrock { "is blank" } else { quote });
        finding.cure(if only_blank {
            whole_cure
        } else {
            Cure::Remove(part.block)
        });
    }
}

fn system_rules<'t>(findings: &mut Findings<'_, 't>, index: usize) {
    let history = findings.history;
    let only_text = history.blocks(index).all(|part| part.kind == Kind::Text);
    let cure = only_text.then_some(Cure::Set(history.messages[index].json, "role", "\"user\""));
    let follows_well = index > 0
        && (history.role(index - 1) != Some(Role::Ai)
            || last_kind(history, index - 1) == Some(Kind::ServerResult));
    let verdict = Verdict::rejected_if(history.target().is_claude());
    let support = history.target().on_system_role();
    let precedes_well = matches!(
        history.role(index + 1),
        None | Some(Role::Ai | Role::System)
    );
    if support == Verdict::Rejected || (follows_well && precedes_well) {
        let finding = findings.add_if(
            support,
            UNSUPPORTED_SYSTEM_ROLE,
            index,
            "only some models take a system message among the others",
        );
        finding.quote("role 'system' is not supported").cure(cure);
    } else if !follows_well {
        let finding = findings.add_if(
            verdict,
            MISPLACED_SYSTEM,
            index,
            "a system message does not follow a user turn",
        );
        finding.quote("role 'system' must follow").cure(cure);
    } else {
        let finding = findings.add_if(
            verdict,
            MISPLACED_SYSTEM,
            index,
            "a system message is neither last nor before an assistant message",
        );
        finding
            .quote("must precede an 'assistant' message")
            .cure(cure);
    }
}

fn thinking_rules<'t>(findings: &mut Findings<'_, 't>, index: usize) {
    let history = findings.history;
    let mut is_last = history.role(index + 1) != Some(Role::Ai);
    for part in history
        .blocks(index)
        .rev()
        .filter(|part| part.kind != Kind::Marker)
    {
        is_last &= part.kind == Kind::Thinking;
        let (rule, sentence, quote) = match part.kind {
            Kind::Thinking if history.role(index) != Some(Role::Ai) => (
                MISPLACED_BLOCK,
                "a thinking block is not in an assistant message",
                "thinking blocks may only be in",
            ),
            Kind::Thinking if !part.is_signed_thinking() => (
                MISSING_SIGNATURE,
                "a thinking block has no signature",
                "Invalid `signature`",
            ),
            Kind::Thinking if is_last => (
                ENDS_IN_THINKING,
                "the turn ends in a thinking block",
                "final block in an assistant message cannot be",
            ),
            _ => continue,
        };
        findings
            .add(rule, index, sentence)
            .quote(quote)
            .cure(Cure::Remove(part.block));
    }
}
