//! The pieces of a message, and the ids that link them.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use trimcheck_json::Json;

use crate::error::excerpt;

/// What links a result to its call: the provider's id, or one supplied where it has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id<'t> {
    pub(crate) text: IdText<'t>,
    pub(crate) scope: Scope,
}

/// UTF-8, in two thirds of the room of a `Cow`. Slicing a `str` would look at the document, a cache
/// miss for every id.
#[derive(Clone, Debug, Eq)]
pub(crate) enum IdText<'t> {
    Plain(&'t [u8]),
    Unescaped(Arc<Vec<u8>>),
}

impl IdText<'_> {
    #[inline]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Unescaped(bytes) => bytes,
        }
    }
}

impl PartialEq for IdText<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Hash for IdText<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.bytes());
    }
}

/// Tells apart ids with the same text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Call,
    /// The id of an approval request, which is answered as a call is.
    Approval,
    /// The nth of several calls that share an id, or that have only a name.
    Nth(u32),
}

impl<'t> Id<'t> {
    /// A missing id pairs as an empty one does.
    pub(crate) fn of(id: Option<Json<'t>>, scope: Scope) -> Self {
        let text = match id.map(Json::bytes).unwrap_or(Cow::Borrowed(&[])) {
            Cow::Borrowed(bytes) => IdText::Plain(bytes),
            Cow::Owned(bytes) => IdText::Unescaped(bytes.into()),
        };
        Self { text, scope }
    }

    /// The id as the message gives it. For a call without one, the tool's name.
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(self.text.bytes()).unwrap_or_default()
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.text.bytes().is_empty() {
            "\"\"".into()
        } else {
            excerpt(self.as_str())
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Text,
    /// The system's text, in a message that is someone else's.
    Instructions,
    /// JSON in a result, which the model reads as text.
    Data,
    /// An image. Its body is base64 or a URL.
    Image,
    /// A document, sound or video.
    Attachment,
    /// Its body is the arguments.
    Call,
    /// What it says follows in nested parts.
    Result,
    /// A second spelling of a call in the same message.
    Mirror,
    /// OpenAI's `function_call`, which has no id.
    LegacyCall,
    LegacyResult,
    /// A call that the provider runs itself.
    ServerCall,
    ServerResult,
    /// Its id is the signature, if Claude signed it.
    Thinking,
    /// The provider's own summary of earlier history.
    Compaction,
    /// Nobody's words, such as a cache point or a framework's notice.
    Marker,
    /// Of a listed type that needs no more than to be counted.
    Other,
    /// Of a type that its dialect does not list.
    Unknown,
}

pub(crate) const NONE: u32 = u32::MAX;

/// One piece of a message. The small fields are nodes of the block's tape.
#[derive(Clone, Copy)]
pub(crate) struct ReadPart<'t> {
    pub kind: Kind,
    /// It is inside a result.
    pub nested: bool,
    /// A call that may stay unanswered, or a result that may lack its call. Server tools' too.
    pub optional: bool,
    /// What to move or remove to move or remove the part. It can be the whole message.
    pub block: Json<'t>,
    /// The provider's own block, which a framework may have wrapped in `block`.
    pub own: u32,
    pub id: u32,
    pub name: u32,
    pub body: u32,
    /// Its place in [`History::ids`], if core and the oracle are to pair it.
    pub link: u32,
}

impl<'t> ReadPart<'t> {
    fn field(&self, node: u32) -> Option<Json<'t>> {
        (node != NONE).then(|| self.block.at(node))
    }

    pub fn own(&self) -> Json<'t> {
        self.block.at(self.own)
    }

    pub fn id(&self) -> Option<Json<'t>> {
        self.field(self.id)
    }

    pub fn name(&self) -> Option<Json<'t>> {
        self.field(self.name)
    }

    pub fn body(&self) -> Option<Json<'t>> {
        self.field(self.body)
    }

    pub fn id_text(&self) -> Cow<'t, str> {
        self.id().map(Json::text).unwrap_or_default()
    }

    pub fn name_text(&self) -> Cow<'t, str> {
        self.name().map(Json::text).unwrap_or_default()
    }

    pub fn text(&self) -> Cow<'t, str> {
        self.body().map(Json::text).unwrap_or_default()
    }

    /// Its text in pieces, if it is text. Of data, the strings are.
    pub fn texts(&self) -> Vec<Cow<'t, str>> {
        fn push_strings<'t>(value: Json<'t>, out: &mut Vec<Cow<'t, str>>) {
            out.extend(value.is_string().then(|| value.text()));
            value.values().for_each(|inner| push_strings(inner, out));
        }
        let mut texts = Vec::new();
        if let (Kind::Text | Kind::Data, Some(body)) = (self.kind, self.body()) {
            push_strings(body, &mut texts);
        }
        texts
    }

    /// Whether it is of this kind and takes part in pairing.
    pub fn is_linked(&self, kind: Kind) -> bool {
        self.kind == kind && self.link != NONE
    }

    pub fn is_signed_thinking(&self) -> bool {
        self.kind == Kind::Thinking && self.id().is_some_and(|signature| !signature.is_empty())
    }
}
