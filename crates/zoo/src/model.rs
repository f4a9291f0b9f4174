//! A brute-force model of `trim` and `cutoff`, against which core is held.
//!
//! It searches where core keeps books, and builds every candidate from nothing. It shares no logic
//! with core or with the oracle.

use trimcheck_cases::CallId;
use trimcheck_oracle::{CutoffTerms, Keep, Role, Strategy, Terms, TrimTerms};

type Message = trimcheck_oracle::Message<CallId>;

/// What `trim` or `cutoff` answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelAnswer {
    /// A trim keeps these indices.
    Trimmed {
        /// What stays.
        keep: Vec<usize>,
        /// What is set aside.
        debris: Vec<usize>,
    },
    /// A cutoff splits here.
    Split {
        /// Where the tail begins, or 0.
        index: usize,
        /// What the summarizer is given.
        summarize: Vec<usize>,
        /// What stays.
        keep: Vec<usize>,
        /// What is set aside.
        debris: Vec<usize>,
    },
    /// The essentials cost this much, which is too much.
    CannotFit(u64),
    /// No cut starts and ends on the roles asked for.
    NoSuchEdge,
}

/// The right answer for a history whose messages have these costs.
pub fn expected(history: &[Message], costs: &[u64], terms: &Terms) -> ModelAnswer {
    let model = Model::of(history, costs, terms.pins());
    match terms {
        Terms::Trim(terms) => model.trim(terms),
        Terms::Cutoff(terms) => model.cutoff(terms),
    }
}

struct Model<'a> {
    history: &'a [Message],
    costs: &'a [u64],
    /// For each message, the first index of its unit.
    unit: Vec<usize>,
    live: Vec<usize>,
    debris: Vec<usize>,
}

impl<'a> Model<'a> {
    fn of(history: &'a [Message], costs: &'a [u64], pins: &[usize]) -> Self {
        let len = history.len();
        // The first of the joined messages that make up one AI message.
        let head = |at: usize| {
            (1..=at)
                .rfind(|&it| !history[it].joins || !history[it].results.is_empty())
                .unwrap_or(0)
        };
        let call_of = |at: usize, id: &CallId| (0..at).rfind(|&it| history[it].calls.contains(id));

        let mut unit: Vec<usize> = (0..len).collect();
        let mut answered = Vec::with_capacity(len);
        let mut faulty = Vec::new();
        for (at, message) in history.iter().enumerate() {
            let mut merge = |other: usize| {
                let (low, high) = (unit[other].min(unit[at]), unit[other].max(unit[at]));
                unit[high..=at]
                    .iter_mut()
                    .filter(|it| **it == high)
                    .for_each(|it| *it = low);
            };
            if at > 0 && message.joins {
                merge(at - 1);
            }
            for id in &message.results {
                match call_of(at, id)
                    .map(head)
                    .filter(|&call| !answered.contains(&(call, id)))
                {
                    Some(call) => {
                        answered.push((call, id));
                        merge(call);
                    }
                    None => faulty.push(at),
                }
            }
        }

        let is_broken = |at: usize| {
            let start = head(at);
            let end = (at + 1..len).find(|&it| head(it) != start).unwrap_or(len);
            let ids = || {
                history[start..end]
                    .iter()
                    .flat_map(|message| &message.calls)
            };
            let is_own_result = |later: usize| {
                let mut calls = history[later]
                    .results
                    .iter()
                    .filter_map(|id| call_of(later, id));
                !is_human(&history[later]) && calls.any(|call| head(call) == start)
            };
            let is_pending =
                || (end..len).all(is_own_result) || pins.iter().any(|&pin| unit[pin] == unit[at]);
            ids()
                .enumerate()
                .any(|(nth, id)| ids().take(nth).any(|earlier| earlier == id))
                || (ids().any(|id| !answered.contains(&(start, id))) && !is_pending())
        };
        let calls = |at: usize| !history[at].calls.is_empty();
        faulty.extend((0..len).filter(|&at| calls(at) && is_broken(at)));
        let is_valuable = |at: usize| {
            is_human(&history[at])
                || matches!(history[at].role, Role::System | Role::Summary)
                || (calls(at) && !is_broken(at))
        };
        faulty.retain(|&at| !(0..len).any(|other| unit[other] == unit[at] && is_valuable(other)));
        let (debris, live) =
            (0..len).partition(|&at| faulty.iter().any(|&it| unit[it] == unit[at]));
        Self {
            history,
            costs,
            unit,
            live,
            debris,
        }
    }

