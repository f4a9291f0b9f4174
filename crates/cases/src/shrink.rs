//! Makes a failing case as small as it can, by its structure.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use trimcheck_oracle::{Keep, Role, Strategy, Terms};

use crate::case::{CallId, Case, Entry, number, total_cost};
use crate::features::Features;
use crate::simplify::{self, Move};
use crate::traits::Traits;

/// Up to this many messages, every budget is tried with every move once the usual ones are spent.
const THOROUGH_UP_TO: usize = 24;

/// A case counts as one more attempt for each so much of its cost, up to `DEAREST_ATTEMPT` in all.
const COST_PER_ATTEMPT: u64 = 1_000;
const DEAREST_ATTEMPT: u64 = 20;

/// What the shrinker needs to know of a target.
pub trait Subject {
    /// Whether the case still breaks the same rule. `None` ends the shrinking.
    fn fails(&mut self, case: &Case) -> Option<bool>;

    /// What a history costs, in the unit of the target's budget, and how many messages it is.
    fn measure(&mut self, history: &[Entry]) -> (u64, u64);
}

/// Shrinks towards an ordinary history, fewer messages, fewer features, lower costs and then a lower
/// budget. It never adds a feature, so a sound case stays sound.
#[derive(Clone, Copy, Debug)]
pub struct Shrinker<'n> {
    /// Whether options may go back to their defaults. If not, a cutoff also keeps at least 1.
    pub free_options: bool,
    /// Whether messages may be edited. Real ones can only be deleted, and keep their markers.
    pub edits: bool,
    /// If not empty, the only budgets, or `keep`s of a cutoff, that may be tried.
    pub numbers: &'n [u64],
    /// The most cases to try. A very large one counts as several.
    pub attempts: usize,
}

impl<'n> Shrinker<'n> {
    /// The smallest failing case found, and whether the search ran until no move helped.
    pub fn shrink(self, case: Case, subject: &mut impl Subject) -> (Case, bool) {
        self.search(case, subject, Search::run)
    }

    /// The same for a [script](crate::script), which stays one.
    pub fn shrink_script(self, case: Case, subject: &mut impl Subject) -> (Case, bool) {
        self.search(case, subject, Search::run_on_script)
    }

    fn search<'a, S: Subject>(
        self,
        case: Case,
        subject: &'a mut S,
        run: fn(&mut Search<'a, S>) -> Option<()>,
    ) -> (Case, bool)
    where
        'n: 'a,
    {
        let mut search = Search {
            shrinker: self,
            subject,
            tried: HashSet::new(),
            rank: Rank::of(&case),
            best: case,
        };
        let finished = run(&mut search).is_some();
        (search.best, finished)
    }
}

/// A total order on cases, up to their markers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    unusual_count: u32,
    len: usize,
    feature_count: u32,
    ids: usize,
    cost: u128,
    options: u128,
    messages: Vec<MessageRank>,
    number: u64,
    features: Features,
}

/// Human messages are the simplest. Then come role, cost, traits, ties and ids.
type MessageRank = (bool, Role, u64, Traits, [bool; 2], Vec<CallId>);

fn message_rank(entry: &Entry) -> MessageRank {
    let (shape, cost) = (&entry.shape, entry.cost.abs_diff(1));
    let ties = [shape.joins, shape.user_content];
    let ids = shape.calls.iter().chain(&shape.results).copied().collect();
    (!shape.is_human(), shape.role, cost, entry.traits, ties, ids)
}

impl Rank {
    fn of(case: &Case) -> Self {
        let history = &case.history;
        let features = Features::of(history);
        Self {
            unusual_count: features.unusual().count(),
            len: history.len(),
            feature_count: features.count(),
            ids: history
                .iter()
                .map(|entry| entry.shape.calls.len() + entry.shape.results.len())
                .sum(),
            cost: history
                .iter()
                .map(|entry| u128::from(entry.cost.abs_diff(1)))
                .sum(),
            options: option_weight(&case.terms),
            messages: history.iter().map(message_rank).collect(),
            number: number(&case.terms).unwrap_or(0),
            features,
        }
    }
}

