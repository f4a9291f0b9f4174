//! Targets that raise, die, hang, flood, talk nonsense or vary.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{FAKE, Ran, command, trimcheck};

const WITH_TWO_SYSTEM_MESSAGES: &str = r#"'*"system"*"system"*'"#;

const LOSSES: &str = "emptied,system-lost,task-lost,newest-lost";

fn verify(flags: &str, script: &str) -> Ran {
    trimcheck(&format!(
        "verify --json --seed 1 --cases 150 --without long,huge {flags} -- sh '{FAKE}' {script}"
    ))
}

/// Waits for something that another process is about to do.
#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let came_true = (0..3_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        holds()
    });
    assert!(came_true, "{what}");
}

#[track_caller]
fn assert_no_survivor(pids: &Path) {
    let pids: Vec<_> = pids
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert!(pids.len() >= 2);
    for pid in pids {
        eventually("every child is gone", || {
            // One that was killed can stay listed, until the container's first process reaps it.
            match std::fs::read_to_string(Path::new("/proc").join(&pid).join("stat")) {
                Ok(stat) => stat.contains(") Z "),
                Err(_) => !Command::new("sh")
                    .args(["-c", "kill -0 $0"])
                    .arg(&pid)
                    .stderr(Stdio::null())
                    .status()
                    .unwrap()
                    .success(),
            }
        });
    }
}

#[test]
fn each_misbehaviour_is_a_shrunk_finding_and_the_run_goes_on() {
    for (behaviour, rule, message, detail) in [
        ("raises", "crash", "raised KeyError", "memory.py"),
        ("exits", "crash", "exit status: 7", "out of memory"),
        ("exits-mid-line", "crash", "exit status: 0", ""),
        ("hangs", "hang", "no answer within 2s", "waiting for a lock"),
        (
            "floods-stdout",
            "malformed-output",
            "16 MiB without ending the line",
            "",
        ),
        ("garbage", "malformed-output", "hello there", ""),
        ("wrong-id", "malformed-output", "the id of the request", ""),
        ("out-of-range", "malformed-output", "index 999", ""),
        ("no-message", "malformed-output", "message 0", ""),
    ] {
        let pids = tempfile::tempdir().unwrap();
        let ran = verify(
            "--timeout 2s --without mid-system",
            &format!(
                "{behaviour} {WITH_TWO_SYSTEM_MESSAGES} '{}'",
                pids.path().display()
            ),
        );
        let finding = ran.finding(rule);
        assert_eq!(
            (ran.code, &ran.json()["cases"], &finding["input"]),
            (1, &150.into(), &"S S H".into()),
            "{ran:?}"
        );
        assert!(
            finding["message"].as_str().unwrap().contains(message),
            "{finding}"
        );
        assert!(
            finding["detail"].as_str().unwrap().contains(detail),
            "{finding}"
        );
        assert_eq!(ran.finding("orphan-result")["input"], "H A(c1) T(c1)");
        assert_no_survivor(pids.path());
    }
}

#[test]
fn a_crash_shows_only_what_was_logged_during_its_request() {
    for jobs in 1..=4 {
        let ran = verify(
            &format!("--jobs {jobs}"),
            &format!("logs-and-exits {WITH_TWO_SYSTEM_MESSAGES}"),
        );
        assert_eq!(ran.finding("crash")["detail"], "the last request");
    }
}

#[test]
fn a_target_that_greets_before_it_reads_gets_every_request() {
    for _ in 0..20 {
        let ran = trimcheck(&format!(
            "verify --seed 1 --cases 8 --messages 3..5 --jobs 8 --allow orphan-result,{LOSSES} -- sh '{FAKE}' greets-first"
        ));
        assert_eq!(
            (ran.code, ran.stdout.contains(" 8 cases")),
            (3, true),
            "{ran:?}"
        );
    }
}

