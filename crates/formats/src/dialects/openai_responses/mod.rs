//! OpenAI Responses: a flat list of items, some of whose partners the server may hold.

mod link;
mod rules;

use trimcheck_cases::Feature::{Compaction, ManySystem, MidSystem, System, Thinking};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;

pub(super) use self::link::tie_dependants;
use super::links::is_stateful;
use super::{Dialect, Signal, echoed, has_block};
use crate::history::{Kind, ReadPart, Scope};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::Stance;
use crate::rules::calls::CallRules;

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: false,
        split_calls: true,
        reasoning_items: true,
        empty_text: true,
        id_style: IdStyle::OPENAI,
        holds: Features::from_slice(&[Compaction, ManySystem, MidSystem, System, Thinking]),
    },
    is_framework: false,
    api: rules::API,
    list_keys: &["input"],
    system: &[&["instructions"]],
    tools: &[&["tools"]],
    schema: &[&["text", "format", "schema"]],
    id_keys: ["call_id", "call_id"],
    prompt_templates: None,
    telltales: &["function_call_output", "call_id"],
    unsent: &[],
    pins_under: &["type"],
    humans_under: &["role"],
    signal,
    body_signal: |body| Signal::of(body.has("input") && !body.has("messages"), false),
    read,
    link: link::link,
    rules: rules::rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: rules::each_call,
    },
    on_empty: rules::on_empty,
    since: rules::lost_reasoning,
    compose,
    message_like: None,
    placeholder,
    results_message: ["", ""],
};

const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("system", Role::System),
    ("developer", Role::System),
];

/// Calls that are refused without their `<type>_output`. Of any other pair that is not known.
const ENFORCED: &[&str] = &[
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "apply_patch_call",
    "local_shell_call",
];

/// The other calls that the client answers, each with its output.
const ANSWERED: &[(&str, &str)] = &[
    ("clock_call", "clock_call_output"),
    ("multi_agent_call", "multi_agent_call_output"),
    ("program", "program_output"),
    ("tool_search_call", "tool_search_output"),
    ("video_metadata_call", "video_metadata_call_output"),
    ("video_read_call", "video_read_call_output"),
];
/// Calls that the server runs, which hold their own results.
const HOSTED: &[&str] = &[
    "code_interpreter_call",
    "file_search_call",
    "image_generation_call",
    "web_search_call",
];
/// The first three change what follows, so no cut drops them.
pub(super) const CONTROLS: &[&str] = &[
    "additional_tools",
    "configuration_update",
    "compaction_trigger",
    "reasoning_deadline",
    "current_time_reminder",
];
const OTHERS: &[&str] = &["agent_message", "mcp_list_tools"];

fn is_output(kind: &str) -> bool {
    ANSWERED.iter().any(|it| it.1 == kind)
        || kind
            .strip_suffix("_output")
            .is_some_and(|it| ENFORCED.contains(&it))
}

fn is_call(kind: &str) -> bool {
    ENFORCED.contains(&kind) || ANSWERED.iter().any(|it| it.0 == kind)
}

/// Whether this is the type of an item that no other format has a block of.
pub(super) fn is_own_item(kind: &str) -> bool {
    is_call(kind)
        || is_output(kind)
        || [HOSTED, CONTROLS, OTHERS]
            .iter()
            .any(|it| it.contains(&kind))
        || matches!(
            kind,
            "mcp_approval_request" | "mcp_approval_response" | "mcp_call"
        )
}

const FIELDS: &[&str] = &[
    "role", "content", "type", "id", "status", "phase", "tools", "agent",
];

fn signal(item: Json) -> Signal {
    let kind = item.word("type");
    let is_item = kind.ends_with("_call")
        || kind.ends_with("_output")
        || is_own_item(&kind)
        || matches!(&*kind, "reasoning" | "compaction" | "item_reference");
    let has_parts = item.has("role")
        && has_block(
            item,
            &["input_text", "output_text", "input_image", "input_file"],
        );
    // An application's own `type` on a message says nothing.
    let is_item = is_item && (!item.has("role") || kind == "additional_tools");
    Signal::of(is_item || has_parts, false)
}

