//! Takes a failing case down to the smallest that breaks the same rule.

use std::time::Instant;

use trimcheck_cases::{
    Ask, Case, ENUMERATED_FEATURES, Entry, Features, Profile, Shrinker, Subject, sound_histories,
};
use trimcheck_judge::Scale;
use trimcheck_judge::rules::NONDETERMINISTIC;
use trimcheck_oracle::Rule;

use super::plan::plainest_first;
use crate::Error;
use crate::report::{Finding, Minimality, Report};
use crate::session::{Failure, Run, Session, Source};

/// Each hang costs a timeout and a new process, so few are waited for.
const MOST_HANGS: usize = 12;
/// An answer that varies may repeat by chance, so it is asked for this many more times.
const REPEATS: usize = 4;

/// Runs `case` as often as it takes to see whether it breaks `rule`.
pub(super) fn retry(
    session: &Session,
    source: &Source,
    case: &Case,
    rule: Rule,
) -> Result<Run, Error> {
    let repeats = if rule == NONDETERMINISTIC { REPEATS } else { 0 };
    session.run_repeated(source, case, repeats)
}

/// Runs one generated case, and shrinks each of its failures.
///
/// # Errors
///
/// Those of [`Session::run`].
pub fn examine(session: &Session, case: &Case) -> Result<Report, Error> {
    let (run, source) = (session.run(case)?, &Source::Generated);
    let mut report = Report::new(session.contract, None);
    report.coverage.count(&run);
    for failure in run.failures {
        let profile = &session.contract.profile;
        let (case, failure, minimality) =
            minimize(session, profile, source, (case.clone(), failure), None);
        let finding = Finding::new(session, source, case, failure, minimality)?;
        report.findings.push(finding);
    }
    report.settle();
    Ok(report)
}

/// An error ends the search, but what was reached by then is kept: the next call meets it again.
pub(super) fn minimize(
    session: &Session,
    profile: &Profile,
    source: &Source,
    (case, failure): (Case, Failure),
    deadline: Option<Instant>,
) -> (Case, Failure, Minimality) {
    let shrinker = Shrinker {
        free_options: !matches!(session.contract.ask, Ask::Like(_)),
        edits: matches!(source, Source::Generated),
        attempts: session.pace.shrink_attempts,
    };
    let mut probe = Probe {
        session,
        source,
        rule: failure.violation.rule,
        latest: failure,
        hangs: 0,
        deadline,
    };
    let (case, finished) = shrinker.shrink(case, &mut probe);
    let (case, is_smallest) = probe.search_small_cases(profile, case);
    let minimality = match (is_smallest, finished) {
        (true, _) => Minimality::Smallest,
        (false, true) => Minimality::Irreducible,
        (false, false) => Minimality::Unfinished,
    };
    (case, probe.latest, minimality)
}

struct Probe<'a, 's> {
    session: &'a Session<'s>,
    source: &'a Source,
    rule: Rule,
    /// Of the latest case that failed, which is the smallest.
    latest: Failure,
    hangs: usize,
    deadline: Option<Instant>,
}

impl Subject for Probe<'_, '_> {
    fn fails(&mut self, case: &Case) -> Option<bool> {
        if self.hangs >= MOST_HANGS
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline)
        {
            return None;
        }
        let run = retry(self.session, self.source, case, self.rule).ok()?;
        self.hangs += usize::from(run.timed_out);
        let failure = run.failure(self.rule).cloned();
        Some(failure.map(|failure| self.latest = failure).is_some())
    }

    fn measure(&mut self, history: &[Entry]) -> (u64, u64) {
        let given = self.session.write(self.source, history).unwrap_or_default();
        let cost = self.session.with_scale(&given, |scale| scale.total());
        let len = given.entries().len() as u64;
        (u64::try_from(cost).unwrap_or(u64::MAX), len)
    }
}

impl Probe<'_, '_> {
    /// Looks through all histories with the case's features, up to its size, for the first that
    /// fails. Every run finds that same one, and it is proof that none is shorter.
    fn search_small_cases(&mut self, profile: &Profile, case: Case) -> (Case, bool) {
        let (features, mut attempts) = (
            Features::of(&case.history),
            self.session.pace.shrink_attempts,
        );
        let is_enumerable = features.is_within(ENUMERATED_FEATURES) && case.terms.pins().is_empty();
        if !is_enumerable || !matches!(self.source, Source::Generated) {
            return (case, false);
        }
        let profile = Profile {
            features,
            ..profile.clone()
        };
        let ask = Ask::Like(case.terms.clone());
        for len in 1..=case.history.len() {
            let is_last_size = len == case.history.len();
            if sound_histories(&profile, len)
                .nth(attempts / ask.cuts(len))
                .is_some()
            {
                return (case, is_last_size);
            }
            for history in plainest_first(&profile, len) {
                let given = self
                    .session
                    .write(self.source, &history)
                    .unwrap_or_default();
                let len = given.entries().len();
                for cut in 0..ask.cuts(len) {
                    let aim = |scale: Scale| ask.cut(cut, len, &|some| scale.weigh(some));
                    let terms = self.session.with_scale(&given, aim);
                    let small = Case {
                        history: history.clone(),
                        terms,
                        turns: case.turns,
                    };
                    attempts = attempts.saturating_sub(1);
                    match self.fails(&small) {
                        Some(true) => return (small, true),
                        Some(false) => {}
                        None => return (case, is_last_size),
                    }
                }
            }
        }
        // It takes unequal costs, and with those a shorter history might fail too.
        (case, false)
    }
}
