//! The providers' rules by name. A rule's level here is its strictest: it is reported as a warning
//! where it is disputed, or depends on a model that is not known.

use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Rule, declare_rules};

macro_rules! with_cures {
    ($($constant:ident = $name:literal, $level:ident, $meaning:literal, $cure:literal;)*) => {
        declare_rules! { $($constant = $name, $level, $meaning;)* }

        const CURES: &[(Rule, &str)] = &[$(($constant, $cure)),*];
    };
}

with_cures! {
    NO_MESSAGES = "no-messages", Error, "The history is empty.", "keep at least the latest user message";
    EMPTY_MESSAGE = "empty-message", Error, "A message has no content.", "drop the message";
    BLANK_TEXT = "blank-text", Error, "A text block is empty, or a message has only whitespace.", "drop the block, or give it text";
    INVALID_CONTENT = "invalid-content", Error, "The content is null, or of a type that the provider refuses.", "send text or a list of blocks";
    UNSUPPORTED_PART = "unsupported-part", Error, "A part is of a type that its message's role, or its result, may not hold.", "send media in a user message, and text under the type for its role";
    UNSUPPORTED_FIELD = "unsupported-field", Error, "A message or a block has a key that the server refuses.", "leave the key out";
    WRONG_API = "wrong-api", Warning, "The messages are in the format of another API than the request or its model is for.", "convert them, unless a gateway does";
    UNKNOWN_TYPE = "unknown-type", Warning, "An item or a block is of a type that its format does not list.", "check its spelling; it is kept as it is, with whatever it names by an id";
    HALF_CHARACTER = "half-character", Error, "A text has half a surrogate pair. `verify` reports it as `broken-text`.", "cut text between code points, not UTF-16 units";
    TRAILING_WHITESPACE = "trailing-whitespace", Error, "The last message is the model's, and ends in whitespace.", "strip it";
    MISPLACED_BLOCK = "misplaced-block", Error, "A call, a result or a thinking block is in a message of the wrong role.", "put calls and thinking in the model's messages, and results in the reply";
    INVALID_CALL_ID = "invalid-call-id", Error, "A call id is missing, too long, or has characters that the provider refuses.", "replace it, in the call and in its result";
    INVALID_ITEM_ID = "invalid-item-id", Error, "The id of an item or of a server tool's block is too long, or has the wrong prefix or characters.", "send it as the provider made it, or leave out what another provider made";
    INVALID_AUTHOR_NAME = "invalid-author-name", Error, "A message's `name` has characters that the provider refuses.", "replace them with `_`";
    INVALID_DOCUMENT_NAME = "invalid-document-name", Error, "A Bedrock document's name is used twice, or has characters that are refused.", "give each its own, of letters, digits and single spaces";
    DOCUMENT_WITHOUT_TEXT = "document-without-text", Error, "A Bedrock message has a document and no text.", "add a text block";
    INVALID_TOOL_NAME = "invalid-tool-name", Error, "A call's tool name is missing, too long, or has characters that the provider refuses.", "use the name that the tool is declared with";
    INVALID_ARGUMENTS = "invalid-arguments", Error, "A call's arguments are not a JSON object in the form that the provider takes.", "send a whole JSON object, and shorten only the strings inside it";
    EMPTY_TOOL_CALLS = "empty-tool-calls", Error, "A message has `tool_calls: []`.", "leave the key out";
    TOO_MANY_CALLS = "too-many-calls", Error, "A message makes more calls than the provider takes.", "spread them over several turns";
    MIXED_CALL_STYLES = "mixed-call-styles", Error, "A message has both `function_call` and `tool_calls`.", "keep only `tool_calls`";
    UNPAIRED_FUNCTION = "unpaired-function", Warning, "A legacy `function_call` and its `function` message are not side by side.", "keep or drop a call and its results together";
    REUSED_CALL_ID = "reused-call-id", Warning, "A call id is used again in a later turn.", "give it a new id";
    SPLIT_RESULTS = "split-results", Error, "The results of parallel calls are spread over several messages.", "put them all in one message";
    TEXT_BEFORE_RESULT = "text-before-result", Error, "Other content comes before a result in its message.", "put the results first";
    CONTENT_BESIDE_RESULTS = "content-beside-results", Error, "A message holds both results and other content.", "send the other content in a later turn";
    RESULT_MISMATCH = "result-mismatch", Warning, "A Gemini response has another name or id than the call in its position.", "copy the call's name and id";
    MISSING_TOOLSET_NAME = "missing-toolset-name", Error, "A result does not echo its call's `toolset_name`.", "copy it from the call";
    EMPTY_ERROR_RESULT = "empty-error-result", Error, "A result marked as an error has no content.", "say what failed";
    UNPAIRED_SERVER_TOOL = "unpaired-server-tool", Error, "A server tool's call or result block lacks the other.", "keep or drop the two blocks together";
    ORPHAN_APPROVAL = "orphan-approval", Error, "An approval request has no call.", "keep or drop the call, its approval and its result together";
    MISSING_TOOL_CONFIG = "missing-tool-config", Error, "A Bedrock history uses tools, and the request declares none.", "declare the tools, or turn the blocks into text";
    STARTS_ON_CALL = "starts-on-call", Error, "A Gemini history starts with a call.", "keep the user message that opened the turn";
    STARTS_ON_ASSISTANT = "starts-on-assistant", Error, "The history starts with the model's message.", "keep the user message that opened the turn";
    ENDS_ON_ASSISTANT = "ends-on-assistant", Error, "The history ends with the model's message.", "end on a user message or a result";
    CALL_AFTER_MODEL_TEXT = "call-after-model-text", Warning, "A Gemini content with calls follows a model content without any.", "merge the two";
    ROLES_NOT_ALTERNATING = "roles-not-alternating", Error, "Two messages in a row have the same role.", "merge the two, or put a turn between them";
    USER_AFTER_RESULT = "user-after-result", Warning, "A user message follows a result.", "put an assistant message between them";
    NO_USER_MESSAGE = "no-user-message", Error, "No user message is left.", "keep the user message that opened the turn";
    MISPLACED_SYSTEM = "misplaced-system", Error, "A system message stands where the provider takes none.", "move it to the system prompt, or send it as a user message";
    UNSUPPORTED_SYSTEM_ROLE = "unsupported-system-role", Error, "The model takes no system role among the messages.", "move it to the system prompt, or send it as a user message";
    MISSING_REASONING_CONTENT = "missing-reasoning-content", Error, "In thinking mode, a message with calls has no `reasoning_content`.", "keep it, or send a space";
    REASONING_WITHOUT_ITEM = "reasoning-without-item", Error, "A reasoning item is not followed by the item generated with it.", "keep or drop the two together, ids included";
    DUPLICATE_ITEM_ID = "duplicate-item-id", Error, "Two Responses items have the same `id`.", "send each item once";
    UNSTORED_ITEM = "unstored-item", Warning, "A reasoning item has to be looked up by its id, though `store` is false.", "ask for `reasoning.encrypted_content`, and send it back";
    MISSING_SIGNATURE = "missing-signature", Error, "A thinking block, or a Gemini call of the current turn, has no signature.", "send the signature back as it came";
    ENDS_IN_THINKING = "ends-in-thinking", Error, "The last block of an assistant turn is a thinking block.", "drop that block";
    MISPLACED_COMPACTION = "misplaced-compaction", Error, "A signed compaction block is not first, or a compaction trigger is not last.", "move it there";
    TOO_MANY_CACHE_MARKERS = "too-many-cache-markers", Error, "The request has more than 4 cache markers.", "remove the earliest";
    INVALID_CACHE_MARKER = "invalid-cache-marker", Error, "A cache marker stands where none may, or lasts longer than one before it.", "put it on a block of text, with the longer `ttl` first";
    TOO_MANY_MESSAGES = "too-many-messages", Error, "The request has more than 100,000 messages.", "trim it";
    REASONING_LOST = "reasoning-lost", Error, "Before and after: an item keeps its id, and its reasoning item is gone.", "keep the reasoning item, or remove this item's id";
    STALE_THINKING = "stale-thinking", Error, "Before and after: a signed thinking block follows a change to the history.", "remove every thinking block after the first change";
    THINKING_ALTERED = "thinking-altered", Error, "Before and after: a thinking block's text or a signature was edited.", "send it back unchanged, or not at all";
    COMPACTION_LOST = "compaction-lost", Warning, "Before and after: the provider's compaction item, which stood for earlier turns, is gone.", "pin it";
}

/// For the oracle's rules that a request can break.
const ORACLES_CURES: &[(Rule, &str)] = &[
    (ORPHAN_RESULT, KEEP_TOGETHER),
    (UNANSWERED_CALL, "give it a result, or drop the call"),
    (PENDING_CALL, "add its result before sending"),
    (DUPLICATE_RESULT, "drop the second one"),
    (DUPLICATE_CALL_ID, "give each call its own id"),
    (RESULT_NOT_ADJACENT, "move the result up to its call"),
    (OVER_BUDGET, "trim it"),
];
const KEEP_TOGETHER: &str = "keep or drop a call and its results together";

/// What ends a violation of `rule`, in words.
pub fn cure(rule: Rule) -> Option<&'static str> {
    let mut cures = ORACLES_CURES.iter().chain(CURES);
    cures.find(|it| it.0.name == rule.name).map(|it| it.1)
}
