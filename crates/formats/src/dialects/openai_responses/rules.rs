//! The rules about Responses items and their ids.

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use super::is_stateful;
use crate::dialects::claude::PREFILL;
use crate::dialects::openai_chat::arguments_rule;
use crate::error::excerpt;
use crate::history::{History, Kind, ReadPart, Request, Scope};
use crate::recipient::{Api, Claude, Family, Stance, Words};
use crate::rules::calls::{is_longer, name_rule};
use crate::rules::{self, Cure, Review};
use crate::tariff;

pub(super) const API: Api = Api {
    has_providers: true,
    claude: Claude::Never,
    refuses_leading_call: false,
    on_leading_assistant: |_| Stance::Accepted,
    on_trailing_assistant: |_| Stance::Accepted,
    adjacency: |recipient| match recipient.is_deepseek() {
        true => Adjacency::Required,
        false => Adjacency::Free,
    },
    id_fault: |recipient, id| {
        let stance = Stance::rejected_if(recipient.is_openai());
        is_longer(id, 64).then_some((stance, "is over 64 characters", "string too long"))
    },
    words: |_| WORDS,
    tariff: |it| (it.is_openai() && it.family != Family::Gemini).then_some(tariff::RESPONSES),
};

const WORDS: Words = &[
    (ORPHAN_RESULT, "No tool call found for function call output"),
    (UNANSWERED_CALL, "No tool output found for function call"),
    (
        DUPLICATE_RESULT,
        "Duplicate function_call_output for call_id",
    ),
    (RESULT_NOT_ADJACENT, "No tool output found for tool call"),
    (rules::ENDS_ON_ASSISTANT, PREFILL),
];

pub(super) fn on_empty(request: &Request) -> (Stance, &'static str) {
    match is_stateful(request) {
        true => (Stance::Accepted, ""),
        false => (Stance::Unsure, ""),
    }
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
                let is_copy = !history.holds(index, Kind::Call)
                    && (history.raw(first) == item.raw() || !item.has("role"));
                let sentence = format!("item {first} has the id {} too", excerpt(id.raw()));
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
        if history
            .links(index, Kind::Call)
            .any(|id| id.scope == Scope::Call && !call_ids.insert(id))
        {
            let sentence = "an earlier turn has this `call_id` too";
            review
                .add(rules::REUSED_CALL_ID, index, sentence)
                .quote("Duplicate function_call_output for call_id");
        }
        if message.pinned && index + 1 < history.len() && item.word("type") == "compaction_trigger"
        {
            let sentence = "`compaction_trigger` is not the last item";
            review.add(rules::MISPLACED_COMPACTION, index, sentence);
        }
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
        history.messages[index]
            .json
            .get("id")
            .map(|id| id.text().into_owned())
    };
    let mut needs = HashMap::default();
    let mut reasoning = None;
    for index in 0..before.len() {
        if before.role(index) != Some(Role::Ai) {
            reasoning = None;
        } else if before.holds(index, Kind::Thinking) {
            reasoning = ids(before, index).map(std::rc::Rc::new);
        } else if let (Some(id), Some(reasoning)) = (ids(before, index), &reasoning) {
            needs.insert(id, reasoning.clone());
        }
    }
    let present: HashSet<_> = (0..after.len())
        .filter_map(|index| ids(after, index))
        .collect();
    for index in 0..after.len() {
        if ids(after, index)
            .and_then(|id| needs.get(&id))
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
