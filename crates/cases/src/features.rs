//! What sets a history apart from a plain one.
//!
//! In a plain history the user and the model take turns, and the model makes one call at a time. It
//! ends on a human message or a result.

use std::fmt;
use std::str::FromStr;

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

            /// What users call it.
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
    System = "system", "The history begins with a system prompt. Leaving this out leaves out every system message.";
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
    InvalidCalls = "invalid-calls", "A call's arguments are not JSON. LangChain files it under `invalid_tool_calls`.";
    Mixed = "mixed", "A message holds both results and the user's words.";
    Summary = "summary", "An earlier summary follows the system prompt.";
    Parts = "parts", "A message's content is a list of parts. Leaving this out leaves out images too.";
    Images = "images", "A human message or a result holds an image.";
    CallText = "call-text", "An AI message has text beside its calls.";
    ManyTools = "many-tools", "The calls go to several tools.";
    ProviderIds = "provider-ids", "Call ids are in the provider's own style. Gemini's calls then have none.";
    ErrorResults = "error-results", "A result is marked as an error.";
    DeniedResults = "denied-results", "A result says that the user denied the call.";
    CacheMarkers = "cache-markers", "Up to four messages carry a marker for the prompt cache.";
    Compaction = "compaction", "The earlier summary is the provider's own compaction item.";
    DoubleHuman = "double-human", "A human message follows another, or a finished exchange, with no answer of the model between.";
    TinyBudget = "tiny-budget", "The budget has no room for the system prompt and the task.";
    MergedResults = "merged-results", "One message holds several results. Core only: for other targets the format decides.";
    Joined = "joined", "A message is tied to the one before it. Core only: for other targets the format decides.";
    OddOrder = "odd-order", "The model speaks first, twice in a row or inside an exchange, or a summary is out of place. Core only.";
    CutOffCalls = "cut-off-calls", "Agents only: a reply reaches the length limit in the middle of a call.";
    UnknownTools = "unknown-tools", "Agents only: the model calls a tool that does not exist.";
    EmptyReplies = "empty-replies", "Agents only: the model says nothing at all.";
    BrokenStreams = "broken-streams", "Agents only: the connection breaks in the middle of a streamed reply.";
    RateLimits = "rate-limits", "Agents only: a request gets a 429, and passes if it is sent again.";
    ServerErrors = "server-errors", "Agents only: a request gets a 500, and passes if it is sent again.";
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
pub struct Features(u64);

impl Features {
    /// None.
    pub const PLAIN: Self = Self(0);
    /// Every feature.
    pub const ALL: Self = Self::from_slice(Feature::ALL);
    /// What a model or its server does on a bad day.
    pub const BAD_DAY: Self = {
        use Feature::*;
        let of_model = Self::from_slice(&[InvalidCalls, CutOffCalls, UnknownTools, EmptyReplies]);
        of_model.and(Self::from_slice(&[BrokenStreams, RateLimits, ServerErrors]))
    };
    /// Every feature that a stored history can show.
    pub const OF_HISTORIES: Self = Self::ALL.without(Self::BAD_DAY).with(Feature::InvalidCalls);
    /// The names that stand for several.
    pub const GROUPS: [&str; 2] = ["unusual", "bad-day"];
    /// Those that many agents never produce. A case with none of them is ordinary.
    pub const UNUSUAL: Self = {
        use Feature::*;
        let of_order = Self::from_slice(&[Interleaved, Pending, MidSystem, DoubleHuman]);
        of_order.and(Self::from_slice(&[
            Debris, ReusedIds, EmptyText, TinyBudget,
        ]))
    };

    /// What a name leaves out: a feature and those that it brings, or all of one of [`Self::GROUPS`].
    ///
    /// # Errors
    ///
    /// If it is no such name.
    pub fn named(name: &str) -> Result<Self, String> {
        use Feature::*;
        Ok(match name {
            "unusual" => Self::UNUSUAL,
            "bad-day" => Self::BAD_DAY,
            _ => match name.parse()? {
                System => Self::from_slice(&[System, ManySystem, MidSystem]),
                Parts => Self::from_slice(&[Parts, Images]),
                feature => Self::PLAIN.with(feature),
            },
        })
    }

    /// Those of the set that are unusual.
    #[must_use]
    pub fn unusual(self) -> Self {
        self.shared_with(Self::UNUSUAL)
    }

    /// Orders sets from the plainest: by how many are unusual, and then by how many there are.
    pub fn rarity(self) -> (u32, u32) {
        (self.unusual().count(), self.count())
    }

    /// The set of these.
    pub const fn from_slice(features: &[Feature]) -> Self {
        match features {
            [] => Self::PLAIN,
            [first, rest @ ..] => Self::from_slice(rest).with(*first),
        }
    }

    /// Whether `feature` is in the set.
    pub fn has(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u64) != 0
    }

    /// The set with `feature`.
    #[must_use]
    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u64)
    }

    /// What either set has.
    #[must_use]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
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
