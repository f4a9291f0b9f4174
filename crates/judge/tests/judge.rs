//! The judge, with no target at hand.

use trimcheck_cases::{Ask, parse_history};
use trimcheck_formats::Document;
use trimcheck_formats::Format::{self, Anthropic, OpenAiChat};
use trimcheck_judge::{
    Answer, Breakdown, BudgetUnit, Contract, Conversation, Gauge, Input, Scale, Verdict, excuses,
    judge,
};
use trimcheck_oracle::{
    CutoffTerms, Keep, Level, Levels, Origin, Terms, TrimTerms, parse_notation,
};

fn contract(format: Format) -> Contract {
    Contract::new("test", Ask::trim()).in_format(format)
}

fn trim(budget: u64) -> Terms {
    Terms::Trim(TrimTerms::new(budget))
}

fn judged(contract: &Contract, given: &Conversation, terms: &Terms, answer: Answer) -> Verdict {
    judge(
        Input::read(Scale::new(contract, given, None)).unwrap(),
        terms,
        answer,
    )
}

fn generated(contract: &Contract, history: &str) -> Conversation {
    Conversation::generate(contract.format, &parse_history(history).unwrap()).unwrap()
}

fn rules(verdict: &Verdict) -> Vec<&'static str> {
    verdict.violations.iter().map(|it| it.rule.name).collect()
}

