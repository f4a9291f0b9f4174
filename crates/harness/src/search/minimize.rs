//! Takes a failing case down to the smallest that breaks the same rule.

use std::time::Instant;

use trimcheck_cases::{
    Ask, Case, ENUMERATED_FEATURES, Entry, Features, Profile, Shrinker, Subject, sound_histories,
};
use trimcheck_oracle::{Rule, Terms, rules as oracle_rules};

use super::plan::plainest_first;
use crate::judging::{Failure, Scale, Session};
use crate::report::Minimality;
use crate::{Error, rules};

/// Each hang costs a timeout and a new process, so few are waited for.
const MOST_HANGS: usize = 12;
/// An answer that varies may repeat by chance, so it is asked for this many more times.
const REPEATS: usize = 4;

/// How `case` breaks `rule`, if it does.
pub(super) fn failure(
    session: &Session,
    case: &Case,
    rule: Rule,
) -> Result<Option<Failure>, Error> {
    let mut run = session.run(case)?;
    for _ in (0..REPEATS).filter(|_| rule == rules::NONDETERMINISTIC) {
        session.repeat(&mut run, case)?;
    }
    Ok(run.failure(rule).cloned())
}

/// An error ends the search, but what was reached by then is kept: the next call meets it again.
pub(crate) fn minimize(
    session: &Session,
    profile: &Profile,
    (case, failure): (Case, Failure),
    deadline: Option<Instant>,
) -> (Case, Failure, Minimality) {
    let attempts = if session.contract.is_external {
        4_000
    } else {
        40_000
    };
    let free_options = !matches!(session.contract.ask, Ask::Like(_));
    let mut probe = Probe {
        session,
        rule: failure.violation.rule,
        latest: failure,
        hangs: 0,
        deadline,
    };
    let (case, finished) = Shrinker {
        free_options,
        attempts,
    }
    .shrink(case, &mut probe);
    let (case, is_smallest) = probe.search_small_cases(profile, case, attempts);
    let minimality = match (is_smallest, finished) {
        (true, _) => Minimality::Smallest,
        (false, true) => Minimality::Irreducible,
        (false, false) => Minimality::Unfinished,
    };
    (case, probe.latest, minimality)
}

struct Probe<'a, 's> {
    session: &'a Session<'s>,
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
        let began = Instant::now();
        let failure = failure(self.session, case, self.rule).ok()?;
        let hung = self.session.contract.is_external
            && began.elapsed() >= self.session.timeout
            && !case.turns;
        self.hangs += usize::from(
            hung || (failure.is_some()
                && self.rule == oracle_rules::HANG
                && self.session.contract.is_external),
        );
        Some(failure.map(|failure| self.latest = failure).is_some())
    }

    fn measure(&mut self, history: &[Entry]) -> (u64, u64) {
        let rendered = self.session.render(history);
        let cost = Scale::of(self.session, &[]).weigh_list(rendered.iter());
        (
            u64::try_from(cost).unwrap_or(u64::MAX),
            rendered.len() as u64,
        )
    }
}

impl Probe<'_, '_> {
    /// Looks through all histories with the case's features, up to its size, for the first that
    /// fails. Every run finds that same one, and it is proof that none is shorter.
    fn search_small_cases(
        &mut self,
        profile: &Profile,
        case: Case,
        mut attempts: usize,
    ) -> (Case, bool) {
        let features = Features::of(&case.history);
        if !features.is_within(ENUMERATED_FEATURES)
            || case.history.iter().any(|entry| entry.verbatim.is_some())
        {
            return (case, false);
        }
        let profile = Profile {
            features,
            ..profile.clone()
        };
        let ask = match &case.terms {
            terms if !terms.pins().is_empty() => return (case, false),
            terms @ (Terms::Trim(_) | Terms::Cutoff(_)) => Ask::Like(terms.clone()),
        };
        for len in 1..=case.history.len() {
            let is_last_size = len == case.history.len();
            if sound_histories(&profile, len)
                .nth(attempts / ask.cuts(len))
                .is_some()
            {
                return (case, is_last_size);
            }
            for history in plainest_first(&profile, len) {
                let rendered = self.session.render(&history);
                let scale = Scale::of(self.session, &rendered);
                for cut in 0..ask.cuts(rendered.len()) {
                    let terms = ask.cut(cut, rendered.len(), &|selection| scale.weigh(selection));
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
