//! One call of a target, as a report shows it.

use std::sync::Arc;

use trimcheck_cases::{CallId, Entry};
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::{Message, Origin, Output, Violation, notation};

use crate::identify::Side;
use crate::rules;
use crate::wire::Heard;

/// One call of a target, as a report shows it.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// What it was given.
    pub input: Vec<Message<CallId>>,
    /// Of each of those messages, in the unit of the budget. Empty if that is not a sum.
    pub costs: Vec<u64>,
    /// What it left, if it left a history.
    pub output: Option<Output<CallId>>,
    /// The messages of the input that say nothing. This and the next two are only filled in if a
    /// rule is broken.
    pub empty_inputs: Vec<usize>,
    /// Those of the output.
    pub empty_outputs: Vec<usize>,
    /// The first difference in each edited message.
    pub edits: Vec<Difference>,
    /// The message of the output that the agent appended after the call.
    pub late_result: Option<usize>,
    /// Lines that help to understand it.
    pub detail: String,
    /// Over many turns, which step this is, from 1.
    pub step: Option<usize>,
    /// Of a whole agent, the request that `output` is the outline of.
    pub request: Option<Arc<Heard>>,
    /// And how much of the script had been played by then, if the rest does not matter.
    pub played: Option<usize>,
}

/// A value that a target changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its message, in the output.
    pub index: usize,
    /// Where it is in the message, as in `tool_calls[0].id`.
    pub path: String,
    /// Its JSON before, cut down to what differs. Empty if it was not there.
    pub before: String,
    /// The same, after.
    pub after: String,
}

impl Witness {
    /// The violation if the same case, tried `again`, kept something else. Texts are left out of
    /// that: a summary may hold the time of day.
    pub fn varies(&self, again: Option<&Self>) -> Option<Violation> {
        let sources =
            |it: &Output<CallId>| it.origins.iter().map(|it| it.source()).collect::<Vec<_>>();
        let other = again.and_then(|again| again.output.as_ref());
        (self.output.as_ref().map(sources) != other.map(sources)).then(|| {
            let other = other.map_or("no history".into(), |it| {
                format!("[{}]", notation(&it.messages))
            });
            let sentence = format!("given the same case again, the target returned {other}");
            rules::NONDETERMINISTIC.broken(sentence)
        })
    }

    /// A call that needs no result, as its approval is answered, takes no part in pairing. A reader
    /// must still see it, since a target can make it need one.
    pub(crate) fn show_hidden_calls(&mut self, given: &[Entry]) {
        let is_hiding = |at: usize| {
            given[at].traits.approval && given[at].shape.calls.len() > self.input[at].calls.len()
        };
        for at in (0..given.len())
            .filter(|&at| is_hiding(at))
            .collect::<Vec<_>>()
        {
            let kept = self
                .output
                .iter_mut()
                .flat_map(|it| it.messages.iter_mut().zip(&it.origins));
            let kept = kept
                .filter(|(_, origin)| **origin == Origin::Same(at))
                .map(|(message, _)| message);
            for message in kept.chain([&mut self.input[at]]) {
                message.calls = given[at].shape.calls.clone();
            }
        }
    }

    pub(crate) fn describe(&mut self, input: Side, output: Side, origins: &[Origin]) {
        self.empty_outputs = output.empties();
        let edit = |(index, &origin): (usize, &Origin)| {
            let Origin::Edited(source) = origin else {
                return None;
            };
            let (path, before, after) = match (input.json(source), output.json(index)) {
                (Some(before), Some(after)) => difference(before, after)?,
                _ => {
                    let text =
                        |side: Side, at: usize| quoted(&side.conversation.entries[at].text());
                    (String::new(), text(input, source), text(output, index))
                }
            };
            let path = path.trim_start_matches('.').to_owned();
            let [before, after] = around_difference(&before, &after);
            (before != after).then_some(Difference {
                index,
                path,
                before,
                after,
            })
        };
        self.edits = origins.iter().enumerate().filter_map(edit).collect();
    }
}

/// The path to the first value that differs, and its JSON on both sides. What was there before
/// comes ahead of what was added.
fn difference(before: Json, after: Json) -> Option<(String, String, String)> {
    let inside = |step: String, before: Option<Json>, after: Option<Json>| {
        let raw = |it: Option<Json>| it.map(|it| it.raw().to_owned()).unwrap_or_default();
        let (path, before, after) = match (before, after) {
            (Some(before), Some(after)) => difference(before, after)?,
            (None, None) => return None,
            _ => (String::new(), raw(before), raw(after)),
        };
        Some((step + &path, before, after))
    };
    if before.is_object() && after.is_object() {
        let mut keys = before
            .members()
            .chain(after.members())
            .map(|(key, _)| key.text());
        keys.find_map(|key| inside(format!(".{key}"), before.get(&key), after.get(&key)))
    } else if before.is_array()
        && after.is_array()
        && before.items().count() == after.items().count()
    {
        let mut pairs = before.items().zip(after.items()).enumerate();
        pairs.find_map(|(nth, (before, after))| {
            inside(format!("[{nth}]"), Some(before), Some(after))
        })
    } else if before.is_string() == after.is_string() && before.text() == after.text() {
        None
    } else {
        // Each side has its own escapes.
        let spelled = |it: Json| match it.is_string() {
            true => quoted(&it.text()),
            false => it.raw().to_owned(),
        };
        Some((String::new(), spelled(before), spelled(after)))
    }
}

/// Both texts from just before the first character that differs, and no longer than half a line.
fn around_difference(before: &str, after: &str) -> [String; 2] {
    const LEAD: usize = 16;
    const MOST: usize = 48;
    let common = before
        .chars()
        .zip(after.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let are_short = before.chars().count().max(after.chars().count()) <= MOST;
    let start = if are_short {
        0
    } else {
        common.saturating_sub(LEAD)
    };
    [before, after].map(|text| {
        let len = text.chars().count();
        let shown: String = text.chars().skip(start).take(MOST).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{shown}{}", dots(start > 0), dots(start + MOST < len))
    })
}
