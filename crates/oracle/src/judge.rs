//! Judges one call of a trimmer or summarizer.

use std::fmt::Display;
use std::hash::Hash;

use crate::candidates::{Candidates, Landmarks};
use crate::message::Role;
use crate::pairing::Pairing;
use crate::rules::{self, Violation};
use crate::split::Split;
use crate::trial::{CutoffTerms, Origin, Outcome, Output, Strategy, Terms, Trial, TrimTerms};
use crate::units::Units;
use crate::{blame, provenance};

impl<Id: Eq + Hash + Display> Trial<'_, Id> {
    /// Every rule that `outcome` breaks and the input did not. A cutoff is judged by the history
    /// that it leaves.
    pub fn judge(&self, outcome: &Outcome<Id>) -> Vec<Violation> {
        let pairing = Pairing::of(self.input);
        let units = Units::of(self.input, &pairing, self.terms.pins());
        let mut hearing = Hearing {
            trial: self,
            pairing: &pairing,
            units: &units,
            violations: Vec::new(),
        };
        match self.terms {
            Terms::Trim(terms) => hearing.trim(terms, outcome),
            Terms::Cutoff(terms) => hearing.cutoff(terms, outcome),
        }
        hearing.violations
    }
}

/// What both operations promise.
struct Promises<'a> {
    /// The least that may be kept, and the room for a summary beside it.
    essentials: Option<(Vec<usize>, u128)>,
    landmarks: &'a Landmarks,
    system: bool,
    task: bool,
    newest: bool,
    summary: bool,
}

struct Hearing<'a, Id> {
    trial: &'a Trial<'a, Id>,
    pairing: &'a Pairing<'a, Id>,
    units: &'a Units,
    violations: Vec<Violation>,
}

impl<'a, Id: Eq + Hash + Display> Hearing<'a, Id> {
    fn trim(&mut self, terms: &TrimTerms, outcome: &'a Outcome<Id>) {
        let Trial {
            input,
            weigh,
            summarizes,
            ..
        } = *self.trial;
        let candidates = Candidates::of(input, self.units, terms);
        let from_end = terms.strategy == Strategy::Last;
        let promises = Promises {
            essentials: candidates.essentials().map(|essentials| (essentials, 0)),
            landmarks: &candidates.landmarks,
            system: terms.keep_system || !from_end,
            task: terms.keep_task && from_end,
            newest: from_end,
            summary: summarizes,
        };
        let (Some((output, kept)), Some(budget)) = (self.common(promises, outcome), terms.budget)
        else {
            return;
        };

        let everything = candidates.in_play();
        let total = weigh(&everything);
        let unchanged = output
            .origins
            .iter()
            .copied()
            .eq((0..input.len()).map(Origin::Same));
        let could_stay = self.units.is_sound()
            && everything.len() == input.len()
            && candidates.has_allowed_ends(&everything);
        if could_stay && total <= budget.into() && !unchanged {
            let sentence =
                format!("the input costs {total} and the budget is {budget}, yet it was changed");
            self.violations
                .push(rules::NEEDLESS_CHANGE.broken(sentence));
            return;
        }

        let mut room = u128::from(budget);
        if terms.step > 0 && from_end && total > room {
            let steps = (total - room).div_ceil(terms.step.into());
            room = total.saturating_sub(steps * u128::from(terms.step));
        }
        let larger = candidates.next_larger(&kept).map(|larger| weigh(&larger));
        if let Some(cost) = larger.filter(|&cost| output.cost < cost && cost <= room && !summarizes)
        {
            let sentence =
                format!("more could have been kept, at a cost of {cost} in a budget of {budget}");
            self.violations.push(rules::WASTEFUL.broken(sentence));
        }
    }

    fn cutoff(&mut self, terms: &CutoffTerms, outcome: &'a Outcome<Id>) {
        let landmarks = Landmarks::of(self.trial.input, &self.units.live);
        let split = Split::of(self.trial, self.units, &landmarks, terms);
        let promises = Promises {
            essentials: Some(split.essentials()),
            landmarks: &landmarks,
            system: true,
            task: terms.keep_task,
            newest: true,
            summary: true,
        };
        let Some((_, kept)) = self.common(promises, outcome) else {
            return;
        };
        let Some(to_replace) = split.to_replace() else {
            return;
        };

        let unforced = |index: &&usize| !kept[**index] && to_replace.binary_search(index).is_err();
        if let Some(index) = split.surely_wished().iter().find(unforced) {
            let sentence = format!(
                "message {index} of the input is in the tail that was to be kept, and is gone"
            );
            self.violations.push(rules::KEPT_TOO_FEW.broken(sentence));
        }
        if !to_replace.is_empty() && to_replace.iter().all(|&index| kept[index]) {
            let sentence = format!(
                "nothing was replaced, though message {} of the input could be",
                to_replace[0]
            );
            self.violations.push(rules::NO_PROGRESS.broken(sentence));
        }
    }

