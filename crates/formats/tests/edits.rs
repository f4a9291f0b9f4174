//! What `trim`, `cutoff` and `repair` make of written-out histories.

mod support;

use support::{list, output, request, settings, shape, verdicts};
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Bedrock, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::core::{Error, Keep, Role, Strategy};
use trimcheck_formats::oracle::Levels;
use trimcheck_formats::{
    Budget, CutoffOptions, Document, EditError, RepairOptions, Tokenizer, TrimOptions, repair,
    summarize, trim,
};

fn trimmed(
    format: Format,
    model: &str,
    request: &str,
    messages: u64,
    adjust: fn(&mut trimcheck_formats::core::TrimOptions),
) -> String {
    let mut options = TrimOptions::default();
    adjust(&mut options.cut);
    output(request, &settings(format, model), |history| {
        trim(history, Budget::Messages(messages), &options)
    })
}

#[test]
fn a_cut_leaves_what_the_provider_takes() {
    type Adjust = fn(&mut trimcheck_formats::core::TrimOptions);
    let (default, no_task, first, pin): (Adjust, Adjust, Adjust, Adjust) = (
        |_| {},
        |cut| cut.keep_task = false,
        |cut| cut.strategy = Strategy::First,
        |cut| cut.pins = vec![1],
    );
    for (format, model, history, messages, adjust, expected) in [
        (OpenAiChat, "", "H A H A H", 4, no_task, "A H A H"),
        (Anthropic, "", "H A H A H", 4, no_task, "H A H"),
        (Anthropic, "", "A H A H", 4, no_task, "A H A H"),
        (
            Bedrock,
            "amazon.nova-pro-v1:0",
            "H A H A H",
            4,
            no_task,
            "H A H",
        ),
        (
            Gemini,
            "",
            "H A(c1) T(c1) A(c2) T(c2)",
            4,
            no_task,
            "H A(c2) T(c2)",
        ),
        (
            Gemini,
            "",
            "Sum A(c1) T(c1) A(c2) T(c2)",
            4,
            default,
            "Sum A(c2) T(c2)",
        ),
        (
            Gemini,
            "",
            "H A(c1) T(c1) A H A H",
            4,
            pin,
            "H A(c1) T(c1) H",
        ),
        (Gemini, "", "A(c1) T(c1) A H", 9, default, "H"),
        (Anthropic, "claude-opus-4-8", "H A H A H", 4, first, "H A H"),
        (
            Anthropic,
            "claude-haiku-4-5",
            "H A H A H",
            4,
            first,
            "H A H A",
        ),
        (Anthropic, "claude-opus-4-8", "H S A H", 3, default, "H"),
        (Anthropic, "", "H server+c1 T(c1) served H", 4, default, "H"),
        (Anthropic, "", "H A H compaction H A H", 2, default, "A H"),
        (
            OpenAiChat,
            "mistral-large-latest",
            "H A T(c0)",
            9,
            default,
            "H A H",
        ),
        (OpenAiChat, "", "H legacy function A H", 3, no_task, "A H"),
        (OpenAiResponses, "", "H R fc T(c1) A H", 4, no_task, "A H"),
        (OpenAiResponses, "", "compaction H A H", 2, default, "Sum H"),
        (OpenAiResponses, "", "H ask OK mcp H", 3, no_task, "H"),
        (AiSdk, "", "H ask OK T(c1) A", 3, default, "H A"),
    ] {
        assert_eq!(
            shape(
                &trimmed(format, model, &list(format, history), messages, adjust),
                &settings(format, model)
            ),
            expected,
            "{format} {model} {history}"
        );
    }
}

#[test]
fn a_result_for_a_stored_call_is_kept() {
    let stateful = request(
        OpenAiResponses,
        r#""previous_response_id":"resp_1""#,
        "T(c1) H A H",
    );
    assert_eq!(
        shape(
            &trimmed(OpenAiResponses, "", &stateful, 2, |_| {}),
            &OpenAiResponses.into()
        ),
        "T H"
    );
}

