//! Random histories: a choice of features, a skeleton, and flesh on it.

use std::ops::RangeInclusive;

use trimcheck_oracle::Role;

use crate::ask::Ask;
use crate::case::{Case, Entry, mark};
use crate::choices::Choices;
use crate::features::{Feature, Features};
use crate::layout::{IdStyle, Layout};
use crate::skeleton::Skeleton;
use crate::survey::LONG;
use crate::{debris, flesh};

/// How often a skeleton is built anew if it falls short of the length asked for.
const RETRIES: usize = 32;

/// Which histories may be generated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The features that may occur. Each case switches some of them on.
    pub features: Features,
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
        let of_other_formats = [
            Feature::MergedResults,
            Feature::Joined,
            Feature::OddOrder,
            Feature::Mixed,
            Feature::Approvals,
            Feature::InvalidCalls,
            Feature::DeniedResults,
            Feature::Compaction,
        ];
        Self {
            features: Features::OF_HISTORIES.without(Features::from_slice(&of_other_formats)),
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
            features: Features::OF_HISTORIES,
            extreme_costs: true,
            ..Self::default()
        }
    }

    /// The histories that a format with this layout can express.
    pub fn of(layout: Layout) -> Self {
        Self {
            features: Layout::COMMON.and(layout.holds),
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
            turns: self.turns.is_some(),
            ..Case::new(history, terms)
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
            len,
            widest,
        };
        let mut history = skeleton.build(choices);
        let least = self.messages.as_ref().map_or(0, |range| *range.start());
        for _ in 0..RETRIES {
            if history.len() < least {
                history = skeleton.build(choices);
            }
        }
        flesh::add(choices, features, self, &mut history);
        if let Some(turns) = self.turns.filter(|_| self.messages.is_none()) {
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
        // The skeleton decides on the system prompt.
        let always = Features::PLAIN.with(Feature::System);
        let odds = [None, Some(12), Some(5), Some(2)][choices.weighted(&[1, 3, 4, 2])];
        let Some(odds) = odds else {
            return always.shared_with(self.features);
        };
        let mut features: Features = (self.features.iter())
            .filter(|&feature| match feature {
                Feature::Long => choices.one_in(odds * 6),
                Feature::Parallel => choices.one_in(odds.min(3)),
                _ => choices.one_in(odds),
            })
            .collect();
        for (feature, basis) in [
            (Feature::Shuffled, Feature::Parallel),
            (Feature::Compaction, Feature::Summary),
            (Feature::Images, Feature::Parts),
        ] {
            if features.has(feature) {
                features = features.with(basis);
            }
        }
        if self.turns.is_some() {
            // In a run of many steps, debris would be the agent's fault and could never be cured.
            features = features.without(Features::from_slice(&[Feature::Debris, Feature::Joined]));
        }
        features.and(always).shared_with(self.features)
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
            id_style: IdStyle::OPENAI,
            empty_text: true,
            holds: Features::from_slice(&[Feature::System, Feature::Mixed]),
        };
        let mut reshaped = layout.fit(&history);
        if joined && choices.one_in(2) {
            for entry in &mut reshaped[1..] {
                entry.shape.joins |= choices.one_in(6);
            }
        }
        let unrestricted = self.features == Features::OF_HISTORIES;
        if unrestricted || Features::of(&reshaped).is_within(self.features) {
            reshaped
        } else {
            history
        }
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
