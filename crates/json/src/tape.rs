//! A parsed text, and a cursor on its values.

use std::borrow::Cow;
use std::ops::Range;

use crate::case::is_same_key;
use crate::node::{Node, Type, UNCOUNTED, key_number, word_number};
use crate::text;

/// A parsed text.
#[derive(Debug)]
pub struct Tape<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) nodes: Vec<Node>,
}

impl Tape<'_> {
    /// The outermost value.
    pub fn root(&self) -> Json<'_> {
        Json {
            tape: self,
            node: 0,
        }
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A value in a [`Tape`]. Asking it for what it does not have gives nothing, never an error.
#[derive(Clone, Copy)]
// A history holds several for each message, and padding would be a quarter of each.
#[repr(Rust, packed(4))]
pub struct Json<'t> {
    pub(crate) tape: &'t Tape<'t>,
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

    #[inline]
    pub(crate) fn after(self) -> u32 {
        self.node + 1 + self.entry().inner_nodes()
    }

    /// Where it is in the text.
    #[inline]
    pub fn span(self) -> Range<usize> {
        let Node { start, end, .. } = self.entry();
        start as usize..end as usize
    }

    /// Its text, exactly as written.
    #[inline]
    pub fn raw(self) -> &'t str {
        &self.tape.text[self.span()]
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        self.entry().is(Type::Object)
    }

    /// Whether it is an array.
    pub fn is_array(self) -> bool {
        self.entry().is(Type::Array)
    }

    /// For a [sequence](Tape::parse_sequence), the line break that its text uses.
    pub fn sequence_break(self) -> Option<&'static str> {
        let has_no_bracket =
            self.is_array() && self.items().next()?.span().start == self.span().start;
        has_no_bracket.then(|| {
            if self.tape.text.contains("\r\n") {
                "\r\n"
            } else {
                "\n"
            }
        })
    }

    /// Whether it is a string.
    pub fn is_string(self) -> bool {
        self.entry().is(Type::String)
    }

    /// Whether it is null.
    pub fn is_null(self) -> bool {
        self.entry().is(Type::Null)
    }

    /// Whether it is `""`, `[]` or `{}`.
    #[inline]
    pub fn is_empty(self) -> bool {
        if self.is_string() {
            self.span().len() == 2
        } else {
            (self.is_array() || self.is_object()) && self.entry().inner_nodes() == 0
        }
    }

    /// What kind of value it is, for an error message.
    pub fn kind(self) -> &'static str {
        match self.raw().as_bytes()[0] {
            b'{' => "an object",
            b'[' => "an array",
            b'"' => "a string",
            b'n' => "null",
            b't' | b'f' => "a boolean",
            _ => "a number",
        }
    }

    /// The first byte of a string as written, or 0 if it is empty. It rules a text out cheaply.
    #[inline]
    pub fn first_byte(self) -> Option<u8> {
        self.is_string().then(|| self.entry().first_byte())
    }

    #[inline]
    fn inside_quotes(self) -> &'t str {
        let Range { start, end } = self.span();
        &self.tape.text[start + 1..end - 1]
    }

    /// A string's characters, or any other value as written.
    #[inline]
    pub fn text(self) -> Cow<'t, str> {
        let node = self.entry();
        if !node.is(Type::String) {
            Cow::Borrowed(self.raw())
        } else if node.savings() == 0 {
            Cow::Borrowed(node.word().unwrap_or_else(|| self.inside_quotes()))
        } else {
            Cow::Owned(text::unescape(self.inside_quotes()))
        }
    }

    /// The bytes of [`Self::text`].
    #[inline]
    pub fn bytes(self) -> Cow<'t, [u8]> {
        let Range { start, end } = self.span();
        if self.is_string() && self.entry().savings() == 0 {
            Cow::Borrowed(&self.tape.text.as_bytes()[start + 1..end - 1])
        } else {
            Cow::Owned(self.text().into_owned().into_bytes())
        }
    }

    /// The length of [`Self::text`] in bytes, without building it.
    #[inline]
    pub fn text_len(self) -> usize {
        match self.entry().savings() {
            _ if !self.is_string() => self.span().len(),
            UNCOUNTED => text::unescaped_len(self.inside_quotes()),
            savings => self.span().len() - 2 - savings,
        }
    }

    /// Whether it is this string.
    #[inline(always)]
    pub fn is(self, expected: &str) -> bool {
        let node = self.entry();
        node.is(Type::String)
            && match node.word_number() {
                0 => self.is_spelled(expected),
                known => known == word_number(expected.as_bytes()),
            }
    }

    fn is_spelled(self, expected: &str) -> bool {
        (self.entry().savings() == UNCOUNTED || self.text_len() == expected.len())
            && self.text() == expected
    }

    #[inline]
    fn children(self, of_type: Type) -> impl Iterator<Item = Self> {
        let mut next = self.node + 1;
        let end = if self.entry().is(of_type) {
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
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Type::Array)
    }

    /// An object's keys and values.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(Type::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Whether it is this key, in camelCase or in snake_case.
    #[inline(always)]
    pub fn is_key(self, key: &str) -> bool {
        self.is_numbered_key(key, key_number(key.as_bytes()))
    }

    #[inline(always)]
    fn is_numbered_key(self, key: &str, number: u32) -> bool {
        let node = self.entry();
        node.may_be_key(number, key.bytes().next().unwrap_or(0))
            && (node.word_number() != 0 || self.is_key_in_any_case(key))
    }

    fn is_key_in_any_case(self, key: &str) -> bool {
        self.text_len().abs_diff(key.len()) * 3 <= key.len()
            && is_same_key(&self.bytes(), key.as_bytes())
    }

    /// The value under `key` in either case, null included. Of two such keys the last counts, as in
    /// most parsers, but a null in one case hides nothing in the other.
    #[inline(always)]
    pub fn member(self, key: &str) -> Option<Self> {
        // Inlined, the number of a literal key is a constant.
        self.numbered_member(key, key_number(key.as_bytes()))
    }

    fn numbered_member(self, key: &str, number: u32) -> Option<Self> {
        let (nodes, mut found) = (&self.tape.nodes[..], None::<Self>);
        if !self.is_object() {
            return None;
        }
        let first = key.bytes().next().unwrap_or(0);
        let mut members = &nodes[self.node as usize + 1..self.after() as usize];
        let end = self.after();
        while let [name, value, ..] = members {
            if name.may_be_key(number, first) {
                let name = self.at(end - members.len() as u32);
                let value = self.at(name.node + 1);
                let hides = |earlier: Self| {
                    !value.is_null() || self.at(earlier.node - 1).text() == name.text()
                };
                if name.is_numbered_key(key, number) && found.is_none_or(hides) {
                    found = Some(value);
                }
            }
            members = &members[2 + value.inner_nodes() as usize..];
        }
        found
    }

    /// The value under `key`, unless it is null: SDKs dump absent fields as nulls.
    #[inline(always)]
    pub fn get(self, key: &str) -> Option<Self> {
        self.member(key).filter(|value| !value.is_null())
    }

    /// The value under the first of `keys` that has one.
    #[inline(always)]
    pub fn any(self, keys: &[&str]) -> Option<Self> {
        // A plain loop is unrolled, so that literal keys are numbered in advance.
        for key in keys {
            if let Some(value) = self.get(key) {
                return Some(value);
            }
        }
        None
    }

    /// The value reached through `keys` in turn.
    pub fn path(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    /// Whether `key` holds anything but null.
    #[inline(always)]
    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The text under `key`, or `""`.
    #[inline(always)]
    pub fn word(self, key: &str) -> Cow<'t, str> {
        self.get(key).map(Self::text).unwrap_or_default()
    }

    /// Whether `key` holds `true`.
    #[inline(always)]
    pub fn flag(self, key: &str) -> bool {
        self.get(key)
            .is_some_and(|value| value.entry().is(Type::True))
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
