//! The rules on where an output's messages came from.

use std::fmt::Display;
use std::hash::Hash;

use crate::message::{Ids, Message, Role};
use crate::pairing::{Paired, Pairing};
use crate::rules::{self, Violation};
use crate::trial::{Origin, Output};
use crate::units::Units;

/// `duplicated`, `altered` and `invented`. Returns which of the input's `len` messages are kept.
pub(crate) fn account<Id>(
    len: usize,
    output: &Output<Id>,
    mut summary_expected: bool,
    violations: &mut Vec<Violation>,
) -> Vec<bool> {
    let (mut kept, mut surely_kept) = (vec![false; len], vec![false; len]);
    for (index, &origin) in output.origins.iter().enumerate() {
        let Some(source) = origin.source() else {
            if summary_expected && output.messages[index].role == Role::Summary {
                summary_expected = false;
            } else {
                violations.push(rules::INVENTED.at(index, "this message is not in the input"));
            }
            continue;
        };
        kept[source] = true;
        if !output.guessed[index] && std::mem::replace(&mut surely_kept[source], true) {
            violations.push(rules::DUPLICATED.at(
                index,
                format!("message {source} of the input appears again"),
            ));
        }
        if origin == Origin::Edited(source) {
            violations.push(
                rules::ALTERED.at(index, format!("message {source} of the input was edited")),
            );
        }
    }
    kept
}

/// Results that directly follow their call may have been moved there; all else must be in order.
pub(crate) fn reordered<Id>(
    input_len: usize,
    pairing: &Pairing<Id>,
    output: &Output<Id>,
) -> Option<Violation> {
    let mut exempt = vec![false; output.origins.len()];
    for answer in pairing.answers.iter().filter(|answer| answer.adjacent) {
        exempt[answer.index] = true;
    }
    // A second copy is `duplicated`, wherever it stands.
    let mut seen = vec![false; input_len];
    let mut latest = 0;
    for (index, is_exempt) in exempt.into_iter().enumerate() {
        let Some(source) = output.certain_source(index) else {
            continue;
        };
        if std::mem::replace(&mut seen[source], true) || is_exempt {
            continue;
        }
        if source < latest {
            let sentence =
                format!("message {source} of the input now comes after message {latest}");
            return Some(rules::REORDERED.at(index, sentence));
        }
        latest = source;
    }
    None
}

/// Follows the calls and results of an output back to the input, through any renaming of ids.
pub(crate) struct Lineage<'a, Id> {
    pub input: &'a [Message<Id>],
    pub output: &'a Output<Id>,
}

impl<'a, Id: Eq> Lineage<'a, Id> {
    /// Each message and id of the input that this call may be.
    pub fn of_call(&self, index: usize, id: &Id) -> Vec<(usize, &'a Id)> {
        self.trace(index, id, |message| &message.calls)
    }

    /// The same for a result.
    pub fn of_result(&self, index: usize, id: &Id) -> Vec<(usize, &'a Id)> {
        self.trace(index, id, |message| &message.results)
    }

    fn trace(
        &self,
        index: usize,
        id: &Id,
        ids: fn(&Message<Id>) -> &Ids<Id>,
    ) -> Vec<(usize, &'a Id)> {
        let Some(source) = self.output.origins[index].source() else {
            return Vec::new();
        };
        let (old, new) = (ids(&self.input[source]), ids(&self.output.messages[index]));
        let is_renamed = !new.iter().all(|it| old.contains(it));
        let was = |&(nth, earlier): &(usize, &Id)| match is_renamed {
            true if old.len() == new.len() => new[nth] == *id,
            true if !old.contains(id) => !new.contains(earlier),
            _ => earlier == id,
        };
        let earlier = old.iter().enumerate().filter(was);
        earlier.map(|(_, id)| (source, id)).collect()
    }
}

pub(crate) fn mispaired<Id: Eq + Hash + Display>(
    input: &Pairing<Id>,
    units: &Units,
    output: &Pairing<Id>,
    lineage: &Lineage<Id>,
) -> Vec<Violation> {
    let judge = |answer: &Paired<Id>| {
        let source = lineage.output.certain_source(answer.index)?;
        let call_now = lineage.output.certain_source(answer.call_index?)?;
        let from_source = &input.answers[input.answers.partition_point(|it| it.index < source)..];
        let of_source = || from_source.iter().take_while(|it| it.index == source);
        // This spares the tracing of ids for nearly every result.
        let is_same = |index: usize| matches!(lineage.output.origins[index], Origin::Same(_));
        let call_index = answer.call_index?;
        if is_same(answer.index)
            && is_same(call_index)
            && of_source().all(|it| it.call_index == Some(call_now))
        {
            return None;
        }
        let [(_, id)] = lineage.of_result(answer.index, answer.id)[..] else {
            return None;
        };
        let before = of_source().find(|it| it.id == id)?;
        let call_before = before.call_index?;
        let was_at_fault = before.is_second || units.broken[input.head[call_before]];
        // A call that was not renamed may have changed places, and one that was may have taken another's id.
        let answers_own_call = |result: &Id| {
            let place = lineage.output.messages[call_index]
                .calls
                .iter()
                .position(|it| it == result);
            lineage
                .of_call(call_index, result)
                .contains(&(call_before, id))
                || (call_now == call_before
                    && place.and_then(|it| lineage.input[call_now].calls.get(it)) == Some(id))
        };
        // Where results have moved in, or strays may have gone, the old one may be any of those that are now there.
        let results = &lineage.output.messages[answer.index].results;
        let has_shifted = results.len() > lineage.input[source].results.len()
            || of_source().any(|it| it.call_index.is_none() || it.is_second);
        let is_own_call =
            answers_own_call(answer.id) || (has_shifted && results.iter().any(answers_own_call));
        (!is_own_call && !was_at_fault).then(|| {
            let sentence = match call_now == call_before {
                true => format!("the result for {} answered another call of the same message", answer.id),
                false => format!(
                    "the result for {} answered message {call_before} of the input, and now answers message {call_now}",
                    answer.id
                ),
            };
            rules::MISPAIRED.at(answer.index, sentence)
        })
    };
    output.answers.iter().filter_map(judge).collect()
}
