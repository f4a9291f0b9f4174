//! Puts cases to a target, and has the answers judged.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use trimcheck_cases::{Case, Entry, Feature, Features, total_cost};
use trimcheck_judge::wire::{ExitCause, judge_agent};
use trimcheck_judge::{
    Answer, Breakdown, BudgetUnit, Contract, Conversation, Effect, Gauge, Harm, Input, Playthrough,
    Scale, Verdict, Witness, excuses, judge,
};
use trimcheck_oracle::{Level, Levels, Origin, Rule, Terms, Violation};

use crate::Error;
use crate::target::{AgentCase, Connection, Pace, Patience, Question, Target};

/// The judge asks for the same count several times in a row. So many are remembered.
const REMEMBERED_COUNTS: usize = 16;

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
    /// Whether what a target does on a tiny budget counts.
    pub(crate) tries_tiny_budgets: bool,
    counts: RefCell<HashMap<String, u64>>,
    /// The judge asks its gauge through functions that cannot fail, so an error waits here.
    gauge_error: RefCell<Option<Error>>,
}

/// A rule, and how gravely it is broken. A warning and an error of one rule are two things.
pub(crate) type Offence = (Rule, Level);

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub violation: Violation,
    pub witness: Arc<Witness>,
    pub has_tiny_budget: bool,
}

impl Failure {
    pub fn offence(&self) -> Offence {
        (self.violation.rule, self.violation.level)
    }

    pub fn features(&self, case: &Case) -> Features {
        let of_history = Features::of(&case.history);
        match self.has_tiny_budget {
            true => of_history.with(Feature::TinyBudget),
            false => of_history,
        }
    }
}

/// What came of one case.
#[derive(Debug, Default)]
pub struct Run {
    /// The first violation of each offence.
    pub(crate) failures: Vec<Failure>,
    /// The last call.
    pub(crate) last: Option<Arc<Witness>>,
    /// Whether a call ran out of time, even if that is allowed.
    pub(crate) timed_out: bool,
    /// Whether the target dropped or shortened anything that was sound.
    pub cut: bool,
    /// Whether it dropped a whole message that was.
    pub(crate) dropped: bool,
    /// What the history that a single call left costs, in the harness's own measure.
    pub(crate) left_cost: u64,
    /// Whether the last call returned nothing, and changed nothing.
    pub(crate) is_silent: bool,
    /// Whether the last call had no room for the system prompt and the task.
    has_tiny_budget: bool,
    /// Over many turns, the cost of all requests but the first.
    pub sent: u128,
    /// How much of that was an unchanged prefix of the request before.
    pub unchanged: u128,
    /// How many requests a whole agent sent.
    pub(crate) requests: u64,
    /// The tokens of the longest.
    pub(crate) most_tokens: u64,
    /// Its model made a call.
    pub(crate) has_calls: bool,
    /// It sent something of an earlier turn.
    pub(crate) has_memory: bool,
    /// The time inside the target's function, where that is known.
    pub elapsed: Duration,
}

impl Run {
    /// The first violation of each rule that was broken, at each level.
    pub fn violations(&self) -> impl Iterator<Item = &Violation> {
        self.failures.iter().map(|failure| &failure.violation)
    }

    pub(crate) fn failure(&self, offence: Offence) -> Option<&Failure> {
        self.failures.iter().find(|it| it.offence() == offence)
    }

    pub(crate) fn breaks(&self, rule: Rule) -> bool {
        self.violations().any(|it| it.rule == rule)
    }

    pub(crate) fn has_error(&self) -> bool {
        self.violations().any(|it| it.level == Level::Error)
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
            tries_tiny_budgets: true,
            counts: RefCell::default(),
            gauge_error: RefCell::new(None),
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
        let mut run = self.play(&given, case)?;
        (0..repeats).try_for_each(|_| self.repeat(&mut run, &given, case))?;
        Ok(run)
    }

    /// A history as the target is given it.
    pub(crate) fn write(&self, source: &Source, history: &[Entry]) -> Result<Conversation, Error> {
        Ok(match source {
            Source::Generated => Conversation::generate_for(self.contract, history)?,
            Source::Recorded(recording) => recording.excerpt(history)?,
        })
    }

    pub(crate) fn with_scale<T>(&self, given: &Conversation, weigh: impl FnOnce(Scale) -> T) -> T {
        weigh(Scale::new(self.contract, given, Some(self)))
    }

    /// How many cases the target would like to hear of ahead of their turn.
    pub(crate) fn foresight(&self) -> usize {
        // Its counter would be asked between the questions, and wait for all of them.
        match self.contract.unit {
            BudgetUnit::Counter => 0,
            _ => self.connection.borrow().foresight(),
        }
    }

    /// Tells the target of a case that is going to be played so many times.
    pub(crate) fn foresee(&self, given: &Conversation, case: &Case, times: usize) {
        let costs = Scale::new(self.contract, given, None).costs;
        for _ in (0..times).filter(|_| !case.turns) {
            (self.connection.borrow_mut()).foresee(given, &costs, &case.terms);
        }
    }

    /// Makes one call on `given`, the case's history as written, or over many turns one for each step.
    pub(crate) fn play(&self, given: &Conversation, case: &Case) -> Result<Run, Error> {
        let mut run = Run::default();
        if self.contract.is_agent {
            self.converse(&mut run, case)?;
        } else if case.turns {
            self.with_scale(given, |scale| {
                let agent = Playthrough::new(scale, &case.terms);
                self.play_steps(&mut run, agent, &case.steps(given.entries()), &case.terms)
            })?;
        } else {
            let verdict = self.call(&mut run, given, &case.terms, Some(self))?;
            self.record(&mut run, verdict);
        }
        Ok(run)
    }

