//! OpenAI Responses: a flat list of items, some of whose partners the server may hold.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::Role;

use super::template::{fill, filled};
use super::{Dialect, Signal, has_block};
use crate::draft::{Draft, Layout};
use crate::history::{History, Kind, NONE, Part, Request, Scope};
use crate::json::Json;
use crate::reader::{Read, Reader, role_of};
use crate::rules::{self, Cure, Findings};
use crate::target::Verdict;
use crate::terminal::excerpt;

pub(crate) const DIALECT: Dialect = Dialect {
    name: "openai-responses",
    layout: Layout {
        inline_system: true,
        mid_history_system: true,
        merged_results: false,
        mixed_user_content: false,
        split_calls: true,
        reasoning_items: true,
        thinking: true,
        server_tools: false,
        empty_text: true,
    },
    is_framework: false,
    list_keys: &["input"],
    system: &[&["instructions"]],
    tools: &[&["tools"]],
    schema: &[&["text", "format", "schema"]],
    id_keys: ["call_id", "call_id"],
    signal,
    body_signal: |body| Signal::of(body.has("input") && !body.has("messages"), false),
    read,
    link,
    rules,
    compose,
    failure,
    results_message: ["", ""],
};

const ROLES: &[(&str, Role)] = &[
    ("user", Role::Human),
    ("assistant", Role::Ai),
    ("system", Role::System),
    ("developer", Role::System),
];

/// Calls that are refused without their `<type>_output`. Of any other pair that is not known.
const ENFORCED: &[&str] = &[
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "apply_patch_call",
    "local_shell_call",
];

fn signal(item: Json) -> Signal {
    let kind = item.word("type");
    let is_item = kind.ends_with("_call")
        || kind.ends_with("_output")
        || kind.starts_with("mcp_")
        || matches!(
            &*kind,
            "reasoning" | "compaction" | "item_reference" | "additional_tools"
        );
    let has_parts = item.has("role")
        && has_block(
            item,
            &["input_text", "output_text", "input_image", "input_file"],
        );
    Signal::of(is_item || has_parts, false)
}

fn is_reference(item: Json) -> bool {
    item.word("type") == "item_reference"
        || (item.has("id") && !item.has("type") && !item.has("role"))
}

fn read<'t>(reader: &mut Reader<'t>, item: Json<'t>) -> Read {
    let (kind, call_id) = (item.word("type"), item.get("call_id"));
    match &*kind {
        "" | "item_reference" if is_reference(item) => _ = reader.add(Kind::Marker, item),
        "" | "message" => {
            let role = role_of(item, ROLES)?;
            return reader.content(item.get("content"), block).map(|()| role);
        }
        "reasoning" => {
            _ = reader
                .add(Kind::Thinking, item)
                .body(item.any(&["content", "summary"]))
        }
        "compaction" => {
            reader.pin();
            reader.add(Kind::Compaction, item);
            return Ok(Role::Summary);
        }
        "additional_tools"
        | "configuration_update"
        | "compaction_trigger"
        | "reasoning_deadline"
        | "current_time_reminder" => {
            if !matches!(&*kind, "reasoning_deadline" | "current_time_reminder") {
                reader.pin();
            }
            reader.add(Kind::Other, item);
            return Ok(Role::System);
        }
        "mcp_approval_request" => {
            _ = reader
                .add(Kind::Call, item)
                .link_in(Scope::Approval, item.get("id"))
                .name(item.get("name"))
                .body(item.get("arguments"))
                .optional(true)
        }
        "mcp_approval_response" => {
            reader
                .add(Kind::Result, item)
                .link_in(Scope::Approval, item.get("approval_request_id"));
            return Ok(Role::Tool);
        }
        "mcp_call" => {
            _ = reader
                .add(Kind::ServerResult, item)
                .id(item.get("approval_request_id"))
        }
        "tool_search_output" if item.word("execution") == "server" => {
            _ = reader.add(Kind::ServerResult, item)
        }
        _ if kind.ends_with("_output") => return output(reader, item, &kind),
        _ if ENFORCED.contains(&&*kind)
            || (call_id.is_some() && item.word("execution") != "server") =>
        {
            let optional = !ENFORCED.contains(&&*kind) || item.flag("async");
            let arguments = item.any(&[
                "arguments",
                "input",
                "action",
                "actions",
                "operation",
                "code",
            ]);
            reader
                .add(Kind::Call, item)
                .link(call_id)
                .name(item.get("name"))
                .body(arguments)
                .optional(optional);
        }
        _ if kind.ends_with("_call") => _ = reader.add(Kind::ServerCall, item),
        _ => _ = reader.add(Kind::Other, item),
    }
    Ok(Role::Ai)
}

