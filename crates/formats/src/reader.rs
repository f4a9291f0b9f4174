//! Builds a [`History`] from what a dialect finds in each message.

use trimcheck_json::Json;
use trimcheck_oracle::Role;

use crate::crowding::{CALL, TOO_MANY_PIECES, UNKNOWN};
use crate::error::cited;
use crate::history::{History, Id, Kind, NONE, ReadMessage, ReadPart, Request, Scope, Watched};

/// The first line of a summary message, by which it is known again.
pub const SUMMARY_HEADING: &str = "Summary of the earlier conversation:";

/// The text before a part that had to move to a user message. Such a message is not the user's
/// request, any more than a summary is.
pub(crate) const DISPLACED: &str = "(This belongs to the message before.)";

/// A result with more strings and numbers than this, and nothing else, is one piece of data.
const MOST_LOOSE_VALUES: usize = 10_000;

/// A message that cannot be read.
#[derive(Debug)]
pub(crate) struct BadMessage {
    pub index: usize,
    pub cause: String,
    /// Naming a format may get it read.
    pub needs_format: bool,
}

/// A dialect's answer: the role that a message is sent under, or what is wrong with it.
pub(crate) type Read<T = Role> = Result<T, String>;

/// Reads one message of a format.
pub(crate) type ReadFn = for<'t> fn(&mut Reader<'t>, Json<'t>) -> Read;

/// How the messages of one format are read.
pub(crate) struct Grammar<'f> {
    pub read: ReadFn,
    /// Says why a message that was not fully understood is plainly of another format.
    pub foreign: &'f dyn Fn(Json) -> Option<BadMessage>,
    pub most_pieces: usize,
}

/// Whether this is what some format calls a call or a result, however its words are joined.
fn names_call(name: &str) -> bool {
    const WHAT: [&str; 11] = [
        "call",
        "use",
        "request",
        "invocation",
        "result",
        "response",
        "output",
        "return",
        "calloutput",
        "callresult",
        "callresponse",
    ];
    let letters = name.bytes().filter(u8::is_ascii_alphabetic).take(32);
    let bare: String = letters
        .map(|it| char::from(it.to_ascii_lowercase()))
        .collect();
    let rest = ["tool", "function", "computer"]
        .iter()
        .find_map(|it| bare.strip_prefix(it));
    rest.is_some_and(|rest| WHAT.contains(&rest.strip_suffix('s').unwrap_or(rest)))
}

pub(crate) fn unread(what: &str, name: Json) -> String {
    format!(
        "has the {what} {}, a call or a result that its format would not read",
        cited(name)
    )
}

pub(crate) struct Reader<'t> {
    parts: Vec<ReadPart<'t>>,
    ids: Vec<Id<'t>>,
    /// That of the message being read.
    index: usize,
    nested: bool,
    content: u32,
    pinned: bool,
    /// How many more messages and blocks there is room for, if there was for all so far.
    room: Option<usize>,
    unknown_fields: Vec<(usize, Json<'t>, Json<'t>)>,
}

impl<'t> Reader<'t> {
    /// Adds a part. Its fields are then set through the result.
    pub fn add(&mut self, kind: Kind, block: Json<'t>) -> NewPart<'_, 't> {
        let (nested, optional) = (self.nested, false);
        let pieces = match kind {
            Kind::Call => CALL,
            Kind::Unknown if !nested => UNKNOWN,
            _ => 1,
        };
        if !self.take_room(pieces) {
            // The message is going to be refused, and must take no more until then.
            self.parts.pop();
            self.ids.pop();
        }
        self.parts.push(ReadPart {
            kind,
            nested,
            optional,
            block,
            own: block.node(),
            id: NONE,
            name: NONE,
            body: NONE,
            link: NONE,
        });
        NewPart(self)
    }

    fn take_room(&mut self, pieces: usize) -> bool {
        self.room = self.room.and_then(|room| room.checked_sub(pieces));
        self.room.is_some()
    }

    fn had_room(&self, index: usize) -> Result<(), BadMessage> {
        self.room.map(drop).ok_or_else(|| BadMessage {
            index,
            cause: TOO_MANY_PIECES.into(),
            needs_format: false,
        })
    }

    /// Adds a block of a type that the dialect does not list, unless it is plainly a call or a result.
    pub fn unknown(&mut self, block: Json<'t>) -> Read<()> {
        let keys = block
            .members()
            .filter(|(_, value)| !value.is_null() && !value.is_empty());
        let mut names = block
            .any(&["type", "part_kind"])
            .into_iter()
            .chain(keys.map(|(key, _)| key));
        match names.find(|name| !self.nested && names_call(&name.text())) {
            Some(name) => return Err(unread("part", name)),
            None => self.add(Kind::Unknown, block),
        };
        Ok(())
    }

