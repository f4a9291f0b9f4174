//! LangChain's serialized messages: `messages_to_dict`, `dumpd`, `model_dump`, and their JS twins.

mod write;

use foldhash::HashSet;
use trimcheck_cases::Feature::{
    CacheMarkers, ErrorResults, InvalidCalls, ManySystem, MidSystem, System, Thinking,
};
use trimcheck_cases::{Features, IdStyle, Layout};
use trimcheck_json::Json;
use trimcheck_oracle::Role;

use self::write::{compose, message_like, placeholder};
use super::{
    Dialect, Signal, UNKNOWN_API, anthropic, bedrock, cache, claude, links, openai_chat,
    openai_responses,
};
use crate::error::cited;
use crate::history::{History, Kind, NONE, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Stance};
use crate::rules::calls::{CallRules, name_rule};
use crate::rules::{Review, comparison};

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: false,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        id_style: IdStyle::OPENAI,
        holds: Features::from_slice(&[
            CacheMarkers,
            ErrorResults,
            InvalidCalls,
            ManySystem,
            MidSystem,
            System,
            Thinking,
        ]),
    },
    is_framework: true,
    api: Api {
        words: |_| openai_chat::WORDS,
        ..UNKNOWN_API
    },
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"]],
    schema: &[],
    id_keys: ["id", "tool_call_id"],
    prompt_templates: None,
    telltales: &["messages_from_dict", "mapStoredMessagesToChatMessages"],
    unsent: &[],
    pins_under: &["content", "additional_kwargs", "data", "kwargs"],
    humans_under: &["type", "role", "id"],
    signal: |message| {
        // Tracers write its calls under OpenAI's roles.
        let has_own_calls = message.list("tool_calls").any(|call| call.has("args"));
        Signal::of(has_own_calls || class_of(message).is_some(), false)
    },
    body_signal: |_| Signal::None,
    read,
    link,
    rules,
    author: |message| fields_of(message).get("name"),
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: |review, index, call| {
            // A built-in tool's call has no name.
            if !openai_responses::is_own_item(&call.own().word("type")) {
                name_rule(review, index, call, "");
            }
        },
    },
    on_empty: |_| (Stance::Unsure, ""),
    since: comparison::thinking,
    compose,
    message_like: Some(message_like),
    placeholder,
    results_message: ["", ""],
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Of(Role),
    Function,
    /// It names its role itself.
    Chat,
    /// It tells LangGraph to delete a message, and is never sent.
    Remove,
}

fn class_of(message: Json) -> Option<Class> {
    let name = if message.has("lc") {
        message.list("id").last()?
    } else {
        message.get("type")?
    }
    .text();
    let name = name.strip_suffix("Chunk").unwrap_or(&name);
    Some(match name.strip_suffix("Message").unwrap_or(name) {
        "human" | "Human" => Class::Of(Role::Human),
        "ai" | "AI" => Class::Of(Role::Ai),
        "system" | "System" => Class::Of(Role::System),
        "tool" | "Tool" => Class::Of(Role::Tool),
        "function" | "Function" => Class::Function,
        "chat" | "Chat" | "generic" => Class::Chat,
        "remove" | "Remove" => Class::Remove,
        _ => return None,
    })
}

const FIELDS: &[&str] = &[
    "content",
    "type",
    "id",
    "name",
    "role",
    "additional_kwargs",
    "response_metadata",
    "usage_metadata",
    "tool_calls",
    "invalid_tool_calls",
    "tool_call_chunks",
    "tool_call_id",
    "artifact",
    "status",
    "example",
    "chunk_position",
];

