//! Ties between messages that several formats have.

use foldhash::HashMap;
use trimcheck_json::Json;
use trimcheck_oracle::Role;

use crate::history::{History, Kind, NONE, Request};

/// The provider merges consecutive messages of the model, so its calls stay open across them.
pub(super) fn join_after_calls(
    history: &mut History,
    also_joins: impl Fn(&History, usize) -> bool,
) {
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
pub(super) fn hide_unpaired_optionals(history: &mut History) {
    if !history.parts.iter().any(|part| part.optional) {
        return;
    }
    let mut paired = vec![false; history.parts.len()];
    for matched in history.matches() {
        if let Some(call) = matched.call {
            (paired[call.at], paired[matched.result.at]) = (true, true);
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
pub(super) fn pin_results_of_stored_calls(history: &mut History) {
    let lacking = history.matches().filter(|matched| matched.call.is_none());
    for result in Vec::from_iter(lacking.map(|it| it.result)) {
        history.parts[result.at].link = NONE;
        history.messages[result.index].pinned = true;
    }
}

/// Whether OpenAI's server holds earlier turns. The AI SDK has the setting among its options.
pub(super) fn is_stateful(request: &Request) -> bool {
    let options = request
        .path(&["providerOptions"])
        .into_iter()
        .flat_map(Json::values);
    let mut holders = request.body.into_iter().chain(options);
    holders.any(|it| it.any(&["previous_response_id", "conversation"]).is_some())
}

pub(super) fn pin_results_if_stateful(history: &mut History) {
    if is_stateful(&history.request) {
        pin_results_of_stored_calls(history);
    }
}

/// Ties each server-side result to its call, which can be in an earlier message.
pub(super) fn tie_server_results(history: &mut History, caller: fn(Json) -> Option<Json>) {
    let mut calls = HashMap::default();
    let mut spans = Vec::new();
    for (index, _, part) in history.all_parts() {
        let needs = match part.kind {
            // Without an id, it answers the latest call that has none.
            Kind::ServerResult => Some(part.id_text()),
            Kind::Call | Kind::ServerCall | Kind::Mirror if !calls.is_empty() => {
                caller(part.own()).map(Json::text)
            }
            _ => None,
        };
        spans.extend(
            needs
                .and_then(|id| calls.get(&id))
                .map(|&call| (call, index)),
        );
        if part.kind == Kind::ServerCall {
            calls.insert(part.id_text(), index);
        }
    }
    history.tie(spans);
}
