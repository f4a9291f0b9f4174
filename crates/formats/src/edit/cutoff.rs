//! Splits a request for summarization, and puts the summary in.

use std::borrow::Cow;

use trimcheck_core::{self as core, Cutoff, Error, Keep};
use trimcheck_oracle::{Levels, Role};

use super::editor::new_message;
use super::mend::{Mended, with_mended};
use super::revision::Revision;
use super::select::views;
use super::snip::largest;
use super::trim::{with_overhead, with_true_need};
use super::{Action, EditError, Edited};
use crate::count::{Counter, Counting, count};
use crate::dialects;
use crate::history::{History, Kind};

/// What a summary gets of a budget by default: a quarter, and at most 4,096 tokens.
pub fn usual_reserve(budget: u64) -> u64 {
    (budget / 4).min(4096)
}

/// How [`cutoff`] and [`summarize`] split.
#[derive(Clone, Debug)]
pub struct CutoffOptions {
    /// Core's own options. `budget` is in tokens, and covers the whole request.
    pub cut: core::CutoffOptions,
    /// Raise `cut.reserve` to a quarter of the budget, or 4,096 tokens if that is less, as far as
    /// the essentials leave room.
    pub reserves_by_default: bool,
    /// How to count tokens.
    pub counting: Counting,
    /// The user's changes to the rules' levels.
    pub levels: Levels,
}

impl CutoffOptions {
    /// Keeps `keep` and the task, with no hard limit.
    pub fn new(keep: Keep) -> Self {
        Self {
            cut: core::CutoffOptions::new(keep),
            reserves_by_default: true,
            counting: Counting::default(),
            levels: Levels::default(),
        }
    }
}

/// Finds the index before which `history` can be replaced by a summary.
///
/// `flawed` names the messages that are no debris only because [`summarize`] mends them.
///
/// # Errors
///
/// Those of [`trimcheck_core::cutoff`].
pub fn cutoff(history: &History, options: &CutoffOptions) -> Result<Cutoff, EditError> {
    with_mended(history, &options.cut.pins, |mended| {
        let splitter = Splitter::new(mended, options);
        let found = match options.cut.budget {
            Some(limit) => with_true_need(limit, |limit| splitter.plan(Some(limit)))?,
            None => splitter.plan(None)?,
        };
        match mended.revision.changes() {
            [] => Ok(found),
            _ => in_terms_of_input(history, mended, &found),
        }
    })
}

fn in_terms_of_input(
    input: &History,
    mended: &Mended,
    found: &Cutoff,
) -> Result<Cutoff, EditError> {
    let origins = mended.revision.origins();
    let of_input = |positions: &[usize]| {
        let mut indices: Vec<usize> = positions.iter().filter_map(|&at| origins[at]).collect();
        indices.sort_unstable();
        indices
    };
    let (keep, summarize) = (of_input(&found.keep), of_input(&found.summarize));
    let is_used =
        |at: &usize| keep.binary_search(at).is_ok() || summarize.binary_search(at).is_ok();
    let whole = core::cutoff(
        &views(input),
        &core::CutoffOptions::new(Keep::Messages(usize::MAX)),
        |_| 0,
    )?;
    let mut faults = [whole.debris, whole.flawed].concat();
    faults.sort_unstable();
    let (flawed, debris) = faults.into_iter().partition(|(at, _)| is_used(at));
    let tail = origins[found.index..].iter().flatten().min();
    Ok(Cutoff {
        index: tail.copied().filter(|_| found.index > 0).unwrap_or(0),
        summary_position: found.summary_position,
        keep,
        summarize,
        debris,
        flawed,
    })
}

/// Replaces what comes before the [`cutoff`] with `summary`, as a user message under a fixed
/// heading. The cutoff does not depend on the summary, which was written for it.
///
/// # Errors
///
/// Those of [`cutoff`], [`EditError::EmptySummary`] and [`EditError::SummaryTooLong`].
pub fn summarize(
    history: &History,
    summary: &str,
    options: &CutoffOptions,
) -> Result<Edited, EditError> {
    if summary.trim().is_empty() {
        return Err(EditError::EmptySummary);
    }
    with_mended(history, &options.cut.pins, |mended| {
        let splitter = Splitter::new(mended, options);
        let Some(limit) = options.cut.budget else {
            return Ok(splitter.output(&splitter.plan(None)?, summary)?.finish());
        };
        with_true_need(limit, |limit| {
            if let Ok(planned) = splitter.plan(Some(limit)) {
                let output = splitter.output(&planned, summary)?;
                if splitter.tokens(&output)? <= limit {
                    return Ok(Ok(output.finish()));
                }
            }
            let reserve = splitter.reserve_for(summary, limit)?;
            Ok(Err(EditError::SummaryTooLong { reserve }))
        })?
    })
}

struct Splitter<'m> {
    mended: &'m Mended<'m>,
    options: &'m CutoffOptions,
    counter: Counter<'m, 'm>,
}

impl<'m> Splitter<'m> {
    fn new(mended: &'m Mended<'m>, options: &'m CutoffOptions) -> Self {
        let counter = Counter::new(mended.history, &options.counting);
        Self {
            mended,
            options,
            counter,
        }
    }

    /// The cutoff that the summary is written for.
    fn plan(&self, limit: Option<u64>) -> Result<Cutoff, EditError> {
        let least = self.options.cut.reserve;
        let Some(tokens) = limit.filter(|_| self.options.reserves_by_default) else {
            return self.split(limit, least);
        };
        let usual = usual_reserve(tokens).max(least);
        self.split(limit, usual).or_else(|_| {
            let most = largest(least, usual, |reserve| self.split(limit, reserve).is_ok());
            self.split(limit, most.unwrap_or(least))
        })
    }

