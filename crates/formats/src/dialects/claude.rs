//! The rules about content that Anthropic's and Bedrock's formats share.

use std::ops::Range;

use trimcheck_oracle::Role;

use crate::format::Format;
use crate::history::{History, Kind, ReadPart};
use crate::recipient::{Demand, Stance};
use crate::rules::order::ends_on_assistant;
use crate::rules::{
    BLANK_TEXT, Cure, EMPTY_MESSAGE, ENDS_IN_THINKING, MISPLACED_BLOCK, MISPLACED_SYSTEM,
    MISSING_SIGNATURE, Review, TEXT_BEFORE_RESULT, TRAILING_WHITESPACE, UNSUPPORTED_SYSTEM_ROLE,
};

pub(super) const PREFILL: &str = "does not support assistant message prefill";

/// Joins the messages that are valid only beside their neighbours: a system message between a user
/// turn and the model's, and a message that ends in thinking.
pub(super) fn join_neighbours(history: &mut History) {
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
            Role::System => !calling && !only_configures(history, index),
            Role::Ai => {
                (previous == Role::System && !only_configures(history, index - 1))
                    || (previous == Role::Ai
                        && last_kind(history, index - 1) == Some(Kind::Thinking))
            }
            _ => false,
        };
    }
}

/// A system message that changes a setting and says nothing may stand anywhere.
fn only_configures(history: &History, index: usize) -> bool {
    let message = &history.messages[index];
    message.pinned && message.role == Role::System && message.parts.is_empty()
}

fn last_kind(history: &History, index: usize) -> Option<Kind> {
    history
        .blocks(index)
        .map(|part| part.kind)
        .rfind(|&kind| kind != Kind::Marker)
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let claude_rules_hold =
        history.format() == Format::Anthropic || history.recipient().is_claude();
    let mut system_run = 0..0;
    for index in (0..history.len()).filter(|&index| !only_configures(history, index)) {
        text_rules(review, index);
        if !claude_rules_hold {
            continue;
        }
        if history.role(index) == Some(Role::System) {
            if !system_run.contains(&index) {
                let is_system = |&it: &usize| history.role(it) == Some(Role::System);
                let start = (0..index)
                    .rev()
                    .take_while(is_system)
                    .last()
                    .unwrap_or(index);
                system_run = start..index + (index..history.len()).take_while(is_system).count();
            }
            system_rules(review, index, &system_run);
        }
        let mut from_other_content = history
            .blocks(index)
            .skip_while(|part| matches!(part.kind, Kind::Result | Kind::Marker));
        if from_other_content.any(|part| part.is_linked(Kind::Result)) {
            let sentence = "other content comes before a result";
            review
                .add(TEXT_BEFORE_RESULT, index, sentence)
                .quote("without `tool_result` blocks immediately after");
        }
        if history.recipient().is_claude() {
            thinking_rules(review, index, |_| true);
        }
    }
    prefill_rule(review);
}

/// The model would have to go on in the middle of a token.
pub(super) fn prefill_rule<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let Some(last) = history
        .len()
        .checked_sub(1)
        .filter(|&last| ends_on_assistant(history, last))
    else {
        return;
    };
    let block = history.blocks(last).rfind(|part| part.kind != Kind::Marker);
    let Some(body) = block
        .filter(|part| part.kind == Kind::Text)
        .and_then(ReadPart::body)
    else {
        return;
    };
    let text = body.text();
    if history.recipient().is_claude() && (1..text.len()).contains(&text.trim_end().len()) {
        review
            .add(
                TRAILING_WHITESPACE,
                last,
                "the last message ends in whitespace",
            )
            .quote("final assistant content cannot end with trailing whitespace")
            .cure(Cure::with_text(body, text.trim_end(), "stripped it"));
    }
}

fn text_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, bedrock) = (
        &history.messages[index],
        history.format() == Format::Bedrock,
    );
    let is_model = message.role == Role::Ai;
    let is_blank = |part: &ReadPart| {
        part.kind == Kind::Text
            && part.body().is_none_or(|body| {
                !matches!(body.first_byte(), Some(b'!'..=b'[' | b']'..=b'~'))
                    && body.text().trim().is_empty()
            })
    };
    // A user's turn is filled in rather than dropped, so that the turns around it stay as they are.
    let filled = Cure::SetOwn(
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
        let (stance, quote) = match (bedrock, is_model) {
            (true, _) => (Stance::Rejected, "content field in the Message object"),
            (false, true) if index + 1 == history.len() => (Stance::Accepted, ""),
            (false, _) => (
                Stance::rejected_if(message.role == Role::Human || message.content().is_none()),
                "all messages must have non-empty content",
            ),
        };
        return review
            .add_if(stance, EMPTY_MESSAGE, index, "the message has no content")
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
        let (stance, sentence, quote) = if part.text().is_empty() {
            (
                Stance::Rejected,
                "a text block is empty",
                "text content blocks must be non-empty",
            )
        } else if has_text {
            continue;
        } else {
            (
                Stance::rejected_if(only_blank && history.recipient().is_claude()),
                "the message's text is only whitespace",
                "must contain non-whitespace text",
            )
        };
        let breach = review
            .add_if(stance, BLANK_TEXT, index, sentence)
            .quote(if bedrock { "is blank" } else { quote });
        breach.cure(if only_blank {
            whole_cure.clone()
        } else {
            Cure::Remove(part.block)
        });
    }
}

/// Adjacent system messages count as one, and `run` is that of this one.
fn system_rules<'t>(review: &mut Review<'_, 't>, index: usize, run: &Range<usize>) {
    let history = review.history;
    let only_text = history.blocks(index).all(|part| part.kind == Kind::Text);
    let cure = only_text.then_some(Cure::Set(history.messages[index].json, "role", "\"user\""));
    let follows_well = run.start > 0
        && (history.role(run.start - 1) != Some(Role::Ai)
            || last_kind(history, run.start - 1) == Some(Kind::ServerResult));
    let stance = Stance::rejected_if(history.recipient().is_claude());
    let support = history.recipient().stance(Demand::NoSystemRole);
    let precedes_well = matches!(history.role(run.end), None | Some(Role::Ai));
    if support == Stance::Rejected || (follows_well && precedes_well) {
        let sentence = "only some models take a system message among the others";
        let breach = review.add_if(support, UNSUPPORTED_SYSTEM_ROLE, index, sentence);
        breach.quote("role 'system' is not supported").cure(cure);
    } else if !follows_well {
        let sentence = "a system message does not follow a user turn";
        let breach = review.add_if(stance, MISPLACED_SYSTEM, index, sentence);
        breach.quote("role 'system' must follow").cure(cure);
    } else {
        let sentence = "a system message is neither last nor before an assistant message";
        let breach = review.add_if(stance, MISPLACED_SYSTEM, index, sentence);
        breach
            .quote("must precede an 'assistant' message")
            .cure(cure);
    }
}

/// Only the blocks that are `sent` as they stand are judged.
pub(super) fn thinking_rules<'t>(
    review: &mut Review<'_, 't>,
    index: usize,
    sent: fn(&ReadPart) -> bool,
) {
    let history = review.history;
    let mut is_last = history.role(index + 1) != Some(Role::Ai);
    for part in history
        .blocks(index)
        .rev()
        .filter(|part| part.kind != Kind::Marker)
    {
        is_last &= part.kind == Kind::Thinking;
        let (rule, sentence, quote) = match part.kind {
            _ if !sent(part) => continue,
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
        review
            .add(rule, index, sentence)
            .quote(quote)
            .cure(Cure::Remove(part.block));
    }
}
