//! One history's JSON document, and where in it the request is.

use std::sync::Arc;

use trimcheck_json::{Json, Position, Tape};

use crate::error::ReadError;
use crate::history::History;
use crate::reader::Material;
use crate::recipient::Provider;
use crate::settings::Settings;
use crate::{detect, unsupported};

/// An offset into a document whose place in the file is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub offset: usize,
    pub position: Position,
}

impl Anchor {
    /// `position` is where the tape's text starts.
    pub fn of_root(tape: &Tape, position: Position) -> Self {
        Self {
            offset: 0,
            position,
        }
        .moved_to(tape.root().span().start, tape.text())
    }

    pub fn moved_to(self, offset: usize, text: &str) -> Self {
        let position = self.position.after(&text.as_bytes()[self.offset..offset]);
        Self { offset, position }
    }
}

/// A document with a string that holds the request's, or another envelope.
#[derive(Debug)]
pub(crate) struct Envelope<'a> {
    pub tape: Arc<Tape<'a>>,
    pub string: u32,
    /// An offset into the string's characters, before any edit to this history. It saves the
    /// histories that share a string from each walking all of it.
    pub decoded: usize,
    /// The same place in the string as written.
    pub written: usize,
}

impl Envelope<'_> {
    pub fn string(&self) -> Json<'_> {
        self.tape.root().at(self.string)
    }
}

/// A parsed message array or request body, with whatever envelope it came in.
#[derive(Debug)]
pub struct Document<'a> {
    /// From the innermost outwards.
    pub(crate) envelopes: Vec<Envelope<'a>>,
    pub(crate) tape: Arc<Tape<'a>>,
    /// The start of the document, or of the element that this history has to itself.
    pub(crate) anchor: Anchor,
    pub(crate) shares_its_line: bool,
    pub(crate) pointer: Option<Box<str>>,
    /// It is on an envelope's tape if it keeps its list in a string.
    pub(crate) body: Option<(Arc<Tape<'a>>, u32)>,
    pub(crate) list: u32,
    /// These two are what the envelope, and then the body, say.
    pub(crate) provider: Option<Provider>,
    pub(crate) model: Option<Arc<str>>,
}

impl<'t> History<'t> {
    /// The history of these of its messages alone. It takes no parsing, and seldom any reading.
    ///
    /// # Errors
    ///
    /// Names the first that cannot be read without those that are left out.
    pub fn of_only(&self, indices: &[usize]) -> Result<Self, ReadError> {
        let messages = indices.iter().map(|&index| Material::Read(self, index));
        detect::read(self.request.clone(), messages, usize::MAX).map_err(|bad| ReadError {
            index: Some(bad.index),
            ..ReadError::at(
                Position::START,
                format!("message {} {}", bad.index, bad.cause),
            )
        })
    }
}

impl<'a> Document<'a> {
    pub(crate) fn bare(list: Tape<'a>) -> Self {
        Self {
            envelopes: Vec::new(),
            anchor: Anchor::of_root(&list, Position::START),
            tape: Arc::new(list),
            shares_its_line: false,
            pointer: None,
            body: None,
            list: 0,
            provider: None,
            model: None,
        }
    }

    /// Its list of messages.
    pub fn list(&self) -> Json<'_> {
        self.value(self.list)
    }

    fn value(&self, node: u32) -> Json<'_> {
        self.tape.root().at(node)
    }

    /// No edit to its history starts before this offset of [`Self::text`].
    pub(crate) fn earliest_edit(&self) -> usize {
        let in_string = |it: &Envelope| it.string().span().start + it.written;
        let body = (self.body.as_ref()).filter(|(tape, _)| Arc::ptr_eq(tape, &self.tape));
        let request = self.value(body.map_or(self.list, |(_, node)| *node));
        self.envelopes
            .last()
            .map_or(request.span().start, in_string)
    }

    /// The place of a value of the request. If that is inside a string, the place of the string.
    fn position_of(&self, node: u32) -> Position {
        let value = self
            .envelopes
            .last()
            .map_or(self.value(node), Envelope::string);
        self.anchor
            .moved_to(value.span().start, self.text())
            .position
    }

    /// The document as written, with the whitespace around it, and any other histories in it.
    pub fn text(&self) -> &str {
        self.envelopes
            .last()
            .map_or(&self.tape, |it| &it.tape)
            .text()
    }

    /// The line of its file on which it starts.
    pub fn line(&self) -> u64 {
        self.anchor.position.line
    }

    /// The column at which it starts, in characters from 1.
    pub fn column(&self) -> u64 {
        self.anchor.position.column
    }

    /// Whether its document starts in the middle of a line, so that the line may have others.
    pub fn shares_its_line(&self) -> bool {
        self.shares_its_line
    }

    /// The JSON Pointer to its request, if it is one of a list or was matched by a `*`.
    pub fn pointer(&self) -> Option<&str> {
        self.pointer.as_deref()
    }

    /// The model that the request, its envelope or its URL names.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// Reads the messages.
    ///
    /// # Errors
    ///
    /// Names the first element that is no message of the format.
    pub fn history(&self, settings: &Settings) -> Result<History<'_>, ReadError> {
        let (body, list) = (
            self.body.as_ref().map(|(tape, node)| tape.root().at(*node)),
            self.value(self.list),
        );
        let provider = settings.provider.or(self.provider);
        let model = settings
            .model
            .as_deref()
            .or(self.model())
            .unwrap_or_default();
        detect::history(body, list, settings.format, provider, model).map_err(|bad| {
            let message = list.items().nth(bad.index).unwrap_or(list);
            let position = self.position_of(message.node());
            ReadError {
                index: Some(bad.index),
                needs_format: bad.needs_format,
                pointer: self.pointer.clone(),
                is_unsupported: unsupported::message(message).is_some(),
                ..ReadError::at(position, format!("message {} {}", bad.index, bad.cause))
            }
        })
    }
}
