//! Tells which message of the input each message of an output is.

use std::collections::HashMap;
use std::mem::take;

use serde_json::Value;
use trimcheck_cases::{CallId, Entry};
use trimcheck_oracle::{Message, Origin, Role};

use crate::conversation::{Conversation, List};

type Shapes<'a> = &'a [Message<CallId>];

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

/// A conversation, and its messages as they were read.
type Side<'a> = (&'a Conversation, Shapes<'a>);

/// What is known of where an output's messages came from.
pub(crate) enum Identity {
    Origins(Vec<Origin>),
    /// For each, its index in the input, or `None` for a new one. It may have been edited.
    Sources(Vec<Option<usize>>),
    Unknown,
}

impl Identity {
    pub fn origins(self, input: Side, output: Side, summarizes: bool) -> Vec<Origin> {
        let origin =
            |at, source| match output.0.json(at).map(value) == input.0.json(source).map(value) {
                true => Origin::Same(source),
                false => Origin::Edited(source),
            };
        match self {
            Self::Origins(origins) => origins,
            Self::Sources(sources) => (0..output.1.len())
                .map(|at| sources.get(at).copied().flatten().map(|it| origin(at, it)))
                .map(|origin| origin.unwrap_or(Origin::New))
                .collect(),
            Self::Unknown => by_content(input, output, summarizes),
        }
    }
}

/// The outlines of messages that came as JSON: what was read, and what they inherit from `input`.
pub(crate) fn outlines(
    input: &Conversation,
    list: &List,
    (shapes, origins): (Shapes, &[Origin]),
    mut expects_summary: bool,
) -> Vec<Entry> {
    let counts = |shape: &Message<CallId>| (shape.calls.len(), shape.results.len());
    let outline = |(at, shape): (usize, &Message<CallId>)| {
        let source = origins[at].source().map(|at| input.entries[at].clone());
        let mut entry = source.unwrap_or_else(|| Entry::new(shape.clone()));
        entry.cost = list.cost(at);
        // Over many turns, a real id must keep the name that it has in the whole transcript.
        if counts(shape) != counts(&entry.shape) {
            entry.shape = shape.clone();
        }
        if origins[at] == Origin::New && counts(shape) == (0, 0) && take(&mut expects_summary) {
            entry.shape.role = Role::Summary;
        }
        entry
    };
    shapes.iter().enumerate().map(outline).collect()
}

/// Half a surrogate pair is JSON that has no `Value`. It then equals only its own spelling.
fn value(json: &str) -> Result<Value, &str> {
    serde_json::from_str(json).map_err(|_| json)
}

/// By equal values first, then by marker, and then by call ids. Where that leaves a choice, it is
/// made in the target's favour.
fn by_content(input: Side, output: Side, summarizes: bool) -> Vec<Origin> {
    let mut places: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, json) in input.0.messages().enumerate() {
        places.entry(value(json)).or_default().push(at);
    }
    let equals = |json| places.get(&value(json)).map_or(&[][..], Vec::as_slice);
    let input_markers: Vec<_> = input.0.messages().map(marker_in).collect();
    let mut matching = Matching {
        input: input.1,
        output: output.1,
        equals: output.0.messages().map(equals).collect(),
        marked: input_markers
            .iter()
            .enumerate()
            .filter_map(|(at, marker)| Some((marker.as_ref()?.0, at)))
            .collect(),
        input_markers,
        output_markers: output.0.messages().map(marker_in).collect(),
        origins: vec![Origin::New; output.1.len()],
        claimed: vec![false; input.1.len()],
    };
    // Results go last, since they are known by their calls.
    matching.others(summarizes);
    matching.results();
    matching.origins
}

/// The first `[m7]`, and whether a string begins with it.
fn marker_in(json: &str) -> Option<(u32, bool)> {
    json.match_indices("[m").find_map(|(at, _)| {
        let (digits, _) =
            json[at + 2..].split_once(|character: char| !character.is_ascii_digit())?;
        let closed = json[at + 2 + digits.len()..].starts_with(']');
        Some((
            digits.parse().ok().filter(|_| closed)?,
            json[..at].ends_with('"'),
        ))
    })
}

/// The message that holds the call of this message's first result.
fn call_of(shapes: Shapes, at: usize) -> Option<usize> {
    let id = shapes[at].results.first()?;
    shapes[..at]
        .iter()
        .rposition(|message| message.calls.contains(id))
}

struct Matching<'a> {
    input: Shapes<'a>,
    output: Shapes<'a>,
    /// For each message of the output, those of the input that equal it.
    equals: Vec<&'a [usize]>,
    /// Where in the input each marker is.
    marked: HashMap<u32, usize>,
    input_markers: Vec<Option<(u32, bool)>>,
    output_markers: Vec<Option<(u32, bool)>>,
    origins: Vec<Origin>,
    claimed: Vec<bool>,
}

