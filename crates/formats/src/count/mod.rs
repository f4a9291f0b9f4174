//! Counts a request's tokens: exactly where that is possible offline, and on the high side elsewhere.

mod cache;
mod duration;
mod image;
mod keys;
mod media;
mod overhead;
mod payload;
#[cfg(feature = "pdf")]
mod pdf;
mod spelling;
mod survey;
mod tokenizer;

pub use cache::CountCache;
pub(crate) use spelling::compact;
pub use tokenizer::Tokenizer;

use smallvec::SmallVec;
use trimcheck_json::Json;

use self::cache::Method;
use self::keys::Meaning;
use self::survey::{Surveyor, Terrain};
use crate::dialects;
use crate::history::{History, Kind, ReadPart};
use crate::tariff::media::Detail;
use crate::tariff::{self, Tariff};

/// How to count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counting {
    /// By default `o200k_base`, or `cl100k_base` for the models that use it.
    pub tokenizer: Option<Tokenizer>,
    /// A flat cost for each image and attachment but text files, in place of the provider's formula.
    pub media_tokens: Option<u64>,
    /// Where counts that take reading a text are remembered.
    pub cache: Option<&'static CountCache>,
}

impl From<Tokenizer> for Counting {
    fn from(tokenizer: Tokenizer) -> Self {
        Self {
            tokenizer: Some(tokenizer),
            ..Self::default()
        }
    }
}

/// The answer of [`count`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Count {
    /// The whole request: `overhead` and all `messages`.
    pub tokens: u64,
    /// Each message, with its framing.
    pub messages: Vec<u64>,
    /// A top-level system prompt, tool definitions, an answer's schema and the request's framing.
    pub overhead: u64,
    /// False only where OpenAI's documented formula holds: text alone, in its own tokenizer.
    pub is_estimate: bool,
    /// The model will read more than the request shows, such as stored turns, a file given by its
    /// id, or what a server's tool finds. `tokens` may then be too low by any amount.
    pub is_lower_bound: bool,
    /// The tokenizer that was used.
    pub tokenizer: Tokenizer,
}

/// Counts all that the model will read.
pub fn count(history: &History, counting: &Counting) -> Count {
    let counter = Counter::new(history, counting);
    let mut whole = counter.surroundings();
    let overhead = counter.total(whole);
    let messages: Vec<u64> = (0..history.len())
        .map(|index| {
            let tally = counter.tally(index, |_| true);
            whole.doubt(tally.certainty);
            counter.total(tally)
        })
        .collect();
    let tokens = messages
        .iter()
        .fold(overhead, |sum, &message| sum.saturating_add(message));
    Count {
        tokens,
        messages,
        overhead,
        is_estimate: whole.certainty != Certainty::Exact || !counter.has_formula(),
        is_lower_bound: whole.certainty == Certainty::LowerBound,
        tokenizer: counter.tokenizer,
    }
}

pub(crate) struct Counter<'h, 't> {
    history: &'h History<'t>,
    tokenizer: Tokenizer,
    cache: Option<(&'static CountCache, Method)>,
    tariff: Tariff,
    media_tokens: Option<u64>,
    detail: Detail,
    unsent: &'static [&'static str],
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    #[default]
    Exact,
    Estimate,
    LowerBound,
}

/// A cost in two parts, as only the text differs between tokenizers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// A sum of [`Counter::value`] and the like, not yet scaled.
    pub text: u64,
    fixed: u64,
    certainty: Certainty,
}

impl Tally {
    fn estimate(text: u64, fixed: u64) -> Self {
        Self {
            text,
            fixed,
            certainty: Certainty::Estimate,
        }
    }

    fn doubt(&mut self, certainty: Certainty) {
        self.certainty = self.certainty.max(certainty);
    }

    fn add(&mut self, other: Self) {
        self.text += other.text;
        self.fixed = self.fixed.saturating_add(other.fixed);
        self.doubt(other.certainty);
    }
}

/// The nodes of a message that are dealt with, and that the survey of the rest passes over.
type Claimed = SmallVec<[u32; 16]>;

impl<'h, 't> Counter<'h, 't> {
    pub fn new(history: &'h History<'t>, counting: &Counting) -> Self {
        let tariff = history.recipient().tariff();
        let own = || tariff.text.base.parse().unwrap_or_default();
        // No real request comes near this, and sums of such costs cannot overflow.
        let media_tokens = counting
            .media_tokens
            .map(|tokens| tokens.min(u32::MAX.into()));
        let tokenizer = counting.tokenizer.unwrap_or_else(own);
        let reads_text = tokenizer != Tokenizer::Approx || tariff.text.has_surcharges();
        let with_method = |cache| (cache, Method::of((tokenizer.name(), tariff.text)));
        Self {
            history,
            tokenizer,
            cache: counting.cache.filter(|_| reads_text).map(with_method),
            tariff,
            media_tokens,
            detail: media::general_detail(&history.request),
            unsent: dialects::of(history.format()).unsent,
        }
    }

    /// Whether OpenAI's documented formula holds for plain text.
    fn has_formula(&self) -> bool {
        let recipient = self.history.recipient();
        self.tariff.framing == tariff::OPENAI
            && self.tariff.text.is_exact()
            && self.tariff.text.base == self.tokenizer.name()
            && (recipient.model_is_named() || !recipient.is_framework)
            && self.history.unknown_fields.is_empty()
    }

