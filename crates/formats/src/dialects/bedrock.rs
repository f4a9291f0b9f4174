//! Amazon Bedrock Converse. A block is an object with one key, and the model's own rules hold too.

use trimcheck_oracle::Role;

use super::{Dialect, Signal};
use crate::draft::{Draft, Layout};
use crate::history::{History, Kind};
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings, claude};
use crate::target::{Family, Verdict};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};

pub(crate) const DIALECT: Dialect = Dialect {
    name: "bedrock",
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
    tools: &[&["toolConfig", "tools"]],
    schema: &[&["outputConfig", "textFormat"]],
    id_keys: ["toolUseId", "toolUseId"],
    signal,
    body_signal: |body| {
        Signal::of(
            body.has("messages")
                && body
                    .any(&["toolConfig", "inferenceConfig", "modelId"])
                    .is_some(),
            false,
        )
    },
    read,
    link,
    rules,
    compose,
    failure: |call, _, text| {
        Some(filled(
            r#"{"toolResult":{"toolUseId":$,"content":[{"text":$}]}}"#,
            &[&call.id_text(), text],
        ))
    },
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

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
                "guardContent",
            ]),
    )
}

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, super::anthropic::ROLES)?;
    reader
        .content(message.get("content"), |reader, item| {
            block(reader, item, role)
        })
        .map(|()| role)
}

fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>, role: Role) -> Read<()> {
    let Some((key, inner)) = block.members().find(|(_, inner)| !inner.is_null()) else {
        reader.add(Kind::Other, block);
        return Ok(());
    };
    match &*key.text() {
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
        _ if reader.is_inside() => _ = reader.add(Kind::Other, block),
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
            return reader.inside(|reader| {
                reader.content(inner.get("content"), |reader, item| {
                    self::block(reader, item, role)
                })
            });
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
        "cachePoint" => _ = reader.add(Kind::Marker, block),
        "toolAddition" | "toolRemoval" => {
            reader.pin();
            reader.add(Kind::Other, block);
        }
        _ => _ = reader.add(Kind::Other, block),
    }
    Ok(())
}

fn link(history: &mut History) {
    super::tie_server_results(history, |_| None);
    claude::join_neighbours(history);
}

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    let family = history.target().family;
    let beside_results = match family {
        Family::Llama | Family::Mistral | Family::Writer => Verdict::Rejected,
        Family::Unknown => Verdict::Unsure,
        _ => Verdict::Accepted,
    };
    let may_need_alternation = !matches!(family, Family::Unknown | Family::Claude | Family::Nova);
    for (index, message) in history.messages.iter().enumerate() {
        if let Some(content) = message.content().filter(|content| !content.is_array()) {
            findings.add(
                rules::INVALID_CONTENT,
                index,
                format!("the content is {}, not a list of blocks", content.kind()),
            );
        }
        if message.user_content {
            let finding = findings.add_if(
                beside_results,
                rules::CONTENT_BESIDE_RESULTS,
                index,
                "a message holds both results and other content",
            );
            finding.quote("cannot be provided in the same turn");
        }
        if may_need_alternation
            && index > 0
            && (message.role == Role::Ai) == (history.role(index - 1) == Some(Role::Ai))
        {
            findings
                .add(
                    rules::ROLES_NOT_ALTERNATING,
                    index,
                    "two messages in a row have the same role",
                )
                .quote("must alternate between user and assistant");
        }
        let results = history
            .blocks(index)
            .filter(|part| part.kind == Kind::Result)
            .filter_map(|part| part.block.get("toolResult"));
        for result in results.filter(|result| result.word("status") == "error") {
            if result
                .list("content")
                .all(|block| block.get("text").is_some_and(Json::is_empty))
            {
                let finding = findings.add(
                    rules::EMPTY_ERROR_RESULT,
                    index,
                    "a result with the status `error` has no content",
                );
                finding
                    .quote("cannot be empty when status value is error")
                    .cure(Cure::Set(result, "content", r#"[{"text":"(empty)"}]"#));
            }
        }
    }
    if history.request.body.is_some()
        && history.request.path(&["toolConfig"]).is_none()
        && let Some((index, ..)) = history
            .all_parts()
            .find(|(.., part)| matches!(part.kind, Kind::Call | Kind::Result))
    {
        findings
            .add(
                rules::MISSING_TOOL_CONFIG,
                index,
                "the history uses tools, and the request has no `toolConfig`",
            )
            .quote("toolConfig field must be defined");
    }
    rules::split_results(
        findings,
        &history.answers(),
        "Expected toolResult blocks at",
    );
    claude::rules(findings);
}

fn compose(draft: &Draft, out: &mut String) {
    fill(
        out,
        r#"{"role":"%","content":["#,
        &[super::role_name(draft.role, "assistant")],
    );
    if let Some(thinking) = draft.thinking {
        item(
            out,
            r#"{"reasoningContent":{"reasoningText":{"text":$,"signature":$}}}"#,
            &[thinking, &draft.signature()],
        );
    }
    if draft.server_tool {
        let id = format!("srvtooluse_{}", draft.serial);
        item(
            out,
            r#"{"toolUse":{"toolUseId":$,"name":"nova_code_interpreter","input":{"snippet":"1"},"type":"server_tool_use"}}"#,
            &[&id],
        );
        item(
            out,
            r#"{"toolResult":{"toolUseId":$,"content":[{"text":"1"}]}}"#,
            &[&id],
        );
    }
    for result in draft.results {
        item(
            out,
            r#"{"toolResult":{"toolUseId":$,"content":[{"text":$}]}}"#,
            &[result.id, result.text],
        );
    }
    if draft.has_text() {
        item(out, r#"{"text":$}"#, &[&draft.words()]);
    }
    for call in draft.calls {
        item(
            out,
            r#"{"toolUse":{"toolUseId":$,"name":$,"input":%}}"#,
            &[call.id, call.name, call.arguments],
        );
    }
    out.push_str("]}");
}
