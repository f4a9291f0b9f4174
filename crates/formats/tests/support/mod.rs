//! Spells requests from the notation, and reads them back into it.
#![allow(dead_code, reason = "each test file uses its own part")]

pub mod vocabulary;

use trimcheck_formats::oracle::{Role, notation, parse_notation};
use trimcheck_formats::{
    CheckOptions, Document, Draft, DraftCall, DraftResult, EditError, Edited, Format, History,
    Settings, check,
};

/// A list of messages. A word is in the notation, with `~` before it for thinking, or is a name from
/// the format's vocabulary.
pub fn list(format: Format, history: &str) -> String {
    let mut messages = Vec::new();
    for (serial, word) in (0..).zip(history.split_whitespace()) {
        if let Some((_, json)) = vocabulary::words(format)
            .iter()
            .find(|(name, _)| *name == word)
        {
            messages.push((*json).to_owned());
            continue;
        }
        let message = parse_notation(word.trim_start_matches('~'))
            .unwrap()
            .remove(0);
        let words = format!(
            "Message {serial}. {}",
            "Lorem ipsum é. ".repeat(serial as usize % 3 * 6)
        );
        let calls: Vec<_> = message
            .calls
            .iter()
            .map(|&id| DraftCall {
                id,
                name: "f",
                arguments: r#"{"q":"x"}"#,
            })
            .collect();
        let results: Vec<_> = message
            .results
            .iter()
            .map(|&id| DraftResult {
                id,
                name: "f",
                text: &words,
            })
            .collect();
        let has_text = message.user_content || (calls.is_empty() && results.is_empty());
        let draft = Draft {
            thinking: word.starts_with('~').then_some("Let me think."),
            ..Draft::new(message.role, serial, if has_text { &words } else { "" })
        };
        let layout = format.layout();
        let mut drafts = Vec::new();
        if message.role == Role::Tool {
            drafts.extend(
                results
                    .chunks(if layout.merged_results { usize::MAX } else { 1 })
                    .map(|results| Draft { results, ..draft }),
            );
        } else if layout.split_calls && !calls.is_empty() {
            drafts.extend(calls.chunks(1).map(|calls| Draft {
                calls,
                thinking: None,
                ..draft
            }));
        } else {
            drafts.push(Draft {
                calls: &calls,
                ..draft
            });
        }
        for draft in drafts {
            let mut json = String::new();
            format.compose(&draft, &mut json);
            messages.push(json);
        }
    }
    format!("[{}]", messages.join(","))
}

/// A request body with more `fields`, or a bare list if there are none.
pub fn request(format: Format, fields: &str, history: &str) -> String {
    let list = list(format, history);
    if fields.is_empty() {
        list
    } else {
        format!("{{{fields},\"{}\":{list}}}", format.list_key())
    }
}

pub fn settings(format: Format, model: &str) -> Settings {
    Settings {
        model: Some(model.into()),
        ..format.into()
    }
}

/// The violations as `rule@index`, with `?` after a warning.
pub fn verdicts(request: &str, before: Option<&str>, settings: &Settings) -> String {
    let (document, before) = (
        Document::parse(request).unwrap(),
        before.map(|before| Document::parse(before).unwrap()),
    );
    let before = before
        .as_ref()
        .map(|before| before.history(settings).unwrap());
    let violations = check(
        &document.history(settings).unwrap(),
        before.as_ref(),
        &CheckOptions::default(),
    );
    let spell = |it: &trimcheck_formats::oracle::Violation| {
        let unsure = if it.level.to_string() == "warning" {
            "?"
        } else {
            ""
        };
        format!(
            "{}{}{unsure}",
            it.rule.name,
            it.index.map_or(String::new(), |index| format!("@{index}"))
        )
    };
    violations.iter().map(spell).collect::<Vec<_>>().join(" ")
}

pub fn shape(request: &str, settings: &Settings) -> String {
    notation(
        &Document::parse(request)
            .unwrap()
            .history(settings)
            .unwrap()
            .oracle_messages(),
    )
}

/// The output of a command that must succeed.
pub fn output(
    request: &str,
    settings: &Settings,
    command: impl Fn(&History) -> Result<Edited, EditError>,
) -> String {
    let document = Document::parse(request).unwrap();
    document.render(&command(&document.history(settings).unwrap()).unwrap())
}
