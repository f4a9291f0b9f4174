//! Reads the caller's messages from the end, and only as far as a trim needs them.

use std::ops::Range;

use trimcheck_formats::core::{Error as CutError, Role, Strategy};
use trimcheck_formats::{
    self as formats, Budget, Change, Clues, Counting, Document, EditError, Edited, History,
    TrimOptions,
};

use crate::error::CallError;
use crate::options::to_usize;
use crate::surroundings::Surroundings;
use crate::window::Window;

/// A list as short as this is read whole, and so are the first messages of a longer one.
const FEW: usize = 32;
/// So many messages are read beyond what the budget should hold, and 4% more.
const SPARE: usize = 8;
/// A turn that starts within so many messages is a better start for a window than a step is.
const NEAR: usize = 8;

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

/// A window that leaves out the middle of the list.
struct Gapped {
    window: Window,
    /// The position at which its tail starts.
    tail: usize,
    /// If that is inside a turn, those by which the turn's start was looked for.
    clues: Option<Clues>,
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
        self.document_of(head.iter().chain(tail.iter().rev()))
    }

    fn document_of<'t>(
        &self,
        texts: impl Iterator<Item = &'t String> + Clone,
    ) -> Result<Document<'static>, CallError> {
        let mut list =
            String::with_capacity(texts.clone().map(|it| it.len() + 1).sum::<usize>() + 2);
        list.push('[');
        for (nth, text) in texts.enumerate() {
            list.extend([if nth > 0 { "," } else { "" }, text]);
        }
        self.surroundings.around(list + "]")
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
            self.read_enough_for(budget, &options.counting)?;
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

    /// It is a guess, and where it falls short the tail is doubled.
    fn read_enough_for(&mut self, budget: Budget, counting: &Counting) -> Result<(), CallError> {
        let wanted = match budget {
            Budget::Tokens(tokens) => tokens as f64 * 1.04,
            Budget::Messages(count) => {
                return self.reach_back((self.size() - FEW).saturating_sub(to_usize(count)));
            }
        };
        let (mut measured, mut bytes, mut sampled, mut tokens_a_byte) = (0, 0, 0, 0.0);
        let mut more = NEAR;
        while more > 0 && !self.is_all_read() {
            self.reach_back(self.tail_start().saturating_sub(more))?;
            let read = self.tail.len();
            bytes += self.tail[measured..].iter().map(String::len).sum::<usize>();
            measured = read;
            if read >= sampled * 32 {
                (sampled, tokens_a_byte) = (read, self.tokens_a_byte(counting)?);
            }
            let tokens = bytes as f64 * tokens_a_byte;
            let lacking = ((wanted / tokens - 1.0) * read as f64).ceil() as usize;
            // Earlier messages may be far larger.
            more = lacking.min((FEW / 2).max(read / 4));
        }
        self.reach_back(self.tail_start().saturating_sub(SPARE))
    }

    /// By a sample of the tail. If that cannot be read, a figure that errs low.
    fn tokens_a_byte(&self, counting: &Counting) -> Result<f64, CallError> {
        let sample = self
            .tail
            .iter()
            .rev()
            .step_by((self.tail.len() / NEAR).clamp(1, 16));
        let document = self.document_of(sample)?;
        let Ok(history) = self.surroundings.history(&document) else {
            return Ok(0.125);
        };
        let tokens: u64 = formats::count(&history, counting).messages.iter().sum();
        Ok(tokens as f64 / document.text().len() as f64)
    }

    /// Where near its start the tail may be cut: how many messages to skip and, unless a turn
    /// starts there, how to find the message that opened it. Half an exchange would look like a fault.
    fn first_step(&self, opening: usize) -> Result<Option<(usize, Option<Clues>)>, CallError> {
        let (len, mut looked_at) = (self.tail.len(), 0);
        while looked_at < len / 2 {
            looked_at = (looked_at * 4).max(NEAR).min(len / 2);
            let earliest = self.document(&self.head[..opening], &self.tail[len - looked_at..])?;
            let Ok(history) = self.surroundings.history(&earliest) else {
                continue;
            };
            let first = |opens: fn(&History, usize) -> bool| {
                (1..looked_at).find(|&nth| opens(&history, opening + nth))
            };
            let clues = || history.clues_to_humans(self.surroundings.is_format_named());
            let turn = first(|it, at| it.opens_turn(at)).map(|turn| (turn, None));
            let step = || Some((first(|it, at| it.opens_step(at))?, Some(clues()?)));
            if let Some(found) = turn.or_else(step) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The opening, the message that opened the turn in which the tail starts, and the tail.
    fn window_from_a_step(&mut self, opening: usize) -> Result<Option<Gapped>, CallError> {
        let Some((skipped, clues)) = self.first_step(opening)? else {
            return Ok(None);
        };
        let mut head = self.head[..opening].to_vec();
        let mut indices = Vec::from_iter(0..opening);
        if let Some(clues) = &clues
            && let Some(opener) = self
                .messages
                .find(opening..self.tail_start() + skipped, clues)?
        {
            let pair = self.messages.write(opener..opener + 2)?;
            let document = self.document_of(head.iter().chain(&pair))?;
            let stands_alone = |it: History| it.opens_turn(opening) && it.opens_step(opening + 1);
            if !self.surroundings.history(&document).is_ok_and(stands_alone) {
                return Ok(None);
            }
            head.extend(pair.into_iter().next());
            indices.push(opener);
        }
        let document = self.document(&head, &self.tail[..self.tail.len() - skipped])?;
        indices.extend(self.tail_start() + skipped..self.size());
        Ok(Some(Gapped {
            window: Window { document, indices },
            tail: head.len(),
            clues,
        }))
    }

    /// Nothing if the answer may depend on the gap. So may a failure, and its indices do.
    fn trim_around_gap(
        &mut self,
        opening: usize,
        budget: Budget,
        options: &TrimOptions,
    ) -> Result<Option<(Window, Edited)>, CallError> {
        let Some(Gapped {
            window,
            tail,
            clues,
        }) = self.window_from_a_step(opening)?
        else {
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
        // The whole window may show another format than its first messages did.
        let is_named = self.surroundings.is_format_named();
        let starts_as_thought = match clues {
            None => history.opens_turn(tail),
            clues => history.opens_step(tail) && clues == history.clues_to_humans(is_named),
        };
        if !starts_as_thought {
            return Ok(None);
        }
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
        let clues = history.clues_to_pins(is_named);
        if !clues.keys.is_empty()
            && let Some(index) = self.messages.find(opening..window.index(tail), &clues)?
        {
            return self.reach_back(index).map(|()| None);
        }
        window.widen(&mut edited.changes);
        refusal.map_or(Ok(Some((window, edited))), |it| Err(it.into()))
    }
}
