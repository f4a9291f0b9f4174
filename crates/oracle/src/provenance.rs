//! The rules on where an output's messages came from.

use std::fmt::Display;
use std::hash::Hash;

use crate::message::Role;
use crate::pairing::Pairing;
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
    let mut kept = vec![false; len];
    for (index, &origin) in output.origins.iter().enumerate() {
        let Some(source) = origin.source() else {
            if summary_expected && output.messages[index].role == Role::Summary {
                summary_expected = false;
            } else {
                violations.push(rules::INVENTED.at(index, "this message is not in the input"));
            }
            continue;
        };
        if std::mem::replace(&mut kept[source], true) {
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
    output: &Pairing<Id>,
    origins: &[Origin],
) -> Option<Violation> {
    let mut exempt = vec![false; origins.len()];
    for answer in output.answers.iter().filter(|answer| answer.adjacent) {
        exempt[answer.index] = true;
    }
    // A second copy is `duplicated`, wherever it stands.
    let mut seen = vec![false; input_len];
    let mut latest = 0;
    for (index, origin) in origins.iter().enumerate() {
        let Some(source) = origin.source() else {
            continue;
        };
        if std::mem::replace(&mut seen[source], true) || exempt[index] {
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

pub(crate) fn mispaired<Id: Eq + Hash + Display>(
    input: &Pairing<Id>,
    units: &Units,
    output: &Pairing<Id>,
    origins: &[Origin],
) -> impl Iterator<Item = Violation> {
    output.answers.iter().filter_map(|answer| {
        let source = origins[answer.index].source()?;
        let call_now = origins[answer.call_index?].source()?;
        let from_source = &input.answers[input.answers.partition_point(|it| it.index < source)..];
        let before = from_source.iter().take_while(|it| it.index == source).find(|it| it.id == answer.id)?;
        let call_before = before.call_index?;
        let was_at_fault = before.is_second || units.broken[input.head[call_before]];
        (call_now != call_before && !was_at_fault).then(|| {
            let sentence = format!(
                "the result for {} answered message {call_before} of the input, and now answers message {call_now}",
                answer.id
            );
            rules::MISPAIRED.at(answer.index, sentence)
        })
    })
}
