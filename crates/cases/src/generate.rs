//! Random histories: a choice of features, a skeleton, and flesh on it.

use std::ops::RangeInclusive;

use trimcheck_oracle::Role;

use crate::ask::Ask;
use crate::case::{Case, Entry, mark};
use crate::choices::Choices;
use crate::debris;
use crate::features::{Feature, Features};
use crate::layout::Layout;
use crate::skeleton::Skeleton;
use crate::survey::{HUGE, LONG};

/// Which histories may be generated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The features that may occur. Each case switches some of them on.
    pub features: Features,
    /// Whether a history may begin with a system prompt.
    pub system_prompt: bool,
    /// How many messages, before debris is added. `None` leaves it to the generator.
    pub messages: Option<RangeInclusive<usize>>,
    /// Whether a huge message may cost nearly `u64::MAX`, and any message nothing.
    pub extreme_costs: bool,
    /// If set, each case is an agent's run of up to this many steps.
    pub turns: Option<usize>,
}

/// Histories that any trimmer of chat messages should expect.
impl Default for Profile {
    fn default() -> Self {
        let unusual = [
            Feature::MergedResults,
            Feature::Joined,
            Feature::OddOrder,
            Feature::Mixed,
            Feature::Approvals,
            Feature::InvalidCalls,
        ];
        Self {
            features: Features::ALL.without(Features::from_slice(&unusual)),
            system_prompt: true,
            messages: None,
            extreme_costs: false,
            turns: None,
        }
    }
}

impl Profile {
    /// Everything that the message types can express.
    pub fn everything() -> Self {
        Self {
            features: Features::ALL,
            extreme_costs: true,
            ..Self::default()
        }
    }

    /// The histories that a format with this layout can express.
    pub fn of(layout: Layout) -> Self {
        Self {
            features: Layout::COMMON.and(layout.holds),
            system_prompt: layout.inline_system,
            ..Self::default()
        }
    }

    /// A history, and terms that are aimed at its cut points.
    pub fn case(&self, choices: &mut impl Choices, ask: &Ask) -> Case {
        let history = self.history(choices);
        let weigh = |selection: &[usize]| {
            selection
                .iter()
                .map(|&at| u128::from(history[at].cost))
                .sum()
        };
        let terms = ask.terms(choices, &history, self.turns.is_some(), &weigh);
        Case {
            history,
            terms,
            turns: self.turns.is_some(),
        }
    }

    /// A history of at least one message.
    pub fn history(&self, choices: &mut impl Choices) -> Vec<Entry> {
        let features = self.switch_on(choices);
        let widest = if features.has(Feature::Parallel) {
            choices.pick(&[2, 3, 4, 8, 16])
        } else {
            1
        };
        let len = self.len(choices, features, widest);
        let skeleton = Skeleton {
            features,
            system_prompt: self.system_prompt,
            len,
            widest,
        };
        let mut history = skeleton.build(choices);
        self.flesh_out(choices, features, &mut history);
        if let Some(turns) = self.turns {
            let end = step_ends(&history).nth(turns.max(1) - 1);
            history.truncate(end.unwrap_or(len));
        }
        if features.has(Feature::Debris) {
            debris::add(choices, &mut history, self.features);
        }
        if features.has(Feature::MergedResults) || features.has(Feature::Joined) {
            history = self.reshape(choices, features, history);
        }
        mark(&mut history);
        history
    }

    /// Few features at a time find more than all at once, which crowd each other out.
    fn switch_on(&self, choices: &mut impl Choices) -> Features {
        let odds = [None, Some(12), Some(5), Some(2)][choices.weighted(&[1, 3, 4, 2])];
        let Some(odds) = odds else {
            return Features::PLAIN;
        };
        let mut features: Features = (self.features.iter())
            .filter(|&feature| match feature {
                Feature::Long => choices.one_in(odds * 6),
                Feature::Parallel => choices.one_in(odds.min(3)),
                _ => choices.one_in(odds),
            })
            .collect();
        if features.has(Feature::Shuffled) {
            features = features.with(Feature::Parallel);
        }
        if self.turns.is_some() {
            // In a run of many steps, debris would be the agent's fault and could never be cured.
            features = features.without(Features::from_slice(&[Feature::Debris, Feature::Joined]));
        }
        features.shared_with(self.features)
    }

    fn len(&self, choices: &mut impl Choices, features: Features, widest: usize) -> usize {
        let (least, most) = match (&self.messages, self.turns) {
            (Some(range), _) => (*range.start(), *range.end()),
            (None, Some(turns)) => (turns * (2 + widest / 2), turns * (2 + widest)),
            (None, None) if features.has(Feature::Long) => {
                // Thresholds are round numbers. Much longer, and a quadratic trimmer would seem to hang.
                let threshold =
                    [LONG, 100, 128, 200, 256, 500][choices.weighted(&[6, 12, 4, 4, 2, 1])];
                (threshold + 1, threshold + 40)
            }
            (None, None) => {
                let for_loop = if features.has(Feature::ToolLoop) {
                    10
                } else {
                    0
                };
                (
                    2 + widest / 2 + for_loop / 2,
                    choices.pick(&[6, 12, 20, 30]) + widest + for_loop,
                )
            }
        };
        (least + choices.below(most.saturating_sub(least) + 1)).max(1)
    }

