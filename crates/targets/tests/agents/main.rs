//! Whole agents with known faults, and without, behind the real provider.

mod subject;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use trimcheck_harness::{
    Error, Features, Level, Patience, Report, Settings, StoredCases, replay, verify,
};
use trimcheck_targets::{Advice, Agent, Function, Language, Mailbox, ModelOptions, Program};

use self::subject::Quirk::{self, *};
use self::subject::Subject;

fn model_options(tools: &[&str], window: Option<u64>) -> ModelOptions {
    ModelOptions {
        tools: tools.iter().map(|it| it.parse().unwrap()).collect(),
        answer_tools: Vec::new(),
        window,
    }
}

fn settings(cases: u64) -> Settings {
    Settings {
        jobs: NonZeroUsize::MIN,
        // The largest scripts take seconds without optimization.
        without: Features::named("long").unwrap(),
        ..Settings::cases(cases)
    }
}

/// Also gives each call that the agent was sent.
fn with_agent(
    quirk: Quirk,
    model_options: ModelOptions,
    run: impl FnOnce(&Agent) -> Result<Report, Error>,
) -> (Result<Report, Error>, BTreeSet<(String, String)>) {
    let ((errands, to_do), (done, replies)) = (mpsc::channel(), mpsc::channel());
    let mailbox = Mailbox { errands, replies };
    let agent = std::thread::spawn(move || {
        let mut lines = to_do
            .iter()
            .map(|it| serde_json::from_str::<Value>(&it.line).unwrap());
        let url = lines.next().unwrap()["environment"]["TRIMCHECK_URL"].take();
        let address = url.as_str().unwrap().replace("http://", "");
        let mut subject = Subject {
            quirk,
            address,
            history: Vec::new(),
            calls: Vec::new(),
        };
        done.send(Some(json!({ "protocol": 1 }).to_string()))
            .unwrap();
        for line in lines {
            let prompts: Vec<String> = serde_json::from_value(line["prompts"].clone()).unwrap();
            let (ended, taken) = subject.chat(&prompts);
            done.send(Some(
                json!({ "id": line["id"], "error": ended.err(), "taken": taken }).to_string(),
            ))
            .unwrap();
        }
        subject.calls
    });
    let program = Program::Function(Function::new(Language::Python, "subject".into()), None);
    let patience = Patience {
        timeout: Duration::MAX,
        stop: &AtomicBool::new(false),
    };
    let started = Agent::start(
        program,
        model_options,
        (&Advice::default(), Value::Null),
        Some(mailbox),
        patience,
    );
    let report = started.and_then(|agent| run(&agent));
    (report, agent.join().unwrap().into_iter().collect())
}

fn run(quirk: Quirk, window: Option<u64>, settings: &Settings) -> Report {
    with_agent(quirk, model_options(&["lookup"], window), |agent| {
        verify(agent, settings)
    })
    .0
    .unwrap()
}

