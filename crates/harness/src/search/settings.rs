use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use trimcheck_cases::{Feature, Features};
use trimcheck_oracle::Levels;

use super::Transcripts;
use crate::session::Session;
use crate::store::StoredCases;
use crate::target::Target;

/// When a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// After this many cases, counting those of other shards.
    Cases(u64),
    /// After this long. Findings already in hand get a little longer to shrink.
    Time(Duration),
}

/// One of several machines' shares of a run: every `count`th case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which, from 1.
    pub number: u64,
    /// Of how many.
    pub count: u64,
}

impl Shard {
    /// All of the run.
    pub const WHOLE: Self = Self {
        number: 1,
        count: 1,
    };

    /// The place in the whole run of this shard's `nth` case.
    pub fn case_index(self, nth: u64) -> u64 {
        nth.saturating_mul(self.count)
            .saturating_add(self.number - 1)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard
            .filter(|it| (1..=it.count).contains(&it.number))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

/// How to run. The same settings give the same report, whatever `jobs` is.
#[derive(Clone, Debug)]
pub struct Settings {
    /// What the random cases are made from.
    pub seed: u64,
    /// When to end.
    pub limit: Limit,
    /// Go on past the limit while the run is inconclusive, and more cases may change that.
    pub until_conclusive: bool,
    /// Which share of the cases to run.
    pub shard: Shard,
    /// How many cases to run at once.
    pub jobs: NonZeroUsize,
    /// How long one call may take, for a target that can be given up on.
    pub timeout: Duration,
    /// Features that no case may have.
    pub without: Features,
    /// How many messages each history has. This skips the enumeration.
    pub messages: Option<RangeInclusive<usize>>,
    /// Play an agent for up to this many steps in each case.
    pub turns: Option<usize>,
    /// Real histories to use in place of generated ones.
    pub from: Option<Transcripts>,
    /// Known findings, which do not fail the run.
    pub baseline: Option<StoredCases>,
    /// Find out which small cases fail, so that saved findings hide no others as a baseline.
    pub for_baseline: bool,
    /// Changes to the rules' levels.
    pub levels: Levels,
    /// End at the first new error. How many cases ran by then depends on `jobs`.
    pub fail_fast: bool,
    /// Set it to end the run early, with what has been found.
    pub stop: Arc<AtomicBool>,
    /// Counts the cases as they are run.
    pub progress: Arc<AtomicU64>,
}

impl Settings {
    /// This many cases from seed 0, on all cores.
    pub fn cases(cases: u64) -> Self {
        Self {
            seed: 0,
            limit: Limit::Cases(cases),
            until_conclusive: false,
            shard: Shard::WHOLE,
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            timeout: Duration::from_secs(5),
            without: Features::PLAIN,
            messages: None,
            turns: None,
            from: None,
            baseline: None,
            for_baseline: false,
            levels: Levels::default(),
            fail_fast: false,
            stop: Arc::default(),
            progress: Arc::default(),
        }
    }

    pub(super) fn session<'a>(&'a self, target: &'a dyn Target) -> Session<'a> {
        let mut session = Session::new(target, self.timeout, &self.stop);
        session.levels = self.levels.clone();
        let features = target.contract().profile.features.without(self.without);
        session.tries_tiny_budgets = features.has(Feature::TinyBudget);
        session
    }
}
