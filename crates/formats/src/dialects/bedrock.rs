//! Amazon Bedrock Converse. A block is an object with one key, and the model's own rules hold too.

use trimcheck_cases::Feature::{CacheMarkers, ErrorResults, Mixed, ServerTools, Thinking};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::{Dialect, Signal, claude, links};
use crate::error::excerpt;
use crate::history::{History, Kind, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Claude, Family, Stance, Words};
use crate::rules::calls::{CallRules, is_made_of, name_rule};
use crate::rules::{self, Cure, Review, comparison};
use crate::tariff;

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
    api: API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["toolConfig", "tools"]],
    schema: &[&["outputConfig", "textFormat"]],
    id_keys: ["toolUseId", "toolUseId"],
    reads_tool_calls: false,
    telltales: &["toolUse", "toolResult", "toolUseId"],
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
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: true,
        each: each_call,
    },
    on_empty: |_| (Stance::Unsure, ""),
    since: comparison::thinking,
    compose,
    user_like: None,
    failure: |call, _, text| Some(filled(RESULT, &[&call.id_text(), text])),
    results_message: [r#"{"role":"user","content":["#, "]}"],
};

const API: Api = Api {
    has_providers: false,
    claude: Claude::WhenNamed,
    refuses_leading_call: false,
    on_leading_assistant: |recipient| {
        use Family::{Ai21, Cohere, Llama, Mistral, Nova, Qwen, Writer};
        match recipient.family {
            Family::Claude | Qwen => Stance::Accepted,
            Nova | Llama | Mistral | Cohere | Ai21 | Writer => Stance::Rejected,
            _ => Stance::Unsure,
        }
    },
    on_trailing_assistant: |recipient| match recipient.family {
        Family::Nova => Stance::Accepted,
        _ => Stance::Unsure,
    },
    adjacency: |_| Adjacency::Required,
    id_fault: |_, id| {
        let fault = "does not match `[a-zA-Z0-9_.:-]{1,64}`";
        (id.len() > 64 || !is_made_of(id, b"_.:-")).then_some((Stance::Rejected, fault, ""))
    },
    words: |_| WORDS,
    tariff: |recipient| match recipient.family {
        Family::Unknown => Some(tariff::UNKNOWN_ON_BEDROCK),
        _ => Some(tariff::OTHER_ON_BEDROCK),
    },
};

const NO_CALL: &str = "exceeds the number of toolUse blocks of previous turn";
const WORDS: Words = &[
    (ORPHAN_RESULT, NO_CALL),
    (UNANSWERED_CALL, "Expected toolResult blocks at"),
    (DUPLICATE_RESULT, "contain duplicate Ids"),
    (DUPLICATE_CALL_ID, "contain duplicate Ids"),
    (RESULT_NOT_ADJACENT, "Expected toolResult blocks at"),
    (rules::STARTS_ON_ASSISTANT, NO_USER),
    (rules::ENDS_ON_ASSISTANT, claude::PREFILL),
];
const NO_USER: &str = "must start with a user message";

fn each_call(review: &mut Review, index: usize, call: &ReadPart) {
    name_rule(review, index, call, "");
    let name = call.name_text();
    if call.name().is_some_and(|it| !it.is_empty())
        && (name.len() > 64 || !is_made_of(&name, b"_-"))
    {
        let name = excerpt(&name);
        let sentence = format!("the name {name} does not match `[a-zA-Z0-9_-]{{1,64}}`");
        review.add(rules::INVALID_TOOL_NAME, index, sentence);
    }
}

const RESULT: &str = r#"{"toolResult":{"toolUseId":$,"content":[{"text":$}]}}"#;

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
    links::tie_server_results(history, |_| None);
    claude::join_neighbours(history);
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let family = history.recipient().family;
    let beside_results = match family {
        Family::Llama | Family::Mistral | Family::Writer => Stance::Rejected,
        Family::Unknown => Stance::Unsure,
        _ => Stance::Accepted,
    };
    let may_need_alternation = !matches!(family, Family::Unknown | Family::Claude | Family::Nova);
    for (index, message) in history.messages.iter().enumerate() {
        if let Some(content) = message.content().filter(|content| !content.is_array()) {
            let sentence = format!("the content is {}, not a list of blocks", content.kind());
            review.add(rules::INVALID_CONTENT, index, sentence);
        }
        if message.user_content {
            let sentence = "a message holds both results and other content";
            let breach = review.add_if(
                beside_results,
                rules::CONTENT_BESIDE_RESULTS,
                index,
                sentence,
            );
            breach.quote("cannot be provided in the same turn");
        }
        if may_need_alternation
            && index > 0
            && (message.role == Role::Ai) == (history.role(index - 1) == Some(Role::Ai))
        {
            let sentence = "two messages in a row have the same role";
            review
                .add(rules::ROLES_NOT_ALTERNATING, index, sentence)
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
                let sentence = "a result with the status `error` has no content";
                let breach = review.add(rules::EMPTY_ERROR_RESULT, index, sentence);
                breach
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
        let sentence = "the history uses tools, and the request has no `toolConfig`";
        review
            .add(rules::MISSING_TOOL_CONFIG, index, sentence)
            .quote("toolConfig field must be defined");
    }
    rules::split_results(review, &history.matches(), "Expected toolResult blocks at");
    claude::rules(review);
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