impl Matching<'_> {
    fn others(&mut self, summarizes: bool) {
        let others = self.unknown(false);
        // The source of the nearest marked message before each, which an unmarked one must follow.
        let mut after = vec![None; self.output.len()];
        let mut latest = None;
        for &at in &others {
            after[at] = latest;
            if let Some(&source) = self.equals[at].first().filter(|_| self.is_unique(at)) {
                self.claim(at, source);
                latest = Some(source);
            }
        }
        // From the end, each taking the latest that it can, equal messages keep their order.
        let mut before = usize::MAX;
        for &at in others.iter().rev() {
            let earlier =
                self.equals[at][..self.equals[at].partition_point(|&it| it < before)].last();
            if let Some(&source) =
                earlier.filter(|&&it| Some(it) > after[at] && self.origins[at] == Origin::New)
            {
                self.claim(at, source);
            }
            before = self.origins[at].source().unwrap_or(before);
        }
        let summary = summarizes.then(|| self.likeliest_summary()).flatten();
        for at in self
            .unknown(false)
            .into_iter()
            .rev()
            .filter(|&at| Some(at) != summary)
        {
            let source = self
                .any_equal(at)
                .or_else(|| self.by_marker(at))
                .or_else(|| self.by_place(at));
            source.into_iter().for_each(|source| self.claim(at, source));
        }
    }

    fn results(&mut self) {
        for at in self.unknown(true) {
            let own = || {
                self.own_results(at)
                    .find(|source| self.equals[at].binary_search(source).is_ok())
            };
            let unique = || {
                self.equals[at]
                    .first()
                    .copied()
                    .filter(|_| self.is_unique(at))
            };
            let source = unique().or_else(own).or_else(|| self.by_marker(at));
            source.into_iter().for_each(|source| self.claim(at, source));
        }
        // A result that was cleared may equal another that was, and is still its own call's.
        for at in self.unknown(true) {
            let source = self.own_results(at).next();
            source.into_iter().for_each(|source| self.claim(at, source));
        }
        for at in self.unknown(true).into_iter().rev() {
            let source = self.by_place(at).or_else(|| self.any_equal(at));
            source.into_iter().for_each(|source| self.claim(at, source));
        }
    }

    /// The messages of the output, with results or without, that have no origin yet.
    fn unknown(&self, with_results: bool) -> Vec<usize> {
        let is_unknown = |&at: &usize| {
            self.origins[at] == Origin::New && self.output[at].results.is_empty() != with_results
        };
        (0..self.output.len()).filter(is_unknown).collect()
    }

    /// Whether the message has a marker of its own, so that no other can equal it by chance.
    fn is_unique(&self, at: usize) -> bool {
        self.output_markers[at].is_some_and(|(_, leads)| leads)
    }

    /// A free one if there is one. Otherwise the message is a second copy.
    fn any_equal(&self, at: usize) -> Option<usize> {
        let free = self.equals[at]
            .iter()
            .rfind(|&&source| !self.claimed[source]);
        free.or(self.equals[at].last()).copied()
    }

    fn by_marker(&self, at: usize) -> Option<usize> {
        let source = *self.marked.get(&self.output_markers[at]?.0)?;
        let same_kind = self.input[source].results.is_empty() == self.output[at].results.is_empty();
        (same_kind && !self.claimed[source]).then_some(source)
    }

    /// The latest like message of the input between its neighbours.
    fn by_place(&self, at: usize) -> Option<usize> {
        let new = &self.output[at];
        self.gap(at).rfind(|&source| {
            let old = &self.input[source];
            let shares_id = old.calls.iter().any(|id| new.calls.contains(id))
                || old.results.iter().any(|id| new.results.contains(id));
            let is_unmarked_text = self.input_markers[source].is_none()
                && new.calls.is_empty()
                && new.results.is_empty();
            !self.claimed[source] && old.role == new.role && (shares_id || is_unmarked_text)
        })
    }

    /// The free results that this result's call had in the input.
    fn own_results(&self, at: usize) -> impl Iterator<Item = usize> {
        let id = self.output[at].results.first();
        let after_call = self
            .source_of_call(at)
            .map_or(0..0, |call| call + 1..self.input.len());
        (after_call
            .take_while(move |&source| id.is_some_and(|id| !self.input[source].calls.contains(id))))
        .filter(move |&source| {
            !self.claimed[source] && id.is_some_and(|id| self.input[source].results.contains(id))
        })
    }

    /// A summary may quote what it replaces, markers and all, so it is set aside first.
    fn likeliest_summary(&self) -> Option<usize> {
        let is_edited_prompt = |at| {
            self.is_unique(at)
                && self
                    .by_marker(at)
                    .is_some_and(|it| self.input[it].role == Role::System)
        };
        let mut texts = self.unknown(false);
        texts.retain(|&at| self.output[at].calls.is_empty() && !is_edited_prompt(at));
        let first = texts
            .first()
            .copied()
            .filter(|_| self.output.len() < self.input.len());
        texts.into_iter().find(|&at| !self.is_unique(at)).or(first)
    }

    fn source_of_call(&self, at: usize) -> Option<usize> {
        self.origins[call_of(self.output, at)?].source()
    }

    /// The part of the input between the nearest known neighbours of an output message.
    fn gap(&self, at: usize) -> std::ops::Range<usize> {
        let after = self.origins[..at]
            .iter()
            .rev()
            .find_map(|origin| origin.source());
        let before = self.origins[at..].iter().find_map(|origin| origin.source());
        after.map_or(0, |after| after + 1)..before.unwrap_or(self.input.len())
    }

    fn claim(&mut self, at: usize, source: usize) {
        let is_equal = self.equals[at].binary_search(&source).is_ok();
        self.origins[at] = if is_equal {
            Origin::Same(source)
        } else {
            Origin::Edited(source)
        };
        self.claimed[source] = true;
    }
}
