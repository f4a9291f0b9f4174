//! The Vercel AI SDK's model messages. An approval request and its response pair as a call does.

use foldhash::{HashMap, HashSet};
use trimcheck_cases::Feature::{
    Approvals, CacheMarkers, DeniedResults, ErrorResults, ManySystem, MidSystem, ServerTools,
    System, Thinking,
};
use trimcheck_cases::{Draft, DraftResult, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::{RESULT_NOT_ADJACENT, UNANSWERED_CALL};

use super::{Dialect, Signal, UNKNOWN_API, anthropic, echoed, has_block, links};
use crate::history::{History, Kind, Match, ReadPart, Scope};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Stance, Words};
use crate::rules::calls::{CallRules, name_rule};
use crate::rules::{self, Cure, Review, comparison};

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: true,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        id_style: IdStyle::OPENAI,
        holds: Features::from_slice(&[
            Approvals,
            CacheMarkers,
            DeniedResults,
            ErrorResults,
            ManySystem,
            MidSystem,
            ServerTools,
            System,
            Thinking,
        ]),
    },
    is_framework: true,
    api: Api {
        words: |_| WORDS,
        ..UNKNOWN_API
    },
    list_keys: &["messages", "prompt"],
    system: &[&["instructions"], &["system"]],
    tools: &[&["tools"]],
    schema: &[&["responseFormat", "schema"]],
    id_keys: ["toolCallId", "toolCallId"],
    prompt_templates: None,
    telltales: &["tool-call", "tool-result", "toolCallId"],
    unsent: &[],
    pins_under: &["content", "providerOptions"],
    humans_under: &["role"],
    signal,
    body_signal: |body| {
        Signal::of(
            false,
            body.any(&[
                "prompt",
                "instructions",
                "maxOutputTokens",
                "providerOptions",
            ])
            .is_some(),
        )
    },
    read,
    link,
    rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: |review, index, call| name_rule(review, index, call, ""),
    },
    on_empty: |_| (Stance::Rejected, "messages must not be empty"),
    since: comparison::thinking,
    compose,
    message_like: None,
    placeholder,
    results_message: [r#"{"role":"tool","content":["#, "]}"],
};

const WORDS: Words = &[
    (UNANSWERED_CALL, "Tool result is missing for tool call"),
    (RESULT_NOT_ADJACENT, "Tool result is missing for tool call"),
];

const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("tool", Role::Tool),
    ("system", Role::System),
];

const FIELDS: &[&str] = &["role", "content", "providerOptions", "summary"];

fn signal(message: Json) -> Signal {
    let proof = has_block(
        message,
        &[
            "tool-call",
            "tool-result",
            "tool-approval-request",
            "tool-approval-response",
        ],
    );
    let is_own = |part: Json| {
        part.has("type")
            && (part
                .any(&["providerOptions", "mediaType", "image"])
                .is_some()
                || part.word("type") == "reasoning")
    };
    Signal::of(
        proof,
        message.has("providerOptions") || message.list("content").any(is_own),
    )
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, ROLES)?;
    reader.account_for(message, FIELDS)?;
    if role == Role::Tool
        && (message.has("tool_call_id") || !message.get("content").is_some_and(Json::is_array))
    {
        return Err("has the role `tool`, but no list of `tool-result` parts".into());
    }
    if SETTINGS.iter().any(|key| option(message, key).is_some()) {
        reader.pin();
    }
    reader.content(message.get("content"), |reader, item| {
        part(reader, item, role)
    })?;
    let is_summary = role == Role::Human && message.flag("summary");
    Ok(if is_summary { Role::Summary } else { role })
}

/// The options by which a message changes the tools or the settings of all that follows.
pub(super) const SETTINGS: [&str; 5] = [
    "toolChanges",
    "effort",
    "additionalTools",
    "reasoningEffortUpdate",
    "textFormatUpdate",
];

/// What a message or a part has under `key` for any provider.
fn option<'t>(holder: Json<'t>, key: &str) -> Option<Json<'t>> {
    holder
        .get("providerOptions")?
        .values()
        .find_map(|options| options.get(key))
}

