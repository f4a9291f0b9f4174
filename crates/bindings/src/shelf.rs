//! Reads the caller's messages from the end, and only as far as a trim needs them.

use std::ops::Range;

use trimcheck_formats::core::{Error as CutError, Role, Strategy};
use trimcheck_formats::{
    self as formats, Budget, Change, Clues, Document, EditError, Edited, History, TrimOptions,
};

use crate::error::CallError;
use crate::options::to_usize;
use crate::surroundings::Surroundings;
use crate::window::Window;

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

/// Keeps the two ends that it has had written, so that a window grows without writing them again.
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
        self.trim_all_of(window, budget, options)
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
        self.trim_all_of(window, budget, options)
    }

    fn trim_all_of(
        &self,
        window: Window,
        budget: Budget,
        options: &TrimOptions,
    ) -> Result<(Window, Edited), CallError> {
        let history = self.surroundings.history(&window.document)?;
        let edited = formats::trim(&history, budget, options)?;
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
                    step.zip(history.clues_to_humans(self.surroundings.is_format_named()))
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
        let clues = history.clues_to_pins(self.surroundings.is_format_named());
        if !clues.keys.is_empty()
            && let Some(index) = self.messages.find(opening..window.index(tail), &clues)?
        {
            return self.reach_back(index).map(|()| None);
        }
        window.widen(&mut edited.changes);
        refusal.map_or(Ok(Some((window, edited))), |it| Err(it.into()))
    }
}
