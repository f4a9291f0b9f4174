//! Anthropic Messages. The API merges consecutive messages of one role before it checks them.

mod rules;

use foldhash::HashMap;
use trimcheck_cases::Feature::{
    CacheMarkers, Compaction, ErrorResults, Mixed, ServerTools, Thinking,
};
use trimcheck_cases::{Draft, DraftResult, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;

pub(super) use self::rules::wrapped_rules;
use super::{Dialect, Signal, claude, echoed, links, openai_chat::TEXT_PART};
use crate::history::{History, Kind, NONE};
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
        id_style: IdStyle("toolu_01", 22),
        holds: Features::from_slice(&[
            CacheMarkers,
            Compaction,
            ErrorResults,
            Mixed,
            ServerTools,
            Thinking,
        ]),
    },
    is_framework: false,
    api: rules::API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"]],
    schema: &[&["output_config", "format"], &["output_format"]],
    id_keys: ["id", "tool_use_id"],
    prompt_templates: Some(["$", TEXT_PART]),
    telltales: &["tool_use", "tool_result", "tool_use_id"],
    unsent: &[],
    pins_under: &["content", "output_config", "outputConfig"],
    humans_under: &[],
    signal,
    body_signal: |body| {
        let proof = body.has("anthropic_version")
            || body.list("tools").any(|tool| tool.has("input_schema"));
        Signal::of(
            proof,
            body.has("system") && !body.has("prompt") && !body.has("maxOutputTokens"),
        )
    },
    read,
    link,
    rules: rules::rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Rejected,
        needs_ids: true,
        each: rules::each_call,
    },
    on_empty: |_| (Stance::Rejected, "at least one message is required"),
    since: comparison::thinking,
    compose,
    message_like: None,
    placeholder: |call, _, text| {
        Some(filled(
            r#"{"type":"tool_result","tool_use_id":$,%"content":$}"#,
            &[
                &call.id_text(),
                &echoed(call.own(), &["toolset_name"]),
                text,
            ],
        ))
    },
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

pub(super) const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("system", Role::System),
];

const FIELDS: &[&str] = &["role", "content", "output_config", "clear_at"];

fn signal(message: Json) -> Signal {
    if !message.has("role") {
        return Signal::None;
    }
    let is_own = |block: Json| {
        (block.has("type") && block.any(&["source", "signature"]).is_some())
            || matches!(&*block.word("type"), "redacted_thinking" | "compaction")
    };
    let pairs = |block: Json| {
        let kind = block.word("type");
        matches!(
            &*kind,
            "tool_use" | "tool_result" | "server_tool_use" | "mcp_tool_use"
        ) || SERVER_RESULTS.contains(&&*kind)
    };
    Signal::of(
        message.list("content").any(pairs),
        message.has("output_config") || message.list("content").any(is_own),
    )
}

const SERVER_RESULTS: &[&str] = &[
    "advisor_tool_result",
    "bash_code_execution_tool_result",
    "code_execution_tool_result",
    "mcp_tool_result",
    "text_editor_code_execution_tool_result",
    "tool_search_tool_result",
    "web_fetch_tool_result",
    "web_search_tool_result",
];

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, ROLES)?;
    reader.account_for(message, FIELDS)?;
    if message
        .get("output_config")
        .is_some_and(|it| it.values().any(|value| !value.is_null()))
    {
        reader.pin();
    }
    reader.content(message.get("content"), block).map(|()| role)
}

pub(super) fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "text" => reader.text(block, "text"),
        "image" => {
            _ = reader
                .add(Kind::Image, block)
                .body(block.path(&["source", "data"]))
        }
        "document" => match block
            .get("source")
            .filter(|source| matches!(&*source.word("type"), "text" | "content"))
        {
            Some(source) => {
                _ = reader
                    .add(Kind::Other, block)
                    .body(source.any(&["data", "content"]))
            }
            None => _ = reader.add(Kind::Attachment, block),
        },
        "search_result" | "tool_reference" | "browser_state" | "container_upload"
        | "mcp_tool_listing" | "fallback" => _ = reader.add(Kind::Other, block),
        _ if reader.is_inside() => return reader.unknown(block),
        "tool_use" => {
            _ = reader
                .add(Kind::Call, block)
                .link(block.get("id"))
                .name(block.get("name"))
                .body(block.get("input"))
        }
        "tool_result" => {
            reader
                .add(Kind::Result, block)
                .link(block.get("tool_use_id"));
            return reader.inside(|reader| reader.content(block.get("content"), self::block));
        }
        "thinking" => {
            _ = reader
                .add(Kind::Thinking, block)
                .id(block.get("signature"))
                .body(block.get("thinking"))
        }
        "redacted_thinking" => _ = reader.add(Kind::Thinking, block).id(block.get("data")),
        "server_tool_use" | "mcp_tool_use" => {
            _ = reader.add(Kind::ServerCall, block).id(block.get("id"))
        }
        "compaction" => {
            reader.pin();
            reader
                .add(Kind::Compaction, block)
                .id(block.get("signature"))
                .body(block.get("content"));
        }
        "tool_addition" | "tool_removal" => {
            reader.pin();
            reader.add(Kind::Other, block);
        }
        kind if SERVER_RESULTS.contains(&kind) => {
            _ = reader
                .add(Kind::ServerResult, block)
                .id(block.get("tool_use_id"))
        }
        _ => return reader.unknown(block),
    }
    Ok(())
}

