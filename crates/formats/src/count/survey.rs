//! Prices all that some JSON holds: text, encrypted text and files. Only what is known to be free is.

use std::cell::OnceCell;

use trimcheck_json::Json;

use super::keys::{Meaning, is_absent_media, meaning};
use super::media::FileHints;
use super::payload::Payload;
use super::{Certainty, Counter, Tally};

/// A longer value is text, whatever its key.
pub(super) const LONGEST_LABEL: usize = 128;

/// What is being surveyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Terrain {
    /// What is left of a message besides its parts.
    Rest,
    /// A member of a message that its format does not have. Nothing in it is free.
    Field,
    /// Thinking or a compaction. What is encrypted in it is the whole of what its text shows.
    Thought,
    Image,
    Attachment,
    /// A part that the model may be shown as JSON.
    Listed,
    /// The same, but its keys are not trusted to make anything cheaper.
    Unknown,
}

pub(super) struct Surveyor<'s, 't> {
    counter: &'s Counter<'s, 's>,
    root: Json<'t>,
    terrain: Terrain,
    claimed: &'s [u32],
    hints: OnceCell<FileHints>,
    text: String,
    sealed: u64,
    files: Option<Tally>,
    has_reference: bool,
}

impl<'s, 't> Surveyor<'s, 't> {
    /// `claimed` has the nodes to pass over, in order.
    pub fn of(counter: &'s Counter, root: Json<'t>, terrain: Terrain, claimed: &'s [u32]) -> Tally {
        let mut survey = Self {
            counter,
            root,
            terrain,
            claimed,
            hints: OnceCell::new(),
            text: String::new(),
            sealed: 0,
            files: None,
            has_reference: false,
        };
        if !survey.is_claimed(root) {
            let is_bare_file = survey.is_file() && root.is_string();
            let meaning = if is_bare_file {
                Meaning::Payload
            } else {
                Meaning::Text
            };
            survey.visit(root, meaning);
        }
        survey.finish()
    }

    fn finish(mut self) -> Tally {
        let counter = self.counter;
        if self.files.is_none() && (self.is_file() || self.has_reference) {
            self.files = Some(counter.absent_file(self.hints()));
        }
        let mut tally = self.files.unwrap_or_default();
        if !self.text.is_empty() || self.sealed > 0 {
            let mut words = Tally::estimate(counter.text(&self.text), 0);
            let shown = if self.terrain == Terrain::Thought {
                counter.total(words)
            } else {
                0
            };
            words.fixed = self.sealed.saturating_sub(shown);
            tally.add(words);
        }
        if self.has_reference {
            tally.doubt(Certainty::LowerBound);
        }
        tally
    }

    fn is_claimed(&self, value: Json) -> bool {
        self.claimed.binary_search(&value.node()).is_ok()
    }

    fn is_file(&self) -> bool {
        matches!(self.terrain, Terrain::Image | Terrain::Attachment)
    }

    fn is_shown_as_json(&self) -> bool {
        matches!(self.terrain, Terrain::Listed | Terrain::Unknown)
    }

    fn hints(&self) -> &FileHints {
        let is_image = self.terrain == Terrain::Image;
        self.hints
            .get_or_init(|| FileHints::new(self.root, self.counter.detail, is_image))
    }

    fn visit(&mut self, value: Json<'t>, meaning: Meaning) {
        if let Some(payload) = self.payload(value, meaning) {
            let cost = self.counter.file(&payload, self.hints());
            self.files.get_or_insert_default().add(cost);
        } else if value.is_object() || value.is_array() {
            for item in value.items() {
                if !self.is_claimed(item) {
                    self.visit(item, meaning);
                }
            }
            for (key, inner) in value.members() {
                if !self.is_claimed(inner) {
                    self.member(value, &key.text(), inner, meaning);
                }
            }
        } else {
            self.scalar(value, meaning);
        }
    }

    fn member(&mut self, object: Json<'t>, key: &str, value: Json<'t>, outer: Meaning) {
        let is_json = self.is_shown_as_json();
        // Deep in a server's result, an `id` or a `status` is data that the model reads.
        let is_data = is_json && object.node() != self.root.node();
        if !is_data && self.terrain != Terrain::Field && self.counter.unsent.contains(&key) {
            return;
        }
        let meaning = match meaning(key) {
            Meaning::Label | Meaning::Id | Meaning::Unsent if self.terrain == Terrain::Field => {
                Meaning::Text
            }
            Meaning::Label if !is_json && is_short(value) => return,
            Meaning::Id | Meaning::Reference
                if self.terrain == Terrain::Unknown && value.span().len() > LONGEST_LABEL =>
            {
                Meaning::Text
            }
            Meaning::Id if !is_data && is_short(value) => return,
            Meaning::Unsent if !is_json => return,
            Meaning::Payload if self.terrain == Terrain::Thought => Meaning::Sealed,
            Meaning::Text if self.terrain == Terrain::Attachment && key == "text" => {
                Meaning::Payload
            }
            _ if outer == Meaning::Sealed => outer,
            meaning => meaning,
        };
        if value.is_null() {
            return;
        }
        self.has_reference |= match meaning {
            // Elsewhere, it is a citation that names a file without bringing it in.
            Meaning::Reference => is_json && !is_data,
            _ => self.terrain != Terrain::Unknown && is_absent_media(key, value),
        };
        let before = self.text.len();
        self.visit(value, meaning);
        if is_json
            || (self.text.len() > before && matches!(self.terrain, Terrain::Rest | Terrain::Field))
        {
            self.text.extend(["\"", key, "\":"]);
        }
    }

    fn payload(&self, value: Json<'t>, meaning: Meaning) -> Option<Payload> {
        match self.terrain {
            _ if meaning == Meaning::Sealed => None,
            Terrain::Image | Terrain::Attachment if meaning == Meaning::Payload => {
                Payload::declared(value)
            }
            Terrain::Listed if meaning == Meaning::Payload => {
                Payload::evident(value).or_else(|| Payload::encoded_text(value))
            }
            _ => Payload::evident(value),
        }
    }

    fn scalar(&mut self, value: Json, meaning: Meaning) {
        let text = value.text();
        let is_word = || value.is_string() && !text.contains(' ');
        match meaning {
            Meaning::Sealed if self.terrain != Terrain::Unknown && is_word() => {
                let framing = &self.counter.tariff.framing;
                let characters = (text.len() as u64).saturating_sub(framing.seal);
                self.sealed += (characters * framing.sealed).div_ceil(100);
            }
            Meaning::Payload | Meaning::Reference if self.is_file() => {}
            _ if self.is_shown_as_json() => self.text.extend(["\"", &text, "\","]),
            _ if text.is_empty() || matches!(value.raw(), "null" | "false") => {}
            _ => self.text.extend([&text, "\n"]),
        }
    }
}

/// Whether it is a word or a few, as an id or a label is.
fn is_short(value: Json) -> bool {
    let mut pieces = value.items().chain((!value.is_array()).then_some(value));
    let length = pieces.try_fold(0, |sum, it| {
        (!it.is_object() && !it.is_array()).then(|| sum + it.text_len())
    });
    length.is_some_and(|it| it <= LONGEST_LABEL)
}