/// The converters read from the result which toolset or program its call came from.
fn placeholder(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    const RESULT: &str =
        r#"{"type":"tool-result","toolCallId":$,"toolName":$,%"output":{"type":"text","value":$}}"#;
    let providers = call
        .block
        .get("providerOptions")
        .into_iter()
        .flat_map(Json::members);
    let echo = |(provider, options): (Json, Json)| {
        let members = echoed(options, &["toolsetName", "caller"]);
        Some(format!(
            "{}:{{{}}}",
            provider.raw(),
            members.strip_suffix(',')?
        ))
    };
    let options = match providers.filter_map(echo).collect::<Vec<_>>().join(",") {
        none if none.is_empty() => none,
        options => format!(r#""providerOptions":{{{options}}},"#),
    };
    Some(filled(
        RESULT,
        &[&call.id_text(), &call.name_text(), &options, text],
    ))
}

fn part<'t>(reader: &mut Reader<'t>, part: Json<'t>, role: Role) -> Read<()> {
    let id = part.get("toolCallId");
    let kind = part.word("type");
    let is_image = matches!(
        &*kind,
        "image" | "image-data" | "image-url" | "image-file-id" | "image-file-reference"
    );
    let is_file = matches!(
        &*kind,
        "file"
            | "file-data"
            | "file-url"
            | "file-id"
            | "file-reference"
            | "media"
            | "reasoning-file"
    );
    let is_compaction = || {
        part.word("kind").ends_with(".compaction")
            || option(part, "type").is_some_and(|it| it.is("compaction"))
    };
    match &*kind {
        "text" | "custom" if !reader.is_inside() && is_compaction() => {
            reader.pin();
            reader
                .add(Kind::Compaction, part)
                .id(option(part, "signature"))
                .body(part.get("text"));
        }
        "text" => reader.text(part, "text"),
        "custom" => _ = reader.add(Kind::Other, part),
        _ if is_image || (is_file && part.word("mediaType").starts_with("image")) => {
            _ = reader
                .add(Kind::Image, part)
                .body(part.any(&["image", "data"]))
        }
        _ if is_file => _ = reader.add(Kind::Attachment, part),
        _ if reader.is_inside() => return reader.unknown(part),
        "reasoning" => {
            let claude = part
                .get("providerOptions")
                .and_then(|options| options.any(&["anthropic", "bedrock"]));
            reader
                .add(Kind::Thinking, part)
                .id(claude.and_then(|claude| claude.any(&["signature", "redactedData"])))
                .body(part.get("text"));
        }
        "tool-call" if part.flag("providerExecuted") => {
            _ = reader.add(Kind::ServerCall, part).id(id)
        }
        "tool-call" => {
            _ = reader
                .add(Kind::Call, part)
                .link(id)
                .name(part.get("toolName"))
                .body(part.any(&["input", "args"]))
        }
        "tool-result" if role == Role::Ai => _ = reader.add(Kind::ServerResult, part).id(id),
        "tool-result" => {
            reader
                .add(Kind::Result, part)
                .link(id)
                .name(part.get("toolName"));
            return reader.inside(|reader| output(reader, part));
        }
        "tool-approval-request" => {
            _ = reader
                .add(Kind::Call, part)
                .link_in(Scope::Approval, part.get("approvalId"))
                .optional(true)
        }
        "tool-approval-response" => {
            _ = reader
                .add(Kind::Result, part)
                .link_in(Scope::Approval, part.get("approvalId"))
        }
        _ => return reader.unknown(part),
    }
    Ok(())
}

fn output<'t>(reader: &mut Reader<'t>, result: Json<'t>) -> Read<()> {
    const TYPES: [&str; 6] = [
        "text",
        "json",
        "error-text",
        "error-json",
        "execution-denied",
        "content",
    ];
    let output = result.get("output");
    if let Some(other) = output.filter(|it| !TYPES.contains(&&*it.word("type"))) {
        if other.has("type") {
            return reader.unknown(other);
        }
        reader.value(other);
        return Ok(());
    }
    let value = output
        .and_then(|output| output.any(&["value", "reason"]))
        .or(result.get("result"));
    if result
        .path(&["output", "type"])
        .is_some_and(|kind| kind.is("content"))
    {
        return reader.content(value, |reader, item| part(reader, item, Role::Tool));
    }
    value.into_iter().for_each(|value| reader.value(value));
    Ok(())
}

fn is_approval_request(history: &History, at: usize) -> bool {
    let part = &history.parts[at];
    part.kind == Kind::Call && part.optional && part.block.has("approvalId")
}

