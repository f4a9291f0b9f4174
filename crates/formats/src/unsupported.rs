//! Names what people bring and we do not read.

use trimcheck_json::Json;

/// The name of the format of a message, if that is known and not supported.
pub(crate) fn message(message: Json) -> Option<&'static str> {
    let part_has = |key| message.list("parts").any(|part| part.has(key));
    let is_interaction = |item: Json| {
        matches!(
            &*item.word("type"),
            "function_result" | "user_input" | "model_output" | "thought"
        )
    };
    Some(if part_has("part_kind") {
        "Pydantic AI messages"
    } else if part_has("type") || message.has("toolInvocations") {
        "AI SDK UIMessage (convert it with convertToModelMessages)"
    } else if is_interaction(message)
        || message.list("content").any(is_interaction)
        || (message.word("role") == "model" && message.has("content"))
    {
        "Gemini Interactions"
    } else if message.has("from") && message.has("value") {
        "ShareGPT"
    } else if message.has("role") && message.has("blocks") {
        "LlamaIndex ChatMessage"
    } else if message.has("role") && message.has("items") {
        "Semantic Kernel ChatHistory"
    } else if message.has("role") && message.has("contents") {
        "Microsoft Agent Framework messages"
    } else {
        return None;
    })
}

/// The name of a known request format that is not supported.
pub(crate) fn body(body: Json) -> Option<&'static str> {
    let known = [
        ("previous_interaction_id", "Gemini Interactions"),
        ("chat_history", "Cohere Chat v1"),
        ("conversations", "ShareGPT"),
    ];
    known
        .into_iter()
        .find(|(key, _)| body.has(key))
        .map(|(_, name)| name)
}
