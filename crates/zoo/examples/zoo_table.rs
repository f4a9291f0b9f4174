//! Measures how soon `verify`, and proptest alone, find each fault of the zoo, and how far they shrink it.
//!
//! Prints a line of JSON for each fault. The arguments are the seeds for `verify` and for proptest.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use rayon::prelude::*;
use serde_json::{Value, json};
use trimcheck_cases::{Case, notation, strategy};
use trimcheck_harness::{Features, Settings, Target, verify};
use trimcheck_oracle::rules::HANG;
use trimcheck_zoo::fuzz;
use trimcheck_zoo::{self as zoo, Specimen};

const MOST_CASES: u32 = 5_000;
/// Each try at shrinking a hang waits for it, so `verify` waits less, and proptest stops early.
const TIMEOUT: Duration = Duration::from_millis(100);
const MOST_MILLIS_ON_A_HANG: u32 = 5_000;

/// How many cases it took, and the shrunk case.
type Found = Option<(u64, Case)>;

/// A fault may have several findings. The case is the one that a whole run puts first.
fn by_verify(fault: &Specimen, seed: u64) -> Found {
    let (target, mut settings) = (fault.target(None), fault.hunt(seed, MOST_CASES.into()));
    settings.timeout = TIMEOUT;
    let first = verify(&target, &settings)
        .ok()?
        .findings
        .into_iter()
        .next()?;
    let cases = first.case_index? + 1;
    // No later finding would go before one on a plain history.
    if first.features == Features::PLAIN {
        return Some((cases, first.case));
    }
    let whole_run = verify(
        &target,
        &Settings {
            fail_fast: false,
            ..settings
        },
    )
    .ok()?;
    Some((cases, whole_run.findings.into_iter().next()?.case))
}

fn by_proptest(fault: &Specimen, seed: u64) -> Found {
    let hangs = fault.rule == Some(HANG);
    let config = Config {
        max_shrink_time: if hangs { MOST_MILLIS_ON_A_HANG } else { 0 },
        cases: MOST_CASES,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    };
    let (tried, failed) = (Cell::new(0), Cell::new(false));
    let cases = strategy(fault.profile(), fault.target(None).contract().ask.clone());
    let outcome = TestRunner::new(config).run(&cases, |case| {
        tried.set(tried.get() + u64::from(!failed.get()));
        fuzz::zoo_holds(fault, &case)
            .inspect_err(|_| failed.set(true))
            .map_err(TestCaseError::fail)
    });
    match outcome {
        Err(TestError::Fail(_, case)) => Some((tried.get(), case)),
        _ => None,
    }
}

fn summary(fault: &Specimen, seeds: u64, hunt: fn(&Specimen, u64) -> Found) -> Value {
    let found: Vec<(u64, Case)> = (0..seeds)
        .into_par_iter()
        .filter_map(|seed| hunt(fault, seed))
        .collect();
    let mut shrunk: BTreeMap<String, u64> = BTreeMap::new();
    for (_, case) in &found {
        let costs: Vec<u64> = case.history.iter().map(|entry| entry.cost).collect();
        *shrunk
            .entry(format!(
                "{} {costs:?} {:?}",
                notation(&case.history),
                case.terms
            ))
            .or_default() += 1;
    }
    json!({
        "seeds": seeds,
        "cases": found.iter().map(|(cases, _)| cases).collect::<Vec<_>>(),
        "sizes": found.iter().map(|(_, case)| case.history.len()).collect::<Vec<_>>(),
        "shrunk": shrunk,
    })
}

fn main() -> Result<(), std::num::ParseIntError> {
    let seeds = |nth| {
        std::env::args()
            .nth(nth)
            .map_or(Ok(10), |seeds| seeds.parse())
    };
    let (for_verify, for_proptest) = (seeds(1)?, seeds(2)?);
    for (fault, rule) in zoo::specimens().filter_map(|specimen| Some((specimen, specimen.rule?))) {
        let (verify, proptest) = (
            summary(fault, for_verify, by_verify),
            summary(fault, for_proptest, by_proptest),
        );
        println!(
            "{}",
            json!({ "name": fault.name, "rule": rule.name, "verify": verify, "proptest": proptest })
        );
    }
    Ok(())
}
