//! The main loop of `verify`: run cases on all cores, then deal with their failures in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use trimcheck_cases::{Case, Features};
use trimcheck_judge::Op;
use trimcheck_oracle::Rule;
use trimcheck_oracle::rules::HANG;

use super::minimize::{minimize, retry};
use super::plan::Plan;
use super::{Limit, Settings, replay};
use crate::Error;
use crate::report::{Coverage, Ending, Finding, Minimality, Report};
use crate::session::{Failure, Session, Source};
use crate::target::Target;

/// One case in this many is run twice, to see whether the answer varies.
const REPEAT_ONE_IN: u64 = 31;
/// After this many shrinks that led to a finding already in hand, a rule's failures are let be.
const MOST_VAIN_SHRINKS: usize = 12;
/// After this many hangs the run ends, as it would otherwise spend all its time waiting.
const MOST_HANGS: u64 = 100;
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(200);
const TIME_TO_SHRINK_WHEN_LATE: Duration = Duration::from_secs(3);

/// Tries generated cases on `target`, and shrinks each distinct failure.
///
/// # Errors
///
/// If the settings do not suit the target. Whatever ends a run once it is under way is in the
/// report's [`Ending`], beside what was found until then.
pub fn verify(target: &dyn Target, settings: &Settings) -> Result<Report, Error> {
    let contract = target.contract();
    if let Some(transcripts) = &settings.from {
        transcripts.check_format(contract.format)?;
    }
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

    let (plan, mut report) = (hunt.plan, hunt.report);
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

/// A failure that may be a new finding.
struct Lead {
    index: u64,
    source: Source,
    case: Case,
    failure: Failure,
}

/// What one job saw in one round.
#[derive(Default)]
struct Haul {
    coverage: Coverage,
    leads: Vec<Lead>,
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
            let (own, others) = sessions.split_at_mut(1);
            let jobs: Vec<_> = (others.iter_mut())
                .map(|session| scope.spawn(move || hunt.work(session, next, pause)))
                .collect();
            // The first job stays on the caller's thread, to which a target may be bound.
            let own = hunt.work(&own[0], next, pause);
            let others = jobs.into_iter().map(|job| {
                job.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [own].into_iter().chain(others).collect()
        });
        let (mut leads, mut error) = (Vec::new(), None);
        for haul in hauls {
            self.report.coverage.add(&haul.coverage);
            self.slowest = self.slowest.max(haul.slowest);
            self.hangs += haul.hangs;
            leads.extend(haul.leads);
            error = error.or(haul.error);
        }
        leads.sort_by_key(|lead| lead.index);
        for lead in leads {
            if self.has_failed_fast() {
                break;
            }
            error = error.or(self.follow(&mut sessions[0], lead).err());
        }
        if self.hangs > 0 {
            sessions
                .iter_mut()
                .for_each(|session| session.patience.timeout = self.short_timeout());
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
            let batch = session.pace.batch.max(1);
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
        let (source, case, given) = self.plan.case(index, session)?;
        let mut run = session.play(&given, &case.terms, case.turns)?;
        if run.failure(HANG).is_some() {
            haul.hangs += 1;
        } else {
            haul.slowest = haul.slowest.max(run.elapsed);
            if index.is_multiple_of(REPEAT_ONE_IN) {
                session.repeat(&mut run, &given, &case)?;
            }
        }
        haul.coverage.count(&run);
        if !run.failures.is_empty() {
            let features = Features::of(&case.history);
            run.failures
                .retain(|failure| self.is_new(&case, features, failure.violation.rule));
            let lead = |failure| Lead {
                index,
                source: source.clone(),
                case: case.clone(),
                failure,
            };
            haul.leads.extend(run.failures.into_iter().map(lead));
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
    fn short_timeout(&self) -> Duration {
        self.slowest
            .saturating_mul(10)
            .max(SHORTEST_TIMEOUT)
            .min(self.settings.timeout)
    }

    fn follow(&mut self, session: &mut Session, lead: Lead) -> Result<(), Error> {
        let (source, case, rule) = (&lead.source, lead.case, lead.failure.violation.rule);
        if !self.is_new(&case, Features::of(&case.history), rule) {
            return Ok(());
        }
        let failure = |session: &Session, case: &Case| {
            retry(session, source, case, rule).map(|run| run.failure(rule).cloned())
        };
        let (usual_timeout, is_hang) = (session.patience.timeout, rule == HANG);
        if is_hang {
            session.patience.timeout = self.short_timeout();
        }
        let repeated = failure(session, &case);
        let unshrunk = |minimality| (case.clone(), lead.failure.clone(), minimality);
        let mut found = match &repeated {
            Ok(Some(again)) => {
                let (profile, deadline) = (&self.plan.profile, self.shrink_deadline(session));
                minimize(
                    session,
                    profile,
                    source,
                    (case.clone(), again.clone()),
                    deadline,
                )
            }
            Ok(None) => unshrunk(Minimality::DidNotRepeat),
            Err(_) => unshrunk(Minimality::Unfinished),
        };
        let mut is_real = true;
        if is_hang {
            // Only the user's own timeout can tell a hang from a slow answer.
            session.patience.timeout = self.settings.timeout;
            match failure(session, &found.0) {
                Ok(Some(confirmed)) => found.1 = confirmed,
                Ok(None) => {
                    (found, is_real) = (
                        unshrunk(Minimality::DidNotRepeat),
                        usual_timeout == session.patience.timeout,
                    )
                }
                Err(_) => is_real = usual_timeout == session.patience.timeout,
            }
            session.patience.timeout = usual_timeout;
        }

        let (case, failure, minimality) = found;
        let is_another_fluke =
            minimality == Minimality::DidNotRepeat && self.report.finding(rule.name).is_some();
        if is_real && !is_another_fluke && self.is_new(&case, Features::of(&case.history), rule) {
            let finding = Finding::new(session, source, case, failure, minimality)?;
            self.report.findings.push(Finding {
                case_index: Some(lead.index),
                ..finding
            });
        } else if minimality != Minimality::DidNotRepeat {
            *self.vain_shrinks.entry(rule).or_default() += 1;
        }
        repeated.map(drop)
    }

    fn shrink_deadline(&self, session: &Session) -> Option<Instant> {
        let (now, time) = (Instant::now(), session.pace.shrink_time?);
        let after_the_run = |end: Instant| end.max(now + TIME_TO_SHRINK_WHEN_LATE);
        Some(self.deadline.map_or(now + time, after_the_run))
    }
}
