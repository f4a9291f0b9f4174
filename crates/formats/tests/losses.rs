//! No edit loses what happened, or passes what it did not read.

mod support;

use support::{list, output, request, settings, shape, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::core::{Keep, Role};
use trimcheck_formats::{
    Budget, CutoffOptions, Document, EditError, OUTCOME_UNKNOWN, RepairOptions, Settings,
    Tokenizer, TrimOptions, count, cutoff, repair, summarize, trim,
};

fn repaired(format: Format, request: &str) -> String {
    output(request, &format.into(), |it| {
        repair(it, &RepairOptions::default())
    })
}

fn trimmed(settings: &Settings, request: &str, messages: u64) -> String {
    output(request, settings, |it| {
        trim(it, Budget::Messages(messages), &TrimOptions::default())
    })
}

#[test]
fn a_result_before_its_call_moves_behind_it() {
    for format in Format::ALL {
        let request = list(format, "H T(c1) A(c1) H");
        for edited in [
            repaired(format, &request),
            trimmed(&format.into(), &request, 9),
        ] {
            assert_eq!(
                shape(&edited, &format.into()),
                "H A(c1) T(c1) H",
                "{format}"
            );
            assert!(
                edited.contains("Message 1.") && !edited.contains(OUTCOME_UNKNOWN),
                "{edited}"
            );
        }
    }
    let nameless = repaired(Gemini, &list(Gemini, "H =f f H"));
    assert!(nameless.contains(r#"{"n":1}"#), "{nameless}");
}

/// Each call's id, and the text of its result or `?` for a placeholder.
fn answers(request: &str) -> String {
    let document = Document::parse(request).unwrap();
    let history = document.history(&Settings::default()).unwrap();
    let mut answers = Vec::new();
    for (index, message) in history.oracle_messages().iter().enumerate() {
        for (id, text) in message.results.iter().zip(history.result_texts(index)) {
            let text = text.replace(OUTCOME_UNKNOWN, "?").replace("Message ", "");
            answers.push(format!("{id}={}", text.split('.').next().unwrap()));
        }
    }
    answers.join(" ")
}

#[test]
fn a_stray_result_goes_to_a_call_only_where_there_is_no_doubt() {
    // A result's text is the number of its word.
    for (history, expected) in [
        ("T(LONG) H A(LONG) H", "LONG=0"),
        ("T(c1) A(c1) H", "c1=0"),
        ("H T(c-1) A(c_1) H", "c_1=1"),
        // A counter may have started again.
        ("T(c1) H A(c1) H", "c1=?"),
        ("H T(c1) T(c1) A(c1) H", "c1=?"),
        ("H A(f.a,f.b) T(f_b) T(f_a) H", "f.b=2 f.a=3"),
        ("H A(c_a) H A(c_b) T(ca) H", "c_a=4 c_b=?"),
        ("H A(c_a,c_b) T(c_a) T(ca) H", "c_a=2 c_b=?"),
        ("H A(c1,LONG) H T(call_Zk3pQ8rT5) A", "LONG=3 c1=?"),
        ("H A(c1) T(f) H", "c1=2"),
        ("H A(c1) idless-result H", "c1=found"),
        ("H A(c1) function H", "c1=ok"),
        ("H A(c1,c2) idless-result H", "c1=? c2=?"),
        // What a cut in the middle leaves: the result of another call.
        ("H A(call_1) T(call_10) H", "call_1=?"),
        ("H A(pay.2) T(search.7) H", "pay.2=?"),
        ("H A(call_abc) T(call_xyz) H", "call_abc=?"),
        // The real result comes after its placeholder.
        ("H A(c1) placeholder H T(c1)", "c1=4"),
        ("H A(c1) T(c1) H placeholder", "c1=2"),
    ] {
        let [history, expected] =
            [history, expected].map(|it| it.replace("LONG", "call_Zk3pQ8rT5vWx1yAb"));
        let edited = repaired(OpenAiChat, &list(OpenAiChat, &history));
        assert_eq!(answers(&edited), expected, "{history}");
    }
}

#[test]
fn an_id_under_another_key_counts_and_so_does_the_kind_of_call() {
    let swapped = list(OpenAiChat, "H A(c1,c2) T(c2) T(c1)").replace("tool_call_id", "call_id");
    assert_eq!(answers(&repaired(OpenAiChat, &swapped)), "c2=2 c1=3");
    let by_item = list(OpenAiResponses, "H fc A(c2) T(fc_a) T(c2)");
    assert_eq!(answers(&repaired(OpenAiResponses, &by_item)), "c1=3 c2=4");
    let of_shell =
        list(OpenAiResponses, "H A(c1) T(C1)").replace("function_call_output", "shell_call_output");
    assert_eq!(answers(&repaired(OpenAiResponses, &of_shell)), "c1=?");
}

#[test]
fn a_late_result_takes_the_place_of_its_placeholder() {
    for format in Format::ALL {
        let first = trimmed(&format.into(), &list(format, "H A(c1,c2) T(c1) H"), 9);
        let late = list(format, "H H H H T(c2)");
        let late = Document::parse(&late)
            .unwrap()
            .list()
            .items()
            .last()
            .unwrap()
            .raw()
            .to_owned();
        let second = trimmed(
            &format.into(),
            &format!("{},{late}]", &first[..first.len() - 1]),
            9,
        );
        assert!(
            second.contains("Message 4.") && !second.contains(OUTCOME_UNKNOWN),
            "{second}"
        );
        assert_eq!(verdicts(&second, None, &format.into()), "", "{second}");
    }
}

#[test]
fn a_result_in_the_wrong_place_in_the_models_turn_is_kept() {
    let moved = repaired(Anthropic, &list(Anthropic, "H self-answered H"));
    assert_eq!(answers(&moved), "c1=found");
    let swapped = repaired(Anthropic, &list(Anthropic, "H served server H"));
    assert!(
        swapped.find("server_tool_use").unwrap() < swapped.find("web_search_tool_result").unwrap()
    );
}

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
fn a_placeholder_has_the_spelling_and_the_echoes_of_its_call() {
    for (format, history, expected) in [
        (
            OpenAiChat,
            "H camel H",
            r#"{"role":"tool","toolCallId":"c1","#,
        ),
        (
            OpenAiChat,
            "H ollama =g H",
            r#"{"role":"tool","name":"f","content""#,
        ),
        (
            Gemini,
            "H f,g,f =g H",
            r#"{"function_response":{"name":"f","#,
        ),
        (
            Anthropic,
            "H toolset H",
            r#""tool_use_id":"c1","toolset_name":"browser","content""#,
        ),
        (
            AiSdk,
            "H toolset H",
            r#""providerOptions":{"anthropic":{"toolsetName":"browser"}},"output""#,
        ),
        (
            LangChain,
            "H patch H",
            r#"{"type":"human","content":[{"type":"apply_patch_call_output","call_id":"p1","#,
        ),
        (
            LangChain,
            "dict traced dict",
            r#"{"role":"tool","tool_call_id":"c1","#,
        ),
    ] {
        let edited = repaired(format, &list(format, history));
        assert!(edited.contains(expected), "{edited}");
    }
}

#[test]
fn calls_without_ids_keep_their_own_results_when_they_get_ids() {
    let settings = settings(OpenAiChat, "gpt-4o");
    let request = list(OpenAiChat, "H ollama =g idless-result");
    let edited = output(&request, &settings, |it| {
        repair(it, &RepairOptions::default())
    });
    assert_eq!(
        shape(&edited, &settings),
        "H A(fix000001,fix000002) T(fix000002) T(fix000001)"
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