fn option_weight(terms: &Terms) -> u128 {
    let parts = match terms {
        Terms::Trim(it) => [
            u64::from(it.strategy == Strategy::First)
                + u64::from(!it.keep_system)
                + u64::from(!it.keep_task),
            (it.start_on.len() + it.end_on.len() + it.pins.len()) as u64,
            it.step,
        ],
        Terms::Cutoff(it) => [
            u64::from(matches!(it.keep, Keep::Tokens(_)))
                + u64::from(!it.keep_task)
                + it.pins.len() as u64,
            it.budget.map_or(0, |budget| budget.saturating_add(1)),
            it.reserve,
        ],
    };
    parts.into_iter().map(u128::from).sum()
}

/// The budget of a trim, or the `keep` of a cutoff.
fn number_mut(terms: &mut Terms) -> Option<&mut u64> {
    match terms {
        Terms::Trim(terms) => terms.budget.as_mut(),
        Terms::Cutoff(terms) => match &mut terms.keep {
            Keep::Messages(keep) | Keep::Tokens(keep) => Some(keep),
        },
    }
}

/// Its methods return `None` when the search must end, else whether they found a smaller case.
struct Search<'a, S> {
    shrinker: Shrinker<'a>,
    subject: &'a mut S,
    tried: HashSet<u64>,
    best: Case,
    rank: Rank,
}

