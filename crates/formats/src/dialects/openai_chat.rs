//! OpenAI Chat Completions, with the rules of Mistral and DeepSeek.

use trimcheck_cases::Feature::{ManySystem, MidSystem};
use trimcheck_cases::{Draft, Features, Layout, Part};
use trimcheck_json::template::{fill, filled, item};
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::{Dialect, Signal, has_block};
use crate::history::{History, Kind, ReadPart};
use crate::reader::{Read, Reader, role_of};
use crate::recipient::{Api, Claude, Family, IdFault, Provider, Recipient, Stance, Words};
use crate::rules::calls::{CallRules, is_json_object, is_longer, is_made_of, name_rule};
use crate::rules::{self, Cure, Review, comparison};

pub(super) const DIALECT: Dialect = Dialect {
    layout: Layout {
        inline_system: true,
        merged_results: false,
        split_calls: false,
        reasoning_items: false,
        empty_text: true,
        holds: Features::from_slice(&[ManySystem, MidSystem]),
    },
    is_framework: false,
    api: API,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"], &["functions"]],
    schema: &[&["response_format", "json_schema"]],
    id_keys: ["id", "tool_call_id"],
    reads_tool_calls: true,
    signal,
    body_signal: |body| {
        Signal::of(
            body.has("functions") || body.list("tools").any(|tool| tool.has("function")),
            false,
        )
    },
    read,
    link,
    rules,
    author: |message| message.get("name"),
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
    results_message: ["", ""],
};

const API: Api = Api {
    has_providers: true,
    claude: Claude::Never,
    refuses_leading_call: false,
    on_leading_assistant: |_| Stance::Accepted,
    on_trailing_assistant: |_| Stance::Accepted,
    adjacency: |_| Adjacency::Required,
    id_fault,
    words: |recipient| match recipient.provider {
        Some(Provider::Mistral) => MISTRAL_WORDS,
        Some(Provider::DeepSeek) => DEEPSEEK_WORDS,
        _ => WORDS,
    },
    tariff: |_| None,
};

const NO_CALL: &str = "must be a response to a preceeding message";
const MISCOUNTED: &str = "Not the same number of function calls and responses";
pub(super) const WORDS: Words = &[
    (ORPHAN_RESULT, NO_CALL),
    (UNANSWERED_CALL, "did not have response messages"),
    (DUPLICATE_RESULT, "Duplicate value for 'tool_call_id'"),
    (DUPLICATE_CALL_ID, NO_CALL),
    (RESULT_NOT_ADJACENT, "did not have response messages"),
];
const MISTRAL_WORDS: Words = &[
    (ORPHAN_RESULT, "Unexpected role"),
    (UNANSWERED_CALL, MISCOUNTED),
    (DUPLICATE_RESULT, MISCOUNTED),
    (DUPLICATE_CALL_ID, "Duplicate tool call id"),
    (RESULT_NOT_ADJACENT, "Unexpected role"),
    (rules::ENDS_ON_ASSISTANT, "Expected last role User or Tool"),
];
const DEEPSEEK_WORDS: Words = &[
    (ORPHAN_RESULT, "must be a response to a preceding message"),
    (UNANSWERED_CALL, "insufficient tool messages following"),
    (RESULT_NOT_ADJACENT, "insufficient tool messages following"),
];

fn id_fault(recipient: &Recipient, id: &str) -> Option<IdFault> {
    if recipient.is_openai() && is_longer(id, 40) {
        return Some((Stance::Unsure, "is over 40 characters", "string too long"));
    }
    let fault = "is not 9 letters and digits, as older Mistral models demand";
    let is_refused = recipient.is_mistral() && (id.len() != 9 || !is_made_of(id, b""));
    is_refused.then_some((Stance::Unsure, fault, "with a length of 9"))
}

fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "function.name': empty string");
    if !call.block.has("custom") {
        arguments_rule(review, index, call);
    }
}

/// Both of OpenAI's formats take arguments as a string of JSON.
pub(super) fn arguments_rule<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    let (recipient, rule) = (review.history.recipient(), rules::INVALID_ARGUMENTS);
    let Some(arguments) = call.body() else { return };
    if !arguments.is_string() && !recipient.is_mistral() {
        let stance = Stance::rejected_if(recipient.is_openai());
        let kind = arguments.kind();
        let sentence = format!("the arguments are {kind}, not a string of JSON");
        review
            .add_if(stance, rule, index, sentence)
            .cure(Cure::Stringify(arguments));
    } else if review.level(Stance::Unsure, rule).is_some()
        && arguments.is_string()
        && !arguments.is_empty()
        && !is_json_object(&arguments.text())
    {
        let sentence = "the arguments do not parse as a JSON object, which some servers refuse";
        review.add_if(Stance::Unsure, rule, index, sentence);
    }
}

const RESULT: &str = r#"{"role":"tool","tool_call_id":$,"content":$}"#;

