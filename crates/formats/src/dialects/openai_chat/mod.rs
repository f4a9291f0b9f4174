//! OpenAI Chat Completions.

mod rules;

use trimcheck_cases::Feature::{ManySystem, MidSystem, System};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part};
use trimcheck_json::template::{fill, filled, item};
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::Role;

pub(super) use self::rules::{WORDS, arguments_rule};
use super::{Dialect, Signal, has_block};
use crate::history::{History, Kind};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::Stance;
use crate::rules::calls::CallRules;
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
    api: rules::API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"], &["functions"]],
    schema: &[&["response_format", "json_schema"]],
    id_keys: ["id", "tool_call_id"],
    reads_tool_calls: true,
    telltales: &["tool_calls", "tool_call_id"],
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
    on_empty: |_| (Stance::Unsure, ""),
    since: comparison::thinking,
    compose,
    user_like: None,
    failure: |call, _, text| Some(filled(RESULT, &[&call.id_text(), text])),
    results_message: ["", ""],
};

const RESULT: &str = r#"{"role":"tool","tool_call_id":$,"content":$}"#;

pub(super) const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("tool", Role::Tool),
    ("system", Role::System),
    ("developer", Role::System),
    ("function", Role::Tool),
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
    let content = message.get("content");
    if role == Role::Tool {
        if message.get("role").is_some_and(|role| role.is("function")) {
            reader.add(Kind::LegacyResult, message);
        } else {
            reader
                .add(Kind::Result, message)
                .link(message.get("tool_call_id"));
        }
        reader.inside(|reader| reader.content(content, block))?;
        return Ok(role);
    }
    reader.content(content, block)?;
    // One pass over the keys, since most messages have none of these.
    for (key, value) in message.members().filter(|(_, value)| !value.is_null()) {
        if key.is("tool_calls") {
            calls(reader, value, Kind::Call)?;
        } else if key.is("function_call") {
            legacy_call(reader, value);
        } else if key.is("reasoning_content") {
            reader.add(Kind::Thinking, value).body(Some(value));
        } else if key.is("refusal") {
            reader.value(value);
        } else if key.is("parts") || key.is("toolInvocations") {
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
        let (id, arguments) = (call.get("id"), tool.any(&["arguments", "input", "args"]));
        if call.member("id").is_none() && tool.get("arguments").is_some_and(Json::is_object) {
            return Err("has calls in the id-less format of Ollama and chat templates, which is not supported".into());
        }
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
        "file" | "input_audio" | "document_url" | "video_url" => {
            _ = reader.add(Kind::Attachment, block)
        }
        _ => _ = reader.add(Kind::Other, block),
    }
    Ok(())
}

pub(super) fn link(history: &mut History) {
    let mistral = history.recipient().is_mistral();
    for index in 1..history.len() {
        history.messages[index].joins = match history.messages[index].role {
            Role::Tool => {
                history.holds(index, Kind::LegacyResult)
                    && history.holds(index - 1, Kind::LegacyCall)
            }
            // Mistral takes a system message only after a user message, or in the system prompt.
            Role::System => {
                mistral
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
