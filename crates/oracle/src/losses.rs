//! The rules on what an agent cannot do without: its system prompt, its task and its newest exchange.

use crate::candidates::Landmarks;
use crate::message::{Message, Role};
use crate::rules::{self, Violation};
use crate::trial::{Origin, Output, Portion, TextFate, Trial};
use crate::units::Units;

/// What both operations promise.
pub(crate) struct Promises<'a> {
    /// The least that may be kept, and the room for a summary beside it.
    pub essentials: Option<(Vec<usize>, u128)>,
    pub landmarks: &'a Landmarks,
    pub system: bool,
    pub task: bool,
    pub newest: bool,
    pub summary: bool,
}

/// What a target must find room for if it leaves debris in place and keeps it whole. Nobody is
/// obliged to remove debris, so neither it nor what it spans is held against them.
pub(crate) fn with_debris<Id>(input: &[Message<Id>], units: &Units, some: &[usize]) -> Vec<usize> {
    let Some(from) = units.first_fault else {
        return some.to_vec();
    };
    let opener = input[..from].iter().rposition(|it| it.role == Role::Human);
    let counts = |index: &usize| {
        *index >= from || Some(*index) == opener || some.binary_search(index).is_ok()
    };
    (0..input.len()).filter(counts).collect()
}

impl Promises<'_> {
    /// What is missing from `output` and would have fitted. `kept` marks the input's messages.
    pub fn broken<Id: Eq>(
        &self,
        trial: &Trial<Id>,
        units: &Units,
        output: &Output<Id>,
        kept: &[bool],
    ) -> Vec<Violation> {
        let Some((essentials, room)) = &self.essentials else {
            return Vec::new();
        };
        let inventory = Inventory {
            promises: self,
            trial,
            units,
            output,
            kept,
            essentials,
        };
        inventory.violations(output.summary_cost.max(*room))
    }
}

struct Inventory<'a, Id> {
    promises: &'a Promises<'a>,
    trial: &'a Trial<'a, Id>,
    units: &'a Units,
    output: &'a Output<Id>,
    kept: &'a [bool],
    essentials: &'a [usize],
}

