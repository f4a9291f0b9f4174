//! Gemini generateContent. Ids are optional.

use std::mem::take;

use foldhash::HashSet;
use trimcheck_cases::Feature::{ErrorResults, Mixed, ServerTools, Thinking};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::{Dialect, Signal, links, steps};
use crate::history::{History, Kind, ReadMessage, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Demand, Family, Host, Stance, Words};
use crate::rules::calls::{CallRules, name_rule, object_arguments_rule};
use crate::rules::{self, Cure, Review};

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        merged_results: true,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        id_style: IdStyle::NONE,
        holds: Features::from_slice(&[ErrorResults, Mixed, ServerTools, Thinking]),
    },
    is_framework: false,
    api: API,
    list_keys: &["contents"],
    system: &[&["systemInstruction"], &["config", "systemInstruction"]],
    tools: &[&["tools"], &["config", "tools"]],
    schema: &[
        &["generationConfig", "responseJsonSchema"],
        &["generationConfig", "responseSchema"],
    ],
    id_keys: ["id", "id"],
    prompt_templates: Some([r#"{"parts":[{"text":$}]}"#, r#"{"text":$}"#]),
    telltales: &["functionCall", "functionResponse", "function_response"],
    unsent: &[],
    pins_under: &[],
    humans_under: &[],
    signal: |message| {
        Signal::of(
            message.has("parts")
                && !message.has("kind")
                && !message.list("parts").any(|part| part.has("type")),
            false,
        )
    },
    body_signal: |body| Signal::of(body.has("contents"), false),
    read,
    link,
    rules,
    author: |_| None,
    calls: CallRules {
        misplaced: Stance::Unsure,
        needs_ids: false,
        each: |review, index, call| {
            name_rule(review, index, call, "");
            if call.body().is_some() {
                object_arguments_rule(review, index, call, (call.block, "args"), "");
            }
        },
    },
    on_empty: |_| (Stance::Rejected, "contents is not specified"),
    since: altered_signatures,
    compose,
    message_like: None,
    placeholder,
    results_message: [r#"{"role":"user","parts":["#, "]}"],
};

const API: Api = Api {
    host: Host::Maker(Family::Gemini),
    refuses_leading_call: true,
    rulings: &[
        (Demand::StartOnUser, Stance::Unsure, ""),
        (
            Demand::EndOnUser,
            Stance::Unsure,
            "ending with a model turn are not supported",
        ),
        (
            Demand::SignedCalls,
            Stance::Unsure,
            "missing a thought_signature",
        ),
        (Demand::WholeCharacters, Stance::Unsure, ""),
    ],
    adjacency: |_| Adjacency::Required,
    id_flaw: |_, _| None,
    name_flaw: |_, _| None,
    words: |_| WORDS,
    framing: None,
};

const OUT_OF_ORDER: &str = "function response turn comes immediately after a function call turn";
const MISCOUNTED: &str = "number of function response parts is equal";
const NO_USER: &str = "function call turn comes immediately after a user turn";
const WORDS: Words = &[
    (ORPHAN_RESULT, OUT_OF_ORDER),
    (UNANSWERED_CALL, MISCOUNTED),
    (DUPLICATE_RESULT, MISCOUNTED),
    (DUPLICATE_CALL_ID, "Request contains an invalid argument"),
    (RESULT_NOT_ADJACENT, OUT_OF_ORDER),
    (rules::STARTS_ON_CALL, NO_USER),
];

/// `function` and `tool` are what older clients send results under.
const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("model", Role::Ai),
    ("", Role::Human),
    ("function", Role::Human),
    ("tool", Role::Human),
    ("system", Role::System),
];
const FIELDS: &[&str] = &["role", "parts"];
const CALL: &str = "functionCall";
const RESPONSE: &str = "functionResponse";
const SIGNATURE: &str = "thoughtSignature";
/// What a part may hold without text, media or a call.
const OTHERS: &[&str] = &["audioTranscription", SIGNATURE, "thought", "partMetadata"];

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = if message.has("role") {
        role_of(message, ROLES)?
    } else {
        Role::Human
    };
    if message.member("parts").is_none() && (!message.has("role") || message.has("content")) {
        return Err("has no `parts`".into());
    }
    reader.account_for(message, FIELDS)?;
    match message.get("parts") {
        Some(one) if one.is_object() && one.any(&[CALL, RESPONSE]).is_some() => {
            return Err("has an object for `parts`, not an array".into());
        }
        Some(one) if one.is_object() => part(reader, one)?,
        parts => reader.content(parts, part)?,
    }
    Ok(role)
}

