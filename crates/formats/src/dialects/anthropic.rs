//! Anthropic Messages. The API merges consecutive messages of one role before it checks them.

use foldhash::HashMap;
use trimcheck_cases::Feature::{
    CacheMarkers, Compaction, ErrorResults, Mixed, ServerTools, Thinking,
};
use trimcheck_cases::{Draft, DraftResult, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::{Dialect, Signal, claude, has_block, links, openai_chat::TEXT_PART};
use crate::history::{History, Kind, NONE, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Claude, Family, Stance, Words};
use crate::rules::calls::{CallRules, is_json_object, is_made_of, name_rule};
use crate::rules::{self, Cure, Review, comparison};
use crate::tariff;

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
    api: API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"]],
    schema: &[&["output_config", "format"], &["output_format"]],
    id_keys: ["id", "tool_use_id"],
    reads_tool_calls: false,
    telltales: &["tool_use", "tool_result", "tool_use_id"],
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
    rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Rejected,
        needs_ids: true,
        each: each_call,
    },
    on_empty: |_| (Stance::Rejected, "at least one message is required"),
    since: comparison::thinking,
    compose,
    user_like: None,
    failure: |call, _, text| {
        Some(filled(
            r#"{"type":"tool_result","tool_use_id":$,"is_error":true,"content":$}"#,
            &[&call.id_text(), text],
        ))
    },
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

const API: Api = Api {
    has_providers: false,
    claude: Claude::ByDefault,
    refuses_leading_call: false,
    on_leading_assistant: |_| Stance::Unsure,
    on_trailing_assistant: |_| Stance::Accepted,
    adjacency: |_| Adjacency::Required,
    id_fault: |recipient, id| {
        let stance = Stance::rejected_if(!recipient.is_framework);
        let fault = "has characters outside `a-zA-Z0-9_-`";
        (!is_made_of(id, b"_-")).then_some((stance, fault, "String should match pattern"))
    },
    words: |_| WORDS,
    tariff: |recipient| (recipient.family == Family::Unknown).then_some(tariff::LATER_CLAUDE),
};

const NO_RESULT: &str = "without `tool_result` blocks immediately after";
const WORDS: Words = &[
    (ORPHAN_RESULT, "unexpected `tool_use_id` found"),
    (UNANSWERED_CALL, NO_RESULT),
    (DUPLICATE_RESULT, "must have a single result"),
    (DUPLICATE_CALL_ID, "ids must be unique"),
    (RESULT_NOT_ADJACENT, NO_RESULT),
    (rules::ENDS_ON_ASSISTANT, claude::PREFILL),
];

fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "");
    if !call.body().is_some_and(Json::is_object) {
        let cure = match call.body().filter(|input| !input.is_empty()) {
            Some(text) => is_json_object(&text.text()).then_some(Cure::Parse(text)),
            None => Some(Cure::Set(call.block, "input", "{}")),
        };
        let sentence = "a call's `input` is not an object";
        let breach = review.add(rules::INVALID_ARGUMENTS, index, sentence);
        breach.quote("Input should be an object").cure(cure);
    }
}

pub(super) const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("system", Role::System),
];

fn signal(message: Json) -> Signal {
    if !message.has("role") {
        return Signal::None;
    }
    let is_own = |block: Json| {
        (block.has("type") && block.any(&["source", "signature"]).is_some())
            || matches!(&*block.word("type"), "redacted_thinking" | "compaction")
    };
    Signal::of(
        has_block(
            message,
            &["tool_use", "tool_result", "server_tool_use", "mcp_tool_use"],
        ),
        message.list("content").any(is_own),
    )
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, ROLES)?;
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
        _ if reader.is_inside() => _ = reader.add(Kind::Other, block),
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
        kind if kind.ends_with("_tool_result") => {
            _ = reader
                .add(Kind::ServerResult, block)
                .id(block.get("tool_use_id"))
        }
        _ => _ = reader.add(Kind::Other, block),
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
    links::tie_server_results(history, |call| call.path(&["caller", "tool_id"]));
    links::join_after_calls(history, |_, _| true);
    claude::join_neighbours(history);
}