fn is_reference(item: Json) -> bool {
    item.word("type") == "item_reference"
        || (item.has("id") && !item.has("type") && !item.has("role"))
}

pub(super) fn read<'t>(reader: &mut Reader<'t>, item: Json<'t>) -> Read {
    let (kind, call_id) = (item.word("type"), item.get("call_id"));
    match &*kind {
        "" | "item_reference" if is_reference(item) => _ = reader.add(Kind::Marker, item),
        "" | "message" => {
            let role = role_of(item, ROLES)?;
            reader.account_for(item, FIELDS)?;
            return reader.content(item.get("content"), block).map(|()| role);
        }
        "reasoning" => {
            _ = reader
                .add(Kind::Thinking, item)
                .body(item.any(&["content", "summary"]))
        }
        "compaction" => {
            reader.pin();
            reader.add(Kind::Compaction, item);
            return Ok(Role::Summary);
        }
        kind if CONTROLS.contains(&kind) => {
            if CONTROLS[..3].contains(&kind) {
                reader.pin();
            }
            reader.add(Kind::Other, item);
            return Ok(Role::System);
        }
        "mcp_approval_request" => {
            _ = reader
                .add(Kind::Call, item)
                .link_in(Scope::Approval, item.get("id"))
                .name(item.get("name"))
                .body(item.get("arguments"))
                .optional(true)
        }
        "mcp_approval_response" => {
            reader
                .add(Kind::Result, item)
                .link_in(Scope::Approval, item.get("approval_request_id"));
            return Ok(Role::Tool);
        }
        "mcp_call" => {
            _ = reader
                .add(Kind::ServerResult, item)
                .id(item.get("approval_request_id"))
        }
        kind if is_output(kind) && item.word("execution") == "server" => {
            _ = reader.add(Kind::ServerResult, item).id(call_id)
        }
        kind if is_output(kind) => return output(reader, item, kind),
        call if ENFORCED.contains(&call)
            || (is_call(call) && call_id.is_some() && item.word("execution") != "server") =>
        {
            let optional = !ENFORCED.contains(&&*kind) || item.flag("async");
            let arguments = item.any(&[
                "arguments",
                "input",
                "action",
                "actions",
                "operation",
                "code",
            ]);
            reader
                .add(Kind::Call, item)
                .link(call_id)
                .name(item.get("name"))
                .body(arguments)
                .optional(optional);
        }
        kind if HOSTED.contains(&kind) || is_call(kind) => {
            _ = reader.add(Kind::ServerCall, item).id(call_id)
        }
        kind if OTHERS.contains(&kind) => _ = reader.add(Kind::Other, item),
        _ => {
            reader.unknown(item)?;
            return Ok(if kind.ends_with("_output") {
                Role::Tool
            } else {
                Role::Ai
            });
        }
    }
    Ok(Role::Ai)
}

fn output<'t>(reader: &mut Reader<'t>, item: Json<'t>, kind: &str) -> Read {
    let id = item
        .get("call_id")
        .or_else(|| item.get("id").filter(|_| kind == "local_shell_call_output"));
    let result = reader.add(Kind::Result, item);
    let is_enforced = ENFORCED.contains(&kind.trim_end_matches("_output"));
    if id.is_some() || is_enforced {
        result.link(id).optional(id.is_none() || !is_enforced);
    }
    reader.inside(|reader| match item.get("output") {
        Some(screenshot) if screenshot.has("type") && kind == "computer_call_output" => {
            block(reader, screenshot)
        }
        Some(output) => reader.content(Some(output), block),
        None => Ok(item
            .any(&["tools", "result"])
            .into_iter()
            .for_each(|rest| _ = reader.add(Kind::Other, rest))),
    })?;
    Ok(Role::Tool)
}

