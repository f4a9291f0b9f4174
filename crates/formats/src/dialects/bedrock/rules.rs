//! What the Converse API demands.

use foldhash::HashSet;
use trimcheck_json::Json;
use trimcheck_oracle::rules::*;
use trimcheck_oracle::{Adjacency, Role};

use crate::dialects::{cache, claude};
use crate::error::cited;
use crate::history::{Kind, ReadPart};
use crate::recipient::{Api, Demand, Host, Stance, Words};
use crate::rules::calls::{is_made_of, name_rule, object_arguments_rule};
use crate::rules::{self, Cure, Review};
use crate::tariff;

pub(super) const API: Api = Api {
    host: Host::Converse,
    refuses_leading_call: false,
    rulings: &[
        (
            Demand::StartOnUser,
            Stance::Unsure,
            "must start with a user message",
        ),
        (Demand::EndOnUser, Stance::Unsure, claude::PREFILL),
        (
            Demand::ResultsAlone,
            Stance::Unsure,
            "cannot be provided in the same turn",
        ),
        (Demand::NoSystemRole, Stance::Unsure, ""),
        (Demand::BoundThinking, Stance::Unsure, ""),
        (
            Demand::WholeCharacters,
            Stance::Unsure,
            "unexpected end of hex escape",
        ),
    ],
    adjacency: |_| Adjacency::Required,
    id_flaw: |_, id| {
        let flaw = "does not match `[a-zA-Z0-9_.:-]{1,64}`";
        (id.len() > 64 || !is_made_of(id, b"_.:-")).then_some((Stance::Rejected, flaw, ""))
    },
    name_flaw: |recipient, name| {
        let (stance, flaw) = (
            Stance::rejected_if(!recipient.is_framework),
            "does not match `[a-zA-Z0-9_-]{1,64}`",
        );
        (name.len() > 64 || !is_made_of(name, b"_-")).then_some((stance, flaw, ""))
    },
    words: |_| WORDS,
    framing: Some(tariff::CONVERSE),
};

const NO_RESULT: &str = "Expected toolResult blocks at";
const WORDS: Words = &[
    (
        ORPHAN_RESULT,
        "exceeds the number of toolUse blocks of previous turn",
    ),
    (UNANSWERED_CALL, NO_RESULT),
    (DUPLICATE_RESULT, "contain duplicate Ids"),
    (DUPLICATE_CALL_ID, "contain duplicate Ids"),
    (RESULT_NOT_ADJACENT, NO_RESULT),
];

pub(super) fn each_call<'t>(review: &mut Review<'_, 't>, index: usize, call: &ReadPart<'t>) {
    name_rule(review, index, call, "");
    let holder = call.block.get("toolUse").unwrap_or(call.block);
    object_arguments_rule(
        review,
        index,
        call,
        (holder, "input"),
        "Provide a json object for the field",
    );
}

pub(super) fn rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let results_alone = history.recipient().ruling(Demand::ResultsAlone);
    for (index, message) in history.messages.iter().enumerate() {
        if let Some(content) = message.content().filter(|content| !content.is_array()) {
            let sentence = format!("the content is {}, not a list of blocks", content.kind());
            let listed = Cure::Replace(
                content,
                format!(r#"[{{"text":{}}}]"#, content.raw()),
                "made it a block",
            );
            review
                .add(rules::INVALID_CONTENT, index, sentence)
                .cure(content.is_string().then_some(listed));
        }
        if message.user_content {
            let sentence = "a message holds both results and other content";
            review.add_ruled(
                results_alone,
                rules::CONTENT_BESIDE_RESULTS,
                index,
                sentence,
            );
        }
    }
    for (index, _, part) in history.all_parts() {
        part_rules(review, index, part);
    }
    // A stored prompt brings its own tools, and may not be given any.
    if history.request.body.is_some()
        && history.request.path(&["toolConfig"]).is_none()
        && !history.recipient().model_has(":prompt/")
        && let Some((index, ..)) = history
            .all_parts()
            .find(|(.., part)| matches!(part.kind, Kind::Call | Kind::Result))
    {
        let sentence = "the history uses tools, and the request has no `toolConfig`";
        review
            .add(rules::MISSING_TOOL_CONFIG, index, sentence)
            .quote("toolConfig field must be defined");
    }
    rules::split_results(review, history.matches(), NO_RESULT);
    document_rules(review);
    cache::bedrock_rules(review);
    claude::rules(review);
}

