//! What the harness needs of a thing that it tests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use trimcheck_cases::{CallId, Entry};
use trimcheck_judge::wire::Observation;
use trimcheck_judge::{Answer, Contract, Conversation};
use trimcheck_oracle::{Levels, Message, Terms, Violation};

use crate::Error;
use crate::report::Hint;
use crate::search::Limit;
use crate::store::Expectation;

/// A trimmer or summarizer under test.
///
/// ```
/// use trimcheck_harness::*;
///
/// struct KeepsNewest(Contract);
///
/// impl Target for KeepsNewest {
///     fn contract(&self) -> &Contract { &self.0 }
///     fn connect(&self) -> Box<dyn Connection + Send + '_> { Box::new(self) }
/// }
///
/// impl Connection for &KeepsNewest {
///     fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
///         // A panic that is not caught ends the run. As `Raised`, it is a finding.
///         let answer = catch_panic(|| Answer::Keep(vec![question.shapes.len() - 1]));
///         Ok(answer.unwrap_or_else(Answer::Raised).into())
///     }
/// }
///
/// let target = KeepsNewest(Contract::new("newest", Ask::trim()).in_format(Format::Anthropic));
/// assert!(verify(&target, &Settings::cases(500))?.finding("orphan-result").is_some());
/// # Ok::<(), Error>(())
/// ```
pub trait Target: Sync {
    /// What it takes and what it promises.
    fn contract(&self) -> &Contract;

    /// One job's connection to it.
    fn connect(&self) -> Box<dyn Connection + Send + '_>;

    /// How dear a call is.
    fn pace(&self) -> Pace {
        Pace::QUICK
    }

    /// Signs that it is not being called as it expects. A report shows them if the run does not pass.
    fn hints(&self) -> Vec<Hint> {
        Vec::new()
    }

    /// Whether it gives the answer that a stored case expects, and if not, why. `None` if that
    /// answer is another trimmer's, as it is for all but the built-in one.
    fn meets(&self, _expectation: Expectation) -> Option<Result<(), String>> {
        None
    }
}

/// One job's way to call a [`Target`]. An error ends the run: a fault of the target is a [`Reply`].
pub trait Connection {
    /// Has it trim or summarize.
    fn ask(&mut self, question: &Question) -> Result<Reply, Error>;

    /// How many questions it would like to hear of before it is asked them.
    fn foresight(&self) -> usize {
        0
    }

    /// Tells it of a question that is to come, so that it can work while other answers are judged.
    fn foresee(&mut self, _given: &Conversation, _costs: &[u64], _terms: &Terms) {}

    /// The cost of these messages, which a provider would take, by its own counter.
    fn count(&mut self, _: &Conversation, _: Patience) -> Result<u64, Error> {
        Err(Error::Usage("this target has no counter of its own".into()))
    }

    /// Plays a script to it, if its contract says that it is a whole agent.
    fn converse(&mut self, _: &AgentCase) -> Result<Observation, Error> {
        Err(Error::Usage("this target is no agent".into()))
    }
}

/// What a whole agent is put through.
pub struct AgentCase<'a> {
    /// Its prompts, and the model's replies.
    pub script: &'a [Entry],
    /// The most tokens that the model takes.
    pub window: Option<u64>,
    /// The provider refuses what is an error by these.
    pub levels: &'a Levels,
    /// How long to wait for the agent.
    pub patience: Patience<'a>,
}

/// What a target is asked.
pub struct Question<'a> {
    /// The history.
    pub given: &'a Conversation,
    /// Its messages as their format reads them, which may tie more of them together.
    pub shapes: &'a [Message<CallId>],
    /// Of each message, in the unit of the budget.
    pub costs: &'a [u64],
    /// The operation and its number.
    pub terms: &'a Terms,
    /// How long to wait for the answer.
    pub patience: Patience<'a>,
}

/// A target's answer, and what was seen of the call.
pub struct Reply {
    /// The answer.
    pub answer: Answer,
    /// What cannot be told from the answer, such as that the input was changed.
    pub violations: Vec<Violation>,
    /// The function returned nothing, and left its list as it was.
    pub is_silent: bool,
    /// A traceback, or the last lines of standard error.
    pub detail: String,
    /// The time inside the target's function.
    pub elapsed: Duration,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self {
            answer,
            violations: Vec::new(),
            is_silent: false,
            detail: String::new(),
            elapsed: Duration::ZERO,
        }
    }
}

/// When to give up on a call.
#[derive(Clone, Copy, Debug)]
pub struct Patience<'a> {
    /// After this long.
    pub timeout: Duration,
    /// Or once this is set.
    pub stop: &'a AtomicBool,
}

impl Patience<'_> {
    /// Whether the user has stopped the run.
    pub fn is_stopped(self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Calls `poll`, with how long it may block, until it gives something. `None` if time runs out.
    ///
    /// # Errors
    ///
    /// [`Error::Interrupted`] once the run is stopped.
    pub fn wait<T>(self, mut poll: impl FnMut(Duration) -> Option<T>) -> Result<Option<T>, Error> {
        /// How soon a stop is noticed.
        const TICK: Duration = Duration::from_millis(50);
        let began = Instant::now();
        while let Some(left) = self.timeout.checked_sub(began.elapsed()) {
            if self.is_stopped() {
                return Err(Error::Interrupted);
            }
            if let Some(found) = poll(left.min(TICK)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// How much the search asks of a target.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// How long a run of single calls on short histories is, unless the user says.
    pub limit: Limit,
    /// How many cases a job takes at a time.
    pub batch: u64,
    /// The most cases that are tried to shrink one finding.
    pub shrink_attempts: usize,
    /// The most time for that. Without one, a report depends on the seed alone.
    pub shrink_time: Option<Duration>,
}

impl Pace {
    /// For a function in this process.
    pub const QUICK: Self = Self {
        limit: Limit::Cases(30_000),
        batch: 16,
        shrink_attempts: 40_000,
        shrink_time: None,
    };

    /// For a target whose calls are dear, or may hang.
    pub const SLOW: Self = Self {
        limit: Limit::Time(Duration::from_secs(8)),
        batch: 1,
        shrink_attempts: 4_000,
        shrink_time: Some(Duration::from_secs(60)),
    };
}
