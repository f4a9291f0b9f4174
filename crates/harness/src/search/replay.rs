//! Runs stored cases again.

use std::path::Path;

use trimcheck_cases::{Case, Entry, Feature, Features, number, with_number};
use trimcheck_judge::{Op, rules};
use trimcheck_oracle::{Keep, Level, Terms};

use super::Settings;
use super::census::Known;
use crate::Error;
use crate::report::{Ending, Finding, Minimality, Report, Standing};
use crate::session::{Run, Session, Source};
use crate::store::{Expectation, SavedCase, Stored, StoredCases};
use crate::target::Target;

/// A stored answer that varied may repeat by chance, so it is asked for this many more times.
const REPEATS: usize = 8;

/// Runs each stored case that suits `target`. See also [`Target::meets`].
///
/// # Errors
///
/// If a case is not valid, or none suits the target.
pub fn replay(
    target: &dyn Target,
    cases: &StoredCases,
    settings: &Settings,
) -> Result<Report, Error> {
    let session = settings.session(target);
    let mut report = Report::new(session.contract, None);
    report.hints = target.hints();
    for (path, stored) in cases.iter() {
        match replay_one(
            (target, &session),
            (path, stored),
            settings.without,
            &mut report,
        ) {
            Ok(true) => {}
            Ok(false) => report.coverage.skipped += 1,
            Err(Error::Interrupted) => {
                report.ending = Ending::Interrupted;
                break;
            }
            Err(error) => return Err(error),
        }
    }
    if report.coverage.cases == 0 && report.ending == Ending::Finished {
        return Err(Error::NoCaseSuits);
    }
    report.settle();
    Ok(report)
}

/// False if the case does not suit the target.
fn replay_one(
    (target, session): (&dyn Target, &Session),
    (path, stored): (&Path, &Stored),
    without: Features,
    report: &mut Report,
) -> Result<bool, Error> {
    let saved = match stored {
        Stored::History(saved) => saved,
        Stored::Request(request) => {
            let Some(met) = target.meets(Expectation::Request(request)) else {
                return Ok(false);
            };
            report.coverage.cases += 1;
            report
                .failed_requests
                .extend(met.err().map(|why| (path.into(), why)));
            return Ok(true);
        }
    };
    let Some((source, case)) = case_for(session, path, saved)? else {
        return Ok(false);
    };
    // Version 1 did not count these as features.
    let unlisted = Features::from_slice(&[Feature::System, Feature::DoubleHuman]);
    let of_history = Features::of(&case.history);
    let features = saved
        .features()
        .unwrap_or(of_history)
        .and(of_history.shared_with(unlisted));
    if features.shared_with(without) != Features::PLAIN {
        return Ok(false);
    }
    let mut run = rerun(session, saved, &source, &case)?;
    if let Some((expect, last)) = saved.expect.as_ref().zip(run.last.clone())
        && let Some(Err(why)) = target.meets(Expectation::Answer(&case, expect))
    {
        session.add_failures(&mut run, [rules::UNEXPECTED_ANSWER.broken(why)], &last);
    }
    report.coverage.count(&run);
    let found = findings(session, (path, saved), (&source, &case), run)?;
    report.findings.extend(found);
    Ok(true)
}

fn rerun(session: &Session, saved: &SavedCase, source: &Source, case: &Case) -> Result<Run, Error> {
    let varied = saved
        .finding
        .iter()
        .any(|it| it.rule == rules::NONDETERMINISTIC.name);
    session.run_repeated(source, case, if varied { REPEATS } else { 0 })
}

fn findings(
    session: &Session,
    (path, saved): (&Path, &SavedCase),
    (source, case): (&Source, &Case),
    run: Run,
) -> Result<Vec<Finding>, Error> {
    let finding = |failure| {
        let mut finding = Finding::new(session, source, case.clone(), failure, Minimality::Stored)?;
        finding.saved = Some(path.into());
        finding.features = saved.features().unwrap_or(finding.features);
        Ok(finding)
    };
    run.failures.into_iter().map(finding).collect()
}