fn part<'t>(reader: &mut Reader<'t>, part: Json<'t>) -> Read<()> {
    let id_of = |inner: Json<'t>| inner.get("id").filter(|id| !id.is_empty());
    if part.has(CALL) && part.has(RESPONSE) {
        return Err("has a part that is both a call and a result".into());
    } else if let Some(call) = part.get(CALL).filter(|_| !reader.is_inside()) {
        reader
            .add(Kind::Call, part)
            .link(id_of(call))
            .name(call.get("name"))
            .body(call.get("args"));
    } else if let Some(response) = part.get(RESPONSE).filter(|_| !reader.is_inside()) {
        reader
            .add(Kind::Result, part)
            .link(id_of(response))
            .name(response.get("name"));
        return reader.inside(|reader| {
            response
                .get("response")
                .into_iter()
                .for_each(|value| reader.value(value));
            reader.content(response.get("parts"), self::part)
        });
    } else if part.has("text") && part.flag("thought") {
        reader.add(Kind::Thinking, part).body(part.get("text"));
    } else if part.has("text") {
        reader.text(part, "text");
    } else if let Some(media) = part.any(&["inlineData", "fileData"]) {
        let is_image = media
            .get("mimeType")
            .is_some_and(|kind| kind.text().starts_with("image/"));
        reader
            .add(
                if is_image {
                    Kind::Image
                } else {
                    Kind::Attachment
                },
                part,
            )
            .body(media.get("data"));
    } else if let Some(call) = part.any(&["toolCall", "executableCode"]) {
        reader.add(Kind::ServerCall, part).id(id_of(call));
    } else if let Some(result) = part.any(&["toolResponse", "codeExecutionResult"]) {
        reader.add(Kind::ServerResult, part).id(id_of(result));
    } else if part
        .members()
        .all(|(key, value)| value.is_null() || OTHERS.iter().any(|it| key.is_key(it)))
    {
        reader.add(Kind::Other, part);
    } else {
        return reader.unknown(part);
    }
    Ok(())
}

fn link(history: &mut History) {
    links::join_after_calls(history, |history, index| history.makes_calls(index));
    // Only the number of responses is known to be enforced, so even their ids may differ.
    steps::pair_by_position(history, |_| true);
    links::tie_server_results(history, |_| None);
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    for (index, message) in history.messages.iter().enumerate() {
        if message.parts.is_empty() {
            review
                .add(rules::EMPTY_MESSAGE, index, "a content has no parts")
                .quote("contents.parts must not be empty")
                .cure(Cure::Drop);
        }
        if message.role == Role::System {
            let sentence = "a content has the role `system`";
            let breach = review.add(rules::UNSUPPORTED_SYSTEM_ROLE, index, sentence);
            breach
                .quote("Content with system role is not supported")
                .cure(Cure::SetOwn("role", "\"user\""));
        }
        if message.joins || !history.makes_calls(index) {
            continue;
        }
        if index > 0 && history.role(index - 1) == Some(Role::Ai) {
            let sentence = "a content with calls follows another model content";
            let breach = review.add(rules::CALL_AFTER_MODEL_TEXT, index, sentence);
            breach.quote(NO_USER).cure(Cure::USER_BETWEEN);
        }
    }
    signature_rule(review, |call, _| {
        let is_signed = call.get(SIGNATURE).is_some_and(|it| !it.is_empty());
        (!is_signed).then_some(Cure::Set(
            call,
            SIGNATURE,
            "\"skip_thought_signature_validator\"",
        ))
    });
    rules::split_results(review, history.matches(), MISCOUNTED);
    for matched in history.matches() {
        let Some(call) = matched.call.map(|call| &history.parts[call.at]) else {
            continue;
        };
        let response = &history.parts[matched.result.at];
        let ids_differ =
            call.id().is_some() && response.id().is_some() && call.id_text() != response.id_text();
        if let (true, Some(name), Some(inner)) = (
            response.name_text().is_empty(),
            call.name(),
            response.block.get(RESPONSE),
        ) {
            let breach = review.add(
                rules::INVALID_TOOL_NAME,
                matched.result.index,
                "a response names no tool",
            );
            breach
                .quote("Name cannot be empty")
                .cure(Cure::Copy(inner, "name", name));
        } else if ids_differ || call.name_text() != response.name_text() {
            let sentence = "a response has another name or id than the call in its position";
            review.add(rules::RESULT_MISMATCH, matched.result.index, sentence);
        }
    }
    response_rules(review);
}

fn response_rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let no_media = history.recipient().ruling(Demand::NoMediaInResults);
    for (index, _, part) in history.all_parts() {
        if part.nested && matches!(part.kind, Kind::Image | Kind::Attachment) {
            let breach = review.add_ruled(
                no_media,
                rules::UNSUPPORTED_PART,
                index,
                "a response holds media",
            );
            breach.cure(Cure::Displace(part.block, None));
        } else if part.kind == Kind::Result
            && let Some(response) = part
                .block
                .path(&[RESPONSE, "response"])
                .filter(|it| !it.is_object())
        {
            let sentence = format!("a `response` is {}, not an object", response.kind());
            review
                .add(rules::INVALID_CONTENT, index, sentence)
                .cure(Cure::in_object(response));
        }
    }
}

