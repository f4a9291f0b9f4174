//! A request's messages, in terms that hold for every format.

mod matches;
mod part;
mod watched;

use std::borrow::Cow;
use std::ops::Range;

use trimcheck_json::Json;
use trimcheck_oracle::{self as oracle, Adjacency, Role};

pub(crate) use self::matches::{Match, Place};
pub use self::part::Id;
pub(crate) use self::part::{Kind, NONE, ReadPart, Scope};
pub(crate) use self::watched::Watched;
use crate::format::Format;
use crate::recipient::Recipient;

#[derive(Clone)]
pub(crate) struct ReadMessage<'t> {
    pub json: Json<'t>,
    /// The node of its string or list of blocks.
    pub content: u32,
    pub parts: Range<u32>,
    pub role: Role,
    pub user_content: bool,
    pub joins: bool,
    /// The request means something else without it, so no cut drops it.
    pub pinned: bool,
    /// That is so whatever the other messages are.
    pub pins_itself: bool,
}

impl<'t> ReadMessage<'t> {
    pub fn content(&self) -> Option<Json<'t>> {
        (self.content != NONE).then(|| self.json.at(self.content))
    }

    pub fn part_range(&self) -> Range<usize> {
        self.parts.start as usize..self.parts.end as usize
    }

    pub fn is_human(&self) -> bool {
        self.role == Role::Human || self.user_content
    }
}

/// What surrounds a list of messages.
#[derive(Clone)]
pub(crate) struct Request<'t> {
    pub format: Format,
    pub recipient: Recipient,
    /// Absent for a bare list.
    pub body: Option<Json<'t>>,
    /// An array, or the string that stands for one user message.
    pub list: Json<'t>,
    /// A system prompt outside the list.
    pub system: Option<Json<'t>>,
    pub tools: Option<Json<'t>>,
    /// The schema of a structured answer.
    pub schema: Option<Json<'t>>,
}

impl<'t> Request<'t> {
    pub fn path(&self, keys: &[&str]) -> Option<Json<'t>> {
        self.body?.path(keys)
    }

    /// The first of `paths` that the body has.
    pub fn any_path(&self, paths: &[&[&str]]) -> Option<Json<'t>> {
        paths.iter().find_map(|keys| self.path(keys))
    }
}

/// The messages of one request, read. It borrows from a [`Document`](crate::Document).
pub struct History<'t> {
    pub(crate) request: Request<'t>,
    pub(crate) messages: Vec<ReadMessage<'t>>,
    /// While nothing has touched these two, they are what each message gives by itself.
    pub(crate) parts: Watched<Vec<ReadPart<'t>>>,
    pub(crate) ids: Watched<Vec<Id<'t>>>,
    /// The members of messages that their dialect does not list: the index, the key and the value.
    pub(crate) unknown_fields: Vec<(usize, Json<'t>, Json<'t>)>,
}

impl<'t> History<'t> {
    /// The format that it was read in.
    pub fn format(&self) -> Format {
        self.request.format
    }

    /// The same history, sent with this system prompt and these tools where they are given.
    #[must_use]
    pub fn sent_with(mut self, system: Option<Json<'t>>, tools: Option<Json<'t>>) -> Self {
        self.request.system = system.or(self.request.system);
        self.request.tools = tools.or(self.request.tools);
        self
    }

    /// How many messages it has.
    pub fn len(&self) -> usize {
        self.messages.len()
    }

