//! Names what people bring and we do not read.

use std::borrow::Cow;

use file_format::{FileFormat, Kind};
use trimcheck_json::Json;

use crate::error::excerpt;

/// The name of the format of a message, if that is known and not supported.
pub(crate) fn message(message: Json) -> Option<&'static str> {
    let part_has = |key| message.list("parts").any(|part| part.has(key));
    let is_interaction = |item: Json| {
        matches!(
            &*item.word("type"),
            "function_result" | "user_input" | "model_output" | "thought"
        )
    };
    let is_traced = |part: Json| {
        let kind = part.word("type");
        kind == "tool_call"
            || kind == "tool_call_response"
            || (kind == "text" && part.has("content"))
    };
    Some(if message.list("parts").any(is_traced) {
        "OpenTelemetry GenAI messages"
    } else if part_has("type") || message.has("toolInvocations") {
        "AI SDK UIMessage (convert it with convertToModelMessages)"
    } else if is_interaction(message) || message.list("content").any(is_interaction) {
        "Gemini Interactions"
    } else if matches!(
        &*message.word("type"),
        "function_call_result" | "computer_call_result" | "hosted_tool_call"
    ) {
        "OpenAI Agents SDK items for JavaScript"
    } else if is_tuple(message) {
        "LangChain tuples (convert them with convert_to_openai_messages)"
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

/// Whether this is LangChain's shorthand for a message: its role, then its content.
pub(crate) fn is_tuple(message: Json) -> bool {
    const ROLES: &[&str] = &[
        "system",
        "developer",
        "human",
        "user",
        "ai",
        "assistant",
        "tool",
        "placeholder",
    ];
    let is_role = |first: Json| ROLES.iter().any(|role| first.is(role));
    message.items().next().is_some_and(is_role) && message.items().count() == 2
}

/// The name of a known request format that is not supported.
pub(crate) fn body(body: Json) -> Option<&'static str> {
    let is_turn = |turn: Json| turn.has("from") && turn.has("value");
    let is_alpaca = || body.has("output") && body.has("instruction") && !body.has("messages");
    // For any other model, the role is just a mistake.
    let is_geminis = |turn: Json| turn.word("role") == "model" && turn.has("content");
    let may_be_gemini = || {
        body.get("model")
            .is_none_or(|it| it.text().contains("gemini"))
    };
    let mut members = body.members().filter(|(_, value)| !value.is_null());
    members
        .find_map(|(key, value)| match &*key.bytes() {
            b"previous_interaction_id" => Some("Gemini Interactions"),
            b"input" if value.items().any(is_geminis) && may_be_gemini() => {
                Some("Gemini Interactions")
            }
            b"chat_history" => Some("Cohere Chat v1"),
            b"projectHash" => Some("Gemini CLI session logs"),
            b"conversations" if value.items().any(is_turn) => Some("ShareGPT"),
            _ => None,
        })
        .or_else(|| is_alpaca().then_some("Alpaca"))
}

pub(crate) fn request_in(name: &str) -> String {
    format!("this is in the format of {name}, which is not supported")
}

/// The name of the kind of log that has such an entry.
pub(crate) fn log(entry: Json) -> Option<&'static str> {
    let has = |key| entry.member(key).is_some();
    let is_one_of = |kinds: &[&str]| kinds.contains(&&*entry.word("type"));
    let is_span = |it: Json| it.any(&["traceId", "trace_id"]).is_some();
    Some(
        if has("parentUuid")
            || has("leafUuid")
            || has("parent_tool_use_id")
            || is_one_of(&["file-history-snapshot", "queue-operation"])
        {
            "a Claude Code session log"
        } else if has("payload")
            && is_one_of(&["session_meta", "response_item", "event_msg", "turn_context"])
        {
            "a Codex session log"
        } else if has("projectHash") && has("sessionId") {
            "a Gemini CLI session log"
        } else if has("data") && is_one_of(&["session.start", "user.message", "assistant.message"])
        {
            "a Copilot CLI session log"
        } else if (has("cwd") && is_one_of(&["session"])) || (has("parentId") && has("message")) {
            "a coding agent's session log"
        } else if entry
            .any(&["resourceSpans", "resource_spans", "resourceLogs"])
            .is_some()
            || (has("attributes") && (is_span(entry) || entry.get("context").is_some_and(is_span)))
        {
            "an export of OpenTelemetry spans or events"
        } else {
            return None;
        },
    )
}

