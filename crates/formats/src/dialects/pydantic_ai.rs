//! Pydantic AI's requests and responses. The system prompt is a part of the first request, beside
//! the user's first words.

use trimcheck_cases::Feature::{
    DeniedResults, ErrorResults, ManySystem, MidSystem, Mixed, ServerTools, System, Thinking,
};
use trimcheck_cases::{Draft, DraftResult, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::SYSTEM_LOST;

use super::{Dialect, Signal, UNKNOWN_API, anthropic, links};
use crate::error::cited;
use crate::history::{History, Kind, ReadPart};
use crate::reader::{Read, Reader};
use crate::recipient::Stance;
use crate::rules::calls::{CallRules, name_rule};
use crate::rules::{Cure, Review, comparison};

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: true,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        id_style: IdStyle::OPENAI,
        holds: Features::from_slice(&[
            DeniedResults,
            ErrorResults,
            ManySystem,
            MidSystem,
            Mixed,
            ServerTools,
            System,
            Thinking,
        ]),
    },
    is_framework: true,
    api: UNKNOWN_API,
    list_keys: &["messages"],
    system: &[&["instructions"]],
    tools: &[&["tools"]],
    schema: &[],
    id_keys: ["tool_call_id", "tool_call_id"],
    prompt_templates: None,
    telltales: &["part_kind", "tool-return", "ModelMessagesTypeAdapter"],
    unsent: UNSENT,
    pins_under: &["parts"],
    humans_under: &["parts"],
    signal: |message| {
        let is_own = matches!(&*message.word("kind"), "request" | "response");
        Signal::of(is_own && message.has("parts"), false)
    },
    body_signal: |_| Signal::None,
    read,
    link,
    rules: anthropic::wrapped_rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: |review, index, call| name_rule(review, index, call, ""),
    },
    on_empty: |_| (Stance::Rejected, "Processed history cannot be empty"),
    since,
    compose,
    message_like: None,
    placeholder,
    results_message: REQUEST,
};

