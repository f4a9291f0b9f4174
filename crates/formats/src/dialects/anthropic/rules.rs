//! What Anthropic's API demands.

use foldhash::HashMap;
use trimcheck_json::Json;
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use crate::dialects::{cache, claude};
use crate::error::cited;
use crate::history::{Kind, ReadPart};
use crate::recipient::{Api, Demand, Family, Host, Stance, Words};
use crate::rules::calls::{
    is_longer, is_made_of, name_rule, object_arguments_rule, plain_name, reused_id_rule,
};
use crate::rules::{self, Cure, Review};

pub(super) const API: Api = Api {
    host: Host::Maker(Family::Claude),
    refuses_leading_call: false,
    rulings: &[
        (Demand::StartOnUser, Stance::Unsure, ""),
        (Demand::EndOnUser, Stance::Unsure, claude::PREFILL),
        (Demand::NoSystemRole, Stance::Unsure, ""),
        (Demand::BoundThinking, Stance::Unsure, ""),
        (
            Demand::WholeCharacters,
            Stance::Rejected,
            "no low surrogate in string",
        ),
    ],
    adjacency: |_| Adjacency::Required,
    id_flaw: |recipient, id| {
        let stance = Stance::rejected_if(!recipient.is_framework && recipient.is_claude());
        let flaw = "has characters outside `a-zA-Z0-9_-`";
        (!is_made_of(id, b"_-")).then_some((stance, flaw, "String should match pattern"))
    },
    name_flaw: |recipient, name| {
        let stance = Stance::rejected_if(recipient.is_claude());
        is_longer(name, 200).then_some((
            stance,
            "is over 200 characters",
            "should have at most 200 characters",
        ))
    },
    words: |_| WORDS,
    framing: None,
};

const NO_RESULT: &str = "without `tool_result` blocks immediately after";
const WORDS: Words = &[
    (ORPHAN_RESULT, "unexpected `tool_use_id` found"),
    (UNANSWERED_CALL, NO_RESULT),
    (DUPLICATE_RESULT, "must have a single result"),
    (DUPLICATE_CALL_ID, "ids must be unique"),
    (RESULT_NOT_ADJACENT, NO_RESULT),
];

pub(super) fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "");
    object_arguments_rule(
        review,
        index,
        call,
        (call.block, "input"),
        "Input should be an object",
    );
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    if history.len() > 100_000 {
        let sentence = "the request has more than 100,000 messages";
        review.add(rules::TOO_MANY_MESSAGES, 100_000, sentence);
    }
    for (index, message) in history.messages.iter().enumerate() {
        content_rule(review, index, message.content());
    }
    let by_claude = Stance::rejected_if(history.recipient().is_claude());
    for (index, _, part) in history.all_parts().filter(|(.., part)| !part.nested) {
        if part.kind == Kind::Result {
            result_rules(review, index, part.block);
        } else if part.kind == Kind::Image && history.role(index) == Some(Role::Ai) {
            let breach = review.add_if(
                by_claude,
                rules::UNSUPPORTED_PART,
                index,
                "an assistant message holds an image",
            );
            breach
                .quote("blocks are not permitted within assistant turns")
                .cure(Cure::Displace(part.block, Some(SEE_NEXT)));
        } else if let Some(parsed) = part.block.get("parsed_output") {
            let breach = review.add_if(
                by_claude,
                rules::UNSUPPORTED_FIELD,
                index,
                "a block has the key `parsed_output`",
            );
            breach
                .quote("Extra inputs are not permitted")
                .cure(Cure::Remove(parsed));
        } else if matches!(part.kind, Kind::ServerCall | Kind::ServerResult) {
            server_id_rule(review, index, part);
        }
    }
    claude::rules(review);
    toolset_rule(review);
    reused_id_rule(review, "ids must be unique");
    server_tool_rules(review, |_| true);
    compaction_rule(review);
    cache::anthropic_rules(review);
}

/// The rules for Anthropic's own blocks in a framework's messages.
pub(crate) fn wrapped_rules<'t>(review: &mut Review<'_, 't>) {
    server_tool_rules(review, |part| {
        let id = part.id_text();
        id.starts_with("srvtoolu_")
            || id.starts_with("mcptoolu_")
            || matches!(
                &*part.own().word("type"),
                "server_tool_use" | "mcp_tool_use"
            )
            || super::SERVER_RESULTS.contains(&&*part.own().word("type"))
    });
    compaction_rule(review);
}

const SEE_NEXT: &str = r#"{"type":"text","text":"(See the user message that follows.)"}"#;

fn content_rule<'t>(review: &mut Review<'_, 't>, index: usize, content: Option<Json<'t>>) {
    if let Some(content) = content.filter(|it| !it.is_string() && !it.is_array()) {
        let sentence = format!("the content is {}", content.kind());
        let breach = review.add(rules::INVALID_CONTENT, index, sentence);
        breach
            .quote("Input should be a valid list")
            .cure(Cure::Stringify(content));
    }
}

