//! Decides how much text each message may keep when a trim shortens.

use foldhash::HashMap;
use trimcheck_core::Error;
use trimcheck_oracle::Role;

use super::editor::{Editor, Edits};
use super::select::{Selector, TrimmedViews};
use super::snip::{SMALLEST_CAP, Snip, largest};
use super::{Action, Change};
use crate::count::{Counter, Tally};
use crate::history::{History, Kind, ReadPart};

/// A result is oversized if it takes more than one part in this many of the budget.
const RESULT_SHARE: u64 = 4;

/// The most tokens that any one piece of text may keep.
#[derive(Clone, Copy)]
struct Caps {
    results: u64,
    /// Text and arguments. Lowered only if the essentials cannot fit otherwise.
    rest: u64,
    /// The text of messages that can only be kept in part, at the cut.
    boundary: u64,
}

struct Piece<'t> {
    snip: Snip<'t>,
    is_result: bool,
    tokens: u64,
    /// The fewest tokens that it can be cut to.
    floor: u64,
}

pub(super) struct Shortener<'c, 'h, 't> {
    history: &'h History<'t>,
    counter: &'c Counter<'h, 't>,
    measured: HashMap<usize, (Tally, Vec<Piece<'t>>)>,
    caps: Caps,
    /// The messages that fit without the boundary cap. Empty until those are known.
    inside: Vec<usize>,
}

impl Caps {
    fn of(self, piece: &Piece, at_boundary: bool) -> u64 {
        let cap = match piece.snip {
            _ if piece.is_result => self.results,
            Snip::Text(_) if at_boundary => self.boundary.min(self.rest),
            _ => self.rest,
        };
        cap.max(piece.floor).min(piece.tokens)
    }
}

impl<'c, 'h, 't> Shortener<'c, 'h, 't> {
    pub fn new(history: &'h History<'t>, counter: &'c Counter<'h, 't>) -> Self {
        let caps = Caps {
            results: u64::MAX,
            rest: u64::MAX,
            boundary: u64::MAX,
        };
        Self {
            history,
            counter,
            measured: HashMap::default(),
            caps,
            inside: Vec::new(),
        }
    }

    fn cost(&mut self, index: usize, caps: Caps) -> u64 {
        let (history, counter) = (self.history, self.counter);
        let (whole, pieces) = self.measured.entry(index).or_insert_with(|| {
            (
                counter.tally(index, |_| true),
                pieces(history, counter, index),
            )
        });
        let at_boundary = self.inside.binary_search(&index).is_err();
        let mut tally = *whole;
        tally.text -= pieces
            .iter()
            .map(|piece| piece.tokens - caps.of(piece, at_boundary))
            .sum::<u64>();
        counter.total(tally)
    }

    fn try_caps<'s>(
        &mut self,
        selector: &'s Selector,
        caps: Caps,
    ) -> Result<TrimmedViews<'s>, Error> {
        selector.select(|index| self.cost(index, caps))
    }

    pub fn select<'s>(&mut self, selector: &'s Selector) -> Result<TrimmedViews<'s>, Error> {
        let budget = selector.budget;
        let mut caps = Caps {
            results: self
                .counter
                .unscaled(budget / RESULT_SHARE)
                .max(SMALLEST_CAP),
            ..self.caps
        };
        if self.try_caps(selector, caps).is_err() {
            let results = largest(SMALLEST_CAP, caps.results, |results| {
                self.try_caps(selector, Caps { results, ..caps }).is_ok()
            });
            caps.results = results.unwrap_or(SMALLEST_CAP);
            if results.is_none() {
                let rest = largest(SMALLEST_CAP, budget, |rest| {
                    self.try_caps(selector, Caps { rest, ..caps }).is_ok()
                });
                caps.rest = rest.unwrap_or(SMALLEST_CAP);
            }
        }
        let mut trimmed = self.try_caps(selector, caps)?;

        // The room that is left goes back to the results, and then to the message at the cut.
        let kept: Vec<usize> = trimmed.kept().collect();
        let fits = |results| {
            kept.iter()
                .map(|&index| self.cost(index, Caps { results, ..caps }))
                .sum::<u64>()
                <= budget
        };
        caps.results = largest(caps.results, budget, fits).unwrap_or(caps.results);
        self.inside = kept;
        let count = self.inside.len();
        let gains = |boundary| {
            self.try_caps(selector, Caps { boundary, ..caps })
                .is_ok_and(|larger| larger.kept().count() > count)
        };
        if let Some(boundary) = largest(SMALLEST_CAP, budget, gains) {
            caps.boundary = boundary;
            trimmed = self.try_caps(selector, caps)?;
        }
        self.caps = caps;
        Ok(trimmed)
    }

    /// The edits to `output`, which holds the messages `kept`, unchanged so far.
    pub fn edits(&self, output: &History, kept: impl Iterator<Item = usize>) -> Option<Edits> {
        let mut editor = Editor::new(output);
        for (position, index) in kept.enumerate() {
            let at_boundary = self.inside.binary_search(&index).is_err();
            for piece in self
                .measured
                .get(&index)
                .into_iter()
                .flat_map(|(_, pieces)| pieces)
            {
                let cap = self.caps.of(piece, at_boundary);
                if cap < piece.tokens {
                    editor
                        .rewrite(position)
                        .replace(piece.snip.value(), piece.snip.within(cap, self.counter));
                    let what = if piece.is_result {
                        "a result"
                    } else {
                        piece.snip.what()
                    };
                    editor.note(
                        Action::Edited,
                        position,
                        format!(
                            "{} {what} from {} tokens to at most {cap}",
                            Change::SHORTENED,
                            piece.tokens
                        ),
                    );
                }
            }
        }
        editor.finish()
    }
}

/// What can be cut in a message. System messages and whatever is signed stay whole.
fn pieces<'t>(history: &History<'t>, counter: &Counter, index: usize) -> Vec<Piece<'t>> {
    if history.role(index) == Some(Role::System) {
        return Vec::new();
    }
    // A call that is spelled twice would then disagree with itself.
    let is_mirrored = history.holds(index, Kind::Mirror);
    let piece = |part: &ReadPart<'t>| {
        let body = part.body()?;
        let snip = match part.kind {
            Kind::Text if body.is_string() && !part.block.has("citations") => Snip::Text(body),
            Kind::Data if part.nested => Snip::Data(body),
            Kind::Call if !is_mirrored => Snip::Arguments(body),
            _ => return None,
        };
        let tokens = counter.value(body);
        (tokens > SMALLEST_CAP).then(|| Piece {
            snip,
            is_result: part.nested,
            tokens,
            floor: snip.floor(counter),
        })
    };
    history.parts_of(index).iter().filter_map(piece).collect()
}
