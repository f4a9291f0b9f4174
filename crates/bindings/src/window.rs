//! Reads the caller's messages from the end, and only as far as a trim needs them.

use std::ops::Range;

use trimcheck_formats::core::{Error as CutError, Role, Strategy};
use trimcheck_formats::{
    self as formats, Action, Budget, Change, Clues, Document, EditError, Edited, History, Settings,
    TrimOptions,
};
use trimcheck_json::Json;

use crate::error::CallError;
use crate::options::{Options, to_usize};

/// A list as short as this is read whole, and so are the first messages of a longer one.
const FEW: usize = 32;
/// A guess that errs high, so that the first try usually holds all that is kept.
const BYTES_A_TOKEN: u64 = 8;

/// The caller's list.
pub trait Messages {
    /// How many it has.
    fn size(&self) -> usize;

    /// Each of these messages as JSON.
    fn write(&mut self, range: Range<usize>) -> Result<Vec<String>, CallError>;

    /// The last of these messages that has a clue. Nothing else of them need be looked at.
    fn find(&mut self, range: Range<usize>, clues: &Clues) -> Result<Option<usize>, CallError>;
}

/// All of a request but its messages.
pub(crate) struct Surroundings<'t> {
    request: Option<Document<'static>>,
    system: Option<Json<'t>>,
    tools: Option<Json<'t>>,
    settings: Settings,
}

impl<'t> Surroundings<'t> {
    pub fn of(options: &Options<'t>) -> Result<Self, CallError> {
        let request = options
            .get("request")
            .map(|it| Document::without_list(it.raw()));
        let request = request.transpose();
        Ok(Self {
            request: request.map_err(|error| options.invalid("request", error.cause))?,
            system: options.get("system"),
            tools: options.get("tools"),
            settings: options.settings()?,
        })
    }

    pub fn are_empty(&self) -> bool {
        self.request.is_none() && self.system.is_none() && self.tools.is_none()
    }

    pub fn around(&self, list: String) -> Result<Document<'static>, CallError> {
        Ok(match &self.request {
            Some(request) => request.around(list)?,
            None => Document::from_list(list)?,
        })
    }

    pub fn history<'d>(&self, document: &'d Document) -> Result<History<'d>, CallError>
    where
        't: 'd,
    {
        Ok(document
            .history(&self.settings)?
            .sent_with(self.system, self.tools))
    }
}

/// The messages that have been read.
pub(crate) struct Window {
    pub document: Document<'static>,
    /// Of each, in the caller's list.
    indices: Vec<usize>,
}

impl Window {
    fn new(document: Document<'static>, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let indices = ranges.into_iter().flatten().collect();
        Self { document, indices }
    }

    /// The index in the caller's list of the message at `position`.
    pub fn index(&self, position: usize) -> usize {
        self.indices[position]
    }

    /// Puts the changes in terms of the caller's list. What was not read is beyond the cut.
    fn widen(&self, changes: &mut Vec<Change>) {
        let mut all = Vec::new();
        for change in changes.drain(..) {
            let end = change.indices.end.min(self.indices.len());
            let runs = runs(&self.indices[change.indices.start.min(end - 1)..end]);
            all.extend(runs.map(|indices| Change {
                indices,
                ..change.clone()
            }));
        }
        let gaps = self.indices.windows(2).map(|pair| pair[0] + 1..pair[1]);
        all.extend(gaps.filter(|gap| !gap.is_empty()).map(|indices| Change {
            action: Action::Dropped,
            indices,
            reason: Change::BEYOND_THE_CUT.into(),
        }));
        all.sort_by_key(|change| change.indices.start);
        all.dedup_by(|next, last| {
            let is_cut = [&*next, &*last]
                .iter()
                .all(|it| it.reason == Change::BEYOND_THE_CUT);
            let goes_on = is_cut && last.indices.end == next.indices.start;
            if goes_on {
                last.indices.end = next.indices.end;
            }
            goes_on
        });
        *changes = all;
    }
}

/// Rising indices as ranges.
pub(crate) fn runs(indices: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let runs = indices.chunk_by(|one, next| one + 1 == *next);
    runs.map(|run| run[0]..run[0] + run.len())
}