    /// Whatever `read` adds is moved and removed with its `wrapper`.
    pub fn wrapped<T>(&mut self, wrapper: Json<'t>, read: impl FnOnce(&mut Self) -> T) -> T {
        let (start, nested) = (self.parts.len(), self.nested);
        let result = read(self);
        let outermost = self.parts[start..]
            .iter_mut()
            .filter(|it| it.nested == nested);
        outermost.for_each(|part| part.block = wrapper);
        result
    }

    /// Adds a block whose text is under `key`.
    pub fn text(&mut self, block: Json<'t>, key: &str) {
        self.add(Kind::Text, block).body(block.get(key));
    }

    /// Adds a string as text, and anything else as data.
    pub fn value(&mut self, value: Json<'t>) {
        self.add(
            if value.is_string() {
                Kind::Text
            } else {
                Kind::Data
            },
            value,
        )
        .body(Some(value));
    }

    /// Reads a message's own content: nothing, a string, or a list of blocks.
    pub fn content(
        &mut self,
        content: Option<Json<'t>>,
        mut block: impl FnMut(&mut Self, Json<'t>) -> Read<()>,
    ) -> Read<()> {
        let Some(content) = content else {
            return Ok(());
        };
        if !self.nested {
            self.content = content.node();
        }
        let is_table = || {
            content.items().nth(MOST_LOOSE_VALUES).is_some()
                && !content.items().any(Json::is_object)
        };
        if !content.is_array() || (self.nested && is_table()) {
            self.value(content);
            return Ok(());
        }
        for item in content.items() {
            if item.is_object() {
                block(self, item)?;
            } else if item.is_string() || self.nested {
                self.value(item);
            } else {
                return Err(format!("has {} among its content blocks", item.kind()));
            }
        }
        Ok(())
    }

    /// Whatever `read` adds is inside the result just added.
    pub fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.nested, true);
        let result = read(self);
        self.nested = outer;
        result
    }

    pub fn is_inside(&self) -> bool {
        self.nested
    }

    /// No cut may drop this message.
    pub fn pin(&mut self) {
        self.pinned = true;
    }

    /// Notes the members that `fields`, 16 at most, does not list, and refuses those that hide calls.
    pub fn account_for(&mut self, message: Json<'t>, fields: &[&str]) -> Read<()> {
        let mut seen = [NONE; 16];
        for (key, value) in message.members().filter(|(_, it)| !it.is_null()) {
            let text = key.text();
            let as_listed = fields.iter().position(|&field| field == text);
            match as_listed.or_else(|| fields.iter().position(|field| key.is_key(field))) {
                Some(nth) => {
                    let earlier = std::mem::replace(&mut seen[nth], key.node());
                    let earlier = (earlier != NONE).then(|| key.at(earlier));
                    if let Some(earlier) = earlier.filter(|it| it.text() != text) {
                        return Err(format!("has both {} and {}", earlier.raw(), key.raw()));
                    }
                }
                None if value.is_empty() => {}
                None if (value.is_array() || value.is_object()) && names_call(&text) => {
                    return Err(unread("key", key));
                }
                None if self.take_room(UNKNOWN) => {
                    self.unknown_fields.push((self.index, key, value))
                }
                None => {}
            }
        }
        Ok(())
    }

    fn message(
        &mut self,
        request: &Request,
        (index, json): (usize, Json<'t>),
        grammar: &Grammar,
    ) -> Result<ReadMessage<'t>, BadMessage> {
        let start = self.parts.len();
        (self.index, self.content, self.pinned) = (index, NONE, false);
        let sent_as = if json.is_string() && request.list.is_string() {
            self.value(json);
            Ok(Role::Human)
        } else if json.is_object() {
            (grammar.read)(self, json)
        } else {
            Err(format!("is {}, not a message", json.kind()))
        };
        self.take_room(1);
        self.had_room(index)?;
        let parts = &mut self.parts[start..];
        // What was not understood may be another format's call, which must not pass unread.
        let is_doubtful = |part: &ReadPart| matches!(part.kind, Kind::Unknown | Kind::Data);
        if (sent_as.is_err() || parts.is_empty() || parts.iter().any(is_doubtful))
            && let Some(bad) = (grammar.foreign)(json)
        {
            return Err(BadMessage { index, ..bad });
        }
        let sent_as = sent_as.map_err(|cause| BadMessage {
            index,
            cause,
            needs_format: false,
        })?;

        let (mut has_results, mut has_words) = (false, false);
        for part in parts.iter_mut().filter(|part| !part.nested) {
            match part.kind {
                Kind::Result if matches!(sent_as, Role::Human | Role::Tool) => has_results = true,
                Kind::Call if sent_as == Role::Ai => {}
                Kind::Call | Kind::Result => part.link = NONE,
                Kind::Marker | Kind::Instructions => {}
                _ => has_words = true,
            }
        }
        let role = match sent_as {
            Role::Human if has_results => Role::Tool,
            Role::Human if parts.first().is_some_and(is_summary) => Role::Summary,
            role => role,
        };
        Ok(ReadMessage {
            json,
            content: self.content,
            parts: start as u32..self.parts.len() as u32,
            role,
            user_content: sent_as == Role::Human && has_results && has_words,
            joins: false,
            pinned: self.pinned,
            pins_itself: self.pinned,
        })
    }

    /// What reading message `origin` of `history` again would give, for the place `index`.
    fn copy(&mut self, index: usize, history: &History<'t>, origin: usize) -> ReadMessage<'t> {
        let (message, start) = (&history.messages[origin], self.parts.len());
        self.take_room(1 + message.parts.len());
        for part in history.parts_of(origin) {
            let id = history.link_of(part);
            let link = id.map_or(NONE, |_| self.ids.len() as u32);
            self.ids.extend(id.cloned());
            self.parts.push(ReadPart { link, ..*part });
        }
        let fields = history.unknown_fields_of(origin).iter();
        (self.unknown_fields).extend(fields.map(|&(_, key, value)| (index, key, value)));
        ReadMessage {
            parts: start as u32..self.parts.len() as u32,
            joins: false,
            pinned: message.pins_itself,
            ..*message
        }
    }
}

