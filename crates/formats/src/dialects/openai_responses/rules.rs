//! The rules about Responses items and their ids.

use foldhash::{HashMap, HashSet};
use trimcheck_json::Json;
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::is_stateful;
use crate::dialects::openai_chat::{arguments_rule, name_flaw};
use crate::error::cited;
use crate::history::{History, Kind, ReadPart, Request};
use crate::recipient::{Api, Demand, Host, Ruled, Stance, Words};
use crate::rules::calls::{is_longer, is_made_of, name_rule, reused_id_rule};
use crate::rules::{self, Cure, Review};
use crate::tariff;

pub(super) const API: Api = Api {
    host: Host::Many,
    refuses_leading_call: false,
    rulings: &[
        (Demand::JsonArguments, Stance::Unsure, ""),
        (Demand::WholeCharacters, Stance::Unsure, ""),
    ],
    adjacency: |recipient| match recipient.is_deepseek() {
        true => Adjacency::Required,
        false => Adjacency::Free,
    },
    id_flaw: |recipient, id| {
        let stance = Stance::rejected_if(recipient.is_openai());
        is_longer(id, 64).then_some((stance, "is over 64 characters", "string too long"))
    },
    name_flaw,
    words: |_| WORDS,
    framing: Some(tariff::RESPONSES),
};

const WORDS: Words = &[
    (ORPHAN_RESULT, "No tool call found for function call output"),
    (UNANSWERED_CALL, "No tool output found for function call"),
    (
        DUPLICATE_RESULT,
        "Duplicate function_call_output for call_id",
    ),
    (RESULT_NOT_ADJACENT, "No tool output found for tool call"),
];

pub(super) fn on_empty(request: &Request) -> Ruled {
    match is_stateful(request) || request.path(&["prompt"]).is_some() {
        true => (Stance::Accepted, ""),
        false => (
            Stance::rejected_if(request.recipient.is_openai()),
            r#"One of "input" or "previous_response_id""#,
        ),
    }
}

/// What the Agents SDK gives the items that came without an id, and strips before it sends them.
const NO_ID: &str = "__fake_id__";

fn id_of(item: Json) -> Option<Json> {
    item.get("id").filter(|id| !id.is(NO_ID))
}

/// The id that no other item may have.
pub(super) fn distinct_id<'t>(history: &History<'t>, index: usize) -> Option<Json<'t>> {
    id_of(history.messages[index].json)
        .filter(|id| !id.is_empty() && !history.holds(index, Kind::Result))
}

/// The other calls are to built-in tools, with no name and no JSON.
pub(super) fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    if call.block.word("type") == "function_call" {
        name_rule(review, index, call, "");
        arguments_rule(review, index, call);
    }
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let mut follower = 0;
    let mut item_ids = HashMap::default();
    for (index, message) in history.messages.iter().enumerate() {
        let item = message.json;
        item_id_rule(review, index);
        part_rule(review, index);
        if let Some(id) = distinct_id(history, index) {
            let first = *item_ids.entry(id.text()).or_insert(index);
            if first != index {
                let is_copy = !history.holds(index, Kind::Call)
                    && (history.raw(first) == item.raw() || !item.has("role"));
                let sentence = format!("item {first} has the id {} too", cited(id));
                let breach = review.add(rules::DUPLICATE_ITEM_ID, index, sentence);
                breach.quote("Duplicate item found with id").cure(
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
                reasoning_rules(review, index, follower);
            }
        }
        if let Some(output) = item.get("output").filter(|output| {
            !output.is_string() && !output.is_array() && item.word("type") == "function_call_output"
        }) {
            let sentence = format!("the output is {}", output.kind());
            let breach = review.add(rules::INVALID_CONTENT, index, sentence);
            breach
                .quote("expected one of a string or array of objects")
                .cure(Cure::Stringify(output));
        }
        if message.pinned && index + 1 < history.len() && item.word("type") == "compaction_trigger"
        {
            let sentence = "`compaction_trigger` is not the last item";
            review.add(rules::MISPLACED_COMPACTION, index, sentence);
        }
    }
    reused_id_rule(review, "Duplicate function_call_output for call_id");
}

fn item_id_rule<'t>(review: &mut Review<'_, 't>, index: usize) {
    let history = review.history;
    let (item, recipient) = (history.messages[index].json, history.recipient());
    let Some(id) =
        id_of(item).filter(|_| recipient.is_openai() && !history.holds(index, Kind::Result))
    else {
        return;
    };
    let (text, kind) = (id.text(), item.word("type"));
    let prefix = match &*kind {
        "" | "message" if item.has("role") => "msg",
        "function_call" => "fc",
        "custom_tool_call" => "ctc",
        "reasoning" => "rs",
        _ => "",
    };
    let (is_known, flaw, words) = if is_longer(&text, 64) {
        (true, "is over 64 characters".into(), "string too long")
    } else if text.is_empty() || !is_made_of(&text, b"_-") {
        (
            true,
            "is not made of `a-zA-Z0-9_-`".into(),
            "Expected an ID that contains letters, numbers",
        )
    } else if !text.starts_with(prefix) {
        // The reports are of ids that another server made, with a prefix of its own.
        (
            text.contains(['_', '-']),
            format!("does not start with `{prefix}`"),
            "Expected an ID that begins with",
        )
    } else {
        return;
    };
    // Only a call or a message means anything without its id, and only OpenAI can read its reasoning.
    let cure = match item.has("role") || item.has("call_id") {
        true => Some(Cure::Remove(id)),
        false => history.holds(index, Kind::Thinking).then_some(Cure::Drop),
    };
    let stance = Stance::rejected_if(is_known && recipient.model_is_named());
    let sentence = format!("the id {} {flaw}", cited(id));
    review
        .add_ruled((stance, words), rules::INVALID_ITEM_ID, index, sentence)
        .cure(cure);
}

