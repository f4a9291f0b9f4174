//! Trims a request to a budget.

use std::borrow::Cow;

use trimcheck_core::{self as core, Error, Reason};
use trimcheck_oracle::Levels;
use trimcheck_oracle::rules::SYSTEM_LOST;

use super::mend::{Mended, with_mended};
use super::revision::Revision;
use super::select::{Selector, TrimmedViews, dropped_for_budget, first_dropped};
use super::shorten::Shortener;
use super::snip::largest;
use super::{Action, Change, EditError, Edited};
use crate::count::{Counter, Counting, count};
use crate::history::{History, ReadPart};
use crate::recipient::Stance;
use crate::rules::{STALE_THINKING, comparison};

/// How much may be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Tokens of the whole request, with its top-level system prompt and tool definitions.
    Tokens(u64),
    /// Elements of the list of messages.
    Messages(u64),
}

impl Budget {
    fn limit(self) -> u64 {
        let (Self::Tokens(limit) | Self::Messages(limit)) = self;
        limit
    }

    /// Another limit in the same unit.
    #[must_use]
    pub fn with(self, limit: u64) -> Self {
        match self {
            Self::Tokens(_) => Self::Tokens(limit),
            Self::Messages(_) => Self::Messages(limit),
        }
    }
}

/// How [`trim`] cuts.
#[derive(Clone, Debug, Default)]
pub struct TrimOptions {
    /// Core's own options. `step` is in the unit of the budget.
    pub cut: core::TrimOptions,
    /// With a budget in tokens, cut text inside messages too.
    pub shorten: bool,
    /// How to count tokens.
    pub counting: Counting,
    /// The user's changes to the rules' levels.
    pub levels: Levels,
}

/// Keeps as much of `history` as fits, in a form that its provider accepts.
///
/// # Errors
///
/// Those of [`trimcheck_core::trim`].
pub fn trim(history: &History, budget: Budget, options: &TrimOptions) -> Result<Edited, EditError> {
    with_mended(history, &options.cut.pins, |mended| {
        let mut options = options.clone();
        options.cut.pins.clone_from(&mended.pins);
        let may_lose = (!options.cut.keep_system).then(|| SYSTEM_LOST.name.into());
        options.levels.allow.extend(may_lose);
        with_true_need(budget.limit(), |limit| {
            within(mended, budget.with(limit), &options)
        })
    })
}

/// The messages that a provider demands between those kept take room too, so the cut may get less.
fn within(mended: &Mended, budget: Budget, options: &TrimOptions) -> Result<Edited, EditError> {
    let (history, limit) = (mended.history, budget.limit());
    let attempt = |room| -> Result<Option<Edited>, EditError> {
        let mut revision = mended.revision.then(match budget {
            Budget::Tokens(_) => to_tokens(history, room, options)?,
            Budget::Messages(_) => revise(
                history,
                &Selector::new(history, room, &options.cut).select(|_| 1)?,
            ),
        });
        revision.may_end_on_model |= options.cut.end_on.contains(&core::Role::Ai);
        let fits = !revision.settle(&options.levels)? || {
            let output = revision.history()?;
            limit
                >= match budget {
                    Budget::Tokens(_) => count(&output, &options.counting).tokens,
                    Budget::Messages(_) => output.len() as u64,
                }
        };
        Ok(fits.then(|| revision.finish()))
    };
    if let Some(edited) = attempt(limit)? {
        return Ok(edited);
    }
    let room = largest(0, limit, |room| !matches!(attempt(room), Ok(None)));
    let (needed, budget) = (limit.saturating_add(1), limit);
    let edited = room.and_then(|room| attempt(room).ok()?);
    edited.ok_or(Error::CannotFit { needed, budget }.into())
}

/// Gives a refusal the least budget that would do. An attempt's own figure is only a guess: what a
/// provider demands beyond it shows once that fits, and shortening may get below it.
pub(super) fn with_true_need<T>(
    budget: u64,
    attempt: impl Fn(u64) -> Result<T, EditError>,
) -> Result<T, EditError> {
    let (mut too_little, mut needed) = (budget, budget);
    loop {
        match attempt(needed) {
            Err(EditError::Cut(Error::CannotFit { needed: more, .. })) if needed < u64::MAX => {
                (too_little, needed) = (needed, more.max(needed.saturating_mul(2)).max(1));
            }
            Ok(_) if needed > budget => break,
            result => return result,
        }
    }
    while needed - too_little > 1 {
        match too_little.midpoint(needed) {
            middle if attempt(middle).is_ok() => needed = middle,
            middle => too_little = middle,
        }
    }
    Err(Error::CannotFit { needed, budget }.into())
}

