//! Results that pair with no call: finds the call where there is no doubt of it, and drops the rest.

use foldhash::{HashMap, HashSet};
use trimcheck_json::Json;
use trimcheck_oracle::Role;
use trimcheck_oracle::rules::{DUPLICATE_RESULT, ORPHAN_RESULT, UNANSWERED_CALL};

use super::editor::{Editor, Edits};
use super::likeness::{bare, holds_other};
use super::substance::Substance;
use super::{gather, ids};
use crate::dialects;
use crate::history::{History, Kind, Match, Place, ReadPart, Scope};
use crate::number_set::NumberSet;
use crate::rules::Review;

/// An id this long is random. A shorter one may be a counter that starts again in each turn.
const UNIQUE_ID: usize = 16;
/// No provider takes more calls in a turn, and comparing their ids takes the square of it.
const MOST_CALLS: usize = 128;

/// The next round of edits after which each result has a call of its own.
pub(super) fn settle(errors: &Review) -> Option<Edits> {
    Editor::first_of(
        &[
            &move_early,
            &adopt_by_id,
            &adopt_in_turn,
            &ids::rename,
            &drop_rest,
        ],
        errors,
    )
}

/// The places in the parts of the calls that have no result, and of the results that have no call.
struct Unpaired {
    calls: NumberSet,
    results: NumberSet,
}

impl Unpaired {
    fn of(history: &History, errors: &Review) -> Option<Self> {
        let faulty = errors.indices(&[ORPHAN_RESULT, DUPLICATE_RESULT]);
        if faulty.is_empty() {
            return None;
        }
        let answered = history.answered_calls();
        let is_open =
            |&at: &usize| history.parts[at].is_linked(Kind::Call) && !answered.contains(at);
        // A second result that names another tool is not that call's.
        let strays = history.strays();
        let is_free = |at: usize| {
            strays.get(at).is_some_and(|call| {
                call.is_none_or(|it| !suits(&history.parts[it.at], &history.parts[at]))
            })
        };
        let results = history
            .all_parts()
            .filter(|&(index, at, _)| faulty.contains(index) && is_free(at));
        Some(Self {
            calls: (0..history.parts.len()).filter(is_open).collect(),
            results: results.map(|(_, at, _)| at).collect(),
        })
    }
}

/// Nothing but its id speaks against its being that call's result.
fn suits(call: &ReadPart, result: &ReadPart) -> bool {
    let kind = result.own().word("type");
    let is_of_kind = kind
        .strip_suffix("_call_output")
        .is_none_or(|it| call.own().word("type").starts_with(it));
    is_of_kind && (result.name_text().is_empty() || result.name_text() == call.name_text())
}

/// Moves each result that was stored before its call behind it.
fn move_early(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let Some(unpaired) = Unpaired::of(history, errors).filter(|it| !it.calls.is_empty()) else {
        return;
    };
    let (mut waiting, mut early) = (HashMap::<_, Vec<Place>>::default(), Vec::new());
    let mut latest_human = None;
    for (index, at, part) in history.all_parts() {
        let Some(link) = history.link_of(part) else {
            if history.role(index) == Some(Role::Human) {
                latest_human = Some(index);
            }
            continue;
        };
        // Without an id, the link has the tool's name.
        let key = (bare(link.as_str()), link.scope == Scope::Approval);
        if unpaired.results.contains(at) {
            waiting.entry(key).or_default().push(Place { index, at });
        } else if part.kind == Kind::Call
            && let Some(&[result]) = waiting.remove(&key).as_deref()
            && unpaired.calls.contains(at)
            && suits(part, &history.parts[result.at])
            && (Some(result.index) > latest_human || part.id_text().len() >= UNIQUE_ID)
        {
            let call = Some(Place { index, at });
            early.push(Match { result, call });
        }
    }
    gather::bring(editor, &early);
}

/// Each id that a call or a result has under any key, such as an item's own or another format's.
fn all_ids(part: &ReadPart) -> HashSet<String> {
    let is_id = |(key, value): &(Json, Json)| {
        let key = key.text().to_ascii_lowercase();
        value.is_string()
            && (key == "id"
                || ["call_id", "callid", "use_id", "useid"]
                    .iter()
                    .any(|it| key.ends_with(it)))
    };
    let members = part.own().members().filter(is_id).map(|(_, value)| value);
    let ids = members.chain(part.id()).map(|id| bare(&id.text()));
    ids.filter(|id| !id.is_empty()).collect()
}

