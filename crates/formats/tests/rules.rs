//! Each provider rule, broken and unbroken.

mod support;

use support::{list, output, request, settings, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Bedrock, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::{CheckOptions, Document, RepairOptions, check, repair, rules};

/// The format, the model, more fields of the body, the history, and what is wrong with it.
#[rustfmt::skip]
const ALONE: &[(Format, &str, &str, &str, &str)] = &[
    (OpenAiChat, "", "", "S H A(c1,c2) T(c2,c1) H A(c1) T(c1) S A", ""),
    (OpenAiChat, "", "", "", "no-messages"),
    (OpenAiChat, "my-deployment", "", "", "no-messages?"),
    (OpenAiChat, "", "", "H A(c1) H T(c1)", "result-not-adjacent@3"),
    (OpenAiChat, "", "", "H custom T(c1) legacy function", ""),
    (OpenAiChat, "", "", "H function legacy H", "unpaired-function@1? unpaired-function@2?"),
    (OpenAiChat, "", "", "H both T(c1)", "mixed-call-styles@1 unpaired-function@1?"),
    (OpenAiChat, "", "", "H null H no-calls", "invalid-content@1 empty-tool-calls@3"),
    (OpenAiChat, "llama3:8b", "", "H null H no-calls", "invalid-content@1? empty-tool-calls@3?"),
    (OpenAiChat, "", "", "H nameless object-result", "invalid-tool-name@1 invalid-content@2"),
    (OpenAiChat, "", "", "H cut-arguments T(c1) object-arguments T(c1)", "invalid-arguments@1? invalid-arguments@3"),
    (OpenAiChat, "mistral-large-latest", "", "S S H S no-calls H prefix", ""),
    (OpenAiChat, "mistral-large-latest", "", "H A S H null H A", "misplaced-system@2 empty-message@4 ends-on-assistant@6"),
    (OpenAiChat, "mistral-large-latest", "", "H A(c1,abcDEF123) T(c1,abcDEF123)", "invalid-call-id@1?"),
    (OpenAiChat, "deepseek-v4-flash", "", "H A(c1) T(c1)", "missing-reasoning-content@1"),
    (OpenAiChat, "deepseek-v4-flash", r#""thinking":{"type":"disabled"}"#, "H A(c1) T(c1)", ""),
    (OpenAiChat, "deepseek-chat", "", "H A(c1) T(c1)", ""),
    (OpenAiChat, "Qwen/Qwen3.5-9B", "", "S S A", "misplaced-system@1 ends-on-assistant@2? no-user-message@2"),
    (OpenAiChat, "qwen3.5-9b", r#""chat_template_kwargs":{"enable_thinking":false}"#, "H A", ""),
    (OpenAiChat, "Qwen/Qwen3-8B", "", "S S A(c1) T(c1)", ""),
    (OpenAiChat, "qwen3.5-plus", "", "S S H null H", "empty-message@3"),
    (OpenAiChat, "openrouter/qwen/qwen3.5-9b", "", "S S H", "misplaced-system@1?"),
    (OpenAiChat, "gemma-3-27b-it", "", "S H H A A H A(c1) T(c1) A H", "roles-not-alternating@2 roles-not-alternating@4"),
    (OpenAiChat, "gemma3:4b", "", "A H", "starts-on-assistant@0"),
    (OpenAiChat, "gemma-4-31b-it", "", "S S A H H", ""),
    (OpenAiChat, "kimi-k2.5", "", "empty-part A(c1) T(c1) null H", "blank-text@0 missing-reasoning-content@1 empty-message@3"),
    (OpenAiChat, "kimi-k2.5", r#""thinking":{"type":"disabled"}"#, "H A(c1) T(c1)", ""),
    (OpenAiChat, "kimi-k2-0905-preview", "", "H A(c1) T(c1)", ""),
    (OpenAiChat, "moonshotai/kimi-k2.6", "", "H A(c1) T(c1)", "missing-reasoning-content@1?"),
    (OpenAiChat, "groq/moonshotai/kimi-k2.5", "", "H A(c1) T(c1) reasoned H", "unsupported-field@3"),
    (OpenAiChat, "glm-5", "", "S A(c1) T(c1)", "no-user-message@1"),
    (OpenAiChat, "MiniMax-M2.5", "", "S S H cut-arguments T(c1)", "misplaced-system@1 invalid-arguments@3"),
    (OpenAiChat, "gemini-3.5-flash", "", "H A(c1) T(c1) H signed T(c1) A(c2) T(c2)", "missing-signature@6"),
    (OpenAiChat, "gemini-2.5-pro", "", "H A(c1) T(c1)", ""),
    (OpenAiChat, "google/gemini-3-pro", "", "H A(c1) T(c1)", "missing-signature@1?"),
    (OpenAiChat, "mistralai/Devstral-Small-24B", "", "H A(c1) T(c1) H A", "user-after-result@3?"),
    (OpenAiChat, "meta-llama/Llama-3.1-8B", "", "H A(c1,c2) T(c1,c2)", "too-many-calls@1?"),
    (OpenAiChat, "gpt-4o", "", "named dotted image-result half", "invalid-author-name@0 invalid-tool-name@1 unsupported-part@2 half-character@3?"),
    (OpenAiChat, "gpt-5.2", "", "H A(c1) image-result", "unsupported-part@2?"),
    (OpenAiChat, "australiaeast-prod", "", "named dotted T(c1) no-calls", "empty-tool-calls@3?"),
    (OpenAiChat, "", "", "H camel camel-result H ollama =g idless-result", ""),
    (OpenAiChat, "", "", "H ollama =g H", "unanswered-call@1"),
    (OpenAiChat, "gpt-4o", "", "H ollama =g idless-result", "invalid-call-id@1 invalid-arguments@1 invalid-call-id@1 invalid-arguments@1"),
    (OpenAiChat, "deepseek-v4-flash", r#""thinking":{"type":"disabled"}"#, "developer H", "unsupported-system-role@0"),
    (OpenAiChat, "deepseek-v3.1", "", "H A(c1) T(c1)", ""),
    (OpenAiChat, "mistral-large-latest", "", "H prefix H", "unsupported-field@1"),
    (OpenAiChat, "", "", "H A(c1) rows", "invalid-content@2"),
    (OpenAiChat, "", "", "H A(c1) function", "unanswered-call@1 unpaired-function@2? misplaced-block@2"),
    (Anthropic, "gpt-4o", "", "H A(c1) T(c1)", "wrong-api?"),
    (OpenAiResponses, "", "", "H fc idless-result", "unanswered-call@1 orphan-result@2"),
    (OpenAiResponses, "", "", "H idless-result", ""),
    (AiSdk, "", "", "H ask OK H", "unanswered-call@1"),
    (OpenAiChat, "", "", "H errand T(c1) T(c2)", "unknown-type@1? orphan-result@3"),
    (OpenAiResponses, "gpt-5.2", "", "output-text foreign-id T(c1) input-text", "unsupported-part@0 invalid-item-id@1 unsupported-part@3"),
    (OpenAiResponses, "gpt-5.2", "", "H foreign-R msg H no-id H no-id", "invalid-item-id@1"),
    (OpenAiResponses, "", "", "H errand receipt", "unknown-type@1? unknown-type@2?"),
    (OpenAiResponses, "", "", "H R fc H T(c1) R-bare search msg", ""),
    (OpenAiResponses, "deepseek-v4-flash", "", "H A(c1) A A(c2) T(c1,c2)", "result-not-adjacent@4"),
    (OpenAiResponses, "", "", "H A(c1,c1) T(c1,c1)", ""),
    (OpenAiResponses, "", "", "H A(c1) T(c1) A(c1) T(c1)", "reused-call-id@3?"),
    (OpenAiResponses, "", "", "T(c1) H", "orphan-result@0"),
    (OpenAiResponses, "", r#""previous_response_id":"resp_1""#, "T(c1) H", ""),
    (OpenAiResponses, "", r#""conversation":"conv_1""#, "", ""),
    (OpenAiResponses, "", "", "H reference T(c1)", ""),
    (OpenAiResponses, "", "", "H async H A H", ""),
    (OpenAiResponses, "", "", "H ask OK mcp msg", ""),
    (OpenAiResponses, "", "", "H OK", "orphan-result@1"),
    (OpenAiResponses, "", "", "H computer shell H", "unanswered-call@1 unanswered-call@2"),
    (OpenAiResponses, "", "", "H R A H R-bare", "reasoning-without-item@1 reasoning-without-item@4"),
    (OpenAiResponses, "", "", "H R-idless A", ""),
    (OpenAiResponses, "", r#""store":false"#, "H R-bare msg", "unstored-item@1?"),
    (OpenAiResponses, "", "", "H msg H msg", "duplicate-item-id@3"),
    (OpenAiResponses, "", "", "compaction trigger H", "misplaced-compaction@1"),
    (OpenAiResponses, "", "", "H fc object-result", "invalid-content@2"),
    (Anthropic, "", "", "H H A(c1) A(c2) A T(c2) T(c1)+H H ~A(c1) T(c1) padded", "reused-call-id@8?"),
    (Anthropic, "", "", "", "no-messages"),
    (Anthropic, "", "", "A H prefill", "starts-on-assistant@0? ends-on-assistant@2?"),
    (Anthropic, "claude-haiku-4-5", "", "H prefill", ""),
    (Anthropic, "claude-haiku-4-5", "", "half A", "half-character@0 trailing-whitespace@1"),
    (Anthropic, "kimi-k2.5", "", "half A(c.1) T(c.1)", "half-character@0? invalid-call-id@1?"),
    (Anthropic, "claude-opus-5-5", r#""compaction":{"type":"summarize"}"#, "H A effort H A", ""),
    (Anthropic, "", "", "H toolset T(c1)", "missing-toolset-name@2"),
    (Anthropic, "", "", "H A(c1) mute-error", "empty-error-result@2"),
    (Anthropic, "", "", "H A(c1) image-error", "unsupported-part@2"),
    (Anthropic, "claude-opus-5", "", "H foreign-server H", "invalid-item-id@1 invalid-item-id@1"),
    (Anthropic, "", "", "H server novel-served H", "unknown-type@2?"),
    (Anthropic, "", "", "cached-long cached-thought cached-long", "invalid-cache-marker@1 invalid-cache-marker@2"),
    (Anthropic, "", r#""cache_control":{"type":"ephemeral"}"#, "cached cached cached cached H", "too-many-cache-markers@0"),
    (Anthropic, "", r#""cache_control":{"type":"ephemeral"}"#, "cached cached cached cached", ""),
    (Anthropic, "claude-sonnet-4-6", "", "H prefill", "ends-on-assistant@1"),
    (Anthropic, "", "", "H A(c1,c2) T(c1)+H T(c2)", "result-not-adjacent@3"),
    (Anthropic, "", "", "H A(c1) text-first", "text-before-result@2"),
    (Anthropic, "", "", "H A(c.1) T(c.1) string-input T(c1)", "invalid-call-id@1 invalid-arguments@3"),
    (Anthropic, "", "", "empty silent blank empty-block T(c1)", "empty-message@0 empty-message@1? blank-text@2 blank-text@3"),
    (Anthropic, "", "", "H A(c1) running A H running A T(c1)", ""),
    (Anthropic, "", "", "H A(c1) running A T(c1) A T(c1)", "duplicate-result@6"),
    (Anthropic, "", r#""thread":{"type":"continue"}"#, "T(c1)", ""),
    (Anthropic, "", "", "H thought A H thought H unsigned user-thought", "ends-in-thinking@4 missing-signature@6 misplaced-block@7"),
    (Anthropic, "claude-opus-5", "", "H server+c1 T(c1) served H server", ""),
    (Anthropic, "", "", "H server H", "unpaired-server-tool@1"),
    (Anthropic, "", "", "H served H", "unpaired-server-tool@1"),
    (Anthropic, "claude-opus-4-8", "", "H S S A H S", ""),
    (Anthropic, "claude-opus-4-8", "", "S H A S A H S H", "misplaced-system@0 misplaced-system@3 misplaced-system@6"),
    (Anthropic, "claude-sonnet-4-5", "", "H S", "unsupported-system-role@1"),
    (Anthropic, "", "", "cached cached cached cached", ""),
    (Anthropic, "", "", "cached cached cached cached cached", "too-many-cache-markers@0"),
    (Anthropic, "", "", "signed-compaction H compaction H", ""),
    (Anthropic, "", "", "H signed-compaction H", "misplaced-compaction@1"),
    (Gemini, "gemini-2.5-flash", "", "roleless f,g,f =g,f,f f =f A(c1) A(c2) T(c1,c2)+H H A", ""),
    (Gemini, "gemini-2.5-pro", "", "H f =list f =nameless f =image", "invalid-content@2 invalid-tool-name@4 unsupported-part@6"),
    (Gemini, "", "", "A(c1) T(c1)", "starts-on-call@0"),
    (Gemini, "", "", "H A A(c1) T(c1)", "call-after-model-text@2?"),
    (Gemini, "", "", "H A(c1,c2) T(c1) T(c2)", "split-results@3"),
    (Gemini, "", "", "H f,g,f =f H", "unanswered-call@1 unanswered-call@1"),
    (Gemini, "", "", "H A =f", "orphan-result@2"),
    (Gemini, "", "", "H f =g H", "result-mismatch@2?"),
    (Gemini, "gemini-3-flash-preview", "", "H f =f H f =f", "missing-signature@4"),
    (Gemini, "gemini-3.6-flash", "", "H S empty H A", "unsupported-system-role@1 empty-message@2 ends-on-assistant@4"),
    (Bedrock, "anthropic.claude-sonnet-4-5", "", "A H H A(c.1) T(c.1)+H", ""),
    (Bedrock, "us.amazon.nova-pro-v1:0", "", "A H A", "starts-on-assistant@0"),
    (Bedrock, "anthropic.claude-opus-5", "", "document cached-thought document", "invalid-cache-marker@1 invalid-document-name@2"),
    (Bedrock, "", "", "bare-document inputless list-result", "document-without-text@0 invalid-document-name@0 invalid-arguments@1 invalid-content@2"),
    (Bedrock, "arn:aws:bedrock:us-east-1:1:prompt/A", r#""inferenceConfig":{}"#, "H A(c1) T(c1)", ""),
    (Bedrock, "meta.llama4", "", "H H A(c1) T(c1)+H", "roles-not-alternating@1? content-beside-results@3"),
    (Bedrock, "", "", "H A(c1,c2) T(c1) T(c2)", "split-results@3"),
    (Bedrock, "", r#""inferenceConfig":{}"#, "H A(c1) cached-result", "missing-tool-config@1"),
    (Bedrock, "", "", "blank empty string spaced-name mute-error", "blank-text@0 empty-message@1 invalid-content@2 invalid-tool-name@3 empty-error-result@4"),
    (LangChain, "", "", "dict invalid T(c1) raw T(c1) mirrored T(c1) A", ""),
    (LangChain, "", "", "H invalid H raw H", "unanswered-call@1 unanswered-call@3"),
    (LangChain, "gemini-2.5-pro", "", "S A(c1) T(c1)", "starts-on-call@1"),
    (AiSdk, "", "", "H ask OK T(c1) server H ask OK", ""),
    (LangChain, "", "", "H patch patched old-computer T(c1) server served traced T(c1)", ""),
    (LangChain, "", "", "H patch H served H", "unanswered-call@1 unpaired-server-tool@3"),
    (AiSdk, "", "", "H served H", "unpaired-server-tool@1"),
    (AiSdk, "", "", "H ask", "pending-call@1"),
    (AiSdk, "", "", "H OK bare-ask", "orphan-result@1 orphan-approval@2"),
];

/// The format, the model, a history, which of its messages stay, and what the comparison shows.
#[rustfmt::skip]
const CUT: &[(Format, &str, &str, &[usize], &str)] = &[
    (OpenAiResponses, "", "H R fc T(c1)", &[0, 2, 3], "reasoning-lost@1"),
    (OpenAiResponses, "", "H R fc T(c1) H", &[4], ""),
    (OpenAiResponses, "", "compaction H", &[1], "compaction-lost?"),
    (Anthropic, "claude-opus-5-5", "H A H ~A H", &[2, 3, 4], "stale-thinking@1"),
    (Anthropic, "", "H A H ~A H", &[2, 3, 4], "stale-thinking@1?"),
    (Anthropic, "claude-opus-4-8", "H A H ~A H", &[2, 3, 4], ""),
    (Anthropic, "claude-opus-5-5", "H ~A H A H", &[0, 1, 4], ""),
    (Bedrock, "anthropic.claude-fable-5-1", "H A H ~A H", &[2, 3, 4], "stale-thinking@1"),
    (AiSdk, "claude-sonnet-5-5", "H A H signed H", &[2, 3, 4], "stale-thinking@1"),
];

#[test]
fn one_request_shows_exactly_its_faults() {
    let wrong = ALONE
        .iter()
        .filter_map(|&(format, model, fields, history, expected)| {
            let found = verdicts(
                &request(format, fields, history),
                None,
                &settings(format, model),
            );
            (found != expected)
                .then(|| format!("{format} {model} `{history}`: {found:?}, not {expected:?}"))
        });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn repair_cures_every_error_that_has_a_cure() {
    const INCURABLE: [&str; 6] = [
        "no-messages",
        "mixed-call-styles",
        "missing-tool-config",
        "misplaced-compaction",
        "content-beside-results",
        "ends-on-assistant",
    ];
    for &(format, model, fields, history, _) in
        ALONE.iter().filter(|it| !it.3.contains("nameless object"))
    {
        let settings = settings(format, model);
        let repaired = output(&request(format, fields, history), &settings, |it| {
            repair(it, &RepairOptions::default())
        });
        let left = verdicts(&repaired, None, &settings);
        let is_excused =
            |it: &str| it.ends_with('?') || INCURABLE.iter().any(|rule| it.starts_with(rule));
        assert!(
            left.split_whitespace().all(is_excused),
            "{format} {model} `{history}`: {left} in {repaired}"
        );
    }
}

#[test]
fn a_comparison_shows_what_a_cut_broke() {
    for &(format, model, history, kept, expected) in CUT {
        let before = list(format, history);
        let messages: Vec<serde_json::Value> = serde_json::from_str(&before).unwrap();
        let after = serde_json::to_string_pretty(
            &kept
                .iter()
                .map(|&index| &messages[index])
                .collect::<Vec<_>>(),
        )
        .unwrap();
        assert_eq!(
            verdicts(&after, Some(&before), &settings(format, model)),
            expected,
            "{format} {model} {history}"
        );
    }
}

#[test]
fn thinking_is_bound_to_all_before_it_but_not_to_its_spelling() {
    let compare = |before: &str, after: &str| {
        verdicts(after, Some(before), &settings(Anthropic, "claude-opus-5-5"))
    };
    let whole = request(Anthropic, r#""system":"Be brief""#, "H ~A H ~A H ~A H");
    let without = |signature: &str| {
        whole.replace(&format!(r#"{{"type":"thinking","thinking":"Let me think.","signature":"c2ln0000000{signature}"}},"#), "")
    };
    assert_eq!(compare(&whole, &without("1")), "");
    assert_eq!(compare(&whole, &without("5")), "");
    assert_eq!(compare(&whole, &without("3")), "stale-thinking@5");
    assert_eq!(
        compare(&whole, &whole.replace("Message 4", "Massage 4")),
        "stale-thinking@5"
    );
    assert_eq!(
        compare(&whole, &whole.replace("Be brief", "Be bold")),
        "stale-thinking@1 stale-thinking@3 stale-thinking@5"
    );
    let as_block =
        r#""content":[{"type":"text","text":"Message 0. ","cache_control":{"type":"ephemeral"}}]"#;
    assert_eq!(
        compare(
            &whole,
            &whole.replace(r#""content":"Message 0. ""#, as_block)
        ),
        ""
    );
    let dropped_by_server = r#""thinking":{"block_binding":{"prefix_mismatch_behavior":"drop_block"}},"system":"Be bold""#;
    assert_eq!(
        compare(
            &whole,
            &whole.replace(r#""system":"Be brief""#, dropped_by_server)
        ),
        ""
    );
}

#[test]
fn edited_thinking_and_signatures_are_found() {
    let compare = |format, before, after| {
        verdicts(
            &list(format, after),
            Some(&list(format, before)),
            &settings(format, ""),
        )
    };
    assert_eq!(
        compare(
            Anthropic,
            "H thought A(c1) T(c1)",
            "H rethought A(c1) T(c1)"
        ),
        "thinking-altered@1"
    );
    assert_eq!(
        compare(Gemini, "H f,g,f =g,f,f", "H resigned =g,f,f"),
        "thinking-altered@1"
    );
}

#[test]
fn limits_hold_at_their_edge() {
    let calls = |count: usize| {
        let ids = (0..count)
            .map(|id| format!("c{id}"))
            .collect::<Vec<_>>()
            .join(",");
        verdicts(
            &list(OpenAiChat, &format!("H A({ids}) T({ids})")),
            None,
            &OpenAiChat.into(),
        )
    };
    assert_eq!([calls(128), calls(129)], ["", "too-many-calls@1"]);
    let id = |format, length| {
        verdicts(
            &list(format, &"H A(x) T(x)".replace('x', &"x".repeat(length))),
            None,
            &format.into(),
        )
    };
    assert_eq!(
        [id(OpenAiChat, 40), id(OpenAiChat, 41)],
        ["", "invalid-call-id@1?"]
    );
    assert_eq!(
        [
            id(OpenAiResponses, 64),
            id(OpenAiResponses, 65),
            id(Bedrock, 64),
            id(Bedrock, 65)
        ],
        ["", "invalid-call-id@1", "", "invalid-call-id@1"]
    );
    let messages = |count| {
        verdicts(
            &format!(
                "[{}]",
                vec![r#"{"role":"user","content":"Hi"}"#; count].join(",")
            ),
            None,
            &Anthropic.into(),
        )
    };
    assert_eq!(
        [messages(100_000), messages(100_001)],
        ["", "too-many-messages@100000"]
    );
}

#[test]
fn every_rule_is_tested_and_documented() {
    let tests = include_str!("rules.rs");
    let docs = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md"))
        .unwrap();
    let rows: Vec<&str> = docs
        .split("\n## ")
        .find(|section| section.starts_with("Providers' rules"))
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("| `"))
        .collect();
    assert_eq!(rows.len(), rules::ALL.len());
    for (rule, row) in rules::ALL.iter().zip(rows) {
        assert!(
            tests.contains(rule.name),
            "{} is never broken here",
            rule.name
        );
        assert!(
            row.starts_with(&format!(
                "| `{}` | {} | {} |",
                rule.name, rule.level, rule.meaning
            )),
            "{row}"
        );
    }
}

#[test]
fn a_violation_gives_the_fix_and_the_providers_words() {
    let mut said = String::new();
    for format in Format::ALL {
        let request = list(format, "H A(c1) H T(c0)");
        let document = Document::parse(&request).unwrap();
        for violation in check(
            &document.history(&format.into()).unwrap(),
            None,
            &CheckOptions::default(),
        ) {
            said += &format!("{format}: {violation}\n");
        }
    }
    insta::assert_snapshot!(said);
}

#[test]
fn a_report_quotes_a_name_the_same_however_the_file_escapes_it() {
    for name in ["météo", r"m\u00e9t\u00e9o"] {
        let request = format!(
            r#"[{{"role":"assistant","tool_calls":[{{"id":"c","function":{{"name":"{name}","arguments":"{{}}"}}}}]}},
                {{"role":"tool","tool_call_id":"c","content":"18 C"}}]"#
        );
        let document = Document::parse(&request).unwrap();
        let history = document.history(&OpenAiChat.into()).unwrap();
        let violations = check(&history, None, &CheckOptions::default());
        assert!(
            violations.iter().any(|it| it.message.contains("\"météo\"")),
            "{violations:?}"
        );
    }
}
