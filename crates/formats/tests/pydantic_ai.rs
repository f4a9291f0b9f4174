//! What only Pydantic AI's messages have: a system prompt inside a request, and the framework's voice.

use serde_json::{Value, json};
use trimcheck_formats::core::Keep;
use trimcheck_formats::oracle::notation;
use trimcheck_formats::{
    Budget, CheckOptions, CutoffOptions, Document, Edited, Format, History, Settings, Tokenizer,
    TrimOptions, check, count, summarize, trim,
};

fn part(kind: &str, content: &str) -> Value {
    json!({ "part_kind": kind, "content": content })
}

fn request(parts: &[Value]) -> Value {
    json!({ "kind": "request", "parts": parts })
}

fn answer() -> Value {
    json!({ "kind": "response", "parts": [part("text", "Done")] })
}

fn calling() -> Value {
    json!({ "kind": "response", "parts": [{ "part_kind": "tool-call", "tool_name": "f", "tool_call_id": "c1" }] })
}

fn opening() -> Value {
    request(&[
        part("system-prompt", "Be brief"),
        part("user-prompt", "First"),
    ])
}

fn read<T>(messages: &[Value], then: impl FnOnce(&Document, &History) -> T) -> T {
    let document = Document::from_list(json!(messages).to_string()).unwrap();
    let history = document.history(&Settings::default()).unwrap();
    assert_eq!(history.format(), Format::PydanticAi);
    then(&document, &history)
}

fn edited(messages: &[Value], edit: impl FnOnce(&History) -> Edited) -> Vec<Value> {
    read(messages, |document, history| {
        serde_json::from_str(&document.render(&edit(history))).unwrap()
    })
}

fn tokens(messages: &[Value]) -> u64 {
    read(messages, |_, history| {
        count(history, &Tokenizer::Approx.into()).tokens
    })
}

#[test]
fn only_the_users_own_words_are_a_task() {
    let failed = json!({ "part_kind": "retry-prompt", "content": "No", "tool_name": "f", "tool_call_id": "c1" });
    let retry = json!({ "part_kind": "retry-prompt", "content": "No", "tool_name": null, "tool_call_id": "made_up" });
    let notice = part("instruction-delta", "Be kind");
    for (rest, expected) in [
        (vec![answer(), request(&[retry])], "H A +Sum"),
        (
            vec![answer(), request(std::slice::from_ref(&notice))],
            "H A Sum",
        ),
        (
            vec![calling(), request(&[failed.clone(), notice])],
            "H A(c1) T(c1)",
        ),
        (
            vec![calling(), request(&[failed, part("user-prompt", "Stop")])],
            "H A(c1) T(c1)+H",
        ),
    ] {
        read(&[vec![opening()], rest].concat(), |_, history| {
            assert_eq!(notation(&history.oracle_messages()), expected);
            assert_eq!(check(history, None, &CheckOptions::default()), []);
        });
    }
}

#[test]
fn the_system_prompt_outlives_its_request_and_takes_room() {
    let task = request(&[part("user-prompt", "Second")]);
    let messages = [opening(), answer(), task.clone()];
    let least = [request(&[part("system-prompt", "Be brief")]), task];
    let options = TrimOptions {
        counting: Tokenizer::Approx.into(),
        ..Default::default()
    };
    for (enough, too_little) in [
        (Budget::Messages(2), Budget::Messages(1)),
        (
            Budget::Tokens(tokens(&least)),
            Budget::Tokens(tokens(&least) - 1),
        ),
    ] {
        assert_eq!(
            edited(&messages, |it| trim(it, enough, &options).unwrap()),
            least
        );
        assert!(read(&messages, |_, it| trim(it, too_little, &options).is_err()));
    }
    let options = CutoffOptions::new(Keep::Messages(1));
    let summarized = edited(&messages, |it| summarize(it, "In short", &options).unwrap());
    assert_eq!((summarized.len(), &summarized[0]), (3, &opening()));
}

#[test]
fn instructions_count_once() {
    let with = |mut request: Value| {
        request["instructions"] = "Think. ".repeat(400).into();
        request
    };
    let once = tokens(&[opening(), answer(), with(opening())]);
    assert!(once > tokens(&[opening(), answer(), opening()]) + 700);
    assert_eq!(tokens(&[with(opening()), answer(), with(opening())]), once);
}
