//! The Vercel AI SDK's model messages. An approval request and its response pair as a call does.

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::Role;

use super::{Dialect, Signal, has_block};
use crate::draft::{Draft, Layout};
use crate::history::{History, Kind, Scope};
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};

pub(crate) const DIALECT: Dialect = Dialect {
    name: "ai-sdk",
    layout: Layout {
        inline_system: true,
        mid_history_system: true,
        merged_results: true,
        mixed_user_content: false,
        split_calls: false,
        reasoning_items: false,
        thinking: true,
        server_tools: true,
        empty_text: true,
        approvals: true,
        invalid_calls: false,
    },
    is_framework: true,
    list_keys: &["messages", "prompt"],
    system: &[&["system"]],
    tools: &[&["tools"]],
    schema: &[&["responseFormat", "schema"]],
    id_keys: ["toolCallId", "toolCallId"],
    signal,
    body_signal: |body| {
        Signal::of(
            false,
            body.any(&["prompt", "maxOutputTokens", "providerOptions"])
                .is_some(),
        )
    },
    read,
    link,
    rules,
    compose,
    failure: |call, _, text| {
        let template = r#"{"type":"tool-result","toolCallId":$,"toolName":$,"output":{"type":"error-text","value":$}}"#;
        Some(filled(
            template,
            &[&call.id_text(), &call.name_text(), text],
        ))
    },
    results_message: [r#"{"role":"tool","content":["#, "]}"],
};

const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("tool", Role::Tool),
    ("system", Role::System),
];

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
    if role == Role::Tool
        && (message.has("tool_call_id") || !message.get("content").is_some_and(Json::is_array))
    {
        return Err("has the role `tool`, but no list of `tool-result` parts".into());
    }
    reader
        .content(message.get("content"), |reader, item| {
            part(reader, item, role)
        })
        .map(|()| role)
}

fn part<'t>(reader: &mut Reader<'t>, part: Json<'t>, role: Role) -> Read<()> {
    let id = part.get("toolCallId");
    match &*part.word("type") {
        "text" => reader.text(part, "text"),
        kind if kind.starts_with("image") || part.word("mediaType").starts_with("image/") => {
            _ = reader
                .add(Kind::Image, part)
                .body(part.any(&["image", "data"]))
        }
        kind if kind.starts_with("file") || kind == "media" => {
            _ = reader.add(Kind::Attachment, part)
        }
        _ if reader.is_inside() => _ = reader.add(Kind::Other, part),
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
        _ => _ = reader.add(Kind::Other, part),
    }
    Ok(())
}

fn output<'t>(reader: &mut Reader<'t>, result: Json<'t>) -> Read<()> {
    let value = result
        .get("output")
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
    // A call whose approval is answered needs no result: the SDK runs it, or says it was denied.
    // And the denial of a call that the provider would have run comes as an ordinary result.
    if history.parts.iter().any(|part| part.optional) {
        let decided: HashSet<usize> = history
            .answers()
            .iter()
            .filter_map(|answer| Some(answer.call?.at))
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
        super::hide_unpaired_optionals(history);
    }
    super::tie_server_results(history, |_| None);
}

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    if !history.parts.iter().any(|part| part.optional) {
        return;
    }
    let mut calls = HashSet::default();
    for (index, at, part) in history.all_parts() {
        if !is_approval_request(history, at) {
            calls
                .extend(matches!(part.kind, Kind::Call | Kind::ServerCall).then(|| part.id_text()));
        } else if !calls.contains(&part.block.word("toolCallId")) {
            let finding = findings.add(
                rules::ORPHAN_APPROVAL,
                index,
                "an approval request has no call before it",
            );
            finding
                .quote("not found for approval request")
                .cure(Cure::Remove(part.block));
        }
    }
}

fn compose(draft: &Draft, out: &mut String) {
    let role = if draft.role == Role::Tool {
        "tool"
    } else {
        super::role_name(draft.role, "assistant")
    };
    if draft.is_only_text() && !matches!(draft.role, Role::Ai | Role::Tool) {
        return fill(out, r#"{"role":"%","content":$}"#, &[role, &draft.words()]);
    }
    const RESULT: &str =
        r#"{"type":"tool-result","toolCallId":$,"toolName":$,"output":{"type":"text","value":$}}"#;
    fill(out, r#"{"role":"%","content":["#, &[role]);
    if let Some(thinking) = draft.thinking {
        item(out, r#"{"type":"reasoning","text":$}"#, &[thinking]);
    }
    if draft.server_tool {
        let id = format!("srv_{}", draft.serial);
        item(
            out,
            r#"{"type":"tool-call","toolCallId":$,"toolName":"web_search","input":{"query":"news"},"providerExecuted":true}"#,
            &[&id],
        );
        item(out, RESULT, &[&id, "web_search", "no news"]);
    }
    for result in draft.results {
        item(out, RESULT, &[result.id, result.name, result.text]);
    }
    if draft.has_text() && draft.role != Role::Tool {
        item(out, r#"{"type":"text","text":$}"#, &[draft.text]);
    }
    for call in draft.calls {
        item(
            out,
            r#"{"type":"tool-call","toolCallId":$,"toolName":$,"input":%}"#,
            &[call.id, call.name, call.arguments],
        );
    }
    match (draft.approval, draft.calls.first()) {
        (Some(id), Some(call)) => item(
            out,
            r#"{"type":"tool-approval-request","approvalId":$,"toolCallId":$}"#,
            &[id, call.id],
        ),
        (Some(id), None) => item(
            out,
            r#"{"type":"tool-approval-response","approvalId":$,"approved":true}"#,
            &[id],
        ),
        (None, _) => {}
    }
    out.push_str("]}");
}
