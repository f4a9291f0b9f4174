//! Grows a trim's candidate unit by unit, for as long as it fits.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::error::Error;
use crate::message::{Message, Role, has_any_role, is_human, may_end};
use crate::pairing::Fault;
use crate::runs::Runs;
use crate::trim::{Strategy, TrimOptions};
use crate::units::{Unit, Units};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cutting {
    pub kept: Runs,
    /// What goes for `start_on` or `end_on`.
    pub peeled: Runs,
    pub flawed: Vec<(usize, Fault)>,
    pub cost: u64,
}

/// A good candidate. It has the fixed units too.
struct Fit {
    /// It has every unit in play that starts here.
    starts: Range<usize>,
    opener: Option<Unit>,
    cost: u64,
}

pub(crate) struct Cut<'a, M: Message> {
    messages: &'a [M],
    units: Units<'a, M>,
    options: &'a TrimOptions,
    budget: u64,
    /// The starts of the units that go for `start_on` or `end_on`.
    peeled: BTreeSet<usize>,
    prompt_end: usize,
    cost: u128,
    first_after_prompt: usize,
    last: usize,
    fitted: Option<Fit>,
}

impl<'a, M: Message> Cut<'a, M> {
    pub fn new(messages: &'a [M], options: &'a TrimOptions, budget: u64) -> Result<Self, Error> {
        let len = messages.len();
        let mut cut = Self {
            messages,
            units: Units::checking_pins(messages, &options.pins)?,
            options,
            budget,
            peeled: BTreeSet::new(),
            prompt_end: len,
            cost: 0,
            first_after_prompt: len,
            last: 0,
            fitted: None,
        };
        cut.peel((0..len).rev(), |it| may_end(it, &options.end_on))?;
        let ends_prompt =
            |&index: &usize| messages[index].role() != Role::System && cut.is_in_play_at(index);
        cut.prompt_end = (0..len).find(ends_prompt).unwrap_or(len);
        if options.strategy == Strategy::First {
            cut.peel(cut.prompt_end..len, |it| {
                has_any_role(it, &options.start_on)
            })?;
        }
        Ok(cut)
    }

    #[inline]
    fn is_in_play(&self, unit: Unit) -> bool {
        !unit.is_debris && !self.peeled.contains(&unit.start)
    }

    pub fn is_in_play_at(&mut self, index: usize) -> bool {
        let unit = self.units.at(index);
        self.is_in_play(unit)
    }

    /// Drops units from one end until the message there `suits`.
    fn peel(
        &mut self,
        from_end: impl Iterator<Item = usize>,
        suits: impl Fn(&M) -> bool,
    ) -> Result<(), Error> {
        let mut left_nothing = false;
        for index in from_end {
            let unit = self.units.at(index);
            if self.is_in_play(unit) {
                left_nothing = !suits(&self.messages[index]);
                if !left_nothing {
                    break;
                }
                self.peeled.insert(unit.start);
            }
        }
        let pinned = self.units.holding(self.options.pins.iter().copied());
        if left_nothing || pinned.iter().any(|it| self.peeled.contains(&it.start)) {
            return Err(Error::NoSuchEdge);
        }
        Ok(())
    }

    /// The largest candidate within `aim`, or else the smallest, if that is within the budget.
    pub fn grow(&mut self, aim: u64, mut cost: impl FnMut(usize) -> u64) -> Result<Cutting, Error> {
        let (messages, options) = (self.messages, self.options);
        let Some(newest) = (0..messages.len()).rfind(|&index| self.is_in_play_at(index)) else {
            return Ok(Cutting::default());
        };
        let from_start = options.strategy == Strategy::First;
        let prompt = if options.keep_system || from_start {
            self.prompt_end
        } else {
            0
        };
        let is_task = |&index: &usize| is_human(&messages[index]) && self.is_in_play_at(index);
        let task = (options.keep_task && !from_start)
            .then(|| (0..=newest).rfind(is_task))
            .flatten();
        let fixed = (0..prompt).chain(task).chain(options.pins.iter().copied());
        let mut fixed = self.units.holding(fixed);
        fixed.retain(|&unit| self.is_in_play(unit));
        for &unit in &fixed {
            self.take(unit, &mut cost);
        }
        let taken = fixed.iter().map(|unit| unit.start).collect();
        if from_start {
            self.grow_forward(newest, taken, aim, &mut cost)?;
        } else {
            self.grow_back(newest, task, taken, aim, &mut cost)?;
        }
        let fit = self.fitted.take().ok_or(Error::NoSuchEdge)?;
        Ok(self.cutting(fit, fixed))
    }

