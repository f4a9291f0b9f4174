//! Results that pair with no call: finds the call where there is no doubt of it, and drops the rest.

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::{DUPLICATE_RESULT, ORPHAN_RESULT, UNANSWERED_CALL};

use super::editor::{Editor, Edits};
use super::{gather, ids};
use crate::dialects;
use crate::history::{History, Kind, Match, Place, ReadPart, Scope};
use crate::rules::Review;

/// An id this long is random. A shorter one may be a counter that starts again in each turn.
const UNIQUE_ID: usize = 16;
/// No provider takes more calls in a turn, and comparing their ids takes the square of it.
const MOST_CALLS: usize = 128;

/// The next round of edits after which each result has a call of its own.
pub(super) fn settle(errors: &Review) -> Option<Edits> {
    Editor::first_of(&[&move_early, &adopt, &ids::rename, &drop_rest], errors)
}

/// The places in the parts of the calls that have no result, and of the results that have no call.
struct Unpaired {
    calls: HashSet<usize>,
    results: HashSet<usize>,
}

impl Unpaired {
    fn of(history: &History, errors: &Review) -> Option<Self> {
        let orphans = errors.indices(&[ORPHAN_RESULT]);
        if orphans.is_empty() {
            return None;
        }
        let is_call = |&at: &usize| history.parts[at].is_linked(Kind::Call);
        let calls: HashSet<usize> = (0..history.parts.len()).filter(is_call).collect();
        let is_orphan = |it: &&Match| it.call.is_none() && orphans.contains(&it.result.index);
        let results = history
            .matches()
            .iter()
            .filter(is_orphan)
            .map(|it| it.result.at)
            .collect();
        let calls = &calls - &history.answered_calls();
        Some(Self { calls, results })
    }
}

fn names_agree(call: &ReadPart, result: &ReadPart) -> bool {
    result.name_text().is_empty() || result.name_text() == call.name_text()
}

/// Moves each result that was stored before its call behind it.
fn move_early(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let Some(unpaired) = Unpaired::of(history, errors) else {
        return;
    };
    let (mut waiting, mut early) = (HashMap::<_, Vec<Place>>::default(), Vec::new());
    let mut turn_start = 0;
    for (index, at, part) in history.all_parts() {
        let Some(link) = history.link_of(part) else {
            if history.role(index) == Some(Role::Human) {
                turn_start = index;
            }
            continue;
        };
        // Without an id, the link has the tool's name.
        let key = (&link.text, link.scope == Scope::Approval);
        if unpaired.results.contains(&at) {
            waiting.entry(key).or_default().push(Place { index, at });
        } else if part.kind == Kind::Call
            && let Some(&[result]) = waiting.remove(&key).as_deref()
            && unpaired.calls.contains(&at)
            && names_agree(part, &history.parts[result.at])
            && (result.index > turn_start || part.id_text().len() >= UNIQUE_ID)
        {
            let call = Some(Place { index, at });
            early.push(Match { result, call });
        }
    }
    gather::bring(editor, &early);
}

/// Gives each result under a missing or mangled id that of its call.
fn adopt(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let needs_ids = dialects::of(history.format()).calls.needs_ids;
    let Some(unpaired) = Unpaired::of(history, errors).filter(|_| needs_ids) else {
        return;
    };
    let mut open = OpenCalls::default();
    for index in 0..history.len() {
        if history.makes_calls(index) && (open.has_moved_on || !history.continues_turn(index)) {
            std::mem::take(&mut open).settle(editor);
        }
        open.has_moved_on |= !history.makes_calls(index)
            && history.role(index) != Some(Role::Tool)
            && !history.continues_turn(index);
        for at in history.messages[index].part_range() {
            let part = &history.parts[at];
            if history
                .link_of(part)
                .is_none_or(|id| id.scope == Scope::Approval)
            {
                continue;
            } else if unpaired.calls.contains(&at) && !part.id_text().is_empty() {
                open.calls.push(part);
            } else if unpaired.results.contains(&at) {
                let is_direct = !open.has_moved_on;
                open.strays.push(Stray {
                    index,
                    part,
                    is_direct,
                });
            }
        }
    }
    open.settle(editor);
}

/// The open calls of one turn of the model, and the stray results up to its next calls.
#[derive(Default)]
struct OpenCalls<'h, 't> {
    calls: Vec<&'h ReadPart<'t>>,
    strays: Vec<Stray<'h, 't>>,
    has_moved_on: bool,
}

struct Stray<'h, 't> {
    index: usize,
    part: &'h ReadPart<'t>,
    /// Only results stand between the calls and it.
    is_direct: bool,
}

