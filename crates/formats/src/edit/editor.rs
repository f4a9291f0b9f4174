//! Collects one round of edits to a history.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use trimcheck_cases::Draft;
use trimcheck_json::{Json, KeyCase, Rewrite, quoted};
use trimcheck_oracle::Role;

use super::{Action, Change};
use crate::count::compact;
use crate::crowding::{most_changes, most_drops};
use crate::dialects;
use crate::history::{History, Kind, ReadPart};
use crate::number_set::NumberSet;
use crate::reader::DISPLACED;
use crate::rules::{Breach, Cure, GO_ON, Review};

/// One kind of cure, given the errors that are left.
pub(super) type Pass<'p> = &'p dyn Fn(&mut Editor, &Review);

/// A message that appears beside another.
pub(super) enum Insert {
    New(String),
    /// The message at this index, which leaves its own place.
    Moved(usize),
}

/// What happens at one message.
#[derive(Default)]
pub(super) struct Slot {
    pub before: Vec<Insert>,
    pub replacement: Option<String>,
    pub after: Vec<Insert>,
}

/// Edits by index. It borrows nothing, so it can be applied to what the history was read from.
#[derive(Default)]
pub(super) struct Edits {
    pub slots: BTreeMap<usize, Slot>,
    pub dropped: NumberSet,
    /// Texts for the end of the request's own system prompt.
    pub prompt: Vec<String>,
    pub changes: Vec<Change>,
    /// The message at which there came to be too many. The rest is then incomplete.
    pub overflow: Option<usize>,
}

pub(super) struct Editor<'h, 't> {
    pub history: &'h History<'t>,
    rewrites: BTreeMap<usize, Rewrite>,
    pub edits: Edits,
    /// These two are counted for their limits.
    changes: usize,
    drops: usize,
    key_case: OnceCell<Option<KeyCase>>,
    /// The rest of the exchange that a part was last moved out of.
    displaced_from: std::ops::Range<usize>,
}

impl<'h, 't> Editor<'h, 't> {
    pub fn new(history: &'h History<'t>) -> Self {
        Self {
            history,
            rewrites: BTreeMap::new(),
            edits: Edits::default(),
            changes: 0,
            drops: 0,
            key_case: OnceCell::new(),
            displaced_from: 0..0,
        }
    }

    /// The edits that `edit` makes, if it makes any.
    pub fn collect(history: &'h History<'t>, edit: impl FnOnce(&mut Self)) -> Option<Edits> {
        let mut editor = Self::new(history);
        edit(&mut editor);
        editor.finish()
    }

    /// Those of the first of `passes` that makes any. Each counts on the ones before it having
    /// nothing left to do.
    pub fn first_of(passes: &[Pass], errors: &Review<'h, 't>) -> Option<Edits> {
        passes
            .iter()
            .find_map(|pass| Self::collect(errors.history, |editor| pass(editor, errors)))
    }

    pub fn note(&mut self, action: Action, index: usize, reason: impl Into<Cow<'static, str>>) {
        let (noted, latest) = (self.edits.changes.len(), self.edits.changes.last());
        let goes_on = latest.is_some_and(|it| it.indices.end == index);
        Change::add_to(&mut self.edits.changes, action, index, reason.into());
        match action {
            Action::Dropped if goes_on => self.drops += self.edits.changes.len() - noted,
            _ => self.changes += 1,
        }
        let bytes = self.history.request.list.span().len();
        if self.changes > most_changes(bytes) || self.drops > most_drops(bytes) {
            self.rewrites.clear();
            self.edits = Edits {
                overflow: self.edits.overflow.or(Some(index)),
                ..Edits::default()
            };
        }
    }

    pub fn slot(&mut self, index: usize) -> &mut Slot {
        self.edits.slots.entry(index).or_default()
    }

    pub fn rewrite(&mut self, index: usize) -> &mut Rewrite {
        self.rewrites.entry(index).or_default()
    }

    /// New JSON, with its keys in the case that the history has.
    pub fn spelled(&self, json: String) -> String {
        match self.key_case.get_or_init(|| key_case(self.history)) {
            Some(case) => case.respell(&json),
            None => json,
        }
    }

    /// Sets a key of an object in message `index`. A new key gets the history's case.
    pub fn set(&mut self, index: usize, object: Json, key: &str, json: String) {
        let case = self.key_case.get_or_init(|| key_case(self.history));
        let key = case.map_or(key.into(), |case| case.spell(key));
        self.rewrite(index).set(object, &key, json);
    }

    /// Removes a block, which may be the whole message.
    pub fn remove(&mut self, index: usize, block: Json, reason: impl Into<Cow<'static, str>>) {
        if block.node() == self.history.messages[index].json.node() {
            self.edits.dropped.insert(index);
            self.note(Action::Dropped, index, reason);
        } else {
            self.rewrite(index).remove(block);
            self.note(
                Action::Edited,
                index,
                format!(
                    "removed a {}: {}",
                    if block.is_object() { "part" } else { "key" },
                    reason.into()
                ),
            );
        }
    }

