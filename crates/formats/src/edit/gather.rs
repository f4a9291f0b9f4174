//! Gives every call exactly one result, where its provider looks for it.

use std::collections::BTreeMap;

use trimcheck_oracle::Role;
use trimcheck_oracle::rules::{PENDING_CALL, RESULT_NOT_ADJACENT, UNANSWERED_CALL};

use super::Action;
use super::editor::{Editor, Insert};
use crate::dialects;
use crate::history::{History, Kind, Match, Place};
use crate::rules::{Review, SPLIT_RESULTS, TEXT_BEFORE_RESULT};

/// The text of the result that a call gets which has none. It may well have run.
pub const OUTCOME_UNKNOWN: &str =
    "No result was recorded for this tool call, so its outcome is unknown.";

pub(super) fn id_at(history: &History, at: usize) -> String {
    history
        .link_of(&history.parts[at])
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// The calls of one turn, and what answers them.
#[derive(Default)]
pub(super) struct Exchange {
    pub results: Vec<Place>,
    pub unanswered: Vec<Place>,
    /// A result is not where the provider wants it.
    scattered: bool,
}

/// Each exchange that has results, by the message at which its turn starts.
fn answered_exchanges(
    matches: impl Iterator<Item = Match>,
    turns: &[usize],
) -> BTreeMap<usize, Exchange> {
    let mut exchanges: BTreeMap<usize, Exchange> = BTreeMap::new();
    for matched in matches {
        if let Some(call) = matched.call {
            let exchange = exchanges.entry(turns[call.index]).or_default();
            exchange.results.push(matched.result);
        }
    }
    exchanges
}

/// Puts results behind calls that they did not pair with so far.
pub(super) fn bring(editor: &mut Editor, strays: &[Match]) {
    let turns = editor.history.turn_starts();
    let mut own = answered_exchanges(editor.history.matches(), &turns);
    for (turn, brought) in answered_exchanges(strays.iter().copied(), &turns) {
        let mut exchange = own.remove(&turn).unwrap_or_default();
        exchange.results.extend(brought.results);
        exchange.scattered = true;
        make_whole(editor, &turns, turn, &exchange);
    }
}

/// Mends the exchanges that have an error and are `wanted`.
pub(super) fn gather(editor: &mut Editor, errors: &Review, wanted: impl Fn(&Exchange) -> bool) {
    let history = editor.history;
    let open = errors.indices(&[UNANSWERED_CALL, PENDING_CALL]);
    let misplaced = errors.indices(&[RESULT_NOT_ADJACENT, SPLIT_RESULTS, TEXT_BEFORE_RESULT]);
    if open.is_empty() && misplaced.is_empty() {
        return;
    }
    let (turns, answered) = (history.turn_starts(), history.answered_calls());
    let mut exchanges = answered_exchanges(history.matches(), &turns);
    for (index, at, part) in history.all_parts() {
        if part.is_linked(Kind::Call) && !answered.contains(at) && open.contains(index) {
            let exchange = exchanges.entry(turns[index]).or_default();
            exchange.unanswered.push(Place { index, at });
        }
    }
    for (turn, mut exchange) in exchanges {
        exchange.scattered = exchange
            .results
            .iter()
            .any(|it| misplaced.contains(it.index));
        if (exchange.scattered || !exchange.unanswered.is_empty()) && wanted(&exchange) {
            make_whole(editor, &turns, turn, &exchange);
        }
    }
}

fn make_whole(editor: &mut Editor, turns: &[usize], turn: usize, exchange: &Exchange) {
    let last = turn
        + turns[turn + 1..]
            .iter()
            .take_while(|&&it| it == turn)
            .count();
    let unanswered = exchange.unanswered.iter();
    let placeholders = unanswered
        .filter_map(|&call| placeholder(editor, call).filter(|_| editor.edits.overflow.is_none()))
        .collect();
    if editor.history.format().layout().merged_results {
        gather_blocks(editor, last, exchange, placeholders);
    } else {
        gather_messages(editor, last, exchange, placeholders);
    }
}

/// A result that says that the outcome is unknown. A call that can take no such result is dropped.
fn placeholder(editor: &mut Editor, Place { index, at }: Place) -> Option<String> {
    let history = editor.history;
    let (call, id) = (&history.parts[at], id_at(history, at));
    let write = dialects::of(history.format()).placeholder;
    let Some(result) = write(call, history.messages[index].json, OUTCOME_UNKNOWN) else {
        let reason = format!("the call {id} has no result, and cannot take one in words");
        editor.remove(index, call.block, reason);
        return None;
    };
    let what = format!("a result for {id} that says its outcome is unknown");
    editor.note(Action::Added, index, what);
    Some(editor.spelled(result))
}

/// For formats with a message for each result. `last` ends the turn that made the calls.
fn gather_messages(
    editor: &mut Editor,
    mut last: usize,
    exchange: &Exchange,
    placeholders: Vec<String>,
) {
    let history = editor.history;
    let mut inserts = Vec::new();
    for &Place { index, at } in &exchange.results {
        let (message, block) = (&history.messages[index], history.parts[at].block);
        let is_in_place = index == last || (index == last + 1 && inserts.is_empty());
        if is_in_place && !message.user_content {
            last = index;
            continue;
        } else if !exchange.scattered && !is_in_place {
            continue;
        }
        let reason = format!("to its call {}", id_at(history, at));
        // LangChain has some results as blocks of a human message.
        match dialects::of(history.format())
            .message_like
            .filter(|_| block.node() != message.json.node())
        {
            Some(write) => {
                inserts.push(Insert::New(write(
                    message.json,
                    Role::Human,
                    &format!("[{}]", block.raw()),
                )));
                editor.rewrite(index).remove(block);
                editor.note(Action::Edited, index, format!("moved a result {reason}"));
            }
            None => {
                inserts.push(Insert::Moved(index));
                editor.note(Action::Moved, index, reason);
            }
        }
    }
    inserts.extend(placeholders.into_iter().map(Insert::New));
    if !inserts.is_empty() {
        editor.slot(last).after.extend(inserts);
    }
}

/// For formats in which one message holds all the results.
fn gather_blocks(editor: &mut Editor, last: usize, exchange: &Exchange, placeholders: Vec<String>) {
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
                "to its call"
            };
            editor.note(
                Action::Edited,
                index,
                format!("moved the result for {} {whither}", id_at(history, at)),
            );
        }
    }
    blocks.extend(placeholders);
    let reply = (exchange.results.iter())
        .find(|result| result.index == last + 1)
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
