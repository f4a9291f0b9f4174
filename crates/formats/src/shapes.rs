//! Tells messages, lists of them and requests apart by their looks, before any is read.

use trimcheck_json::Json;

use crate::dialects::{self, Signal};
use crate::format::Format;
use crate::unsupported;

/// Where batch APIs, recorders and HAR files put the request.
const ENVELOPE_KEYS: &[&str] = &["body", "params", "request", "modelInput", "postData"];
/// A message that says anything has one of these.
const SUBSTANCE_KEYS: &[&str] = &[
    "content",
    "parts",
    "tool_calls",
    "function_call",
    "call_id",
    "data",
    "kwargs",
];
/// Requests for embeddings and speech have an `input` too, and one of these.
const NOT_CHAT_KEYS: &[&str] = &["encoding_format", "dimensions", "voice"];

pub(crate) fn list_keys() -> impl Iterator<Item = &'static str> {
    let keys_of = |format| dialects::of(format).list_keys;
    Format::ALL.into_iter().flat_map(keys_of).copied()
}

/// A request's list of messages, with its key.
pub(crate) fn list_in(body: Json<'_>) -> Option<(&'static str, Json<'_>)> {
    list_keys().find_map(|key| Some((key, body.get(key).filter(|list| list.is_array())?)))
}

/// The text that stands for a request's one message.
pub(crate) fn text_in(body: Json<'_>) -> Option<Json<'_>> {
    body.get("input")
        .filter(|input| input.is_string() && enclosed(body).is_none())
}

/// What an envelope holds, with its key.
pub(crate) fn enclosed(envelope: Json<'_>) -> Option<(&'static str, Json<'_>)> {
    let posted = envelope.has("mimeType").then_some("text");
    let mut keys = ENVELOPE_KEYS.iter().copied();
    // A HAR file's `postData` has an empty `params` beside its `text`.
    let under = |key| Some((key, envelope.get(key)?));
    posted.and_then(under).or_else(|| keys.find_map(under))
}

pub(crate) fn is_har(value: Json) -> bool {
    value.path(&["log", "entries"]).is_some_and(Json::is_array)
}

pub(crate) fn is_message(value: Json) -> bool {
    let has_role = value.get("role").is_some_and(Json::is_string);
    if has_role && value.any(&["content", "parts"]).is_some() {
        return true;
    }
    let encloses = || list_in(value).is_some() || enclosed(value).is_some();
    // A log's own `type` can look like an item's, as `llm_call` does.
    let is_item = || {
        let proves = |format| (dialects::of(format).signal)(value) == Signal::Proof;
        Format::ALL.into_iter().any(proves)
            && unsupported::log(value).is_none()
            && !value.values().any(|inner| list_in(inner).is_some())
    };
    value.is_object()
        && (((has_role || is_item()) && !encloses()) || unsupported::message(value).is_some())
}

/// Whether an array holds histories, and not messages.
pub(crate) fn is_collection(array: Json) -> bool {
    let is_history = |item: Json| {
        let is_list = item.is_array() && item.items().next().is_none_or(|it| !it.is_string());
        is_list
            || matches!(item.first_byte(), Some(b'{' | b'['))
            || list_in(item).is_some()
            || text_in(item).is_some()
            || enclosed(item).is_some()
            || other_lists(item, None).next().is_some()
            || unsupported::body(item).or(unsupported::log(item)).is_some()
    };
    !array.items().any(is_message) && array.items().any(is_history)
}

/// Whether what lies where a history would is one, and not part of some other API's request.
pub(crate) fn is_chat(body: Option<Json>, list: Json) -> bool {
    match body {
        Some(body) if list.is_string() => body.has("model") && body.any(NOT_CHAT_KEYS).is_none(),
        Some(body) if list.is_empty() => body.has("model"),
        _ => list.items().any(is_message),
    }
}

/// The keys under which an object has messages, other than `own` and its system prompt's.
pub(crate) fn other_lists<'t>(body: Json<'t>, own: Option<&str>) -> impl Iterator<Item = Json<'t>> {
    let says_something = |item: Json| {
        SUBSTANCE_KEYS.iter().any(|key| item.member(key).is_some()) && is_message(item)
    };
    let is_preamble = |key: Json| {
        let dialects = Format::ALL.into_iter().map(dialects::of);
        let mut paths = dialects.flat_map(|it| it.tools.iter().chain(it.system));
        paths.any(|path| key.is_key(path[0]))
    };
    let has_messages = move |&(key, value): &(Json, Json)| {
        if value.is_object() {
            return unsupported::is_answer(&key.text()) && says_something(value);
        }
        value.is_array()
            && !own.is_some_and(|own| key.is(own))
            && !is_preamble(key)
            && value.items().any(says_something)
    };
    body.members().filter(has_messages).map(|(key, _)| key)
}
