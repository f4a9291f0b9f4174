//! Gives new ids to calls whose own are empty, refused or clashing, and to their results.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use trimcheck_json::{Json, quoted};
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::{DUPLICATE_CALL_ID, ORPHAN_RESULT};

use super::Action;
use super::editor::Editor;
use crate::dialects;
use crate::error::excerpt;
use crate::history::{Kind, ReadPart};
use crate::rules::{Cure, Review};

/// The calls of one turn that share an id, each with its new id if it gets one.
struct Sharing {
    turn: usize,
    new_ids: Vec<Option<String>>,
    /// Results answer them in order, and so do their second spellings.
    answered: usize,
    mirrored: usize,
}

pub(super) fn rename(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let clashing = errors.indices(&[DUPLICATE_CALL_ID]);
    let refused: HashSet<usize> = errors
        .list
        .iter()
        .filter_map(|breach| {
            if let Some(Cure::Rename(at)) = breach.cure {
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
    let mut calls: HashMap<Cow<str>, Sharing> = HashMap::default();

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
            let sharing = calls.entry(part.id_text()).or_insert_with(new);
            if sharing.turn != turn {
                *sharing = new();
            }
            let clashes = !sharing.new_ids.is_empty() && clashing.contains(&index);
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
            let Some(sharing) = calls.get_mut(&approved.map_or(part.id_text(), Json::text)) else {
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

/// A result without an id, straight after calls that lack results, answers the first of them.
pub(super) fn adopt(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let orphans = errors.indices(&[ORPHAN_RESULT]);
    if orphans.is_empty() || !dialects::of(history.format()).calls.needs_ids {
        return;
    }
    let answered: HashSet<usize> = history
        .matches()
        .iter()
        .filter_map(|matched| Some(matched.call?.at))
        .collect();
    let mut waiting = VecDeque::new();
    for index in 0..history.len() {
        if history.role(index) != Some(Role::Tool) && !history.continues_turn(index) {
            waiting.clear();
        }
        for (at, part) in history.messages[index]
            .part_range()
            .map(|at| (at, &history.parts[at]))
        {
            if part.is_linked(Kind::Call) && !answered.contains(&at) && !part.id_text().is_empty() {
                waiting.push_back(part.id_text());
            } else if part.is_linked(Kind::Result)
                && part.id_text().is_empty()
                && orphans.contains(&index)
                && !part.block.has("approved")
                && !part.block.has("approve")
                && let Some(id) = waiting.pop_front()
            {
                set_id(
                    editor,
                    index,
                    part,
                    &id,
                    "that call is waiting for a result",
                );
            }
        }
    }
}

fn set_id(editor: &mut Editor, index: usize, part: &ReadPart, id: &str, reason: &str) {
    let [call_key, result_key] = dialects::of(editor.history.format()).id_keys;
    let rewrite = editor.rewrite(index);
    match part.id() {
        Some(old) => rewrite.replace(old, quoted(id)),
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
            rewrite.set(holder.unwrap_or(part.block), key, quoted(id));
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
