//! Spreads a history's calls and results over messages the way a format does.

use trimcheck_oracle::{Message, Role};

use crate::case::{CallId, Entry};
use crate::features::{Feature, Features};

/// Which histories a format can express, and how it divides them into messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// System messages may be in the list. Otherwise they are left out.
    pub inline_system: bool,
    /// Consecutive results share one message. Otherwise each has its own.
    pub merged_results: bool,
    /// Each call is a message without text, joined to the one before.
    pub split_calls: bool,
    /// Reasoning is a message, to which the rest is joined.
    pub reasoning_items: bool,
    /// The provider accepts a user or assistant message with empty text.
    pub empty_text: bool,
    /// The features that it has beyond [`Layout::COMMON`].
    pub holds: Features,
}

impl Layout {
    /// The features that every format has. A new one is generated only where a format claims it.
    pub const COMMON: Features = {
        use Feature::*;
        let of_ids = Features::from_slice(&[Parallel, Shuffled, ReusedIds, Debris]);
        let of_order = Features::from_slice(&[Interleaved, Pending, EndsOnAi, ToolLoop, Summary]);
        let of_size = Features::from_slice(&[Huge, LargeArguments, EmptyText, NonAscii, Long]);
        of_ids.and(of_order).and(of_size)
    };

    /// The same history in this layout. The pieces of a split message share its marker.
    pub fn fit(self, history: &[Entry]) -> Vec<Entry> {
        let mut fitted: Vec<Entry> = Vec::with_capacity(history.len());
        for entry in history {
            match entry.role() {
                Role::System if !self.inline_system => {}
                Role::Ai => self.fit_ai(entry, &mut fitted),
                Role::Tool => self.fit_results(entry, &mut fitted),
                _ => fitted.push(entry.clone()),
            }
        }
        for Entry { shape, traits, .. } in &mut fitted {
            traits.empty &= self.empty_text || !shape.calls.is_empty() || !shape.results.is_empty();
        }
        fitted
    }

    fn fit_ai(self, entry: &Entry, fitted: &mut Vec<Entry>) {
        let mut main = entry.clone();
        main.traits.pause = false;
        if self.split_calls {
            // Where calls are items, an id may repeat within a turn, so that would be no debris.
            let turn = fitted.iter().rev().take_while(|it| it.role() == Role::Ai);
            let mut used: Vec<CallId> = turn.flat_map(|it| it.shape.calls.clone()).collect();
            main.shape.calls.retain(|&mut id| {
                used.push(id);
                !used[..used.len() - 1].contains(&id)
            });
        }
        if self.reasoning_items && entry.traits.thinking {
            let mut reasoning = piece(entry, Message::new(Role::Ai));
            (reasoning.shape.joins, reasoning.traits.thinking) = (entry.shape.joins, true);
            fitted.push(reasoning);
            (main.shape.joins, main.traits.thinking) = (true, false);
        }
        let calls = main.shape.calls.clone();
        let kept = if self.split_calls { 1 } else { usize::MAX };
        main.shape.calls.truncate(kept);
        for &id in calls.iter().skip(kept) {
            let mut item = piece(entry, Message::calling([id]));
            item.shape.joins = true;
            fitted.push(std::mem::replace(&mut main, item));
        }
        let asks = entry.traits.approval && self.holds.has(Feature::Approvals);
        if let Some(first) = calls.first().filter(|_| asks) {
            let id = CallId(u32::MAX - first.0);
            main.shape.calls.push(id);
            let mut granted = piece(entry, Message::answering([id]));
            granted.traits.approval = true;
            fitted.push(std::mem::replace(&mut main, granted));
        }
        main.traits.pause = entry.traits.pause;
        fitted.push(main);
    }

    fn fit_results(self, entry: &Entry, fitted: &mut Vec<Entry>) {
        let takes_more = |last: &&mut Entry| {
            self.merged_results
                && last.role() == Role::Tool
                && !last.shape.user_content
                && !last.traits.approval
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
            let rest = entry.shape.results.iter().skip(kept);
            fitted.extend(rest.map(|&id| piece(entry, Message::answering([id]))));
        }
        let mixes = self.holds.has(Feature::Mixed);
        match fitted.last_mut() {
            Some(last) if entry.shape.user_content && mixes => last.shape.user_content = true,
            _ if entry.shape.user_content => fitted.push(piece(entry, Message::new(Role::Human))),
            _ => {}
        }
    }
}

fn piece(whole: &Entry, shape: Message<CallId>) -> Entry {
    Entry {
        marker: whole.marker,
        ..Entry::new(shape)
    }
}