fn output<'t>(reader: &mut Reader<'t>, item: Json<'t>, kind: &str) -> Read {
    let id = item
        .get("call_id")
        .or_else(|| item.get("id").filter(|_| kind == "local_shell_call_output"));
    let result = reader.add(Kind::Result, item);
    if id.is_some() {
        result
            .link(id)
            .optional(!ENFORCED.contains(&kind.trim_end_matches("_output")));
    }
    reader.inside(|reader| match item.get("output") {
        Some(screenshot) if screenshot.has("type") => block(reader, screenshot),
        Some(output) => reader.content(Some(output), block),
        None => Ok(item
            .any(&["tools", "result"])
            .into_iter()
            .for_each(|rest| _ = reader.add(Kind::Other, rest))),
    })?;
    Ok(Role::Tool)
}

fn block<'t>(reader: &mut Reader<'t>, block: Json<'t>) -> Read<()> {
    match &*block.word("type") {
        "input_text" | "output_text" | "text" => reader.text(block, "text"),
        "refusal" => reader.text(block, "refusal"),
        "input_image" | "computer_screenshot" => {
            _ = reader.add(Kind::Image, block).body(block.get("image_url"))
        }
        "input_file" | "input_audio" => _ = reader.add(Kind::Attachment, block),
        "" if block.has("stdout") => ["stdout", "stderr"]
            .into_iter()
            .for_each(|stream| reader.text(block, stream)),
        _ => _ = reader.add(Kind::Other, block),
    }
    Ok(())
}

pub(crate) fn is_stateful(request: &Request) -> bool {
    request
        .any_path(&[&["previous_response_id"], &["conversation"]])
        .is_some()
}

fn link(history: &mut History) {
    number_repeated_ids(history);
    if is_stateful(&history.request) {
        super::pin_results_of_stored_calls(history);
    }
    tie_dependants(history);
    super::hide_unpaired_optionals(history);

    let strict = history.target().is_deepseek();
    super::join_after_calls(history, |history, index| {
        !strict || history.holds(index, Kind::Call)
    });
    // What was generated along with a reasoning item is refused without it, and it without them.
    let mut reasoning = false;
    for index in 0..history.len() {
        let is_model = history.role(index) == Some(Role::Ai);
        let thinks = history.holds(index, Kind::Thinking) || history.holds(index, Kind::Marker);
        let leads_on = index > 0
            && (history.holds(index - 1, Kind::Thinking)
                || history.holds(index - 1, Kind::ServerCall));
        let splits_calls = strict && index > 0 && history.makes_calls(index - 1);
        let joins = (reasoning && (!thinks || leads_on))
            || (leads_on && history.holds(index, Kind::ServerResult));
        history.messages[index].joins |= is_model && joins && !splits_calls;
        reasoning = is_model && (reasoning || thinks);
    }
}