    fn grow_forward(
        &mut self,
        newest: usize,
        taken: Vec<usize>,
        aim: u64,
        cost: &mut impl FnMut(usize) -> u64,
    ) -> Result<(), Error> {
        let (mut index, mut first) = (self.prompt_end.min(newest), None);
        while index <= newest {
            let unit = self.units.at(index);
            let next = unit.end.max(index + 1);
            if self.is_in_play(unit) {
                if unit.start == index && taken.binary_search(&index).is_err() {
                    self.take(unit, cost);
                }
                if self.is_past(aim) {
                    break;
                }
                self.settle(*first.get_or_insert(index)..next, None)?;
            }
            index = next;
        }
        Ok(())
    }

    /// `taken` has the starts of the units that the candidate holds before the cut, in order.
    fn grow_back(
        &mut self,
        newest: usize,
        task: Option<usize>,
        mut taken: Vec<usize>,
        aim: u64,
        cost: &mut impl FnMut(usize) -> u64,
    ) -> Result<(), Error> {
        let task = task.map(|task| self.units.at(task));
        let mut opener = task.and_then(|task| self.opener(task));
        let latest_cut = self.units.at(newest).start;
        let (mut cut, mut has_opener) = (newest + 1, false);
        while let Some(unit) = self.units.before(cut) {
            cut = unit.start;
            if !self.is_in_play(unit) {
                continue;
            } else if taken.pop_if(|start| *start == cut).is_none() {
                self.take(unit, cost);
            }
            // Other units may start inside the newest one's span.
            if cut > latest_cut {
                continue;
            } else if self.is_past(aim) {
                break;
            } else if opener.is_some_and(|opener| opener.start > cut) {
                (opener, has_opener) = (self.opener(unit), false);
            }
            if !std::mem::replace(&mut has_opener, true)
                && let Some(opener) = opener.filter(|opener| opener.start < cut)
                && let Err(place) = taken.binary_search(&opener.start)
            {
                taken.insert(place, opener.start);
                self.take(opener, cost);
                if self.is_past(aim) {
                    break;
                }
            }
            self.settle(cut..newest + 1, opener)?;
        }
        Ok(())
    }

    /// The latest unit, up to this one, that can open a turn. A message with results cannot, even
    /// with the user's words in it: the history would start on its call.
    #[inline]
    fn opener(&mut self, mut unit: Unit) -> Option<Unit> {
        let messages = self.messages;
        let is_plain_human = |index: usize| messages[index].role() == Role::Human;
        while !(self.is_in_play(unit) && self.units.members(unit).any(is_plain_human)) {
            // Of the plain units on the way, only the roles are read.
            let may_open = |&index: &usize| is_plain_human(index) || self.units.is_paired(index);
            let latest = (0..unit.start).rfind(may_open)?;
            unit = self.units.before(latest + 1)?;
        }
        Some(unit)
    }

    #[inline(always)]
    fn take(&mut self, unit: Unit, cost: &mut impl FnMut(usize) -> u64) {
        for member in self.units.members(unit) {
            self.cost += u128::from(cost(member));
            self.last = self.last.max(member);
            if member >= self.prompt_end {
                self.first_after_prompt = self.first_after_prompt.min(member);
            }
        }
    }

    /// Whether neither this candidate nor a larger one can be the answer.
    #[inline]
    fn is_past(&self, aim: u64) -> bool {
        self.fitted.is_some() && self.cost > aim.into()
    }

    /// Accepts the candidate as it stands if it is good.
    #[inline(always)]
    fn settle(&mut self, starts: Range<usize>, opener: Option<Unit>) -> Result<(), Error> {
        let first = self.messages.get(self.first_after_prompt);
        if first.is_none_or(|first| has_any_role(first, &self.options.start_on))
            && may_end(&self.messages[self.last], &self.options.end_on)
        {
            let within = u64::try_from(self.cost)
                .ok()
                .filter(|&it| it <= self.budget);
            let cost = within.ok_or_else(|| Error::cannot_fit(self.cost, self.budget))?;
            self.fitted = Some(Fit {
                starts,
                opener,
                cost,
            });
        }
        Ok(())
    }

    fn cutting(&mut self, fit: Fit, fixed: Vec<Unit>) -> Cutting {
        let peeled = self.units.holding(self.peeled.iter().copied());
        let members = |unit| self.units.members(unit);
        let (plain, others) = self.units.starting_in(fit.starts);
        let others = others.filter(|(_, start)| !self.peeled.contains(start));
        let apart = fixed.into_iter().chain(fit.opener).flat_map(members);
        let kept = Runs::of(plain, others.map(|(index, _)| index).chain(apart));
        let flawed = self.units.flawed().filter(|it| kept.contains(it.0));
        Cutting {
            peeled: Runs::of(0..0, peeled.into_iter().flat_map(members)),
            flawed: flawed.collect(),
            kept,
            cost: fit.cost,
        }
    }
}
