//! Anthropic Messages.

use serde_json::{Value, json};
use trimcheck_formats::Format;
use trimcheck_json::{Json, Tape, quoted};

use super::{Complaint, Events, WireDialect, is_among, number, with_list};
use crate::memory::Memory;
use crate::reply::{Inquiry, ModelReply, Thinks, ToolChoice, argument_pieces, halves};

pub(super) const DIALECT: WireDialect = WireDialect {
    format: Format::Anthropic,
    complete,
    as_generated,
    signatures: |message| {
        message
            .list("content")
            .filter_map(|block| block.get("signature"))
            .collect()
    },
    on_forgery: "Invalid `signature`",
    keeps: |body, reply, _| body.has("thread") || reply["content"][0]["type"] == "thinking",
    inquiry,
    ids: |_| Format::Anthropic.layout().id_style,
    whole,
    stream,
    counted: |tokens| json!({ "input_tokens": tokens }),
    error,
    sentences: &[
        "messages.{index}.content.0: unexpected `tool_use_id` found in `tool_result` blocks: {id}. Each `tool_result` \
         block must have a corresponding `tool_use` block in the previous message.",
        "messages.{index}: `tool_use` ids were found without `tool_result` blocks immediately after: {id}. Each \
         `tool_use` block must have a corresponding `tool_result` block in the next message.",
        "messages.{index}: all messages must have non-empty content except for the optional final assistant message",
        "messages.{index}.content.0: Invalid `signature` in `thinking` block",
        "messages.{index}.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
    ],
};

/// The messages of a request, and then its reply.
fn with_reply(request: Json, reply: &Value) -> Vec<String> {
    let reply = json!({ "role": "assistant", "content": reply["content"] }).to_string();
    request
        .list("messages")
        .map(|it| it.raw().into())
        .chain([reply])
        .collect()
}

/// A request that continues a thread has only its new messages, and neither of these.
fn complete(body: Json, memory: &Memory) -> Result<Option<String>, String> {
    const OF_THREAD: [&str; 2] = ["system", "tools"];
    let Some(id) = body
        .path(&["thread", "previous_message_id"])
        .map(Json::text)
    else {
        return Ok(None);
    };
    let missing = || format!("No thread has the message {}.", quoted(&id));
    let previous = memory.recall(&id).ok_or_else(missing)?;
    let request = Tape::parse(&*previous.request.body).map_err(|_| missing())?;
    let mut messages = with_reply(request.root(), &previous.reply);
    messages.extend(body.list("messages").map(|it| it.raw().into()));
    let held = request
        .root()
        .members()
        .filter(|it| is_among(it.0, &OF_THREAD));
    let own = body
        .members()
        .filter(|it| !it.0.is("thread") && !is_among(it.0, &OF_THREAD));
    Ok(Some(with_list(own.chain(held), "messages", &messages)))
}

/// The request and the reply of the newest thinking block. That request was held to the one before.
fn as_generated(list: Json, memory: &Memory) -> Option<String> {
    let blocks = list.items().flat_map(|message| message.list("content"));
    let newest = blocks
        .filter_map(|block| memory.recall(&block.word("signature")))
        .last()?;
    let request = Tape::parse(&*newest.request.body).ok()?;
    let messages = with_reply(request.root(), &newest.reply);
    Some(with_list(request.root().members(), "messages", &messages))
}

fn inquiry<'t>(body: Json<'t>, _: &str) -> Inquiry<'t> {
    let choice = body.get("tool_choice");
    let own = body.list("tools").filter(|tool| tool.has("name"));
    let is_on = body
        .get("thinking")
        .is_some_and(|it| it.word("type") != "disabled");
    let format = body
        .path(&["output_config", "format"])
        .or(body.get("output_format"));
    Inquiry {
        is_stream: body.flag("stream"),
        tools: own
            .map(|it| (it.word("name").into(), it.get("input_schema")))
            .collect(),
        choice: match &*choice.map(|it| it.word("type")).unwrap_or_default() {
            "none" => ToolChoice::Forbidden,
            "any" | "tool" => ToolChoice::Forced,
            _ => ToolChoice::Free,
        },
        allowed: Vec::from_iter(choice.and_then(|it| Some(it.get("name")?.text().into()))),
        is_serial: choice.is_some_and(|it| it.flag("disable_parallel_tool_use")),
        most_tokens: number(body.get("max_tokens")),
        json: format.map(|it| it.get("schema")),
        thinks: if is_on {
            Thinks::AsScripted
        } else {
            Thinks::Never
        },
        is_truncated: (body
            .path(&["context_management", "edits"])
            .into_iter()
            .flat_map(Json::items))
        .any(|edit| edit.word("type").starts_with("compact")),
        has_text_arguments: false,
        // Otherwise the server checks the JSON before it sends any.
        shows_invalid_calls: body.flag("stream")
            && body
                .list("tools")
                .any(|it| it.flag("eager_input_streaming")),
    }
}