    fn split(&self, limit: Option<u64>, reserve: u64) -> Result<Cutoff, EditError> {
        let history = self.mended.history;
        let (views, overhead) = (views(history), self.counter.overhead());
        let mut cut = core::CutoffOptions {
            pins: history
                .pins()
                .chain(history.holder_of_instructions())
                .chain(self.mended.pins.iter().copied())
                .collect(),
            reserve,
            keep: self.keep()?,
            ..self.options.cut
        };
        let mut run = |budget| {
            cut.budget = budget;
            core::cutoff(&views, &cut, |view| self.counter.message(view.index))
        };
        let Some(limit) = limit else {
            return Ok(run(None)?);
        };
        let cannot_fit = Error::CannotFit {
            needed: 0,
            budget: 0,
        };
        let mut within = |room: Option<u64>| {
            let found = room.map_or(Err(cannot_fit), |room| run(Some(room)));
            found.map_err(|error| with_overhead(error, overhead, limit))
        };
        let found = within(limit.checked_sub(overhead))?;
        let is_untouched = found.debris.is_empty() && self.mended.revision.changes().is_empty();
        if found.index > 0 || is_untouched || self.tokens(&self.output(&found, "")?)? <= limit {
            return Ok(found);
        }
        // All would fit, but for the messages that the provider demands where debris was.
        Ok(within(self.cost_of(&found).checked_sub(1))?)
    }

    /// Debris does not count toward a wish in messages, so what was saved of it comes on top.
    fn keep(&self) -> Result<Keep, EditError> {
        let revision = self.mended.revision;
        let (Keep::Messages(wished), [_, ..]) = (self.options.cut.keep, revision.changes()) else {
            return Ok(self.options.cut.keep);
        };
        let sound = |history: &History, pins: &[usize]| {
            let mut all = core::CutoffOptions::new(Keep::Messages(usize::MAX));
            all.pins.extend(history.pins().chain(pins.iter().copied()));
            core::cutoff(&views(history), &all, |_| 0).map(|it| it.keep)
        };
        let of_input = sound(revision.input, &self.options.cut.pins)?;
        let counts = |at| {
            revision
                .origin(at)
                .is_some_and(|it| of_input.binary_search(&it).is_ok())
        };
        let from_end = (1..).zip(
            sound(self.mended.history, &self.mended.pins)?
                .into_iter()
                .rev(),
        );
        let mut counted = from_end.filter(|&(_, at)| counts(at)).map(|(all, _)| all);
        Ok(Keep::Messages(
            wished
                .checked_sub(1)
                .map_or(0, |nth| counted.nth(nth).unwrap_or(usize::MAX)),
        ))
    }

    fn cost_of(&self, found: &Cutoff) -> u64 {
        found.keep.iter().map(|&at| self.counter.message(at)).sum()
    }

    fn tokens(&self, output: &Revision) -> Result<u64, EditError> {
        Ok(count(&output.history()?, &self.options.counting).tokens)
    }

    /// A reserve with which a summary of this length fits, with all that the provider demands beside it.
    fn reserve_for(&self, summary: &str, limit: u64) -> Result<u64, EditError> {
        let mut reserve = self.options.cut.reserve;
        loop {
            let found = self.split(Some(limit), reserve)?;
            let tokens = self.tokens(&self.output(&found, summary)?)?;
            if tokens <= limit {
                return Ok(reserve);
            }
            let added = tokens.saturating_sub(self.counter.overhead() + self.cost_of(&found));
            if added <= reserve {
                return Err(Error::CannotFit {
                    needed: tokens,
                    budget: limit,
                }
                .into());
            }
            reserve = added;
        }
    }

    fn output(&self, found: &Cutoff, summary: &str) -> Result<Revision<'m, 'm>, EditError> {
        let history = self.mended.history;
        let mut revision = Revision::keeping(history, found.keep.iter().copied());
        for index in (0..history.len()).filter(|index| found.keep.binary_search(index).is_err()) {
            let reason = match found.debris.binary_search_by_key(&index, |&(at, _)| at) {
                Ok(nth) => Cow::Owned(found.debris[nth].1.to_string()),
                Err(_) => Cow::Borrowed("replaced by the summary"),
            };
            revision.note(Action::Dropped, index, reason);
        }
        if found.index > 0 {
            let message = new_message(history, Role::Human, &dialects::headed(summary));
            revision.insert(summary_position(history, found), message)?;
        }
        let mut output = self.mended.revision.then(revision);
        output.settle(&self.options.levels)?;
        Ok(output)
    }
}

/// After the system prompt. But the provider ignores whatever precedes its own compaction item, so
/// after that item's unit if one is kept before the cutoff.
fn summary_position(history: &History, found: &Cutoff) -> usize {
    let head = &found.keep[..found.keep.partition_point(|&index| index < found.index)];
    let holder = history.holder_of_instructions();
    let Some(earlier) = head
        .iter()
        .rposition(|&index| history.holds(index, Kind::Compaction) || Some(index) == holder)
    else {
        return found.summary_position;
    };
    let belongs =
        |&&index: &&usize| history.messages[index].joins || history.role(index) == Some(Role::Tool);
    earlier + 1 + head[earlier + 1..].iter().take_while(belongs).count()
}