impl<Id: Eq> Inventory<'_, Id> {
    fn violations(&self, summary_room: u128) -> Vec<Violation> {
        let (system, task, newest) = (self.lost_system(), self.lost_task(), self.lost_newest());
        let is_emptied = self.is_emptied();
        if !is_emptied && [system, task, newest] == [None; 3] {
            return Vec::new();
        }
        let fits = |some: &[usize]| {
            let some = with_debris(self.trial.input, self.units, some);
            match self.trial.terms.budget() {
                Some(budget) => (self.trial.weigh)(&some) + summary_room <= budget.into(),
                None => (self.trial.has_room)(&some),
            }
        };
        let all_fit = fits(self.essentials);
        // Where not all fit, the room may be spent on the newest exchange. It may not be left unused.
        let is_unspent = newest.is_some() || is_emptied;
        if !(all_fit || (is_unspent && self.without_newest().is_some_and(|rest| fits(&rest)))) {
            return Vec::new();
        }
        if is_emptied {
            let sentence = match self.output.messages.is_empty() {
                true => "nothing is left to send, though there is room for the user's request",
                false => {
                    "only the system prompt is left, though there is room for the user's request"
                }
            };
            return vec![rules::EMPTIED.broken(sentence)];
        }

        let mut violations = Vec::new();
        let prompt = |index| self.gone(rules::SYSTEM_LOST, index, "the system prompt");
        violations.extend(system.map(prompt));
        // A summary may be worked into another message, or be word for word the one before.
        let mut output = self.output.messages.iter().zip(&self.output.origins);
        let is_summarized = self.promises.summary
            && output.any(|(it, origin)| {
                let is_text = it.calls.is_empty() && it.results.is_empty();
                it.role == Role::Summary || (is_text && !matches!(origin, Origin::Same(_)))
            });
        violations.extend(task.map(|index| match is_summarized {
            true => {
                let sentence = "the user's latest request is left to the summary";
                rules::TASK_LOST.about_input(index, sentence).as_warning()
            }
            false => self.gone(rules::TASK_LOST, index, "the user's latest request"),
        }));
        // A summarizer may have the task, unless that is the very message to be answered.
        let is_last = |&index: &usize| is_summarized && index + 1 == self.trial.input.len();
        let newest = newest.filter(|index| newest != task || is_last(index));
        violations.extend(newest.and_then(|index| self.newest_violation(index, all_fit)));
        violations
    }

    fn newest_violation(&self, index: usize, all_fit: bool) -> Option<Violation> {
        let message = &self.trial.input[index];
        let is_exchange = !message.calls.is_empty() || !message.results.is_empty();
        let lost = |what| self.gone(rules::NEWEST_LOST, index, what);
        Some(match (is_exchange, all_fit) {
            (true, true) if message.results.is_empty() => lost("the newest call"),
            (true, true) => lost("the newest result"),
            (true, false) => {
                let why = self.trial.terms.budget().map_or("perhaps for", |_| "for");
                let what = match self.kept[index] {
                    true => "the newest result has lost its text",
                    false => "the newest exchange is dropped",
                };
                let sentence = format!("{what}, {why} want of room, so the model repeats the call");
                rules::NEWEST_TOO_LARGE.about_input(index, sentence)
            }
            (false, true) if message.is_human() => lost("the user's newest message"),
            // Some models refuse a history that ends on their own words, so a target may cut them.
            (false, true) => lost("the last message").as_warning(),
            (false, false) => return None,
        })
    }

    fn gone(&self, rule: rules::Rule, index: usize, what: &str) -> Violation {
        let how = match self.kept[index] {
            true if self.is_reassigned(index) => "is now the model's",
            true => "has lost its text",
            false => "is gone",
        };
        rule.about_input(index, format!("{what} {how}, though there is room for it"))
    }

    /// Of a message's results if it has any, and else of its words.
    fn fate(&self, index: usize) -> TextFate {
        match self.trial.input[index].results.is_empty() {
            true => (self.trial.fate)(index, Portion::Words),
            false => (self.trial.fate)(index, Portion::Results),
        }
    }

    fn is_lost(&self, index: usize, portion: Portion) -> bool {
        self.essentials.binary_search(&index).is_ok()
            && match (self.trial.fate)(index, portion) {
                TextFate::Empty | TextFate::Survives => false,
                TextFate::Gone => true,
                TextFate::Untold => !self.kept[index],
            }
    }

    fn lost_system(&self) -> Option<usize> {
        // Behind debris, a target cannot be expected to know a system message for the prompt.
        (0..self.promises.landmarks.prompt_end)
            .take_while(|&index| self.trial.input[index].role == Role::System)
            .find(|&index| {
                self.promises.system
                    && (self.is_lost(index, Portion::Words) || self.is_reassigned(index))
            })
    }

    /// Whether a human or system message is now the model's.
    fn is_reassigned(&self, index: usize) -> bool {
        let now = self.output.messages.iter().zip(&self.output.origins);
        let mut heirs = now.filter(|(_, origin)| origin.source() == Some(index));
        matches!(self.trial.input[index].role, Role::Human | Role::System)
            && heirs.any(|(it, _)| it.role == Role::Ai)
    }

    fn lost_task(&self) -> Option<usize> {
        let task = self.promises.landmarks.task;
        task.filter(|&index| {
            self.promises.task && (self.is_lost(index, Portion::Words) || self.is_reassigned(index))
        })
    }

    fn newest_unit(&self) -> impl Iterator<Item = usize> + Clone {
        let (start, last) = (&self.units.start, self.promises.landmarks.last);
        let unit = last.map(|last| start[last]);
        (self.essentials.iter().copied()).filter(move |&index| Some(start[index]) == unit)
    }

    /// An exchange is there for its results. Its reasoning and the words beside its calls may go.
    fn lost_newest(&self) -> Option<usize> {
        let (input, unit) = (self.trial.input, self.newest_unit());
        let has_ids = |&index: &usize| input[index].calls.len() + input[index].results.len() > 0;
        let mut exchange = unit.clone().filter(has_ids);
        // Of two results for one call, either will do.
        let has_double = |index: usize| {
            let mut later = (index + 1..input.len()).filter(|&it| self.kept[it]);
            later.any(|it| (input[index].results.iter()).all(|id| input[it].results.contains(id)))
        };
        // Once the model has spoken after a result, if only in debris, that may be cleared.
        let last_reply = input.iter().rposition(|it| it.role == Role::Ai);
        let is_needed = |index: usize| last_reply <= Some(index) || !self.kept[index];
        let is_lost_result = |&index: &usize| {
            !input[index].results.is_empty()
                && is_needed(index)
                && self.is_lost(index, Portion::Results)
                && !has_double(index)
        };
        let is_there = |index| self.kept[index] || self.fate(index) == TextFate::Survives;
        let lost = match exchange.clone().next() {
            None => unit
                .last()
                .filter(|&last| self.is_lost(last, Portion::Words)),
            Some(first) => (exchange.clone().find(is_lost_result))
                .or_else(|| (!exchange.any(is_there)).then_some(first)),
        };
        // A target that keeps debris at the end has taken that for the newest.
        let last = self.promises.landmarks.last.unwrap_or(0);
        let ends_on_debris = (last..input.len()).any(|it| self.kept[it] && !self.units.live[it]);
        // Amid debris, open calls cannot be told from dead ones.
        let open =
            |index: usize| input[index].calls.len() as isize - input[index].results.len() as isize;
        let looks_dead = !self.units.is_sound() && self.newest_unit().map(open).sum::<isize>() > 0;
        lost.filter(|_| self.promises.newest && !ends_on_debris && !looks_dead)
    }

    fn is_emptied(&self) -> bool {
        let prompt_end = self.promises.landmarks.prompt_end;
        let is_prompt = |(message, origin): (&Message<Id>, &Origin)| match origin.source() {
            Some(source) => source < prompt_end,
            None => message.role == Role::System,
        };
        let Output {
            messages, origins, ..
        } = self.output;
        let rest = self.essentials.iter().filter(|&&index| index >= prompt_end);
        let mut fates = rest.map(|&index| match self.fate(index) {
            TextFate::Empty if !self.trial.input[index].calls.is_empty() => TextFate::Gone,
            fate => fate,
        });
        messages.iter().zip(origins).all(is_prompt)
            && fates.clone().all(|fate| fate != TextFate::Survives)
            && fates.any(|fate| fate != TextFate::Empty)
    }

    /// The essentials with the task and without the newest unit, if those are two things.
    fn without_newest(&self) -> Option<Vec<usize>> {
        let (start, Landmarks { task, last, .. }) = (&self.units.start, self.promises.landmarks);
        let (task, newest) = (start[(*task)?], start[(*last)?]);
        let is_pinned = self
            .trial
            .terms
            .pins()
            .iter()
            .any(|&it| start[it] == newest);
        let stays = |&index: &usize| {
            start[index] == task
                || (start[index] != newest && self.essentials.binary_search(&index).is_ok())
        };
        (self.promises.newest && task != newest && !is_pinned)
            .then(|| (0..start.len()).filter(stays).collect())
    }
}
