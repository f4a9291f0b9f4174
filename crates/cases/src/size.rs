//! Histories as large as real context windows, for targets that leave smaller ones alone.

use trimcheck_oracle::Role;

use crate::case::{Entry, mark, total_cost};
use crate::choices::Choices;
use crate::features::{Feature, Features};
use crate::generate::Profile;
use crate::survey::{HUGE, LONG};
use crate::workload::Workload;

/// How large a history is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Its messages.
    pub len: usize,
    /// What they cost together.
    pub cost: u64,
}

impl Size {
    /// The largest context windows: a thousand messages, and a million tokens of four characters.
    pub const WINDOW: Self = Self {
        len: 1_000,
        cost: 40_000,
    };

    /// Ever larger scripts. An agent sends its history again for each reply, so they stay short,
    /// and end at about 250,000 tokens.
    pub const OF_SCRIPTS: [Self; 5] = [
        Self { len: 24, cost: 72 },
        Self { len: 40, cost: 300 },
        Self {
            len: 64,
            cost: 1_200,
        },
        Self {
            len: 120,
            cost: 4_000,
        },
        Self {
            len: 120,
            cost: 10_000,
        },
    ];

    /// The `nth` of ever larger sizes, each with about twice the text of the one before. The first is
    /// that of an ordinary random history.
    pub fn rung(nth: usize) -> Self {
        let grown = |start: f64, factor: f64| (0..nth).fold(start, |it, _| it * factor);
        Self {
            len: grown(24.0, 1.45) as usize,
            cost: grown(72.0, 1.9) as u64,
        }
    }

    /// The sizes up to the first that is past [`Self::WINDOW`] in both measures.
    pub fn ladder() -> impl Iterator<Item = Self> {
        let is_needed = |&nth: &usize| nth == 0 || !Self::rung(nth - 1).exceeds(Self::WINDOW);
        (0..).take_while(is_needed).map(Self::rung)
    }

    /// That of `history`.
    pub fn of(history: &[Entry]) -> Self {
        Self {
            len: history.len(),
            cost: total_cost(history),
        }
    }

    /// Whether it is larger than `other` in both measures.
    pub fn exceeds(self, other: Self) -> bool {
        self.len > other.len && self.cost > other.cost
    }

    /// A regular history of this size, or as near as `features` allow.
    pub fn regular(self, workload: Workload, features: Features) -> Vec<Entry> {
        let mut history = workload.history(self.len_within(features));
        // Whatever its length, it then has the same kind of end: a result.
        while history.len() > 4 && history.last().is_some_and(|it| it.role() != Role::Tool) {
            history.pop();
        }
        history.retain(|entry| entry.role() != Role::System);
        history.iter_mut().for_each(|entry| entry.cost = 1);
        mark(&mut history);
        spread(self.cost, features, &mut history);
        history
    }

    pub(crate) fn len_within(self, features: Features) -> usize {
        match features.has(Feature::Long) {
            true => self.len,
            false => self.len.min(LONG),
        }
    }
}

impl Profile {
    /// A random history of about this size, or as near as the features allow.
    pub fn grown(&self, choices: &mut impl Choices, size: Size) -> Vec<Entry> {
        // A few very large messages put the cut in other places than many smaller ones.
        let is_compact = self.features.has(Feature::Huge) && choices.one_in(4);
        let most = Size {
            len: if is_compact { 16 } else { size.len * 3 / 2 },
            ..size
        };
        let most = most.len_within(self.features);
        let profile = Self {
            messages: Some(most / 2..=most),
            ..self.clone()
        };
        let mut history = profile.history(choices);
        let tenths = 7 + choices.below(9) as u64;
        spread(size.cost * tenths / 10, self.features, &mut history);
        history
    }
}

/// Raises the costs of texts and results in proportion, until the history costs about `total`.
fn spread(total: u64, features: Features, history: &mut [Entry]) {
    let can_grow = |entry: &Entry| {
        entry.shape.calls.is_empty() && entry.role() != Role::System && !entry.traits.empty
    };
    let weights: u64 = (history.iter().filter(|it| can_grow(it)))
        .map(|entry| entry.cost.min(HUGE))
        .sum();
    let missing = total.saturating_sub(total_cost(history));
    for entry in history.iter_mut().filter(|it| can_grow(it)) {
        entry.cost += missing * entry.cost.min(HUGE) / weights.max(1);
        if !features.has(Feature::Huge) {
            entry.cost = entry.cost.min(HUGE);
        }
    }
}
