//! Reading from the end, and following the recipes, gives what the edits give on the whole text.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use serde_json::{Value, json};
use trimcheck_bindings::{CallError, Clues, Language, Messages, answer};
use trimcheck_cases::{Ask, Features};
use trimcheck_formats::core::Role;
use trimcheck_formats::{self as formats, Budget, Document, EditError, Format, Tokenizer};
use trimcheck_harness::{Answer, Closure, Contract, Pace, Settings, rules, verify};

struct Values<'a> {
    all: &'a [Value],
    written: usize,
}

fn has_clue(value: &Value, clues: &Clues, depth: usize) -> bool {
    let is_in = |inner| has_clue(inner, clues, depth + 1);
    match value {
        Value::String(text) => clues.has(text),
        _ if depth > Clues::DEEPEST => false,
        Value::Array(items) => items.iter().any(is_in),
        Value::Object(members) => members.iter().any(|(key, it)| clues.has(key) || is_in(it)),
        _ => false,
    }
}

impl Messages for Values<'_> {
    fn size(&self) -> usize {
        self.all.len()
    }

    fn write(&mut self, range: Range<usize>) -> Result<Vec<String>, CallError> {
        self.written += range.len();
        Ok(self.all[range].iter().map(Value::to_string).collect())
    }

    fn find(&mut self, mut range: Range<usize>, clues: &Clues) -> Result<Option<usize>, CallError> {
        let is_under = |message: &Value, key: &str| {
            (message.get(key)).is_some_and(|it| clues.has(key) || has_clue(it, clues, 0))
        };
        Ok(range.rfind(|&at| clues.keys.iter().any(|key| is_under(&self.all[at], key))))
    }
}

fn follow(recipe: &Value, all: &[Value]) -> Value {
    if let Some(index) = recipe.as_u64() {
        return all[index as usize].clone();
    } else if let Some(value) = recipe.get("value") {
        return value.clone();
    } else if let Some(items) = recipe.get("items").and_then(Value::as_array) {
        return items.iter().map(|it| follow(it, all)).collect();
    }
    let mut made = match recipe["at"].as_array().map(Vec::as_slice) {
        Some([index, steps @ ..]) => steps.iter().fold(follow(index, all), |value, step| {
            (step.as_u64()).map_or_else(
                || value[step.as_str().unwrap()].clone(),
                |at| value[at as usize].clone(),
            )
        }),
        _ => json!({}),
    };
    for key in recipe["remove"].as_array().into_iter().flatten() {
        made.as_object_mut().unwrap().remove(key.as_str().unwrap());
    }
    for (key, inner) in ["set", "members"]
        .iter()
        .filter_map(|it| recipe[it].as_object())
        .flatten()
    {
        made[key] = follow(inner, all);
    }
    made
}

/// The answer with its recipes followed, and how many messages were read for it.
fn ask(command: &str, all: &[Value], options: &Value) -> (Value, usize) {
    let mut values = Values { all, written: 0 };
    let text = answer(
        Language::Python,
        command,
        &mut values,
        &options.to_string(),
        "[]",
    );
    let mut reply: Value = serde_json::from_str(&text).unwrap();
    if let Ok(runs) = serde_json::from_value::<Vec<[usize; 2]>>(reply["runs"].clone()) {
        reply["origins"] = runs.iter().flat_map(|&[start, end]| start..end).collect();
        reply["messages"] = reply["origins"].clone();
    }
    if reply.get("origins").is_some() {
        reply["messages"] = follow(&json!({ "items": reply["messages"] }), all);
    }
    (reply, values.written)
}

/// Compares one trim, whose options are picked by the bits of `bits`. True if a gap was left unread.
fn agrees(list: &str, format: Format, bits: u64) -> bool {
    let bit = |nth: u32| bits >> nth & 1 == 1;
    let model = [
        "gpt-4o",
        "claude-opus-5-5",
        "gemini-3.6-flash",
        "mistral-large-latest",
    ][bits as usize >> 5 & 3];
    let (mut options, mut given) = (
        formats::TrimOptions::default(),
        json!({ "model": model, "tokenizer": "approx" }),
    );
    options.counting = Tokenizer::Approx.into();
    let budget = match bit(0) {
        true => Budget::Messages(bits / 2 % 13),
        false => Budget::Tokens(bits / 2 % 17 * 40),
    };
    match budget {
        Budget::Messages(limit) => given["max_messages"] = limit.into(),
        Budget::Tokens(limit) => (given["max_tokens"], options.shorten) = (limit.into(), bit(1)),
    }
    (options.cut.keep_task, options.cut.keep_system) = (!bit(2), !(bit(3) && bit(7)));
    (given["keep_task"], given["keep_system"]) =
        (options.cut.keep_task.into(), options.cut.keep_system.into());
    given["shorten"] = options.shorten.into();
    if bit(4) && bit(8) {
        (options.cut.end_on, given["end_on"]) = (vec![Role::Human], "human".into());
    } else if bit(4) && bit(9) {
        (options.cut.pins, given["pin"]) = (vec![1], 1.into());
    }
    let named = bit(10).then_some(format);
    given["format"] = named.map(Format::name).into();

    let (document, all) = (
        Document::parse(list).unwrap(),
        serde_json::from_str::<Vec<Value>>(list).unwrap(),
    );
    let settings = formats::Settings {
        format: named,
        model: Some(model.into()),
        provider: None,
    };
    let history = document.history(&settings).unwrap();
    let (reply, written) = ask("trim", &all, &given);
    match formats::trim(&history, budget, &options) {
        Ok(edited) => {
            let expected: Value = serde_json::from_str(&document.render(&edited)).unwrap();
            assert_eq!(reply["origins"], json!(edited.origins), "{given} {list}");
            assert_eq!(reply["messages"], expected, "{given} {list}");
            let faults = reply["violations"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["rule"]);
            assert!(
                faults.eq(edited.faults.iter().map(|it| it.rule.name)),
                "{given} {list}"
            );
            let dropped = reply["changes"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["action"] == "dropped");
            let mut named = Vec::from_iter(
                dropped.flat_map(|it| it["first"].as_u64().unwrap()..=it["last"].as_u64().unwrap()),
            );
            named.dedup();
            let gone = (0..all.len()).filter(|&it| !edited.origins.contains(&Some(it)));
            assert_eq!(json!(named), json!(Vec::from_iter(gone)), "{given} {list}");
        }
        Err(EditError::Cut(formats::core::Error::CannotFit { needed, .. })) => {
            assert_eq!(reply["attributes"]["needed"], needed, "{given} {list}");
        }
        Err(_) => assert!(reply["error"].is_string(), "{given} {list}"),
    }
    let repaired = formats::repair(&history, &Default::default()).unwrap();
    let expected: Value = serde_json::from_str(&document.render(&repaired)).unwrap();
    let given = json!({ "model": model, "format": given["format"] });
    assert_eq!(
        ask("repair", &all, &given).0["messages"],
        expected,
        "{list}"
    );
    written < all.len()
}