    fn converse(&self, run: &mut Run, case: &Case) -> Result<(), Error> {
        let (script, began) = (&case.history, Instant::now());
        let observed = self.connection.borrow_mut().converse(&AgentCase {
            script,
            window: case.terms.budget(),
            levels: &self.levels,
            patience: self.patience,
        })?;
        (run.elapsed, run.cut) = (began.elapsed(), observed.has_cut());
        run.most_tokens = observed.most_tokens();
        (run.has_calls, run.has_memory) = (observed.has_calls(), observed.has_memory(script));
        run.requests = observed.requests.len() as u64;
        run.timed_out =
            (observed.exits.iter()).any(|it| matches!(it.cause, ExitCause::TimedOut(_)));
        for (violation, witness) in judge_agent(script, &observed) {
            self.add_failures(run, [violation], &Arc::new(witness));
        }
        Ok(())
    }

    fn play_steps(
        &self,
        run: &mut Run,
        mut agent: Playthrough,
        ends: &[usize],
        terms: &Terms,
    ) -> Result<(), Error> {
        let mut start = 0;
        for (&end, step) in ends.iter().zip(1..) {
            if let Some(late) = agent.append(start..end)? {
                let mut witness = run.last.as_deref().cloned().unwrap_or_default();
                let violation = late.blame(&mut witness);
                self.add_failures(run, violation, &Arc::new(witness));
            } else {
                let mut verdict = self.call(run, &agent.history, terms, Some(self))?;
                verdict.witness.step = Some(step);
                agent.go_on(&mut verdict);
                if step == ends.len() {
                    verdict.violations.extend(agent.finish());
                }
                self.record(run, verdict);
            }
            // An agent goes on after a loss. After a rejection, what follows would only be its echo.
            let ends_it =
                |it: &Violation| it.level == Level::Error && Effect::of(it).harm < Harm::Loss;
            if run.violations().any(ends_it) || run.timed_out {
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
        let again = self.play(given, case)?;
        if let Some(last) = run.last.clone() {
            self.add_failures(run, last.varies(again.last.as_deref()), &last);
        }
        Ok(())
    }

    fn call(
        &self,
        run: &mut Run,
        given: &Conversation,
        terms: &Terms,
        gauge: Option<&dyn Gauge>,
    ) -> Result<Verdict, Error> {
        let input = Input::read(Scale::new(self.contract, given, gauge))?;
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
        run.is_silent = reply.is_silent;
        let budget = terms.budget().filter(|_| self.contract.unit.is_measure());
        run.has_tiny_budget = budget.is_some_and(|it| input.scale.believable_budget() > it.into());

        let mut verdict = judge(input, terms, reply.answer);
        verdict.violations.extend(reply.violations);
        verdict.witness.detail.insert_str(0, &reply.detail);
        self.gauge_error.take().map_or(Ok(verdict), Err)
    }

    /// After an error, nothing more is asked until that has been reported.
    fn gauge<T: Default>(&self, ask: impl FnOnce() -> Result<T, Error>) -> T {
        if self.gauge_error.borrow().is_some() {
            return T::default();
        }
        let keep = |error| _ = self.gauge_error.replace(Some(error));
        ask().map_err(keep).unwrap_or_default()
    }

    fn record(&self, run: &mut Run, verdict: Verdict) {
        let witness = Arc::new(verdict.witness);
        self.add_failures(run, verdict.violations, &witness);
        run.cut |= verdict.cut && self.is_wanted(run);
        run.dropped |= verdict.dropped;
        run.left_cost = verdict.left.map_or(0, |left| total_cost(left.entries()));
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
            if self.is_wanted(run) && run.failure((violation.rule, violation.level)).is_none() {
                run.failures.push(Failure {
                    violation,
                    witness: Arc::clone(witness),
                    has_tiny_budget: run.has_tiny_budget,
                });
            }
        }
    }

    /// Whether the latest call of `run` is one that the user wants tried.
    fn is_wanted(&self, run: &Run) -> bool {
        self.tries_tiny_budgets || !run.has_tiny_budget
    }
}

impl Gauge for Session<'_> {
    fn count(&self, messages: &Conversation) -> u64 {
        let text = messages.text();
        if let Some(count) = text.and_then(|text| self.counts.borrow().get(text).copied()) {
            return count;
        }
        self.gauge(|| {
            let count = self
                .connection
                .borrow_mut()
                .count(messages, self.patience)?;
            let mut counts = self.counts.borrow_mut();
            if counts.len() == REMEMBERED_COUNTS {
                counts.clear();
            }
            counts.extend(text.map(|text| (text.into(), count)));
            Ok(count)
        })
    }

    fn keeps_whole(&self, messages: &Conversation) -> bool {
        let (terms, len) = (
            self.contract.ask.cut(0, 0, &|_| 0),
            messages.entries().len(),
        );
        self.gauge(|| {
            let verdict = self.call(&mut Run::default(), messages, &terms, None)?;
            let output = verdict.witness.output;
            Ok(output.is_some_and(|it| it.origins.into_iter().eq((0..len).map(Origin::Same))))
        })
    }
}
