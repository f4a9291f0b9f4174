//! A correct trimmer stays correct under rewrites that do no harm, in every format. Its answers are
//! plain JSON, so the judge has no identity to go by.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rayon::prelude::*;
use serde_json::{Value, json};
use trimcheck_cases::{Case, parse_history};
use trimcheck_formats::{Budget, Document, Format, TrimOptions, trim};
use trimcheck_harness::{
    Answer, Ask, BudgetUnit, Closure, Contract, Conversation, Pace, Question, Session, Settings,
    Target, verify,
};
use trimcheck_oracle::{Level, Role, Terms, TrimTerms};
use trimcheck_zoo::core_answer;
use trimcheck_zoo::model::ModelAnswer;

/// A message that is made null is dropped.
type Rewrite = fn(Format, &mut [Value]);

static REWRITES: [(&str, Rewrite); 5] = [
    ("copying", |_, _| {}),
    ("renaming ids", rename_ids),
    ("adding metadata", add_metadata),
    ("clearing old results", clear_old_results),
    ("dropping old reasoning", drop_old_reasoning),
];

fn each_member(value: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| each_member(it, visit)),
        Value::Object(members) => members.iter_mut().for_each(|(key, it)| {
            visit(key, it);
            each_member(it, visit);
        }),
        _ => {}
    }
}

fn rename_ids(_: Format, messages: &mut [Value]) {
    let rename = &mut |key: &str, value: &mut Value| {
        let is_call = |id: &&str| id.starts_with(['c', 't']) && !id.starts_with("cmp_");
        if let Some(id) = value
            .as_str()
            .filter(is_call)
            .filter(|_| key.to_lowercase().ends_with("id"))
        {
            *value = format!("renamed_{id}").into();
        }
    };
    messages.iter_mut().for_each(|it| each_member(it, rename));
}

fn add_metadata(_: Format, messages: &mut [Value]) {
    messages
        .iter_mut()
        .for_each(|it| it["seen"] = json!({ "at": "2026-01-01" }));
}

/// The role of each message, and where the latest turn of the user begins.
fn roles(format: Format, messages: &[Value]) -> (Vec<Role>, usize) {
    let texts: Vec<String> = messages.iter().map(Value::to_string).collect();
    let given = Conversation::parse(format, &texts).unwrap();
    let shapes = || given.entries().iter().map(|it| &it.shape);
    let task = shapes().rposition(|it| it.is_human()).unwrap_or(0);
    (shapes().map(|it| it.role).collect(), task)
}

fn clear_old_results(format: Format, messages: &mut [Value]) {
    let (roles, task) = roles(format, messages);
    let newest = roles.iter().rposition(|&it| it == Role::Ai).unwrap_or(0);
    let clear = &mut |_: &str, value: &mut Value| {
        if value.as_str().is_some_and(|it| it.starts_with("[m")) {
            *value = "[cleared]".into();
        }
    };
    let old = (0..newest).filter(|&at| roles[at] == Role::Tool && at != task);
    old.for_each(|at| each_member(&mut messages[at], clear));
}

fn drop_old_reasoning(format: Format, messages: &mut [Value]) {
    let is_reasoning = |part: &Value| {
        ["thinking", "reasoning"]
            .map(Value::from)
            .contains(&part["type"])
            || part["thought"] == true
            || part.get("reasoningContent").is_some()
    };
    let task = roles(format, messages).1;
    for message in &mut messages[..task] {
        each_member(message, &mut |_, value| {
            value
                .as_array_mut()
                .into_iter()
                .for_each(|it| it.retain(|it| !is_reasoning(it)));
        });
        // An item may keep its id only beside its reasoning.
        if format == Format::OpenAiResponses && message["type"] != "compaction" {
            message.as_object_mut().unwrap().remove("id");
        }
    }
    let items = messages[..task].iter_mut().filter(|it| is_reasoning(it));
    items.for_each(|it| *it = Value::Null);
}

