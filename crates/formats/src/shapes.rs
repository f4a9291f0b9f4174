//! Tells messages, lists of them and requests apart by their looks, before any is read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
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
/// Other APIs have these list keys too, for text to embed or to complete.
const SHARED_KEYS: &[&str] = &["input", "prompt"];

pub(crate) fn list_keys() -> impl Iterator<Item = &'static str> {
    let keys_of = |format| dialects::of(format).list_keys;
    Format::ALL.into_iter().flat_map(keys_of).copied()
}

/// A request's list of messages, with its key.
pub(crate) fn list_in(body: Json<'_>) -> Option<(&'static str, Json<'_>)> {
    list_keys().find_map(|key| Some((key, body.get(key).filter(|list| list.is_array())?)))
}

/// What a request has in the place of its list, with its key. Stores keep the list as a string.
pub(crate) fn stored_list(body: Json<'_>) -> Option<(&'static str, Json<'_>)> {
    let stands_for_list = |&(key, value): &(&str, Json)| match SHARED_KEYS.contains(&key) {
        // In a real request, such a string is what the user wrote.
        true => value.is_string() && !body.has("model") && spells_list(&value.text()),
        false => value.is_string() || (value.is_object() && enclosed(body).is_none()),
    };
    let mut members = list_keys().filter_map(|key| Some((key, body.get(key)?)));
    members
        .find(stands_for_list)
        .filter(|_| list_in(body).is_none())
}

fn spells_list(text: &str) -> bool {
    text.starts_with('[') && names_key(text, ["role", "content"].into_iter())
}

/// Whether a text that is not JSON has a request in it, cut short or as a repr.
pub(crate) fn shows_request(text: &str) -> bool {
    names_key(text, list_keys().chain(["role"])) || text.contains("Message(content=")
}

pub(crate) fn is_request_in_base64(text: &str) -> bool {
    let whole_groups = &text.as_bytes()[..text.len() / 4 * 4];
    let decoded = STANDARD.decode(whole_groups);
    decoded.is_ok_and(|bytes| shows_request(&String::from_utf8_lossy(&bytes)))
}

/// Whether a text has one of `keys` in quotes of any kind, and before a colon.
fn names_key(text: &str, mut keys: impl Iterator<Item = &'static str>) -> bool {
    const QUOTES: [char; 2] = ['"', '\''];
    keys.any(|key| {
        text.match_indices(key).any(|(start, _)| {
            let after = text[start + key.len()..].trim_start_matches('\\');
            let after = after.strip_prefix(QUOTES).map(str::trim_start);
            text[..start].ends_with(QUOTES) && after.is_some_and(|it| it.starts_with(':'))
        })
    })
}

/// Whether there is a request at any depth.
pub(crate) fn buries_request(value: Json) -> bool {
    let holds_messages = |list: Json| match list.is_string() {
        true => spells_list(&list.text()),
        false => list.items().any(is_message) || is_nested(list),
    };
    list_keys()
        .filter_map(|key| value.get(key))
        .any(holds_messages)
        || value.values().any(buries_request)
}

/// Whether a list has only lists of messages, as LangChain's traces do.
pub(crate) fn is_nested(list: Json) -> bool {
    let is_history = |item: Json| item.items().any(is_message);
    !list.is_empty() && list.is_array() && list.items().all(is_history)
}

/// The key under which a log's entry has one message.
pub(crate) fn wrapped_message(entry: Json<'_>) -> Option<Json<'_>> {
    let wraps = |&(_, value): &(Json, Json)| value.has("role") && is_message(value);
    entry.members().find(wraps).map(|(key, _)| key)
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
            || stored_list(item).is_some()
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
        Some(body) if list_in(body).is_some_and(|(key, _)| !SHARED_KEYS.contains(&key)) => true,
        Some(_) => !list.items().all(is_text_or_tokens),
        None => list
            .items()
            .any(|it| is_message(it) || unsupported::is_tuple(it)),
    }
}

fn is_text_or_tokens(item: Json) -> bool {
    !item.is_object() && item.items().all(|it| it.raw().parse::<u64>().is_ok())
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
