//! Every case of the corpus gives its expected answer, and case files are read and written whole.

use std::fs;
use std::path::Path;

use trimcheck_formats::Format;
use trimcheck_harness::{Error, Report, Settings, StoredCases, Target, replay, verify};
use trimcheck_zoo as zoo;
use trimcheck_zoo::Core;
use trimcheck_zoo::fuzz::{FuzzBody, triage, zoo_case, zoo_holds};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus");

fn replayed(target: &dyn Target, path: impl AsRef<Path>) -> Result<Report, Error> {
    replay(target, &StoredCases::read(&[path])?, &Settings::cases(0))
}

fn on_core(text: &str) -> Result<Report, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    replayed(&Core::new(None), file.path())
}

#[test]
fn core_passes_the_whole_corpus() {
    let report = replayed(&Core::new(None), CORPUS).unwrap();
    assert!(report.passed() && report.findings.is_empty(), "{report}");
    assert!(
        report.coverage.cases >= 30 && report.coverage.skipped == 0,
        "{report}"
    );
}

#[test]
fn the_corpus_catches_both_origin_bugs() {
    for (name, file) in [
        ("naive-suffix", "tail-starts-on-result.json"),
        (
            "walks-back-over-results",
            "cutoff-at-interleaved-human.json",
        ),
    ] {
        let report = replayed(&zoo::named(name).unwrap().target(None), CORPUS).unwrap();
        let mut errors = report.findings.iter().filter(|finding| finding.fails());
        assert!(
            errors.any(|finding| finding.saved.as_ref().unwrap().ends_with(file)),
            "{report}"
        );
    }
}

const CASE: &str = r#"{"version": 1, "origin": "a test", "op": "trim", "history": "H A H", "budget": 1, "expect": {"output": "H"}}"#;

#[test]
fn a_wrong_expectation_fails() {
    assert!(on_core(CASE).unwrap().passed());
    for wrong in [
        r#""output": "A""#,
        r#""keep": [0]"#,
        r#""needs": 1"#,
        r#""cutoff": 2"#,
    ] {
        let report = on_core(&CASE.replace(r#""output": "H""#, wrong)).unwrap();
        assert!(
            report.finding("unexpected-answer").is_some() && !report.passed(),
            "{wrong}"
        );
    }
}

#[test]
fn a_case_reads_the_same_however_it_was_saved() {
    assert!(
        on_core(&format!(
            "\u{feff}\r\n{}\r\n\r\n",
            CASE.replace(", ", ",\r\n  ")
        ))
        .unwrap()
        .passed()
    );
}

#[test]
fn a_bad_case_is_refused_with_its_cause() {
    for (from, to, cause) in [
        (r#""version": 1"#, r#""version": 4"#, "has version 4"),
        ("H A H", "H X H", r#"message 1, "X""#),
        ("H A H", "H A(id) H", r#"message 1, "A(id)""#),
        ("budget", "bugdet", "unknown field `bugdet`"),
        (
            r#""budget": 1"#,
            r#""keep_messages": 1"#,
            "a trim takes `budget`",
        ),
        (
            r#""budget": 1"#,
            r#""budget": 1, "costs": [1]"#,
            "`costs` has 1 elements",
        ),
        (
            r#""budget": 1"#,
            r#""budget": 1, "options": {"pins": [3]}"#,
            "`pins` names message 3",
        ),
        (r#""output": "H""#, "", "`expect` needs"),
        ("}}", "}", "line 1 column"),
    ] {
        let error = on_core(&CASE.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn every_saved_finding_replays_as_it_was_found() {
    for fault in zoo::specimens().filter(|specimen| specimen.rule.is_some()) {
        for format in [fault.format, fault.format.or(Some(Format::OpenAiChat))] {
            let (target, folder) = (fault.target(format), tempfile::tempdir().unwrap());
            let settings = fault.hunt(0, 300);
            let mut found = verify(&target, &settings).unwrap();
            found.save(folder.path()).unwrap();
            for finding in found
                .findings
                .iter()
                .filter(|it| it.violation.rule.name != "nondeterministic")
            {
                let again = replay(
                    &target,
                    &StoredCases::read(&[folder.path()]).unwrap(),
                    &settings,
                )
                .unwrap();
                let facts = |it: &trimcheck_harness::Finding| {
                    (it.violation.clone(), it.input(), it.output(), it.features)
                };
                assert_eq!(
                    again.findings.first().map(facts),
                    Some(facts(finding)),
                    "{} in {format:?}",
                    fault.name
                );
            }
        }
    }
}

#[test]
fn a_fuzzers_crash_becomes_a_shrunk_case() {
    let fault = zoo::named("naive-suffix").unwrap();
    let mut inputs = (1..=255_u8).map(|step| {
        (0..200_u8)
            .map(|at| at.wrapping_mul(step))
            .collect::<Vec<u8>>()
    });
    let crash = inputs.find(|bytes| {
        zoo_case(fault, bytes).history.len() > 8
            && zoo_holds(fault, &zoo_case(fault, bytes)).is_err()
    });
    let (mut report, folder) = (
        triage(FuzzBody::Zoo(fault), &crash.unwrap()).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    report.save(folder.path()).unwrap();
    assert_eq!(
        replayed(&fault.target(None), &folder).unwrap().findings[0].input(),
        "H A(c1) T(c1)"
    );
    assert!(replayed(&Core::new(None), &folder).unwrap().passed());
}
