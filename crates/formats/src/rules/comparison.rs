//! The rules that take a history before and after a change to see.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::HashMap;
use trimcheck_json::Json;
use trimcheck_oracle::Role;

use super::{COMPACTION_LOST, Cure, Review, STALE_THINKING, THINKING_ALTERED};
use crate::history::{History, Kind, ReadPart};
use crate::recipient::{Demand, Family, Stance};

/// Judges a history by the one before, and by where there each of its messages was.
pub(crate) type Since = for<'t> fn(&mut Review<'_, 't>, &History, &[Option<usize>]);

pub(crate) fn compaction(review: &mut Review, before: &History) {
    let after = review.history;
    let has_compaction = |history: &History| {
        history
            .parts
            .iter()
            .any(|part| part.kind == Kind::Compaction)
    };
    if has_compaction(before) && !has_compaction(after) {
        let sentence = "the compaction item is gone, and with it all that came before";
        review.add(COMPACTION_LOST, None, sentence);
    }
}

/// For each message of `after`, the one of `before` that it is, thinking and cache markers aside.
pub(crate) fn origins(before: &History, after: &History) -> Vec<Option<usize>> {
    let prints = |history: &History| {
        (0..history.len())
            .map(|index| fingerprint(history, index))
            .collect::<Vec<_>>()
    };
    let (old, new) = (prints(before), prints(after));
    let common = old
        .iter()
        .zip(&new)
        .take_while(|(old, new)| old == new)
        .count();
    let mut places: HashMap<u64, Vec<usize>> = HashMap::default();
    for (index, &print) in old.iter().enumerate().skip(common) {
        places.entry(print).or_default().push(index);
    }
    // Trimmers keep the end, so of two equal messages the later one is meant.
    let mut origins: Vec<_> = (0..new.len()).map(Some).collect();
    for index in (common..new.len()).rev() {
        origins[index] = places.get_mut(&new[index]).and_then(Vec::pop);
    }
    origins
}

/// A hash of what a message means to the model, however it is spelled.
fn fingerprint(history: &History, index: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    history.messages[index].role.hash(&mut hasher);
    for part in history
        .parts_of(index)
        .iter()
        .filter(|part| !matches!(part.kind, Kind::Thinking | Kind::Marker | Kind::Mirror))
    {
        (part.kind as u8, part.id_text(), part.name_text()).hash(&mut hasher);
        match part.body() {
            None if matches!(part.kind, Kind::Result | Kind::Call) => {}
            body => hash_value(body.unwrap_or(part.block), &mut hasher),
        }
    }
    hasher.finish()
}

/// Key order, nulls and cache markers make no difference.
fn hash_value(value: Json, hasher: &mut DefaultHasher) {
    if !value.is_object() && !value.is_array() {
        return value.text().hash(hasher);
    }
    value
        .items()
        .filter(|item| !item.has("cachePoint"))
        .for_each(|item| hash_value(item, hasher));
    let members = value
        .members()
        .filter(|(key, value)| !value.is_null() && !key.is("cache_control"));
    let hash_member = |(key, value): (Json, Json)| {
        let mut hasher = DefaultHasher::new();
        key.text().hash(&mut hasher);
        hash_value(value, &mut hasher);
        hasher.finish()
    };
    members
        .map(hash_member)
        .fold(0, u64::wrapping_add)
        .hash(hasher);
}

fn preamble_differs(before: &History, after: &History) -> bool {
    let print = |history: &History| {
        let request = &history.request;
        let mut hasher = DefaultHasher::new();
        if let Some(system) = request.system {
            let texts = system.items().filter_map(|block| block.get("text"));
            texts
                .chain(system.is_string().then_some(system))
                .for_each(|text| text.text().hash(&mut hasher));
        }
        request
            .tools
            .into_iter()
            .flat_map(Json::values)
            .filter(|tool| !tool.has("cachePoint"))
            .for_each(|tool| hash_value(tool, &mut hasher));
        hasher.finish()
    };
    before.request.body.is_some() && after.request.body.is_some() && print(before) != print(after)
}

