//! How much a result says of what its call did, to choose between two for one call.

use trimcheck_json::Json;

use super::gather::OUTCOME_UNKNOWN;
use crate::history::{History, Kind, ReadPart};

/// In bytes. The notices that frameworks write are a sentence or two.
const LONGEST_NOTICE: usize = 300;
const HALTS: &[&str] = &[
    "abort",
    "cancel",
    "interrupt",
    "skipped",
    "missing",
    "unavailable",
    "unknown",
    "no result",
    "no response",
    "no tool result",
    "not executed",
    "not complete",
];
/// Words that name nothing in the user's world.
const STOCK_WORDS: &str = "a an the this it its is was has been by for to of due before no not \
    error call function execution executed request operation result response output outcome user \
    system complete completed recorded received provided returned available";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Substance {
    /// It is empty, or our placeholder.
    Nothing,
    /// What a framework writes in place of a result that has not come.
    Notice,
    Outcome,
}

impl Substance {
    /// Of the result at this place in the parts.
    pub fn of(history: &History, at: usize) -> Self {
        // That it is still running is all there is to say.
        if history.parts[at].own().word("status") == "running" {
            return Self::Outcome;
        }
        let inside = history.parts[at + 1..].iter().take_while(|it| it.nested);
        inside.map(Self::of_part).max().unwrap_or(Self::Nothing)
    }

    fn of_part(part: &ReadPart) -> Self {
        let of_value = |value: Json| match value.is_string() {
            true => Self::of_text(&value.text()),
            false => Self::Outcome,
        };
        match part.body() {
            Some(body) if part.kind == Kind::Data && body.is_object() => {
                body.values().map(of_value).max().unwrap_or(Self::Outcome)
            }
            _ if part.kind == Kind::Text => Self::of_text(&part.text()),
            _ if part.block.word("output") == OUTCOME_UNKNOWN => Self::Nothing,
            _ => Self::Outcome,
        }
    }

    fn of_text(text: &str) -> Self {
        match text.trim() {
            "" | OUTCOME_UNKNOWN => Self::Nothing,
            text if text.len() <= LONGEST_NOTICE && is_notice(text) => Self::Notice,
            _ => Self::Outcome,
        }
    }
}

/// A notice speaks of the tool, or of nothing in particular. "Order 7 was cancelled" is an outcome.
fn is_notice(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let words = text.split(|it: char| !it.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty());
    let has_halt = |text: &str| HALTS.iter().any(|halt| text.contains(halt));
    let is_stock = |word| has_halt(word) || STOCK_WORDS.split(' ').any(|it| it == word);
    has_halt(&text) && (words.clone().any(|word| word == "tool") || words.all(is_stock))
}