/// Whether a stray result may be that of a call.
type Likeness = fn(&ReadPart, &Stray) -> bool;

impl OpenCalls<'_, '_> {
    fn settle(mut self, editor: &mut Editor) {
        if self.calls.len().max(self.strays.len()) > MOST_CALLS {
            return;
        }
        let mut give = |stray: &Stray, call: &ReadPart, why| {
            ids::set_id(editor, stray.index, stray.part, &call.id_text(), why);
        };
        let tests: [(Likeness, _); 3] = [
            (
                |call, it| bare(call) == bare(it.part),
                "it is that id in another spelling",
            ),
            (
                |call, it| holds_other(call, it.part),
                "the one is a part of the other",
            ),
            (
                |call, it| it.is_direct && !are_siblings(&call.id_text(), &it.part.id_text()),
                "no other call is waiting for it",
            ),
        ];
        for (test, why) in tests {
            let suits = |call: &ReadPart, it: &Stray| names_agree(call, it.part) && test(call, it);
            let mut nth = 0;
            while let Some(stray) = self.strays.get(nth) {
                let mut suited = (0..self.calls.len()).filter(|&it| suits(self.calls[it], stray));
                let has_no_rival =
                    |call| self.strays.iter().filter(|it| suits(call, it)).count() == 1;
                match (suited.next(), suited.next()) {
                    (Some(only), None) if has_no_rival(self.calls[only]) => {
                        give(&self.strays.remove(nth), self.calls.remove(only), why);
                    }
                    _ => nth += 1,
                }
            }
        }
        // Results with no id at all come in the order of their calls.
        for stray in self
            .strays
            .iter()
            .filter(|it| it.is_direct && it.part.id_text().is_empty())
        {
            if let Some(first) = self
                .calls
                .iter()
                .position(|call| names_agree(call, stray.part))
            {
                give(
                    stray,
                    self.calls.remove(first),
                    "that call is the next to wait for a result",
                );
            }
        }
    }
}

/// The id without what sanitizers replace.
fn bare(part: &ReadPart) -> String {
    let id = part.id_text().to_lowercase();
    id.chars().filter(|it| it.is_alphanumeric()).collect()
}

/// One id was cut short, or got a prefix or a suffix.
fn holds_other(call: &ReadPart, result: &ReadPart) -> bool {
    let (one, other) = (bare(call), bare(result));
    one.len().min(other.len()) > 1
        && (one.contains(&other) || other.contains(&one))
        && !are_siblings(&call.id_text(), &result.id_text())
}

/// Whether one source made both ids, so that the result is that of another call, which was cut off.
fn are_siblings(one: &str, other: &str) -> bool {
    fn stem(id: &str) -> &str {
        id.trim_end_matches(|it: char| it.is_ascii_digit())
    }
    fn prefix(id: &str) -> &str {
        id.split_once('_').map_or("", |(prefix, _)| prefix)
    }
    let are_counted = stem(one) == stem(other) && stem(one).len() < UNIQUE_ID;
    !other.is_empty() && (are_counted || (one.len() == other.len() && prefix(one) == prefix(other)))
}

/// Drops the results that have no call, or are the second for theirs.
fn drop_rest(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let [orphans, duplicates] = [ORPHAN_RESULT, DUPLICATE_RESULT].map(|it| errors.indices(&[it]));
    if orphans.is_empty() && duplicates.is_empty() {
        return;
    }
    // Till a turn's calls are all answered, what follows it keeps it apart from the next.
    let open = errors.indices(&[UNANSWERED_CALL]);
    let (strays, mut is_waiting) = (history.strays(), false);
    let wait = |index: usize| {
        let message = &history.messages[index];
        is_waiting &=
            history.continues_turn(index) || (message.role == Role::Tool && !message.user_content);
        is_waiting |= open.contains(&index);
        is_waiting
            && history.messages[index]
                .part_range()
                .all(|at| history.parts[at].kind != Kind::Result || strays.contains_key(&at))
    };
    let waits: Vec<bool> = (0..history.len()).map(wait).collect();
    let mut answered = HashSet::default();
    for matched in history.matches() {
        let Place { index, at } = matched.result;
        let fault = match matched.call {
            _ if waits[index] => continue,
            None if orphans.contains(&index) => "has no call",
            Some(call) if !answered.insert(call.at) && duplicates.contains(&index) => {
                "is the second for its call"
            }
            _ => continue,
        };
        let reason = format!("the result for {} {fault}", gather::id_at(history, at));
        editor.remove(index, history.parts[at].block, reason);
    }
}