    /// The rules of both operations. Returns the output, if any, and which input messages it keeps.
    fn common(
        &mut self,
        promises: Promises,
        outcome: &'a Outcome<Id>,
    ) -> Option<(&'a Output<Id>, Vec<bool>)> {
        let least = promises
            .essentials
            .as_ref()
            .map(|(essentials, room)| self.with_debris(essentials) + room);
        let budget = self.trial.terms.budget();
        let essentials_fit =
            least.is_some_and(|least| budget.is_none_or(|budget| least <= budget.into()));
        let output = match outcome {
            Outcome::Returned(output) => output,
            _ if !essentials_fit => return None,
            Outcome::Refused => {
                self.violations
                    .push(rules::REFUSED.broken("the target declined, though the essentials fit"));
                return None;
            }
            Outcome::Raised(error) => {
                self.violations
                    .push(rules::CRASH.broken(format!("the target raised {error}")));
                return None;
            }
        };

        let (len, origins) = (self.trial.input.len(), &output.origins);
        let after = Pairing::of(&output.messages);
        self.violations = blame::new_faults(
            self.pairing,
            self.units,
            &after,
            origins,
            self.trial.adjacency,
        );
        self.violations.extend(provenance::mispaired(
            self.pairing,
            self.units,
            &after,
            origins,
        ));
        self.violations
            .extend(provenance::reordered(len, &after, origins));
        let kept = provenance::account(len, output, promises.summary, &mut self.violations);

        if let Some(budget) =
            budget.filter(|&budget| output.cost > budget.into() && !self.trial.budget_is_wish)
        {
            let over = format!(
                "the output costs {}, over the budget of {budget}",
                output.cost
            );
            self.violations.push(match least {
                Some(least) if output.cost <= least => {
                    rules::OVERRAN.broken(format!("{over}; not even the essentials fit"))
                }
                Some(least) => rules::OVER_BUDGET
                    .broken(format!("{over}, though the essentials cost only {least}")),
                None => rules::OVER_BUDGET.broken(over),
            });
        }
        if essentials_fit {
            self.losses(&promises, output, &kept);
        }
        Some((output, kept))
    }

    /// The cost of the essentials, to a target that leaves debris in place and keeps it whole. Nobody
    /// is obliged to remove debris, so neither it nor what it spans is held against them.
    fn with_debris(&self, essentials: &[usize]) -> u128 {
        let Trial { input, weigh, .. } = *self.trial;
        let Some(from) = self.units.first_fault else {
            return weigh(essentials);
        };
        let opener = input[..from]
            .iter()
            .rposition(|message| message.role == Role::Human);
        let counts = |index: &usize| {
            *index >= from || Some(*index) == opener || essentials.binary_search(index).is_ok()
        };
        weigh(&(0..input.len()).filter(counts).collect::<Vec<_>>())
    }

    fn losses(&mut self, promises: &Promises, output: &Output<Id>, kept: &[bool]) {
        let Landmarks {
            prompt_end,
            task,
            last,
        } = *promises.landmarks;
        let start = &self.units.start;
        let is_prompt = |(message, origin): (&crate::Message<Id>, &Origin)| match origin.source() {
            Some(source) => source < prompt_end,
            None => message.role == Role::System,
        };
        if last.is_some_and(|last| last >= prompt_end)
            && output.messages.iter().zip(&output.origins).all(is_prompt)
        {
            let left = if output.messages.is_empty() {
                "nothing"
            } else {
                "only the system prompt"
            };
            self.violations
                .push(rules::EMPTIED.broken(format!("{left} is left, though the essentials fit")));
        }

        let essentials = promises
            .essentials
            .as_ref()
            .map_or(&[][..], |(essentials, _)| essentials);
        let is_lost = |&index: &usize| !kept[index] && essentials.binary_search(&index).is_ok();
        // Behind debris, a target cannot be expected to know a system message for the prompt.
        let mut prompt =
            (0..prompt_end).take_while(|&index| self.trial.input[index].role == Role::System);
        let newest = |last: usize| {
            (start[last]..=last)
                .filter(|&index| start[index] == start[last])
                .find(is_lost)
        };
        for (promised, lost, rule, part) in [
            (
                promises.system,
                prompt.find(is_lost),
                rules::SYSTEM_LOST,
                "of the system prompt",
            ),
            (
                promises.task,
                task.filter(is_lost),
                rules::TASK_LOST,
                "the latest human message",
            ),
            (
                promises.newest,
                last.and_then(newest),
                rules::NEWEST_LOST,
                "of the newest unit",
            ),
        ] {
            if let Some(index) = lost.filter(|_| promised) {
                let sentence = format!(
                    "message {index} of the input, {part}, is gone, though the essentials fit"
                );
                self.violations.push(rule.broken(sentence));
            }
        }
    }
}