/// trimcheck's own trim, by messages.
fn by_messages(format: Format, question: &Question) -> Option<Vec<Value>> {
    let document = Document::parse(question.given.text()?).unwrap();
    let budget = Budget::Messages(question.terms.budget()?);
    let edited = trim(
        &document.history(&format.into()).unwrap(),
        budget,
        &TrimOptions::default(),
    );
    serde_json::from_str(&document.render(&edited.ok()?)).ok()
}

/// Core by the harness's costs, after a look at whether all fits, debris included.
fn by_costs(_: Format, question: &Question) -> Option<Vec<Value>> {
    let (budget, len) = (question.terms.budget()?, question.shapes.len());
    let terms = Terms::Trim(TrimTerms::new(budget));
    let keep = match core_answer(question.shapes, &terms, |at| question.costs[at]) {
        _ if question.costs.iter().sum::<u64>() <= budget => (0..len).collect(),
        ModelAnswer::Trimmed { keep, .. } => keep,
        _ => return None,
    };
    keep.iter()
        .map(|&at| serde_json::from_str(question.given.json(at)?).ok())
        .collect()
}

type Trim = fn(Format, &Question) -> Option<Vec<Value>>;

fn rewritten(
    format: Format,
    (unit, trim): (BudgetUnit, Trim),
    rewrites: &'static [(&str, Rewrite)],
) -> Closure<'static> {
    let names: Vec<_> = rewrites.iter().map(|it| it.0).collect();
    let contract = Contract {
        unit,
        ..Contract::new(format!("{names:?} in {format}"), Ask::trim()).in_format(format)
    };
    Closure::replying(contract, Pace::QUICK, move |question| {
        let answer = trim(format, question).map_or(Answer::Refused, |mut messages| {
            for (_, rewrite) in rewrites {
                rewrite(format, &mut messages);
            }
            let kept = messages.iter().filter(|it| !it.is_null());
            Answer::Json(kept.map(Value::to_string).collect())
        });
        Ok(answer.into())
    })
}

/// Both trims in each format, with each rewrite alone and with all of them.
fn targets() -> Vec<Closure<'static>> {
    let trims: [(_, Trim); 2] = [
        (BudgetUnit::Messages, by_messages),
        (BudgetUnit::Tokens, by_costs),
    ];
    (REWRITES.chunks(1).chain([&REWRITES[..]]))
        .flat_map(|rewrites| Format::ALL.map(|format| (format, rewrites)))
        .flat_map(|(format, rewrites)| trims.map(|trim| rewritten(format, trim, rewrites)))
        .collect()
}

#[test]
fn harmless_rewrites_of_a_correct_trim_raise_no_error() {
    let cases = std::env::var("REWRITE_CASES").map_or(700, |it| it.parse().unwrap());
    targets().par_iter().enumerate().for_each(|(nth, target)| {
        let settings = Settings {
            seed: nth as u64 / 2,
            ..Settings::cases(cases)
        };
        let report = verify(target, &settings).unwrap();
        assert!(report.passed(), "{report}");
    });
}

#[test]
fn cleared_results_that_look_alike_are_not_mistaken_for_each_other() {
    let histories = [
        "H A(c1,c2) T(c2) H T(c3) T(c2) A H",
        "H A(c1) T(c1) T(c2) T(c1) A",
        "H A(c1) T(c1) A(c1,c1) T(c1) T(c1) A(c2) T(c1) T(c2) A H",
    ];
    let stop = AtomicBool::new(false);
    for target in targets() {
        let session = Session::new(&target, Duration::MAX, &stop);
        for notation in histories {
            let history = parse_history(notation).unwrap();
            for budget in 3..=history.len() as u64 {
                let case = Case::new(history.clone(), Terms::Trim(TrimTerms::new(budget)));
                let run = session.run(&case).unwrap();
                let error = run.violations().find(|it| it.level == Level::Error);
                let name = &target.contract().name;
                assert_eq!(error, None, "{name}: {notation}, budget {budget}");
            }
        }
    }
}