    /// Whether it has no messages.
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// The JSON of message `index`, as written.
    pub fn raw(&self, index: usize) -> &'t str {
        self.messages[index].json.raw()
    }

    /// The text of message `index` and of its results, in pieces. Arguments and thinking are not
    /// text, and of a structured result only the strings are.
    pub fn texts(&self, index: usize) -> Vec<Cow<'t, str>> {
        self.parts_of(index)
            .iter()
            .flat_map(ReadPart::texts)
            .collect()
    }

    /// How many characters [`Self::texts`] has.
    pub fn text_chars(&self, index: usize) -> usize {
        self.texts(index)
            .iter()
            .map(|text| text.chars().count())
            .sum()
    }

    /// The texts of message `index` that are not inside a result.
    pub fn own_texts(&self, index: usize) -> impl Iterator<Item = Cow<'t, str>> {
        self.blocks(index)
            .filter(|part| part.kind == Kind::Text)
            .map(ReadPart::text)
    }

    /// The texts of its system prompt, outside the list and then inside.
    pub fn system_texts(&self) -> Vec<Cow<'t, str>> {
        fn push_texts<'t>(value: Json<'t>, out: &mut Vec<Cow<'t, str>>) {
            match value.get("text").unwrap_or(value) {
                text if text.is_string() => out.push(text.text()),
                _ => (value.items().chain(value.get("parts"))).for_each(|it| push_texts(it, out)),
            }
        }
        let mut texts = Vec::new();
        (self.request.system.into_iter()).for_each(|it| push_texts(it, &mut texts));
        let inside = (0..self.len()).filter(|&index| self.role(index) == Some(Role::System));
        texts.extend(inside.flat_map(|index| self.texts(index)));
        texts
    }

    /// The members of message `index` that its dialect does not list.
    pub(crate) fn unknown_fields_of(&self, index: usize) -> &[(usize, Json<'t>, Json<'t>)] {
        let all = &self.unknown_fields;
        &all[all.partition_point(|it| it.0 < index)..all.partition_point(|it| it.0 <= index)]
    }

    /// What the oracle needs to know: one message for each JSON message.
    pub fn oracle_messages(&self) -> Vec<oracle::Message<&Id<'t>>> {
        self.shapes(|id| id)
    }

    /// The same, with each id as `rename` gives it.
    pub fn shapes<'h, To>(
        &'h self,
        rename: impl FnMut(&'h Id<'t>) -> To,
    ) -> Vec<oracle::Message<To>> {
        self.each_shape(rename).collect()
    }

    pub(crate) fn each_shape<'h, To>(
        &'h self,
        mut rename: impl FnMut(&'h Id<'t>) -> To,
    ) -> impl Iterator<Item = oracle::Message<To>> {
        let convert = move |(index, message): (usize, &ReadMessage)| {
            let mut shape = oracle::Message::new(message.role);
            (shape.user_content, shape.joins) = (message.user_content, message.joins);
            for part in self.parts_of(index) {
                match (part.kind, self.link_of(part)) {
                    (Kind::Call, Some(id)) => shape.calls.push(rename(id)),
                    (Kind::Result, Some(id)) => shape.results.push(rename(id)),
                    _ => {}
                }
            }
            shape
        };
        self.messages.iter().enumerate().map(convert)
    }

    /// Whether its provider lets a message sit between a call and its result.
    pub fn adjacency(&self) -> Adjacency {
        (self.recipient().api.adjacency)(self.recipient())
    }

    /// The messages that no cut may drop, such as a provider's own compaction item.
    pub fn pins(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| self.messages[index].pinned)
    }

    /// The model that it is for, in lower case. Empty if that is not known.
    pub fn model(&self) -> &str {
        &self.recipient().model
    }

    /// The message that has the system prompt beside something else.
    pub(crate) fn holder_of_instructions(&self) -> Option<usize> {
        let first = (0..self.len()).find(|&index| self.role(index) != Some(Role::System));
        first.filter(|&index| self.holds(index, Kind::Instructions))
    }

    pub(crate) fn recipient(&self) -> &Recipient {
        &self.request.recipient
    }

    pub(crate) fn role(&self, index: usize) -> Option<Role> {
        self.messages.get(index).map(|message| message.role)
    }

    pub(crate) fn parts_of(&self, index: usize) -> &[ReadPart<'t>] {
        &self.parts[self.messages[index].part_range()]
    }

    /// The parts of a message that are not inside a result.
    pub(crate) fn blocks(&self, index: usize) -> impl DoubleEndedIterator<Item = &ReadPart<'t>> {
        self.parts_of(index).iter().filter(|part| !part.nested)
    }

    pub(crate) fn holds(&self, index: usize, kind: Kind) -> bool {
        self.parts_of(index).iter().any(|part| part.kind == kind)
    }

    /// Every part, with the index of its message and its own place in `parts`.
    pub(crate) fn all_parts(&self) -> impl Iterator<Item = (usize, usize, &ReadPart<'t>)> {
        let messages = self.messages.iter().enumerate();
        messages
            .flat_map(|(index, message)| message.part_range().map(move |at| (index, at)))
            .map(|(index, at)| (index, at, &self.parts[at]))
    }

    pub(crate) fn link_of(&self, part: &ReadPart) -> Option<&Id<'t>> {
        self.ids.get(part.link as usize)
    }

    pub(crate) fn links(&self, index: usize, kind: Kind) -> impl Iterator<Item = &Id<'t>> {
        let parts = self
            .parts_of(index)
            .iter()
            .filter(move |part| part.kind == kind);
        parts.filter_map(|part| self.link_of(part))
    }

    pub(crate) fn makes_calls(&self, index: usize) -> bool {
        self.links(index, Kind::Call).next().is_some()
    }

    /// For each message, where its turn starts: joined messages of the model are one turn.
    pub(crate) fn turn_starts(&self) -> Vec<usize> {
        let mut start = 0;
        let turn = |index: usize| {
            if !self.continues_turn(index) {
                start = index;
            }
            start
        };
        (0..self.len()).map(turn).collect()
    }

    pub(crate) fn continues_turn(&self, index: usize) -> bool {
        let is_model = |index| self.role(index) == Some(Role::Ai);
        is_model(index) && self.messages[index].joins && is_model(index - 1)
    }

    /// Makes one unit of each run of messages from a first index to a last.
    pub(crate) fn tie(&mut self, spans: Vec<(usize, usize)>) {
        self.tie_where(spans, |_| true);
    }

    /// The same, given which messages of the model go on with the calls before them.
    pub(crate) fn tie_where(
        &mut self,
        mut spans: Vec<(usize, usize)>,
        goes_on: fn(&ReadMessage) -> bool,
    ) {
        if spans.is_empty() {
            return;
        }
        spans.sort_unstable();
        let mut spans = spans.into_iter().peekable();
        let (mut tied_to, mut calling) = (0, false);
        for index in 1..self.len() {
            while let Some((_, last)) = spans.next_if(|&(first, _)| first < index) {
                tied_to = tied_to.max(last);
            }
            // A join would make a message part of the calls before it, and hide that it interrupts them.
            calling = self.role(index - 1) == Some(Role::Ai)
                && ((calling && goes_on(&self.messages[index - 1])) || self.makes_calls(index - 1));
            self.messages[index].joins |=
                index <= tied_to && (!calling || self.role(index) == Some(Role::Tool));
        }
    }
}
