//! The main loop of `verify`: run cases on all cores, then deal with their failures in order.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use trimcheck_cases::Case;
use trimcheck_judge::{Conversation, Op};
use trimcheck_oracle::rules::HANG;

use super::minimize::{minimize, retry};
use super::plan::Plan;
use super::{Limit, Settings, census, replay, sizing};
use crate::Error;
use crate::report::{Coverage, Ending, Finding, Minimality, Report};
use crate::session::{Failure, Offence, Session, Source};
use crate::target::Target;

/// One case in this many is run twice, to see whether the answer varies.
const REPEAT_ONE_IN: u64 = 31;
/// With each so many cases of a round, a job looks one more ahead.
const CASES_A_STEP_AHEAD: usize = 16;
/// After this many shrinks that led to a finding already in hand, a rule's failures are let be.
const MOST_VAIN_SHRINKS: usize = 12;
/// After this many hangs the run ends, as it would otherwise spend all its time waiting.
const MOST_HANGS: u64 = 100;
/// An inconclusive run goes on by so many cases at a time.
const EXTENSION: u64 = 50;
/// It does so for as long as about one case in this many makes the target cut.
const RAREST_CUT: u64 = 200;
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
    report.hints = target.hints();
    let mut hunt = Hunt {
        settings,
        plan: Plan::new(contract, settings),
        limit: settings.limit,
        deadline: None,
        made_up: Duration::ZERO,
        report,
        vain_shrinks: HashMap::new(),
        slowest: Duration::ZERO,
        hangs: 0,
    };
    if let Some(baseline) = &settings.baseline {
        let baseline = (baseline, settings.turns.is_some());
        let known = replay::recall_baseline(&sessions[0], baseline, &mut hunt.report)?;
        census::add_regressions(&sessions[0], &hunt.plan.profile, known, &mut hunt.report)?;
    }
    if let Err(error) = hunt.run(&mut sessions) {
        hunt.report.ending = error.into();
    }
    hunt.report.settle();
    Ok(hunt.report)
}

fn is_repeated(index: u64) -> bool {
    index.is_multiple_of(REPEAT_ONE_IN)
}

