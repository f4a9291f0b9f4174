//! The harness finds every fault of the zoo, and raises no false alarm.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use rayon::prelude::*;
use trimcheck_formats::Format;
use trimcheck_harness::rules::{BROKEN_TEXT, LOOP_NOT_SHRUNK, UNBOUNDED_GROWTH};
use trimcheck_harness::{Minimality, Settings, Shard, verify};
use trimcheck_zoo::{self as zoo, Specimen};

fn faults() -> Vec<&'static Specimen> {
    zoo::specimens()
        .filter(|specimen| specimen.rule.is_some())
        .collect()
}

#[test]
fn every_fault_is_found_under_its_rule() {
    assert!(faults().len() >= 30);
    faults().par_iter().for_each(|fault| {
        for seed in 0..3 {
            let report = verify(&fault.target(None), &fault.hunt(seed, 5_000)).unwrap();
            let rules: Vec<_> = report
                .findings
                .iter()
                .map(|finding| Some(finding.violation.rule))
                .collect();
            assert_eq!(
                rules,
                [fault.rule],
                "{} on seed {seed}: {report}",
                fault.name
            );
        }
    });
}

#[test]
fn every_rule_of_the_oracle_has_a_fault() {
    let covered: BTreeSet<_> = faults().iter().filter_map(|fault| fault.rule).collect();
    let of_judge = [BROKEN_TEXT, LOOP_NOT_SHRUNK, UNBOUNDED_GROWTH];
    let missing: Vec<_> = (trimcheck_oracle::rules::ALL.iter().chain(&of_judge))
        .filter(|rule| !covered.contains(rule))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn correct_trimmers_raise_no_error() {
    for correct in zoo::specimens().filter(|specimen| specimen.rule.is_none()) {
        for (format, turns, cases) in [
            (None, None, 10_000),
            (None, Some(12), 1_000),
            (Some(Format::OpenAiChat), None, 2_000),
        ] {
            let report = verify(
                &correct.target(format),
                &Settings {
                    turns,
                    ..Settings::cases(cases)
                },
            )
            .unwrap();
            assert!(report.passed(), "{format:?}, {turns:?} turns: {report}");
        }
    }
}

#[test]
fn known_bugs_shrink_to_their_smallest_cases() {
    for (name, input, number, output) in [
        ("naive-suffix", "H A(c1) T(c1)", 1, "T(c1)"),
        (
            "walks-back-over-results",
            "H A(c1) H T(c1)",
            2,
            "Sum H T(c1)",
        ),
        (
            "history-wide-ids",
            "H A(c1) T(c1) A(c1) T(c1)",
            3,
            "T(c1) A(c1) T(c1)",
        ),
        (
            "fixed-look-back",
            "H A(c1,c2,c3,c4,c5,c6) T(c1) T(c2) T(c3) T(c4) T(c5) T(c6)",
            1,
            "Sum T(c6)",
        ),
    ] {
        for seed in 0..3 {
            let report = verify(
                &zoo::named(name).unwrap().target(None),
                &Settings {
                    seed,
                    ..Settings::cases(3_000)
                },
            )
            .unwrap();
            let found = report.finding("orphan-result").unwrap();
            assert_eq!(
                (&*found.input(), found.number(), found.output().as_deref()),
                (input, Some(number), Some(output))
            );
            let is_enumerable = name != "fixed-look-back";
            assert_eq!(
                found.minimality == Minimality::Smallest,
                is_enumerable,
                "{name}"
            );
        }
    }
}

#[test]
fn a_seed_gives_the_same_report_whatever_the_jobs() {
    for name in [
        "naive-suffix",
        "last-call-closes",
        "hasty-placeholders",
        "starts-on-call",
    ] {
        let target = zoo::named(name).unwrap().target(None);
        let report = |jobs| {
            verify(
                &target,
                &Settings {
                    jobs: NonZeroUsize::new(jobs).unwrap(),
                    ..Settings::cases(2_500)
                },
            )
            .unwrap()
            .to_json()
        };
        assert_eq!(report(1), report(5));
    }
}

#[test]
fn shards_add_up_to_the_whole_run() {
    let target = zoo::named("pair-safe-suffix").unwrap().target(None);
    let coverage = |shard| {
        verify(
            &target,
            &Settings {
                shard,
                ..Settings::cases(1_001)
            },
        )
        .unwrap()
        .coverage
    };
    let (whole, parts) = (
        coverage(Shard::WHOLE),
        [1, 2, 3].map(|number| coverage(Shard { number, count: 3 })),
    );
    assert_eq!(parts.each_ref().map(|part| part.cases), [334, 334, 333]);
    assert_eq!(parts.iter().map(|part| part.cut).sum::<u64>(), whole.cut);
}

#[test]
fn a_late_result_shrinks_to_the_fewest_steps() {
    let fault = zoo::named("summarizes-open-calls").unwrap();
    let single = verify(&fault.target(None), &Settings::cases(3_000)).unwrap();
    assert!(
        single.finding("orphan-result").is_none(),
        "no single call shows it"
    );
    insta::assert_snapshot!(verify(&fault.target(None), &fault.hunt(0, 3_000)).unwrap());
}

#[test]
fn the_specimen_that_hangs_is_stopped_by_the_clock_alone() {
    let fault = zoo::named("spins-in-loops").unwrap();
    let report = verify(&fault.target(None), &fault.hunt(0, 3_000)).unwrap();
    let found = report.finding("hang").unwrap();
    assert_eq!(
        (&*found.input(), &*found.violation.message),
        (
            "H A(c1) T(c1) A(c2) T(c2)",
            "the target gave no answer within 1s"
        )
    );
}
