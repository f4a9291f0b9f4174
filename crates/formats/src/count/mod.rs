//! Counts a request's tokens: exactly where that is possible offline, and on the high side elsewhere.

mod media;
mod tokenizer;

pub use tokenizer::Tokenizer;

use trimcheck_json::{Json, push_quoted};

use crate::dialects;
use crate::history::{History, Kind, ReadPart};
use crate::recipient::Family;
use crate::tariff::{self, Tariff};

/// How to count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counting {
    /// By default `o200k_base`, or `cl100k_base` for the models that use it.
    pub tokenizer: Option<Tokenizer>,
    /// A flat cost for each image and attachment, in place of the provider's formula.
    pub media_tokens: Option<u64>,
}

impl From<Tokenizer> for Counting {
    fn from(tokenizer: Tokenizer) -> Self {
        Self {
            tokenizer: Some(tokenizer),
            media_tokens: None,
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
    /// The tokenizer that was used.
    pub tokenizer: Tokenizer,
}

/// Counts all that the model will read.
pub fn count(history: &History, counting: &Counting) -> Count {
    let counter = Counter::new(history, counting);
    let messages: Vec<u64> = (0..history.len())
        .map(|index| counter.message(index))
        .collect();
    let overhead = counter.overhead();
    let tokens = messages
        .iter()
        .fold(overhead, |sum, &message| sum.saturating_add(message));
    Count {
        tokens,
        messages,
        overhead,
        is_estimate: counter.is_estimate(),
        tokenizer: counter.tokenizer,
    }
}

pub(crate) struct Counter<'h, 't> {
    history: &'h History<'t>,
    tokenizer: Tokenizer,
    tariff: Tariff,
    media_tokens: Option<u64>,
}

/// A cost in two parts, as only the text differs between tokenizers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub text: u64,
    fixed: u64,
}

impl<'h, 't> Counter<'h, 't> {
    pub fn new(history: &'h History<'t>, counting: &Counting) -> Self {
        let tokenizer = counting.tokenizer.unwrap_or_else(|| own_tokenizer(history));
        // No real request comes near this, and sums of such costs cannot overflow.
        let media_tokens = counting
            .media_tokens
            .map(|tokens| tokens.min(u32::MAX.into()));
        Self {
            history,
            tokenizer,
            tariff: history.recipient().tariff(),
            media_tokens,
        }
    }

    pub fn is_estimate(&self) -> bool {
        let request = &self.history.request;
        let is_own = self.tariff == tariff::OPENAI
            && self.tokenizer != Tokenizer::Approx
            && self.tokenizer == own_tokenizer(self.history);
        !is_own
            || request.tools.or(request.schema).is_some()
            || self
                .history
                .parts
                .iter()
                .any(|part| part.kind != Kind::Text)
    }

    pub fn total(&self, tally: Tally) -> u64 {
        (tally.text * self.tariff.percent).div_ceil(100) + tally.fixed
    }

    pub fn message(&self, index: usize) -> u64 {
        self.total(self.tally(index, |_| true))
    }

    /// The cost of a message with only those of its parts that `counts`.
    pub fn tally(&self, index: usize, counts: impl Fn(&ReadPart) -> bool) -> Tally {
        let mut tally = Tally {
            text: 0,
            fixed: self.tariff.message,
        };
        let json = self.history.messages[index].json;
        let name = (dialects::of(self.history.format()).author)(json);
        tally.text += name.map_or(0, |name| self.value(name) + 1);
        for part in self
            .history
            .parts_of(index)
            .iter()
            .filter(|part| counts(part))
        {
            self.add_part(part, &mut tally);
        }
        tally
    }

    fn add_part(&self, part: &ReadPart, tally: &mut Tally) {
        let of = |value: Option<Json>| value.map_or(0, |value| self.value(value));
        match part.kind {
            Kind::Text | Kind::Data | Kind::Thinking | Kind::Compaction => {
                tally.text += of(part.body())
            }
            Kind::Image => {
                tally.fixed += self.media_tokens.unwrap_or_else(|| {
                    media::image(part, self.tariff.vision, self.history.recipient())
                })
            }
            Kind::Attachment => tally.fixed += self.media_tokens.unwrap_or(media::ATTACHMENT),
            Kind::Call | Kind::LegacyCall => {
                // The name is shown to the model again with the result.
                tally.text += of(part.body()) + 2 * of(part.name());
                tally.fixed += self.tariff.call;
            }
            Kind::Result | Kind::LegacyResult => tally.fixed += self.tariff.result,
            Kind::Mirror | Kind::Marker => {}
            Kind::ServerCall | Kind::ServerResult | Kind::Other | Kind::Unknown => {
                if part.block.word("type") == "additional_tools" {
                    tally.fixed += self.tariff.tools;
                }
                let mut spelling = Spelling {
                    text: String::new(),
                    blobs: Some(0),
                };
                spelling.push(part.body().unwrap_or(part.block));
                tally.text += self.tokenizer.count(&spelling.text);
                tally.fixed +=
                    spelling.blobs.unwrap_or(0) * self.media_tokens.unwrap_or(media::ATTACHMENT);
            }
        }
    }

