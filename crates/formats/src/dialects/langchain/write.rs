//! New messages in LangChain's forms.

use trimcheck_cases::{Draft, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;

use super::{class_of, fields_of, unwrapped};
use crate::dialects::{anthropic, openai_chat, openai_responses, role_name};
use crate::history::ReadPart;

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
    } else if model.has("data") {
        filled(r#"{"type":$,"data":{%}}"#, &[kind, fields])
    } else {
        filled(r#"{"type":$,%}"#, &[kind, fields])
    }
}

/// A message in the form of the others, since each loader takes only its own.
pub(super) fn message_like(model: Json, role: Role, content: &str) -> String {
    let fields = format!(r#""content":{content}"#);
    match role {
        _ if class_of(model).is_none() => {
            filled(r#"{"role":$,%}"#, &[role_name(role, "assistant"), &fields])
        }
        Role::Ai => in_form_of(model, ["ai", "AIMessage"], &fields),
        _ => in_form_of(model, ["human", "HumanMessage"], &fields),
    }
}

pub(super) fn placeholder(call: &ReadPart, message: Json, text: &str) -> Option<String> {
    if class_of(message).is_none() {
        return (openai_chat::DIALECT.placeholder)(call, message, text);
    }
    let kind = call.own().word("type");
    if !matches!(&*kind, "function_call" | "custom_tool_call")
        && openai_responses::is_own_item(&kind)
    {
        // The converter takes these outputs from a human message.
        let output = openai_responses::placeholder(call, message, text)?;
        return Some(message_like(message, Role::Human, &format!("[{output}]")));
    }
    let is_custom = |block: Json| {
        block.word("type") == "custom_tool_call" && block.word("call_id") == call.id_text()
    };
    let template = match fields_of(message)
        .list("content")
        .map(unwrapped)
        .any(is_custom)
    {
        true => r#""content":[{"type":"custom_tool_call_output","output":$}],"tool_call_id":$"#,
        false => r#""content":$,"tool_call_id":$"#,
    };
    let fields = filled(template, &[text, &call.id_text()]);
    Some(in_form_of(message, ["tool", "ToolMessage"], &fields))
}

pub(super) fn compose(draft: &Draft, out: &mut String) {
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
