//! Puts cases to a target, and has the answers judged.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use trimcheck_cases::{Case, Entry, step_ends};
use trimcheck_judge::{
    Agent, Answer, Breakdown, Contract, Conversation, Input, Scale, Verdict, Witness, excuses,
    judge,
};
use trimcheck_oracle::{Level, Levels, Rule, Terms, Violation};

use crate::Error;
use crate::target::{Connection, Pace, Patience, Question, Target};

/// Where the messages of a case get their text.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Generated,
    /// They are among these real ones.
    Recorded(Arc<Conversation>),
}

/// One job's line to a target.
pub struct Session<'a> {
    pub(crate) contract: &'a Contract,
    pub(crate) pace: Pace,
    pub(crate) patience: Patience<'a>,
    /// Changes to the rules' levels.
    pub levels: Levels,
    connection: RefCell<Box<dyn Connection + Send + 'a>>,
    /// The judge weighs through a function that cannot fail, so a counter's error waits here.
    counter_error: RefCell<Option<Error>>,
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
    /// Whether a call ran out of time, even if that is allowed.
    pub(crate) timed_out: bool,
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
        self.failures.iter().find(|it| it.violation.rule == rule)
    }
}

impl<'a> Session<'a> {
    /// Connects to `target`. A call that can be given up on is, after `timeout` or once `stop` is set.
    pub fn new(target: &'a dyn Target, timeout: Duration, stop: &'a AtomicBool) -> Self {
        Self {
            contract: target.contract(),
            pace: target.pace(),
            patience: Patience { timeout, stop },
            levels: Levels::default(),
            connection: RefCell::new(target.connect()),
            counter_error: RefCell::new(None),
        }
    }

    /// Tries one generated case.
    ///
    /// # Errors
    ///
    /// If the target cannot be started again, its counter fails, or the run is stopped.
    pub fn run(&self, case: &Case) -> Result<Run, Error> {
        self.run_repeated(&Source::Generated, case, 0)
    }

    /// The same, and then once more to see whether the answer varies.
    pub fn run_twice(&self, case: &Case) -> Result<Run, Error> {
        self.run_repeated(&Source::Generated, case, 1)
    }

    pub(crate) fn run_repeated(
        &self,
        source: &Source,
        case: &Case,
        repeats: usize,
    ) -> Result<Run, Error> {
        let given = self.write(source, &case.history)?;
        let mut run = self.play(&given, &case.terms, case.turns)?;
        (0..repeats).try_for_each(|_| self.repeat(&mut run, &given, case))?;
        Ok(run)
    }

    /// A history as the target is given it.
    pub(crate) fn write(&self, source: &Source, history: &[Entry]) -> Result<Conversation, Error> {
        Ok(match source {
            Source::Generated => Conversation::generate(self.contract.format, history)?,
            Source::Recorded(recording) => recording.excerpt(history)?,
        })
    }

    pub(crate) fn with_scale<T>(&self, given: &Conversation, weigh: impl FnOnce(Scale) -> T) -> T {
        let counter = |given: &Conversation, some: &[usize]| self.count(given, some);
        weigh(Scale::new(self.contract, given, Some(&counter)))
    }

    /// Makes one call, or with `turns` one for each step.
    pub(crate) fn play(
        &self,
        given: &Conversation,
        terms: &Terms,
        turns: bool,
    ) -> Result<Run, Error> {
        let mut run = Run::default();
        if turns {
            self.with_scale(given, |scale| {
                self.play_steps(&mut run, Agent::new(scale, terms), given.entries(), terms)
            })?;
        } else {
            let verdict = self.call(&mut run, given, terms)?;
            self.record(&mut run, verdict);
        }
        Ok(run)
    }

    fn play_steps(
        &self,
        run: &mut Run,
        mut agent: Agent,
        script: &[Entry],
        terms: &Terms,
    ) -> Result<(), Error> {
        let mut start = 0;
        for (end, step) in step_ends(script).zip(1..) {
            if let Some(late) = agent.append(start..end)? {
                let mut witness = run.last.as_deref().cloned().unwrap_or_default();
                let violation = late.blame(&mut witness);
                self.add_failures(run, violation, &Arc::new(witness));
            } else {
                let mut verdict = self.call(run, &agent.history, terms)?;
                verdict.witness.step = Some(step);
                agent.go_on(&mut verdict);
                self.record(run, verdict);
            }
            // After an error the provider has refused, and what follows would only be its echo.
            if run.violations().any(|it| it.level == Level::Error) {
                break;
            }
            start = end;
        }
        (run.sent, run.unchanged) = (agent.sent, agent.unchanged);
        Ok(())
    }

    /// Plays the case again, and adds a failure to `run` if the target keeps something else.
    pub(crate) fn repeat(
        &self,
        run: &mut Run,
        given: &Conversation,
        case: &Case,
    ) -> Result<(), Error> {
        let again = self.play(given, &case.terms, case.turns)?;
        if let Some(last) = run.last.clone() {
            self.add_failures(run, last.varies(again.last.as_deref()), &last);
        }
        Ok(())
    }

    fn call(&self, run: &mut Run, given: &Conversation, terms: &Terms) -> Result<Verdict, Error> {
        self.with_scale(given, |scale| {
            let input = Input::read(scale)?;
            let (shapes, costs, patience) = (&input.shapes, &input.scale.costs, self.patience);
            let question = Question {
                given,
                shapes,
                costs,
                terms,
                patience,
            };
            let reply = self.connection.borrow_mut().ask(&question)?;
            run.elapsed += reply.elapsed;
            run.timed_out |= matches!(reply.answer, Answer::Failed(Breakdown::TimedOut(_)));

            let mut verdict = judge(input, terms, reply.answer);
            verdict.violations.extend(reply.violations);
            verdict.witness.detail.insert_str(0, &reply.detail);
            self.counter_error.take().map_or(Ok(verdict), Err)
        })
    }

    fn count(&self, given: &Conversation, selection: &[usize]) -> u64 {
        let (mut failed, mut connection) = (
            self.counter_error.borrow_mut(),
            self.connection.borrow_mut(),
        );
        if failed.is_some() {
            return 0;
        }
        let count = connection.count(given, selection, self.patience);
        count.map_err(|error| *failed = Some(error)).unwrap_or(0)
    }

    fn record(&self, run: &mut Run, verdict: Verdict) {
        let witness = Arc::new(verdict.witness);
        self.add_failures(run, verdict.violations, &witness);
        run.cut |= verdict.cut;
        run.last = Some(witness);
    }

    pub(crate) fn add_failures(
        &self,
        run: &mut Run,
        violations: impl IntoIterator<Item = Violation>,
        witness: &Arc<Witness>,
    ) {
        let mut violations = violations.into_iter().collect();
        excuses::grade(self.contract, &self.levels, &mut violations);
        for violation in violations {
            if run.failure(violation.rule).is_none() {
                let witness = Arc::clone(witness);
                run.failures.push(Failure { violation, witness });
            }
        }
    }
}