fn whole(said: &ModelReply, _: Json) -> Value {
    let thinking = (said.thinking)
        .map(|it| json!({ "type": "thinking", "thinking": it, "signature": said.signature() }));
    let text = (!said.text.is_empty()).then(|| json!({ "type": "text", "text": said.text }));
    let calls = (said.calls.iter()).map(
        |it| json!({ "type": "tool_use", "id": it.id, "name": it.name, "input": it.arguments }),
    );
    let reason = match &said.calls[..] {
        [] => "end_turn",
        _ if said.is_cut_off() => "max_tokens",
        _ => "tool_use",
    };
    json!({
        "id": said.id("msg_01", 0), "type": "message", "role": "assistant", "model": said.model,
        "content": Vec::from_iter(thinking.into_iter().chain(text).chain(calls)),
        "stop_reason": reason, "stop_sequence": null,
        "usage": {
            "input_tokens": said.input_tokens, "output_tokens": said.output_tokens(),
            "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
        },
    })
}

fn stream(said: &ModelReply, _: Json, whole: &Value) -> Events {
    let (mut events, mut begun) = (Events::default(), whole.clone());
    (begun["content"], begun["stop_reason"]) = (json!([]), Value::Null);
    begun["usage"]["output_tokens"] = 1.into();
    events.typed(&json!({ "type": "message_start", "message": begun }));
    events.typed(&json!({ "type": "ping" }));
    let mut arguments = said.written_calls().map(|it| it.1);
    for (index, block) in whole["content"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
    {
        let mut empty = block.clone();
        let delta = |kind: &str, key: &str, piece: &str| json!({ "type": kind, key: piece });
        let deltas = if let Some(thinking) = block["thinking"].as_str() {
            (empty["thinking"], empty["signature"]) = ("".into(), "".into());
            vec![
                delta("thinking_delta", "thinking", thinking),
                delta("signature_delta", "signature", &said.signature()),
            ]
        } else if let Some(text) = block["text"].as_str() {
            empty["text"] = "".into();
            halves(text)
                .map(|it| delta("text_delta", "text", it))
                .collect()
        } else {
            empty["input"] = json!({});
            let text = arguments.next().unwrap_or_default();
            argument_pieces(&text)
                .map(|it| delta("input_json_delta", "partial_json", it))
                .collect()
        };
        events.typed(
            &json!({ "type": "content_block_start", "index": index, "content_block": empty }),
        );
        for (nth, delta) in deltas.iter().enumerate() {
            events.typed(&json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            events.was_piece(nth);
        }
        events.typed(&json!({ "type": "content_block_stop", "index": index }));
    }
    let delta = json!({ "stop_reason": whole["stop_reason"], "stop_sequence": null });
    events.typed(&json!({ "type": "message_delta", "delta": delta, "usage": whole["usage"] }));
    events.typed(&json!({ "type": "message_stop" }));
    events
}

fn error(complaint: &Complaint) -> Value {
    let kind = match complaint.status() {
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        500 => "api_error",
        _ => "invalid_request_error",
    };
    let message = match complaint {
        Complaint::Overflow { tokens, window } => {
            format!("prompt is too long: {tokens} tokens > {window} maximum")
        }
        _ => complaint.message(),
    };
    json!({ "type": "error", "error": { "type": kind, "message": message }, "request_id": "req_trimcheck" })
}
