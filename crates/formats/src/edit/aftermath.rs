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
            let errors = Occurrences::in_review(&check::errors(self.input, levels));
            [errors, Occurrences::in_review(&order_of(self.input))]
        });
        // A block that moves brings its faults to a message that may have had such a fault before.
        let new_in = |review: &Review<'_, '_>| {
            let (now, inherited) = (Occurrences::in_review(review), &inherited);
            move |breach: &Breach| {
                let before = |at| {
                    let count = |it: &Occurrences| it.count(breach, self.origin(at)?);
                    inherited.iter().find_map(count)
                };
                (breach.cure.is_some() || [UNANSWERED_CALL, ORPHAN_RESULT].contains(&breach.rule))
                    && (breach.index).is_some_and(|at| now.count(breach, at) > before(at))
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

/// For each rule and level, the messages that break it, in order and once for each time.
struct Occurrences(HashMap<(&'static str, Level), Vec<u32>>);

impl Occurrences {
    fn in_review(review: &Review) -> Self {
        let mut all = HashMap::<_, Vec<u32>>::default();
        for breach in review.breaches() {
            let indices = all.entry((breach.rule.name, breach.level)).or_default();
            indices.extend(breach.index.map(|index| index as u32));
        }
        all.values_mut().for_each(|indices| indices.sort_unstable());
        Self(all)
    }

    /// How many breaches like this one the message at `index` has, if any.
    fn count(&self, like: &Breach, index: usize) -> Option<usize> {
        let indices = self.0.get(&(like.rule.name, like.level))?;
        let before = |end: usize| indices.partition_point(|&it| (it as usize) < end);
        Some(before(index + 1) - before(index)).filter(|&count| count > 0)
    }
}