fn part_rule<'t>(review: &mut Review<'_, 't>, index: usize) {
    const SEE_NEXT: &str =
        r#"{"type":"output_text","text":"(See the user message that follows.)"}"#;
    let history = review.history;
    let is_models = history.role(index) == Some(Role::Ai);
    let (right, words) = match is_models {
        true => (
            "output_text",
            "Supported values are: 'output_text' and 'refusal'",
        ),
        false => ("input_text", "Supported values are: 'input_text'"),
    };
    let kind = history.messages[index].json.word("type");
    if !matches!(
        &*kind,
        "" | "message" | "function_call_output" | "custom_tool_call_output"
    ) {
        return;
    }
    for part in history.parts_of(index) {
        let Some(kind) = part.block.get("type") else {
            continue;
        };
        let cure = match part.kind {
            Kind::Text if !kind.is(right) && !kind.is("refusal") => {
                Cure::with_text(kind, right, "changed the type")
            }
            Kind::Image | Kind::Attachment if is_models => {
                Cure::Displace(part.block, Some(SEE_NEXT))
            }
            _ => continue,
        };
        let stance = Stance::rejected_if(history.recipient().is_openai());
        let sentence = format!(
            "a part of the type {} is in a message of another role",
            cited(kind)
        );
        review
            .add_ruled((stance, words), rules::UNSUPPORTED_PART, index, sentence)
            .cure(cure);
    }
}

/// `follower` is the next item that is not reasoning.
fn reasoning_rules(review: &mut Review, index: usize, follower: usize) {
    let history = review.history;
    let by_openai = Stance::rejected_if(history.recipient().is_openai());
    let is_followed =
        history.role(follower) == Some(Role::Ai) && history.messages[follower].json.has("id");
    if !is_followed && !history.recipient().is_deepseek() {
        // The server compares with what it stored, so an id-less follower may pass if it stored nothing.
        let stored = history
            .request
            .path(&["store"])
            .is_none_or(|store| store.raw() != "false");
        let stance = if stored || history.role(follower) != Some(Role::Ai) {
            by_openai
        } else {
            Stance::Unsure
        };
        let breach = review.add_if(
            stance,
            rules::REASONING_WITHOUT_ITEM,
            index,
            "a reasoning item is not followed by the item generated with it, with that item's id",
        );
        breach
            .quote("without its required following item")
            .cure(Cure::Drop);
    } else if history
        .request
        .path(&["store"])
        .is_some_and(|store| store.raw() == "false")
        && !history.messages[index].json.has("encrypted_content")
    {
        let breach = review.add(
            rules::UNSTORED_ITEM,
            index,
            "`store` is false, and a reasoning item has an id but no `encrypted_content`",
        );
        breach.quote("Items are not persisted when");
    }
}

pub(super) fn lost_reasoning(review: &mut Review, before: &History, _: &[Option<usize>]) {
    let after = review.history;
    if after.recipient().is_deepseek() {
        return;
    }
    let ids = |history: &'_ History<'_>, index: usize| {
        id_of(history.messages[index].json).map(|id| id.text().into_owned())
    };
    let mut needs = HashMap::default();
    let mut reasoning = None;
    for index in 0..before.len() {
        if before.role(index) != Some(Role::Ai) {
            reasoning = None;
        } else if before.holds(index, Kind::Thinking) {
            reasoning = ids(before, index).map(std::rc::Rc::new);
        } else if let Some(id) = ids(before, index) {
            // Of two items with one id, the first is the one that was generated.
            needs.entry(id).or_insert_with(|| reasoning.clone());
        }
    }
    let present: HashSet<_> = (0..after.len())
        .filter_map(|index| ids(after, index))
        .collect();
    for index in 0..after.len() {
        if ids(after, index)
            .and_then(|id| needs.get(&id)?.as_ref())
            .is_some_and(|reasoning| !present.contains(&**reasoning))
        {
            let stance = Stance::rejected_if(after.recipient().is_openai());
            let breach = review.add_if(
                stance,
                rules::REASONING_LOST,
                index,
                "the item keeps its id, and the reasoning item generated with it is gone",
            );
            // Only a call or a message means anything without its id.
            let item = after.messages[index].json;
            let id = item
                .get("id")
                .filter(|_| item.has("role") || item.has("call_id"));
            breach
                .quote("without its required 'reasoning' item")
                .cure(id.map_or(Cure::Drop, Cure::Remove));
        }
    }
}
