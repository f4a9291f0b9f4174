//! Runs stored cases again.

use std::path::Path;

use trimcheck_cases::{Ask, Case, Entry, Feature, Features};
use trimcheck_oracle::{CutoffTerms, Keep, Terms, TrimTerms};

use super::Settings;
use crate::judging::{Run, Scale, Session};
use crate::report::{Ending, Finding, Minimality, Report, Standing};
use crate::store::{SavedCase, Stored, StoredCases};
use crate::targets::{Op, Target};
use crate::{Error, rules};

/// Runs each stored case that suits `target`. Core must also give the answer that a case expects.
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
    for (path, stored) in cases.iter() {
        match replay_one(&session, (path, stored), settings.without, &mut report) {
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
        let why = "none of the cases suits this target; are --op and --format those of the run that saved them?";
        return Err(Error::Usage(why.into()));
    }
    report.settle();
    Ok(report)
}

/// False if the case does not suit the target.
fn replay_one(
    session: &Session,
    (path, stored): (&Path, &Stored),
    without: Features,
    report: &mut Report,
) -> Result<bool, Error> {
    let saved = match stored {
        Stored::History(saved) => saved,
        Stored::Request(request) if session.contract.is_core => {
            report.coverage.cases += 1;
            report
                .failed_requests
                .extend(request.replay().err().map(|why| (path.into(), why)));
            return Ok(true);
        }
        Stored::Request(_) => return Ok(false),
    };
    let Some(case) = case_for(session, path, saved)? else {
        return Ok(false);
    };
    if saved
        .features()
        .unwrap_or_else(|| Features::of(&case.history))
        .shared_with(without)
        != Features::PLAIN
    {
        return Ok(false);
    }
    let mut run = session.run(&case)?;
    if let (Some(expect), Some(witness), true) = (
        &saved.expect,
        run.last.clone(),
        session.contract.is_core && session.contract.format.is_none(),
    ) {
        let mismatch = expect
            .mismatch(&case)
            .map(|why| rules::UNEXPECTED_ANSWER.broken(why));
        session.add_failures(&mut run, mismatch.into_iter().collect(), &witness);
    }
    if saved
        .finding
        .as_ref()
        .is_some_and(|found| found.rule == rules::NONDETERMINISTIC.name)
    {
        (0..8).try_for_each(|_| session.repeat(&mut run, &case))?;
    }
    report.coverage.count(&run);
    report
        .findings
        .extend(findings(session, path, saved, &case, run));
    Ok(true)
}

fn findings(
    session: &Session,
    path: &Path,
    saved: &SavedCase,
    case: &Case,
    run: Run,
) -> impl Iterator<Item = Finding> {
    run.failures.into_iter().map(move |failure| {
        let finding = Finding::new(session, case.clone(), failure, Minimality::Stored);
        Finding {
            saved: Some(path.into()),
            features: saved.features().unwrap_or(finding.features),
            ..finding
        }
    })
}

/// Notes each known finding as still there or as fixed, by running its case.
pub(super) fn recall_baseline(
    session: &Session,
    baseline: &StoredCases,
    report: &mut Report,
) -> Result<(), Error> {
    for (path, stored) in baseline.iter() {
        let Stored::History(saved) = stored else {
            continue;
        };
        let Some((known, case)) = saved.finding.as_ref().zip(case_for(session, path, saved)?)
        else {
            continue;
        };
        if session.levels.allow.contains(&known.rule) {
            continue;
        }
        let mut run = session.run(&case)?;
        if known.rule == rules::NONDETERMINISTIC.name {
            (0..8).try_for_each(|_| session.repeat(&mut run, &case))?;
        }
        match findings(session, path, saved, &case, run)
            .find(|it| it.violation.rule.name == known.rule)
        {
            Some(finding) => report.findings.push(Finding {
                standing: Standing::Known,
                ..finding
            }),
            None => report.fixed.push((path.into(), known.rule.clone())),
        }
    }
    Ok(())
}

/// The stored case on the target's own terms, or `None` if it does not suit the target.
fn case_for(session: &Session, path: &Path, saved: &SavedCase) -> Result<Option<Case>, Error> {
    let contract = session.contract;
    let mut case = saved
        .case(contract.format)
        .map_err(|cause| Error::file(path, cause))?;
    if contract.op().is_some_and(|op| op != Op::of(&case.terms)) {
        return Ok(None);
    }
    let Ask::Like(like) = &contract.ask else {
        return Ok(Some(case));
    };
    let is_exact = saved.format() == contract.format;
    let left_to_format =
        Features::from_slice(&[Feature::MergedResults, Feature::Joined, Feature::Mixed]);
    if !is_exact
        && !Features::of(&case.history)
            .without(left_to_format)
            .is_within(contract.profile.features)
    {
        return Ok(None);
    }

    // A number in another unit is carried over as the tail that it had room for.
    let rendered = session.render(&case.history);
    let len = rendered.len();
    let tail_within = |mut room: u64| {
        let fits = |entry: &&Entry| {
            room.checked_sub(entry.cost)
                .map(|left| room = left)
                .is_some()
        };
        case.history.iter().rev().take_while(fits).count()
    };
    let terms = match (like, &case.terms) {
        (Terms::Trim(like), Terms::Trim(stored)) => {
            let budget = match stored.budget {
                Some(budget) if is_exact && saved.unit == contract.unit => budget,
                budget => {
                    let count = budget.map_or(len, tail_within).min(len);
                    let cost = Scale::of(session, &rendered)
                        .weigh(&(len - count..len).collect::<Vec<_>>());
                    u64::try_from(cost).unwrap_or(u64::MAX)
                }
            };
            Terms::Trim(TrimTerms {
                budget: like.budget.map(|_| budget),
                ..like.clone()
            })
        }
        (Terms::Cutoff(like), Terms::Cutoff(stored)) => {
            let count = match stored.keep {
                Keep::Messages(count) => count,
                Keep::Tokens(cost) => tail_within(cost) as u64,
            };
            Terms::Cutoff(CutoffTerms {
                keep: Keep::Messages(count.max(1)),
                ..like.clone()
            })
        }
        _ => return Ok(None),
    };
    case.terms = terms;
    Ok((len > 0).then_some(case))
}
