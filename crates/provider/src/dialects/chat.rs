//! OpenAI Chat Completions, and what Responses shares with it.

use serde_json::{Value, json};
use trimcheck_formats::{Feature, Format, Settings};
use trimcheck_json::Json;

use super::{CREATED, Complaint, Events, WireDialect, is_false, number};
use crate::reply::{Inquiry, ModelReply, Thinks, ToolChoice, argument_pieces, halves};

pub(super) const DIALECT: WireDialect = WireDialect {
    format: Format::OpenAiChat,
    complete: |_, _| Ok(None),
    as_generated: |_, _| None,
    signatures: |_| Vec::new(),
    on_forgery: "",
    keeps: |_, _, _| false,
    inquiry,
    ids: |model| layout(model).id_style,
    whole,
    stream,
    counted: |tokens| json!({ "object": "response.input_tokens", "input_tokens": tokens }),
    error: |complaint| {
        let overflow = |tokens, window| {
            format!(
                "This model's maximum context length is {window} tokens. However, your messages resulted in \
                 {tokens} tokens. Please reduce the length of the messages."
            )
        };
        error(complaint, "messages", overflow)
    },
    sentences: &[
        "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. \
         The following tool_call_ids did not have response messages: {id}",
    ],
};

fn layout(model: &str) -> trimcheck_formats::Layout {
    let model = Some(model.into());
    Settings {
        model,
        ..Format::OpenAiChat.into()
    }
    .layout()
}

fn inquiry<'t>(body: Json<'t>, model: &str) -> Inquiry<'t> {
    let is_off = body
        .path(&["thinking", "type"])
        .is_some_and(|it| it.is("disabled"));
    let format = body.get("response_format");
    Inquiry {
        most_tokens: number(body.any(&["max_completion_tokens", "max_tokens"])),
        json: wants_json(format).then(|| format?.path(&["json_schema", "schema"])),
        thinks: match layout(model).holds.has(Feature::Thinking) && !is_off {
            true => Thinks::Always,
            false => Thinks::Never,
        },
        ..shared_inquiry(body)
    }
}

pub(super) fn wants_json(format: Option<Json>) -> bool {
    format.is_some_and(|it| it.word("type").starts_with("json"))
}

/// Each function that a request declares, with its namespace. Responses may add some in an item.
pub(super) fn functions(body: Json) -> impl Iterator<Item = (Json, Option<Json>)> {
    let items = body
        .list("input")
        .filter(|it| it.word("type") == "additional_tools");
    let tools = [body]
        .into_iter()
        .chain(items)
        .flat_map(|it| it.list("tools"));
    let all = tools.flat_map(|tool| {
        tool.list("tools")
            .map(move |it| (it, tool.get("name")))
            .chain([(tool, None)])
    });
    all.filter(|it| it.0.word("type") == "function")
}

/// Responses has the same without `function` around it.
pub(super) fn shared_inquiry(body: Json) -> Inquiry {
    fn function(tool: Json) -> Json {
        tool.get("function").unwrap_or(tool)
    }
    let choice = body
        .get("tool_choice")
        .map(|it| it.get("allowed_tools").unwrap_or(it));
    let mode = choice
        .map(|it| {
            if it.is_string() {
                it.text()
            } else {
                it.word("mode")
            }
        })
        .unwrap_or_default();
    let chosen = choice
        .into_iter()
        .flat_map(|it| it.list("tools").chain([it]));
    let allowed =
        Vec::from_iter(chosen.filter_map(|it| Some(function(it).get("name")?.text().into())));
    Inquiry {
        is_stream: body.flag("stream"),
        tools: (functions(body).map(|(tool, _)| function(tool)))
            .map(|it| (it.word("name").into(), it.get("parameters")))
            .collect(),
        choice: match &*mode {
            "none" => ToolChoice::Forbidden,
            "" if !allowed.is_empty() => ToolChoice::Forced,
            "required" => ToolChoice::Forced,
            _ => ToolChoice::Free,
        },
        allowed,
        is_serial: is_false(body.get("parallel_tool_calls")),
        shows_invalid_calls: true,
        has_text_arguments: true,
        ..Inquiry::default()
    }
}

