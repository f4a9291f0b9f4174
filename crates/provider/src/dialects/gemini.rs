//! Gemini generateContent. Its requests may spell each key in either case.

use serde_json::{Value, json};
use trimcheck_cases::IdStyle;
use trimcheck_cases::script::Mishap;
use trimcheck_formats::Format;
use trimcheck_json::{Json, KeyCase};

use super::{Complaint, Events, WireDialect, number};
use crate::reply::{Inquiry, ModelReply, Thinks, ToolChoice, halves};

pub(super) const DIALECT: WireDialect = WireDialect {
    format: Format::Gemini,
    // A request to count may wrap a whole one.
    complete: |body, _| Ok(at(body, &["generate_content_request"]).map(|it| it.raw().into())),
    as_generated: |_, _| None,
    signatures: |message| {
        let all = message
            .list("parts")
            .filter_map(|part| at(part, &["thought_signature"]));
        all.filter(|it| !DUMMIES.iter().any(|dummy| it.text().starts_with(dummy)))
            .collect()
    },
    on_forgery: "Corrupted thought signature",
    keeps: |_, _, _| false,
    inquiry,
    ids: |model| {
        if is_before_3(model) {
            IdStyle::NONE
        } else {
            IdStyle("", 8)
        }
    },
    whole,
    stream,
    counted: |tokens| json!({ "totalTokens": tokens }),
    error,
    sentences: &[
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
        "Please ensure that function response turn comes immediately after a function call turn.",
        "Please ensure that the number of function response parts is equal to the number of function call parts of \
         the function call turn.",
        "Function call is missing a thought_signature in functionCall parts.",
    ],
};

/// How the signatures begin that Google lets anyone send, plain and in base64.
const DUMMIES: [&str; 4] = [
    "skip_thought",
    "context_engineering",
    "c2tpcF90aG91Z2h0",
    "Y29udGV4dF9lbmdp",
];

fn at<'t>(value: Json<'t>, keys: &[&str]) -> Option<Json<'t>> {
    keys.iter().try_fold(value, |value, key| {
        value.any(&[key, &KeyCase::Camel.spell(key)])
    })
}

fn is_before_3(model: &str) -> bool {
    model.contains("gemini-1") || model.contains("gemini-2")
}

fn inquiry<'t>(body: Json<'t>, model: &str) -> Inquiry<'t> {
    let functions = body
        .list("tools")
        .filter_map(|it| at(it, &["function_declarations"]))
        .flat_map(Json::items);
    let schema = |holder, keys: [&str; 2]| keys.iter().find_map(|key| at(holder, &[key]));
    let setting = |keys: &[&str]| at(at(body, &["generation_config"])?, keys);
    let calling = |key| at(body, &["tool_config", "function_calling_config", key]);
    let allowed = calling("allowed_function_names")
        .into_iter()
        .flat_map(Json::items);
    let is_off = number(setting(&["thinking_config", "thinking_budget"])) == Some(0);
    Inquiry {
        tools: functions
            .map(|it| {
                (
                    it.word("name").into(),
                    schema(it, ["parameters", "parameters_json_schema"]),
                )
            })
            .collect(),
        choice: match &*calling("mode")
            .map(Json::text)
            .unwrap_or_default()
            .to_uppercase()
        {
            "NONE" => ToolChoice::Forbidden,
            "ANY" => ToolChoice::Forced,
            _ => ToolChoice::Free,
        },
        allowed: allowed.map(|it| it.text().into()).collect(),
        most_tokens: number(setting(&["max_output_tokens"])),
        json: (setting(&["response_mime_type"]).filter(|it| it.is("application/json")))
            .map(|_| schema(setting(&[])?, ["response_schema", "response_json_schema"])),
        thinks: match is_before_3(model) {
            false => Thinks::Always,
            true if model.contains("2.5") && !is_off => Thinks::AsScripted,
            true => Thinks::Never,
        },
        shows_invalid_calls: true,
        ..Inquiry::default()
    }
}

