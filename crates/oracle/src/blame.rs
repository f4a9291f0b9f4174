//! The pairing faults of an output that are the target's own.

use std::fmt::Display;
use std::hash::Hash;

use foldhash::HashSet;

use crate::pairing::Pairing;
use crate::provenance::Lineage;
use crate::rules::{self, Violation};
use crate::structure::{Adjacency, judge_answer, judge_call};
use crate::trial::Origin;
use crate::units::Units;

/// The calls and results that were at fault in the input, by message and id.
struct Excuses<'a, Id> {
    calls: HashSet<(usize, &'a Id)>,
    results: HashSet<(usize, &'a Id)>,
    /// Calls that had two results. Whichever of those now comes second is not the target's doing.
    answered_twice: HashSet<(usize, &'a Id)>,
    /// In a sound history, being far from its call excuses a result for that alone, and a target
    /// can still orphan it. Amid debris it is a fault like any other.
    distant: HashSet<(usize, &'a Id)>,
}

impl<'a, Id: Eq + Hash> Excuses<'a, Id> {
    fn of(input: &Pairing<'a, Id>, units: &Units, adjacency: Adjacency) -> Self {
        let distance_is_fault = adjacency == Adjacency::Required && !units.is_sound();
        let in_broken_exchange = |call_index: usize| units.broken[input.head[call_index]];
        let answers = || input.answers.iter();
        Self {
            calls: (input.calls.iter())
                .filter(|call| call.answered_at.is_none() || in_broken_exchange(call.index))
                .map(|call| (call.index, call.id))
                .collect(),
            results: answers()
                .filter(|answer| {
                    answer.is_second
                        || answer.call_index.is_none_or(in_broken_exchange)
                        || (distance_is_fault && !answer.adjacent)
                })
                .map(|answer| (answer.index, answer.id))
                .collect(),
            answered_twice: answers()
                .filter(|answer| answer.is_second)
                .filter_map(|answer| Some((answer.call_index?, answer.id)))
                .collect(),
            distant: answers()
                .filter(|answer| !answer.adjacent)
                .map(|answer| (answer.index, answer.id))
                .collect(),
        }
    }
}

pub(crate) fn new_faults<'a, Id: Eq + Hash + Display>(
    input: &Pairing<'a, Id>,
    units: &Units,
    output: &Pairing<'a, Id>,
    lineage: &Lineage<'a, Id>,
    adjacency: Adjacency,
) -> Vec<Violation> {
    let excuses = std::cell::LazyCell::new(|| Excuses::of(input, units, adjacency));
    let is_in = |list: &HashSet<(usize, &Id)>, earlier: Vec<(usize, &Id)>| {
        earlier.iter().any(|it| list.contains(it))
    };
    let calls = output.calls.iter().filter_map(|call| {
        judge_call(call, output)
            .filter(|_| !is_in(&excuses.calls, lineage.of_call(call.index, call.id)))
    });
    let answers = output.answers.iter().filter_map(|answer| {
        let violation = judge_answer(answer, adjacency)?;
        let result_is_in = |list| is_in(list, lineage.of_result(answer.index, answer.id));
        let call_is_in = |list| {
            (answer.call_index).is_some_and(|call| is_in(list, lineage.of_call(call, answer.id)))
        };
        let is_new = lineage.output.origins[answer.index] == Origin::New;
        let excused = result_is_in(&excuses.results)
            || (is_new && call_is_in(&excuses.calls))
            || (violation.rule == rules::DUPLICATE_RESULT && call_is_in(&excuses.answered_twice))
            || (violation.rule == rules::RESULT_NOT_ADJACENT && result_is_in(&excuses.distant));
        (!excused).then_some(violation)
    });
    calls.chain(answers).collect()
}
