//! No edit loses what happened, or passes what it did not read.

mod support;

use support::{list, output, repaired, request, settings, shape, trimmed, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::core::{Keep, Role};
use trimcheck_formats::{
    Budget, CutoffOptions, Document, EditError, OUTCOME_UNKNOWN, RepairOptions, Settings,
    Tokenizer, TrimOptions, count, cutoff, repair, summarize, trim,
};

#[test]
fn the_models_words_beside_an_open_call_stay() {
    let request = list(OpenAiChat, "H A(c1) H").replace("null", r#""The code is 4711""#);
    assert_eq!(
        shape(
            &trimmed(&OpenAiChat.into(), &request, 9),
            &OpenAiChat.into()
        ),
        "H A(c1) T(c1) H"
    );
}

#[test]
fn after_a_repair_a_cut_still_keeps_the_system_prompt_and_the_task() {
    for (format, model, fields, history, kept) in [
        (
            Anthropic,
            "claude-haiku-4-5",
            r#""max_tokens":9"#,
            "S H A H",
            r#""system":"Message 0. ""#,
        ),
        (
            Anthropic,
            "claude-opus-5-5",
            r#""system":[{"type":"text","text":"Old"}]"#,
            "S H A H",
            r#"Old"},{"type":"text","text":"Message 0. "}]"#,
        ),
        (
            Anthropic,
            "claude-opus-5-5",
            r#""system":"Old""#,
            "S H A H",
            r#""Old\n\nMessage 0. ""#,
        ),
        (
            Gemini,
            "",
            r#""tools":[]"#,
            "S H A H",
            r#""systemInstruction":{"parts":[{"text":"Message 0. "}]}"#,
        ),
        (
            OpenAiChat,
            "qwen3.5-9b",
            "",
            "S S H A H",
            r"Message 0. \n\nMessage 1.",
        ),
        (
            OpenAiChat,
            "gpt-4o",
            "",
            "H A H A(c1) image-result",
            "Message 2.",
        ),
    ] {
        let settings = settings(format, model);
        let mended = output(&request(format, fields, history), &settings, |it| {
            repair(it, &RepairOptions::default())
        });
        let cut = trimmed(&settings, &mended, 2);
        assert!(
            cut.contains(kept) && verdicts(&cut, None, &settings).is_empty(),
            "{cut}"
        );
    }
}

#[test]
fn dropping_a_stray_gives_no_call_the_result_of_the_next() {
    for format in [OpenAiResponses, Anthropic] {
        let (request, settings) = (list(format, "H A(c1) T(c2) A(c1) T(c1)"), format.into());
        let edited = repaired(format, &request);
        assert_eq!(shape(&edited, &settings), "H A(c1) T(c1) A(c1) T(c1)");
        assert!(
            edited.find(OUTCOME_UNKNOWN) < edited.find("Message 4."),
            "{edited}"
        );
        assert_eq!(
            shape(&trimmed(&settings, &request, 9), &settings),
            "H A(c1) T(c1)"
        );
    }
}

#[test]
fn a_cut_keeps_the_finished_results_of_a_half_answered_exchange() {
    for format in Format::ALL {
        let (request, settings) = (list(format, "H A H A(c1,c2) T(c1) H"), format.into());
        let summarized = output(&request, &settings, |it| {
            summarize(it, "In short.", &CutoffOptions::new(Keep::Messages(3)))
        });
        for edited in [trimmed(&settings, &request, 99), summarized] {
            assert!(
                edited.contains("Message 4.") && edited.contains(OUTCOME_UNKNOWN),
                "{edited}"
            );
            assert_eq!(verdicts(&edited, None, &settings), "", "{edited}");
        }
    }
}

#[test]
fn placeholders_count_toward_the_budget_and_an_exchange_that_is_still_running_gets_none() {
    let chat = OpenAiChat.into();
    let cut =
        |history, messages| shape(&trimmed(&chat, &list(OpenAiChat, history), messages), &chat);
    assert_eq!(cut("H A(c1,c2) T(c1) H", 5), "H A(c1,c2) T(c1) T(c2) H");
    assert_eq!(cut("H A(c1,c2) T(c1) H", 4), "H");
    assert_eq!(cut("H A(c1,c2) T(c1)", 9), "H A(c1,c2) T(c1)");
}

#[test]
fn a_cutoff_speaks_of_the_input_and_names_what_it_would_mend() {
    let request = list(OpenAiChat, "H A(c1,c2) T(c1) T(c0) H A(c3) H");
    let document = Document::parse(&request).unwrap();
    let history = document.history(&OpenAiChat.into()).unwrap();
    let found = cutoff(&history, &CutoffOptions::new(Keep::Messages(2))).unwrap();
    let indices = |faults: &[(usize, _)]| Vec::from_iter(faults.iter().map(|it| it.0));
    assert_eq!(
        (found.index, found.summarize, found.keep),
        (4, vec![0, 1, 2], vec![4, 6])
    );
    assert_eq!(
        [indices(&found.flawed), indices(&found.debris)],
        [[1, 2], [3, 5]]
    );
}

#[test]
fn a_summary_takes_the_place_of_nothing_but_what_was_summarized() {
    let request = list(OpenAiChat, &"H A ".repeat(12));
    let document = Document::parse(&request).unwrap();
    let history = document.history(&OpenAiChat.into()).unwrap();
    let mut options = CutoffOptions::new(Keep::Messages(20));
    (options.cut.budget, options.counting) = (Some(400), Tokenizer::Approx.into());
    let kept = |options: &CutoffOptions, words: usize| {
        let edited = summarize(&history, &"word ".repeat(words), options)?;
        let output = document.render(&edited);
        let output = Document::parse(&output).unwrap();
        assert!(
            count(
                &output.history(&OpenAiChat.into()).unwrap(),
                &options.counting
            )
            .tokens
                <= 400
        );
        Ok(Vec::from_iter(edited.origins.into_iter().flatten()))
    };
    assert_eq!(
        kept(&options, 60),
        Ok(cutoff(&history, &options).unwrap().keep)
    );
    let Err(EditError::SummaryTooLong { reserve }) = kept(&options, 160) else {
        panic!("a summary of half the budget fits a quarter of it");
    };
    options.cut.reserve = reserve;
    assert_eq!(
        kept(&options, 160),
        Ok(cutoff(&history, &options).unwrap().keep)
    );
}

#[test]
fn a_result_that_a_reference_may_account_for_outlasts_a_copy_of_the_reference() {
    let request = list(
        OpenAiResponses,
        "foreign-R reference fc compaction reference OK",
    );
    let settings = OpenAiResponses.into();
    for keep in 0..6 {
        let summarized = output(&request, &settings, |it| {
            summarize(it, "In short.", &CutoffOptions::new(Keep::Messages(keep)))
        });
        assert!(
            summarized.contains("mcp_approval_response") && summarized.contains("fc_stored"),
            "{summarized}"
        );
    }
}

#[test]
fn roles_still_alternate_after_a_cut() {
    let gemma = settings(OpenAiChat, "gemma-3-27b-it");
    let request = list(OpenAiChat, "S H A H A H");
    let summarized = output(&request, &gemma, |it| {
        summarize(it, "In short.", &CutoffOptions::new(Keep::Messages(1)))
    });
    assert_eq!(shape(&summarized, &gemma), "S Sum A H");
    let abandoned = list(OpenAiChat, "H A(c1) H");
    assert_eq!(shape(&trimmed(&gemma, &abandoned, 3), &gemma), "H A H");
    assert_eq!(shape(&trimmed(&gemma, &abandoned, 2), &gemma), "H");
}

#[test]
fn an_end_on_the_model_is_an_answer_and_no_open_call() {
    let mut options = TrimOptions::default();
    options.cut.end_on = vec![Role::Ai];
    let request = list(OpenAiChat, "H A H A(c1)");
    let edited = output(&request, &OpenAiChat.into(), |it| {
        trim(it, Budget::Messages(9), &options)
    });
    assert_eq!(shape(&edited, &OpenAiChat.into()), "H A");
}

#[test]
fn what_is_wrapped_or_unknown_stays_with_its_partner_and_settings_stay() {
    for (format, history, messages, expected) in [
        (OpenAiChat, "H errand T(c1) A", 3, 2),
        (OpenAiResponses, "H errand receipt A", 3, 2),
        (Anthropic, "H server novel-served A(c1) T(c1)", 4, 3),
        (LangChain, "H patch patched A", 3, 2),
        (LangChain, "H chunks T(c1) A", 9, 4),
        (LangChain, "H server served A", 3, 2),
    ] {
        let edited = trimmed(&format.into(), &list(format, history), messages);
        assert_eq!(
            shape(&edited, &format.into()).split(' ').count(),
            expected,
            "{edited}"
        );
    }
    for (format, word) in [
        (Anthropic, "effort"),
        (AiSdk, "effort"),
        (AiSdk, "compaction"),
        (LangChain, "compaction"),
    ] {
        let request = list(format, &format!("H A H {word} H A H"));
        assert!(
            trimmed(&format.into(), &request, 3).contains(word),
            "{format} {word}"
        );
    }
}

#[test]
fn calls_that_would_pass_unread_are_refused() {
    for (request, cause) in [
        (
            r#"[{"type":"ai","data":{"content":"","function_calls":[{"name":"f"}]}}]"#,
            r#"the key "function_calls""#,
        ),
        (
            r#"[{"role":"assistant","deeds":[{"id":"c1"}]},{"role":"tool","tool_call_id":"c1"}]"#,
            r#"the key "deeds""#,
        ),
        (
            r#"[{"role":"assistant","content":[{"type":"tool_call","value":"f()"}]},{"role":"tool","content":"1"}]"#,
            r#"the part "tool_call""#,
        ),
        (
            r#"[{"role":"assistant","content":"","toolUses":[{"name":"f"}]}]"#,
            r#"the key "toolUses""#,
        ),
        (
            r#"[{"type":"function_call_result","callId":"c1"},{"type":"reasoning"}]"#,
            "OpenAI Agents SDK",
        ),
        (
            r#"[{"role":"assistant","tool_calls":[{"id":"a"}],"toolCalls":[]}]"#,
            r#"both "tool_calls" and "toolCalls""#,
        ),
        (
            r#"[{"role":"assistant","content":[{"type":"compaction","content":"a"}]},{"role":"user","content":[{"type":"image_url","image_url":"a"}]}]"#,
            "fits both",
        ),
    ] {
        let refusal = Document::parse(request)
            .unwrap()
            .history(&Settings::default())
            .err();
        assert!(
            refusal.as_ref().is_some_and(|it| it.cause.contains(cause)),
            "{request}: {refusal:?}"
        );
    }
}
