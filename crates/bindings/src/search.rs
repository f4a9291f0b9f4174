//! Finds the largest cut that fits by the caller's own counter.
//!
//! The counter is given only whole outputs, so it need not add up, and may be as strict as a
//! provider. Nothing here calls it: an answer asks for one more weight, and the package calls again
//! with all that it has weighed. So the counter may raise, or be asynchronous.

use trimcheck_json::Json;

/// An output, known by the room that it was cut for in units of our own, and its weight.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Probe {
    pub room: u64,
    /// More room would give the same.
    pub is_largest: bool,
    /// A summary is to be added to it.
    pub lacks_summary: bool,
    pub weight: u64,
}

impl Probe {
    /// `weighed` has a pair for each: what [`Self::ask`] wrote, and the weight.
    pub fn all(weighed: Json) -> Vec<Self> {
        let number = |it: Option<Json>| it.and_then(|it| it.raw().parse::<f64>().ok());
        let read = |pair: Json| {
            let probe = pair.items().next()?;
            Some(Self {
                room: probe.word("room").parse().ok()?,
                is_largest: probe.flag("is_largest"),
                lacks_summary: probe.flag("lacks_summary"),
                weight: number(pair.items().last())?.ceil() as u64,
            })
        };
        weighed.items().filter_map(read).collect()
    }

    /// The answer that asks for the weight of these messages.
    pub fn ask(self, recipes: &str) -> String {
        let Self {
            room,
            is_largest,
            lacks_summary,
            ..
        } = self;
        format!(
            r#"{{"weigh":{{"room":"{room}","is_largest":{is_largest},"lacks_summary":{lacks_summary}}},"messages":{recipes}}}"#
        )
    }
}

pub(crate) enum Next {
    Weigh(u64),
    /// The largest output that fits, or else the smallest.
    Take(Probe),
}

/// The first probe must be of the smallest output. Room doubles until an output does not fit, so
/// nothing much larger than the answer is read or weighed.
pub(crate) fn next(probes: &[Probe], fits: impl Fn(&Probe) -> bool) -> Next {
    let Some(&smallest) = probes.first() else {
        return Next::Weigh(0);
    };
    let fitting = probes.iter().filter(|it| fits(it));
    let Some(&low) = fitting.max_by_key(|it| it.room) else {
        return Next::Take(smallest);
    };
    let beyond = probes.iter().map(|it| it.room).filter(|&it| it > low.room);
    match beyond.min() {
        _ if low.is_largest || low.room == u64::MAX => Next::Take(low),
        None => Next::Weigh(low.room.saturating_mul(2).max(1)),
        Some(high) if high - low.room > 1 => Next::Weigh(low.room.midpoint(high)),
        Some(_) => Next::Take(low),
    }
}
