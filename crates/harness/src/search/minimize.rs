//! Takes a failing case down to the smallest that breaks the same rule.

use std::time::Instant;

use trimcheck_cases::{
    Ask, Case, ENUMERATED_FEATURES, Entry, Feature, Features, Profile, Seeded, Shrinker, Subject,
    sound_histories, total_cost,
};
use trimcheck_judge::rules::NONDETERMINISTIC;
use trimcheck_oracle::{Level, Rule};

use super::plan::{at_every_cut, plainest_first};
use super::scripts;
use crate::Error;
use crate::report::{Finding, Minimality, Report, SHEER_SIZE};
use crate::session::{Failure, Run, Session, Source};

/// Each hang costs a timeout and a new process, so few are waited for.
const MOST_HANGS: usize = 12;
/// An answer that varies may repeat by chance, so it is asked for this many more times.
const REPEATS: usize = 4;

/// To see whether a feature is needed, so many of the smallest cases without it are tried, of up to
/// so many messages, and then so many random ones.
const WITHOUT_A_FEATURE: (usize, usize, u64) = (120, 7, 40);

/// The most messages, and the most cases, with which to look for one that fails for its bulk alone.
const BULKY: (usize, usize) = (7, 100);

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
    let ask = &session.contract.ask;
    let shrinker = Shrinker {
        free_options: ask.like().is_none(),
        edits: matches!(source, Source::Generated),
        numbers: ask.numbers(),
        attempts: session.pace.shrink_attempts,
    };
    let mut probe = Probe {
        session,
        source,
        allows_tiny_budget: failure.has_tiny_budget,
        latest: failure,
        hangs: 0,
        deadline,
    };
    if session.contract.is_agent {
        let played = probe.latest.witness.played;
        return match scripts::shrink(shrinker, case, played, &mut probe) {
            (case, true) => (case, probe.latest, Minimality::Irreducible),
            (case, false) => (case, probe.latest, Minimality::Unfinished),
        };
    }
    let mut case = probe.search_bulky_cases(profile, &case).unwrap_or(case);
    loop {
        let (shrunk, finished) = shrinker.shrink(case, &mut probe);
        let (shrunk, is_smallest) = probe.search_small_cases(profile, shrunk);
        let minimality = match (is_smallest, finished) {
            (true, _) => Minimality::Smallest,
            (false, true) => Minimality::Irreducible,
            (false, false) => Minimality::Unfinished,
        };
        match probe.search_plainer_cases(profile, &shrunk) {
            Some(Some(plainer)) => case = plainer,
            Some(None) => return (shrunk, probe.latest, minimality),
            None => return (shrunk, probe.latest, Minimality::Unfinished),
        }
    }
}

