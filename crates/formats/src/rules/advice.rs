//! What the provider says about a fault, and how to fix it.

use trimcheck_oracle::{Rule, rules as pairing};

use super::registry as provider;
use crate::format::Format;
use crate::history::Request;

const KEEP_TOGETHER: &str = "keep or drop a call and its results together";
const USER_FIRST: &str = "keep the user message that opened the turn";

const FIXES: &[(Rule, &str)] = &[
    (pairing::ORPHAN_RESULT, KEEP_TOGETHER),
    (
        pairing::UNANSWERED_CALL,
        "give it a result, or drop the call",
    ),
    (pairing::PENDING_CALL, "add its result before sending"),
    (pairing::DUPLICATE_RESULT, "drop the second one"),
    (pairing::DUPLICATE_CALL_ID, "give each call its own id"),
    (
        pairing::RESULT_NOT_ADJACENT,
        "move the result up to its call",
    ),
    (pairing::OVER_BUDGET, "trim it"),
    (
        provider::NO_MESSAGES,
        "keep at least the latest user message",
    ),
    (provider::EMPTY_MESSAGE, "drop the message"),
    (provider::BLANK_TEXT, "drop the block, or give it text"),
    (provider::INVALID_CONTENT, "send text or a list of blocks"),
    (
        provider::MISPLACED_BLOCK,
        "put calls and thinking in the model's messages, and results in the reply",
    ),
    (
        provider::INVALID_CALL_ID,
        "replace it, in the call and in its result",
    ),
    (
        provider::INVALID_TOOL_NAME,
        "use the name that the tool is declared with",
    ),
    (
        provider::INVALID_ARGUMENTS,
        "send a whole JSON object, and shorten only the strings inside it",
    ),
    (provider::EMPTY_TOOL_CALLS, "leave the key out"),
    (provider::TOO_MANY_CALLS, "spread them over several turns"),
    (provider::MIXED_CALL_STYLES, "keep only `tool_calls`"),
    (provider::UNPAIRED_FUNCTION, KEEP_TOGETHER),
    (provider::REUSED_CALL_ID, "give it a new id"),
    (provider::SPLIT_RESULTS, "put them all in one message"),
    (provider::TEXT_BEFORE_RESULT, "put the results first"),
    (
        provider::CONTENT_BESIDE_RESULTS,
        "send the other content in a later turn",
    ),
    (provider::RESULT_MISMATCH, "copy the call's name and id"),
    (provider::EMPTY_ERROR_RESULT, "say what failed"),
    (
        provider::UNPAIRED_SERVER_TOOL,
        "keep or drop the two blocks together",
    ),
    (
        provider::ORPHAN_APPROVAL,
        "keep or drop the call, its approval and its result together",
    ),
    (
        provider::MISSING_TOOL_CONFIG,
        "declare the tools, or turn the blocks into text",
    ),
    (provider::STARTS_ON_CALL, USER_FIRST),
    (provider::STARTS_ON_ASSISTANT, USER_FIRST),
    (
        provider::ENDS_ON_ASSISTANT,
        "end on a user message or a result",
    ),
    (provider::CALL_AFTER_MODEL_TEXT, "merge the two"),
    (provider::ROLES_NOT_ALTERNATING, "merge the two"),
    (provider::NO_USER_MESSAGE, USER_FIRST),
    (
        provider::MISPLACED_SYSTEM,
        "move it to the system prompt, or send it as a user message",
    ),
    (
        provider::UNSUPPORTED_SYSTEM_ROLE,
        "move it to the system prompt, or send it as a user message",
    ),
    (
        provider::MISSING_REASONING_CONTENT,
        "keep it, or send an empty string",
    ),
    (
        provider::REASONING_WITHOUT_ITEM,
        "keep or drop the two together, ids included",
    ),
    (provider::DUPLICATE_ITEM_ID, "send each item once"),
    (
        provider::UNSTORED_ITEM,
        "ask for `reasoning.encrypted_content`, and send it back",
    ),
    (
        provider::MISSING_SIGNATURE,
        "send the signature back as it came",
    ),
    (provider::ENDS_IN_THINKING, "drop that block"),
    (provider::MISPLACED_COMPACTION, "move it there"),
    (provider::TOO_MANY_CACHE_MARKERS, "remove the earliest"),
    (provider::TOO_MANY_MESSAGES, "trim it"),
    (
        provider::REASONING_LOST,
        "keep the reasoning item, or remove this item's id",
    ),
    (
        provider::STALE_THINKING,
        "remove every thinking block after the first change",
    ),
    (
        provider::THINKING_ALTERED,
        "send it back unchanged, or not at all",
    ),
    (provider::COMPACTION_LOST, "pin it"),
];

