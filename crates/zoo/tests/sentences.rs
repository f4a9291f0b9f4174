//! What a report says of a finding is true.

use rayon::prelude::*;
use trimcheck_formats::Format;
use trimcheck_harness::{Feature, Features, Minimality, Settings, verify};
use trimcheck_zoo::{self as zoo, Specimen};

fn quick_faults() -> Vec<&'static Specimen> {
    let is_quick =
        |it: &&Specimen| !it.needs_growth && !it.needs_turns && it.name != "spins-in-loops";
    zoo::specimens()
        .filter(|it| it.rule.is_some())
        .filter(is_quick)
        .collect()
}

/// Each word of `text` that is an id, as `c1` is.
fn ids(text: &str) -> Vec<&str> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| {
            word.strip_prefix('c')
                .is_some_and(|it| it.parse::<u64>().is_ok())
        })
        .collect()
}

#[test]
fn a_finding_underlines_the_call_that_it_names() {
    let names = [
        "naive-suffix",
        "leaves-approvals",
        "drops-empty-messages",
        "dedupes-by-id",
        "drops-denials",
    ];
    let subjects: Vec<_> = names
        .iter()
        .flat_map(|name| Format::ALL.map(|it| (name, it)))
        .collect();
    let underlined = subjects.par_iter().map(|&(name, format)| {
        let report = verify(
            &zoo::named(name).unwrap().target(Some(format)),
            &Settings::cases(600),
        )
        .unwrap();
        let mut count = 0;
        for finding in &report.findings {
            let (Some(index), Some(output)) = (finding.violation.index, finding.output()) else {
                continue;
            };
            let word = output.split(' ').nth(index).unwrap();
            for id in ids(&finding.violation.message) {
                assert!(ids(word).contains(&id), "{name} in {format}: {report}");
                count += 1;
            }
            assert!(
                ids(&finding.input()).iter().all(|id| id.len() <= 3),
                "{report}"
            );
        }
        count
    });
    assert!(underlined.sum::<usize>() >= 30);
}

#[test]
fn what_a_finding_needs_is_needed() {
    quick_faults().par_iter().for_each(|fault| {
        let target = fault.target(None);
        let found = verify(&target, &fault.hunt(0, 5_000))
            .unwrap()
            .findings
            .remove(0);
        assert_ne!(found.minimality, Minimality::Unfinished, "{}", fault.name);
        for feature in found.features.iter() {
            let others = found.features.without(Features::PLAIN.with(feature));
            let settings = Settings {
                without: Features::ALL.without(others),
                ..fault.hunt(1, 400)
            };
            let report = verify(&target, &settings).unwrap();
            assert_eq!(report.errors(), 0, "needs {}, but {report}", found.features);
        }
    });
}

#[test]
fn what_only_fills_a_long_history_is_not_needed() {
    let target = zoo::named("long-fast-path").unwrap().target(None);
    for seed in 0..4 {
        let settings = Settings {
            seed,
            ..Settings::cases(1_000)
        };
        let findings = verify(&target, &settings).unwrap().findings;
        let orphans = findings
            .iter()
            .filter(|it| it.violation.rule.name == "orphan-result");
        let needs: Vec<_> = orphans.map(|it| it.features.to_string()).collect();
        assert_eq!(needs, ["long"], "seed {seed}");
    }
}

#[test]
fn ordinary_findings_come_first_and_a_rejection_before_a_loss() {
    let report = |name, without| {
        let settings = Settings {
            without,
            ..Settings::cases(2_000)
        };
        verify(&zoo::named(name).unwrap().target(None), &settings).unwrap()
    };
    let naive = report("naive-suffix", Features::PLAIN);
    let errors = naive.findings.iter().filter(|it| it.fails());
    let rules: Vec<_> = errors.map(|it| it.violation.rule.name).collect();
    assert_eq!(
        rules,
        ["orphan-result", "emptied", "system-lost", "task-lost"]
    );

    let mixed = report("history-wide-ids", Features::PLAIN);
    let last = mixed.findings.iter().rfind(|it| it.fails()).unwrap();
    assert!(!mixed.findings[0].is_unusual() && last.features.has(Feature::ReusedIds));
    let line = "error[orphan-result]: H A(c1) T(c1) A(c1) T(c1), budget 3 -> T(c1) A(c1) T(c1); needs reused-ids\n";
    assert!(mixed.to_string().contains(line), "{mixed}");

    assert!(!report("walks-back-over-results", Features::PLAIN).passed());
    assert!(report("walks-back-over-results", Features::UNUSUAL).passed());
}
