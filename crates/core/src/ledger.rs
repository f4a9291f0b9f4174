//! The calls that a result could still answer.
//!
//! Results nearly always follow their own exchange, so only that one is searched, and nothing is
//! hashed unless it is very wide or an earlier one was left unanswered.

use std::collections::HashMap;
use std::hash::Hash;

/// Up to this many calls, comparing ids is quicker than hashing them.
pub(crate) const NARROW: usize = 16;

/// What a result turned out to be.
pub(crate) enum Receipt {
    /// The first result for a call of the latest exchange, which began at this index.
    Latest(usize),
    /// The first result for a call of an earlier exchange, which began at this index.
    Earlier(usize),
    /// A second result for a call of the latest exchange.
    Repeat,
    /// No call awaits it.
    Stray,
}

/// An AI message with calls.
#[derive(Clone, Copy, Default)]
pub(crate) struct Exchange {
    /// The index of its first message with calls.
    pub index: usize,
    pub unanswered: usize,
}

pub(crate) struct Ledger<'a, Id: ?Sized> {
    latest: Exchange,
    /// The calls of the latest exchange, and whether each is answered.
    calls: Vec<(&'a Id, bool)>,
    /// Positions in `calls`, once there are more than `NARROW`.
    positions: HashMap<&'a Id, usize>,
    /// Earlier exchanges that lacked results when the next one began.
    left_open: Vec<Exchange>,
    /// Their unanswered calls, as positions in `left_open`.
    waiting: HashMap<&'a Id, usize>,
}

impl<'a, Id: Hash + Eq + ?Sized> Ledger<'a, Id> {
    pub fn new() -> Self {
        Self {
            latest: Exchange::default(),
            calls: Vec::new(),
            positions: HashMap::new(),
            left_open: Vec::new(),
            waiting: HashMap::new(),
        }
    }

    /// Closes the latest exchange and begins one at `index`.
    pub fn begin(&mut self, index: usize) {
        if self.latest.unanswered > 0 {
            let slot = self.left_open.len();
            self.left_open.push(self.latest);
            let open = self.calls.iter().filter(|(_, answered)| !answered);
            self.waiting.extend(open.map(|&(id, _)| (id, slot)));
        }
        self.begin_afresh(index);
    }

    /// Begins an exchange at `index`, and forgets the latest one whatever it lacked.
    #[inline]
    pub fn begin_afresh(&mut self, index: usize) {
        self.calls.clear();
        if !self.positions.is_empty() {
            // Clearing would cost the largest exchange's width for every later one.
            self.positions = HashMap::new();
        }
        self.latest = Exchange {
            index,
            unanswered: 0,
        };
    }

    /// Records a call of the latest exchange. False if that already has one with this id.
    pub fn call(&mut self, id: &'a Id) -> bool {
        if self.position(id).is_some() {
            return false;
        }
        if !self.waiting.is_empty() {
            // This call is now the nearer one, so the earlier can never be answered.
            self.waiting.remove(id);
        }
        self.calls.push((id, false));
        self.latest.unanswered += 1;
        if self.calls.len() > NARROW {
            let unindexed = self.calls.iter().enumerate().skip(self.positions.len());
            self.positions
                .extend(unindexed.map(|(at, &(id, _))| (id, at)));
        }
        true
    }

    pub fn answer(&mut self, id: &Id) -> Receipt {
        if let Some(at) = self.position(id) {
            if std::mem::replace(&mut self.calls[at].1, true) {
                return Receipt::Repeat;
            }
            self.latest.unanswered -= 1;
            return Receipt::Latest(self.latest.index);
        }
        let Some(slot) = self.waiting.remove(id) else {
            return Receipt::Stray;
        };
        self.left_open[slot].unanswered -= 1;
        Receipt::Earlier(self.left_open[slot].index)
    }

    pub fn latest(&self) -> Exchange {
        self.latest
    }

    /// The exchanges before the latest that still lack results.
    pub fn abandoned(&self) -> impl Iterator<Item = usize> {
        let open = self.left_open.iter().filter(|it| it.unanswered > 0);
        open.map(|it| it.index)
    }

    fn position(&self, id: &Id) -> Option<usize> {
        if self.positions.is_empty() {
            self.calls.iter().position(|&(call, _)| call == id)
        } else {
            self.positions.get(id).copied()
        }
    }
}