/// After a result with `status: "running"`, later results for the call are updates, not duplicates.
fn tie_running_calls(history: &mut History) {
    let is_running = |result: Json| result.word("status") == "running";
    if !history
        .parts
        .iter()
        .any(|part| part.kind == Kind::Result && is_running(part.block))
    {
        return;
    }
    let mut running = HashMap::default();
    let mut spans = Vec::new();
    for matched in history.matches() {
        let (result, Some(call)) = (matched.result, matched.call) else {
            continue;
        };
        if let Some(previous) = running.remove(&call.at) {
            history.parts[result.at].link = NONE;
            spans.push((previous, result.index));
        }
        if is_running(history.parts[result.at].block) {
            running.insert(call.at, result.index);
        }
    }
    history.tie(spans);
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    if history.len() > 100_000 {
        let sentence = "the request has more than 100,000 messages";
        review.add(rules::TOO_MANY_MESSAGES, 100_000, sentence);
    }
    for (index, message) in history.messages.iter().enumerate() {
        if let Some(content) = message
            .content()
            .filter(|content| !content.is_string() && !content.is_array())
        {
            let sentence = format!("the content is {}", content.kind());
            review
                .add(rules::INVALID_CONTENT, index, sentence)
                .quote("Input should be a valid list");
        }
    }
    claude::rules(review);
    server_tool_rules(review);
    cache_marker_rule(review);
    let on_demand = history
        .all_parts()
        .filter(|(.., part)| part.kind == Kind::Compaction && part.id().is_some());
    for (index, ..) in on_demand.filter(|&(index, at, _)| index > 0 || at > 0) {
        let sentence = "a signed compaction block is not the first block";
        review
            .add(rules::MISPLACED_COMPACTION, index, sentence)
            .quote("compaction_block_misplaced");
    }
}

fn server_tool_rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    // A server call stays open for as long as only its client tools answer.
    let last_human = history
        .messages
        .iter()
        .rposition(|message| message.is_human());
    let mut open = HashMap::default();
    let mut unanswered = Vec::new();
    for (index, at, part) in history.all_parts() {
        if part.kind == Kind::ServerCall {
            unanswered.extend(open.insert(part.id_text(), (index, at)));
        } else if part.kind == Kind::ServerResult && open.remove(&part.id_text()).is_none() {
            let stance = Stance::rejected_if(history.request.path(&["thread"]).is_none());
            let sentence = "a server tool's result has no call before it";
            let breach = review.add_if(stance, rules::UNPAIRED_SERVER_TOOL, index, sentence);
            breach
                .quote("must have a corresponding `server_tool_use` block")
                .cure(Cure::Remove(part.block));
        }
    }
    unanswered.extend(open.into_values());
    unanswered.sort_unstable();
    for (index, at) in unanswered
        .into_iter()
        .filter(|&(index, _)| Some(index) < last_human)
    {
        let sentence = "a server tool's call has no result block";
        let breach = review.add(rules::UNPAIRED_SERVER_TOOL, index, sentence);
        breach
            .quote("was found without a corresponding")
            .cure(Cure::Remove(history.parts[at].block));
    }
}

fn cache_marker_rule<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let in_preamble = ["system", "tools"]
        .into_iter()
        .filter_map(|key| history.request.path(&[key]))
        .flat_map(Json::items);
    let fixed = in_preamble
        .filter(|block| block.has("cache_control"))
        .count();
    let marked = history
        .all_parts()
        .filter_map(|(index, _, part)| Some((index, part.block.get("cache_control")?)));
    let markers: Vec<_> = marked.collect();
    // The latest markers cache the most, so the earliest are the ones too many.
    let total = fixed + markers.len();
    let sentence = format!("the request has {total} `cache_control` markers");
    for &(index, marker) in markers.iter().take(total.saturating_sub(4)) {
        review
            .add(rules::TOO_MANY_CACHE_MARKERS, index, sentence.clone())
            .quote("A maximum of 4 blocks")
            .cure(Cure::Remove(marker));
    }
    if fixed > 4 {
        review
            .add(rules::TOO_MANY_CACHE_MARKERS, None, sentence)
            .quote("A maximum of 4 blocks");
    }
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

/// Marks the block that `out` ends in.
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
