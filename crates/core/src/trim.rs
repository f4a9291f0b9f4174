//! Chooses the messages that stay within a budget.

use crate::error::Error;
use crate::message::{Message, Role, has_any_role, is_human, may_end};
use crate::units::{Fault, Units};

/// Which end of the history is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// The newest units.
    #[default]
    Last,
    /// The longest run of whole units from the start, which must reach past the system prompt.
    /// `keep_system`, `keep_task` and `step` do not apply.
    First,
}

/// How [`trim`] cuts. The defaults keep the system prompt and the task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrimOptions {
    /// Which end of the history is kept.
    pub strategy: Strategy,
    /// Keep the system prompt.
    pub keep_system: bool,
    /// Keep the task, and the human message that opened the turn in which the cut falls.
    pub keep_task: bool,
    /// If not empty, the first kept message after the system prompt has one of these roles.
    pub start_on: Vec<Role>,
    /// If not empty, units are first dropped from the end until the last message has one of these
    /// roles and makes no calls.
    pub end_on: Vec<Role>,
    /// Indices whose units are kept. A pinned exchange that lacks results is pending, not debris.
    pub pins: Vec<usize>,
    /// If not 0, evict in multiples of this cost, so that the cut stays put while a history grows
    /// and the provider's prompt cache keeps working. This asks for the cost of every message.
    pub step: u64,
}

impl Default for TrimOptions {
    fn default() -> Self {
        Self {
            strategy: Strategy::Last,
            keep_system: true,
            keep_task: true,
            start_on: Vec::new(),
            end_on: Vec::new(),
            pins: Vec::new(),
            step: 0,
        }
    }
}

/// Why a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// It is on the far side of the cut.
    Budget,
    /// It was dropped from an end of the history for `start_on` or `end_on`.
    Edge,
    /// No provider would accept it.
    Debris(Fault),
}

/// The answer of [`trim`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trimmed {
    reasons: Vec<Option<Reason>>,
    flawed: Vec<(usize, Fault)>,
    cost: u64,
}

impl Trimmed {
    /// The indices to keep, in order.
    pub fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.reasons.len()).filter(|&index| self.reasons[index].is_none())
    }

    /// The indices that go, in order, and why.
    pub fn dropped(&self) -> impl Iterator<Item = (usize, Reason)> {
        let reasons = self.reasons.iter().enumerate();
        reasons.filter_map(|(index, &reason)| Some((index, reason?)))
    }

    /// Kept messages with a fault that dropping could not cure without losing something sound: an
    /// orphan result beside a paired one, or beside the user's words.
    pub fn flawed(&self) -> &[(usize, Fault)] {
        &self.flawed
    }

    /// What the kept messages cost together.
    pub fn cost(&self) -> u64 {
        self.cost
    }
}

/// Keeps as much of `messages` as fits in `budget`, in whole units.
///
/// Debris is set aside first. The candidate for a cut is every unit that starts at or after it,
/// the human message that opened that turn, the task, the system prompt and the pinned units. The
/// answer is the largest candidate that fits, so a sound history that fits comes back whole.
///
/// # Errors
///
/// [`Error::CannotFit`] if even the candidate that starts at the newest unit is over the budget:
/// the answer is never emptied and never too large. See [`Error`] for unusable options.
pub fn trim<M: Message>(
    messages: &[M],
    budget: u64,
    options: &TrimOptions,
    mut cost: impl FnMut(&M) -> u64,
) -> Result<Trimmed, Error> {
    let units = Units::of(messages, &options.pins)?;
    let mut cut = Cut::new(messages, &units, options)?;
    if options.step == 0 || options.strategy == Strategy::First {
        cut.grow(budget, budget, |index| cost(&messages[index]))?;
    } else {
        let price = |index| {
            if cut.in_play(index) {
                cost(&messages[index])
            } else {
                0
            }
        };
        let costs: Vec<u64> = (0..messages.len()).map(price).collect();
        let total = costs.iter().map(|&cost| u128::from(cost)).sum();
        let aim = stepped(total, budget, options.step);
        cut.grow(aim, budget, |index| costs[index])?;
    }
    let Cut {
        reasons, fitted, ..
    } = cut;
    let mut flawed = units.flawed;
    flawed.retain(|&(index, _)| reasons[index].is_none());
    Ok(Trimmed {
        reasons,
        flawed,
        cost: fitted.unwrap_or(0),
    })
}

/// What is left of `total` when the excess over `budget` is rounded up to whole steps. The amount
/// evicted then changes only once per step of growth, and with it the cut.
///
/// # Panics
///
/// If `step` is 0.
pub fn stepped(total: u128, budget: u64, step: u64) -> u64 {
    let evicted = total
        .saturating_sub(budget.into())
        .next_multiple_of(step.into());
    u64::try_from(total.saturating_sub(evicted)).unwrap_or(budget)
}

/// A candidate that grows unit by unit.
struct Cut<'a, M> {
    messages: &'a [M],
    units: &'a Units,
    options: &'a TrimOptions,
    /// `None` for what the candidate holds, `Reason::Budget` for what it could still take.
    reasons: Vec<Option<Reason>>,
    prompt_end: usize,
    cost: u128,
    first_after_prompt: usize,
    last: usize,
    /// The cost of the largest candidate that was good.
    fitted: Option<u64>,
    /// The units taken since then.
    on_trial: Vec<usize>,
}

