//! OpenAI Chat Completions, with the rules of Mistral and DeepSeek.

use trimcheck_oracle::Role;

use super::{Dialect, Signal, has_block};
use crate::draft::{Draft, Layout};
use crate::history::{History, Kind};
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings};
use crate::target::{Family, Verdict};
use trimcheck_json::Json;
use trimcheck_json::template::{fill, filled, item};

pub(crate) const DIALECT: Dialect = Dialect {
    name: "openai-chat",
    layout: Layout {
        inline_system: true,
        mid_history_system: true,
        merged_results: false,
        mixed_user_content: false,
        split_calls: false,
        reasoning_items: false,
        thinking: false,
        server_tools: false,
        empty_text: true,
        approvals: false,
        invalid_calls: false,
    },
    is_framework: false,
    list_keys: &["messages"],
    system: &[&["system"]],
    tools: &[&["tools"], &["functions"]],
    schema: &[&["response_format", "json_schema"]],
    id_keys: ["id", "tool_call_id"],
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
    compose,
    failure: |call, _, text| Some(filled(RESULT, &[&call.id_text(), text])),
    results_message: ["", ""],
};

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
    let mistral = history.target().is_mistral();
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

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    for index in 0..history.len() {
        content_rules(findings, index);
        if history.role(index) == Some(Role::Ai) {
            call_rules(findings, index);
        }
        let unanswered = history.holds(index, Kind::LegacyCall)
            && index + 1 < history.len()
            && !history.holds(index + 1, Kind::LegacyResult);
        if unanswered
            || (history.holds(index, Kind::LegacyResult) && !history.messages[index].joins)
        {
            findings.add(
                rules::UNPAIRED_FUNCTION,
                index,
                "a `function_call` and its `function` message are not side by side",
            );
        }
    }
    if history.target().is_mistral() || history.target().family == Family::Qwen {
        role_order_rules(findings);
    }
}

fn content_rules<'t>(findings: &mut Findings<'_, 't>, index: usize) {
    let history = findings.history;
    let (message, target) = (&history.messages[index], history.target());
    let content = message.content().or_else(|| message.json.get("content"));
    if content
        .is_some_and(|content| !content.is_empty() && (content.is_string() || content.is_array()))
    {
        return;
    }
    let has_calls = history.holds(index, Kind::Call) || history.holds(index, Kind::LegacyCall);
    let verdict = Verdict::rejected_if(target.is_openai());
    match content {
        Some(content) if !content.is_string() && !content.is_array() => {
            let finding = findings.add_if(
                verdict,
                rules::INVALID_CONTENT,
                index,
                format!("the content is {}", content.kind()),
            );
            finding
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(content));
        }
        _ if has_calls => {}
        _ if message.role == Role::Ai && target.is_mistral() => {
            findings
                .add_if(
                    Verdict::Rejected,
                    rules::EMPTY_MESSAGE,
                    index,
                    "an assistant message has neither content nor calls",
                )
                .cure(Cure::Drop);
        }
        None if !history.holds(index, Kind::LegacyResult)
            && message.json.any(&["audio", "refusal"]).is_none() =>
        {
            let finding = findings.add_if(
                verdict,
                rules::INVALID_CONTENT,
                index,
                "the content is null or missing",
            );
            finding.quote("expected a string, got null").cure(Cure::Set(
                message.json,
                "content",
                "\"\"",
            ));
        }
        _ => {}
    }
}

fn call_rules<'t>(findings: &mut Findings<'_, 't>, index: usize) {
    let history = findings.history;
    let (message, target) = (history.messages[index].json, history.target());
    let Some(list) = message.get("tool_calls") else {
        return;
    };
    let by_openai = Verdict::rejected_if(target.is_openai());
    if list.is_empty() {
        if !target.is_mistral() {
            findings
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
    if list.items().nth(128).is_some() && target.is_openai() {
        findings
            .add(
                rules::TOO_MANY_CALLS,
                index,
                "the message makes more than 128 calls",
            )
            .quote("array too long");
    }
    if history.holds(index, Kind::LegacyCall) {
        findings.add_if(
            by_openai,
            rules::MIXED_CALL_STYLES,
            index,
            "the message has both `function_call` and `tool_calls`",
        );
    }
    if target.is_deepseek() && !message.has("reasoning_content") {
        let thinking = history.request.path(&["thinking", "type"]);
        if !thinking.map_or(target.model_has("deepseek-chat"), |mode| {
            mode.is("disabled")
        }) {
            let verdict = Verdict::rejected_if(thinking.is_some() || target.model_is_named());
            let finding = findings.add_if(
                verdict,
                rules::MISSING_REASONING_CONTENT,
                index,
                "a message with calls has no `reasoning_content`",
            );
            finding
                .quote("must be passed back to the API")
                .cure(Cure::Set(message, "reasoning_content", "\"\""));
        }
    }
}

fn role_order_rules(findings: &mut Findings) {
    let history = findings.history;
    let mistral = history.target().is_mistral();
    for index in (1..history.len()).filter(|&index| history.role(index) == Some(Role::System)) {
        let as_user = Cure::Set(history.messages[index].json, "role", "\"user\"");
        if !mistral {
            let finding = findings.add_if(
                Verdict::Unsure,
                rules::MISPLACED_SYSTEM,
                index,
                "a system message is not the first message",
            );
            finding.quote("must be at the beginning").cure(as_user);
        } else if matches!(history.role(index - 1), Some(Role::Ai | Role::Tool)) {
            let finding = findings.add(
                rules::MISPLACED_SYSTEM,
                index,
                "a system message follows an assistant or tool message",
            );
            finding.quote("Unexpected role").cure(as_user);
        }
    }
    if !mistral
        && !history.is_empty()
        && !history
            .messages
            .iter()
            .any(|message| matches!(message.role, Role::Human | Role::Summary))
    {
        findings
            .add(
                rules::NO_USER_MESSAGE,
                None,
                "the history has no user message",
            )
            .quote("No user query found");
    }
}

fn compose(draft: &Draft, out: &mut String) {
    if let Some(result) = draft.results.first() {
        return fill(out, RESULT, &[result.id, result.text]);
    }
    let role = super::role_name(draft.role, "assistant");
    if draft.has_text() {
        fill(out, r#"{"role":"%","content":$"#, &[role, &draft.words()]);
    } else {
        out.push_str(r#"{"role":"assistant","content":null"#);
    }
    if let Some(thinking) = draft.thinking {
        fill(out, r#","reasoning_content":$"#, &[thinking]);
    }
    if !draft.calls.is_empty() {
        out.push_str(r#","tool_calls":["#);
        for call in draft.calls {
            item(
                out,
                r#"{"id":$,"type":"function","function":{"name":$,"arguments":$}}"#,
                &[call.id, call.name, call.arguments],
            );
        }
        out.push(']');
    }
    out.push('}');
}