/// Each finding of this level, as its rule and its script.
fn found(report: &Report, level: Level) -> Vec<String> {
    let json: Value = serde_json::from_str(&report.to_json()).unwrap();
    let findings = json["findings"].as_array().unwrap().iter();
    let of_level = findings.filter(|it| it["level"] == level.to_string() && it["known"] == false);
    of_level
        .map(|it| {
            format!(
                "{}: {}",
                it["rule"].as_str().unwrap(),
                it["script"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn correct_agents_get_no_finding() {
    let mut wrong = Vec::new();
    for (quirk, window, cuts) in [
        (KeepsAll, None, false),
        (KeepsTwoTurns, None, true),
        (Summarizes, None, true),
        (SummarizesAtTheEnd, None, true),
        (SummarizesAtTheEndInChinese, None, true),
        (SummarizesResults, None, false),
        (CompactsOnOverflow, Some(4_000), true),
        (HandsOff, None, false),
        (RenamesIds, None, false),
        (HasStepLimit, None, false),
        (AsksAgain, None, false),
        (Reminds, None, false),
        (AnswersWithoutTools, None, false),
        (SummarizesWithTools, None, true),
        (SummarizesIntoDatedPrompt, None, true),
        (SummarizesAReadme, None, false),
        (HasSubAgent, None, false),
        (GoesOnFromTheSummary, None, true),
    ] {
        let report = run(quirk, window, &settings(60));
        if !report.passed() || !report.findings.is_empty() || (report.coverage.cut > 0) != cuts {
            wrong.push(format!("{quirk:?}\n{report}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_fault_is_found_and_shrunk() {
    let mut wrong = Vec::new();
    for (quirk, window, error) in [
        (
            KeepsSuffix,
            None,
            "orphan-result: H A(c1) T(c1) A H A(c2) T(c2)",
        ),
        (LosesSystem, None, "system-lost: H A(c1) T(c1) A H"),
        (
            ReplacesSystemBySummary,
            None,
            "system-lost: H A(c1) T(c1) A H",
        ),
        (LosesLongPrompt, None, "task-lost: H"),
        (LosesNewest, None, "newest-lost: H A H A(c1) T(c1)"),
        (
            SummarizesNothing,
            None,
            "empty-summary-request: H A(c1) T(c1) A H",
        ),
        (
            SummarizesWithoutTask,
            None,
            "task-lost: H A(c1) T(c1) A(c2) T(c2) A(c3) T(c3)",
        ),
        (DiscardsSummary, None, "task-lost: H A H A(c1) T(c1)"),
        (
            SkipsBrokenCalls,
            None,
            "unanswered-call: H A(c1)!invalid-call T(c1) A H",
        ),
        (
            IsPoisonedByEmptyReply,
            None,
            "never-recovers: H A!empty-reply H A H",
        ),
        (
            RaisesLaterOnEmptyReply,
            None,
            "crash: H A!empty-reply H A H",
        ),
        (RaisesOnOverflow, Some(1_000), "never-recovers: "),
        (SkipsTurnOnOverflow, Some(1_000), "never-recovers: "),
        (CrashesWhenLong, None, "crash: "),
        (FailsQuietlyWhenLong, None, "never-recovers: "),
        (RemindsAndKeepsSuffix, None, "orphan-result: "),
        (AnswersWithoutToolsOrTask, None, "task-lost: H A(c1) T(c1)"),
        (ClearsEarlyAndCutsLate, None, "orphan-result: "),
        (RecapsNothing, None, "empty-summary-request: "),
        (StartsOverAmongCalls, None, "task-lost: "),
        (NeverStops, None, "hang: H"),
    ] {
        let report = run(quirk, window, &settings(40));
        let errors = found(&report, Level::Error);
        if !errors
            .iter()
            .any(|it| it == error || (error.ends_with(' ') && it.starts_with(error)))
        {
            wrong.push(format!("{quirk:?}\n{report}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_agent_that_only_gives_up_on_a_bad_reply_gets_a_warning() {
    for quirk in [RaisesOnBadReply, SkipsTurnOnBadReply, StopsOnBadReply] {
        let report = run(quirk, None, &settings(60));
        assert!(report.passed(), "{quirk:?}\n{report}");
        let warnings = found(&report, Level::Warning);
        assert_eq!(
            warnings,
            [
                "turn-abandoned: H A!rate-limit H",
                "turn-abandoned: H A!server-error H"
            ]
        );

        let without = Features::named("bad-day").unwrap().and(settings(0).without);
        assert!(
            run(
                quirk,
                None,
                &Settings {
                    without,
                    ..settings(30)
                }
            )
            .findings
            .is_empty()
        );
    }
}

#[test]
fn broken_arguments_are_blamed_only_on_an_agent_that_broke_them() {
    let mut strict = settings(30);
    strict.levels.deny.push("invalid-arguments".into());
    assert!(run(KeepsAll, None, &strict).findings.is_empty());
    assert_eq!(
        found(&run(ClipsArguments, None, &strict), Level::Error),
        ["invalid-arguments: H A(c1) T(c1)"]
    );
}

#[test]
fn the_model_calls_only_the_named_tools_with_the_given_arguments() {
    let named = model_options(&[r#"lookup={"q":"a/b"}"#], None);
    let (_, calls) = with_agent(KeepsAll, named, |agent| verify(agent, &settings(60)));
    let expected = [
        ("lookup", r#"{"q":"a/b""#),
        ("lookup", r#"{"q":"a/b"}"#),
        ("lookup", r#"{"q":"a/b"}}"#),
        ("zzz_undeclared_qqq", r#"{"q":"a/b"}"#),
    ];
    assert_eq!(
        calls,
        expected
            .map(|(name, arguments)| (name.into(), arguments.into()))
            .into()
    );

    let numbered = model_options(&[r#"lookup={"q":"{n}.txt"}"#], None);
    let (_, calls) = with_agent(KeepsAll, numbered, |agent| verify(agent, &settings(1)));
    assert!(calls.contains(&("lookup".into(), r#"{"q":"2.txt"}"#.into())));

    let (report, calls) = with_agent(KeepsAll, model_options(&[], None), |_| unreachable!());
    assert!(
        matches!(report, Err(Error::NoToolNamed(it)) if it == ["delete_all", "finish", "lookup"])
    );
    assert!(calls.is_empty());
}

#[test]
fn what_is_set_up_wrongly_is_no_finding() {
    for (quirk, model_options, words) in [
        (
            KeepsAll,
            model_options(&["look_up"], None),
            "declares no tool named look_up",
        ),
        (
            KeepsAll,
            model_options(&["lookup"], Some(100)),
            "A window of 100 is too small",
        ),
        (
            StopsAtCalls,
            model_options(&["lookup"], None),
            "sent no result for a plain call",
        ),
        (
            DemandsCalls,
            model_options(&["lookup"], None),
            "an answer\nit declares delete_all, finish",
        ),
        (
            Remembers,
            model_options(&["lookup"], None),
            "the conversation of an earlier case",
        ),
    ] {
        let (report, _) = with_agent(quirk, model_options, |agent| verify(agent, &settings(20)));
        assert!(
            !report
                .as_ref()
                .is_ok_and(|it| it.passed() || !it.findings.is_empty())
        );
        let said = report.map_or_else(|error| error.to_string(), |it| it.to_string());
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn an_answer_can_be_a_call() {
    let model_options = ModelOptions {
        answer_tools: vec!["finish".parse().unwrap()],
        ..model_options(&["lookup"], None)
    };
    let report = with_agent(DemandsCalls, model_options, |agent| {
        verify(agent, &settings(40))
    })
    .0
    .unwrap();
    assert!(report.passed() && report.findings.is_empty(), "{report}");
}

#[test]
fn a_run_that_never_meets_its_window_or_is_too_short_is_inconclusive() {
    let small = Features::named("huge").unwrap();
    assert!(
        run(
            KeepsAll,
            Some(1_000_000),
            &Settings {
                without: small,
                ..settings(20)
            }
        )
        .is_inconclusive()
    );
    assert!(run(KeepsTwoTurns, None, &settings(5)).is_inconclusive());
}

#[test]
fn a_finding_is_saved_replayed_and_known() {
    let folder = tempfile::tempdir().unwrap();
    let mut report = run(SkipsBrokenCalls, None, &settings(40));
    assert_eq!(
        report.to_string(),
        run(SkipsBrokenCalls, None, &settings(40)).to_string()
    );
    assert!(
        report
            .to_junit()
            .contains("agent unanswered-call (invalid-calls)")
    );
    report.save(folder.path()).unwrap();
    let file = std::fs::read_to_string(report.findings[0].saved.as_ref().unwrap()).unwrap();
    assert!(
        [file, report.to_json()]
            .iter()
            .all(|it| it.contains("(left out)") && !it.contains("secret"))
    );

    let saved = StoredCases::read(&[folder.path()]).unwrap();
    let again = |quirk| {
        with_agent(quirk, model_options(&["lookup"], None), |it| {
            replay(it, &saved, &settings(0))
        })
        .0
        .unwrap()
    };
    let errors = |report: &Report| BTreeSet::from_iter(found(report, Level::Error));
    assert_eq!(errors(&again(SkipsBrokenCalls)), errors(&report));
    assert!(again(KeepsAll).passed());

    let with_baseline = Settings {
        baseline: Some(saved.clone()),
        ..settings(40)
    };
    assert!(run(SkipsBrokenCalls, None, &with_baseline).passed());
    let other = run(KeepsSuffix, None, &with_baseline);
    assert!(!other.passed() && !other.fixed.is_empty(), "{other}");
}

/// The folder holds what a release of that version saved for an agent with this quirk.
#[test]
fn scripts_of_version_3_open_whole() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/version-3");
    let saved = StoredCases::read(&[folder]).unwrap();
    let (report, _) = with_agent(SkipsBrokenCalls, model_options(&["lookup"], None), |it| {
        replay(it, &saved, &settings(0))
    });
    let report = report.unwrap();
    assert_eq!(
        found(&report, Level::Error),
        ["unanswered-call: H A(c1)!invalid-call T(c1) A H"]
    );
    assert_eq!(report.findings[0].number(), Some(8_000));
}

#[test]
fn a_request_that_is_sent_twice_gets_its_reply_twice() {
    let without = Features::named("bad-day").unwrap().and(settings(0).without);
    let report = run(
        SendsTwice,
        None,
        &Settings {
            without,
            ..settings(40)
        },
    );
    assert!(report.passed() && report.findings.is_empty(), "{report}");
}

#[test]
fn an_agent_without_tools_can_fail_but_not_pass() {
    let of = |quirk| {
        with_agent(quirk, model_options(&[], None), |agent| {
            verify(agent, &settings(30))
        })
        .0
        .unwrap()
    };
    let correct = of(HasNoTools);
    assert!(
        correct.is_inconclusive() && correct.findings.is_empty() && correct.coverage.cut > 0,
        "{correct}"
    );
    assert_eq!(
        found(&of(HasNoToolsAndLosesSystem), Level::Error),
        ["system-lost: H A H A H"]
    );
}

#[test]
fn a_report_says_so_if_no_request_held_an_earlier_turn() {
    for (quirk, is_said) in [(Forgets, true), (KeepsTwoTurns, false)] {
        let mut report = run(quirk, None, &settings(20));
        report.wording = |note| Some(format!("{note:?}"));
        assert_eq!(report.to_string().contains("NoMemory"), is_said);
    }
}
