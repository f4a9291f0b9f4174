//! Makes faulty exchanges whole before a cut, which would drop them with the results that they have.

use foldhash::HashMap;
use trimcheck_core::{self as core, Fault, Reason};
use trimcheck_oracle::rules::PENDING_CALL;
use trimcheck_oracle::{Levels, Role};

use super::editor::Editor;
use super::gather::Exchange;
use super::revision::Revision;
use super::select::{TrimmedViews, views};
use super::{EditError, gather, strays};
use crate::history::{History, Kind, Place};
use crate::number_set::NumberSet;
use crate::rules::INVALID_CALL_ID;

/// A history in which all that is left of debris are calls without a word or a result.
pub(super) struct Mended<'m> {
    /// How it came from the input.
    pub revision: &'m Revision<'m, 'm>,
    pub history: &'m History<'m>,
    /// Where the user's pins are in it.
    pub pins: Vec<usize>,
}

/// Has `cut` work on `input` mended. A pinned exchange, like a pending one, may still get its results.
pub(super) fn with_mended<T>(
    input: &History,
    pins: &[usize],
    cut: impl FnOnce(&Mended) -> Result<T, EditError>,
) -> Result<T, EditError> {
    let mut revision = Revision::keeping(input, 0..input.len());
    let is_sound = sorted_out(input, pins, |all| {
        all.kept().len() == input.len() && all.flawed().is_empty()
    })?;
    let pins = NumberSet::from_iter(pins.iter().copied());
    let reread = match is_sound {
        true => None,
        false => {
            mend(&mut revision, input, &pins)?;
            Some(revision.history()?)
        }
    };
    cut(&Mended {
        history: reread.as_ref().unwrap_or(input),
        pins: revision.positions_of(&pins).collect(),
        revision: &revision,
    })
}

/// Shows `look` core's trim with no limit, which drops nothing but debris.
fn sorted_out<T>(
    history: &History,
    pins: &[usize],
    look: impl FnOnce(TrimmedViews) -> T,
) -> Result<T, core::Error> {
    let options = core::TrimOptions {
        pins: history.pins().chain(pins.iter().copied()).collect(),
        ..Default::default()
    };
    core::trim(&views(history), u64::MAX, &options, |_| 0).map(look)
}

/// For each message that core would drop for lack of results, whether its unit says or tells of
/// anything else.
fn dead_calls(history: &History, pins: &[usize]) -> Result<HashMap<usize, bool>, core::Error> {
    let dead: Vec<usize> = sorted_out(history, pins, |all| {
        let dead = all
            .dropped()
            .filter(|it| it.1 == Reason::Debris(Fault::UnansweredCall));
        dead.map(|(index, _)| index).collect()
    })?;
    let tells_more = |&index: &usize| {
        let kinds = [
            Kind::Result,
            Kind::ServerCall,
            Kind::ServerResult,
            Kind::Unknown,
        ];
        let speaks = history.own_texts(index).any(|text| !text.trim().is_empty());
        speaks || kinds.into_iter().any(|kind| history.holds(index, kind))
    };
    let units = dead.chunk_by(|&one, &next| {
        one + 1 == next && (history.messages[next].joins || history.role(next) == Some(Role::Tool))
    });
    let verdicts = units.flat_map(|unit| {
        let is_worth_saving = unit.iter().any(tells_more);
        unit.iter().map(move |&index| (index, is_worth_saving))
    });
    Ok(verdicts.collect())
}

fn mend(revision: &mut Revision, input: &History, pins: &NumberSet) -> Result<(), EditError> {
    // These are not a cut's to cure, and would not make it lose anything.
    let levels = Levels {
        allow: [PENDING_CALL, INVALID_CALL_ID]
            .map(|it| it.name.into())
            .into(),
        deny: Vec::new(),
    };
    // Such a message may find its call, and then has to move there.
    let stray_parts = input.strays();
    let is_stray = |at: usize| input.parts[at].kind != Kind::Result || stray_parts.contains(at);
    let only_strays = |&index: &usize| {
        input.holds(index, Kind::Result) && input.messages[index].part_range().all(is_stray)
    };
    let were_strays = NumberSet::from_iter((0..input.len()).filter(only_strays));
    revision.edit_in_rounds(&levels, |revision, errors| {
        if let Some(edits) = strays::settle(errors) {
            return Ok(Some(edits));
        }
        let pins = Vec::from_iter(revision.positions_of(pins));
        let dead = dead_calls(errors.history, &pins)?;
        let (pins, found) = (
            NumberSet::from_iter(pins),
            revision.positions_of(&were_strays).collect(),
        );
        let is_wanted = |exchange: &Exchange| {
            let is_in =
                |places: &[Place], set: &NumberSet| places.iter().any(|it| set.contains(it.index));
            let (results, unanswered) = (&exchange.results, &exchange.unanswered);
            match unanswered.first().map(|call| dead.get(&call.index)) {
                None => is_in(results, &found),
                Some(Some(&is_worth_saving)) => is_worth_saving || !results.is_empty(),
                Some(None) => !is_in(unanswered, &pins) && !is_in(results, &pins),
            }
        };
        Ok(Editor::collect(errors.history, |editor| {
            gather::gather(editor, errors, is_wanted)
        }))
    })?;
    Ok(())
}