    fn flesh_out(&self, choices: &mut impl Choices, features: Features, history: &mut [Entry]) {
        let dearest = choices.pick(&[1, 2, 4, HUGE as usize]);
        let mut open = 0;
        for entry in history.iter_mut() {
            let (shape, traits, cost) = (&mut entry.shape, &mut entry.traits, &mut entry.cost);
            *cost = 1 + choices.below(dearest) as u64;
            open = open + shape.calls.len() - shape.results.len();
            let mut sometimes = |feature, odds| features.has(feature) && choices.one_in(odds);
            let is_ai = shape.role == Role::Ai;
            traits.non_ascii = sometimes(Feature::NonAscii, 2);
            traits.thinking = is_ai && sometimes(Feature::Thinking, 2);
            traits.server_tool = is_ai && sometimes(Feature::ServerTools, 3);
            traits.approval = !shape.calls.is_empty() && sometimes(Feature::Approvals, 2);
            traits.invalid_call =
                !shape.calls.is_empty() && !traits.approval && sometimes(Feature::InvalidCalls, 2);
            shape.user_content =
                shape.role == Role::Tool && open == 0 && sometimes(Feature::Mixed, 3);
            if !shape.calls.is_empty() && sometimes(Feature::LargeArguments, 2) {
                traits.large_arguments = true;
                *cost = 2 + choices.below(40) as u64;
            } else if matches!(shape.role, Role::Human | Role::Ai | Role::Tool)
                && !shape.user_content
                && sometimes(Feature::EmptyText, 3)
            {
                (traits.empty, traits.non_ascii, *cost) = (true, false, 1);
            }
        }
        if features.has(Feature::Pending) && self.turns.is_some() {
            add_pauses(choices, history);
        }
        if features.has(Feature::Huge) {
            self.inflate(choices, history);
        }
    }

    fn inflate(&self, choices: &mut impl Choices, history: &mut [Entry]) {
        let extreme = self.extreme_costs && choices.one_in(4);
        for _ in 0..if extreme { 3 } else { 1 } {
            let entry = &mut history[choices.below(history.len())];
            (entry.traits.empty, entry.traits.large_arguments) = (false, false);
            entry.cost = if extreme {
                choices.pick(&[0, u64::MAX / 2, u64::MAX - 1, u64::MAX])
            } else {
                let span = choices.pick(&[30, 100, 600]);
                HUGE + 1 + choices.below(span) as u64
            };
        }
    }

    /// Gives a history the shapes of other formats than chat, and some that none has.
    fn reshape(
        &self,
        choices: &mut impl Choices,
        features: Features,
        history: Vec<Entry>,
    ) -> Vec<Entry> {
        let joined = features.has(Feature::Joined);
        let layout = Layout {
            merged_results: features.has(Feature::MergedResults),
            split_calls: joined && choices.one_in(2),
            reasoning_items: joined && self.messages.is_none() && self.features.has(Feature::Long),
            inline_system: true,
            empty_text: true,
            holds: Features::PLAIN.with(Feature::Mixed),
        };
        let mut reshaped = layout.fit(&history);
        if joined && choices.one_in(2) {
            for entry in &mut reshaped[1..] {
                entry.shape.joins |= choices.one_in(6);
            }
        }
        let unrestricted = self.features == Features::ALL;
        if unrestricted || Features::of(&reshaped).is_within(self.features) {
            reshaped
        } else {
            history
        }
    }
}

/// Pauses only where the calls are pending. After a human message they would look abandoned, and a
/// target may rightly drop them.
fn add_pauses(choices: &mut impl Choices, history: &mut [Entry]) {
    let (mut open, mut pending) = (0, false);
    for Entry { shape, traits, .. } in history {
        open = open + shape.calls.len() - shape.results.len();
        pending = !shape.calls.is_empty() || (pending && shape.role == Role::Tool);
        traits.pause = open > 0 && pending && choices.one_in(2);
    }
}

/// Where each step of an agent's run ends: wherever it would call the model, and at each pause.
pub fn step_ends(history: &[Entry]) -> impl Iterator<Item = usize> {
    let mut open = 0_usize;
    history
        .iter()
        .zip(1..)
        .filter_map(move |(Entry { shape, traits, .. }, end)| {
            open = (open + shape.calls.len()).saturating_sub(shape.results.len());
            let models_turn = open == 0 && matches!(shape.role, Role::Human | Role::Tool);
            (models_turn || traits.pause || end == history.len()).then_some(end)
        })
}