    fn cost<'s>(&self, selection: impl IntoIterator<Item = &'s usize>) -> u128 {
        selection
            .into_iter()
            .map(|&at| u128::from(self.costs[at]))
            .sum()
    }

    /// Splits `live` into the system prompt and the rest.
    fn split_prompt<'s>(&self, live: &'s [usize]) -> (&'s [usize], &'s [usize]) {
        live.split_at(
            live.iter()
                .take_while(|&&at| self.history[at].role == Role::System)
                .count(),
        )
    }

    fn task(&self, live: &[usize]) -> Option<usize> {
        live.iter()
            .copied()
            .rfind(|&at| is_human(&self.history[at]))
    }

    fn is_one_of(&self, at: usize, roles: &[Role]) -> bool {
        let message = &self.history[at];
        let counts_as_human = is_human(message) || message.role == Role::Summary;
        roles.is_empty()
            || roles.contains(&message.role)
            || (counts_as_human && roles.contains(&Role::Human))
    }

    fn is_end(&self, at: usize, terms: &TrimTerms) -> bool {
        let is_open = !terms.end_on.is_empty() && !self.history[at].calls.is_empty();
        !is_open && self.is_one_of(at, &terms.end_on)
    }

    /// What is left of the history after `end_on`, and for `first` `start_on`, have had their way,
    /// and the system prompt.
    fn peeled(&self, terms: &TrimTerms) -> Option<(Vec<usize>, Vec<usize>)> {
        let mut live = self.live.clone();
        while let Some(&last) = live.last().filter(|&&last| !self.is_end(last, terms)) {
            live.retain(|&at| self.unit[at] != self.unit[last]);
            live.last()?;
        }
        let prompt = self.split_prompt(&live).0.to_vec();
        let first = |live: &[usize]| live.iter().copied().find(|at| !prompt.contains(at));
        if terms.strategy == Strategy::First {
            while let Some(wrong) = first(&live).filter(|&at| !self.is_one_of(at, &terms.start_on))
            {
                live.retain(|&at| self.unit[at] != self.unit[wrong]);
                first(&live)?;
            }
        }
        let pins_survive = terms
            .pins
            .iter()
            .all(|pin| live.contains(pin) || self.debris.contains(pin));
        pins_survive.then_some((live, prompt))
    }

    fn trim(&self, terms: &TrimTerms) -> ModelAnswer {
        let Some((live, prompt)) = self.peeled(terms) else {
            return ModelAnswer::NoSuchEdge;
        };
        let Some(&newest) = live.last() else {
            return ModelAnswer::Trimmed {
                keep: live,
                debris: self.debris.clone(),
            };
        };
        let from_start = terms.strategy == Strategy::First;
        let task = self.task(&live).filter(|_| terms.keep_task && !from_start);
        let prompt_if_kept = prompt.iter().filter(|_| terms.keep_system || from_start);
        let always: Vec<usize> = prompt_if_kept
            .chain(&terms.pins)
            .chain(&task)
            .map(|&at| self.unit[at])
            .collect();
        let candidate = |cut: usize| {
            let humans = live
                .iter()
                .filter(|&&at| self.history[at].role == Role::Human)
                .map(|&at| self.unit[at]);
            let opener = task.and_then(|task| {
                humans
                    .filter(|&unit| unit <= cut.min(self.unit[task]))
                    .max()
            });
            let always = &always;
            live.iter().filter(move |&&at| {
                let unit = self.unit[at];
                (if from_start { unit <= cut } else { unit >= cut })
                    || opener == Some(unit)
                    || always.contains(&unit)
            })
        };
        let has_right_ends = |&cut: &usize| {
            candidate(cut)
                .find(|at| !prompt.contains(at))
                .is_none_or(|&at| self.is_one_of(at, &terms.start_on))
                && candidate(cut)
                    .next_back()
                    .is_none_or(|&at| self.is_end(at, terms))
        };
        let is_cut = |&at: &usize| match from_start {
            true => !prompt.contains(&at) || at == newest,
            false => self.unit[at] == at && at <= self.unit[newest],
        };
        // (cost, size, cut) of every candidate.
        let priced = |cut| {
            candidate(cut).fold((0, 0, cut), |(cost, size, _), at| {
                (cost + self.cost([at]), size + 1, cut)
            })
        };
        let all: Vec<(u128, usize, usize)> = live
            .iter()
            .copied()
            .filter(is_cut)
            .filter(has_right_ends)
            .map(priced)
            .collect();

        let budget = u128::from(terms.budget.unwrap_or(u64::MAX));
        let Some(smallest) = all.iter().min() else {
            return ModelAnswer::NoSuchEdge;
        };
        if smallest.0 > budget {
            return cannot_fit(smallest.0);
        }
        let (total, step) = (
            self.cost(&live),
            u128::from(if from_start { 1 } else { terms.step.max(1) }),
        );
        let to_evict = total.min(total.saturating_sub(budget).div_ceil(step) * step);
        let &(.., cut) = all
            .iter()
            .filter(|(cost, ..)| total - cost >= to_evict)
            .max()
            .unwrap_or(smallest);
        ModelAnswer::Trimmed {
            keep: candidate(cut).copied().collect(),
            debris: self.debris.clone(),
        }
    }

    fn cutoff(&self, terms: &CutoffTerms) -> ModelAnswer {
        let (live, (prompt, rest)) = (&self.live, self.split_prompt(&self.live));
        let task = self.task(live).filter(|_| terms.keep_task);
        let fixed: Vec<usize> = prompt
            .iter()
            .chain(&terms.pins)
            .chain(&task)
            .map(|&at| self.unit[at])
            .collect();
        let stays = |at: usize, index: usize| at >= index || fixed.contains(&self.unit[at]);
        let split = |index: usize| ModelAnswer::Split {
            index,
            summarize: rest.iter().copied().filter(|&at| at < index).collect(),
            keep: live
                .iter()
                .copied()
                .filter(|&at| stays(at, index))
                .collect(),
            debris: self.debris.clone(),
        };
        let is_within_wish = |&from: &usize| match terms.keep {
            Keep::Messages(count) => (live.len() - from) as u64 <= count,
            Keep::Tokens(tokens) => self.cost(&live[from..]) <= tokens.into(),
        };
        let Some(wished) = (0..live.len())
            .find(is_within_wish)
            .or(live.len().checked_sub(1))
        else {
            return split(0);
        };
        let is_safe = |&from: &usize| live[from..].iter().all(|&at| self.unit[at] >= live[from]);
        let fits = |cost: u128| terms.budget.is_none_or(|budget| cost <= budget.into());

        let mut needed = 0;
        for from in ((0..=wished).rfind(is_safe).unwrap_or(0)..live.len()).filter(is_safe) {
            let replaced = || live.iter().filter(|&&at| !stays(at, live[from]));
            if replaced().all(|&at| self.history[at].role == Role::Summary) && fits(self.cost(live))
            {
                return split(0);
            }
            let room = if replaced().next().is_some() {
                terms.reserve
            } else {
                0
            };
            needed = self.cost(live) - self.cost(replaced()) + u128::from(room);
            if fits(needed) {
                return split(live[from]);
            }
        }
        cannot_fit(needed)
    }
}

fn is_human(message: &Message) -> bool {
    message.role == Role::Human || message.user_content
}

fn cannot_fit(needed: u128) -> ModelAnswer {
    ModelAnswer::CannotFit(u64::try_from(needed).unwrap_or(u64::MAX))
}