fn envelope(said: &ModelReply, object: &str, choices: &Value) -> Value {
    json!({ "id": said.id("chatcmpl-", 0), "object": object, "created": CREATED, "model": said.model, "choices": choices })
}

fn whole(said: &ModelReply, _: Json) -> Value {
    let content = (said.calls.is_empty() || !said.text.is_empty()).then_some(&said.text);
    let mut message = json!({ "role": "assistant", "content": content, "refusal": null });
    if let Some(thinking) = said.thinking {
        message["reasoning_content"] = thinking.into();
    }
    let calls = said.written_calls().map(|(call, arguments)| {
        json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": arguments } })
    });
    let reason = match &said.calls[..] {
        [] => "stop",
        _ => {
            message["tool_calls"] = calls.collect();
            if said.is_cut_off() {
                "length"
            } else {
                "tool_calls"
            }
        }
    };
    let choice =
        json!([{ "index": 0, "message": message, "logprobs": null, "finish_reason": reason }]);
    let mut reply = envelope(said, "chat.completion", &choice);
    reply["usage"] = json!({
        "prompt_tokens": said.input_tokens, "completion_tokens": said.output_tokens(), "total_tokens": said.total_tokens(),
        "prompt_tokens_details": { "cached_tokens": 0 }, "completion_tokens_details": { "reasoning_tokens": 0 },
    });
    reply
}

fn stream(said: &ModelReply, body: Json, whole: &Value) -> Events {
    let chunk = |choices| envelope(said, "chat.completion.chunk", &choices);
    let finishing = |delta: Value, reason: &Value| {
        chunk(json!([{ "index": 0, "delta": delta, "finish_reason": reason }]))
    };
    let delta = |delta| finishing(delta, &Value::Null);
    let (mut events, choice) = (Events::default(), &whole["choices"][0]);
    let content = choice["message"]["content"].as_str().map(|_| "");
    events.data(&delta(json!({ "role": "assistant", "content": content })));
    if let Some(thinking) = said.thinking {
        events.data(&delta(json!({ "reasoning_content": thinking })));
    }
    for (nth, piece) in halves(&said.text).enumerate() {
        events.data(&delta(json!({ "content": piece })));
        events.was_piece(nth);
    }
    for (index, (call, arguments)) in said.written_calls().enumerate() {
        let function = json!({ "name": call.name, "arguments": "" });
        events.data(&delta(json!({ "tool_calls": [{ "index": index, "id": call.id, "type": "function", "function": function }] })));
        for (nth, piece) in argument_pieces(&arguments).enumerate() {
            events.data(&delta(
                json!({ "tool_calls": [{ "index": index, "function": { "arguments": piece } }] }),
            ));
            events.was_piece(nth);
        }
    }
    events.data(&finishing(json!({}), &choice["finish_reason"]));
    if body
        .get("stream_options")
        .is_some_and(|it| it.flag("include_usage"))
    {
        let mut last = chunk(json!([]));
        last["usage"] = whole["usage"].clone();
        events.data(&last);
    }
    events.data(&"[DONE]");
    events
}

/// `list` is the key of the messages.
pub(super) fn error(complaint: &Complaint, list: &str, overflow: fn(u64, u64) -> String) -> Value {
    const INVALID: &str = "invalid_request_error";
    let (message, kind, param, code) = match *complaint {
        Complaint::Overflow { tokens, window } => (
            overflow(tokens, window),
            INVALID,
            Some(list.into()),
            Some("context_length_exceeded"),
        ),
        Complaint::Refused(_, Some(index)) if list == "messages" => (
            complaint.message(),
            INVALID,
            Some(format!("messages.[{index}].role")),
            None,
        ),
        Complaint::Refused(..) => (complaint.message(), INVALID, Some(list.into()), None),
        Complaint::RateLimit => (
            complaint.message(),
            "requests",
            None,
            Some("rate_limit_exceeded"),
        ),
        Complaint::ServerError => (
            "The server had an error while processing your request.".into(),
            "server_error",
            None,
            None,
        ),
        Complaint::Unread(..) | Complaint::NotFound(_) => {
            (complaint.message(), INVALID, None, None)
        }
    };
    json!({ "error": { "message": message, "type": kind, "param": param, "code": code } })
}