/// The object that holds a message's fields.
fn fields_of(message: Json) -> Json {
    (message.get("data").or_else(|| message.get("kwargs")))
        .filter(|fields| fields.is_object())
        .unwrap_or(message)
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let Some(class) = class_of(message) else {
        // LangChain takes OpenAI's dicts among its own messages.
        return match message.get("type") {
            Some(kind) if !message.has("role") => {
                Err(format!("has the unknown type {}", cited(kind)))
            }
            _ => openai_chat::read(reader, message),
        };
    };
    let fields = fields_of(message);
    reader.account_for(fields, FIELDS)?;
    let (content, extra) = (fields.get("content"), fields.get("additional_kwargs"));
    let kept_apart = |key| extra?.get(key);
    let role = match class {
        Class::Of(Role::Tool) | Class::Function => {
            if class == Class::Function {
                reader.add(Kind::LegacyResult, message);
            } else {
                reader
                    .add(Kind::Result, message)
                    .link(fields.get("tool_call_id"));
            }
            let marker = kept_apart("type");
            let is_screenshot = marker.is_some_and(|it| it.is("computer_call_output"));
            let read = |reader: &mut Reader<'t>| match content
                .filter(|it| is_screenshot && it.is_string())
            {
                Some(url) => Ok(_ = reader.add(Kind::Image, url).body(Some(url))),
                None => reader.content(content, block),
            };
            return reader.inside(read).map(|()| Role::Tool);
        }
        Class::Of(Role::Human) if is_summary(kept_apart("lc_source")) => Role::Summary,
        Class::Of(role) => role,
        Class::Chat => role_of(fields, &openai_chat::ROLES[..5])
            .ok()
            .filter(|&role| role != Role::Tool)
            .unwrap_or(Role::Human),
        Class::Remove => {
            return Err("is a RemoveMessage: an update to a history, not a part of one".into());
        }
    };
    if role != Role::Ai {
        return reader.content(content, block).map(|()| role);
    }

    // A call can be spelled in three places. The first that has any is what is sent.
    let lists = [fields.get("tool_calls"), fields.get("invalid_tool_calls")]
        .map(|list| list.filter(|list| !list.is_empty()));
    let raw = kept_apart("tool_calls").filter(|list| !list.is_empty());
    // A chunk that is loaded makes its calls of these.
    let has_none = lists.iter().all(Option::is_none) && raw.is_none();
    let chunks = has_none.then(|| fields.get("tool_call_chunks")).flatten();
    let lists = [lists[0], lists[1], chunks.filter(|list| !list.is_empty())];
    let parsed = lists.iter().any(Option::is_some);
    let listed = || lists.into_iter().flatten().chain(raw.filter(|_| !parsed));
    let ids = std::cell::LazyCell::new(|| {
        listed()
            .flat_map(Json::items)
            .map(|call| call.word("id"))
            .collect::<HashSet<_>>()
    });
    reader.content(content, |reader, item| {
        let own = unwrapped(item);
        let kind = own.word("type");
        let is_call = matches!(
            &*kind,
            "tool_use"
                | "tool_call"
                | "tool_call_chunk"
                | "invalid_tool_call"
                | "function_call"
                | "custom_tool_call"
        );
        let inner = if is_call {
            Some(own)
        } else {
            own.get("toolUse").filter(|it| !it.has("type"))
        };
        let Some(call) = inner else {
            return block(reader, item);
        };
        let id = call.any(&["call_id", "id", "toolUseId"]);
        let is_listed = ids.contains(&id.map(Json::text).unwrap_or_default());
        // A chunk is not sent, whether it has been put together or not.
        let kind = if is_listed || kind == "tool_call_chunk" {
            Kind::Mirror
        } else {
            Kind::Call
        };
        reader.wrapped(item, |reader| {
            reader
                .add(kind, own)
                .link(id)
                .name(call.get("name"))
                .body(call.any(&["input", "args", "arguments"]));
        });
        Ok(())
    })?;
    // Where the first version of langchain-openai keeps the items of Responses.
    let outputs = kept_apart("tool_outputs").into_iter().flat_map(Json::items);
    for item in kept_apart("reasoning")
        .into_iter()
        .chain(outputs)
        .filter(|it| it.is_object())
    {
        block(reader, item)?;
    }
    listed().try_for_each(|list| openai_chat::calls(reader, list, Kind::Call))?;
    match (raw, kept_apart("function_call")) {
        (Some(raw), _) if parsed => openai_chat::calls(reader, raw, Kind::Mirror)?,
        (None, Some(call)) if !parsed => openai_chat::legacy_call(reader, call),
        _ => {}
    }
    Ok(role)
}

