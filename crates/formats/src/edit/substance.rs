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
/// A notice speaks of the call itself. "Order 7 was cancelled" is an outcome.
const SUBJECTS: &[&str] = &["tool", "call", "execution", "result", "user"];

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

fn is_notice(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let words = text.split(|it: char| !it.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    HALTS.iter().any(|halt| text.contains(halt))
        && (words.len() == 1 || words.iter().any(|word| SUBJECTS.contains(word)))
}
