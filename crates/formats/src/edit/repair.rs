//! Makes a broken history acceptable with the least loss.

use trimcheck_core::{self as core, Error, Reason, Role};
use trimcheck_oracle::Levels;

use super::editor::{Editor, Edits};
use super::revision::{MOST_ROUNDS, Revision};
use super::select::views;
use super::{EditError, Edited, gather, ids, strays};
use crate::check;
use crate::history::History;
use crate::rules::{Breach, Cure, Review};

/// One kind of cure, given the errors that are left.
pub(super) type Pass<'p> = &'p dyn Fn(&mut Editor, &Review);

/// What [`repair`] cures.
#[derive(Clone, Debug, Default)]
pub struct RepairOptions {
    /// If not empty, units are dropped from the end until the last message has one of these roles.
    pub end_on: Vec<Role>,
    /// Only what is an error under these levels is cured.
    pub levels: Levels,
}

/// Cures every error that has a cure. A valid history comes back unchanged.
///
/// # Errors
///
/// [`Error::NoSuchEdge`] if `end_on` cannot be met without dropping the user's words.
pub fn repair(input: &History, options: &RepairOptions) -> Result<Edited, EditError> {
    let mut revision = Revision::keeping(input, 0..input.len());
    for _ in 0..MOST_ROUNDS {
        let history = revision.history()?;
        let errors = check::errors(&history, &options.levels);
        let adds_turn = |breach: &&Breach| breach.cure.as_ref().is_some_and(Cure::adds_turn);
        let cure_each = |editor: &mut Editor, errors: &Review| {
            let others = errors.list.iter().filter(|it| !adds_turn(it));
            others.for_each(|breach| editor.cure(breach));
        };
        let add_turns = |editor: &mut Editor, errors: &Review| {
            let wanted = errors.list.iter().filter(|it| revision.may_cure(it));
            wanted.for_each(|breach| editor.cure(breach));
        };
        let try_pass = |pass: Pass| {
            let mut editor = Editor::new(&history);
            pass(&mut editor, &errors);
            editor.finish()
        };
        // Each pass counts on the ones before it having nothing left to do.
        let passes: [Pass; 6] = [
            &strays::move_early,
            &strays::adopt,
            &ids::rename,
            &strays::drop_rest,
            &cure_each,
            &|editor, errors| gather::gather(editor, errors, |_| true),
        ];
        let edits = match passes.into_iter().find_map(try_pass) {
            None => peel(&history, &options.end_on)?,
            edits => edits,
        };
        match edits
            .or_else(|| revision.aftermath(&history, &errors, &options.levels))
            .or_else(|| try_pass(&add_turns))
        {
            Some(edits) => revision.apply(edits)?,
            None => break,
        }
    }
    revision.settle(&options.levels)?;
    Ok(revision.finish())
}

fn peel(history: &History, end_on: &[Role]) -> Result<Option<Edits>, Error> {
    if end_on.is_empty() {
        return Ok(None);
    }
    let options = core::TrimOptions {
        end_on: end_on.to_vec(),
        pins: history.pins().collect(),
        ..Default::default()
    };
    let trimmed = core::trim(&views(history), u64::MAX, &options, |_| 0)?;
    let mut editor = Editor::new(history);
    for (index, _) in trimmed
        .dropped()
        .filter(|&(_, reason)| reason == Reason::Edge)
    {
        if history.messages[index].is_human() {
            return Err(Error::NoSuchEdge);
        }
        editor.remove(
            index,
            history.messages[index].json,
            "the history may not end there",
        );
    }
    Ok(editor.finish())
}
