//! Files as people save them, formats told from the content, and refusals.

mod support;

use support::{list, output, request};
use trimcheck_formats::{Budget, Document, Format, Records, Settings, TrimOptions, trim};

/// For each document of a file, its line and number of messages, or its error.
fn read(bytes: &[u8], pointer: &str) -> Vec<String> {
    let mut found = Vec::new();
    for record in Records::new(bytes) {
        for document in record.unwrap().documents(pointer) {
            let described = document.and_then(|document| {
                Ok(format!(
                    "{} has {}",
                    document.line(),
                    document.history(&Settings::default())?.len()
                ))
            });
            found.push(described.unwrap_or_else(|error| error.to_string()));
        }
    }
    found
}

const ONE: &str = r#"[{"role":"user","content":"Hi"}]"#;
const PRETTY: &str = "[\n  {\"role\": \"user\", \"content\": \"Hi\"},\n  {\n    \"role\": \"user\", \"content\": \"Hi\"\n  }\n]";

#[test]
fn documents_are_found_however_the_file_is_laid_out() {
    let message = &ONE[1..ONE.len() - 1];
    for (file, expected) in [
        (
            format!("\u{feff}{ONE}\r\n\r\n  {ONE}\r\n\u{feff}{ONE}"),
            &["1 has 1", "3 has 1", "4 has 1"][..],
        ),
        (
            format!("\n\n{PRETTY}\n{PRETTY}{ONE} {ONE}\n\n"),
            &["3 has 2", "9 has 2", "14 has 1", "14 has 1"],
        ),
        (format!("[{message},\n{message}\n,{message}]"), &["1 has 3"]),
        (format!("[\n{message},\n{message}\n]"), &["1 has 2"]),
        (
            format!("{ONE}\n[{message},\n{ONE}\nnot json\n{ONE}\n[{{\"ro"),
            &[
                "1 has 1",
                "2:33: the JSON ends too soon",
                "3 has 1",
                "4:1: expected a JSON value",
                "5 has 1",
                "6:6: the JSON ends too soon",
            ],
        ),
        (PRETTY.replace("},", "}"), &["3:3: expected `,` or `]`"]),
        ("[\"é\", é]".into(), &["1:7: expected a JSON value"]),
        (
            format!("// Saved\n{ONE}"),
            &["1:1: JSON allows no comments", "2 has 1"],
        ),
        (
            format!("```json\n{PRETTY}\n```"),
            &["1:1: a Markdown fence is not JSON"],
        ),
        (" \n\n".into(), &[]),
    ] {
        assert_eq!(read(file.as_bytes(), ""), expected, "{file}");
    }
}

#[test]
fn a_broken_line_never_swallows_a_good_one() {
    let starts = (1..ONE.len()).map(|cut| &ONE[..cut]);
    let ends = (1..ONE.len()).map(|cut| &ONE[cut..]);
    let pieces: Vec<&str> = starts.chain(ends).chain(["{", "oops", ""]).collect();
    for before in &pieces {
        for after in &pieces {
            // Between two lone brackets, a line is an element of one document.
            if ["[", "{"].contains(before) && *after == "]" {
                continue;
            }
            let file = format!("{ONE}\n{before}\n{ONE}\n{after}\n{ONE}\n");
            let is_json =
                serde_json::from_str::<serde_json::Value>(&format!("{before}{ONE}{after}")).is_ok();
            let mut found = read(file.as_bytes(), "");
            found.retain(|it| it.ends_with(" has 1"));
            assert!(
                is_json || found == ["1 has 1", "3 has 1", "5 has 1"],
                "{file}{found:?}"
            );
        }
    }
    let cut_short = &PRETTY[..PRETTY.len() - 6];
    assert_eq!(
        read(format!("{cut_short}\n{ONE}").as_bytes(), ""),
        ["4:36: the JSON ends too soon", "5 has 1"]
    );
}

#[test]
fn a_document_that_was_cut_short_never_swallows_a_pretty_one() {
    for whole in [PRETTY, ONE] {
        for cut_short in (1..whole.len()).map(|cut| &whole[..cut]) {
            let file = format!("{PRETTY}\n{cut_short}\n{PRETTY}\n{PRETTY}");
            let next = 8 + cut_short.matches('\n').count();
            let found = read(file.as_bytes(), "");
            assert_eq!(found.len(), 4, "{file}{found:?}");
            assert!(!found[1].contains(" has "), "{file}{found:?}");
            assert_eq!(
                [&found[0], &found[2], &found[3]],
                [1, next, next + 6]
                    .map(|it| format!("{it} has 2"))
                    .each_ref()
            );
        }
    }
    let unindented = PRETTY.replace("  ", "");
    assert_eq!(read(unindented.as_bytes(), ""), ["1 has 2"]);
}

