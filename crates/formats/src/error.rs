//! What can go wrong.

use std::borrow::Cow;
use std::fmt;

use trimcheck_json::{Json, Position, quoted};

/// Input that is no request, with the place where that shows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    /// The line, from 1.
    pub line: u64,
    /// The column, in characters from 1.
    pub column: u64,
    /// The message at fault, if one is.
    pub index: Option<usize>,
    /// What is wrong there, without the place. It can quote the input, so escape it for a terminal.
    pub cause: String,
    /// The request may be deeper in the document, where a pointer would find it.
    pub needs_pointer: bool,
    /// Such a pointer, if one is known.
    pub likely_pointer: Option<Box<str>>,
    /// The messages show several formats, or another than was named.
    pub needs_format: bool,
    /// The JSON Pointer to the history at fault, if it is one of a list or was matched by a `*`.
    pub pointer: Option<Box<str>>,
    /// The input is of a known kind that is not read, so its neighbours are likely to be too.
    pub is_unsupported: bool,
}

impl ReadError {
    pub(crate) fn at(Position { line, column }: Position, cause: impl Into<String>) -> Self {
        Self {
            line,
            column,
            index: None,
            cause: cause.into(),
            needs_pointer: false,
            likely_pointer: None,
            needs_format: false,
            pointer: None,
            is_unsupported: false,
        }
    }

    pub(crate) fn unsupported(position: Position, cause: String) -> Self {
        Self {
            is_unsupported: true,
            ..Self::at(position, cause)
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: ", self.line, self.column)?;
        if let Some(pointer) = &self.pointer {
            write!(f, "{pointer}: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// A name that is not in the list of formats, providers, tokenizers or roles.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} {name:?}: choose from {known}")]
pub struct UnknownName {
    what: &'static str,
    name: String,
    known: String,
}

impl UnknownName {
    pub(crate) fn find<T: Copy>(
        what: &'static str,
        name: &str,
        all: &[T],
        name_of: fn(T) -> &'static str,
    ) -> Result<T, Self> {
        all.iter()
            .copied()
            .find(|&item| name_of(item) == name)
            .ok_or_else(|| {
                let known: Vec<_> = all.iter().copied().map(name_of).collect();
                Self {
                    what,
                    name: name.into(),
                    known: known.join(", "),
                }
            })
    }
}

/// Implements `Display` and `FromStr` for a type that has `ALL` and `name`.
macro_rules! by_name {
    ($named:ty, $what:literal) => {
        impl std::fmt::Display for $named {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $named {
            type Err = $crate::error::UnknownName;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::Err::find($what, name, &Self::ALL[..], Self::name)
            }
        }
    };
}
pub(crate) use by_name;

/// The start of a user's text, for quoting in a sentence.
pub(crate) fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(80) {
        Some((end, _)) => Cow::Owned(format!("{}...", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The start of a user's value as JSON, the same however its file escapes a string.
pub(crate) fn cited(value: Json) -> String {
    match value.is_string() {
        true => quoted(&excerpt(&value.text())),
        false => excerpt(value.raw()).into_owned(),
    }
}