const REQUEST: [&str; 2] = [r#"{"kind":"request","parts":["#, "]}"];

/// The framework's own records. Of all the requests' `instructions`, only the latest are sent.
const UNSENT: &[&str] = &[
    "kind",
    "part_kind",
    "timestamp",
    "metadata",
    "state",
    "instructions",
    "usage",
    "model_name",
    "request_timestamp",
    "duration",
    "provider_name",
    "provider_url",
    "pricing_provider",
    "canonical_system",
    "finish_reason",
    "workspace_ref",
    "history_digest",
    "failed_attempts",
    "scope",
    "dynamic_ref",
    "outcome",
    "retry",
    "tool_kind",
    "ui_visibility",
    "content_file_digests",
    "identifier",
    "force_download",
];

/// Parts by which the framework, and not the user, tells the model something or keeps a record.
const NOTICES: [&str; 6] = [
    "capability",
    "capability-load-delta",
    "instruction-baseline",
    "instruction-delta",
    "model-settings-delta",
    "tool-availability-delta",
];

/// The kinds of tool, and then of part, that make other tools available.
pub(super) const UNLOCKING: [&str; 4] = [
    "capability-load",
    "tool-search",
    "capability-load-delta",
    "tool-availability-delta",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Voice {
    Framework,
    Operator,
    /// Asks the model to answer again.
    Feedback,
    Summarizer,
    Tool,
    User,
}

fn voice_of(part: Json) -> Voice {
    match &*part.word("part_kind") {
        "system-prompt" => Voice::Operator,
        "retry-prompt" if part.has("tool_name") => Voice::Tool,
        "tool-return" => Voice::Tool,
        "retry-prompt" | "retry-feedback" => Voice::Feedback,
        "compaction" => Voice::Summarizer,
        kind if NOTICES.contains(&kind) => Voice::Framework,
        _ => Voice::User,
    }
}

/// The voice that decides what a request is.
fn lead(request: Json) -> Option<Voice> {
    request.list("parts").map(voice_of).max()
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let kind = message.get("kind").ok_or("has no `kind`")?;
    let lead = lead(message).filter(|_| kind.is("request"));
    let role = match (&*kind.text(), lead) {
        ("response", _) => Role::Ai,
        ("request", Some(Voice::Operator)) => Role::System,
        // These go out as the user's, but must not displace the task.
        ("request", Some(Voice::Framework | Voice::Feedback | Voice::Summarizer)) => Role::Summary,
        ("request", _) => Role::Human,
        _ => return Err(format!("has the unknown kind {}", cited(kind))),
    };
    let parts = message.get("parts").filter(|it| it.is_array());
    let parts = parts.ok_or("has no list of `parts`")?;
    reader.content(Some(parts), |reader, it| part(reader, it, lead))?;
    Ok(role)
}

fn part<'t>(reader: &mut Reader<'t>, part: Json<'t>, lead: Option<Voice>) -> Read<()> {
    let (id, name) = (part.get("tool_call_id"), part.get("tool_name"));
    let (kind, content) = (part.word("part_kind"), part.get("content"));
    if unlocks_tools(part) {
        reader.pin();
    }
    match (&*kind, voice_of(part)) {
        (_, Voice::Operator) if lead == Some(Voice::Operator) => reader.text(part, "content"),
        (_, Voice::Operator) => _ = reader.add(Kind::Instructions, part).body(content),
        (_, Voice::Framework | Voice::Feedback) => _ = reader.add(Kind::Marker, part),
        (_, Voice::Tool) => {
            reader.add(Kind::Result, part).link(id).name(name);
            return reader.inside(|reader| contents(reader, content));
        }
        (_, Voice::Summarizer) => {
            reader.pin();
            reader.add(Kind::Compaction, part).body(content);
        }
        ("user-prompt", _) => return reader.wrapped(part, |reader| contents(reader, content)),
        ("text", _) => reader.text(part, "content"),
        ("thinking", _) => {
            let provider = part.word("provider_name");
            let is_claudes = matches!(&*provider, "anthropic" | "bedrock");
            let signature = part.get("signature").filter(|_| is_claudes);
            reader.add(Kind::Thinking, part).id(signature).body(content);
        }
        ("tool-call", _) => {
            let call = reader.add(Kind::Call, part).link(id);
            call.name(name).body(part.get("args"));
        }
        ("builtin-tool-call", _) => _ = reader.add(Kind::ServerCall, part).id(id),
        ("builtin-tool-return", _) => _ = reader.add(Kind::ServerResult, part).id(id),
        ("file", _) => {
            let kind = content.and_then(file_kind);
            reader.add(kind.unwrap_or(Kind::Attachment), part);
        }
        ("speech", _) if part.has("audio") => _ = reader.add(Kind::Attachment, part),
        ("speech", _) => reader.text(part, "transcript"),
        _ => return reader.unknown(part),
    }
    Ok(())
}

/// The framework reads from the history which capabilities are loaded, and which tools were found.
fn unlocks_tools(part: Json) -> bool {
    match &*part.word("part_kind") {
        "tool-return" | "builtin-tool-return" => UNLOCKING[..2].contains(&&*part.word("tool_kind")),
        "tool-availability-delta" => part.has("tool_call_id"),
        kind => kind == "capability-load-delta",
    }
}

fn file_kind(item: Json) -> Option<Kind> {
    let is_image = item.word("media_type").starts_with("image");
    match &*item.word("kind") {
        "image-url" => Some(Kind::Image),
        "binary" | "uploaded-file" if is_image => Some(Kind::Image),
        "binary" | "uploaded-file" | "audio-url" | "video-url" | "document-url" => {
            Some(Kind::Attachment)
        }
        _ => None,
    }
}

/// What a user or a tool said. A tool may return any JSON, with files at its top.
fn contents<'t>(reader: &mut Reader<'t>, content: Option<Json<'t>>) -> Read<()> {
    let Some(content) = content else {
        return Ok(());
    };
    let has_files = content.items().any(|it| file_kind(it).is_some());
    let is_list = content.is_array() && (has_files || !reader.is_inside());
    let items = content.items().filter(|_| is_list);
    for item in items.chain((!is_list).then_some(content)) {
        match (file_kind(item), &*item.word("kind")) {
            (Some(kind), _) => _ = reader.add(kind, item).body(item.any(&["data", "url"])),
            _ if reader.is_inside() || item.is_string() => reader.value(item),
            (_, "text-content") => reader.text(item, "content"),
            // Its text must go on agreeing with its value.
            (_, "structured-content") => _ = reader.add(Kind::Other, item),
            (_, "cache-point") => _ = reader.add(Kind::Marker, item),
            _ => reader.unknown(item)?,
        }
    }
    Ok(())
}