/// One turn may use an id twice. Its outputs then answer the calls in order.
fn number_repeated_ids(history: &mut History) {
    let mut open: HashMap<_, (u32, VecDeque<Scope>)> = HashMap::default();
    let mut latest = HashMap::default();
    let mut turn = 0;
    for index in 0..history.len() {
        turn += u32::from(history.role(index) != Some(Role::Ai));
        for at in history.messages[index].part_range() {
            let part = history.parts[at];
            let Some(id) = history
                .ids
                .get_mut(part.link as usize)
                .filter(|id| id.scope == Scope::Call)
            else {
                continue;
            };
            if part.kind == Kind::Call {
                if latest.insert(id.text.clone(), turn) == Some(turn) {
                    let (count, waiting) = open
                        .entry(id.text.clone())
                        .or_insert_with(|| (0, VecDeque::from([Scope::Call])));
                    *count += 1;
                    id.scope = Scope::Nth(*count);
                    waiting.push_back(id.scope);
                    history.parts[at].optional = true;
                } else {
                    open.remove(&id.text);
                }
            } else if let Some(scope) = open
                .get_mut(&id.text)
                .and_then(|(_, waiting)| waiting.pop_front())
            {
                id.scope = scope;
            }
        }
    }
}

/// Ties an item to the earlier one that it needs other than as a result needs its call.
fn tie_dependants(history: &mut History) {
    let mut spans = Vec::new();
    let mut needed = HashMap::default();
    for (index, _, part) in history.all_parts() {
        let needs = match part.kind {
            Kind::ServerResult => part.id(),
            Kind::Call if !needed.is_empty() => part.block.path(&["caller", "caller_id"]),
            _ => None,
        };
        spans.extend(
            needs
                .and_then(|id| needed.get(&id.text()))
                .map(|&earlier| (earlier, index)),
        );
        if part.kind == Kind::Call && part.optional {
            needed.insert(part.id_text(), index);
        }
    }
    // A reference may stand for a call, so an output after one is not known to be an orphan.
    let references: Vec<usize> = history
        .all_parts()
        .filter(|(_, _, part)| part.kind == Kind::Marker)
        .map(|(index, ..)| index)
        .collect();
    if !references.is_empty() {
        for answer in history
            .answers()
            .into_iter()
            .filter(|answer| answer.call.is_none())
        {
            let earlier =
                &references[..references.partition_point(|&index| index < answer.result.index)];
            if let Some(&reference) = earlier.last() {
                history.parts[answer.result.at].link = NONE;
                spans.push((reference, answer.result.index));
            }
        }
    }
    history.tie(spans);
}

fn rules<'t>(findings: &mut Findings<'_, 't>) {
    let history = findings.history;
    let mut follower = 0;
    let mut call_ids = HashSet::default();
    let mut item_ids = HashMap::default();
    for (index, message) in history.messages.iter().enumerate() {
        let item = message.json;
        if let Some(id) = item
            .get("id")
            .filter(|id| !id.is_empty() && !history.holds(index, Kind::Result))
        {
            let first = *item_ids.entry(id.text()).or_insert(index);
            if first != index {
                let is_copy =
                    history.raw(first) == item.raw() || !item.has("call_id") && !item.has("role");
                let finding = findings.add(
                    rules::DUPLICATE_ITEM_ID,
                    index,
                    format!("item {first} has the id {} too", excerpt(id.raw())),
                );
                finding.quote("Duplicate item found with id").cure(
                    if is_copy && !message.is_human() {
                        Cure::Drop
                    } else {
                        Cure::Remove(id)
                    },
                );
            }
            if history.holds(index, Kind::Thinking) {
                follower = (follower.max(index)..history.len())
                    .find(|&next| !history.holds(next, Kind::Thinking))
                    .unwrap_or(history.len());
                reasoning_rules(findings, index, follower);
            }
        }
        if let Some(output) = item.get("output").filter(|output| {
            !output.is_string() && !output.is_array() && item.word("type") == "function_call_output"
        }) {
            let finding = findings.add(
                rules::INVALID_CONTENT,
                index,
                format!("the output is {}", output.kind()),
            );
            finding
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(output));
        }
        if history
            .links(index, Kind::Call)
            .any(|id| id.scope == Scope::Call && !call_ids.insert(id))
        {
            findings
                .add(
                    rules::REUSED_CALL_ID,
                    index,
                    "an earlier turn has this `call_id` too",
                )
                .quote("Duplicate function_call_output for call_id");
        }
        if message.pinned && index + 1 < history.len() && item.word("type") == "compaction_trigger"
        {
            findings.add(
                rules::MISPLACED_COMPACTION,
                index,
                "`compaction_trigger` is not the last item",
            );
        }
    }
}