#[test]
fn utf16_is_read_and_other_encodings_are_refused() {
    let utf16: Vec<u8> = format!("\u{feff}{PRETTY}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(read(&utf16, ""), ["1 has 2"]);
    assert_eq!(
        read(&[b"[\"caf\xe9\"]\n", ONE.as_bytes()].concat(), ""),
        ["1:6: the text is not UTF-8", "2 has 1"]
    );
}

#[test]
fn envelopes_are_opened() {
    let body = format!(r#"{{"messages":{ONE}}}"#);
    let string = serde_json::to_string(&body).unwrap();
    for (file, pointer) in [
        (format!(r#"{{"custom_id":"1","body":{body}}}"#), ""),
        (format!(r#"{{"params":{string}}}"#), ""),
        (
            format!(r#"{{"log":[0,{{"a/b":{string}}}]}}"#),
            "/log/1/a~1b",
        ),
        (format!(r#"{{"log":{string}}}"#), "/log/messages"),
        (format!(r#"{{"messages":[],"history":{ONE}}}"#), "/history"),
        (r#"{"input":"Hi"}"#.into(), ""),
    ] {
        assert_eq!(read(file.as_bytes(), pointer), ["1 has 1"], "{file}");
    }
    let logged = serde_json::json!({ "input": PRETTY }).to_string();
    assert_eq!(read(logged.as_bytes(), "/input"), ["1 has 2"]);
    assert_eq!(
        read(body.as_bytes(), "/log"),
        [r#"1:1: nothing is at /log: "log" is not there"#]
    );
}

#[test]
fn a_trim_leaves_every_other_byte_alone() {
    let last = |request: &str| {
        output(request, &Settings::default(), |history| {
            trim(history, Budget::Messages(1), &TrimOptions::default())
        })
    };
    let (old, new) = (
        r#"{"role":"user","content":"é"}"#,
        r#"{ "content":"\u00e9\/", "role":"user", "n":1.0e0 }"#,
    );
    let around = |list: String| {
        format!(
            "\u{feff}{{\"z\":1e400,\r\n \"messages\": [\r\n\t{list}\r\n ], \"a\":\"\\ud83d\"}}\r\n"
        )
    };
    assert_eq!(
        last(&around(format!("{old},\r\n\t{new}"))),
        around(new.into())
    );
    let escaped = |list: &str| {
        format!(
            r#"{{"body":"\u007b\"k\":\"\ud83d\ude00\/\",\"messages\":[{}]}}"}}"#,
            list.replace('\\', r"\\").replace('"', r"\u0022")
        )
    };
    assert_eq!(last(&escaped(&format!("{old},{new}"))), escaped(new));
}

fn detected(request: &str) -> Result<Format, String> {
    let document = Document::parse(request).map_err(|error| error.cause)?;
    document
        .history(&Settings::default())
        .map(|history| history.format())
        .map_err(|error| error.cause)
}

#[test]
fn a_call_or_a_result_alone_gives_the_format_away() {
    for format in Format::ALL {
        for history in ["H A H A(c1)", "T(c1) H"] {
            assert_eq!(detected(&list(format, history)), Ok(format));
            assert_eq!(
                detected(&request(format, r#""system":"Be brief""#, history)),
                Ok(format)
            );
        }
    }
}

#[test]
fn for_text_alone_the_body_decides() {
    for (fields, format) in [
        (r#""model":"gpt-4o","messages""#, Format::OpenAiChat),
        (r#""model":"claude-opus-5","messages""#, Format::Anthropic),
        (
            r#""model":"anthropic/claude-opus-5","messages""#,
            Format::OpenAiChat,
        ),
        (r#""system":"Be brief","messages""#, Format::Anthropic),
        (r#""input""#, Format::OpenAiResponses),
    ] {
        assert_eq!(detected(&format!("{{{fields}:{ONE}}}")), Ok(format));
    }
}

#[test]
fn no_format_passes_anothers_calls_unread() {
    for (written, read) in Format::ALL
        .into_iter()
        .flat_map(|written| Format::ALL.map(|read| (written, read)))
    {
        // LangChain takes OpenAI's dicts as its own.
        if written != read && (written, read) != (Format::OpenAiChat, Format::LangChain) {
            for history in ["A(c1)", "T(c1)", "T(c1)+H"] {
                let request = list(written, history);
                assert!(
                    Document::parse(&request)
                        .unwrap()
                        .history(&read.into())
                        .is_err(),
                    "{request} as {read}"
                );
            }
        }
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (request, name) in [
        (
            r#"[{"id":"1","role":"user","parts":[{"type":"text","text":"Hi"}]}]"#,
            "UIMessage",
        ),
        (
            r#"[{"role":"assistant","content":"Hi","parts":[{"type":"tool-invocation"}]}]"#,
            "UIMessage",
        ),
        (
            r#"[{"role":"assistant","content":"Hi","toolInvocations":[{"state":"call"}]}]"#,
            "UIMessage",
        ),
        (
            r#"{"input":[{"type":"function_result","call_id":"1"}]}"#,
            "Gemini Interactions",
        ),
        (
            r#"{"input":"Hi","previous_interaction_id":"1"}"#,
            "Gemini Interactions",
        ),
        (
            r#"[{"messages":[]},{"messages":[]}]"#,
            "expected one history, found 2",
        ),
        (
            r#"[{"role":"user","content":"Hi"},{"messages":[]}]"#,
            "a whole history",
        ),
        (
            r#"{"input":[{"role":"model","content":"Hi"}]}"#,
            "Gemini Interactions",
        ),
        (
            r#"{"model":"gpt-4o","messages":[{"role":"model","content":"Hi"}]}"#,
            r#"unknown role "model""#,
        ),
        (
            r#"[{"type":"function_call","callId":"1","name":"f","arguments":"{}"},{"type":"function_call_result","callId":"1"}]"#,
            "OpenAI Agents SDK",
        ),
        (
            r#"[{"type":"computer_call_result","callId":"1"}]"#,
            "OpenAI Agents SDK",
        ),
        (
            r#"[["system","Be brief"],["human","Hi"]]"#,
            "LangChain tuples",
        ),
        (
            r#"{"seq":1,"message":{"role":"user","content":"Hi"}}"#,
            "jq -c '.message // empty'",
        ),
        (r#"[{"from":"human","value":"Hi"}]"#, "ShareGPT"),
        (r#"{"message":"Hi","chat_history":[]}"#, "Cohere"),
        (
            r#"{"role":"user","content":"Hi"}"#,
            "one message, not a history",
        ),
        (
            r#"[{"role":"user","content":"Hi"},null]"#,
            "message 1 is null",
        ),
        (
            r#"[{"role":"robot","content":"Hi"}]"#,
            r#"message 0 has the unknown role "robot""#,
        ),
    ] {
        let refusal = detected(request).unwrap_err();
        assert!(refusal.contains(name), "{refusal}");
    }
}

#[test]
fn text_is_measured_without_arguments_or_thinking() {
    for format in Format::ALL {
        let request = list(format, "H ~A(c1) A T(c1)");
        let messages: Vec<&serde_json::value::RawValue> = serde_json::from_str(&request).unwrap();
        let document =
            Document::from_messages(&messages.iter().map(|raw| raw.get()).collect::<Vec<_>>())
                .unwrap();
        let history = document.history(&format.into()).unwrap();
        assert_eq!(
            [0, 1, 2, 3].map(|index| history.text_chars(index)),
            [11, 0, 191, 11],
            "{format}"
        );
    }
}

#[test]
fn under_a_star_a_request_is_read_or_refused() {
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    let with = |list: &str| format!(r#"{{"messages":{list}}}"#);
    let in_base64 = "eyJtZXNzYWdlcyI6W119";
    for (request, words) in [
        (with(&quoted(ONE)), "1 has 1"),
        (format!(r#"{{"input":{}}}"#, quoted(ONE)), "1 has 1"),
        (with(&format!("[{ONE}]")), "holds whole histories"),
        (with(&quoted("[{'role': 'user'}]")), "is not JSON"),
        (with(&quoted("<omitted>")), "is not JSON"),
        (with(r#"{"0":{"role":"user"}}"#), "found an object"),
        (with(r#"[{"speaker":"me"}]"#), "message 0"),
        (r#"{"input":[{"speaker":"me"}]}"#.into(), "message 0"),
        (r#"[["human","Hi"]]"#.into(), "LangChain tuples"),
        (quoted("{'messages': []}"), "is not JSON"),
        (quoted(&ONE[..20]), "is not JSON"),
        (quoted(in_base64), "is in base64"),
        (format!(r#"{{"json":{}}}"#, with(ONE)), "found no list"),
        (
            r#"{"method":"POST","url":"https://example.com/v1/chat/completions"}"#.into(),
            "found no list",
        ),
    ] {
        let found = read(format!(r#"{{"runs":[{request}]}}"#).as_bytes(), "/runs/*");
        assert!(
            found.len() == 1 && found[0].contains(words),
            "{request}: {found:?}"
        );
    }
    for other in [
        r#"{"model":"e","input":[[1,2],[3]]}"#,
        r#"{"model":"c","prompt":["Once"]}"#,
        r#"{"messages":3}"#,
        r#"{"choices":[{"message":{"role":"assistant","content":"Hi"}}]}"#,
        r#"{"method":"OPTIONS","url":"https://example.com/v1/chat/completions"}"#,
    ] {
        let found = read(format!(r#"{{"runs":[{other}]}}"#).as_bytes(), "/runs/*");
        assert!(found.is_empty(), "{other}: {found:?}");
    }
}

#[test]
fn a_url_names_the_model() {
    for (path, model) in [
        (
            "v1beta/models/gemini-3-pro:generateContent?key=a:b",
            Some("gemini-3-pro"),
        ),
        (
            "v1/publishers/anthropic/models/claude-opus-4@1:rawPredict",
            Some("claude-opus-4@1"),
        ),
        (
            "model/us.amazon.nova-pro-v1%3A0/converse",
            Some("us.amazon.nova-pro-v1:0"),
        ),
        ("v1/chat/completions", None),
    ] {
        let text = format!(r#"{{"messages":{ONE}}}"#);
        let posted = serde_json::json!({"mimeType": "application/json", "text": text});
        let request = serde_json::json!({"method": "POST", "url": format!("https://example.com/{path}"), "postData": posted});
        let har = serde_json::json!({"log": {"entries": [{"request": request}]}}).to_string();
        assert_eq!(Document::parse(&har).unwrap().model(), model);
    }
}