/// Whether this request's thinking blocks are refused after a change to what precedes them.
pub(crate) fn on_stale_thinking(history: &History) -> Stance {
    const BEHAVIOUR: [&str; 4] = [
        "additionalModelRequestFields",
        "thinking",
        "block_binding",
        "prefix_mismatch_behavior",
    ];
    let server_drops = history
        .request
        .any_path(&[&BEHAVIOUR, &BEHAVIOUR[1..]])
        .is_some_and(|it| it.is("drop_block"));
    let recipient = history.recipient();
    match recipient.stance(Demand::BoundThinking) {
        _ if !matches!(recipient.family, Family::Claude | Family::Unknown) => Stance::Accepted,
        Stance::Accepted => Stance::Accepted,
        _ if server_drops || !history.parts.iter().any(ReadPart::is_signed_thinking) => {
            Stance::Accepted
        }
        stance => stance,
    }
}

fn signed<'h, 't>(history: &'h History<'t>) -> impl Iterator<Item = (usize, &'h ReadPart<'t>)> {
    history
        .all_parts()
        .filter(|(.., part)| part.is_signed_thinking())
        .map(|(index, _, part)| (index, part))
}

pub(crate) fn thinking<'t>(
    review: &mut Review<'_, 't>,
    before: &History,
    origins: &[Option<usize>],
) {
    let after = review.history;
    if signed(after).next().is_none() {
        return;
    }
    let compactions = |history: &History| {
        history
            .parts
            .iter()
            .rfind(|part| part.kind == Kind::Compaction)
            .map(|part| part.text().into_owned())
    };
    let compacted_by_server =
        compactions(after).is_some_and(|latest| Some(latest) != compactions(before));
    let stance = if compacted_by_server {
        Stance::Accepted
    } else {
        on_stale_thinking(after)
    };
    let differs = |&index: &usize| {
        index >= before.len() || fingerprint(before, index) != fingerprint(after, index)
    };
    let first_change = (0..after.len()).find(differs).unwrap_or(usize::MAX);
    let is_model = |&index: &usize| after.role(index) == Some(Role::Ai);
    let last_turn = (0..after.len())
        .rev()
        .skip_while(|index| !is_model(index))
        .take_while(is_model)
        .last();

    let old: Vec<_> = signed(before).collect();
    let mut by_signature: HashMap<_, Vec<usize>> = HashMap::default();
    for (nth, (_, part)) in old.iter().enumerate() {
        by_signature.entry(part.id_text()).or_default().push(nth);
    }
    let mut stale = preamble_differs(before, after);
    let mut previous = None;
    for (index, part) in signed(after) {
        // A block that is not in the earlier history was made after the change, and is bound to it.
        let Some(places) = by_signature.get(&part.id_text()) else {
            continue;
        };
        let origin = origins.get(index).copied().flatten();
        let passed =
            places.partition_point(|&nth| Some(nth) <= previous || Some(old[nth].0) < origin);
        let nth = places[passed.min(places.len() - 1)];
        let skips_one = previous
            .replace(nth)
            .is_some_and(|previous| nth != previous + 1);
        stale |= index > first_change || old[nth].0 != index || skips_one;
        if stale {
            let sentence = "a thinking block follows a change to what it was bound to";
            let breach = review.add_if(stance, STALE_THINKING, index, sentence);
            breach
                .quote("The block is bound to a different conversation")
                .cure(Cure::Remove(part.block));
        }
        if part.text() != old[nth].1.text() {
            let stance =
                Stance::rejected_if(Some(index) >= last_turn && after.recipient().is_claude());
            let sentence = "a thinking block's text was edited";
            review
                .add_if(stance, THINKING_ALTERED, index, sentence)
                .quote("cannot be modified");
        }
    }
}
