//! What is kept or dropped whole, and what is debris.

use std::hash::Hash;

use crate::message::{Message, Role};
use crate::pairing::Pairing;

pub(crate) struct Units {
    /// For each message, the index at which its unit starts.
    pub start: Vec<usize>,
    /// For each message, whether it is anything but debris.
    pub live: Vec<bool>,
    /// For each head of an AI message, whether its exchange repeats an id, or lacks results and is
    /// not pending.
    pub broken: Vec<bool>,
    /// Where the first unit starts that has a fault, or a call that is answered again later.
    pub first_fault: Option<usize>,
}

/// For each message, the index at which its unit starts.
pub fn unit_starts<Id: Eq + Hash>(history: &[Message<Id>]) -> Vec<usize> {
    starts(history, &Pairing::of(history))
}

impl Units {
    pub fn of<Id: Eq + Hash>(
        history: &[Message<Id>],
        pairing: &Pairing<Id>,
        pins: &[usize],
    ) -> Self {
        let len = history.len();
        let start = starts(history, pairing);
        let is_pinned = |index: usize| pins.iter().any(|&pin| start[pin] == start[index]);

        let mut broken = vec![false; len];
        let mut faulty_unit = vec![false; len];
        for call in &pairing.calls {
            let abandoned =
                call.answered_at.is_none() && !pairing.is_trailing(call) && !is_pinned(call.index);
            if call.repeats_id || abandoned {
                broken[pairing.head[call.index]] = true;
                faulty_unit[start[call.index]] = true;
            }
        }
        for answer in &pairing.answers {
            faulty_unit[start[answer.index]] |= answer.call_index.is_none() || answer.is_second;
        }

        // A fault does not condemn a unit that also holds a good exchange or somebody's words.
        let mut valuable_unit = vec![false; len];
        for (index, message) in history.iter().enumerate() {
            valuable_unit[start[index]] |= message.is_human()
                || matches!(message.role, Role::System | Role::Summary)
                || (!message.calls.is_empty() && !broken[pairing.head[index]]);
        }
        let live = start
            .iter()
            .map(|&unit| !faulty_unit[unit] || valuable_unit[unit])
            .collect();
        let answered_again = pairing
            .answers
            .iter()
            .filter(|answer| answer.is_second)
            .filter_map(|answer| answer.call_index);
        let first_fault = answered_again
            .map(|call| start[call])
            .chain(faulty_unit.iter().position(|&faulty| faulty))
            .min();
        Self {
            start,
            live,
            broken,
            first_fault,
        }
    }

    pub fn is_sound(&self) -> bool {
        self.first_fault.is_none()
    }
}

/// Links joined messages, and each call with its first result.
fn starts<Id>(history: &[Message<Id>], pairing: &Pairing<Id>) -> Vec<usize> {
    let mut start: Vec<usize> = (0..history.len()).collect();
    let joins = (1..history.len())
        .filter(|&index| history[index].joins)
        .map(|index| (index - 1, index));
    let pairs = pairing
        .calls
        .iter()
        .filter_map(|call| Some((call.index, call.answered_at?)));
    for (a, b) in joins.chain(pairs) {
        let (a, b) = (first_linked(&mut start, a), first_linked(&mut start, b));
        start[a.max(b)] = a.min(b);
    }
    for index in 0..start.len() {
        first_linked(&mut start, index);
    }
    start
}

/// Follows links to the earliest message, and points all on the way straight at it.
fn first_linked(link: &mut [usize], from: usize) -> usize {
    let mut first = from;
    while link[first] != first {
        first = link[first];
    }
    let mut at = from;
    while at != first {
        at = std::mem::replace(&mut link[at], first);
    }
    first
}
