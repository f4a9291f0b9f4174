//! Keeps what no dialect lists together with whatever it names by an id.

use std::borrow::Cow;
use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use trimcheck_json::Json;
use trimcheck_oracle::Role;

use crate::history::{History, Kind, NONE};
use crate::number_set::NumberSet;
use crate::reader::{BadMessage, unread};

/// How deep in an unknown value its ids are looked for.
const DEPTH: usize = 3;

/// A string under a key such as `id`, `call_id` or `parentIds`.
#[derive(PartialEq)]
struct Mention<'t> {
    index: usize,
    id: Cow<'t, str>,
    /// It is the id of what holds it, and not that of another.
    is_own: bool,
    /// It is in a part, and not in a member of the message.
    is_in_part: bool,
}

fn find_ids<'t>(
    key: &str,
    value: Json<'t>,
    depth: usize,
    found: &mut impl FnMut(Cow<'t, str>, bool),
) {
    let is_id = key == "id"
        || ["_id", "Id", "ID", "_ids", "Ids"]
            .iter()
            .any(|it| key.ends_with(it));
    if is_id && value.is_string() && !value.is_empty() {
        found(value.text(), matches!(key, "id" | "call_id" | "callId"));
    } else if depth > 0 {
        value
            .items()
            .for_each(|item| find_ids(key, item, depth - 1, found));
        value
            .members()
            .for_each(|(key, inner)| find_ids(&key.text(), inner, depth - 1, found));
    }
}

fn mentions<'t>(history: &History<'t>) -> Vec<Mention<'t>> {
    let mut all = Vec::new();
    let mut add = |index, key: &str, value, is_in_part| {
        find_ids(key, value, DEPTH, &mut |id, is_own| {
            let mention = Mention {
                index,
                id,
                is_own,
                is_in_part,
            };
            if all.last() != Some(&mention) {
                all.push(mention);
            }
        });
    };
    let has_unknown = history.parts.iter().any(|part| part.kind == Kind::Unknown);
    let unknown = || {
        let parts = history.all_parts().take_while(move |_| has_unknown);
        parts.filter(|(.., it)| it.kind == Kind::Unknown && !it.nested)
    };
    unknown().for_each(|(index, _, part)| add(index, "", part.own(), true));
    // A message's own id ties nothing: stores chain whole conversations by it.
    for &(index, key, value) in history.unknown_fields.iter().filter(|it| !it.1.is("id")) {
        add(index, &key.text(), value, false);
    }
    // Any of them may be the partner of a call or a result that has no id.
    let nameless = |index| Mention {
        index,
        id: "".into(),
        is_own: false,
        is_in_part: true,
    };
    all.extend(
        NumberSet::from_iter(unknown().map(|it| it.0))
            .iter()
            .map(nameless),
    );
    all.sort_by_key(|mention| mention.index);
    all
}

/// An error if a member that is not listed has the call that the results after it lack.
fn refuse_hidden_calls(history: &History) -> Result<(), BadMessage> {
    let strays = LazyCell::new(|| history.strays());
    let of_model = |it: &[(usize, Json, Json)]| history.role(it[0].0) == Some(Role::Ai);
    for fields in history
        .unknown_fields
        .chunk_by(|one, next| one.0 == next.0)
        .filter(|it| of_model(it))
    {
        let index = fields[0].0;
        let replies =
            (index + 1..history.len()).take_while(|&it| history.role(it) == Some(Role::Tool));
        let results = replies.flat_map(|it| history.messages[it].part_range());
        let lacking: HashSet<_> = results
            .filter(|&at| strays.contains(at))
            .map(|at| history.parts[at].id_text())
            .collect();
        for &(_, key, value) in fields
            .iter()
            .filter(|it| !it.1.is("id") && !lacking.is_empty())
        {
            let mut has_call = false;
            find_ids(&key.text(), value, DEPTH, &mut |id, is_own| {
                has_call |= is_own && lacking.contains(&id)
            });
            if has_call {
                return Err(BadMessage {
                    index,
                    cause: unread("key", key),
                    needs_format: false,
                });
            }
        }
    }
    Ok(())
}

