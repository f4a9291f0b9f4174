//! What ends each violation, in words.

use trimcheck_oracle::{Rule, rules as pairing};

use super::registry as provider;

const KEEP_TOGETHER: &str = "keep or drop a call and its results together";
const USER_FIRST: &str = "keep the user message that opened the turn";

const CURES: &[(Rule, &str)] = &[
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

pub(super) fn cure(rule: Rule) -> Option<&'static str> {
    CURES
        .iter()
        .find(|(known, _)| known.name == rule.name)
        .map(|&(_, cure)| cure)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_rule_of_the_providers_has_a_cure() {
        for &rule in super::provider::ALL {
            assert!(super::cure(rule).is_some(), "{}", rule.name);
        }
    }
}