fn result_rules<'t>(review: &mut Review<'_, 't>, index: usize, result: Json<'t>) {
    let content = result.get("content");
    content_rule(review, index, content);
    if !result.flag("is_error") {
        return;
    }
    let is_claude = review.history.recipient().is_claude();
    if content.is_none_or(Json::is_empty) {
        let stance = Stance::rejected_if(is_claude && content.is_some());
        review
            .add_if(
                stance,
                rules::EMPTY_ERROR_RESULT,
                index,
                "a result with `is_error` has no content",
            )
            .quote("content cannot be empty if `is_error` is true")
            .cure(Cure::Set(result, "content", r#""(empty)""#));
    }
    for block in result
        .list("content")
        .filter(|it| matches!(&*it.word("type"), "image" | "document"))
    {
        review
            .add_if(
                Stance::rejected_if(is_claude),
                rules::UNSUPPORTED_PART,
                index,
                "a result with `is_error` holds media",
            )
            .quote("all content must be type `text` if `is_error` is true")
            .cure(Cure::Displace(block, Some(SEE_NEXT)));
    }
}

fn toolset_rule<'t>(review: &mut Review<'_, 't>) {
    const KEY: &str = "toolset_name";
    let history = review.history;
    if !history
        .parts
        .iter()
        .any(|part| part.kind == Kind::Call && part.block.has(KEY))
    {
        return;
    }
    for matched in history.matches() {
        let result = history.parts[matched.result.at].block;
        if let Some(name) = matched
            .call
            .and_then(|call| history.parts[call.at].block.get(KEY))
            && result.word(KEY) != name.text()
        {
            let sentence = format!("a result lacks its call's `{KEY}`, {}", cited(name));
            let breach = review.add(rules::MISSING_TOOLSET_NAME, matched.result.index, sentence);
            breach.cure(Cure::Copy(result, KEY, name));
        }
    }
}

fn server_id_rule<'t>(review: &mut Review<'_, 't>, index: usize, part: &ReadPart<'t>) {
    const PREFIX: &str = "srvtoolu_";
    let (id, recipient) = (part.id_text(), review.history.recipient());
    let is_good = id.starts_with(PREFIX) && is_made_of(&id, b"_");
    if let Some(old) = part
        .id()
        .filter(|_| !is_good && !part.block.word("type").starts_with("mcp_"))
    {
        // The reports are of ids that another server made, with a prefix of its own.
        let stance =
            Stance::rejected_if(recipient.family == Family::Claude && id.contains(['_', '-']));
        let sentence = format!(
            "the id {} does not match `{PREFIX}[a-zA-Z0-9_]+`",
            cited(old)
        );
        let new = format!(
            "{PREFIX}{}",
            plain_name(id.trim_start_matches(PREFIX)).replace('-', "_")
        );
        review
            .add_if(stance, rules::INVALID_ITEM_ID, index, sentence)
            .quote("String should match pattern")
            .cure(Cure::with_text(old, &new, "gave it that prefix"));
    }
}

fn compaction_rule(review: &mut Review) {
    let history = review.history;
    let on_demand = history
        .all_parts()
        .filter(|(.., part)| part.kind == Kind::Compaction && part.id().is_some());
    // A framework sends the system prompt apart.
    let is_prompt = |&index: &usize| {
        history.recipient().is_framework && history.role(index) == Some(Role::System)
    };
    let first = (0..history.len()).take_while(is_prompt).count();
    for (index, at, _) in on_demand {
        if index != first || at != history.messages[index].part_range().start {
            let sentence = "a signed compaction block is not the first block";
            review
                .add(rules::MISPLACED_COMPACTION, index, sentence)
                .quote("compaction_block_misplaced");
        }
    }
}

fn server_tool_rules<'t>(review: &mut Review<'_, 't>, is_claudes: fn(&ReadPart) -> bool) {
    let history = review.history;
    // A server call stays open for as long as only its client tools answer.
    let last_human = history
        .messages
        .iter()
        .rposition(|message| message.is_human());
    let is_judged = |part: &ReadPart| !part.optional && is_claudes(part);
    let mut open = HashMap::default();
    let (mut unanswered, mut early) = (Vec::new(), HashMap::default());
    for (index, at, part) in history.all_parts() {
        if part.kind == Kind::ServerCall {
            unanswered.extend(open.insert(part.id_text(), (index, at)));
        } else if part.kind == Kind::Result && !open.is_empty() && history.recipient().is_framework
        {
            // The AI SDK has a denial come as an ordinary result.
            open.remove(&part.id_text());
        } else if part.kind == Kind::ServerResult
            && open.remove(&part.id_text()).is_none()
            && is_judged(part)
        {
            early.insert(part.id_text(), part.block);
            let stance = Stance::rejected_if(history.request.path(&["thread"]).is_none());
            let sentence = "a server tool's result has no call before it";
            let breach = review.add_if(stance, rules::UNPAIRED_SERVER_TOOL, index, sentence);
            breach
                .quote("must have a corresponding `server_tool_use` block")
                .cure(Cure::Remove(part.block));
        }
    }
    unanswered.extend(open.into_values());
    unanswered.sort_unstable();
    for (index, at) in unanswered {
        if Some(index) < last_human && is_judged(&history.parts[at]) {
            let sentence = "a server tool's call has no result block";
            let breach = review.add(rules::UNPAIRED_SERVER_TOOL, index, sentence);
            // A result that was stored before it is taken from there, and comes back here.
            let call = history.parts[at].block;
            let both = |result: Json| {
                Cure::Replace(
                    call,
                    format!("{},{}", call.raw(), result.raw()),
                    "put its result behind it",
                )
            };
            let cure = early
                .remove(&history.parts[at].id_text())
                .map_or(Cure::Remove(call), both);
            breach.quote("was found without a corresponding").cure(cure);
        }
    }
}
