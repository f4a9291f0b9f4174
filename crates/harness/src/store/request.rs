//! Regression cases about one request, as kept in `corpus/requests/`.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::value::RawValue;
use trimcheck_formats::core::{Error, Keep};
use trimcheck_formats::{
    Budget, CheckOptions, CutoffOptions, Document, EditError, Edited, History, RepairOptions,
    Settings, Tokenizer, TrimOptions, check, count, repair, role_named, summarize, trim,
};
use trimcheck_oracle::{Violation, notation};

/// A request, a command to run on it, and the right answer. Tokens are counted with
/// [`Tokenizer::Approx`], so that a case gives the same answer in every build.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestCase {
    /// Always 1.
    pub version: u32,
    /// Where the fault was reported.
    pub origin: String,
    /// What went wrong there.
    pub note: String,
    command: RequestCommand,
    #[serde(default)]
    options: RequestOptions,
    before: Option<Box<RawValue>>,
    request: Box<RawValue>,
    expect: RightAnswer,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RequestCommand {
    Check,
    Trim,
    Cutoff,
    Repair,
    Count,
}

/// The commands' own, by the same names.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct RequestOptions {
    format: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    max_tokens: Option<u64>,
    max_messages: Option<u64>,
    keep_messages: usize,
    reserve: Option<u64>,
    no_keep_task: bool,
    end_on: Vec<String>,
    pin: Vec<usize>,
    shorten: bool,
    step: u64,
    summary: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum RightAnswer {
    /// Each as `level[rule] at index`.
    Violations(Vec<String>),
    /// The output, which must also pass `check` against the input, `faults` aside.
    Output(RightOutput),
    /// The output is the request, byte for byte.
    Unchanged,
    /// The least that the command could keep.
    CannotFit {
        needed: u64,
    },
    /// Part of the message with which the command refuses.
    Refusal(String),
    Tokens {
        least: u64,
        most: u64,
    },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct RightOutput {
    /// In the notation.
    history: String,
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
    /// The rules that the command cannot cure.
    #[serde(default)]
    faults: Vec<String>,
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl RequestCase {
    /// Runs the command.
    ///
    /// # Errors
    ///
    /// Says how the answer differs from the one expected.
    pub fn replay(&self) -> Result<(), String> {
        let options = &self.options;
        let settings = Settings {
            format: parsed(&options.format)?,
            provider: parsed(&options.provider)?,
            model: options.model.clone(),
        };
        let document = Document::parse(self.request.get()).map_err(text)?;
        let history = document.history(&settings).map_err(text)?;
        match (self.command, &self.expect) {
            (RequestCommand::Check, RightAnswer::Violations(expected)) => {
                let before = self.before.as_ref().map(|it| Document::parse(it.get()));
                let before = before.transpose().map_err(text)?;
                let before = before.as_ref().map(|it| it.history(&settings));
                let before = before.transpose().map_err(text)?;
                same(&self.violations(&history, before.as_ref()), expected)
            }
            (RequestCommand::Count, &RightAnswer::Tokens { least, most }) => {
                let tokens = count(&history, &Tokenizer::Approx.into()).tokens;
                same(&tokens, &tokens.clamp(least, most.max(least)))
            }
            (_, expect) => match (self.edit(&history)?, expect) {
                (Ok(edited), RightAnswer::Output(expected)) => {
                    let faults = edited.faults.iter().map(|it| it.rule.name.to_owned());
                    same(&faults.collect(), &expected.faults)?;
                    self.output_holds(&document.render(&edited), expected, (&history, settings))
                }
                (Ok(edited), RightAnswer::Unchanged) if edited.faults.is_empty() => {
                    same(&&*document.render(&edited), &document.text())
                }
                (
                    Err(EditError::Cut(Error::CannotFit { needed, .. })),
                    RightAnswer::CannotFit { needed: expected },
                ) => same(&needed, expected),
                (Err(error), RightAnswer::Refusal(words)) if text(error).contains(words) => Ok(()),
                (Err(error), _) => Err(format!("expected {expect:?}, got: {error}")),
                (Ok(it), _) => Err(format!("expected {expect:?}, got {}", document.render(&it))),
            },
        }
    }

    fn violations(&self, history: &History, before: Option<&History>) -> Vec<String> {
        let mut limits = CheckOptions::default();
        (limits.max_tokens, limits.counting) = (self.options.max_tokens, Tokenizer::Approx.into());
        let spell = |it: Violation| {
            let at = it.index.map_or(String::new(), |at| format!(" at {at}"));
            format!("{}[{}]{at}", it.level, it.rule.name)
        };
        Vec::from_iter(check(history, before, &limits).into_iter().map(spell))
    }

    fn output_holds(
        &self,
        written: &str,
        expected: &RightOutput,
        (input, mut settings): (&History, Settings),
    ) -> Result<(), String> {
        settings.format = Some(input.format());
        let output = Document::parse(written).map_err(text)?;
        let output = output.history(&settings).map_err(text)?;
        same(&notation(&output.oracle_messages()), &expected.history)?;
        let mut wrong = self.violations(&output, Some(input));
        let is_expected = |it: &str| expected.faults.iter().any(|rule| it.contains(rule));
        wrong.retain(|it| it.starts_with("error") && !is_expected(it));
        let missing = expected.contains.iter().filter(|it| !written.contains(*it));
        wrong.extend(missing.map(|it| format!("lacks {it}")));
        let unwanted = expected.lacks.iter().filter(|it| written.contains(*it));
        wrong.extend(unwanted.map(|it| format!("contains {it}")));
        same(&wrong, &Vec::new())
    }

    fn edit(&self, history: &History) -> Result<Result<Edited, EditError>, String> {
        let (options, counting) = (&self.options, Tokenizer::Approx.into());
        let (keep_task, pins) = (!options.no_keep_task, options.pin.clone());
        let end_on = options.end_on.iter().map(|role| role_named(role));
        let end_on = end_on.collect::<Result<_, _>>().map_err(text)?;
        Ok(match self.command {
            RequestCommand::Trim => {
                let budget = options.max_tokens.map(Budget::Tokens);
                let budget = budget.or(options.max_messages.map(Budget::Messages));
                let mut it = TrimOptions::default();
                (it.shorten, it.counting, it.cut.step) = (options.shorten, counting, options.step);
                (it.cut.keep_task, it.cut.pins, it.cut.end_on) = (keep_task, pins, end_on);
                trim(history, budget.ok_or("trim needs a budget")?, &it)
            }
            RequestCommand::Cutoff => {
                let mut it = CutoffOptions::new(Keep::Messages(options.keep_messages));
                (it.counting, it.cut.budget) = (counting, options.max_tokens);
                (it.cut.keep_task, it.cut.pins) = (keep_task, pins);
                (it.cut.reserve, it.reserves_by_default) =
                    (options.reserve.unwrap_or(0), options.reserve.is_none());
                let summary = options.summary.as_deref().ok_or("cutoff needs a summary")?;
                summarize(history, summary, &it)
            }
            RequestCommand::Repair => {
                let levels = Default::default();
                repair(history, &RepairOptions { end_on, levels })
            }
            RequestCommand::Check | RequestCommand::Count => {
                return Err("the command cannot give that kind of answer".into());
            }
        })
    }
}

fn parsed<T: FromStr<Err: ToString>>(name: &Option<String>) -> Result<Option<T>, String> {
    name.as_deref().map(str::parse).transpose().map_err(text)
}

fn same<T: PartialEq + std::fmt::Debug>(found: &T, expected: &T) -> Result<(), String> {
    if found == expected {
        Ok(())
    } else {
        Err(format!("expected {expected:?}, got {found:?}"))
    }
}
