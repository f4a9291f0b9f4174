//! Finds the unit of a message when it is asked for, and reads no more than that depends on.
//!
//! Nearly every unit is *plain*: its messages stand together, and its results answer its calls one
//! for one. Nothing else in the history can bear on such a unit, so a look at it settles it. Any
//! other may have a result anywhere later, so the history is paired from there to its end.

use std::ops::Range;

use crate::error::Error;
use crate::ledger::{Ledger, NARROW, Receipt};
use crate::message::Message;
use crate::pairing::{Fault, Pairing};

#[derive(Clone, Copy, Default)]
pub(crate) struct Unit {
    pub start: usize,
    /// All from `start` to here is its own. A unit that is not plain may have more.
    pub end: usize,
    pub is_debris: bool,
}

impl Unit {
    #[inline]
    pub fn surely_holds(self, index: usize) -> bool {
        (self.start..self.end).contains(&index)
    }

    #[inline]
    fn plain(Range { start, end }: Range<usize>) -> Self {
        let is_debris = false;
        Self {
            start,
            end,
            is_debris,
        }
    }
}

pub(crate) struct Units<'a, M: Message> {
    messages: &'a [M],
    pins: &'a [usize],
    ledger: Ledger<'a, M::Id>,
    latest_plain: Unit,
    /// No message from here on is linked to an earlier one.
    paired_from: usize,
    /// Of those messages, counted from the first of them.
    pairing: Pairing,
}

impl<'a, M: Message> Units<'a, M> {
    /// The pins are in range.
    pub fn new(messages: &'a [M], pins: &'a [usize]) -> Self {
        Self {
            messages,
            pins,
            ledger: Ledger::new(),
            latest_plain: Unit::default(),
            paired_from: messages.len(),
            pairing: Pairing::of::<M>(&[], &[]),
        }
    }

    pub fn checking_pins(messages: &'a [M], pins: &'a [usize]) -> Result<Self, Error> {
        let len = messages.len();
        match pins.iter().find(|&&pin| pin >= len) {
            Some(&pin) => Err(Error::PinOutOfRange { pin, len }),
            None => Ok(Self::new(messages, pins)),
        }
    }

    /// The unit that holds `index`.
    pub fn at(&mut self, index: usize) -> Unit {
        if index < self.paired_from {
            if self.latest_plain.surely_holds(index) {
                return self.latest_plain;
            }
            let start = self.run_start(index);
            if let Some(end) = self.plain_end(start).filter(|&end| index < end) {
                self.latest_plain = Unit::plain(start..end);
                return self.latest_plain;
            }
            self.pair_back_to(start);
        }
        let place = index - self.paired_from;
        let start = self.paired_from + self.pairing.start[place];
        Unit {
            start,
            end: start + 1,
            is_debris: self.pairing.debris(place).is_some(),
        }
    }

    /// The unit that holds the message before `end`. On a walk back, it is quicker than `at`.
    #[inline(always)]
    pub fn last_of(&mut self, end: usize) -> Unit {
        match self.usual_start(end) {
            Some(start) => Unit::plain(start..end),
            None => self.at(end - 1),
        }
    }

    /// The latest unit that starts before `end`.
    #[inline(always)]
    pub fn before(&mut self, end: usize) -> Option<Unit> {
        match self.usual_start(end) {
            Some(start) => Some(Unit::plain(start..end)),
            None => self.search_before(end),
        }
    }

    fn search_before(&mut self, end: usize) -> Option<Unit> {
        let holding = |index| Some(self.at(index)).filter(|unit| unit.surely_holds(index));
        (0..end).rev().find_map(holding)
    }

    /// The units that hold these indices, each once, in order.
    pub fn holding(&mut self, indices: impl Iterator<Item = usize>) -> Vec<Unit> {
        // In order, a wide unit is read once however many of them it holds.
        let mut indices = Vec::from_iter(indices);
        indices.sort_unstable();
        let mut units = Vec::from_iter(indices.into_iter().map(|index| self.at(index)));
        units.sort_unstable_by_key(|unit| unit.start);
        units.dedup_by_key(|unit| unit.start);
        units
    }

