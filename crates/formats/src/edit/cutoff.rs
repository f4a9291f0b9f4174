//! Splits a request for summarization, and puts the summary in.

use std::borrow::Cow;

use trimcheck_core::{self as core, Cutoff, Error, Keep};
use trimcheck_json::Tape;
use trimcheck_oracle::{Levels, Role};

use super::editor::user_message;
use super::revision::Revision;
use super::select::{NOT_THE_MODEL, View, newly_ends_on_assistant, views};
use super::trim::{with_overhead, with_true_need};
use super::{Action, EditError, Edited};
use crate::count::{Counter, Counting};
use crate::history::{History, Kind};
use crate::{detect, dialects};

/// How [`cutoff`] and [`summarize`] split.
#[derive(Clone, Debug)]
pub struct CutoffOptions {
    /// Core's own options. `budget` is in tokens, and covers the whole request.
    pub cut: core::CutoffOptions,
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
            counting: Counting::default(),
            levels: Levels::default(),
        }
    }
}

/// Finds the index before which `history` can be replaced by a summary.
///
/// # Errors
///
/// Those of [`trimcheck_core::cutoff`].
pub fn cutoff(history: &History, options: &CutoffOptions) -> Result<Cutoff, EditError> {
    Ok(split(history, &views(history), options, 0)?)
}

fn split(
    history: &History,
    views: &[View],
    options: &CutoffOptions,
    summary_cost: u64,
) -> Result<Cutoff, Error> {
    let counter = Counter::new(history, &options.counting);
    let mut cut = options.cut.clone();
    cut.pins
        .extend(history.pins().filter(|&pin| pin < views.len()));
    cut.reserve = cut.reserve.max(summary_cost);
    let Some(limit) = cut.budget else {
        return core::cutoff(views, &cut, |view| counter.message(view.index));
    };
    let overhead = counter.overhead();
    cut.budget = Some(limit.saturating_sub(overhead));
    let found = core::cutoff(views, &cut, |view| counter.message(view.index));
    let within = found.and_then(|found| {
        if overhead > limit {
            Err(Error::CannotFit {
                needed: 0,
                budget: 0,
            })
        } else {
            Ok(found)
        }
    });
    within.map_err(|error| with_overhead(error, overhead, limit))
}

/// Replaces what comes before the [`cutoff`] with `summary`, as a user message under a fixed
/// heading. The summary's own cost counts toward the budget.
///
/// # Errors
///
/// Those of [`cutoff`], and [`EditError::EmptySummary`].
pub fn summarize(
    history: &History,
    summary: &str,
    options: &CutoffOptions,
) -> Result<Edited, EditError> {
    if summary.trim().is_empty() {
        return Err(EditError::EmptySummary);
    }
    let Some(budget) = options.cut.budget else {
        return with_summary(history, summary, options);
    };
    with_true_need(budget, |budget| {
        let mut options = options.clone();
        options.cut.budget = Some(budget);
        with_summary(history, summary, &options)
    })
}

fn with_summary(
    history: &History,
    summary: &str,
    options: &CutoffOptions,
) -> Result<Edited, EditError> {
    let message = user_message(history, &dialects::headed(summary));
    let cost = if options.cut.budget.is_some() {
        cost_of(history, &message, &options.counting).unwrap_or(u64::MAX)
    } else {
        0
    };
    let mut views = views(history);
    let mut found = split(history, &views, options, cost)?;

    // Dropping debris from the end can lay bare an assistant message, which then has to go too.
    if found
        .keep
        .last()
        .is_some_and(|&last| newly_ends_on_assistant(history, last))
    {
        let peel = core::TrimOptions {
            end_on: NOT_THE_MODEL.to_vec(),
            pins: history
                .pins()
                .chain(options.cut.pins.iter().copied())
                .collect(),
            ..Default::default()
        };
        let last = core::trim(&views, u64::MAX, &peel, |_| 0)?.kept().last();
        if let Some(last) = last {
            views.truncate(last + 1);
            let mut options = options.clone();
            options.cut.pins.retain(|&pin| pin <= last);
            found = split(history, &views, &options, cost)?;
        }
    }

    // The summary was written for the cutoff that was found without knowing its length.
    let covered = if cost > options.cut.reserve {
        cutoff(history, options).map_or(found.index, |planned| planned.index)
    } else {
        found.index
    };
    let mut revision = Revision::keeping(history, found.keep.iter().copied());
    for index in (0..history.len()).filter(|index| found.keep.binary_search(index).is_err()) {
        let reason = match found.debris.binary_search_by_key(&index, |&(at, _)| at) {
            Ok(nth) => Cow::Owned(found.debris[nth].1.to_string()),
            Err(_) if index >= views.len() => Cow::Borrowed("the history may not end there"),
            Err(_) if index >= covered => {
                Cow::Borrowed("the summary is longer than the room reserved for it")
            }
            Err(_) => Cow::Borrowed("replaced by the summary"),
        };
        revision.note(Action::Dropped, index, reason);
    }
    if found.index > 0 {
        revision.insert(summary_position(history, &found), message)?;
    }
    revision.finish(&options.levels)
}

fn cost_of(history: &History, message: &str, counting: &Counting) -> Option<u64> {
    let tape = Tape::parse(message).ok()?;
    let alone = detect::read(history.request.clone(), std::iter::once(tape.root())).ok()?;
    Some(Counter::new(&alone, counting).message(0))
}

/// After the system prompt. But the provider ignores whatever precedes its own compaction item, so
/// after that item's unit if one is kept before the cutoff.
fn summary_position(history: &History, found: &Cutoff) -> usize {
    let head = &found.keep[..found.keep.partition_point(|&index| index < found.index)];
    let Some(compaction) = head
        .iter()
        .rposition(|&index| history.holds(index, Kind::Compaction))
    else {
        return found.summary_position;
    };
    let belongs =
        |&&index: &&usize| history.messages[index].joins || history.role(index) == Some(Role::Tool);
    compaction + 1 + head[compaction + 1..].iter().take_while(belongs).count()
}
