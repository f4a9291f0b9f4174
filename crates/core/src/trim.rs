//! Chooses the messages that stay within a budget.

use crate::cut::Cut;
use crate::error::Error;
use crate::message::{Message, Role};
use crate::trimmed::Trimmed;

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

/// Keeps as much of `messages` as fits in `budget`, in whole units.
///
/// Debris is set aside first. The candidate for a cut is every unit that starts at or after it,
/// the human message that opened that turn, the task, the system prompt and the pinned units. The
/// answer is the largest candidate that fits, so a sound history that fits comes back whole.
///
/// It reads the system prompt, the pins, what it keeps and the unit at the cut, and the roles back
/// to the task and to the start of the cut's turn. It reads further only to find the call of a
/// stray result among those, or the results of a call.
///
/// # Errors
///
/// [`Error::CannotFit`] if even the candidate that starts at the newest unit is over the budget:
/// the answer is never emptied and never too large. See [`Error`] for unusable options.
pub fn trim<'a, M: Message>(
    messages: &'a [M],
    budget: u64,
    options: &TrimOptions,
    mut cost: impl FnMut(&M) -> u64,
) -> Result<Trimmed<'a, M>, Error> {
    let mut cut = Cut::new(messages, options, budget)?;
    let cutting = if options.step == 0 || options.strategy == Strategy::First {
        cut.grow(budget, |index| cost(&messages[index]))?
    } else {
        let price = |index| match cut.is_in_play_at(index) {
            true => cost(&messages[index]),
            false => 0,
        };
        let costs: Vec<u64> = (0..messages.len()).map(price).collect();
        let total = costs.iter().map(|&cost| u128::from(cost)).sum();
        cut.grow(stepped(total, budget, options.step), |index| costs[index])?
    };
    Ok(Trimmed::new(messages, options.pins.clone(), cutting))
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
