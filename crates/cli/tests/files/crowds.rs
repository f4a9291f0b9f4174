//! Documents with very many violations, blocks or histories.

use serde_json::Value;

use crate::run;

fn many(item: &str, count: usize) -> String {
    vec![item; count].join(",")
}

#[test]
fn violations_that_are_streamed_read_as_a_few_do() {
    let orphan = "{\"role\":\"tool\",\"tool_call_id\":\"\u{202e}\u{feff}c\",\"content\":\"x\"}";
    let [few, crowd] = [2, 3_000].map(|count| format!("[{}]", many(orphan, count)));
    for flags in ["", " --json"] {
        let [few, crowd] = [&few, &crowd].map(|it| run(&format!("check -{flags}"), it));
        assert_eq!((few.0, crowd.0), (1, 1));
        assert_eq!(crowd.1.matches("orphan-result").count(), 3_000);
        assert!(!crowd.1.contains('\u{202e}'));
        let start = &few.1[..few.1.rfind("orphan-result").unwrap()];
        assert!(crowd.1.starts_with(start), "{start}");
    }
    let report: Value = serde_json::from_str(&run("check - --json", &crowd).1).unwrap();
    let indices = report["violations"].as_array().unwrap().iter();
    assert!(indices.map(|it| it["index"].as_u64().unwrap()).eq(0..3_000));
}

#[test]
fn thousands_of_histories_in_a_document_are_reported_and_written_in_order() {
    let history =
        |nth: usize, before: &str| format!(r#"[{before}{{"role":"user","content":"{nth}"}}]"#);
    let all = |before| (0..5_000).map(move |nth| history(nth, before));
    let orphan = r#"{"role":"tool","tool_call_id":"c","content":"x"},"#;
    for (open, between, close) in [("[", ",", "]"), ("", " ", "")] {
        let [broken, mended] = [orphan, ""]
            .map(|it| format!("{open}{}{close}", Vec::from_iter(all(it)).join(between)));
        let (code, output, notes) = run("repair -", &broken);
        assert_eq!((code, notes.lines().count()), (0, 5_000));
        assert!(output == mended);
        let (_, report, _) = run("check -", &broken);
        assert!(report.ends_with("5000 histories checked: 5000 errors, 0 warnings\n"));
    }
}

#[test]
fn what_is_packed_past_a_limit_is_refused_and_what_is_only_large_is_read() {
    let user = |blocks: String| format!(r#"[{{"role":"user","content":[{blocks}]}}]"#);
    let calls = |calls: String| format!(r#"[{{"role":"assistant","tool_calls":[{calls}]}}]"#);
    let untold = |padding: usize| format!(r#"{{"role":"user","name":"{}"}}"#, "a".repeat(padding));
    let list = |item: &str, count| format!("[{}]", many(item, count));
    let count = "count - --tokenizer approx";
    for (command, packed, limit, roomy) in [
        (
            count,
            user(many(r#""""#, 60_000)),
            "20,000 messages and blocks",
            user(many(r#""abcde""#, 60_000)),
        ),
        (
            count,
            calls(many("{}", 9_000)),
            "20,000 messages and blocks",
            calls(many(
                r#"{"id":"c","function":{"name":"f","arguments":""}}"#,
                9_000,
            )),
        ),
        (
            count,
            list("[]", 40_000),
            "20,000 histories",
            list(r#"[{"role":"user","content":""}]"#, 40_000),
        ),
        (
            "repair -",
            list(&untold(1), 200_001),
            "too many tiny",
            list(&untold(1), 30_000),
        ),
        (
            "repair -",
            list(r#"{"type":"tool"},{"type":"ai"}"#, 200_001),
            "too many tiny",
            list(
                r#"{"type":"tool","content":"a"},{"type":"ai","content":"a"}"#,
                90_000,
            ),
        ),
    ] {
        let (code, output, error) = run(command, &packed);
        assert!(
            code == 2 && output.is_empty() && error.contains(limit),
            "{error:.300}"
        );
        let (code, _, error) = run(command, &roomy);
        assert_eq!(code, 0, "{error:.300}");
    }
}

#[test]
fn a_result_of_a_hundred_thousand_digits_is_data() {
    let history = format!(
        r#"[{{"role":"user","content":"Go"}},{{"role":"assistant","tool_calls":[{{"id":"c","type":"function","function":{{"name":"f","arguments":"{{}}"}}}}]}},{{"role":"tool","tool_call_id":"c","content":[{}]}}]"#,
        many("7", 100_000)
    );
    let (code, report, error) = run("count - --json --tokenizer approx", &history);
    assert_eq!(code, 0, "{error}");
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(report["tokens"].as_u64() >= Some(50_000), "{report}");
}
