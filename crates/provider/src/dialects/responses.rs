//! OpenAI Responses, with the replies and items that its server stores.

use serde_json::{Value, json};
use trimcheck_cases::IdStyle;
use trimcheck_formats::{Format, History};
use trimcheck_json::{Json, Tape, quoted};

use super::{CREATED, Events, WireDialect, chat, is_among, is_false, number, with_list};
use crate::http::MOST_REQUEST_BYTES;
use crate::memory::{Memory, Remembered};
use crate::reply::{Inquiry, ModelReply, Thinks, argument_pieces, halves, serial_in};

pub(super) const DIALECT: WireDialect = WireDialect {
    format: Format::OpenAiResponses,
    complete,
    as_generated,
    signatures: |_| Vec::new(),
    on_forgery: "",
    keeps: |body, reply, memory| {
        let id = reply["id"].as_str().unwrap_or_default();
        memory
            .conversations
            .extend(conversation(body).map(|it| (it, id.into())));
        true
    },
    inquiry,
    ids: |_| IdStyle::OPENAI,
    whole,
    stream,
    counted: chat::DIALECT.counted,
    error: |complaint| {
        chat::error(complaint, "input", |_, _| {
            "Your input exceeds the context window of this model. Please adjust your input and try again.".into()
        })
    },
    sentences: &[
        "No tool call found for function call output with call_id {id}.",
        "No tool output found for function call {id}.",
        "An item was provided without its required 'reasoning' item.",
        "An item of type 'reasoning' was provided without its required following item.",
    ],
};

fn conversation(body: Json) -> Option<String> {
    let named = body.get("conversation")?;
    Some(named.get("id").unwrap_or(named).text().into())
}

pub(super) fn open_conversation(memory: &mut Memory) -> Value {
    let id = format!("conv_{:08x}", memory.conversations.len());
    memory.conversations.insert(id.clone(), String::new());
    json!({ "id": id, "object": "conversation", "created_at": CREATED, "metadata": {} })
}

fn output(remembered: &Remembered) -> impl Iterator<Item = &Value> {
    remembered.reply["output"].as_array().into_iter().flatten()
}

/// Reasoning of ours without its content has to be looked up too.
fn is_reference(item: Json) -> bool {
    let is_bare_reasoning = item.word("type") == "reasoning" && !item.has("encrypted_content");
    (is_bare_reasoning && serial_in(&item.word("id")).is_some())
        || item.word("type") == "item_reference"
        || (item.has("id") && item.members().count() == 1)
}

