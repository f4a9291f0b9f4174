//! Each provider rule, broken and unbroken.

mod support;

use support::{list, request, settings, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Bedrock, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::{CheckOptions, Document, check, rules};

/// The format, the model, more fields of the body, the history, and what is wrong with it.
#[rustfmt::skip]
const ALONE: &[(Format, &str, &str, &str, &str)] = &[
    (OpenAiChat, "", "", "S H A(c1,c2) T(c2,c1) H A(c1) T(c1) S A", ""),
    (OpenAiChat, "", "", "", "no-messages?"),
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
    (OpenAiChat, "Qwen/Qwen3.5-9B", "", "S S A", "no-user-message? misplaced-system@1?"),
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
    (Anthropic, "", "", "H H A(c1) A(c2) A T(c2) T(c1)+H H ~A(c1) T(c1) padded", ""),
    (Anthropic, "", "", "", "no-messages"),
    (Anthropic, "", "", "A H A", "starts-on-assistant@0? ends-on-assistant@2?"),
    (Anthropic, "claude-haiku-4-5", "", "H A", ""),
    (Anthropic, "claude-sonnet-4-6", "", "H A", "ends-on-assistant@1"),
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
    (Bedrock, "meta.llama4", "", "H H A(c1) T(c1)+H", "roles-not-alternating@1? content-beside-results@3"),
    (Bedrock, "", "", "H A(c1,c2) T(c1) T(c2)", "split-results@3"),
    (Bedrock, "", r#""inferenceConfig":{}"#, "H A(c1) cached-result", "missing-tool-config@1"),
    (Bedrock, "", "", "blank empty string spaced-name mute-error", "blank-text@0 empty-message@1 invalid-content@2 invalid-tool-name@3 empty-error-result@4"),
    (LangChain, "", "", "dict invalid T(c1) raw T(c1) mirrored T(c1) A", ""),
    (LangChain, "", "", "H invalid H raw H", "unanswered-call@1 unanswered-call@3"),
    (LangChain, "gemini-2.5-pro", "", "S A(c1) T(c1)", "starts-on-call@1"),
    (AiSdk, "", "", "H ask OK T(c1) server H ask OK", ""),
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
