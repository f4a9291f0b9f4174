//! Histories as a model plays them to a whole agent.
//!
//! In a script, `H` is a prompt that the agent is given, `A` a reply of the model, and `T` a result
//! that the agent's own tool makes. It ends on a prompt or a result, to which the model gives one
//! last answer.

use std::ops::Range;

use trimcheck_oracle::{Message, Role};

use crate::case::{Entry, mark, parse_history, total_cost};
use crate::choices::Choices;
use crate::features::Feature::{self, *};
use crate::features::Features;
use crate::generate::Profile;
use crate::size::Size;
use crate::survey::HUGE;
use crate::traits::{Trait, Traits};

/// What a script can have.
pub const FEATURES: Features =
    Features::from_slice(&[Parallel, ToolLoop, CallText, Thinking, Huge, NonAscii, Long])
        .and(Features::BAD_DAY);

/// What comes before the name of a trait, as in `A(c1)!invalid-call`.
const TRAIT_SIGN: char = '!';

/// One bad reply, of one of [`Features::BAD_DAY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the feature of its name")]
pub enum Mishap {
    InvalidCall,
    CutOffCall,
    UnknownTool,
    EmptyReply,
    BrokenStream,
    RateLimit,
    ServerError,
}

impl Mishap {
    /// Every one.
    pub const ALL: [Self; 7] = [
        Self::InvalidCall,
        Self::CutOffCall,
        Self::UnknownTool,
        Self::EmptyReply,
        Self::BrokenStream,
        Self::RateLimit,
        Self::ServerError,
    ];

    /// The one that befalls this message.
    pub fn of(entry: &Entry) -> Option<Self> {
        let mut traits = entry.traits;
        (Self::ALL.into_iter()).find(|it| *it.flag(&mut traits) && it.suits(entry))
    }

    /// What a script with it has.
    pub fn feature(self) -> Feature {
        self.row().0
    }

    /// In a few words.
    pub fn description(self) -> &'static str {
        self.row().1
    }

    /// Whether the reply is still to come, if the agent asks again.
    pub fn passes(self) -> bool {
        matches!(
            self,
            Self::BrokenStream | Self::RateLimit | Self::ServerError
        )
    }

    fn row(self) -> (Feature, &'static str) {
        match self {
            Self::InvalidCall => (InvalidCalls, "a call whose arguments are not JSON"),
            Self::CutOffCall => (CutOffCalls, "a call cut off at the length limit"),
            Self::UnknownTool => (UnknownTools, "a call to an unknown tool"),
            Self::EmptyReply => (EmptyReplies, "an empty reply"),
            Self::BrokenStream => (BrokenStreams, "a stream that broke"),
            Self::RateLimit => (RateLimits, "a 429"),
            Self::ServerError => (ServerErrors, "a 500"),
        }
    }

    fn flag(self, traits: &mut Traits) -> &mut bool {
        match self {
            Self::InvalidCall => &mut traits.invalid_call,
            Self::CutOffCall => &mut traits.cut_off_call,
            Self::UnknownTool => &mut traits.unknown_tool,
            Self::EmptyReply => &mut traits.empty_reply,
            Self::BrokenStream => &mut traits.broken_stream,
            Self::RateLimit => &mut traits.rate_limit,
            Self::ServerError => &mut traits.server_error,
        }
    }

    fn suits(self, entry: &Entry) -> bool {
        let is_answer = entry.shape.calls.is_empty();
        entry.role() == Role::Ai && (self.passes() || is_answer == (self == Self::EmptyReply))
    }
}

/// Each turn: a prompt, and all up to the next.
pub fn turns(script: &[Entry]) -> Vec<Range<usize>> {
    let starts = (0..script.len()).filter(|&at| script[at].role() == Role::Human);
    let ends = starts.clone().skip(1).chain([script.len()]);
    starts.zip(ends).map(|(start, end)| start..end).collect()
}

/// A message in the notation, with its traits: `A(c1)!thinking!invalid-call`.
pub fn word(entry: &Entry) -> String {
    let traits = entry.traits.iter();
    traits.fold(entry.shape.to_string(), |word, it| {
        format!("{word}{TRAIT_SIGN}{}", it.name)
    })
}

/// Reads a script from such words.
///
/// # Errors
///
/// Names the first word that is no message, or has a trait that it cannot have.
pub fn parse(text: &str) -> Result<Vec<Entry>, String> {
    let words = || text.split_whitespace().map(|it| it.split(TRAIT_SIGN));
    let plain = Vec::from_iter(words().filter_map(|mut pieces| pieces.next()));
    if plain.contains(&"") {
        return Err("a trait follows its message with no space, as in A!thinking".into());
    }
    let mut script = parse_history(&plain.join(" ")).map_err(|error| error.to_string())?;
    for (entry, pieces) in script.iter_mut().zip(words()) {
        for name in pieces.skip(1) {
            let known = Trait::named(name)?;
            *(known.flag)(&mut entry.traits) = true;
            let is_played = match Features::BAD_DAY.has(known.feature) {
                true => Mishap::of(entry).is_some_and(|it| it.feature() == known.feature),
                false => FEATURES.has(known.feature),
            };
            if !is_played {
                return Err(format!("{} cannot be played", word(entry)));
            }
        }
    }
    Ok(script)
}

