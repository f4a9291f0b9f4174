//! Finds the largest cut that fits by the caller's own counter.
//!
//! The counter is given only whole outputs, so it need not add up, and may be as strict as a
//! provider. Nothing here calls it: an answer asks for one more weight, and the package calls again
//! with all that it has weighed. So the counter may raise, or be asynchronous.

use std::ops::Range;

use serde_json::json;
use trimcheck_json::Json;

/// An output, known by the room that it was cut for in units of our own, and its weight.
#[derive(Clone, Debug, Default)]
pub(crate) struct Weighing {
    pub room: u64,
    /// More room would give the same.
    pub is_largest: bool,
    /// A summary is to be added to it.
    pub lacks_summary: bool,
    /// What it was chosen from, if not from all.
    pub pool: Option<Pool>,
    pub weight: u64,
}

/// The messages that a trim with this room keeps. One with less keeps some of them.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub room: u64,
    pub ranges: Vec<Range<usize>>,
}

impl Weighing {
    /// `weighed` has a pair for each: what [`Self::ask`] wrote, and the weight.
    pub fn all(weighed: Json) -> Vec<Self> {
        let number = |it: Option<Json>| it.and_then(|it| it.raw().parse::<f64>().ok());
        let pool = |pool: Json| {
            let index = |it: Option<Json>| number(it).map(|it| it as usize);
            let range = |it: Json| Some(index(it.items().next())?..index(it.items().last())?);
            Some(Pool {
                room: number(pool.get("room"))? as u64,
                ranges: pool.list("ranges").map(range).collect::<Option<_>>()?,
            })
        };
        let read = |pair: Json| {
            let weighing = pair.items().next()?;
            Some(Self {
                room: weighing.word("room").parse().ok()?,
                is_largest: weighing.flag("is_largest"),
                lacks_summary: weighing.flag("lacks_summary"),
                pool: weighing.get("pool").and_then(pool),
                weight: number(pair.items().last())?.ceil() as u64,
            })
        };
        weighed.items().filter_map(read).collect()
    }

    /// The answer that asks for the weight of these messages.
    pub fn ask(self, recipes: &str) -> String {
        let pool = self.pool.map(|Pool { room, ranges }| {
            json!({ "room": room, "ranges": Vec::from_iter(ranges.iter().map(|it| [it.start, it.end])) })
        });
        // As text, since JavaScript would round it.
        let room = self.room.to_string();
        let weigh = json!({ "room": room, "is_largest": self.is_largest, "lacks_summary": self.lacks_summary, "pool": pool });
        format!(r#"{{"weigh":{weigh},"messages":{recipes}}}"#)
    }
}

pub(crate) enum Next {
    Weigh(u64),
    /// The largest output that fits, or else the smallest.
    Take(Weighing),
}

/// The first weighing must be of the smallest output. `aim` is about the most weight that `fits`.
///
/// Weight grows with room nearly in proportion, so a guess by that saves most calls of the counter.
/// Where it does not, room still grows by a share, and every third step halves what is in doubt.
pub(crate) fn next(weighings: &[Weighing], aim: u64, fits: impl Fn(&Weighing) -> bool) -> Next {
    let Some(smallest) = weighings.first() else {
        return Next::Weigh(0);
    };
    let Some(low) = weighings
        .iter()
        .filter(|it| fits(it))
        .max_by_key(|it| it.room)
    else {
        return Next::Take(smallest.clone());
    };
    let guess = |one: (u64, u64), other: (u64, u64)| {
        let room_a_token = (other.0 - one.0) as f64 / other.1.saturating_sub(one.1).max(1) as f64;
        let more = aim.saturating_sub(low.weight) as f64 * room_a_token;
        low.room.saturating_add(more.ceil() as u64)
    };
    let (room, at) = (low.room, |it: &Weighing| (it.room, it.weight));
    let beyond = weighings.iter().filter(|it| it.room > room);
    Next::Weigh(match beyond.min_by_key(|it| it.room) {
        _ if low.is_largest || room == u64::MAX => return Next::Take(low.clone()),
        None => {
            let least = room.saturating_add(room / 8 + 2);
            guess((0, 0), at(low))
                .min(room.saturating_mul(32))
                .max(least)
        }
        Some(high) if high.room - room == 1 => return Next::Take(low.clone()),
        Some(high) if weighings.len().is_multiple_of(3) => room.midpoint(high.room),
        Some(high) => guess(at(low), at(high)).clamp(room + 1, high.room - 1),
    })
}