fn link(history: &mut History) {
    // The last request may not have been given its own yet.
    let mut from_end = history.messages.iter().rev().take(3);
    let latest = from_end.find_map(|it| it.json.get("instructions"));
    history.request.system = history.request.system.or(latest);
    // Feedback means nothing without the answer that it is on.
    for index in 1..history.len() {
        history.messages[index].joins |= history.role(index) == Some(Role::Summary)
            && history.role(index - 1) == Some(Role::Ai)
            && !history.makes_calls(index - 1)
            && lead(history.messages[index].json) == Some(Voice::Feedback);
    }
    links::pin_results_if_stateful(history);
    links::tie_server_results(history, |_| None);
}

fn since<'t>(review: &mut Review<'_, 't>, before: &History, origins: &[Option<usize>]) {
    comparison::thinking(review, before, origins);
    let after = review.history;
    let Some(holder) = before.holder_of_instructions() else {
        return;
    };
    let is_prompt = |part: &&ReadPart| voice_of(part.block) == Voice::Operator;
    let kept = after.parts.iter().filter(is_prompt).map(ReadPart::text);
    let kept: foldhash::HashSet<_> = kept.collect();
    let lost = before.blocks(holder).filter(is_prompt);
    let lost = lost.filter(|part| !kept.contains(&part.text()));
    let lost: Vec<&str> = lost.map(|part| part.block.raw()).collect();
    let first = (0..after.len()).find(|&it| after.role(it) != Some(Role::System));
    if let Some(first) = first.filter(|_| !lost.is_empty()) {
        let request = [REQUEST[0], &lost.join(","), REQUEST[1]].concat();
        let sentence = "the system prompt went with the request that held it";
        let cure = Cure::Restore(request, "the system prompt");
        review.add(SYSTEM_LOST, first, sentence).cure(cure);
    }
}

fn placeholder(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    const RESULT: &str =
        r#"{"part_kind":"tool-return","tool_call_id":$,"tool_name":$,"content":$}"#;
    Some(filled(RESULT, &[&call.id_text(), &call.name_text(), text]))
}

const IMAGE: &str = r#"{"kind":"binary","media_type":"image/png","data":$}"#;

fn compose(draft: &Draft, out: &mut String) {
    const SERVER_CALL: &str = r#"{"part_kind":"builtin-tool-call","tool_call_id":$,"tool_name":"web_search","args":{"query":"news"}},{"part_kind":"builtin-tool-return","tool_call_id":$,"tool_name":"web_search","content":"no news"}"#;
    const CALL: &str = r#"{"part_kind":"tool-call","tool_call_id":$,"tool_name":$,"args":%}"#;
    let (kind, text_kind) = match draft.role {
        Role::Ai => ("response", "text"),
        Role::System => ("request", "system-prompt"),
        _ => ("request", "user-prompt"),
    };
    fill(out, r#"{"kind":"%","parts":["#, &[kind]);
    for part in &draft.parts {
        match part {
            Part::Thinking(text) => item(out, r#"{"part_kind":"thinking","content":$}"#, &[text]),
            Part::ServerTool => item(out, SERVER_CALL, &[&*format!("srv_{}", draft.serial); 2]),
            Part::Result(result) => compose_result(result, out),
            Part::Text(text) if draft.is_listed && text_kind == "user-prompt" => {
                item(out, r#"{"part_kind":"user-prompt","content":[$]}"#, &[text]);
            }
            Part::Text(text) => item(out, r#"{"part_kind":"%","content":$}"#, &[text_kind, text]),
            Part::Image => {
                let image = filled(IMAGE, &[Draft::PNG]);
                item(
                    out,
                    r#"{"part_kind":"user-prompt","content":[%]}"#,
                    &[&image],
                );
            }
            Part::Call(call) => item(out, CALL, &call.fields()),
            Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } | Part::Compaction(_) => {}
        }
    }
    out.push_str("]}");
}

fn compose_result(result: &DraftResult, out: &mut String) {
    const RESULT: &str = r#"{"part_kind":"%","tool_call_id":$,"tool_name":$,"content":%}"#;
    let with_image = || filled("[$,%]", &[&result.text, &filled(IMAGE, &[Draft::PNG])]);
    let (kind, content) = match result.status {
        ResultStatus::Failed => ("retry-prompt", filled("$", &[&result.text])),
        ResultStatus::Denied => (
            "tool-return",
            filled(r#"$,"outcome":"denied""#, &[&result.text]),
        ),
        _ if result.has_image => ("tool-return", with_image()),
        _ => ("tool-return", filled("$", &[&result.text])),
    };
    item(out, RESULT, &[kind, &result.id, &result.name, &content]);
}
