//! Collects one round of edits to a history.

use std::borrow::Cow;
use std::collections::BTreeMap;

use trimcheck_cases::Draft;
use trimcheck_json::{Json, Rewrite, quoted};
use trimcheck_oracle::Role;

use super::Action;
use crate::count::compact;
use crate::dialects;
use crate::history::{History, Kind};
use crate::rules::{Breach, Cure};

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
    pub dropped: bool,
    pub replacement: Option<String>,
    pub after: Vec<Insert>,
}

/// Edits by index. It borrows nothing, so it can be applied to what the history was read from.
#[derive(Default)]
pub(super) struct Edits {
    pub slots: BTreeMap<usize, Slot>,
    pub notes: Vec<(Action, usize, Cow<'static, str>)>,
}

pub(super) struct Editor<'h, 't> {
    pub history: &'h History<'t>,
    rewrites: BTreeMap<usize, Rewrite>,
    edits: Edits,
}

impl<'h, 't> Editor<'h, 't> {
    pub fn new(history: &'h History<'t>) -> Self {
        Self {
            history,
            rewrites: BTreeMap::new(),
            edits: Edits::default(),
        }
    }

    pub fn note(&mut self, action: Action, index: usize, reason: impl Into<Cow<'static, str>>) {
        self.edits.notes.push((action, index, reason.into()));
    }

    pub fn slot(&mut self, index: usize) -> &mut Slot {
        self.edits.slots.entry(index).or_default()
    }

    pub fn rewrite(&mut self, index: usize) -> &mut Rewrite {
        self.rewrites.entry(index).or_default()
    }

    /// Removes a block, which may be the whole message.
    pub fn remove(&mut self, index: usize, block: Json, reason: impl Into<Cow<'static, str>>) {
        if block.node() == self.history.messages[index].json.node() {
            self.slot(index).dropped = true;
            self.note(Action::Dropped, index, reason);
        } else {
            self.rewrite(index).remove(block);
            self.note(
                Action::Edited,
                index,
                format!("removed a part: {}", reason.into()),
            );
        }
    }

    /// Applies a breach's cure, if it has one that touches only its own message.
    pub fn cure(&mut self, breach: &Breach) {
        let (Some(index), Some(cure)) = (breach.index, breach.cure) else {
            return;
        };
        let reason = format!("{} [{}]", breach.sentence, breach.rule.name);
        let done = match cure {
            Cure::Rename(_) => return,
            Cure::Drop => return self.remove(index, self.history.messages[index].json, reason),
            Cure::Remove(block) => return self.remove(index, block, reason),
            Cure::UserBefore | Cure::UserAfter => {
                let is_before = matches!(cure, Cure::UserBefore);
                let text = if is_before {
                    "(Earlier messages are not shown.)"
                } else {
                    "Continue."
                };
                let message = Insert::New(user_message(self.history, text));
                let slot = self.slot(index);
                if is_before {
                    slot.before.push(message)
                } else {
                    slot.after.push(message)
                }
                return self.note(
                    Action::Added,
                    index,
                    format!("the user message {text:?}: {reason}"),
                );
            }
            Cure::Set(object, key, json) => {
                self.rewrite(index).set(object, key, json.into());
                format!("set `{key}` to {json}")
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
        (!self.edits.slots.is_empty()).then_some(self.edits)
    }
}

/// A user message, written as the history's other messages are.
pub(super) fn user_message(history: &History, text: &str) -> String {
    let format = history.format();
    if let Some((write, model)) = dialects::of(format).user_like.zip(history.messages.first()) {
        return write(model.json, text);
    }
    let mut message = String::new();
    format.compose(&Draft::new(Role::Human, 0, text), &mut message);
    message
}
