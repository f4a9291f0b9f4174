//! Plays an agent: appends a step, lets the target cut, feeds its output back.

use std::borrow::Cow;
use std::sync::Arc;

use trimcheck_cases::{CallId, Entry, step_ends, total_cost};
use trimcheck_oracle::{Level, Origin, Role, Terms, Violation, rules as oracle_rules};

use super::call::Verdict;
use super::{Run, Scale, Session, Witness};
use crate::{Error, rules};

/// This many evictions in a row are `cache-churn`.
const CHURN: usize = 6;
/// This many summaries are `summaries-pile-up`.
const PILE: usize = 4;

pub(super) fn play(session: &Session, script: &[Entry], terms: &Terms) -> Result<Run, Error> {
    let mut agent = Agent {
        session,
        terms,
        history: Vec::new(),
        last_request: None,
        next_marker: script
            .iter()
            .map(|entry| entry.marker.saturating_add(1))
            .max()
            .unwrap_or(0),
        first_own_marker: 0,
        lost_calls: Vec::new(),
        streak: Vec::new(),
        run: Run::default(),
    };
    agent.first_own_marker = agent.next_marker;
    let mut start = 0;
    for (end, step) in step_ends(script).zip(1..) {
        agent.step(&script[start..end], step)?;
        // After an error the provider has refused, and what follows would only be its echo.
        if agent
            .run
            .violations()
            .any(|violation| violation.level == Level::Error)
        {
            break;
        }
        start = end;
    }
    Ok(agent.run)
}

struct Agent<'a, 's> {
    session: &'a Session<'s>,
    terms: &'a Terms,
    history: Vec<Entry>,
    /// How many messages of `history` were in the request before.
    last_request: Option<usize>,
    /// Markers from here on belong to messages that the target made.
    first_own_marker: u32,
    next_marker: u32,
    /// Open calls that the target dropped, and whether it had the room to keep them.
    lost_calls: Vec<(CallId, bool)>,
    /// What was appended in each of the latest steps, all of which caused an eviction.
    streak: Vec<&'a [Entry]>,
    run: Run,
}

impl<'a, 's> Agent<'a, 's> {
    fn step(&mut self, appended: &'a [Entry], step: usize) -> Result<(), Error> {
        for entry in appended {
            if !self.receive(entry) {
                return Ok(());
            }
        }
        let input = std::mem::take(&mut self.history);
        let mut verdict = self.session.call(&input, self.terms)?;
        verdict.witness.step = Some(step);
        let Some(kept) = verdict.kept.take() else {
            self.session.record(&mut self.run, verdict);
            self.streak.clear();
            self.history = input;
            return Ok(());
        };
        self.history = kept.into_iter().map(Cow::into_owned).collect();
        let origins = verdict
            .witness
            .output
            .as_ref()
            .map(|output| output.origins.clone())
            .unwrap_or_default();
        for (entry, _) in self
            .history
            .iter_mut()
            .zip(&origins)
            .filter(|(_, origin)| **origin == Origin::New)
        {
            entry.marker = self.next_marker;
            self.next_marker = self.next_marker.saturating_add(1);
        }
        let mut gone = vec![true; input.len()];
        origins
            .iter()
            .filter_map(|origin| origin.source())
            .for_each(|source| gone[source] = false);
        let dropped: Vec<&Entry> = input
            .iter()
            .zip(&gone)
            .filter(|(_, gone)| **gone)
            .map(|(entry, _)| entry)
            .collect();

        let summaries =
            (0..self.history.len()).filter(|&at| self.history[at].role() == Role::Summary);
        let pile = summaries.skip(PILE - 1).map(|at| {
            rules::SUMMARIES_PILE_UP.at(
                at,
                "the history keeps each earlier summary, and so only grows",
            )
        });
        verdict.violations.extend(pile);
        self.measure_prefix(&origins);
        self.note_lost_calls(&input, &gone, &verdict);
        verdict
            .violations
            .extend(self.compaction_loop(&input, &origins, &dropped));
        verdict
            .violations
            .extend(self.churn(appended, !dropped.is_empty()));
        self.session.record(&mut self.run, verdict);
        Ok(())
    }