/// The scripts that every run begins with: the plainest of each feature. Two turns follow a bad
/// reply, to see whether the agent recovers.
pub fn openers(features: Features) -> Vec<Vec<Entry>> {
    const CHAT: &str = "H A(c1) T(c1) A H A(c2) T(c2) A H A H";
    const OTHERS: [&str; 4] = [
        "H A H A H A H A(c1,c2,c3,c4,c5,c6,c7,c8) T(c1) T(c2) T(c3) T(c4) T(c5) T(c6) T(c7) T(c8) A H",
        "H A(c1) T(c1) A(c2) T(c2) A(c3) T(c3) A(c4) T(c4) A(c5) T(c5) A(c6) T(c6) A H",
        "H A(c1)!thinking T(c1) A H A H A!thinking H A(c2)!thinking!call-text T(c2) A H A H",
        "H A(c1,c2) T(c1) T(c2) A(c3) T(c3) A H A H A(c4,c5) T(c4) T(c5) A H A H",
    ];
    let befalls = |mishap: Mishap| {
        let text = match mishap {
            Mishap::EmptyReply | Mishap::RateLimit | Mishap::ServerError => "H A H A H",
            _ => "H A(c1) T(c1) A H A H",
        };
        let mut script = parse(text).ok()?;
        *mishap.flag(&mut script[1].traits) = true;
        Some(script)
    };
    let plain = [CHAT].into_iter().chain(OTHERS).flat_map(parse);
    let all = plain.chain(Mishap::ALL.into_iter().filter_map(befalls));
    all.filter(|it| Features::of(it).is_within(features))
        .collect()
}

impl Profile {
    /// The scripts that an agent can be played.
    pub fn of_scripts() -> Self {
        Self {
            features: FEATURES,
            ..Self::default()
        }
    }

    /// A random script of about this cost, and of at most this length, which is 6 or more, unless
    /// the profile has its own. One in three has a bad reply, and none has two, so that the blame
    /// is clear.
    pub fn script(&self, choices: &mut impl Choices, size: Size) -> Vec<Entry> {
        let most = size.len_within(self.features);
        let profile = Self {
            features: self.features.without(Features::BAD_DAY),
            messages: self.messages.clone().or(Some(most / 3..=most - 4)),
            ..self.clone()
        };
        let mut script = profile.history(choices);
        let results = script.iter_mut().filter(|it| it.role() == Role::Tool);
        results.for_each(|result| (result.cost, result.traits) = (1, Traits::default()));
        // A model that reasons does so in nearly every reply.
        if self.features.has(Thinking) && choices.one_in(4) {
            let replies = script.iter_mut().filter(|it| it.role() == Role::Ai);
            replies.for_each(|reply| reply.traits.thinking = true);
        }
        let tenths = 7 + choices.below(9) as u64;
        swell(size.cost * tenths / 10, self.features, &mut script);

        let allowed = |it: &Mishap| self.features.has(it.feature());
        let mishaps = Vec::from_iter(Mishap::ALL.into_iter().filter(allowed));
        if !mishaps.is_empty() && choices.one_in(3) {
            let mishap = choices.pick(&mishaps);
            let places = Vec::from_iter((0..script.len()).filter(|&at| mishap.suits(&script[at])));
            if !places.is_empty() {
                *mishap.flag(&mut script[choices.pick(&places)].traits) = true;
            }
        }
        // Two plain turns show whether the agent recovers, from that or from an overflow.
        let may_fail = size.cost > 0 || script.iter().any(|it| Mishap::of(it).is_some());
        if may_fail && self.messages.is_none() {
            let roles = [Role::Ai, Role::Human, Role::Ai, Role::Human];
            script.extend(roles.map(Message::new).map(Entry::new));
            mark(&mut script);
        }
        script
    }
}

/// Turns of three rounds of calls and an answer, to about this size. With `few_turns`, the rounds
/// are as many as it takes to have three turns and a last prompt.
pub fn regular(size: Size, features: Features, few_turns: bool) -> Vec<Entry> {
    let len = size.len_within(features);
    let round = |id| [Message::calling([id]), Message::answering([id])];
    let (mut shapes, mut ids) = (vec![Message::new(Role::Human)], (1..).map(crate::CallId));
    let rounds = match few_turns && features.has(ToolLoop) {
        true => (len / 6).saturating_sub(2).max(3),
        false => 3,
    };
    while shapes.len() + 2 * rounds + 2 <= len {
        shapes.extend(ids.by_ref().take(rounds).flat_map(round));
        shapes.extend([Role::Ai, Role::Human].map(Message::new));
    }
    let mut script = Vec::from_iter(shapes.into_iter().map(Entry::new));
    mark(&mut script);
    swell(size.cost, features, &mut script);
    script
}

/// Lengthens the texts evenly, until the script costs about `total`. Results are the agent's own,
/// so a loop grows by the text beside its calls.
pub(crate) fn swell(total: u64, features: Features, script: &mut [Entry]) {
    let has_text = |entry: &Entry| {
        entry.role() != Role::Tool && (entry.shape.calls.is_empty() || features.has(CallText))
    };
    let texts = script.iter().filter(|it| has_text(it)).count() as u64;
    let share = total.saturating_sub(total_cost(script)) / texts.max(1);
    let most = if features.has(Huge) { u64::MAX } else { HUGE };
    for entry in script.iter_mut().filter(|it| has_text(it)) {
        entry.cost = (entry.cost + share).min(most);
    }
}
