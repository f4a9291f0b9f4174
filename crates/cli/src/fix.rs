//! The one line that puts trimcheck's own trimmer in the place of a failing one.

use trimcheck_harness::{BudgetUnit, Contract, Op};
use trimcheck_targets::{Language, Program};

use crate::caller::keyword;

pub fn line(program: &Program, contract: &Contract) -> String {
    let is_cutoff = contract.op() == Some(Op::Cutoff) || contract.summarizes;
    let (language, counter) = match program {
        Program::Command(_) if is_cutoff => {
            return "trimcheck cutoff - --keep-messages N --summary TEXT".into();
        }
        Program::Command(_) => return "trimcheck trim - --max-tokens N".into(),
        Program::Preset(preset, _) => match preset.fix() {
            Some(line) => return line.into(),
            None => (preset.language(), None),
        },
        Program::Function(function, _) => (function.language, function.counter.as_deref()),
    };
    let counter = counter.and_then(|it| it.rsplit(':').next());
    let is_own = matches!(program, Program::Function(..));
    let fixed = match contract.ask.numbers() {
        [number] => Some(number.to_string()),
        _ => None,
    };
    let [budget, keep] = ["budget", "keep"].map(|name| fixed.as_deref().unwrap_or(name));
    let (yes, length, comment) = match language {
        Language::Python => ("True", "lambda message: len(json.dumps(message))", "  #"),
        Language::Node => ("true", "(message) => JSON.stringify(message).length", " //"),
    };
    let mut options = match (contract.op(), contract.unit) {
        (Some(Op::Cutoff), unit) if unit.is_measure() => vec![("keep-messages", keep)],
        _ if is_cutoff => vec![("keep-messages", "20")],
        (_, BudgetUnit::Messages) => vec![("max-messages", budget)],
        (_, BudgetUnit::Tokens) if is_own => vec![("max-tokens", budget), ("count", "count")],
        (_, BudgetUnit::Counter) => {
            vec![
                ("max-tokens", budget),
                ("counter", counter.unwrap_or("counter")),
            ]
        }
        (_, BudgetUnit::Chars) if is_own => vec![("max-tokens", budget), ("count", length)],
        _ => vec![("max-tokens", "8000"), ("shorten", yes)],
    };
    options.extend(is_cutoff.then_some(("summary", "summary")));
    let format = contract.format.filter(|&it| it != Default::default());
    let quoted = [
        ("format", format.map(|it| it.name())),
        ("provider", contract.provider.map(|it| it.name())),
        ("model", contract.model.as_deref()),
    ]
    .map(|(name, text)| (name, text.map(|it| serde_json::Value::from(it).to_string())));
    options.extend((quoted.iter()).filter_map(|(name, text)| Some((*name, text.as_deref()?))));

    let write = |(name, value)| keyword(language, name, Some(value));
    let options = Vec::from_iter(options.into_iter().map(write)).join(", ");
    let function = if is_cutoff { "cutoff" } else { "trim" };
    let line = match language {
        Language::Python => format!("return trimcheck.{function}(messages, {options})"),
        Language::Node => format!("return trimcheck.{function}(messages, {{ {options} }});"),
    };
    match contract.unit {
        BudgetUnit::Turns | BudgetUnit::Fraction if is_own && !is_cutoff => {
            format!("{line}{comment} it needs no budget, so test it with the unit none")
        }
        _ => line,
    }
}
