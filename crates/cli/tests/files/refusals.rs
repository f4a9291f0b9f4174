//! What is not read is named, and named once.

use std::fs;

use crate::{GOOD, LOOP, ORPHAN, folder_with, run, run_in};

#[test]
fn a_file_of_another_kind_gets_one_message() {
    let share_gpt = r#"{"conversations":[{"from":"human","value":"Hi"}]}"#;
    for (lines, name) in [
        (
            &[
                r#"{"type":"mode","sessionId":"s"}"#,
                r#"{"type":"system","parentUuid":null,"content":"Hi"}"#,
                r#"{"type":"user","parentUuid":"a","message":{"role":"user","content":"Hi"}}"#,
            ][..],
            "a Claude Code session log",
        ),
        (
            &[
                r#"{"type":"session_meta","payload":{"id":"s"}}"#,
                r#"{"type":"response_item","payload":{"type":"message","role":"user","content":[]}}"#,
            ],
            "a Codex session log",
        ),
        (
            &[
                r#"{"sessionId":"s","projectHash":"p"}"#,
                r#"{"type":"user","content":"Hi"}"#,
            ],
            "Gemini CLI",
        ),
        (
            &[r#"{"sessionId":"s","projectHash":"p","messages":[{"type":"user"}]}"#],
            "Gemini CLI",
        ),
        (&[r#"{"type":"session.start","data":{}}"#], "Copilot CLI"),
        (&[r#"{"resourceSpans":[]}"#], "OpenTelemetry"),
        (
            &[r#"{"name":"chat","context":{"trace_id":"0x1"},"attributes":{}}"#],
            "OpenTelemetry",
        ),
        (
            &[r#"[{"traceId":"1","attributes":[]},{"traceId":"1","attributes":[]}]"#],
            "OpenTelemetry",
        ),
        (
            &[r#"[{"role":"user","parts":[{"type":"text","content":"Hi"}]}]"#],
            "OpenTelemetry",
        ),
        (&[share_gpt], "ShareGPT"),
        (&[&format!("[{share_gpt},{share_gpt}]")], "ShareGPT"),
        (&[r#"[{"from":"human","value":"Hi"}]"#], "ShareGPT"),
        (
            &[r#"{"instruction":"Add","input":"1, 2","output":"3"}"#],
            "Alpaca",
        ),
        (&["[{'role': 'user', 'content': None}]"], "a Python repr"),
        (&["[HumanMessage(content='Hi')]"], "a Python repr"),
    ] {
        for times in [1, 2000] {
            let (code, stdout, stderr) = run("repair -", &(lines.join("\n") + "\n").repeat(times));
            assert!(
                code == 2
                    && stdout.is_empty()
                    && stderr.lines().count() == 1
                    && stderr.contains(name),
                "{name}: {stderr}"
            );
        }
    }
}

#[test]
fn a_binary_file_is_named_even_if_it_has_json_in_it() {
    for (start, name) in [
        (&b"\x1f\x8b\x08\0"[..], "gzip"),
        (b"PK\x03\x04\x14\0", "ZIP"),
        (b"\x28\xb5\x2f\xfd", "Zstandard"),
        (b"PAR1\x15\0", "Parquet"),
        (b"SQLite format 3\0", "SQLite"),
    ] {
        let folder = folder_with("");
        let content = [start, format!("\n{GOOD}\n\u{1}}}\n").repeat(50).as_bytes()].concat();
        fs::write(folder.path().join("in.json"), content).unwrap();
        let (code, stdout, stderr) = run_in(folder.path(), "check in.json", "");
        assert!(
            code == 2 && stdout.is_empty() && stderr.lines().count() == 1 && stderr.contains(name),
            "{stderr}"
        );
    }
}

#[test]
fn a_second_list_of_messages_is_never_passed_unread() {
    for (row, name, pointer) in [
        (
            format!(r#"{{"prompt":{GOOD},"completion":{ORPHAN}}}"#),
            "TRL prompt-completion",
            "/prompt",
        ),
        (
            format!(r#"{{"prompt":{GOOD},"chosen":{{"role":"assistant","content":"Hi"}}}}"#),
            "TRL preference",
            "/prompt",
        ),
        (
            format!(r#"{{"chosen":{GOOD},"rejected":{ORPHAN}}}"#),
            "`chosen` and `rejected`",
            "/chosen",
        ),
        (
            format!(r#"{{"input":{{"messages":{GOOD}}},"preferred_output":{ORPHAN}}}"#),
            "OpenAI preference",
            "/input",
        ),
        (
            format!(r#"{{"body":{{"history":{ORPHAN},"messages":{GOOD}}}}}"#),
            "`messages` and `history`",
            "/body/messages",
        ),
        (
            format!(r#"{{"input":"Hi","history":{GOOD}}}"#),
            "`history`",
            "/history",
        ),
        (
            format!(r#"[{{"messages":{GOOD},"input":{ORPHAN}}}]"#),
            "`messages` and `input`",
            "/*/messages",
        ),
    ] {
        let (code, _, stderr) = run("check -", &row);
        let advice = format!("--pointer {pointer} ");
        assert!(
            code == 2 && stderr.contains(name) && stderr.replace('\'', "").contains(&advice),
            "{stderr}"
        );
        assert_eq!(
            run(&format!("check - --pointer {pointer}"), &row).0,
            0,
            "{row}"
        );
    }
    let not_messages = r#""system":[{"role":"system","content":"Hi"}],"members":[{"role":"admin"}],"context_management":[{"type":"compaction"}]"#;
    assert_eq!(
        run(
            "check -",
            &format!(r#"{{{not_messages},"messages":{GOOD}}}"#)
        )
        .0,
        0
    );
}

#[test]
fn one_cause_on_many_lines_is_summed_up() {
    let input =
        "[7]\n".repeat(3000) + &format!("{GOOD}\n[7]\n[1,]\n") + &format!("{LOOP}\n").repeat(20);
    let (code, _, stderr) = run("trim - --max-messages 2", &input);
    let errors: Vec<_> = stderr.lines().filter(|it| it.contains("error")).collect();
    assert_eq!((code, errors.len()), (2, 32));
    assert!(errors[10].starts_with("-:3003:4: error"));
    assert!(
        errors[30].starts_with("-:3023: error: cannot fit")
            && errors[31].starts_with("-:11:2: error: message 0 is a number")
            && errors[31].ends_with("(and 2990 more like it, on lines 12-3000, 3002)"),
        "{stderr}"
    );
}

#[test]
fn advice_names_the_flag_that_helps() {
    let answered = r#"[{"role":"user","content":"One"},{"role":"assistant","content":"Two"}]"#;
    let nested = format!(r#"{{"inputs":{{"messages":[{GOOD}]}}}}"#);
    for (command, input, advice, cure) in [
        (
            "check - --pointer /inputs",
            &*nested,
            "--pointer /inputs/messages ",
            "check - --pointer /inputs/messages",
        ),
        (
            "repair - --model claude-opus-4-6",
            answered,
            "--end-on human,tool",
            "repair - --model claude-opus-4-6 --end-on human,tool",
        ),
        (
            "check - --format anthropic",
            &format!("{answered}\n{answered}"),
            "--model",
            "check - --model claude-opus-4-1",
        ),
        (
            &format!(
                "cutoff - --keep-messages 1 --max-tokens 60 --summary {}",
                "a,".repeat(99)
            ),
            &GOOD.replace("One", &"One ".repeat(99)),
            "the summary may be too long",
            "cutoff - --keep-messages 1 --max-tokens 60 --summary a",
        ),
    ] {
        let stderr = run(command, input).2;
        assert_eq!(stderr.matches(advice).count(), 1, "{command}: {stderr}");
        let (code, _, stderr) = run(cure, input);
        assert!(code == 0 && !stderr.contains(advice), "{cure}: {stderr}");
    }
}