/// `follower` is the next item that is not reasoning.
fn reasoning_rules(findings: &mut Findings, index: usize, follower: usize) {
    let history = findings.history;
    let by_openai = Verdict::rejected_if(history.target().is_openai());
    let is_followed =
        history.role(follower) == Some(Role::Ai) && history.messages[follower].json.has("id");
    if !is_followed && !history.target().is_deepseek() {
        // The server compares with what it stored, so an id-less follower may pass if it stored nothing.
        let stored = history
            .request
            .path(&["store"])
            .is_none_or(|store| store.raw() != "false");
        let verdict = if stored || history.role(follower) != Some(Role::Ai) {
            by_openai
        } else {
            Verdict::Unsure
        };
        let finding = findings.add_if(
            verdict,
            rules::REASONING_WITHOUT_ITEM,
            index,
            "a reasoning item is not followed by the item generated with it, with that item's id",
        );
        finding
            .quote("without its required following item")
            .cure(Cure::Drop);
    } else if history
        .request
        .path(&["store"])
        .is_some_and(|store| store.raw() == "false")
        && !history.messages[index].json.has("encrypted_content")
    {
        let finding = findings.add(
            rules::UNSTORED_ITEM,
            index,
            "`store` is false, and a reasoning item has an id but no `encrypted_content`",
        );
        finding.quote("Items are not persisted when");
    }
}

fn failure(call: &Part, _: Json, text: &str) -> Option<String> {
    let (kind, id) = (call.block.word("type"), call.id_text());
    let template = match &*kind {
        "function_call" | "custom_tool_call" => r#"{"type":"%_output","call_id":$,"output":$}"#,
        "local_shell_call" => r#"{"type":"%_output","id":$,"output":$}"#,
        "apply_patch_call" => r#"{"type":"%_output","call_id":$,"status":"failed","output":$}"#,
        "shell_call" => {
            r#"{"type":"%_output","call_id":$,"output":[{"stdout":"","stderr":$,"outcome":{"type":"exit","exit_code":1}}]}"#
        }
        _ => return None,
    };
    Some(filled(template, &[&kind, &id, text]))
}

fn compose(draft: &Draft, out: &mut String) {
    let serial = || draft.serial.to_string();
    if let Some(result) = draft.results.first() {
        fill(
            out,
            r#"{"type":"function_call_output","call_id":$,"output":$}"#,
            &[result.id, result.text],
        );
    } else if let Some(thinking) = draft.thinking {
        let template = r#"{"type":"reasoning","id":"rs_%","summary":[{"type":"summary_text","text":$}],"encrypted_content":$}"#;
        fill(out, template, &[&serial(), thinking, &draft.signature()]);
    } else if let Some(call) = draft.calls.first() {
        out.push_str(r#"{"type":"function_call","#);
        if draft.after_reasoning {
            fill(out, r#""id":"fc_%","#, &[&serial()]);
        }
        fill(
            out,
            r#""call_id":$,"name":$,"arguments":$}"#,
            &[call.id, call.name, call.arguments],
        );
    } else if draft.after_reasoning {
        let template = r#"{"type":"message","id":"msg_%","role":"assistant","status":"completed","content":[{"type":"output_text","text":$,"annotations":[]}]}"#;
        fill(out, template, &[&serial(), draft.text]);
    } else {
        fill(
            out,
            r#"{"role":"%","content":$}"#,
            &[super::role_name(draft.role, "assistant"), &draft.words()],
        );
    }
}
