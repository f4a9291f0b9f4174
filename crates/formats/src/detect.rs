//! Recognizes a format from the content, and holds each message to it.

use trimcheck_json::Json;

use crate::dialects::{self, Signal};
use crate::format::Format;
use crate::history::{History, Request};
use crate::reader::{self, BadMessage};
use crate::recipient::Provider;

/// The format of a list of messages. Text alone fits several, so the body has a say.
pub(crate) fn detect(
    body: Option<Json>,
    list: Json,
    provider: Option<Provider>,
    model: &str,
) -> Format {
    let mut hinted = None;
    let mut has_system_role = false;
    for message in list.items() {
        let role = message.word("role");
        has_system_role |= role == "system" || role == "developer";
        let only_text =
            message.members().count() == 2 && message.get("content").is_some_and(Json::is_string);
        if only_text && matches!(&*role, "user" | "assistant" | "system") {
            continue;
        }
        for format in Format::ALL {
            match (dialects::of(format).signal)(message) {
                Signal::Proof => return format,
                Signal::Hint => _ = hinted.get_or_insert(format),
                Signal::None => {}
            }
        }
    }
    let by_body = |strength| {
        Format::ALL.into_iter().find(|&format| {
            body.is_some_and(|body| (dialects::of(format).body_signal)(body) == strength)
        })
    };
    (by_body(Signal::Proof)
        .or(hinted)
        .or_else(|| by_body(Signal::Hint)))
    .unwrap_or_else(|| dialects::likeliest(provider, model, has_system_role))
}

/// Reads `list` in the request's format, and refuses a message that is plainly of another.
pub(crate) fn read<'t>(
    request: Request<'t>,
    list: impl Iterator<Item = Json<'t>>,
) -> Result<History<'t>, BadMessage> {
    let (format, dialect) = (request.format, dialects::of(request.format));
    let foreign = |message: Json, doubtful| foreign(format, message, doubtful);
    let mut history = reader::messages(request, list, dialect.read, &foreign)?;
    (dialect.link)(&mut history);
    Ok(history)
}

/// Why a message cannot be read as `format`, if it is plainly of another. Unless it is `doubtful`,
/// only the cheapest test is made.
fn foreign(format: Format, message: Json, doubtful: bool) -> Option<String> {
    let hides_calls =
        !dialects::of(format).reads_tool_calls && message.list("tool_calls").next().is_some();
    if !doubtful && !hides_calls {
        return None;
    }
    if message.is_array()
        || (!message.has("role") && message.any(&["messages", "contents", "body"]).is_some())
    {
        return Some(
            "is a whole history, not a message; `jq -c '.[]'` puts each of them on a line".into(),
        );
    }
    if let Some(name) = unsupported_message(message) {
        return Some(format!(
            "is in the format of {name}, which is not supported"
        ));
    }
    let proves = |format: Format| (dialects::of(format).signal)(message) == Signal::Proof;
    let other = Format::ALL
        .into_iter()
        .find(|&other| other != format && proves(other))?;
    (hides_calls || !proves(format))
        .then(|| format!("is in the {other} format, but the history is read as {format}"))
}

fn unsupported_message(message: Json) -> Option<&'static str> {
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
pub(crate) fn unsupported_body(body: Json) -> Option<&'static str> {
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
