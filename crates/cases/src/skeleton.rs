//! The roles and ids of a history, sound by construction.
//!
//! Different decisions always give different histories, so an exhaustive driver makes each once.

use trimcheck_oracle::{Message, Role};

use crate::case::{CallId, Entry};
use crate::choices::Choices;
use crate::features::{Feature, Features};
use crate::survey::LOOP;

/// The role of a plain message, or `None` for an exchange.
const SPEAKERS: [Option<Role>; 4] = [Some(Role::Human), Some(Role::Ai), None, Some(Role::System)];

pub(crate) struct Skeleton {
    pub features: Features,
    pub len: usize,
    /// The most calls in one message.
    pub widest: usize,
}

impl Skeleton {
    /// A history of `len` messages, not yet marked. It is one short if only the model could speak
    /// in the last place, and may not.
    pub fn build(&self, choices: &mut impl Choices) -> Vec<Entry> {
        let mut history = Vec::with_capacity(self.len);
        self.opening(choices, &mut history);
        let (mut highest_id, mut rounds) = (0, 0);
        while history.len() < self.len {
            let weights = self.next_speakers(&history, rounds);
            if weights == [0; 4] {
                break;
            }
            match SPEAKERS[choices.weighted(&weights)] {
                Some(role) => {
                    history.push(Entry::new(Message::new(role)));
                    rounds = 0;
                }
                None => {
                    self.exchange(choices, &mut history, &mut highest_id);
                    rounds += 1;
                }
            }
        }
        history
    }

    /// `weight` if the feature is on, else never.
    fn given(&self, feature: Feature, weight: usize) -> usize {
        if self.features.has(feature) {
            weight
        } else {
            0
        }
    }

    fn opening(&self, choices: &mut impl Choices, history: &mut Vec<Entry>) {
        let mut add = |role, weight: usize| {
            let added = history.len() + 1 < self.len && choices.weighted(&[2, weight]) == 1;
            history.extend(added.then(|| Entry::new(Message::new(role))));
            added
        };
        if add(
            Role::System,
            self.given(Feature::System, 2 + self.given(Feature::ManySystem, 8)),
        ) {
            let mut weight = self.given(Feature::ManySystem, 8);
            while add(Role::System, weight) {
                weight = 1;
            }
        }
        add(Role::Summary, self.given(Feature::Summary, 8));
        if choices.weighted(&[2, self.given(Feature::OddOrder, 1)]) == 0 {
            history.push(Entry::new(Message::new(Role::Human)));
        }
    }

    /// How likely each of [`SPEAKERS`] is to come next.
    fn next_speakers(&self, history: &[Entry], rounds: usize) -> [usize; 4] {
        let previous = history.last().map(Entry::role);
        let opened = history
            .iter()
            .any(|entry| matches!(entry.role(), Role::Human | Role::Ai));
        let is_last = history.len() + 1 == self.len;
        let [mut human, mut answer, mut exchange] = match previous {
            // The opening has decided that the model speaks first.
            _ if !opened => [0, 1, 1],
            Some(Role::Ai) => [
                12,
                self.given(Feature::OddOrder, 2),
                self.given(Feature::OddOrder, 2),
            ],
            Some(Role::Tool) if rounds >= LOOP => [
                self.given(Feature::DoubleHuman, 2),
                6,
                self.given(Feature::ToolLoop, 90),
            ],
            Some(Role::Tool) => [
                self.given(Feature::DoubleHuman, 2),
                6,
                5 + self.given(Feature::ToolLoop, 90),
            ],
            Some(Role::Human) => [
                self.given(Feature::DoubleHuman, 4),
                4,
                8 + self.given(Feature::ToolLoop, 16),
            ],
            _ => [1, 4, 8 + self.given(Feature::ToolLoop, 16)],
        };
        if is_last {
            answer *= self.given(Feature::EndsOnAi, 8);
            exchange *= self.given(Feature::Pending, 4);
            human += usize::from(
                human + answer + exchange == 0
                    && !matches!(previous, Some(Role::Human | Role::Tool)),
            );
        }
        let system = usize::from(opened) * self.given(Feature::MidSystem, 2);
        [human, answer, exchange, system]
    }

    /// Calls and their results. Those that find no room before the end are pending.
    fn exchange(&self, choices: &mut impl Choices, history: &mut Vec<Entry>, highest_id: &mut u32) {
        let room = self.len - history.len() - 1;
        let widest = if self.features.has(Feature::Pending) {
            self.widest
        } else {
            self.widest.min(room)
        };
        let width = 1 + choices.below(widest) as u32;
        let reuses =
            *highest_id > 0 && choices.weighted(&[1, self.given(Feature::ReusedIds, 2)]) == 1;
        let after = if reuses { 0 } else { *highest_id };
        *highest_id = (after + width).max(*highest_id);

        let calls = Message::calling((after + 1..=after + width).map(CallId));
        let mut open = calls.calls.clone();
        history.push(Entry::new(calls));
        while !open.is_empty() && history.len() < self.len {
            let has_room = self.len - history.len() > open.len();
            let may_speak = self.features.has(Feature::DoubleHuman)
                || history.last().is_some_and(|it| it.role() != Role::Human);
            let interrupts =
                usize::from(has_room && may_speak) * self.given(Feature::Interleaved, 1);
            history.push(Entry::new(
                if choices.weighted(&[1 + open.len(), interrupts]) == 1 {
                    Message::new(Role::Human)
                } else {
                    let next = if self.features.has(Feature::Shuffled) {
                        choices.below(open.len())
                    } else {
                        0
                    };
                    Message::answering([open.remove(next)])
                },
            ));
        }
    }
}
