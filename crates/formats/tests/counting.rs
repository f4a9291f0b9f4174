//! What counts, and what does not.

mod support;

use base64::Engine;
use support::{list, request, settings};
use trimcheck_formats::Format::{self, Anthropic, Gemini, LangChain, OpenAiChat, OpenAiResponses};
use trimcheck_formats::{Count, Counting, Document, count};

fn counted(format: Format, model: &str, request: &str) -> Count {
    count(
        &Document::parse(request)
            .unwrap()
            .history(&settings(format, model))
            .unwrap(),
        &Counting::default(),
    )
}

#[cfg(feature = "bpe")]
#[test]
fn text_for_openai_follows_the_documented_formula() {
    let request = r#"[{"role":"system","content":"Hello world"},{"role":"user","name":"ann","content":"お誕生日おめでとう"}]"#;
    // The Japanese takes 8 tokens of o200k_base and 9 of cl100k_base.
    for (model, japanese) in [
        ("gpt-4o", 8),
        ("gpt-4.1", 8),
        ("gpt-4-0613", 9),
        ("gpt-3.5-turbo", 9),
    ] {
        let count = counted(OpenAiChat, model, request);
        assert_eq!(
            (count.messages, count.overhead, count.is_estimate),
            (vec![4 + 2, 4 + 2 + japanese], 3, false),
            "{model}"
        );
    }
    assert!(counted(OpenAiChat, "mistral-large-latest", request).is_estimate);
}

#[test]
fn arguments_results_tools_and_the_system_prompt_count() {
    let long = "many words ".repeat(500);
    for format in Format::ALL {
        let (system, tools) = match format {
            OpenAiResponses => (
                r#""instructions":"SYSTEM""#,
                r#""tools":[{"description":"TOOL"}]"#,
            ),
            Gemini => (
                r#""systemInstruction":{"parts":[{"text":"SYSTEM"}]}"#,
                r#""tools":[{"functionDeclarations":[{"description":"TOOL"}]}]"#,
            ),
            Format::Bedrock => (
                r#""system":[{"text":"SYSTEM"}]"#,
                r#""toolConfig":{"tools":[{"toolSpec":{"description":"TOOL"}}]}"#,
            ),
            _ => (
                r#""system":"SYSTEM""#,
                r#""tools":[{"description":"TOOL"}]"#,
            ),
        };
        let small = request(format, &format!("{system},{tools}"), "H A(c1) T(c1)");
        for piece in ["SYSTEM", "TOOL", "Message 0", "Message 2", "q\"", "q\\\""]
            .into_iter()
            .filter(|piece| small.contains(piece))
        {
            let large = small.replace(piece, &format!("{long}{piece}"));
            assert!(
                counted(format, "", &large).tokens >= counted(format, "", &small).tokens + 990,
                "{format} {piece}"
            );
        }
    }
}

#[test]
fn the_spelling_of_the_file_does_not_count() {
    for format in Format::ALL {
        let compact = list(format, "H ~A(c1) T(c1)");
        let pretty = serde_json::to_string_pretty(
            &serde_json::from_str::<serde_json::Value>(&compact).unwrap(),
        )
        .unwrap();
        assert_eq!(
            counted(format, "", &pretty.replace('é', r"\u00e9")),
            counted(format, "", &compact)
        );
    }
}

#[test]
fn signatures_and_artifacts_do_not_count() {
    let huge = "c2ln".repeat(50_000);
    for (format, history, secret) in [
        (Anthropic, "H ~A", "c2ln"),
        (Gemini, "H A(c1)", "c2ln"),
        (Format::Bedrock, "H ~A", "c2ln"),
        (OpenAiResponses, "compaction R", "ZW5j"),
    ] {
        let request = list(format, history);
        assert_eq!(
            counted(format, "", &request.replace(secret, &huge)),
            counted(format, "", &request)
        );
    }
    let result = list(LangChain, "T(c1)");
    assert_eq!(
        counted(
            LangChain,
            "",
            &result.replace("\"name\"", &format!("\"artifact\":\"{huge}\",\"name\""))
        ),
        counted(LangChain, "", &result)
    );
}

#[test]
fn an_image_costs_by_its_size_and_not_by_its_bytes() {
    let header = [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(),
        &1024u32.to_be_bytes(),
        &1024u32.to_be_bytes(),
        &vec![0; 1 << 20],
    ]
    .concat();
    let png = base64::engine::general_purpose::STANDARD.encode(header);
    for (format, model, message, cost) in [
        (
            OpenAiChat,
            "gpt-4o",
            r#"{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,PNG"}}]}"#,
            4 + 85 + 4 * 170,
        ),
        (
            OpenAiChat,
            "gpt-4o",
            r#"{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,PNG","detail":"low"}}]}"#,
            4 + 85,
        ),
        (
            Anthropic,
            "claude-sonnet-4-5",
            r#"{"role":"user","content":[{"type":"image","source":{"type":"base64","data":"PNG"}}]}"#,
            5 + (1024 * 1024u64).div_ceil(750),
        ),
        (
            Gemini,
            "gemini-2.5-pro",
            r#"{"parts":[{"inlineData":{"mimeType":"image/png","data":"PNG"}}]}"#,
            4 + 4 * 258,
        ),
    ] {
        assert_eq!(
            counted(
                format,
                model,
                &format!("[{}]", message.replace("PNG", &png))
            )
            .messages,
            [cost]
        );
    }
}
