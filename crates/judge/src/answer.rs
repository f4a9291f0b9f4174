//! What a target can answer.

use std::time::Duration;

use trimcheck_cases::Entry;
use trimcheck_oracle::{Violation, rules};

/// What a target makes of a history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The messages at these indices.
    Keep(Vec<usize>),
    /// These messages. An edited one keeps its marker; a new one comes from [`Entry::new`].
    Messages(Vec<Entry>),
    /// These messages, as JSON in the contract's format.
    Json(Vec<String>),
    /// The same, each with the index that it had in the input, where that is known.
    Traced(Vec<(Option<usize>, String)>),
    /// Everything between the system prompt and this index is replaced by a summary.
    Cutoff(usize),
    /// Some messages, and a summary among them.
    Summarized {
        /// The indices that stay.
        keep: Vec<usize>,
        /// How many of them come before the summary.
        at: usize,
        /// What the summary costs, where no format decides that.
        cost: u64,
    },
    /// It declines.
    Refused,
    /// It raised this error, which may be how it declines unless it [is a mistake](crate::is_mistake).
    Raised(String),
    /// It gave no answer to judge.
    Failed(Breakdown),
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breakdown {
    /// How the target died, as the end of a sentence about it.
    Died(String),
    /// It was waited for this long.
    TimedOut(Duration),
    /// A sentence on what it gave in place of a history.
    Malformed(String),
}

impl Breakdown {
    /// The rule that this breaks.
    pub fn violation(self) -> Violation {
        match self {
            Self::Died(how) => rules::CRASH.broken(format!("the target {how}")),
            Self::TimedOut(time) => {
                rules::HANG.broken(format!("the target gave no answer within {time:?}"))
            }
            Self::Malformed(why) => rules::MALFORMED_OUTPUT.broken(why),
        }
    }
}