/// Gives each result that has the id of an earlier open call, in another spelling or under another
/// key, that id as it should be.
fn adopt_by_id(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let Some(unpaired) = adoptable(history, errors) else {
        return;
    };
    let (mut nearest, mut claims) = (
        HashMap::<_, Vec<Place>>::default(),
        HashMap::<_, Vec<Place>>::default(),
    );
    for (index, at, part) in history
        .all_parts()
        .filter(|(.., part)| has_call_id(history, part))
    {
        if part.kind == Kind::Call {
            for id in all_ids(part) {
                let calls = nearest.entry(id).or_default();
                calls.retain(|it| it.index == index);
                calls.extend((calls.len() < 2).then_some(Place { index, at }));
            }
        } else if unpaired.results.contains(at) {
            let calls: HashSet<usize> = all_ids(part)
                .iter()
                .filter_map(|id| nearest.get(id))
                .flatten()
                .map(|it| it.at)
                .collect();
            if let [&call] = Vec::from_iter(&calls)[..] {
                claims.entry(call).or_default().push(Place { index, at });
            }
        }
    }
    let mut claims = Vec::from_iter(claims);
    claims.sort_unstable_by_key(|&(call, _)| call);
    // A second result gets its id too, so that it is known for what it is.
    for (call, strays) in claims {
        let call = &history.parts[call];
        for stray in strays
            .into_iter()
            .filter(|it| suits(call, &history.parts[it.at]))
        {
            let part = &history.parts[stray.at];
            if part.id_text() != call.id_text() && !call.id_text().is_empty() {
                ids::set_id(
                    editor,
                    stray.index,
                    part,
                    &call.id_text(),
                    "it has that id in another form",
                );
            }
        }
    }
}

fn adoptable(history: &History, errors: &Review) -> Option<Unpaired> {
    let needs_ids = dialects::of(history.format()).calls.needs_ids;
    Unpaired::of(history, errors).filter(|_| needs_ids)
}

fn has_call_id(history: &History, part: &ReadPart) -> bool {
    history
        .link_of(part)
        .is_some_and(|id| id.scope != Scope::Approval)
}

/// Finds the calls of other strays among the open ones of the model's latest turn.
fn adopt_in_turn(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let Some(unpaired) = adoptable(history, errors) else {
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
            if !has_call_id(history, part) {
                continue;
            } else if unpaired.calls.contains(at) && !part.id_text().is_empty() {
                open.calls.push(part);
            } else if unpaired.results.contains(at) && open.strays.len() <= MOST_CALLS {
                let is_direct = !open.has_moved_on;
                open.strays.push(Stray {
                    index,
                    part,
                    is_direct,
                });
            } else if part.kind == Kind::Call {
                open.answered.insert(part.id_text().into());
            }
        }
    }
    open.settle(editor);
}

/// The open calls of one turn of the model, and the stray results up to its next calls.
#[derive(Default)]
struct OpenCalls<'h, 't> {
    calls: Vec<&'h ReadPart<'t>>,
    /// The ids of the turn's other calls.
    answered: HashSet<String>,
    strays: Vec<Stray<'h, 't>>,
    has_moved_on: bool,
}

struct Stray<'h, 't> {
    index: usize,
    part: &'h ReadPart<'t>,
    /// Only results stand between the calls and it.
    is_direct: bool,
}