/// Notes each known finding as still there or as fixed, by running its case.
pub(super) fn recall_baseline(
    session: &Session,
    (baseline, turns): (&StoredCases, bool),
    report: &mut Report,
) -> Result<Vec<Known>, Error> {
    let mut still_there = Vec::new();
    for (path, stored) in baseline.iter() {
        let Stored::History(saved) = stored else {
            continue;
        };
        let Some((known, (source, case))) =
            saved.finding.as_ref().zip(case_for(session, path, saved)?)
        else {
            continue;
        };
        if session.levels.allow.contains(&known.rule) {
            continue;
        }
        let run = rerun(session, saved, &source, &case)?;
        let found = findings(session, (path, saved), (&source, &case), run)?;
        let of_rule = found
            .into_iter()
            .filter(|it| it.violation.rule.name == known.rule);
        let Some(mut finding) = of_rule.min_by_key(|it| it.violation.level) else {
            report.fixed.push((path.into(), known.rule.clone()));
            continue;
        };
        let was_warning = known.level == Some(Level::Warning.to_string());
        if !(was_warning && finding.fails()) {
            let contract = session.contract;
            let is_alike = (saved.format(), saved.unit) == (contract.format, contract.unit);
            still_there.push(Known {
                rule: finding.violation.rule,
                features: finding.features,
                small: known
                    .small
                    .clone()
                    .filter(|_| is_alike && saved.turns == turns),
            });
            report.has_old_baseline |= known.level.is_none() && finding.fails();
            finding.standing = Standing::Known;
        }
        report.findings.push(finding);
    }
    Ok(still_there)
}

/// The stored case on the target's own terms, or `None` if it does not suit the target.
fn case_for(
    session: &Session,
    path: &Path,
    saved: &SavedCase,
) -> Result<Option<(Source, Case)>, Error> {
    let contract = session.contract;
    let (source, mut case) = saved
        .case(contract.format)
        .map_err(|cause| Error::file(path, cause))?;
    if contract
        .op()
        .map_or(saved.op == Op::Agent, |op| op != saved.op)
    {
        return Ok(None);
    }
    if contract.is_agent {
        // The window that it was saved with, unless another is set.
        if !contract.ask.numbers().is_empty() {
            case.terms = contract.ask.cut(0, 0, &|_| 0);
        }
        return Ok(Some((source, case)));
    }
    let Some(like) = contract.ask.like() else {
        return Ok(Some((source, case)));
    };
    let is_exact = saved.format() == contract.format;
    let mut left_to_format =
        Features::from_slice(&[Feature::MergedResults, Feature::Joined, Feature::Mixed]);
    if contract
        .format
        .is_some_and(|it| !it.layout().holds.has(Feature::System))
    {
        left_to_format = left_to_format.with(Feature::System);
    }
    if !is_exact
        && !Features::of(&case.history)
            .without(left_to_format)
            .is_within(contract.profile.features)
    {
        return Ok(None);
    }

    if let numbers @ [_, ..] = contract.ask.numbers() {
        let stored = numbers
            .iter()
            .position(|&it| Some(it) == number(&case.terms));
        case.terms = contract.ask.cut(stored.unwrap_or(0), 0, &|_| 0);
        return Ok(Some((source, case)));
    }

    // A number in another unit is carried over as the tail that it had room for.
    let given = session.write(&source, &case.history)?;
    let len = given.entries().len();
    let tail_within = |mut room: u64| {
        let fits = |entry: &&Entry| {
            room.checked_sub(entry.cost)
                .map(|left| room = left)
                .is_some()
        };
        case.history.iter().rev().take_while(fits).count()
    };
    let keep = match &case.terms {
        Terms::Trim(trim) => trim.budget.map_or(len, tail_within).min(len),
        Terms::Cutoff(cutoff) => match cutoff.keep {
            Keep::Messages(count) => usize::try_from(count).unwrap_or(usize::MAX).max(1),
            Keep::Tokens(cost) => tail_within(cost).max(1),
        },
    };
    let budget = || match case.terms.budget() {
        Some(budget) if is_exact && saved.unit == contract.unit => budget.into(),
        _ => session.with_scale(&given, |it| it.aim(&Vec::from_iter(len - keep..len))),
    };
    case.terms = with_number(like, budget, keep);
    Ok((len > 0).then_some((source, case)))
}