fn part_rules<'t>(review: &mut Review<'_, 't>, index: usize, part: &ReadPart<'t>) {
    let is_models = review.history.role(index) == Some(Role::Ai) && !part.nested;
    match (part.kind, part.body()) {
        (Kind::Result, _) => {
            let is_mute = |it: &Json| {
                it.word("status") == "error"
                    && it
                        .list("content")
                        .all(|block| block.get("text").is_some_and(Json::is_empty))
            };
            if let Some(result) = part.block.get("toolResult").filter(is_mute) {
                review
                    .add(
                        rules::EMPTY_ERROR_RESULT,
                        index,
                        "a result with the status `error` has no content",
                    )
                    .quote("cannot be empty when status value is error")
                    .cure(Cure::Set(result, "content", r#"[{"text":"(empty)"}]"#));
            }
        }
        (Kind::Data, Some(json)) if part.block.has("json") && !json.is_object() => {
            let sentence = format!("a result's `json` is {}, not an object", json.kind());
            let breach = review.add(rules::INVALID_CONTENT, index, sentence);
            breach
                .quote("Provide a json object for the field")
                .cure(Cure::in_object(json));
        }
        _ if is_models && part.block.any(&["image", "document"]).is_some() => {
            let breach = review.add(
                rules::UNSUPPORTED_PART,
                index,
                "an assistant message holds an image or a document",
            );
            breach.cure(Cure::Displace(
                part.block,
                Some(r#"{"text":"(See the user message that follows.)"}"#),
            ));
        }
        _ => {}
    }
}

fn document_rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let is_document = |part: &ReadPart| {
        matches!(part.kind, Kind::Attachment | Kind::Other) && part.block.has("document")
    };
    let documents: Vec<_> = history
        .all_parts()
        .filter(|(.., part)| is_document(part))
        .collect();
    let name_of = |part: &ReadPart<'t>| part.block.path(&["document", "name"]);
    let mut taken: HashSet<String> = documents
        .iter()
        .filter_map(|it| Some(name_of(it.2)?.text().into()))
        .collect();
    let (mut seen, mut judged, mut serial) = (HashSet::default(), None, 1);
    for (index, _, part) in documents {
        if !part.nested
            && judged.replace(index) != Some(index)
            && !history.blocks(index).any(|it| it.kind == Kind::Text)
        {
            let both = format!(r#"{{"text":"(document)"}},{}"#, part.block.raw());
            review
                .add(
                    rules::DOCUMENT_WITHOUT_TEXT,
                    index,
                    "a message has a document and no text",
                )
                .quote("A text block must be included when using documents")
                .cure(Cure::Replace(part.block, both, "added a text block"));
        }
        let Some(name) = name_of(part) else { continue };
        let (text, plain) = (name.text(), document_name(&name.text()));
        let (stance, flaw, words) = if plain != text.trim() {
            (
                Stance::Rejected,
                "has characters that are refused, or too many",
                "can only contain alphanumeric characters",
            )
        } else if !seen.insert(text) {
            (
                Stance::rejected_if(!part.nested),
                "is that of an earlier document",
                "can't contain duplicate document names",
            )
        } else {
            continue;
        };
        let mut new = plain.clone();
        while !taken.insert(new.clone()) {
            serial += 1;
            new = format!("{}-{serial}", &plain[..plain.len().min(180)]);
        }
        let sentence = format!("the name {} {flaw}", cited(name));
        let breach = review.add_ruled(
            (stance, words),
            rules::INVALID_DOCUMENT_NAME,
            index,
            sentence,
        );
        breach.cure(Cure::with_text(name, &new, "renamed the document"));
    }
}

/// The nearest name that is taken. The docs leave out `_`, which recorded requests have.
fn document_name(name: &str) -> String {
    let words: Vec<&str> = name.split_whitespace().collect();
    let plain = |it: char| {
        if it.is_ascii_alphanumeric() || " -()[]".contains(it) {
            it
        } else {
            '_'
        }
    };
    let name: String = words.join(" ").chars().map(plain).take(200).collect();
    if name.is_empty() {
        "document".into()
    } else {
        name.trim_end().into()
    }
}
