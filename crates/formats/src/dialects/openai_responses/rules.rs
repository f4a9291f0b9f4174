//! The rules about Responses items and their ids.

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::Role;

use crate::history::{Kind, Scope};
use crate::rules::{self, Cure, Findings};
use crate::target::Verdict;
use crate::terminal::excerpt;

pub(super) fn rules<'t>(findings: &mut Findings<'_, 't>) {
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
                let is_copy = !history.holds(index, Kind::Call)
                    && (history.raw(first) == item.raw() || !item.has("role"));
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
