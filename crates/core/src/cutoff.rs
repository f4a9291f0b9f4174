//! Finds where to split a history for summarization.

use crate::error::Error;
use crate::message::{Message, Role, is_human};
use crate::units::{Fault, Units};

/// How much of the tail the caller wishes to keep verbatim. Debris does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// This many messages.
    Messages(usize),
    /// The longest tail within this cost.
    Tokens(u64),
}

/// How [`cutoff`] splits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CutoffOptions {
    /// A wish: more is kept rather than split a unit, and less if `budget` demands it.
    pub keep: Keep,
    /// A hard limit on what stays plus `reserve`.
    pub budget: Option<u64>,
    /// The room to leave for the summary, when anything is replaced.
    pub reserve: u64,
    /// Keep the task verbatim, even if it is before the cutoff.
    pub keep_task: bool,
    /// Indices whose units stay verbatim.
    pub pins: Vec<usize>,
}

impl CutoffOptions {
    /// Keeps `keep` and the task, with no hard limit.
    pub fn new(keep: Keep) -> Self {
        Self {
            keep,
            budget: None,
            reserve: 0,
            keep_task: true,
            pins: Vec::new(),
        }
    }
}

/// The answer of [`cutoff`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// Where the tail begins. 0 means that nothing is to be summarized, and all but debris stays.
    pub index: usize,
    /// What to hand to the summarizer: all before `index` but the system prompt and debris.
    pub summarize: Vec<usize>,
    /// What stays verbatim: the system prompt, the task, pinned units and the tail.
    pub keep: Vec<usize>,
    /// How many of `keep` are the system prompt. The summary goes in after them.
    pub summary_position: usize,
    /// What is dropped because no provider would accept it.
    pub debris: Vec<(usize, Fault)>,
    /// Kept messages with a fault; see [`Trimmed::flawed`](crate::Trimmed::flawed).
    pub flawed: Vec<(usize, Fault)>,
}

