//! `trim` and `cutoff` by the caller's own counter, as searches over the cuts that we would make.

use trimcheck_formats::core::{self, Error as CutError, Keep, Strategy};
use trimcheck_formats::{
    self as formats, Budget, Change, Counting, CutoffOptions, EditError, Tokenizer, TrimOptions,
    usual_reserve,
};

use crate::commands::{Invocation, split, written};
use crate::error::CallError;
use crate::options::to_usize;
use crate::recipe::{list, recipes};
use crate::search::{self, Next, Pool, Weighing};
use crate::window::runs;

/// What `cut` gives with `room` or, if that is too little, with the least that will do, and that room.
fn in_at_least<T>(
    room: u64,
    mut cut: impl FnMut(u64) -> Result<T, CallError>,
) -> Result<(u64, T), CallError> {
    match cut(room) {
        Err(CallError::Refused(EditError::Cut(CutError::CannotFit { needed, .. }))) => {
            Ok((needed, cut(needed)?))
        }
        found => Ok((room, found?)),
    }
}

impl Invocation<'_> {
    /// What the caller's counter is not shown: the system prompt and the tools.
    fn overhead(&self, counting: &Counting) -> Result<u64, CallError> {
        let around = self.shelf.surroundings;
        if around.are_empty() {
            return Ok(0);
        }
        Ok(formats::count(&around.history(&around.around("[]".into())?)?, counting).overhead)
    }

    pub fn trim_by_counter(
        mut self,
        limit: u64,
        mut options: TrimOptions,
    ) -> Result<String, CallError> {
        let overhead = self.overhead(&options.counting)?;
        options.counting.tokenizer = Some(Tokenizer::Approx);
        let step = std::mem::take(&mut options.cut.step);
        let step = Some(step).filter(|&it| it > 0 && options.cut.strategy == Strategy::Last);
        let weight = |weighing: &Weighing| weighing.weight.saturating_add(overhead);
        let next = match (step, &self.weighings[..]) {
            (Some(_), [_]) => Next::Weigh(u64::MAX),
            (Some(step), [smallest, whole, rest @ ..]) => {
                let aim = core::stepped(weight(whole).into(), limit, step);
                match weight(whole) <= aim {
                    true => Next::Take(whole.clone()),
                    false => search::next(
                        &[std::slice::from_ref(smallest), rest].concat(),
                        aim.saturating_sub(overhead),
                        |it| weight(it) <= aim,
                    ),
                }
            }
            (_, weighings) => search::next(weighings, limit.saturating_sub(overhead), |it| {
                weight(it) <= limit
            }),
        };
        // Text is cut in tokens. Whole messages need no counting of ours at all.
        let unit = if options.shorten {
            Budget::Tokens
        } else {
            Budget::Messages
        };
        match next {
            Next::Take(weighing) if weight(&weighing) > limit => {
                Err(CallError::cannot_fit(weight(&weighing), limit))
            }
            Next::Take(weighing) => {
                let (window, edited) = self.shelf.trim(unit(weighing.room), &options)?;
                written(&window, &edited)
            }
            Next::Weigh(room) => {
                let pool = self.pool_for(room, &options)?;
                let (room, (window, edited)) = match &pool {
                    Some(pool) => in_at_least(room, |room| {
                        self.shelf.trim_among(&pool.ranges, unit(room), &options)
                    }),
                    None => in_at_least(room, |room| self.shelf.trim(unit(room), &options)),
                }?;
                if edited.origins.is_empty() {
                    return written(&window, &edited);
                }
                let is_largest = pool.is_none() && !edited.changes.iter().any(Change::is_for_room);
                let weighing = Weighing {
                    room,
                    is_largest,
                    pool,
                    ..Weighing::default()
                };
                Ok(weighing.ask(&recipes(&window, &edited)?))
            }
        }
    }

    /// Each trim may have to read all messages. So the search runs on what a larger trim keeps.
    fn pool_for(&mut self, room: u64, options: &TrimOptions) -> Result<Option<Pool>, CallError> {
        const LEAST: u64 = 128;
        let last = self.weighings.last().and_then(|it| it.pool.clone());
        let wanted = room.saturating_mul(4).max(LEAST);
        if last.as_ref().is_some_and(|pool| room <= pool.room) {
            return Ok(last);
        } else if options.shorten
            || !options.cut.pins.is_empty()
            || wanted >= self.shelf.size() as u64 / 2
        {
            return Ok(None);
        }
        let (room, (window, edited)) = in_at_least(wanted, |room| {
            self.shelf.trim(Budget::Messages(room), options)
        })?;
        let kept = Vec::from_iter(edited.origins.iter().flatten().map(|&it| window.index(it)));
        let ranges = runs(&kept).collect();
        let is_selection =
            kept.len() == edited.origins.len() && edited.changes.iter().all(Change::is_for_room);
        Ok(
            (is_selection && !kept.is_empty() && kept.len() < self.shelf.size())
                .then_some(Pool { room, ranges }),
        )
    }

    pub fn cutoff_by_counter(
        mut self,
        mut options: CutoffOptions,
        summary: Option<&str>,
    ) -> Result<String, CallError> {
        let window = self.shelf.whole()?;
        let history = self.shelf.surroundings.history(&window.document)?;
        // The last weighing is of the output with its summary, if that is held to a limit.
        let overhead = self.overhead(&options.counting)?;
        let with_summary = self.weighings.pop_if(|it| it.room == u64::MAX);
        let (wish, limit) = (options.cut.keep, options.cut.budget.take());
        let need = |weighing: &Weighing, reserve: u64| {
            let reserve = if weighing.lacks_summary { reserve } else { 0 };
            weighing
                .weight
                .saturating_add(overhead)
                .saturating_add(reserve)
        };
        let reserve = match limit.filter(|_| options.reserves_by_default) {
            Some(limit) => usual_reserve(limit),
            None => options.cut.reserve,
        };
        let fits = |weighing: &Weighing| {
            limit.is_none_or(|limit| need(weighing, reserve) <= limit)
                && !matches!(wish, Keep::Tokens(tokens) if weighing.weight > tokens)
        };
        let wished = if let Keep::Tokens(tokens) = wish {
            tokens
        } else {
            u64::MAX
        };
        let aim = wished.min(limit.map_or(u64::MAX, |it| {
            it.saturating_sub(overhead.saturating_add(reserve))
        }));
        let keeping = |room: u64| CutoffOptions {
            cut: core::CutoffOptions {
                keep: Keep::Messages(to_usize(room)),
                ..options.cut.clone()
            },
            ..options.clone()
        };
        let weighing = match search::next(&self.weighings, aim, fits) {
            Next::Take(weighing) => weighing,
            Next::Weigh(room) => {
                let most = if let Keep::Messages(count) = wish {
                    count
                } else {
                    usize::MAX
                };
                let room = room.min(most as u64);
                let found = formats::cutoff(&history, &keeping(room))?;
                let (lacks_summary, is_wished) = (found.index > 0, room == most as u64);
                let is_largest = is_wished || !lacks_summary;
                let weighing = Weighing {
                    room,
                    is_largest,
                    lacks_summary,
                    ..Weighing::default()
                };
                return Ok(weighing.ask(&list(found.keep.iter().map(usize::to_string))));
            }
        };
        let needed = need(&weighing, options.cut.reserve);
        if let Some(limit) = limit.filter(|&limit| needed > limit) {
            return Err(CallError::cannot_fit(needed, limit));
        }
        let Some(summary) = summary else {
            return Ok(split(&formats::cutoff(&history, &keeping(weighing.room))?));
        };
        let edited = formats::summarize(&history, summary, &keeping(weighing.room))?;
        match (limit, with_summary) {
            (Some(_), None) => {
                let weighing = Weighing {
                    room: u64::MAX,
                    ..Weighing::default()
                };
                Ok(weighing.ask(&recipes(&window, &edited)?))
            }
            (Some(limit), Some(output)) if need(&output, 0) > limit => {
                let reserve = output.weight.saturating_sub(weighing.weight);
                Err(EditError::SummaryTooLong { reserve }.into())
            }
            _ => written(&window, &edited),
        }
    }
}
