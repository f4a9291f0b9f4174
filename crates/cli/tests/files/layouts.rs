//! Arrays of histories, a message on each line, `*` and HAR files, in every command.

use serde_json::{Value, json};

use crate::{GOOD, LAST, LOOP, ORPHAN, folder_with, run, run_in};

/// Writes a file around two histories.
type Wrap = fn(&str, &str) -> String;

fn body(list: &str) -> String {
    format!(r#"{{"model":"m", "messages": {list}}}"#)
}

fn har(first: &str, second: &str) -> String {
    let post = |text: &str| json!({"request": {"postData": {"mimeType": "application/json", "params": [], "text": text}}});
    let entries = [
        json!({"request": {"method": "GET"}}),
        post(&body(first)),
        post("a=1&b=2"),
        post(r#"[{"event": "click"}]"#),
        post(r#"{"model": "e", "input": ["a", "b"]}"#),
        post(r#"{"model": "e", "input": "a", "encoding_format": "base64"}"#),
        post(r#"{"method": "ping", "params": []}"#),
        post(&body(second)),
    ];
    json!({"log": {"entries": entries}}).to_string()
}

/// The flags that each layout needs, and the pointer to its second history.
const LAYOUTS: &[(Wrap, &str, &str)] = &[
    (|a, b| format!("[{a} ,{b}]"), "", "/1"),
    (
        |a, b| format!("[\r\n\t{},\r\n\t{}\r\n]\r\n", body(a), body(b)),
        "",
        "/1",
    ),
    (
        |a, b| {
            format!(
                r#"[{{"body":{}}},{{"params":{}}}]"#,
                body(a),
                json!(body(b))
            )
        },
        "",
        "/1/params",
    ),
    (
        |a, b| format!(r#"{{"x":{{"h":{a}}},"n":1.0,"y/z":{{"h":{b}}}}}"#),
        " --pointer /*/h",
        "/y~1z/h",
    ),
    (
        |a, b| format!("{{\"r\":[[{a}]]}}\n{{\"r\":[]}}\n{{\"r\":[[],[{b}]]}}\n"),
        " --pointer /r/*/*",
        "/r/1/0",
    ),
    (
        |a, b| json!({"s": json!({"t": format!("[{a},\n{b}]")}).to_string()}).to_string(),
        " --pointer /s/t/*",
        "/s/t/1",
    ),
    (
        |a, b| json!([{"messages": a}, {"messages": b}]).to_string(),
        "",
        "/1/messages",
    ),
    (har, "", "/log/entries/7/request/postData/text"),
    (
        har,
        " --pointer /log/entries/*/request/postData/text",
        "/log/entries/7/request/postData/text",
    ),
];

#[test]
fn each_history_is_edited_where_it_lies() {
    let summarize = "cutoff - --keep-messages 1 --summary Earlier";
    let summarized = run(summarize, GOOD).1;
    for (wrap, flags, _) in LAYOUTS {
        for (command, input, expected) in [
            (
                "trim - --max-messages 1",
                wrap(GOOD, GOOD),
                wrap(LAST, LAST),
            ),
            ("repair -", wrap(GOOD, ORPHAN), wrap(GOOD, LAST)),
            (summarize, wrap(GOOD, GOOD), wrap(&summarized, &summarized)),
        ] {
            let (code, stdout, stderr) = run(&format!("{command}{flags}"), &input);
            assert_eq!((code, stdout), (0, expected), "{command}{flags}: {stderr}");
        }
    }
}

#[test]
fn reports_say_which_history_they_mean() {
    for (wrap, flags, pointer) in LAYOUTS {
        let input = wrap(GOOD, ORPHAN);
        let (code, report, _) = run(&format!("check -{flags}"), &input);
        assert!(
            code == 1
                && report.contains(&format!(": {pointer}: error[orphan-result] at 0"))
                && report.contains("2 histories checked"),
            "{input}\n{report}"
        );
        for command in [
            "check -",
            "count - --tokenizer approx",
            "cutoff - --keep-messages 1",
            "repair -",
        ] {
            let (_, stdout, stderr) = run(&format!("{command} --json{flags}"), &input);
            let lines = if command == "repair -" {
                stderr
            } else {
                stdout
            };
            let second: Value = serde_json::from_str(lines.lines().nth(1).unwrap()).unwrap();
            assert_eq!(second["pointer"], *pointer, "{command}");
        }
    }
    let pretty = run("check -", &format!("[\n  {GOOD},\n  {ORPHAN}\n]")).1;
    assert!(pretty.starts_with("-:3: /1: error"), "{pretty}");
    let side_by_side = run("check -", &format!("{LAST} {ORPHAN}")).1;
    assert!(side_by_side.starts_with("-:1:37: error"), "{side_by_side}");
}

#[test]
fn a_refused_history_stays_among_the_others() {
    let (code, stdout, stderr) = run("trim - --max-messages 1", &format!("[{LOOP},{GOOD}]"));
    assert_eq!((code, stdout), (3, format!("[{LOOP},{LAST}]")));
    assert!(
        stderr.contains("-:1: /0: error: cannot fit")
            && stderr.contains("1 refused history is left unedited")
    );
}

#[test]
fn nothing_is_passed_over_in_silence() {
    let cut_short = har(GOOD, &GOOD[..40]);
    let array = format!(r#"[{GOOD},{{"id":1}}]"#);
    for (arguments, input, code, words) in [
        ("check -", &*har(GOOD, GOOD), 0, "passed over 6 entries"),
        (
            "check -",
            &cut_short,
            2,
            "/log/entries/7/request/postData/text: error: a string",
        ),
        (
            "check -",
            r#"{"log":{"entries":[{"request":{}}]}}"#,
            2,
            "no chat request among 1 entry",
        ),
        (
            "repair - --pointer /*/typo",
            &array,
            2,
            "no chat request among 2 entries",
        ),
        (
            "check - --pointer /r/*",
            r#"{"r":[]}"#,
            2,
            "no chat request",
        ),
        (
            "check - --pointer /typo/*",
            r#"{"r":[]}"#,
            2,
            r#""typo" is not there"#,
        ),
        ("check -", &array, 2, "/1: error: found no list"),
    ] {
        let (found, _, stderr) = run(arguments, input);
        assert!(
            found == code && stderr.contains(words),
            "{arguments}: {found} {stderr}"
        );
    }
}

#[test]
fn a_message_on_each_line_is_one_history() {
    let user = r#"{"role":"user","content":"Go"}"#;
    for (messages, format) in [
        (
            [
                r#"{"role":"tool","tool_call_id":"c1","content":"Lost"}"#,
                user,
            ],
            "openai-chat",
        ),
        (
            [
                r#"{"type":"function_call_output","call_id":"c1","output":"Lost"}"#,
                user,
            ],
            "openai-responses",
        ),
        (
            [
                r#"{"type":"tool","data":{"tool_call_id":"c1","content":"Lost"}}"#,
                r#"{"type":"human","data":{"content":"Go"}}"#,
            ],
            "langchain",
        ),
    ] {
        for end in ["\n", "\r\n", "\n\n", " "] {
            let input = messages.join(end) + end;
            let (code, report, _) = run("check - --json", &input);
            let report: Value = serde_json::from_str(&report).unwrap();
            assert_eq!(
                (code, &report["format"], &report["violations"][0]["rule"]),
                (1, &json!(format), &json!("orphan-result"))
            );
            let repaired = run("repair -", &input).1;
            assert_eq!(repaired, format!("{}{end}", messages[1]));
            assert_eq!(run("check -", &repaired).0, 0);
        }
    }
}

#[test]
fn a_new_message_gets_a_line_of_its_own() {
    let call = r#"{"type":"custom_tool_call","call_id":"c1","name":"f","input":"x"}"#;
    let (code, stdout, _) = run("repair -", &format!("{call}\r\n"));
    let lines: Vec<_> = stdout.split_terminator("\r\n").collect();
    assert_eq!((code, lines.len(), lines[0]), (0, 2, call));
    assert_eq!(
        serde_json::from_str::<Value>(lines[1]).unwrap()["call_id"],
        "c1"
    );
}

#[test]
fn a_history_of_lines_is_read_whole_or_not_at_all() {
    let user = r#"{"role":"user","content":"Go"}"#;
    for (input, place) in [
        (
            format!("{user}\n{{\"role\":\"us\n{user}\n"),
            "-:2:12: error",
        ),
        (format!("nt\":\"Go\"}}\n{user}\n{user}\n"), "-:1:1: error"),
        (
            format!("{{\"saved\":1}}\n{user}\n"),
            "-:1:1: error: message 0",
        ),
    ] {
        let (code, stdout, stderr) = run("repair -", &input);
        assert!(
            code == 2
                && stdout.is_empty()
                && stderr.starts_with(place)
                && stderr.lines().count() == 1,
            "{stderr}"
        );
    }
    let (code, stdout, _) = run("repair -", &format!("{user}\n{GOOD}\n"));
    assert_eq!((code, stdout), (2, format!("{GOOD}\n")));
}

#[test]
fn before_pairs_the_histories_of_two_arrays() {
    let whole = r#"[{"role":"user","content":"Go"},{"type":"reasoning","id":"rs_1","summary":[]},{"role":"assistant","id":"msg_1","content":"Gone"}]"#;
    let cut = whole.replace(r#"{"type":"reasoning","id":"rs_1","summary":[]},"#, "");
    let (array, lines) = (format!("[{cut},{cut}]"), format!("{cut}\n{cut}"));
    for (before, after, code, lost) in [
        (whole.to_owned(), &array, 1, 2),
        (format!("[{cut},{whole}]"), &array, 1, 1),
        (format!("[{cut},{whole}]"), &lines, 2, 0),
    ] {
        let (found, stdout, _) = run_in(
            folder_with(&before).path(),
            "check - --before in.json",
            after,
        );
        assert_eq!(
            (found, stdout.matches("reasoning-lost").count()),
            (code, lost)
        );
    }
}