/// Finds the index before which `messages` can be replaced by a summary.
///
/// The cut starts where `options.keep` puts it and moves back until it splits no unit. If what
/// stays is then over `options.budget`, it moves forward, at most to the newest unit. If nothing but
/// earlier summaries would be replaced in a history that fits, the index is 0, so a caller that
/// summarizes until there is nothing to do cannot loop.
///
/// # Errors
///
/// [`Error::CannotFit`] if no cut brings the history within the budget, and
/// [`Error::PinOutOfRange`].
pub fn cutoff<M: Message>(
    messages: &[M],
    options: &CutoffOptions,
    mut cost: impl FnMut(&M) -> u64,
) -> Result<Cutoff, Error> {
    let units = Units::of(messages, &options.pins)?;
    let split = Split::new(messages, &units, options);
    let index = match options.budget {
        Some(budget) => {
            // Two zeroed vectors stay untouched, and so unpaid for, far from the tail.
            let (mut known, mut costs) = (vec![false; messages.len()], vec![0; messages.len()]);
            let mut cost_once = |index: usize| {
                if !std::mem::replace(&mut known[index], true) {
                    costs[index] = cost(&messages[index]);
                }
                u128::from(costs[index])
            };
            let wish = split.wish(options.keep, &mut cost_once);
            split.within(wish, budget, options.reserve, &mut cost_once)?
        }
        None => match split.wish(options.keep, &mut |index| cost(&messages[index]).into()) {
            wish if wish <= split.first_worth_summarizing => 0,
            wish => wish,
        },
    };

    let stays = |&at: &usize| at >= index || split.standing[at] == Fate::Fixed;
    let mut keep = Vec::with_capacity(messages.len());
    keep.extend(split.live().filter(stays));
    let mut summarize = Vec::with_capacity(index);
    summarize.extend((split.prompt_end..index).filter(|&at| split.standing[at] != Fate::Debris));
    Ok(Cutoff {
        index,
        summarize,
        summary_position: keep.partition_point(|&at| at < split.prompt_end),
        keep,
        flawed: units
            .flawed
            .iter()
            .copied()
            .filter(|(at, _)| stays(at))
            .collect(),
        debris: units.debris.clone(),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Debris,
    /// Stays wherever the cut falls.
    Fixed,
    Replaceable,
}

struct Split<'a> {
    units: &'a Units,
    standing: Vec<Fate>,
    prompt_end: usize,
    first_replaceable: usize,
    /// The first replaceable message that is not itself a summary.
    first_worth_summarizing: usize,
}

impl<'a> Split<'a> {
    fn new<M: Message>(messages: &[M], units: &'a Units, options: &CutoffOptions) -> Self {
        let len = messages.len();
        let mut standing = vec![Fate::Replaceable; len];
        for &(index, _) in &units.debris {
            standing[index] = Fate::Debris;
        }
        let ends_prompt =
            |&at: &usize| standing[at] != Fate::Debris && messages[at].role() != Role::System;
        let prompt_end = (0..len).find(ends_prompt).unwrap_or(len);
        let task = options
            .keep_task
            .then(|| messages.iter().rposition(is_human))
            .flatten();
        for index in (0..prompt_end)
            .chain(task)
            .chain(options.pins.iter().copied())
        {
            if standing[index] == Fate::Replaceable {
                units
                    .members(index)
                    .for_each(|at| standing[at] = Fate::Fixed);
            }
        }
        let replaceable = || (0..len).filter(|&at| standing[at] == Fate::Replaceable);
        let first_replaceable = replaceable().next().unwrap_or(len);
        let first_worth_summarizing = replaceable()
            .find(|&at| messages[at].role() != Role::Summary)
            .unwrap_or(len);
        Self {
            units,
            standing,
            prompt_end,
            first_replaceable,
            first_worth_summarizing,
        }
    }

    fn live(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.standing.len()).filter(|&at| self.standing[at] != Fate::Debris)
    }

    /// Each live index from the end, and whether a cut just before it splits no unit.
    fn places(&self) -> impl Iterator<Item = (usize, bool)> {
        self.live().rev().scan(usize::MAX, |reach, at| {
            *reach = self.units.start[at].min(*reach);
            Some((at, *reach == at))
        })
    }

    /// The latest safe place at or before where `keep` begins.
    fn wish(&self, keep: Keep, cost: &mut impl FnMut(usize) -> u128) -> usize {
        let mut tail_cost = 0;
        let wished = match keep {
            Keep::Messages(count) => self.live().rev().take(count).last(),
            Keep::Tokens(tokens) => {
                let fits = |&at: &usize| {
                    tail_cost += cost(at);
                    tail_cost <= tokens.into()
                };
                self.live().rev().take_while(fits).last()
            }
        };
        let reaches_wish = |at| wished.is_none_or(|wished| at <= wished);
        let place = self.places().find(|&(at, safe)| safe && reaches_wish(at));
        place.map_or(0, |(at, _)| at)
    }

    /// The first safe place from `wish` on that fits. The search runs backwards, so that a tail far
    /// over the budget is not priced.
    fn within(
        &self,
        wish: usize,
        budget: u64,
        reserve: u64,
        cost: &mut impl FnMut(usize) -> u128,
    ) -> Result<usize, Error> {
        let all = |standing| self.live().filter(move |&at| self.standing[at] == standing);
        let mut stays: u128 = all(Fate::Fixed).map(&mut *cost).sum();
        let (mut best, mut essentials, mut whole) = (None, None, None);
        for (at, safe) in self.places().take_while(|&(at, _)| at >= wish) {
            if self.standing[at] == Fate::Replaceable {
                stays += cost(at);
            }
            if essentials.is_some() && stays > budget.into() {
                break;
            }
            if !safe {
                continue;
            }
            let needed = stays
                + if self.first_replaceable < at {
                    reserve.into()
                } else {
                    0
                };
            essentials.get_or_insert(needed);
            let with_old_summaries = || {
                let earlier = all(Fate::Replaceable).take_while(|&earlier| earlier < at);
                stays + earlier.map(&mut *cost).sum::<u128>()
            };
            if at <= self.first_worth_summarizing
                && *whole.get_or_insert_with(with_old_summaries) <= budget.into()
            {
                return Ok(0);
            }
            if needed <= budget.into() {
                best = Some(at);
            }
        }
        match essentials {
            Some(needed) => best.ok_or(Error::cannot_fit(needed, budget)),
            None => Ok(0),
        }
    }
}
