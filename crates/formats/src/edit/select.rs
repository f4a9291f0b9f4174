//! Asks core where to cut, and asks again where the provider would refuse its answer.

use trimcheck_core::{self as core, Error, Reason, TrimOptions};
use trimcheck_oracle::Role;

use crate::history::{History, Id, Kind};
use crate::recipient::{Demand, Stance};
use crate::rules::order::{ends_on_assistant, first_turn};

pub(super) type TrimmedViews<'s> = core::Trimmed<'s, View<'s, 's>>;

/// A message as core sees it.
pub(super) struct View<'h, 't> {
    history: &'h History<'t>,
    pub index: usize,
}

impl<'t> core::Message for View<'_, 't> {
    type Id = Id<'t>;

    fn role(&self) -> core::Role {
        let message = &self.history.messages[self.index];
        match message.role {
            // Claude's compaction block is in a message of its own, but like any summary it is never debris.
            Role::Ai if message.pinned && self.history.holds(self.index, Kind::Compaction) => {
                core::Role::Summary
            }
            Role::System => core::Role::System,
            Role::Human => core::Role::Human,
            Role::Ai => core::Role::Ai,
            Role::Tool => core::Role::Tool,
            Role::Summary => core::Role::Summary,
        }
    }

    fn calls(&self) -> impl Iterator<Item = &Id<'t>> {
        self.history.links(self.index, Kind::Call)
    }

    fn results(&self) -> impl Iterator<Item = &Id<'t>> {
        self.history.links(self.index, Kind::Result)
    }

    fn has_user_content(&self) -> bool {
        self.history.messages[self.index].user_content
    }

    fn joins_previous(&self) -> bool {
        self.history.messages[self.index].joins
    }
}

pub(super) fn views<'h, 't>(history: &'h History<'t>) -> Vec<View<'h, 't>> {
    (0..history.len())
        .map(|index| View { history, index })
        .collect()
}

/// Every role but the model's.
const NOT_THE_MODEL: [core::Role; 4] = [
    core::Role::Human,
    core::Role::Summary,
    core::Role::Tool,
    core::Role::System,
];

/// Whether stopping at `last` leaves a trailing assistant that the model refuses and the input lacked.
fn newly_ends_on_assistant(history: &History, last: usize) -> bool {
    history.recipient().stance(Demand::EndOnUser) == Stance::Rejected
        && ends_on_assistant(history, last)
        && !ends_on_assistant(history, history.len() - 1)
}

/// Chooses messages under any costs.
pub(super) struct Selector<'h, 't> {
    history: &'h History<'t>,
    views: Vec<View<'h, 't>>,
    options: TrimOptions,
    pub budget: u64,
}

impl<'h, 't> Selector<'h, 't> {
    pub fn new(history: &'h History<'t>, budget: u64, options: &TrimOptions) -> Self {
        let mut options = options.clone();
        options.pins.extend(history.pins());
        Self {
            history,
            views: views(history),
            options,
            budget,
        }
    }

    pub fn select(&self, mut cost: impl FnMut(usize) -> u64) -> Result<TrimmedViews<'_>, Error> {
        let mut run = |options: &TrimOptions| {
            core::trim(&self.views, self.budget, options, |view| cost(view.index))
        };
        let mut options = self.options.clone();
        let mut trimmed = run(&options)?;

        // Curing one end moves the cut, which can spoil the other.
        for _ in 0..2 {
            let ends_badly = trimmed
                .kept()
                .last()
                .is_some_and(|last| newly_ends_on_assistant(self.history, last));
            if ends_badly && options.end_on.is_empty() {
                options.end_on = NOT_THE_MODEL.to_vec();
                trimmed = run(&options)?;
            }
            if options.start_on.is_empty() && self.starts_badly(&trimmed) {
                trimmed = self.start_on_user(&mut options, &mut run)?;
            }
        }
        Ok(trimmed)
    }

    /// Whether the model speaks first, where the provider may mind.
    fn starts_badly(&self, trimmed: &TrimmedViews) -> bool {
        let (history, recipient) = (self.history, self.history.recipient());
        let demands = [Demand::StartOnUser, Demand::UserMessage];
        let avoids = demands
            .iter()
            .any(|&it| recipient.stance(it) != Stance::Accepted)
            || recipient.is_claude();
        let Some(first) = first_turn(history, trimmed.kept()).filter(|_| avoids) else {
            return false;
        };
        let is_refused = recipient.stance(Demand::StartOnUser) == Stance::Rejected
            || (recipient.api.refuses_leading_call && history.makes_calls(first));
        let is_new = Some(first) != first_turn(history, 0..history.len());
        history.role(first) == Some(Role::Ai)
            && !history.holds(first, Kind::Compaction)
            && (is_new || is_refused)
    }

    /// Moves the cut forward to a user message. Inside one long turn, or behind a pin, there is none
    /// to move to, so the one that opened the turn is kept instead.
    fn start_on_user<'s>(
        &self,
        options: &mut TrimOptions,
        mut run: impl FnMut(&TrimOptions) -> Result<TrimmedViews<'s>, Error>,
    ) -> Result<TrimmedViews<'s>, Error> {
        let history = self.history;
        let forward = |options: &TrimOptions| TrimOptions {
            start_on: vec![core::Role::Human],
            ..options.clone()
        };
        if !options.keep_task
            && options.pins.is_empty()
            && let Ok(trimmed) = run(&forward(options))
        {
            *options = forward(options);
            return Ok(trimmed);
        }
        options.keep_task = true;
        let trimmed = run(options)?;
        if !self.starts_badly(&trimmed) {
            return Ok(trimmed);
        }
        let first = first_turn(history, trimmed.kept()).unwrap_or(0);
        let opens =
            |&index: &usize| matches!(history.role(index), Some(Role::Human | Role::Summary));
        if let Some(opener) = (0..first).rfind(opens) {
            options.pins.push(opener);
        } else if !matches!(run(&forward(options)), Err(Error::NoSuchEdge)) {
            // The input itself starts on the model's turn, and what precedes its first user message goes.
            *options = forward(options);
        } else if history.recipient().api.refuses_leading_call {
            // With no user message to start on, the input's own text is a better start than a call.
            options.pins.extend(
                first_turn(history, 0..history.len()).filter(|&start| !history.makes_calls(start)),
            );
        }
        run(options)
    }
}

/// The first message that a trim drops.
pub(super) fn first_dropped(trimmed: &TrimmedViews) -> Option<usize> {
    trimmed.dropped().next().map(|(index, _)| index)
}

pub(super) fn dropped_for_budget(trimmed: &TrimmedViews) -> impl Iterator<Item = usize> {
    trimmed
        .dropped()
        .filter(|&(_, reason)| reason == Reason::Budget)
        .map(|(index, _)| index)
}
