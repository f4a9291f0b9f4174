//! Puts one case to a target and has the answer judged.

mod call;
mod identify;
mod scale;
mod turns;
mod wire;

use std::borrow::Cow;
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use trimcheck_cases::{CallId, Case, Entry};
use trimcheck_oracle::{Level, Levels, Message, Origin, Output, Rule, Terms, Violation};

pub(crate) use self::scale::Scale;
pub(crate) use self::wire::{entries_of, layout_for, profile_for, render};
use crate::targets::{Backend, Contract, Target};
use crate::{Error, rules};

/// One thread's line to a target.
pub struct Session<'a> {
    pub(crate) contract: &'a Contract,
    backend: RefCell<Box<dyn Backend + Send + 'a>>,
    /// The oracle weighs through a function that cannot fail, so a counter's error waits here.
    counter_error: RefCell<Option<Error>>,
    pub(crate) levels: Levels,
    pub(crate) timeout: Duration,
}

/// One call of a target, as a report shows it.
#[derive(Clone, Debug)]
pub(crate) struct Witness {
    pub input: Vec<Message<CallId>>,
    /// Of each input message, in the unit of the budget. Empty if that is not a sum.
    pub costs: Vec<u64>,
    pub output: Option<Output<CallId>>,
    pub detail: String,
    /// Over many turns, which step this is, from 1.
    pub step: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub violation: Violation,
    pub witness: Arc<Witness>,
}

/// What came of one case.
#[derive(Debug, Default)]
pub struct Run {
    /// The first violation of each rule.
    pub(crate) failures: Vec<Failure>,
    /// The last call.
    pub(crate) last: Option<Arc<Witness>>,
    /// Whether the target dropped or shortened anything that was sound.
    pub cut: bool,
    /// Over many turns, the cost of all requests but the first.
    pub sent: u128,
    /// How much of that was an unchanged prefix of the request before.
    pub unchanged: u128,
    /// The time inside the target's function, where that is known.
    pub elapsed: Duration,
}

impl Run {
    /// The first violation of each rule that was broken.
    pub fn violations(&self) -> impl Iterator<Item = &Violation> {
        self.failures.iter().map(|failure| &failure.violation)
    }

    pub(crate) fn failure(&self, rule: Rule) -> Option<&Failure> {
        self.failures
            .iter()
            .find(|failure| failure.violation.rule == rule)
    }

    /// Texts are left out: a summary may hold the time of day.
    fn fingerprint(&self) -> u64 {
        let origins = self
            .last
            .as_ref()
            .and_then(|last| last.output.as_ref())
            .map(|output| &output.origins);
        let sources: Option<Vec<_>> =
            origins.map(|origins| origins.iter().copied().map(Origin::source).collect());
        BuildHasherDefault::<DefaultHasher>::default().hash_one(sources)
    }
}

impl<'a> Session<'a> {
    /// Connects to `target`. A call to another process gives up after `timeout`, or once `stop` is set.
    pub fn new(target: &'a dyn Target, timeout: Duration, stop: &'a AtomicBool) -> Self {
        Self {
            contract: target.contract(),
            backend: RefCell::new(target.connect(stop)),
            counter_error: RefCell::new(None),
            levels: Levels::default(),
            timeout,
        }
    }

    /// Tries one case.
    ///
    /// # Errors
    ///
    /// If the target cannot be started again, its counter fails, or the run is stopped.
    pub fn run(&self, case: &Case) -> Result<Run, Error> {
        self.run_rendered(&self.render(&case.history), &case.terms, case.turns)
    }

    /// The history as the target is given it.
    pub(crate) fn render<'h>(&self, history: &'h [Entry]) -> Cow<'h, [Entry]> {
        self.contract
            .format
            .map_or(Cow::Borrowed(history), |format| {
                render(format, history).into()
            })
    }

    pub(crate) fn run_rendered(
        &self,
        history: &[Entry],
        terms: &Terms,
        turns: bool,
    ) -> Result<Run, Error> {
        if turns {
            return turns::play(self, history, terms);
        }
        let mut run = Run::default();
        let verdict = self.call(history, terms)?;
        self.record(&mut run, verdict);
        Ok(run)
    }

    /// Runs the case again, and adds a failure to `run` if the target keeps something else.
    pub(crate) fn repeat(&self, run: &mut Run, case: &Case) -> Result<(), Error> {
        let again = self.run(case)?;
        if let Some(witness) = run
            .last
            .clone()
            .filter(|_| again.fingerprint() != run.fingerprint())
        {
            let other = again.last.as_ref().and_then(|last| last.output.as_ref());
            let other = other.map_or("no history".into(), |it| {
                format!("[{}]", trimcheck_oracle::notation(&it.messages))
            });
            let violation = rules::NONDETERMINISTIC.broken(format!(
                "given the same case again, the target returned {other}"
            ));
            self.add_failures(run, vec![violation], &witness);
        }
        Ok(())
    }

    fn record(&self, run: &mut Run, verdict: call::Verdict) {
        let witness = Arc::new(verdict.witness);
        self.add_failures(run, verdict.violations, &witness);
        run.cut |= verdict.cut;
        run.elapsed += verdict.elapsed;
        run.last = Some(witness);
    }

    pub(crate) fn add_failures(
        &self,
        run: &mut Run,
        mut violations: Vec<Violation>,
        witness: &Arc<Witness>,
    ) {
        if self.contract.is_core {
            violations
                .iter_mut()
                .for_each(|violation| violation.level = Level::Error);
        }
        self.levels.apply(&mut violations);
        for violation in violations {
            if run.failure(violation.rule).is_none() {
                run.failures.push(Failure {
                    violation,
                    witness: Arc::clone(witness),
                });
            }
        }
    }
}