    /// A string's text, or a structure's compact JSON.
    pub fn value(&self, value: Json) -> u64 {
        if value.is_object() || value.is_array() {
            self.tokenizer.count(&compact(value))
        } else {
            self.tokenizer.count_scalar(value)
        }
    }

    /// What the request costs with no messages.
    pub fn overhead(&self) -> u64 {
        let (request, tariff) = (&self.history.request, &self.tariff);
        let mut tally = Tally {
            text: 0,
            fixed: tariff.request,
        };
        if let Some(system) = request.system.filter(|system| !system.is_empty()) {
            let blocks = system.get("parts").unwrap_or(system);
            tally.fixed += tariff.message;
            tally.text += blocks
                .items()
                .chain((!blocks.is_array()).then_some(blocks))
                .map(|block| self.value(block.get("text").unwrap_or(block)))
                .sum::<u64>();
        }
        if let Some(tools) = request.tools.filter(|tools| !tools.is_empty()) {
            let declared = |tool: Json| {
                tool.any(&["functionDeclarations", "function_declarations"])
                    .map_or(1, |list| list.items().count() as u64)
            };
            tally.text += self.value(tools);
            tally.fixed += tariff.tools + tariff.tool * tools.values().map(declared).sum::<u64>();
        }
        if let Some(schema) = request.schema {
            tally.text += self.value(schema);
            tally.fixed += tariff.schema;
        }
        let thinking = request.any_path(&[
            &["thinking", "type"],
            &["additionalModelRequestFields", "thinking", "type"],
        ]);
        if thinking.is_some_and(|mode| !mode.is("disabled")) {
            tally.fixed += tariff::THINKING;
        }
        self.total(tally)
    }
}

fn own_tokenizer(history: &History) -> Tokenizer {
    let recipient = history.recipient();
    let is_old = matches!(
        recipient.version_of(Family::Gpt),
        Some((3, 5) | (35, 0) | (4, 0))
    ) && !recipient.model_has("4o")
        && !recipient.model_has("oss");
    is_old
        .then(|| "cl100k_base".parse().ok())
        .flatten()
        .unwrap_or_default()
}

/// One spelling for a value, whatever its whitespace and escapes in the file.
pub(crate) fn compact(value: Json) -> String {
    let mut spelling = Spelling {
        text: String::with_capacity(value.span().len()),
        blobs: None,
    };
    spelling.push(value);
    spelling.text
}

struct Spelling {
    text: String,
    /// If set, signatures and base64 are left out, and this counts the base64.
    blobs: Option<u64>,
}

impl Spelling {
    fn push(&mut self, value: Json) {
        if value.is_string() {
            let text = value.text();
            return match &mut self.blobs {
                Some(blobs) if is_blob(&text) => *blobs += 1,
                _ => push_quoted(&mut self.text, &text),
            };
        }
        if !value.is_array() && !value.is_object() {
            return self.text.push_str(value.raw());
        }
        let raw = value.raw();
        self.text.push_str(&raw[..1]);
        for (nth, item) in value.items().enumerate() {
            self.text.extend((nth > 0).then_some(','));
            self.push(item);
        }
        let hides_secrets = self.blobs.is_some();
        let is_secret = |key: &str| {
            ["signature", "Signature", "encrypted", "redacted"]
                .iter()
                .any(|mark| key.contains(mark))
        };
        for (nth, (key, member)) in value
            .members()
            .filter(|(key, _)| !(hides_secrets && is_secret(&key.text())))
            .enumerate()
        {
            self.text.extend((nth > 0).then_some(','));
            push_quoted(&mut self.text, &key.text());
            self.text.push(':');
            self.push(member);
        }
        self.text.push_str(&raw[raw.len() - 1..]);
    }
}

fn is_blob(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte);
    text.len() >= 256 && (text.starts_with("data:") || text.bytes().all(is_base64))
}
