//! Walks back from the end of a history to its cutoff.

use std::collections::HashMap;

use crate::cutoff::{CutoffOptions, Keep};
use crate::error::Error;
use crate::message::{Message, Role, is_human};
use crate::units::{Unit, Units};

/// A message that is no debris, on the way back.
#[derive(Clone, Copy)]
struct Waypoint {
    at: usize,
    unit: Unit,
    /// The earliest start of its unit and the later ones.
    reach: usize,
}

impl Waypoint {
    /// Whether a cut just before it splits no unit.
    fn is_safe(self) -> bool {
        self.reach == self.at
    }
}

pub(crate) struct Split<'a, M: Message> {
    messages: &'a [M],
    options: &'a CutoffOptions,
    pub units: Units<'a, M>,
    /// What stays wherever the cut falls, in order.
    pub fixed: Vec<Unit>,
    pub prompt_end: usize,
}

impl<'a, M: Message> Split<'a, M> {
    pub fn new(messages: &'a [M], options: &'a CutoffOptions) -> Result<Self, Error> {
        let mut units = Units::checking_pins(messages, &options.pins)?;
        let ends_prompt =
            |&at: &usize| messages[at].role() != Role::System && !units.at(at).is_debris;
        let prompt_end = (0..messages.len())
            .find(ends_prompt)
            .unwrap_or(messages.len());
        let task = (options.keep_task)
            .then(|| messages.iter().rposition(is_human))
            .flatten();
        let fixed = (0..prompt_end)
            .chain(task)
            .chain(options.pins.iter().copied());
        let mut fixed = units.holding(fixed);
        fixed.retain(|unit| !unit.is_debris);
        Ok(Self {
            messages,
            options,
            units,
            fixed,
            prompt_end,
        })
    }

    pub fn index(&mut self, mut cost: impl FnMut(&M) -> u64) -> Result<usize, Error> {
        let messages = self.messages;
        let Some(budget) = self.options.budget else {
            let wish = self.wish(|at| cost(&messages[at]).into());
            return Ok(if self.first_worth_summarizing() < wish {
                wish
            } else {
                0
            });
        };
        let mut costs = HashMap::new();
        let mut cost_once = |at| (*costs.entry(at).or_insert_with(|| cost(&messages[at]))).into();
        let wish = self.wish(&mut cost_once);
        self.within(wish, budget, cost_once)
    }

    fn is_replaceable(&self, unit: Unit) -> bool {
        !unit.is_debris && (self.fixed.binary_search_by_key(&unit.start, |it| it.start)).is_err()
    }

    /// The messages that a summary could replace, from the first.
    fn replaceable(&mut self) -> impl Iterator<Item = usize> {
        (self.prompt_end..self.messages.len()).filter(|&at| {
            let unit = self.units.at(at);
            self.is_replaceable(unit)
        })
    }

    /// The first replaceable message that is not itself a summary.
    fn first_worth_summarizing(&mut self) -> usize {
        let messages = self.messages;
        let first = self
            .replaceable()
            .find(|&at| messages[at].role() != Role::Summary);
        first.unwrap_or(messages.len())
    }

    /// The place before `later`, or the last one.
    #[inline(always)]
    fn before(&mut self, later: Option<Waypoint>) -> Option<Waypoint> {
        let (mut at, reach) =
            later.map_or((self.messages.len(), usize::MAX), |it| (it.at, it.reach));
        loop {
            at = at.checked_sub(1)?;
            let same = later.map(|it| it.unit).filter(|it| it.surely_holds(at));
            let unit = same.unwrap_or_else(|| self.units.last_of(at + 1));
            if !unit.is_debris {
                let reach = reach.min(unit.start);
                return Some(Waypoint { at, unit, reach });
            }
        }
    }

    /// The latest safe place at or before where `keep` begins.
    fn wish(&mut self, mut cost: impl FnMut(usize) -> u128) -> usize {
        let (mut wished, mut tail) = (None, 0);
        while let Some(place) = self.before(wished) {
            let (more, most) = match self.options.keep {
                Keep::Messages(count) => (1, count as u128),
                Keep::Tokens(tokens) => (cost(place.at), tokens.into()),
            };
            tail += more;
            if tail > most {
                break;
            }
            wished = Some(place);
        }
        while !wished.is_some_and(Waypoint::is_safe) {
            wished = self.before(wished);
            if wished.is_none() {
                break;
            }
        }
        wished.map_or(0, |place| place.at)
    }

    /// The first safe place from `wish` on that fits. The search runs backwards, so that a tail far
    /// over the budget is not priced.
    fn within(
        &mut self,
        wish: usize,
        budget: u64,
        mut cost: impl FnMut(usize) -> u128,
    ) -> Result<usize, Error> {
        let first_replaceable = self.replaceable().next();
        let first_worth_summarizing = self.first_worth_summarizing();
        let fixed = self.fixed.iter().flat_map(|&unit| self.units.members(unit));
        let mut stays: u128 = fixed.map(&mut cost).sum();
        let (mut best, mut essentials, mut whole, mut later) = (None, None, None, None);
        while let Some(place @ Waypoint { at, .. }) = self.before(later).filter(|it| it.at >= wish)
        {
            later = Some(place);
            if self.is_replaceable(place.unit) {
                stays += cost(at);
            }
            if essentials.is_some() && stays > budget.into() {
                break;
            }
            if !place.is_safe() {
                continue;
            }
            let has_summary = first_replaceable.is_some_and(|first| first < at);
            let needed = stays + u128::from(if has_summary { self.options.reserve } else { 0 });
            essentials.get_or_insert(needed);
            let with_old_summaries = || {
                let earlier = self.replaceable().take_while(|&earlier| earlier < at);
                stays + earlier.map(&mut cost).sum::<u128>()
            };
            if at <= first_worth_summarizing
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
