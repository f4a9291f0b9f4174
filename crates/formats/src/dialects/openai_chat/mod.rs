//! OpenAI Chat Completions.

mod api;
mod rules;

use trimcheck_cases::Feature::{ManySystem, MidSystem, System};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part};
use trimcheck_json::template::{fill, filled, item};
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::Role;

pub(super) use self::api::{WORDS, name_flaw};
pub(super) use self::rules::arguments_rule;
use super::{Dialect, Signal, echoed, has_block, steps};
use crate::history::{History, Kind, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Demand, Stance};
use crate::rules::calls::{CallRules, may_be_template};
use crate::rules::comparison;

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: false,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        id_style: IdStyle::OPENAI,
        holds: Features::from_slice(&[ManySystem, MidSystem, System]),
    },
    is_framework: false,
    api: api::API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"], &["functions"]],
    schema: &[&["response_format", "json_schema"]],
    id_keys: ["id", "tool_call_id"],
    prompt_templates: None,
    telltales: &["tool_calls", "tool_call_id"],
    unsent: &[],
    pins_under: &[],
    humans_under: &["role", "type"],
    signal,
    body_signal: |body| {
        Signal::of(
            body.has("functions") || body.list("tools").any(|tool| tool.has("function")),
            false,
        )
    },
    read,
    link,
    rules: rules::rules,
    author: |message| message.get("name"),
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: rules::each_call,
    },
    on_empty: |request| {
        let is_known = request.recipient.is_openai() || request.recipient.is_mistral();
        (Stance::rejected_if(is_known), "empty array")
    },
    since: comparison::thinking,
    compose,
    message_like: None,
    placeholder,
    results_message: ["", ""],
};

const RESULT: &str = r#"{"role":"tool","tool_call_id":$,"content":$}"#;

/// A call without an id is answered by its tool's name.
fn placeholder(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    Some(match call.id() {
        Some(id) => filled(RESULT, &[&id.text(), text]),
        None => {
            let name = echoed(call.block.get("function").unwrap_or(call.block), &["name"]);
            filled(r#"{"role":"tool",%"content":$}"#, &[&name, text])
        }
    })
}

pub(super) const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("tool", Role::Tool),
    ("system", Role::System),
    ("developer", Role::System),
    ("function", Role::Tool),
];

const FIELDS: &[&str] = &[
    "role",
    "content",
    "tool_calls",
    "tool_call_id",
    "name",
    "tool_name",
    "function_call",
    "refusal",
    "audio",
    "prefix",
    "reasoning_content",
    "reasoning",
    "reasoning_details",
];

fn signal(message: Json) -> Signal {
    let role = message.word("role");
    let has_calls = message.list("tool_calls").any(|call| !call.has("args"));
    let is_result = role == "function"
        || (role == "tool"
            && (message.has("tool_call_id")
                || !message.get("content").is_some_and(Json::is_array)));
    let proof = !role.is_empty() && (has_calls || is_result || message.has("function_call"));
    Signal::of(
        proof,
        !role.is_empty() && has_block(message, &["image_url", "input_audio"]),
    )
}

pub(super) fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, ROLES)?;
    reader.account_for(message, FIELDS)?;
    let content = message.get("content");
    if role == Role::Tool {
        if message.get("role").is_some_and(|role| role.is("function")) {
            reader.add(Kind::LegacyResult, message);
        } else {
            reader
                .add(Kind::Result, message)
                .link(message.get("tool_call_id").filter(|id| !id.is_empty()))
                .name(message.any(&["name", "tool_name"]));
        }
        reader.inside(|reader| reader.content(content, block))?;
        return Ok(role);
    }
    reader.content(content, block)?;
    // One pass over the keys, since most messages have none of these.
    for (key, value) in message.members().filter(|(_, value)| !value.is_null()) {
        if key.is_key("tool_calls") {
            calls(reader, value, Kind::Call)?;
        } else if key.is_key("function_call") {
            legacy_call(reader, value);
        } else if key.is_key("reasoning_content") || (key.is_key("reasoning") && value.is_string())
        {
            reader.add(Kind::Thinking, value).body(Some(value));
        } else if key.is_key("reasoning_details") && !value.is_empty() {
            reader.add(Kind::Thinking, value);
        } else if key.is_key("refusal") {
            reader.value(value);
        } else if key.is_key("parts") || key.is_key("toolInvocations") {
            return Err(format!("has {}, which this format lacks", key.raw()));
        }
    }
    Ok(role)
}

