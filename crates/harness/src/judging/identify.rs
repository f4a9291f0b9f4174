//! Tells which message of the input each message of an output is.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;
use trimcheck_cases::{CallId, Entry};
use trimcheck_oracle::{Message, Origin, Role};

type Shapes<'a> = &'a [Message<CallId>];

/// For entries that a Rust function returned.
pub(super) fn by_marker(input: &[Entry], output: &[Entry]) -> Vec<Origin> {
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

/// For JSON: by equal values first, then by marker, and then by call ids.
pub(super) fn by_content(
    (input, input_shapes): (&[Entry], Shapes),
    (output, output_shapes): (&[Entry], Shapes),
    summarizes: bool,
) -> Vec<Origin> {
    let json = |entry: &Entry| entry.verbatim.clone().unwrap_or_default();
    // Half a surrogate pair is JSON that has no `Value`. It then equals only its own spelling.
    let value = |entry| serde_json::from_str::<Value>(&json(entry)).map_err(|_| json(entry));
    let mut matching = Matching {
        input: input_shapes,
        output: output_shapes,
        origins: vec![Origin::New; output.len()],
        claimed: vec![false; input.len()],
    };
    matching.equals(input.iter().map(value), output.iter().map(value));
    if matching.origins.contains(&Origin::New) {
        let markers = |entries: &[Entry]| {
            entries
                .iter()
                .map(|entry| marker_in(&json(entry)))
                .collect::<Vec<_>>()
        };
        matching.edits(&markers(input), &markers(output), summarizes);
    }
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
    origins: Vec<Origin>,
    claimed: Vec<bool>,
}

impl Matching<'_> {
    /// Equal messages are told apart in the way that is kindest to the target: in order, and each
    /// result with its own call.
    fn equals<V: Eq + Hash>(
        &mut self,
        input: impl Iterator<Item = V>,
        output: impl Iterator<Item = V>,
    ) {
        let mut places: HashMap<V, Vec<usize>> = HashMap::new();
        input
            .enumerate()
            .for_each(|(at, value)| places.entry(value).or_default().push(at));
        let twins: Vec<&[usize]> = output
            .map(|value| places.get(&value).map_or(&[][..], Vec::as_slice))
            .collect();
        let mut before = usize::MAX;
        for (at, twins) in twins.iter().enumerate().rev() {
            let (earlier, later) = twins.split_at(twins.partition_point(|&twin| twin < before));
            let free = earlier
                .iter()
                .rev()
                .chain(later)
                .find(|&&twin| !self.claimed[twin]);
            if let Some(&source) = free.or(twins.last()) {
                self.claim(at, Origin::Same(source));
                before = if self.output[at].results.is_empty() {
                    source
                } else {
                    before
                };
            }
        }
        for (at, twins) in twins
            .iter()
            .enumerate()
            .filter(|(_, twins)| twins.len() > 1)
        {
            let (Some(call), Some(now)) = (self.source_of_call(at), self.origins[at].source())
            else {
                continue;
            };
            let own = twins
                .iter()
                .find(|&&twin| call_of(self.input, twin) == Some(call));
            if let Some(&own) = own.filter(|_| call_of(self.input, now) != Some(call)) {
                let holder = self
                    .origins
                    .iter()
                    .position(|&origin| origin == Origin::Same(own));
                self.claimed[now] = false;
                holder
                    .into_iter()
                    .for_each(|holder| self.claim(holder, Origin::Same(now)));
                self.claim(at, Origin::Same(own));
            }
        }
    }

    fn edits(
        &mut self,
        input_markers: &[Option<(u32, bool)>],
        output_markers: &[Option<(u32, bool)>],
        summarizes: bool,
    ) {
        let mut marked = HashMap::new();
        for (at, marker) in input_markers.iter().enumerate() {
            marked.extend(marker.map(|(marker, _)| (marker, at)));
        }
        let by_marker = |at: usize| marked.get(&output_markers[at]?.0).copied();
        let summary = if summarizes {
            self.likeliest_summary(output_markers, by_marker)
        } else {
            None
        };
        // Results go last, since an edited one is known by its call.
        for has_results in [false, true] {
            for at in (0..self.output.len()).rev() {
                let message = &self.output[at];
                if self.origins[at] != Origin::New
                    || Some(at) == summary
                    || message.results.is_empty() == has_results
                {
                    continue;
                }
                let is_free = |&source: &usize| !self.claimed[source];
                let source = by_marker(at).filter(|source| {
                    is_free(source) && self.input[*source].results.is_empty() != has_results
                });
                let source = source.or_else(|| match self.source_of_call(at) {
                    Some(call) => (call..self.input.len())
                        .filter(|&source| self.input[source].results.contains(&message.results[0]))
                        .find(|source| {
                            is_free(source) && call_of(self.input, *source) == Some(call)
                        }),
                    None => self.gap(at).filter(is_free).rfind(|&source| {
                        let old = &self.input[source];
                        let shares_id = old.calls.iter().any(|id| message.calls.contains(id))
                            || old.results.iter().any(|id| message.results.contains(id));
                        let is_unmarked_text = input_markers[source].is_none()
                            && message.calls.is_empty()
                            && !has_results;
                        old.role == message.role && (shares_id || is_unmarked_text)
                    }),
                });
                source
                    .into_iter()
                    .for_each(|source| self.claim(at, Origin::Edited(source)));
            }
        }
    }

    /// A summary may quote what it replaces, markers and all, so it is set aside first.
    fn likeliest_summary(
        &self,
        markers: &[Option<(u32, bool)>],
        by_marker: impl Fn(usize) -> Option<usize>,
    ) -> Option<usize> {
        let is_edited_prompt = |at: usize| {
            markers[at].is_some_and(|(_, leads)| leads)
                && by_marker(at).is_some_and(|it| self.input[it].role == Role::System)
        };
        let mut texts = (0..self.output.len()).filter(|&at| {
            let message = &self.output[at];
            self.origins[at] == Origin::New
                && message.calls.is_empty()
                && message.results.is_empty()
                && !is_edited_prompt(at)
        });
        let first = texts
            .clone()
            .next()
            .filter(|_| self.output.len() < self.input.len());
        texts
            .find(|&at| markers[at].is_none_or(|(_, leads)| !leads))
            .or(first)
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

    fn claim(&mut self, at: usize, origin: Origin) {
        self.origins[at] = origin;
        origin
            .source()
            .into_iter()
            .for_each(|source| self.claimed[source] = true);
    }
}
