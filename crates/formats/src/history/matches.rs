//! Which result answers which call, and which answer none.

use foldhash::HashMap;

use super::{History, Kind};
use crate::number_set::NumberSet;

/// Where a part is: its message, and its place in [`History::parts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub index: usize,
    pub at: usize,
}

/// A result, and the call that it answers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub result: Place,
    pub call: Option<Place>,
}

/// The results that are no call's first, by their places in the parts.
#[derive(Default)]
pub(crate) struct Strays {
    all: NumberSet,
    /// In order: each second result, and the message and the place of its call.
    seconds: Vec<[u32; 3]>,
}

impl Strays {
    pub fn contains(&self, at: usize) -> bool {
        self.all.contains(at)
    }

    /// If it is one, the call that had a result already, if there is such a call.
    pub fn get(&self, at: usize) -> Option<Option<Place>> {
        let call = |nth: usize| {
            let [_, index, at] = self.seconds[nth].map(|it| it as usize);
            Place { index, at }
        };
        let nth = || self.seconds.binary_search_by_key(&at, |it| it[0] as usize);
        self.contains(at).then(|| nth().ok().map(call))
    }
}

impl History<'_> {
    /// Each linked result, with the nearest earlier call of its id.
    pub(crate) fn matches(&self) -> impl Iterator<Item = Match> {
        let mut nearest = HashMap::default();
        self.all_parts().filter_map(move |(index, at, part)| {
            let (result, id) = (Place { index, at }, self.link_of(part)?);
            if part.kind == Kind::Call {
                nearest.insert(id, result);
            }
            (part.kind == Kind::Result).then(|| Match {
                result,
                call: nearest.get(id).copied(),
            })
        })
    }

    pub(crate) fn strays(&self) -> Strays {
        let (mut strays, mut answered) = (Strays::default(), NumberSet::default());
        for Match { result, call } in self.matches() {
            if call.is_none_or(|call| !answered.insert(call.at)) {
                strays.all.insert(result.at);
                let second = call.map(|call| [result.at, call.index, call.at].map(|it| it as u32));
                strays.seconds.extend(second);
            }
        }
        strays
    }

    /// The places in `parts` of the calls that have a result.
    pub(crate) fn answered_calls(&self) -> NumberSet {
        self.matches().filter_map(|it| Some(it.call?.at)).collect()
    }
}
