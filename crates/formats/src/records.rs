//! The requests of a file, in memory that does not grow with it.

use std::io::{self, Read};

use trimcheck_json::{Chunk, Chunks};

use crate::document::Document;
use crate::error::ReadError;

/// The records of a file: JSON Lines, one pretty-printed document, or many.
pub struct Records<R>(Chunks<R>);

impl<R: Read> Records<R> {
    /// Reads UTF-8, or UTF-16 with a byte order mark.
    pub fn new(source: R) -> Self {
        Self(Chunks::new(source))
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.next()?.map(Record))
    }
}

/// A [`Chunk`] whose documents are requests.
#[derive(Clone, Debug)]
pub struct Record(Chunk);

impl Record {
    /// Its bytes, with the blank lines around it.
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    /// Its documents, up to and including the first that is not JSON. `pointer` is a JSON Pointer
    /// to the request in each, or empty.
    pub fn documents<'a>(
        &'a self,
        pointer: &'a str,
    ) -> impl Iterator<Item = Result<Document<'a>, ReadError>> {
        self.0.tapes().map(|(position, tape)| {
            let tape = tape.map_err(|cause| ReadError::at(position, cause))?;
            Document::locate(tape, position, pointer)
        })
    }
}
