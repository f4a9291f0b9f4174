//! What a run tried, and whether that was enough.

use trimcheck_cases::Size;

use crate::search::Shard;
use crate::session::Run;

/// What a run tried.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Cases run.
    pub cases: u64,
    /// Those in which the target dropped or shortened something sound.
    pub cut: u64,
    /// The requests that a whole agent sent in them.
    pub requests: u64,
    /// Its model made a call in one of them.
    pub(crate) has_calls: bool,
    /// It sent something of an earlier turn in one of them.
    pub(crate) has_memory: bool,
    /// Stored cases that do not suit the target.
    pub skipped: u64,
    /// Every sound history of up to this many messages was tried, by all shards together.
    pub enumerated: usize,
    /// How many of the user's histories were tried at every cut point, and how many there are.
    pub transcripts: Option<(usize, usize)>,
    /// The share of the run that this was.
    pub shard: Shard,
    /// Not every history of up to three messages was tried, or not every one of an agent's first scripts.
    pub lacks_small_cases: bool,
    /// The largest history that was grown to make the target cut, and did not.
    pub(crate) largest_uncut: Option<Size>,
    /// A whole agent's requests grew with its script, up to the largest.
    pub(crate) still_grows: bool,
    /// The size of a grown history on which the target ran out of time.
    pub(crate) too_slow_at: Option<Size>,
    /// The cases in which it returned nothing and changed nothing.
    pub(crate) silent: u64,
    sent: u128,
    unchanged: u128,
}

impl Coverage {
    /// With fewer cuts than this, a run has hardly tested anything.
    pub const ENOUGH_CUTS: u64 = 100;

    /// Over many turns, the share of the kept tokens that were an unchanged prefix of the request before.
    pub fn unchanged_prefix(&self) -> Option<f64> {
        (self.sent > 0).then(|| self.unchanged as f64 / self.sent as f64)
    }

    pub(crate) fn count(&mut self, run: &Run) {
        self.add(&Self {
            cases: 1,
            cut: run.cut.into(),
            requests: run.requests,
            has_calls: run.has_calls,
            has_memory: run.has_memory,
            silent: run.is_silent.into(),
            sent: run.sent,
            unchanged: run.unchanged,
            ..Self::default()
        });
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.cut += other.cut;
        self.requests += other.requests;
        self.has_calls |= other.has_calls;
        self.has_memory |= other.has_memory;
        self.silent += other.silent;
        self.sent += other.sent;
        self.unchanged += other.unchanged;
    }
}