impl OpenCalls<'_, '_> {
    fn settle(mut self, editor: &mut Editor) {
        if self
            .calls
            .len()
            .max(self.strays.len())
            .max(self.answered.len())
            > MOST_CALLS
        {
            return;
        }
        let answered = std::mem::take(&mut self.answered);
        let is_like = |id: &str, it: &Stray| holds_other(id, &it.part.id_text());
        self.adopt(editor, "the one is a part of the other", |call, it| {
            is_like(&call.id_text(), it) && !answered.iter().any(|id| is_like(id, it))
        });
        self.adopt(editor, "it names that call's tool", |call, it| {
            let (id, name) = (it.part.id_text(), call.name_text());
            let has_no_own_id = id.is_empty() || answered.contains(&*id);
            it.is_direct
                && !name.is_empty()
                && (id == name || (has_no_own_id && it.part.name_text() == name))
        });
        // Results with no id at all come in the order of their calls, if none is missing.
        let is_bare = |it: &Stray| it.is_direct && it.part.id_text().is_empty();
        let pairs = || self.calls.iter().zip(&self.strays);
        if self.calls.len() == self.strays.len()
            && pairs().all(|(call, it)| is_bare(it) && suits(call, it.part))
        {
            for (call, it) in pairs() {
                ids::set_id(
                    editor,
                    it.index,
                    it.part,
                    &call.id_text(),
                    "that call is in its place",
                );
            }
        }
    }

    /// Pairs each stray with the one call that `may_be` its own, unless another stray may be too.
    fn adopt(
        &mut self,
        editor: &mut Editor,
        why: &str,
        may_be: impl Fn(&ReadPart, &Stray) -> bool,
    ) {
        let calls_of = |it: &Stray| {
            Vec::from_iter(
                (0..self.calls.len())
                    .filter(|&nth| suits(self.calls[nth], it.part) && may_be(self.calls[nth], it)),
            )
        };
        let candidates: Vec<Vec<usize>> = self.strays.iter().map(calls_of).collect();
        let is_sole = |call: &usize| candidates.iter().filter(|it| it.contains(call)).count() == 1;
        let mut found = candidates
            .iter()
            .map(|it| it.first().filter(|call| it.len() == 1 && is_sole(call)));
        let mut taken = Vec::new();
        self.strays.retain(|it| {
            let call = found.next().flatten();
            if let Some(&call) = call {
                ids::set_id(editor, it.index, it.part, &self.calls[call].id_text(), why);
                taken.push(call);
            }
            call.is_none()
        });
        let mut places = 0..;
        self.calls
            .retain(|_| places.next().is_some_and(|nth| !taken.contains(&nth)));
    }
}

/// Drops the results that have no call, and of two for one call the second, unless it says more.
fn drop_rest(editor: &mut Editor, errors: &Review) {
    let history = editor.history;
    let [orphans, duplicates] = [ORPHAN_RESULT, DUPLICATE_RESULT].map(|it| errors.indices(&[it]));
    if orphans.is_empty() && duplicates.is_empty() {
        return;
    }
    let waits = waiting_strays(history, errors);
    let mut answers = HashMap::default();
    for Match { result, call } in history.matches() {
        let first = call.map(|call| answers.entry(call.at).or_insert(result));
        let (Place { index, at }, fault) = match first {
            _ if waits[result.index] => continue,
            None if orphans.contains(result.index) => (result, "has no call"),
            Some(first) if *first != result && duplicates.contains(result.index) => {
                match Substance::of(history, first.at) < Substance::of(history, result.at) {
                    true => (
                        std::mem::replace(first, result),
                        "gives way to a later one that says more",
                    ),
                    false => (result, "is the second for its call"),
                }
            }
            _ => continue,
        };
        let reason = match history.parts[at].id_text().is_empty() && call.is_none() {
            true => "a result has no id, and no call that is plainly its own".into(),
            false => format!("the result for {} {fault}", gather::id_at(history, at)),
        };
        editor.remove(index, history.parts[at].block, reason);
    }
}

/// For each message, whether it is nothing but strays after a turn with open calls. Till those are
/// answered, it keeps that turn apart from the next.
fn waiting_strays(history: &History, errors: &Review) -> Vec<bool> {
    let (open, strays) = (errors.indices(&[UNANSWERED_CALL]), history.strays());
    let mut is_waiting = false;
    let waits = |index: usize| {
        let message = &history.messages[index];
        is_waiting &=
            history.continues_turn(index) || (message.role == Role::Tool && !message.user_content);
        is_waiting |= open.contains(index);
        let is_stray = |at: usize| history.parts[at].kind != Kind::Result || strays.contains(at);
        is_waiting && message.part_range().all(is_stray)
    };
    (0..history.len()).map(waits).collect()
}
