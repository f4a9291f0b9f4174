//! Gives new ids to calls whose own are empty, refused or clashing, and to their results.

use foldhash::{HashMap, HashSet};
use trimcheck_json::quoted;
use trimcheck_oracle::rules::DUPLICATE_CALL_ID;

use super::Action;
use super::editor::Editor;
use crate::dialects;
use crate::error::excerpt;
use crate::history::{Id, Kind, ReadPart, Scope};
use crate::rules::{Cure, Review};

/// The calls of one turn that share an id, each with its new id if it gets one.
struct Sharing {
    turn: usize,
    new_ids: Vec<Option<String>>,
    /// Results answer them in order, and so do their second spellings.
    answered: usize,
    mirrored: usize,
}

pub(super) fn rename<'t>(editor: &mut Editor<'_, 't>, errors: &Review) {
    let history = editor.history;
    let clashing = errors.indices(&[DUPLICATE_CALL_ID]);
    let refused: HashSet<usize> = errors
        .breaches()
        .filter_map(|breach| {
            if let Some(&Cure::Rename(at)) = breach.cure {
                Some(at)
            } else {
                None
            }
        })
        .collect();
    if clashing.is_empty() && refused.is_empty() {
        return;
    }
    let taken: HashSet<_> = history.parts.iter().map(ReadPart::id_text).collect();
    // Nine letters and digits suit every provider.
    let mut fresh = (1..)
        .map(|serial| format!("fix{serial:06}"))
        .filter(|id| !taken.contains(id.as_str()));
    let needs_ids = dialects::of(history.format()).calls.needs_ids;
    let mut calls: HashMap<Id, Sharing> = HashMap::default();
    // Calls without ids are told apart by their links.
    let link = |part: &ReadPart<'t>| {
        history
            .link_of(part)
            .cloned()
            .unwrap_or_else(|| Id::of(part.id(), Scope::Call))
    };

    for (index, turn) in history.turn_starts().into_iter().enumerate() {
        let parts = || {
            history.messages[index]
                .part_range()
                .map(|at| (at, &history.parts[at]))
        };
        let has_id = |part: &ReadPart| part.id().is_some() || needs_ids;
        for (at, part) in parts().filter(|(_, part)| {
            part.kind == Kind::Call && has_id(part) && !part.block.has("approvalId")
        }) {
            let new = || Sharing {
                turn,
                new_ids: Vec::new(),
                answered: 0,
                mirrored: 0,
            };
            let sharing = calls.entry(link(part)).or_insert_with(new);
            if sharing.turn != turn {
                *sharing = new();
            }
            let clashes = !sharing.new_ids.is_empty() && clashing.contains(index);
            let new_id = (clashes || refused.contains(&at))
                .then(|| fresh.next())
                .flatten();
            if let Some(new_id) = &new_id {
                set_id(
                    editor,
                    index,
                    part,
                    new_id,
                    if clashes {
                        "another call of the turn has it"
                    } else {
                        "the provider refuses it"
                    },
                );
            }
            sharing.new_ids.push(new_id);
        }
        for (_, part) in parts().filter(|(_, part)| {
            matches!(part.kind, Kind::Call | Kind::Result | Kind::Mirror) && has_id(part)
        }) {
            let approved = part
                .block
                .get("toolCallId")
                .filter(|_| part.kind == Kind::Call && part.block.has("approvalId"));
            let Some(sharing) = calls
                .get_mut(&approved.map_or_else(|| link(part), |id| Id::of(Some(id), Scope::Call)))
            else {
                continue;
            };
            let count = sharing.new_ids.len();
            let nth = match part.kind {
                Kind::Result if !part.block.has("approvalId") => {
                    next(&mut sharing.answered).min(count - 1)
                }
                Kind::Mirror => next(&mut sharing.mirrored) % count,
                _ if approved.is_some() => 0,
                _ => continue,
            };
            match (&sharing.new_ids[nth], approved) {
                (Some(new_id), Some(old_id)) => {
                    editor.rewrite(index).replace(old_id, quoted(new_id))
                }
                (Some(new_id), None) => {
                    set_id(editor, index, part, new_id, "its call has the new one")
                }
                (None, _) => {}
            }
        }
    }
}

fn next(counter: &mut usize) -> usize {
    std::mem::replace(counter, *counter + 1)
}

pub(super) fn set_id(editor: &mut Editor, index: usize, part: &ReadPart, id: &str, reason: &str) {
    let [call_key, result_key] = dialects::of(editor.history.format()).id_keys;
    match part.id() {
        Some(old) => editor.rewrite(index).replace(old, quoted(id)),
        None => {
            let holder = part
                .block
                .any(&["toolUse", "toolResult", "data", "kwargs"])
                .filter(|inner| inner.is_object());
            let key = match part.kind {
                Kind::Result if part.block.word("type") == "tool_result" => "tool_use_id",
                Kind::Result => result_key,
                _ => call_key,
            };
            editor.set(index, holder.unwrap_or(part.block), key, quoted(id));
        }
    }
    editor.note(
        Action::Edited,
        index,
        format!(
            "replaced the id {:?} with {:?}: {reason}",
            excerpt(&part.id_text()),
            excerpt(id)
        ),
    );
}