/// Has each message written once at most, however often the window grows.
pub(crate) struct Shelf<'a> {
    messages: &'a mut dyn Messages,
    pub surroundings: &'a Surroundings<'a>,
    head: Vec<String>,
    /// From the last message back.
    tail: Vec<String>,
}

impl<'a> Shelf<'a> {
    pub fn new(messages: &'a mut dyn Messages, surroundings: &'a Surroundings) -> Self {
        let (head, tail) = Default::default();
        Self {
            messages,
            surroundings,
            head,
            tail,
        }
    }

    pub fn size(&self) -> usize {
        self.messages.size()
    }

    fn tail_start(&self) -> usize {
        self.size() - self.tail.len()
    }

    fn reach_back(&mut self, start: usize) -> Result<(), CallError> {
        let unread = start.max(self.head.len())..self.tail_start();
        if !unread.is_empty() {
            self.tail
                .extend(self.messages.write(unread)?.into_iter().rev());
        }
        Ok(())
    }

    fn double(&mut self) -> Result<(), CallError> {
        self.reach_back(self.tail_start().saturating_sub(self.tail.len().max(FEW)))
    }

    fn is_all_read(&self) -> bool {
        self.tail_start() == self.head.len()
    }

    fn document(&self, head: &[String], tail: &[String]) -> Result<Document<'static>, CallError> {
        let texts = Vec::from_iter(head.iter().chain(tail.iter().rev()).map(String::as_str));
        self.surroundings.around(format!("[{}]", texts.join(",")))
    }

    pub fn whole(&mut self) -> Result<Window, CallError> {
        self.reach_back(0)?;
        let document = self.document(&self.head, &self.tail)?;
        Ok(Window::new(document, Some(0..self.size())))
    }

    /// The first few messages alone.
    pub fn beginning(&mut self, count: usize) -> Result<Document<'static>, CallError> {
        let unread = self.head.len()..count.min(self.tail_start());
        if !unread.is_empty() {
            self.head.extend(self.messages.write(unread)?);
        }
        self.document(&self.head, &[])
    }

    fn opening_len(&mut self) -> Result<Option<usize>, CallError> {
        for count in [3, 8, FEW] {
            let document = self.beginning(count)?;
            let history = self.surroundings.history(&document).ok();
            if let Some(len) = history.and_then(|it| it.opening_len()) {
                return Ok(Some(len));
            }
        }
        Ok(None)
    }

    /// Gives what [`formats::trim`] gives on the whole list, with origins in the window.
    pub fn trim(
        &mut self,
        budget: Budget,
        options: &TrimOptions,
    ) -> Result<(Window, Edited), CallError> {
        let cut = &options.cut;
        let looks_at_end = cut.strategy == Strategy::Last
            && cut.step == 0
            && (cut.start_on.is_empty() || cut.start_on.contains(&Role::Human))
            && cut.pins.iter().all(|&pin| pin < self.size());
        if looks_at_end
            && self.size() > FEW
            && let Some(opening) = self.opening_len()?
        {
            let pins = cut.pins.iter().filter(|&&pin| pin >= opening);
            self.reach_back(pins.min().copied().unwrap_or(self.size()))?;
            self.read_enough_for(budget)?;
            while !self.is_all_read() {
                match self.trim_around_gap(opening, budget, options)? {
                    Some(found) => return Ok(found),
                    None => self.double()?,
                }
            }
        }
        let window = self.whole()?;
        let edited = formats::trim(
            &self.surroundings.history(&window.document)?,
            budget,
            options,
        )?;
        Ok((window, edited))
    }

    /// A trim of these messages alone.
    pub fn trim_among(
        &mut self,
        ranges: &[Range<usize>],
        budget: Budget,
        options: &TrimOptions,
    ) -> Result<(Window, Edited), CallError> {
        let mut texts = Vec::new();
        for range in ranges {
            texts.extend(self.messages.write(range.clone())?);
        }
        let window = Window::new(self.document(&texts, &[])?, ranges.iter().cloned());
        let edited = formats::trim(
            &self.surroundings.history(&window.document)?,
            budget,
            options,
        )?;
        Ok((window, edited))
    }

    fn read_enough_for(&mut self, budget: Budget) -> Result<(), CallError> {
        let tokens = match budget {
            Budget::Tokens(tokens) => tokens,
            Budget::Messages(count) => {
                return self.reach_back((self.size() - FEW).saturating_sub(to_usize(count)));
            }
        };
        let wanted = to_usize(tokens.saturating_mul(BYTES_A_TOKEN)).max(1);
        let mut bytes: usize = self.tail.iter().map(String::len).sum();
        while bytes < wanted && !self.is_all_read() {
            let read = self.tail.len();
            self.reach_back(self.tail_start().saturating_sub(FEW.max(read / 8)))?;
            bytes += self.tail[read..].iter().map(String::len).sum::<usize>();
        }
        Ok(())
    }

    /// The opening, the message that opened the turn in which the tail starts, and the tail, with
    /// the position of that. It starts with a step, since half an exchange would look like a fault.
    fn window_from_a_step(&mut self, opening: usize) -> Result<Option<(Window, usize)>, CallError> {
        let all = self.document(&self.head[..opening], &self.tail)?;
        let Ok(history) = self.surroundings.history(&all) else {
            return Ok(None);
        };
        let mut head = self.head[..opening].to_vec();
        let mut indices = Vec::from_iter(0..opening);
        let early = || 1..self.tail.len() / 2;
        let skipped = match early().find(|&nth| history.opens_turn(opening + nth)) {
            Some(skipped) => skipped,
            None => {
                let step = early().find(|&nth| history.opens_step(opening + nth));
                let Some((skipped, clues)) =
                    step.zip(history.clues_to_humans(self.is_format_named()))
                else {
                    return Ok(None);
                };
                let unread = opening..self.tail_start() + skipped;
                if let Some(opener) = self.messages.find(unread, &clues)? {
                    let pair = self.messages.write(opener..opener + 2)?;
                    let document = self.document(&[&head[..], &pair[..]].concat(), &[])?;
                    let stands_alone =
                        |it: History| it.opens_turn(opening) && it.opens_step(opening + 1);
                    if !self.surroundings.history(&document).is_ok_and(stands_alone) {
                        return Ok(None);
                    }
                    head.extend(pair.into_iter().next());
                    indices.push(opener);
                }
                skipped
            }
        };
        let document = self.document(&head, &self.tail[..self.tail.len() - skipped])?;
        indices.extend(self.tail_start() + skipped..self.size());
        Ok(Some((Window { document, indices }, head.len())))
    }

    fn is_format_named(&self) -> bool {
        self.surroundings.settings.format.is_some()
    }

    /// Nothing if the answer may depend on the gap. So may a failure, and its indices do.
    fn trim_around_gap(
        &mut self,
        opening: usize,
        budget: Budget,
        options: &TrimOptions,
    ) -> Result<Option<(Window, Edited)>, CallError> {
        let Some((window, tail)) = self.window_from_a_step(opening)? else {
            return Ok(None);
        };
        let mut options = options.clone();
        for pin in &mut options.cut.pins {
            let Ok(position) = window.indices.binary_search(pin) else {
                return Ok(None);
            };
            *pin = position;
        }
        let Ok(history) = self.surroundings.history(&window.document) else {
            return Ok(None);
        };
        // A refusal is as sure as the smallest output is.
        let (found, refusal) = match formats::trim(&history, budget, &options) {
            Err(refusal @ EditError::Cut(CutError::CannotFit { needed, .. })) => (
                formats::trim(&history, budget.with(needed), &options),
                Some(refusal),
            ),
            found => (found, None),
        };
        let Ok(mut edited) = found else {
            return Ok(None);
        };
        let kept = edited.origins.iter().flatten().filter(|&&it| it >= tail);
        let first = kept.min().copied().unwrap_or(tail);
        let cut = edited
            .changes
            .iter()
            .filter(|it| it.reason == Change::BEYOND_THE_CUT);
        let cut = cut.flat_map(|it| it.indices.start.max(tail)..it.indices.end.min(first));
        if !history.breaks_cleanly(cut) {
            return Ok(None);
        }
        let clues = history.clues_to_pins(self.is_format_named());
        if !clues.keys.is_empty()
            && let Some(index) = self.messages.find(opening..window.index(tail), &clues)?
        {
            return self.reach_back(index).map(|()| None);
        }
        window.widen(&mut edited.changes);
        refusal.map_or(Ok(Some((window, edited))), |it| Err(it.into()))
    }
}