/// `cure` is given the first call of each step of the current turn, and its message. It has one if
/// the call lacks its signature.
pub(super) fn signature_rule<'t>(
    review: &mut Review<'_, 't>,
    cure: impl Fn(Json<'t>, Json<'t>) -> Option<Cure<'t>>,
) {
    let history = review.history;
    let ruling = history.recipient().ruling(Demand::SignedCalls);
    let opens_turn = |it: &ReadMessage| it.is_human() || it.role == Role::Summary;
    let turn_start = history
        .messages
        .iter()
        .rposition(opens_turn)
        .map_or(0, |it| it + 1);
    for index in (turn_start..history.len())
        .filter(|&it| ruling.0 != Stance::Accepted && !history.messages[it].joins)
    {
        let call = history
            .blocks(index)
            .find(|part| part.is_linked(Kind::Call));
        if let Some(cure) = call.and_then(|call| cure(call.block, history.messages[index].json)) {
            let sentence = "the first call of a step in the current turn has no thought signature";
            review
                .add_ruled(ruling, rules::MISSING_SIGNATURE, index, sentence)
                .cure(cure);
        }
    }
}

fn altered_signatures(review: &mut Review, before: &History, origins: &[Option<usize>]) {
    let after = review.history;
    let signatures = |history: &History, index| -> HashSet<String> {
        // SDKs rewrite base64 in its URL-safe alphabet.
        let normal = |signature: Json| {
            signature
                .text()
                .trim_end_matches('=')
                .replace('-', "+")
                .replace('_', "/")
        };
        let is_real = |signature: &Json| {
            !signature.is("skip_thought_signature_validator")
                && !signature.is("context_engineering_is_the_way_to_go")
        };
        history
            .blocks(index)
            .filter_map(|part| part.block.get(SIGNATURE))
            .filter(is_real)
            .map(normal)
            .collect()
    };
    for (index, origin) in origins.iter().enumerate().take(after.len()) {
        let Some(old) = origin
            .filter(|&origin| origin < before.len())
            .map(|origin| signatures(before, origin))
        else {
            continue;
        };
        if !old.is_empty() && !signatures(after, index).is_subset(&old) {
            let sentence = "a thought signature was edited";
            review
                .add(rules::THINKING_ALTERED, index, sentence)
                .quote("Corrupted thought signature");
        }
    }
}

fn placeholder(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    let id = call
        .id()
        .map_or(String::new(), |id| format!("\"id\":{},", id.raw()));
    Some(filled(
        r#"{"functionResponse":{%"name":$,"response":{"output":$}}}"#,
        &[&id, &call.name_text(), text],
    ))
}

fn compose(draft: &Draft, out: &mut String) {
    const SERVER_TOOL: &str = r#"{"executableCode":{"language":"PYTHON","code":"print(1)"}},{"codeExecutionResult":{"outcome":"OUTCOME_OK","output":"1"}}"#;
    const RESULT: &str = r#"{"functionResponse":{%"name":$,"response":{$:$}}}"#;
    const CALL: &str = r#"{"functionCall":{%"name":$,"args":%}"#;
    const IMAGE: &str = r#"{"inlineData":{"mimeType":"image/png","data":$}}"#;
    let id_member = |id: &str| match id {
        "" => String::new(),
        id => filled(r#""id":$,"#, &[id]),
    };
    // Only the first call is signed.
    let mut signature = filled(r#","thoughtSignature":$"#, &[&draft.signature()]);
    let role = super::role_name(draft.role, "model");
    fill(out, r#"{"role":"%","parts":["#, &[role]);
    for part in &draft.parts {
        match part {
            Part::Thinking(text) => item(out, r#"{"text":$,"thought":true}"#, &[text]),
            Part::ServerTool => item(out, SERVER_TOOL, &[]),
            Part::Result(it) => {
                let has_failed = it.status == ResultStatus::Failed;
                let key = if has_failed { "error" } else { "output" };
                item(out, RESULT, &[&id_member(&it.id), &it.name, key, &it.text]);
            }
            Part::Image => item(out, IMAGE, &[Draft::PNG]),
            Part::Text(text) => item(out, r#"{"text":$}"#, &[text]),
            Part::Call(call) => {
                item(
                    out,
                    CALL,
                    &[&id_member(&call.id), &call.name, &call.arguments],
                );
                out.extend([&*take(&mut signature), "}"]);
            }
            Part::Compaction(_) | Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    out.push_str("]}");
}
