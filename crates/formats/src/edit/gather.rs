//! Gives every call exactly one result, where its provider looks for it.

use std::collections::BTreeMap;

use foldhash::HashSet;
use trimcheck_oracle::rules::{
    DUPLICATE_RESULT, ORPHAN_RESULT, PENDING_CALL, RESULT_NOT_ADJACENT, UNANSWERED_CALL,
};

use super::editor::{Editor, Insert};
use super::{Action, NEVER_RAN};
use crate::dialects;
use crate::history::{History, Kind, Place};
use crate::rules::{Review, SPLIT_RESULTS, TEXT_BEFORE_RESULT};

pub(super) fn drop_strays(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let (orphans, duplicates) = (
        errors.indices(&[ORPHAN_RESULT]),
        errors.indices(&[DUPLICATE_RESULT]),
    );
    if orphans.is_empty() && duplicates.is_empty() {
        return;
    }
    let mut answered = HashSet::default();
    for matched in history.matches() {
        let Place { index, at } = matched.result;
        let fault = match matched.call {
            None if orphans.contains(&index) => "has no call",
            Some(call) if !answered.insert(call.at) && duplicates.contains(&index) => {
                "is the second for its call"
            }
            _ => continue,
        };
        editor.remove(
            index,
            history.parts[at].block,
            format!("the result for {} {fault}", id_at(history, at)),
        );
    }
}

fn id_at(history: &History, at: usize) -> String {
    history
        .link_of(&history.parts[at])
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// The calls of one turn, and what answers them.
#[derive(Default)]
struct Exchange {
    results: Vec<Place>,
    unanswered: Vec<Place>,
    /// A result is not where the provider wants it.
    scattered: bool,
}

pub(super) fn gather(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let open = errors.indices(&[UNANSWERED_CALL, PENDING_CALL]);
    let misplaced = errors.indices(&[RESULT_NOT_ADJACENT, SPLIT_RESULTS, TEXT_BEFORE_RESULT]);
    if open.is_empty() && misplaced.is_empty() {
        return;
    }
    let turns = history.turn_starts();
    let mut exchanges: BTreeMap<usize, Exchange> = BTreeMap::new();
    let mut answered = HashSet::default();
    for matched in history.matches() {
        let Some(call) = matched.call else { continue };
        answered.insert(call.at);
        let exchange = exchanges.entry(turns[call.index]).or_default();
        exchange.results.push(matched.result);
        exchange.scattered |= misplaced.contains(&matched.result.index);
    }
    for (index, at, part) in history.all_parts() {
        if part.is_linked(Kind::Call) && !answered.contains(&at) && open.contains(&index) {
            exchanges
                .entry(turns[index])
                .or_default()
                .unanswered
                .push(Place { index, at });
        }
    }

    for (turn, exchange) in exchanges
        .into_iter()
        .filter(|(_, exchange)| exchange.scattered || !exchange.unanswered.is_empty())
    {
        let last = (turn..history.len())
            .take_while(|&index| turns[index] == turn)
            .last()
            .unwrap_or(turn);
        let failures = exchange
            .unanswered
            .iter()
            .filter_map(|&call| failure(editor, call))
            .collect();
        if history.format().layout().merged_results {
            gather_blocks(editor, last, &exchange, failures);
        } else {
            gather_messages(editor, last, &exchange, failures);
        }
    }
}

/// A result that says the call never ran. A call that can take no such result is dropped.
fn failure(editor: &mut Editor, Place { index, at }: Place) -> Option<String> {
    let history = editor.history;
    let (call, id) = (&history.parts[at], id_at(history, at));
    let failure =
        (dialects::of(history.format()).failure)(call, history.messages[index].json, NEVER_RAN);
    match failure {
        Some(_) => editor.note(
            Action::Added,
            index,
            format!("a result for {id} that says it never ran"),
        ),
        None => editor.remove(
            index,
            call.block,
            format!("the call {id} has no result, and cannot take one in words"),
        ),
    }
    failure
}

/// For formats with a message for each result. `last` ends the turn that made the calls.
fn gather_messages(
    editor: &mut Editor,
    mut last: usize,
    exchange: &Exchange,
    failures: Vec<String>,
) {
    let history = editor.history;
    let mut inserts = Vec::new();
    for &Place { index, at } in &exchange.results {
        let is_whole = history.parts[at].block.node() == history.messages[index].json.node();
        if index <= last + 1 && inserts.is_empty() && is_whole {
            last = index;
        } else if exchange.scattered && is_whole {
            inserts.push(Insert::Moved(index));
            editor.note(
                Action::Moved,
                index,
                format!("up to its call {}", id_at(history, at)),
            );
        }
    }
    inserts.extend(failures.into_iter().map(Insert::New));
    if !inserts.is_empty() {
        editor.slot(last).after.extend(inserts);
    }
}

/// For formats in which one message holds all the results.
fn gather_blocks(editor: &mut Editor, last: usize, exchange: &Exchange, failures: Vec<String>) {
    let history = editor.history;
    let mut blocks = Vec::new();
    for &Place { index, at } in exchange
        .results
        .iter()
        .filter(|result| exchange.scattered || result.index == last + 1)
    {
        let block = history.parts[at].block;
        blocks.push(block.raw().to_owned());
        editor.rewrite(index).remove(block);
        if exchange.scattered {
            let whither = if index == last + 1 {
                "to the front of the message"
            } else {
                "up to its call"
            };
            editor.note(
                Action::Edited,
                index,
                format!("moved the result for {} {whither}", id_at(history, at)),
            );
        }
    }
    blocks.extend(failures);
    let reply = exchange
        .results
        .first()
        .filter(|result| result.index == last + 1)
        .and_then(|_| history.messages[last + 1].content());
    match reply {
        Some(content) => editor.rewrite(last + 1).prepend(content, blocks),
        None => {
            let [open, close] = dialects::of(history.format()).results_message;
            editor
                .slot(last)
                .after
                .push(Insert::New(format!("{open}{}{close}", blocks.join(","))));
        }
    }
}
