//! What messages cost, in the unit of a target's budget.

use trimcheck_cases::Entry;
use trimcheck_oracle::Role;

use crate::contract::{BudgetUnit, Contract};
use crate::conversation::Conversation;

/// A target's own count of the messages at some indices, together.
pub type OwnCounter<'a> = &'a dyn Fn(&Conversation, &[usize]) -> u64;

/// Users differ on what a character, a turn or the system prompt takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Lowest,
    Highest,
}

/// Weighs the messages of one conversation, on the lowest fair reading of the budget's unit.
pub struct Scale<'a> {
    pub(crate) contract: &'a Contract,
    pub(crate) conversation: &'a Conversation,
    counter: Option<OwnCounter<'a>>,
    reading: Reading,
    /// Of each message. A target's own counter need not agree with them.
    pub costs: Vec<u64>,
}

impl<'a> Scale<'a> {
    /// `counter` serves [`BudgetUnit::Counter`]. Without it, the messages' own costs do.
    pub fn new(
        contract: &'a Contract,
        conversation: &'a Conversation,
        counter: Option<OwnCounter<'a>>,
    ) -> Self {
        let counter = counter.filter(|_| contract.unit == BudgetUnit::Counter);
        let (reading, costs) = (Reading::Lowest, Vec::new());
        Self {
            contract,
            conversation,
            counter,
            reading,
            costs,
        }
        .priced()
    }

    /// The same scale, for other messages.
    pub(crate) fn on(&self, conversation: &'a Conversation) -> Self {
        Self {
            conversation,
            costs: Vec::new(),
            ..*self
        }
        .priced()
    }

    /// The same scale, on the highest fair reading.
    pub(crate) fn highest(&self) -> Self {
        Self {
            reading: Reading::Highest,
            costs: Vec::new(),
            ..*self
        }
        .priced()
    }

    /// The cost of the messages at these indices.
    pub fn weigh(&self, selection: &[usize]) -> u128 {
        let Some(counter) = self.counter else {
            return selection.iter().map(|&at| u128::from(self.costs[at])).sum();
        };
        let is_charged =
            |&(nth, &at): &(usize, &usize)| !self.is_free(nth, &self.conversation.entries[at]);
        let charged = selection.iter().enumerate().filter(is_charged);
        counter(
            self.conversation,
            &charged.map(|(_, &at)| at).collect::<Vec<_>>(),
        )
        .into()
    }

    /// The cost of all the messages.
    pub fn total(&self) -> u128 {
        self.weigh(&(0..self.costs.len()).collect::<Vec<_>>())
    }

    fn is_free(&self, at: usize, entry: &Entry) -> bool {
        self.contract.free_system
            && entry.role() == Role::System
            && (at == 0 || self.reading == Reading::Lowest)
    }

    fn priced(mut self) -> Self {
        let (unit, is_lowest) = (self.contract.unit, self.reading == Reading::Lowest);
        let list = self.conversation.list.as_ref().zip(self.contract.format);
        let history = (list.filter(|_| unit == BudgetUnit::Chars))
            .and_then(|(list, format)| list.document.history(&format.into()).ok());
        let price = |(at, entry): (usize, &Entry)| match (unit, &history) {
            _ if self.is_free(at, entry) => 0,
            (BudgetUnit::Tokens | BudgetUnit::Counter | BudgetUnit::None, _) => entry.cost,
            (BudgetUnit::Messages, _) => 1,
            (BudgetUnit::Turns, _) if is_lowest => (entry.role() == Role::Human).into(),
            (BudgetUnit::Turns, _) => {
                (entry.shape.is_human() || entry.role() == Role::Summary).into()
            }
            (BudgetUnit::Chars, None) => entry.text().chars().count() as u64,
            (BudgetUnit::Chars, Some(history)) if is_lowest => history.text_chars(at) as u64,
            (BudgetUnit::Chars, Some(history)) => {
                2 + history
                    .raw(at)
                    .chars()
                    .map(width_in_spacious_json)
                    .sum::<u64>()
            }
        };
        self.costs = self
            .conversation
            .entries
            .iter()
            .enumerate()
            .map(price)
            .collect();
        self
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