impl<S: Subject> Search<'_, S> {
    fn run(&mut self) -> Option<()> {
        while self.round(false)?
            || (self.best.history.len() <= THOROUGH_UP_TO && self.round(true)?)
        {}
        Some(())
    }

    fn run_on_script(&mut self) -> Option<()> {
        let (moves, mut progressed) = (simplify::of_scripts(), true);
        while std::mem::take(&mut progressed) {
            for simplify in &moves {
                progressed |= self.sweep(simplify, false)?;
            }
        }
        Some(())
    }

    fn round(&mut self, every_budget: bool) -> Option<bool> {
        let mut progressed = false;
        if self.shrinker.edits && total_cost(&self.best.history) > COST_PER_ATTEMPT {
            progressed |= self.sweep(&simplify::concentration(), false)?;
        }
        let edits = self.shrinker.edits.then(simplify::edits);
        for simplify in simplify::deletions().iter().chain(edits.iter().flatten()) {
            progressed |= self.sweep(simplify, every_budget)?;
        }
        if self.shrinker.free_options {
            for terms in simplify::plainer_terms(&self.best.terms) {
                progressed |= self.attempt(Case {
                    terms,
                    ..self.best.clone()
                })?;
            }
        }
        Some(self.lower_number()? || progressed)
    }

    /// Applies a move to the whole history, then to halves, and so on down to single messages.
    fn sweep(&mut self, simplify: &Move, every_budget: bool) -> Option<bool> {
        let mut progressed = false;
        let mut width = self.best.history.len();
        while width > 0 {
            let mut start = 0;
            while start < self.best.history.len() {
                let span = start..(start + width).min(self.best.history.len());
                match simplify(&self.best, span.clone()) {
                    Some(simpler) if self.attempt_with_budgets(&simpler, span, every_budget)? => {
                        progressed = true
                    }
                    // Narrow spans slide, since what must go together may start anywhere.
                    _ => {
                        start += if width <= 4 && self.best.history.len() <= THOROUGH_UP_TO {
                            1
                        } else {
                            width
                        }
                    }
                }
            }
            width = if width <= 4 {
                width - 1
            } else {
                width.div_ceil(2)
            };
        }
        Some(progressed)
    }

    /// What was deleted or moved may have been on either side of the cut, so the budget is tried both
    /// lowered by that much and as it is.
    fn attempt_with_budgets(
        &mut self,
        simpler: &Case,
        span: Range<usize>,
        every_budget: bool,
    ) -> Option<bool> {
        if simpler.history == self.best.history || self.admit(simpler.clone()).is_none() {
            return Some(false);
        }
        if let numbers @ [_, ..] = self.shrinker.numbers {
            let mut found = self.attempt(simpler.clone())?;
            for &number in numbers.iter().filter(|_| every_budget) {
                found = found || self.attempt_number(simpler, number)?;
            }
            return Some(found);
        }
        let before = self.subject.measure(&self.best.history);
        let (cost_saved, len_saved) = match self.subject.measure(&simpler.history) {
            after if after == before => self.subject.measure(&self.best.history[span]),
            (cost, len) => (before.0.saturating_sub(cost), before.1.saturating_sub(len)),
        };
        let (mut lowered, mut by_count) = (simpler.clone(), false);
        if let Terms::Cutoff(terms) = &mut lowered.terms {
            by_count = matches!(terms.keep, Keep::Messages(_));
            terms.budget = terms.budget.map(|budget| budget.saturating_sub(cost_saved));
        }
        if let Some(number) = number_mut(&mut lowered.terms) {
            *number = number.saturating_sub(if by_count { len_saved } else { cost_saved });
        }
        if self.attempt(lowered)? || self.attempt(simpler.clone())? {
            return Some(true);
        }
        for start in (0..=simpler.history.len()).rev().filter(|_| every_budget) {
            let (cost, len) = self.subject.measure(&simpler.history[start..]);
            let boundary = if by_count { len } else { cost };
            if self.attempt_number(simpler, boundary)?
                || self.attempt_number(simpler, boundary.saturating_sub(1))?
            {
                return Some(true);
            }
        }
        Some(false)
    }

    fn lower_number(&mut self) -> Option<bool> {
        let current = self.rank.number;
        let halvings = (1..u64::BITS).map(|shift| current - (current >> shift));
        for lower in (0..current.min(THOROUGH_UP_TO as u64))
            .chain(halvings)
            .chain(current.checked_sub(1))
        {
            if lower < current
                && self.shrinker.numbers.is_empty()
                && self.attempt_number(&self.best.clone(), lower)?
            {
                return Some(true);
            }
        }
        Some(false)
    }

    fn attempt_number(&mut self, case: &Case, value: u64) -> Option<bool> {
        let mut case = case.clone();
        if let Some(number) = number_mut(&mut case.terms) {
            *number = value;
        }
        self.attempt(case)
    }

    /// The case renumbered, and its rank, if it is one that the generator could make and is smaller.
    fn admit(&self, mut case: Case) -> Option<(Case, Rank)> {
        if self.shrinker.edits {
            simplify::renumber(&mut case);
        }
        let rank = Rank::of(&case);
        let keeps_nothing = matches!(case.terms, Terms::Cutoff(_)) && rank.number == 0;
        let admitted = rank.len > 0
            && rank.features.is_within(self.rank.features)
            && (self.shrinker.free_options || !keeps_nothing)
            && rank < self.rank;
        admitted.then_some((case, rank))
    }

    fn attempt(&mut self, case: Case) -> Option<bool> {
        let Some((case, rank)) = self.admit(case) else {
            return Some(false);
        };
        if !self
            .tried
            .insert(BuildHasherDefault::<DefaultHasher>::default().hash_one(&case))
        {
            return Some(false);
        }
        let weight = (1 + total_cost(&case.history) / COST_PER_ATTEMPT).min(DEAREST_ATTEMPT);
        self.shrinker.attempts = self.shrinker.attempts.checked_sub(weight as usize)?;
        let fails = self.subject.fails(&case)?;
        if fails {
            (self.best, self.rank) = (case, rank);
        }
        Some(fails)
    }
}
