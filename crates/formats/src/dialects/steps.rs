//! Pairs calls and results that need not have ids, by name and position.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::take;

use foldhash::HashMap;

use crate::history::{History, Id, Kind, ReadPart, Scope};

/// Of a pair that is not made by ids, the call or the result `is_loose`.
pub(super) fn pair_by_position(history: &mut History, is_loose: impl Fn(&ReadPart) -> bool) {
    let mut step = CallsAndResults::default();
    for index in 0..history.len() {
        if history.makes_calls(index) && !history.messages[index].joins {
            take(&mut step).pair(history, &is_loose);
        }
        step.moved_on |= !step.calls.is_empty()
            && !history.makes_calls(index)
            && !history.holds(index, Kind::Result);
        for at in history.messages[index].part_range() {
            if history.parts[at].is_linked(Kind::Call) {
                step.calls.push(at);
            } else if history.parts[at].is_linked(Kind::Result) {
                step.results.push((at, !step.moved_on));
            }
        }
    }
    step.pair(history, &is_loose);
}

/// The calls of one model turn, and the results up to the next such turn.
#[derive(Default)]
struct CallsAndResults {
    calls: Vec<usize>,
    /// Each with whether it follows the calls directly.
    results: Vec<(usize, bool)>,
    moved_on: bool,
}

impl CallsAndResults {
    /// Gives each result its call's id. They match by id if both have one, else by name and
    /// order, else by order alone.
    fn pair(mut self, history: &mut History, is_loose: impl Fn(&ReadPart) -> bool) {
        let History { parts, ids, .. } = history;
        let mut all = self
            .calls
            .iter()
            .chain(self.results.iter().map(|(at, _)| at));
        if !all.any(|&at| is_loose(&parts[at])) {
            return;
        }
        let link = |at: usize| parts[at].link as usize;
        let mut answered = vec![false; self.calls.len()];
        let mut by_id = HashMap::default();
        for (nth, &call) in self.calls.iter().enumerate() {
            match parts[call].id() {
                Some(id) => _ = by_id.entry(id.text()).or_insert(nth),
                None => ids[link(call)] = Id::of(parts[call].name(), Scope::Nth(nth as u32)),
            }
        }
        self.results.retain(|&(result, _)| {
            let call = parts[result].id().and_then(|id| by_id.get(&id.text()));
            call.map(|&nth| answered[nth] = true).is_none()
        });
        if self.results.is_empty() {
            return;
        }

        let mut by_name: HashMap<(Cow<str>, bool), VecDeque<usize>> = HashMap::default();
        for (nth, &call) in self
            .calls
            .iter()
            .enumerate()
            .filter(|&(nth, _)| !answered[nth])
        {
            by_name
                .entry((parts[call].name_text(), parts[call].id().is_some()))
                .or_default()
                .push_back(nth);
        }
        self.results.retain(|&(result, _)| {
            let mut next = |with_id| {
                by_name
                    .get_mut(&(parts[result].name_text(), with_id))?
                    .pop_front()
            };
            let nth = next(false).or_else(|| {
                if parts[result].id().is_none() && is_loose(&parts[result]) {
                    next(true)
                } else {
                    None
                }
            });
            if let Some(nth) = nth {
                answered[nth] = true;
                ids[link(result)] = ids[link(self.calls[nth])].clone();
            }
            nth.is_none()
        });

        let unanswered = self
            .calls
            .iter()
            .zip(answered)
            .filter(|&(_, answered)| !answered);
        let (mut loose, mut strict): (VecDeque<usize>, VecDeque<usize>) = unanswered
            .map(|(&call, _)| call)
            .partition(|&call| is_loose(&parts[call]));
        for (result, is_direct) in self.results {
            let mut next = || {
                loose
                    .pop_front()
                    .or_else(|| strict.pop_front_if(|_| is_loose(&parts[result])))
            };
            if let Some(call) = is_direct.then(&mut next).flatten() {
                ids[link(result)] = ids[link(call)].clone();
            } else if parts[result].id().is_none() {
                ids[link(result)] = Id::of(parts[result].name(), Scope::Nth(u32::MAX));
            }
        }
    }
}
