//! Makes a broken history acceptable with the least loss.

use trimcheck_core::{self as core, Error, Reason, Role};
use trimcheck_oracle::Levels;

use super::editor::{Editor, Plan};
use super::revision::Revision;
use super::select::views;
use super::{EditError, Edited, gather, ids};
use crate::history::History;
use crate::rules::{Cure, Findings, ends_on_assistant};

/// The text of the result that [`repair`] gives to a call that has none.
pub const NEVER_RAN: &str = "This tool call never ran: no result was recorded.";

/// One cure can uncover the need for another, but only a few deep.
const MAX_ROUNDS: usize = 24;

/// One kind of cure, given the errors that are left.
type Pass<'p> = &'p dyn Fn(&mut Editor, &Findings);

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
    // An input that ends with the model's text may be meant as a prefill.
    let meant_prefill = input
        .len()
        .checked_sub(1)
        .is_some_and(|last| ends_on_assistant(input, last));
    for _ in 0..MAX_ROUNDS {
        let history = revision.history()?;
        let errors = Findings::errors(&history, &options.levels);
        let cure_each = |editor: &mut Editor, errors: &Findings| {
            let needs_turn = |cure| matches!(cure, Some(Cure::UserBefore | Cure::UserAfter));
            errors
                .list
                .iter()
                .filter(|finding| !needs_turn(finding.cure))
                .for_each(|finding| editor.cure(finding));
        };
        let add_turns = |editor: &mut Editor, errors: &Findings| {
            let applies = |cure| !matches!(cure, Some(Cure::UserAfter)) || !meant_prefill;
            errors
                .list
                .iter()
                .filter(|finding| applies(finding.cure))
                .for_each(|finding| editor.cure(finding));
        };
        let try_pass = |pass: Pass| {
            let mut editor = Editor::new(&history);
            pass(&mut editor, &errors);
            editor.finish()
        };
        // Each pass counts on the ones before it having nothing left to do.
        let passes: [Pass; 5] = [
            &ids::rename,
            &ids::adopt,
            &gather::drop_strays,
            &cure_each,
            &gather::gather,
        ];
        let plan = match passes.into_iter().find_map(try_pass) {
            None => peel(&history, &options.end_on)?,
            plan => plan,
        };
        match plan
            .or_else(|| revision.aftermath(&history, &errors, &options.levels))
            .or_else(|| try_pass(&add_turns))
        {
            Some(plan) => revision.apply(plan)?,
            None => break,
        }
    }
    revision.finish(&options.levels)
}

fn peel(history: &History, end_on: &[Role]) -> Result<Option<Plan>, Error> {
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
