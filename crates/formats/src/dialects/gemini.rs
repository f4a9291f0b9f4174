//! Gemini generateContent. Keys come in camelCase or snake_case, and ids are optional.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::take;

use foldhash::{HashMap, HashSet};
use trimcheck_cases::Feature::{ErrorResults, Mixed, ServerTools, Thinking};
use trimcheck_cases::{Draft, Features, IdStyle, Layout, Part, ResultStatus};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::{Dialect, Signal, links};
use crate::history::{History, Id, Kind, ReadPart, Scope};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Claude, Family, Recipient, Stance, Words};
use crate::rules::calls::{CallRules, name_rule};
use crate::rules::{self, Cure, Review};
use crate::tariff;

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
    system: &[
        &["systemInstruction"],
        &["system_instruction"],
        &["config", "systemInstruction"],
        &["config", "system_instruction"],
    ],
    tools: &[&["tools"], &["config", "tools"]],
    schema: &[
        &["generationConfig", "responseJsonSchema"],
        &["generationConfig", "responseSchema"],
        &["generation_config", "response_json_schema"],
        &["generation_config", "response_schema"],
    ],
    id_keys: ["id", "id"],
    reads_tool_calls: false,
    telltales: &["functionCall", "functionResponse", "function_response"],
    signal: |message| {
        Signal::of(
            message.has("parts") && !message.list("parts").any(|part| part.has("type")),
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
        each: |review, index, call| name_rule(review, index, call, ""),
    },
    on_empty: |_| (Stance::Unsure, ""),
    since: altered_signatures,
    compose,
    user_like: None,
    failure,
    results_message: [r#"{"role":"user","parts":["#, "]}"],
};

const API: Api = Api {
    has_providers: false,
    claude: Claude::Never,
    refuses_leading_call: true,
    on_leading_assistant: |_| Stance::Unsure,
    on_trailing_assistant: |recipient| match recipient.version_of(Family::Gemini) {
        Some((3, 5)) if recipient.model_has("flash-lite") => Stance::Rejected,
        Some(version) if version < (3, 6) => Stance::Accepted,
        known => Stance::rejected_if(known.is_some() && recipient.model_has("flash")),
    },
    adjacency: |_| Adjacency::Required,
    id_fault: |_, _| None,
    words: |_| WORDS,
    tariff: |_| Some(tariff::GEMINI),
};

const OUT_OF_ORDER: &str = "function response turn comes immediately after a function call turn";
const MISCOUNTED: &str = "number of function response parts is equal";
const NO_USER: &str = "function call turn comes immediately after a user turn";
const ENDS_ON_MODEL: &str = "ending with a model turn are not supported";
const WORDS: Words = &[
    (ORPHAN_RESULT, OUT_OF_ORDER),
    (UNANSWERED_CALL, MISCOUNTED),
    (DUPLICATE_RESULT, MISCOUNTED),
    (DUPLICATE_CALL_ID, "Request contains an invalid argument"),
    (RESULT_NOT_ADJACENT, OUT_OF_ORDER),
    (rules::STARTS_ON_CALL, NO_USER),
    (rules::ENDS_ON_ASSISTANT, ENDS_ON_MODEL),
];

/// A call of the current turn without its thought signature.
fn on_unsigned_call(recipient: &Recipient) -> Stance {
    match recipient.version_of(Family::Gemini) {
        Some(version) if version < (3, 0) => Stance::Accepted,
        known => Stance::rejected_if(known.is_some()),
    }
}

/// `function` and `tool` are what older clients send results under.
const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("model", Role::Ai),
    ("", Role::Human),
    ("function", Role::Human),
    ("tool", Role::Human),
    ("system", Role::System),
];
const CALL: &[&str] = &["functionCall", "function_call"];
const RESPONSE: &[&str] = &["functionResponse", "function_response"];
const SIGNATURE: &[&str] = &["thoughtSignature", "thought_signature"];

fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = if message.has("role") {
        role_of(message, ROLES)?
    } else {
        Role::Human
    };
    if message.member("parts").is_none() && (!message.has("role") || message.has("content")) {
        return Err("has no `parts`".into());
    }
    match message.get("parts") {
        Some(one) if one.is_object() && one.any(CALL).or(one.any(RESPONSE)).is_some() => {
            return Err("has an object for `parts`, not an array".into());
        }
        Some(one) if one.is_object() => part(reader, one)?,
        parts => reader.content(parts, part)?,
    }
    Ok(role)
}

fn part<'t>(reader: &mut Reader<'t>, part: Json<'t>) -> Read<()> {
    let id_of = |inner: Json<'t>| inner.get("id").filter(|id| !id.is_empty());
    if part.has("text") && part.flag("thought") {
        reader.add(Kind::Thinking, part).body(part.get("text"));
    } else if let Some(call) = part.any(CALL).filter(|_| !reader.is_inside()) {
        reader
            .add(Kind::Call, part)
            .link(id_of(call))
            .name(call.get("name"))
            .body(call.get("args"));
    } else if let Some(response) = part.any(RESPONSE).filter(|_| !reader.is_inside()) {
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
    } else if part.has("text") {
        reader.text(part, "text");
    } else if let Some(media) = part.any(&["inlineData", "inline_data", "fileData", "file_data"]) {
        let is_image = media
            .any(&["mimeType", "mime_type"])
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
    } else {
        reader.add(Kind::Other, part);
    }
    Ok(())
}