    /// Appends a message. False if that breaks the history, through the target's fault.
    fn receive(&mut self, entry: &Entry) -> bool {
        let results = &entry.shape.results;
        self.lost_calls
            .retain(|(id, _)| !entry.shape.calls.contains(id));
        match self.lost_calls.iter().find(|(id, _)| results.contains(id)) {
            // With no room for the call, an agent would give up on it.
            Some((_, false)) => return true,
            Some(&(id, true)) => {
                self.blame_late_result(entry, id);
                return false;
            }
            None => {}
        }
        // The real result takes the place of one that the target made up in the meantime.
        let exchange = self
            .history
            .iter()
            .rposition(|old| old.role() == Role::Ai)
            .unwrap_or(0);
        let is_stand_in = |old: &Entry| {
            old.marker >= self.first_own_marker
                && old.shape.results.iter().any(|id| results.contains(id))
        };
        if let Some(at) = (exchange..self.history.len()).find(|&at| is_stand_in(&self.history[at]))
        {
            self.history.remove(at);
            self.last_request = self.last_request.map(|len| len.min(at));
        }
        self.history.push(entry.clone());
        true
    }

    fn blame_late_result(&mut self, result: &Entry, id: CallId) {
        let Some(mut witness) = self.run.last.as_deref().cloned() else {
            return;
        };
        let Witness {
            output: Some(output),
            ..
        } = &mut witness
        else {
            return;
        };
        output.messages.push(result.shape.clone());
        output.origins.push(Origin::New);
        let sentence = format!(
            "the result for {id} arrives after the target dropped its call, which was still open"
        );
        let violation = oracle_rules::ORPHAN_RESULT.at(output.messages.len() - 1, sentence);
        self.session
            .add_failures(&mut self.run, vec![violation], &Arc::new(witness));
    }

    fn note_lost_calls(&mut self, input: &[Entry], gone: &[bool], verdict: &Verdict) {
        let had_room = verdict
            .violations
            .iter()
            .any(|violation| violation.rule == oracle_rules::NEWEST_LOST);
        let mut open: Vec<(CallId, usize)> = Vec::new();
        for (at, entry) in input.iter().enumerate() {
            open.retain(|(id, _)| !entry.shape.results.contains(id));
            open.extend(entry.shape.calls.iter().map(|&id| (id, at)));
        }
        self.lost_calls.extend(
            open.into_iter()
                .filter(|&(_, at)| gone[at])
                .map(|(id, _)| (id, had_room)),
        );
    }

    fn measure_prefix(&mut self, origins: &[Origin]) {
        if let Some(before) = self.last_request.replace(origins.len()) {
            let unchanged = origins
                .iter()
                .zip(0..before)
                .take_while(|&(&origin, at)| origin == Origin::Same(at))
                .count();
            self.run.unchanged += u128::from(total_cost(&self.history[..unchanged]));
            self.run.sent += u128::from(total_cost(&self.history));
        }
    }

    fn compaction_loop(
        &self,
        input: &[Entry],
        origins: &[Origin],
        dropped: &[&Entry],
    ) -> Option<Violation> {
        let is_new_summary = |(entry, origin): (&Entry, &Origin)| {
            *origin == Origin::New && entry.role() == Role::Summary
        };
        let at = self.history.iter().zip(origins).position(is_new_summary)?;
        let fits = |budget: u64| Scale::of(self.session, input).weigh_list(input) <= budget.into();
        (dropped.iter().all(|entry| entry.role() == Role::Summary)
            && self.terms.budget().is_none_or(fits))
        .then(|| {
            rules::COMPACTION_LOOP.at(
                at,
                "this summary replaces nothing but earlier summaries, if anything",
            )
        })
    }

    /// If all that a streak appended is still there, one eviction at its start would have done.
    fn churn(&mut self, appended: &'a [Entry], evicted: bool) -> Option<Violation> {
        let Terms::Trim(terms) = self.terms else {
            return None;
        };
        if !evicted {
            self.streak.clear();
            return None;
        }
        self.streak.push(appended);
        let recent = || self.streak.iter().rev().take(CHURN).copied().flatten();
        let all_kept = || {
            recent().all(|entry| {
                self.history
                    .iter()
                    .rev()
                    .any(|kept| kept.marker == entry.marker)
            })
        };
        // Core promises a stable prefix only with a step, and only for a step's worth of growth.
        let promised = !self.session.contract.is_core
            || recent().map(|it| u128::from(it.cost)).sum::<u128>() < terms.step.into();
        (self.streak.len() >= CHURN && promised && all_kept()).then(|| {
            rules::CACHE_CHURN.broken(format!(
                "each of the last {CHURN} appends evicted something, so no prefix could be cached"
            ))
        })
    }
}
