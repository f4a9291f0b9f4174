//! A history on its way to the output. Only the messages that change are written and parsed again.

use std::borrow::Cow;
use std::cell::LazyCell;

use trimcheck_json::{Json, Tape};
use trimcheck_oracle::Levels;
use trimcheck_oracle::rules::PENDING_CALL;

use super::editor::{Editor, Edits, Insert};
use super::{Action, Change, EditError, Edited, Splice};
use crate::history::History;
use crate::rules::{self, Review};
use crate::{check, detect};

/// One cure can uncover the need for another, but in a real request only a few deep.
pub(super) const MOST_ROUNDS: usize = 24;

struct Item {
    /// Its index in the input, or for a new message, that of its neighbour.
    index: usize,
    is_new: bool,
    moved: bool,
    /// Its text, if that is not the input's.
    written: Option<Box<Tape<'static>>>,
}

impl Item {
    fn kept(index: usize) -> Self {
        Self {
            index,
            is_new: false,
            moved: false,
            written: None,
        }
    }

    fn new(message: String, index: usize) -> Result<Self, EditError> {
        let mut item = Self::kept(index);
        (item.is_new, item.written) = (true, parsed(message, index)?);
        Ok(item)
    }
}

pub(super) struct Revision<'h, 't> {
    input: &'h History<'t>,
    items: Vec<Item>,
    changes: Vec<Change>,
}

/// This fails only where an edit takes a message past the limits of size or nesting.
fn parsed(message: String, index: usize) -> Result<Option<Box<Tape<'static>>>, EditError> {
    Tape::parse(message)
        .map(|tape| Some(Box::new(tape)))
        .map_err(|_| EditError::Uneditable { index })
}

impl<'h, 't> Revision<'h, 't> {
    /// Starts with these messages of the input.
    pub fn keeping(input: &'h History<'t>, kept: impl Iterator<Item = usize>) -> Self {
        let items = kept.map(Item::kept).collect();
        Self {
            input,
            items,
            changes: Vec::new(),
        }
    }

    /// Notes a change to a message of the input. Like changes to neighbours become one.
    pub fn note(&mut self, action: Action, index: usize, reason: Cow<'static, str>) {
        match self.changes.last_mut() {
            Some(last)
                if last.indices.end == index
                    && last.action == action
                    && action != Action::Added
                    && last.reason == reason =>
            {
                last.indices.end += 1
            }
            _ => self.changes.push(Change {
                action,
                indices: index..index + 1,
                reason,
            }),
        }
    }

    fn json<'a>(&'a self, item: &'a Item) -> Json<'a> {
        item.written
            .as_ref()
            .map_or_else(|| self.input.messages[item.index].json, |tape| tape.root())
    }

