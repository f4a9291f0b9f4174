//! Keeps a system prompt one where its messages are refused. As user messages they would be the
//! first to go in a cut.

use trimcheck_json::template::filled;
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::Role;

use super::editor::Editor;
use super::{Action, Splice};
use crate::dialects;
use crate::history::{History, Kind, Request};
use crate::rules::{MISPLACED_SYSTEM, Review, UNSUPPORTED_SYSTEM_ROLE};

const BETWEEN: &str = "\n\n";

/// Merges the refused system messages at the start into the first, or into the request's own prompt.
pub(super) fn gather(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let refused = errors.indices(&[MISPLACED_SYSTEM, UNSUPPORTED_SYSTEM_ROLE]);
    let is_plain = |&index: &usize| {
        history.role(index) == Some(Role::System)
            && !history.messages[index].pinned
            && history
                .parts_of(index)
                .iter()
                .all(|part| part.kind == Kind::Text && !part.block.has("cache_control"))
    };
    let end = (0..history.len()).take_while(is_plain).count();
    let Some(start) = (0..end)
        .find(|&index| refused.contains(index))
        .filter(|_| end < history.len())
    else {
        return;
    };
    let text_of = |index| Vec::from_iter(history.own_texts(index)).join(BETWEEN);
    let whither = if start == 1
        && let Some(content) = history.messages[0].content()
    {
        let all = Vec::from_iter((0..end).map(text_of)).join(BETWEEN);
        editor.rewrite(0).replace(content, quoted(&all));
        editor.note(
            Action::Edited,
            0,
            "merged the other system messages into it",
        );
        "it is now part of the first system message"
    } else if start == 0 && splice(history, "").is_some() {
        editor
            .edits
            .prompt
            .extend((0..end).map(text_of).filter(|it| !it.trim().is_empty()));
        "it is now part of the request's own system prompt"
    } else {
        return;
    };
    for index in start..end {
        editor.remove(index, history.messages[index].json, whither);
    }
}

/// The edit that adds these texts to the request's own system prompt, if there are any.
pub(super) fn splice_of(history: &History, texts: &[String]) -> Option<Splice> {
    texts
        .first()
        .and_then(|_| splice(history, &texts.join(BETWEEN)))
}

/// Nothing if the request has no place for it.
fn splice(history: &History, text: &str) -> Option<Splice> {
    let Request {
        body, list, system, ..
    } = history.request;
    let dialect = dialects::of(history.format());
    let [whole, block] = dialect.prompt_templates?;
    // The list may be in a string, and then has a text of its own.
    let body = body.filter(|it| {
        it.raw()
            .as_bytes()
            .as_ptr_range()
            .contains(&list.raw().as_ptr())
    })?;
    let at_end = |of: Json, json: String| {
        let end = of
            .values()
            .last()
            .map_or(of.span().end - 1, |it| it.span().end);
        let comma = if of.is_empty() { "" } else { "," };
        Splice {
            range: end..end,
            text: format!("{comma}{json}"),
        }
    };
    match system.map(|it| it.get("parts").unwrap_or(it)) {
        // An SDK's arguments have it under `config`.
        None if body.has("config") => None,
        None => Some(at_end(
            body,
            format!(
                "{}:{}",
                quoted(dialect.system[0][0]),
                filled(whole, &[text])
            ),
        )),
        Some(blocks) if blocks.is_array() => Some(at_end(blocks, filled(block, &[text]))),
        Some(old) => old.is_string().then(|| Splice {
            range: old.span(),
            text: quoted(&[&old.text(), text].join(BETWEEN)),
        }),
    }
}
