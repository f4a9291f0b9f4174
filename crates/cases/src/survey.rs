//! Reads the features off a history.

use std::collections::{HashMap, HashSet};

use trimcheck_oracle::{Role, is_sound};

use crate::case::{CallId, Entry, shapes};
use crate::features::Feature::*;
use crate::features::{Feature, Features};

/// More messages than this make a history `long`.
pub(crate) const LONG: usize = 60;
/// More rounds in a row than this make a `tool-loop`.
pub(crate) const LOOP: usize = 3;
/// A message that costs more than this is `huge`.
pub(crate) const HUGE: u64 = 8;

impl Features {
    /// The features that `history` has.
    pub fn of(history: &[Entry]) -> Self {
        let is_system = |entry: &Entry| entry.role() == Role::System;
        let prompt = history.iter().take_while(|it| is_system(it)).count();
        let (body, is_sound) = (&history[prompt..], is_sound(&shapes(history)));
        let mut found = history
            .iter()
            .map(of_message)
            .fold(of_exchanges(body, is_sound), Self::and);
        found.note(System, prompt > 0);
        found.note(DoubleHuman, body.array_windows().any(is_human_twice));
        found.note(ManySystem, prompt > 1);
        found.note(MidSystem, body.iter().any(is_system));
        found.note(Joined, body.iter().any(|entry| entry.shape.joins));
        found.note(Long, history.len() > LONG);
        found.note(Debris, !is_sound);
        found.note(EndsOnAi, body.last().is_some_and(is_final_text));
        found.note(
            OddOrder,
            speaks_out_of_turn(body) || speaks_inside_exchange(body),
        );
        found
    }

    fn note(&mut self, feature: Feature, is_present: bool) {
        if is_present {
            *self = self.with(feature);
        }
    }
}

fn of_message(entry: &Entry) -> Features {
    let Entry { shape, cost, .. } = entry;
    let mut traits = entry.traits;
    traits.large_arguments &= *cost > 1;
    traits.call_text = entry.speaks_beside_calls();
    traits.parts |= traits.image;
    traits.empty &= shape.calls.is_empty();
    let mut found: Features = traits.iter().map(|it| it.feature).collect();
    found.note(Huge, *cost > HUGE && !traits.large_arguments);
    found.note(Summary, shape.role == Role::Summary);
    found.note(Mixed, shape.user_content);
    found.note(MergedResults, shape.results.len() > 1);
    found
}

/// Follows the calls of the latest round until their results come.
fn of_exchanges(body: &[Entry], is_sound: bool) -> Features {
    let mut found = Features::PLAIN;
    let (mut open, mut used) = (Vec::<&CallId>::new(), HashSet::<&CallId>::new());
    let (mut rounds, mut is_interrupted) = (0, false);
    let mut follows_result = false;
    for Entry { shape, .. } in body {
        found.note(
            DoubleHuman,
            shape.role == Role::Human && follows_result && open.is_empty(),
        );
        follows_result = shape.role == Role::Tool;
        for id in &shape.results {
            if let Some(position) = open.iter().position(|&open| open == id) {
                found.note(Shuffled, position > 0 && is_sound);
                found.note(Interleaved, is_interrupted);
                open.remove(position);
            }
        }
        if !shape.calls.is_empty() {
            if !shape.joins {
                open.clear();
                rounds += 1;
            }
            found.note(ReusedIds, shape.calls.iter().any(|id| used.contains(id)));
            used.extend(&shape.calls);
            open.extend(&shape.calls);
            found.note(Parallel, open.len() > 1);
            found.note(ToolLoop, rounds > LOOP);
            is_interrupted = false;
        } else if shape.role != Role::Tool {
            is_interrupted |= shape.role == Role::Human;
            rounds = 0;
        }
    }
    let is_in_exchange = |last: &Entry| last.role() == Role::Tool || !last.shape.calls.is_empty();
    let is_waiting = !open.is_empty() && !is_interrupted;
    found.note(
        Pending,
        is_waiting && body.last().is_some_and(is_in_exchange),
    );
    found
}

fn is_human_twice([first, second]: &[Entry; 2]) -> bool {
    first.shape.is_human() && second.role() == Role::Human
}

fn is_final_text(entry: &Entry) -> bool {
    entry.role() == Role::Ai && entry.shape.calls.is_empty()
}

/// The model speaks before any human or after its own final text, or a summary comes late.
fn speaks_out_of_turn(body: &[Entry]) -> bool {
    let opener = body
        .iter()
        .find(|it| it.shape.is_human() || it.role() == Role::Ai);
    let is_odd = |[before, next]: &[Entry; 2]| {
        next.role() == Role::Summary
            || (is_final_text(before) && next.role() == Role::Ai && !next.shape.joins)
    };
    opener.is_none_or(|it| it.role() == Role::Ai) || body.array_windows().any(is_odd)
}

/// The model or the system speaks between a call and its result.
fn speaks_inside_exchange(body: &[Entry]) -> bool {
    // For each call without a result yet, how often they had spoken when it was made.
    let (mut waiting, mut speeches) = (HashMap::new(), 0);
    body.iter().any(|Entry { shape, .. }| {
        let is_late = |id| waiting.remove(id).is_some_and(|then| then != speeches);
        let has_late_result = shape.results.iter().any(is_late);
        speeches += usize::from(!shape.joins && !matches!(shape.role, Role::Human | Role::Tool));
        waiting.extend(shape.calls.iter().map(|id| (id, speeches)));
        has_late_result
    })
}