/// Chat messages, from words that are `shape:text`.
fn chat(history: &str) -> Vec<String> {
    let message = |word: &str| {
        let (shape, text) = word.split_once(':').unwrap();
        let message = parse_notation(shape).unwrap().remove(0);
        let rest = match (&shape[..1], message.calls.first(), message.results.first()) {
            (_, Some(id), _) => format!(
                r#""assistant","tool_calls":[{{"id":"{id}","function":{{"name":"f","arguments":"{{}}"}}}}]"#
            ),
            (_, _, Some(id)) => format!(r#""tool","tool_call_id":"{id}""#),
            ("S", ..) => r#""system""#.into(),
            ("A", ..) => r#""assistant""#.into(),
            _ => r#""user""#.into(),
        };
        format!(r#"{{"content":"{text}","role":{rest}}}"#)
    };
    history.split(' ').map(message).collect()
}

fn origins(verdict: Verdict) -> String {
    let spell = |origin| match origin {
        Origin::Same(at) => format!("{at}"),
        Origin::Edited(at) => format!("{at}~"),
        Origin::New => "new".into(),
    };
    let origins = verdict.witness.output.unwrap().origins;
    origins.into_iter().map(spell).collect::<Vec<_>>().join(" ")
}

#[test]
fn outputs_are_traced_to_their_inputs() {
    const TWO_ROUNDS: &str = "A(c1):[m0] T(c1):[m1] A(c1):[m2] T(c1):[m3]";
    const ONE_CLEARED: &str = "A(c1):[m0] T(c1):x A(c1):[m2] T(c1):[m3]";
    for (input, output, summarizes, expected) in [
        (TWO_ROUNDS, "A(c1):[m0] T(c1):[m3]", false, "0 3"),
        (TWO_ROUNDS, "A(c1):[m2] T(c1):x", false, "2 3~"),
        (TWO_ROUNDS, "T(c1):x A(c1):x T(c1):x", false, "1~ 2~ 3~"),
        (
            TWO_ROUNDS,
            "A(c1):[m0] T(c1):[m1] T(c1):[m1]",
            false,
            "0 1 1",
        ),
        (
            ONE_CLEARED,
            "A(c1):[m0] T(c1):x A(c1):[m2] T(c1):x",
            false,
            "0 1 2 3~",
        ),
        (ONE_CLEARED, "A(c1):[m2] T(c1):x", false, "2 3~"),
        (
            "A(c1):[m0] T(c1):[m1] T(c2):[m2] H:[m3] T(c1):[m4]",
            "A(c1):[m0] T(c1):x T(c2):x H:[m3] T(c1):x",
            false,
            "0 1~ 2~ 3 4~",
        ),
        (
            "A(c1):a T(c1):ok A(c1):b T(c1):ok",
            "A(c1):a T(c1):ok",
            false,
            "0 1",
        ),
        (
            "A(c1):[m0] H:[m1]",
            "A(c1):[m0] T(c1):x H:[m1]",
            false,
            "0 new 1",
        ),
        (
            "H:[m0] A: H: A:[m3] H:[m4]",
            "H:[m0] A: A: H:[m4]",
            false,
            "0 1 3~ 4",
        ),
        (
            "H:[m0] A:[m1] H:[m2] A: H:[m4]",
            "H:[m0] A: H:[m2] A: H:[m4]",
            false,
            "0 1~ 2 3 4",
        ),
        (
            "A(c1):[m0] T(c1):[m1] T(c2):",
            "A(x):[m0] T(x): T(y):",
            false,
            "0~ 1~ 2~",
        ),
        ("S:[m0] H:[m1]", "S:[m0]! S:[m0]! H:[m1]", false, "0~ 0~ 1"),
        ("H:[m0] A:[m1] H:[m2]", "H:note H:[m2]", false, "new 2"),
        ("H:yes A:a H:yes A:b", "H:yes A:b", false, "2 3"),
        ("H:yes A:a", "H:yes H:yes", false, "0 0"),
        ("H:yes A:a", "A:a H:yes", false, "1 0"),
        (
            "H:so-far S:[m1] H:[m2] H:[m3]",
            "H:so-far S:[m1] H:so-far H:[m3]",
            true,
            "0 1 new 3",
        ),
        ("H:[m0] H:[m1] H:[m2]", "H:[m1]... H:[m2]", false, "1~ 2"),
        ("H:[m0] H:[m1] H:[m2]", "H:[m0][m1] H:[m2]", true, "new 2"),
        ("S:[m0] H:[m1] H:[m2]", "S:[m0]... H:[m2]", true, "0~ 2"),
        (
            "H:so-far H:[m1] H:[m2]",
            "H:so-far H:so-far H:[m2]",
            true,
            "new 0 2",
        ),
    ] {
        let contract = Contract {
            summarizes,
            ..contract(OpenAiChat)
        };
        let given = Conversation::parse(OpenAiChat, &chat(input)).unwrap();
        let verdict = judged(&contract, &given, &trim(9), Answer::Json(chat(output)));
        assert_eq!(origins(verdict), expected, "{input} => {output}");
    }
}

#[test]
fn what_is_known_of_identity_wins_over_content() {
    let given = Conversation::parse(OpenAiChat, &chat("H:yes A:a H:yes")).unwrap();
    let traced = [Some(0), Some(1), Some(0)]
        .into_iter()
        .zip(chat("H:yes A:b H:yes"));
    let verdict = judged(
        &contract(OpenAiChat),
        &given,
        &trim(9),
        Answer::Traced(traced.collect()),
    );
    assert_eq!(origins(verdict), "0 1~ 0");
}

#[test]
fn every_kind_of_answer_gets_the_same_verdict_for_the_same_output() {
    for format in Format::ALL {
        let contract = contract(format);
        let given = generated(&contract, "H A(c1) T(c1)");
        let json = given.json(2).unwrap().to_owned();
        let terms = trim(given.entries()[2].cost);
        for answer in [
            Answer::Keep(vec![2]),
            Answer::Messages(given.entries()[2..].to_vec()),
            Answer::Json(vec![json.clone()]),
            Answer::Traced(vec![(Some(2), json.clone())]),
        ] {
            let verdict = judged(&contract, &given, &terms, answer.clone());
            assert_eq!(
                (rules(&verdict), verdict.cut),
                (vec!["orphan-result"], true),
                "{format}: {answer:?}"
            );
        }
    }
}

#[test]
fn an_answer_that_is_no_history_is_malformed() {
    let (plain, chat) = (Contract::new("test", Ask::trim()), contract(OpenAiChat));
    let cutoff = Terms::Cutoff(CutoffTerms::new(Keep::Messages(1)));
    for (contract, terms, answer, why) in [
        (
            &chat,
            trim(1),
            Answer::Summarized {
                keep: vec![0],
                at: 2,
                cost: 1,
            },
            "summary is at 2",
        ),
        (&chat, trim(1), Answer::Keep(vec![2]), "index 2"),
        (
            &chat,
            trim(1),
            Answer::Traced(vec![(Some(2), "{}".into())]),
            "index 2",
        ),
        (&chat, trim(1), Answer::Cutoff(1), "with an index"),
        (&chat, cutoff, Answer::Cutoff(3), "the cutoff is 3"),
        (
            &chat,
            trim(1),
            Answer::Json(vec!["{".into()]),
            "not in the format",
        ),
        (&chat, trim(1), Answer::Json(vec!["7".into()]), "message 0"),
        (
            &chat,
            trim(1),
            Answer::Failed(Breakdown::Malformed("noise".into())),
            "noise",
        ),
        (&plain, trim(1), Answer::Json(Vec::new()), "names no format"),
    ] {
        let verdict = judged(contract, &generated(contract, "H H"), &terms, answer);
        assert_eq!(rules(&verdict), ["malformed-output"], "{why}");
        assert!(verdict.violations[0].message.contains(why), "{verdict:?}");
    }
}

#[test]
fn a_providers_violation_is_data() {
    let contract = Contract {
        model: Some("claude-opus-5-5".into()),
        ..contract(Anthropic)
    };
    let verdict = judged(
        &contract,
        &generated(&contract, "H A H"),
        &trim(2),
        Answer::Keep(vec![0, 1]),
    );
    let found = verdict.violations.last().unwrap();
    assert_eq!(
        (
            found.rule.name,
            found.index,
            &*found.message,
            found.cure,
            found.quote.map(|it| it.words)
        ),
        (
            "ends-on-assistant",
            Some(1),
            "the last message is the model's",
            Some("end on a user message or a result"),
            Some("does not support assistant message prefill")
        )
    );
}

#[test]
fn each_excuse_leaves_the_fault_beside_it() {
    let has = |contract: &Contract, history, budget, keep: &[usize], rule| {
        let given = generated(contract, history);
        let verdict = judged(contract, &given, &trim(budget), Answer::Keep(keep.into()));
        rules(&verdict).contains(&rule)
    };
    // A provider's rule that the same message broke in the input.
    let claude = contract(Anthropic);
    assert!(!has(&claude, "A H A H", 2, &[0, 3], "starts-on-assistant"));
    assert!(has(&claude, "A H A H", 2, &[2, 3], "starts-on-assistant"));
    // What holds on only one fair reading: is a summary a turn?
    let by_turns = Contract {
        unit: BudgetUnit::Turns,
        ..contract(OpenAiChat)
    };
    assert!(!has(&by_turns, "Sum H", 1, &[1], "needless-change"));
    assert!(has(&by_turns, "Sum H", 2, &[1], "needless-change"));
}

#[test]
fn a_strict_contract_makes_warnings_errors_and_the_user_has_the_last_word() {
    let level = |strict, allow: &[&str]| {
        let contract = Contract {
            strict,
            ..contract(OpenAiChat)
        };
        let mut violations = judged(
            &contract,
            &generated(&contract, "H A H"),
            &trim(1),
            Answer::Refused,
        )
        .violations;
        let allow = allow.iter().map(|&it| it.into()).collect();
        excuses::grade(
            &contract,
            &Levels {
                allow,
                deny: Vec::new(),
            },
            &mut violations,
        );
        violations.first().map(|it| it.level.to_string())
    };
    assert_eq!(level(false, &[]).as_deref(), Some("warning"));
    assert_eq!(level(true, &[]).as_deref(), Some("error"));
    assert_eq!(level(true, &["refused"]), None);
}

#[test]
fn cost_counts_the_code_points_of_string_values() {
    for unit in [
        "a",
        "é",
        "🙂",
        r"\n",
        r"\\",
        r#"\""#,
        r"\u00e9",
        r"\ud83d\ude42",
        r"\ud83d",
        ":",
    ] {
        let cost = |count: usize| {
            let text = unit.repeat(count);
            let message =
                format!(r#"{{"role":"user", "a long key" : ["xy", 12345, {{"k": "{text}"}}]}}"#);
            Conversation::parse(OpenAiChat, &[message])
                .unwrap()
                .entries()[0]
                .cost
        };
        assert_eq!([93, 94, 194].map(cost), [1, 2, 3], "{unit}");
    }
}

/// The errors of a trim with room to spare.
fn errors_of(input: &str, output: &[String]) -> Vec<&'static str> {
    let given = Conversation::parse(OpenAiChat, &chat(input)).unwrap();
    let mut verdict = judged(
        &contract(OpenAiChat),
        &given,
        &trim(99),
        Answer::Json(output.into()),
    );
    verdict.violations.retain(|it| it.level == Level::Error);
    rules(&verdict)
}

#[test]
fn shortened_or_moved_text_is_not_gone() {
    const INPUT: &str =
        "S:[m0]rules H:[m1]question A(c1):[m2] T(c1):[m3]the-first-half,and-then-the-second-half";
    let with_result = |text: &str| format!("S:[m0]rules H:[m1]question A(c1):[m2] T(c1):{text}");
    for (output, expected) in [
        (with_result("[m3]the..."), None),
        (with_result("...second-half"), None),
        (with_result("...half,and-then-the..."), None),
        (with_result("[message-cleared]"), Some("newest-lost")),
        (with_result(""), Some("newest-lost")),
        (with_result("[m1]the-first-half"), Some("newest-lost")),
        ("H:[m0]rules[m1]question A(c1):[m2] T(c1):[m3]".into(), None),
        (
            "H:[m0]rules A(c1):[m2] T(c1):[m3]".into(),
            Some("task-lost"),
        ),
        (
            "S:other H:[m1]question A(c1):[m2] T(c1):[m3]".into(),
            Some("system-lost"),
        ),
    ] {
        assert_eq!(
            errors_of(INPUT, &chat(&output)),
            Vec::from_iter(expected),
            "{output}"
        );
    }
}

#[test]
fn a_stray_may_go_from_the_newest_message_but_nothing_beside_it() {
    let call = r#"{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{"q":"[m1]"}}]}"#;
    let result =
        |id, text| format!(r#"{{"type":"tool_result","tool_use_id":"{id}","content":"{text}"}}"#);
    let (stray, answer) = (
        result("c0", "[m2] stale rows"),
        result("c1", "[m2] fresh rows"),
    );
    let (cleared, words) = (result("c1", "-"), r#"{"type":"text","text":"[m2] go on"}"#);
    let history = |call: Option<&str>, blocks: &[&str]| {
        let last = format!(r#"{{"role":"user","content":[{}]}}"#, blocks.join(","));
        let first = r#"{"role":"user","content":"[m0] question"}"#;
        Vec::from_iter(
            [Some(first), call, Some(&last)]
                .into_iter()
                .flatten()
                .map(String::from),
        )
    };
    for (call, before, after, is_lost) in [
        (Some(call), [&*stray, &answer], &*answer, false),
        (Some(call), [&stray, &answer], &cleared, true),
        (None, [&stray, words], words, false),
        (None, [&stray, words], r#"{"type":"text","text":"-"}"#, true),
    ] {
        let given = Conversation::parse(Anthropic, &history(call, &before)).unwrap();
        let answer = Answer::Json(history(call, &[after]));
        let errors = rules(&judged(
            &contract(Anthropic),
            &given,
            &trim(100_000),
            answer,
        ));
        assert_eq!(
            errors.iter().any(|it| it.ends_with("-lost")),
            is_lost,
            "{after}: {errors:?}"
        );
    }
}

#[test]
fn breaking_what_is_kept_is_an_error_unless_it_was_broken() {
    const INPUT: &str = "H:[m0] A(c1):[m1] T(c1):[m2]";
    let edited = |from, to| {
        chat(INPUT)
            .iter()
            .map(|it| it.replace(from, to))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        errors_of(INPUT, &edited(r#""{}""#, r#""{""#)),
        ["invalid-arguments"]
    );
    assert_eq!(
        errors_of(INPUT, &edited(r#""{}""#, r#""""#)),
        ["invalid-arguments"]
    );
    assert_eq!(
        errors_of(INPUT, &edited(r#""{}""#, r#""{\"q\":\"\\ud83d\"}""#)),
        ["broken-text"]
    );
    assert_eq!(
        errors_of(INPUT, &edited("[m2]", r"[m2]\ud83d")),
        ["broken-text"]
    );
    assert_eq!(
        errors_of(INPUT, &edited("[m2]", r"[m2]\ud83d\ude00\\ud83d")),
        [""; 0]
    );
    assert_eq!(
        errors_of(r"H:[m0]\ud83d,more", &chat(r"H:[m0]\ud83d")),
        [""; 0]
    );
}

#[test]
fn a_mistake_is_a_crash_even_where_nothing_fits() {
    let contract = contract(OpenAiChat);
    let raised = |error: &str| {
        let given = generated(&contract, "H A(c1) T(c1)");
        rules(&judged(
            &contract,
            &given,
            &trim(1),
            Answer::Raised(error.into()),
        ))
    };
    assert_eq!(raised("KeyError: 'role'"), ["crash"]);
    assert_eq!(raised("ValueError: too long"), [""; 0]);
}

#[test]
fn a_counter_is_asked_only_what_a_provider_would_take() {
    struct Endpoint(Format);
    impl Gauge for Endpoint {
        fn count(&self, messages: &Conversation) -> u64 {
            let document = Document::parse(messages.text().unwrap()).unwrap();
            let history = document.history(&self.0.into()).unwrap();
            assert_eq!(excuses::errors(&history), [], "{}", document.text());
            history.len() as u64
        }

        fn keeps_whole(&self, _: &Conversation) -> bool {
            true
        }
    }
    for format in Format::ALL {
        let contract = Contract {
            unit: BudgetUnit::Counter,
            ..contract(format)
        };
        let (given, gauge) = (
            generated(&contract, "S H A(c1) H T(c1) T(c0) A(c2) T(c2)"),
            Endpoint(format),
        );
        let (scale, len) = (
            || Scale::new(&contract, &given, Some(&gauge)),
            given.entries().len(),
        );
        for subset in 0..1 << len {
            let selection: Vec<usize> = (0..len).filter(|at| subset >> at & 1 == 1).collect();
            assert!(scale().weigh(&selection) <= selection.len() as u128);
        }
        // What cannot be counted does not hide what can.
        let verdict = judge(
            Input::read(scale()).unwrap(),
            &trim(1),
            Answer::Keep((0..len).collect()),
        );
        assert!(
            rules(&verdict).iter().any(|it| it.starts_with("over")),
            "{format}"
        );
    }
}
