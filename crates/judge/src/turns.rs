//! The rules that take an agent's many turns to see: it appends a step, has the target cut, and
//! goes on from what is left.

use std::collections::BTreeSet;
use std::ops::Range;

use trimcheck_cases::{CallId, Entry, total_cost};
use trimcheck_formats::ReadError;
use trimcheck_oracle::rules::{EMPTIED, NEWEST_LOST, ORPHAN_RESULT, SYSTEM_LOST, TASK_LOST};
use trimcheck_oracle::{Level, Origin, Role, Terms, Violation};

use crate::conversation::{Builder, Conversation};
use crate::growth::Trend;
use crate::scale::Scale;
use crate::verdict::Verdict;
use crate::witness::Witness;
use crate::{excuses, rules};

/// This many evictions in a row are `cache-churn`.
const CHURN: usize = 6;
/// This many summaries side by side are a warning of `summaries-pile-up`.
const PILE: usize = 4;

/// An agent that works through a script.
pub struct Playthrough<'a> {
    /// On the script.
    scale: Scale<'a>,
    terms: &'a Terms,
    /// What the target is to be given next.
    pub history: Conversation,
    /// How many messages of `history` were in the request before.
    last_request: Option<usize>,
    /// Markers from here on belong to messages that the target made.
    first_own_marker: u32,
    next_marker: u32,
    /// Open calls that the target dropped, and whether it had the room to keep them.
    lost_calls: Vec<(CallId, bool)>,
    /// The markers of results that the latest step appended, and whose calls there was no room for.
    strays: Vec<(u32, CallId)>,
    /// What the latest step appended.
    appended: &'a [Entry],
    /// The same for each of the latest steps, all of which caused an eviction.
    streak: Vec<&'a [Entry]>,
    trend: Trend,
    /// The markers of the kept texts that a summarizer has written in. Any may hold its summary.
    written_in: BTreeSet<u32>,
    /// The cost of all requests but the first.
    pub sent: u128,
    /// How much of that was an unchanged prefix of the request before.
    pub unchanged: u128,
}

/// A result whose call the target had dropped, though it was open and there was room for it.
pub struct LateResult<'a>(&'a Entry, CallId);

impl LateResult<'_> {
    /// Adds the result to the output of the `last` call, where it is an orphan.
    pub fn blame(&self, last: &mut Witness) -> Option<Violation> {
        let (Self(result, id), output) = (self, last.output.as_mut()?);
        output.messages.push(result.shape.clone());
        output.origins.push(Origin::New);
        output.guessed.push(false);
        last.late_result = Some(output.messages.len() - 1);
        Some(late_orphan(output.messages.len() - 1, *id))
    }
}

fn late_orphan(at: usize, id: CallId) -> Violation {
    let sentence = format!(
        "the result for {id} arrives after the target dropped its call, which was still open"
    );
    ORPHAN_RESULT.at(at, sentence)
}

impl<'a> Playthrough<'a> {
    /// The script is the conversation that `scale` weighs.
    pub fn new(scale: Scale<'a>, terms: &'a Terms) -> Self {
        let markers = scale.conversation.entries.iter().map(|entry| entry.marker);
        let next_marker = markers.max().map_or(0, |last| last.saturating_add(1));
        Self {
            scale,
            terms,
            history: Conversation::default(),
            last_request: None,
            first_own_marker: next_marker,
            next_marker,
            lost_calls: Vec::new(),
            strays: Vec::new(),
            appended: &[],
            streak: Vec::new(),
            trend: Trend::default(),
            written_in: BTreeSet::new(),
            sent: 0,
            unchanged: 0,
        }
    }