    pub fn total(&self, tally: Tally) -> u64 {
        let text = (tally.text * self.tariff.text.percent).div_ceil(100);
        text.saturating_add(tally.fixed)
    }

    /// How much of [`Self::value`] takes this many of the model's tokens.
    pub fn unscaled(&self, tokens: u64) -> u64 {
        tokens.saturating_mul(100) / self.tariff.text.percent
    }

    /// What the request costs with no messages.
    pub fn overhead(&self) -> u64 {
        self.total(self.surroundings())
    }

    pub fn message(&self, index: usize) -> u64 {
        self.total(self.tally(index, |_| true))
    }

    /// The cost of a message with only those of its parts that `counts`.
    pub fn tally(&self, index: usize, counts: impl Fn(&ReadPart) -> bool) -> Tally {
        let mut tally = Tally {
            fixed: self.tariff.framing.message,
            ..Tally::default()
        };
        // A framework may send each result as a message of its own.
        if self.history.recipient().is_framework {
            let results = self.history.links(index, Kind::Result).count();
            tally.fixed *= results.max(1) as u64;
        }
        let (json, mut claimed) = (self.history.messages[index].json, Claimed::new());
        if let Some(name) = (dialects::of(self.history.format()).author)(json) {
            tally.text += self.value(name) + 1;
            claimed.push(name.node());
        }
        for part in self.history.parts_of(index) {
            if counts(part) {
                tally.add(self.part(part, &mut claimed));
            } else {
                claimed.push(part.own);
            }
        }
        claimed.sort_unstable();
        let fields = self.unknown_structures(index);
        let fields: SmallVec<[Json; 2]> = fields
            .filter(|it| claimed.binary_search(&it.node()).is_err())
            .collect();
        for &field in &fields {
            tally.add(Surveyor::of(self, field, Terrain::Field, &claimed));
        }
        claimed.extend(fields.iter().map(|it| it.node()));
        claimed.sort_unstable();
        tally.add(Surveyor::of(self, json, Terrain::Rest, &claimed));
        tally
    }

    /// The objects and arrays in a message whose keys tell nothing of what they hold.
    fn unknown_structures(&self, index: usize) -> impl Iterator<Item = Json<'t>> {
        (self.history.unknown_fields_of(index).iter())
            .filter(|(_, key, value)| {
                (value.is_object() || value.is_array())
                    && keys::meaning(&key.text()) == Meaning::Text
            })
            .map(|&(.., value)| value)
    }

    fn part(&self, part: &ReadPart, claimed: &mut Claimed) -> Tally {
        let framing = &self.tariff.framing;
        let mut claim = |value: Option<Json>| {
            claimed.extend(value.map(Json::node));
            value.map_or(0, |value| self.value(value))
        };
        let terrain = match part.kind {
            Kind::Text | Kind::Instructions => {
                return Tally {
                    text: claim(part.body()),
                    ..Tally::default()
                };
            }
            Kind::Data => return Tally::estimate(claim(part.body()), 0),
            // The name is shown to the model again with the result.
            Kind::Call | Kind::LegacyCall => {
                return Tally::estimate(claim(part.body()) + 2 * claim(part.name()), framing.call);
            }
            Kind::Result | Kind::LegacyResult => {
                claimed.push(part.name);
                return Tally::estimate(0, framing.result);
            }
            Kind::Mirror => {
                claimed.push(part.own);
                return Tally::default();
            }
            Kind::Marker => Terrain::Rest,
            Kind::Image => Terrain::Image,
            Kind::Attachment => Terrain::Attachment,
            Kind::Thinking | Kind::Compaction => Terrain::Thought,
            Kind::ServerCall | Kind::ServerResult | Kind::Other => Terrain::Listed,
            Kind::Unknown => Terrain::Unknown,
        };
        claimed.push(part.own);
        let mut tally = Surveyor::of(self, part.own(), terrain, &[]);
        let fixed = match part.kind {
            Kind::Compaction => tariff::COMPACTION,
            Kind::Image | Kind::Attachment
                if part.nested && self.history.recipient().is_framework =>
            {
                tariff::MOVED_FILE
            }
            Kind::Other if part.own().word("type") == "additional_tools" => framing.tools,
            _ => 0,
        };
        tally.add(Tally::estimate(0, fixed));
        if keys::stands_for_stored(part) {
            tally.doubt(Certainty::LowerBound);
        }
        tally
    }

    /// A string's text, or a structure's compact JSON.
    pub fn value(&self, value: Json) -> u64 {
        if value.is_object() || value.is_array() {
            self.text(&compact(value))
        } else if self.tokenizer == Tokenizer::Approx && !self.tariff.text.has_surcharges() {
            Tokenizer::approximate(value.text_len())
        } else {
            self.text(&value.text())
        }
    }

    /// The surcharge is turned into tokens that are yet to be scaled, so that pieces add up.
    fn text(&self, text: &str) -> u64 {
        let scale = self.tariff.text;
        let count = || {
            let surcharge = scale.has_surcharges().then(|| scale.surcharge(text));
            self.tokenizer.count(text) + surcharge.map_or(0, |it| it.div_ceil(scale.percent))
        };
        match self.cache {
            Some((cache, method)) => cache.tokens(method, text, count),
            None => count(),
        }
    }
}
