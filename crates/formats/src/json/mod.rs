//! JSON that remembers where each value is, so that untouched bytes are copied, never rewritten.

mod parse;
mod rewrite;
mod text;

use std::borrow::Cow;
use std::ops::Range;

pub use parse::MAX_DEPTH;
pub(crate) use rewrite::Rewrite;
pub(crate) use text::{EscapedOffsets, push_quoted, quoted};

/// One value, or one object key. Nodes lie in the order of the text.
#[derive(Clone, Copy, Debug)]
struct Node {
    start: u32,
    end: u32,
    /// The node after this one's last descendant, plus `ESCAPED` for a string with a backslash.
    after: u32,
}

const ESCAPED: u32 = 1 << 31;

/// A parsed text.
#[derive(Debug)]
pub(crate) struct Tape<'a> {
    text: Cow<'a, str>,
    nodes: Vec<Node>,
}

impl Tape<'_> {
    pub fn root(&self) -> Json<'_> {
        Json {
            tape: self,
            node: 0,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A value in a [`Tape`]. Asking it for what it does not have gives nothing, never an error.
#[derive(Clone, Copy)]
pub(crate) struct Json<'t> {
    tape: &'t Tape<'t>,
    node: u32,
}

impl<'t> Json<'t> {
    /// Its position among the values of its tape.
    pub fn node(self) -> u32 {
        self.node
    }

    /// Another value of the same tape.
    pub fn at(self, node: u32) -> Self {
        Self { node, ..self }
    }

    fn entry(self) -> Node {
        self.tape.nodes[self.node as usize]
    }

    fn after(self) -> u32 {
        self.entry().after & !ESCAPED
    }

    pub fn span(self) -> Range<usize> {
        let Node { start, end, .. } = self.entry();
        start as usize..end as usize
    }

    /// Its text, exactly as written.
    pub fn raw(self) -> &'t str {
        &self.tape.text[self.span()]
    }

    fn first_byte(self) -> u8 {
        self.tape.text.as_bytes()[self.entry().start as usize]
    }

    pub fn is_object(self) -> bool {
        self.first_byte() == b'{'
    }

    pub fn is_array(self) -> bool {
        self.first_byte() == b'['
    }

    pub fn is_string(self) -> bool {
        self.first_byte() == b'"'
    }

    pub fn is_null(self) -> bool {
        self.first_byte() == b'n'
    }

    /// Whether it is `""`, `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        match self.first_byte() {
            b'"' => self.span().len() == 2,
            b'[' | b'{' => self.after() == self.node + 1,
            _ => false,
        }
    }

    /// What kind of value it is, for an error message.
    pub fn kind(self) -> &'static str {
        match self.first_byte() {
            b'{' => "an object",
            b'[' => "an array",
            b'"' => "a string",
            b'n' => "null",
            b't' | b'f' => "a boolean",
            _ => "a number",
        }
    }

    /// A string's characters, or any other value as written.
    pub fn text(self) -> Cow<'t, str> {
        let raw = self.raw();
        if !self.is_string() {
            Cow::Borrowed(raw)
        } else if self.entry().after & ESCAPED == 0 {
            Cow::Borrowed(&raw[1..raw.len() - 1])
        } else {
            Cow::Owned(text::unescape(&raw[1..raw.len() - 1]))
        }
    }

    /// The length of [`Self::text`] in bytes, without building it.
    pub fn text_len(self) -> usize {
        let written = self.span().len();
        match (self.is_string(), self.entry().after & ESCAPED) {
            (false, _) => written,
            (true, 0) => written - 2,
            (true, _) => text::unescaped_len(&self.raw()[1..written - 1]),
        }
    }

    /// Whether it is this string.
    #[inline]
    pub fn is(self, expected: &str) -> bool {
        let Node { start, end, after } = self.entry();
        if after & ESCAPED != 0 {
            return self.text() == expected;
        }
        (end - start) as usize == expected.len() + 2 && {
            let raw = &self.tape.text.as_bytes()[start as usize..end as usize];
            raw[0] == b'"' && &raw[1..=expected.len()] == expected.as_bytes()
        }
    }

    fn children(self, of_kind: u8) -> impl Iterator<Item = Self> {
        let mut next = self.node + 1;
        let end = if self.first_byte() == of_kind {
            self.after()
        } else {
            next
        };
        std::iter::from_fn(move || {
            let child = (next < end).then(|| self.at(next))?;
            next = child.after();
            Some(child)
        })
    }

    /// An array's elements.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(b'[')
    }

    /// An object's keys and values.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The value under `key`, null included. Of two such keys the last counts, as in most parsers.
    #[inline]
    pub fn member(self, key: &str) -> Option<Self> {
        let found = self.members().filter(|(name, _)| name.is(key));
        found.last().map(|(_, value)| value)
    }

    /// The value under `key`, unless it is null: SDKs dump absent fields as nulls.
    #[inline]
    pub fn get(self, key: &str) -> Option<Self> {
        self.member(key).filter(|value| !value.is_null())
    }

    /// The value under the first of `keys` that has one.
    pub fn any(self, keys: &[&str]) -> Option<Self> {
        keys.iter().find_map(|key| self.get(key))
    }

    /// The value reached through `keys` in turn.
    pub fn path(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The text under `key`, or `""`.
    #[inline]
    pub fn word(self, key: &str) -> Cow<'t, str> {
        self.get(key).map(Self::text).unwrap_or_default()
    }

    /// Whether `key` holds `true`.
    pub fn flag(self, key: &str) -> bool {
        self.get(key)
            .is_some_and(|value| value.first_byte() == b't')
    }

    /// The elements of the array under `key`.
    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'t> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// An array's elements or an object's values.
    pub fn values(self) -> impl Iterator<Item = Self> {
        self.items().chain(self.members().map(|(_, value)| value))
    }
}