fn link(history: &mut History) {
    // A call whose approval is answered at the very end needs no result: the SDK runs it, or says it was denied.
    // And the denial of a call that the provider would have run comes as an ordinary result.
    if history.parts.iter().any(|part| part.optional) {
        let last_other = (0..history.len()).rfind(|&it| history.role(it) != Some(Role::Tool));
        let matches = Vec::from_iter(history.matches());
        let is_last = |it: &&Match| Some(it.result.index) > last_other;
        let decided: HashSet<usize> = matches
            .iter()
            .filter(is_last)
            .filter_map(|it| Some(it.call?.at))
            .collect();
        let (mut calls, mut spans, mut optional) = (HashMap::default(), Vec::new(), Vec::new());
        for (index, at, part) in history.all_parts() {
            if is_approval_request(history, at) {
                if let Some(&(call_index, call)) = calls.get(&part.block.word("toolCallId")) {
                    spans.push((call_index, index));
                    optional.extend(decided.contains(&at).then_some(call));
                }
            } else if matches!(part.kind, Kind::Call | Kind::ServerCall) {
                calls.insert(part.id_text(), (index, at));
            } else if let (Kind::Result, Some(&(call_index, call))) =
                (part.kind, calls.get(&part.id_text()))
                && history.parts[call].kind == Kind::ServerCall
            {
                spans.push((call_index, index));
                optional.push(at);
            }
        }
        optional
            .into_iter()
            .for_each(|at| history.parts[at].optional = true);
        history.tie(spans);
        links::hide_unpaired_optionals(history);
    }
    links::pin_results_if_stateful(history);
    links::tie_server_results(history, |call| {
        option(call, "caller")?.any(&["toolId", "callerId"])
    });
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    anthropic::wrapped_rules(review);
    if !history.parts.iter().any(|part| part.optional) {
        return;
    }
    let mut calls = HashSet::default();
    for (index, at, part) in history.all_parts() {
        if !is_approval_request(history, at) {
            let may_be_call = matches!(part.kind, Kind::Call | Kind::ServerCall | Kind::Unknown);
            calls.extend(may_be_call.then(|| part.block.word("toolCallId")));
        } else if !calls.contains(&part.block.word("toolCallId")) {
            let sentence = "an approval request has no call before it";
            let breach = review.add(rules::ORPHAN_APPROVAL, index, sentence);
            breach
                .quote("not found for approval request")
                .cure(Cure::Remove(part.block));
        }
    }
}

fn compose(draft: &Draft, out: &mut String) {
    const SERVER_CALL: &str = r#"{"type":"tool-call","toolCallId":$,"toolName":"web_search","input":{"query":"news"},"providerExecuted":true},{"type":"tool-result","toolCallId":$,"toolName":"web_search","output":{"type":"text","value":"no news"}}"#;
    const RESULT: &str = r#"{"type":"tool-result","toolCallId":$,"toolName":$,"output":%}"#;
    const IMAGE: &str = r#"{"type":"file","data":$,"mediaType":"image/png"}"#;
    const CALL: &str = r#"{"type":"tool-call","toolCallId":$,"toolName":$,"input":%}"#;
    const REQUEST: &str = r#"{"type":"tool-approval-request","approvalId":$,"toolCallId":$}"#;
    const GRANT: &str = r#"{"type":"tool-approval-response","approvalId":$,"approved":true}"#;
    let role = match draft.role {
        Role::Tool => "tool",
        role => super::role_name(role, "assistant"),
    };
    fill(out, r#"{"role":"%","#, &[role]);
    if draft.has_cache_marker {
        out.push_str(r#""providerOptions":{"anthropic":{"cacheControl":{"type":"ephemeral"}}},"#);
    }
    if let ([Part::Text(text)], "system", _) | ([Part::Text(text)], "user", false) =
        (&draft.parts[..], role, draft.is_listed)
    {
        return fill(out, r#""content":$}"#, &[text]);
    }
    out.push_str(r#""content":["#);
    for part in &draft.parts {
        match part {
            Part::Thinking(text) => item(out, r#"{"type":"reasoning","text":$}"#, &[text]),
            Part::ServerTool => item(out, SERVER_CALL, &[&*format!("srv_{}", draft.serial); 2]),
            Part::Result(it) => {
                item(
                    out,
                    RESULT,
                    &[&it.id, &it.name, &compose_output(it, draft.is_listed)],
                );
            }
            Part::Text(_) if draft.role == Role::Tool => {}
            Part::Text(text) => item(out, r#"{"type":"text","text":$}"#, &[text]),
            Part::Image => item(out, IMAGE, &[Draft::PNG]),
            Part::Call(call) => item(out, CALL, &call.fields()),
            Part::ApprovalRequest { id, call } => item(out, REQUEST, &[id, call]),
            Part::ApprovalGrant { id } => item(out, GRANT, &[id]),
            Part::Compaction(_) => {}
        }
    }
    out.push_str("]}");
}

fn compose_output(result: &DraftResult, is_listed: bool) -> String {
    const WITH_IMAGE: &str = r#"{"type":"content","value":[{"type":"text","text":$},{"type":"image-data","data":$,"mediaType":"image/png"}]}"#;
    let template = match result.status {
        ResultStatus::Failed => r#"{"type":"error-text","value":$}"#,
        ResultStatus::Denied => r#"{"type":"execution-denied","reason":$}"#,
        _ if result.has_image => return filled(WITH_IMAGE, &[&result.text, Draft::PNG]),
        _ if is_listed => r#"{"type":"content","value":[{"type":"text","text":$}]}"#,
        _ => r#"{"type":"text","value":$}"#,
    };
    filled(template, &[&result.text])
}
