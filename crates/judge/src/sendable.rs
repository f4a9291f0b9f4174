//! Counts any list of messages with a counter that takes only what a provider would.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use trimcheck_cases::Entry;
use trimcheck_formats::rules::STARTS_ON_ASSISTANT;
use trimcheck_formats::{CheckOptions, ReadError, check};
use trimcheck_oracle::{self as oracle, Adjacency, Level, Message, Role, Violation};

use crate::contract::Contract;
use crate::conversation::{Builder, Conversation};
use crate::scale::Gauge;

/// The most that a message may cost which could not be counted.
const UNCOUNTED: u128 = 1 << 64;

/// The least and the most that these messages cost. The two are equal if a provider would take them.
pub(crate) fn count(
    contract: &Contract,
    conversation: &Conversation,
    selection: &[usize],
    gauge: &dyn Gauge,
) -> RangeInclusive<u128> {
    let paired = well_paired(&conversation.entries, selection);
    let ask = |some: &[usize], opener_at| {
        let list = select(contract, conversation, some, opener_at).ok()?;
        is_taken(contract, &list).then(|| u128::from(gauge.count(&list)))
    };
    let behind_opener = || {
        let is_system = |&&at: &&usize| conversation.entries[at].role() == Role::System;
        let with = ask(&paired, Some(paired.iter().take_while(is_system).count()))?;
        // One less, as the counter may round.
        Some((with.saturating_sub(ask(&[], Some(0))? + 1), with))
    };
    let counted = match paired.is_empty() {
        true => Some((0, 0)),
        false => ask(&paired, None).map(|it| (it, it)).or_else(behind_opener),
    };
    let (least, most) = counted.unwrap_or((0, UNCOUNTED * paired.len() as u128));
    least..=most + UNCOUNTED * (selection.len() - paired.len()) as u128
}

/// These messages alone, and a short human message at the place `opener_at` among them.
pub(crate) fn select(
    contract: &Contract,
    conversation: &Conversation,
    selection: &[usize],
    opener_at: Option<usize>,
) -> Result<Conversation, ReadError> {
    let mut builder = Builder::new(contract.writer());
    for place in 0..=selection.len() {
        if opener_at == Some(place) {
            builder.compose(Entry::new(Message::new(Role::Human)), false);
        }
        if let Some(&at) = selection.get(place) {
            builder.copy(conversation.entries[at].clone(), conversation, at);
        }
    }
    builder.finish()
}

/// Without the units that have a pairing fault, and with each result moved up to its call.
fn well_paired(entries: &[Entry], selection: &[usize]) -> Vec<usize> {
    let shapes: Vec<_> = selection
        .iter()
        .map(|&at| entries[at].shape.clone())
        .collect();
    let starts = oracle::unit_starts(&shapes);
    let faults = oracle::check(&shapes, Adjacency::Free);
    let faulty: HashSet<usize> = (faults.iter())
        .filter_map(|fault| Some(starts[fault.index?]))
        .collect();
    let mut places: Vec<usize> = (0..shapes.len())
        .filter(|&place| !faulty.contains(&starts[place]))
        .collect();
    places.sort_by_key(|&place| starts[place]);
    places.into_iter().map(|place| selection[place]).collect()
}

/// A counting endpoint may be stricter about the start than is certain, so no chance is taken there.
fn is_taken(contract: &Contract, messages: &Conversation) -> bool {
    let Some(list) = &messages.list else {
        return true;
    };
    let is_refused = |it: &Violation| it.level == Level::Error || it.rule == STARTS_ON_ASSISTANT;
    let history = list.history(&contract.settings());
    messages.entries.iter().any(|it| it.role() != Role::System)
        && history.is_ok_and(|it| {
            !check(&it, None, &CheckOptions::default())
                .iter()
                .any(is_refused)
        })
}
