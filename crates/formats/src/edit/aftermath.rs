//! Cures what an edit has done to the messages that stay, such as thinking blocks bound to what is
//! gone, or two user messages that are now side by side. Faults of the input are left alone.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use trimcheck_oracle::rules::{ORPHAN_RESULT, UNANSWERED_CALL};
use trimcheck_oracle::{Level, Levels};

use super::editor::{Editor, Edits};
use super::gather::{Exchange, gather};
use super::revision::Revision;
use super::{EditError, strays};
use crate::check;
use crate::history::History;
use crate::number_set::NumberSet;
use crate::rules::{Breach, Cure, Review, turns};

impl Revision<'_, '_> {
    /// Cures the aftermath, and judges what is left. True if there was any.
    pub fn settle(&mut self, levels: &Levels) -> Result<bool, EditError> {
        self.edit_in_rounds(levels, |it, errors| Ok(it.aftermath(errors, levels)))
    }

    /// Whether a breach's cure would leave what the input means.
    pub fn may_cure(&self, breach: &Breach) -> bool {
        !(self.may_end_on_model && matches!(breach.cure, Some(Cure::UserAfter)))
    }

    /// The next round of it. Even some warnings are cured, as the model may well refuse them.
    pub fn aftermath(&self, errors: &Review, levels: &Levels) -> Option<Edits> {
        if self.changes().is_empty() {
            return None;
        }
        let history = errors.history;
        let mut since = Review::new(history, None).with_cures();
        check::add_since(&mut since, self.input, &self.origins());
        let inherited = LazyCell::new(|| {
            let kept = NumberSet::from_iter(self.origins().into_iter().flatten());
            let mut most = counts(&order_of(self.input), |index| kept.contains(index));
            most.extend(counts(&check::errors(self.input, levels), |index| {
                kept.contains(index)
            }));
            most
        });
        // A block that moves brings its faults to a message that may have had such a fault before.
        let new_in = |review: &Review<'_, '_>| {
            let (now, inherited) = (counts(review, |_| true), &inherited);
            move |breach: &Breach| {
                let before = |at| {
                    self.origin(at)
                        .and_then(|it| inherited.get(&(breach.rule.name, breach.level, Some(it))))
                };
                (breach.cure.is_some() || [UNANSWERED_CALL, ORPHAN_RESULT].contains(&breach.rule))
                    && breach.index.is_some_and(|at| {
                        now.get(&(breach.rule.name, breach.level, breach.index)) > before(at)
                    })
            }
        };
        let is_new = new_in(errors);
        let caused = || errors.breaches().filter(&is_new);
        let cure = |breaches: &mut dyn Iterator<Item = Breach>| {
            let is_allowed = |it: &Breach| levels.allow.iter().any(|name| name == it.rule.name);
            let wanted = breaches.filter(|it| self.may_cure(it) && !is_allowed(it));
            Editor::collect(history, |editor| wanted.for_each(|it| editor.cure(&it)))
        };
        let complete = || {
            let open = caused().filter(|it| it.rule == UNANSWERED_CALL);
            let open: HashSet<usize> = open.filter_map(|it| it.index).collect();
            let is_open =
                |it: &Exchange| it.unanswered.iter().any(|call| open.contains(&call.index));
            Editor::collect(history, |editor| {
                if !open.is_empty() {
                    gather(editor, errors, is_open);
                }
            })
        };
        // Turns are added last, since the other cures can take some away.
        cure(
            &mut since
                .breaches()
                .chain(caused().filter(|it| !it.adds_turn())),
        )
        .or_else(|| {
            caused()
                .find(|it| it.rule == ORPHAN_RESULT)
                .and_then(|_| strays::settle(errors))
        })
        .or_else(complete)
        .or_else(|| cure(&mut caused()))
        .or_else(|| {
            let order = order_of(history);
            let is_new = new_in(&order);
            cure(&mut order.breaches().filter(|it| is_new(it)))
        })
    }
}

fn order_of<'h, 't>(history: &'h History<'t>) -> Review<'h, 't> {
    let mut review = Review::new(history, None).with_cures();
    turns::rules(&mut review);
    review
}

/// How often each rule is broken, and how gravely, at each message that `matters`.
fn counts(
    review: &Review,
    matters: impl Fn(usize) -> bool,
) -> HashMap<(&'static str, Level, Option<usize>), usize> {
    let mut counts = HashMap::default();
    for breach in review
        .breaches()
        .filter(|it| it.index.is_some_and(&matters))
    {
        *counts
            .entry((breach.rule.name, breach.level, breach.index))
            .or_default() += 1;
    }
    counts
}
