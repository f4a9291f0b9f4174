//! LangChain's serialized messages: `messages_to_dict`, `dumpd`, `model_dump`, and their JS twins.

use foldhash::HashSet;
use trimcheck_cases::Feature::{
    CacheMarkers, ErrorResults, InvalidCalls, ManySystem, MidSystem, System, Thinking,
};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;

use super::{Dialect, Signal, UNKNOWN_API, anthropic, openai_chat};
use crate::error::excerpt;
use crate::history::{Kind, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Stance};
use crate::rules::calls::{CallRules, name_rule};
use crate::rules::comparison;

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
    reads_tool_calls: true,
    telltales: &["messages_from_dict", "mapStoredMessagesToChatMessages"],
    signal: |message| Signal::of(class_of(message).is_some(), false),
    body_signal: |_| Signal::None,
    read,
    link: openai_chat::link,
    rules: |_| {},
    author: |message| fields_of(message).get("name"),
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: |review, index, call| name_rule(review, index, call, ""),
    },
    on_empty: |_| (Stance::Unsure, ""),
    since: comparison::thinking,
    compose,
    user_like: Some(human_like),
    failure,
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
    Some(
        match name.trim_end_matches("Chunk").trim_end_matches("Message") {
            "human" | "Human" => Class::Of(Role::Human),
            "ai" | "AI" => Class::Of(Role::Ai),
            "system" | "System" => Class::Of(Role::System),
            "tool" | "Tool" => Class::Of(Role::Tool),
            "function" | "Function" => Class::Function,
            "chat" | "Chat" | "generic" => Class::Chat,
            "remove" | "Remove" => Class::Remove,
            _ => return None,
        },
    )
}

/// The object that holds a message's fields.
fn fields_of(message: Json) -> Json {
    message
        .any(&["data", "kwargs"])
        .filter(|fields| fields.is_object())
        .unwrap_or(message)
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let Some(class) = class_of(message) else {
        // LangChain takes OpenAI's dicts among its own messages.
        return match message.get("type") {
            Some(kind) if !message.has("role") => {
                Err(format!("has the unknown type {}", excerpt(kind.raw())))
            }
            _ => openai_chat::read(reader, message),
        };
    };
    let fields = fields_of(message);
    let content = fields.get("content");
    let role = match class {
        Class::Of(Role::Tool) | Class::Function => {
            if class == Class::Function {
                reader.add(Kind::LegacyResult, message);
            } else {
                reader
                    .add(Kind::Result, message)
                    .link(fields.get("tool_call_id"));
            }
            return reader
                .inside(|reader| reader.content(content, block))
                .map(|()| Role::Tool);
        }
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
    let lists = ["tool_calls", "invalid_tool_calls"]
        .map(|key| fields.get(key).filter(|list| !list.is_empty()));
    let raw = fields
        .path(&["additional_kwargs", "tool_calls"])
        .filter(|list| !list.is_empty());
    let parsed = lists.iter().any(Option::is_some);
    let listed = || lists.into_iter().flatten().chain(raw.filter(|_| !parsed));
    let ids = std::cell::LazyCell::new(|| {
        listed()
            .flat_map(Json::items)
            .map(|call| call.word("id"))
            .collect::<HashSet<_>>()
    });
    reader.content(content, |reader, item| {
        if !matches!(
            &*item.word("type"),
            "tool_use" | "tool_call" | "invalid_tool_call" | "function_call"
        ) {
            return block(reader, item);
        }
        let id = item.any(&["call_id", "id"]);
        let kind = if ids.contains(&id.map(Json::text).unwrap_or_default()) {
            Kind::Mirror
        } else {
            Kind::Call
        };
        reader
            .add(kind, item)
            .link(id)
            .name(item.get("name"))
            .body(item.any(&["input", "args", "arguments"]));
        Ok(())
    })?;
    listed().try_for_each(|list| openai_chat::calls(reader, list, Kind::Call))?;
    match (raw, fields.path(&["additional_kwargs", "function_call"])) {
        (Some(raw), _) if parsed => openai_chat::calls(reader, raw, Kind::Mirror)?,
        (None, Some(call)) if !parsed => openai_chat::legacy_call(reader, call),
        _ => {}
    }
    Ok(role)
}

/// Content holds LangChain's standard blocks, or any provider's own.
fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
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
        "audio" | "video" | "media" => _ = reader.add(Kind::Attachment, block),
        "image_url" | "file" | "input_audio" | "refusal" => {
            return openai_chat::block(reader, block);
        }
        _ => return anthropic::block(reader, block),
    }
    Ok(())
}

