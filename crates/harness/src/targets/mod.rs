//! The things that can be tested, behind one interface.

mod closure;
mod contract;
pub(crate) mod core;
mod preset;
mod process;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use trimcheck_cases::{CallId, Entry};
use trimcheck_oracle::{Keep, Message, Terms, Violation};

pub use self::closure::Closure;
pub use self::contract::{Contract, Op, Overrides, Unit};
pub use self::core::Core;
pub use self::preset::Preset;
pub use self::process::{External, Function, Language, Program};
use crate::Error;

/// A trimmer or summarizer under test: [`Core`], a [`Closure`] or an [`External`] program.
pub trait Target: Sync {
    /// What it takes and what it promises.
    fn contract(&self) -> &Contract;

    /// One thread's connection to it, which gives up on a call once `stop` is set.
    #[doc(hidden)]
    fn connect<'a>(&'a self, stop: &'a AtomicBool) -> Box<dyn Backend + Send + 'a>;
}

#[doc(hidden)]
pub trait Backend {
    fn call(&mut self, request: &Request) -> Result<Reply, Error>;

    /// The cost of these messages by the target's own counter.
    fn count(&mut self, _messages: &[&Entry], _timeout: Duration) -> Result<u64, Error> {
        Err(Error::Usage("this target has no counter of its own".into()))
    }
}

#[doc(hidden)]
pub struct Request<'a> {
    pub history: &'a [Entry],
    /// The history as its format reads it, which may tie more messages together.
    pub shapes: &'a [Message<CallId>],
    pub costs: &'a [u64],
    pub terms: &'a Terms,
    pub timeout: Duration,
}

#[doc(hidden)]
pub struct Reply {
    pub answer: Answer,
    /// What the backend itself saw go wrong.
    pub violations: Vec<Violation>,
    /// A traceback, or the last lines of standard error.
    pub detail: String,
    /// The time inside the target's function, where that is known.
    pub elapsed: Option<Duration>,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self {
            answer,
            violations: Vec::new(),
            detail: String::new(),
            elapsed: None,
        }
    }
}

/// The number that a target is given: a trim's budget, or a cutoff's `keep`.
pub(crate) fn number(terms: &Terms) -> Option<u64> {
    match terms {
        Terms::Trim(terms) => terms.budget,
        Terms::Cutoff(terms) => match terms.keep {
            Keep::Messages(keep) | Keep::Tokens(keep) => Some(keep),
        },
    }
}

/// What a target makes of a history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The messages at these indices.
    Keep(Vec<usize>),
    /// These messages. An edited one keeps its marker; a new one comes from [`Entry::new`].
    Messages(Vec<Entry>),
    /// These messages, as JSON in the contract's format.
    Json(Vec<String>),
    /// Everything between the system prompt and this index is replaced by a summary.
    Cutoff(usize),
    /// The messages at `keep`, with a summary after the first `position` of them.
    Summarized {
        /// What stays.
        keep: Vec<usize>,
        /// Where the summary goes.
        position: usize,
    },
    /// It declines.
    Refused,
    /// It raised this error.
    Raised(String),
    /// It gave no answer to judge: it died, hung or returned no history.
    Failed(Violation),
}