pub(super) fn fix(rule: Rule) -> Option<&'static str> {
    FIXES
        .iter()
        .find(|(known, _)| known.name == rule.name)
        .map(|&(_, fix)| fix)
}

/// A fragment of the provider's error for a broken pairing rule.
pub(super) fn pairing_quote(request: &Request, rule: Rule) -> Option<&'static str> {
    let target = &request.target;
    // For an orphan, a missing result, a second result, a repeated id and a distant result.
    let quotes = match target.wire.unwrap_or(request.format) {
        Format::AiSdk => [
            "",
            "Tool result is missing for tool call",
            "",
            "",
            "Tool result is missing for tool call",
        ],
        Format::OpenAiChat if target.is_mistral() => {
            let count = "Not the same number of function calls and responses";
            [
                "Unexpected role",
                count,
                count,
                "Duplicate tool call id",
                "Unexpected role",
            ]
        }
        Format::OpenAiChat if target.is_deepseek() => {
            let missing = "insufficient tool messages following";
            [
                "must be a response to a preceding message",
                missing,
                "",
                "",
                missing,
            ]
        }
        Format::OpenAiChat | Format::LangChain => {
            let (orphan, missing) = (
                "must be a response to a preceeding message",
                "did not have response messages",
            );
            [
                orphan,
                missing,
                "Duplicate value for 'tool_call_id'",
                orphan,
                missing,
            ]
        }
        Format::OpenAiResponses => [
            "No tool call found for function call output",
            "No tool output found for function call",
            "Duplicate function_call_output for call_id",
            "",
            "No tool output found for tool call",
        ],
        Format::Anthropic => {
            let missing = "without `tool_result` blocks immediately after";
            [
                "unexpected `tool_use_id` found",
                missing,
                "must have a single result",
                "ids must be unique",
                missing,
            ]
        }
        Format::Gemini => {
            let (order, count) = (
                "function response turn comes immediately after a function call turn",
                "number of function response parts is equal",
            );
            [
                order,
                count,
                count,
                "Request contains an invalid argument",
                order,
            ]
        }
        Format::Bedrock => {
            let (missing, repeated) = ("Expected toolResult blocks at", "contain duplicate Ids");
            [
                "exceeds the number of toolUse blocks of previous turn",
                missing,
                repeated,
                repeated,
                missing,
            ]
        }
    };
    let rules = [
        pairing::ORPHAN_RESULT,
        pairing::UNANSWERED_CALL,
        pairing::DUPLICATE_RESULT,
        pairing::DUPLICATE_CALL_ID,
        pairing::RESULT_NOT_ADJACENT,
    ];
    let rule = if rule == pairing::PENDING_CALL {
        pairing::UNANSWERED_CALL
    } else {
        rule
    };
    rules
        .into_iter()
        .zip(quotes)
        .find(|&(known, quote)| known == rule && !quote.is_empty())
        .map(|(_, quote)| quote)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_has_a_fix() {
        for rule in crate::rules::checked() {
            assert!(super::fix(rule).is_some(), "{}", rule.name);
        }
    }
}