fn input(body: Json) -> Vec<String> {
    match body.get("input") {
        Some(text) if text.is_string() => {
            vec![format!(r#"{{"role":"user","content":{}}}"#, text.raw())]
        }
        _ => body.list("input").map(|it| it.raw().into()).collect(),
    }
}

fn complete(body: Json, memory: &Memory) -> Result<Option<String>, String> {
    const STATE: [&str; 2] = ["previous_response_id", "conversation"];
    if body.any(&STATE).is_none() && !body.list("input").any(is_reference) {
        return Ok(None);
    }
    let stored = |id: &str| memory.recall(id).filter(|it| it.reply["store"] == true);
    let previous = match body.get(STATE[0]).map(Json::text) {
        Some(id) => Some(
            stored(&id)
                .ok_or_else(|| format!("Previous response with id {} not found.", quoted(&id)))?,
        ),
        None => conversation(body).and_then(|it| memory.recall(memory.conversations.get(&it)?)),
    };
    let mut items = Vec::new();
    if let Some(previous) = previous {
        let earlier = Tape::parse(&*previous.request.body);
        items.extend(earlier.iter().flat_map(|it| input(it.root())));
        items.extend(output(previous).map(Value::to_string));
    }
    let start = items.len();
    items.extend(input(body));
    // The stored item that comes after the one just referred to.
    let mut follower: Option<&Value> = None;
    let mut added = 0;
    for (item, written) in body.list("input").zip(&mut items[start..]) {
        let id = item.word("id");
        if let Some(call) = follower
            .take()
            .filter(|it| id.is_empty() && it["call_id"] == *item.word("call_id"))
        {
            // The AI SDK sends every call so, without the item's id (vercel/ai#15795).
            *written = format!("{{\"id\":{},{}", call["id"], &item.raw()[1..]);
        } else if is_reference(item) {
            let mut rest = stored(&id)
                .into_iter()
                .flat_map(output)
                .skip_while(|it| it["id"] != *id);
            let missing = || {
                format!(
                    "Item with id {} not found. Items are not persisted when `store` is set to false.",
                    quoted(&id)
                )
            };
            *written = rest.next().ok_or_else(missing)?.to_string();
            follower = rest.next().filter(|_| item.word("type") != "reasoning");
            added += written.len();
            if added > MOST_REQUEST_BYTES {
                return Err("the items that the request refers to are too large".into());
            }
        }
    }
    let members = body.members().filter(|it| !is_among(it.0, &STATE));
    Ok(Some(with_list(members, "input", &items)))
}

/// Each reply that an item is from, with a user's message after it.
fn as_generated(list: Json, memory: &Memory) -> Option<String> {
    let mut ids = Vec::from_iter(list.items().map(|it| it.word("id")));
    ids.dedup_by_key(|id| serial_in(id));
    let replies = ids.iter().filter_map(|id| memory.recall(id));
    let reasoned = replies.filter(|it| it.reply["output"][0]["type"] == "reasoning");
    let between = json!({ "role": "user", "content": "." });
    let items = Vec::from_iter(reasoned.flat_map(|it| output(it).chain([&between])));
    (!items.is_empty()).then(|| json!({ "input": items }).to_string())
}

fn inquiry<'t>(body: Json<'t>, model: &str) -> Inquiry<'t> {
    let format = body.path(&["text", "format"]);
    let is_off = body
        .path(&["reasoning", "effort"])
        .is_some_and(|it| it.is("none"));
    let cannot = ["gpt-3", "gpt-4", "chatgpt", "-chat"]
        .iter()
        .any(|it| model.contains(it));
    Inquiry {
        most_tokens: number(body.get("max_output_tokens")),
        json: chat::wants_json(format).then(|| format?.get("schema")),
        thinks: if is_off || cannot {
            Thinks::Never
        } else {
            Thinks::AsScripted
        },
        is_truncated: body.word("truncation") == "auto" || body.has("context_management"),
        ..chat::shared_inquiry(body)
    }
}

fn usage(said: &ModelReply) -> Value {
    json!({
        "input_tokens": said.input_tokens, "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
        "output_tokens": said.output_tokens(), "output_tokens_details": { "reasoning_tokens": 0 },
        "total_tokens": said.total_tokens(),
    })
}

fn text_part(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] })
}

fn whole(said: &ModelReply, body: Json) -> Value {
    let mut output = Vec::new();
    if let Some(thinking) = said.thinking {
        let summary = body
            .path(&["reasoning", "summary"])
            .map(|_| json!({ "type": "summary_text", "text": thinking }));
        output.push(json!({
            "type": "reasoning", "id": said.id("rs_", 0), "summary": Vec::from_iter(summary), "encrypted_content": said.signature(),
        }));
    }
    if said.calls.is_empty() || !said.text.is_empty() {
        output.push(json!({
            "type": "message", "id": said.id("msg_", 0), "status": "completed", "role": "assistant", "content": [text_part(&said.text)],
        }));
    }
    let status = |is_cut_off| {
        if is_cut_off {
            "incomplete"
        } else {
            "completed"
        }
    };
    for ((call, arguments), nth) in said.written_calls().zip(1..) {
        let mut item = json!({
            "type": "function_call", "id": said.id("fc_", nth), "call_id": call.id, "name": call.name,
            "arguments": arguments, "status": status(said.is_cut_off() && nth == said.calls.len()),
        });
        if let Some((_, Some(namespace))) =
            chat::functions(body).find(|it| it.0.word("name") == call.name)
        {
            item["namespace"] = namespace.text().into();
        }
        output.push(item);
    }
    json!({
        "id": said.id("resp_", 0), "object": "response", "created_at": CREATED, "model": said.model,
        "status": status(said.is_cut_off()), "error": null,
        "incomplete_details": said.is_cut_off().then(|| json!({ "reason": "max_output_tokens" })),
        "output": output, "parallel_tool_calls": !is_false(body.get("parallel_tool_calls")),
        "store": !is_false(body.get("store")), "tool_choice": "auto", "tools": [], "usage": usage(said),
    })
}

