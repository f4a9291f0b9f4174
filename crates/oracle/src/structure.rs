//! The rules that one history can break by itself.

use std::fmt::Display;
use std::hash::Hash;

use crate::message::Message;
use crate::pairing::{Call, Paired, Pairer, Pairing};
use crate::rules::{self, Violation};
use crate::units::Units;

/// Whether the provider lets another message sit between a call and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjacency {
    /// It does not. Most providers.
    Required,
    /// It does.
    Free,
}

/// The violations of one history, in order of index.
pub fn check<Id: Eq + Hash + Display>(
    history: &[Message<Id>],
    adjacency: Adjacency,
) -> Vec<Violation> {
    let pairing = Pairing::of(history);
    let calls = pairing
        .calls
        .iter()
        .filter_map(|call| judge_call(call, &pairing));
    let answers = pairing
        .answers
        .iter()
        .filter_map(|answer| judge_answer(answer, adjacency));
    let mut violations: Vec<Violation> = calls.chain(answers).collect();
    violations.sort_by_key(|violation| violation.index);
    violations
}

/// The same for a history too long to hold them all: `found` gets those of the results in order,
/// and then those of the calls.
pub fn check_each<'a, Id: Eq + Hash + Display + 'a>(
    history: impl Iterator<Item = Message<&'a Id>>,
    adjacency: Adjacency,
    mut found: impl FnMut(Violation),
) {
    let mut pairer = Pairer::new(history.size_hint().0);
    for message in history {
        pairer.add(&message, |&id| id);
        let answers = pairer.pairing.answers.drain(..);
        answers
            .filter_map(|answer| judge_answer(&answer, adjacency))
            .for_each(&mut found);
    }
    let pairing = pairer.pairing;
    let calls = pairing.calls.iter();
    calls
        .filter_map(|call| judge_call(call, &pairing))
        .for_each(found);
}

/// Whether a history has no debris. Pending calls, and messages inside an exchange, are sound.
pub fn is_sound<Id: Eq + Hash>(history: &[Message<Id>]) -> bool {
    Units::of(history, &Pairing::of(history), &[]).is_sound()
}

pub(crate) fn judge_call<Id: Eq + Hash + Display>(
    call: &Call<Id>,
    pairing: &Pairing<Id>,
) -> Option<Violation> {
    let Call { id, index, .. } = *call;
    if call.repeats_id {
        Some(
            rules::DUPLICATE_CALL_ID
                .at(index, format!("two calls of one message have the id {id}")),
        )
    } else if call.answered_at.is_some() {
        None
    } else if pairing.is_trailing(call) {
        Some(rules::PENDING_CALL.at(
            index,
            format!("the history ends with the call {id} still open"),
        ))
    } else {
        Some(rules::UNANSWERED_CALL.at(index, format!("the call {id} has no result")))
    }
}

pub(crate) fn judge_answer<Id: Display>(
    answer: &Paired<Id>,
    adjacency: Adjacency,
) -> Option<Violation> {
    let Paired { id, index, .. } = *answer;
    let Some(call) = answer.call_index else {
        return Some(
            rules::ORPHAN_RESULT.at(index, format!("the result for {id} has no call before it")),
        );
    };
    if answer.is_second {
        Some(rules::DUPLICATE_RESULT.at(
            index,
            format!("the call {id} in message {call} already has a result"),
        ))
    } else if !answer.adjacent && adjacency == Adjacency::Required {
        let sentence =
            format!("another message sits between the call {id} in message {call} and its result");
        Some(rules::RESULT_NOT_ADJACENT.at(index, sentence))
    } else {
        None
    }
}