fn link(history: &mut History) {
    if history
        .request
        .path(&["thread", "type"])
        .is_some_and(|kind| kind.is("continue"))
    {
        links::pin_results_of_stored_calls(history);
    }
    tie_running_calls(history);
    links::tie_server_results(history, caller);
    links::join_after_calls(history, |_, _| true);
    claude::join_neighbours(history);
}

/// The id of the server call whose code made this call.
pub(super) fn caller(call: Json) -> Option<Json> {
    call.path(&["caller", "tool_id"])
}

/// After a result with `status: "running"`, later results for the call are updates, not duplicates.
pub(super) fn tie_running_calls(history: &mut History) {
    let is_running = |result: Json| result.word("status") == "running";
    if !history
        .parts
        .iter()
        .any(|part| part.kind == Kind::Result && is_running(part.own()))
    {
        return;
    }
    let mut running = HashMap::default();
    let mut spans = Vec::new();
    for matched in Vec::from_iter(history.matches()) {
        let (result, Some(call)) = (matched.result, matched.call) else {
            continue;
        };
        if let Some(previous) = running.remove(&call.at) {
            history.parts[result.at].link = NONE;
            spans.push((previous, result.index));
        }
        if is_running(history.parts[result.at].own()) {
            running.insert(call.at, result.index);
        }
    }
    history.tie(spans);
}

const IMAGE: &str =
    r#"{"type":"image","source":{"type":"base64","media_type":"image/png","data":$}}"#;

fn compose(draft: &Draft, out: &mut String) {
    const THINKING: &str = r#"{"type":"thinking","thinking":$,"signature":$}"#;
    const SERVER_TOOL: &str = r#"{"type":"server_tool_use","id":"srvtoolu_%","name":"web_search","input":{"query":"news"}},{"type":"web_search_tool_result","tool_use_id":"srvtoolu_%","content":[]}"#;
    const CALL: &str = r#"{"type":"tool_use","id":$,"name":$,"input":%}"#;
    let role = match draft.parts.first() {
        Some(Part::Compaction(_)) => "assistant",
        _ => super::role_name(draft.role, "assistant"),
    };
    if let Some(text) = draft
        .plain_text()
        .filter(|_| role != "assistant" && !draft.has_cache_marker)
    {
        return fill(out, r#"{"role":"%","content":$}"#, &[role, text]);
    }
    fill(out, r#"{"role":"%","content":["#, &[role]);
    for part in &draft.parts {
        match part {
            Part::Thinking(text) => item(out, THINKING, &[text, &draft.signature()]),
            Part::ServerTool => item(out, SERVER_TOOL, &[&*draft.serial.to_string(); 2]),
            Part::Result(result) => compose_result(result, draft.is_listed, out),
            Part::Text(text) => item(out, TEXT_PART, &[text]),
            Part::Image => item(out, IMAGE, &[Draft::PNG]),
            Part::Compaction(text) => item(out, r#"{"type":"compaction","content":$}"#, &[text]),
            Part::Call(call) => item(out, CALL, &call.fields()),
            Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    if draft.has_cache_marker {
        mark_for_cache(out);
    }
    out.push_str("]}");
}

/// NumberSet the block that `out` ends in.
pub(super) fn mark_for_cache(out: &mut String) {
    if out.ends_with('}') {
        out.insert_str(out.len() - 1, r#","cache_control":{"type":"ephemeral"}"#);
    }
}

fn compose_result(result: &DraftResult, is_listed: bool, out: &mut String) {
    item(
        out,
        r#"{"type":"tool_result","tool_use_id":$,"#,
        &[&result.id],
    );
    if result.status == ResultStatus::Failed {
        out.push_str(r#""is_error":true,"#);
    }
    // An error may hold nothing but text.
    let has_image = result.has_image && result.status == ResultStatus::Done;
    if !is_listed && !has_image {
        return fill(out, r#""content":$}"#, &[&result.text]);
    }
    out.push_str(r#""content":["#);
    item(out, TEXT_PART, &[&result.text]);
    if has_image {
        item(out, IMAGE, &[Draft::PNG]);
    }
    out.push_str("]}");
}