    /// In no order.
    #[inline]
    pub fn members(&self, unit: Unit) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(unit.start), move |&member| {
            match member.checked_sub(self.paired_from) {
                None => Some(member + 1).filter(|&next| next < unit.end),
                Some(place) => Some(self.paired_from + self.pairing.next_member(place))
                    .filter(|&next| next != unit.start),
            }
        })
    }

    /// Whether units may lie across each other here.
    pub fn is_paired(&self, index: usize) -> bool {
        index >= self.paired_from
    }

    /// The messages of the units that start in `starts`, all of which have been asked for: first
    /// the run of plain ones, and then each other message with the start of its unit. No debris.
    pub fn starting_in(
        &self,
        starts: Range<usize>,
    ) -> (Range<usize>, impl Iterator<Item = (usize, usize)>) {
        let from = self.paired_from;
        let plain = starts.start..starts.end.min(from);
        let others = (self.pairing.start.iter().enumerate())
            .filter(|&(place, _)| self.pairing.debris(place).is_none())
            .map(move |(place, start)| (from + place, from + start))
            .filter(move |(_, start)| starts.contains(start));
        (plain, others)
    }

    /// The faulty messages that are no debris, among the units that have been asked for.
    pub fn flawed(&self) -> impl Iterator<Item = (usize, Fault)> {
        (self.pairing.flawed.iter()).map(|&(place, fault)| (self.paired_from + place, fault))
    }

    /// Reads the history before `asked_from`. Every unit from there on has been asked for.
    pub fn all_debris(&mut self, asked_from: usize) -> Vec<(usize, Fault)> {
        let mut end = asked_from.min(self.paired_from);
        while let Some(unit) = self.before(end) {
            end = unit.start.min(self.paired_from);
        }
        let debris = |index| Some((index, self.pairing.debris(index - self.paired_from)?));
        (self.paired_from..self.messages.len())
            .filter_map(debris)
            .collect()
    }

    #[inline]
    fn looks_back(&self, index: usize) -> bool {
        let message = &self.messages[index];
        index > 0 && (message.joins_previous() || message.results().next().is_some())
    }

    /// The latest message up to `index` that has no link to an earlier one.
    #[inline]
    fn run_start(&self, mut index: usize) -> usize {
        while self.looks_back(index) {
            index -= 1;
        }
        index
    }

    /// Where the unit that starts at `start` ends, if it is plain.
    #[inline]
    fn plain_end(&mut self, start: usize) -> Option<usize> {
        let messages = self.messages;
        let joins = |index: usize| messages.get(index).is_some_and(M::joins_previous);
        let has_results = |index: usize| messages[index].results().next().is_some();
        if has_results(start) {
            return None;
        }
        let mut end = start + 1;
        while joins(end) && !has_results(end) {
            end += 1;
        }
        self.answered(start..end).filter(|&end| !joins(end))
    }

    /// The start of the unit that ends at `end`, if it is of the commonest kind: one message, and a
    /// message for each of its few calls, in their order. This takes half the time of the ledger.
    #[inline(always)]
    fn usual_start(&self, end: usize) -> Option<usize> {
        if self.messages.get(end).is_some_and(M::joins_previous) {
            return None;
        }
        let near = &self.messages[end.saturating_sub(NARROW)..end];
        let place = near.iter().rposition(|it| it.results().next().is_none())?;
        let (caller, mut replies) = (&near[place], near[place + 1..].iter());
        for (nth, id) in caller.calls().enumerate() {
            let reply = replies.next()?;
            let mut results = reply.results();
            let is_answer = results.next() == Some(id) && results.next().is_none();
            let is_repeat = caller.calls().take(nth).any(|earlier| earlier == id);
            if !is_answer || is_repeat || reply.calls().next().is_some() {
                return None;
            }
        }
        (replies.len() == 0 && !caller.joins_previous()).then_some(end - near.len() + place)
    }

    /// The end of the results of these messages' calls, if they follow and each comes once.
    fn answered(&mut self, callers: Range<usize>) -> Option<usize> {
        let (messages, mut end) = (self.messages, callers.end);
        self.ledger.begin_afresh(callers.start);
        let mut calls = messages[callers].iter().flat_map(M::calls);
        calls.all(|id| self.ledger.call(id)).then_some(())?;
        while self.ledger.latest().unanswered > 0 {
            let message = messages
                .get(end)
                .filter(|it| it.results().next().is_some())?;
            let is_first = |id| matches!(self.ledger.answer(id), Receipt::Latest(_));
            (message.results().all(is_first) && message.calls().next().is_none()).then_some(())?;
            end += 1;
        }
        Some(end)
    }

    /// Pairs the history from `index` on, and from further back while a result lacks its call.
    /// What is paired at least doubles each time, which keeps the work linear.
    #[cold]
    fn pair_back_to(&mut self, index: usize) {
        let len = self.messages.len();
        let widened = |from: usize, times: usize| len.saturating_sub((len - from) * times);
        let mut from = index.min(widened(self.paired_from, 2));
        loop {
            from = self.run_start(from);
            let pins = Vec::from_iter(self.pins.iter().filter_map(|pin| pin.checked_sub(from)));
            (self.paired_from, self.pairing) = (from, Pairing::of(&self.messages[from..], &pins));
            if from == 0 || !self.pairing.lacks_calls {
                return;
            }
            from = widened(from, 4);
        }
    }
}
