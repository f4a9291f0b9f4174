//! Writes an edited history back into its document.

use std::ops::Range;

use trimcheck_json::{EscapedOffsets, quoted};

use super::Edited;
use crate::document::Document;

/// Bytes of a text to replace.
#[derive(Clone, Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// Edits to a document's text, which can be written without the parsed document.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    pub(crate) splices: Vec<Splice>,
}

impl Patch {
    /// Adds the edits to a later history of the same document.
    pub fn append(&mut self, later: Self) {
        self.splices.extend(later.splices);
    }

    /// The edited document in pieces, most of them slices of its original `text`.
    pub fn pieces<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let rest = self.splices.last().map_or(0, |splice| splice.range.end);
        let mut copied = 0;
        let up_to_rest = self.splices.iter().flat_map(move |splice| {
            let untouched = &text[copied..splice.range.start];
            copied = splice.range.end;
            [untouched, splice.text.as_bytes()]
        });
        up_to_rest.chain([&text[rest..]])
    }
}

impl Document<'_> {
    /// The edits that were made to its history, as edits of [`Self::text`].
    pub fn patch(&self, edited: &Edited) -> Patch {
        let mut splices = edited.splices.clone();
        // Each string that holds the request needs the edits escaped once more.
        for envelope in &self.envelopes {
            let string = envelope.string();
            let mut offsets =
                EscapedOffsets::resume(string.raw(), envelope.decoded, envelope.written);
            let mut outward = |offset| string.span().start + offsets.advance_to(offset);
            for splice in &mut splices {
                splice.range = outward(splice.range.start)..outward(splice.range.end);
                let escaped = quoted(&splice.text);
                splice.text = escaped[1..escaped.len() - 1].to_owned();
            }
        }
        Patch { splices }
    }

    /// The document with those edits made.
    pub fn render(&self, edited: &Edited) -> String {
        let mut bytes = Vec::new();
        self.patch(edited)
            .pieces(self.text().as_bytes())
            .for_each(|piece| bytes.extend(piece));
        String::from_utf8(bytes).expect("edits start and end between JSON values")
    }
}