#[test]
fn a_flood_of_standard_error_does_no_harm() {
    let ran = verify(&format!("--allow orphan-result,{LOSSES}"), "floods-stderr");
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
fn a_target_that_stops_reading_hangs_and_does_not_block_the_harness() {
    let ran = trimcheck(&format!(
        "verify --json --cases 1 --messages 3000..3000 --timeout 100ms -- sh '{FAKE}' stops-reading"
    ));
    assert_eq!(
        (ran.code, ran.finding("hang")["level"].as_str()),
        (1, Some("error"))
    );
}

#[test]
fn an_answer_that_varies_is_named() {
    let finding = verify("--jobs 1", "varies").finding("nondeterministic");
    assert_eq!(finding["input"], "H A(c1)");
}

#[test]
fn the_model_decides_what_is_an_error() {
    let level = |flags| {
        verify(&format!("--format bedrock {flags}"), "behaves").finding("starts-on-assistant")["level"].clone()
    };
    assert_eq!(
        [level(""), level("--model amazon.nova-pro-v1:0")],
        ["warning", "error"]
    );
}

#[test]
fn a_target_that_never_cuts_is_inconclusive() {
    let ran = verify("", "keeps-all");
    assert_eq!(
        (ran.code, &ran.json()["budget_judged"]),
        (3, &false.into()),
        "{ran:?}"
    );
    assert_eq!(verify("", "refuses").finding("refused")["level"], "error");
}

#[test]
fn a_target_that_will_not_start_is_exit_2() {
    for (script, cause) in [
        ("dies-at-start", "no module named memory"),
        ("refuses-to-start", "needs a licence"),
        ("from-the-future", "protocol 2"),
    ] {
        let ran = verify("", script);
        assert!(
            ran.code == 2 && ran.stderr.contains(cause) && ran.stdout.is_empty(),
            "{ran:?}"
        );
    }
    let ran = trimcheck("verify --python f.py:f --interpreter ./no-such-python");
    assert!(
        ran.code == 2 && ran.stderr.contains("no-such-python"),
        "{ran:?}"
    );
}

#[test]
fn a_targets_words_stay_text_on_the_terminal_and_in_junit() {
    let folder = tempfile::tempdir().unwrap();
    let junit = folder.path().join("new/report.xml");
    let ran = trimcheck(&format!(
        "verify --cases 5 --junit '{}' -- sh '{FAKE}' raises",
        junit.display()
    ));
    let xml = std::fs::read_to_string(junit).unwrap();
    assert!(
        ran.stdout.contains(r"KeyError: \u001b[2J<&>") && !ran.stdout.contains('\x1b'),
        "{ran:?}"
    );
    assert!(
        xml.contains(r"KeyError: \u001b[2J&lt;&amp;&gt;") && xml.contains(r#"failures="1""#),
        "{xml}"
    );
}

#[test]
fn ctrl_c_prints_what_was_found_and_no_signal_leaves_a_busy_child() {
    for signal in ["INT", "TERM", "KILL"] {
        let pids = tempfile::tempdir().unwrap();
        // The first finding comes before the first case with two calls.
        let script = format!(r#"hangs '*"c2"*' '{}'"#, pids.path().display());
        let arguments = format!(
            "verify --time 10m --timeout 10m --jobs 1 --unit messages --without pending -- sh '{FAKE}' {script}"
        );
        let run = command(&arguments)
            .env("FAKE_HANGS", pids.path().with_extension("hangs"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the target hangs", || {
            std::fs::remove_file(pids.path().with_extension("hangs")).is_ok()
        });
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", run.id())])
            .status()
            .unwrap();
        let output = run.wait_with_output().unwrap();
        assert_no_survivor(pids.path());
        if signal == "KILL" {
            continue;
        }
        let ran = Ran::from(output);
        assert!(
            ran.code == 1
                && ran.stdout.contains("error[system-lost]")
                && ran.stdout.contains("interrupted"),
            "{ran:?}"
        );
    }
}
