//! The histories that a trim may return, from the essentials up to everything.

use crate::message::{Message, Role};
use crate::trial::{Strategy, TrimTerms};
use crate::units::Units;

/// The parts of a history that targets promise to keep.
pub(crate) struct Landmarks {
    /// The system prompt is the live messages before this index.
    pub prompt_end: usize,
    pub task: Option<usize>,
    pub last: Option<usize>,
}

impl Landmarks {
    pub fn of<Id>(history: &[Message<Id>], live: &[bool]) -> Self {
        let indices = || (0..history.len()).filter(|&index| live[index]);
        Self {
            prompt_end: indices()
                .find(|&index| history[index].role != Role::System)
                .unwrap_or(history.len()),
            task: indices().rfind(|&index| history[index].is_human()),
            last: indices().next_back(),
        }
    }
}

pub(crate) struct Candidates<'a, Id> {
    history: &'a [Message<Id>],
    terms: &'a TrimTerms,
    start: &'a [usize],
    /// Neither debris nor dropped from an end for its role.
    in_play: Vec<bool>,
    pub landmarks: Landmarks,
    /// For each unit, by its start, whether every candidate holds it.
    always: Vec<bool>,
    /// The units that hold a plain human message, by their starts, in order.
    openers: Vec<usize>,
    /// Where each candidate is cut, the smallest candidate first.
    cuts: Vec<usize>,
}

impl<'a, Id> Candidates<'a, Id> {
    pub fn of(history: &'a [Message<Id>], units: &'a Units, terms: &'a TrimTerms) -> Self {
        let (len, start) = (history.len(), &units.start[..]);
        let from_start = terms.strategy == Strategy::First;
        let mut in_play = units.live.clone();
        let mut possible = drop_until(history, start, &mut in_play, (0..len).rev(), |it| {
            it.ends_as(&terms.end_on)
        });
        let landmarks = Landmarks::of(history, &in_play);
        if from_start {
            possible &= drop_until(
                history,
                start,
                &mut in_play,
                landmarks.prompt_end..len,
                |it| it.is_one_of(&terms.start_on),
            );
        }
        possible &= terms
            .pins
            .iter()
            .all(|&pin| in_play[pin] == units.live[pin]);

        let mut always = vec![false; len];
        let prompt = 0..if terms.keep_system || from_start {
            landmarks.prompt_end
        } else {
            0
        };
        let task = landmarks.task.filter(|_| terms.keep_task && !from_start);
        for index in prompt.chain(task).chain(terms.pins.iter().copied()) {
            always[start[index]] = true;
        }
        let opens = |&index: &usize| {
            in_play[index]
                && history[index].role == Role::Human
                && task.is_some_and(|task| start[index] <= start[task])
        };
        let mut openers: Vec<usize> = (0..len).filter(opens).map(|index| start[index]).collect();
        openers.sort_unstable();

        let cuts = match landmarks.last {
            _ if !possible => Vec::new(),
            None => vec![0],
            Some(last) if from_start => (landmarks.prompt_end.min(last)..=last)
                .filter(|&at| in_play[at])
                .collect(),
            Some(last) => (0..=start[last])
                .rev()
                .filter(|&at| in_play[at] && start[at] == at)
                .collect(),
        };
        Self {
            history,
            terms,
            start,
            in_play,
            landmarks,
            always,
            openers,
            cuts,
        }
    }

    /// The smallest candidate. `None` if the roles asked for at the ends rule out all.
    pub fn essentials(&self) -> Option<Vec<usize>> {
        self.allowed(&self.cuts).next()
    }

    /// The smallest candidate that holds all of `kept` and more.
    pub fn next_larger(&self, kept: &[bool]) -> Option<Vec<usize>> {
        let wanted = || (0..kept.len()).filter(|&index| kept[index] && self.in_play[index]);
        let too_small = self.cuts.partition_point(|&cut| {
            let holds = self.membership(cut);
            !wanted().all(holds)
        });
        let size = wanted().count();
        self.allowed(&self.cuts[too_small..])
            .find(|candidate| candidate.len() > size)
    }

    /// Everything that a trim may keep, whatever its budget.
    pub fn in_play(&self) -> Vec<usize> {
        (0..self.history.len())
            .filter(|&index| self.in_play[index])
            .collect()
    }

    pub fn has_allowed_ends(&self, candidate: &[usize]) -> bool {
        let first = candidate
            .iter()
            .find(|&&index| index >= self.landmarks.prompt_end);
        first.is_none_or(|&first| self.history[first].is_one_of(&self.terms.start_on))
            && candidate
                .last()
                .is_none_or(|&last| self.history[last].ends_as(&self.terms.end_on))
    }

    fn allowed(&self, cuts: &[usize]) -> impl Iterator<Item = Vec<usize>> {
        let candidate = |&cut: &usize| {
            let (holds, mut candidate) = (self.membership(cut), self.in_play());
            candidate.retain(|&index| holds(index));
            candidate
        };
        cuts.iter()
            .map(candidate)
            .filter(|candidate| self.has_allowed_ends(candidate))
    }

    /// Whether the candidate for `cut` holds a message that is in play.
    fn membership(&self, cut: usize) -> impl Fn(usize) -> bool {
        let opener = self.openers[..self.openers.partition_point(|&unit| unit <= cut)]
            .last()
            .copied();
        move |index| {
            let unit = self.start[index];
            self.always[unit]
                || match self.terms.strategy {
                    Strategy::First => unit <= cut,
                    Strategy::Last => unit >= cut || Some(unit) == opener,
                }
        }
    }
}

/// Takes units out of play, in `order`, until a message has one of `roles`. False if none has.
fn drop_until<Id>(
    history: &[Message<Id>],
    start: &[usize],
    in_play: &mut [bool],
    order: impl Iterator<Item = usize>,
    suits: impl Fn(&Message<Id>) -> bool,
) -> bool {
    let mut dropped = vec![false; history.len()];
    let mut found = false;
    for index in order.filter(|&index| in_play[index]) {
        found = !dropped[start[index]] && suits(&history[index]);
        if found {
            break;
        }
        dropped[start[index]] = true;
    }
    for (index, in_play) in in_play.iter_mut().enumerate() {
        *in_play &= !dropped[start[index]];
    }
    found || !dropped.contains(&true)
}
