//! Which of the small cases fail. A saved finding keeps that, so that as a baseline it hides only
//! what it saw: a small case that passed then and fails now is new.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use trimcheck_cases::{Case, ENUMERATED_FEATURES, Feature, Features, Profile, dress, notation};
use trimcheck_judge::Op;
use trimcheck_oracle::rules::HANG;
use trimcheck_oracle::{Level, Rule};

use super::plan::{at_every_cut, plainest_first};
use crate::Error;
use crate::report::{Finding, Minimality, Report};
use crate::session::{Failure, Session, Source};
use crate::store::SmallCases;

/// The most messages of a small case.
const UP_TO: usize = 5;

/// The features of a finding that no enumerated case has. Its small cases are dressed in them.
fn content_of(features: Features) -> Features {
    features.without(ENUMERATED_FEATURES.with(Feature::TinyBudget))
}

/// The errors of every small case, with some content.
#[derive(Clone, Debug)]
pub(crate) struct Census {
    up_to: usize,
    features: Features,
    /// Each with the number of its cut, the plainest first.
    failures: Vec<(Case, usize, Failure)>,
}

/// A finding of the baseline that is still there, and the small cases that it saw.
pub(super) struct Known {
    pub rule: Rule,
    pub features: Features,
    /// `None` if that was not saved, or for another kind of run.
    pub small: Option<SmallCases>,
}

impl Census {
    /// It ends at the last size that it finishes: at a hang, or at the `deadline`.
    fn take(
        session: &Session,
        (profile, content): (&Profile, Features),
        up_to: usize,
        deadline: Option<Instant>,
    ) -> Result<Self, Error> {
        let ask = &session.contract.ask;
        let mut census = Self {
            up_to: 0,
            features: profile
                .features
                .shared_with(ENUMERATED_FEATURES.with(Feature::TinyBudget))
                .and(content),
            failures: Vec::new(),
        };
        let like = Case {
            turns: profile.turns.is_some(),
            ..Case::new(Vec::new(), ask.cut(0, 0, &|_| 0))
        };
        for len in 1..=up_to {
            let mut failures = Vec::new();
            for mut history in plainest_first(profile, len) {
                dress(content, &mut history);
                for (cut, case) in at_every_cut(session, ask, &like, history)
                    .into_iter()
                    .enumerate()
                {
                    let run = session.run(&case)?;
                    if run.timed_out || deadline.is_some_and(|it| Instant::now() > it) {
                        return Ok(census);
                    }
                    let errors = run
                        .failures
                        .into_iter()
                        .filter(|it| it.violation.level == Level::Error);
                    failures.extend(errors.map(|failure| (case.clone(), cut, failure)));
                }
            }
            census.up_to = len;
            census.failures.append(&mut failures);
        }
        Ok(census)
    }

    /// The part of it that `finding` would hide, if it has the finding's content.
    pub fn behind(&self, finding: &Finding) -> Option<SmallCases> {
        if content_of(self.features) != content_of(finding.features) {
            return None;
        }
        let mut small = SmallCases::new(self.up_to, self.features);
        for (case, cut, failure) in &self.failures {
            if finding.explains(
                Op::of(&case.terms),
                failure.offence(),
                failure.features(case),
            ) {
                small.add_failure(notation(&case.history), *cut);
            }
        }
        Some(small)
    }
}

/// A census for each content that the report's new errors have.
pub(super) fn for_findings(
    session: &Session,
    profile: &Profile,
    report: &Report,
) -> Result<Vec<Census>, Error> {
    let beyond_small = Features::from_slice(&[Feature::Debris, Feature::Long]);
    let hides_some = |it: &&Finding| {
        it.fails()
            && it.violation.rule != HANG
            && it.features.shared_with(beyond_small) == Features::PLAIN
    };
    let contents: BTreeSet<_> = report
        .findings
        .iter()
        .filter(hides_some)
        .map(|it| content_of(it.features))
        .collect();
    let deadline = session.pace.shrink_time.map(|time| Instant::now() + time);
    let take = |content| Census::take(session, (profile, content), UP_TO, deadline);
    contents.into_iter().map(take).collect()
}

/// Adds a finding for the plainest small cases that the `known` findings would hide, and saw pass.
pub(super) fn add_regressions(
    session: &Session,
    profile: &Profile,
    known: Vec<Known>,
    report: &mut Report,
) -> Result<(), Error> {
    let mut by_content: BTreeMap<Features, Vec<Known>> = BTreeMap::new();
    for known in known
        .into_iter()
        .filter(|it| content_of(it.features).is_within(profile.features))
    {
        by_content
            .entry(content_of(known.features))
            .or_default()
            .push(known);
    }
    (by_content.iter())
        .try_for_each(|(&content, known)| compare(session, (profile, content), known, report))
}

fn compare(
    session: &Session,
    of: (&Profile, Features),
    known: &[Known],
    report: &mut Report,
) -> Result<(), Error> {
    let Some(up_to) = known
        .iter()
        .filter_map(|it| Some(it.small.as_ref()?.up_to))
        .max()
    else {
        return Ok(());
    };
    let mut failures = Census::take(session, of, up_to.min(UP_TO), None)?.failures;
    failures.sort_by_cached_key(|(case, _, failure)| failure.features(case).rarity());
    let first_new = report.findings.len();
    for (case, cut, failure) in failures {
        let (offence, features) = (failure.offence(), failure.features(&case));
        let (history, len) = (notation(&case.history), case.history.len());
        let hiding = known
            .iter()
            .filter(|it| it.rule == offence.0 && it.features.is_within(features));
        let saw = hiding.filter_map(|it| it.small.as_ref().filter(|it| it.covers(len, features)));
        let has_passed = saw
            .map(|it| !it.has_failure(&history, cut))
            .reduce(|a, b| a && b);
        let is_shown = |it: &Finding| it.explains(Op::of(&case.terms), offence, features);
        if has_passed == Some(true) && !report.findings[first_new..].iter().any(is_shown) {
            let finding = Finding::new(
                session,
                &Source::Generated,
                case,
                failure,
                Minimality::Regressed,
            )?;
            report.findings.push(Finding {
                case_index: Some(0),
                ..finding
            });
        }
    }
    Ok(())
}