    pub fn history(&self) -> Result<History<'_>, EditError> {
        detect::read(
            self.input.request.clone(),
            self.items.iter().map(|item| self.json(item)),
        )
        .map_err(|bad| EditError::Uneditable {
            index: self.items[bad.index].index,
        })
    }

    pub fn origins(&self) -> Vec<Option<usize>> {
        self.items
            .iter()
            .map(|item| (!item.is_new).then_some(item.index))
            .collect()
    }

    /// Puts a new message before the one at `position`, or at the end.
    pub fn insert(&mut self, position: usize, message: String) -> Result<(), EditError> {
        let next = self.items.get(position).map(|item| item.index);
        let item = Item::new(message, next.unwrap_or(self.input.len()))?;
        self.items.insert(position, item);
        Ok(())
    }

    pub fn apply(&mut self, mut edits: Edits) -> Result<(), EditError> {
        for (action, position, reason) in edits.notes {
            self.note(action, self.items[position].index, reason);
        }
        let indices: Vec<usize> = self.items.iter().map(|item| item.index).collect();
        let mut old: Vec<Option<Item>> = self.items.drain(..).map(Some).collect();
        let mut moving = foldhash::HashMap::default();
        for (&position, slot) in &mut edits.slots {
            if slot.dropped {
                old[position] = None;
            } else if let (Some(item), Some(text)) = (&mut old[position], slot.replacement.take()) {
                item.written = parsed(text, item.index)?;
            }
        }
        let slots = edits.slots.values();
        for insert in slots.flat_map(|slot| slot.before.iter().chain(&slot.after)) {
            if let &Insert::Moved(position) = insert
                && let Some(mut item) = old[position].take()
            {
                item.moved = true;
                moving.insert(position, item);
            }
        }
        for (position, item) in old.into_iter().enumerate() {
            let slot = edits.slots.remove(&position).unwrap_or_default();
            let index = indices[position];
            let mut place = |insert| match insert {
                Insert::New(message) => Item::new(message, index).map(Some),
                Insert::Moved(from) => Ok(moving.remove(&from)),
            };
            for insert in slot.before {
                self.items.extend(place(insert)?);
            }
            self.items.extend(item);
            for insert in slot.after {
                self.items.extend(place(insert)?);
            }
        }
        Ok(())
    }

    /// Cures what the changes so far have done to the messages that stay: thinking blocks bound to
    /// what is gone, Gemini calls that are now in the current turn, and a system message or server
    /// result whose partner went with some debris.
    pub fn aftermath(&self, history: &History, errors: &Review, levels: &Levels) -> Option<Edits> {
        if self.changes.is_empty() {
            return None;
        }
        let mut editor = Editor::new(history);
        let mut since = Review::new(history, None);
        check::add_since(&mut since, self.input, &self.origins());
        // Even what is only a warning is cured: the model is not known, and may well refuse it.
        let is_allowed = |name: &str| levels.allow.iter().any(|allowed| allowed == name);
        since
            .list
            .iter()
            .filter(|breach| !is_allowed(breach.rule.name))
            .for_each(|breach| editor.cure(breach));
        let errors_of_input = LazyCell::new(|| check::errors(self.input, levels));
        for rule in [
            rules::MISSING_SIGNATURE,
            rules::MISPLACED_SYSTEM,
            rules::UNPAIRED_SERVER_TOOL,
        ] {
            let already = LazyCell::new(|| errors_of_input.indices(&[rule]));
            let is_new = |position: usize| !already.contains(&self.items[position].index);
            let caused = errors
                .list
                .iter()
                .filter(|breach| breach.rule.name == rule.name && breach.index.is_some_and(is_new));
            caused.for_each(|breach| editor.cure(breach));
        }
        editor.finish()
    }

    /// Cures the aftermath, and judges what is left.
    pub fn finish(mut self, levels: &Levels) -> Result<Edited, EditError> {
        let mut rounds = 0..MOST_ROUNDS;
        let faults = loop {
            let history = self.history()?;
            let mut errors = check::errors(&history, levels);
            match self.aftermath(&history, &errors, levels) {
                Some(edits) if rounds.next().is_some() => self.apply(edits)?,
                Some(edits) => {
                    let index = edits
                        .slots
                        .keys()
                        .next()
                        .map_or(0, |&at| self.items[at].index);
                    return Err(EditError::Unsettled { index });
                }
                None => {
                    errors.list.retain(|breach| breach.rule != PENDING_CALL);
                    break errors.violations();
                }
            }
        };
        self.changes.sort_by_key(|change| change.indices.start);
        Ok(Edited {
            splices: self.splices(),
            origins: self.origins(),
            changes: self.changes,
            faults,
        })
    }

    /// The replacements that turn the input's list into this one.
    fn splices(&self) -> Vec<Splice> {
        let (list, old) = (self.input.request.list, &self.input.messages);
        let (Some(first), Some(last)) = (old.first(), old.last()) else {
            return Vec::new();
        };
        if self.items.is_empty() {
            return vec![Splice {
                range: list.span(),
                text: list.sequence_break().map_or("[]", |_| "").into(),
            }];
        }
        let (start, end) = (first.json.span().start, last.json.span().end);
        let between =
            |from: usize, to: usize| &list.raw()[from - list.span().start..to - list.span().start];
        let separator = match old.get(1) {
            Some(second) => between(first.json.span().end, second.json.span().start).to_owned(),
            None if let Some(line_break) = list.sequence_break() => line_break.into(),
            None if list.is_array() => format!(",{}", between(list.span().start + 1, start)),
            None => String::new(),
        };

        let mut splices = Vec::new();
        // The latest message that stays where it is, and the texts that come after it.
        let mut anchor: Option<usize> = None;
        let mut texts = Vec::new();
        let mut close_gap = |anchor: Option<usize>, next: Option<usize>, texts: &mut Vec<&str>| {
            let expected = anchor.map_or(0, |anchor| anchor + 1);
            if !texts.is_empty() || next.unwrap_or(old.len()) != expected {
                let pieces: Vec<_> = anchor
                    .map(|_| "")
                    .into_iter()
                    .chain(texts.drain(..))
                    .chain(next.map(|_| ""))
                    .collect();
                let range = anchor.map_or(start, |at| old[at].json.span().end)
                    ..next.map_or(end, |at| old[at].json.span().start);
                splices.push(Splice {
                    range,
                    text: pieces.join(&separator),
                });
            }
        };
        for item in &self.items {
            if item.moved || item.written.is_some() {
                texts.push(self.json(item).raw());
            } else {
                close_gap(anchor.replace(item.index), Some(item.index), &mut texts);
            }
        }
        close_gap(anchor, None, &mut texts);
        splices
    }
}
