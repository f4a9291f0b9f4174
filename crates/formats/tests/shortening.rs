//! What `--shorten` keeps of a message that is too large.

mod support;

use support::{list, output, shape};
use trimcheck_formats::Format::{self, Gemini, OpenAiChat};
use trimcheck_formats::{Budget, Document, TrimOptions, count, trim};

fn shortened(format: Format, request: &str, budget: u64) -> String {
    let options = TrimOptions {
        shorten: true,
        ..TrimOptions::default()
    };
    let shortened = output(request, &format.into(), |history| {
        trim(history, Budget::Tokens(budget), &options)
    });
    let tokens = count(
        &Document::parse(&shortened)
            .unwrap()
            .history(&format.into())
            .unwrap(),
        &options.counting,
    )
    .tokens;
    assert!(
        (budget * 9 / 10..=budget).contains(&tokens),
        "{format}: {tokens} of {budget}"
    );
    shortened
}

#[test]
fn a_large_result_is_shortened_before_turns_are_dropped() {
    for format in Format::ALL {
        let crowded = list(format, "H A H A(c1) T(c1) A H")
            .replace("Message 4.", &"日本語 😀 row ".repeat(3000));
        let output = shortened(format, &crowded, 1000);
        assert_eq!(shape(&output, &format.into()), "H A H A(c1) T(c1) A H");
        assert_eq!(output.matches("characters cut]").count(), 1);
    }
}

#[test]
fn shortened_arguments_keep_their_schema() {
    let heavy = list(OpenAiChat, "H A(c1) T(c1)").replace(
        r#"\"x\""#,
        &format!(r#"\"{}\",\"n\":7"#, r"line\\n".repeat(4000)),
    );
    let output: serde_json::Value =
        serde_json::from_str(&shortened(OpenAiChat, &heavy, 400)).unwrap();
    let arguments: serde_json::Value = serde_json::from_str(
        output[1]["tool_calls"][0]["function"]["arguments"]
            .as_str()
            .unwrap(),
    )
    .unwrap();
    assert_eq!(arguments["n"], 7);
    assert!(arguments["q"].as_str().unwrap().starts_with("line\nline\n"));
}

#[test]
fn a_structured_result_without_long_strings_is_cut_as_a_whole() {
    let rows = list(Gemini, "H f =f")
        .replace(r#"{"n":1}"#, &format!(r#"{{"n":{:?}}}"#, vec![12345; 5000]));
    assert!(shortened(Gemini, &rows, 300).contains(r#""response":{"shortened":"{\"n\":[12345,"#));
}

#[test]
fn a_shortened_text_keeps_both_its_ends() {
    let long = list(OpenAiChat, "S H A H")
        .replace("Message 1.", &format!("Start {}end", "word ".repeat(2000)));
    let output = shortened(OpenAiChat, &long, 300);
    assert_eq!(shape(&output, &OpenAiChat.into()), "S H A H");
    assert!(
        ["Start word", "characters cut]", "word end Lorem"]
            .iter()
            .all(|it| output.contains(it))
    );
}
