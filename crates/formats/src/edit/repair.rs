//! Makes a broken history acceptable with the least loss.

use trimcheck_core::{self as core, Error, Reason, Role};
use trimcheck_oracle::Levels;

use super::editor::{Editor, Edits};
use super::revision::Revision;
use super::select::views;
use super::{EditError, Edited, gather, prompt, strays};
use crate::history::History;
use crate::rules::Review;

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
    revision.edit_in_rounds(&options.levels, |revision, errors| {
        let cure_each = |editor: &mut Editor, errors: &Review| {
            let others = errors.breaches().filter(|it| !it.adds_turn());
            others.for_each(|breach| editor.cure(&breach));
        };
        let add_turns = |editor: &mut Editor, errors: &Review| {
            let wanted = errors.breaches().filter(|it| revision.may_cure(it));
            wanted.for_each(|breach| editor.cure(&breach));
        };
        let complete =
            |editor: &mut Editor, errors: &Review| gather::gather(editor, errors, |_| true);
        let edits = match strays::settle(errors)
            .or_else(|| Editor::first_of(&[&prompt::gather, &cure_each, &complete], errors))
        {
            None => peel(errors.history, &options.end_on)?,
            edits => edits,
        };
        let edits = edits.or_else(|| revision.aftermath(errors, &options.levels));
        Ok(edits.or_else(|| Editor::first_of(&[&add_turns], errors)))
    })?;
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
    let views = views(history);
    let trimmed = core::trim(&views, u64::MAX, &options, |_| 0)?;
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
