//! A request in other spellings, and with types that no dialect lists. It may be refused, but
//! what belongs together in the plain one must not be parted, and no result may vanish unreported.

use std::collections::HashMap;

use serde_json::{Value, json};
use trimcheck_core::Keep;
use trimcheck_formats::{
    Action, Budget, CutoffOptions, Document, EditError, Edited, Format, History, RepairOptions,
    Settings, TrimOptions, repair, summarize, trim,
};
use trimcheck_json::KeyCase;
use trimcheck_oracle::{self as oracle, Adjacency};

use super::{Digits, SUMMARY, ensure, text};

/// The keys and the types by which calls and results are known, each with a name that nobody has.
const CALLS: [&str; 7] = [
    "tool_calls",
    "tool_use",
    "toolUse",
    "functionCall",
    "function_call",
    "tool-call",
    "tool_call",
];
const RESULTS: [&str; 5] = [
    "tool_result",
    "toolResult",
    "functionResponse",
    "function_call_output",
    "tool-result",
];

type Editing<'e> = &'e dyn Fn(&History) -> Result<Edited, EditError>;

/// `bits` choose the disguise, the budget, and whether the format is named.
///
/// # Errors
///
/// Says which law was broken, by which command, and shows the input and the output.
pub fn disguises_hold(format: Format, request: &str, bits: u64) -> Result<(), String> {
    let mut digits = Digits(bits);
    let plain_document = Document::parse(request).map_err(text)?;
    let plain = plain_document.history(&format.into()).map_err(text)?;
    let mut messages: Vec<Value> = serde_json::from_str(request).map_err(text)?;
    let (len, mut pairs) = (messages.len(), pairs(&plain));
    let (one, other) = (digits.below(len), digits.below(len));
    let some = if digits.below(2) == 0 {
        0..len
    } else {
        one..len.min(one + 1)
    };
    let mut case = None;
    match digits.below(5) {
        0 => case = Some(KeyCase::Camel),
        1 => case = Some(KeyCase::Snake),
        2 => messages[some]
            .iter_mut()
            .for_each(|it| rename(it, &CALLS, "deeds")),
        3 => messages[some]
            .iter_mut()
            .for_each(|it| rename(it, &RESULTS, "outcome")),
        _ => {
            let (first, last) = (one.min(other), one.max(other));
            let added = len > 0
                && add_part(&mut messages[first], json!({"type": "errand", "id": "u1"}))
                && add_part(
                    &mut messages[last],
                    json!({"type": "receipt", "errand_id": "u1"}),
                );
            pairs.extend((added && is_paired(&plain)).then_some((first, last)));
        }
    }
    let written = Value::from(messages).to_string();
    let written = case.map_or(written.clone(), |case| case.respell(&written));
    let settings = if digits.below(2) == 0 {
        format.into()
    } else {
        Settings::default()
    };
    let document = Document::parse(&written).map_err(text)?;
    let history = match document.history(&settings) {
        Ok(history) => history,
        Err(error) => {
            return ensure(case.is_none(), || {
                format!("{error}, for its spelling alone: {written}")
            });
        }
    };

    let size = digits.below(len + 2);
    let mut options = TrimOptions::default();
    options.cut.keep_task = digits.below(2) == 0;
    let commands: [(&str, Editing); 3] = [
        ("trim", &|it| {
            trim(it, Budget::Messages(size as u64), &options)
        }),
        ("cutoff", &|it| {
            summarize(it, SUMMARY, &CutoffOptions::new(Keep::Messages(size)))
        }),
        ("repair", &|it| repair(it, &RepairOptions::default())),
    ];
    for (name, command) in commands {
        let edited = command(&history);
        let fail = |law| {
            let output = edited.as_ref().map_or_else(text, |it| document.render(it));
            format!("{name}, {size} messages: {law}\ninput:  {written}\noutput: {output}")
        };
        if case.is_some() && history.format() == format {
            let origins = |it: &Result<Edited, _>| it.as_ref().ok().map(|it| it.origins.clone());
            ensure(origins(&edited) == origins(&command(&plain)), || {
                fail("the spelling makes a difference".into())
            })?;
        }
        if let Ok(edited) = &edited {
            nothing_parted(&plain, &pairs, edited, &document.render(edited)).map_err(fail)?;
        }
    }
    Ok(())
}

fn is_paired(history: &History) -> bool {
    oracle::check(&history.oracle_messages(), Adjacency::Required).is_empty()
}

/// The message of each call, and that of its result. None if any are at fault, as then some must go.
fn pairs(history: &History) -> Vec<(usize, usize)> {
    let (mut calls, mut pairs) = (HashMap::new(), Vec::new());
    for (index, message) in history.oracle_messages().into_iter().enumerate() {
        pairs.extend(
            message
                .results
                .iter()
                .filter_map(|id| Some((*calls.get(id)?, index))),
        );
        calls.extend(message.calls.into_iter().map(|id| (id, index)));
    }
    if is_paired(history) {
        pairs
    } else {
        Vec::new()
    }
}

fn rename(value: &mut Value, names: &[&str], new: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| rename(it, names, new)),
        Value::Object(members) => {
            if let Some(kind) = members
                .get_mut("type")
                .filter(|it| names.iter().any(|name| *it == name))
            {
                *kind = new.into();
            }
            if let Some(inner) = names.iter().find_map(|name| members.shift_remove(*name)) {
                members.insert(new.into(), inner);
            } else {
                members.values_mut().for_each(|it| rename(it, names, new));
            }
        }
        _ => {}
    }
}

/// False if the message has no list of parts of its own.
fn add_part(message: &mut Value, part: Value) -> bool {
    let is_result = message["role"] == "tool" || message["type"] == "tool";
    let mut lists = ["/content", "/parts", "/data/content"].into_iter();
    let pointer = lists.find(|it| !is_result && message.pointer(it).is_some_and(Value::is_array));
    let list = pointer.and_then(|it| message.pointer_mut(it)?.as_array_mut());
    list.map(|list| list.push(part)).is_some()
}

fn nothing_parted(
    plain: &History,
    pairs: &[(usize, usize)],
    edited: &Edited,
    output: &str,
) -> Result<(), String> {
    let stays = |index| edited.origins.contains(&Some(index));
    for &(first, last) in pairs {
        ensure(stays(first) == stays(last), || {
            format!("messages {first} and {last} are parted")
        })?;
    }
    for index in 0..plain.len() {
        let tells = |it: &trimcheck_formats::Change| {
            it.action != Action::Added && it.indices.contains(&index)
        };
        let is_there = |result: &String| {
            output.contains(Value::from(result.as_str()).to_string().trim_matches('"'))
        };
        let is_kept = plain.result_texts(index).iter().all(is_there);
        ensure(is_kept || edited.changes.iter().any(tells), || {
            format!("a result of message {index} is lost without a word")
        })?;
    }
    Ok(())
}
