//! The rows of a finding about a whole agent: its script, and the request that shows the fault.

use std::fmt::{self, Formatter};

use trimcheck_cases::{Entry, script};
use trimcheck_formats::Document;
use trimcheck_judge::wire::Heard;

use super::Finding;
use super::shown::{abridged, history};
use super::text::{counted, row};

/// Of the marked message, so many characters of JSON are shown.
const MOST_JSON: usize = 160;

impl Finding {
    /// Each message of its script, with its traits.
    pub(super) fn script_words(&self) -> Vec<String> {
        self.case.history.iter().map(script::word).collect()
    }

    pub(super) fn script_rows(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (violation, entries) = (&self.violation, &self.case.history);
        history(f, "script", self.script_words(), violation.input_index)?;
        if entries.iter().any(|entry| entry.cost > 1) {
            let costs = entries.iter().map(|Entry { cost, .. }| cost.to_string());
            let costs = abridged(costs.collect(), None).0.join(" ");
            row(
                f,
                "costs",
                &format!("{costs} (in hundreds of characters, at most)"),
            )?;
        }
        if let Some(window) = self.case.terms.budget() {
            row(f, "window", &counted(window, "token"))?;
        }
        if let Some(heard) = &self.witness.request {
            let words = Vec::from_iter(heard.shapes.iter().map(ToString::to_string));
            if !words.is_empty() {
                history(f, "request", words, violation.index)?;
            }
            let Heard {
                number,
                format,
                model,
                ..
            } = &**heard;
            row(
                f,
                "sent",
                format!("as request {number} of the case, to {format} {model}").trim_end(),
            )?;
            if let Some((index, json)) = violation
                .index
                .and_then(|it| Some((it, message(heard, it)?)))
            {
                row(f, "", &format!("{}[{index}] = {json}", format.list_key()))?;
            }
        }
        Ok(())
    }
}

fn message(heard: &Heard, index: usize) -> Option<String> {
    let document = Document::parse(&heard.body).ok()?;
    let words = document.list().items().nth(index)?.raw().split_whitespace();
    let json = Vec::from_iter(words).join(" ");
    Some(match json.char_indices().nth(MOST_JSON) {
        Some((end, _)) => format!("{}…", &json[..end]),
        None => json,
    })
}
