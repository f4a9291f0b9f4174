//! Amazon Bedrock Converse. A block is an object with one key, and the model's own rules hold too.

mod rules;

use trimcheck_cases::Feature::{CacheMarkers, ErrorResults, Mixed, ServerTools, Thinking};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::template::{fill, filled, item};
use trimcheck_json::{Json, KeyCase};
use trimcheck_oracle::Role;

use super::{Dialect, Signal, claude, links};
use crate::history::{History, Kind};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::Stance;
use crate::rules::calls::CallRules;
use crate::rules::comparison;

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: true,
        split_calls: false,
        reasoning_items: false,
        empty_text: false,
        id_style: IdStyle("tooluse_", 22),
        holds: Features::from_slice(&[CacheMarkers, ErrorResults, Mixed, ServerTools, Thinking]),
    },
    is_framework: false,
    api: rules::API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["toolConfig", "tools"]],
    schema: &[&["outputConfig", "textFormat"]],
    id_keys: ["toolUseId", "toolUseId"],
    prompt_templates: Some([r#"[{"text":$}]"#, r#"{"text":$}"#]),
    telltales: &["toolUse", "toolResult", "toolUseId"],
    unsent: &[],
    pins_under: &["content"],
    humans_under: &[],
    signal,
    body_signal: |body| {
        // Other servers have a `model_id`.
        let has_model = body.members().any(|(key, _)| key.is("modelId"));
        let has_config = body.any(&["toolConfig", "inferenceConfig"]).is_some();
        Signal::of(body.has("messages") && (has_model || has_config), false)
    },
    read,
    link,
    rules: rules::rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: rules::each_call,
    },
    on_empty: |_| (Stance::Unsure, ""),
    since: comparison::thinking,
    compose,
    message_like: None,
    placeholder: |call, _, text| Some(filled(RESULT, &[&call.id_text(), text])),
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

const RESULT: &str = r#"{"toolResult":{"toolUseId":$,"content":[{"text":$}]}}"#;

const FIELDS: &[&str] = &["role", "content"];

fn signal(message: Json) -> Signal {
    let has = |keys| {
        message.has("role")
            && message
                .list("content")
                .any(|block| !block.has("type") && block.any(keys).is_some())
    };
    let is_turn = message.word("role") != "tool";
    Signal::of(
        has(&["toolUse", "toolResult"]),
        is_turn
            && has(&[
                "text",
                "image",
                "document",
                "video",
                "reasoningContent",
                "cachePoint",
                "audio",
                "guardContent",
            ]),
    )
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, super::anthropic::ROLES)?;
    reader.account_for(message, FIELDS)?;
    reader
        .content(message.get("content"), |reader, item| {
            block(reader, item, role)
        })
        .map(|()| role)
}

/// A block should have one member, but a second one must not pass unread.
pub(super) fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>, role: Role) -> Read<()> {
    let mut is_listed = false;
    for (key, inner) in block.members().filter(|(_, inner)| !inner.is_null()) {
        is_listed |= member(
            reader,
            block,
            (&KeyCase::Camel.spell(&key.text()), inner),
            role,
        )?;
    }
    if is_listed {
        Ok(())
    } else {
        reader.unknown(block)
    }
}

/// False if `key` is not listed.
fn member<'t>(
    reader: &mut Reader<'t>,
    block: Json<'t>,
    (key, inner): (&str, Json<'t>),
    role: Role,
) -> Read<bool> {
    match key {
        "text" => reader.text(block, "text"),
        "image" => {
            _ = reader
                .add(Kind::Image, block)
                .body(inner.path(&["source", "bytes"]))
        }
        "document"
            if inner
                .path(&["source", "text"])
                .or(inner.path(&["source", "content"]))
                .is_some() =>
        {
            _ = reader.add(Kind::Other, block)
        }
        "document" | "video" | "audio" => _ = reader.add(Kind::Attachment, block),
        "json" if reader.is_inside() => _ = reader.add(Kind::Data, block).body(Some(inner)),
        "guardContent" | "citationsContent" | "searchResult" => _ = reader.add(Kind::Other, block),
        "cachePoint" => _ = reader.add(Kind::Marker, block),
        _ if reader.is_inside() => return Ok(false),
        "toolUse" if inner.word("type") == "server_tool_use" => {
            _ = reader
                .add(Kind::ServerCall, block)
                .id(inner.get("toolUseId"))
        }
        "toolUse" => {
            _ = reader
                .add(Kind::Call, block)
                .link(inner.get("toolUseId"))
                .name(inner.get("name"))
                .body(inner.get("input"))
        }
        "toolResult" if role == Role::Ai => {
            _ = reader
                .add(Kind::ServerResult, block)
                .id(inner.get("toolUseId"))
        }
        "toolResult" => {
            reader.add(Kind::Result, block).link(inner.get("toolUseId"));
            let nested = |reader: &mut Reader<'t>, item| self::block(reader, item, role);
            reader.inside(|reader| reader.content(inner.get("content"), nested))?;
        }
        "reasoningContent" => {
            let signature = inner
                .path(&["reasoningText", "signature"])
                .or(inner.get("redactedContent"));
            reader
                .add(Kind::Thinking, block)
                .id(signature)
                .body(inner.path(&["reasoningText", "text"]));
        }
        "toolAddition" | "toolRemoval" => {
            reader.pin();
            reader.add(Kind::Other, block);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn link(history: &mut History) {
    links::tie_server_results(history, |_| None);
    claude::join_neighbours(history);
}

fn compose(draft: &Draft, out: &mut String) {
    const THINKING: &str = r#"{"reasoningContent":{"reasoningText":{"text":$,"signature":$}}}"#;
    const SERVER_TOOL: &str = r#"{"toolUse":{"toolUseId":"srvtooluse_%","name":"nova_code_interpreter","input":{"snippet":"1"},"type":"server_tool_use"}},{"toolResult":{"toolUseId":"srvtooluse_%","content":[{"text":"1"}]}}"#;
    const IMAGE: &str = r#"{"image":{"format":"png","source":{"bytes":$}}}"#;
    const CALL: &str = r#"{"toolUse":{"toolUseId":$,"name":$,"input":%}}"#;
    let role = super::role_name(draft.role, "assistant");
    fill(out, r#"{"role":"%","content":["#, &[role]);
    for part in &draft.parts {
        match part {
            Part::Thinking(text) => item(out, THINKING, &[text, &draft.signature()]),
            Part::ServerTool => item(out, SERVER_TOOL, &[&*draft.serial.to_string(); 2]),
            Part::Result(it) => {
                item(
                    out,
                    r#"{"toolResult":{"toolUseId":$,"content":[{"text":$}"#,
                    &[&it.id, &it.text],
                );
                match it.status {
                    ResultStatus::Failed => out.push_str(r#"],"status":"error"}}"#),
                    _ if it.has_image => fill(out, ",%]}}", &[&filled(IMAGE, &[Draft::PNG])]),
                    _ => out.push_str("]}}"),
                }
            }
            Part::Image => item(out, IMAGE, &[Draft::PNG]),
            Part::Text(text) => item(out, r#"{"text":$}"#, &[text]),
            Part::Call(call) => item(out, CALL, &call.fields()),
            Part::Compaction(_) | Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    if draft.has_cache_marker {
        item(out, r#"{"cachePoint":{"type":"default"}}"#, &[]);
    }
    out.push_str("]}");
}
