//! The file commands as a user runs them: exit codes, streams, and what happens to files.

mod crowds;
mod layouts;
#[cfg(unix)]
mod output;
mod refusals;

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const GOOD: &str = r#"[{"role":"user","content":"One"},{"role":"assistant","content":"Two"},{"role":"user","content":"Three"}]"#;
const LAST: &str = r#"[{"role":"user","content":"Three"}]"#;
const ORPHAN: &str =
    r#"[{"role":"tool","tool_call_id":"c1","content":"Lost"},{"role":"user","content":"Three"}]"#;
/// The task, a call and its result: three messages at the least.
const LOOP: &str = r#"[{"role":"user","content":"Go"},{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1"}]}]"#;

fn start(folder: &Path, arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trimcheck"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// The exit code, standard output and standard error.
fn run_in(folder: &Path, arguments: &str, input: &str) -> (i32, String, String) {
    let mut child = start(folder, arguments);
    let mut stdin = child.stdin.take().unwrap();
    let done = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    (
        done.status.code().unwrap(),
        String::from_utf8(done.stdout).unwrap(),
        String::from_utf8(done.stderr).unwrap(),
    )
}

fn run(arguments: &str, input: &str) -> (i32, String, String) {
    run_in(Path::new("."), arguments, input)
}

fn folder_with(content: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.json"), content).unwrap();
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn exit_codes() {
    let mixed = LOOP.replace(
        r#""c1"}]}]"#,
        r#""c1"},{"type":"tool_result","tool_use_id":"c0"}]}]"#,
    );
    for (arguments, input, code, words) in [
        ("check -", GOOD, 0, "0 errors"),
        ("check -", ORPHAN, 1, "-:1: error[orphan-result] at 0"),
        ("check - --allow orphan-result", ORPHAN, 0, "0 errors"),
        ("check - --deny no-messages", "[]", 1, "error[no-messages]"),
        (
            "check - --allow orphans",
            GOOD,
            2,
            "unknown rule \"orphans\"",
        ),
        (
            "check - --max-tokens 5 --tokenizer approx",
            GOOD,
            1,
            "error[over-budget]",
        ),
        (
            "check -",
            "\n[1,]",
            2,
            "-:2:4: error: JSON allows no comma before",
        ),
        ("check -", "", 2, "the file is empty"),
        (
            "check -",
            &"[".repeat(100_000),
            2,
            "-:1:513: error: the nesting is over the limit",
        ),
        ("check missing.json -", GOOD, 2, "1 history checked"),
        ("check .", "", 2, ".: error:"),
        (
            "check - --format openai-chat",
            LOOP,
            2,
            "message 1 is in the anthropic format",
        ),
        ("trim -", GOOD, 2, "--max-tokens"),
        (
            "trim - --max-messages 9",
            ORPHAN,
            0,
            "dropped message 0: the result for c1 has no call",
        ),
        (
            "trim - --max-messages 9",
            &mixed,
            0,
            "the result for c0 has no call",
        ),
        (
            "trim - --max-messages 9",
            r#"[{"role":"user","content":null}]"#,
            1,
            "the output still has error[invalid-content] at 0",
        ),
        (
            "trim - --max-messages 2",
            LOOP,
            3,
            "needs 3, and the budget is 2 messages",
        ),
        (
            "trim - --max-tokens 9 --tokenizer approx",
            LOOP,
            3,
            "--shorten",
        ),
        (
            "trim - --max-messages 9 --pin 3",
            GOOD,
            2,
            "cannot pin index 3",
        ),
        (
            "cutoff - --keep-messages 1",
            GOOD,
            0,
            r#"{"cutoff":2,"summarize":[0,1],"keep":[2],"debris":[]"#,
        ),
        (
            "cutoff - --keep-messages 1 --max-tokens 5 --tokenizer approx",
            GOOD,
            3,
            "cannot fit",
        ),
        ("repair -", &mixed, 0, "the result for c0 has no call"),
    ] {
        let (found, stdout, stderr) = run(arguments, input);
        assert!(
            found == code && (stdout.contains(words) || stderr.contains(words)),
            "{arguments}: {found}\n{stdout}{stderr}"
        );
    }
}

#[test]
fn json_reports_have_their_documented_shape() {
    let report =
        |arguments, input| serde_json::from_str::<Value>(&run(arguments, input).1).unwrap();
    let mut check = report("check - --json", ORPHAN);
    assert!(check["violations"][0]["message"].take().is_string());
    let violation = json!({"rule": "orphan-result", "level": "error", "index": 0, "message": null});
    assert_eq!(
        check,
        json!({"file": "-", "line": 1, "format": "openai-chat", "violations": [violation]})
    );
    let count = report("count - --json --tokenizer approx", GOOD);
    assert_eq!(
        [&count["tokens"], &count["messages"], &count["estimate"]],
        [&json!(19), &json!([5, 5, 6]), &json!(true)]
    );
    let changes: Value =
        serde_json::from_str(&run("trim - --json --max-messages 1", GOOD).2).unwrap();
    assert_eq!(
        changes["changes"],
        json!([{"action": "dropped", "first": 0, "last": 1, "reason": "beyond the cut"}])
    );
}

#[test]
fn many_lines_keep_their_order_and_outlive_a_bad_one() {
    let numbered = |history: &str, line: usize| history.replace("Three", &line.to_string()) + "\n";
    let line = |line| match line {
        7000 => "{\"messages\": [\n".to_owned(),
        9000 => numbered(LOOP, line),
        _ => numbered(GOOD, line),
    };
    let (code, stdout, stderr) = run(
        "trim - --max-messages 1",
        &(1..=20_000).map(line).collect::<String>(),
    );
    assert_eq!(code, 2);
    assert!(
        stdout
            == (1..=20_000)
                .filter(|line| ![7000, 9000].contains(line))
                .map(|line| numbered(LAST, line))
                .collect::<String>()
    );
    assert!(
        stderr.contains("-:7000:15: error: the JSON ends too soon")
            && stderr.contains("-:9000: error: cannot fit")
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = folder_with(&format!("{GOOD}\n").repeat(50_000));
    let mut child = start(folder.path(), "repair in.json");
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 1])
        .unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn the_input_is_replaced_only_if_nothing_is_lost() {
    let folder = folder_with(&format!("\u{feff}{GOOD}\r\n\r\n{GOOD}"));
    assert_eq!(
        run_in(
            folder.path(),
            "trim in.json --max-messages 1 -o in.json",
            ""
        )
        .0,
        0
    );
    assert_eq!(
        read(&folder, "in.json"),
        format!("\u{feff}{LAST}\r\n\r\n{LAST}")
    );

    for (second, code) in [(LOOP, 3), ("oops", 2)] {
        let content = format!("{GOOD}\n{second}\n");
        let folder = folder_with(&content);
        for input in ["in.json", "-"] {
            assert_eq!(
                run_in(
                    folder.path(),
                    &format!("trim {input} --max-messages 1 -o ./in.json"),
                    &content
                )
                .0,
                code
            );
            assert_eq!(read(&folder, "in.json"), content);
        }
        assert_eq!(
            run_in(
                folder.path(),
                "trim in.json --max-messages 1 -o out.json",
                ""
            )
            .0,
            code
        );
        assert_eq!(read(&folder, "out.json"), format!("{LAST}\n"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn a_report_never_replaces_a_request() {
    let folder = folder_with(GOOD);
    for command in ["check", "count", "cutoff --keep-messages 1"] {
        assert_eq!(
            run_in(folder.path(), &format!("{command} in.json -o in.json"), "").0,
            2
        );
        assert_eq!(read(&folder, "in.json"), GOOD);
    }
}

#[cfg(unix)]
#[test]
fn permissions_and_links_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder_with(GOOD);
    let (file, link) = (
        folder.path().join("in.json"),
        folder.path().join("link.json"),
    );
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("in.json", &link).unwrap();
    assert_eq!(
        run_in(
            folder.path(),
            "trim link.json --max-messages 1 -o link.json",
            ""
        )
        .0,
        0
    );
    assert!(link.is_symlink());
    assert_eq!(
        (
            read(&folder, "in.json"),
            fs::metadata(file).unwrap().permissions().mode() & 0o777
        ),
        (LAST.into(), 0o640)
    );
}

#[test]
fn before_is_one_history_for_all_or_one_for_each() {
    let whole = r#"[{"role":"user","content":"Go"},{"type":"reasoning","id":"rs_1","summary":[]},{"role":"assistant","id":"msg_1","content":"Gone"}]"#;
    let cut = whole.replace(r#"{"type":"reasoning","id":"rs_1","summary":[]},"#, "");
    for (before, code, lost) in [
        (whole.to_owned(), 1, 3),
        (format!("{whole}\n{cut}\n{whole}"), 1, 2),
        (format!("{whole}\n{cut}"), 2, 1),
    ] {
        let (found, stdout, _) = run_in(
            folder_with(&before).path(),
            "check - --before in.json",
            &format!("{cut}\n").repeat(3),
        );
        assert_eq!(
            (found, stdout.matches("reasoning-lost").count()),
            (code, lost)
        );
    }
}

#[test]
fn control_characters_in_a_request_stay_text() {
    let hostile = r"\u001b]0;x\u0007\r\n\u009b\u202e";
    for arguments in ["check -", "check - --json", "repair -"] {
        for input in [
            ORPHAN.replace("c1", hostile),
            ORPHAN.replace("\"tool\"", "\"\u{9b}\u{202e}\""),
        ] {
            let (_, stdout, stderr) = run(arguments, &input);
            let said = stdout + &stderr;
            assert!(
                said.contains(r"\u009b\u202e")
                    && said
                        .chars()
                        .all(|it| it == '\n' || it == ' ' || it.is_ascii_graphic()),
                "{said:?}"
            );
        }
    }
}

#[test]
fn every_listed_rule_can_be_allowed_and_denied() {
    let listed = run("list rules", "").1;
    let names: Vec<_> = listed
        .lines()
        .filter_map(|it| it.split(' ').next())
        .collect();
    assert!(names.contains(&"hang") && names.contains(&"stale-thinking"));
    for command in [
        "check -",
        "trim - --max-messages 9",
        "cutoff - --keep-messages 1",
        "repair -",
        "verify --cases 1",
    ] {
        for flag in ["--allow", "--deny"] {
            let (code, _, stderr) = run(&format!("{command} {flag} {}", names.join(",")), GOOD);
            assert!(code != 2, "{command} {flag}: {stderr}");
        }
    }
}
