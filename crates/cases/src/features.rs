//! What sets a history apart from a plain one.
//!
//! A plain history is an optional system message and then turns, in which the model makes one call
//! at a time. It ends on a human message or a result.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use trimcheck_oracle::{Role, is_sound};

use crate::case::{Entry, shapes};

/// More messages than this make a history `long`.
pub(crate) const LONG: usize = 60;
/// More rounds in a row than this make a `tool-loop`.
pub(crate) const LOOP: usize = 3;
/// A message that costs more than this is `huge`.
pub(crate) const HUGE: u64 = 8;

macro_rules! features {
    ($($variant:ident = $name:literal, $meaning:literal;)*) => {
        /// Something that a history may have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Feature {
            $(#[doc = $meaning] $variant,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What reports and `--without` call it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it is.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

features! {
    Parallel = "parallel", "One AI message makes several calls, up to 16.";
    Shuffled = "shuffled", "Results come in another order than their calls.";
    ReusedIds = "reused-ids", "A later turn uses a call id again.";
    Interleaved = "interleaved", "A human message sits between a call and its result.";
    Pending = "pending", "The target is called while calls are still open.";
    EndsOnAi = "ends-on-ai", "The last message is the model's answer.";
    ToolLoop = "tool-loop", "More than 3 rounds of calls in a row.";
    ManySystem = "many-system", "The system prompt is several messages.";
    MidSystem = "mid-system", "A system message comes later in the history.";
    Huge = "huge", "One message is far larger than the others.";
    LargeArguments = "large-arguments", "A message's bulk is in a call's arguments.";
    EmptyText = "empty-text", "A message's text is empty.";
    NonAscii = "non-ascii", "Text has accents, CJK and emoji.";
    Long = "long", "More than 60 messages, up to 540.";
    Debris = "debris", "The history has orphans, duplicates or abandoned calls before it is cut.";
    Thinking = "thinking", "An AI message carries reasoning.";
    ServerTools = "server-tools", "An AI message holds a call that the provider answered itself.";
    Approvals = "approvals", "A call waits for the user's approval. The request and its answer are shown as one more call and result.";
    InvalidCalls = "invalid-calls", "A call's arguments are not JSON, so LangChain files it under `invalid_tool_calls`.";
    Mixed = "mixed", "A message holds both results and the user's words.";
    Summary = "summary", "An earlier summary follows the system prompt.";
    MergedResults = "merged-results", "One message holds several results. Core only: for other targets the format decides.";
    Joined = "joined", "A message is tied to the one before it. Core only: for other targets the format decides.";
    OddOrder = "odd-order", "The model speaks first, twice in a row or inside an exchange, or a summary is out of place. Core only.";
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Feature {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.iter().find(|feature| feature.name() == name);
        known
            .copied()
            .ok_or_else(|| format!("{name:?} is no feature; there are {}", Features::ALL))
    }
}

/// A set of features. The empty one is a plain history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Features(u32);

impl Features {
    /// None.
    pub const PLAIN: Self = Self(0);
    /// Every feature.
    pub const ALL: Self = Self::from_slice(Feature::ALL);

    /// The set of these.
    pub const fn from_slice(features: &[Feature]) -> Self {
        match features {
            [] => Self::PLAIN,
            [first, rest @ ..] => Self::from_slice(rest).with(*first),
        }
    }

    /// Whether `feature` is in the set.
    pub fn has(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u32) != 0
    }

    /// The set with `feature`.
    #[must_use]
    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    /// The set without those of `other`.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// What both sets have.
    #[must_use]
    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether `other` has all of these.
    pub fn is_within(self, other: Self) -> bool {
        self.without(other) == Self::PLAIN
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Each feature of the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL
            .iter()
            .copied()
            .filter(move |&feature| self.has(feature))
    }

    /// The features that `history` has.
    pub fn of(history: &[Entry]) -> Self {
        use Feature::*;
        let mut found = Self::PLAIN;
        let mut note = |feature, present: bool| found.0 |= u32::from(present) << feature as u32;
        let sound = is_sound(&shapes(history));
        let prompt = history
            .iter()
            .take_while(|entry| entry.role() == Role::System)
            .count();
        let (mut open, mut used) = (Vec::new(), HashSet::new());
        // For each call without a result yet, how many messages of the model or the system came before.
        let (mut waiting, mut speeches) = (HashMap::new(), 0);
        let (mut rounds, mut interrupted, mut human_spoke, mut ai_answered) =
            (0, false, false, false);
        for (
            Entry {
                shape,
                cost,
                traits,
                ..
            },
            at,
        ) in history[prompt..].iter().zip(0..)
        {
            for id in &shape.results {
                note(
                    OddOrder,
                    waiting.remove(id).is_some_and(|before| before != speeches),
                );
                if let Some(position) = open.iter().position(|open| open == id) {
                    note(Shuffled, position > 0 && sound);
                    note(Interleaved, interrupted);
                    open.remove(position);
                }
            }
            speeches +=
                usize::from(!shape.joins && !matches!(shape.role, Role::Human | Role::Tool));
            waiting.extend(shape.calls.iter().map(|&id| (id, speeches)));
            note(OddOrder, shape.role == Role::Summary && at > 0);
            if !shape.calls.is_empty() {
                if !shape.joins {
                    open.clear();
                    rounds += 1;
                }
                note(ReusedIds, shape.calls.iter().any(|id| used.contains(id)));
                used.extend(shape.calls.iter().copied());
                open.extend(shape.calls.iter().copied());
                note(Parallel, open.len() > 1);
                interrupted = false;
            } else if shape.role != Role::Tool {
                interrupted |= shape.role == Role::Human;
                rounds = 0;
            }
            note(
                OddOrder,
                shape.role == Role::Ai && (!human_spoke || (ai_answered && !shape.joins)),
            );
            human_spoke |= shape.is_human();
            ai_answered = shape.role == Role::Ai && shape.calls.is_empty();
            note(ToolLoop, rounds > LOOP);
            note(MidSystem, shape.role == Role::System);
            note(Summary, shape.role == Role::Summary);
            note(Mixed, shape.user_content);
            note(MergedResults, shape.results.len() > 1);
            note(Joined, shape.joins);
            note(LargeArguments, traits.large_arguments && *cost > 1);
            note(Thinking, traits.thinking);
            note(ServerTools, traits.server_tool);
            note(Approvals, traits.approval);
            note(InvalidCalls, traits.invalid_call);
            note(Pending, traits.pause);
        }
        let ends_in_exchange = history
            .last()
            .is_some_and(|last| last.role() == Role::Tool || !last.shape.calls.is_empty());
        note(
            Pending,
            !open.is_empty() && !interrupted && ends_in_exchange,
        );
        note(EndsOnAi, ai_answered);
        note(OddOrder, !human_spoke);
        note(ManySystem, prompt > 1);
        note(Long, history.len() > LONG);
        note(Debris, !sound);
        for Entry { cost, traits, .. } in history {
            note(Huge, *cost > HUGE && !traits.large_arguments);
            note(EmptyText, traits.empty);
            note(NonAscii, traits.non_ascii);
        }
        found
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self::PLAIN, Self::with)
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .iter()
                .map(Feature::name)
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}