    /// Applies a breach's cure, if it has one that touches only its own message.
    pub fn cure(&mut self, breach: &Breach) {
        let (Some(index), Some(cure)) = (breach.index, breach.cure.cloned()) else {
            return;
        };
        let reason = format!("{} [{}]", breach.sentence, breach.rule.name);
        let message = self.history.messages[index].json;
        let mut set = |object, key: &str, json: &str| {
            self.set(index, object, key, self.spelled(json.into()));
            format!("set `{key}` to {json}")
        };
        let done = match cure {
            Cure::Rename(_) => return,
            Cure::Drop => return self.remove(index, message, reason),
            Cure::Remove(block) => return self.remove(index, block, reason),
            Cure::Before(role, text) => {
                let message = self.filler(index, role, text, &reason);
                return self.slot(index).before.push(message);
            }
            Cure::UserAfter => {
                let message = self.filler(index, Role::Human, GO_ON, &reason);
                return self.slot(index).after.push(message);
            }
            Cure::Restore(message, what) => {
                self.note(Action::Added, index, format!("{what}: {reason}"));
                return self.slot(index).before.push(Insert::New(message));
            }
            Cure::Set(object, key, json) => set(object, key, json),
            Cure::SetOwn(key, json) => set(message, key, json),
            Cure::Copy(object, key, value) => {
                self.set(index, object, key, value.raw().into());
                format!("copied `{key}`")
            }
            Cure::Displace(block, stand_in) => {
                self.displace(index, block, stand_in);
                "moved a part to a user message".into()
            }
            Cure::Replace(value, json, done) => {
                self.rewrite(index).replace(value, json);
                done.into()
            }
            Cure::Stringify(value) => {
                self.rewrite(index).replace(value, quoted(&compact(value)));
                "wrote JSON as a string".into()
            }
            Cure::Parse(string) => {
                let Ok(parsed) = trimcheck_json::Tape::parse(string.text()) else {
                    return;
                };
                self.rewrite(index).replace(string, compact(parsed.root()));
                "wrote a string as JSON".into()
            }
        };
        self.note(Action::Edited, index, format!("{done}: {reason}"));
    }

    /// The new message comes after the whole exchange, which it would otherwise interrupt.
    fn displace(&mut self, index: usize, block: Json, stand_in: Option<&str>) {
        match stand_in {
            Some(json) => self.rewrite(index).replace(block, json.into()),
            None => self.rewrite(index).remove(block),
        }
        let history = self.history;
        let is_result = history
            .blocks(index)
            .any(|it| it.kind == Kind::Result && it.block.node() == block.node());
        let goes_on =
            |&next: &usize| history.role(next) == Some(Role::Tool) || history.continues_turn(next);
        if !self.displaced_from.contains(&index) {
            self.displaced_from =
                index..index + 1 + (index + 1..history.len()).take_while(goes_on).count();
        }
        let mut message = String::new();
        let draft = Draft {
            is_listed: true,
            ..Draft::new(Role::Human, 0, DISPLACED)
        };
        history.format().compose(&draft, &mut message);
        // A result stands alone, and needs no word.
        let key = if history.messages[index].json.has("parts") {
            "parts"
        } else {
            "content"
        };
        let message = Insert::New(match message.strip_suffix("]}").filter(|_| !is_result) {
            Some(start) => format!("{start},{}]}}", block.raw()),
            None => format!(r#"{{"role":"user","{key}":[{}]}}"#, block.raw()),
        });
        self.slot(self.displaced_from.end - 1).after.push(message);
    }

    /// A message that is there only to keep the turns in order.
    fn filler(&mut self, index: usize, role: Role, text: &str, reason: &str) -> Insert {
        let whose = if role == Role::Ai {
            "assistant"
        } else {
            "user"
        };
        self.note(
            Action::Added,
            index,
            format!("the {whose} message {text:?}: {reason}"),
        );
        Insert::New(new_message(self.history, role, text))
    }

    /// Nothing if no edit was made. A message that has lost all its blocks is dropped.
    pub fn finish(mut self) -> Option<Edits> {
        for (index, rewrite) in std::mem::take(&mut self.rewrites) {
            let message = &self.history.messages[index];
            let mut blocks = self
                .history
                .blocks(index)
                .filter(|part| part.kind != Kind::Marker)
                .peekable();
            let emptied = blocks.peek().is_some() && blocks.all(|part| rewrite.removes(part.block));
            if emptied
                && !message
                    .content()
                    .is_some_and(|content| rewrite.extends(content))
            {
                self.remove(index, message.json, "nothing is left in it");
            } else {
                self.slot(index).replacement = Some(rewrite.apply(message.json));
            }
        }
        let Edits {
            slots,
            dropped,
            overflow,
            ..
        } = &self.edits;
        (!slots.is_empty() || !dropped.is_empty() || overflow.is_some()).then_some(self.edits)
    }
}

/// The case of the keys by which its first call or result is known.
fn key_case(history: &History) -> Option<KeyCase> {
    const TELLING: [&str; 8] = [
        "tool_calls",
        "tool_call_id",
        "call_id",
        "tool_use_id",
        "tool_use",
        "tool_result",
        "function_call",
        "function_response",
    ];
    let pairs =
        |(.., part): &(usize, usize, &ReadPart)| matches!(part.kind, Kind::Call | Kind::Result);
    history
        .all_parts()
        .filter(pairs)
        .find_map(|(index, _, part)| {
            let mut members = part
                .block
                .members()
                .chain(history.messages[index].json.members());
            let (key, _) = members
                .find(|(key, value)| !value.is_null() && TELLING.iter().any(|it| key.is_key(it)))?;
            Some(KeyCase::of(&key.text()))
        })
}

/// A message, written as the history's others are.
pub(super) fn new_message(history: &History, role: Role, text: &str) -> String {
    let format = history.format();
    if let Some((write, model)) = dialects::of(format)
        .message_like
        .zip(history.messages.first())
    {
        return write(model.json, role, &quoted(text));
    }
    let mut message = String::new();
    format.compose(&Draft::new(role, 0, text), &mut message);
    message
}