/// Long histories from the generator.
fn generated(format: Format, cases: u64) -> Vec<String> {
    let lists = Mutex::new(BTreeSet::new());
    let contract = Contract::new("collector", Ask::trim()).in_format(format);
    let target = Closure::replying(contract, Pace::QUICK, |question| {
        lists
            .lock()
            .unwrap()
            .extend(question.given.text().map(String::from));
        Ok(Answer::Keep((0..question.shapes.len()).collect()).into())
    });
    let mut settings = Settings::cases(cases);
    (settings.messages, settings.without) = (Some(80..=160), Features::named("huge").unwrap());
    settings.levels.allow = Vec::from_iter(rules::every().iter().map(|it| it.name.into()));
    verify(&target, &settings).unwrap();
    Vec::from_iter(lists.lock().unwrap().clone())
}

#[test]
fn a_trim_from_the_end_is_the_trim_of_the_whole() {
    let cases = std::env::var("WINDOW_CASES").map_or(150, |it| it.parse().unwrap());
    for format in Format::ALL {
        let lists = generated(format, cases);
        let bits = (1_u64..).map(|nth| nth.wrapping_mul(0x9E37_79B9) >> 8 & 0xFFFF);
        let spared = lists
            .iter()
            .zip(bits)
            .filter(|&(list, bits)| agrees(list, format, bits));
        let (spared, tried) = (spared.count(), lists.len());
        assert!(spared * 5 > tried, "{format}: {spared} of {tried}");
    }
}

fn chat(turns: usize) -> Vec<Value> {
    let turn = |nth: usize| {
        ["user", "assistant"].map(|role| json!({ "role": role, "content": format!("Turn {nth}.") }))
    };
    (0..turns).flat_map(turn).collect()
}

#[test]
fn what_is_read_does_not_grow_with_the_history() {
    for options in [
        json!({ "max_messages": 10 }),
        json!({ "max_tokens": 200 }),
        json!({ "max_tokens": 1 }),
    ] {
        let [short, long] = [500, 50_000].map(|turns| ask("trim", &chat(turns), &options).1);
        assert!(long <= short && short < 100, "{options}: {short}, {long}");
    }
}

#[test]
fn a_message_that_must_stay_is_found_far_from_both_ends() {
    for pinned in [
        json!({ "role": "assistant", "content": [{ "type": "compaction", "content": "So far." }] }),
        json!({ "role": "system", "content": [], "output_config": { "effort": "low" } }),
        json!({ "role": "system", "content": [{ "type": "tool_removal", "tool": { "name": "f" } }] }),
        json!({ "role": "system", "content": [{ "toolAddition": { "name": "f" } }] }),
        json!({ "type": "compaction", "encrypted_content": "c2ln" }),
        json!({ "type": "configuration_update", "reasoning": {} }),
        json!({ "role": "system", "content": "", "providerOptions": { "anthropic": { "effort": "low" } } }),
        json!({ "role": "assistant", "content": [{ "type": "custom", "kind": "openai.compaction", "providerOptions": {} }] }),
        json!({ "type": "ai", "content": [{ "type": "non_standard", "value": { "type": "compaction" } }] }),
    ] {
        let mut all = chat(500);
        all[301] = pinned.clone();
        let (reply, _) = ask("trim", &all, &json!({ "max_messages": 12 }));
        let origins = reply["origins"].as_array();
        assert!(
            origins.is_some_and(|it| it.contains(&301.into())),
            "{pinned}: {reply}"
        );
    }
}

#[test]
fn a_long_tool_loop_is_not_read_and_keeps_its_task() {
    let function = json!({ "name": "f", "arguments": "{}" });
    let round = |nth: usize| {
        [
            json!({ "role": "assistant", "tool_calls": [{ "id": format!("c{nth}"), "type": "function", "function": function }] }),
            json!({ "role": "tool", "tool_call_id": format!("c{nth}"), "content": "found" }),
        ]
    };
    for earlier_turns in [0, 300] {
        let mut all = chat(earlier_turns + 1);
        all.extend((0..5_000).flat_map(round));
        let (reply, written) = ask("trim", &all, &json!({ "max_messages": 3 }));
        assert_eq!(
            reply["origins"],
            json!([earlier_turns * 2, all.len() - 2, all.len() - 1])
        );
        assert_eq!(
            reply["changes"].as_array().unwrap().len(),
            1 + usize::from(earlier_turns > 0)
        );
        assert!(written < 100, "{written}");
    }
}
