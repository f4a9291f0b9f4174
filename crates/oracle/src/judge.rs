//! Judges one call of a trimmer or summarizer.

use std::fmt::Display;
use std::hash::Hash;

use crate::candidates::{Candidates, Landmarks};
use crate::losses::{Promises, with_debris};
use crate::pairing::Pairing;
use crate::provenance::Lineage;
use crate::rules::{self, Violation};
use crate::split::Split;
use crate::trial::{CutoffTerms, Origin, Outcome, Output, Strategy, Terms, Trial, TrimTerms};
use crate::units::Units;
use crate::{blame, check, provenance};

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
        if !to_replace.is_empty()
            && kept
                .iter()
                .zip(&self.units.live)
                .all(|(kept, live)| *kept || !live)
        {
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
        let Trial { input, weigh, .. } = *self.trial;
        let least = (promises.essentials.as_ref())
            .map(|(essentials, room)| weigh(&with_debris(input, self.units, essentials)) + room);
        let budget = self.trial.terms.budget();
        let essentials_fit =
            least.is_some_and(|least| budget.is_none_or(|budget| least <= budget.into()));
        let output = match outcome {
            Outcome::Returned(output) => output,
            _ if !essentials_fit => return None,
            Outcome::Refused => {
                self.violations.push(self.refusal());
                return None;
            }
            Outcome::Raised(error) => {
                self.violations
                    .push(rules::CRASH.broken(format!("the target raised {error}")));
                return None;
            }
        };

        let (len, lineage) = (input.len(), Lineage { input, output });
        let (before, after) = (self.pairing, &Pairing::of(&output.messages));
        let (units, adjacency) = (self.units, self.trial.adjacency);
        self.violations = blame::new_faults(before, units, after, &lineage, adjacency);
        let splits_exchange = !self.violations.is_empty();
        self.violations
            .extend(provenance::mispaired(before, units, after, &lineage));
        self.violations
            .extend(provenance::reordered(len, after, output));
        let kept = provenance::account(len, output, promises.summary, &mut self.violations);

        if let Some(budget) =
            budget.filter(|&budget| output.cost > budget.into() && !self.trial.budget_is_wish)
        {
            let over = format!(
                "the output costs {}, over the budget of {budget}",
                output.cost
            );
            self.violations.push(match least {
                Some(least) if output.cost <= least => rules::OVERRAN
                    .broken(format!("{over}; not even the least that may be kept fits")),
                Some(least) => rules::OVER_BUDGET
                    .broken(format!("{over}; the least that may be kept costs {least}")),
                None => rules::OVER_BUDGET.broken(over),
            });
        }
        // Half of an exchange has a rule of its own.
        let is_echo = |it: &Violation| {
            splits_exchange && [rules::NEWEST_LOST, rules::NEWEST_TOO_LARGE].contains(&it.rule)
        };
        let losses = promises.broken(self.trial, units, output, &kept);
        self.violations
            .extend(losses.into_iter().filter(|it| !is_echo(it)));
        Some((output, kept))
    }

    /// To decline a history that a provider would refuse too, or a budget of nothing, is only caution.
    fn refusal(&self) -> Violation {
        let Trial { input, terms, .. } = *self.trial;
        let everything: Vec<usize> = (0..input.len()).collect();
        let fits_whole = || match terms.budget() {
            Some(budget) => budget > 0 && (self.trial.weigh)(&everything) <= budget.into(),
            None => matches!(terms, Terms::Trim(_)) && (self.trial.has_room)(&everything),
        };
        if check(input, self.trial.adjacency).is_empty() && fits_whole() {
            return rules::REFUSED.broken("the target declined a history that fits whole");
        }
        let sentence = match terms.budget() {
            Some(_) => "the target declined, though the least that may be kept would fit",
            None => "the target declined",
        };
        rules::REFUSED.broken(sentence).as_warning()
    }
}