/// Writes a message of this type and class in the form that `model` has.
fn in_form_of(model: Json, [kind, class]: [&str; 2], fields: &str) -> String {
    if model.has("lc") {
        let mut path: Vec<_> = model.list("id").map(|step| step.raw()).collect();
        path.pop();
        let path: String = path.iter().flat_map(|step| [step, ","]).collect();
        filled(
            r#"{"lc":1,"type":"constructor","id":[%$],"kwargs":{%}}"#,
            &[&path, class, fields],
        )
    } else if model.has("data") || class_of(model).is_none() {
        filled(r#"{"type":$,"data":{%}}"#, &[kind, fields])
    } else {
        filled(r#"{"type":$,%}"#, &[kind, fields])
    }
}

/// A user message in the form of the others, since each loader takes only its own.
fn human_like(model: Json, text: &str) -> String {
    in_form_of(
        model,
        ["human", "HumanMessage"],
        &filled(r#""content":$"#, &[text]),
    )
}

fn failure(call: &ReadPart, message: Json, text: &str) -> Option<String> {
    let fields = filled(
        r#""content":$,"tool_call_id":$,"status":"error""#,
        &[text, &call.id_text()],
    );
    Some(in_form_of(message, ["tool", "ToolMessage"], &fields))
}

fn compose(draft: &Draft, out: &mut String) {
    const CALL: &str = r#"{"type":"tool_call","id":$,"name":$,"args":%}"#;
    const INVALID: &str = r#","invalid_tool_calls":[{"type":"invalid_tool_call","id":$,"name":$,"args":$,"error":"not JSON"}]"#;
    let kind = match draft.role {
        Role::System => "system",
        Role::Human | Role::Summary => "human",
        Role::Ai => "ai",
        Role::Tool => "tool",
    };
    let head = r#"{"type":"%","data":{"type":"%","id":"m%","content":"#;
    fill(out, head, &[kind, kind, &draft.serial.to_string()]);
    // Content is a string, unless something other than one text makes it a list of blocks.
    let (mut words, mut blocks, mut is_listed) = (None, "[".to_owned(), draft.is_listed);
    let (mut calls, mut rest) = (r#","tool_calls":["#.to_owned(), String::new());
    for part in &draft.parts {
        let (mut text, mut has_image) = (None, false);
        match part {
            Part::Result(it) => {
                (text, has_image) = (Some(&it.text), it.has_image);
                fill(
                    &mut rest,
                    r#","name":$,"tool_call_id":$"#,
                    &[&it.name, &it.id],
                );
                rest.extend((it.status == ResultStatus::Failed).then_some(r#","status":"error""#));
            }
            Part::Thinking(text) => {
                is_listed = true;
                item(
                    &mut blocks,
                    r#"{"type":"reasoning","reasoning":$}"#,
                    &[text],
                );
            }
            Part::Text(own) => text = Some(own),
            Part::Image => has_image = true,
            Part::Call(call) if call.is_invalid => {
                let [id, name, arguments] = call.fields();
                rest = filled(INVALID, &[id, name, arguments.trim_end_matches('}')]);
            }
            Part::Call(call) => item(&mut calls, CALL, &call.fields()),
            Part::ServerTool | Part::Compaction(_) => {}
            Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
        if let Some(text) = text {
            is_listed |= words.replace(text).is_some();
            item(&mut blocks, openai_chat::TEXT_PART, &[text]);
        }
        if has_image {
            is_listed = true;
            item(&mut blocks, openai_chat::IMAGE_PART, &[Draft::PNG]);
        }
    }
    if draft.has_cache_marker && words.is_some() {
        is_listed = true;
        anthropic::mark_for_cache(&mut blocks);
    }
    match is_listed && blocks != "[" {
        true => fill(out, "%]%", &[&blocks, &rest]),
        false => fill(out, "$%", &[words.map_or("", String::as_str), &rest]),
    }
    if draft.role == Role::Ai {
        fill(out, "%]", &[&calls]);
    }
    out.push_str("}}");
}
