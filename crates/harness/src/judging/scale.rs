//! What messages cost, in the unit of a target's budget.

use trimcheck_cases::Entry;
use trimcheck_oracle::Role;

use super::{Session, wire};
use crate::Error;
use crate::targets::Unit;

/// Users differ on what a character, a turn or the system prompt takes in. A rule counts as broken
/// only if it is broken both on the lowest fair reading of the unit and on the highest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Low,
    High,
}

pub(crate) struct Scale<'a, 's> {
    session: &'a Session<'s>,
    history: &'a [Entry],
    reading: Reading,
    /// Of each message. A target's own counter need not agree with them.
    pub costs: Vec<u64>,
}

impl<'a, 's> Scale<'a, 's> {
    pub(super) fn new(session: &'a Session<'s>, history: &'a [Entry], reading: Reading) -> Self {
        let mut scale = Self {
            session,
            history,
            reading,
            costs: Vec::new(),
        };
        scale.costs = history
            .iter()
            .enumerate()
            .map(|(at, entry)| scale.price(at, entry))
            .collect();
        scale
    }

    pub fn of(session: &'a Session<'s>, history: &'a [Entry]) -> Self {
        Self::new(session, history, Reading::Low)
    }

    /// The cost of these messages of the history.
    pub fn weigh(&self, selection: &[usize]) -> u128 {
        if self.session.contract.unit == Unit::Counter {
            return self.weigh_list(selection.iter().map(|&at| &self.history[at]));
        }
        selection.iter().map(|&at| u128::from(self.costs[at])).sum()
    }

    /// The cost of any list of messages.
    pub fn weigh_list<'e>(&self, messages: impl IntoIterator<Item = &'e Entry>) -> u128 {
        let messages = messages.into_iter().enumerate();
        if self.session.contract.unit != Unit::Counter {
            return messages
                .map(|(at, entry)| u128::from(self.price(at, entry)))
                .sum();
        }
        let counted: Vec<&Entry> = messages
            .filter(|&(at, entry)| !self.is_free(at, entry))
            .map(|(_, it)| it)
            .collect();
        let mut failed = self.session.counter_error.borrow_mut();
        if failed.is_some() {
            return 0;
        }
        let count = self
            .session
            .backend
            .borrow_mut()
            .count(&counted, self.session.timeout);
        count
            .map_err(|error| *failed = Some(error))
            .unwrap_or(0)
            .into()
    }

    fn is_free(&self, at: usize, entry: &Entry) -> bool {
        self.session.contract.free_system
            && entry.role() == Role::System
            && (at == 0 || self.reading == Reading::Low)
    }

    fn price(&self, at: usize, entry: &Entry) -> u64 {
        let json = entry.verbatim.as_deref();
        match (self.session.contract.unit, self.reading) {
            _ if self.is_free(at, entry) => 0,
            (Unit::Tokens | Unit::Counter | Unit::None, _) => entry.cost,
            (Unit::Messages, _) => 1,
            (Unit::Turns, Reading::Low) => (entry.role() == Role::Human).into(),
            (Unit::Turns, Reading::High) => {
                (entry.shape.is_human() || entry.role() == Role::Summary).into()
            }
            (Unit::Chars, reading) => match (self.session.contract.format.zip(json), reading) {
                (Some((format, json)), Reading::Low) => wire::text_chars(format, json),
                (Some((_, json)), Reading::High) => {
                    json.chars().map(width_in_spacious_json).sum::<u64>() + 2
                }
                (None, _) => entry.text().chars().count() as u64,
            },
        }
    }
}

/// As Python's `json.dumps` writes it: a space after each separator, and only ASCII.
fn width_in_spacious_json(character: char) -> u64 {
    match character {
        ',' | ':' => 2,
        _ if character.is_ascii() => 1,
        _ => 6 * character.len_utf16() as u64,
    }
}

impl Session<'_> {
    pub(super) fn has_two_readings(&self) -> bool {
        self.contract.free_system || matches!(self.contract.unit, Unit::Chars | Unit::Turns)
    }

    /// Fails if the target's counter has failed since the last look.
    pub(super) fn check_counter(&self) -> Result<(), Error> {
        self.counter_error.take().map_or(Ok(()), Err)
    }
}
