//! What a trim keeps and, when that is asked, why the rest goes.

use std::fmt;
use std::sync::OnceLock;

use crate::cut::Cutting;
use crate::message::Message;
use crate::pairing::Fault;
use crate::units::Units;

/// Why a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// It is on the far side of the cut.
    Budget,
    /// It was dropped from an end of the history for `start_on` or `end_on`.
    Edge,
    /// No provider would accept it.
    Debris(Fault),
}

/// The answer of [`trim`](crate::trim()). It borrows the history, for [`Self::dropped`] to read.
pub struct Trimmed<'a, M> {
    messages: &'a [M],
    pins: Vec<usize>,
    cutting: Cutting,
    debris: OnceLock<Vec<(usize, Fault)>>,
}

impl<'a, M: Message> Trimmed<'a, M> {
    pub(crate) fn new(messages: &'a [M], pins: Vec<usize>, cutting: Cutting) -> Self {
        Self {
            messages,
            pins,
            cutting,
            debris: OnceLock::new(),
        }
    }

    /// The indices to keep, in order.
    pub fn kept(&self) -> impl ExactSizeIterator<Item = usize> {
        self.cutting.kept.indices()
    }

    /// The indices that go, in order, and why. The first call reads the whole history.
    pub fn dropped(&self) -> impl Iterator<Item = (usize, Reason)> {
        let find = || Units::new(self.messages, &self.pins).all_debris(self.messages.len());
        let mut debris = self.debris.get_or_init(find).iter().peekable();
        let reason = move |index| match debris.next_if(|it| it.0 == index) {
            Some(&(_, fault)) => (index, Reason::Debris(fault)),
            None if self.cutting.peeled.contains(index) => (index, Reason::Edge),
            None => (index, Reason::Budget),
        };
        self.cutting.kept.gaps(self.messages.len()).map(reason)
    }

    /// Kept messages with a fault that dropping could not cure without losing something sound: an
    /// orphan result beside a paired one, or beside the user's words.
    pub fn flawed(&self) -> &[(usize, Fault)] {
        &self.cutting.flawed
    }

    /// What the kept messages cost together.
    pub fn cost(&self) -> u64 {
        self.cutting.cost
    }
}

// Derived, these would ask the same of the caller's message type.

impl<M: Message> Clone for Trimmed<'_, M> {
    fn clone(&self) -> Self {
        Self::new(self.messages, self.pins.clone(), self.cutting.clone())
    }
}

impl<M> fmt::Debug for Trimmed<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Trimmed").field(&self.cutting).finish()
    }
}

impl<M: Message> PartialEq for Trimmed<'_, M> {
    fn eq(&self, other: &Self) -> bool {
        self.cutting == other.cutting && self.dropped().eq(other.dropped())
    }
}

impl<M: Message> Eq for Trimmed<'_, M> {}