struct Hunt<'a> {
    settings: &'a Settings,
    plan: Plan<'a>,
    limit: Limit,
    deadline: Option<Instant>,
    /// How far that has been put off.
    made_up: Duration,
    report: Report,
    vain_shrinks: HashMap<Offence, usize>,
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
    fn run(&mut self, sessions: &mut [Session]) -> Result<(), Error> {
        let (settings, profile) = (self.settings, &self.plan.profile);
        if settings.from.is_none() && settings.messages.is_none() {
            self.plan.cuts_from =
                sizing::survey(&sessions[0], profile, settings, &mut self.report)?;
        }
        if let Limit::Time(time) = self.limit {
            self.deadline = Instant::now().checked_add(time);
        }
        while !self.has_seen_enough() && (self.round(sessions) || self.extend()) {}
        let has_small_cases = !self.report.contract.is_agent;
        if settings.for_baseline && has_small_cases && self.report.ending == Ending::Finished {
            sessions[0].patience.timeout = settings.timeout;
            self.report.censuses =
                census::for_findings(&sessions[0], &self.plan.profile, &self.report)?;
        }
        Ok(())
    }

    /// Moves the limit, if the run has not tested enough and going on may change that.
    fn extend(&mut self) -> bool {
        let coverage = &self.report.coverage;
        let may_help =
            coverage.lacks_small_cases || coverage.cases < (coverage.cut + 1) * RAREST_CUT;
        let goes_on = self.settings.until_conclusive
            && !self.report.contract.is_agent
            && self.report.ending == Ending::Finished
            && self.report.is_inconclusive()
            && may_help;
        let cases = (coverage.cases + EXTENSION).saturating_mul(self.settings.shard.count);
        self.limit = Limit::Cases(cases);
        goes_on
    }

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
            let own = hunt.work(&mut own[0], next, pause);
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
        let coverage = &mut self.report.coverage;
        let end = coverage.cases.saturating_mul(self.settings.shard.count);
        coverage.enumerated = self.plan.enumerated(end);
        coverage.transcripts = self.plan.transcripts(end);
        coverage.lacks_small_cases = !self.plan.has_tried_the_first(end);
        leads.sort_by_key(|lead| lead.index);
        let paused = Instant::now();
        for lead in leads {
            if self.has_failed_fast() {
                break;
            }
            error = error.or(self.follow(&mut sessions[0], lead).err());
        }
        self.make_up_for(paused.elapsed());
        if self.hangs > 0 {
            sessions
                .iter_mut()
                .for_each(|session| session.patience.timeout = self.short_timeout());
        }
        self.report.ending = match error {
            Some(error) => error.into(),
            None if self.hangs >= MOST_HANGS => Ending::TooManyHangs,
            None => return pause.into_inner(),
        };
        false
    }

    /// Where the user has set no limit, shrinking the first findings must not use up the time for
    /// the rest. The run may take twice as long for that.
    fn make_up_for(&mut self, shrinking: Duration) {
        if let (Limit::Time(time), true) = (self.limit, self.settings.until_conclusive) {
            let granted = shrinking.min(time.saturating_sub(self.made_up));
            self.made_up += granted;
            self.deadline = self.deadline.map(|deadline| deadline + granted);
        }
    }

    /// A run that went past its limit for want of a verdict has one with its first error.
    fn has_seen_enough(&self) -> bool {
        self.has_failed_fast() || (self.limit != self.settings.limit && self.report.errors() > 0)
    }

    fn has_failed_fast(&self) -> bool {
        self.settings.fail_fast && self.report.errors() > 0
    }

    fn work(&self, session: &mut Session, next: &AtomicU64, pause: &AtomicBool) -> Haul {
        let mut haul = Haul::default();
        let mut indices = self.indices(session.pace.batch.max(1), next, pause);
        let mut planned = VecDeque::new();
        while haul.error.is_none() {
            // It looks ahead only as the round goes on, so that few cases are left when that ends.
            let ahead =
                (haul.coverage.cases as usize / CASES_A_STEP_AHEAD).min(session.foresight());
            while planned.len() <= ahead
                && let Some(index) = indices.next()
            {
                let case = self.plan.case(index, session);
                if let (Ok((_, case, given)), 1..) = (&case, ahead) {
                    session.foresee(given, case, 1 + usize::from(is_repeated(index)));
                }
                planned.push_back((index, case));
            }
            let Some((index, case)) = planned.pop_front() else {
                break;
            };
            haul.error = case
                .and_then(|it| self.try_case(session, index, it, &mut haul))
                .err();
            if haul.hangs > 0 {
                session.patience.timeout = self.timeout_beside(haul.slowest);
            }
            if haul.error.is_some() || !haul.leads.is_empty() || haul.hangs > 0 {
                pause.store(true, Ordering::Relaxed);
            }
        }
        haul
    }

    /// One job's share of the cases, taken a batch at a time until the round is over.
    fn indices(
        &self,
        batch: u64,
        next: &AtomicU64,
        pause: &AtomicBool,
    ) -> impl Iterator<Item = u64> {
        let deadline = self
            .deadline
            .filter(|_| matches!(self.limit, Limit::Time(_)));
        let take_batch = move || {
            let goes_on =
                !pause.load(Ordering::Relaxed) && deadline.is_none_or(|it| Instant::now() < it);
            goes_on.then(|| next.fetch_add(batch, Ordering::Relaxed))
        };
        std::iter::from_fn(take_batch)
            .flat_map(move |first| first..first + batch)
            .map(|nth| self.settings.shard.case_index(nth))
            .take_while(|&index| !matches!(self.limit, Limit::Cases(cases) if index >= cases))
    }

    fn try_case(
        &self,
        session: &Session,
        index: u64,
        (source, case, given): (Source, Case, Conversation),
        haul: &mut Haul,
    ) -> Result<(), Error> {
        if self.settings.stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        let mut run = session.play(&given, &case)?;
        if run.breaks(HANG) {
            haul.hangs += 1;
        } else {
            haul.slowest = haul.slowest.max(run.elapsed);
            if is_repeated(index) && run.last.is_some() {
                session.repeat(&mut run, &given, &case)?;
            }
        }
        haul.coverage.count(&run);
        self.settings.progress.fetch_add(1, Ordering::Relaxed);
        if !run.failures.is_empty() {
            run.failures.retain(|failure| self.is_new(&case, failure));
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
    fn is_new(&self, case: &Case, failure: &Failure) -> bool {
        let (op, offence, features) = (
            Op::of(&case.terms),
            failure.offence(),
            failure.features(case),
        );
        let vain_shrinks = self.vain_shrinks.get(&offence).copied().unwrap_or(0);
        vain_shrinks < MOST_VAIN_SHRINKS
            && !(self.report.findings.iter()).any(|known| known.explains(op, offence, features))
    }

    /// Once a target is known to hang, it is not waited for much longer than it ever took.
    fn short_timeout(&self) -> Duration {
        self.timeout_beside(Duration::ZERO)
    }

    /// The same, given a time that is not yet on record.
    fn timeout_beside(&self, slowest: Duration) -> Duration {
        (self.slowest.max(slowest))
            .saturating_mul(10)
            .max(SHORTEST_TIMEOUT)
            .min(self.settings.timeout)
    }

    fn follow(&mut self, session: &mut Session, lead: Lead) -> Result<(), Error> {
        let (source, case, offence) = (&lead.source, lead.case, lead.failure.offence());
        let rule = offence.0;
        if !self.is_new(&case, &lead.failure) {
            return Ok(());
        }
        let failure = |session: &Session, case: &Case| {
            retry(session, source, case, rule).map(|run| run.failure(offence).cloned())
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
        if is_real && !is_another_fluke && self.is_new(&case, &failure) {
            let finding = Finding::new(session, source, case, failure, minimality)?;
            self.report.findings.push(Finding {
                case_index: Some(lead.index),
                ..finding
            });
        } else if minimality != Minimality::DidNotRepeat {
            *self.vain_shrinks.entry(offence).or_default() += 1;
        }
        repeated.map(drop)
    }

    fn shrink_deadline(&self, session: &Session) -> Option<Instant> {
        let (now, time) = (Instant::now(), session.pace.shrink_time?);
        let after_the_run = |end: Instant| end.max(now + TIME_TO_SHRINK_WHEN_LATE);
        Some(self.deadline.map_or(now + time, after_the_run))
    }
}
