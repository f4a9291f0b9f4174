//! What counts, and what does not.

mod support;

use support::{list, request, settings};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Bedrock, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::{Budget, Count, Counting, Document, Settings, TrimOptions, count, trim};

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
        ("", 8),
        ("openai/gpt-4o", 8),
        ("ft:gpt-4o-mini:acme:claude-copy:abc", 8),
        ("chatgpt-4o-latest", 8),
        ("gpt-35-turbo", 9),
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
    for model in [
        "mistral-large-latest",
        "kimi-k2.5",
        "gpt-oss-120b",
        "gpt4all-j",
        "prod",
    ] {
        assert!(counted(OpenAiChat, model, request).is_estimate, "{model}");
    }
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
            Bedrock => (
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
fn encrypted_text_costs_by_its_size() {
    let sealed = "c2ln".repeat(3000);
    for (format, history, secret) in [
        (Anthropic, "H ~A", "c2ln"),
        (Gemini, "H A(c1)", "c2ln"),
        (Bedrock, "H ~A", "c2ln"),
        (OpenAiResponses, "compaction R", "ZW5j"),
    ] {
        let request = list(format, history);
        let added = counted(format, "", &request.replacen(secret, &sealed, 1)).tokens
            - counted(format, "", &request).tokens;
        assert!((2800..4200).contains(&added), "{format}: {added}");
    }
}

#[test]
fn what_is_never_sent_costs_nothing() {
    let (huge, result) = ("many words ".repeat(500), list(LangChain, "T(c1)"));
    for key in ["artifact", "response_metadata", "usage_metadata"] {
        let larger = result.replace("\"name\"", &format!("\"{key}\":\"{huge}\",\"name\""));
        assert_ne!(larger, result);
        assert_eq!(
            counted(LangChain, "", &larger),
            counted(LangChain, "", &result),
            "{key}"
        );
    }
}

#[test]
fn what_is_not_known_counts_as_the_text_that_it_holds() {
    #[rustfmt::skip]
    let requests = [
        (OpenAiChat, r#"[{"role":"user","content":[{"type":"novel","novel":{"signature":"TEXT"}}]}]"#),
        (OpenAiChat, r#"[{"role":"user","content":[{"type":"novel","data":"TEXT"}]}]"#),
        (OpenAiChat, r#"[{"role":"user","content":"hi","notes":["TEXT"]}]"#),
        (OpenAiChat, r#"[{"role":"user","content":"hi","status":"TEXT"}]"#),
        (OpenAiChat, r#"[{"role":"user","content":[{"type":"text","text":"hi","more":"TEXT"}]}]"#),
        (OpenAiChat, r#"[{"role":"assistant","content":"hi","reasoning_details":[{"type":"reasoning.text","text":"TEXT"}]}]"#),
        (OpenAiChat, r#"[{"role":"user","content":"hi","context":{"id":"TEXT"}}]"#),
        (OpenAiChat, r#"[{"role":"user","content":"hi","context":{"artifact":"TEXT"}}]"#),
        (OpenAiChat, r#"[{"role":"user","content":"hi","doc_ids":["TEXT"]}]"#),
        (OpenAiChat, r#"{"documents":[{"text":"TEXT"}],"messages":[{"role":"user","content":"hi"}]}"#),
        (OpenAiResponses, r#"{"prompt":{"id":"p","variables":{"a":"TEXT"}},"input":"hi"}"#),
        (Anthropic, r#"[{"role":"user","content":[{"type":"document","context":"TEXT","source":{"type":"text","data":"hi"}}]}]"#),
        (Anthropic, r#"[{"role":"user","content":[{"type":"document","title":"TEXT","source":{"type":"file","file_id":"f"}}]}]"#),
        (Anthropic, r#"[{"role":"assistant","content":[{"type":"text","text":"hi","citations":[{"cited_text":"TEXT"}]}]}]"#),
        (LangChain, r#"[{"type":"ai","data":{"content":"hi","additional_kwargs":{"reasoning_content":"TEXT"}}}]"#),
        (AiSdk, r#"{"instructions":"hi","system":"TEXT","messages":[{"role":"user","content":"hi"}]}"#),
    ];
    for (format, request) in requests {
        let short = counted(format, "gpt-4o", request);
        assert!(short.is_estimate, "{request}");
        for text in ["many words ", "3fa9c07b", "QxZkWvJp"] {
            let long = counted(
                format,
                "gpt-4o",
                &request.replace("TEXT", &text.repeat(500)),
            );
            assert!(long.tokens >= short.tokens + 990, "{text} in {request}");
        }
    }
}

#[test]
fn many_short_ids_in_an_unknown_field_add_up() {
    for (key, item) in [("doc_ids", r#""d-17""#), ("found", r#"{"id":"d-17"}"#)] {
        let items = vec![item; 1000].join(",");
        let request = format!(r#"[{{"role":"user","content":"hi","{key}":[{items}]}}]"#);
        assert!(
            counted(OpenAiChat, "gpt-4o", &request).tokens > 1000,
            "{key}"
        );
    }
}

#[test]
fn a_long_member_of_the_request_counts_unless_it_is_a_setting() {
    let long = "many words ".repeat(500);
    let with = |fields: &str| counted(OpenAiChat, "gpt-4o", &request(OpenAiChat, fields, "H"));
    let unknown = with(&format!(r#""background":{{"id":"{long}"}}"#));
    assert!(unknown.is_estimate && unknown.tokens > 1000);
    assert_eq!(
        with(&format!(r#""metadata":{{"a":"{long}"}},"novel":"on""#)),
        with("")
    );
}

#[test]
fn a_list_in_a_string_counts_with_the_rest_of_its_request() {
    let (list, tools) = (
        list(OpenAiChat, "H A(c1) T(c1)"),
        r#""tools":[{"name":"f"}]"#,
    );
    let with = |list: &str| counted(OpenAiChat, "", &format!(r#"{{{tools},"messages":{list}}}"#));
    assert_eq!(with(&serde_json::to_string(&list).unwrap()), with(&list));
}

#[test]
fn without_a_model_a_framework_gets_the_highest_estimate_of_its_provider_or_of_all() {
    for format in [LangChain, AiSdk] {
        let request = list(format, "H A H").replace("Lorem", &"many words ".repeat(500));
        assert_eq!(
            counted(format, "", &request),
            counted(format, "prod", &request)
        );
        for (provider, model) in [
            ("openai", "gpt-4o"),
            ("mistral", "mistral-large"),
            ("deepseek", "deepseek-chat"),
        ] {
            let settings = Settings {
                provider: provider.parse().ok(),
                ..format.into()
            };
            let document = Document::parse(&request).unwrap();
            let tokens = count(&document.history(&settings).unwrap(), &Counting::default()).tokens;
            let own = counted(format, model, &request).tokens;
            assert!(
                (own..own + 100).contains(&tokens),
                "{provider}: {tokens}, not {own}"
            );
        }
    }
}

#[test]
fn an_unknown_model_gets_the_highest_estimate() {
    let request = list(OpenAiChat, "H A(c1) T(c1)").replace("Lorem", "12345 Привет नमस्ते 你好 😀");
    let unknown = counted(OpenAiChat, "prod", &request).tokens;
    for model in [
        "gpt-5.6",
        "claude-opus-4-7",
        "gemini-3-pro",
        "mixtral-8x7b",
        "mistral-nemo",
        "kimi-k2.5",
    ] {
        assert!(
            counted(OpenAiChat, model, &request).tokens < unknown,
            "{model}"
        );
    }
}

#[test]
fn built_in_tools_cost_their_hidden_definitions() {
    for (format, tools, least) in [
        (Anthropic, r#"[{"type":"computer_toolset_20260801"}]"#, 4590),
        (Anthropic, r#"[{"type":"novel_toolset_20270101"}]"#, 7550),
        (
            Anthropic,
            r#"[{"type":"text_editor_20250728","name":"edit"}]"#,
            974,
        ),
        (
            AiSdk,
            r#"{"pc":{"type":"provider","id":"anthropic.computer_20250124"}}"#,
            1234,
        ),
        (Gemini, r#"[{"codeExecution":{}}]"#, 189),
    ] {
        let cost = |tools| {
            counted(
                format,
                "",
                &request(format, &format!("\"tools\":{tools}"), "H"),
            )
            .tokens
        };
        assert!(cost(tools) >= cost(r#"[{"name":"f"}]"#) + least, "{tools}");
    }
}

#[test]
fn a_count_is_a_lower_bound_only_if_the_server_adds_to_the_request() {
    #[rustfmt::skip]
    let requests = [
        (true, OpenAiResponses, r#"{"previous_response_id":"r","input":"hi"}"#),
        (false, OpenAiResponses, r#"{"previous_response_id":null,"input":"hi"}"#),
        (true, OpenAiResponses, r#"[{"type":"item_reference","id":"m"}]"#),
        (true, OpenAiResponses, r#"[{"type":"reasoning","id":"r","summary":[]}]"#),
        (false, OpenAiResponses, r#"[{"type":"reasoning","id":"r","summary":[],"encrypted_content":"ZW5j"}]"#),
        (true, OpenAiResponses, r#"[{"role":"user","content":[{"type":"input_file","file_id":"f"}]}]"#),
        (true, OpenAiResponses, r#"{"tools":[{"type":"web_search"}],"input":"hi"}"#),
        (false, OpenAiResponses, r#"{"tools":[{"type":"apply_patch"}],"input":"hi"}"#),
        (true, OpenAiChat, r#"[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]}]"#),
        (true, OpenAiChat, r#"[{"role":"assistant","audio":{"id":"a"}}]"#),
        (true, Gemini, r#"{"cachedContent":"c","contents":[{"parts":[{"text":"hi"}]}]}"#),
        (false, Gemini, r#"{"tools":[{"functionDeclarations":[{"name":"f"}]}],"contents":[{"parts":[{"text":"hi"}]}]}"#),
        (true, Bedrock, r#"[{"role":"user","content":[{"video":{"format":"mp4","source":{"s3Location":{"uri":"s3://a/b"}}}}]}]"#),
        (true, Anthropic, r#"[{"role":"user","content":[{"type":"container_upload","file_id":"f"}]}]"#),
        (true, Anthropic, r#"[{"role":"user","content":[{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}]}}]}]"#),
    ];
    for (expected, format, request) in requests {
        assert_eq!(
            counted(format, "", request).is_lower_bound,
            expected,
            "{request}"
        );
    }
}

#[test]
fn a_shortened_request_is_within_its_budget_whatever_the_script() {
    for text in ["1234567890", "Привет ", "ສະບາຍດີ", "😀"] {
        let request = list(OpenAiChat, "H A(c1) T(c1) H").replace("Message", &text.repeat(1000));
        let (document, settings) = (
            Document::parse(&request).unwrap(),
            settings(OpenAiChat, "prod"),
        );
        let options = TrimOptions {
            shorten: true,
            ..TrimOptions::default()
        };
        for budget in [200, 333, 500, 900] {
            let history = document.history(&settings).unwrap();
            let output =
                document.render(&trim(&history, Budget::Tokens(budget), &options).unwrap());
            assert!(output.contains("characters cut"));
            assert!(
                counted(OpenAiChat, "prod", &output).tokens <= budget,
                "{text} {budget}"
            );
        }
    }
}
