//! The providers' rules by name. A rule's level here is its strictest: it is reported as a warning
//! where it is disputed, or depends on a model that is not known.

trimcheck_oracle::declare_rules! {
    NO_MESSAGES = "no-messages", Error, "The history is empty.";
    EMPTY_MESSAGE = "empty-message", Error, "A message has no content.";
    BLANK_TEXT = "blank-text", Error, "A text block is empty, or a message has only whitespace.";
    INVALID_CONTENT = "invalid-content", Error, "The content is null, or of a type that the provider refuses.";
    MISPLACED_BLOCK = "misplaced-block", Error, "A call, a result or a thinking block is in a message of the wrong role.";
    INVALID_CALL_ID = "invalid-call-id", Error, "A call id is missing, too long, or has characters that the provider refuses.";
    INVALID_TOOL_NAME = "invalid-tool-name", Error, "A call's tool name is missing, too long, or has characters that the provider refuses.";
    INVALID_ARGUMENTS = "invalid-arguments", Error, "A call's arguments are not a JSON object in the form that the provider takes.";
    EMPTY_TOOL_CALLS = "empty-tool-calls", Error, "A message has `tool_calls: []`.";
    TOO_MANY_CALLS = "too-many-calls", Error, "A message makes more than 128 calls.";
    MIXED_CALL_STYLES = "mixed-call-styles", Error, "A message has both `function_call` and `tool_calls`.";
    UNPAIRED_FUNCTION = "unpaired-function", Warning, "A legacy `function_call` and its `function` message are not side by side.";
    REUSED_CALL_ID = "reused-call-id", Warning, "A Responses `call_id` is used again in a later turn.";
    SPLIT_RESULTS = "split-results", Error, "The results of parallel calls are spread over several messages.";
    TEXT_BEFORE_RESULT = "text-before-result", Error, "Other content comes before a result in its message.";
    CONTENT_BESIDE_RESULTS = "content-beside-results", Error, "A message holds both results and other content.";
    RESULT_MISMATCH = "result-mismatch", Warning, "A Gemini response has another name or id than the call in its position.";
    EMPTY_ERROR_RESULT = "empty-error-result", Error, "A result marked as an error has no content.";
    UNPAIRED_SERVER_TOOL = "unpaired-server-tool", Error, "A server tool's call or result block lacks the other.";
    ORPHAN_APPROVAL = "orphan-approval", Error, "An approval request has no call.";
    MISSING_TOOL_CONFIG = "missing-tool-config", Error, "A Bedrock history uses tools, and the request declares none.";
    STARTS_ON_CALL = "starts-on-call", Error, "A Gemini history starts with a call.";
    STARTS_ON_ASSISTANT = "starts-on-assistant", Error, "The history starts with the model's message.";
    ENDS_ON_ASSISTANT = "ends-on-assistant", Error, "The history ends with the model's message.";
    CALL_AFTER_MODEL_TEXT = "call-after-model-text", Warning, "A Gemini content with calls follows a model content without any.";
    ROLES_NOT_ALTERNATING = "roles-not-alternating", Warning, "Two Bedrock messages in a row have the same role.";
    NO_USER_MESSAGE = "no-user-message", Warning, "No user message is left, which Qwen's chat template refuses.";
    MISPLACED_SYSTEM = "misplaced-system", Error, "A system message stands where the provider takes none.";
    UNSUPPORTED_SYSTEM_ROLE = "unsupported-system-role", Error, "The model takes no system role among the messages.";
    MISSING_REASONING_CONTENT = "missing-reasoning-content", Error, "In DeepSeek's thinking mode, a message with calls has no `reasoning_content`.";
    REASONING_WITHOUT_ITEM = "reasoning-without-item", Error, "A reasoning item is not followed by the item generated with it.";
    DUPLICATE_ITEM_ID = "duplicate-item-id", Error, "Two Responses items have the same `id`.";
    UNSTORED_ITEM = "unstored-item", Warning, "A reasoning item has to be looked up by its id, though `store` is false.";
    MISSING_SIGNATURE = "missing-signature", Error, "A thinking block, or a Gemini call of the current turn, has no signature.";
    ENDS_IN_THINKING = "ends-in-thinking", Error, "The last block of an assistant turn is a thinking block.";
    MISPLACED_COMPACTION = "misplaced-compaction", Error, "A signed compaction block is not first, or a compaction trigger is not last.";
    TOO_MANY_CACHE_MARKERS = "too-many-cache-markers", Error, "The request has more than 4 `cache_control` markers.";
    TOO_MANY_MESSAGES = "too-many-messages", Error, "The request has more than 100,000 messages.";
    REASONING_LOST = "reasoning-lost", Error, "Before and after: an item keeps its id, and its reasoning item is gone.";
    STALE_THINKING = "stale-thinking", Error, "Before and after: a signed thinking block follows a change to the history.";
    THINKING_ALTERED = "thinking-altered", Error, "Before and after: a thinking block's text or a signature was edited.";
    COMPACTION_LOST = "compaction-lost", Warning, "Before and after: the provider's compaction item, which stood for earlier turns, is gone.";
}