pub(crate) fn part_of(log: &str) -> String {
    format!("this is {log}, which is not supported; save the requests that were sent instead")
}

/// Why an entry with one message under `key` is not read.
pub(crate) fn wrapper(key: &str) -> String {
    let key = excerpt(key);
    let is_plain = key.chars().all(|it| it.is_ascii_alphabetic() || it == '_');
    let filter = if is_plain { &*key } else { "KEY" };
    format!(
        "this is no history, but has one message under `{key}`; \
         `jq -c '.{filter} // empty'` puts a message on each line, which is read as one history"
    )
}

/// Whether a training row keeps under this key what follows its prompt.
pub(crate) fn is_answer(key: &str) -> bool {
    matches!(key, "completion" | "chosen" | "rejected")
}

/// Why a row with messages under these `keys` is not read, and the key that is most likely wanted.
/// `own` is where a request would have them.
pub(crate) fn lists<'k>(
    row: Json,
    keys: &'k [Cow<str>],
    own: Option<&'k str>,
) -> (String, &'k str) {
    let has = |key: &str| keys.iter().any(|it| it == key);
    let join = |name: &str, start: &str, end: &str| {
        format!(
            "this is {name}, whose history is in two lists; \
             `jq -c '{{messages: ([{start}, .{end}] | flatten), tools: {tools}}}'` joins them",
            tools = if start == ".prompt" {
                ".tools"
            } else {
                ".input.tools"
            }
        )
    };
    if has("preferred_output") && row.path(&["input", "messages"]).is_some() {
        return (
            join(
                "an OpenAI preference row",
                ".input.messages",
                "preferred_output",
            ),
            "input",
        );
    }
    for (name, end) in [
        ("a TRL prompt-completion row", "completion"),
        ("a TRL preference row", "chosen"),
    ] {
        if has("prompt") && has(end) {
            return (join(name, ".prompt", end), "prompt");
        }
    }
    let others = keys
        .iter()
        .map(|key| &**key)
        .filter(|&key| Some(key) != own);
    let named: Vec<_> = own.into_iter().chain(others).take(4).collect();
    let quoted: Vec<_> = named
        .iter()
        .map(|key| format!("`{}`", excerpt(key)))
        .collect();
    let cause = match &quoted[..] {
        [only] => format!("messages are under {only}, where no request has them"),
        _ => format!(
            "messages are under {}, and a request has one list",
            quoted.join(" and ")
        ),
    };
    (cause, named.first().copied().unwrap_or_default())
}

/// Why a file with this start is not read, if it is of a known kind that is not text.
pub(crate) fn binary(start: &[u8]) -> Option<String> {
    let is_text =
        !String::from_utf8_lossy(head(start)).contains(['\0', char::REPLACEMENT_CHARACTER]);
    let format = (!is_text).then(|| FileFormat::from_bytes(start))?;
    let cure = match format.kind() {
        _ if format == FileFormat::ArbitraryBinaryData => return None,
        Kind::Compressed => "decompress it first, or into a pipe",
        Kind::Archive => "unpack it first",
        _ => "export its requests as JSON Lines",
    };
    Some(format!(
        "this file is in the {} format, not JSON; {cure}",
        format.name()
    ))
}

/// Why a text that is not JSON is not read, if it is plainly something else.
pub(crate) fn text(text: &[u8]) -> Option<&'static str> {
    let head = String::from_utf8_lossy(head(text));
    let head = head.trim_start_matches('\u{feff}').trim_start();
    let inside = head.trim_start_matches(|it: char| "[{(".contains(it) || it.is_whitespace());
    let is_class = inside.starts_with(char::is_uppercase)
        && inside
            .trim_start_matches(char::is_alphanumeric)
            .starts_with('(');
    if is_class || (inside.starts_with('\'') && inside.len() < head.len()) {
        Some("this is a Python repr, not JSON; write it with json.dumps")
    } else if text.iter().take(16).any(|&byte| byte == 0) {
        Some("this is binary data, or UTF-16 without a byte order mark")
    } else {
        None
    }
}

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(512)]
}
