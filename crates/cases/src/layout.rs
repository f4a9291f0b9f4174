//! Spreads a history's calls and results over messages the way a format does.

use std::borrow::Cow;

use trimcheck_oracle::{Message, Role};

use crate::case::{CallId, Entry, Traits};

/// How a format divides an exchange into messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Consecutive results share one message. Otherwise each has its own.
    pub merged_results: bool,
    /// A message with results may hold the user's words too.
    pub mixed: bool,
    /// Each call is a message, joined to the one before.
    pub split_calls: bool,
    /// Reasoning is a message, to which the rest is joined.
    pub reasoning_items: bool,
    /// An approval is asked for beside its call, and granted in a message of its own.
    pub approvals: bool,
    /// System messages may be in the list. Otherwise they are left out.
    pub system: bool,
}

impl Layout {
    pub(crate) const ANY: Self = Self {
        merged_results: false,
        mixed: true,
        split_calls: false,
        reasoning_items: false,
        approvals: false,
        system: true,
    };

    /// The same history in this layout. The parts of a split message share its marker, and messages
    /// that are fixed verbatim are left alone.
    pub fn fit(self, history: &[Entry]) -> Vec<Entry> {
        let mut fitted: Vec<Entry> = Vec::with_capacity(history.len());
        for entry in history {
            match entry.role() {
                _ if entry.verbatim.is_some() => fitted.push(entry.clone()),
                Role::System if !self.system => {}
                Role::Ai => self.fit_ai(entry, &mut fitted),
                Role::Tool => self.fit_results(entry, &mut fitted),
                _ => fitted.push(entry.clone()),
            }
        }
        fitted
    }

    fn fit_ai(self, entry: &Entry, fitted: &mut Vec<Entry>) {
        let mut entry = Cow::Borrowed(entry);
        if self.split_calls {
            // Where calls are items, an id may repeat within a turn, so that would be no debris.
            let turn = fitted
                .iter()
                .rev()
                .take_while(|earlier| earlier.role() == Role::Ai);
            let mut used: Vec<CallId> = turn
                .flat_map(|earlier| earlier.shape.calls.clone())
                .collect();
            entry.to_mut().shape.calls.retain(|&mut id| {
                used.push(id);
                !used[..used.len() - 1].contains(&id)
            });
        }
        let entry = &*entry;
        let mut main = entry.clone();
        if self.reasoning_items && entry.traits.thinking {
            let mut reasoning = part(
                entry,
                Message {
                    joins: entry.shape.joins,
                    ..Message::new(Role::Ai)
                },
            );
            reasoning.traits.thinking = true;
            fitted.push(reasoning);
            (main.shape.joins, main.traits.thinking) = (true, false);
        }
        let kept = if self.split_calls { 1 } else { usize::MAX };
        main.shape.calls.truncate(kept);
        main.traits.pause = false;
        fitted.push(main);
        for &id in entry.shape.calls.iter().skip(kept) {
            fitted.push(part(
                entry,
                Message {
                    joins: true,
                    ..Message::calling([id])
                },
            ));
        }
        if let (true, Some(first), Some(last)) = (
            self.approvals && entry.traits.approval,
            entry.shape.calls.first(),
            fitted.last_mut(),
        ) {
            let id = CallId(u32::MAX - first.0);
            last.shape.calls.push(id);
            let mut granted = part(entry, Message::answering([id]));
            granted.traits.approval = true;
            fitted.push(granted);
        }
        if let Some(last) = fitted.last_mut() {
            last.traits.pause = entry.traits.pause;
        }
    }

    fn fit_results(self, entry: &Entry, fitted: &mut Vec<Entry>) {
        let takes_more = |last: &&mut Entry| {
            self.merged_results
                && last.role() == Role::Tool
                && !last.shape.user_content
                && !last.traits.approval
                && last.verbatim.is_none()
        };
        if let Some(last) = fitted.last_mut().filter(takes_more) {
            last.shape
                .results
                .extend(entry.shape.results.iter().copied());
            last.cost = last.cost.saturating_add(entry.cost.saturating_sub(1));
            last.traits.empty &= entry.traits.empty;
            last.traits.non_ascii |= entry.traits.non_ascii;
            last.traits.pause = entry.traits.pause;
        } else {
            let kept = if self.merged_results { usize::MAX } else { 1 };
            let mut main = entry.clone();
            main.shape.results.truncate(kept);
            main.shape.user_content = false;
            fitted.push(main);
            fitted.extend(
                entry
                    .shape
                    .results
                    .iter()
                    .skip(kept)
                    .map(|&id| part(entry, Message::answering([id]))),
            );
        }
        match fitted.last_mut() {
            Some(last) if entry.shape.user_content && self.mixed => last.shape.user_content = true,
            _ if entry.shape.user_content => fitted.push(part(entry, Message::new(Role::Human))),
            _ => {}
        }
    }
}

fn part(whole: &Entry, shape: Message<CallId>) -> Entry {
    Entry {
        shape,
        marker: whole.marker,
        cost: 1,
        traits: Traits::default(),
        verbatim: None,
    }
}