pub(super) const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("tool", Role::Tool),
    ("system", Role::System),
    ("developer", Role::System),
    ("function", Role::Tool),
];

fn signal(message: Json) -> Signal {
    let role = message.word("role");
    let has_calls = message.list("tool_calls").any(|call| !call.has("args"));
    let is_result = role == "function"
        || (role == "tool"
            && (message.has("tool_call_id")
                || !message.get("content").is_some_and(Json::is_array)));
    let proof = !role.is_empty() && (has_calls || is_result || message.has("function_call"));
    Signal::of(
        proof,
        !role.is_empty() && has_block(message, &["image_url", "input_audio"]),
    )
}

pub(super) fn read<'t>(reader: &mut Reader<'t>, message: Json<'t>) -> Read {
    let role = role_of(message, ROLES)?;
    let content = message.get("content");
    if role == Role::Tool {
        if message.get("role").is_some_and(|role| role.is("function")) {
            reader.add(Kind::LegacyResult, message);
        } else {
            reader
                .add(Kind::Result, message)
                .link(message.get("tool_call_id"));
        }
        reader.inside(|reader| reader.content(content, block))?;
        return Ok(role);
    }
    reader.content(content, block)?;
    // One pass over the keys, since most messages have none of these.
    for (key, value) in message.members().filter(|(_, value)| !value.is_null()) {
        if key.is("tool_calls") {
            calls(reader, value, Kind::Call)?;
        } else if key.is("function_call") {
            legacy_call(reader, value);
        } else if key.is("reasoning_content") {
            reader.add(Kind::Thinking, value).body(Some(value));
        } else if key.is("refusal") {
            reader.value(value);
        } else if key.is("parts") || key.is("toolInvocations") {
            return Err(format!("has {}, which this format lacks", key.raw()));
        }
    }
    Ok(role)
}

pub(super) fn calls<'t>(reader: &mut Reader<'t>, list: Json<'t>, kind: Kind) -> Read<()> {
    if !list.is_array() {
        return Err(format!(
            "has {} for `tool_calls`, not an array",
            list.kind()
        ));
    }
    for call in list.items() {
        if !call.is_object() {
            return Err(format!("has {} among its calls", call.kind()));
        }
        let tool = call
            .get("function")
            .or_else(|| call.get("custom"))
            .unwrap_or(call);
        let (id, arguments) = (call.get("id"), tool.any(&["arguments", "input", "args"]));
        if call.member("id").is_none() && tool.get("arguments").is_some_and(Json::is_object) {
            return Err("has calls in the id-less format of Ollama and chat templates, which is not supported".into());
        }
        reader
            .add(kind, call)
            .link(id)
            .name(tool.get("name"))
            .body(arguments);
    }
    Ok(())
}

pub(super) fn legacy_call<'t>(reader: &mut Reader<'t>, call: Json<'t>) {
    reader
        .add(Kind::LegacyCall, call)
        .name(call.get("name"))
        .body(call.get("arguments"));
}

pub(super) fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "text" => reader.text(block, "text"),
        "refusal" => reader.text(block, "refusal"),
        "image_url" => {
            _ = reader.add(Kind::Image, block).body(
                block
                    .get("image_url")
                    .map(|image| image.get("url").unwrap_or(image)),
            )
        }
        "file" | "input_audio" | "document_url" | "video_url" => {
            _ = reader.add(Kind::Attachment, block)
        }
        _ => _ = reader.add(Kind::Other, block),
    }
    Ok(())
}

pub(super) fn link(history: &mut History) {
    let mistral = history.recipient().is_mistral();
    for index in 1..history.len() {
        history.messages[index].joins = match history.messages[index].role {
            Role::Tool => {
                history.holds(index, Kind::LegacyResult)
                    && history.holds(index - 1, Kind::LegacyCall)
            }
            // Mistral takes a system message only after a user message, or in the system prompt.
            Role::System => {
                mistral
                    && (history.messages[index - 1].joins
                        || matches!(history.role(index - 1), Some(Role::Human | Role::Summary)))
            }
            _ => false,
        };
    }
}

fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    for index in 0..history.len() {
        content_rules(review, index);
        if history.role(index) == Some(Role::Ai) {
            call_rules(review, index);
        }
        let unanswered = history.holds(index, Kind::LegacyCall)
            && index + 1 < history.len()
            && !history.holds(index + 1, Kind::LegacyResult);
        if unanswered
            || (history.holds(index, Kind::LegacyResult) && !history.messages[index].joins)
        {
            review.add(
                rules::UNPAIRED_FUNCTION,
                index,
                "a `function_call` and its `function` message are not side by side",
            );
        }
    }
    if history.recipient().is_mistral() || history.recipient().family == Family::Qwen {
        role_order_rules(review);
    }
}

