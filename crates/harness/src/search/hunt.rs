//! The main loop of `verify`: run cases on all cores, then deal with their failures in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use trimcheck_cases::{Case, Features};
use trimcheck_oracle::{Rule, rules as oracle_rules};

use super::minimize::{failure, minimize};
use super::plan::Plan;
use super::{Limit, Settings, replay};
use crate::Error;
use crate::judging::{Failure, Session};
use crate::report::{Coverage, Ending, Finding, Minimality, Report};
use crate::targets::{Op, Target};

/// One case in this many is run twice, to see whether the answer varies.
const REPEAT_ONE_IN: u64 = 31;
/// After this many shrinks that led to a finding already in hand, a rule's failures are let be.
const MOST_VAIN_SHRINKS: usize = 12;
/// After this many hangs the run ends, as it would otherwise spend all its time waiting.
const MOST_HANGS: u64 = 100;
const LEAST_PATIENCE: Duration = Duration::from_millis(200);
const TIME_TO_SHRINK: Duration = Duration::from_secs(60);
const TIME_TO_SHRINK_WHEN_LATE: Duration = Duration::from_secs(3);

/// Tries generated cases on `target`, and shrinks each distinct failure.
///
/// # Errors
///
/// If the settings do not suit the target. Whatever ends a run once it is under way is in the
/// report's [`Ending`], beside what was found until then.
pub fn verify(target: &dyn Target, settings: &Settings) -> Result<Report, Error> {
    let contract = target.contract();
    settings
        .from
        .as_ref()
        .map(|transcripts| transcripts.check_format(contract.format))
        .transpose()?;
    let mut sessions: Vec<Session> = (0..settings.jobs.get())
        .map(|_| settings.session(target))
        .collect();
    let mut report = Report::new(contract, Some(settings.seed));
    report.coverage.shard = settings.shard;
    if let Some(baseline) = &settings.baseline {
        replay::recall_baseline(&sessions[0], baseline, &mut report)?;
    }
    let deadline = match settings.limit {
        Limit::Time(time) => Instant::now().checked_add(time),
        Limit::Cases(_) => None,
    };
    let plan = Plan::new(contract, settings);
    let mut hunt = Hunt {
        settings,
        plan,
        deadline,
        report,
        vain_shrinks: HashMap::new(),
        slowest: Duration::ZERO,
        hangs: 0,
    };
    while hunt.round(&mut sessions) {}

    let Hunt {
        plan, mut report, ..
    } = hunt;
    let end = report.coverage.cases.saturating_mul(settings.shard.count);
    report.coverage.enumerated = plan.enumerated(end);
    report.coverage.transcripts = plan.transcripts(end);
    report.settle();
    Ok(report)
}

struct Hunt<'a> {
    settings: &'a Settings,
    plan: Plan<'a>,
    deadline: Option<Instant>,
    report: Report,
    vain_shrinks: HashMap<Rule, usize>,
    /// The longest that a case has taken without hanging.
    slowest: Duration,
    hangs: u64,
}

/// What one job saw in one round.
#[derive(Default)]
struct Haul {
    coverage: Coverage,
    leads: Vec<(u64, Case, Failure)>,
    slowest: Duration,
    hangs: u64,
    error: Option<Error>,
}

