//! Tells which message of the input each message of an output is: by what the target's shim knows
//! of identity, then by marker, and then by content and position. The last is only a guess.

mod matching;

use std::mem::take;

use foldhash::HashMap;
use trimcheck_cases::{CallId, Entry};
use trimcheck_formats::{Gist, History};
use trimcheck_json::Json;
use trimcheck_oracle::{self as oracle, Adjacency, Message, Origin, Role};

use crate::conversation::Conversation;
use matching::Matching;

/// For entries that a Rust function returned.
pub(crate) fn by_marker(input: &[Entry], output: &[Entry]) -> Vec<Origin> {
    let places: HashMap<u32, usize> = input
        .iter()
        .enumerate()
        .map(|(at, entry)| (entry.marker, at))
        .collect();
    let origin = |entry: &Entry| match places.get(&entry.marker) {
        Some(&at) if input[at] == *entry => Origin::Same(at),
        Some(&at) => Origin::Edited(at),
        None => Origin::New,
    };
    output.iter().map(origin).collect()
}

/// An input or an output, and its messages as they were read.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a, 't> {
    pub conversation: &'a Conversation,
    /// Only in a format.
    pub history: Option<&'a History<'t>>,
    pub shapes: &'a [Message<CallId>],
}

impl<'a, 't> Side<'a, 't> {
    pub fn new(
        conversation: &'a Conversation,
        history: &'a Option<History<'t>>,
        shapes: &'a [Message<CallId>],
    ) -> Self {
        let history = history.as_ref();
        Self {
            conversation,
            history,
            shapes,
        }
    }

    pub fn json(self, at: usize) -> Option<Json<'a>> {
        self.conversation.list.as_ref()?.message(at)
    }

    /// How much a message says, in a measure that holds only between the two sides of one call.
    pub fn bulk(self, at: usize) -> u64 {
        match self.history {
            Some(history) => history.content_chars(at) as u64,
            None if self.conversation.entries[at].traits.empty => 0,
            None => self.conversation.entries[at].cost.saturating_add(1),
        }
    }

    pub fn is_empty(self, at: usize) -> bool {
        self.shapes[at].calls.is_empty() && self.bulk(at) == 0
    }

    pub fn empties(self) -> Vec<usize> {
        (0..self.shapes.len())
            .filter(|&at| self.is_empty(at))
            .collect()
    }

    fn is_prompt(self, at: usize) -> bool {
        self.shapes[..=at].iter().all(|it| it.role == Role::System)
    }

    fn text(self, at: usize) -> String {
        self.history
            .map(|it| it.texts(at).concat())
            .unwrap_or_default()
    }

    /// The messages with a result that has no call, or is its call's second.
    fn stray_results(self) -> Vec<usize> {
        let faults = oracle::check(self.shapes, Adjacency::Free)
            .into_iter()
            .filter_map(|it| it.index);
        faults
            .filter(|&at| !self.shapes[at].results.is_empty())
            .collect()
    }

    fn gist(self, at: usize) -> Option<Gist> {
        self.history.map(|history| history.gist(at))
    }

    fn markers(self) -> Vec<Option<Marker>> {
        self.conversation.messages().map(marker_in).collect()
    }
}

/// What is known of where an output's messages came from.
pub(crate) enum Identity {
    Origins(Vec<Origin>),
    /// For as many as are known, the index in the input. They may have been edited.
    Sources(Vec<Option<usize>>),
}

impl Identity {
    /// The indices of the input's messages, if the output is known to be those as they were.
    pub fn selection(&self) -> Option<Vec<usize>> {
        let Self::Origins(origins) = self else {
            return None;
        };
        let same = |&origin: &Origin| origin.source().filter(|&at| origin == Origin::Same(at));
        origins.iter().map(same).collect()
    }

    /// Each message's origin, and whether that is a guess.
    pub fn origins(self, input: Side, output: Side, summarizes: bool) -> (Vec<Origin>, Vec<bool>) {
        let (mut sources, mut guessed) = match self {
            Self::Origins(origins) => return (origins, vec![false; output.shapes.len()]),
            Self::Sources(sources) => (sources, vec![false; output.shapes.len()]),
        };
        sources.resize(guessed.len(), None);
        // A result is what it says, so one that was given another's text is that other.
        let marker = |side: Side, at| {
            side.conversation
                .json(at)
                .and_then(marker_in)
                .filter(|it| it.leads)
                .map(|it| it.number)
        };
        for (at, source) in sources.iter_mut().enumerate() {
            let is_other = |&source: &usize| {
                marker(input, source)
                    .zip(marker(output, at))
                    .is_some_and(|(old, new)| old != new)
            };
            source.take_if(|source| !output.shapes[at].results.is_empty() && is_other(source));
        }
        if sources.contains(&None) {
            Matching::new(input, output, &mut sources, &mut guessed).run(summarizes);
        }
        let origin = |(at, source): (usize, Option<usize>)| {
            let is_same = |source| {
                output.conversation.json(at) == input.conversation.json(source)
                    || output.gist(at) == input.gist(source)
            };
            match source {
                Some(source) if is_same(source) => Origin::Same(source),
                Some(source) => Origin::Edited(source),
                None => Origin::New,
            }
        };
        (
            sources.into_iter().enumerate().map(origin).collect(),
            guessed,
        )
    }
}

/// The outlines of messages that came as JSON: what was read, and what they inherit from `input`.
pub(crate) fn outlines(
    input: Side,
    output: Side,
    origins: &[Origin],
    mut expects_summary: bool,
) -> Vec<Entry> {
    let outline = |(at, shape): (usize, &Message<CallId>)| {
        let cost = output
            .conversation
            .list
            .as_ref()
            .map_or(1, |list| list.cost(at));
        let Some(source) = origins[at].source() else {
            let mut entry = Entry::new(shape.clone());
            entry.cost = cost;
            if counts(shape) == (0, 0) && take(&mut expects_summary) {
                entry.shape.role = Role::Summary;
            }
            return entry;
        };
        let mut entry = input.conversation.entries[source].clone();
        // Metadata and longer ids are nothing that the target is expected to count.
        let has_grown = cost > entry.cost && output.bulk(at) > input.bulk(source);
        entry.cost = if has_grown {
            cost
        } else {
            cost.min(entry.cost)
        };
        // Over many turns, a real id must keep the name that it has in the whole transcript.
        if counts(shape) != counts(&entry.shape) {
            entry.shape = shape.clone();
        }
        entry
    };
    output.shapes.iter().enumerate().map(outline).collect()
}

fn counts(shape: &Message<CallId>) -> (usize, usize) {
    (shape.calls.len(), shape.results.len())
}

/// The first `[m7]` of a message.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    pub number: u32,
    /// A string begins with it, so it is more likely the message's own than a quotation.
    leads: bool,
}

pub(crate) fn marker_in(json: &str) -> Option<Marker> {
    json.match_indices("[m").find_map(|(at, _)| {
        let (digits, _) =
            json[at + 2..].split_once(|character: char| !character.is_ascii_digit())?;
        let closed = json[at + 2 + digits.len()..].starts_with(']');
        Some(Marker {
            number: digits.parse().ok().filter(|_| closed)?,
            leads: json[..at].ends_with('"'),
        })
    })
}