pub(super) fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "input_text" | "output_text" | "text" => reader.text(block, "text"),
        "refusal" => reader.text(block, "refusal"),
        "input_image" | "computer_screenshot" => {
            _ = reader.add(Kind::Image, block).body(block.get("image_url"))
        }
        "input_file" | "input_audio" | "input_video_reference" => {
            _ = reader.add(Kind::Attachment, block)
        }
        "" if block.has("stdout") => ["stdout", "stderr"]
            .into_iter()
            .for_each(|stream| reader.text(block, stream)),
        _ => return reader.unknown(block),
    }
    Ok(())
}

pub(super) fn placeholder(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    let (kind, id) = (call.own().word("type"), call.id_text());
    let template = match &*kind {
        "function_call" | "custom_tool_call" => r#"{"type":"%_output","call_id":$,%"output":$}"#,
        "local_shell_call" => r#"{"type":"%_output","id":$,%"output":$}"#,
        // These two have no way to say that it is not known.
        "apply_patch_call" => r#"{"type":"%_output","call_id":$,%"status":"failed","output":$}"#,
        "shell_call" => {
            r#"{"type":"%_output","call_id":$,%"output":[{"stdout":"","stderr":$,"outcome":{"type":"timeout"}}]}"#
        }
        _ => return None,
    };
    Some(filled(
        template,
        &[&kind, &id, &echoed(call.own(), &["caller", "agent"]), text],
    ))
}

fn compose(draft: &Draft, out: &mut String) {
    const RESULT: &str = r#"{"type":"function_call_output","call_id":$,"output":%}"#;
    const REASONING: &str = r#"{"type":"reasoning","id":"rs_%","summary":[{"type":"summary_text","text":$}],"encrypted_content":$}"#;
    const COMPACTION: &str = r#"{"type":"compaction","id":"cmp_%","encrypted_content":$}"#;
    const CALL: &str = r#"{"type":"function_call",%"call_id":$,"name":$,"arguments":$}"#;
    const OUTPUT: &str = r#"{"type":"message","id":"msg_%","role":"assistant","status":"completed","content":[{"type":"output_text","text":$,"annotations":[]}]}"#;
    let (serial, mut words) = (draft.serial.to_string(), "");
    // An item is one part, and text only if there is no other.
    for part in &draft.parts {
        match part {
            Part::Result(it) => {
                let parts = [Part::Text(it.text.clone()), Part::Image];
                let content =
                    compose_content(&parts[..=usize::from(it.has_image)], draft.is_listed);
                return fill(out, RESULT, &[&it.id, &content]);
            }
            Part::Thinking(text) => {
                return fill(out, REASONING, &[&serial, text, &draft.signature()]);
            }
            Part::Compaction(text) => return fill(out, COMPACTION, &[&serial, text]),
            Part::Call(call) => {
                let [id, name, arguments] = call.fields();
                let item_id = draft
                    .after_reasoning
                    .then(|| format!(r#""id":"fc_{serial}","#));
                return fill(
                    out,
                    CALL,
                    &[&item_id.unwrap_or_default(), id, name, arguments],
                );
            }
            Part::Text(text) => words = text,
            Part::Image | Part::ServerTool => {}
            Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    if draft.after_reasoning || (draft.role == Role::Ai && draft.is_listed) {
        return fill(out, OUTPUT, &[&serial, words]);
    }
    let role = super::role_name(draft.role, "assistant");
    let content = compose_content(&draft.parts, draft.is_listed);
    fill(out, r#"{"role":"%","content":%}"#, &[role, &content]);
}

fn compose_content(parts: &[Part], is_listed: bool) -> String {
    const IMAGE: &str =
        r#"{"type":"input_image","image_url":"data:image/png;base64,%","detail":"auto"}"#;
    if let ([Part::Text(text)], false) = (parts, is_listed) {
        return filled("$", &[text]);
    }
    let mut list = "[".to_owned();
    for part in parts {
        match part {
            Part::Text(text) => item(&mut list, r#"{"type":"input_text","text":$}"#, &[text]),
            Part::Image => item(&mut list, IMAGE, &[Draft::PNG]),
            _ => {}
        }
    }
    list + "]"
}