fn content_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, recipient) = (&history.messages[index], history.recipient());
    let content = message.content().or_else(|| message.json.get("content"));
    if content
        .is_some_and(|content| !content.is_empty() && (content.is_string() || content.is_array()))
    {
        return;
    }
    let has_calls = history.holds(index, Kind::Call) || history.holds(index, Kind::LegacyCall);
    let stance = Stance::rejected_if(recipient.is_openai());
    match content {
        Some(content) if !content.is_string() && !content.is_array() => {
            let breach = review.add_if(
                stance,
                rules::INVALID_CONTENT,
                index,
                format!("the content is {}", content.kind()),
            );
            breach
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(content));
        }
        _ if has_calls => {}
        _ if message.role == Role::Ai && recipient.is_mistral() => {
            review
                .add_if(
                    Stance::Rejected,
                    rules::EMPTY_MESSAGE,
                    index,
                    "an assistant message has neither content nor calls",
                )
                .cure(Cure::Drop);
        }
        None if !history.holds(index, Kind::LegacyResult)
            && message.json.any(&["audio", "refusal"]).is_none() =>
        {
            let breach = review.add_if(
                stance,
                rules::INVALID_CONTENT,
                index,
                "the content is null or missing",
            );
            breach.quote("expected a string, got null").cure(Cure::Set(
                message.json,
                "content",
                "\"\"",
            ));
        }
        _ => {}
    }
}

fn call_rules<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (message, recipient) = (history.messages[index].json, history.recipient());
    let Some(list) = message.get("tool_calls") else {
        return;
    };
    let by_openai = Stance::rejected_if(recipient.is_openai());
    if list.is_empty() {
        if !recipient.is_mistral() {
            review
                .add_if(
                    by_openai,
                    rules::EMPTY_TOOL_CALLS,
                    index,
                    "`tool_calls` is an empty array",
                )
                .quote("empty array")
                .cure(Cure::Remove(list));
        }
        return;
    }
    if list.items().nth(128).is_some() && recipient.is_openai() {
        review
            .add(
                rules::TOO_MANY_CALLS,
                index,
                "the message makes more than 128 calls",
            )
            .quote("array too long");
    }
    if history.holds(index, Kind::LegacyCall) {
        review.add_if(
            by_openai,
            rules::MIXED_CALL_STYLES,
            index,
            "the message has both `function_call` and `tool_calls`",
        );
    }
    if recipient.is_deepseek() && !message.has("reasoning_content") {
        let thinking = history.request.path(&["thinking", "type"]);
        if !thinking.map_or(recipient.model_has("deepseek-chat"), |mode| {
            mode.is("disabled")
        }) {
            let stance = Stance::rejected_if(thinking.is_some() || recipient.model_is_named());
            let breach = review.add_if(
                stance,
                rules::MISSING_REASONING_CONTENT,
                index,
                "a message with calls has no `reasoning_content`",
            );
            breach
                .quote("must be passed back to the API")
                .cure(Cure::Set(message, "reasoning_content", "\"\""));
        }
    }
}

fn role_order_rules(review: &mut Review) {
    let history = review.history;
    let mistral = history.recipient().is_mistral();
    for index in (1..history.len()).filter(|&index| history.role(index) == Some(Role::System)) {
        let as_user = Cure::Set(history.messages[index].json, "role", "\"user\"");
        if !mistral {
            let breach = review.add_if(
                Stance::Unsure,
                rules::MISPLACED_SYSTEM,
                index,
                "a system message is not the first message",
            );
            breach.quote("must be at the beginning").cure(as_user);
        } else if matches!(history.role(index - 1), Some(Role::Ai | Role::Tool)) {
            let breach = review.add(
                rules::MISPLACED_SYSTEM,
                index,
                "a system message follows an assistant or tool message",
            );
            breach.quote("Unexpected role").cure(as_user);
        }
    }
    if !mistral
        && !history.is_empty()
        && !history
            .messages
            .iter()
            .any(|message| matches!(message.role, Role::Human | Role::Summary))
    {
        review
            .add(
                rules::NO_USER_MESSAGE,
                None,
                "the history has no user message",
            )
            .quote("No user query found");
    }
}

fn compose(draft: &Draft, out: &mut String) {
    const CALL: &str = r#"{"id":$,"type":"function","function":{"name":$,"arguments":$}}"#;
    let (mut content, mut reasoning, mut calls) = ("null".into(), String::new(), "[".to_owned());
    for part in &draft.parts {
        match part {
            Part::Result { id, text, .. } => return fill(out, RESULT, &[id, text]),
            Part::Text(text) => content = quoted(text),
            Part::Thinking(text) => fill(&mut reasoning, r#","reasoning_content":$"#, &[text]),
            Part::Call(call) => item(&mut calls, CALL, &call.fields()),
            Part::ServerTool | Part::ApprovalRequest { .. } | Part::ApprovalGrant { .. } => {}
        }
    }
    let role = super::role_name(draft.role, "assistant");
    fill(
        out,
        r#"{"role":"%","content":%%"#,
        &[role, &content, &reasoning],
    );
    if calls != "[" {
        fill(out, r#","tool_calls":%]"#, &[&calls]);
    }
    out.push('}');
}