#[test]
fn thinking_goes_only_where_a_cut_may_make_it_stale() {
    for (model, messages, blocks) in [
        ("claude-opus-5-5", 3, 0),
        ("", 3, 0),
        ("claude-sonnet-4-5", 3, 1),
        ("claude-opus-5-5", 5, 2),
    ] {
        assert_eq!(
            trimmed(
                Anthropic,
                model,
                &list(Anthropic, "H ~A H ~A H"),
                messages,
                |_| {}
            )
            .matches("signature")
            .count(),
            blocks,
            "{model}"
        );
    }
}

#[test]
fn thinking_that_will_be_removed_takes_no_room() {
    let heavy = list(Anthropic, "H ~A(c1) T(c1) ~A(c2) T(c2)")
        .replace("Let me think.", &"Hm. ".repeat(2000));
    let options = TrimOptions {
        counting: Tokenizer::Approx.into(),
        ..TrimOptions::default()
    };
    let settings = settings(Anthropic, "claude-opus-5-5");
    assert_eq!(
        shape(
            &output(&heavy, &settings, |history| trim(
                history,
                Budget::Tokens(200),
                &options
            )),
            &settings
        ),
        "H A(c2) T(c2)"
    );
}

#[test]
fn a_summary_goes_after_the_system_prompt_and_any_compaction_item() {
    for (format, history, expected) in [
        (OpenAiChat, "S H A H A H", "S Sum H"),
        (OpenAiResponses, "S compaction H A H", "S Sum Sum H"),
        (Anthropic, "signed-compaction H A H", "A Sum H"),
        (LangChain, "S H A H", "S Sum H"),
    ] {
        let summarized = output(&list(format, history), &format.into(), |history| {
            summarize(history, "In short.", &CutoffOptions::new(Keep::Messages(1)))
        });
        assert_eq!(shape(&summarized, &format.into()), expected);
        assert!(summarized.find("compaction") < summarized.find("In short."));
    }
}

#[test]
fn repair_loses_the_least() {
    for (format, model, history, expected) in [
        (
            OpenAiChat,
            "",
            "H A(c1,c2) T(c1) H T(c2) A",
            "H A(c1,c2) T(c1) T(c2) H A",
        ),
        (
            OpenAiChat,
            "",
            "T(c0) H A(c1,c2) T(c2,c2) H",
            "H A(c1,c2) T(c2) T(c1) H",
        ),
        (OpenAiChat, "", "H A(c1)", "H A(c1) T(c1)"),
        (
            OpenAiChat,
            "",
            "H A(c1,c1) T(c1,c1)",
            "H A(c1,fix000001) T(c1) T(fix000001)",
        ),
        (
            OpenAiChat,
            "",
            "H idless idless-result idless-result",
            "H A(fix000001,fix000002) T(fix000001) T(fix000002)",
        ),
        (OpenAiChat, "", "H A(c1) idless-result", "H A(c1) T(c1)"),
        (
            OpenAiChat,
            "",
            "H null no-calls object-arguments object-result",
            "H A A A(c1) T(c1)",
        ),
        (
            OpenAiChat,
            "deepseek-v4-flash",
            "H A(c1) T(c1)",
            "H A(c1) T(c1)",
        ),
        (
            OpenAiResponses,
            "",
            "H A(c1) H T(c1) A(c2) H",
            "H A(c1) H T(c1) A(c2) T(c2) H",
        ),
        (OpenAiResponses, "", "H R R-bare A computer H", "H A H"),
        (
            Anthropic,
            "",
            "H A(c1,c2) T(c1,c0)+H T(c2)",
            "H A(c1,c2) T(c1,c2)+H",
        ),
        (Anthropic, "", "H string-input T(c1)", "H A(c1) T(c1)"),
        (Anthropic, "", "H A(c1) text-first", "H A(c1) T(c1)+H"),
        (Anthropic, "", "H A(c1) H T(c0)+H", "H A(c1) T(c1) H H"),
        (
            Anthropic,
            "",
            "empty empty-block T(c1) A(c.1) T(c.1)",
            "H A(c1) T(c1) A(fix000001) T(fix000001)",
        ),
        (Anthropic, "claude-opus-4-8", "H A T(c0)", "H A H"),
        (
            Gemini,
            "gemini-3-pro",
            "f =f f,g,f =f =g",
            "H A(f) T(f) A(f,g,f) T(f,g,f)",
        ),
        (
            Bedrock,
            "amazon.nova-pro-v1:0",
            "cached-result A(c1,c2) T(c2) mute-error",
            "H A(c1,c2) T(c2,c1)",
        ),
        (
            LangChain,
            "",
            "H mirrored-twice T(c1,c1) raw H",
            "H A(c1,fix000001) T(c1) T(fix000001) A(c1) T(c1) H",
        ),
        (
            AiSdk,
            "",
            "H bare-ask OK H ask OK H T(c1)",
            "H A H A(c1,a1) T(a1,c1) H",
        ),
    ] {
        let settings = settings(format, model);
        let repaired = output(&list(format, history), &settings, |history| {
            repair(history, &RepairOptions::default())
        });
        assert_eq!(
            (
                shape(&repaired, &settings),
                verdicts(&repaired, None, &settings)
            ),
            (expected.into(), String::new()),
            "{format} {history}"
        );
        assert!(!history.contains("idless-result") || repaired.contains("found"));
    }
}