fn to_tokens<'h, 't>(
    history: &'h History<'t>,
    limit: u64,
    options: &TrimOptions,
) -> Result<Revision<'h, 't>, EditError> {
    let counter = Counter::new(history, &options.counting);
    let overhead = counter.overhead();
    let selector = Selector::new(history, limit.saturating_sub(overhead), &options.cut);
    let strips = comparison::on_stale_thinking(history) != Stance::Accepted
        && !options
            .levels
            .allow
            .iter()
            .any(|rule| rule == STALE_THINKING.name);
    let mut whole = select_whole(history, &selector, &counter, strips);
    if overhead > limit && whole.is_ok() {
        whole = Err(Error::CannotFit {
            needed: 0,
            budget: 0,
        });
    }

    let is_short_of_room = whole.as_ref().map_or_else(
        |error| matches!(error, Error::CannotFit { .. }),
        |trimmed| dropped_for_budget(trimmed).next().is_some(),
    );
    if options.shorten && is_short_of_room && overhead <= limit {
        let mut shortener = Shortener::new(history, &counter);
        match shortener.select(&selector) {
            Ok(trimmed) => {
                let mut revision = revise(history, &trimmed);
                let edits = shortener.edits(&revision.history()?, trimmed.kept());
                // With nothing to shorten, the first answer is as good, and may have kept more.
                if edits.is_some() || whole.is_err() {
                    revision.apply(edits.unwrap_or_default())?;
                    return Ok(revision);
                }
            }
            Err(error) => whole = whole.or(Err(error)),
        }
    }
    let trimmed = whole.map_err(|error| with_overhead(error, overhead, limit))?;
    Ok(revise(history, &trimmed))
}

/// Selects whole messages. If the cut `strips` the thinking blocks after it, they take no room.
fn select_whole<'s>(
    history: &History,
    selector: &'s Selector,
    counter: &Counter,
    strips: bool,
) -> Result<TrimmedViews<'s>, Error> {
    let mut costs = vec![0; history.len()];
    let mut full_cost = |index: usize| {
        if costs[index] == 0 {
            costs[index] = counter.message(index);
        }
        costs[index]
    };
    let first = selector.select(&mut full_cost);
    let thinks = |&index: &usize| {
        history
            .parts_of(index)
            .iter()
            .any(ReadPart::is_signed_thinking)
    };
    let bare_from = match &first {
        _ if !strips => None,
        Ok(trimmed) => first_dropped(trimmed),
        Err(_) => (0..history.len()).find(thinks),
    };
    let Some(bare_from) = bare_from else {
        return first;
    };
    let bare_cost = |index| counter.total(counter.tally(index, |part| !part.is_signed_thinking()));
    let second = selector.select(|index| {
        if index >= bare_from && thinks(&index) {
            bare_cost(index)
        } else {
            full_cost(index)
        }
    });
    // The blocks only go if the cut really comes before them.
    second
        .ok()
        .filter(|trimmed| first_dropped(trimmed).is_some_and(|cut| cut <= bare_from))
        .map_or(first, Ok)
}

/// Core speaks of the messages alone, and the user of the whole request.
pub(super) fn with_overhead(error: Error, overhead: u64, limit: u64) -> Error {
    match error {
        Error::CannotFit { needed, .. } => Error::CannotFit {
            needed: needed.saturating_add(overhead),
            budget: limit,
        },
        other => other,
    }
}

fn revise<'h, 't>(history: &'h History<'t>, trimmed: &TrimmedViews) -> Revision<'h, 't> {
    let mut revision = Revision::keeping(history, trimmed.kept());
    for (index, reason) in trimmed.dropped() {
        let reason = match reason {
            Reason::Budget => Cow::Borrowed(Change::BEYOND_THE_CUT),
            Reason::Edge => Cow::Borrowed("the history may not start or end there"),
            Reason::Debris(fault) => Cow::Owned(fault.to_string()),
        };
        revision.note(Action::Dropped, index, reason);
    }
    revision
}