fn is_summary(part: &ReadPart) -> bool {
    // Decoding is left to the few texts that could start with the heading.
    let could = |body: Json| matches!(body.first_byte(), Some(b'S' | b'(' | b'\\'));
    part.kind == Kind::Text
        && part.body().is_some_and(could)
        && [SUMMARY_HEADING, DISPLACED]
            .iter()
            .any(|it| part.text().starts_with(it))
}

/// The part just added.
pub(crate) struct NewPart<'r, 't>(&'r mut Reader<'t>);

impl<'t> NewPart<'_, 't> {
    fn set(self, change: impl FnOnce(&mut ReadPart<'t>)) -> Self {
        self.0.parts.last_mut().map(change);
        self
    }

    pub fn id(self, id: Option<Json<'t>>) -> Self {
        self.set(|part| part.id = id.map_or(NONE, Json::node))
    }

    pub fn name(self, name: Option<Json<'t>>) -> Self {
        self.set(|part| part.name = name.map_or(NONE, Json::node))
    }

    pub fn body(self, body: Option<Json<'t>>) -> Self {
        self.set(|part| part.body = body.map_or(NONE, Json::node))
    }

    pub fn optional(self, optional: bool) -> Self {
        self.set(|part| part.optional = optional)
    }

    /// Has it paired by `id`.
    pub fn link(self, id: Option<Json<'t>>) -> Self {
        self.link_in(Scope::Call, id)
    }

    pub fn link_in(self, scope: Scope, id: Option<Json<'t>>) -> Self {
        let link = self.0.ids.len() as u32;
        self.0.ids.push(Id::of(id, scope));
        self.id(id).set(|part| part.link = link)
    }
}

/// Looks a message's `role` up in a dialect's table.
pub(crate) fn role_of(message: Json, roles: &[(&str, Role)]) -> Read {
    let role = message.get("role").ok_or("has no role")?;
    let known = roles.iter().find(|(name, _)| role.is(name));
    known
        .map(|&(_, role)| role)
        .ok_or_else(|| format!("has the unknown role {}", cited(role)))
}

/// A message to read.
pub(crate) enum Material<'h, 't> {
    Unread(Json<'t>),
    /// The one at this index of a history in the same format.
    Read(&'h History<'t>, usize),
}

/// The messages of `list`, each read by itself.
pub(crate) fn messages<'h, 't: 'h>(
    request: Request<'t>,
    list: impl Iterator<Item = Material<'h, 't>>,
    grammar: &Grammar,
) -> Result<History<'t>, BadMessage> {
    let mut reader = Reader {
        parts: Vec::with_capacity(list.size_hint().0),
        ids: Vec::new(),
        index: 0,
        nested: false,
        content: NONE,
        pinned: false,
        room: Some(grammar.most_pieces),
        unknown_fields: Vec::new(),
    };
    let mut messages = Vec::with_capacity(list.size_hint().0);
    for (index, material) in list.enumerate() {
        messages.push(match material {
            Material::Read(it, origin) if !it.parts.is_touched() && !it.ids.is_touched() => {
                let message = reader.copy(index, it, origin);
                reader.had_room(index).map(|()| message)?
            }
            Material::Read(it, origin) => {
                reader.message(&request, (index, it.messages[origin].json), grammar)?
            }
            Material::Unread(json) => reader.message(&request, (index, json), grammar)?,
        });
    }
    Ok(History {
        request,
        messages,
        parts: Watched::new(reader.parts),
        ids: Watched::new(reader.ids),
        unknown_fields: reader.unknown_fields,
    })
}
