//! A history on its way to the output. Only the messages that change are written and parsed again.

use std::borrow::Cow;
use std::mem::take;
use std::rc::Rc;

use trimcheck_json::{Json, Tape};
use trimcheck_oracle::Levels;
use trimcheck_oracle::rules::PENDING_CALL;

use super::editor::{Edits, Insert};
use super::{Action, Change, EditError, Edited, Splice, prompt};
use crate::crowding::{TOO_MANY_PIECES, most_pieces_in_edit};
use crate::history::History;
use crate::number_set::NumberSet;
use crate::reader::Material;
use crate::rules::Review;
use crate::rules::breaches::Violations;
use crate::rules::order::ends_on_assistant;
use crate::{check, detect};

/// One cure can uncover the need for another, but in a real request only a few deep.
const MOST_ROUNDS: usize = 24;

#[derive(Clone)]
struct Item {
    index: u32,
    is_new: bool,
    moved: bool,
    /// Its text, if that is not the input's.
    written: Option<Rc<Tape<'static>>>,
}

impl Item {
    /// In the input, or for a new message, that of its neighbour.
    fn index(&self) -> usize {
        self.index as usize
    }

    fn kept(index: usize) -> Self {
        Self {
            index: index as u32,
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
    pub input: &'h History<'t>,
    items: Vec<Item>,
    changes: Vec<Change>,
    /// An end on the model's text is meant, as a prefill or as an example to train on.
    pub may_end_on_model: bool,
    faults: Violations,
    /// Texts for the end of the request's own system prompt.
    prompt: Vec<String>,
}

/// This fails only where an edit takes a message past the limits of size or nesting.
fn parsed(message: String, index: usize) -> Result<Option<Rc<Tape<'static>>>, EditError> {
    Tape::parse(message)
        .map(|tape| Some(Rc::new(tape)))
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
            may_end_on_model: !input.is_empty() && ends_on_assistant(input, input.len() - 1),
            faults: Violations::default(),
            prompt: Vec::new(),
        }
    }

    /// This revision, and then one that was made of its history.
    pub fn then(&self, later: Revision) -> Self {
        let mut both = Self::keeping(self.input, 0..0);
        if self.changes.is_empty() {
            (both.items, both.changes) = (later.items, later.changes);
            return both;
        }
        let item = |item: Item| match self.items.get(item.index()) {
            Some(earlier) if !item.is_new => Item {
                written: item.written.or_else(|| earlier.written.clone()),
                ..*earlier
            },
            neighbour => Item {
                index: neighbour.map_or(self.input.len() as u32, |it| it.index),
                ..item
            },
        };
        both.items = later.items.into_iter().map(item).collect();
        // What was done to a message is no news once it is gone.
        let stays: NumberSet = both.origins().into_iter().flatten().collect();
        let matters = |it: &&Change| {
            it.action == Action::Dropped || it.indices.clone().any(|at| stays.contains(at))
        };
        both.changes = self.changes.iter().filter(matters).cloned().collect();
        for change in later.changes {
            for item in self.items[change.indices]
                .iter()
                .filter(|item| !item.is_new)
            {
                both.note(change.action, item.index(), change.reason.clone());
            }
        }
        both
    }

    /// Where these messages of the input are now, if they are still there.
    pub fn positions_of(&self, indices: &NumberSet) -> impl Iterator<Item = usize> {
        let places = 0..if indices.is_empty() {
            0
        } else {
            self.items.len()
        };
        places.filter(|&at| self.origin(at).is_some_and(|it| indices.contains(it)))
    }

    /// The index in the input of the message at `position`, unless that is new.
    pub fn origin(&self, position: usize) -> Option<usize> {
        (!self.items[position].is_new).then_some(self.items[position].index())
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Notes a change to a message of the input. Like changes to neighbours become one.
    pub fn note(&mut self, action: Action, index: usize, reason: Cow<'static, str>) {
        Change::add_to(&mut self.changes, action, index, reason);
    }

    fn json<'a>(&'a self, item: &'a Item) -> Json<'a> {
        item.written.as_ref().map_or_else(
            || self.input.messages[item.index()].json,
            |tape| tape.root(),
        )
    }

    pub fn history<'r>(&'r self) -> Result<History<'r>, EditError> {
        let material = |item: &'r Item| match &item.written {
            Some(tape) => Material::Unread(tape.root()),
            None => Material::Read(self.input, item.index()),
        };
        let (request, list) = (self.input.request.clone(), self.items.iter().map(material));
        let added = self
            .changes
            .iter()
            .filter(|it| it.action == Action::Added)
            .count();
        let most = most_pieces_in_edit(request.list.span().len(), added);
        detect::read(request, list, most).map_err(|bad| {
            let index = self.items[bad.index].index();
            match bad.cause == TOO_MANY_PIECES {
                true => EditError::TooCrowded { index },
                false => EditError::Uneditable { index },
            }
        })
    }

    /// Whether it has all of the input, as that is.
    fn is_input(&self) -> bool {
        let is_same = |(at, it): (usize, &Item)| it.index() == at && it.written.is_none();
        self.items.len() == self.input.len() && self.items.iter().enumerate().all(is_same)
    }

    pub fn origins(&self) -> Vec<Option<usize>> {
        (0..self.items.len()).map(|at| self.origin(at)).collect()
    }

    /// Puts a new message before the one at `position`, or at the end.
    pub fn insert(&mut self, position: usize, message: String) -> Result<(), EditError> {
        let next = self.items.get(position).map(|item| item.index());
        let item = Item::new(message, next.unwrap_or(self.input.len()))?;
        self.items.insert(position, item);
        Ok(())
    }

    pub fn apply(&mut self, mut edits: Edits) -> Result<(), EditError> {
        if let Some(position) = edits.overflow {
            let index = self.items[position].index();
            return Err(EditError::TooCrowded { index });
        }
        self.prompt.append(&mut edits.prompt);
        for change in edits.changes {
            for position in change.indices {
                self.note(
                    change.action,
                    self.items[position].index(),
                    change.reason.clone(),
                );
            }
        }
        let indices: Vec<u32> = self.items.iter().map(|item| item.index).collect();
        let mut old: Vec<Option<Item>> = take(&mut self.items).into_iter().map(Some).collect();
        edits
            .dropped
            .iter()
            .for_each(|position| old[position] = None);
        let mut moving = foldhash::HashMap::default();
        for (&position, slot) in &mut edits.slots {
            if let (Some(item), Some(text)) = (&mut old[position], slot.replacement.take()) {
                item.written = parsed(text, item.index())?;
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
            let index = indices[position] as usize;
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

    /// Applies the edits that `next` finds for the errors that are left, until it finds none. True if
    /// it found any.
    pub fn edit_in_rounds(
        &mut self,
        levels: &Levels,
        next: impl Fn(&Self, &Review) -> Result<Option<Edits>, EditError>,
    ) -> Result<bool, EditError> {
        let mut rounds = 0;
        loop {
            let revised = (!self.is_input()).then(|| self.history()).transpose()?;
            let errors = check::curable_errors(revised.as_ref().unwrap_or(self.input), levels);
            let Some(edits) = next(self, &errors)? else {
                let (allow, deny) = (vec![PENDING_CALL.name.into()], Vec::new());
                self.faults = errors.violations().under(&Levels { allow, deny });
                return Ok(rounds > 0);
            };
            if rounds == MOST_ROUNDS {
                let first = edits
                    .slots
                    .keys()
                    .copied()
                    .chain(edits.dropped.iter())
                    .min();
                let index = first.map_or(0, |at| self.items[at].index());
                return Err(EditError::Unsettled { index });
            }
            drop(errors);
            drop(revised);
            self.apply(edits)?;
            rounds += 1;
        }
    }

    /// The output, with the faults that the last round left.
    pub fn finish(mut self) -> Edited {
        self.changes.sort_by_key(|change| change.indices.start);
        let mut splices = self.splices();
        splices.extend(prompt::splice_of(self.input, &self.prompt));
        splices.sort_by_key(|splice| splice.range.start);
        Edited {
            splices,
            origins: self.origins(),
            changes: self.changes,
            faults: self.faults,
        }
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
                close_gap(anchor.replace(item.index()), Some(item.index()), &mut texts);
            }
        }
        close_gap(anchor, None, &mut texts);
        splices
    }
}