fn link(history: &mut History) {
    links::join_after_calls(history, |history, index| history.makes_calls(index));
    let mut step = Step::default();
    for index in 0..history.len() {
        if history.makes_calls(index) && !history.messages[index].joins {
            take(&mut step).pair(history);
        }
        step.moved_on |= !step.calls.is_empty()
            && !history.makes_calls(index)
            && !history.holds(index, Kind::Result);
        for at in history.messages[index].part_range() {
            if history.parts[at].is_linked(Kind::Call) {
                step.calls.push(at);
            } else if history.parts[at].is_linked(Kind::Result) {
                step.responses.push((at, !step.moved_on));
            }
        }
    }
    step.pair(history);
}

/// The calls of one model turn, and the responses up to the next such turn.
#[derive(Default)]
struct Step {
    calls: Vec<usize>,
    /// Each with whether it follows the calls directly.
    responses: Vec<(usize, bool)>,
    moved_on: bool,
}

impl Step {
    /// Gives each response its call's id. They match by id if both have one, else by name and
    /// order, else by order alone: only the number of responses is known to be enforced.
    fn pair(mut self, history: &mut History) {
        let History { parts, ids, .. } = history;
        let link = |at: usize| parts[at].link as usize;
        let mut answered = vec![false; self.calls.len()];
        let mut by_id = HashMap::default();
        for (nth, &call) in self.calls.iter().enumerate() {
            match parts[call].id() {
                Some(id) => _ = by_id.entry(id.text()).or_insert(nth),
                None => {
                    ids[link(call)] = Id {
                        text: parts[call].name_bytes(),
                        scope: Scope::Nth(nth as u32),
                    }
                }
            }
        }
        self.responses.retain(|&(response, _)| {
            let call = parts[response].id().and_then(|id| by_id.get(&id.text()));
            call.map(|&nth| answered[nth] = true).is_none()
        });
        if self.responses.is_empty() {
            return;
        }

        let mut by_name: HashMap<(Cow<str>, bool), VecDeque<usize>> = HashMap::default();
        for (nth, &call) in self
            .calls
            .iter()
            .enumerate()
            .filter(|&(nth, _)| !answered[nth])
        {
            by_name
                .entry((parts[call].name_text(), parts[call].id().is_some()))
                .or_default()
                .push_back(nth);
        }
        self.responses.retain(|&(response, _)| {
            let mut next = |with_id| {
                by_name
                    .get_mut(&(parts[response].name_text(), with_id))?
                    .pop_front()
            };
            let nth = next(false).or_else(|| {
                if parts[response].id().is_none() {
                    next(true)
                } else {
                    None
                }
            });
            if let Some(nth) = nth {
                answered[nth] = true;
                ids[link(response)] = ids[link(self.calls[nth])].clone();
            }
            nth.is_none()
        });

        let mut unanswered = self
            .calls
            .iter()
            .zip(answered)
            .filter(|&(_, answered)| !answered);
        for (response, is_direct) in self.responses {
            if let Some((&call, _)) = is_direct.then(|| unanswered.next()).flatten() {
                ids[link(response)] = ids[link(call)].clone();
            } else if parts[response].id().is_none() {
                ids[link(response)] = Id {
                    text: parts[response].name_bytes(),
                    scope: Scope::Nth(u32::MAX),
                };
            }
        }
    }
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let turn_start = history
        .messages
        .iter()
        .rposition(|message| message.is_human() || message.role == Role::Summary);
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
                .cure(Cure::Set(message.json, "role", "\"user\""));
        }
        let Some(call) = history
            .blocks(index)
            .find(|part| part.is_linked(Kind::Call))
            .filter(|_| !message.joins)
        else {
            continue;
        };
        if index > 0 && history.role(index - 1) == Some(Role::Ai) {
            let sentence = "a content with calls follows another model content";
            let breach = review.add(rules::CALL_AFTER_MODEL_TEXT, index, sentence);
            breach.quote(NO_USER).cure(Cure::UserBefore);
        }
        if Some(index) > turn_start && call.block.any(SIGNATURE).is_none_or(Json::is_empty) {
            let key = SIGNATURE
                .iter()
                .find(|key| call.block.member(key).is_some())
                .unwrap_or(&SIGNATURE[0]);
            let sentence = "the first call of a step in the current turn has no thought signature";
            let breach = review.add_if(
                on_unsigned_call(history.recipient()),
                rules::MISSING_SIGNATURE,
                index,
                sentence,
            );
            breach.quote("missing a thought_signature").cure(Cure::Set(
                call.block,
                key,
                "\"skip_thought_signature_validator\"",
            ));
        }
    }
    let matches = history.matches();
    rules::split_results(review, &matches, MISCOUNTED);
    for matched in matches {
        let Some(call) = matched.call.map(|call| &history.parts[call.at]) else {
            continue;
        };
        let response = &history.parts[matched.result.at];
        let ids_differ =
            call.id().is_some() && response.id().is_some() && call.id_text() != response.id_text();
        if ids_differ || call.name_text() != response.name_text() {
            let sentence = "a response has another name or id than the call in its position";
            review.add(rules::RESULT_MISMATCH, matched.result.index, sentence);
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
            .filter_map(|part| part.block.any(SIGNATURE))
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

fn failure(call: &ReadPart, _: Json, text: &str) -> Option<String> {
    let id = call
        .id()
        .map_or(String::new(), |id| format!("\"id\":{},", id.raw()));
    Some(filled(
        r#"{"functionResponse":{%"name":$,"response":{"error":$}}}"#,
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
