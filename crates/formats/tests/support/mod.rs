//! Spells requests from the notation, and reads them back into it.
#![allow(dead_code, reason = "each test file uses its own part")]

pub mod vocabulary;

use trimcheck_formats::oracle::{Role, notation, parse_notation};
use trimcheck_formats::{
    Budget, CheckOptions, Document, Draft, DraftCall, DraftResult, EditError, Edited, Format,
    History, Part, RepairOptions, Settings, TrimOptions, check, repair, trim,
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
        let call = |&id: &&str| {
            Part::Call(DraftCall {
                id: id.into(),
                name: "f".into(),
                arguments: r#"{"q":"x"}"#.into(),
                is_invalid: false,
            })
        };
        let result = |&id: &&str| {
            Part::Result(DraftResult {
                id: id.into(),
                name: "f".into(),
                text: words.clone(),
                ..DraftResult::default()
            })
        };
        let has_ids = !message.calls.is_empty() || !message.results.is_empty();
        let text = (message.user_content || !has_ids).then(|| Part::Text(words.clone()));
        let layout = format.layout();
        let is_split = match message.role {
            Role::Tool => !layout.merged_results,
            _ => layout.split_calls && has_ids,
        };
        let thinks = word.starts_with('~') && !is_split;
        let thinking = thinks.then(|| Part::Thinking("Let me think.".into()));
        let parts = thinking
            .into_iter()
            .chain(message.results.iter().map(result));
        let parts: Vec<_> = parts
            .chain(text.filter(|_| !is_split))
            .chain(message.calls.iter().map(call))
            .collect();
        for parts in parts.chunks(if is_split { 1 } else { usize::MAX }) {
            let mut json = String::new();
            let draft = Draft {
                parts: parts.to_vec(),
                ..Draft::new(message.role, serial, "")
            };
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

pub fn repaired(format: Format, request: &str) -> String {
    output(request, &format.into(), |it| {
        repair(it, &RepairOptions::default())
    })
}

pub fn trimmed(settings: &Settings, request: &str, messages: u64) -> String {
    output(request, settings, |it| {
        trim(it, Budget::Messages(messages), &TrimOptions::default())
    })
}
