//! Groups any run of messages into units and sets its debris aside, in linear time.

use std::collections::{HashMap, HashSet};
use std::fmt;

use crate::ledger::{Ledger, Receipt};
use crate::message::{Message, Role, is_human};

/// What makes a message, and the rest of its unit, unacceptable to a provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    /// An AI message uses one call id twice.
    DuplicateCallId,
    /// A call has no result, and is not pending.
    UnansweredCall,
    /// A result has no earlier call with its id.
    OrphanResult,
    /// A result is the second one for its call.
    DuplicateResult,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DuplicateCallId => "an exchange that uses a call id twice",
            Self::UnansweredCall => "an exchange that lacks results",
            Self::OrphanResult => "a result with no call",
            Self::DuplicateResult => "a second result for a call",
        })
    }
}

pub(crate) struct Pairing {
    /// For each message, the index at which its unit starts.
    pub start: Vec<usize>,
    /// The messages of each unit as a ring, in no order. Swapping two links makes two rings one.
    next: Vec<usize>,
    /// Whether an earlier message was given a new start, which the rest of its unit must then learn.
    has_merged: bool,
    /// At the start of each unit that is nothing but a fault, that fault. Empty if there is none.
    debris: Vec<Option<Fault>>,
    /// Faulty messages whose unit also holds something worth keeping, in order.
    pub flawed: Vec<(usize, Fault)>,
    /// Whether some result has no call among these messages.
    pub lacks_calls: bool,
}

impl Pairing {
    pub fn of<M: Message>(messages: &[M], pins: &[usize]) -> Self {
        let len = messages.len();
        let mut pairing = Self {
            start: (0..len).collect(),
            next: (0..len).collect(),
            has_merged: false,
            debris: Vec::new(),
            flawed: Vec::new(),
            lacks_calls: false,
        };
        let faults = pairing.pair(messages);
        if pairing.has_merged {
            for index in 0..len {
                pairing.start[index] = pairing.start[pairing.start[index]];
            }
        }
        if !faults.is_empty() {
            pairing.sort_out(messages, pins, faults);
        }
        pairing
    }

    /// Another message of the same unit. They come round in turn.
    pub fn next_member(&self, index: usize) -> usize {
        self.next[index]
    }

    /// Why the message is debris, if it is.
    pub fn debris(&self, index: usize) -> Option<Fault> {
        *self.debris.get(self.start[index])?
    }

    /// Links what belongs together. A stray result is reported as an orphan for now.
    fn pair<M: Message>(&mut self, messages: &[M]) -> Vec<(usize, Fault)> {
        let mut ledger = Ledger::new();
        let mut faults = Vec::new();
        // Whether the AI message of the latest exchange may still go on in a joined message.
        let mut calling = false;
        let mut latest_is_last = true;
        for (index, message) in messages.iter().enumerate() {
            let joins = index > 0 && message.joins_previous();
            if joins {
                self.link(index - 1, index);
            }
            calling &= joins;
            let mut answers_latest = false;
            for id in message.results() {
                calling = false;
                match ledger.answer(id) {
                    Receipt::Latest(call) => {
                        answers_latest = true;
                        self.link(call, index);
                    }
                    Receipt::Earlier(call) => self.link(call, index),
                    Receipt::Repeat => {
                        answers_latest = true;
                        faults.push((index, Fault::DuplicateResult));
                    }
                    Receipt::Stray => faults.push((index, Fault::OrphanResult)),
                }
            }
            latest_is_last &= calling || (answers_latest && !is_human(message));
            for id in message.calls() {
                if !calling {
                    ledger.begin(index);
                    (calling, latest_is_last) = (true, true);
                }
                if !ledger.call(id) {
                    faults.push((ledger.latest().index, Fault::DuplicateCallId));
                }
            }
        }
        faults.extend(ledger.abandoned().map(|at| (at, Fault::UnansweredCall)));
        if ledger.latest().unanswered > 0 && !latest_is_last {
            faults.push((ledger.latest().index, Fault::UnansweredCall));
        }
        faults
    }

    /// Union-find in which the lower index is always the root.
    #[inline]
    fn link(&mut self, earlier: usize, latest: usize) {
        let (a, b) = (self.root(earlier), self.root(latest));
        if a != b {
            self.start[a.max(b)] = a.min(b);
            self.next.swap(a, b);
            self.has_merged |= b != latest;
        }
    }

    #[inline]
    fn root(&mut self, mut index: usize) -> usize {
        while self.start[index] != index {
            self.start[index] = self.start[self.start[index]];
            index = self.start[index];
        }
        index
    }

    /// Decides which faulty units are debris, and which must stay for what else they hold.
    fn sort_out<M: Message>(
        &mut self,
        messages: &[M],
        pins: &[usize],
        mut faults: Vec<(usize, Fault)>,
    ) {
        let pinned: HashSet<usize> = pins.iter().map(|&pin| self.start[pin]).collect();
        faults.retain(|&(at, fault)| {
            fault != Fault::UnansweredCall || !pinned.contains(&self.start[at])
        });
        tell_duplicates_from_orphans(messages, &mut faults);
        self.lacks_calls = faults.iter().any(|it| it.1 == Fault::OrphanResult);
        faults.sort_unstable();
        faults.dedup_by_key(|&mut (at, _)| at);

        let mut fault_at = vec![None; messages.len()];
        for &(at, fault) in &faults {
            fault_at[at] = Some(fault);
        }
        let mut worth_keeping = vec![false; messages.len()];
        let mut calling = false;
        for (index, message) in messages.iter().enumerate() {
            calling &= message.joins_previous() && message.results().next().is_none();
            let begins_exchange = !calling && message.calls().next().is_some();
            calling |= begins_exchange;
            let broken = matches!(
                fault_at[index],
                Some(Fault::DuplicateCallId | Fault::UnansweredCall)
            );
            worth_keeping[self.start[index]] |= (begins_exchange && !broken)
                || is_human(message)
                || matches!(message.role(), Role::System | Role::Summary);
        }

        self.debris = vec![None; messages.len()];
        for (at, fault) in faults {
            if worth_keeping[self.start[at]] {
                self.flawed.push((at, fault));
            } else {
                self.debris[self.start[at]].get_or_insert(fault);
            }
        }
    }
}

/// The ledger forgets answered calls, so it takes a late second result for an orphan.
fn tell_duplicates_from_orphans<M: Message>(messages: &[M], faults: &mut [(usize, Fault)]) {
    let mut first_call = HashMap::new();
    for (index, message) in messages.iter().enumerate() {
        for id in message.calls() {
            first_call.entry(id).or_insert(index);
        }
    }
    let all_called = |(index, message): (usize, &M)| {
        let mut results = message.results();
        results.all(|id| first_call.get(id).is_some_and(|&call| call < index))
    };
    let has_no_orphan: Vec<bool> = messages.iter().enumerate().map(all_called).collect();
    for (at, fault) in faults {
        if *fault == Fault::OrphanResult && has_no_orphan[*at] {
            *fault = Fault::DuplicateResult;
        }
    }
}
