//! The rules about cache markers: Anthropic's `cache_control`, and Bedrock's `cachePoint`.

use trimcheck_json::Json;

use crate::history::{History, Kind};
use crate::recipient::Stance;
use crate::rules::{Cure, INVALID_CACHE_MARKER, Review, TOO_MANY_CACHE_MARKERS};

const MOST: usize = 4;
const CONTROL: &str = "cache_control";
const POINT: &str = "cachePoint";

struct CacheMarker<'t> {
    /// Its message. The others are not ours to edit.
    index: Option<usize>,
    /// What has the `ttl`.
    settings: Json<'t>,
    /// What to remove to remove it.
    whole: Json<'t>,
}

/// The markers under `key` in the order of the cache: tools, system prompt, messages.
fn markers<'t>(history: &History<'t>, key: &str) -> Vec<CacheMarker<'t>> {
    let preamble = [history.request.tools, history.request.system]
        .into_iter()
        .flatten()
        .flat_map(Json::items);
    let in_messages = history
        .all_parts()
        .map(|(index, _, part)| (Some(index), part.block));
    let marker = |(index, block): (_, Json<'t>)| {
        let settings = block.get(key)?;
        let whole = if key == POINT { block } else { settings };
        Some(CacheMarker {
            index,
            settings,
            whole,
        })
    };
    preamble
        .map(|it| (None, it))
        .chain(in_messages)
        .filter_map(marker)
        .collect()
}

fn count_rule<'t>(review: &mut Review<'_, 't>, markers: &[CacheMarker<'t>], stance: Stance) {
    let sentence = format!("the request has {} cache markers", markers.len());
    let fixed = markers.iter().filter(|it| it.index.is_none()).count();
    // The latest markers cache the most, so the earliest are the ones too many.
    let surplus = markers
        .iter()
        .filter(|it| it.index.is_some())
        .take(markers.len().saturating_sub(MOST));
    let places = surplus.map(|it| (it.index, Some(Cure::Remove(it.whole))));
    for (index, cure) in places.chain((fixed > MOST).then_some((None, None))) {
        let breach = review.add_if(stance, TOO_MANY_CACHE_MARKERS, index, sentence.clone());
        breach.quote("A maximum of 4 blocks").cure(cure);
    }
}

fn ttl_rule<'t>(review: &mut Review<'_, 't>, markers: &[CacheMarker<'t>], stance: Stance) {
    let long = |marker: &CacheMarker<'t>| marker.settings.get("ttl").filter(|ttl| ttl.is("1h"));
    for marker in markers.iter().skip_while(|it| long(it).is_some()) {
        if let Some(ttl) = long(marker) {
            review
                .add_if(
                    stance,
                    INVALID_CACHE_MARKER,
                    marker.index,
                    "a cache marker for an hour follows one for five minutes",
                )
                .quote("must not come after a ttl='5m'")
                .cure(Cure::Remove(ttl));
        }
    }
}

pub(super) fn anthropic_rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let mut markers = markers(history, CONTROL);
    let by_claude = Stance::rejected_if(history.recipient().is_claude());
    // The one for the whole request goes on the last block, unless that has its own.
    let is_last_marked = history
        .parts
        .iter()
        .rfind(|it| !it.nested)
        .is_some_and(|it| it.block.has(CONTROL));
    if let Some(settings) = history.request.path(&[CONTROL]).filter(|_| !is_last_marked) {
        markers.push(CacheMarker {
            index: None,
            settings,
            whole: settings,
        });
    }
    if markers.is_empty() {
        return;
    }
    count_rule(review, &markers, by_claude);
    ttl_rule(review, &markers, by_claude);
    let mut is_result_marked = false;
    for (index, _, part) in history.all_parts() {
        is_result_marked &= part.nested;
        let Some(marker) = part.block.get(CONTROL) else {
            continue;
        };
        let (sentence, words) = match std::mem::replace(&mut is_result_marked, true) {
            true => (
                "a result has two cache markers",
                "cache_control may not be specified within",
            ),
            false if part.kind == Kind::Thinking => (
                "a thinking block has a cache marker",
                "Extra inputs are not permitted",
            ),
            false => continue,
        };
        let breach = review.add_ruled((by_claude, words), INVALID_CACHE_MARKER, index, sentence);
        breach.cure(Cure::Remove(marker));
    }
}

pub(super) fn bedrock_rules<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let markers = markers(history, POINT);
    if markers.is_empty() {
        return;
    }
    let by_claude = Stance::rejected_if(history.recipient().is_claude());
    count_rule(review, &markers, by_claude);
    ttl_rule(review, &markers, by_claude);
    for (index, at, part) in history.all_parts().filter(|(.., it)| it.block.has(POINT)) {
        let previous =
            (at > history.messages[index].part_range().start).then(|| &history.parts[at - 1]);
        let (stance, sentence, words) = match previous {
            _ if part.nested => (Stance::Rejected, "a cache point is inside a result", ""),
            None => (
                Stance::Unsure,
                "a cache point is first in its message",
                "There is nothing available to cache",
            ),
            Some(it) if it.kind == Kind::Thinking => (
                by_claude,
                "a cache point follows reasoning",
                "Cache point cannot be inserted after reasoning block",
            ),
            Some(it)
                if !it.nested
                    && it
                        .block
                        .path(&["document", "format"])
                        .is_some_and(|it| !it.is("pdf")) =>
            {
                (
                    by_claude,
                    "a cache point follows a document that is no PDF",
                    "Field required",
                )
            }
            Some(_) => continue,
        };
        let breach = review.add_ruled((stance, words), INVALID_CACHE_MARKER, index, sentence);
        breach.cure(Cure::Remove(part.block));
    }
}