pub(crate) fn tie_unknown(history: &mut History) -> Result<(), BadMessage> {
    refuse_hidden_calls(history)?;
    let mentions = mentions(history);
    if mentions.is_empty() {
        return Ok(());
    }
    let mut spans = stand_in_for_partners(history, &mentions);
    // For each id, the messages that have a part with it, in order.
    let mut holders: HashMap<Cow<str>, Vec<usize>> = HashMap::default();
    for (index, _, part) in history.all_parts().filter(|(.., part)| !part.nested) {
        let is_message = part.block.has("role");
        let ids = [
            part.id().filter(|_| part.kind != Kind::Result),
            part.own().get("id").filter(|_| !is_message),
        ];
        ids.into_iter()
            .flatten()
            .for_each(|id| holders.entry(id.text()).or_default().push(index));
    }
    for mention in mentions.iter().filter(|it| it.is_own && it.is_in_part) {
        holders
            .entry(mention.id.clone())
            .or_default()
            .push(mention.index);
    }
    holders
        .values_mut()
        .for_each(|indices| indices.sort_unstable());
    for Mention {
        index,
        id,
        is_own,
        is_in_part,
    } in mentions
    {
        let Some(indices) = holders
            .get(&id)
            .filter(|_| !id.is_empty() && (is_in_part || !is_own))
        else {
            continue;
        };
        let (earlier, rest) = indices.split_at(indices.partition_point(|&it| it < index));
        let is_here = !is_own && rest.first() == Some(&index);
        let later = rest.first().filter(|_| !is_own);
        let partner = earlier.last().filter(|_| !is_here).or(later);
        spans.extend(partner.map(|&it| (it.min(index), it.max(index))));
    }
    history.tie_where(spans, |message| message.joins);
    Ok(())
}

/// A part that has the id of an unpaired call or result may be its partner. That one is then not held to
/// be at fault, which would have it dropped, and the two are tied.
fn stand_in_for_partners(history: &mut History, mentions: &[Mention]) -> Vec<(usize, usize)> {
    let (answered, strays) = (history.answered_calls(), history.strays());
    let mut by_id: HashMap<&str, Vec<&Mention>> = HashMap::default();
    for mention in mentions.iter().filter(|it| it.is_in_part) {
        by_id.entry(&mention.id).or_default().push(mention);
    }
    // For a call whose id is used again, the message that does so.
    let (mut latest, mut next_calls) = (HashMap::default(), HashMap::default());
    for (index, at, part) in history
        .all_parts()
        .filter(|(.., it)| it.is_linked(Kind::Call) && it.id().is_some())
    {
        next_calls.extend(
            latest
                .insert(part.id_text(), at)
                .map(|earlier| (earlier, index)),
        );
    }
    let needs_ids = super::of(history.format()).calls.needs_ids;
    let mut claimed = Vec::new();
    for (index, at, part) in history.all_parts().filter(|(.., part)| {
        part.link != NONE || matches!(part.kind, Kind::ServerCall | Kind::ServerResult)
    }) {
        // Where pairs are made by position, an id that nothing has is as good as none.
        let id = Some(part.id_text())
            .filter(|id| needs_ids || by_id.contains_key(&**id))
            .unwrap_or_default();
        let Some(list) = by_id.get(&*id) else {
            continue;
        };
        let (earlier, rest) = list.split_at(list.partition_point(|it| it.index < index));
        let span = match (part.kind, strays.get(at)) {
            (Kind::Result, Some(rival)) => earlier
                .last()
                .filter(|it| rival.is_none_or(|call| it.index > call.index))
                .map(|it| (it.index, index)),
            (Kind::ServerResult, _) => {
                let up_to_here = &list[..list.partition_point(|it| it.index <= index)];
                up_to_here.last().map(|it| (it.index, index))
            }
            (Kind::ServerCall, _) => rest.first().map(|it| (index, it.index)),
            (Kind::Call, _) if !answered.contains(at) => {
                let next = rest.get(rest.partition_point(|it| it.index == index));
                let is_meant = |it: &&&Mention| {
                    history.messages[it.index].json.word("role") != "assistant"
                        && next_calls.get(&at).is_none_or(|&rival| it.index < rival)
                };
                next.filter(is_meant).map(|it| (index, it.index))
            }
            _ => None,
        };
        let span = span.filter(|&(from, to)| !id.is_empty() || to == from + 1);
        claimed.extend(span.map(|span| (at, span)));
    }
    for &(at, _) in &claimed {
        (history.parts[at].link, history.parts[at].optional) = (NONE, true);
    }
    claimed.into_iter().map(|(_, span)| span).collect()
}