/// The user's messages, and one item for all the rest.
pub(crate) fn compacted(said: &ModelReply, history: &History) -> Value {
    let humans = history
        .oracle_messages()
        .into_iter()
        .enumerate()
        .filter(|it| it.1.is_human());
    let kept = humans.map(|(index, _)| {
        let content = [json!({ "type": "input_text", "text": history.texts(index).concat() })];
        json!({ "type": "message", "id": said.id("msg_", index), "status": "completed", "role": "user", "content": content })
    });
    let rest =
        json!({ "type": "compaction", "id": said.id("cmp_", 0), "encrypted_content": said.text });
    json!({
        "id": said.id("resp_", 0), "object": "response.compaction", "created_at": CREATED,
        "output": Vec::from_iter(kept.chain([rest])), "usage": usage(said),
    })
}

fn stream(_: &ModelReply, _: Json, whole: &Value) -> Events {
    let with = |object: &Value, changes: Value| {
        let mut object = object.clone();
        for (key, value) in changes.as_object().into_iter().flatten() {
            object[key] = value.clone();
        }
        object
    };
    let emit = |events: &mut Events, kind: &str, place: &Value, fields: Value| {
        let head =
            json!({ "type": format!("response.{kind}"), "sequence_number": events.list.len() });
        events.typed(&with(&with(&head, place.clone()), fields));
    };
    let (mut all, nowhere) = (Events::default(), json!({}));
    let events = &mut all;
    let begun = with(
        whole,
        json!({ "status": "in_progress", "output": [], "usage": null, "incomplete_details": null }),
    );
    for kind in ["created", "in_progress"] {
        emit(events, kind, &nowhere, json!({ "response": begun }));
    }
    for (index, item) in whole["output"].as_array().into_iter().flatten().enumerate() {
        let of_item = json!({ "output_index": index });
        let added = |changes| json!({ "item": with(item, changes) });
        let inside = |more| with(&with(&of_item, json!({ "item_id": item["id"] })), more);
        if let Some(arguments) = item["arguments"].as_str() {
            emit(
                events,
                "output_item.added",
                &of_item,
                added(json!({ "status": "in_progress", "arguments": "" })),
            );
            let place = inside(json!({}));
            for (nth, piece) in argument_pieces(arguments).enumerate() {
                emit(
                    events,
                    "function_call_arguments.delta",
                    &place,
                    json!({ "delta": piece }),
                );
                events.was_piece(nth);
            }
            emit(
                events,
                "function_call_arguments.done",
                &place,
                json!({ "name": item["name"], "arguments": arguments }),
            );
        } else if let Some(text) = item["content"][0]["text"].as_str() {
            emit(
                events,
                "output_item.added",
                &of_item,
                added(json!({ "status": "in_progress", "content": [] })),
            );
            let place = inside(json!({ "content_index": 0 }));
            emit(
                events,
                "content_part.added",
                &place,
                json!({ "part": text_part("") }),
            );
            for (nth, piece) in halves(text).enumerate() {
                emit(
                    events,
                    "output_text.delta",
                    &place,
                    json!({ "delta": piece, "logprobs": [] }),
                );
                events.was_piece(nth);
            }
            emit(
                events,
                "output_text.done",
                &place,
                json!({ "text": text, "logprobs": [] }),
            );
            emit(
                events,
                "content_part.done",
                &place,
                json!({ "part": text_part(text) }),
            );
        } else {
            emit(
                events,
                "output_item.added",
                &of_item,
                added(json!({ "summary": [] })),
            );
            let (place, part) = (inside(json!({ "summary_index": 0 })), &item["summary"][0]);
            if let Some(text) = part["text"].as_str() {
                emit(
                    events,
                    "reasoning_summary_part.added",
                    &place,
                    json!({ "part": with(part, json!({ "text": "" })) }),
                );
                emit(
                    events,
                    "reasoning_summary_text.delta",
                    &place,
                    json!({ "delta": text }),
                );
                emit(
                    events,
                    "reasoning_summary_text.done",
                    &place,
                    json!({ "text": text }),
                );
                emit(
                    events,
                    "reasoning_summary_part.done",
                    &place,
                    json!({ "part": part }),
                );
            }
        }
        emit(
            events,
            "output_item.done",
            &of_item,
            json!({ "item": item }),
        );
    }
    emit(
        events,
        whole["status"].as_str().unwrap_or_default(),
        &nowhere,
        json!({ "response": whole }),
    );
    all
}
