//! Which Responses items belong together.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::Role;

use super::rules::distinct_id;
use crate::dialects::links;
use crate::history::{History, Kind, Match, NONE, ReadPart, Scope};

pub(super) fn link(history: &mut History) {
    links::pin_results_if_stateful(history);
    pin_references(history);
    tie_dependants(history);
    // DeepSeek lets nothing but other calls follow a call within its turn.
    let strict = history.recipient().is_deepseek();
    number_repeated_ids(history, strict);
    hold_to_open_calls(history);
    links::hide_unpaired_optionals(history);

    links::join_after_calls(history, |history, index| {
        !strict || history.holds(index, Kind::Call)
    });
    // What was generated along with a reasoning item is refused without it, and it without them.
    let mut reasoning = false;
    for index in 0..history.len() {
        let is_model = history.role(index) == Some(Role::Ai);
        let thinks = history.holds(index, Kind::Thinking);
        let leads_on = index > 0
            && (history.holds(index - 1, Kind::Thinking)
                || history.holds(index - 1, Kind::ServerCall));
        let splits_calls = strict && index > 0 && history.holds(index - 1, Kind::Call);
        let joins = (reasoning && (!thinks || leads_on))
            || (leads_on && history.holds(index, Kind::ServerResult));
        history.messages[index].joins |= is_model && joins && !splits_calls;
        reasoning &= !splits_calls || history.messages[index].joins;
        reasoning = is_model && (reasoning || thinks || history.holds(index, Kind::Marker));
    }
}

/// An output may lack its `call_id`, but then answers no call. If one is open, it was meant to.
fn hold_to_open_calls(history: &mut History) {
    let is_nameless = |part: &ReadPart| part.is_linked(Kind::Result) && part.id().is_none();
    if !history.parts.iter().any(is_nameless) {
        return;
    }
    let (answered, mut is_open) = (history.answered_calls(), false);
    for (at, part) in history.parts.iter_mut().enumerate() {
        is_open |= part.is_linked(Kind::Call) && !part.optional && !answered.contains(at);
        part.optional &= !(is_open && is_nameless(part));
    }
}

/// One turn may use an id twice. Its outputs then answer the calls in order.
fn number_repeated_ids(history: &mut History, strict: bool) {
    let mut open: HashMap<_, (u32, VecDeque<Scope>)> = HashMap::default();
    let mut latest = HashMap::default();

    let mut turn = 0;
    for index in 0..history.len() {
        let is_tied_in =
            history.messages[index].joins && history.links(index, Kind::Result).next().is_none();
        let is_generated = if strict {
            history.makes_calls(index)
        } else {
            history.role(index) == Some(Role::Ai)
        };
        turn += u32::from(!is_generated && !is_tied_in);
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
                if latest.get(&id.text) == Some(&turn) {
                    let (count, waiting) = open
                        .entry(id.text.clone())
                        .or_insert_with(|| (0, VecDeque::from([Scope::Call])));
                    *count += 1;
                    id.scope = Scope::Nth(*count);
                    waiting.push_back(id.scope);
                    history.parts[at].optional = true;
                } else {
                    // A call that needs no output leaves any to the next with its id.
                    if !part.optional {
                        latest.insert(id.text.clone(), turn);
                    }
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
pub(crate) fn tie_dependants(history: &mut History) {
    let mut spans = Vec::new();
    let mut needed = HashMap::default();
    for (index, _, part) in history.all_parts() {
        let needs = match part.kind {
            _ if needed.is_empty() => None,
            Kind::ServerResult => part.id(),
            Kind::ServerCall => part.own().path(&["extras", "approval_request_id"]),
            Kind::Call | Kind::Mirror => part.own().path(&["caller", "caller_id"]),
            _ => None,
        };
        spans.extend(
            needs
                .and_then(|id| needed.get(&id.text()))
                .map(|&earlier| (earlier, index)),
        );
        if (part.kind == Kind::Call && part.optional)
            || (part.kind == Kind::ServerCall && part.id().is_some())
        {
            needed.insert(part.id_text(), index);
        }
    }
    history.tie(spans);
}

/// A reference may stand for a call, so an output after one is not known to be an orphan.
fn pin_references(history: &mut History) {
    if !history.parts.iter().any(|part| part.kind == Kind::Marker) {
        return;
    }
    // One that repeats an earlier item's id stands for nothing new, and an edit may drop it.
    let mut seen = HashSet::default();
    let references: Vec<usize> = (0..history.len())
        .filter(|&index| {
            distinct_id(history, index).is_none_or(|id| seen.insert(id.text()))
                && history.holds(index, Kind::Marker)
        })
        .collect();
    for Match { result, call } in Vec::from_iter(history.matches()) {
        let earlier = &references[..references.partition_point(|&index| index < result.index)];
        if let (None, Some(&reference)) = (call, earlier.last()) {
            history.parts[result.at].link = NONE;
            history.messages[reference].pinned = true;
            history.messages[result.index].pinned = true;
        }
    }
}