pub(super) fn calls<'t>(reader: &mut Reader<'t>, list: Json<'t>, kind: Kind) -> Read<()> {
    if !list.is_array() {
        return Err(format!(
            "has {} for `tool_calls`, not an array",
            list.kind()
        ));
    }
    for call in list.items() {
        if !call.is_object() {
            return Err(format!("has {} among its calls", call.kind()));
        }
        let tool = call
            .get("function")
            .or_else(|| call.get("custom"))
            .unwrap_or(call);
        let (id, arguments) = (
            call.get("id").filter(|id| !id.is_empty()),
            tool.any(&["arguments", "input", "args"]),
        );
        reader
            .add(kind, call)
            .link(id)
            .name(tool.get("name"))
            .body(arguments);
    }
    Ok(())
}

pub(super) fn legacy_call<'t>(reader: &mut Reader<'t>, call: Json<'t>) {
    reader
        .add(Kind::LegacyCall, call)
        .name(call.get("name"))
        .body(call.get("arguments"));
}

pub(super) fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "text" => reader.text(block, "text"),
        "refusal" => reader.text(block, "refusal"),
        "image_url" => {
            _ = reader.add(Kind::Image, block).body(
                block
                    .get("image_url")
                    .map(|image| image.get("url").unwrap_or(image)),
            )
        }
        "image" if block.has("image") => {
            _ = reader.add(Kind::Image, block).body(block.get("image"))
        }
        "file" | "input_audio" | "audio_url" | "document_url" | "video_url" | "input_video" => {
            _ = reader.add(Kind::Attachment, block)
        }
        // Mistral's own.
        "thinking"
            if !block.get("signature").is_some_and(Json::is_string)
                || block.list("thinking").next().is_some() =>
        {
            _ = reader
                .add(Kind::Thinking, block)
                .body(block.get("thinking"))
        }
        "reference" | "tool_reference" | "resource" | "resource_link" => {
            _ = reader.add(Kind::Other, block)
        }
        _ => return reader.unknown(block),
    }
    Ok(())
}

pub(super) fn link(history: &mut History) {
    let takes_names = may_be_template(history.recipient());
    let is_loose = |part: &ReadPart| match part.kind {
        Kind::Call => part.id().is_none(),
        Kind::Result => takes_names && part.id().is_none() && part.block.has("tool_name"),
        _ => false,
    };
    if history.parts.iter().any(is_loose) {
        steps::pair_by_position(history, is_loose);
    }
    let follows_user = history.recipient().stance(Demand::SystemAfterUser) != Stance::Accepted;
    for index in 1..history.len() {
        history.messages[index].joins |= match history.messages[index].role {
            Role::Tool => {
                history.holds(index, Kind::LegacyResult)
                    && history.holds(index - 1, Kind::LegacyCall)
            }
            // Mistral takes a system message only after a user message, or in the system prompt.
            Role::System => {
                follows_user
                    && (history.messages[index - 1].joins
                        || matches!(history.role(index - 1), Some(Role::Human | Role::Summary)))
            }
            _ => false,
        };
    }
}

pub(super) const TEXT_PART: &str = r#"{"type":"text","text":$}"#;
pub(super) const IMAGE_PART: &str =
    r#"{"type":"image_url","image_url":{"url":"data:image/png;base64,%"}}"#;

fn compose(draft: &Draft, out: &mut String) {
    const CALL: &str = r#"{"id":$,"type":"function","function":{"name":$,"arguments":$}}"#;
    const LISTED: &str = r#"{"role":"tool","tool_call_id":$,"content":[{"type":"text","text":$}]}"#;
    let (mut words, mut parts) = (None, "[".to_owned());
    let (mut reasoning, mut calls, mut is_listed) =
        (String::new(), "[".to_owned(), draft.is_listed);
    for part in &draft.parts {
        match part {
            Part::Result(it) => {
                return fill(
                    out,
                    if is_listed { LISTED } else { RESULT },
                    &[&it.id, &it.text],
                );
            }
            Part::Text(text) => {
                is_listed |= words.replace(text).is_some();
                item(&mut parts, TEXT_PART, &[text]);
            }
            Part::Image => {
                is_listed = true;
                item(&mut parts, IMAGE_PART, &[Draft::PNG]);
            }
            Part::Thinking(text) => fill(&mut reasoning, r#","reasoning_content":$"#, &[text]),
            Part::Call(call) => item(&mut calls, CALL, &call.fields()),
            Part::ServerTool | Part::Compaction(_) => {}
            Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    let content = match words {
        _ if is_listed && parts != "[" => parts + "]",
        Some(text) => quoted(text),
        None => "null".into(),
    };
    let role = super::role_name(draft.role, "assistant");
    fill(
        out,
        r#"{"role":"%","content":%%"#,
        &[role, &content, &reasoning],
    );
    if calls != "[" {
        fill(out, r#","tool_calls":%]"#, &[&calls]);
    }
    out.push('}');
}
