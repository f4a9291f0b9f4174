//! One JSON text, and the histories in it.

use trimcheck_json::{Position, Rewrite, Tape};

use crate::document::Document;
use crate::error::ReadError;
use crate::{locate, shapes};

/// One JSON document of a file, and the histories in it.
#[derive(Debug)]
pub struct Parcel<'a> {
    /// The bytes that it takes up, with the whitespace around it, or 0 if it is not JSON.
    pub size: usize,
    /// Its histories in order, each found or refused. There are none if a `*` matches none.
    pub documents: Vec<Result<Document<'a>, ReadError>>,
    /// How many of the places that a `*` matched hold no chat request.
    pub passed_over: usize,
}

impl<'a> Parcel<'a> {
    pub(crate) fn of(tape: Tape<'a>, start: Position, pointer: &str) -> Self {
        let size = tape.text().len();
        let (documents, passed_over) = locate::histories(tape, start, pointer);
        Self {
            size,
            documents,
            passed_over,
        }
    }

    pub(crate) fn refused(error: ReadError) -> Self {
        Self {
            size: 0,
            documents: vec![Err(error)],
            passed_over: 0,
        }
    }

    fn only(self) -> Result<Document<'a>, ReadError> {
        let [only] = self.documents.try_into().map_err(|all: Vec<_>| {
            let cause = format!("expected one history, found {}", all.len());
            ReadError::at(Position::START, cause)
        })?;
        only
    }
}

impl<'a> Document<'a> {
    /// Parses a text that is one document with one history. [`Records`](crate::Records) reads
    /// files of many.
    ///
    /// # Errors
    ///
    /// If it is not JSON, or holds no list of messages, or several.
    pub fn parse(text: &'a str) -> Result<Self, ReadError> {
        let tape = Tape::parse(text).map_err(|error| {
            ReadError::at(
                Position::START.after(&text.as_bytes()[..error.offset]),
                error.cause,
            )
        })?;
        Parcel::of(tape, Position::START, "").only()
    }

    /// Makes a bare list of messages, each given as JSON.
    ///
    /// # Errors
    ///
    /// If one of them is not JSON.
    pub fn from_messages(messages: &[impl AsRef<str>]) -> Result<Document<'static>, ReadError> {
        let messages: Vec<&str> = messages.iter().map(AsRef::as_ref).collect();
        Document::from_list(format!("[{}]", messages.join(",")))
    }

    /// The same request around another list. No edit touches the request, and
    /// [`Self::render`] writes the list alone.
    ///
    /// # Errors
    ///
    /// If `list` is not JSON.
    pub fn around(&self, list: String) -> Result<Self, ReadError> {
        Ok(Self {
            body: self.body.clone(),
            provider: self.provider,
            model: self.model.clone(),
            ..Document::from_list(list)?
        })
    }

    /// Parses a request whose list of messages is missing or is to be ignored.
    ///
    /// # Errors
    ///
    /// If it is not a JSON object, or is a request of a kind that is not read.
    pub fn without_list(request: &str) -> Result<Document<'static>, ReadError> {
        let refusal = |cause: String| ReadError::at(Position::START, cause);
        let tape = Tape::parse(request.to_owned()).map_err(|error| refusal(error.cause.into()))?;
        let (body, mut rewrite) = (tape.root(), Rewrite::default());
        if !body.is_object() {
            return Err(refusal(format!("it is {}, not an object", body.kind())));
        }
        let key = shapes::list_in(body).map(|(key, _)| key);
        rewrite.set(body, key.unwrap_or("messages"), "[]".into());
        let mut document = Document::from_list(rewrite.apply(body))?;
        if key.is_none() {
            // The key that stood in must not be taken for a sign of the format.
            document.body = Some((tape.into(), 0));
        }
        Ok(document)
    }

    /// Parses a bare list of messages, and owns its text.
    ///
    /// # Errors
    ///
    /// If it is not JSON.
    pub fn from_list(list: String) -> Result<Document<'static>, ReadError> {
        let tape =
            Tape::parse(list).map_err(|error| ReadError::at(Position::START, error.cause))?;
        // Its elements are said to be messages, whatever they look like.
        match tape.root().is_array() {
            true => Ok(Document::bare(tape)),
            false => Parcel::of(tape, Position::START, "").only(),
        }
    }
}