#[test]
fn repair_follows_the_levels_and_the_end_asked_for() {
    let run = |history, options: RepairOptions| {
        let request = list(OpenAiChat, history);
        let document = Document::parse(&request).unwrap();
        repair(&document.history(&OpenAiChat.into()).unwrap(), &options)
            .map(|edited| shape(&document.render(&edited), &OpenAiChat.into()))
    };
    let levels = Levels {
        allow: vec!["pending-call".into()],
        deny: Vec::new(),
    };
    assert_eq!(
        run(
            "H A(c1) H A(c2)",
            RepairOptions {
                levels,
                ..Default::default()
            }
        )
        .unwrap(),
        "H A(c1) T(c1) H A(c2)"
    );
    let end_on = |role| RepairOptions {
        end_on: vec![role],
        ..Default::default()
    };
    assert_eq!(
        run("H A H A(c1) T(c1) A", end_on(Role::Human)).unwrap(),
        "H A H"
    );
    assert_eq!(
        run("H A H", end_on(Role::Ai)),
        Err(EditError::Cut(Error::NoSuchEdge))
    );
}

#[test]
fn a_refusal_names_what_the_provider_demands_too() {
    // Core's least is the last round, but Gemini takes no history that starts with a call.
    let request = support::list(Gemini, "H A(c1) T(c1) A(c2) T(c2)");
    let document = Document::parse(&request).unwrap();
    let history = document.history(&Gemini.into()).unwrap();
    let mut options = TrimOptions::default();
    options.cut.keep_task = false;
    let within = |budget| trim(&history, Budget::Messages(budget), &options).map(|it| it.origins);
    assert_eq!(
        within(1),
        Err(Error::CannotFit {
            needed: 3,
            budget: 1
        }
        .into())
    );
    assert_eq!(within(3), Ok([0, 3, 4].map(Some).into()));
}

#[test]
fn a_run_of_system_messages_is_cured_at_once() {
    // The cut makes the thinking stale. Without it the system messages are misplaced.
    let trimmed = |systems: usize| {
        let words = format!("H A H {} thought H", "S ".repeat(systems));
        let request = support::list(Anthropic, &words);
        let document = Document::parse(&request).unwrap();
        let history = document
            .history(&support::settings(Anthropic, "claude-opus-5-5"))
            .unwrap();
        let budget = Budget::Messages(systems as u64 + 3);
        trim(&history, budget, &TrimOptions::default()).map(|it| Vec::from_iter(it.faults.iter()))
    };
    assert_eq!(trimmed(5), Ok(Vec::new()));
    assert_eq!(trimmed(100), Ok(Vec::new()));
}
