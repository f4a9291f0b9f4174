//! What messages cost, in the unit of a target's budget.

use foldhash::HashSet;
use trimcheck_cases::{Entry, number, shapes};
use trimcheck_oracle::{Role, Terms, unit_starts};

use crate::contract::{BudgetUnit, Contract};
use crate::conversation::Conversation;
use crate::sendable;

/// What only the target itself can say of some messages.
pub trait Gauge {
    /// What they cost by its own counter. It is asked only of a history that a provider would take.
    fn count(&self, messages: &Conversation) -> u64;

    /// Whether it leaves them whole when it is given nothing else.
    fn keeps_whole(&self, messages: &Conversation) -> bool;
}

/// Any target is taken to have room for so many short messages: a prompt, a task and one exchange.
const SURELY_ROOM_FOR: usize = 4;
/// Characters that a target may add to each message before it counts, and to each id by renaming it.
const ALLOWANCE: [usize; 2] = [24, 30];

/// Users differ on what a character, a turn or the system prompt takes in, and their counter cannot
/// be asked about every list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Lowest,
    Highest,
}

/// Weighs the messages of one conversation, on the lowest fair reading of the budget's unit.
pub struct Scale<'a> {
    pub(crate) contract: &'a Contract,
    pub(crate) conversation: &'a Conversation,
    gauge: Option<&'a dyn Gauge>,
    reading: Reading,
    /// Of each message. A target's own counter need not agree with them.
    pub costs: Vec<u64>,
}

impl<'a> Scale<'a> {
    /// `gauge` serves [`BudgetUnit::Counter`] and [`BudgetUnit::None`]. Without it, the messages'
    /// own costs do.
    pub fn new(
        contract: &'a Contract,
        conversation: &'a Conversation,
        gauge: Option<&'a dyn Gauge>,
    ) -> Self {
        let (reading, costs) = (Reading::Lowest, Vec::new());
        Self {
            contract,
            conversation,
            gauge,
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
        let Some(gauge) = self.counter() else {
            return selection.iter().map(|&at| u128::from(self.costs[at])).sum();
        };
        let is_charged =
            |&(nth, &at): &(usize, &usize)| !self.is_free(nth, &self.conversation.entries[at]);
        let charged = selection.iter().enumerate().filter(is_charged);
        let charged: Vec<usize> = charged.map(|(_, &at)| at).collect();
        let bounds = sendable::count(self.contract, self.conversation, &charged, gauge);
        match self.reading {
            Reading::Lowest => *bounds.start(),
            Reading::Highest => *bounds.end(),
        }
    }

    /// A budget at which a trimmer would keep just these messages, even if they split an exchange.
    pub fn aim(&self, selection: &[usize]) -> u128 {
        if self.counter().is_none() {
            return self.weigh(selection);
        }
        let starts = unit_starts(&shapes(&self.conversation.entries));
        let units: HashSet<usize> = selection.iter().map(|&at| starts[at]).collect();
        let whole: Vec<usize> = (0..starts.len())
            .filter(|&at| units.contains(&starts[at]))
            .collect();
        self.weigh(&whole)
            .saturating_sub((whole.len() > selection.len()).into())
    }

    /// The least budget that anyone would set: room for the system prompt and the task.
    pub fn believable_budget(&self) -> u128 {
        let entries = &self.conversation.entries;
        let prompt = (0..entries.len()).take_while(|&at| entries[at].role() == Role::System);
        let task = entries.iter().rposition(|it| it.shape.is_human());
        self.weigh(&prompt.chain(task).collect::<Vec<_>>()).max(1)
    }

    /// For a target with no budget to go by, whether it surely has room for these messages.
    pub(crate) fn has_room(&self, terms: &Terms, selection: &[usize]) -> bool {
        let (len, cost) = (selection.len(), || self.weigh(selection));
        match self.contract.unit {
            BudgetUnit::Fraction => {
                let share = number(terms).map_or(0, |it| it.min(100 - it.min(100)));
                len as u64 * 100 <= share * self.costs.len() as u64
                    && cost() * 100 <= u128::from(share) * self.total()
            }
            BudgetUnit::None if len <= SURELY_ROOM_FOR && cost() <= len as u128 => true,
            BudgetUnit::None => self.gauge.is_some_and(|gauge| {
                let alone = sendable::select(self.contract, self.conversation, selection, None);
                alone.is_ok_and(|alone| gauge.keeps_whole(&alone))
            }),
            // A cutoff that is told what to keep has no limit.
            _ => true,
        }
    }

    fn counter(&self) -> Option<&'a dyn Gauge> {
        self.gauge
            .filter(|_| self.contract.unit == BudgetUnit::Counter)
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
            .and_then(|(list, format)| list.history(&format.into()).ok());
        let weight = self.contract.token_weight();
        let price = |(at, entry): (usize, &Entry)| match (unit, &history) {
            _ if self.is_free(at, entry) => 0,
            (BudgetUnit::Tokens, _) if !is_lowest => list.map_or(entry.cost, |(list, _)| {
                let ids = entry.shape.calls.len() + entry.shape.results.len();
                list.cost_with(at, ALLOWANCE[0] + ALLOWANCE[1] * ids)
            }),
            (BudgetUnit::Tokens | BudgetUnit::Counter, _) => entry.cost,
            (BudgetUnit::Fraction | BudgetUnit::None, _) => entry.cost,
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
            .map(|message| price(message).saturating_mul(weight))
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