    /// Appends these messages of the script, up to a late result. With one, there is no call.
    ///
    /// # Errors
    ///
    /// If the history outgrows the limit on a document.
    pub fn append(&mut self, step: Range<usize>) -> Result<Option<LateResult<'a>>, ReadError> {
        let (script, stored) = (self.scale.conversation, std::mem::take(&mut self.history));
        self.appended = &script.entries[step.clone()];
        let mut history: Vec<_> = stored
            .entries
            .iter()
            .zip(0..)
            .map(|(entry, at)| (entry, &stored, at))
            .collect();
        let mut late = None;
        for (entry, at) in self.appended.iter().zip(step) {
            let (calls, results) = (&entry.shape.calls, &entry.shape.results);
            self.lost_calls.retain(|(id, _)| !calls.contains(id));
            match self.lost_calls.iter().find(|(id, _)| results.contains(id)) {
                // It had to drop the call, so it gets the chance to drop the result as well.
                Some(&(id, false)) => self.strays.push((entry.marker, id)),
                Some(&(id, true)) => {
                    late = Some(LateResult(entry, id));
                    break;
                }
                None => {}
            }
            // The real result takes the place of one that the target made up in the meantime.
            let exchange = history.iter().rposition(|(old, ..)| old.role() == Role::Ai);
            let is_stand_in = |old: &Entry| {
                old.marker >= self.first_own_marker
                    && old.shape.results.iter().any(|id| results.contains(id))
            };
            let mut places = exchange.unwrap_or(0)..history.len();
            if let Some(place) = places.find(|&place| is_stand_in(history[place].0)) {
                history.remove(place);
                self.last_request = self.last_request.map(|len| len.min(place));
            }
            history.push((entry, script, at));
        }
        let mut builder = Builder::new(self.scale.contract.writer());
        for (entry, source, at) in history {
            builder.copy(entry.clone(), source, at);
        }
        self.history = builder.finish()?;
        Ok(late)
    }

    /// Goes on from what the target left of the history, and adds the rules that this breaks.
    pub fn go_on(&mut self, verdict: &mut Verdict) {
        let (Some(left), Some(output)) = (verdict.left.take(), &verdict.witness.output) else {
            return self.streak.clear();
        };
        let (input, origins) = (std::mem::replace(&mut self.history, left), &output.origins);
        let mut gone = vec![true; input.entries.len()];
        for (entry, origin) in self.history.entries.iter_mut().zip(origins) {
            if let Some(source) = origin.source() {
                gone[source] = false;
            } else {
                entry.marker = self.next_marker;
                self.next_marker = self.next_marker.saturating_add(1);
            }
        }
        let violations = &mut verdict.violations;
        violations.retain(|it| it.rule != SYSTEM_LOST || self.is_prompt(&input, it.input_index));
        self.allow_for_unchanged_summary(origins, violations);
        violations.extend(self.kept_stray());
        self.measure_prefix(origins);
        let had_room = violations
            .iter()
            .any(|it| [NEWEST_LOST, EMPTIED].contains(&it.rule));
        self.note_lost_calls(&input.entries, &gone, had_room);
        self.trend.note(&self.history, origins);
        violations.extend(self.pile());
        violations.extend(self.compaction_loop(&input, origins, &gone));
        violations.extend(self.churn(gone.contains(&true)));
    }

    /// The rule that the run as a whole breaks, once its last step is taken.
    pub fn finish(&self) -> Option<Violation> {
        self.trend
            .violation(self.scale.contract, self.scale.conversation)
    }

    /// A later system message, or one of the target's own, may have come to stand first.
    fn is_prompt(&self, input: &Conversation, at: Option<usize>) -> bool {
        let script = self.scale.conversation.entries.iter();
        let mut prompt = script.take_while(|it| it.role() == Role::System);
        at.is_some_and(|at| prompt.any(|it| it.marker == input.entries[at].marker))
    }

    /// A summary that is word for word the last one leaves the message that holds it unchanged.
    fn allow_for_unchanged_summary(&mut self, origins: &[Origin], violations: &mut [Violation]) {
        if !self.scale.contract.summarizes && !matches!(self.terms, Terms::Cutoff(_)) {
            return;
        }
        let is_written_in = |(entry, origin): &(&Entry, &Origin)| {
            let is_text = entry.shape.calls.is_empty() && entry.shape.results.is_empty();
            is_text
                && (!matches!(origin, Origin::Same(_)) || self.written_in.contains(&entry.marker))
        };
        let written_in = self
            .history
            .entries
            .iter()
            .zip(origins)
            .filter(is_written_in);
        self.written_in = written_in.map(|(entry, _)| entry.marker).collect();
        for lost in violations.iter_mut().filter(|it| it.rule == TASK_LOST) {
            let is_newest = (lost.input_index)
                .is_some_and(|at| origins.iter().all(|it| it.source() < Some(at)));
            if !is_newest && !self.written_in.is_empty() {
                lost.level = Level::Warning;
            }
        }
    }

    /// The oracle excuses an orphan that came with the input. This one is the target's own doing.
    fn kept_stray(&mut self) -> Option<Violation> {
        let kept = &self.history.entries;
        std::mem::take(&mut self.strays)
            .into_iter()
            .find_map(|(marker, id)| {
                let is_it = |it: &Entry| it.marker == marker && !it.shape.results.is_empty();
                Some(late_orphan(kept.iter().position(is_it)?, id))
            })
    }

    fn note_lost_calls(&mut self, input: &[Entry], gone: &[bool], had_room: bool) {
        let mut open: Vec<(CallId, usize)> = Vec::new();
        for (at, entry) in input.iter().enumerate() {
            open.retain(|(id, _)| !entry.shape.results.contains(id));
            open.extend(entry.shape.calls.iter().map(|&id| (id, at)));
        }
        let lost = open.into_iter().filter(|&(_, at)| gone[at]);
        self.lost_calls.extend(lost.map(|(id, _)| (id, had_room)));
    }

    fn measure_prefix(&mut self, origins: &[Origin]) {
        if let Some(before) = self.last_request.replace(origins.len()) {
            let is_in_place = |&(&origin, at): &(&Origin, usize)| origin == Origin::Same(at);
            let unchanged = origins.iter().zip(0..before).take_while(is_in_place);
            self.unchanged += u128::from(total_cost(&self.history.entries[..unchanged.count()]));
            self.sent += u128::from(total_cost(&self.history.entries));
        }
    }

    fn summaries(&self) -> impl Iterator<Item = usize> {
        let entries = &self.history.entries;
        (0..entries.len()).filter(|&at| entries[at].role() == Role::Summary)
    }

    fn pile(&self) -> Option<Violation> {
        let sentence = format!("the history holds {PILE} summaries side by side");
        let last = self.summaries().nth(PILE - 1)?;
        Some(rules::SUMMARIES_PILE_UP.at(last, sentence).as_warning())
    }

    fn compaction_loop(
        &self,
        input: &Conversation,
        origins: &[Origin],
        gone: &[bool],
    ) -> Option<Violation> {
        let at = self.summaries().find(|&at| origins[at] == Origin::New)?;
        let is_in_vain = |(entry, gone): (&Entry, &bool)| !gone || entry.role() == Role::Summary;
        let fits = |budget: u64| self.scale.on(input).total() <= budget.into();
        let budget = self
            .scale
            .contract
            .judged(self.terms, [].into_iter())
            .budget();
        let sentence = "this summary replaces nothing but earlier summaries, if anything";
        (input.entries.iter().zip(gone).all(is_in_vain) && budget.is_none_or(fits))
            .then(|| rules::COMPACTION_LOOP.at(at, sentence))
    }

    /// If all that a streak appended is still there, one eviction at its start would have done.
    fn churn(&mut self, evicted: bool) -> Option<Violation> {
        let (Terms::Trim(terms), true) = (self.terms, evicted) else {
            self.streak.clear();
            return None;
        };
        self.streak.push(self.appended);
        let recent = || self.streak.iter().rev().take(CHURN).copied().flatten();
        let kept = || self.history.entries.iter().rev();
        let is_churn = self.streak.len() >= CHURN
            && !excuses::may_churn(self.scale.contract, terms, recent())
            && recent().all(|entry| kept().any(|kept| kept.marker == entry.marker));
        is_churn.then(|| {
            rules::CACHE_CHURN.broken(format!(
                "each of the last {CHURN} appends evicted something, so no prefix could be cached"
            ))
        })
    }
}