/// Its calls are never text, so a spoiled one is not sent: the reason to finish says what happened.
fn whole(said: &ModelReply, body: Json) -> Value {
    let shows_thoughts = at(
        body,
        &["generation_config", "thinking_config", "include_thoughts"],
    )
    .is_some_and(|it| it.raw() == "true");
    let thought = said
        .thinking
        .filter(|_| shows_thoughts)
        .map(|it| json!({ "text": it, "thought": true }));
    let calls = &said.calls[..said.calls.len() * usize::from(said.spoiled_by.is_none())];
    let text = (calls.is_empty() || !said.text.is_empty()).then(|| json!({ "text": said.text }));
    let calls = calls.iter().map(|call| {
        let mut part = json!({ "functionCall": { "name": call.name, "args": call.arguments } });
        if !call.id.is_empty() {
            part["functionCall"]["id"] = call.id.clone().into();
        }
        part
    });
    let mut parts = Vec::from_iter(thought.into_iter().chain(text).chain(calls));
    let signed = parts.iter().position(|it| it["functionCall"].is_object());
    if said.thinking.is_some() {
        let at = signed.unwrap_or(parts.len() - 1);
        parts[at]["thoughtSignature"] = said.signature().into();
    }
    let content = json!({ "role": "model", "parts": parts });
    let candidate = match said.spoiled_by {
        None => json!({ "content": content, "finishReason": "STOP", "index": 0 }),
        Some(Mishap::CutOffCall) => {
            json!({ "content": content, "finishReason": "MAX_TOKENS", "index": 0 })
        }
        Some(_) => json!({ "finishReason": "MALFORMED_FUNCTION_CALL", "index": 0 }),
    };
    json!({
        "candidates": [candidate], "modelVersion": said.model, "responseId": said.id("", 0),
        "usageMetadata": {
            "promptTokenCount": said.input_tokens, "candidatesTokenCount": said.output_tokens(), "totalTokenCount": said.total_tokens(),
        },
    })
}

/// A chunk for each thought and each half of the text, and one for all the calls. The last has the
/// reason to finish.
fn stream(_: &ModelReply, _: Json, whole: &Value) -> Events {
    let parts = whole["candidates"][0]["content"]["parts"]
        .as_array()
        .into_iter()
        .flatten();
    let (texts, calls): (Vec<_>, Vec<_>) = parts.cloned().partition(|it| it["text"].is_string());
    let mut chunks = Vec::new();
    for mut part in texts {
        let text = part["text"].as_str().unwrap_or_default().to_owned();
        if let [first, second] = Vec::from_iter(halves(&text))[..]
            && part["thought"].is_null()
        {
            chunks.push(json!([{ "text": first }]));
            part["text"] = second.into();
        }
        chunks.push(json!([part]));
    }
    chunks.extend((!calls.is_empty()).then(|| calls.into()));
    let (mut events, mut chunk) = (Events::default(), whole.clone());
    let last = chunks.pop();
    for parts in chunks {
        chunk["candidates"] =
            json!([{ "content": { "role": "model", "parts": parts }, "index": 0 }]);
        events.data(&chunk);
        events.was_piece(0);
    }
    chunk["candidates"] = whole["candidates"].clone();
    if let Some(parts) = last {
        chunk["candidates"][0]["content"]["parts"] = parts;
    }
    events.data(&chunk);
    events
}

fn error(complaint: &Complaint) -> Value {
    let status = match complaint.status() {
        404 => "NOT_FOUND",
        429 => "RESOURCE_EXHAUSTED",
        500 => "INTERNAL",
        _ => "INVALID_ARGUMENT",
    };
    let message = match complaint {
        Complaint::Overflow { tokens, window } => {
            format!(
                "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."
            )
        }
        _ => complaint.message(),
    };
    json!({ "error": { "code": complaint.status(), "message": message, "status": status } })
}
