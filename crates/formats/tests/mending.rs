//! Mending puts every result with its own call.

mod support;

use support::{list, output, repaired, settings, shape, trimmed, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::{Document, OUTCOME_UNKNOWN, RepairOptions, Settings, repair};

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
fn of_two_results_for_one_call_an_outcome_beats_a_notice_that_none_came() {
    let (paid, halted) = ("PAID", "The tool call was cancelled by a new message.");
    for (first, second, kept) in [
        (halted, paid, paid),
        (paid, halted, paid),
        ("[Interrupted by user]", paid, paid),
        ("aborted", paid, paid),
        ("No result was recorded.", paid, paid),
        (OUTCOME_UNKNOWN, halted, halted),
        (halted, "Execution skipped", halted),
        ("Order 7 was cancelled", "No such order", "Order 7 was"),
        ("The call to Ann took an hour", paid, "Ann"),
        ("Plan cancelled for user 7", "No such plan", "user 7"),
        ("Order cancelled by the user", "No such order", "by the"),
        ("Your call with Ann is cancelled", "Not found", "Ann"),
        ("Result: 3 files missing", "Try again", "3 files"),
        ("Error: the request was aborted by the user", paid, paid),
        ("Tool call pay with id c1 was cancelled", paid, paid),
    ] {
        for format in Format::ALL {
            let request = list(format, "H A(c1) H T(c1) H H T(c1) H")
                .replace("Message 3. ", first)
                .replace("Message 6. ", second);
            let mended = repaired(format, &request);
            let left = [first, second].map(|it| mended.contains(it));
            assert_eq!(
                left,
                [first, second].map(|it| it.contains(kept)),
                "{mended}"
            );
        }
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
