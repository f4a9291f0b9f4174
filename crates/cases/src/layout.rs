//! Spreads a history's calls and results over messages the way a format does.

use trimcheck_oracle::{Message, Role, is_sound};

use crate::case::{CallId, Entry, shapes};
use crate::choices::{Choices, Seeded};
use crate::features::{Feature, Features};

/// Which histories a format can express, and how it divides them into messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Consecutive results share one message. Otherwise each has its own.
    pub merged_results: bool,
    /// Each call is a message without text, joined to the one before.
    pub split_calls: bool,
    /// Reasoning is a message, to which the rest is joined.
    pub reasoning_items: bool,
    /// The provider accepts a user or assistant message with empty text.
    pub empty_text: bool,
    /// What its provider's own call ids look like.
    pub id_style: IdStyle,
    /// The features that it has beyond [`Layout::COMMON`].
    pub holds: Features,
}

/// A provider's call ids: a prefix, and then so many letters and digits. Both may be nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdStyle(pub &'static str, pub usize);

impl IdStyle {
    /// Also what frameworks most often hold.
    pub const OPENAI: Self = Self("call_", 24);
    /// Calls pair by name and order.
    pub const NONE: Self = Self("", 0);

    /// As random as a real one, so that no part of it is like another's.
    pub fn spell(self, id: CallId) -> String {
        const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
        let mut choices = Seeded::new(0, id.0.into());
        let random = (0..self.1).map(|_| char::from(choices.pick(ALPHABET)));
        self.0.chars().chain(random).collect()
    }
}

impl Layout {
    /// The features that every format has. A new one is generated only where a format claims it.
    pub const COMMON: Features = {
        use Feature::*;
        let of_ids = Features::from_slice(&[Parallel, Shuffled, ReusedIds, Debris]);
        let of_order = Features::from_slice(&[Interleaved, Pending, EndsOnAi, ToolLoop, Summary]);
        let of_size = Features::from_slice(&[Huge, LargeArguments, EmptyText, NonAscii, Long]);
        let of_content = Features::from_slice(&[Parts, Images, CallText, ManyTools, ProviderIds]);
        let others = Features::from_slice(&[DoubleHuman, TinyBudget]);
        of_ids
            .and(of_order)
            .and(of_size)
            .and(of_content)
            .and(others)
    };

    /// The same history in this layout. The pieces of a split message share its marker.
    pub fn fit(self, history: &[Entry]) -> Vec<Entry> {
        let mut fitted: Vec<Entry> = Vec::with_capacity(history.len());
        let ids = history
            .iter()
            .flat_map(|it| it.shape.calls.iter().chain(&it.shape.results));
        let mut highest_id = ids.copied().max().unwrap_or(CallId(0));
        for entry in history {
            match entry.role() {
                Role::System if !self.holds.has(Feature::System) => {}
                Role::Ai => self.fit_ai(entry, &mut highest_id, &mut fitted),
                Role::Tool => self.fit_results(entry, &mut fitted),
                _ => fitted.push(entry.clone()),
            }
        }
        // Without ids, debris would be read as something else.
        let provider_ids = history.iter().any(|it| it.traits.provider_ids)
            && (self.id_style != IdStyle::NONE || is_sound(&shapes(history)));
        let many_tools = history.iter().any(|it| it.traits.many_tools);
        for Entry { shape, traits, .. } in &mut fitted {
            let has_ids = !shape.calls.is_empty() || !shape.results.is_empty();
            traits.empty &= self.empty_text || has_ids;
            (traits.provider_ids, traits.many_tools) =
                (has_ids && provider_ids, has_ids && many_tools);
        }
        fitted
    }

    fn fit_ai(self, entry: &Entry, highest_id: &mut CallId, fitted: &mut Vec<Entry>) {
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
        if self.reasoning_items && main.speaks_beside_calls() {
            let mut words = piece(entry, Message::new(Role::Ai));
            (words.shape.joins, words.traits.non_ascii) =
                (main.shape.joins, entry.traits.non_ascii);
            if !entry.traits.large_arguments {
                std::mem::swap(&mut words.cost, &mut main.cost);
            }
            main.traits.call_text = false;
            fitted.push(words);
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
        if asks && !calls.is_empty() {
            highest_id.0 = highest_id.0.wrapping_add(1);
            let id = *highest_id;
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
            last.traits.parts |= entry.traits.parts;
            last.traits.image |= entry.traits.image;
            last.traits.failed |= entry.traits.failed;
            last.traits.denied |= entry.traits.denied;
            last.traits.non_ascii |= entry.traits.non_ascii;
            last.traits.cache_marker |= entry.traits.cache_marker;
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