/// Whether `SummarizationMiddleware` wrote it.
fn is_summary(source: Option<Json>) -> bool {
    source.is_some_and(|it| it.is("summarization"))
}

fn unwrapped(block: Json) -> Json {
    let value = block
        .get("value")
        .filter(|it| it.is_object() && block.word("type") == "non_standard");
    value.unwrap_or(block)
}

fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    reader.wrapped(block, |reader| own_block(reader, unwrapped(block)))
}

/// Content holds LangChain's standard blocks, or any provider's own, which its dialect reads.
fn own_block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "" => return bedrock::block(reader, block, Role::Human),
        "reasoning" => {
            _ = reader
                .add(Kind::Thinking, block)
                .id(block.path(&["extras", "signature"]))
                .body(block.any(&["reasoning", "summary"]))
        }
        "reasoning_content" => {
            let inner = block.get("reasoning_content").unwrap_or(block);
            reader
                .add(Kind::Thinking, block)
                .id(inner.get("signature"))
                .body(inner.get("text"));
        }
        "image" if !block.has("source") => {
            _ = reader
                .add(Kind::Image, block)
                .body(block.any(&["base64", "data", "url"]))
        }
        "audio" | "video" | "media" | "file_data" => _ = reader.add(Kind::Attachment, block),
        "text-plain" | "json" | "guard_content" | "non_standard" | "function_call_signature" => {
            _ = reader.add(Kind::Other, block)
        }
        "image_url" | "file" | "input_audio" | "video_url" | "document_url" | "refusal" => {
            return openai_chat::block(reader, block);
        }
        "input_text" | "output_text" | "input_image" | "input_file" | "computer_screenshot" => {
            return openai_responses::block(reader, block);
        }
        kind if reader.is_inside()
            && (kind == "tool_result" || openai_responses::is_own_item(kind)) =>
        {
            _ = reader.add(Kind::Other, block)
        }
        "server_tool_call" | "server_tool_call_chunk" | "executable_code" => {
            _ = reader.add(Kind::ServerCall, block).id(block.get("id"))
        }
        "server_tool_result" | "server_tool_call_result" | "code_execution_result" => {
            _ = reader
                .add(Kind::ServerResult, block)
                .id(block.any(&["tool_call_id", "tool_use_id"]))
        }
        kind if openai_responses::is_own_item(kind) => {
            return openai_responses::read(reader, block).map(drop);
        }
        _ => return anthropic::block(reader, block),
    }
    Ok(())
}

fn link(history: &mut History) {
    openai_chat::link(history);
    settle_in_place(history);
    links::pin_results_if_stateful(history);
    anthropic::tie_running_calls(history);
    links::tie_server_results(history, |call| {
        anthropic::caller(call.get("extras").unwrap_or(call))
    });
    openai_responses::tie_dependants(history);
    links::hide_unpaired_optionals(history);
}

/// An output in the model's own message was made by the server, and needs no reply.
fn settle_in_place(history: &mut History) {
    let is_in_place = |(index, _, part): &(usize, usize, &ReadPart)| {
        part.kind == Kind::Result && history.role(*index) == Some(Role::Ai)
    };
    let settled: HashSet<_> = history
        .all_parts()
        .filter(is_in_place)
        .map(|(index, _, part)| (index, part.id_text()))
        .collect();
    if settled.is_empty() {
        return;
    }
    for (index, message) in history.messages.iter().enumerate() {
        for part in &mut history.parts[message.part_range()] {
            if matches!(part.kind, Kind::Call | Kind::Result)
                && settled.contains(&(index, part.id_text()))
            {
                (part.kind, part.link) = (Kind::Other, NONE);
            }
        }
    }
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    anthropic::wrapped_rules(review);
    if history.recipient().is_claude() {
        cache::anthropic_rules(review);
        for index in 0..history.len() {
            claude::thinking_rules(review, index, |part| {
                part.own().word("type").ends_with("thinking")
            });
        }
    }
}
