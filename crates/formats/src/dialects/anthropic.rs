//! Anthropic Messages. The API merges consecutive messages of one role before it checks them.

use foldhash::HashMap;
use trimcheck_oracle::Role;

use super::{Dialect, Signal, has_block};
use crate::draft::{Draft, Layout};
use crate::history::{History, Kind, NONE};
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings, claude};
use crate::target::Verdict;
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};

pub(crate) const DIALECT: Dialect = Dialect {
    name: "anthropic",
    layout: Layout {
        inline_system: false,
        mid_history_system: false,
        merged_results: true,
        mixed_user_content: true,
        split_calls: false,
        reasoning_items: false,
        thinking: true,
        server_tools: true,
        empty_text: false,
        approvals: false,
        invalid_calls: false,
    },
    is_framework: false,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"]],
    schema: &[&["output_config", "format"], &["output_format"]],
    id_keys: ["id", "tool_use_id"],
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
    compose,
    failure: |call, _, text| {
        Some(filled(
            r#"{"type":"tool_result","tool_use_id":$,"is_error":true,"content":$}"#,
            &[&call.id_text(), text],
        ))
    },
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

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
        super::pin_results_of_stored_calls(history);
    }
    tie_running_calls(history);
    super::tie_server_results(history, |call| call.path(&["caller", "tool_id"]));
    super::join_after_calls(history, |_, _| true);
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
    for answer in history.answers() {
        let (result, Some(call)) = (answer.result, answer.call) else {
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

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    if history.len() > 100_000 {
        findings.add(
            rules::TOO_MANY_MESSAGES,
            100_000,
            "the request has more than 100,000 messages",
        );
    }
    for (index, message) in history.messages.iter().enumerate() {
        if let Some(content) = message
            .content()
            .filter(|content| !content.is_string() && !content.is_array())
        {
            findings
                .add(
                    rules::INVALID_CONTENT,
                    index,
                    format!("the content is {}", content.kind()),
                )
                .quote("Input should be a valid list");
        }
    }
    claude::rules(findings);
    server_tool_rules(findings);
    cache_marker_rule(findings);
    let on_demand = history
        .all_parts()
        .filter(|(.., part)| part.kind == Kind::Compaction && part.id().is_some());
    for (index, ..) in on_demand.filter(|&(index, at, _)| index > 0 || at > 0) {
        findings
            .add(
                rules::MISPLACED_COMPACTION,
                index,
                "a signed compaction block is not the first block",
            )
            .quote("compaction_block_misplaced");
    }
}

fn server_tool_rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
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
            let verdict = Verdict::rejected_if(history.request.path(&["thread"]).is_none());
            let finding = findings.add_if(
                verdict,
                rules::UNPAIRED_SERVER_TOOL,
                index,
                "a server tool's result has no call before it",
            );
            finding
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
        let finding = findings.add(
            rules::UNPAIRED_SERVER_TOOL,
            index,
            "a server tool's call has no result block",
        );
        finding
            .quote("was found without a corresponding")
            .cure(Cure::Remove(history.parts[at].block));
    }
}

fn cache_marker_rule<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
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
        findings
            .add(rules::TOO_MANY_CACHE_MARKERS, index, sentence.clone())
            .quote("A maximum of 4 blocks")
            .cure(Cure::Remove(marker));
    }
    if fixed > 4 {
        findings
            .add(rules::TOO_MANY_CACHE_MARKERS, None, sentence)
            .quote("A maximum of 4 blocks");
    }
}

fn compose(draft: &Draft, out: &mut String) {
    let role = super::role_name(draft.role, "assistant");
    if draft.is_only_text() && draft.role != Role::Ai {
        return fill(out, r#"{"role":"%","content":$}"#, &[role, &draft.words()]);
    }
    fill(out, r#"{"role":"%","content":["#, &[role]);
    if let Some(thinking) = draft.thinking {
        item(
            out,
            r#"{"type":"thinking","thinking":$,"signature":$}"#,
            &[thinking, &draft.signature()],
        );
    }
    if draft.server_tool {
        let id = format!("srvtoolu_{}", draft.serial);
        item(
            out,
            r#"{"type":"server_tool_use","id":$,"name":"web_search","input":{"query":"news"}}"#,
            &[&id],
        );
        item(
            out,
            r#"{"type":"web_search_tool_result","tool_use_id":$,"content":[]}"#,
            &[&id],
        );
    }
    for result in draft.results {
        item(
            out,
            r#"{"type":"tool_result","tool_use_id":$,"content":$}"#,
            &[result.id, result.text],
        );
    }
    if draft.has_text() {
        item(out, r#"{"type":"text","text":$}"#, &[draft.text]);
    }
    for call in draft.calls {
        item(
            out,
            r#"{"type":"tool_use","id":$,"name":$,"input":%}"#,
            &[call.id, call.name, call.arguments],
        );
    }
    out.push_str("]}");
}