impl<'a, M: Message> Cut<'a, M> {
    fn new(messages: &'a [M], units: &'a Units, options: &'a TrimOptions) -> Result<Self, Error> {
        let len = messages.len();
        let mut cut = Self {
            messages,
            units,
            options,
            reasons: vec![Some(Reason::Budget); len],
            prompt_end: len,
            cost: 0,
            first_after_prompt: len,
            last: 0,
            fitted: None,
            on_trial: Vec::new(),
        };
        for &(index, fault) in &units.debris {
            cut.reasons[index] = Some(Reason::Debris(fault));
        }
        cut.peel((0..len).rev(), |it| may_end(it, &options.end_on))?;
        let ends_prompt =
            |&index: &usize| cut.in_play(index) && messages[index].role() != Role::System;
        cut.prompt_end = (0..len).find(ends_prompt).unwrap_or(len);
        if options.strategy == Strategy::First {
            cut.peel(cut.prompt_end..len, |it| {
                has_any_role(it, &options.start_on)
            })?;
        }
        Ok(cut)
    }

    fn in_play(&self, index: usize) -> bool {
        matches!(self.reasons[index], None | Some(Reason::Budget))
    }

    /// Drops units from one end until the message there `suits`.
    fn peel(
        &mut self,
        from_end: impl Iterator<Item = usize>,
        suits: impl Fn(&M) -> bool,
    ) -> Result<(), Error> {
        let mut left_nothing = false;
        for index in from_end {
            if !self.in_play(index) {
                continue;
            }
            left_nothing = !suits(&self.messages[index]);
            if !left_nothing {
                break;
            }
            for member in self.units.members(index) {
                self.reasons[member] = Some(Reason::Edge);
            }
        }
        let lost = |&pin: &usize| self.reasons[pin] == Some(Reason::Edge);
        if left_nothing || self.options.pins.iter().any(lost) {
            return Err(Error::NoSuchEdge);
        }
        Ok(())
    }

    /// Grows to the largest candidate within `aim`, or else the smallest, if that is within `budget`.
    fn grow(
        &mut self,
        aim: u64,
        budget: u64,
        mut cost: impl FnMut(usize) -> u64,
    ) -> Result<(), Error> {
        let (messages, options) = (self.messages, self.options);
        let Some(newest) = (0..messages.len()).rfind(|&index| self.in_play(index)) else {
            return Ok(());
        };
        let from_start = options.strategy == Strategy::First;
        let prompt = if options.keep_system || from_start {
            self.prompt_end
        } else {
            0
        };
        for index in (0..prompt).chain(options.pins.iter().copied()) {
            self.take(index, &mut cost);
        }

        if from_start {
            for index in self.prompt_end.min(newest)..=newest {
                if self.in_play(index) {
                    self.take(index, &mut cost);
                    if !self.settle(aim, budget)? {
                        break;
                    }
                }
            }
        } else {
            let is_task = |&index: &usize| self.in_play(index) && is_human(&messages[index]);
            let task = options
                .keep_task
                .then(|| (0..=newest).rfind(is_task))
                .flatten();
            let mut opener = task.and_then(|task| {
                self.take(task, &mut cost);
                self.opener(self.units.start[task])
            });
            let latest_cut = self.units.start[newest];
            // Other units may start inside the newest one's span.
            for index in latest_cut..newest {
                if self.units.start[index] == index {
                    self.take(index, &mut cost);
                }
            }
            for index in (0..=latest_cut).rev() {
                if self.units.start[index] != index || !self.in_play(index) {
                    continue;
                }
                if opener.is_some_and(|opener| opener > index) {
                    opener = self.opener(index);
                }
                self.take(index, &mut cost);
                self.take(opener.unwrap_or(index), &mut cost);
                if !self.settle(aim, budget)? {
                    break;
                }
            }
        }

        for member in self
            .on_trial
            .iter()
            .flat_map(|&unit| self.units.members(unit))
        {
            self.reasons[member] = Some(Reason::Budget);
        }
        self.fitted.map(drop).ok_or(Error::NoSuchEdge)
    }

    /// The latest unit that starts at or before `index` and can open a turn. A message with results
    /// cannot, even with the user's words in it: the history would start on its call.
    fn opener(&self, index: usize) -> Option<usize> {
        let is_plain_human = |member: usize| self.messages[member].role() == Role::Human;
        (0..=index).rfind(|&start| {
            self.units.start[start] == start
                && self.in_play(start)
                && self.units.members(start).any(is_plain_human)
        })
    }

    /// Adds the unit of `index`, unless it is in already or out of play.
    fn take(&mut self, index: usize, cost: &mut impl FnMut(usize) -> u64) {
        if self.reasons[index] != Some(Reason::Budget) {
            return;
        }
        self.on_trial.push(index);
        for member in self.units.members(index) {
            self.reasons[member] = None;
            self.cost += u128::from(cost(member));
            self.last = self.last.max(member);
            if member >= self.prompt_end {
                self.first_after_prompt = self.first_after_prompt.min(member);
            }
        }
    }

    /// Accepts the candidate as it stands if it is good. False once no larger one can be.
    fn settle(&mut self, aim: u64, budget: u64) -> Result<bool, Error> {
        if self.fitted.is_some() && self.cost > aim.into() {
            return Ok(false);
        }
        let first = self.messages.get(self.first_after_prompt);
        if first.is_none_or(|first| has_any_role(first, &self.options.start_on))
            && may_end(&self.messages[self.last], &self.options.end_on)
        {
            let within = u64::try_from(self.cost).ok().filter(|&cost| cost <= budget);
            self.fitted = Some(within.ok_or(Error::cannot_fit(self.cost, budget))?);
            self.on_trial.clear();
        }
        Ok(true)
    }
}