struct Probe<'a, 's> {
    session: &'a Session<'s>,
    source: &'a Source,
    /// Of the latest case that failed, which is the smallest.
    latest: Failure,
    /// Once a case fails on a believable budget, no other will do.
    allows_tiny_budget: bool,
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
        let offence = self.latest.offence();
        let run = retry(self.session, self.source, case, offence.0).ok()?;
        self.hangs += usize::from(run.timed_out);
        let failure = run.failure(offence);
        let Some(failure) = failure.filter(|it| self.allows_tiny_budget || !it.has_tiny_budget)
        else {
            return Some(false);
        };
        (self.latest, self.allows_tiny_budget) = (failure.clone(), failure.has_tiny_budget);
        Some(true)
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
        let ask = self.ask_like(&case);
        for len in 1..=case.history.len() {
            let is_last_size = len == case.history.len();
            if sound_histories(&profile, len)
                .nth(attempts / ask.cuts(len))
                .is_some()
            {
                return (case, is_last_size);
            }
            for history in plainest_first(&profile, len) {
                for small in at_every_cut(self.session, &ask, &case, history) {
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

    /// A case that fails without one of this one's features. The shrinker cannot always reach it,
    /// as it may be longer: `H H` is shorter than `H A H`. The outer `None` says that time ran out.
    fn search_plainer_cases(&mut self, profile: &Profile, case: &Case) -> Option<Option<Case>> {
        let is_worthwhile =
            self.latest.violation.level == Level::Error && case.terms.pins().is_empty();
        if !is_worthwhile || !matches!(self.source, Source::Generated) {
            return Some(None);
        }
        let (needed, ask) = (self.latest.features(case), self.ask_like(case));
        let (most_cases, most_messages, random_cases) = WITHOUT_A_FEATURE;
        for feature in needed
            .unusual()
            .iter()
            .chain(needed.without(Features::UNUSUAL).iter())
        {
            let features = needed.without(Features::PLAIN.with(feature));
            let profile = Profile {
                features,
                ..profile.clone()
            };
            self.allows_tiny_budget = features.has(Feature::TinyBudget);
            let session = self.session;
            let small = (1..=most_messages.min(case.history.len() + 3))
                .flat_map(|len| plainest_first(&profile, len))
                .flat_map(|history| at_every_cut(session, &ask, case, history));
            // Where length is what it takes, whatever fills it would seem to be needed.
            let len = case.history.len();
            let profile = Profile {
                messages: (features.has(Feature::Long).then_some(len..=len + 3))
                    .or(profile.messages.clone()),
                ..profile.clone()
            };
            let random = (0..random_cases).map(|index| {
                let mut choices = Seeded::new(0, index);
                let history = profile.history(&mut choices);
                let given = session
                    .write(&Source::Generated, &history)
                    .unwrap_or_default();
                let terms = session.with_scale(&given, |scale| {
                    ask.terms(&mut choices, given.entries(), case.turns, &|some| {
                        scale.aim(some)
                    })
                });
                Case {
                    terms,
                    ..case.on(history)
                }
            });
            for other in small.take(most_cases).chain(random) {
                if Features::of(&other.history).is_within(features) && self.fails(&other)? {
                    return Some(Some(other));
                }
            }
        }
        Some(None)
    }

    /// Where a target cuts only above some size, any feature that adds a few bytes would seem to be
    /// needed. This looks for a small ordinary history that fails with all the bulk in one message.
    fn search_bulky_cases(&mut self, profile: &Profile, case: &Case) -> Option<Case> {
        let (contract, bulk) = (self.session.contract, total_cost(&case.history));
        let has_threshold = !contract.judges_budget() || !contract.ask.numbers().is_empty();
        let can_inflate =
            matches!(self.source, Source::Generated) && profile.features.has(Feature::Huge);
        if !has_threshold || !can_inflate || bulk <= SHEER_SIZE || contract.ask.like().is_none() {
            return None;
        }
        let ordinary = Features::from_slice(&[Feature::System, Feature::Parallel]);
        let profile = Profile {
            features: Features::of(&case.history).shared_with(ordinary),
            ..profile.clone()
        };
        let mut histories: Vec<_> = (1..=BULKY.0)
            .flat_map(|len| plainest_first(&profile, len))
            .collect();
        histories.sort_by_cached_key(|history| Features::of(history).count());
        let (ask, session) = (self.ask_like(case), self.session);
        let inflated = histories.into_iter().flat_map(|history| {
            let texts: Vec<_> = (0..history.len())
                .filter(|&at| history[at].shape.calls.is_empty())
                .collect();
            texts.into_iter().map(move |at| {
                let mut history = history.clone();
                history[at].cost = bulk.saturating_add(bulk / 2);
                history
            })
        });
        let like = Case {
            last_steps: None,
            ..case.on(Vec::new())
        };
        let mut cases = inflated
            .flat_map(|history| at_every_cut(session, &ask, &like, history))
            .take(BULKY.1);
        self.allows_tiny_budget = false;
        let found = cases.find_map(|case| {
            self.fails(&case)
                .map_or(Some(None), |fails| fails.then_some(Some(case)))
        });
        self.allows_tiny_budget = self.latest.has_tiny_budget;
        found.flatten()
    }

    /// The case's own options, with any number that the target takes.
    fn ask_like(&self, case: &Case) -> Ask {
        match &self.session.contract.ask {
            among @ Ask::Among(..) => among.clone(),
            _ => Ask::Like(case.terms.clone()),
        }
    }
}