impl Hunt<'_> {
    /// Runs cases until one fails in a new way. Failures are then taken in the order of their cases,
    /// so it makes no difference where a round ends, or which job ran what. False when the run is over.
    fn round(&mut self, sessions: &mut [Session]) -> bool {
        let (next, pause) = (
            AtomicU64::new(self.report.coverage.cases),
            AtomicBool::new(false),
        );
        let hauls: Vec<Haul> = std::thread::scope(|scope| {
            let (hunt, next, pause) = (&*self, &next, &pause);
            let jobs: Vec<_> = sessions
                .iter_mut()
                .map(|session| scope.spawn(move || hunt.work(session, next, pause)))
                .collect();
            jobs.into_iter()
                .map(|job| {
                    job.join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        let (mut leads, mut error) = (Vec::new(), None);
        for haul in hauls {
            self.report.coverage.add(&haul.coverage);
            self.slowest = self.slowest.max(haul.slowest);
            self.hangs += haul.hangs;
            leads.extend(haul.leads);
            error = error.or(haul.error);
        }
        leads.sort_by_key(|(index, ..)| *index);
        for (index, case, failure) in leads {
            if self.has_failed_fast() {
                break;
            }
            error = error.or(self.follow(&mut sessions[0], index, case, failure).err());
        }
        if self.hangs > 0 {
            sessions
                .iter_mut()
                .for_each(|session| session.timeout = self.patience());
        }
        self.report.ending = match error {
            Some(Error::Interrupted) => Ending::Interrupted,
            Some(error) => Ending::Failed(error.to_string()),
            None if self.hangs >= MOST_HANGS => Ending::TooManyHangs,
            None => return pause.into_inner() && !self.has_failed_fast(),
        };
        false
    }

    fn has_failed_fast(&self) -> bool {
        self.settings.fail_fast && self.report.errors() > 0
    }

    fn work(&self, session: &Session, next: &AtomicU64, pause: &AtomicBool) -> Haul {
        let mut haul = Haul::default();
        while !pause.load(Ordering::Relaxed)
            && self
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline)
        {
            // Jobs take few cases at a time where each is dear, and many where taking is.
            let batch = if session.contract.is_external { 1 } else { 16 };
            let first = next.fetch_add(batch, Ordering::Relaxed);
            let before = haul.coverage.cases;
            let indices = (first..first + batch).map(|nth| self.settings.shard.case_index(nth));
            let mut indices = indices.filter(
                |&index| !matches!(self.settings.limit, Limit::Cases(cases) if index >= cases),
            );
            haul.error = indices
                .try_for_each(|index| self.try_case(session, index, &mut haul))
                .err();
            self.settings
                .progress
                .fetch_add(haul.coverage.cases - before, Ordering::Relaxed);
            if haul.error.is_some() || !haul.leads.is_empty() || haul.hangs > 0 {
                pause.store(true, Ordering::Relaxed);
            } else if haul.coverage.cases - before < batch {
                break;
            }
        }
        haul
    }

    fn try_case(&self, session: &Session, index: u64, haul: &mut Haul) -> Result<(), Error> {
        if self.settings.stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        let (case, rendered) = self.plan.case(index, session);
        let mut run = session.run_rendered(
            rendered.as_ref().unwrap_or(&case.history),
            &case.terms,
            case.turns,
        )?;
        if session.contract.is_external && run.failure(oracle_rules::HANG).is_some() {
            haul.hangs += 1;
        } else {
            haul.slowest = haul.slowest.max(run.elapsed);
            if index.is_multiple_of(REPEAT_ONE_IN) && !session.contract.is_core {
                session.repeat(&mut run, &case)?;
            }
        }
        haul.coverage.count(&run);
        if !run.failures.is_empty() {
            let features = Features::of(&case.history);
            run.failures
                .retain(|failure| self.is_new(&case, features, failure.violation.rule));
            haul.leads.extend(
                run.failures
                    .into_iter()
                    .map(|failure| (index, case.clone(), failure)),
            );
        }
        Ok(())
    }

    /// A failure that has all the features that a finding of its rule needs is taken to be that one.
    fn is_new(&self, case: &Case, features: Features, rule: Rule) -> bool {
        self.vain_shrinks
            .get(&rule)
            .is_none_or(|&count| count < MOST_VAIN_SHRINKS)
            && !self
                .report
                .findings
                .iter()
                .any(|known| known.explains(Op::of(&case.terms), rule, features))
    }

    /// Once a target is known to hang, it is not waited for much longer than it ever took.
    fn patience(&self) -> Duration {
        self.slowest
            .saturating_mul(10)
            .max(LEAST_PATIENCE)
            .min(self.settings.timeout)
    }

    fn follow(
        &mut self,
        session: &mut Session,
        index: u64,
        case: Case,
        first: Failure,
    ) -> Result<(), Error> {
        let rule = first.violation.rule;
        if !self.is_new(&case, Features::of(&case.history), rule) {
            return Ok(());
        }
        let (usual_timeout, is_hang) = (
            session.timeout,
            rule == oracle_rules::HANG && session.contract.is_external,
        );
        if is_hang {
            session.timeout = self.patience();
        }
        let repeated = failure(session, &case, rule);
        let unshrunk = |minimality| (case.clone(), first.clone(), minimality);
        let mut found = match &repeated {
            Ok(Some(again)) => minimize(
                session,
                &self.plan.profile,
                (case.clone(), again.clone()),
                self.shrink_deadline(session),
            ),
            Ok(None) => unshrunk(Minimality::DidNotRepeat),
            Err(_) => unshrunk(Minimality::Unfinished),
        };
        let mut is_real = true;
        if is_hang {
            // Only the user's own timeout can tell a hang from a slow answer.
            session.timeout = self.settings.timeout;
            match failure(session, &found.0, rule) {
                Ok(Some(confirmed)) => found.1 = confirmed,
                Ok(None) => {
                    (found, is_real) = (
                        unshrunk(Minimality::DidNotRepeat),
                        usual_timeout == session.timeout,
                    )
                }
                Err(_) => is_real = usual_timeout == session.timeout,
            }
            session.timeout = usual_timeout;
        }

        let (case, failure, minimality) = found;
        let is_another_fluke =
            minimality == Minimality::DidNotRepeat && self.report.finding(rule.name).is_some();
        if is_real && !is_another_fluke && self.is_new(&case, Features::of(&case.history), rule) {
            let finding = Finding::new(session, case, failure, minimality);
            self.report.findings.push(Finding {
                case_index: Some(index),
                ..finding
            });
        } else if minimality != Minimality::DidNotRepeat {
            *self.vain_shrinks.entry(rule).or_default() += 1;
        }
        repeated.map(drop)
    }

    /// In-process targets have none, so that their reports depend on the seed alone.
    fn shrink_deadline(&self, session: &Session) -> Option<Instant> {
        let now = Instant::now();
        let deadline = self.deadline.map_or(now + TIME_TO_SHRINK, |end| {
            end.max(now + TIME_TO_SHRINK_WHEN_LATE)
        });
        session.contract.is_external.then_some(deadline)
    }
}
