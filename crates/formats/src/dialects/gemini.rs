//! Gemini generateContent. Keys come in camelCase or snake_case, and ids are optional.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::HashMap;
use trimcheck_oracle::Role;

use super::{Dialect, Signal};
use crate::draft::{Draft, Layout};
use crate::history::{History, Id, Kind, Part, Scope};
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};

pub(crate) const DIALECT: Dialect = Dialect {
    name: "gemini",
    layout: Layout {
        inline_system: false,
        mid_history_system: false,
        merged_results: true,
        mixed_user_content: true,
        split_calls: false,
        reasoning_items: false,
        thinking: true,
        server_tools: true,
        empty_text: true,
        approvals: false,
        invalid_calls: false,
    },
    is_framework: false,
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
    compose,
    failure,
    results_message: [r#"{"role":"user","parts":["#, "]}"],
};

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
pub(crate) const SIGNATURE: &[&str] = &["thoughtSignature", "thought_signature"];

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
    super::join_after_calls(history, |history, index| history.makes_calls(index));
    let mut step = Step::default();
    for index in 0..history.len() {
        if history.makes_calls(index) && !history.messages[index].joins {
            std::mem::take(&mut step).pair(history);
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

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    let turn_start = history
        .messages
        .iter()
        .rposition(|message| message.is_human() || message.role == Role::Summary);
    for (index, message) in history.messages.iter().enumerate() {
        if message.parts.is_empty() {
            findings
                .add(rules::EMPTY_MESSAGE, index, "a content has no parts")
                .quote("contents.parts must not be empty")
                .cure(Cure::Drop);
        }
        if message.role == Role::System {
            let finding = findings.add(
                rules::UNSUPPORTED_SYSTEM_ROLE,
                index,
                "a content has the role `system`",
            );
            finding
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
            let finding = findings.add(
                rules::CALL_AFTER_MODEL_TEXT,
                index,
                "a content with calls follows another model content",
            );
            finding
                .quote("function call turn comes immediately after a user turn")
                .cure(Cure::UserBefore);
        }
        if Some(index) > turn_start && call.block.any(SIGNATURE).is_none_or(Json::is_empty) {
            let key = SIGNATURE
                .iter()
                .find(|key| call.block.member(key).is_some())
                .unwrap_or(&SIGNATURE[0]);
            let finding = findings.add_if(
                history.target().on_unsigned_call(),
                rules::MISSING_SIGNATURE,
                index,
                "the first call of a step in the current turn has no thought signature",
            );
            finding.quote("missing a thought_signature").cure(Cure::Set(
                call.block,
                key,
                "\"skip_thought_signature_validator\"",
            ));
        }
    }
    let answers = history.answers();
    rules::split_results(
        findings,
        &answers,
        "number of function response parts is equal",
    );
    for answer in answers {
        let Some(call) = answer.call.map(|call| &history.parts[call.at]) else {
            continue;
        };
        let response = &history.parts[answer.result.at];
        let ids_differ =
            call.id().is_some() && response.id().is_some() && call.id_text() != response.id_text();
        if ids_differ || call.name_text() != response.name_text() {
            findings.add(
                rules::RESULT_MISMATCH,
                answer.result.index,
                "a response has another name or id than the call in its position",
            );
        }
    }
}

fn failure(call: &Part, _: Json, text: &str) -> Option<String> {
    let id = call
        .id()
        .map_or(String::new(), |id| format!("\"id\":{},", id.raw()));
    Some(filled(
        r#"{"functionResponse":{%"name":$,"response":{"error":$}}}"#,
        &[&id, &call.name_text(), text],
    ))
}

fn compose(draft: &Draft, out: &mut String) {
    fill(
        out,
        r#"{"role":"%","parts":["#,
        &[super::role_name(draft.role, "model")],
    );
    if let Some(thinking) = draft.thinking {
        item(out, r#"{"text":$,"thought":true}"#, &[thinking]);
    }
    if draft.server_tool {
        item(
            out,
            r#"{"executableCode":{"language":"PYTHON","code":"print(1)"}},{"codeExecutionResult":{"outcome":"OUTCOME_OK","output":"1"}}"#,
            &[],
        );
    }
    for result in draft.results {
        item(
            out,
            r#"{"functionResponse":{"id":$,"name":$,"response":{"output":$}}}"#,
            &[result.id, result.name, result.text],
        );
    }
    if draft.has_text() {
        item(out, r#"{"text":$}"#, &[&draft.words()]);
    }
    for (nth, call) in draft.calls.iter().enumerate() {
        item(
            out,
            r#"{"functionCall":{"id":$,"name":$,"args":%}"#,
            &[call.id, call.name, call.arguments],
        );
        if nth == 0 {
            fill(out, r#","thoughtSignature":$"#, &[&draft.signature()]);
        }
        out.push('}');
    }
    out.push_str("]}");
}
