//! One module for each format: how to recognize, read, judge and write it.

pub(crate) mod ai_sdk;
pub(crate) mod anthropic;
pub(crate) mod bedrock;
pub(crate) mod gemini;
pub(crate) mod langchain;
pub(crate) mod openai_chat;
pub(crate) mod openai_responses;

use foldhash::HashMap;
use trimcheck_oracle::Role;

use crate::draft::{Draft, Layout};
use crate::history::{Answer, History, Kind, NONE, Part};
use crate::reader::{Read, Reader};
use crate::rules::Findings;
use trimcheck_json::Json;

/// How strongly some JSON points to a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    None,
    /// Others borrow this too.
    Hint,
    Proof,
}

impl Signal {
    fn of(proof: bool, hint: bool) -> Self {
        match (proof, hint) {
            (true, _) => Self::Proof,
            (_, true) => Self::Hint,
            _ => Self::None,
        }
    }
}

/// Paths into a request body. The first that exists counts.
type Paths = &'static [&'static [&'static str]];

/// All that the rest of the crate knows about a format.
pub(crate) struct Dialect {
    pub name: &'static str,
    pub layout: Layout,
    /// It has no server of its own, and is converted for a provider.
    pub is_framework: bool,
    pub list_keys: &'static [&'static str],
    pub system: Paths,
    pub tools: Paths,
    /// The schema of a structured answer.
    pub schema: Paths,
    /// Where a call keeps its id, and where a result does, in the block or in its one member.
    pub id_keys: [&'static str; 2],
    pub signal: fn(Json) -> Signal,
    pub body_signal: fn(Json) -> Signal,
    pub read: for<'t> fn(&mut Reader<'t>, Json<'t>) -> Read,
    /// Joins, pins and hides what takes more than one message to see.
    pub link: fn(&mut History),
    pub rules: for<'t> fn(&mut Findings<'_, 't>),
    pub compose: fn(&Draft, &mut String),
    /// Writes a failed result with this text, for a call in this message: a block if the layout
    /// merges results, else a message. Nothing if the call takes no text for an answer.
    pub failure: fn(&Part, Json, &str) -> Option<String>,
    /// What goes before and after the blocks of a message of results, if the layout merges them.
    pub results_message: [&'static str; 2],
}

/// Whether any block of a message's content has one of these types.
fn has_block(message: Json, types: &[&str]) -> bool {
    message
        .list("content")
        .any(|block| types.contains(&&*block.word("type")))
}

/// The role that a draft is written under, given the format's word for the model.
fn role_name(role: Role, model: &'static str) -> &'static str {
    match role {
        Role::System => "system",
        Role::Ai => model,
        Role::Human | Role::Summary | Role::Tool => "user",
    }
}

/// The provider merges consecutive messages of the model, so its calls stay open across them.
fn join_after_calls(history: &mut History, also_joins: impl Fn(&History, usize) -> bool) {
    let mut calling = false;
    for index in 0..history.len() {
        if history.role(index) != Some(Role::Ai) {
            calling = false;
            continue;
        }
        history.messages[index].joins |= calling && also_joins(history, index);
        calling = (calling && history.messages[index].joins) || history.makes_calls(index);
    }
}

/// Hides the optional calls that have no result, and the optional results that have no call.
fn hide_unpaired_optionals(history: &mut History) {
    if !history.parts.iter().any(|part| part.optional) {
        return;
    }
    let mut paired = vec![false; history.parts.len()];
    for answer in history.answers() {
        if let Some(call) = answer.call {
            (paired[call.at], paired[answer.result.at]) = (true, true);
        }
    }
    for (part, paired) in history.parts.iter_mut().zip(paired) {
        if part.optional && !paired {
            part.link = NONE;
        }
    }
}

/// Where the server holds earlier turns, a result may answer a call that is not in the request.
/// That call still needs it, so it is pinned.
fn pin_results_of_stored_calls(history: &mut History) {
    for Answer { result, .. } in history
        .answers()
        .into_iter()
        .filter(|answer| answer.call.is_none())
    {
        history.parts[result.at].link = NONE;
        history.messages[result.index].pinned = true;
    }
}

/// Ties each server-side result to its call, which can be in an earlier message.
fn tie_server_results(history: &mut History, caller: fn(Json) -> Option<Json>) {
    let mut calls = HashMap::default();
    let mut spans = Vec::new();
    for (index, _, part) in history.all_parts() {
        let needs = match part.kind {
            Kind::ServerCall => {
                calls.insert(part.id_text(), index);
                continue;
            }
            Kind::ServerResult => part.id(),
            Kind::Call if !calls.is_empty() => caller(part.block),
            _ => None,
        };
        spans.extend(
            needs
                .and_then(|id| calls.get(&id.text()))
                .map(|&call| (call, index)),
        );
    }
    history.tie(spans);
}
